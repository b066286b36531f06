"""Compiles one operation: its arguments, its results and its form on the wire."""

import re
from typing import NamedTuple

from wirebench_core.model.contract import Operation, Route, Schema
from wirebench_core.schemas.keywords import closed_object
from wirebench_core.toolbox.http import SAFE_METHODS
from wirebench_core.toolbox.media import FORM
from wirebench_rest.codecs.shapes import is_bytes
from wirebench_rest.files import Slot, operation_key
from wirebench_rest.openapi.contents import Content, Contents, encodings_of
from wirebench_rest.openapi.documents import Documents, Node
from wirebench_rest.openapi.parameters import (
    Arguments,
    Declared,
    Parameters,
    add_member,
    headers_object,
)
from wirebench_rest.openapi.paths import PathOperation, endpoints
from wirebench_rest.openapi.schemas import Converter
from wirebench_rest.openapi.security import AUTHORIZATION, Security
from wirebench_rest.wire import (
    GROUPS,
    PATH_VARIABLE,
    SIMPLE,
    Media,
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

    def compile(self, source: PathOperation) -> Operation:
        method, path, path_item, node, _, own_server = source
        given = self._parameters.of(path, path_item, node)
        body = self._body(node, given)
        credentials = self._credentials(node, given)
        arguments = [
            declared
            for declared in given
            if declared.parameter.location not in ("body", "formData")
            and not any(_is_in(slot, declared) for slot in credentials)
        ]
        by_status = self._by_status(node)
        responses = {key: self._result(node, response) for key, response in by_status.items()}
        headers = {
            key: found
            for key, response in by_status.items()
            if "headers" in response and (found := self._headers.headers_of(response))
        }
        wire = Wire(
            method=method,
            path=path,
            server=own_server,
            security=self._security.own_settings(node),
            parameters=tuple(declared.parameter for declared in arguments),
            credentials=tuple(credentials),
            bodies=_media(body.contents),
            responses={key: _media(found) for key, found in responses.items()},
            header_styles={key: odd for key, found in headers.items() if (odd := _styles(found))},
        )
        key = operation_key(method, path)
        identifier = node.text("operationId").strip()
        summary = " ".join(node.text("summary").split())
        in_path = tuple(found.name for found in wire.parameters if found.location == "path")
        return Operation(
            key=key,
            name=identifier or f"{method.lower()}_{path}",
            summary=summary or path_item.text("summary"),
            description=node.text("description") or path_item.text("description"),
            aliases=tuple(filter(None, (identifier, f"{method.lower()} {path}"))),
            tags=tuple(node.texts("tags")),
            safe=method in SAFE_METHODS,
            idempotent=method in SAFE_METHODS or method in ("PUT", "DELETE"),
            listing={"method": method, "path": path}
            | ({"operationId": identifier} if identifier else {}),
            input=self._input(arguments, body, credentials),
            outputs={key: found[0].schema if found else {} for key, found in responses.items()},
            output_headers={key: headers_object(found) for key, found in headers.items()},
            route=Route(PATH_VARIABLE.sub("{}", key), GROUPS["path"], in_path) if in_path else None,
            secured=self._security.is_required(node),
            traits={
                "endpoint": endpoints(self._documents, source),
                "security": self._security.trait(node),
            }
            | ({"tokenSource": sources} if (sources := self._security.token_sources(node)) else {}),
            folder=_folder(node, path),
            request_name=summary or identifier or key,
            wire=wire,
        )

    def _body(self, operation: Node, declared: list[Declared]) -> Body:
        holder = self._documents.resolved(operation["requestBody"])
        consumes = self._inherited(operation, "consumes")
        by_location = {given.parameter.location: given.node for given in declared}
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
        return dict(sorted(responses.items(), key=lambda item: (item[0][0] != "2", item[0])))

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
        is_query_taken = any(given.parameter.location == "querystring" for given in declared)
        for slot, is_asked in self._security.slots(operation).items():
            is_declared = any(_is_in(slot, given) for given in declared)
            if slot.location == "query" and is_query_taken:
                continue
            if is_asked or not is_declared or slot == AUTHORIZATION:
                slots[slot] = is_asked or is_declared
        return slots

    def _input(self, declared: list[Declared], body: Body, credentials: dict[Slot, bool]) -> Schema:
        arguments = Arguments(declared)
        if body.contents:
            arguments.add_body(body.contents, body.is_required)
            media, _, node = body.contents[0]
            if node is not None and media.kind == "multipart":
                required = self._documents.resolved(node["schema"]).texts("required")
                for part, encoding in encodings_of(node).items():
                    if headers := self._parameters.headers_of(encoding, of_part=True):
                        is_sent = body.is_required and part in required
                        arguments.add_part_headers(part, headers, is_sent)
        arguments.finish(credentials)
        return arguments.schema


def _media(contents: list[Content]) -> tuple[Media, ...]:
    return tuple(content.media for content in contents)


def _is_in(slot: Slot, declared: Declared) -> bool:
    return slot.holds(declared.parameter.location, declared.parameter.name)


def _styles(headers: list[Declared]) -> dict[str, Style]:
    """Those that are not the usual one, by the header's name."""
    styles = {
        given.name: Style(style=given.style, explode=given.explode, content_type=given.content_type)
        for given, *_ in headers
    }
    return {name: style for name, style in styles.items() if style != SIMPLE}


def _swagger_form(declared: list[Declared], consumes: list[str]) -> Body:
    fields = [given for given in declared if given.parameter.location == "formData"]
    schema = closed_object({})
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
    segments = [step for step in re.split("[?#]", path)[0].split("/") if step and "{" not in step]
    names = operation.texts("tags") or ["Deprecated"] * (operation.get("deprecated") is True)
    return tuple((names or segments)[:1])
