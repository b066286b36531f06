"""Make a plausible value that satisfies a schema: bounded in size, and the same each time."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain, islice
from typing import Literal

from msgspec import Struct

from wirebench_core.model.contract import Schema
from wirebench_core.schemas import patterns
from wirebench_core.schemas.engine import Engine
from wirebench_core.schemas.keywords import (
    SUBTYPES,
    Definitions,
    Subschema,
    allowed_values,
    identity,
    meant_types,
)
from wirebench_core.schemas.merge import both, flatten, is_impossible
from wirebench_core.schemas.sample_scalars import numbers, strings
from wirebench_core.schemas.subtypes import Subtypes, union_keyword, without_union
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject

_STEPS_WITH_OPTIONAL = 3_000
_STEPS = 20_000
_OPTIONAL_DEPTHS = (12, 6, 4, 3, 2, 1)
_DEPTH = 48
_DRAFTS = 64
_EXAMPLE_BYTES = 32 * 1024

# A value is built to satisfy the other keywords. These it can only be tested against.
_TESTED = frozenset(
    {
        "allOf",
        "contains",
        "dependentSchemas",
        "else",
        "if",
        "maxContains",
        "minContains",
        "not",
        "oneOf",
        "propertyNames",
        "then",
    }
)

_Test = Callable[[Json], bool]


def sample(
    schema: Schema, definitions: Definitions, *, optional: Literal["required", "all"] = "required"
) -> Json:
    """A value for the schema. With `all`, optional fields are there as deep as the size allows.

    If the schema allows no value, or none of a bounded size, the answer is as near as it gets.
    """
    engine = Engine(definitions, nearest=0, formats=True)
    for depth in _OPTIONAL_DEPTHS if optional == "all" else ():
        sampler = _Sampler(engine, depth, _STEPS_WITH_OPTIONAL)
        for value in sampler.values(schema, _Place()):
            if sampler.steps > 0:
                return value
            break
    for lenient in (False, True):
        for value in _Sampler(engine, 0, _STEPS, lenient).values(schema, _Place()):
            return value
    return {} if schema.get("type") == "object" else None


class _Place(Struct, frozen=True):
    """Where in the sample a value goes."""

    name: str = ""
    depth: int = 0
    trail: frozenset[tuple[str, ...]] = frozenset()
    """The definitions that are being sampled around it."""

    def inside(self, name: str) -> "_Place":
        return _Place(name, self.depth + 1, self.trail)


class _Sampler:
    """Each method yields values, the best first, and nothing where it finds none."""

    def __init__(
        self, engine: Engine, optional_depth: int, steps: int, lenient: bool = False
    ) -> None:
        self.steps = steps
        self._engine = engine
        self._optional_depth = optional_depth
        self._lenient = lenient

    def values(
        self, schema: Subschema, place: _Place, outer: _Test | None = None
    ) -> Iterator[Json]:
        self.steps -= 1
        flat, names = flatten(schema, self._engine.definitions)
        if self.steps < 0 or place.depth > _DEPTH or is_impossible(flat):
            return
        if names in place.trail:
            yield from self._endings(flat)
            return
        if names:
            place = _Place(place.name, place.depth, place.trail | {names})
        test = self._test(flat, outer)
        drafts = self._drafts(flat, place, test)
        if "examples" in flat or "default" in flat:
            drafts = chain(self._examples(flat, place), drafts)
        yield from drafts if test is None or self._lenient else filter(test, drafts)

    def _endings(self, flat: Schema) -> Iterator[Json]:
        """The values that end a type which contains itself."""
        types = meant_types(flat) or ()
        yield from filter(self._fits(flat), [[]] * ("array" in types) + [None] * ("null" in types))

    def _fits(self, schema: Schema) -> _Test:
        return self._engine.compile(schema).is_valid

    def _test(self, flat: Schema, outer: _Test | None) -> _Test | None:
        if _TESTED.isdisjoint(flat):
            return outer
        conditions = without_union(flat) if SUBTYPES in flat else flat
        own = self._fits({key: value for key, value in conditions.items() if key in _TESTED})
        return own if outer is None else lambda value: own(value) and outer(value)

    def _examples(self, flat: Schema, place: _Place) -> Iterator[Json]:
        """The author's values, if they are valid. An object's valid parts serve if it is not."""
        given = [*flat.get("examples", ()), flat.get("default")]
        usable = [each for each in given if each not in (None, "", [], {})]
        fits = self._fits(flat)
        for example in usable:
            if len(jsontext.encode(example)) > _EXAMPLE_BYTES:
                continue
            if isinstance(example, dict) and (self._wants_optional(place) or not fits(example)):
                guided = self._drafts(_guided(flat, example), place, fits)
                yield from filter(fits, islice(guided, 1))
            if fits(example):
                yield example

    def _wants_optional(self, place: _Place) -> bool:
        return place.depth < self._optional_depth

    def _drafts(self, flat: Schema, place: _Place, test: _Test | None) -> Iterator[Json]:
        if (options := allowed_values(flat)) is not None:
            likely = sorted(options[:_DRAFTS], key=lambda option: option in (None, ""))
            is_bare = flat.keys() <= {"enum", "const", "description"}
            yield from likely if is_bare else filter(self._fits(flat), likely + options[_DRAFTS:])
        elif union_keyword(flat) or SUBTYPES in flat or "if" in flat:
            for branch in self._branches(flat):
                yield from islice(self.values(branch, place, test), _DRAFTS)
        else:
            for kind in sorted(meant_types(flat) or _ANY, key=lambda kind: kind == "null"):
                yield from islice(self._of_type(kind, flat, place, test), 4 * _DRAFTS)

    def _branches(self, flat: Schema) -> Iterator[Schema]:
        """Each alternative, joined with what the schema says besides."""
        keyword = union_keyword(flat)
        rest = {k: v for k, v in without_union(flat).items() if k not in ("examples", "default")}
        branches: Iterator[Subschema]
        if SUBTYPES in flat:
            branches = chain(self._subtypes(Subtypes.of(flat)), flat.get(keyword or "", ()))
        elif keyword:
            branches = iter(sorted(flat[keyword], key=lambda branch: branch == {"type": "null"}))
        else:
            condition, then, otherwise = (rest.pop(key, True) for key in ("if", "then", "else"))
            branches = iter([both(condition, then), both({"not": condition}, otherwise)])
        return ({"allOf": [rest, branch]} for branch in branches)

    def _subtypes(self, family: Subtypes) -> Iterator[Schema]:
        if family.base:
            yield {"$ref": family.base, "properties": {family.property: False}}
        yield from map(
            family.branch,
            sorted(family.mapping, key=lambda name: family.mapping[name] != family.base),
        )

    def _of_type(
        self, kind: str, flat: Schema, place: _Place, test: _Test | None
    ) -> Iterator[Json]:
        match kind:
            case "object":
                return self._objects(flat, place, test)
            case "array":
                return self._arrays(flat, place)
            case "string":
                return strings(flat, place.name)
            case "integer" | "number":
                return numbers(flat, place.name, whole=kind == "integer")
        return iter([False, True] if kind == "boolean" else [None])

    def _arrays(self, flat: Schema, place: _Place) -> Iterator[list[Json]]:
        inner = place.inside(place.name)
        least = flat.get("minItems", 0)
        leading = list(flat.get("prefixItems", ()))
        rest = flat.get("items", True)
        if "contains" in flat:
            leading += [both(rest, flat["contains"])] * min(flat.get("minContains", 1), _STEPS)
        count = min(max(least, len(leading), 1), flat.get("maxItems", _STEPS), _STEPS)
        items: list[Json] = []
        taken = set()
        others = self.values(rest, inner)
        for index in range(count):
            if index < len(leading):
                options = self.values(leading[index], inner)
            else:
                options = others if flat.get("uniqueItems") else self.values(rest, inner)
            if flat.get("uniqueItems"):
                options = (option for option in options if identity(option) not in taken)
            items += islice(options, 1)
            if len(items) == index:
                break
            taken.add(identity(items[-1]) if flat.get("uniqueItems") else None)
        if len(items) >= least or self._lenient:
            yield items
        if items and least == 0:
            yield []

    def _objects(self, flat: Schema, place: _Place, test: _Test | None) -> Iterator[JsonObject]:
        declared = flat.get("properties", {})

        def options(name: str) -> Iterator[Json]:
            return self.values(_member(flat, name), place.inside(name))

        @cache
        def first(name: str) -> list[Json]:
            return list(islice(options(name), 1))

        def grown(members: JsonObject, names: list[str]) -> JsonObject | None:
            """The members with some more, and with those that these depend on."""
            added = dict(members)
            for name in (pending := list(names)):
                if name not in added:
                    if first(name):
                        added[name] = first(name)[0]
                    elif not self._lenient:
                        return None
                    pending += (
                        flat.get("dependentRequired", {}).get(name, ()) if name in added else ()
                    )
            return added if len(added) <= flat.get("maxProperties", _STEPS) else None

        def ordered(members: JsonObject) -> JsonObject:
            return {name: members[name] for name in declared if name in members} | members

        least = grown({}, flat.get("required", []))
        if least is None:
            return
        for name in chain(declared, self._other_names(flat, place)):
            if len(least) >= flat.get("minProperties", 0):
                break
            least = grown(least, [name]) or least
        if self._wants_optional(place):
            fullest = least
            for name in declared or islice(self._other_names(flat, place), _is_map(flat)):
                fuller = grown(fullest, [name])
                if fuller is not None and (test is None or test(fuller) or not test(fullest)):
                    fullest = fuller
            yield ordered(fullest)
        yield ordered(least)
        for name in declared:
            if name not in least and (fuller := grown(least, [name])):
                yield ordered(fuller)
        for name in least:
            for other in islice(options(name), 1, _DRAFTS):
                yield ordered({**least, name: other})

    def _other_names(self, flat: Schema, place: _Place) -> Iterator[str]:
        """Names for members that the schema allows without declaring them."""
        sources = [{"pattern": pattern} for pattern in flat.get("patternProperties", ())]
        if flat.get("additionalProperties") is not False:
            sources.append({"examples": ["key"]})
        for source in sources:
            names = {"type": "string", "allOf": [source, flat.get("propertyNames", True)]}
            yield from self.values(names, _Place(depth=place.depth))


_ANY = ("string", "integer", "boolean", "object")


def _is_map(flat: Schema) -> bool:
    return "patternProperties" in flat or bool(
        flat.get("additionalProperties", True) is not True and flat["additionalProperties"]
    )


def _member(flat: Schema, name: str) -> Subschema:
    schemas = [
        schema
        for pattern, schema in flat.get("patternProperties", {}).items()
        if patterns.matches(pattern, name)
    ]
    if name in flat.get("properties", ()):
        schemas.insert(0, flat["properties"][name])
    if len(schemas) > 1:
        return {"allOf": schemas}
    member: Subschema = schemas[0] if schemas else flat.get("additionalProperties", True)
    return member


def _guided(flat: Schema, example: JsonObject) -> Schema:
    """The schema, with each of an example's members as the example of its property."""
    properties = dict(flat.get("properties", {}))
    for name, value in example.items():
        properties[name] = {"examples": [value], "allOf": [_member(flat, name)]}
    return {**flat, "properties": properties}
