"""XML Schema's regular expressions, and their translation into JSON Schema's."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from wirebench_core.schemas.patterns import matches

_ESCAPE = r"\\[pP]\{[\w-]+\}|\\."
_CLASS = re.compile(rf"\[(\^?)((?:{_ESCAPE}|-(?!\[)|[^\\\]-])+)", re.DOTALL)
_END_OF_CLASS = re.compile("]")
_MEMBER = re.compile(rf"{_ESCAPE}|.", re.DOTALL)
_QUALIFIED_NAME = re.compile(r"(?:([^\W\d][\w.-]*):)?([^\W\d][\w.-]*)")
_QUANTIFIER = re.compile(r"[*+?]|\{\d+(,\d*)?\}")

_NAME_START = (
    r"A-Za-z_:\u00C0-\u00D6\u00D8-\u00F6\u00F8-\u02FF\u0370-\u1FFF\u2070-\u218F\u2C00-\u2FEF"
    r"\u3001-\uD7FF\uF900-\uFDCF\uFDF0-\uFFFD"
)
_IN_CLASS = {
    r"\D": r"\P{Nd}",
    r"\S": r"\S\p{Zl}\p{Zp}\u00A0\u1680\u2000-\u200A\u202F\u205F\u3000\uFEFF",
}
"""ECMAScript has more white space than XML Schema, and fewer digits."""
_SETS = {
    r"\i": _NAME_START,
    r"\c": _NAME_START + r"0-9.\-\u00B7\u0300-\u036F\u203F\u2040",
    r"\d": r"\p{Nd}",
    # Unlike that of other dialects, this has every script's letters, and no underscore.
    r"\w": r"A-Za-z0-9\p{L}\p{M}\p{N}\p{S}",
    r"\W": r"\p{P}\p{Z}\p{C}",
    r"\s": r" \t\n\r",
    r"\p{IsBasicLatin}": r"\u0000-\u007F",
    r"\p{IsLatin-1Supplement}": r"\u0080-\u00FF",
    r"\p{IsLatinExtended-A}": r"\u0100-\u017F",
    r"\p{IsLatinExtended-B}": r"\u0180-\u024F",
    r"\p{IsGreek}": r"\u0370-\u03FF",
    r"\p{IsCyrillic}": r"\u0400-\u04FF",
    r"\p{IsArmenian}": r"\u0530-\u058F",
    r"\p{IsHebrew}": r"\u0590-\u05FF",
    r"\p{IsArabic}": r"\u0600-\u06FF",
    r"\p{IsThai}": r"\u0E00-\u0E7F",
    r"\p{IsLatinExtendedAdditional}": r"\u1E00-\u1EFF",
    r"\p{IsGeneralPunctuation}": r"\u2000-\u206F",
    r"\p{IsCurrencySymbols}": r"\u20A0-\u20CF",
    r"\p{IsHiragana}": r"\u3040-\u309F",
    r"\p{IsKatakana}": r"\u30A0-\u30FF",
    r"\p{IsCJKUnifiedIdeographs}": r"\u4E00-\u9FFF",
}

_ATOMS = {".": r"[^\n\r]", r"\d": r"\p{Nd}", r"\D": r"\P{Nd}"}


class ForeignPatternError(ValueError):
    """The pattern is not in XML Schema's dialect."""


def without_anchors(pattern: str) -> str:
    """Make optional a `^` and `$` that were meant as anchors, but are characters in XML Schema."""
    if pattern.startswith("^") and pattern.endswith("$") and not pattern.endswith("\\$"):
        inner = pattern[1:-1].replace("$|^", "|")
        return f"[\\^]?({inner})[$]?"
    return pattern


def allow(patterns: Iterable[str], text: str) -> bool:
    """Whether a text matches all of the patterns that can be translated."""
    return all(matches(pattern, text) for pattern in map(translate, patterns) if pattern)


def qualified_names(patterns: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """The prefix, if any, and the local part of some names that match all of the patterns."""
    from wirebench_core.schemas.sample_patterns import texts

    for pattern in filter(None, map(translate, reversed(patterns))):
        for text in texts(pattern, 1, 256):
            if (name := _QUALIFIED_NAME.fullmatch(text)) and allow(patterns, text):
                yield name[1] or "", name[2]


@lru_cache(maxsize=1024)
def translate(pattern: str) -> str | None:
    """The same pattern in ECMAScript's dialect; None if only an XSD validator can check it."""
    translation = _Translation(pattern)
    written = translation.expression()
    if not translation.is_exact:
        return None
    return f"^(?:{written})$" if "|" in written else f"^{written}$"


def pieces(pattern: str) -> Iterator[tuple[str, str]]:
    """Each class with its translation, and each escape or character between them with itself."""
    return _Translation(pattern).pieces()


class _Translation:
    def __init__(self, pattern: str) -> None:
        self.is_exact = True
        self._pattern = pattern
        self._at = 0

    def expression(self) -> str:
        pieces = []
        depth = 0
        can_repeat = False
        while self._at < len(self._pattern):
            if self._pattern[self._at] == "[":
                piece = self._class()
                can_repeat = True
            elif _QUANTIFIER.match(self._pattern, self._at):
                if not can_repeat:
                    raise ForeignPatternError
                piece = self._expect(_QUANTIFIER)[0]
                can_repeat = False
            else:
                piece = self._atom(self._expect(_MEMBER)[0])
                depth += {"(": 1, ")": -1}.get(piece, 0)
                can_repeat = piece not in ("(", "|")
            if depth < 0:
                raise ForeignPatternError
            pieces.append(piece)
        if depth:
            raise ForeignPatternError
        return "".join(pieces)

    def pieces(self) -> Iterator[tuple[str, str]]:
        while (start := self._at) < len(self._pattern):
            is_class = self._pattern[start] == "["
            translated = self._class() if is_class else self._expect(_MEMBER)[0]
            yield self._pattern[start : self._at], translated

    def _expect(self, token: re.Pattern[str]) -> re.Match[str]:
        found = token.match(self._pattern, self._at)
        if found is None:
            raise ForeignPatternError
        self._at = found.end()
        return found

    def _atom(self, token: str) -> str:
        if token in _ATOMS:
            return _ATOMS[token]
        if token in _SETS:
            return f"[{_SETS[token]}]"
        if (opposite := token[:2].lower() + token[2:]) in _SETS:
            return f"[^{_SETS[opposite]}]"
        if token.startswith("\\"):
            return self._escape(token)
        return "\\" + token if token in "^${}]" else token

    def _class(self) -> str:
        negation, members = self._expect(_CLASS).groups()
        written = f"[{negation}{''.join(map(self._member, _MEMBER.findall(members)))}]"
        if self._pattern.startswith("-[", self._at):
            self._at += 1
            written = f"(?:(?!{self._class()}){written})"
        self._expect(_END_OF_CLASS)
        return written

    def _member(self, token: str) -> str:
        if token in _IN_CLASS:
            return _IN_CLASS[token]
        if token in _SETS or token == r"\-":
            return _SETS.get(token, token)
        if token.startswith("\\"):
            return self._escape(token)
        # Doubled, `&` and `~` are set operators in some engines.
        return {"[": r"\[", "&": r"\u0026", "~": r"\u007E"}.get(token, token)

    def _escape(self, token: str) -> str:
        letter = token[1:2]
        if not letter or (letter.isalnum() and letter not in "nrtdDSpPIC"):
            raise ForeignPatternError
        if letter in "IC" or token[2:].startswith("{Is"):
            self.is_exact = False
        return token if letter.isalnum() or letter in r"\|.?*+(){}[]^$/" else letter
