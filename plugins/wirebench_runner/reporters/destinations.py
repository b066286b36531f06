"""The `--reporter` values: which documents a run writes, and where."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.toolbox import files
from wirebench_core.workbench import Workbench
from wirebench_runner.reporters.wording import Wording
from wirebench_runner.results import Report

_DOCUMENTS = ("junit", "json", "html")


class Destination(NamedTuple):
    kind: str
    file: Path | None
    """None is stdout."""


def parse(values: Iterable[str], *, has_stdout: bool) -> list[Destination]:
    """The documents to write. The cli reporter is on unless one of them takes stdout."""
    values = list(dict.fromkeys(values))
    wanted = [_destination(value) for value in values if value != "cli"]
    places = [each.file for each in wanted]
    if "cli" in values or not has_stdout:
        places.append(None)
    for place in places:
        if places.count(place) > 1:
            raise UsageError(
                "invalid-input",
                f"Two outputs would go to {place or 'stdout'}. "
                "Give each a file of its own, as in --reporter json=report.json.",
            )
    return wanted


def _destination(value: str) -> Destination:
    kind, equals, name = value.partition("=")
    if kind not in _DOCUMENTS or (equals and not name):
        raise UsageError(
            "invalid-input",
            f"--reporter takes cli, junit=FILE, json=FILE or html=FILE; got '{value}'.",
        )
    if name in ("", "-"):
        return Destination(kind, None)
    file = Path(os.path.realpath(os.path.expanduser(name)))
    nearest = next(path for path in (file, *file.parents) if os.path.exists(path))
    fits = nearest.is_file() if nearest == file else nearest.is_dir()
    if not (fits and os.access(nearest, os.W_OK)):
        raise UsageError(
            "invalid-input",
            f"The {kind} report cannot be written to {name}. "
            "Name a file in a folder that you can write to.",
        )
    return Destination(kind, file)


def write(wanted: list[Destination], report: Report, wording: Wording, bench: Workbench) -> None:
    """One that cannot be written does not cost the others."""
    failures = []
    for kind, file in wanted:
        content = _document(kind, report, wording, bench.redactor.text(bench.project.name))
        try:
            if file:
                files.write_atomically(file, content, durable=False)
            elif out := bench.console.out:
                out.buffer.write(content)
        except WirebenchError as error:
            failures.append(error)
    if failures:
        raise failures[0]


def _document(kind: str, report: Report, wording: Wording, project_name: str) -> bytes:
    if kind == "junit":
        from wirebench_runner.reporters import junit

        return junit.document(report, wording, project_name)
    if kind == "html":
        from wirebench_runner.reporters import page

        return page.document(report, wording, project_name)
    return msgspec.json.format(report.to_text().encode()) + b"\n"
