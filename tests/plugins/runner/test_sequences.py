import json

import pytest
from werkzeug import Response

from tests.support.suites import reply

FLOW = ("--sequence", "Flow")


def take(name, source, **keys):
    return {"name": name, "from": source, **keys}


def on_status(status, then, **keys):
    return {"when": {"type": "status", "equals": status}, "then": then, **keys}


@pytest.fixture(autouse=True)
def requests(shop):
    for name in "abc":
        shop.request(name)


def test_each_source_of_a_transfer_reaches_later_steps(shop):
    headers = [("ETag", "v1"), ("Set-Cookie", "cart=1; Path=/"), ("Set-Cookie", "cart=2; Path=/")]
    body = '{"id": 9007199254740993, "note": "say \\"${secret:x}\\""}'
    shop.script("/a", Response(body, 200, headers, content_type="application/json"))
    names = ["id", "note", "tag", "cart", "code"]
    shop.request("use", json.dumps([f"${{#Sequence#{name}}}" for name in names]))
    transfers = [
        take("id", "body", language="jsonpath", expression="$.id"),
        take("note", "body", expression="$.note"),
        take("tag", "header", header="etag"),
        take("cart", "cookie", cookie="cart"),
        take("code", "status"),
    ]
    shop.sequence({"request": "a", "transfers": transfers}, "Shop/use")
    assert shop.run(*FLOW).code == 0
    expected = ["9007199254740993", 'say "${secret:x}"', "v1", "2", "200"]
    assert json.loads(shop.seen[1]["body"]) == expected


def test_an_xml_transfer_knows_the_responses_prefixes(shop):
    shop.script("/a", Response('<o:r xmlns:o="urn:o"><o:id>7</o:id></o:r>', mimetype="text/xml"))
    shop.sequence({"request": "a", "transfers": [take("id", "body", expression="//o:id")]})
    assert shop.rows(*FLOW)[0]["transfers"] == {"id": "7"}


@pytest.mark.parametrize(
    ("keys", "outcomes", "code"),
    [
        ({"expression": "$.nope"}, ["failed", "skipped"], 1),
        ({"expression": "$.nope", "optional": True}, ["passed", "passed"], 0),
        ({"expression": "//xml", "optional": True}, ["errored", "skipped"], 3),
    ],
)
def test_a_transfer_that_finds_nothing_or_breaks(shop, keys, outcomes, code):
    shop.sequence({"request": "a", "transfers": [take("id", "body", **keys)]}, "b")
    assert [row["outcome"] for row in shop.rows(*FLOW, code=code)] == outcomes


def test_a_failed_transfer_leaves_no_stale_value(shop):
    shop.request("use", method="DELETE", url="/use/${#Sequence#id}")
    shop.sequence(
        {"request": "a", "transfers": [take("id", "status")]},
        {"request": "b", "transfers": [take("id", "header", header="nope")]},
        "use",
        settings={"stopOnFailure": False},
    )
    assert shop.rows(*FLOW, code=3)[2]["error"]["code"] == "placeholder-unresolved"


@pytest.mark.parametrize("form", ["{other}/x", "//{host}/x", "http://me@{host}/x"])
def test_a_response_never_chooses_the_host(shop, serve, form):
    other = serve.function(lambda request: reply({}))
    link = form.format(other=other, host=shop.url.removeprefix("http://"))
    shop.script("/a", reply({"next": link}))
    shop.request("follow", url="${#Sequence#next}")
    step = {"request": "a", "transfers": [take("next", "body", expression="$.next")]}
    shop.sequence(step, "follow")
    assert shop.rows(*FLOW, code=3)[1]["error"]["code"] == "origin-from-response"


def test_a_response_may_give_a_whole_url_on_the_same_origin(shop):
    shop.cli.write({"apis/Shop/api.yaml": f"baseUrl: {shop.url}/v1"})
    shop.script("/v1/a", reply({"next": shop.url + "/v1/b%20c?q=${secret:x}&page=2"}))
    shop.request("follow", url="${#Sequence#next}", query=[{"name": "size", "value": "3"}])
    step = {"request": "a", "transfers": [take("next", "body", expression="$.next")]}
    shop.sequence(step, "follow")
    assert shop.run(*FLOW).code == 0
    assert shop.paths[1] == "/v1/b c"
    assert shop.seen[1]["query"] == {"q": "${secret:x}", "page": "2", "size": "3"}


