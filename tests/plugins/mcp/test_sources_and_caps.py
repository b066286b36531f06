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

    assert sizes(10_000) == ([10_000], False)
    assert sizes(10_001, 1) == ([10_000, 1], True)
    assert sizes(*[10_000] * 5) == ([10_000] * 3, True)


def test_a_large_response_is_cut_and_says_how_to_get_the_rest(agent, shop):
    shop.save()
    shop.answer({"note": "x" * 256 * KI, "item": "last"})
    for result in (agent.call("send", item="Mine"), agent.call("shop_get_order", path={"id": 1})):
        assert (len(result["body"]) // 1000, result["bodyTruncated"]) == (39, True)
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
    assert 39_000 < len(changes) <= 40_000


def test_history_list_gives_20_unless_asked_and_200_at_most(shop, start):
    agent = start("--allow-send", "--max-result", "100000")
    for call in [agent.start("shop_who_am_i") for _ in range(201)]:
        call.result()
    for arguments, count in (({}, 20), ({"limit": 200}, 200), ({"limit": 999}, 200)):
        listed = agent.call("history_list", arguments)
        assert (len(listed["entries"]), listed["total"]) == (count, 201)


def within(agent, cap, tool, arguments):
    text = agent.start(tool, arguments).result().content[0].text
    assert len(text) <= cap, tool
    return json.loads(text)


def test_max_result_covers_all_of_every_result(shop, start):
    shop.save()
    agent = start("--allow-send", "--max-result", 600)
    shop.answer(["a" * 50] * 100)
    sent = within(agent, 600, "send", {"item": "Mine"})
    shop.answer(["b" * 50] * 100)
    called = within(agent, 600, "shop_create_order", {"body": {"item": "tea"}})
    assert (sent["body"][:5], called["body"][:5]) == ('["aaa', '["bbb')
    wrong = json.dumps({"item": "tea", "counts": ["x" * 900] * 40})
    for tool, arguments in [
        ("query", {"expression": "$[*]", "historyId": sent["historyId"]}),
        ("history_diff", {"from": sent["historyId"], "to": called["historyId"]}),
        ("describe", {"operation": "shop_get_order"}),
        ("validate", {"operation": "shop_get_order", "text": wrong}),
        ("send", {"item": "nothing" * 500}),
    ]:
        assert within(agent, 600, tool, arguments)["truncated"]
    page = within(agent, 600, "operations", {})
    assert f"offset {len(page['operations'])}." in page["notes"][-1]


def test_large_headers_are_cut_and_leave_the_body_whole(shop, start, cli):
    shop.save()
    shop.answer({"item": "tea"}, headers={f"X-{number}": "h" * 3000 for number in range(90)})
    agent = start("--allow-send", "--max-result", 2000)
    sent = within(agent, 2000, "send", {"item": "Mine"})
    called = within(agent, 2000, "shop_get_order", {"path": {"id": 1}})
    step = {"protocol": "look", "command": "shop_get_order", "arguments": {"path": {"id": 1}}}
    stepped = within(agent, 2000, "wireframe_step", step)
    assert json.loads(sent["body"]) == called["result"] == stepped["response"] == {"item": "tea"}
    for result in (sent, called, cli.json("send", "Mine")):
        assert (result["truncated"], result.get("bodyTruncated", False)) == (True, False)
        assert (result["status"], result["headers"]["content-type"]) == (200, "application/json")
        assert result["notes"][-1].startswith("Cut to size: headers.")


def test_the_smallest_cap_still_gives_the_outcome_and_the_way_to_the_rest(shop, start):
    shop.save()
    shop.answer("x" * 5000, "text/plain")
    sent = within(start("--allow-send", "--max-result", 1), 500, "send", {"item": "Mine"})
    assert (sent["outcome"], sent["status"], sent["bodyTruncated"]) == ("passed", 200, True)
    assert sent["historyId"] in sent["notes"][-1]
