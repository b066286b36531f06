"""An OpenAPI contract as it is on the wire: every media type, webhooks and callbacks."""

from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from wirebench_contract_diff.wire import Fact, Field, Layout, WireMessage, WireOperation, WireView
from wirebench_core.model.contract import Contract, Operation, Schema
from wirebench_core.model.findings import Direction
from wirebench_core.schemas.keywords import ANY_CASE, closed_object, constraints
from wirebench_core.schemas.merge import flatten
from wirebench_core.toolbox import jsontext
from wirebench_rest.changes.spellings import form_facts, style_facts
from wirebench_rest.changes.xml_layouts import XmlLayouts
from wirebench_rest.codecs.shapes import Shape
from wirebench_rest.openapi.parameters import add_member
from wirebench_rest.openapi.paths import OUTGOING
from wirebench_rest.wire import (
    GROUPS,
    PART_HEADERS,
    PATH_VARIABLE,
    SIMPLE,
    Media,
    Parameter,
    Style,
    Wire,
    kind_of,
    wire_of,
)

_OF_PLAIN_OBJECT = {"type", "properties", "required", "additionalProperties"}
_TEXT = Layout(is_text=True)
_FIELD = Layout(is_text=True, is_repeatable=True)


def describe(contract: Contract) -> WireView:
    view = _View(contract)
    operations = {
        key: view.operation(found, wire_of(contract, found), "request", "response")
        for key, found in contract.operations.items()
    }
    for key, stored in contract.parts.get(OUTGOING, {}).items():
        # The service makes this call, so the client reads the request and writes the response.
        found = msgspec.convert(stored, Operation)
        operations[key] = view.operation(
            found, msgspec.convert(found.wire, Wire), "response", "request"
        )
    return WireView(operations, {**contract.definitions, **view.xml.definitions()})


