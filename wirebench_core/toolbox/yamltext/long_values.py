"""Edits a document that holds one very long text, which the round-trip editor would be slow on."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from wirebench_core.errors import UsageError
from wirebench_core.toolbox.yamltext.reading import load
from wirebench_core.toolbox.yamltext.writing import edited

_NOT_IN_A_BLOCK = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def with_text(text: str, key: str, value: str, change: Callable[[Any], object]) -> str:
    """Set a top-level key to a text, as a literal block if it can be one, and apply `change`."""
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString

    without = _replaced(text if "\n" in text else text.replace("\r", "\n"), key, '""')

    def with_quoted(quoted: str) -> str:
        def change_both(document: Any) -> None:
            document[key] = DoubleQuotedScalarString(quoted)
            change(document)

        return edited(without, change_both)

    if value and not _NOT_IN_A_BLOCK.search(value):
        frame = with_quoted("")
        block = _literal_block(value).replace("\n", "\r\n" if "\r\n" in frame else "\n")
        written = _replaced(frame, key, block)
        # No block can stand inside braces, or before a comment.
        with suppress(UsageError):
            if load(written)[key] == value:
                return written
    return with_quoted(value)


def _replaced(text: str, key: str, scalar: str) -> str:
    """Put other YAML where the parser says that the scalar of a top-level key is."""
    from ruamel.yaml import YAML, events
    from ruamel.yaml.error import YAMLError

    depth, previous = 0, None
    with suppress(YAMLError):
        for event in YAML(typ="safe").parse(text):
            depth += isinstance(event, events.CollectionStartEvent)
            depth -= isinstance(event, events.CollectionEndEvent)
            is_scalar = depth == 1 and isinstance(event, events.ScalarEvent)
            if is_scalar and previous == key and event.value is not None:
                start, end = event.start_mark.index, event.end_mark.index
                if event.style in ("|", ">"):
                    scalar += "\r\n" if text.endswith("\r\n", 0, end) else "\n"
                return text[:start] + scalar + text[end:] if start < end else text
            previous = event.value if is_scalar and not event.start_mark.column else None
    return text


def _literal_block(text: str) -> str:
    """YAML's emitters give up a literal block for a tab, a trailing space or an emoji."""
    indentation = "2" if text[:1] in " \t\n" else ""
    chomping = "+" if text.endswith("\n\n") else "" if text.endswith("\n") else "-"
    lines = text.removesuffix("\n").split("\n")
    return "\n".join([f"|{indentation}{chomping}", *(line and f"  {line}" for line in lines)])
