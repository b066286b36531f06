"""Cases for an operation: valid arguments, with one place changed in each."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from msgspec import UNSET

from wirebench_check.edges import Edge, Expected, edges
from wirebench_check.places import Path, leaves, members, put
from wirebench_core.contracts.catalog import Target
from wirebench_core.schemas.keywords import CREDENTIAL, SUBTYPES, UNIONS, Subschema
from wirebench_core.schemas.merge import flatten
from wirebench_core.schemas.sample import branches, sample
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject

DEPTH = 8

_NOWHERE = "qzxjv"
_OF_THE_MESSAGE = ("accept", "content-type")
"""These arguments choose how a message is written, and are no data."""


class Case(NamedTuple):
    context: JsonObject
    """Valid arguments that have the place."""
    path: Path = ()
    edge: Edge | None = None
    name: str = ""
    """What a case that changes no place is called."""

    @property
    def expected(self) -> Expected:
        return self.edge.expected if self.edge else "valid"

    @property
    def label(self) -> str:
        if self.edge is None:
            return self.name
        return f"{jsontext.pointer(self.path) if self.path else 'the request'} {self.edge.label}"

    def is_inside(self, other: "Case") -> bool:
        """Whether it varies something within the very object that the other case tried."""
        depth = len(other.path)
        if other.edge is None or len(self.path) <= depth or self.path[:depth] != other.path:
            return False
        tried = leaves(other.edge.value).items()
        held = dict(members(self.context)).get(other.path, self.context)
        return bool(tried) and tried <= leaves(held).items()

    def applied(self, context: JsonObject) -> JsonObject:
        arguments: JsonObject = put(context, self.path, self.edge.value) if self.edge else context
        return arguments


def least_and_most(target: Target) -> tuple[Case, Case]:
    schema, definitions = target.operation.input, target.contract.definitions
    return (
        Case(sample(schema, definitions), name="only what is required"),
        Case(sample(schema, definitions, optional="all"), name="every field"),
    )


def variations(target: Target, base: JsonObject, max_places: int) -> Iterator[Case]:
    """The cases around some valid arguments, the outermost places first."""
    for case in _Walk(target, base).cases(max_places):
        if checked := _checked(target, case):
            yield checked


def fruitless(target: Target, most: JsonObject, base: JsonObject) -> Iterator[Case]:
    """Searches for a text that no write has stored, so that an empty result is seen too."""
    for path, usual in leaves(most).items():
        if isinstance(usual, str) and all(isinstance(step, str) for step in path):
            case = Case(base, path, Edge(_NOWHERE, "matches nothing"))
            if checked := _checked(target, case):
                yield checked


class _Place(NamedTuple):
    context: JsonObject
    path: Path
    schema: Subschema
    value: Json
    trail: frozenset[str] = frozenset()
    """The definitions around it, so that a type which holds itself is walked once."""


class _Walk:
    def __init__(self, target: Target, base: JsonObject) -> None:
        self._definitions = target.contract.definitions
        self._waiting = deque([_Place(base, (), target.operation.input, base)])

    def cases(self, max_places: int) -> Iterator[Case]:
        for _ in range(max_places):
            if self._waiting:
                yield from self._at(self._waiting.popleft(), max_places)

    def _at(self, place: _Place, max_places: int) -> Iterator[Case]:
        flat, names = flatten(place.schema, self._definitions)
        if len(place.path) > DEPTH or (names and place.trail.issuperset(names)):
            return
        if SUBTYPES in flat or any(keyword in flat for keyword in UNIONS):
            for number, branch in enumerate(islice(branches(flat), max_places), start=1):
                value = sample(branch, self._definitions)
                yield Case(place.context, place.path, Edge(value, f"is of its choice {number}"))
                context = put(place.context, place.path, value)
                self._waiting.append(place._replace(context=context, schema=branch, value=value))
            return
        place = place._replace(trail=place.trail.union(names))
        yield from (Case(place.context, place.path, edge) for edge in edges(flat, place.value))
        if isinstance(place.value, list) and place.value:
            self._enter(place, 0, next(iter(flat.get("prefixItems", ())), flat.get("items", True)))
        elif isinstance(place.value, dict):
            for name, schema in islice(flat.get("properties", {}).items(), max_places):
                if schema is not False and (schema is True or CREDENTIAL not in schema):
                    yield from self._member(place, name, schema, name in flat.get("required", ()))

    def _member(
        self, holder: _Place, name: str, schema: Subschema, is_required: bool
    ) -> Iterator[Case]:
        place = self._enter(holder, name, schema)
        tried = [Edge(None, "is null"), Edge(UNSET, "is left out")]
        if is_required:
            has_default = "default" in flatten(schema, self._definitions)[0]
            tried.append(Edge(UNSET, "is missing", "either" if has_default else "invalid"))
        # Many services read null as "not given".
        tried.append(Edge(None, "is null", "invalid" if is_required else "either", False))
        if name not in holder.value:
            tried[1] = Edge(place.value, "is given")
        return (Case(place.context, place.path, edge) for edge in tried)

    def _enter(self, holder: _Place, step: str | int, schema: Subschema) -> _Place:
        path, context = (*holder.path, step), holder.context
        if isinstance(step, int) or step in holder.value:
            value = holder.value[step]
        else:
            value = sample({"allOf": [schema]}, self._definitions)
            context = put(context, path, value)
        self._waiting.append(place := _Place(context, path, schema, value, holder.trail))
        return place


def _checked(target: Target, case: Case) -> Case | None:
    """The case, if the whole schema agrees with what is expected of it."""
    assert case.edge is not None
    arguments = case.applied(case.context)
    if not isinstance(arguments, dict):
        return None
    problems = target.checker.problems(arguments)
    if case.expected == "valid":
        if problems and type(case.edge.value) is int and target.checker.allows(arguments):
            return case._replace(edge=case.edge._replace(expected="either"))  # Past an int32.
        return None if problems else case
    is_data = not case.path or str(case.path[-1]).lower() not in _OF_THE_MESSAGE
    return case if problems and is_data and not target.checker.problems(case.context) else None
