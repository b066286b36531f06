"""Credentials that are too short or plain to be sought everywhere, such as the password `1`.

Masking them in other text would garble it and give them away. So they are masked only where the
request puts them, and where an error or a check quotes them.
"""

import re
from collections import Counter
from collections.abc import Iterator
from urllib.parse import unquote_plus

from wirebench_core.redaction import encodings, shapes
from wirebench_core.redaction.spans import Found, Span, matches


class ShortSecrets:
    """Those of one exchange."""

    def __init__(self) -> None:
        self.placed = Counter[str]()
        """Those that the request was given and how often, until it is masked."""
        self.named: set[tuple[str, str]] = set()
        """All that may be quoted, each with the lower-case name that it stood under."""
        self.readable = ""
        """The body of the response, as it is shown."""

    def left_over(self, found: list[Found]) -> set[str]:
        """Those that were masked less often than the request was given them."""
        if not self.placed:
            return set()
        placed, self.placed = self.placed, Counter()
        text = "\n".join(unquote_plus(item.value) for item in found)
        left = placed - Counter(item.value for item in found)
        return {value for value in left if len(re.findall(_as_word(value), text)) < placed[value]}

    def quoted_in(self, text: str, subject: str) -> Iterator[Span]:
        """Where a text quotes one. `subject` is all that says what the text is about."""
        for value, name in self.named:
            if value not in text:
                continue
            if not shapes.is_common(value) or (name and name in subject):
                yield from matches(_as_word(value), text)
            elif value in self.placed:  # The send failed, and its error may quote the URL.
                yield from matches(rf"""(?<![^"'=/]){re.escape(value)}(?![\w-]|\.\w)""", text)
            elif not re.search(_as_word(value), self.readable):  # Else it may quote the response.
                yield from matches(rf"""(?<![^"']){re.escape(value)}(?![^"'])""", text)


def pattern_for(secrets: set[str], text: str) -> str:
    """Finds each secret as a word of its own; or anywhere, if the text has no such word."""
    patterns = []
    for secret in secrets:
        bare = "|".join(map(re.escape, encodings.escaped(secret)))
        as_word = rf"(?<![\w.-])(?:{bare})(?![\w.-])"
        patterns.append(as_word if re.search(as_word, text) else bare)
    return "|".join(patterns)


def _as_word(value: str) -> str:
    return rf"(?<![^\W_]){re.escape(value)}(?![^\W_])"
