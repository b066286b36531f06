"""Checks a value against a JSON Schema that a person wrote into an assertion."""

from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from wirebench_core import limits
from wirebench_core.errors import UsageError, near_names
from wirebench_core.model.findings import Problem
from wirebench_core.schemas.formats import STRING_CHECKS
from wirebench_core.schemas.keywords import Subschema, map_subschemas
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject

if TYPE_CHECKING:
    from jsonschema_rs import Validator

__all__ = ["problems", "require_sound"]

_KEYWORDS = """
    additionalItems additionalProperties allOf anyOf const contains contentEncoding contentMediaType
    contentSchema default definitions dependencies dependentRequired dependentSchemas deprecated
    description else enum example examples exclusiveMaximum exclusiveMinimum format id if items
    maxContains maxItems maxLength maxProperties maximum minContains minItems minLength
    minProperties minimum multipleOf not nullable oneOf pattern patternProperties prefixItems
    properties propertyNames readOnly required then title type unevaluatedItems
    unevaluatedProperties uniqueItems writeOnly
"""
_FORMATS = """
    date date-time hostname idn-email idn-hostname ipv4 ipv6 iri iri-reference json-pointer
    relative-json-pointer uri-template uuid
"""
_SLIP_SIMILARITY = 0.8


def require_sound(schema: JsonObject) -> None:
    """For a `__post_init__`. JSON Schema passes over a mistyped keyword, and so checks less."""
    if not schema:
        raise ValueError("The schema is empty, so anything would fit it")
    _validator(jsontext.dump(schema))
    _refuse_unknown_keywords(schema)


def problems(schema: JsonObject, value: Json) -> list[Problem]:
    try:
        errors = list(islice(_validator(jsontext.dump(schema)).iter_errors(value), limits.PROBLEMS))
    except (ValueError, RecursionError) as error:
        raise UsageError("not-checked", f"The response cannot be checked: {error}.") from None
    return [
        Problem(
            severity="error",
            code="schema",
            message=error.message,
            path=jsontext.pointer(error.instance_path),
        )
        for error in errors
    ]


@lru_cache(maxsize=256)
def _validator(schema: str) -> "Validator":
    import jsonschema_rs

    try:
        return jsonschema_rs.validator_for(
            jsontext.parse(schema),
            offline=True,
            validate_formats=True,
            formats=STRING_CHECKS,
            mask="The value",
        )
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise ValueError(f"This is no JSON Schema: {str(error).splitlines()[0]}") from None


def _refuse_unknown_keywords(schema: Subschema) -> Subschema:
    if not isinstance(schema, dict):
        return schema
    known = _KEYWORDS.split()
    for keyword in schema:
        if keyword not in known and not keyword.startswith(("$", "x-")):
            hint = near_names(keyword, known) or " A field's name goes under 'properties'."
            raise ValueError(f"JSON Schema has no keyword '{keyword}'.{hint}")
    formats, named = {*STRING_CHECKS, *_FORMATS.split()}, schema.get("format")
    is_unknown = isinstance(named, str) and named not in formats
    if is_unknown and (hint := near_names(str(named), formats, _SLIP_SIMILARITY)):
        raise ValueError(f"There is no format '{named}', so it would not be checked.{hint}")
    return map_subschemas(schema, _refuse_unknown_keywords)
