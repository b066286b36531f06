"""Reduce a schema to the plain shape that MCP clients understand: a type, and fields or branches.

The shape accepts whatever the schema accepts. What it cannot express, its notes say in words.
"""

from itertools import count

from msgspec import Struct

from wirebench_core.schemas.keywords import (
    ANNOTATIONS,
    SUBTYPES,
    TYPES,
    UNIONS,
    Definitions,
    Schema,
    Subschema,
    allowed_values,
    meant_types,
)
from wirebench_core.schemas.merge import flatten, is_impossible
from wirebench_core.schemas.subtypes import Subtypes, union_keyword, without_union

_BRANCHES = 24
_UNIONS_FOLLOWED = 100


class Shape(Struct, frozen=True):
    flat: Schema
    """Its `type` is a list. It has `anyOf` only if it has no `properties` of its own."""
    names: tuple[str, ...]
    notes: tuple[str, ...] = ()


def shape_of(schema: Subschema, definitions: Definitions) -> Shape:
    return _Reducer(definitions).shape(schema)


class _Reducer:
    def __init__(self, definitions: Definitions) -> None:
        self._definitions = definitions
        self._followed = count()
        """Counts the unions inside unions, of which there may be no end."""

    def shape(self, schema: Subschema) -> Shape:
        flat, names = flatten(schema, self._definitions)
        keyword = union_keyword(flat)
        if (keyword or SUBTYPES in flat) and next(self._followed) > _UNIONS_FOLLOWED:
            return Shape({"type": list(TYPES)}, names)
        if SUBTYPES in flat:
            family = Subtypes.of(flat)
            if family.collapsed or not keyword or len(flat[keyword]) > _BRANCHES:
                return self._named_subtypes(flat, family, names)
        if "properties" in flat:
            return self._with_all_fields(flat, names)
        if keyword:
            return self._union(flat, flat[keyword], names)
        flat["type"] = meant_types(flat) or list(TYPES)
        return Shape(flat, names)

    def _named_subtypes(self, flat: Schema, family: Subtypes, names: tuple[str, ...]) -> Shape:
        """The base type's fields, and the names of the subtypes, whose fields stay out."""
        rest = without_union(flat)
        base = self.shape({**rest, "$ref": family.base} if family.base else rest)
        shown = {key: value for key, value in base.flat.items() if key != "anyOf"}
        shown.pop("additionalProperties", None)
        selector = {family.property: {"type": "string", "enum": list(family.mapping)}}
        others = {
            name: member
            for name, member in shown.get("properties", {}).items()
            if name not in selector
        }
        shown["properties"] = selector | others
        written = [branch for keyword in UNIONS for branch in flat.get(keyword, ())]
        also = [kind for branch in written for kind in meant_types(flatten(branch, {})[0]) or ()]
        own = base.flat["type"] if family.base else []
        shown["type"] = list(dict.fromkeys(["object", *own, *also]))
        modal = "may name" if family.base else "must name"
        note = f"'{family.property}' {modal} a subtype; see describe for its fields."
        return Shape(shown, names + base.names, (*base.notes, note))

    def _union(self, flat: Schema, written: list[Subschema], names: tuple[str, ...]) -> Shape:
        rest = without_union(flat)
        constraints = {key: value for key, value in rest.items() if key not in ANNOTATIONS}
        branches = [{"allOf": [constraints, branch]} for branch in written]
        shapes = [self.shape(branch) for branch in branches]
        possible = [
            pair for pair in zip(branches, shapes, strict=True) if not is_impossible(pair[1].flat)
        ]
        types = list(dict.fromkeys(kind for _, shape in possible for kind in shape.flat["type"]))
        shown = {key: value for key, value in rest.items() if key in ANNOTATIONS}
        shown["type"] = types or list(TYPES)
        values = [allowed_values(shape.flat) for _, shape in possible]
        substantial = [shape for _, shape in possible if shape.flat["type"] != ["null"]]
        if len(substantial) == 1:
            only = substantial[0]
            shown = {**only.flat, **shown}
            if len(possible) > 1 and (options := allowed_values(shown)) is not None:
                shown.pop("const", None)
                shown["enum"] = [*(option for option in options if option is not None), None]
            if len(possible) > 1 and "anyOf" in shown:
                shown["anyOf"] = [*shown["anyOf"], {"type": "null"}]
            return Shape(shown, names + only.names, only.notes)
        if values and all(values):
            shown["enum"] = [value for options in values for value in options or ()]
        elif any(shape.notes or shape.flat.keys() != {"type"} for shape in substantial):
            shown["anyOf"] = [branch for branch, _ in possible]
        return Shape(shown, names)

    def _with_all_fields(self, flat: Schema, names: tuple[str, ...]) -> Shape:
        """An object with alternatives becomes one with the fields of them all."""
        flat["type"] = meant_types(flat)
        offered: dict[str, list[Subschema]] = {}
        notes = []
        for part in (flat, *flat.get("allOf", ())):
            for keyword in UNIONS:
                branches = [
                    flatten(branch, self._definitions)[0] for branch in part.get(keyword, ())
                ]
                for branch in branches:
                    for name, member in branch.get("properties", {}).items():
                        offered.setdefault(name, []).append(member)
                if branches:
                    notes.append(_choice_note(keyword, branches))
        flat.pop("anyOf", None)
        if flat.get("additionalProperties") is not False:
            added = {name: {"anyOf": members} for name, members in offered.items()}
            flat["properties"] = {**flat["properties"], **added, **flat["properties"]}
        return Shape(flat, names, tuple(dict.fromkeys(notes)))


def _choice_note(keyword: str, branches: list[Schema]) -> str:
    sets = dict.fromkeys(" + ".join(branch.get("required", ())) for branch in branches)
    if len(sets) < 2 or len(sets) > _BRANCHES:
        return "Some fields exclude or need others; describe has the rules."
    amount = "exactly" if keyword == "oneOf" else "at least"
    if "" in sets:
        return f"Alternatives: {' | '.join(filter(None, sets))}; describe has the rules."
    return f"Give {amount} one of: {' | '.join(sets)}."
