"""`run --coverage`: which operations and declared outcomes the responses of a run met."""

import threading
from collections import Counter, defaultdict
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from wirebench_core.errors import WirebenchError
from wirebench_core.model.exchange import Exchange
from wirebench_core.model.mocking import Call, Incoming, Service
from wirebench_core.model.request import Container, Request
from wirebench_core.workbench import Workbench
from wirebench_runner.results import Coverage, OperationCoverage, Share

if TYPE_CHECKING:
    from wirebench_core.model.contract import Operation
    from wirebench_core.model.send import Send


class Tally:
    """Safe to share between threads. An outcome counts as met whatever the checks say of it."""

    def __init__(self, bench: Workbench) -> None:
        """A contract that cannot be read stops the run here, or its operations would be missing."""
        self._bench = bench
        self._catalog = bench.catalog
        self._listed = [
            listed
            for container in bench.project.containers
            for listed in self._catalog.operations(container)
        ]
        if not self._listed:
            bench.console.warn("--coverage counts operations, and the project has no contract.")
        self._lock = threading.Lock()
        self._services: dict[str, Service | None] = {}
        self._saved: dict[object, Operation | None] = {}
        self._met: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._unmatched: set[str] = set()

    def add(self, send: "Send", exchange: Exchange) -> None:
        request = send.request
        with self._lock:
            try:
                operation = send.call[1] if send.call else self._operation(request, exchange)
            except WirebenchError:
                operation = None
            if operation is None:
                self._unmatched.add(request.path)
            else:
                self._met[request.container.slug, operation.key][_outcome(operation, exchange)] += 1

    def result(self) -> Coverage:
        found = []
        for listed in self._listed:
            with self._lock:
                seen = self._met[listed.container.slug, listed.entry.key].copy()
            declared = self._catalog.load(listed).operation.outputs
            found.append(
                OperationCoverage(
                    operation=listed.ref,
                    responses=seen.total(),
                    met=[key for key in declared if key in seen],
                    missed=[key for key in declared if key not in seen],
                    undeclared=sorted(key for key in seen if key and key not in declared),
                )
            )
        return _totalled(found, self._unmatched)

    def _operation(self, request: Request, exchange: Exchange) -> "Operation | None":
        """What the contract's server would take it for.

        A request that was copied and then edited still has the link of its original.
        """
        if not self._catalog.has_contract(request.container):
            return None
        service = self._service(request.container)
        if service is None:
            return self._catalog.of_request(request).operation
        if request.file not in self._saved:
            call = service.saved(request, partial(self._bench.project.sibling, request))
            self._saved[request.file] = call.operation if call else None
        written = self._saved[request.file]
        if written and request.spec.keeps_to_operation(body_is_replaced=True):
            return written
        url = urlsplit(exchange.url)
        routed = service.route(Incoming(exchange.method, url.path, url.query, exchange.request))
        # A variable could take a part of the base URL, which the file's own path does not have.
        if isinstance(routed, Call) and not (written and routed.path_values):
            return routed.operation
        return written

    def _service(self, container: Container) -> Service | None:
        if container.slug not in self._services:
            contract, source = self._catalog.contract(container), self._catalog.source(container)
            self._services[container.slug] = self._bench.plugins.mock(contract, source, None)
        return self._services[container.slug]


def merged(parts: list[Coverage]) -> Coverage:
    """What several runs met together."""
    by_ref: defaultdict[str, list[OperationCoverage]] = defaultdict(list)
    for part in parts:
        for each in part.by_operation:
            by_ref[each.operation].append(each)
    found = []
    for ref, shares in by_ref.items():
        met = dict.fromkeys(key for each in shares for key in each.met)
        found.append(
            OperationCoverage(
                operation=ref,
                responses=sum(each.responses for each in shares),
                met=list(met),
                missed=[key for key in shares[0].missed if key not in met],
                undeclared=sorted({key for each in shares for key in each.undeclared}),
            )
        )
    return _totalled(found, {path for part in parts for path in part.unmatched})


def _totalled(found: list[OperationCoverage], unmatched: set[str]) -> Coverage:
    met, missed = sum(len(each.met) for each in found), sum(len(each.missed) for each in found)
    return Coverage(
        operations=Share(met=sum(each.responses > 0 for each in found), total=len(found)),
        outcomes=Share(met=met, total=met + missed),
        by_operation=found,
        unmatched=sorted(unmatched),
    )


def _outcome(operation: "Operation", exchange: Exchange) -> str:
    """A key of the operation's outputs if one fits, or else a name for what came."""
    declared, status = operation.outputs, str(exchange.status)
    detail = (exchange.fault or {}).get("detail")
    faults = [f"fault:{name}" for name in detail] if isinstance(detail, dict) else []
    for key in (*faults, status, f"{status[0]}XX", f"{status[0]}xx", "default"):
        if key in declared:
            return key
    if exchange.ok and not declared:
        return ""
    if exchange.ok and not (first := next(iter(declared)))[0].isdigit():
        return "" if first.startswith("fault:") else first
    return next(iter(faults), "fault") if exchange.fault else status
