"""Text that a message holds in base64, as a file in the reply of a contents API is held."""

import binascii
import re
from collections.abc import Callable, Iterable, Iterator

from wirebench_core.redaction.spans import Span

# In base64 of ASCII the top bit of each byte is clear, so few characters can stand in each place.
_THREE_LETTERS = r"[C-Za-f][A-HQ-Xg-nw-z0-3][ABEFIJMNQRUVYZcdghklopstwx014589][A-Za-z0-9+/]"
_START = rf"(?:[A-Za-z0-9+/]{{4}}){{0,16}}?(?:{_THREE_LETTERS}){{4}}"
"""Twelve ASCII characters in a row, near the start."""

_FIRST_WORD = rf"\n{_START}"
_IN_A_DOCUMENT = rf"""(?:\A|["'>])\s*+(?={_START})((?:[\w+/\s]|\\[/nr]|&#(?:13|xD);)++)"""
_VALUE = rf"\s*+(?={_START})[A-Za-z0-9+/\s]++=*+\s*+"
_NOT_BASE64 = r"\\[nr]|&#\w+;|[^A-Za-z0-9+/]"
_LINE_BREAK = r"\r?\n|(?:\\r)?\\n"
_RUN = rf"(?:(?:[A-Za-z0-9+/]{{4}}){{15,}}+(?:{_LINE_BREAK}))*+[A-Za-z0-9+/]++=*+"


def texts_in(document: str, words: str) -> str:
    """The decoded values of a document. `words` are its words, a line each, and few."""
    if not re.search(_FIRST_WORD, words):
        return ""
    return "\n".join(map(decoded, dict.fromkeys(re.findall(_IN_A_DOCUMENT, document))))


def spans_in(value: str, find: Callable[[str], Iterable[Span]]) -> Iterator[Span]:
    """What `find` finds in the decoded value, as stretches of the value itself.

    Each is made of whole groups of four, so that what is left around a mask still decodes.
    """
    if not re.fullmatch(_VALUE, value):
        return
    lines = re.finditer(r"\S+", value)
    line, before = next(lines, None), 0
    done = 0
    for span in sorted(find(decoded(value)), key=lambda span: span.start):
        start, end = max(span.start // 3 * 4, done), (span.end + 2) // 3 * 4
        done = max(done, end)
        while line and start < end:
            after = before + len(line[0])
            if start < after:
                shift = line.start() - before
                yield Span(start + shift, min(end, after) + shift, span.name and "")
                start = min(end, after)
            if start >= after:
                line, before = next(lines, None), after


def edited(text: str, edit: Callable[[str], str]) -> str:
    """The text with each run of base64 decoded, edited and, if that changed it, encoded again."""

    def run(match: re.Match[str]) -> str:
        before = decoded(match[0])
        if (after := edit(before)) == before:
            return match[0]
        return binascii.b2a_base64(after.encode("latin-1"), newline=False).decode()

    return re.sub(_RUN, run, text)


def decoded(value: str) -> str:
    """One character for each byte."""
    digits = value if value.isalnum() and value.isascii() else re.sub(_NOT_BASE64, "", value)
    whole = digits[:-1] if len(digits) % 4 == 1 else digits
    return binascii.a2b_base64(whole + "==").decode("latin-1")
