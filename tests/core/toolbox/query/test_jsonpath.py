from decimal import Decimal

import pytest

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.query import evaluate, jsonpath, matches

SHOP = Message.of_text("""{
  "limit": 5, "größe": "L", "7": "seven", "content-type": "json", "flags": [0, false, "", null],
  "items": [
    {"id": 9007199254740993, "name": "tea", "price": 19.990, "sizes": [1, 9], "marks": [1]},
    {"id": 9007199254740992, "name": "cup", "price": 0.1000000000000000001, "sizes": [2],
     "marks": [true]}
  ],
  "one": [1]
}""")


@pytest.mark.parametrize(
    ("expression", "values"),
    [
        ("$.items[0].name", ["tea"]),
        ("$.größe", ["L"]),
        ("$['7']", ["seven"]),
        ("$..sizes[0]", ["1", "2"]),
        ("$.items[-1].sizes", ["[2]"]),
        ("$.items[*].price", ["19.990", "0.1000000000000000001"]),
        ("$.items[?@.id == 9007199254740993].name", ["tea"]),
        ("$.items[?@.price > 0.1].name", ["tea", "cup"]),
        ("$.items[?@.price == 19.99].name", ["tea"]),
        ("$.items[?@.marks == $.one].name", ["tea"]),
        ("$.items[?@.sizes[?@ > $.limit]].name", ["tea"]),
        ("$.items[?match(@.name, 'c.p') && length(@.sizes) == 1].name", ["cup"]),
        ("$.flags[?@]", ["0", "false", "", "null"]),
        ("$.nothing", []),
    ],
)
def test_standard_expressions_mean_what_the_rfc_says(expression, values):
    assert evaluate(expression, SHOP).values == values


@pytest.mark.parametrize(
    ("expression", "values"),
    [
        ("$.items.`len`", ["2"]),
        ("items[0].price", ["19.990"]),
        ("$.content-type", ["json"]),
        ("$.items[?(@.name =~ '^t')].id", ["9007199254740993"]),
        ("$.items[?(@.name =~ '.' && @.price < 1.5)].price", ["0.1000000000000000001"]),
        ("$.items[0].price * 3", ["59.970"]),
        ("$.limit * 1.1", ["5.5"]),
        ("$.items[/price][0].name", ["cup"]),
    ],
)
def test_extensions_keep_numbers_exact(expression, values):
    assert evaluate(expression, SHOP).values == values


@pytest.mark.parametrize("expression", ["$.items[1].price", "items[1].price"])
def test_exact_values_come_back_as_json(expression):
    found = evaluate(expression, SHOP)
    assert (found.json, found.numeric) == ([Decimal("0.1000000000000000001")], True)


def test_length_as_a_member_gets_a_hint():
    assert "$.items.`len`" in evaluate("$.items.length", SHOP).hint


@pytest.mark.parametrize(
    "expression",
    [
        "$[",
        "\udc80",
        "$.items[?@.a ==]",
        " ",
        "$.limit.`sub(/a/, b)`",
        "$[?" + "(" * 3000,
        "$" + ".a" * 9000,
    ],
)
def test_a_bad_expression_is_a_usage_error(expression):
    with pytest.raises(UsageError, match="query-failed"):
        evaluate(expression, SHOP)


@pytest.mark.parametrize(("body", "cause"), [(b"<a/>", "needs JSON"), (b"\x00\xff", "binary")])
def test_a_body_that_is_not_json_is_refused(body, cause):
    with pytest.raises(UsageError, match=f"query-failed.*{cause}"):
        evaluate("$.a", Message(body), language="jsonpath")


@pytest.mark.parametrize(
    "expression",
    ["$..[?$..[?$..[?$..[?$..[?$..[?@.x]]]]]]", "$.text[?match(@, '(a|aa)+')]"],
)
def test_a_runaway_expression_is_stopped(expression, monkeypatch):
    monkeypatch.setattr(limits, "EXPRESSION_SECONDS", 0.05)
    body = Message(jsontext.encode({"list": [[1]] * 100, "text": ["a" * 90 + "!"]}))
    with pytest.raises(UsageError, match=r"query-failed.*seconds"):
        evaluate(expression, body)


def test_too_many_results_are_refused(monkeypatch):
    monkeypatch.setattr(jsonpath, "NODES", 10)
    with pytest.raises(UsageError, match="over 10 values"):
        evaluate("$..*", SHOP)


def test_too_much_text_is_refused(monkeypatch):
    monkeypatch.setattr(matches, "FOUND_CHARACTERS", 100)
    with pytest.raises(UsageError, match="Select less"):
        evaluate("$..*", SHOP)


@pytest.mark.corpus
def test_every_valid_case_of_the_compliance_suite_passes(corpus):
    suite = jsontext.parse((corpus / "suites/jsonpath-cts/cts.json").read_bytes())
    valid = [case for case in suite["tests"] if not case.get("invalid_selector")]
    wrong = []
    for case in valid:
        found = evaluate(case["selector"], Message(jsontext.encode(case["document"]))).json
        allowed = case.get("results") or [case["result"]]
        if jsontext.dump(found) not in map(jsontext.dump, allowed):
            wrong.append(case["name"])
    assert len(valid) > 400
    assert wrong == []
