"""Finding an app, and reading shapes other than our own."""

import json

import pytest
from werkzeug import Response

MANIFEST = {
    "modules": [
        {"name": "posts", "actions": [{"name": "posts.publish"}], "events": ["posts.published"]}
    ],
    "hooks": {"beforeSave": {"steps": 2}},
}


def port_of(url):
    return url.rpartition(":")[2]


@pytest.fixture
def foreign(serve, monkeypatch):
    """Start a surface whose dispatch adds two events, and answers as it is told."""

    def start(reply, status=200):
        events = [{"eventName": "old", "ts": 1, "payload": {"password": "planted"}}]

        def answer(request):
            if request.path == "/_nwire/dispatch":
                events.insert(0, {"eventName": "mine", "ts": 2, "envelope": {"correlationId": "c"}})
                events.insert(0, {"eventName": "another's", "ts": 3})
                return Response(reply if isinstance(reply, str) else json.dumps(reply), status)
            return Response(json.dumps(MANIFEST if "manifest" in request.path else events))

        monkeypatch.setenv("NWIRE_INSPECT_URL", serve.function(answer) + "/_nwire/")

    return start


def test_the_first_hinted_port_with_a_surface_is_used(cli, serve, shared_blog, monkeypatch):
    page = serve.function(lambda request: Response("<html>"))
    api = serve.function(lambda request: Response("{}"))
    port = port_of(shared_blog)
    hint = f"{port_of(serve.closed())}, {port_of(page)},{port_of(api)},{port}-{port}"
    monkeypatch.setenv("NWIRE_PORT_HINT", hint)
    assert cli.json("nwire", "list-hooks")["url"] == f"{shared_blog}/_nwire"


def test_a_probe_takes_no_proxy_and_no_redirect(cli, serve, monkeypatch):
    reached = []
    elsewhere = serve.function(lambda request: reached.append(request.url) or Response("{}"))
    moved = serve.function(lambda request: Response("", 307, {"Location": elsewhere}))
    monkeypatch.setenv("HTTP_PROXY", elsewhere)
    monkeypatch.setenv("NWIRE_PORT_HINT", port_of(moved))
    ran = cli("nwire", "manifest")
    assert (ran.error_code, reached) == ("nwire-not-found", [])
    assert "answered 307" in ran.err


def test_an_app_that_is_down_is_named_without_its_password(cli, serve):
    url = serve.closed()
    ran = cli("nwire", "manifest", "--url", url.replace("//", "//ada:planted@"))
    assert ran.error_code == "nwire-not-found"
    assert f"Nothing listens on {url.removeprefix('http://')}." in ran.err
    assert "planted" not in ran.err


@pytest.mark.parametrize("hint", ["web", "0", "70000", "9-1", "1-65535", ",", "host:80"])
def test_a_hint_that_is_not_a_few_ports_is_refused(cli, monkeypatch, hint):
    monkeypatch.setenv("NWIRE_PORT_HINT", hint)
    ran = cli("nwire", "manifest")
    assert (ran.code, ran.error_code) == (2, "invalid-port-hint")


def test_slices_may_stand_in_modules_or_in_mappings(cli, foreign):
    foreign({})
    lists = {key: cli.json("nwire", f"list-{key}")[key] for key in ("events", "hooks", "plugins")}
    assert lists == {
        "events": [{"module": "posts", "name": "posts.published"}],
        "hooks": [{"name": "beforeSave", "steps": 2}],
        "plugins": [],
    }
    (event,) = cli.json("nwire", "recent-events", "--name", "old")["events"]
    assert event["payload"] == {"password": "<redacted>"}


def test_history_holds_no_credential_that_is_bound_for_a_header_or_a_query(cli, foreign):
    foreign({"echo": "planted-key"})
    given = {"headers": {"X-API-Key": "planted-key"}, "query": {"key": "short"}, "key": "kept"}
    done = cli.json("nwire", "dispatch-action", "posts.publish", "--input", given)
    entry = cli.json("history", "show", done["historyId"])
    assert done["result"] == json.loads(entry["response"]["body"]) == {"echo": "<redacted>"}
    assert json.loads(entry["request"]["body"])["input"] == {
        "headers": {"X-API-Key": "<redacted>"},
        "query": {"key": "<redacted>"},
        "key": "kept",
    }


@pytest.mark.parametrize(
    ("reply", "names"),
    [
        ({"ok": True, "result": {"id": 1}, "envelope": {"correlationId": "c"}}, ["mine"]),
        ({"id": 1}, ["mine", "another's"]),
    ],
)
def test_events_that_a_reply_leaves_out_come_from_the_buffer(cli, foreign, reply, names):
    foreign(reply)
    done = cli.json("nwire", "dispatch-action", "posts.publish")
    assert done["result"] == {"id": 1}
    assert [each["eventName"] for each in done["events"]] == names
    assert bool(done["notes"]) == (len(names) > 1)


@pytest.mark.parametrize(
    ("status", "reply", "line"),
    [
        (
            400,
            {
                "error": {
                    "code": "validation_failed",
                    "issues": [{"path": ["a", 0], "message": "No"}],
                }
            },
            "validation_failed: a.0: No",
        ),
        (200, {"ok": False, "error": "action_not_found"}, "action_not_found: No such action."),
        (
            500,
            {"code": "internal_error", "message": "Boom\n    at run (app.js:1)"},
            "internal_error: Boom\n",
        ),
        (500, {"message": "driver says no"}, "internal_error: The app failed with 500."),
        (502, "<pre>at run (app.js:1)</pre>", "internal_error: The app failed with 502."),
        (403, {"code": "forbidden", "message": "Not yours"}, "action_refused: 403 forbidden: Not"),
    ],
)
def test_any_failure_becomes_a_coded_error(cli, foreign, status, reply, line):
    foreign(reply, status)
    assert cli("nwire", "dispatch-action", "posts.publish").err.startswith(line)
