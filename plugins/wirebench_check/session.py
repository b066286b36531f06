"""One `check`: its operations in stages, its sends, and the clean-up."""

import secrets
import threading
from collections import Counter
from functools import partial
from http import HTTPStatus
from typing import cast
from urllib.parse import urlsplit

from msgspec.structs import replace

from wirebench_check.probe import Probe
from wirebench_check.records import Records
from wirebench_check.report import Findings, row_of
from wirebench_check.roles import Role, relate
from wirebench_check.symptoms import TURNED_AWAY, says_not_found
from wirebench_check.verb import Checked, CheckOptions
from wirebench_check.witnesses import Witnesses
from wirebench_core.contracts.catalog import Listed
from wirebench_core.errors import SendError, UsageError, WirebenchError
from wirebench_core.model.exchange import Exchange
from wirebench_core.model.findings import Failure
from wirebench_core.sending.options import Sending, Sent
from wirebench_core.toolbox.deadline import cancellation
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.tables import counted
from wirebench_core.workbench import Workbench
from wirebench_runner import harness

WAITS = 5
"""How often one case is sent again when the service asks for a pause."""

_STAGES = ("create", "other", "change", "read", "delete")
_NO_SUCCESS = Failure(
    code="no-success",
    message="No operation answered with a success. Check the address and the credentials.",
)
_TURNED_AWAY = Failure(
    code="no-success",
    message="Only operations that need no credentials answered. Check the credentials.",
)
_NOT_THERE = Failure(
    code="no-success",
    message="More operations were not found than answered. Check the address and the version.",
)


def run_check(bench: Workbench, options: CheckOptions) -> Checked:
    execution = harness.Execution(bench, options, harness.Wording())
    environment = bench.pipeline.environment(options.environment)
    bench.gates.require_safe(not options.writes, "A check with writes")
    session = Session(bench, options)
    with bench.cleaning_up():
        try:
            report = execution.run(session)
        finally:
            left = session.clean_up()
    checked = Checked.of(
        replace(
            report,
            environment=environment.name if environment else None,
            seed=session.seed,
            error=None if report.exit_code() else _why_unchecked(session.checked),
        ),
        findings=session.findings.grouped(),
        cases=sum(probe.sends for probe in session.checked),
        never_succeeded=[each.role.target.ref for each in session.checked if not each.successes],
        left_out=session.left_out,
        left_behind=left,
    )
    checked = cast(Checked, execution.finish(checked))
    return (
        replace(checked, requests=[row for row in checked.requests if row.error])
        if bench.gates.agent
        else checked
    )


def _why_unchecked(probes: list[Probe]) -> Failure | None:
    """Why the lack of findings says nothing. A public `/health` does not make a check."""
    answered = [each for each in probes if each.successes]
    if not answered:
        return _NO_SUCCESS
    # These name no record that could be absent, so a 404 says that the operation is.
    unrouted = [
        each
        for each in probes
        if not (each.successes or each.role.references)
        and each.refusal
        and says_not_found(each.refusal.exchange)
    ]
    if len(unrouted) > len(answered):
        return _NOT_THERE
    if any(each.role.target.operation.secured for each in answered):
        return None
    refused = [
        each
        for each in probes
        if not each.successes and each.refusal and each.refusal.exchange.status in TURNED_AWAY
    ]
    # Many contracts do not say what is secured.
    is_secured = any(each.role.target.operation.secured for each in refused)
    return _TURNED_AWAY if is_secured or len(refused) > len(answered) else None


def _why_none(left_out: int) -> str:
    if not left_out:
        return "no operation is left to check. Name one that the server's --tools allows."
    return (
        f"all {left_out:,} operations may change data. "
        "Pass --writes, on a service whose data may change."
    )


