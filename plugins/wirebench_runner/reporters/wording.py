"""What every reporter says about a row, as plain lines."""

import shlex

from msgspec.structs import replace

from wirebench_core.model.findings import AssertionResult, Baseline
from wirebench_core.toolbox.jsontext import as_text
from wirebench_core.toolbox.tables import counted
from wirebench_runner.options import RunOptions
from wirebench_runner.results import Comparison, Report, ReportedExchange, ReportedMessage, Row


class Wording:
    def __init__(self, options: RunOptions | None = None) -> None:
        """`options` go into the commands that it suggests for goldens."""
        self._options = options or RunOptions()

    def lines(self, row: Row, *, verbose: bool) -> list[str]:
        """What stands under a row's headline. `verbose` adds the messages of a failure."""
        said = [
            self.findings(row, verbose=verbose)
            if verbose or row.went_wrong or not row.retried
            else ""
        ]
        if verbose and row.exchange:
            said.append("\n" + exchange_text(row.exchange))
        return "\n".join(said).splitlines()

    def findings(self, row: Row, *, verbose: bool = False) -> str:
        """Why a row has its outcome. `verbose` adds what went well."""
        said = [
            _with_code(each).render()
            for each in row.assertions
            if (verbose or each.outcome != "passed") and each.type != "baseline"
        ]
        if row.error and all(each.outcome != "errored" for each in row.assertions):
            said.append(f"{row.error.code}: {row.error.message}")
        if row.baseline:
            said.append(self._baseline(row, verbose))
        if row.against:
            said += _comparison(row.against, is_explained=row.error is not None)
        if verbose:
            said += [f"transfer: {name} = {value}" for name, value in (row.transfers or {}).items()]
        said += [
            f"output: {name} = {as_text(value)}" for name, value in (row.outputs or {}).items()
        ]
        if verbose or row.went_wrong or row.sequence:
            said += [f"note: {note}" for note in row.notes]
        return "\n".join(filter(None, said))

    def _baseline(self, row: Row, verbose: bool) -> str:
        from wirebench_core.checking import goldens, verdicts

        found = row.baseline
        if isinstance(found, goldens.Update):
            masked = (
                f" (saved as <redacted>: {', '.join(found.redacted)})" if found.redacted else ""
            )
            is_news = verbose or found.status != "unchanged"
            return f"{found.status}: {found.file}{masked}" if is_news else ""
        assert isinstance(found, Baseline)
        if found.status == "matched" and not (verbose or found.warnings):
            return ""
        item = row.sequence.golden or row.sequence.request if row.sequence else row.path
        return verdicts.explain(found, item, self._accept(row), self._options.project)

    def _accept(self, row: Row) -> str:
        """The command that makes this response the golden. A --var may hold a credential."""
        options = self._options
        words = ["wirebench", "run", options.project or "."]
        words += ["--sequence", row.sequence.name] if row.sequence else [row.path]
        if options.environment:
            words += ["-e", options.environment]
        if options.data:
            words += ["--data", options.data]
        if options.data_encoding:
            words += ["--data-encoding", options.data_encoding]
        for name in options.var:
            words += ["--var", f"{name}=..."]
        return shlex.join([*words, "--update-baseline"])


def _comparison(found: Comparison, *, is_explained: bool) -> list[str]:
    from wirebench_core.toolbox.diff import render_changes, rules_to_hide

    if found.status == "not-compared":
        return [] if is_explained else [f"not compared: {found.reason}"]
    said = [found.reason or "", render_changes(found.changes)]
    if rules := rules_to_hide([each for each in found.changes if each.path.startswith("/")]):
        said.append("If these vary: " + " ".join(f"--ignore {shlex.quote(r)}" for r in rules))
    return said + [f"warning: {warning}" for warning in found.warnings]


def _with_code(result: AssertionResult) -> AssertionResult:
    """A check that errored is worded as any error is, so that a log can be searched for a code."""
    return replace(result, message=f"{result.code}: {result.message}") if result.code else result


def headline(row: Row) -> str:
    return " ".join(f"{row.group}/{row.title}  {facts(row)}".splitlines()).rstrip()


def facts(row: Row) -> str:
    """Such as `200, 12 ms, 2 attempts`."""
    if row.reason:
        return row.reason
    said = [] if row.status is None else [str(row.status), f"{row.duration_ms:.0f} ms"]
    if row.attempts > 1 and not row.retried:
        said.append(f"{row.attempts} attempts")
    if row.outcome == "passed" and not row.assertions:
        said.append("no assertions")
    return ", ".join(said)


def exchange_text(exchange: ReportedExchange) -> str:
    return f"{message_text(exchange.request)}\n{message_text(exchange.response)}"


def message_text(message: ReportedMessage) -> str:
    """A request or a response, laid out as HTTP would."""
    start = (message.method, message.url) if message.url else (message.status, message.status_text)
    lines = [f"{start[0]} {start[1]}"]
    lines += [f"{name}: {value}" for name, value in message.headers.items()]
    if message.body:
        lines += ["", message.body.rstrip() + ("\n(cut here)" if message.body_truncated else "")]
    return "\n".join(lines) + "\n"


def repeat_hint(seed: int, flag: str = "--seed") -> str:
    return f"Random values repeat with {flag} {seed}"


def totals(report: Report) -> str:
    """Such as `3 requests: 2 passed, 1 failed (0.41 s)`."""
    summary = report.summary
    counts = {
        "passed": summary.passed,
        "failed": summary.failed,
        "errored": summary.errored,
        "skipped": summary.skipped,
    }
    said = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count) or "none run"
    line = f"{counted(summary.total, report.row_noun)}: {said} ({summary.duration_ms / 1000:.2f} s)"
    if missing := sum(getattr(row.baseline, "status", "") == "missing" for row in report.requests):
        line += f". {missing:,} had no golden"
    if against := report.against:
        line += (
            f". Against {against.environment}: {against.matched:,} matched, "
            f"{against.differs:,} differed, {against.not_compared:,} not compared"
        )
    line += "".join(f". {remark}" for remark in report.remarks())
    if report.seed is not None:
        line += f". {repeat_hint(report.seed)}"
    if report.error:
        line += f". {report.error.message}"
    return f"Interrupted. {line}" if report.interrupted else line
