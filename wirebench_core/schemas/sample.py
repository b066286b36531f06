"""Make a plausible value that satisfies a schema: bounded in size, and the same each time."""

from collections.abc import Hashable, Iterator
from itertools import chain, count, islice, repeat
from typing import Literal

from msgspec import Struct

from wirebench_core.schemas.engine import Engine
from wirebench_core.schemas.keywords import (
    ANNOTATIONS,
    CREDENTIAL,
    DISTINCT,
    OF_SAME_VALUE,
    SUBTYPES,
    Definitions,
    Schema,
    Subschema,
    allowed_values,
    constraints,
    identity,
    meant_types,
)
from wirebench_core.schemas.merge import both, flatten, is_impossible
from wirebench_core.schemas.sample_objects import Objects, Test, member_schema
from wirebench_core.schemas.sample_scalars import numbers, strings
from wirebench_core.schemas.subtypes import Subtypes, union_keyword, without_union
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject

__all__ = ["branches", "sample"]

_STEPS = 20_000
_STEPS_WITH_OPTIONAL = 3_000
_OPTIONAL_DEPTHS = (12, 6, 4, 3, 2, 1)
_CHARACTERS_A_STEP = 64
_DEPTH = 48
_MAX_CANDIDATES = 256
_EXAMPLE_BYTES = 32 * 1024

_UNTYPED = ("string", "integer", "boolean", "object")
_AUTHORED = frozenset({"examples", "default"})

# A value is built to satisfy the other keywords. These it can only be tested against.
_OF_ANY_ITEM = {"contains", "maxContains", "minContains"}
_TESTED = OF_SAME_VALUE | _OF_ANY_ITEM | {"allOf", "dependentSchemas", "oneOf", "propertyNames"}


def sample(
    schema: Schema, definitions: Definitions, *, optional: Literal["required", "all"] = "required"
) -> Json:
    """A value for the schema. With `all`, optional fields are there as deep as the size allows.

    If the schema allows no value, or none of a bounded size, the answer is as near as it gets.
    """
    engine = Engine(definitions, stepwise=True, formats=True)
    for depth in _OPTIONAL_DEPTHS if optional == "all" else ():
        sampler = _Sampler(engine, _STEPS_WITH_OPTIONAL, optional_depth=depth)
        found = list(islice(sampler.values(schema, _Place()), 1))
        if found and sampler.steps > 0:
            return found[0]
    strict = _Sampler(engine, _STEPS).values(schema, _Place())
    lenient = _Sampler(engine, _STEPS, lenient=True).values(schema, _Place())
    return next(chain(strict, lenient), {})


class _Place(Struct, frozen=True):
    """Where in the sample a value goes."""

    name: str = ""
    depth: int = 0
    trail: frozenset[tuple[str, ...]] = frozenset()
    """The definitions that are being sampled around it."""

    def inside(self, name: str) -> "_Place":
        return _Place(name, self.depth + 1, self.trail)


