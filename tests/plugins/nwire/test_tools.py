import json

import pytest

from tests.plugins.nwire.blog import blog
from tests.support.mcp import connect, embed

TOOLS = {
    "manifest",
    "list_actions",
    "list_events",
    "list_hooks",
    "list_plugins",
    "recent_events",
    "recent_telemetry",
    "dispatch_action",
}


def test_a_client_lists_actions_dispatches_as_a_user_and_reads_the_events(cli, serve):
    port = serve.asgi(blog()).rpartition(":")[2]
    with connect(cli.project, "--allow-send", env={"NWIRE_PORT_HINT": port}) as agent:
        assert agent.tools().keys() >= TOOLS
        (action,) = agent.call("list_actions", search="publish")["actions"]
        done = agent.call(
            "dispatch_action",
            action=action["name"],
            input={"title": "Draft", "body": "test"},
            user={"id": "ada", "roles": ["admin"]},
            tenant="acme",
        )
        events = agent.call("recent_events", correlationId=done["correlationId"])["events"]
        records = agent.call("recent_telemetry")["records"]
        (entry,) = agent.call("history_list")["entries"]

    assert (action["module"], action["description"]) == ("posts", "POST /posts. Publish a post.")
    assert action["input"]["required"] == ["title"]
    assert action["input"]["$defs"].keys() == {"Author"}
    assert done["status"] == 201
    assert done["result"] == {"title": "Draft", "by": "ada", "tenant": "acme"}
    assert events == done["events"]
    assert [(each["name"], each["payload"]) for each in events] == [
        ("post.published", {"title": "Draft", "on": "2030-01-02"}),
        ("feed.rebuilt", None),
    ]
    envelope = events[0]["envelope"]
    assert (envelope["userId"], envelope["tenant"]) == ("ada", "acme")
    assert envelope["causationId"] == records[1]["envelope"]["messageId"]
    assert [each["kind"] for each in records[1:]] == [
        "action.dispatched",
        "event.published",
        "event.published",
        "action.completed",
    ]
    assert (entry["id"], entry["item"]) == (done["historyId"], "nwire/publish")
    sent = json.loads(cli.json("history", "show", entry["id"])["request"]["body"])
    assert sent["user"] == {"id": "ada"}


def test_the_tools_are_listed_only_when_an_app_is_named(cli):
    with embed(cli.project) as agent:
        assert not TOOLS & agent.tools().keys()
    assert cli("nwire", "manifest").error_code == "nwire-not-configured"


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ((), "send-not-allowed"),
        (("--allow-send", "--read-only"), "read-only"),
        (("--allow-send", "--tools", "none"), "operation-not-allowed"),
    ],
)
def test_a_gate_stops_a_dispatch_but_not_reading(cli, url, flags, code):
    with embed(cli.project, *flags) as agent:
        assert agent.refusal("dispatch_action", action="latest")["code"] == code
        assert agent.call("recent_telemetry", kind="action.dispatched")["records"] == []


def test_the_list_of_tools_may_name_the_dispatch(cli, url):
    with embed(cli.project, "--allow-send", "--tools", "dispatch_action") as agent:
        assert agent.call("dispatch_action", action="latest")["ok"]


def test_an_agent_can_choose_no_address_and_use_no_alias(agent, url):
    assert agent.refusal("manifest", url=url)["code"] == "invalid-input"
    assert agent.refusal("dispatch_action", handler="latest")["code"] == "invalid-input"


def test_the_slices_are_those_of_the_manifest(agent):
    graph = agent.call("manifest")
    for key in ("actions", "events", "hooks", "plugins"):
        assert agent.call(f"list_{key}")[key] == graph[key]
    assert graph["appName"] == "Blog"
    assert graph["modules"][0] == {"name": "posts"}
    assert graph["events"][0]["payload"]["required"] == ["title", "on"]
    assert graph["events"][1:] == [{"name": "app.started"}]
    assert graph["hooks"] == [{"name": "request", "steps": 3}]
    assert graph["plugins"][1] == {"name": "CORSMiddleware", "hooks": ["request"]}


