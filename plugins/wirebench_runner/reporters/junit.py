"""JUnit XML: a suite for each folder, operation or sequence, and a case for each request."""

import re
from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from msgspec.structs import replace

from wirebench_core.console import printable
from wirebench_core.model.findings import Failure
from wirebench_runner.reporters.wording import Wording, exchange_text
from wirebench_runner.results import Report, Row, Summary

_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
"""What XML forbids besides control characters."""
_INTERRUPTED = Failure(code="cancelled", message="The run was interrupted before its end.")


def document(report: Report, wording: Wording, project_name: str) -> bytes:
    if error := _INTERRUPTED if report.interrupted else report.error:
        report = _with_error_as_case(report, error)
    root = Element("testsuites", _counts(report.summary), name=project_name)
    for group, rows in report.groups().items():
        summary = Summary.of(rows, sum(row.duration_ms or 0 for row in rows))
        suite = SubElement(
            root, "testsuite", _counts(summary), name=group, timestamp=report.started_at[:19]
        )
        if report.seed is not None:
            properties = SubElement(suite, "properties")
            SubElement(properties, "property", name="seed", value=str(report.seed))
        seen: Counter[str] = Counter()
        for row in rows:
            # GitLab, among others, shows only one of the cases that share a name.
            seen[row.title] += 1
            name = row.title if seen[row.title] == 1 else f"{row.title} ({seen[row.title]})"
            seconds = _seconds(row.duration_ms or 0)
            _fill(
                SubElement(suite, "testcase", classname=group, name=name, time=seconds),
                row,
                wording,
            )
    if said := [f"warning: {warning}" for warning in report.warnings]:
        # The schemas of JUnit allow this in a suite, and not at the top.
        holder = (
            root[0] if len(root) else SubElement(root, "testsuite", name=project_name, tests="0")
        )
        SubElement(holder, "system-err").text = "\n".join(said)
    indent(root)
    text = _NOT_XML.sub("\ufffd", printable(tostring(root, "unicode")))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()


def _with_error_as_case(report: Report, error: Failure) -> Report:
    """JUnit has no verdict on a whole run, and a page of passed cases would look green."""
    name = "against" if error.code == "not-compared" else error.code
    case = Row(
        path=f"run/{name}",
        group="run",
        name=name,
        protocol="",
        outcome="errored",
        unasserted=False,
        assertions=(),
        error=error,
    )
    rows = [*report.requests, case]
    return replace(report, requests=rows, summary=Summary.of(rows, report.summary.duration_ms))


def _counts(summary: Summary) -> dict[str, str]:
    return {
        "tests": str(summary.total),
        "failures": str(summary.failed),
        "errors": str(summary.errored),
        "skipped": str(summary.skipped),
        "time": _seconds(summary.duration_ms),
    }


def _seconds(milliseconds: float) -> str:
    return f"{milliseconds / 1000:.3f}"


def _fill(case: Element, row: Row, wording: Wording) -> None:
    """A case has at most one verdict, so that counting elements gives the totals."""
    text = wording.findings(row)
    if row.outcome == "skipped":
        SubElement(case, "skipped", message=row.reason or "")
    elif row.error:
        SubElement(case, "error", type=row.error.code, message=row.error.message).text = text
    elif failed := [each for each in row.assertions if each.outcome == "failed"]:
        message = "; ".join(each.render().replace("\n  ", ": ") for each in failed)
        SubElement(case, "failure", type=failed[0].type, message=message).text = text
    if row.exchange:
        SubElement(case, "system-out").text = exchange_text(row.exchange)
    elif text and not row.went_wrong:
        SubElement(case, "system-out").text = text
