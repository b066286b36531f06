"""Turns evidence into findings and into the rows of a report. All of it is masked."""

import threading

from msgspec.structs import replace

from wirebench_check.probe import Evidence, Probe
from wirebench_check.symptoms import Conformance
from wirebench_check.verb import Finding
from wirebench_core.errors import WirebenchError
from wirebench_core.model.findings import AssertionResult, Failure
from wirebench_core.sending.options import Sent
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.tables import counted
from wirebench_core.workbench import Workbench
from wirebench_runner import harness

_SHOWN_CHARACTERS = 300


class Findings:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._lock = threading.Lock()
        self._by_cause: dict[tuple[str, ...], list[Finding]] = {}

    def add(self, probe: Probe) -> list[Finding]:
        """An operation's findings. Each one's send is kept in History."""
        target, found = probe.role.target, []
        for key, evidence in probe.evidence.items():
            found.append(finding := self._finding(target.ref, evidence, probe.also.get(key)))
            # A type or a parameter that operations share is written, or read, in one place.
            is_shared = finding.kind == "departure" or key[1].startswith(("query/", "header"))
            scope = target.container.slug if is_shared else target.ref
            with self._lock:
                self._by_cause.setdefault((scope, *key), []).append(finding)
        return found

    def grouped(self) -> list[Finding]:
        groups = (
            sorted(group, key=lambda each: (len(jsontext.dump(each.arguments)), each.operation))
            for group in self._by_cause.values()
        )
        found = [
            replace(first, also_in=[each.operation for each in rest]) for first, *rest in groups
        ]
        return sorted(found, key=lambda each: (each.operation, each.kind, each.case))

    def _finding(self, operation: str, evidence: Evidence, also: list[str] | None) -> Finding:
        symptom, sent = evidence.symptom, evidence.answer
        masker = sent.masker if isinstance(sent, Sent) else self._bench.masker()
        arguments = masker.value(evidence.arguments)
        message = symptom.message
        if also:
            message += f" It refused no invalid case; {len(also)} more are: {'; '.join(also)}."
        return Finding(
            kind=symptom.kind,
            operation=operation,
            case=masker.finding(evidence.case.label),
            message=masker.finding(message)[:_SHOWN_CHARACTERS],
            arguments=arguments,
            history_id=self._kept(sent, evidence) if isinstance(sent, Sent) else None,
        )

    def _kept(self, sent: Sent, evidence: Evidence) -> str | None:
        """`save` then writes a test that fails for as long as the fault is there."""
        kind = evidence.symptom.kind
        case, exchange = evidence.case, sent.exchange
        is_in_reply = kind not in ("crash", "accepted", "unsecured")
        assertion = Conformance(
            without=kind,
            absent=evidence.is_absent,
            succeeds=is_in_reply
            and exchange.ok
            and case.expected == "valid"
            and not evidence.is_absent,
            status=exchange.status if is_in_reply and not exchange.ok else None,
        )
        if kind in ("not-found", "wrong-record"):
            assertion = Conformance(without=kind, succeeds=True, key=evidence.key)
        fields: JsonObject = {"assertions": [jsontext.plain(assertion)]}
        if kind == "unsecured":
            fields["auth"] = {"type": "none"}
        return self._bench.pipeline.keep(sent, fields)


def row_of(probe: Probe, findings: list[Finding], error: WirebenchError | None) -> harness.Row:
    target = probe.role.target
    cases = counted(probe.sends, "case")
    if probe.left_out:
        cases += f", and at least {probe.left_out:,} more past --max-cases"
    row = harness.Row(
        path=target.ref,
        group=target.container.name,
        name=target.entry.key,
        protocol=target.container.kind,
        outcome="failed" if findings else "passed",
        unasserted=False,
        assertions=[_result(each) for each in findings],
        reason=cases,
    )
    if error and error.code == "cancelled":
        return row if findings else replace(row, outcome="skipped", reason=error.message)
    if error and not findings:
        return replace(
            row, outcome="errored", error=Failure(code=error.code, message=error.message)
        )
    if not probe.successes:
        got = probe.refusal and probe.refusal.entry
        said = (
            f" The first valid one got {got.status} {got.status_text}".rstrip() + "." if got else ""
        )
        outcome = row.outcome if findings else "skipped"
        return replace(row, outcome=outcome, reason=f"No success in {cases}.{said}")
    if probe.unchecked:
        return replace(row, reason=f"{cases}. Not all was checked: {next(iter(probe.unchecked))}")
    return row


def _result(finding: Finding) -> AssertionResult:
    lines = [finding.message, f"arguments: {jsontext.dump(finding.arguments)[:_SHOWN_CHARACTERS]}"]
    lines += [f"history: {finding.history_id}"] if finding.history_id else []
    label = f"{finding.kind}: {finding.case}"
    return AssertionResult(
        type=finding.kind, label=label, outcome="failed", message="\n  ".join(lines)
    )
