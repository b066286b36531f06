"""The message that `validate` and `query` read: from History, a file, or the text itself."""

import os
import re
from pathlib import Path
from typing import Annotated, NamedTuple

from wirebench_core import limits
from wirebench_core.errors import RefusedError, UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Direction
from wirebench_core.model.shown import Entry, Mask
from wirebench_core.model.verb import Input, about
from wirebench_core.toolbox import files
from wirebench_core.workbench import Workbench

_HISTORY_ID = re.compile(r"[0-9A-Z]{26}")


class SourceInput(Input, frozen=True, kw_only=True):
    history_id: Annotated[str | None, about("A History entry.", only="tool")] = None
    file: Annotated[str | None, about("A file's absolute path.", only="tool")] = None
    text: Annotated[str | None, about("The message itself.", only="tool")] = None
    direction: Annotated[Direction, about("Which message. Default: response.")] = "response"


SourceName = Annotated[
    str | None,
    about("The message to read.", positional=True, metavar="HISTORY-ID|FILE", only="terminal"),
]


class Source(NamedTuple):
    message: Message
    """Not yet redacted, unless it comes from History."""
    entry: Entry | None = None
    masks: tuple[Mask, ...] = ()


def read_source(bench: Workbench, arguments: SourceInput, typed: str | None) -> Source:
    history_id, file = arguments.history_id, arguments.file
    if typed and _HISTORY_ID.fullmatch(typed) and not os.path.exists(typed):
        history_id = typed
    elif typed:
        file = typed
    if [history_id, file, arguments.text].count(None) != 2:
        wanted = "a History id or a file" if bench.origin == "cli" else "historyId, file or text"
        raise UsageError("invalid-input", f"Pass exactly one source: {wanted}.")
    if history_id is not None:
        entry = bench.history.get(history_id)
        shown = entry.request if arguments.direction == "request" else entry.answered().response
        return Source(shown.message(), entry, shown.masks)
    text = arguments.text if file is None else _read_file(bench, files.typed_path(file))
    message = Message.of_text(text or "")
    if len(message.body) > limits.MESSAGE_BYTES:
        raise UsageError("too-large", "The message is over 16 MiB. Pass a part of it.")
    return Source(message)


def _read_file(bench: Workbench, path: Path) -> str:
    if _is_in(bench.history_folder, path):
        raise RefusedError(
            "invalid-input", f"{path} is in the History folder. Read History by an entry's id."
        )
    return files.read_text(path, limits.MESSAGE_BYTES)


def _is_in(folder: Path, path: Path) -> bool:
    """Also through a symbolic or a hard link."""
    try:
        real = path.resolve()
        if any(parent.samefile(folder) for parent in real.parents if parent.exists()):
            return True
        is_linked = real.stat().st_nlink > 1
        return is_linked and any(real.samefile(each) for each in folder.rglob("*"))
    except (OSError, ValueError):
        return False
