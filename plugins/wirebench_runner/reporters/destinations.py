"""The `--reporter` values: which documents a run writes, and where."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.toolbox import files
from wirebench_core.workbench import Workbench
from wirebench_runner.hookspecs import Reporter, wirebench_reporters
from wirebench_runner.reporters.wording import Wording
from wirebench_runner.results import Report


class Destination(NamedTuple):
    reporter: Reporter
    file: Path | None
    """None is stdout."""

    @property
    def names_passes(self) -> bool:
        return self.reporter.name != "junit"


def parse(values: Iterable[str], bench: Workbench, wording: Wording) -> list[Destination]:
    """The documents to write. The cli reporter is on unless one of them takes stdout."""
    values = list(dict.fromkeys(values))
    added = bench.plugins.collect(wirebench_reporters) if values else []
    reporters: dict[str, Reporter] = {}
    for reporter in (*_built_in(bench, wording), *added):
        if reporters.setdefault(reporter.name, reporter) is not reporter:
            bench.console.warn(f"Two reporters are named '{reporter.name}'. Rename the plugin's.")
    wanted = [_destination(value, reporters) for value in values if value != "cli"]
    places = [each.file for each in wanted]
    if "cli" in values or bench.console.out is None:
        places.append(None)
    for place in places:
        if places.count(place) > 1:
            raise UsageError(
                "invalid-input",
                f"Two outputs would go to {place or 'stdout'}. "
                "Give each a file of its own, as in --reporter json=report.json.",
            )
    for file in filter(None, places):
        if file.suffix == ".yaml" and bench.root and file.is_relative_to(bench.root):
            raise UsageError(
                "invalid-input", f"{file} is a project file. Name another for the report."
            )
    # A run that stops before it sends must not leave an earlier run's green report behind.
    for file in filter(None, places):
        file.unlink(missing_ok=True)
    return wanted


def _destination(value: str, reporters: dict[str, Reporter]) -> Destination:
    kind, equals, name = value.partition("=")
    if kind not in reporters or (equals and not name):
        known = ", ".join(f"{name}=FILE" for name in reporters)
        raise UsageError("invalid-input", f"--reporter takes cli, {known}; got '{value}'.")
    if name in ("", "-"):
        return Destination(reporters[kind], None)
    file = Path(os.path.realpath(os.path.expanduser(name)))
    nearest = next(path for path in (file, *file.parents) if os.path.exists(path))
    fits = nearest.is_file() if nearest == file else nearest.is_dir()
    if not (fits and os.access(nearest, os.W_OK)):
        raise UsageError(
            "invalid-input",
            f"The {kind} report cannot be written to {name}. "
            "Name a file in a folder that you can write to.",
        )
    return Destination(reporters[kind], file)


def write(wanted: list[Destination], report: Report, bench: Workbench) -> None:
    """One that cannot be written does not cost the others."""
    failures: list[WirebenchError] = []
    for reporter, file in wanted:
        try:
            content = reporter.document(report)
            if file:
                files.write_atomically(file, content, durable=False)
            elif out := bench.console.out:
                out.buffer.write(content)
        except Exception as error:
            failures.append(bench.shown_error(error))
    if failures:
        raise failures[0]


def _built_in(bench: Workbench, wording: Wording) -> list[Reporter]:
    def title() -> str:
        return bench.redactor.text(bench.project.name) if bench.root else "wirebench"

    def junit(report: Report) -> bytes:
        from wirebench_runner.reporters.junit import document

        return document(report, wording, title())

    def html(report: Report) -> bytes:
        from wirebench_runner.reporters.page import document

        return document(report, wording, title())

    def json(report: Report) -> bytes:
        return msgspec.json.format(report.to_text().encode()) + b"\n"

    return [Reporter("junit", junit), Reporter("json", json), Reporter("html", html)]
