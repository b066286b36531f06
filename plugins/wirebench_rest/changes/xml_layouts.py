"""The names that the `xml` keyword gives to a body's elements and attributes."""

from wirebench_contract_diff.wire import Fact, Field, Layout
from wirebench_core.model.contract import Schema
from wirebench_core.schemas.keywords import (
    PREFIX,
    SUBTYPES,
    Definitions,
    map_subschemas,
    name_of,
)
from wirebench_rest.codecs.markup import node_type
from wirebench_rest.codecs.shapes import Shape

_XML = "xml:"
_REPEATABLE = Layout(is_repeatable=True)


class XmlLayouts:
    """One definition may serve JSON too, where these names mean nothing. So XML gets copies."""

    def __init__(self, definitions: Definitions) -> None:
        self._definitions = definitions
        self._pending: list[str] = []

    def document(self, schema: Schema, default_name: str) -> Schema:
        shape = Shape([schema], self._definitions)
        root = _tag(default_name, shape)
        if "array" in shape.types:
            root += f" of {_tag(shape.xml.get('name') or default_name, shape.items)}"
        facts = (Fact("element", root, kind="element-changed"), _inherited(shape))
        return Layout(facts, is_text=True).on({"allOf": [self._laid_out(schema)]})

    def definitions(self) -> dict[str, Schema]:
        made: dict[str, Schema] = {}
        for name in self._pending:
            if _XML + name not in made:
                made[_XML + name] = self._laid_out(self._definitions.get(name, {}))
        return made

    def _reference(self, reference: str) -> str:
        self._pending.append(name_of(reference))
        return PREFIX + _XML + name_of(reference)

    def _laid_out(self, given: Schema) -> Schema:
        schema = map_subschemas(
            given, lambda inner: inner if isinstance(inner, bool) else self._laid_out(inner)
        )
        if "$ref" in schema:
            schema["$ref"] = self._reference(schema["$ref"])
        if family := schema.get(SUBTYPES):
            mapping = {name: self._reference(used) for name, used in family["mapping"].items()}
            base = {"base": self._reference(family["base"])} if family.get("base") else {}
            schema[SUBTYPES] = family | {"mapping": mapping} | base
        if "properties" not in given:
            return schema
        members = Shape([given], self._definitions).properties
        fields = {name: _field(name, members[name]) for name in given["properties"]}
        # A list that is not wrapped is its items, side by side.
        properties = {
            name: member if isinstance(member, bool) else _REPEATABLE.on({"allOf": [member]})
            for name, member in schema["properties"].items()
        }
        return Layout(fields=fields).on(schema | {"properties": properties})


def _field(name: str, shape: Shape) -> Field:
    kind = node_type(shape)
    if kind in ("text", "cdata"):
        return Field("the text")
    if "array" not in shape.types:
        return Field(f"the {kind} {_tag(name, shape)}", (_inherited(shape),))
    if kind == "none":
        return Field(f"the element {_tag(name, shape.items)}", (_inherited(shape.items),))
    items = _tag(shape.xml.get("name") or name, shape.items)
    return Field(f"the element {_tag(name, shape)} of {items}", (_inherited(shape.items),))


def _tag(default: str, shape: Shape) -> str:
    name, namespace = str(shape.xml.get("name") or default), shape.xml.get("namespace")
    return f"{{{namespace}}}" * bool(namespace) + name.rpartition(":")[2]


def _inherited(shape: Shape) -> Fact:
    """Without a prefix, an element's namespace is also that of its children."""
    passes_on = shape.properties and not shape.xml.get("prefix")
    namespace = shape.xml.get("namespace") if passes_on else None
    return Fact("namespace of its children", namespace or "none", kind="element-changed")
