"""Compiles one operation: its arguments, its results and its form on the wire."""

import re
from typing import NamedTuple

from wirebench_core.model.contract import Operation, Route, Schema
from wirebench_core.toolbox.http import SAFE_METHODS
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.media import FORM, media_type
from wirebench_rest.codecs.shapes import is_bytes
from wirebench_rest.files import Slot, operation_key
from wirebench_rest.openapi.arguments import Arguments, add_member, closed_object, headers_object
from wirebench_rest.openapi.contents import Content, Contents
from wirebench_rest.openapi.documents import Documents, Node
from wirebench_rest.openapi.parameters import Declared, Parameters
from wirebench_rest.openapi.paths import Endpoint
from wirebench_rest.openapi.schemas import Converter
from wirebench_rest.openapi.security import AUTHORIZATION, Security
from wirebench_rest.wire import (
    GROUPS,
    PATH_VARIABLE,
    SIMPLE,
    Media,
    Parameter,
    Style,
    Wire,
    kind_of,
)

_STATUS = re.compile(r"[1-5](\d\d|XX)|default")


class Body(NamedTuple):
    contents: list[Content]
    is_required: bool = False


class Operations:
    def __init__(
        self, documents: Documents, security: Security, requests: Converter, responses: Converter
    ) -> None:
        self._documents = documents
        self._security = security
        self._requests = Contents(documents, requests)
        self._responses = Contents(documents, responses)
        self._parameters = Parameters(documents, requests, self._requests)
        self._headers = Parameters(documents, responses, self._responses)

    def compile(self, endpoint: Endpoint) -> Operation:
        method, path, node = endpoint.method, endpoint.path, endpoint.node
        declared = self._parameters.of(path, endpoint.path_item, node)
        body = self._body(node, declared)
        credentials = self._credentials(node, declared)
        declared = [
            each
            for each in declared
            if each.parameter.location not in ("body", "formData")
            and not any(_is_in(slot, each) for slot in credentials)
        ]
        by_status = self._by_status(node)
        responses = {key: self._result(node, each) for key, each in by_status.items()}
        headers = {
            key: found
            for key, each in by_status.items()
            if "headers" in each and (found := self._headers.headers_of(each))
        }
        wire = Wire(
            method=method,
            path=path,
            server=endpoint.own_server,
            auth=self._security.auth(node),
            parameters=tuple(each.parameter for each in declared),
            credentials=tuple(credentials),
            bodies=tuple(each.media for each in body.contents),
            responses={key: tuple(e.media for e in found) for key, found in responses.items()},
            header_styles={key: odd for key, each in headers.items() if (odd := _styles(each))},
        )
        key = operation_key(method, path)
        identifier = node.text("operationId").strip()
        summary = " ".join(node.text("summary").split())
        return Operation(
            key=key,
            name=identifier or f"{method.lower()}_{path}",
            summary=summary or endpoint.path_item.text("summary"),
            description=node.text("description") or endpoint.path_item.text("description"),
            aliases=tuple(filter(None, (identifier, f"{method.lower()} {path}"))),
            tags=tuple(node.texts("tags")),
            safe=method in SAFE_METHODS,
            idempotent=method in SAFE_METHODS or method in ("PUT", "DELETE"),
            listing={"method": method, "path": path}
            | ({"operationId": identifier} if identifier else {}),
            input=self._input(declared, body, credentials),
            outputs={key: found[0].schema if found else {} for key, found in responses.items()},
            output_headers={key: headers_object(each) for key, each in headers.items()},
            route=_route(key, wire),
            traits=self._traits(endpoint, wire),
            folder=_folder(node, path),
            request_name=summary or identifier or key,
            wire=wire,
        )

    def _body(self, operation: Node, declared: list[Declared]) -> Body:
        holder = self._documents.resolved(operation["requestBody"])
        consumes = self._inherited(operation, "consumes")
        by_location = {each.parameter.location: each.node for each in declared}
        if "body" in by_location:
            holder = by_location["body"]
            contents = self._requests.of_swagger(holder, consumes)
        elif "formData" in by_location:
            return _swagger_form(declared, consumes)
        else:
            contents = self._requests.of(holder)
        if contents and (description := holder.text("description")):
            contents[0].schema.setdefault("description", description)
        return Body(contents, holder.get("required") is True)

    def _by_status(self, operation: Node) -> dict[str, Node]:
        """The responses, with the successes first."""
        responses = {}
        for given in self._documents.resolved(operation["responses"]).members():
            status = given.key if given.key == "default" else given.key.upper()
            if _STATUS.fullmatch(status):
                responses[status] = self._documents.resolved(given)
            elif not status.startswith("X-"):
                message = f"'{given.key}' is not a status, so this response is ignored."
                self._documents.report("invalid-response", message, given)
        return dict(sorted(responses.items(), key=lambda each: (each[0][0] != "2", each[0])))

    def _result(self, operation: Node, response: Node) -> list[Content]:
        if self._documents.is_swagger:
            return self._responses.of_swagger(response, self._inherited(operation, "produces"))
        return self._responses.of(response)

    def _inherited(self, operation: Node, key: str) -> list[str]:
        return operation.texts(key) or self._documents.root.texts(key)

    def _credentials(self, operation: Node, declared: list[Declared]) -> dict[Slot, bool]:
        """Where a call may put a credential, and whether the arguments list that place.

        A parameter that has the name of a key which the operation does not ask for is no key.
        """
        slots = {}
        is_query_taken = any(each.parameter.location == "querystring" for each in declared)
        for slot, is_asked in self._security.slots(operation).items():
            is_declared = any(_is_in(slot, each) for each in declared)
            if slot.location == "query" and is_query_taken:
                continue
            if is_asked or not is_declared or slot == AUTHORIZATION:
                slots[slot] = is_asked or is_declared
        return slots

    def _input(self, declared: list[Declared], body: Body, credentials: dict[Slot, bool]) -> Schema:
        arguments = Arguments()
        for each in declared:
            arguments.add_parameter(each)
        if body.contents:
            arguments.add_body(body.contents, body.is_required)
            self._add_part_headers(arguments, body)
        arguments.allow_accept()
        for slot, is_listed in credentials.items():
            arguments.add_credential(slot, is_listed=is_listed)
        return arguments.schema

    def _add_part_headers(self, arguments: Arguments, body: Body) -> None:
        media, _, node = body.contents[0]
        if node is not None and media.kind == "multipart":
            required = self._documents.resolved(node["schema"]).texts("required")
            for part, headers in self._parameters.part_headers(node).items():
                arguments.add_part_headers(part, headers, body.is_required and part in required)

    def _traits(self, endpoint: Endpoint, wire: Wire) -> JsonObject:
        return {
            "endpoint": sorted(endpoint.servers),
            "security": self._security.trait(endpoint.node),
            "parameter": _parameter_styles(wire.parameters),
            "requestMediaType": _names(wire.bodies),
            "responseMediaType": {key: _names(found) for key, found in wire.responses.items()},
        }


