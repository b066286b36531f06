"""Compile schemas for jsonschema-rs, a piece at a time.

A type can reach thousands of others, through its subtypes or its optional fields, while a value
meets a handful. So only the nearest definitions are compiled with a schema. A subtype, or a
definition farther away, is compiled when a value first arrives at it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from wirebench_core.schemas import patterns
from wirebench_core.schemas.formats import STRING_CHECKS, number_bounds, without_blank
from wirebench_core.schemas.keywords import (
    SUBTYPES,
    UNCHECKED,
    Definitions,
    Schema,
    Subschema,
    constraints,
    map_subschemas,
    name_of,
    type_of,
)
from wirebench_core.schemas.subtypes import Subtypes, union_keyword, without_union
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json

if TYPE_CHECKING:
    from jsonschema_rs import Validator

__all__ = ["Engine", "unchecked_rules"]

Path = tuple[str | int, ...]

_DEFERRED = "x-deferred"
_NEAREST_DEFINITIONS = 24

_entered: ContextVar[tuple[int, tuple["Deferred", ...]]] = ContextVar("entered", default=(0, ()))
"""The id of the value being checked, and the deferred schemas that are already at work on it."""


_met: ContextVar[dict[str, None] | None] = ContextVar("met", default=None)


@contextmanager
def unchecked_rules() -> Iterator[dict[str, None]]:
    """Collect a sentence for each rule that a value meets here, and that cannot be checked."""
    met: dict[str, None] = {}
    token = _met.set(met)
    try:
        yield met
    finally:
        _met.reset(token)


class _Unchecked:
    """The `x-unchecked` keyword. It allows any value, and notes that one got there."""

    def __init__(self, _parent: Schema, rules: dict[str, str], _path: Path) -> None:
        self._rules = rules

    def validate(self, value: Json) -> None:
        if (met := _met.get()) is not None:
            met |= {why: None for why, kind in self._rules.items() if kind in ("", type_of(value))}


class Engine:
    """Makes the validators of one contract. Threads may share it: at worst, two compile alike.

    A `stepwise` engine defers every reference and every list's items. That makes a check slower,
    but a compile cheap, and it lets a caller stop at the first few of a million errors.
    """

    def __init__(self, definitions: Definitions, *, stepwise: bool, formats: bool = False) -> None:
        self.definitions = definitions
        self.stepwise = stepwise
        self.deferred: dict[str, Deferred] = {}
        self.formats = formats
        self.referenced = cache(lambda link: self.compile(definitions.get(name_of(link), True)))

    def compile(self, schema: Subschema) -> "Validator":
        piece = _Piece(self, may_defer=True)
        prepared = piece.prepare(schema)
        if piece.defers and piece.sees_evaluation:
            piece = _Piece(self, may_defer=False)
            prepared = piece.prepare(schema)
        if piece.defers:
            keywords = {_DEFERRED: lambda _parent, key, _path: self.deferred[key]}
            return _validator(prepared, self.formats, keywords)
        return _self_contained(jsontext.dump(prepared), self.formats)

    def defer(self, keyword: str, schema: Schema) -> Schema:
        """What stands in a compiled schema for one of its keywords."""
        key = schema["$ref"] if keyword == "$ref" else f"{keyword} {id(schema[keyword])}"
        if key not in self.deferred:
            self.deferred[key] = Deferred(self, key, keyword, schema)
        return {_DEFERRED: key}


class Deferred:
    """A `$ref`, `items` or `x-subtypes` keyword; the library calls it when a value gets there."""

    def __init__(self, engine: Engine, key: str, keyword: str, schema: Schema) -> None:
        self.family = Subtypes.of(schema) if keyword == SUBTYPES else None
        self._engine = engine
        self._key = key
        self._keyword = keyword
        self._schema = schema

    def validate(self, value: Json) -> None:
        current, active = _entered.get()
        if current != id(value):
            active = ()
        # A subtype often includes its parent, whose union would send the value round again.
        if self in active:
            return
        token = _entered.set((id(value), (*active, self)))
        try:
            for _, validator, part in self.checks(value):
                if not validator.is_valid(part):
                    raise ValueError(self._key)
        finally:
            _entered.reset(token)

    def checks(self, value: Json) -> Iterator[tuple[Path, "Validator", Json]]:
        """Each part of the value that this keyword checks: where it is, and by what."""
        if self._keyword == "items":
            for index, item in enumerate(value if isinstance(value, list) else ()):
                yield (index,), self._inner, item
        else:
            reference = self.family.reference_for(value) if self.family else self._key
            yield (), self._engine.referenced(reference) if reference else self._inner, value

    @cached_property
    def _inner(self) -> "Validator":
        """For the items; or for a value that names no known subtype, the union as it is written."""
        if self._keyword == "items":
            return self._engine.compile(self._schema["items"])
        keyword = union_keyword(self._schema)
        return self._engine.compile({keyword: self._schema[keyword]} if keyword else True)


class _Piece:
    """One schema and its nearest definitions, cleaned so that the library takes them."""

    def __init__(self, engine: Engine, *, may_defer: bool) -> None:
        self.defers = False
        self.sees_evaluation = False
        """It has `unevaluatedProperties`, which cannot see what a deferred schema evaluated."""
        self._engine = engine
        self._may_defer = may_defer
        self._names: list[str] = []

    def prepare(self, schema: Subschema) -> Schema:
        root = self._clean(schema)
        definitions = self._engine.definitions
        # Cleaning a definition adds those that it refers to, so the list grows during the loop.
        reached = {name: self._clean(definitions.get(name, True)) for name in self._names}
        return {"allOf": [root], "$defs": reached}

    def _clean(self, given: Subschema) -> Subschema:
        if given is False:
            return False
        schema = constraints(given)
        if isinstance(given, dict) and given.get("contentEncoding") == "base64":
            schema.setdefault("format", "byte")
        self.sees_evaluation |= "unevaluatedProperties" in schema or "unevaluatedItems" in schema
        later = []
        if self._may_defer and SUBTYPES in schema:
            later.append(self._engine.defer(SUBTYPES, schema))
            schema = without_union(schema)
        for keyword in ("$ref", "items"):
            if keyword in schema and self._should_defer(keyword, schema):
                later.append(self._engine.defer(keyword, {keyword: schema.pop(keyword)}))
        if "$ref" in schema and name_of(schema["$ref"]) not in self._names:
            self._names.append(name_of(schema["$ref"]))
        lost = given.get(UNCHECKED, {}) if isinstance(given, dict) else {}
        lost = lost | _respell_patterns(schema)
        schema = map_subschemas(schema, self._clean)
        self.defers |= bool(later)
        if "enum" in schema or "const" in schema:
            schema.pop("format", None)  # A value that the contract lists is right as it is.
        if self._engine.formats and "oneOf" in schema:
            schema["oneOf"] = list(map(without_blank, schema["oneOf"]))
        if self._engine.formats and (bounds := number_bounds(schema)):
            later.append(bounds)
        if lost:
            later.append({UNCHECKED: lost})
        if later:
            schema["allOf"] = [*schema.get("allOf", ()), *later]
        return schema

    def _should_defer(self, keyword: str, schema: Schema) -> bool:
        if self._engine.stepwise:
            return self._may_defer and (keyword == "$ref" or "prefixItems" not in schema)
        is_full = self._may_defer and len(self._names) >= _NEAREST_DEFINITIONS
        return is_full and keyword == "$ref" and name_of(schema["$ref"]) not in self._names


def _respell_patterns(schema: Schema) -> dict[str, str]:
    """Spell a schema's patterns for the library, and return the rules that are lost by that."""
    lost = {}
    if (pattern := schema.pop("pattern", None)) is not None:
        if (spelling := patterns.usable(pattern)) is None:
            lost[patterns.why_unchecked(pattern)] = "string"
        else:
            schema["pattern"] = spelling
    for pattern, member in schema.pop("patternProperties", {}).items():
        if (spelling := patterns.usable(pattern)) is None:
            lost[patterns.why_unchecked(pattern)] = "object"
            # The names that the skipped pattern allows must not be refused as additional.
            schema["additionalProperties"] = True
        else:
            schema.setdefault("patternProperties", {})[spelling] = member
    return lost


@lru_cache(maxsize=512)
def _self_contained(schema: str, formats: bool) -> "Validator":
    """Contracts say `{"type": "string"}` and the like thousands of times."""
    return _validator(jsontext.parse(schema), formats, {})


def _validator(schema: Schema, formats: bool, keywords: dict[str, Any]) -> "Validator":
    import jsonschema_rs

    keywords = {UNCHECKED: _Unchecked, **keywords}
    return jsonschema_rs.Draft202012Validator(
        schema, offline=True, validate_formats=formats, formats=STRING_CHECKS, keywords=keywords
    )