@pytest.mark.parametrize(
    ("action", "given", "code", "message"),
    [
        ("publish", {}, "validation_failed", "title: Field required"),
        ("publish", {"title": "a", "authors": [{}]}, "validation_failed", "authors.0.name: Field"),
        ("read", {}, "validation_failed", "slug: Field required"),
        ("read", {"slug": "a", "page": "x"}, "validation_failed", "page: Input should be"),
        ("read", {"slug": "a", "pge": 2}, "validation_failed", "pge: The action has no such"),
        ("read", {"slug": "latest"}, "validation_failed", "slug: With this input"),
        ("read", {"slug": "a/b"}, "validation_failed", "slug: With this input"),
        ("read", {"slug": "a", "theme": "a\nb"}, "validation_failed", "theme: A header or"),
        ("rename", {"id": 1, "body": {}}, "validation_failed", "body.id: Field required"),
        ("publsh", {}, "action_not_found", "There is no action 'publsh'. Did you mean 'publish'?"),
        ("crash", {}, "internal_error", "The app failed. See its own log."),
        ("unavailable", {}, "internal_error", "The app failed. See its own log."),
        ("conflict", {}, "action_refused", "409 Conflict: That title is taken."),
        ("wipe", {}, "action_refused", "403 Forbidden: Admins only."),
    ],
)
def test_a_failure_is_a_coded_error_and_is_in_history(
    shared_blog, cli, action, given, code, message
):
    ran = cli("nwire", "dispatch-action", action, "--input", given, "--url", shared_blog)
    assert ran.err.splitlines()[-1].startswith(f"{code}: {message}")
    assert ran.code == (2 if code in ("validation_failed", "action_not_found") else 3)
    (entry,) = cli.json("history", "list")["entries"]
    assert not entry["ok"]
    assert "driver" not in cli("history", "show", entry["id"]).out


def test_an_app_may_expose_its_errors(cli, inspect):
    inspect(blog(expose_errors=True))
    with embed(cli.project, "--allow-send") as agent:
        assert agent.refusal("dispatch_action", action="crash") == {
            "code": "internal_error",
            "message": "RuntimeError: driver says no",
        }
        (failed,) = agent.call("recent_telemetry", kind="action.failed")["records"]
    assert (failed["action"], failed["status"], failed["code"]) == ("crash", 500, "internal_error")


def test_no_credential_reaches_a_result_or_history(agent, tmp_path):
    calls = {
        "login": {"name": "ada", "password": "planted-password"},
        "read": {"slug": "a", "x-api-key": "planted-key", "sig": "planted"},
        "vault": {"authorization": "Bearer planted-bearer", "apiKey": "planted-vault"},
    }
    told = [agent.call("dispatch_action", action=key, input=each) for key, each in calls.items()]
    assert told[0]["result"] == {"token": "<redacted>", "hello": "<redacted>"}
    assert told[2]["result"] == [14, 13]
    stored = b"".join(each.read_bytes() for each in (tmp_path / "_history").iterdir())
    assert b"nwire/vault" in stored
    everything = stored + json.dumps([told, agent.call("recent_events")]).encode()
    assert b"planted" not in everything
    assert b"issued-token" not in everything


def test_results_keep_to_the_cap(cli, url):
    with embed(cli.project, "--allow-send", "--max-result", 2000) as agent:
        done = agent.call("dispatch_action", action="shout", input={"times": 20, "size": 3000})
        events = agent.call("recent_events")
        actions = agent.call("list_actions")
        graph = agent.call("manifest")
        narrowed = agent.call("list_actions", search="subscribe")
    for result in (done, events, actions, graph):
        assert result["truncated"]
        assert result["notes"]
        assert len(json.dumps(result, separators=(",", ":"))) <= 2000
    assert done["body"].startswith('"yyy')
    assert events["events"][-1]["name"] == "shouted"
    assert len(actions["actions"]) == graph["counts"]["actions"] == actions["total"]
    assert narrowed["actions"][0]["input"]["required"] == ["email"]


def test_the_terminal_shows_a_dispatch_and_the_lists(cli, url):
    ran = cli("nwire", "dispatch-action", "publish", "--input", {"title": "Hi"}, "--user", "ada")
    assert ran.out.startswith("201 ")
    assert '"by": "ada"' in ran.out
    assert "post.published" in ran.out
    assert "POST /posts" in cli("nwire", "list-actions").out.splitlines()[0]
    assert "action.completed" in cli("nwire", "recent-telemetry", "--limit", 1).out
    assert cli("nwire", "recent-events", "--name", "none").out.startswith("No events at http")


def test_without_a_project_a_dispatch_says_that_it_is_not_in_history(cli, url):
    (cli.project / "wirebench.yaml").unlink()
    done = cli.json("nwire", "dispatch-action", "latest")
    assert done["result"] == "the latest"
    assert "historyId" not in done
    assert "not in History" in done["notes"][0]


def test_an_app_that_listens_only_on_ipv6_is_found(cli, serve, monkeypatch):
    try:
        url = serve.asgi(blog(), "::1")
    except OSError:
        pytest.skip("This machine has no IPv6.")
    monkeypatch.setenv("NWIRE_PORT_HINT", url.rpartition(":")[2])
    assert cli.json("nwire", "list-hooks")["url"] == f"{url}/_nwire"
