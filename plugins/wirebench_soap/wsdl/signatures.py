"""The JSON Schemas of an operation's arguments and results."""

from collections.abc import Mapping

from wirebench_core.model.contract import Schema
from wirebench_soap.binding import Binding, Payload
from wirebench_soap.xsd.content import HEADERS
from wirebench_soap.xsd.json_schemas import JsonSchemas, closed
from wirebench_soap.xsd.model import TYPE, ComplexType, Element, Type


class Signatures:
    def __init__(self, types: Mapping[str, Type], elements: Mapping[str, Element]) -> None:
        self.schemas = JsonSchemas(types, elements)
        self._types = types

    def input(self, binding: Binding) -> Schema:
        files = {
            part.name: {
                "type": "string",
                "contentEncoding": "base64",
                "contentMediaType": part.content_type,
            }
            for part in binding.request.attachments
        }
        return self._payload(binding.request, files)

    def outputs(self, binding: Binding) -> dict[str, Schema]:
        outputs = {"result": self._payload(binding.response, {})} if binding.response else {}
        for fault in binding.faults:
            outputs[f"fault:{fault.key}"] = closed({fault.key: self.schemas.of_element(fault)})
        return outputs

    def _payload(self, payload: Payload, added: dict[str, Schema]) -> Schema:
        if payload.headers:
            headers = {header.key: self.schemas.of_element(header) for header in payload.headers}
            added = {**added, HEADERS: closed(headers)}
        found = self._complex(payload.sole.type if payload.sole else payload.parts)
        schema = self.schemas.of_object(found)
        if found.subtypes:
            schema = self._with_subtypes(schema, found, added)
        schema["properties"] |= added
        return schema

    def _with_subtypes(self, base: Schema, head: ComplexType, added: dict[str, Schema]) -> Schema:
        """A subtype's own definition would refuse the headers, so each is written out here."""
        branches = [] if head.abstract else [base]
        for label, name in head.subtypes.items():
            branches.append(self.schemas.of_object(self._complex(name), label))
        selector = {TYPE: {"type": "string", "enum": list(head.subtypes)}}
        allowed = dict.fromkeys(added, True)
        return {
            "type": "object",
            "properties": selector | base["properties"],
            "anyOf": [each | {"properties": each["properties"] | allowed} for each in branches],
        }

    def _complex(self, name: str) -> ComplexType:
        found = self._types[name]
        assert isinstance(found, ComplexType)
        return found
