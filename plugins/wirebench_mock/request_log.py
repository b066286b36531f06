"""Reports each request, redacted: as a line in the log, or to the plugin that inspects mocks."""

import time
from contextlib import suppress
from functools import cache

from starlette.types import ASGIApp

from wirebench_core.contracts.catalog import Listed
from wirebench_core.errors import RefusedError, UsageError, near_names
from wirebench_core.model.exchange import Message
from wirebench_core.model.mocking import Action, Incoming, Inspected, Inspector, Observation, Seen
from wirebench_core.redaction import Masker
from wirebench_core.schemas.tool import tool_schema
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench
from wirebench_mock.mock import REFUSED, Mock, MockResult
from wirebench_mock.site import Answerer, Site

SEEN_CHARACTERS = 16 * 1024
"""The most of a body that an observation holds."""

_LOGGED_PROBLEMS = 3
_PROBLEM_CHARACTERS = 1000


def log(
    bench: Workbench, mock: Answerer, request: Incoming, answer: MockResult, took_ms: float
) -> None:
    masker = bench.masker()
    words = [mock.name, request.method, _url(masker, request), str(answer.reply.status)]
    words.append(f"{took_ms:.0f} ms")
    if answer.call:
        operation = answer.call.operation
        name = operation.name if operation.name in operation.aliases else operation.key
        words.append(f"{name}: {answer.origin}")
    if answer.call and answer.problems:
        masker.message(answer.call.message)  # It learns the credentials that a problem might quote.
        words += _problems(masker, answer)[:_LOGGED_PROBLEMS]
    bench.console.say(" ".join(" ".join(words).splitlines()))


def observation(
    bench: Workbench, mock: Mock, request: Incoming, answer: MockResult, took_ms: float
) -> Observation:
    masker = bench.masker()
    url = _url(masker, request)
    sent = _seen(masker, answer.call.message if answer.call else request.message)
    reply = answer.reply
    # A refusal may quote a credential without its name, so only `problems` shows what it said.
    body = b"" if answer.origin == REFUSED else reply.body
    return Observation(
        module=mock.name,
        action=action_name(mock, answer.call.operation.key) if answer.call else None,
        method=request.method,
        url=url,
        status=reply.status,
        duration_ms=round(took_ms, 3),
        request=sent,
        response=_seen(masker, Message(body, reply.headers)),
        problems=tuple(_problems(masker, answer)),
    )


def action_name(mock: Mock, key: str) -> str:
    return f"{mock.name}/{key}"


def _url(masker: Masker, request: Incoming) -> str:
    return masker.url(request.path + "?" * bool(request.query) + request.query)


def _problems(masker: Masker, answer: MockResult) -> list[str]:
    told = [
        (problem.path, masker.finding(problem.message, problem.path)) for problem in answer.problems
    ]
    return [": ".join(filter(None, pair))[:_PROBLEM_CHARACTERS] for pair in told]


def _seen(masker: Masker, message: Message) -> Seen:
    shown = masker.message(message)
    headers, text = shown.header_map(), shown.text or ""
    if len(text) <= SEEN_CHARACTERS and media.format_of(text) == "json":
        with suppress(UsageError):
            return Seen(headers=headers, body=jsontext.parse(text))
    is_cut = len(text) > SEEN_CHARACTERS
    return Seen(headers=headers, body=text[:SEEN_CHARACTERS] or None, truncated=is_cut)


def inspector_of(bench: Workbench, site: Site[Mock], app: ASGIApp) -> Inspector:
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
