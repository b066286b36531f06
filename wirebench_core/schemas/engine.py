"""Compile schemas for jsonschema-rs, a piece at a time.

A type can reach thousands of others, through its subtypes or its optional fields, while a value
meets a handful. So only the nearest definitions are compiled with a schema. A subtype, or a
definition farther away, is compiled when a value first arrives at it.
"""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from wirebench_core.model.contract import Schema
from wirebench_core.schemas import patterns
from wirebench_core.schemas.keywords import (
    ANNOTATIONS,
    SUBTYPES,
    Definitions,
    Subschema,
    map_subschemas,
    name_of,
    well_formed,
)
from wirebench_core.schemas.subtypes import Subtypes, union_keyword, without_union
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json

if TYPE_CHECKING:
    from jsonschema_rs import Validator

_DEFERRED = "x-deferred"


class Engine:
    """Makes the validators of one contract. Threads may share it: at worst, two compile alike."""

    def __init__(self, definitions: Definitions, *, nearest: int, formats: bool) -> None:
        self.definitions = definitions
        self.skipped_patterns: dict[str, None] = {}
        self._nearest = nearest
        self._formats = formats
        self._deferred: dict[str, Schema] = {}
        self._by_reference: dict[str, Validator] = {}
        self._unions: dict[str, Validator] = {}

    def compile(self, schema: Subschema) -> "Validator":
        piece = _Piece(self, self._nearest)
        prepared = piece.prepare(schema)
        if piece.needs_everything:
            piece = _Piece(self, None)
            prepared = piece.prepare(schema)
        if not piece.defers:
            return _self_contained(jsontext.dump(prepared), self._formats)
        return _validator(prepared, self._formats, {_DEFERRED: self._keyword})

    def defer(self, schema: Schema) -> str:
        """Put off a reference or a family of subtypes, and return the key that resumes it."""
        key: str = schema.get("$ref") or str(id(schema[SUBTYPES]))
        self._deferred.setdefault(key, schema)
        return key

    def subtypes(self, key: str) -> Subtypes | None:
        schema = self._deferred[key]
        return Subtypes.of(schema) if SUBTYPES in schema else None

    def resume(self, key: str, value: Json) -> "Validator":
        """The validator that a deferred schema applies to this value."""
        family = self.subtypes(key)
        reference = key if family is None else family.reference_for(value)
        if reference is None:
            if key not in self._unions:
                self._unions[key] = self.compile(self._unnamed(self._deferred[key]))
            return self._unions[key]
        if reference not in self._by_reference:
            definition = self.definitions.get(name_of(reference), True)
            self._by_reference[reference] = self.compile(definition)
        return self._by_reference[reference]

    @staticmethod
    def _unnamed(family: Schema) -> Schema:
        """A value that names no known subtype is left to the union itself."""
        keyword = union_keyword(family)
        return {} if keyword is None else {keyword: family[keyword]}

    @property
    def _keyword(self) -> type:
        resume = self.resume

        class Deferred:
            def __init__(self, _parent: Schema, key: str, _path: list[str | int]) -> None:
                self.key = key

            def validate(self, value: Json) -> None:
                if not resume(self.key, value).is_valid(value):
                    raise ValueError(self.key)

        return Deferred


class _Piece:
    """One schema and its nearest definitions, cleaned so that the library takes them."""

    def __init__(self, engine: Engine, nearest: int | None) -> None:
        self.defers = False
        self._sees_evaluation = False
        self._engine = engine
        self._nearest = nearest
        self._names: list[str] = []

    @property
    def needs_everything(self) -> bool:
        """`unevaluatedProperties` cannot see what a deferred schema evaluated."""
        return self.defers and self._sees_evaluation

    def prepare(self, schema: Subschema) -> Schema:
        root = self._clean(well_formed(schema))
        definitions = self._engine.definitions
        # Cleaning a definition adds those that it refers to, so the list grows during the loop.
        reached = {name: self._clean(definitions.get(name, True)) for name in self._names}
        return {"allOf": [root], "$defs": reached}

    def _clean(self, given: Subschema) -> Subschema:
        if given is False:
            return False
        schema = {key: value for key, value in well_formed(given).items() if key not in ANNOTATIONS}
        self._sees_evaluation |= "unevaluatedProperties" in schema or "unevaluatedItems" in schema
        deferred = []
        if SUBTYPES in schema and self._nearest is not None:
            deferred.append({key: value for key, value in schema.items() if key != "$ref"})
            schema = without_union(schema)
        if "$ref" in schema and not self._include(name_of(schema["$ref"])):
            deferred.append({"$ref": schema.pop("$ref")})
        self._respell_patterns(schema)
        schema = map_subschemas(schema, self._clean)
        if deferred:
            self.defers = True
            later = [{_DEFERRED: self._engine.defer(each)} for each in deferred]
            schema["allOf"] = [*schema.get("allOf", ()), *later]
        return schema

    def _include(self, name: str) -> bool:
        if name not in self._names and (self._nearest is None or len(self._names) < self._nearest):
            self._names.append(name)
        return name in self._names

    def _respell_patterns(self, schema: Schema) -> None:
        if "pattern" in schema and (spelling := self._usable(schema.pop("pattern"))) is not None:
            schema["pattern"] = spelling
        if "patternProperties" in schema:
            by_spelling = {
                self._usable(pattern): member
                for pattern, member in schema["patternProperties"].items()
            }
            if by_spelling.pop(None, None) is not None:
                # The names that the skipped pattern allows must not be refused as additional.
                schema["additionalProperties"] = True
            schema["patternProperties"] = by_spelling

    def _usable(self, pattern: str) -> str | None:
        spelling = patterns.usable(pattern)
        if spelling is None:
            self._engine.skipped_patterns[pattern] = None
        return spelling


@lru_cache(maxsize=512)
def _self_contained(schema: str, formats: bool) -> "Validator":
    """Contracts say `{"type": "string"}` and the like thousands of times."""
    return _validator(jsontext.parse(schema), formats, {})


def _validator(schema: Schema, formats: bool, keywords: dict[str, Any]) -> "Validator":
    import jsonschema_rs

    return jsonschema_rs.Draft202012Validator(
        schema, offline=True, validate_formats=formats, keywords=keywords
    )