def test_a_step_adds_to_its_requests_assertions_or_replaces_them(shop):
    shop.script("/a", reply({}, 404))
    missing = [{"type": "status", "equals": 404}]
    shop.sequence(
        {"request": "a", "name": "replaces", "requestAssertions": False, "assertions": missing},
        {"request": "gone", "enabled": False},
        {"request": "a", "name": "adds", "assertions": missing},
    )
    expected = [("replaces", "passed"), ("gone", "skipped"), ("adds", "failed")]
    assert shop.outcomes(*FLOW, code=1) == expected


def test_each_run_of_a_sequence_has_cookies_of_its_own(shop):
    shop.script("/a", reply({}, headers=[("Set-Cookie", "visit=1")]))
    shop.sequence("a", "b")
    shop.sequence("c", name="Other")
    shop.run("--sequence", "*", "--iterations", "2")
    assert [each["headers"].get("cookie") for each in shop.seen] == [None, "visit=1", None] * 2


@pytest.mark.parametrize(("most", "outcome", "code"), [(2, "passed", 0), (1, "failed", 1)])
def test_repeat_polls_up_to_its_max_and_the_last_attempt_counts(shop, most, outcome, code):
    shop.script("/a", reply({}, 202), reply({}, 202), reply({}))
    shop.sequence({"request": "a", "branches": [on_status(202, "repeat", max=most, delayMs=1)]})
    assert shop.outcomes(*FLOW, code=code) == [("a", "skipped")] * most + [("a", outcome)]
    assert len(shop.seen) == most + 1


def test_a_job_that_never_finishes_fails_and_each_poll_is_reported(shop):
    shop.script("/a", reply({"state": "running"}))
    when = {"type": "match", "expression": "$.state", "equals": "running"}
    shop.sequence({"request": "a", "branches": [{"when": when, "then": "repeat", "max": 2}]}, "b")
    *polls, last, after = shop.rows(*FLOW, code=1)
    assert [(poll["status"], poll["retried"]) for poll in polls] == [(200, True)] * 2
    assert (last["outcome"], last["attempts"], after["outcome"]) == ("failed", 3, "skipped")
    assert "after firing 2 times" in last["assertions"][-1]["message"]


def test_a_page_that_failed_its_checks_is_not_made_good_by_the_next(shop):
    shop.script("/a", reply({"page": 1}))
    shop.script("/page", reply({"ok": False, "next": 2}), reply({"ok": True}))
    shop.request("page", url="/page?n=${#Sequence#n}")
    more = {"type": "match", "expression": "$.next", "exists": True}
    paging = {
        "request": "page",
        "assertions": [{"type": "match", "expression": "$.ok", "equals": True}],
        "transfers": [take("n", "body", expression="$.next", optional=True)],
        "branches": [{"when": more, "then": "repeat", "max": 5}],
    }
    shop.sequence({"request": "a", "transfers": [take("n", "body", expression="$.page")]}, paging)
    assert shop.outcomes(*FLOW, code=1)[1:] == [("page", "failed"), ("page", "passed")]


def test_a_placeholder_in_a_transfer_is_a_value(shop):
    shop.script("/a", reply([{"name": "x", "id": 1}, {"name": "it's", "id": 2}]))
    found = take("id", "body", expression="$[?@.name == '${who}'].id")
    shop.sequence({"request": "a", "transfers": [found]})
    assert shop.rows(*FLOW, "--var", "who=it's")[0]["transfers"] == {"id": "2"}


def test_goto_overrides_stop_on_failure_and_skips_what_it_jumps_over(shop):
    shop.script("/a", reply({}, 404))
    when = {"type": "outcome", "equals": ["failed", "errored"]}
    cleanup = {"when": when, "then": "goto", "step": "end", "max": 1}
    shop.sequence({"request": "a", "branches": [cleanup]}, "b", {"id": "end", "request": "c"})
    assert shop.outcomes(*FLOW, code=1) == [("a", "failed"), ("b", "skipped"), ("c", "passed")]


