"""A union whose branch is named by a property: the `x-subtypes` keyword."""

from msgspec import Struct

from wirebench_core.schemas.keywords import SUBTYPES, UNIONS, Schema
from wirebench_core.toolbox.jsontext import Json

__all__ = ["Subtypes", "union_keyword", "without_union"]


class Subtypes(Struct, frozen=True):
    property: str
    base: str | None
    mapping: dict[str, str]
    collapsed: bool = False
    """Whether a tool's schema only names the subtypes, even if there is room for their fields."""

    @classmethod
    def of(cls, schema: Schema) -> "Subtypes":
        declared = schema[SUBTYPES]
        mapping, collapsed = declared.get("mapping", {}), declared.get("collapsed", False)
        return cls(declared["property"], declared.get("base"), mapping, collapsed)

    def references(self) -> list[str]:
        return [*([self.base] if self.base else []), *self.mapping.values()]

    def reference_for(self, value: Json) -> str | None:
        """The branch that a value asks for, if it asks for a known one."""
        if not isinstance(value, dict):
            return None
        if self.property not in value:
            return self.base
        name = value[self.property]
        return self.mapping.get(name) if isinstance(name, str) else None

    def branch(self, name: str) -> Schema:
        """The schema of the values that name this subtype."""
        return {
            "$ref": self.mapping[name],
            "properties": {self.property: {"const": name}},
            "required": [self.property],
        }


def union_keyword(schema: Schema) -> str | None:
    """The keyword of a schema's union; with `x-subtypes`, the one that it speaks of."""
    return next((keyword for keyword in UNIONS if keyword in schema), None)


def without_union(schema: Schema) -> Schema:
    """What a schema says besides the union that `union_keyword` names."""
    dropped = (union_keyword(schema), SUBTYPES)
    return {keyword: value for keyword, value in schema.items() if keyword not in dropped}
