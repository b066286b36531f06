"""Choose the members of a sample object."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from wirebench_core.schemas import patterns
from wirebench_core.schemas.keywords import UNCHECKED, Schema, Subschema
from wirebench_core.toolbox.jsontext import Json, JsonObject

Test = Callable[[Json], bool]

_OTHER_VALUES = 16


def member_schema(flat: Schema, name: str) -> Subschema:
    """What a flattened schema asks of an object's member."""
    schemas = [flat["properties"][name]] if name in flat.get("properties", ()) else []
    for pattern, schema in flat.get("patternProperties", {}).items():
        if patterns.matches(pattern, name):
            schemas.append(schema)
    if len(schemas) > 1:
        return {"allOf": schemas}
    member: Subschema = schemas[0] if schemas else flat.get("additionalProperties", True)
    return member


class Objects:
    """The objects for one flattened schema. `values(schema, name)` yields a member's values."""

    def __init__(
        self, flat: Schema, values: Callable[[Subschema, str], Iterator[Json]], *, lenient: bool
    ) -> None:
        self._flat = flat
        self._declared = flat.get("properties", {})
        self._values = values
        self._lenient = lenient
        self._first: dict[str, list[Json]] = {}

    def candidates(self, test: Test | None, *, with_optional: bool) -> Iterator[JsonObject]:
        """The wanted object, then others near it, in case that one fails the test."""
        minimal = self._minimal()
        if minimal is None:
            return
        if with_optional:
            yield self._ordered(self._fullest(minimal, test))
        yield self._ordered(minimal)
        for name in chain(self._declared, islice(self._free_names(), 1)):
            if name not in minimal and (fuller := self._grown(minimal, [name])):
                yield self._ordered(fuller)
        for name in minimal:
            for other in islice(self._member_values(name), 1, _OTHER_VALUES):
                yield self._ordered({**minimal, name: other})

    def _minimal(self) -> JsonObject | None:
        members = self._grown({}, self._flat.get("required", ()))
        wanted = self._flat.get("minProperties", 0)
        if members is None or len(members) >= wanted:
            return members
        for name in chain(self._declared, self._free_names()):
            members = self._grown(members, [name]) or members
            if len(members) >= wanted:
                return members
        return members if self._lenient else None

    def _fullest(self, members: JsonObject, test: Test | None) -> JsonObject:
        """Add each optional member that does not spoil the object. A map gets one entry."""
        rest = self._flat.get("additionalProperties", True)
        is_typed = isinstance(rest, dict) and bool(rest.keys() - {UNCHECKED})
        is_map = is_typed or "patternProperties" in self._flat
        for name in self._declared or islice(self._free_names(), int(is_map)):
            fuller = None if name in members else self._grown(members, [name])
            if fuller is not None and (test is None or test(fuller) or not test(members)):
                members = fuller
        return members

    def _grown(self, members: JsonObject, names: Iterable[str]) -> JsonObject | None:
        """The members with these too, and those that they need; None if that cannot be."""
        grown = dict(members)
        pending = list(names)
        for name in pending:
            if name in grown:
                continue
            if name not in self._first:
                self._first[name] = list(islice(self._member_values(name), 1))
            if self._first[name]:
                grown[name] = self._first[name][0]
                pending += self._flat.get("dependentRequired", {}).get(name, ())
            elif not self._lenient:
                return None
        is_too_big = len(grown) > self._flat.get("maxProperties", len(grown))
        return None if is_too_big and not self._lenient else grown

    def _member_values(self, name: str) -> Iterator[Json]:
        return self._values(member_schema(self._flat, name), name)

    def _free_names(self) -> Iterator[str]:
        """Names for members that the schema allows without declaring them."""
        sources: list[Schema] = [
            {"pattern": key} for key in self._flat.get("patternProperties", ())
        ]
        if self._flat.get("additionalProperties") is not False:
            sources.append({"examples": ["key"]})
        for source in sources:
            rules = [source, self._flat.get("propertyNames", True)]
            yield from self._values({"type": "string", "allOf": rules}, "")

    def _ordered(self, members: JsonObject) -> JsonObject:
        return {name: members[name] for name in self._declared if name in members} | members
