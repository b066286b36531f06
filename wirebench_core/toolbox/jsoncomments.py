"""Takes the comments out of a JSON body that a person wrote."""

import re

__all__ = ["without_comments"]

_TEXT = r'"(?:[^"\\]|\\.)*+"?|\$\{[^}]{0,256}\}'
"""A string or a placeholder, in which slashes and commas are no syntax."""
_COMMENT = r"//[^\r\n]*+|/\*(?>.*?\*/)"
_COMMENTS = re.compile(
    rf"^[ \t]*+(?:(?:{_COMMENT})[ \t]*+)++(?:\r?\n|\Z)|{_COMMENT}|(?P<kept>{_TEXT}|/\*.*)",
    re.DOTALL | re.MULTILINE,
)
"""A line of nothing but comments goes whole. One that never ends is left for the server to see."""
_LAST_COMMAS = re.compile(rf",(?=\s*+[}}\]])|(?P<kept>{_TEXT})", re.DOTALL)
_START = re.compile(r"\ufeff?\s*[\[{/]")


def without_comments(text: str) -> str:
    """Commas before a closing bracket go too. A text with no comment stays as it is."""
    if not (("//" in text or "/*" in text) and _START.match(text)):
        return text
    stripped = _COMMENTS.sub(r"\g<kept>", text)
    return text if stripped == text else _LAST_COMMAS.sub(r"\g<kept>", stripped)
