"""The syntax of `${name}` placeholders."""

import re
from collections.abc import Iterator

__all__ = ["PLACEHOLDER", "split"]

PLACEHOLDER = re.compile(r"\$\$\{|\$\{([^}]{0,256})\}")
"""Its group is the name, or None for `$${`."""


def split(text: str) -> Iterator[tuple[str, str | None]]:
    """Each run of literal text, with the name of the placeholder that follows it."""
    done = 0
    for match in PLACEHOLDER.finditer(text):
        literal = text[done : match.start()]
        yield (literal + "${", None) if match[1] is None else (literal, match[1].strip())
        done = match.end()
    yield text[done:], None