def _names(declared: tuple[Media, ...]) -> list[str]:
    return sorted({media_type(each.content_type).name for each in declared})


def _is_in(slot: Slot, declared: Declared) -> bool:
    return slot.holds(declared.parameter.location, declared.parameter.name)


def _route(key: str, wire: Wire) -> Route | None:
    names = tuple(each.name for each in wire.parameters if each.location == "path")
    return Route(PATH_VARIABLE.sub("{}", key), GROUPS["path"], names) if names else None


def _styles(headers: list[Declared]) -> dict[str, Style]:
    styles = {
        each.name: Style(style=each.style, explode=each.explode, content_type=each.content_type)
        for each, *_ in headers
    }
    return {name: style for name, style in styles.items() if style != SIMPLE}


def _parameter_styles(parameters: tuple[Parameter, ...]) -> dict[str, str]:
    """A path's variables come first, and are known by their place."""
    styles = {}
    for number, each in enumerate(parameters, 1):
        name = {"path": number, "header": each.name.lower()}.get(each.location, each.name)
        style = f"{each.style} explode" if each.explode else each.style
        styles[f"{each.location} {name}"] = each.content_type or style
    return styles


def _swagger_form(declared: list[Declared], consumes: list[str]) -> Body:
    fields = [each for each in declared if each.parameter.location == "formData"]
    schema = closed_object()
    for field in fields:
        add_member(schema, field.parameter.name, field.schema, field.is_required)
    has_file = any(is_bytes(field.schema.get("items") or field.schema) for field in fields)
    kinds = set(map(kind_of, consumes))
    is_multipart = has_file or ("multipart" in kinds and "form" not in kinds)
    media = Media(
        content_type="multipart/form-data" if is_multipart else FORM,
        schema=schema,
        encodings={
            parameter.name: Style(style=parameter.style, explode=False)
            for parameter, field_schema, *_ in fields
            if not parameter.explode and not is_bytes(field_schema.get("items", {}))
        },
    )
    return Body([Content(media, schema)], "required" in schema)


def _folder(operation: Node, path: str) -> tuple[str, ...]:
    segments = [each for each in re.split("[?#]", path)[0].split("/") if each and "{" not in each]
    names = operation.texts("tags") or ["Deprecated"] * (operation.get("deprecated") is True)
    return tuple((names or segments)[:1])
