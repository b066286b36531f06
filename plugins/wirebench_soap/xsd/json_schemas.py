"""Turn compiled types into JSON Schemas, with a definition for each type that is reached."""

import re
from collections.abc import Callable, Hashable, Mapping
from functools import cache, partial

from wirebench_core.model.contract import Schema
from wirebench_core.schemas.keywords import closed_object, declared_types
from wirebench_core.toolbox.xmlnames import local_name
from wirebench_soap.xsd import builtins, values
from wirebench_soap.xsd.model import (
    TYPE,
    VALUE,
    Attribute,
    ComplexType,
    Element,
    Group,
    Particle,
    SimpleType,
    Type,
    Wildcard,
    is_anonymous,
    is_optional,
    keys_of,
    leaves,
    list_keys,
)
from wirebench_soap.xsd.scalar_schemas import scalar_schema
from wirebench_soap.xsd.unions import patterned
from wirebench_soap.xsd.wildcards import sample_markup

_UNSAFE_IN_NAME = re.compile(r"[^A-Za-z0-9_-]+")
_ANYTHING: Schema = {
    "type": ["string", "number", "boolean", "object", "array"],
    "items": {},
    "description": f"Any value. To name its type, give an object with {TYPE}, and text in {VALUE}.",
}
_SPELLED_OUT_KEYS = 20_000
"""Each branch of a choice names the keys of the others. Past this many, only the XSD checks."""