class _Sampler:
    """Its methods yield values, the best first, and nothing where they find none.

    A lenient one is the last resort: it leaves out, or gets wrong, what cannot be satisfied.
    """

    def __init__(
        self, engine: Engine, steps: int, *, optional_depth: int = 0, lenient: bool = False
    ) -> None:
        self.steps = steps
        self._engine = engine
        self._optional_depth = optional_depth
        self._lenient = lenient
        self._ids = count(1)

    def values(self, schema: Subschema, place: _Place, outer: Test | None = None) -> Iterator[Json]:
        """`outer` is what the unions around this schema will ask of the same value."""
        self.steps -= 1
        if self.steps < 0 or place.depth > _DEPTH:
            return
        flat, names = flatten(schema, self._engine.definitions)
        if flat.get(CREDENTIAL) or (is_impossible(flat) and not (self._lenient and "type" in flat)):
            return
        if names in place.trail:
            yield from self._endings(flat)
            return
        if names:
            place = _Place(place.name, place.depth, place.trail | {names})
        test = self._test(flat, outer)
        candidates = self._candidates(flat, place, test)
        if not _AUTHORED.isdisjoint(flat):
            candidates = chain(self._examples(flat, place), candidates)
        for candidate in candidates:
            if isinstance(candidate, str):
                self.steps -= len(candidate) // _CHARACTERS_A_STEP
            if test is None or test(candidate):
                yield candidate
            else:
                self.steps -= 1
                if self.steps < 0:
                    return

    def _fits(self, schema: Schema) -> Test:
        return self._engine.compile(schema).is_valid

    def _test(self, flat: Schema, outer: Test | None) -> Test | None:
        if self._lenient or _TESTED.isdisjoint(flat):
            return outer
        conditions = without_union(flat) if SUBTYPES in flat else flat
        own = self._fits({key: value for key, value in conditions.items() if key in _TESTED})
        return own if outer is None else lambda value: own(value) and outer(value)

    def _endings(self, flat: Schema) -> Iterator[Json]:
        """The empty values that can end a type which contains itself."""
        empty: dict[str, Json] = {"array": [], "null": None}
        for kind in meant_types(flat) or ():
            if kind in empty and self._fits(flat)(empty[kind]):
                yield empty[kind]

    def _examples(self, flat: Schema, place: _Place) -> Iterator[Json]:
        """The author's values, if they are valid. An object's valid parts serve if it is not."""
        for example in (*flat.get("examples", ()), flat.get("default")):
            size = len(jsontext.encode(example))
            if example in (None, "", [], {}) or size > _EXAMPLE_BYTES:
                continue
            fits = self._fits(flat)
            is_valid = fits(example)
            if isinstance(example, dict) and (place.depth < self._optional_depth or not is_valid):
                guided = self._candidates(_guided(flat, example, is_valid), place, fits)
                yield from filter(fits, islice(guided, 1))
            if is_valid:
                self.steps -= size // _CHARACTERS_A_STEP
                yield example

    def _candidates(self, flat: Schema, place: _Place, test: Test | None) -> Iterator[Json]:
        if (options := allowed_values(flat)) is not None:
            yield from self._listed(flat, options)
        elif union_keyword(flat) or SUBTYPES in flat or "if" in flat:
            for branch in branches(flat, with_optional=place.depth < self._optional_depth):
                yield from self.values(branch, place, test)
        else:
            for kind in sorted(meant_types(flat) or _UNTYPED, key=lambda kind: kind == "null"):
                yield from islice(self._of_type(kind, flat, place, test), _MAX_CANDIDATES)

    def _listed(self, flat: Schema, options: list[Json]) -> Iterator[Json]:
        ordered = sorted(options, key=lambda option: option in (None, ""))
        others = {key: flat[key] for key in flat.keys() - ANNOTATIONS - {"enum", "const", "format"}}
        return iter(ordered) if self._lenient else filter(self._fits(others), ordered)

    def _of_type(self, kind: str, flat: Schema, place: _Place, test: Test | None) -> Iterator[Json]:
        match kind:
            case "object":
                objects = Objects(
                    flat,
                    lambda member, name: self.values(member, place.inside(name)),
                    lenient=self._lenient,
                )
                return objects.candidates(test, with_optional=place.depth < self._optional_depth)
            case "array":
                return self._arrays(flat, place.inside(place.name))
            case "string":
                first = next(self._ids) if flat.get(DISTINCT) else 1
                return chain(strings(flat, place.name, first), ["string"] * self._lenient)
            case "integer" | "number":
                found = numbers(flat, place.name, whole=kind == "integer")
                return chain(found, [1] * self._lenient)
        return iter([False, True] if kind == "boolean" else [None])

    def _arrays(self, flat: Schema, inner: _Place) -> Iterator[list[Json]]:
        """A list has an item even where it may be empty, to show what one is like."""
        min_items = flat.get("minItems", 0)
        wanted = max(min_items, len(flat.get("prefixItems", ())) + _contained(flat), 1)
        size = min(wanted, flat.get("maxItems", _STEPS), _STEPS)
        items = list(islice(self._items(flat, inner), size))
        if len(items) >= min_items or self._lenient:
            yield items
        if items and min_items == 0:
            yield []

    def _items(self, flat: Schema, inner: _Place) -> Iterator[Json]:
        rest = flat.get("items", True)
        leading = [*flat.get("prefixItems", ())]
        leading += [both(rest, flat.get("contains", True))] * min(_contained(flat), _STEPS)
        taken: set[Hashable] = set()
        for schema in chain(leading, repeat(rest)):
            for item in self.values(schema, inner):
                if not flat.get("uniqueItems") or identity(item) not in taken:
                    taken.add(identity(item))
                    yield item
                    break
            else:
                return


def _contained(flat: Schema) -> int:
    return int(flat.get("minContains", 1)) if "contains" in flat else 0


def branches(flat: Schema, *, with_optional: bool = False) -> Iterator[Schema]:
    """Each alternative, joined with what the schema says besides."""
    keyword = union_keyword(flat)
    rest = {key: value for key, value in without_union(flat).items() if key not in _AUTHORED}
    choices: Iterator[Subschema]
    if SUBTYPES in flat:
        choices = chain(_subtypes(Subtypes.of(flat)), flat[keyword] if keyword else ())
    elif keyword:
        choices = iter(sorted(flat[keyword], key=lambda branch: _rank(branch, with_optional)))
    else:
        condition, then, otherwise = (rest.pop(key, True) for key in ("if", "then", "else"))
        choices = iter([both(condition, then), both({"not": condition}, otherwise)])
    return ({"allOf": [rest, branch]} for branch in choices)


def _rank(branch: Subschema, with_optional: bool) -> int:
    """Null comes last. A branch that only rules fields out makes its choice an optional one."""
    schema = constraints(branch)
    members = schema.get("properties", {}).values()
    if schema.keys() == {"properties"} and all(member is False for member in members):
        return 1 if with_optional else -1
    return 1 if schema == {"type": "null"} else 0


def _subtypes(family: Subtypes) -> Iterator[Schema]:
    """The base type first: unnamed if it may be, else under its own name."""
    if family.base:
        yield {"$ref": family.base, "properties": {family.property: False}}
    names = sorted(family.mapping, key=lambda name: family.mapping[name] != family.base)
    yield from map(family.branch, names)


def _guided(flat: Schema, example: JsonObject, is_valid: bool) -> Schema:
    """The schema, with each of an example's members as the example of its property."""
    guided = {
        name: {"examples": [value], "allOf": [member_schema(flat, name)]}
        for name, value in example.items()
        if is_valid or name in flat.get("properties", ())
    }
    return {**flat, "properties": flat.get("properties", {}) | guided}