class _View:
    def __init__(self, contract: Contract) -> None:
        self._definitions = contract.definitions
        self.xml = XmlLayouts(contract.definitions)

    def operation(
        self, operation: Operation, wire: Wire, there: Direction, back: Direction
    ) -> WireOperation:
        messages = {
            "request": WireMessage(there, self._arguments(operation.input, wire)),
            "request.body": WireMessage(there, bodies=self._bodies(wire.bodies)),
        }
        for status, declared in wire.responses.items():
            is_success = status[0] == "2" or (
                status[0] in "3d" and not any(key[0] == "2" for key in wire.responses)
            )
            wider = (f"response.{status[0]}XX", *["response.default"] * (not is_success))
            messages[f"response.{status}"] = WireMessage(
                back,
                bodies=self._bodies(declared),
                outcome="success" if is_success else "failure",
                covered_by=wider,
            )
            headers = operation.output_headers.get(status, {"type": "object"})
            styles = wire.header_styles.get(status, {})
            messages[f"response.{status}.headers"] = WireMessage(
                back,
                self._headers(headers, styles),
                covered_by=tuple(f"{it}.headers" for it in wider),
            )
        method, _, path = PATH_VARIABLE.sub("{}", operation.key).partition(" ")
        urls = [base.rstrip("/") + path for base in operation.traits.get("endpoint", ())]
        return WireOperation(messages, operation.traits, " ".join([method, *urls]) if urls else "")

    def _arguments(self, given: Schema, wire: Wire) -> Schema:
        """All but the body's value, and without the arguments that only a call has."""
        schema, required = closed_object({}), given.get("required", ())
        for location, group in GROUPS.items():
            if parameters := [found for found in wire.parameters if found.location == location]:
                members = self._group(given["properties"][group], parameters)
                add_member(schema, group, members, "required" in members)
        for whole in (found for found in wire.parameters if found.location == "querystring"):
            media = Media(
                content_type=whole.content_type or "", schema=given["properties"]["query"]
            )
            layout = Layout((Fact("media type", media.content_type, kind="parameter-changed"),))
            add_member(
                schema, "query", layout.on({"allOf": [self._body(media)]}), "query" in required
            )
        for name in given["properties"].keys() & {"body", PART_HEADERS}:
            add_member(
                schema, name, {} if name == "body" else given["properties"][name], name in required
            )
        return schema

    def _group(self, given: Schema, parameters: list[Parameter]) -> Schema:
        schema = closed_object({}) | {ANY_CASE: parameters[0].location == "header"}
        fields: dict[str, Field] = {}
        for parameter in parameters:
            for name, member, is_required in self._travelling(parameter, given, fields):
                shape = Shape([member], self._definitions)
                facts = style_facts(parameter, parameter.location, shape)
                if not is_required:
                    default = shape.keyword("default")
                    text = "none" if default is None else jsontext.as_text(default)
                    facts += (Fact("default", text, kind="default-changed"),)
                path = None if name == parameter.name else f".{parameter.name}.{name}"
                fields[name] = Field(facts=facts, path=path)
                # The default is a fact, since it matters only while the parameter is optional.
                add_member(schema, name, _value(member, parameter) | {"default": None}, is_required)
        return Layout(fields=fields).on(schema)

    def _travelling(
        self, parameter: Parameter, group: Schema, taken: Iterable[str]
    ) -> list[tuple[str, Schema, bool]]:
        """A parameter; or, for a plain exploded object, its fields, which travel as parameters."""
        whole = group["properties"][parameter.name]
        is_required = parameter.name in group.get("required", ())
        flat = constraints(flatten(whole, self._definitions)[0])
        members, required = flat.get("properties", {}), flat.get("required", ())
        is_exploded = parameter.style == "form" and parameter.explode and not parameter.content_type
        is_plain = (
            flat.keys() <= _OF_PLAIN_OBJECT and flat.get("additionalProperties", False) is False
        )
        is_apart = members.keys().isdisjoint([*taken, *group["properties"]])
        if members and is_exploded and is_plain and is_apart and (is_required or not required):
            return [(name, member, name in required) for name, member in members.items()]
        return [(parameter.name, whole, is_required)]

    def _headers(self, schema: Schema, styles: dict[str, Style]) -> Schema:
        properties, fields = {}, {}
        for name, member in schema.get("properties", {}).items():
            style = styles.get(name, SIMPLE)
            properties[name] = _value(member, style)
            fields[name] = Field(
                facts=style_facts(style, "header", Shape([member], self._definitions))
            )
        return Layout(fields=fields).on(schema | {"properties": properties})

    def _bodies(self, declared: tuple[Media, ...]) -> dict[str, Schema]:
        return {
            media.content_type.lower().replace(" ", ""): self._body(media) for media in declared
        }

    def _body(self, media: Media) -> Schema:
        schema = media.schema or {}
        if media.kind == "xml":
            return self.xml.document(schema, media.xml_name)
        if media.kind in ("form", "multipart"):
            return self._form(schema, media)
        is_plain = media.content_type.startswith("text/plain")
        return _TEXT.on({"allOf": [schema]}) if is_plain else schema

    def _form(self, schema: Schema, media: Media) -> Schema:
        shape = Shape([schema], self._definitions)
        fields = {
            name: Field(facts=form_facts(media, name, member))
            for name, member in shape.properties.items()
        }
        if "array" in shape.types:
            # The parts of a list have their encodings by position.
            by_position = (
                replace(fact, name=f"{fact.name} at {at}")
                for at in media.encodings
                for fact in form_facts(media, at, shape.items)
            )
            return Layout(tuple(by_position)).on({"allOf": [schema]})
        texts = {
            name: _FIELD.on({})
            for name, member in shape.properties.items()
            if not _is_json(media.encodings.get(name, Style()))
            and "object" not in member.types | member.items.types
        }
        plain = constraints(flatten(schema, self._definitions)[0]).get("properties", {})
        marked = {"properties": {name: text for name, text in texts.items() if name in plain}}
        return Layout(fields=fields).on({"allOf": [schema, *[marked] * bool(plain)]})


def _is_json(style: Style) -> bool:
    return kind_of(style.content_type or "") == "json"


def _value(schema: Schema, style: Style) -> Schema:
    return {"allOf": [schema]} if _is_json(style) else _FIELD.on({"allOf": [schema]})
