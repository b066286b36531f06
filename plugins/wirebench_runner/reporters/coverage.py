"""What the reporters say about coverage."""

from wirebench_core.toolbox.tables import table
from wirebench_runner.results import Coverage, OperationCoverage

HEADINGS = ("OPERATION", "MET", "NEVER MET", "NOT DECLARED")

_LINES = 30
"""A contract may have thousands of operations, and the totals must stay in sight."""


def headline(coverage: Coverage) -> str:
    operations, outcomes = coverage.operations, coverage.outcomes
    return (
        f"Coverage: {operations.met:,} of {operations.total:,} operations, "
        f"{outcomes.met:,} of {outcomes.total:,} declared statuses and faults"
    )


def gaps(coverage: Coverage) -> list[tuple[str, str, str, str]]:
    """A row for each operation that has something to tell. Those that were called come first."""
    told = [
        each
        for each in coverage.by_operation
        if each.missed or each.undeclared or not each.responses
    ]
    return [_cells(each) for each in sorted(told, key=lambda each: not each.responses)]


def _cells(found: OperationCoverage) -> tuple[str, str, str, str]:
    met = (", ".join(found.met) or "-") if found.responses else "never called"
    return found.operation, met, ", ".join(found.missed) or "-", ", ".join(found.undeclared)


def text(coverage: Coverage, *, quiet: bool, verbose: bool) -> str:
    lines = [headline(coverage)]
    if quiet:
        return lines[0]
    found, unmatched, most = gaps(coverage), coverage.unmatched, None if verbose else _LINES
    if found:
        lines.append(table(found[:most], HEADINGS))
    if unmatched:
        lines.append("Matching no operation: " + ", ".join(unmatched[:most]))
    if most and (more := len(found[most:]) + len(unmatched[most:])):
        lines.append(f"And {more:,} more, which -v and the JSON and HTML reports list.")
    return "\n".join(lines)
