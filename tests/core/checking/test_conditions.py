"""Each key of a condition, alone and under `not`, as `send` judges it."""

from decimal import Decimal

import pytest
from msgspec import UNSET

from tests.support.stubs import ITEM, Stub
from wirebench_core.checking.expectation import Expectation
from wirebench_core.errors import WirebenchError

ORDER = """{"id": 7, "big": 9007199254740993, "price": 19.90, "code": "007", "gift": null,
"at": "2030-01-31T09:30:00.000000002+01:00", "note": "green tea", "tags": ["new", 5], "paid": true,
"lines": [{"sku": "A", "n": 1}, {"sku": "B", "n": 2.0}], "token": "s3cret-value-1"}"""
XML = '<o xmlns="urn:o"><n>007</n><n>12</n><at>2030-01-31</at></o>'
PAGE = "<!DOCTYPE html><title>Shop</title><h1>\n  Café &amp; tea\n</h1><ul><li>a<li>b</ul><p @x=1>"
HEADERS = [("X-Left", "10"), ("X-Left", "3"), ("Expires", "Thu, 31 Jan 2030 09:30:00 GMT")]
OPPOSITE = {"passed": "failed", "failed": "passed", "errored": "errored"}

ON_JSON = [
    ("match, expression: $.note, contains: tea", "passed"),
    ("match, expression: $.note, contains: Tea", "failed"),
    ("match, expression: $.note, contains: ''", "errored"),
    ("match, expression: $.tags, contains: 5.0", "passed"),
    ("match, expression: $.tags, contains: ne", "failed"),
    ("match, expression: $.lines, contains: {n: 2, sku: B}", "passed"),
    ("match, expression: $.lines, contains: {sku: B}", "failed"),
    ("match, expression: '$.lines[0]', contains: {sku: A}", "passed"),
    ("match, expression: $.big, greaterThan: 9007199254740992", "passed"),
    ("match, expression: $.price, greaterThan: 19.9", "failed"),
    ("match, expression: $.price, atLeast: 19.9, lessThan: 100", "passed"),
    ("match, expression: $.price, atMost: 19.899999999999999999", "failed"),
    ("match, expression: $.at, greaterThan: '2030-01-31T08:30:00.000000001Z'", "passed"),
    ("match, expression: $.at, atLeast: '2030-01-31T09:00Z'", "failed"),
    ("match, expression: $.at, lessThan: 2030-02-01", "passed"),
    ("match, expression: $.at, lessThan: 5", "errored"),
    ("match, expression: $.gift, atLeast: 0", "errored"),
    ("match, expression: $.paid, atLeast: 0", "errored"),
    ("match, expression: $.id, atLeast: '${wanted}'", "errored"),
    ("match, expression: $.code, oneOf: [1, 007]", "passed"),
    ("match, expression: $.code, oneOf: [7, x]", "failed"),
    ("match, expression: $.gift, oneOf: [x, null]", "passed"),
    ("match, expression: $.gift, is: null", "passed"),
    ("match, expression: $.code, is: number", "failed"),
    ("match, expression: $.paid, is: integer", "failed"),
    ("match, expression: $.price, is: integer", "failed"),
    ("match, expression: '$.lines[*].n', is: integer", "passed"),
    ("match, expression: $.lines, is: array", "passed"),
    ("match, expression: '$.lines[*]', count: 2", "passed"),
    ("match, expression: $.lines, count: 3", "failed"),
    ("match, expression: $.other, count: 0", "passed"),
    ("match, expression: $.other, exists: true", "failed"),
    ("match, expression: '$.lines[1]', equals: {n: 2, sku: B}", "passed"),
    ("""match, expression: '$.lines[1]', equals: '{"n": 2, "sku": "B"}'""", "passed"),
    ("match, expression: '$.lines[0]', equals: {n: true, sku: A}", "failed"),
    ("match, expression: '$.lines[0]', equals: {n: '1', sku: A}", "failed"),
    ("match, expression: '$.lines[0]', equals: {n: '${one}', sku: A}", "passed"),
    ("match, expression: $.tags, equals: [5, new]", "failed"),
    ("match, expression: //h1, language: html, exists: false", "errored"),
    ("body, contains: green tea", "passed"),
    ("body, matches: ^green", "failed"),
    ("body, equals: {id: 7}", "failed"),
    ("body, is: object", "passed"),
    ("header, header: X-Left, greaterThan: 2", "passed"),
    ("header, header: X-Left, count: 2", "passed"),
    ("header, header: Expires, lessThan: 2030-01-31", "failed"),
    ("status, lessThan: 300", "passed"),
    ("status, oneOf: [404, 5xx]", "failed"),
    ("sla, maxMs: 60000", "passed"),
    ("schema", "errored"),
    ("schema, schema: {required: [id], properties: {price: {multipleOf: 0.01}}}", "passed"),
    ("schema, schema: {properties: {id: {$ref: '#/$defs/a'}}, $defs: {a: {maximum: 6}}}", "failed"),
]
ON_XML = [
    ("match, expression: '//*:n', atLeast: 7", "passed"),
    ("match, expression: '//*:n', is: integer", "passed"),
    ("match, expression: '//*:n', count: 2", "passed"),
    ("match, expression: '//*:at', greaterThan: 2030-01-31", "failed"),
    ("match, expression: 'count(//*:n)', count: 1", "errored"),
    ("match, expression: //n, count: 0", "errored"),
    ("schema, schema: {type: object}", "errored"),
]
ON_HTML = [
    ("match, language: html, expression: //h1, equals: Café & tea", "passed"),
    ("match, language: html, expression: //li, count: 2", "passed"),
    ("match, language: html, expression: \"string-join(//li, '+')\", equals: a+b", "passed"),
    ("match, language: html, expression: //p/@id, exists: true", "failed"),
    ("match, expression: //h1, exists: true", "errored"),
]


