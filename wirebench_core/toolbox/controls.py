"""Escapes the characters with which a service's text could drive a terminal or a CI runner."""

import re

__all__ = ["UNSEEN", "escape_json", "escape_text"]

UNSEEN = r"\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
"""For a character class: DEL, the C1 controls, Unicode's line breaks and its direction marks."""

_UNSEEN = re.compile(f"[{UNSEEN}]")
_CONTROL = re.compile(rf"[\x00-\x08\x0b\x0c\x0e-\x1f{UNSEEN}]|\r(?!\n)")
_BRACKET_COMMAND = re.compile(r"##(?=(?i:vso|teamcity)?\[)")
"""GitHub, Azure Pipelines and TeamCity obey `##[`, `##vso[` or `##teamcity[` also in mid-line."""

_COLON_COMMAND = re.compile(
    r"(?m)^((?:[^\S\n]|[\xad\u200b-\u200d\u2060\ufeff])*+):(?=:(?:[a-z]|.*::))"
)
"""GitHub obeys `::name::` at the start of a line, also after blanks. `::1` is only an address."""


def escape_text(text: str) -> str:
    """Spell out control characters, and the first sign of a CI runner's command."""
    if text.isprintable() and "::" not in text and "##" not in text:
        return text
    text = _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text)
    return _without_bracket_commands(_COLON_COMMAND.sub(r"\1\\u003a", text))


def escape_json(text: str) -> str:
    """Do the same to JSON text with JSON's own escapes, so that its value stays the same."""
    if not text.isascii() or "\x7f" in text:
        text = _UNSEEN.sub(lambda control: f"\\u{ord(control[0]):04x}", text)
    return _without_bracket_commands(text)


def _without_bracket_commands(text: str) -> str:
    return _BRACKET_COMMAND.sub(r"#\\u0023", text)
