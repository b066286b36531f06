"""What the contract says of a request's fields, and where an edit departs from it."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from msgspec import structs

from wirebench_core.contracts.catalog import Target
from wirebench_core.errors import WirebenchError
from wirebench_core.model.base import Record
from wirebench_core.model.contract import Schema
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Problem
from wirebench_core.model.shown import MASK
from wirebench_core.schemas.check import Checker
from wirebench_core.schemas.keywords import Definitions, allowed_values, meant_types
from wirebench_core.schemas.merge import flatten
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.workbench import Workbench
from wirebench_ui.masks import ANY_MASK
from wirebench_ui.syntax import STAND_IN, without_placeholders

FIELDS = 400
_BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "pattern", "default")


class Field(Record, frozen=True, kw_only=True):
    steps: tuple[str, ...]
    """Its names from the top of the arguments. A list adds none."""
    type: str
    required: bool
    description: str = ""
    allowed: list[str] = []
    bounds: list[str] = []


def described(schema: Schema, definitions: Definitions) -> list[Field]:
    """The outermost `FIELDS` fields, each before those in it. A type is not entered twice."""
    found: list[tuple[tuple[int, ...], Field]] = []
    pending: deque[tuple[Schema, tuple[str, ...], tuple[int, ...], set[str]]] = deque()
    pending.append((flatten(schema, definitions)[0], (), (), set()))
    while pending and len(found) < FIELDS:
        parent, steps, order, entered = pending.popleft()
        for at, (name, member) in enumerate(parent.get("properties", {}).items()):
            own, names = _flat(member, definitions)
            inner, more = _flat(own["items"], definitions) if "items" in own else (own, set())
            kind = " or ".join(meant_types(inner) or ["any"])
            kind += f" ({inner['format']})" if "format" in inner else ""
            field = Field(
                steps=(*steps, name),
                type=f"list of {kind}" if "items" in own else kind,
                required=name in parent.get("required", ()),
                description=own.get("description") or inner.get("description", ""),
                allowed=[jsontext.as_text(each) for each in allowed_values(inner) or ()],
                bounds=[f"{key} {jsontext.as_text(inner[key])}" for key in _BOUNDS if key in inner],
            )
            found.append(((*order, at), field))
            if not (names | more) or not entered >= names | more:
                pending.append((inner, field.steps, (*order, at), entered | names | more))
    return [field for _, field in sorted(found[:FIELDS], key=lambda each: each[0])]


def _flat(schema: Json, definitions: Definitions) -> tuple[Schema, set[str]]:
    """Without the branch that only makes it nullable."""
    flat, names = flatten(schema, definitions)
    branches = [each for each in flat.get("anyOf", ()) if each != {"type": "null"}]
    if len(branches) != 1:
        return flat, set(names)
    inner, more = flatten(branches[0], definitions)
    return inner | {key: flat[key] for key in flat if key != "anyOf"}, {*names, *more}


def row_problems(target: Target, argument: str, rows: list[JsonObject]) -> Iterator[Problem]:
    """A problem's `line` is its row, from 1. One with none is about a row that is missing."""
    definitions = target.contract.definitions
    group = _flat(target.input.get("properties", {}).get(argument, {}), definitions)[0]
    members = group.get("properties", {})
    names = {name.lower(): name for name in members} | {name: name for name in members}
    sent = set()
    for line, row in enumerate(rows, start=1):
        typed = re.sub(r"\[.*", "", str(row.get("name", "")))
        name = names.get(row.get("name", "")) or names.get(typed) or names.get(typed.lower())
        if name and row.get("enabled", True):
            sent.add(name)
            if problem := _value_problem(members[name], definitions, row.get("value")):
                yield structs.replace(problem, line=line, path=None)
    for name in group.get("required", ()):
        if name not in sent and not _is_object(members.get(name, {}), definitions):
            yield Problem(severity="error", code="required", message=f"'{name}' is required.")


def _is_object(schema: Json, definitions: Definitions) -> bool:
    """An object may be spread over rows of other names."""
    return "object" in (meant_types(_flat(schema, definitions)[0]) or ())


def _value_problem(schema: Json, definitions: Definitions, text: Json) -> Problem | None:
    """A row holds text, so it is wrong only if no way to read it fits."""
    if not isinstance(text, str) or "${" in text or ANY_MASK.search(text):
        return None
    flat = _flat(schema, definitions)[0]
    element = flat.get("items", schema)
    if _is_object(element, definitions):
        return None
    checker = Checker(element if isinstance(element, dict) else {}, definitions)

    def problems_of(piece: str) -> list[Problem]:
        readings = [checker.request_problems(it) for it in (piece, jsontext.parse_or_text(piece))]
        return min(readings, key=lambda found: (bool(found), any(p.code == "type" for p in found)))

    problems = problems_of(text)
    if problems and "items" in flat:
        problems = [it for piece in re.split(r"[,| ]", text) for it in problems_of(piece)]
    return next(iter(problems), None)


def body_problems(bench: Workbench, target: Target, text: str) -> list[Problem]:
    message = Message.of_text(without_placeholders(text))
    problems = bench.pipeline.validate(target, message, "request", None).problems
    return [each for each in problems if not _is_about_a_stand_in(each, message)]


def argument_problems(target: Target, text: str) -> list[Problem]:
    message = Message.of_text(without_placeholders(text))
    problems = target.checker.request_problems(message.json)
    return [each for each in problems if not _is_about_a_stand_in(each, message)]


def _is_about_a_stand_in(problem: Problem, message: Message) -> bool:
    value = None
    with suppress(WirebenchError, LookupError, TypeError, ValueError):
        node = message.json
        for step in filter(None, (problem.path or "").split("/")):
            node = node[int(step) if isinstance(node, list) else jsontext.unescape_key(step)]
        value = None if isinstance(node, dict | list) else node
    return any(mark in f"{problem.message} {value}" for mark in (STAND_IN, MASK))
