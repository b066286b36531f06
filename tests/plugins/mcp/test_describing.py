"""`describe` on schemas of any size."""

import json

import pytest
from jsonschema import Draft202012Validator

LIMIT = 3000


@pytest.fixture
def chain(cli):
    """`POST /linked` reaches 40 definitions in a row, and `POST /inline` is as large alone."""

    def fields(number):
        return {f"field{number}_{each}": {"type": "string"} for each in range(10)}

    def link(number):
        return {"$ref": f"#/components/schemas/Link{number % 40}"}

    def posting(schema):
        content = {"content": {"application/json": {"schema": schema}}}
        return {"post": {"requestBody": content, "responses": {"200": content}}}

    schemas = {
        f"Link{number}": {"properties": {**fields(number), "next": link(number + 1)}}
        for number in range(40)
    }
    inline = {
        "properties": {f"group{number}": {"properties": fields(number)} for number in range(40)}
    }
    document = {
        "openapi": "3.1.0",
        "info": {"title": "Chain", "version": "1"},
        "paths": {"/linked": posting(link(0)), "/inline": posting(inline)},
        "components": {"schemas": schemas},
    }
    cli.write({"chain.json": json.dumps(document)})
    cli.json("import", "chain.json")


def described(agent, operation, **more):
    found = agent.call("describe", operation=f"Chain/POST /{operation}", **more)
    assert len(json.dumps(found, separators=(",", ":"))) <= LIMIT
    for key in found.keys() & {"inputSchema", "outputSchema", "schema"}:
        Draft202012Validator.check_schema(found[key])
    return found


def test_what_fits_is_whole(chain, cli, start):
    found = start().call("describe", operation="Chain/POST /linked", output=True)
    whole = cli.json("call", "Chain/POST /linked", "--schema")
    assert found["inputSchema"]["$defs"] == whole["$defs"]
    assert found["inputSchema"]["properties"].keys() == whole["properties"].keys()
    assert len(found["outputSchema"]["$defs"]) == 40
    assert "truncated" not in found


def test_the_result_is_only_outlined_unless_asked_for(chain, start):
    agent = start()
    found = agent.call("describe", operation="Chain/POST /linked")
    assert "outputSchema" not in found
    assert found["resultOutline"].startswith("{field0_0: string, ")
    assert "next: {field1_0: string, " in found["resultOutline"]
    cut = start("--max-result", 800).call("describe", operation="Chain/POST /inline")
    assert cut["resultOutline"].startswith("{group0: {...}, group1: {...}, ")
    assert cut["resultOutline"].endswith(", ...")


def test_a_bound_that_a_double_cannot_hold_leaves_the_schema_valid(cli, start):
    long = {"type": "integer", "minimum": -(2**63), "maximum": 2**63 - 1, "multipleOf": 2}
    body = {"content": {"application/json": {"schema": {"properties": {"default": long}}}}}
    paths = {"/a": {"post": {"requestBody": body, "responses": {"200": body}}}}
    cli.write({"a.json": json.dumps({"openapi": "3.1.0", "paths": paths})})
    cli.json("import", "a.json", "--name", "Chain")
    found = described(start(), "a", output=True)
    assert found["outputSchema"]["properties"]["default"] == {
        "type": "integer",
        "multipleOf": 2,
        "$comment": "minimum: -9223372036854775808, maximum: 9223372036854775807",
    }


def test_the_nearest_definitions_come_first_and_the_rest_on_request(chain, start):
    agent = start("--max-result", LIMIT)
    found = described(agent, "linked")
    assert found["truncated"]
    assert "`part`" in found["notes"][0]
    *shown, (name, stand_in) = found["inputSchema"]["$defs"].items()
    assert len(shown) >= 3
    assert stand_in == {"$comment": "left out"}
    for part in (name, f"#/$defs/{name}", f"/inputSchema/$defs/{name}"):
        assert (
            f"field{len(shown)}_0" in described(agent, "linked", part=part)["schema"]["properties"]
        )


def test_a_schema_too_large_in_itself_is_outlined_and_read_by_pointer(chain, start):
    agent = start("--max-result", LIMIT)
    outline = described(agent, "inline")["inputSchema"]
    assert "group0" in outline["properties"]["body"]["properties"]
    part = described(agent, "inline", part="/inputSchema/properties/body/properties/group39")
    assert (len(part["schema"]["properties"]), "truncated" in part) == (10, False)
    through = "/outputSchema/properties/next/properties/field1_0"
    assert described(agent, "linked", part=through)["schema"] == {"type": "string"}


def test_a_wrong_part_gets_near_names(chain, start):
    refusal = start().refusal(
        "describe", operation="Chain/POST /linked", part="inputSchema/propertes"
    )
    assert (refusal["code"], "'properties'" in refusal["message"]) == ("invalid-input", True)
