"""Describes the mocks of one port to the plugin that lets an agent inspect them."""

import time
from functools import cache

from starlette.types import ASGIApp

from wirebench_core.contracts.catalog import Listed
from wirebench_core.errors import RefusedError, UsageError, near_names
from wirebench_core.model.mocking import Action, Inspected, Inspector, Observation
from wirebench_core.schemas.tool import tool_schema
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench
from wirebench_mock.mock import Mock
from wirebench_mock.site import Site
from wirebench_mock.watching import action_name, observation


def inspector_of(bench: Workbench, site: Site, app: ASGIApp) -> Inspector:
    """Wrap the site's `app`, and have the site report each request."""
    actions = _Actions(bench, list(site.mocks.values()))
    name = ", ".join(mock.name for mock in site.mocks.values())
    server = Inspected(name=name, actions=cache(actions.describe), dispatch=actions.dispatch)
    inspector = bench.plugins.inspect(app, server)
    if inspector is None:
        raise RefusedError(
            "unsupported-feature",
            "--inspect needs a plugin that serves the inspection surface, such as 'nwire', "
            "and none is active. See 'wirebench plugins'.",
        )
    site.watchers.append(lambda *exchange: inspector.observe(observation(bench, *exchange)))
    return inspector


class _Actions:
    def __init__(self, bench: Workbench, mocks: list[Mock]) -> None:
        self._bench = bench
        self._by_name: dict[str, tuple[Mock, Listed]] = {
            action_name(mock, listed.entry.key): (mock, listed)
            for mock in mocks
            for listed in bench.catalog.operations(mock.plan.container)
            if mock.service.serves(listed.entry.key)
        }

    def describe(self) -> list[Action]:
        actions = []
        for name, (mock, listed) in self._by_name.items():
            target = self._bench.catalog.load(listed)
            schema = tool_schema(target.operation.input, target.contract.definitions)
            summary = listed.entry.summary
            actions.append(Action(name=name, module=mock.name, description=summary, input=schema))
        return actions

    async def dispatch(self, name: str, arguments: JsonObject) -> Observation:
        if name not in self._by_name:
            hint = near_names(name, self._by_name)
            raise UsageError("operation-not-found", f"There is no action '{name}'.{hint}")
        mock, listed = self._by_name[name]
        target = self._bench.catalog.load(listed)
        request = mock.service.request(target.operation, target.checker.accept(arguments))
        started = time.perf_counter()
        answer = await mock.answer(request)
        took_ms = (time.perf_counter() - started) * 1000
        return observation(self._bench, mock, request, answer, took_ms)
