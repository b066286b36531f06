"""A message that meets a rule which cannot be checked is not called valid."""

import pytest
from werkzeug import Response

GONE = "{$ref: '#/components/schemas/Gone'}"
LOOP = "{Loop: {$ref: '#/components/schemas/Loop'}}"


@pytest.mark.parametrize("direction", ["request", "response"])
@pytest.mark.parametrize(
    ("schema", "value", "named"),
    [
        ("{pattern: '(?<=a+'}", "x", "(?<=a+"),
        ("{patternProperties: {'(?<=a+': {type: integer}}}", {"k": "x"}, "(?<=a+"),
        (GONE, 1, "Gone"),
        (f"{{type: array, items: {GONE}}}", [1], "Gone"),
        (f"{{properties: {GONE}}}", {"k": 1}, "Gone"),
        ("{$ref: '#/components/schemas/Loop'}", 1, "Loop"),
        ("{maxLength: many}", "x", "maxLength"),
        ("string", 1, "must be an object"),
    ],
)
def test_only_a_message_that_meets_the_rule_is_not_checked(api, schema, value, named, direction):
    api.posting(f"{{properties: {{a: {schema}, n: {{type: integer}}}}}}", schemas=LOOP)
    met = api.validated({"a": value}, "--direction", direction)
    assert (met["checked"], met["contract"]) == (False, "not-checked")
    assert named in met["notes"][0]
    apart = api.validated({"n": 1}, "--direction", direction)
    assert (apart["checked"], apart["contract"], apart["notes"]) == (True, "ok", [])
    assert api.problems({"a": value, "n": "x"}, "--direction", direction) == [("type", "/n")]


@pytest.mark.parametrize(
    "response",
    [
        f"content: {{application/json: {{schema: {GONE}}}}}",
        "content: {application/json: {schema: {}}}, headers: {X-Id: {schema: {pattern: '(?<=a+'}}}",
        f"content: {{application/json: {{schema: {{}}}}}}, headers: {{X-Id: {GONE}}}",
    ],
)
def test_the_schema_assertion_errors_and_a_call_says_why(api, response):
    api.load(f"paths: {{/x: {{post: {{operationId: it, responses: {{200: {{{response}}}}}}}}}}}")
    api.server.reply = Response("{}", headers={"X-Id": "1"}, content_type="application/json")
    assert "not checked" in api.call()["notes"][0]
    (file,) = api.cli.project.glob("apis/Api/**/it.request.yaml")
    file.write_text(file.read_text() + "assertions: [{type: schema}]\n")
    (checked,) = api.cli("send", "it", "--json").json["assertions"]
    assert (checked["outcome"], checked["code"]) == ("errored", "not-checked")
