"""Finds credentials by their look, in text that is not a whole JSON or XML document."""

import re
from collections.abc import Callable
from urllib.parse import unquote_plus

from wirebench_core.model.shown import MASK
from wirebench_core.redaction.names import Names

Hide = Callable[[str], bool]
"""Gets each credential that was found, and says whether to mask it."""

_NAME = r"(?P<name>[\w-]{1,64})"
_PAIR = r"(?<![\w%-])(?P<name>[\w%-]{1,64})(?:\]|%5[Dd])?=(?P<value>[^&#\s\"'<>;]+)"
_FIELDS = (
    rf'"{_NAME}"\s*:\s*"(?P<value>(?:[^"\\]|\\.)++)',
    rf'"{_NAME}"\s*:\s*(?P<value>-?\d[\d.]*)',
    rf"<(?:[\w.-]{{1,64}}:)?{_NAME}(?:\s[^<>]*)?(?<!/)>(?:<!\[CDATA\[)?(?P<value>[^<]+?)(?:\]\]>)?(?=<|$)",
    rf"[\s:]{_NAME}=(?P<quote>[\"'])(?P<value>[^<]{{1,8192}}?)(?P=quote)",
    rf'; name="{_NAME}"(?:[^\r\n]{{0,1024}}\r\n){{1,4}}?\r\n(?P<value>[^\r]+)',
    _PAIR,
)
_USER_INFO = r"(?P<name>)://[^/?#:@\s]*:(?P<value>[^/?#\s]+)@"


def mask_fields(text: str, names: Names, hide: Hide) -> str:
    """Mask values that look like JSON, XML, multipart or form fields with a credential's name."""
    for pattern in _FIELDS:
        text = _substitute(pattern, text, names.is_field, hide)
    return text


def mask_url(text: str, names: Names, hide: Hide) -> str:
    """Mask the password and the credential parameters of the URLs in a text."""
    if "@" in text:
        text = _substitute(_USER_INFO, text, lambda name: True, hide)
    if "=" in text and "?" in text:
        before, mark, query = text.partition("?")
        text = before + mark + _substitute(_PAIR, query, names.is_query, hide)
    return text


def _substitute(pattern: str, text: str, is_credential: Callable[[str], bool], hide: Hide) -> str:
    def replace(match: re.Match[str]) -> str:
        # In `user[password]=x`, percent-encoded, the last part is the name.
        name = unquote_plus(match["name"]).rstrip("]").rpartition("[")[2]
        if not is_credential(name) or not hide(match["value"]):
            return match[0]
        start, end = (position - match.start() for position in match.span("value"))
        return match[0][:start] + MASK + match[0][end:]

    return re.sub(pattern, replace, text)