class JsonSchemas:
    def __init__(self, types: Mapping[str, Type], elements: Mapping[str, Element]) -> None:
        self.of_type = cache(self._of_type)
        self.of_element = cache(self._of_element)
        self._sample = cache(lambda wildcard: sample_markup(wildcard, elements, types))
        self._types = types
        self._definitions: dict[str, Schema] = {}
        self._references: dict[Hashable, Schema] = {}
        self._pending: list[tuple[str, Callable[[], Schema]]] = []

    def definitions(self) -> dict[str, Schema]:
        """Every definition that the schemas handed out so far can reach."""
        while self._pending:
            name, make = self._pending.pop()
            self._definitions[name] = make()
        return self._definitions

    def of_object(self, found: ComplexType, label: str | None = None) -> Schema:
        """The schema of exactly this type, written out. With a label, it must have that `_type`."""
        schema = self._occurrence(found.content) if found.content else closed_object({})
        properties = schema["properties"]
        required = list(schema.get("required", ()))
        if label is not None:
            properties = {TYPE: {"type": "string", "const": label}, **properties}
            required.insert(0, TYPE)
        if found.text:
            properties[VALUE] = self.of_type(found.text)
            required.append(VALUE)
        elif found.mixed:
            properties[VALUE] = _mixed_text(found)
        for attribute in found.attributes:
            properties[attribute.key] = self._declared(attribute)
            required += [attribute.key] * attribute.required
        schema["properties"] = properties
        if required:
            schema["required"] = required
        if found.other_attributes:
            schema["patternProperties"] = {r"^\{[^{}]*\}.": {"type": "string"}}
        if found.doc:
            schema["description"] = found.doc
        return schema

    def of_family(self, name: str, head: ComplexType, beside: tuple[str, ...] = ()) -> Schema:
        """A reference to a type or any of its subtypes. Each also allows the keys in `beside`."""
        make = partial(self._family, name, head, beside)
        return self._defined((name, beside), f"{name}/family", make)

    def _of_type(self, name: str) -> Schema:
        found = self._types[name]
        if name == builtins.ANY_TYPE:
            return _ANYTHING
        if isinstance(found, SimpleType):
            if name in builtins.TYPES or is_anonymous(name):
                return self._scalar(found)
            return self._defined(name, name, lambda: self._scalar(found))
        if found.text and found.is_bare_text:
            text = self.of_type(found.text)
            return {"anyOf": [text, self._exact(name)]} if found.other_attributes else text
        if item := found.item:
            return self._defined(name, name, lambda: self._list(self.of_element(item), item))
        return self.of_family(name, found) if found.subtypes else self._exact(name)

    def _defined(self, identity: Hashable, type_name: str, make: Callable[[], Schema]) -> Schema:
        """A reference to a definition that is made later, since types may nest without end."""
        if identity not in self._references:
            wanted = _UNSAFE_IN_NAME.sub(".", local_name(type_name)).strip(".") or "type"
            is_taken = wanted in self._definitions
            name = f"{wanted}.{len(self._references)}" if is_taken else wanted
            self._definitions[name] = {}
            self._pending.append((name, make))
            self._references[identity] = {"$ref": f"#/$defs/{name}"}
        return self._references[identity]

    def _scalar(self, simple: SimpleType) -> Schema:
        schema = scalar_schema(simple, self._types, list(map(self.of_type, simple.members)))
        needs_example = simple.members and simple.patterns and not simple.enumeration
        if needs_example and (examples := patterned(simple, self._types)):
            schema["examples"] = examples
        return schema

    def _family(self, name: str, head: ComplexType, beside: tuple[str, ...]) -> Schema:
        branches = {
            label: self._exact(subtype, label, beside) for label, subtype in head.subtypes.items()
        }
        mapping = {label: branch["$ref"] for label, branch in branches.items()}
        subtypes = {"property": TYPE, "mapping": mapping, "collapsed": True}
        union = list(branches.values())
        if not head.abstract:
            union.insert(0, self._exact(name, None, beside))
            subtypes["base"] = union[0]["$ref"]
        described = {"description": head.doc} if head.doc else {}
        return {"type": "object", "anyOf": union, "x-subtypes": subtypes, **described}

    def _exact(self, name: str, label: str | None = None, beside: tuple[str, ...] = ()) -> Schema:
        """A reference to the schema of a type without its subtypes."""

        def make() -> Schema:
            found = self._types[name]
            assert isinstance(found, ComplexType)
            schema = self.of_object(found, label)
            schema["properties"] |= dict.fromkeys(beside, True)
            return schema

        return self._defined((name, label, beside), f"{name}/named" if label else name, make)

    def _occurrence(self, group: Group) -> Schema:
        lists = list_keys(group)
        properties: dict[str, Schema] = {}
        for leaf in leaves(group):
            schema = self._particle(leaf, leaf.key in lists)
            earlier = properties.setdefault(leaf.key, schema)
            if earlier is not schema and earlier != schema:
                properties[leaf.key] = {"anyOf": [earlier, schema]}
        return closed_object(properties) | presence(group)

    def _particle(self, particle: Particle, is_list: bool) -> Schema:
        if isinstance(particle, Group):
            return self._list(self._occurrence(particle), particle)
        if isinstance(particle, Wildcard):
            return self._wildcard(particle, is_list)
        schema = self.of_element(particle)
        return self._list(schema, particle) if is_list else schema

    def _wildcard(self, wildcard: Wildcard, is_list: bool) -> Schema:
        markup = {"type": "string", "examples": [self._sample(wildcard)]}
        if not is_list:
            return markup | {"description": "An XML element, as markup."}
        described = {"type": ["array", "string"], "description": "XML elements, as markup."}
        return self._list(markup, wildcard) | described

    @staticmethod
    def _list(item: Schema, particle: Particle) -> Schema:
        schema: Schema = {"type": "array", "items": item}
        if not is_optional(particle):
            schema["minItems"] = particle.min_occurs
        if particle.max_occurs is not None:
            schema["maxItems"] = particle.max_occurs
        return schema

    def _of_element(self, element: Element) -> Schema:
        found = self._types[element.type]
        schema = self._declared(element)
        if isinstance(found, ComplexType) and found.abstract and not found.subtypes:
            schema = {"not": {}}
        elif element.type == builtins.ANY_SIMPLE_TYPE and element.fixed is None:
            schema = _ANYTHING | schema | {"type": _ANYTHING["type"]}
        if not element.nillable or element.fixed is not None:
            return schema
        if (kinds := declared_types(schema)) and schema.keys().isdisjoint(("enum", "allOf")):
            return schema | {"type": [*kinds, "null"]}
        return self.or_nil(schema, found, {})

    def or_nil(self, schema: Schema, found: Type, beside: dict[str, Schema]) -> Schema:
        """Also allow null, and the object for a nil that has attributes or the keys `beside`."""
        attributes = found.attributes if isinstance(found, ComplexType) else ()
        required = [attribute.key for attribute in attributes if attribute.required]
        nils: list[Schema] = [] if required else [{"type": "null"}]
        properties = {use.key: self._declared(use) for use in attributes} | beside
        if properties:
            nil = closed_object({VALUE: {"type": "null"}, **properties})
            nils.append(nil | {"required": [VALUE, *required]})
        value = dict(schema)
        described = {"description": value.pop("description")} if "description" in value else {}
        return {"anyOf": [value, *nils], **described}

    def _declared(self, declared: Element | Attribute) -> Schema:
        """A type's schema, with what an element or attribute adds to it."""
        found = self._types[declared.type]
        is_scalar = isinstance(found, SimpleType) or found.is_bare_text
        if isinstance(declared, Attribute) and not is_scalar:
            return {"type": "string"}
        schema = self.of_type(declared.type)
        if (given := declared.implied) is not None:
            simple = values.simple_type(declared.type, self._types)
            value = values.parser(simple, self._types)(given, None)
            added = {"default" if declared.fixed is None else "const": value}
            is_whole_value = is_scalar or declared.type == builtins.ANY_TYPE
            if simple.builtin != "QName" or declared.type == builtins.QNAME:
                schema = schema | (added if is_whole_value else {"properties": {VALUE: added}})
        return schema | {"description": declared.doc} if declared.doc else schema


