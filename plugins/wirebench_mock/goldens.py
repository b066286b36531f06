"""Answers with the golden of the saved request that is most like the one that came."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple
from urllib.parse import parse_qsl

from wirebench_core.checking import goldens
from wirebench_core.checking.assertions import Status
from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.model.mocking import Call, Reply, Service
from wirebench_core.model.request import Container, Request
from wirebench_core.project.project import Project
from wirebench_core.toolbox import jsontext, media, xmltext
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.xmlnames import local_name
from wirebench_mock.responses import encoded

Facts = dict[tuple[str, ...], str]
"""Each value of a request, by its place."""


class Candidate(NamedTuple):
    name: str
    facts: Facts
    reply: Reply


def replies(project: Project, container: Container, service: Service) -> dict[str, list[Candidate]]:
    """A reply for each golden of a container, by the operation's key and in project order."""
    found: dict[str, list[Candidate]] = {}
    for request in project.requests([container]):
        golden = goldens.read(goldens.path_of(request), project.root)
        if golden is None or golden.sha256:
            continue
        if call := service.saved(request, partial(project.sibling, request)):
            operation = call.operation
            usual_type = service.content_type(operation, media.format_of(golden.body))
            content_type, body = encoded(golden.body, golden.content_type or usual_type)
            status = (
                golden.status
                or _asserted_status(request)
                or service.status(operation, golden.message())
            )
            typed = [("Content-Type", content_type)] if body else []
            reply = Reply(status, [*typed, *service.required_headers(operation, status)], body)
            found.setdefault(operation.key, []).append(
                Candidate(request.name, facts_of(call), reply)
            )
    return found


def nearest(candidates: list[Candidate], call: Call) -> Candidate:
    """The golden whose request differs in the fewest values; then a success; then the first."""
    if len(candidates) == 1:
        return candidates[0]
    facts = facts_of(call)
    return min(
        candidates, key=lambda golden: (_distance(golden.facts, facts), golden.reply.status >= 400)
    )


def _distance(saved: Facts, given: Facts) -> float:
    """Count the values that differ. A placeholder may stand for any value, so it counts half."""
    differing = (place for place in {*saved, *given} if saved.get(place) != given.get(place))
    return sum(0.5 if "${" in saved.get(place, "") else 1 for place in differing)


def _asserted_status(request: Request) -> int | None:
    expected = [str(test.equals) for test in request.spec.assertions if isinstance(test, Status)]
    codes = (int(text) for text in expected if text.isdecimal())
    return next((code for code in codes if 200 <= code <= 599), None)


def facts_of(call: Call) -> Facts:
    facts: Facts = {("path", name): text for name, text in call.path_values.items()}
    facts |= _fields("query", call.request.query)
    with suppress(UsageError):
        facts |= _of_body(call.message)
    return facts


def _fields(part: str, text: str) -> Facts:
    return {(part, name): value for name, value in parse_qsl(text, keep_blank_values=True)}


def _of_body(message: Message) -> Facts:
    looks = media.format_of(message.text or "")
    if looks == "text":
        return _fields("body", message.text or "")
    if looks == "json":
        return dict(_json_leaves(message.json, ("body",)))
    return dict(_xml_leaves(message.xml, ("body",)))


def _json_leaves(value: Json, place: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, dict | list):
        for step, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _json_leaves(member, (*place, str(step)))
    else:
        yield place, jsontext.dump(value)


def _xml_leaves(
    element: xmltext.Element, place: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], str]]:
    if text := (element.text or "").strip():
        yield place, text
    for name, text in element.items():
        yield (*place, "@" + local_name(name)), text
    counts: dict[str, int] = {}
    for child in element.iterchildren("{*}*"):
        name = local_name(str(child.tag))
        counts[name] = counts.get(name, 0) + 1
        yield from _xml_leaves(child, (*place, f"{name}[{counts[name]}]"))
