"""Keeps a running mock in step with its files."""

import time

from wirebench_core.errors import WirebenchError
from wirebench_core.model.mocking import Service
from wirebench_core.project.watch import Watch
from wirebench_core.workbench import Workbench
from wirebench_mock import checking, dispatch, plans
from wirebench_mock.plans import Plan, Stub

_LEAST_REST_SECONDS = 0.01
"""Even to ask the watch whether a scan is due costs a system call."""


class LiveFiles:
    def __init__(self, bench: Workbench, plan: Plan, service: Service) -> None:
        self._bench = bench
        self._plan = plan
        self._service = service
        self._watch = Watch(bench.project.root, [plans.FOLDER])
        self._rest_ends = 0.0
        self._scenarios: dict[str, str] = {}
        self.validation = plan.spec.validation
        self._use(plan, plans.stubs(bench.project, plan))

    def refresh(self) -> None:
        """If a file is wrong, which it often is halfway through an edit, the old ones stay."""
        if (now := time.monotonic()) < self._rest_ends:
            return
        self._rest_ends = now + _LEAST_REST_SECONDS
        if self._watch.is_due and self._watch.changed(()):
            try:
                self._reload()
            except WirebenchError as error:
                self._warn(f"keeps its old files. {error.message}")

    def _reload(self) -> None:
        self._bench.reload()
        old = self._plan
        plan = plans.again(self._bench.project, old)
        stubs = plans.stubs(self._bench.project, plan)
        if _fixed(plan) != _fixed(old):
            self._warn("has a new source, port or path, which applies after a restart.")
        if stubs != self._stubs:
            self._use(plan, stubs)
        self._plan, self.validation = plan, plan.spec.validation

    def _use(self, plan: Plan, stubs: list[Stub]) -> None:
        bench, service = self._bench, self._service
        self.dispatchers = dispatch.dispatchers(bench, plan, stubs, service, self._scenarios)
        self._stubs = stubs
        findings = checking.checked(bench, plan, stubs, service).findings
        for finding in {found.file: found for found in reversed(findings)}.values():
            if finding.severity == "error" and finding.response:
                self._warn(f"departs from the contract. {finding} See 'wirebench mock check'.")

    def _warn(self, text: str) -> None:
        self._bench.console.warn(f"{self._plan.spec.name} {text}")


def _fixed(plan: Plan) -> tuple[object, ...]:
    return plan.container.file, plan.spec.source.binding, plan.spec.port, plan.spec.path
