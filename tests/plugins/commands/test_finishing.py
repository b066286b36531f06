"""Finishing a test: its assertions, its golden, and what varies."""

import json
import shlex

import pytest

from tests.support.mcp import embed
from tests.support.stubs import ITEM, Stub

NAME = {"type": "match", "expression": "$.name", "equals": "tea"}
STATUS = {"type": "status", "equals": 200}


@pytest.fixture
def stub(cli, serve):
    return Stub(cli, serve)


@pytest.fixture
def file(stub):
    return stub.golden.with_name("Order.request.yaml")


@pytest.fixture
def agent(stub, project):
    with embed(project, "--allow-send", "--allow-write") as client:
        yield client


def test_an_agent_finishes_a_test(stub, agent):
    def send(at, price=2):
        stub.answer({"name": "tea", "price": price, "rows": [{"at": at}, {"at": at + 1}]})
        return agent.call("send", item=ITEM, baseline=True)

    send(1)
    stored = agent.call("set_assertions", item=ITEM, assertions=[STATUS, NAME])
    assert [each["outcome"] for each in stored["results"]] == ["passed", "passed"]
    assert agent.call("snapshot_update", item=ITEM)["status"] == "created"
    assert send(5)["baseline"]["status"] == "differs"
    rules = agent.call("snapshot_varying", item=ITEM)["rules"]
    assert rules == ["/rows/*/at"]
    agent.call("snapshot_ignore", item=ITEM, rules=rules)
    assert send(9)["baseline"]["status"] == "matched"
    assert send(9, price=3)["baseline"]["status"] == "differs"
    agent.call("snapshot_update", item=ITEM)
    assert [each["outcome"] for each in send(12, price=3)["assertions"]] == ["passed"] * 3


def test_the_tools_that_write_need_the_flag(stub, project):
    with embed(project) as reader:
        for tool in ("set_assertions", "snapshot_update", "snapshot_ignore"):
            assert reader.refusal(tool, item=ITEM)["code"] == "write-not-allowed"


def test_comments_stay_and_a_failing_assertion_is_reported(stub, file):
    stub.request(
        "assertions:\n- {type: status, equals: 200}  # Never 204.\n- type: sla\n  maxMs: 9000\n"
        "# For the nightly run.\ntags: [slow]\n"
    )
    stub.answer({"name": "coffee", "price": 1.10})
    stub.send()
    price = {"type": "match", "expression": "$.price", "equals": 1.1}
    ran = stub.cli("assertions", "set", ITEM, json.dumps([NAME, STATUS, price]))
    assert "the newest response fails them" in ran.out
    outcomes = [each["outcome"] for each in stub.send().json["assertions"]]
    assert outcomes == ["passed", "passed", "failed", "passed"]
    assert "# For the nightly run.\ntags" in file.read_text()
    left = stub.cli.json("assertions", "set", ITEM, json.dumps([STATUS]), "--replace")
    assert (left["assertions"], stub.send().code) == ([STATUS], 0)
    assert "# Never 204." in file.read_text()
    assert "# For the nightly run." in file.read_text()


@pytest.mark.parametrize(
    "keys",
    [
        "",
        "assertions: [{type: sla, maxMs: 9000}]",
        "assertions:\r\n  -\r\n    type: sla\r\n    maxMs: 9000",
    ],
)
def test_a_list_in_any_style_takes_more(stub, file, keys):
    stub.request(f"# Mine.\n{keys}")
    stub.answer('{"n": 0.10000000000000000001, "on": "no"}')
    given = """[{"type": "match", "expression": "$.n", "equals": 0.10000000000000000001},
        {"type": "match", "expression": "$.on", "equals": "no"}]"""
    assert stub.cli("assertions", "set", ITEM, given).code == 0
    outcomes = [each["outcome"] for each in stub.send().json["assertions"]]
    assert outcomes == ["passed"] * (3 if keys else 2)
    stub.cli("assertions", "set", ITEM, "--replace")
    assert (stub.send().json["assertions"], "# Mine." in file.read_text()) == ([], True)


