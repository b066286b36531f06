"""The keywords of one schema that hold no other schema, respelled for JSON Schema 2020-12."""

from decimal import Decimal

from wirebench_core.model.contract import Schema
from wirebench_core.schemas import patterns
from wirebench_core.schemas.keywords import (
    ANNOTATIONS,
    ANY_CASE,
    CREDENTIAL,
    LOWER_BOUNDS,
    OVERLAPPING,
    TYPES,
    UNCHECKED,
    UPPER_BOUNDS,
    declared_types,
    is_of_type,
    well_formed,
)
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_rest.codecs.shapes import is_bytes
from wirebench_rest.openapi.documents import Documents, Node
from wirebench_rest.wire import kind_of

NOTES = (ANNOTATIONS - {"examples", ANY_CASE, CREDENTIAL, OVERLAPPING}) | {"xml"}
"""What describes a value without limiting it."""

_NUMBERS = frozenset({*LOWER_BOUNDS, *UPPER_BOUNDS, "multipleOf"})
_OF_ANY_TYPE = {"const", "enum", "format", "type"}
_LIMITS = _NUMBERS | _OF_ANY_TYPE | {"dependentRequired", "pattern", "required", "uniqueItems"}
_KEPT = NOTES | _LIMITS
_TYPE_NAMES = {
    **{name: name for name in TYPES},
    **dict.fromkeys(("int", "int32", "int64", "long"), "integer"),
    **dict.fromkeys(("decimal", "double", "float"), "number"),
    **dict.fromkeys(("date", "datetime", "date-time", "file", "str", "text", "uuid"), "string"),
    "bool": "boolean",
}
_OF_BASE64 = ("const", "default", "enum", "maxLength", "minLength", "pattern")


def plain_keywords(documents: Documents, node: Node) -> Schema:
    """What can be used of a schema's own keywords. The rest is reported and left out."""
    given = {key: value for key, value in node.value.items() if key in _KEPT}
    if not _NUMBERS.isdisjoint(given):
        _respell_numbers(given)
    if "type" in given and given["type"] not in TYPES:
        _respell_type(documents, node, given)
    if isinstance(given.get("required"), list):
        given["required"] = list(dict.fromkeys(node.texts("required")))
    elif "in" in node:
        given.pop("required", None)  # A Swagger parameter is its own schema.
    schema = well_formed(given)
    if len(schema) < len(given):
        _report_malformed(documents, node, schema, given.keys() - schema.keys())
        if isinstance(given.get("xml"), dict):
            schema["xml"] = {
                key: value
                for key, value in given["xml"].items()
                if isinstance(value, bool if key in ("attribute", "wrapped", "x-text") else str)
            }
    if (pattern := schema.pop("pattern", None)) is not None:
        if (spelling := usable_pattern(documents, node["pattern"], pattern)) is None:
            mark_unchecked(schema, patterns.why_unchecked(pattern), "string")
        else:
            schema["pattern"] = spelling
    if schema.get("format") == "file" and schema.get("type") != "array":
        schema.update(type="string", format="binary")
    if "enum" in schema:
        _fit_enum(documents, node, schema)
    if "format" in schema or "contentMediaType" in schema:
        _mark_bytes(schema)
    return schema


def bytes_schema() -> Schema:
    return {"type": "string", "format": "binary", "contentEncoding": "base64"}


def mark_unchecked(schema: Schema, why: str, about_type: str = "") -> Schema:
    """Record a rule that the schema has lost, so that no value which meets it is called valid."""
    schema.setdefault(UNCHECKED, {})[why] = about_type
    return schema


def usable_pattern(documents: Documents, node: Node, pattern: str) -> str | None:
    spelling = patterns.usable(pattern)
    if spelling is None:
        documents.report("unsupported-pattern", patterns.why_unchecked(pattern), node)
    return spelling


def _report_malformed(documents: Documents, node: Node, schema: Schema, keywords: set[str]) -> None:
    for keyword in sorted(keywords & _LIMITS):
        written = jsontext.dump(node.get(keyword))[:80]
        message = f"'{keyword}' cannot be {written}, so it is ignored."
        documents.report("invalid-schema", message, node[keyword])
        # A property's `required: true` is an older draft's, and holds for any value that is there.
        if keyword != "required" or not isinstance(node.get(keyword), bool):
            mark_unchecked(schema, message)


def _respell_numbers(given: JsonObject) -> None:
    for keyword in _NUMBERS.intersection(given):
        value = _unquoted(given[keyword])
        is_count = keyword.endswith(("Length", "Items", "Properties", "Contains"))
        if is_count and isinstance(value, Decimal) and abs(value) < 2**63 and value == int(value):
            value = int(value)
        given[keyword] = value
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(given.get(exclusive), bool) and given.pop(exclusive) and bound in given:
            given[exclusive] = given.pop(bound)


def _unquoted(value: Json) -> Json:
    return jsontext.parse_or_text(value) if isinstance(value, str) else value


def _respell_type(documents: Documents, node: Node, given: JsonObject) -> None:
    declared = given["type"]
    names = declared if isinstance(declared, list) else [declared]
    # An unquoted `null` in a YAML list of types is no string.
    spelled = ["null" if name is None and len(names) > 1 else str(name) for name in names]
    known = [_TYPE_NAMES.get(name.lower()) for name in spelled]
    if None in known or not known:
        return
    if declared == "file":
        given["format"] = "binary"
    elif known != spelled:
        message = f"'{declared}' is not a type. It is read as '{known[0]}'."
        documents.report("invalid-schema", message, node["type"])
    given["type"] = known[0] if len(known) == 1 else list(dict.fromkeys(known))


def _fit_enum(documents: Documents, node: Node, schema: Schema) -> None:
    """An enum that shares no value with its type would refuse everything."""
    types = set(declared_types(schema) or TYPES)
    values = schema["enum"]
    if values and (values == [None] or any(is_of_type(value, types) for value in values)):
        return
    if types == {"array"} and node["items"].value == {"type": "string"} and values:
        schema["items"] = {"enum": node.texts("enum")}
        del schema["enum"]
        documents.report("invalid-schema", "The list's enum is applied to its items.", node)
        return
    if "string" in types:
        retyped = [jsontext.dump(value) for value in values]
    else:
        retyped = [value for value in map(_unquoted, values) if is_of_type(value, types)]
    if retyped:
        schema["enum"] = retyped
    else:
        del schema["enum"]
    outcome = "its values are converted" if retyped else "it is ignored"
    documents.report("invalid-schema", f"The enum has no value of its type, so {outcome}.", node)


def _mark_bytes(schema: Schema) -> None:
    if schema.get("format") in ("byte", "base64"):
        schema.setdefault("contentEncoding", "base64")
    elif is_bytes(schema) or (
        schema.get("contentEncoding", "binary") == "binary"
        and "contentMediaType" in schema
        and kind_of(schema["contentMediaType"]) == "binary"
    ):
        if "string" not in (declared_types(schema) or ["string"]):
            schema.pop("format", None)
            return
        schema.update(bytes_schema(), type=schema.get("type", "string"))
        # These speak of the bytes, and would be applied to their base64.
        for keyword in _OF_BASE64:
            schema.pop(keyword, None)