def _mixed_text(found: ComplexType) -> Schema:
    if found.content is None:
        return {"type": "string"}
    return {
        "type": ["string", "array"],
        "items": {"type": "string"},
        "description": "The text. A list has the runs before, between and after the elements.",
    }


def presence(group: Group) -> Schema:
    """The rules for one occurrence of a group."""
    if group.kind == "choice":
        return _choice(group, may_be_empty=False)
    required: list[str] = []
    others: list[Schema] = []
    for member in group.members:
        if member.min_occurs or not member.key:
            rules = _rules(member)
            required += rules.pop("required", ())
            others += [rules] if rules else []
    joined: Schema = {"required": required} if required else {}
    if len(others) > 1:
        return joined | {"allOf": others}
    return joined | others[0] if others else joined


def _rules(particle: Particle) -> Schema:
    if particle.key or not isinstance(particle, Group):
        return {} if is_optional(particle) else {"required": [particle.key]}
    if particle.kind == "choice":
        return _choice(particle, may_be_empty=particle.min_occurs == 0)
    rules = presence(particle)
    if particle.min_occurs or not rules:
        return rules
    return {"anyOf": [rules, _without(keys_of(particle))]}


def _choice(choice: Group, *, may_be_empty: bool) -> Schema:
    keys = [key for member in choice.members for key in keys_of(member)]
    distinct = list(dict.fromkeys(keys))
    if all(member.key for member in choice.members):
        branches = [{"required": [key]} for key in distinct]
        if may_be_empty or any(map(is_optional, choice.members)):
            return {"oneOf": [*branches, _without(distinct)]}
        return {"oneOf": branches}
    if len(distinct) * len(choice.members) > _SPELLED_OUT_KEYS:
        return {}
    alternatives = []
    for member in choice.members:
        own = set(keys_of(member))
        alternatives.append(_rules(member) | _without([key for key in distinct if key not in own]))
    return {"anyOf": [*alternatives, _without(distinct)] if may_be_empty else alternatives}


def _without(keys: list[str]) -> Schema:
    return {"properties": dict.fromkeys(keys, False)}
