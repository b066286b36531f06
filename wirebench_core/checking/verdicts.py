"""What a comparison with a golden comes to: an assertion's result, and words for a terminal."""

import shlex

from wirebench_core.model.findings import AssertionResult, Baseline
from wirebench_core.toolbox.diff import render_changes, rules_to_hide
from wirebench_core.toolbox.tables import counted

__all__ = ["explain"]

_LABEL = "matches the baseline"


def as_assertion(baseline: Baseline) -> AssertionResult | None:
    """What a comparison adds to a request's assertions; nothing if there was no golden."""
    if baseline.status in ("missing", "unsupported"):
        return None
    if baseline.status in ("unreadable", "too-large"):
        return AssertionResult(
            type="baseline", label=_LABEL, outcome="errored", message=baseline.error
        )
    if baseline.status == "matched":
        label = _LABEL + _ignored(baseline)
        return AssertionResult(type="baseline", label=label, outcome="passed")
    return AssertionResult(
        type="baseline", label=_LABEL, outcome="failed", message=_summary(baseline)
    )


def _summary(baseline: Baseline) -> str:
    """Such as `2 differences (1 ignored)`. It names no value, so it needs no redaction."""
    count = counted(len(baseline.changes or ()), "difference")
    return ("More than " if baseline.truncated else "") + count + _ignored(baseline)


def explain(
    baseline: Baseline, item: str, accept: str | None = None, project: str | None = None
) -> str:
    """A redacted comparison for a terminal, with the commands that would settle its differences.

    `accept` is the command that refreshes the golden, for a send that is not in History.
    """
    named = shlex.join([item, "--project", project] if project else [item])
    match baseline.status:
        case "matched":
            lines = ["Matches the snapshot" + _ignored(baseline)]
        case "differs":
            lines = [
                f"{_summary(baseline)} from the snapshot",
                render_changes(baseline.changes or ()),
            ]
            in_body = [change for change in baseline.changes or () if change.path.startswith("/")]
            if rules := " ".join(map(shlex.quote, rules_to_hide(in_body))):
                lines.append(f"If these vary: wirebench snapshot ignore {named} {rules}")
            lines.append(f"If intended:   {accept or f'wirebench snapshot update {named}'}")
        case "missing":
            lines = [
                f"No snapshot saved. To keep one: {accept or f'wirebench snapshot save {named}'}"
            ]
        case "unsupported":
            lines = ["This kind of request has no snapshot."]
        case _:
            return f"Not compared with the snapshot. {baseline.error}"
    if baseline.error:
        lines.insert(1, f"Compared as text. {baseline.error}")
    return "\n".join(lines + [f"warning: {warning}" for warning in baseline.warnings])


def _ignored(baseline: Baseline) -> str:
    return f" ({baseline.ignored} ignored)" if baseline.ignored else ""
