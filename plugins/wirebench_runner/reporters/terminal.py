"""The cli reporter: a line for each request as it ends, with colour and progress on a terminal."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

import click
from msgspec.structs import replace

from wirebench_core.console import ProgressLine, is_terminal
from wirebench_core.errors import WirebenchError
from wirebench_runner.options import Reporting
from wirebench_runner.reporters import coverage
from wirebench_runner.reporters.wording import Wording, headline, totals
from wirebench_runner.results import Report, Row

_MARKS = {
    "passed": ("PASS ", "green"),
    "failed": ("FAIL ", "red"),
    "errored": ("ERROR", "magenta"),
    "skipped": ("SKIP ", "yellow"),
}
_INDENT = " " * 8
_FLUSH_SECONDS = 0.1


class Terminal:
    def __init__(
        self,
        out: TextIO | None,
        clean: Callable[[str], str],
        options: Reporting,
        wording: Wording,
    ) -> None:
        """`clean` redacts a text, and spells out its control characters."""
        self._out = out
        self._clean = clean
        self._options = options
        self._wording = wording
        self._total = 0
        self._done = 0
        self._progress = ProgressLine(out)
        self._flushing: threading.Timer | None = None
        self._lock = threading.Lock()
        self._is_live = is_terminal(out)
        self._has_colour = self._is_live and not (options.no_color or os.environ.get("NO_COLOR"))

    def start(self, total: int) -> None:
        self._total = total
        self._write("", self._counter())

    def show(self, rows: list[Row]) -> None:
        """Print the rows of one request or sequence."""
        self._done += 1
        if self._out:
            shown = [row for row in rows if not self._options.quiet or _is_news(row)]
            shown = shown if self._options.verbose else list(_with_new_notes(shown))
            self._write("".join(map(self._text, shown)), self._counter())

    def finish(self, report: Report) -> None:
        gap = "" if self._options.quiet else "\n"
        if self._options.quiet and report.skips_are_news and not report.interrupted:
            skipped = (row for row in report.requests if row.outcome == "skipped")
            self._write("".join(map(self._text, skipped)), "")
        if report.coverage:
            quiet, verbose = self._options.quiet, self._options.verbose
            said = coverage.text(report.coverage, quiet=quiet, verbose=verbose)
            self._write(f"{gap}{self._clean(said)}\n", "")
        colour = "red" if report.exit_code() else "green"
        self._write(f"{gap}{self._painted(totals(report), colour)}\n", "")
        self._flush()

    def _text(self, row: Row) -> str:
        lines = [f"{self._painted(*_MARKS[row.outcome])} {self._clean(headline(row))}"]
        explained = self._wording.lines(row, verbose=self._options.verbose)
        lines += [(_INDENT + self._clean(line)).rstrip() for line in explained]
        return "\n".join(lines) + "\n"

    def _painted(self, text: str, colour: str) -> str:
        return click.style(text, fg=colour, bold=True) if self._has_colour else text

    def _counter(self) -> str:
        return f"{self._done:,} of {self._total:,} done"

    def _write(self, text: str, progress: str) -> None:
        """`progress` stays on the last line, until the next write wipes it."""
        if self._out and (output := self._progress.update(progress, above=text)):
            with self._writing(self._out):
                if self._is_live:
                    click.echo(output, self._out, nl=False, color=True)
                    return
                self._out.write(output)
                # A log gets the lines of quick requests together, which saves a system call each.
                if self._flushing is None:
                    self._flushing = threading.Timer(_FLUSH_SECONDS, self._flush_meanwhile)
                    self._flushing.start()

    def _flush_meanwhile(self) -> None:
        with suppress(WirebenchError):  # The last flush meets it again.
            self._flush()

    def _flush(self) -> None:
        if self._out and not self._out.closed:
            with self._writing(self._out):
                if self._flushing:
                    self._flushing.cancel()
                self._flushing = None
                self._out.flush()

    @contextmanager
    def _writing(self, out: TextIO) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except BrokenPipeError:
                # The reader, such as `head`, has left. The run and its reports go on.
                os.dup2(os.open(os.devnull, os.O_WRONLY), out.fileno())
            except OSError as error:
                raise WirebenchError(
                    "write-failed", f"The output is lost: {error.strerror}. Check the disk."
                ) from None


def _with_new_notes(rows: list[Row]) -> Iterator[Row]:
    """The items of a loop would each repeat the same notes."""
    said: set[str] = set()
    for row in rows:
        notes = tuple(note for note in row.notes if note not in said)
        said.update(notes)
        yield row if row.went_wrong or notes == row.notes else replace(row, notes=notes)


def _is_news(row: Row) -> bool:
    """What even -q prints: a request that did not pass, or a golden that was written."""
    wrote = row.baseline is not None and row.baseline.status in ("created", "updated")
    return row.went_wrong or wrote
