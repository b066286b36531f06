"""Checks the data of a reply against the type of its field."""

from collections.abc import Mapping

from wirebench_core.model.contract import Contract, Operation, Schema
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Problem, Validation
from wirebench_core.schemas.bundle import bundle
from wirebench_core.schemas.check import Checker
from wirebench_core.toolbox.jsontext import Json
from wirebench_graphql.envelope import data_in, fault_in
from wirebench_graphql.types import TYPENAME, ref

NOT_GRAPHQL = "The reply is not GraphQL: it has neither `data` nor `errors`."


def check_reply(contract: Contract, operation: Operation, message: Message) -> Validation:
    data, field = data_in(message), operation.key.partition(".")[2]
    if data is None and fault_in(message):
        return Validation(checked=False, notes=("A reply of errors alone has no data to check.",))
    if data is None:
        problem = Problem(severity="error", code="required", message=NOT_GRAPHQL)
        return Validation(checked=True, problems=(problem,))
    if data and field not in data:
        return Validation(checked=False, notes=(f"The data has '{field}' under another name.",))
    own: Schema = {"properties": {field: operation.outputs["data"]}, "required": [field]}
    schema = {"properties": {"data": own}}
    definitions = _definitions_for(data, schema, contract.definitions)
    problems = Checker(schema, definitions).problems({"data": data})
    if not problems and (alias := _alias_in(data[field], own["properties"][field], contract)):
        note = f"'{alias}' is an alias or no field of its type. Select it by its own name."
        return Validation(checked=False, notes=(note,))
    return Validation(checked=True, problems=tuple(problems))


def _alias_in(value: Json, schema: Schema, contract: Contract) -> str | None:
    """A key of the data that names no field. The reply alone cannot tell what it stands for."""
    pending = [([value], schema)]
    for values, own in pending:
        while any(isinstance(each, list) for each in values):
            values = [it for each in values for it in (each if isinstance(each, list) else [each])]
        objects = [each for each in values if isinstance(each, dict)]
        if objects and (fields := _fields_of(own, contract.definitions)):
            for key in dict.fromkeys(key for each in objects for key in each):
                if key not in fields:
                    return str(key)
                pending.append(([each.get(key) for each in objects], {"anyOf": fields[key]}))
    return None


def _fields_of(schema: Schema, definitions: Mapping[str, Schema]) -> dict[str, list[Schema]]:
    """Those of each type that a value may have. A scalar has none."""
    fields: dict[str, list[Schema]] = {}
    for name in bundle(schema, {}).get("$defs", ()):
        members = definitions[name].get("properties", {}).get(TYPENAME, {}).get("enum", ())
        for member in {name, *members}:
            for key, field in definitions[member].get("properties", {}).items():
                fields.setdefault(key, []).append(field)
    return fields


def _definitions_for(
    data: Json, root: Schema, definitions: Mapping[str, Schema]
) -> dict[str, Schema]:
    """Types with only the fields that the data has: with all, one reaches the whole schema."""
    keys, type_names, values = set[str](), set[str](), [data]
    for value in values:
        if isinstance(value, dict):
            keys.update(value)
            type_names.add(str(value.get(TYPENAME)))
            values += value.values()
        elif isinstance(value, list):
            values += value
    kept: dict[str, Schema] = {}
    pending = [root]
    for referrer in pending:
        for name in bundle(referrer, {}).get("$defs", ()):
            if name not in kept:
                kept[name] = _narrowed(name, definitions[name], keys, type_names)
                pending.append(kept[name])
    return kept


def _narrowed(name: str, schema: Schema, keys: set[str], type_names: set[str]) -> Schema:
    if not (properties := schema.get("properties")):
        return schema
    branches = [
        {"if": {"properties": {TYPENAME: {"const": it}}, "required": [TYPENAME]}, "then": ref(it)}
        for it in properties[TYPENAME]["enum"]
        if it in type_names and it != name
    ]
    present = {key: field for key, field in properties.items() if key in keys}
    return schema | {"properties": present} | ({"allOf": branches} if branches else {})
