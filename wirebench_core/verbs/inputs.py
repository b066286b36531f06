"""Arguments that several verbs take: an operation, a contract, or a message to read."""

import os
import re
from typing import Annotated, NamedTuple

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Direction
from wirebench_core.model.shown import Entry, Mask
from wirebench_core.model.verb import Input, about
from wirebench_core.toolbox import files
from wirebench_core.workbench import Workbench

__all__ = [
    "ContractSource",
    "OperationName",
    "SourceInput",
    "SourceName",
    "reaches_operations",
    "read_source",
]

_HISTORY_ID = re.compile(r"[0-9A-Z]{26}")

OperationName = Annotated[str, about("A ref or a tool name from `operations`.", positional=True)]
ContractSource = Annotated[str, about("The contract's file, folder or URL.", positional=True)]


def reaches_operations(bench: Workbench) -> bool:
    """False under `--tools none`, where a tool that takes an operation is of no use."""
    return bench.gates.tools != ()


class SourceInput(Input, frozen=True, kw_only=True):
    history_id: Annotated[str | None, about("A History entry.", only="tool")] = None
    file: Annotated[str | None, about("A file's absolute path.", only="tool")] = None
    text: Annotated[str | None, about("The message itself.", only="tool")] = None
    direction: Annotated[Direction, about("Which message. Default: response.")] = "response"


SourceName = Annotated[
    str | None,
    about("The message to read.", positional=True, metavar="HISTORY-ID|FILE", only="terminal"),
]


class GivenMessage(NamedTuple):
    message: Message
    """Not yet redacted, unless it comes from History."""
    entry: Entry | None = None
    masks: tuple[Mask, ...] = ()


def read_source(bench: Workbench, arguments: SourceInput, typed: str | None) -> GivenMessage:
    history_id, file = arguments.history_id, arguments.file
    if typed and _HISTORY_ID.fullmatch(typed) and not os.path.exists(typed):
        history_id = typed
    elif typed:
        file = typed
    if [history_id, file, arguments.text].count(None) != 2:
        raise UsageError(
            "invalid-input",
            "Pass exactly one source: a History id or a file (over MCP: historyId, file or text).",
        )
    if history_id is not None:
        entry = bench.history.get(history_id)
        shown = entry.request if arguments.direction == "request" else entry.answered().response
        return GivenMessage(shown.message(), entry, shown.masks)
    text = arguments.text
    if file is not None:
        text = files.read_text(bench.readable(file), limits.MESSAGE_BYTES)
    message = Message.of_text(text or "")
    if len(message.body) > limits.MESSAGE_BYTES:
        raise UsageError("too-large", "The message is over 16 MiB. Pass a part of it.")
    return GivenMessage(message)
