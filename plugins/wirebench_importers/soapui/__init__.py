"""Reads a SoapUI project: its interfaces, test cases and mocks."""

import re

_ROOT = re.compile(rb"\A\W{0,8}(?:<[?!][^>]*>\s*)*<(?:[\w.-]+:)?soapui-project[\s>]")
_COMMENT = re.compile(rb"(?s)<!--.*?-->")


def is_project(content: bytes) -> bool:
    """By its root element, in UTF-8 or UTF-16, so that a broken file is still known as one."""
    return bool(_ROOT.match(_COMMENT.sub(b"", content[:16384].replace(b"\0", b""))))