@pytest.fixture
def stub(cli, serve):
    stub = Stub(cli, serve)
    cli.write({"wirebench.yaml": "properties: {one: '1', wanted: tea}"})
    stub.answer(ORDER, headers=HEADERS)
    return stub


def judged(stub, *assertions):
    stub.request("assertions:\n" + "".join(f"- {{type: {each}}}\n" for each in assertions))
    return stub.send().json["assertions"]


@pytest.mark.parametrize(
    ("body", "media_type", "cases"),
    [(ORDER, "application/json", ON_JSON), (XML, "text/xml", ON_XML), (PAGE, "text/html", ON_HTML)],
    ids=["json", "xml", "html"],
)
def test_each_condition_and_its_negation(stub, body, media_type, cases):
    stub.answer(body, media_type, headers=HEADERS)
    cases = cases + [(f"{keys}, not: true", OPPOSITE[outcome]) for keys, outcome in cases]
    results = judged(stub, *(keys for keys, _ in cases))
    assert [
        (keys, each["outcome"]) for (keys, _), each in zip(cases, results, strict=True)
    ] == cases


def test_under_not_there_must_be_a_result_and_none_may_meet_the_condition(stub):
    results = judged(
        stub,
        "match, expression: '$.lines[*].sku', equals: B, not: true",
        "match, expression: '$.lines[*].sku', equals: B, not: true, which: any",
        "match, expression: $.typo, equals: B, not: true",
        "header, header: X-Left, equals: 3, not: true",
    )
    assert {each["outcome"] for each in results} == {"failed"}
    assert (results[0]["expected"], results[0]["actual"]) == ("not B", "B")


@pytest.mark.parametrize(
    ("assertion", "green_for"),
    [
        ("status, equals: 404, not: true", []),
        ("status, equals: 2xx, not: true", [404]),
        ("status, atLeast: 200", []),
        ("status, atLeast: 400", [404]),
        ("status, lessThan: 500", [404]),
        ("status, atLeast: 500", [500]),
        ("status, oneOf: [404, 500]", [404, 500]),
        ("match, expression: $.note, equals: x, not: true", []),
        ("match, expression: $.other, exists: true, not: true", []),
        ("match, expression: $.other, count: 0", []),
        ("match, expression: $.id, atLeast: 0", []),
        ("match, expression: $.note, is: string", []),
        ("match, expression: $.note, contains: tea", [404, 500]),
        ("body, contains: tea", []),
        ("schema, schema: {type: object}", []),
        ("sla, maxMs: 0, not: true", []),
    ],
)
def test_only_an_assertion_that_aims_at_a_failure_expects_it(stub, assertion, green_for):
    stub.request(f"assertions: [{{type: {assertion}}}]")
    for status in (404, 500):
        stub.answer(ORDER, status=status)
        assert stub.send().code == (0 if status in green_for else 1), status


@pytest.mark.parametrize(
    ("assertion", "said"),
    [
        ("match, expression: $.a, greaterThan: soon", "no number"),
        ("match, expression: $.a, greaterThan: 1, atLeast: 2", "exactly one"),
        ("match, expression: $.a, oneOf: []", "at least one"),
        ("match, expression: $.a, count: -1", "whole number"),
        ("match, expression: $.a, is: text", "Expected one of"),
        ("body, not: true", "exactly one"),
        ("schema, schema: {}", "empty"),
        ("schema, schema: {type: text}", "no JSON Schema"),
        ("schema, schema: {$ref: other.json}", "no JSON Schema"),
        ("schema, schema: {items: {requird: [id]}}", "Did you mean 'required'"),
    ],
)
def test_a_wrong_condition_is_refused_with_its_line(stub, assertion, said):
    stub.request(f"assertions:\n- {{type: {assertion}}}")
    ran = stub.cli("send", ITEM)
    assert (ran.code, stub.received) == (2, [])
    assert "line 3" in ran.err
    assert said in ran.err


def test_a_failure_shows_no_credential(stub):
    results = judged(
        stub,
        "body, contains: coffee",
        "match, expression: $.token, atLeast: 1",
        "match, expression: $, equals: {id: 7}",
        "schema, schema: {properties: {token: {type: integer}}}",
    )
    assert "s3cret" not in str(results)
    assert "green tea" in results[0]["actual"]


def test_a_failed_assertion_names_its_file_and_line(stub):
    passed, failed = judged(stub, "status, equals: 200", "status, equals: 404")
    assert ("line" in passed, failed["line"]) == (False, 4)
    assert failed["file"].startswith("apis/")
    for command in (("send", ITEM), ("run", ".")):
        assert f"at {failed['file']}:4" in stub.cli(*command).out


def test_a_condition_decides_on_a_plain_value():
    assert Expectation(greater_than="1").holds_for(Decimal("1.5"))
    assert Expectation(count="2").holds_for(["a", "b"])
    assert Expectation(is_="null").holds_for(None)
    assert Expectation(equals="a", inverted=True).holds_for(UNSET)
    assert not Expectation(contains="a").holds_for(["ab"])
    with pytest.raises(WirebenchError, match="no number"):
        Expectation(at_least="1", inverted=True).holds_for("many")
