"""Checks a document's schemas, and their examples, with openapi-schema-validator."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from jsonschema.exceptions import SchemaError, ValidationError
from jsonschema.validators import extend
from openapi_schema_validator import OAS30Validator, OAS31Validator, OAS32Validator

from wirebench_core.model.contract import Schema
from wirebench_core.schemas import patterns
from wirebench_core.toolbox.jsontext import Json
from wirebench_rest.linting.wording import descend, nearest, sentence
from wirebench_rest.openapi.documents import Documents, Node
from wirebench_rest.openapi.schemas import Example


def check_schemas(documents: Documents, nodes: Iterable[Node]) -> None:
    dialect = OAS31Validator if documents.version < "3.2" else OAS32Validator
    dialect = dialect if documents.is_json_schema else OAS30Validator
    for node in {id(node.value): node for node in nodes}.values():
        is_file = documents.is_swagger and node.get("type") == "file"
        try:
            # With no format checker, Python's `re` does not check patterns meant for ECMA-262.
            dialect.check_schema({} if is_file else node.value, format_checker=None)
        except SchemaError as found:
            error = nearest(found)  # type: ignore[arg-type]
            place = descend(documents, node, error.absolute_path)
            documents.report("invalid-schema", sentence(error), place)
        except RecursionError:
            documents.report("invalid-schema", "This schema is nested too deeply to check.", node)


def check_examples(
    documents: Documents, examples: Iterable[Example], definitions: Mapping[str, Schema]
) -> None:
    """Check examples against the converted schemas, as messages are."""
    dialect = extend(OAS32Validator, {"pattern": _pattern})  # type: ignore[no-untyped-call]
    validator = dialect({"$defs": definitions})
    for example in examples:
        try:
            found = next(validator.descend(example.value, example.schema), None)
        except RecursionError:
            continue
        if found is not None:
            error = nearest(found)
            is_as_written = isinstance(example.given.value, dict | list)
            place = example.given
            for step in error.absolute_path if is_as_written else ():
                place = place.items()[step] if isinstance(step, int) else place[step]
            documents.report("invalid-example", sentence(error), place)


def _pattern(
    _validator: Any, pattern: str, value: Json, _schema: Schema
) -> Iterator[ValidationError]:
    """Check `pattern` with the regex engine that `validate` uses, which has a time limit."""
    if isinstance(value, str) and not patterns.matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")
