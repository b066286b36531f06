"""Respell the character classes of a pattern that libxml2 would get wrong."""

import re
import sys
from functools import lru_cache

from wirebench_soap.xsd import patterns

_MISREAD = re.compile(
    r"""^\[.*\\P\{           # In a class, it takes \P for \p.
      | ^\\P\{Lo?\}          # It has too few letters.
      | ^\[\^.*-\[ | -\[\^   # It ignores or misplaces the negation in a subtraction,
      | -\[.*-\[             # and a subtraction in another.
      | \\[\Wnrt]-[^\[\]]    # It takes no escape as the start of a range.
    """,
    re.VERBOSE | re.DOTALL,
)
_LETTERS = re.compile(r"\\p\{Lo?\}|(\\.)")
_IDEOGRAPHS = "\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\U00020000-\U0002a6df"
"""Of these letters of Chinese, Japanese and Korean, it knows only the first and the last."""


@lru_cache(maxsize=256)
def for_libxml2(pattern: str) -> str:
    return "".join(_respelt(*piece) for piece in patterns.pieces(pattern))


def _respelt(written: str, translated: str) -> str:
    if _MISREAD.search(written) and (ranges := _ranges(translated)):
        return ranges
    widened = _LETTERS.sub(lambda found: found[1] or found[0] + _IDEOGRAPHS, written)
    return widened if widened == written or written.startswith("[") else f"[{widened}]"


def _ranges(translated: str) -> str | None:
    """A class of the characters that a translated one matches; None if that cannot be told."""
    import regex

    try:
        runs = regex.compile(f"(?:{translated.replace('{Is', '{In')})+")
    except regex.error:
        return None
    # Each stretch is searched alone, so that no range spans what XML cannot hold.
    found = [run for stretch in _xml_characters() for run in runs.findall(stretch)]
    ranges = (_literal(run[0]) + f"-{_literal(run[-1])}" * (len(run) > 1) for run in found)
    return f"[{''.join(ranges)}]" if found else r"[^\s\S]"


@lru_cache(maxsize=1)
def _xml_characters() -> list[str]:
    """In stretches. libxml2 takes no escape as the start of a range, so each of those is alone."""
    bounds = ((0x20, 0x2D), (0x2E, 0x5B), (0x5F, 0xD800), (0xE000, 0xFFFE))
    stretches = (range(*pair) for pair in (*bounds, (0x10000, sys.maxunicode + 1)))
    return [*"\t\n\r-[\\]^", *("".join(map(chr, stretch)) for stretch in stretches)]


def _literal(character: str) -> str:
    return "\\" + character if character in "-[\\]^" else character
