"""Tells a piece of an OpenAPI document from other data that a stranger's `$ref` may point at."""

from wirebench_core.schemas.keywords import TYPES
from wirebench_core.toolbox.jsontext import Json

_SIGNS = frozenset(
    {
        *("$ref", "$schema", "additionalProperties", "allOf", "anyOf", "const", "enum", "format"),
        *("items", "not", "nullable", "oneOf", "pattern", "properties", "required", "example"),
        *("maximum", "maxItems", "maxLength", "minimum", "minItems", "minLength", "discriminator"),
        *("content", "examples", "externalValue", "flows", "in", "responses", "schema", "scheme"),
        *("delete", "get", "head", "options", "patch", "post", "put", "operationId", "parameters"),
    }
)
_COMMON_WORDS = {
    *("description", "summary", "title"),
    *("contact", "dataValue", "default", "deprecated", "headers", "license", "links", "readOnly"),
    *("serializedValue", "termsOfService", "url", "value", "variables", "version", "writeOnly"),
}


def is_plausible(value: Json) -> bool:
    """Whether it is an object of the specification, or a map or a list of such objects."""
    if not isinstance(value, dict | list):
        return False
    members = value.values() if isinstance(value, dict) else value
    return _is_object(value) or any(map(_is_object, members))


def _is_object(value: Json) -> bool:
    if not isinstance(value, dict):
        return False
    declared = value.get("type")
    return (
        not _SIGNS.isdisjoint(value)
        or isinstance(declared, list)
        or declared in (*TYPES, "file", "basic", "mutualTLS", "openIdConnect")
        or all(key in _COMMON_WORDS or key.startswith("x-") for key in value)
    )
