"""What the requests of a run share, and one request's way: scripts, the send, and tests."""

from collections import ChainMap
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

import msgspec

from wirebench_core.errors import WirebenchError
from wirebench_core.model.findings import AssertionResult, Failure
from wirebench_core.sending.options import Sending, Sent
from wirebench_core.toolbox.deadline import pause
from wirebench_core.toolbox.http import CookieJar
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.workbench import Workbench
from wirebench_runner.hookspecs import Step
from wirebench_scripts.exchanges import Courier
from wirebench_scripts.outgoing import Outgoing
from wirebench_scripts.postman.entries import Entry
from wirebench_scripts.postman.uploads import read_upload
from wirebench_scripts.sandbox import Limits, Sandbox, Script, Variables

if TYPE_CHECKING:
    from wirebench_runner.options import RunOptions

_WITHOUT_BODY = frozenset({"GET", "COPY", "HEAD", "PURGE", "UNLOCK"})
_SCOPES = ("environment", "collection", "globals")
_UNFINISHED = frozenset({"script-timeout", "script-memory", "script-unsupported"})
"""Postman would have run such a script to its end, so the request is not what was meant."""


class _Findings:
    """Of one request and its scripts."""

    def __init__(self) -> None:
        self.tests: list[AssertionResult] = []
        self.errors: list[Failure] = []
        self.notes: list[str] = []
        self.output: JsonObject = {}

    @property
    def went_wrong(self) -> bool:
        return bool(self.errors) or any(test.outcome != "passed" for test in self.tests)

    def step(self, step: Step, sent: Sent | None = None, reason: str | None = None) -> Step:
        notes = [f"{error.code}: {error.message}" for error in self.errors[1:]] + self.notes
        error = next(iter(self.errors), None)
        return step._replace(
            sent=sent, assertions=self.tests, error=error, notes=notes, reason=reason
        )


class Session:
    def __init__(
        self,
        bench: Workbench,
        options: "RunOptions",
        path: Path,
        variables: Variables,
        environment_name: str | None,
        iterations: int,
    ) -> None:
        self.warn = bench.console.warn
        self._bench = bench
        self._options = options
        self._path = path
        self._environment_name = environment_name
        self._info = {"iteration": 0, "iterationCount": iterations}
        self._delay = 0.0
        self._unscripted = ChainMap({}, *(dict(variables[scope]) for scope in _SCOPES))
        self._sandbox = Sandbox(variables)
        limit = options.timeout_script
        self._limits = Limits(compute_ms=limit, total_ms=limit) if limit else Limits()
        sending = Sending(
            cookies=CookieJar(), timeout_ms=options.timeout, insecure=options.insecure, record=False
        )
        self._courier = Courier(bench, sending)
        for scope in _SCOPES:
            self._conceal(variables[scope].items(), permanent=True)

    def begin_iteration(self, index: int, row: JsonObject) -> None:
        self._info["iteration"] = index
        self._unscripted.maps[0] = row
        self._conceal(row.items())
        self._sandbox.replace("data", row)

    def run(self, entry: Entry, step: Step) -> tuple[Step, JsonObject]:
        """The step, filled in, and what its scripts said about the next one."""
        pause(self._delay)
        self._delay = self._options.delay / 1000
        found = _Findings()
        request_id = entry.item.id or str(uuid4())
        info = {"requestName": entry.item.name, "requestId": request_id, "location": entry.location}
        given: JsonObject = {
            "request": entry.plain(),
            "environmentName": self._environment_name,
            "info": self._info | info,
        }
        self._run_scripts(entry, "prerequest", given, found)
        if found.output.get("skip"):
            return found.step(step, reason="Its script skipped it."), found.output
        if self._must_stop(found):
            return found.step(step), found.output
        sent = self._send(entry, given, found)
        # Tests run even if there is no response, since they may decide what comes next.
        if not self._must_stop(found):
            self._run_scripts(entry, "test", given, found)
        return found.step(step, sent), found.output

    def _must_stop(self, found: _Findings) -> bool:
        is_unfinished = any(error.code in _UNFINISHED for error in found.errors)
        return is_unfinished or (self._options.bail and found.went_wrong)

    def _run_scripts(self, entry: Entry, event: str, given: JsonObject, found: _Findings) -> None:
        kind = "test" if event == "test" else "pre-request"
        for node in entry.levels:
            for source in node.tests if event == "test" else node.pre_request:
                ran = self._sandbox.run(
                    "postman/layer",
                    Script(source, f"the {kind} script of '{node.name}'"),
                    {**given, "event": event, "owner": node.name},
                    self._courier.answer,
                    self._limits,
                )
                self._conceal((change.name, change.value) for change in ran.changes)
                found.tests += ran.tests
                found.errors += filter(None, [ran.error])
                found.notes += [f"skipped test: {name}" for name in ran.skipped_tests]
                found.notes += [f"console: {line}" for line in ran.log]
                found.output |= ran.output
                given["request"] = ran.output.get("request", given["request"])
                if ran.output.get("skip") or (self._options.bail and found.went_wrong):
                    return

    def _send(self, entry: Entry, given: JsonObject, found: _Findings) -> Sent | None:
        """Send the request, and put it and its response into `given` as tests see them."""
        behaviour = entry.behaviour
        read = partial(
            read_upload,
            declared=entry.files,
            values=self._unscripted,
            collection=self._path,
            warn=self.warn,
        )
        try:
            both = self._sandbox.call("postman/request", "resolved", given["request"])
            given["request"] = both["plain"]
            outgoing = msgspec.convert(both["outgoing"], Outgoing)
            if outgoing.method in _WITHOUT_BODY and not behaviour.get("disableBodyPruning"):
                outgoing = msgspec.structs.replace(outgoing, body=None)
            keeps_cookies = not behaviour.get("disableCookies")
            sent = self._courier.send(
                outgoing, entry.item.name, entry.settings, read, keeps_cookies=keeps_cookies
            )
        except WirebenchError as error:
            if error.code == "cancelled":
                raise
            found.errors.append(Failure(code=error.code, message=error.message))
            return None
        headers = sent.exchange.request.headers
        given["request"]["header"] = [{"key": key, "value": value} for key, value in headers]
        given["response"] = response = self._courier.response_of(sent)
        given["cookies"] = response["cookies"]
        # The kernel's own verdict on a status does not count here, but a plugin's check does.
        found.tests += [each for each in sent.assertions if each.type != "default"]
        return sent

    def _conceal(self, values: Iterable[tuple[str, Json]], *, permanent: bool = False) -> None:
        """Mask the variables whose names say that they are credentials."""
        redactor = self._bench.redactor
        for name, value in values:
            if isinstance(value, str) and "{{" not in value and redactor.names.is_field(name):
                redactor.conceal(value, permanent=permanent)
