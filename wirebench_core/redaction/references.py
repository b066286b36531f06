"""Puts a reference, such as `${secret:token}`, where the masker would put a mask."""

import re
from collections.abc import Callable
from typing import Literal

from wirebench_core.redaction import shapes
from wirebench_core.redaction.masker import Masker
from wirebench_core.redaction.spans import ANY_MASK, Found
from wirebench_core.toolbox.templates import PLACEHOLDER

Place = Literal["body", "row", "url"]
"""A `row` is a header or a query parameter."""

_SCHEME = re.compile(r"(?i)(?:bearer|basic|token|digest|oauth|jwt|api-?key|key|bot|ssws) +(?=\S)")
_RUN = re.compile(r"(?<![\w.+/~-])[\w.+/~-]{8,}+=*+(?![\w$])")
_MASK = re.compile(f'("?)(?:{ANY_MASK.pattern})("?)')
_HELD = re.compile(r"\$\{(\d+)\}")


def with_references(
    masker: Masker, text: str, refer: Callable[[str, str], str], name: str, place: Place
) -> str:
    """`refer` gets the name and the value of each credential. The rest of the text stays as it is.

    `name` is what the text stands under, if anything.
    """
    held: list[str] = []

    def hold(placeholder: str) -> str:
        """A placeholder's own punctuation could make a part of it look like a credential."""
        held.append(placeholder)
        return f"${{{len(held) - 1}}}"

    bare = PLACEHOLDER.sub(lambda match: hold(match[0]), text)
    first = len(masker.found)
    if place == "url":
        shown = masker.url(bare)
    elif place == "row":
        shown = masker.settings({"name": name, "value": bare})["value"]
    else:
        (shown,) = masker.value({name: bare}).values()
    if len(masker.found) == first:
        return text
    if place == "body":  # The name may have been masked too, ahead of the text.
        first = max(first, len(masker.found) - len(_MASK.findall(shown)))
    found = iter(masker.found[first:])

    def fill(mask: re.Match[str]) -> str:
        item = next(found, Found("", "name", ""))
        filled = _referred(item, lambda value: hold(refer(item.name or name, value)))
        return filled if item.is_number else f"{mask[1]}{filled}{mask[2]}"

    return _HELD.sub(lambda match: held[int(match[1])], _MASK.sub(fill, shown))


def _referred(item: Found, refer: Callable[[str], str]) -> str:
    if item.kind == "literal":
        return item.value
    scheme = _SCHEME.match(item.value)
    start, value = (scheme[0], item.value[scheme.end() :]) if scheme else ("", item.value)
    if "${" not in value:
        return start + refer(value)
    # Beside a placeholder, only what could be a credential on its own is one.
    return start + _RUN.sub(lambda run: run[0] if shapes.is_word(run[0]) else refer(run[0]), value)
