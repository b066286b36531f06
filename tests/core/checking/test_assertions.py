import pytest

from tests.support.stubs import ITEM, Stub
from wirebench_core.checking.expectation import Expectation

ORDER = '{"name": "tea", "price": 19.90, "code": "007", "paid": true, "gift": null, "token": "a-1"}'


@pytest.fixture
def stub(cli, serve):
    stub = Stub(cli, serve)
    stub.answer(ORDER, status=201, headers=[("X-Tag", "one"), ("X-Tag", "two")])
    return stub


@pytest.mark.parametrize(
    ("body", "code"), [('{"rows": [1, 2', 1), ("<br>Warning: {}", 1), ('{"a": 1}', 0), ("OK", 0)]
)
def test_with_no_assertion_a_reply_that_is_broken_json_fails(stub, body, code):
    stub.answer(body)
    assert stub.cli("run", ".").code == code


def judged(stub, *assertions):
    stub.request("assertions:\n" + "".join(f"- {{{each}}}\n" for each in assertions))
    ran = stub.send()
    return ran.code, ran.json["assertions"]


def test_assertions_that_hold_pass(stub):
    code, results = judged(
        stub,
        "type: status, equals: 201",
        "type: status, equals: 2xx",
        "type: status, equals: [404, CREATED]",
        "type: header, header: x-TAG, equals: one",
        "type: header, header: Content-Type, matches: json$",
        "type: header, header: X-Other, exists: false",
        "type: match, language: jsonpath, expression: $.name, equals: '${wanted}'",
        "type: match, expression: $.price, equals: 19.9",
        "type: match, expression: $.code, equals: 007",
        "type: match, expression: $.paid, equals: true",
        "type: match, expression: $.gift, equals: 'null'",
        "type: match, expression: $.gift, exists: true",
        "type: match, expression: $.other, exists: false",
        "type: sla, maxMs: 60000",
    )
    assert [each for each in results if each["outcome"] != "passed"] == []
    assert (code, len(results)) == (0, 14)


def test_every_assertion_is_evaluated_after_one_fails(stub):
    code, results = judged(
        stub,
        "type: status, equals: [200, 4xx], name: It is found",
        "type: header, header: X-Tag, equals: two",
        "type: header, header: X-Other, equals: ''",
        "type: match, expression: $.code, equals: 7",
        "type: match, expression: $.paid, equals: 1",
        "type: match, expression: $.name, matches: ^c",
        "type: match, expression: $.other, exists: true",
        "type: sla, maxMs: 0",
    )
    assert (code, {each["outcome"] for each in results}) == (1, {"failed"})
    assert results[0]["label"] == "It is found"
    assert [(each["expected"], each.get("actual")) for each in results[:-1]] == [
        ("200 or 4xx", "201"),
        ("two", "one"),
        ("", None),
        ("7", "007"),
        ("1", "true"),
        ("/^c/", "tea"),
        ("present", None),
    ]


@pytest.mark.parametrize(
    ("assertion", "cause"),
    [
        ("type: callback, catchUrl: /hook, withinMs: 10", "unsupported-feature"),
        ("type: schema", "operation-not-found"),
        ("type: match, language: xpath, expression: //a, exists: false", "query-failed"),
        ("type: match, expression: $.name, matches: '('", "invalid-pattern"),
        ("type: match, expression: $.name, equals: '${unknown}'", "placeholder-unresolved"),
    ],
)
def test_a_check_that_cannot_be_made_outranks_a_failure(stub, assertion, cause):
    code, results = judged(stub, assertion, "type: status, equals: 500")
    assert (code, results[0]["code"]) == (3, cause)
    assert [each["outcome"] for each in results] == ["errored", "failed"]


@pytest.mark.parametrize(
    "assertion",
    [
        "type: status, equals: 2x",
        "type: status, equals: []",
        "type: match, expression: $.a",
        "type: header, header: A, equals: b, exists: true",
    ],
)
def test_a_wrong_assertion_is_named_with_its_line_and_nothing_is_sent(stub, assertion):
    stub.request(f"assertions:\n- {{{assertion}}}")
    ran = stub.cli("send", ITEM)
    assert (ran.code, ran.error_code, stub.received) == (2, "project-file-invalid", [])
    assert "line 3" in ran.err


def test_match_reads_an_elements_text_and_explains_a_namespace(stub):
    stub.answer('<q:Quote xmlns:q="urn:q"><q:Price>1.50</q:Price></q:Quote>', "text/xml")
    _, results = judged(
        stub,
        "type: match, language: xpath, expression: //q:Price, equals: 1.50",
        "type: match, language: xquery, expression: sum(//p:Price), equals: 1.50, "
        "namespaces: {p: 'urn:q'}",
        "type: match, expression: //Price, exists: true",
    )
    assert [each["outcome"] for each in results] == ["passed", "passed", "errored"]
    assert "Write //*:Price" in results[2]["message"]


def test_a_credential_is_checked_by_its_true_value_and_shown_masked(stub):
    _, results = judged(
        stub,
        "type: match, expression: $.token, equals: a-1",
        "type: match, expression: $.token, equals: other",
    )
    assert (results[0]["outcome"], results[1]["actual"]) == ("passed", "<redacted>")


@pytest.mark.parametrize(
    ("keys", "value", "holds"),
    [
        ({}, "", True),
        ({}, None, False),
        ({"equals": "ab", "matches": "^a"}, "ab", True),
        ({"equals": "ab", "matches": "^b"}, "ab", False),
        ({"equals": "", "exists": True}, None, False),
    ],
)
def test_an_expectation_needs_all_of_its_keys_to_hold(keys, value, holds):
    assert Expectation(**keys).holds(value) is holds
