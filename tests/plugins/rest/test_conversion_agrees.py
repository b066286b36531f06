"""Random OpenAPI 3.0 schemas allow the same values after conversion as their own validator does.

Left out are the places where docs/rest.md says that we are more lenient on purpose.
"""

import json
import random

import pytest
from openapi_schema_validator import OAS30ReadValidator, OAS30WriteValidator

from wirebench_core.schemas.check import Checker
from wirebench_core.workbench import Workbench

NAMES = ("a", "b", "$ref")
HIDDEN = {"readOnly": "id", "writeOnly": "pin"}
SCALARS = (None, True, False, -1, 0, 1, 2, 6, 1.5, "", "a", "ab", "b1")
SCHEMAS = 150


def some(chance, options):
    return dict(chance.sample(sorted(options.items()), chance.randint(0, 2)))


def random_schema(chance, depth, references):
    kinds = ["string", "integer", "number", "boolean"]
    kind = chance.choice(kinds + ["array", "object", "object", "union", "ref"] * (depth > 0))

    def inner():
        return random_schema(chance, depth - 1, references)

    if kind == "ref":
        return {"$ref": chance.choice(references)} if references else {}
    if kind == "union":
        keyword = chance.choice(["allOf", "anyOf", "oneOf", "not"])
        return {keyword: inner() if keyword == "not" else [inner(), inner()]}
    schema = {"type": kind, "nullable": chance.random() < 0.3}
    if kind == "string":
        return schema | some(chance, {"minLength": 1, "pattern": "^a", "enum": ["a", "b1", None]})
    if kind == "array":
        return schema | {"items": inner()} | some(chance, {"minItems": 1, "uniqueItems": True})
    if kind == "object":
        properties = {name: inner() for name in chance.sample(NAMES, 2)}
        schema |= {"properties": properties, "required": list(properties)[: chance.randint(0, 2)]}
        return schema | some(chance, {"additionalProperties": False, "maxProperties": 1})
    exclusive = {
        "exclusiveMinimum": chance.random() < 0.5,
        "exclusiveMaximum": chance.random() < 0.5,
    }
    return schema | exclusive | some(chance, {"minimum": 0, "maximum": 2, "multipleOf": 2})


def random_value(chance, depth):
    roll = chance.random() if depth else 1
    if roll < 0.35:
        names = chance.sample(NAMES, chance.randint(0, 3))
        return {name: random_value(chance, depth - 1) for name in names}
    if roll < 0.5:
        return [random_value(chance, depth - 1) for _ in range(chance.randint(0, 2))]
    return chance.choice(SCALARS)


def random_document(chance):
    schemas, paths, references = {}, {}, []
    for number in range(SCHEMAS):
        schemas[f"S{number}"] = random_schema(chance, 3, references[-5:])
        references.append(f"#/components/schemas/S{number}")
        properties = {name: {flag: True} for flag, name in HIDDEN.items()}
        properties["value"] = {"$ref": references[-1]}
        required = [name for name in properties if chance.random() < 0.3]
        content = {"application/json": {"schema": {"properties": properties, "required": required}}}
        body = {"content": content}
        paths[f"/{number}"] = {"post": {"requestBody": body, "responses": {"200": body}}}
    return {"openapi": "3.0.3", "paths": paths, "components": {"schemas": schemas}}


@pytest.mark.parametrize("seed", [1, 2])
def test_converted_schemas_allow_the_same_values(tmp_path, seed):
    chance = random.Random(seed)
    document = random_document(chance)
    (tmp_path / "random.json").write_text(json.dumps(document))
    _, contract = Workbench().read_contract(str(tmp_path / "random.json"))
    verdicts = []
    for path, item in document["paths"].items():
        operation = contract.operations[f"POST {path}"]
        original = item["post"]["requestBody"]["content"]["application/json"]["schema"]
        for dialect, converted, visible in (
            (OAS30WriteValidator, operation.input["properties"]["body"], "pin"),
            (OAS30ReadValidator, operation.outputs["200"], "id"),
        ):
            judge = dialect({**original, "components": document["components"]})
            checker = Checker(converted, contract.definitions)
            for _ in range(12):
                value = {"value": random_value(chance, 2)} | (
                    {visible: 1} if chance.random() < 0.8 else {}
                )
                verdicts.append(judge.is_valid(value))
                assert (not checker.problems(value)) == verdicts[-1], (path, value)
    assert min(verdicts.count(True), verdicts.count(False)) > 300
