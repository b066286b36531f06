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
        outputs = {"result": self._result(binding.response)} if binding.response else {}
        for fault in binding.faults:
            outputs[f"fault:{fault.key}"] = closed({fault.key: self.schemas.of_element(fault)})
        return outputs

    def _result(self, payload: Payload) -> Schema:
        schema = self._payload(payload, {})
        if payload.sole is None or not payload.sole.nillable:
            return schema
        return self.schemas.or_nil(schema, self._types[payload.sole.type], self._headers(payload))

    def _headers(self, payload: Payload) -> dict[str, Schema]:
        headers = {header.key: self.schemas.of_element(header) for header in payload.headers}
        return {HEADERS: closed(headers)} if headers else {}

    def _payload(self, payload: Payload, files: dict[str, Schema]) -> Schema:
        added = files | self._headers(payload)
        name = payload.sole.type if payload.sole else payload.parts
        found = self._types[name]
        assert isinstance(found, ComplexType)
        schema = self.schemas.of_object(found)
        properties = schema["properties"] | added
        if not found.subtypes:
            return schema | {"properties": properties}
        family = self.schemas.of_family(name, found, tuple(added))
        return {"type": "object", "properties": {TYPE: {"type": "string"}} | properties, **family}
