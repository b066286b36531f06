"""Compile a WSDL into a contract, with the JSON Schemas of each operation's messages."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec import structs

from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Contract, Document, Operation, Schema, Source
from wirebench_core.schemas.keywords import closed_object
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.slugs import Slugs
from wirebench_core.toolbox.xmlnames import local_name
from wirebench_soap import names
from wirebench_soap.binding import Binding, Payload
from wirebench_soap.wsdl.definitions import Definitions, name_of, version_of
from wirebench_soap.wsdl.documents import Documents, root_of
from wirebench_soap.wsdl.notes import binding_notes
from wirebench_soap.wsdl.operations import BindingReader, BoundOperation, Messages
from wirebench_soap.xsd.catalog import as_parts
from wirebench_soap.xsd.compiler import Compiler
from wirebench_soap.xsd.content import HEADERS
from wirebench_soap.xsd.json_schemas import JsonSchemas
from wirebench_soap.xsd.model import TYPE, VALUE, ComplexType, Element, Type

_FIRST_SENTENCE = re.compile(r".{0,200}?[.!?](?=\s|$)|.{0,200}")
_REORDERED = "usableBindingsFirst"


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
        # Nearly every simple type has subtypes. Saying so once keeps each field's schema short.
        return self._payload(binding.request, files) | {"x-wrapper": [TYPE, VALUE]}

    def outputs(self, binding: Binding) -> dict[str, Schema]:
        outputs = {"result": self._result(binding.response)} if binding.response else {}
        for fault in binding.faults:
            outputs[f"fault:{fault.key}"] = closed_object(
                {fault.key: self.schemas.of_element(fault)}
            )
        return outputs

    def _result(self, payload: Payload) -> Schema:
        schema = self._payload(payload, {})
        if payload.sole is None or not payload.sole.nillable:
            return schema
        return self.schemas.or_nil(schema, self._types[payload.sole.type], self._headers(payload))

    def _headers(self, payload: Payload) -> dict[str, Schema]:
        headers = {header.key: self.schemas.of_element(header) for header in payload.headers}
        return {HEADERS: closed_object(headers)} if headers else {}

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


def compile_contract(source: Source, document: Document) -> Contract | None:
    root = root_of(document)
    if root is None:
        return None
    try:
        return _Compilation(source, Documents(source, document, root)).contract()
    except RecursionError:
        raise UsageError(
            "too-deep",
            f"The schemas of {document.location} nest or derive hundreds of levels deep. "
            "Check that it is a real contract.",
        ) from None


class _Compilation:
    def __init__(self, source: Source, documents: Documents) -> None:
        self._location = source.location
        self._root = documents.wsdls[0]
        self._library = documents.library
        self._compiler = Compiler(self._library)
        self._definitions = Definitions(documents.wsdls, self._library, documents.policy_roots)
        # A project's folders are named by key, so its keys stay as they were handed out.
        self._may_reorder = source.folder is None or bool(source.manifest.get(_REORDERED))

    def contract(self) -> Contract:
        keys = Slugs()
        listed = self._bound_operations()
        usable_first = sorted(listed, key=lambda operation: operation.binding.obstacles)
        ordered = usable_first if self._may_reorder else listed
        bound = {keys.claim(operation.name): operation for operation in ordered}
        if not bound:
            self._report_no_operations()
        if any(operation.binding.request.encoded for operation in bound.values()):
            # Encoded replies hold Apache's maps without the contract ever naming them.
            self._library.add_well_known(names.APACHE)
        self._compiler.finish()
        signatures = Signatures(self._compiler.types, self._compiler.elements)
        with_tool = {operation.abstract: operation for operation in reversed(usable_first)}
        operations = {
            key: self._operation(
                key, operation, signatures, with_tool[operation.abstract] is operation
            )
            for key, operation in bound.items()
        }
        return Contract(
            kind="soap",
            format="wsdl",
            name=self._name(),
            operations=operations,
            definitions=signatures.schemas.definitions(),
            parts=as_parts(self._compiler),
            settings=self._settings(bound),
            manifest={_REORDERED: True} if ordered != listed else {},
            problems=tuple(self._library.defects),
            notes=self._notes(bound),
        )

    def _bound_operations(self) -> list[BoundOperation]:
        messages = Messages(self._definitions, self._compiler)
        found: list[BoundOperation] = []
        for name, at in self._definitions.declared["binding"].items():
            if version := version_of(at.node):
                found += BindingReader(name, version, messages).operations()
        return found

    def _report_no_operations(self) -> None:
        for defect in self._library.defects:
            if defect.code == "missing-document":
                raise UsageError(
                    defect.code, f"The WSDL has no operations without its imports. {defect.message}"
                )
        message = "The WSDL binds no operation to SOAP. Import the WSDL that has its bindings."
        self._library.report(message, self._root, "no-operations")

    def _operation(
        self, key: str, bound: BoundOperation, signatures: Signatures, has_tool: bool
    ) -> Operation:
        binding = bound.binding
        binding_name = local_name(bound.binding_name)
        listing = {"binding": binding_name, "operation": bound.name}
        if binding.action:
            listing["soapAction"] = binding.action
        summary = _FIRST_SENTENCE.match(bound.description)
        return Operation(
            key=key,
            name=bound.name,
            summary=summary[0] if summary else "",
            description=bound.description,
            tags=(binding_name,),
            has_tool=has_tool,
            listing=listing,
            input=signatures.input(binding),
            outputs=signatures.outputs(binding),
            traits=_traits(binding),
            folder=(bound.name,),
            wire=msgspec.to_builtins(binding),
        )

    def _name(self) -> str:
        services = [name_of(at.node) for at in self._definitions.declared["service"].values()]
        file_name = PurePosixPath(unquote(urlsplit(self._location).path)).stem
        return next(filter(None, [*services, name_of(self._root.node), file_name]), "Service")

    def _settings(self, bound: dict[str, BoundOperation]) -> JsonObject:
        ports = self._definitions.all_ports
        addressed = [operation.binding.demands.addressing for operation in bound.values()]
        optional = {
            "targetNamespace": self._root.origin.namespace,
            "defaultEndpointId": ports[0].id if ports else None,
            "followPolicy": any(each.binding.has_policy for each in bound.values()),
        }
        return {
            "definitionUrl": self._location,
            "cacheDefinition": True,
            "endpoints": [structs.asdict(port) | {"authMode": "complement"} for port in ports],
            "wsa": {"enabled": True} if addressed and all(addressed) else {},
            "operations": [
                {"name": row.name, "bindingName": row.binding_name, "slug": key, "order": order}
                for order, (key, row) in enumerate(bound.items())
            ],
            **{key: value for key, value in optional.items() if value},
        }

    def _notes(self, bound: dict[str, BoundOperation]) -> tuple[str, ...]:
        notes = []
        if not self._definitions.all_ports:
            notes.append(
                "The WSDL gives no address. Set one with "
                "'wirebench env set NAME --endpoint CONTAINER=URL'."
            )
        return (*notes, *binding_notes(bound))


def _traits(binding: Binding) -> JsonObject:
    demands = binding.demands
    request = binding.request
    element = request.wrapper or (request.sole.tag if request.sole else None)
    optional = {"element": element, "addressing": demands.addressing, "mtom": demands.mtom}
    style = "rpc" if request.wrapper else "document"
    return {
        "action": binding.action,
        "soapVersion": binding.version,
        "style": f"{style}/{'encoded' if request.encoded else 'literal'}",
        "endpoint": sorted({port.url for port in binding.ports}),
        "security": [each.needs for each in demands.security] or [[]],
        **{key: value for key, value in optional.items() if value},
    }
