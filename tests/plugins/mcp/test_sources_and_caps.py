"""What `validate` and `query` may read, and how large a result may be."""

import json
import os
import sys
from pathlib import Path

import pytest

KI = 1024
READERS = [("query", {"expression": "$"}), ("validate", {"operation": "shop_get_order"})]


def codes(agent, **source):
    return {agent.refusal(tool, arguments, **source)["code"] for tool, arguments in READERS}


def test_exactly_one_source_is_read(agent, cli, project):
    cli.write({"reply.json": '{"item": "tea"}'})
    sources = {
        "historyId": agent.call("shop_get_order", path={"id": 1})["historyId"],
        "file": str(project / "reply.json"),
        "text": '{"item": "tea"}',
    }
    for key, value in [*sources.items(), ("file", "reply.json")]:
        assert agent.call("query", {key: value}, expression="$.item")["results"] == ["tea"]
        assert agent.call("validate", {key: value}, operation="shop_get_order")["valid"]
    assert codes(agent) == codes(agent, file="reply.json", text="") == {"invalid-input"}
    assert codes(agent, historyId="nothing") == {"history-entry-not-found"}
    assert codes(agent, file="nothing") == {"file-not-found"}


def test_a_file_may_have_16_mib_and_no_more(agent, project):
    file = project / "large.json"
    file.write_bytes(b'{"item": "tea"}'.ljust(16 * KI * KI))
    assert agent.call("validate", operation="shop_get_order", file=str(file))["checked"]
    file.write_bytes(b'{"item": "tea"}'.ljust(16 * KI * KI + 1))
    for tool, arguments in READERS:
        assert "16 MiB" in agent.refusal(tool, arguments, file=str(file))["message"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_only_a_regular_file_is_read(agent, project):
    os.mkfifo(project / "pipe")
    for path in (project / "pipe", project):
        refusal = agent.refusal("query", expression="$", file=str(path))
        assert "file" in refusal["message"]
        assert refusal["code"] not in ("internal-error", "query-failed")


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_the_history_folder_is_refused_through_any_link(agent, project):
    agent.call("shop_who_am_i")
    folder = Path(os.environ["WIREBENCH_HISTORY_DIR"])
    (folder / "kept.json").write_text("{}")
    (project / "soft.json").symlink_to(folder / "kept.json")
    (project / "hard.json").hardlink_to(folder / "kept.json")
    (project / "door").symlink_to(folder)
    for path in (folder / "kept.json", "soft.json", "hard.json", "door/kept.json"):
        for tool, arguments in READERS:
            assert "History folder" in agent.refusal(tool, arguments, file=str(path))["message"]


def test_validate_takes_the_status_from_history_then_the_argument_then_200(agent, shop):
    shop.answer({"error": "gone"}, status=404)
    entry = agent.call("shop_get_order", path={"id": 1})["historyId"]
    text = {"operation": "shop_get_order", "text": '{"error": "gone"}'}
    for arguments in ({"historyId": entry}, {**text, "status": 404}):
        found = agent.call("validate", arguments)
        assert (found["status"], found["checked"], found["contract"]) == (404, False, "unmatched")
    found = agent.call("validate", text)
    assert (found["status"], found["valid"], found["contract"]) == (200, False, "violation")
    found = agent.call("validate", operation="shop_who_am_i", text="{}")
    assert (found["valid"], found["checked"], found["contract"]) == (True, False, "no-schema")


@pytest.mark.parametrize(("wrong", "truncated"), [(50, False), (51, True)])
def test_validate_lists_50_problems(agent, wrong, truncated):
    text = json.dumps({"item": "tea", "counts": ["x"] * wrong})
    found = agent.call("validate", operation="shop_get_order", text=text)
    assert (len(found["problems"]), found["truncated"]) == (50, truncated)


def test_query_cuts_each_result_and_the_whole(agent):
    def sizes(*lengths):
        text = json.dumps(["x" * length for length in lengths])
        found = agent.call("query", expression="$[*]", text=text)
        return [len(each) for each in found["results"]], found["truncated"]

    assert sizes(64 * KI) == ([64 * KI], False)
    assert sizes(64 * KI + 1, 1) == ([64 * KI, 1], True)
    assert sizes(*[64 * KI] * 5) == ([64 * KI] * 4, True)


def test_a_large_response_is_cut_and_says_how_to_get_the_rest(agent, shop):
    shop.save()
    shop.answer({"note": "x" * 256 * KI, "item": "last"})
    for result in (agent.call("send", item="Mine"), agent.call("shop_get_order", path={"id": 1})):
        assert (len(result["body"]), result["bodyTruncated"]) == (256 * KI, True)
        assert "result" not in result
        assert f"`query` and historyId {result['historyId']}" in " ".join(result["notes"])
        rest = agent.call("query", expression="$.item", historyId=result["historyId"])
        assert rest["results"] == ["last"]


def test_history_diff_is_cut(agent, shop):
    ends = {}
    for end in ("from", "to"):
        shop.answer([end * 50] * 1000)
        ends[end] = agent.call("shop_create_order", body={"item": ""})
    diff = agent.call("history_diff", {end: each["historyId"] for end, each in ends.items()})
    assert diff["truncated"]
    changes = json.dumps(diff["changes"], separators=(",", ":"), ensure_ascii=False)
    assert 250 * KI < len(changes) <= 256 * KI


def test_history_list_gives_20_unless_asked_and_200_at_most(agent):
    for call in [agent.start("shop_who_am_i") for _ in range(201)]:
        call.result()
    for arguments, count in (({}, 20), ({"limit": 200}, 200), ({"limit": 999}, 200)):
        listed = agent.call("history_list", arguments)
        assert (len(listed["entries"]), listed["total"]) == (count, 201)


def test_max_result_lowers_every_cap(shop, start):
    shop.save()
    agent = start("--allow-send", "--max-result", 600)
    shop.answer(["a" * 50] * 100)
    sent = agent.call("send", item="Mine")
    shop.answer(["b" * 50] * 100)
    called = agent.call("shop_create_order", body={"item": "tea"})
    assert (len(sent["body"]), len(called["body"])) == (600, 600)
    for tool, arguments in [
        ("query", {"expression": "$[*]", "historyId": sent["historyId"]}),
        ("history_diff", {"from": sent["historyId"], "to": called["historyId"]}),
        ("describe", {"operation": "shop_get_order"}),
    ]:
        result = agent.call(tool, arguments)
        assert (result["truncated"], len(json.dumps(result)) < 1000) == (True, True)
    assert len(agent.call("operations")["operations"]) < 6