def test_the_first_branch_that_holds_and_is_under_its_max_fires(shop):
    branches = [
        on_status(500, "skip-next"),
        on_status("2xx", "goto", step="top", max=1),
        on_status(200, "skip-next"),
    ]
    shop.sequence({"id": "top", "request": "a"}, {"request": "b", "branches": branches}, "c", "a")
    assert shop.run(*FLOW).code == 1
    assert shop.paths == ["/a", "/b", "/a", "/b", "/a"]


@pytest.mark.parametrize(
    ("when", "fires"),
    [
        ({"type": "header", "header": "content-type", "matches": "json"}, True),
        ({"type": "match", "expression": "$.path", "equals": "/a", "not": True}, False),
        ({"type": "match", "expression": "$.path", "equals": "/b", "not": True}, True),
        ({"type": "outcome", "equals": "passed", "not": True}, False),
    ],
)
def test_not_inverts_a_condition(shop, when, fires):
    shop.sequence({"request": "a", "branches": [{"when": when, "then": "skip-next"}]}, "b")
    assert shop.rows(*FLOW)[1]["outcome"] == ("skipped" if fires else "passed")


@pytest.mark.parametrize(
    "when",
    [
        {"type": "match", "expression": "//xml", "exists": True},
        {"type": "match", "expression": "//xml", "exists": True, "not": True},
        {"type": "soap-fault", "expect": "present", "not": True},
    ],
)
def test_a_condition_that_cannot_be_checked_errors_its_step(shop, when):
    shop.sequence({"request": "a", "branches": [{"when": when, "then": "skip-next"}]}, "b")
    assert shop.outcomes(*FLOW, code=3) == [("a", "errored"), ("b", "skipped")]


def test_a_sequence_ends_after_a_thousand_step_runs(shop):
    shop.request("unsendable", url="/${nope}")
    again = {"when": {"type": "outcome", "equals": "errored"}, "then": "repeat", "max": 100}
    shop.sequence({"request": "unsendable", "branches": [again] * 11})
    assert shop.rows(*FLOW, code=3)[-1]["error"]["code"] == "sequence-step-limit"


def test_the_step_timeout_applies(shop, serve):
    shop.request("slow", url=serve.silent())
    shop.sequence("slow", settings={"stepTimeoutMs": 20})
    assert "within 20 ms" in shop.rows(*FLOW, code=3)[0]["error"]["message"]


def test_sequences_run_after_the_selected_requests(shop):
    shop.sequence("b")
    assert [row["group"] for row in shop.rows()] == ["Shop"] * 3 + ["Flow"]
    assert [row["path"] for row in shop.rows("Shop/c")] == ["Shop/c"]
    assert [row["path"] for row in shop.rows("sequences/Flow")] == ["Flow/b"]
    rows = shop.rows("Shop/c", "--sequence", "sequences/Flow.sequence.yaml")
    assert [row["path"] for row in rows] == ["Shop/c", "Flow/b"]


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ({"request": "gone"}, "line 8: steps[1].request"),
        ({"request": "b", "id": "first"}, "Two steps have the id 'first'"),
        ({"request": "b", "branches": [on_status(200, "goto", step="frist", max=1)]}, "'first'?"),
        ({"request": "b", "branches": [on_status(200, "goto", max=1)]}, "needs 'step'"),
        ({"request": "b", "branches": [on_status(200, "repeat")]}, "needs 'max'"),
        ({"request": "b", "branches": [on_status(200, "skip-next", max=1)]}, "takes none"),
        ({"request": "b", "branches": [on_status(200, "repeat", max=101)]}, "<= 100"),
        ({"request": "b", "transfers": [take("x", "header")]}, "'header' is missing"),
    ],
)
def test_a_broken_sequence_sends_nothing(shop, step, said):
    shop.sequence({"id": "first", "request": "a"}, step)
    ran = shop.run(*FLOW)
    assert (ran.code, ran.error_code, shop.seen) == (2, "project-file-invalid", [])
    assert said in ran.err


def test_a_newer_or_an_empty_sequence_is_refused(shop):
    shop.sequence("a", version=3)
    assert shop.run(*FLOW).error_code == "project-format-too-new"
    shop.sequence({"request": "a", "enabled": False})
    assert shop.run(*FLOW).error_code == "empty-selection"
