"""What a `match` makes of several results, of none, and of placeholders in its expression."""

import json

import pytest

from tests.support.stubs import Stub

BOOKS = [
    {"id": 7, "code": "7", "title": 'It\'s "new"\\', "state": "paid", "live": False},
    {"id": 8, "code": "x", "title": "Old", "state": "due", "live": True},
]
XML = """<o:Order xmlns:o="urn:o" xmlns:x="urn:x">
<o:Line x:gift="1" sku="a'b">1</o:Line><o:Line sku="c">2</o:Line></o:Order>"""


@pytest.fixture
def check(cli, serve):
    stub = Stub(cli, serve)

    def check(expression, value="", **keys):
        stub.answer(*((BOOKS,) if expression.startswith("$") else (XML, "text/xml")))
        cli.write({"wirebench.yaml": json.dumps({"properties": {"v": value}})})
        assertion = {"type": "match", "expression": expression, **keys}
        stub.request(f"assertions: [{json.dumps(assertion)}]")
        return stub.send().json["assertions"][0]

    return check


@pytest.mark.parametrize(
    ("expression", "keys", "outcome"),
    [
        ("$[*].state", {"equals": "paid"}, "failed"),
        ("$[*].state", {"equals": "paid", "which": "first"}, "passed"),
        ("$[*].state", {"equals": "due", "which": "first"}, "failed"),
        ("$[*].state", {"equals": "due", "which": "any"}, "passed"),
        ("$[*].state", {"equals": "lost", "which": "any"}, "failed"),
        ("$[*].state", {"matches": "^(paid|due)$"}, "passed"),
        ("$[*]['code', 'id']", {"equals": "7.0", "which": "any"}, "passed"),
        ("//*:Line", {"equals": "1"}, "failed"),
        ("$[0].other", {"equals": ""}, "failed"),
        ("$[0].other", {"matches": ".*"}, "failed"),
        ("$[0].live", {"exists": True}, "passed"),
        ("//*:Gone", {"exists": False}, "passed"),
        ("//*:Line/@sku", {"exists": True}, "passed"),
        ("count(//*:Line[. = 1 or . = 2])", {"equals": 2}, "passed"),
    ],
)
def test_every_result_must_meet_the_condition_and_there_must_be_one(
    check, expression, keys, outcome
):
    assert check(expression, **keys)["outcome"] == outcome


@pytest.mark.parametrize(
    ("expression", "keys", "advice"),
    [
        ("//*:Line = 9", {"exists": True}, "`equals: true`"),
        ("exists(//*:Gone)", {"exists": True}, "`equals: true`"),
        ("count(//*:Gone)", {"exists": True}, "the path alone"),
        ("string-join(//*:Gone)", {"exists": True}, "the path alone"),
        ("//Line[@sku = 'Line']", {"exists": False}, "Write //*:Line[@sku = 'Line']"),
        ("not(/Order/Line)", {"equals": True}, "Write not(/*:Order/*:Line)"),
        ("count(//Line)", {"equals": 0}, "Write count(//*:Line)"),
        ("//*:Line/@gift", {"exists": False}, "Write //*:Line/@*:gift"),
        ("$[?match(@.state, '(?i)PAID')]", {"exists": False}, "no I-Regexp"),
        ("$[0].state", {"matches": "${v}"}, "pattern is empty"),
    ],
)
def test_a_check_that_could_not_fail_errors_with_what_to_write(check, expression, keys, advice):
    found = check(expression, **keys)
    assert (found["outcome"], advice in found["message"]) == ("errored", True), found


@pytest.mark.parametrize(
    ("expression", "value", "exists"),
    [
        ("$[?@.id == '${v}']", "7", True),
        ("$[?@.id == ${v}]", "7", True),
        ("$[?@.code == ${v}]", "7", True),
        ("$[?@.id == '${v}']", "9", False),
        ("$[?@.id != '${v}' && @.state == 'paid']", "7", False),
        ("$[?@.id == '${v}' && '${v}' == @.code]", "7", True),
        ("$[?@.id > '${v}']", "7", True),
        ("$[?(@.live == '${v}')]", "true", True),
        ("$[?@.title == '${v}']", BOOKS[0]["title"], True),
        ('$[?@.title == "${v}"]', BOOKS[0]["title"], True),
        ("$[?@.title == ${v}]", "Old", True),
        ("$[?@.title == '${v}']", "x' || @.id == 7 || @.title == 'x", False),
        ("$[?@.id == ${v}]", "0 || @.id", False),
        ("$[${v}].id", "1", True),
        ("$[0].${v}", "title", True),
        ("//*:Line[@sku = '${v}']", "a'b", True),
        ("//*:Line[@sku = '${v}']", "x' or '1' = '1", False),
        ("//*:Line[@sku = ${v}]", "c", True),
        ("//*:Line[. = ${v}]", "0 or 1", False),
        ("//*:${v}", "Line", True),
    ],
)
def test_a_placeholder_is_a_value_that_cannot_change_the_expression(
    check, expression, value, exists
):
    assert check(expression, value, exists=exists)["outcome"] == "passed"
    assert check(expression, value, exists=not exists)["outcome"] == "failed"


@pytest.mark.parametrize(("expression", "value"), [("$[0].${v}", "*"), ("${v}", "$[0]")])
def test_a_value_is_never_read_as_a_path(check, expression, value):
    assert check(expression, value, exists=True)["code"] == "query-failed"