@pytest.mark.parametrize("is_sent", [False, True])
@pytest.mark.parametrize(
    ("assertion", "cause"),
    [
        ({"type": "statu", "equals": 200}, "'status'"),
        ({"type": "status", "equal": 200}, "'equals'"),
        ({"type": "match", "expression": "$.name"}, "equals"),
        ({"type": "match", "expression": "$.name[", "exists": True}, "JSONPath"),
        ({"type": "match", "expression": "$.gone", "matches": "(a"}, "(a"),
        ({"type": "match", "expression": "//a[", "exists": True}, "No assertion was stored"),
        ({"type": "callback"}, "not supported"),
    ],
)
def test_an_assertion_that_cannot_work_is_not_stored(stub, file, is_sent, assertion, cause):
    if is_sent:
        stub.send()
    before = file.read_bytes()
    ran = stub.cli("assertions", "set", ITEM, json.dumps([STATUS, assertion]))
    assert (ran.code, cause in ran.err, file.read_bytes()) == (2, True, before), ran.err


def test_an_agents_assertion_cannot_read_what_is_masked(stub, agent):
    stub.answer({"name": "tea", "accessToken": "first-token-value"})
    agent.call("send", item=ITEM)
    for wrong in (
        {"expression": "$.name", "equals": "${secret:key}"},
        {"expression": "$.accessToken", "matches": "^f"},
        {"expression": "$[?match(@, 'f.*')]", "exists": True},
    ):
        refusal = agent.refusal(
            "set_assertions", item=ITEM, assertions=[{"type": "match", **wrong}]
        )
        assert refusal["code"] == "invalid-input"
    present = {"type": "match", "expression": "$.accessToken", "exists": True}
    stored = agent.call("set_assertions", item=ITEM, assertions=[NAME, present])
    assert stored["assertions"] == [{**each, "masked": True} for each in (NAME, present)]


@pytest.mark.parametrize("wanted", ["tea", "'${wanted}'"])
def test_a_response_that_fails_its_assertions_is_no_golden(stub, wanted):
    stub.request(f"assertions: [{{type: match, expression: $.name, equals: {wanted}}}]")
    assert stub.keep({"name": "tea"}).code == 0
    ran = stub.keep({"name": "coffee"})
    assert (ran.error_code, "coffee" in ran.err) == ("response-failed", True)
    assert stub.saved["body"] == '{"name":"tea"}'
    copy = stub.cli("save", stub.send().json["historyId"], "--name", "Copy", "--snapshot")
    assert (copy.error_code, len(list(stub.golden.parent.iterdir()))) == ("response-failed", 2)


@pytest.mark.parametrize("path", ["$[0].accessToken", "$[?match(@.accessToken, 'f.*')].name"])
def test_an_assertion_on_a_masked_value_does_not_stop_a_golden(stub, path):
    stub.request(f'assertions: [{{type: match, expression: "{path}", matches: ^first}}]')
    ran = stub.keep([{"accessToken": "first-token-value", "name": "first"}])
    assert (ran.code, "was not checked" in ran.out) == (0, True)


def test_what_varies_needs_two_like_responses_and_offers_only_values(stub):
    stub.keep({"id": 1, "note": "a"})
    assert stub.cli("snapshot", "varying", ITEM).error_code == "history-entry-not-found"
    stub.answer({"id": 2})
    stub.send()
    *_, offer, note = stub.cli("snapshot", "varying", ITEM).out.splitlines()
    assert "comes and goes" in note
    stub.cli(*shlex.split(offer.partition(": ")[2])[1:])
    assert stub.saved["ignore"] == ["/id"]
    stub.answer({"id": 3}, status=500)
    stub.send()
    assert "a 200 and a 500" in stub.cli("snapshot", "varying", ITEM).err
