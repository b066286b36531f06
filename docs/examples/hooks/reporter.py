"""Serves `run --reporter tap=report.tap`."""

from wirebench_core.hookspecs import hookimpl
from wirebench_runner.hookspecs import Reporter


def tap(report):
    lines = [f"1..{len(report.requests)}"]
    for number, row in enumerate(report.requests, 1):
        verdict = "not ok" if row.outcome in ("failed", "errored") else "ok"
        lines.append(f"{verdict} {number} - {row.path}" + " # SKIP" * (row.outcome == "skipped"))
    return "\n".join([*lines, ""]).encode()


@hookimpl
def wirebench_reporters():
    return [Reporter("tap", tap)]
