"""What a route takes, as FastAPI's own OpenAPI document tells it."""

import re
from collections.abc import Iterator

from msgspec import Struct

from wirebench_core.model.contract import Schema
from wirebench_core.redaction import Names
from wirebench_core.schemas.keywords import PREFIX, name_of
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_nwire.asgi.routes import Endpoint
from wirebench_nwire.serving.surface import log

PATH_PARAMETER = re.compile(r"\{(\w+)\}")


class Parameter(Struct, frozen=True):
    key: str
    """Its name in the input, unless that is taken."""
    place: str
    name: str
    schema: Schema
    required: bool = False


class Signature(Struct, frozen=True, kw_only=True):
    parameters: list[Parameter]
    """Those of the path come first."""
    content_type: str
    """Empty if no body is declared."""
    body: Schema
    needs_body: bool
    definitions: dict[str, Schema]
    is_complete: bool
    """False for a plain Starlette route, of which only the path is known."""


def openapi_of(app: object) -> JsonObject:
    """A FastAPI app's document, with references as `bundle` reads them. Other apps have none."""
    try:
        text = jsontext.dump(getattr(app, "openapi", dict)())
    except Exception:
        log.exception("The app cannot describe itself, so its actions have no schemas.")
        return {}
    document: JsonObject = jsontext.parse(text.replace('"#/components/schemas/', f'"{PREFIX}'))
    return document


def signature(endpoint: Endpoint, document: JsonObject) -> Signature:
    path_item = document.get("paths", {}).get(endpoint.own_path, {})
    operation = path_item.get(endpoint.method.lower(), {})
    components = document.get("components", {})
    definitions = components.get("schemas", {})
    request_body = operation.get("requestBody", {})
    contents = request_body.get("content", {})
    content_type = next(iter(contents), "")
    body = contents.get(content_type, {}).get("schema", {})
    parameters = [
        *_parameters(endpoint, operation),
        *_credentials(operation, components.get("securitySchemes", {})),
    ]
    return Signature(
        parameters=list({(each.place, each.name): each for each in parameters}.values()),
        content_type=content_type,
        body=definitions.get(name_of(body["$ref"]), {}) if "$ref" in body else body,
        needs_body=request_body.get("required", False),
        definitions=definitions,
        is_complete=bool(operation),
    )


def _parameters(endpoint: Endpoint, operation: JsonObject) -> Iterator[Parameter]:
    """The path of a mount may have parameters that the document does not know."""
    for name in PATH_PARAMETER.findall(endpoint.path):
        yield Parameter(name, "path", name, {"type": "string"}, required=True)
    for each in operation.get("parameters", ()):
        name, place, schema = each["name"], each["in"], each.get("schema", {})
        if place == "query" and Names().is_query(name):
            schema = {**schema, "format": "password"}  # It tells a client not to record the value.
        yield Parameter(name, place, name, schema, each.get("required", False))


def _credentials(operation: JsonObject, schemes: JsonObject) -> Iterator[Parameter]:
    """Whatever its scheme calls it, a credential stands under a name that redaction knows."""
    for requirement in operation.get("security", ()):
        for scheme in (schemes.get(name, {}) for name in requirement):
            if scheme.get("type") == "apiKey":
                yield Parameter("apiKey", scheme["in"], scheme["name"], {"type": "string"})
            else:
                schema = {"type": "string", "description": "The Authorization header."}
                yield Parameter("authorization", "header", "authorization", schema)
