"""The files that a collection's request may send. No script can choose one."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from wirebench_core.errors import RefusedError
from wirebench_core.toolbox import files
from wirebench_core.toolbox.jsontext import Json
from wirebench_scripts.exchanges import no_files


def read_upload(
    path: str,
    *,
    declared: Iterable[str],
    values: Mapping[str, Json],
    folders: Sequence[Path],
    warn: Callable[[str], None],
) -> bytes | None:
    """`declared` are the request's paths, and `values` are the variables that no script set."""

    def value(found: re.Match[str]) -> str:
        return str(values.get(found[1], found[0]))

    if path not in (re.sub(r"\{\{([^{}]*)\}\}", value, each) for each in declared):
        return no_files(path)
    found = next((folder / path for folder in folders if os.path.isfile(folder / path)), None)
    if found is None:
        warn(f"There is no file {path}, so a request was sent without it.")
        return None
    if not any(found.resolve().is_relative_to(folder.resolve()) for folder in folders):
        raise RefusedError(
            "outside-project", f"{path} is outside the collection's folder. Copy it there."
        )
    return files.read_bytes(found)