class Session:
    """Work for the runner's schedule. A unit starts when those of all earlier stages have ended."""

    has_teardown = False

    def __init__(self, bench: Workbench, options: CheckOptions) -> None:
        self.cancelled = cancellation.get() or threading.Event()
        self.seed = secrets.randbits(32) if options.seed is None else options.seed
        self.findings = Findings(bench)
        self.checked: list[Probe] = []
        self.left_out = 0
        self._bench, self._options = bench, options
        self._sender = harness.sender(bench, options.delay, self.cancelled)
        self._records: dict[str, Records] = {}
        self._units: list[tuple[tuple[int, int], Probe, bool]] = []
        chosen = _chosen(bench, options.selectors)
        for container in bench.project.containers:
            if any(each.container is container for each in chosen):
                self._plan(bench.catalog.operations(container), {each.ref for each in chosen})
        if not self.checked:
            raise UsageError("empty-selection", f"Nothing was sent: {_why_none(self.left_out)}")
        self._units.sort(key=lambda unit: unit[0])
        self._ended = [threading.Event() for _ in self._units]

    def __len__(self) -> int:
        return len(self._units)

    def lanes(self) -> list[list[int]]:
        return [[index] for index in range(len(self._units))]

    def run(self, index: int) -> list[harness.Row]:
        stage, probe, only_gathers = self._units[index]
        error = None
        try:
            for (earlier, _, _), ended in zip(self._units, self._ended, strict=True):
                # Once the check is cancelled, an earlier unit may never start.
                while earlier < stage and not (ended.wait(0.2) or self.cancelled.is_set()):
                    pass
            if only_gathers:
                probe.gather()
            elif reason := _reason_to_skip(probe):
                return self.skipped(index, reason)
            else:
                probe.run(self._options.max_cases)
        except WirebenchError as raised:
            error = raised
        finally:
            self._ended[index].set()
        return [] if only_gathers else [row_of(probe, self.findings.add(probe), error)]

    def skipped(self, index: int, reason: str) -> list[harness.Row]:
        _, probe, only_gathers = self._units[index]
        return [] if only_gathers else [replace(row_of(probe, [], None), reason=reason)]

    def clean_up(self) -> dict[str, int]:
        """Delete the records that this check made, the newest first. Counts those that stay."""
        left: Counter[str] = Counter()
        with harness.uninterrupted():
            for slug, records in self._records.items():
                deleting = [
                    probe
                    for probe in self.checked
                    if probe.role.intent == "delete" and probe.role.target.container.slug == slug
                ]
                for record in reversed(records.own):
                    fitting = (
                        probe
                        for probe in deleting
                        if probe.role.kinds & record.kinds and record in probe.identities.subjects()
                    )
                    if not record.is_evidence and any(probe.removes(record) for probe in fitting):
                        records.forget(record)
                stay = (each for each in records.own if not each.may_be_gone)
                left.update(" ".join(sorted(each.kinds)) or "record" for each in stay)
        return dict(left)

    def _plan(self, operations: list[Listed], chosen: set[str]) -> None:
        bench, writes = self._bench, self._options.writes
        allowed = [each for each in operations if each.is_selected(bench.gates.tools)]
        self.left_out += sum(each.ref in chosen for each in allowed)
        usable = [each for each in allowed if each.entry.safe or (writes and each.ref in chosen)]
        roles = [Role(bench.catalog.load(each)) for each in usable]
        known = relate(roles)
        records = self._records[operations[0].container.slug] = Records()
        roles = [role for role in roles if writes or role.is_harmless]
        wanted = {
            kind
            for role in roles
            for kinds in (role.references.values() if role.target.ref in chosen else ())
            for kind in kinds
        }
        for role in roles:
            witnesses = Witnesses(role, roles, self._ask)
            probe = Probe(
                bench, role, known, records, witnesses, self._send, self.cancelled.wait, self.seed
            )
            if not role.writes and role.kinds & wanted:
                self._units.append(((-1, len(role.subjects)), probe, True))
            if role.target.ref in chosen:
                self._units.append((_stage(role), probe, False))
                self.checked.append(probe)
                self.left_out -= 1

    def _ask(self, role: Role, arguments: JsonObject) -> Exchange | None:
        answer = self._send(role, arguments, True, False)
        return answer.exchange if isinstance(answer, Sent) else None

    def _send(
        self, role: Role, arguments: JsonObject, is_valid: bool, anonymous: bool
    ) -> Sent | WirebenchError:
        sending = Sending(
            environment=self._options.environment,
            timeout_ms=self._options.timeout,
            check_arguments=is_valid,
            anonymous=anonymous,
            record=False,
        )
        call = partial(self._bench.pipeline.call, role.target, arguments, sending)
        pause = 0.0
        for attempt in range(1, WAITS + 2):
            answer = self._sender.attempt(call, pause)
            if not (isinstance(answer, Sent) and _asks_for_a_pause(answer)):
                return answer
            pause = harness.backoff(attempt, answer)
        return SendError(
            "rate-limited",
            f"The service still asks for a pause after {counted(WAITS, 'wait')}. Pass --delay.",
            delivered=False,
        )


def _chosen(bench: Workbench, selectors: tuple[str, ...]) -> list[Listed]:
    every = [
        each
        for container in bench.project.containers
        for each in bench.catalog.operations(container)
        if each.entry.has_tool or selectors
    ]
    if not every:
        raise UsageError("empty-selection", "The project has no contract. Import one first.")
    chosen = [] if selectors else [each for each in every if not _serves_the_contract(bench, each)]
    for selector in selectors:
        found = [each for each in every if each.entry.has_tool and each.is_selected([selector])]
        chosen += found or [bench.pipeline.find(selector)]
    return chosen


def _serves_the_contract(bench: Workbench, listed: Listed) -> bool:
    """Frameworks list that operation, which is theirs, and slow."""
    source = bench.once((Session, listed.container.slug), partial(_source_path, bench, listed))
    return listed.entry.key == f"GET {source}"


def _source_path(bench: Workbench, listed: Listed) -> str:
    return urlsplit(bench.catalog.source(listed.container).location).path


def _stage(role: Role) -> tuple[int, int]:
    """What others refer to is created first, and deleted last."""
    others = sum(not kinds & role.kinds for kinds in role.references.values() if kinds)
    depth = 2 * len(role.route) + bool(others)
    return _STAGES.index(role.intent), {"create": depth, "delete": -depth}.get(role.intent, 0)


def _reason_to_skip(probe: Probe) -> str | None:
    role = probe.role
    if role.intent in ("change", "delete") and not role.subjects:
        return "It names no record, so it could change some that the check did not create."
    if probe.identities.filled(role.least.context) is None:
        return "The check created no record for it, and no made-up id is sure to be free."
    return None


def _asks_for_a_pause(sent: Sent) -> bool:
    exchange = sent.exchange
    if exchange.status == HTTPStatus.SERVICE_UNAVAILABLE:
        return exchange.response.header("retry-after") is not None
    return exchange.status == HTTPStatus.TOO_MANY_REQUESTS
