"""Reports a library's error at its place in the document."""

import re
from collections.abc import Iterable

from jsonschema.exceptions import ValidationError, best_match

from wirebench_rest.openapi.documents import Documents, Node

_QUOTED_CHARACTERS = 60
_DECIMAL = re.compile(r"Decimal\('([^']*)'\)")


def descend(documents: Documents, node: Node, path: Iterable[str | int]) -> Node:
    """The place that a path leads to, through references and so perhaps in another file."""
    for step in path:
        if str(step) not in node and not isinstance(node.value, list):
            node = documents.resolved(node)
        items = node.items()
        node = items[step] if isinstance(step, int) and step < len(items) else node[str(step)]
    return node


def nearest(error: ValidationError) -> ValidationError:
    """Of the branches of a choice that all failed, the error of the one that was meant."""
    # That a value is not a reference, or is not null, says nothing.
    others = (inner for inner in error.context or () if "'$ref'" not in inner.message)
    meant = [inner for inner in others if inner.validator_value != "null"]
    return nearest(best_match(meant) or meant[0]) if meant else error


def sentence(error: ValidationError) -> str:
    """A library's error as a sentence, without the quoted value, which may be a whole document."""
    quoted = repr(error.instance)
    message = error.message
    if len(quoted) > _QUOTED_CHARACTERS:
        message = message.replace(quoted, "The value")
    message = _DECIMAL.sub(r"\1", message)
    return f"{message[:300]}."
