"""A file with a mistake blocks its own request, stops a run, and never lets another be sent."""

import json

import pytest

from tests.support.mcp import embed
from tests.support.projects import openapi
from tests.support.suites import OK, Shop

REQUESTS = "apis/Shop/requests"
STATUS = {"type": "status", "equals": 200}


@pytest.fixture
def shop(cli, serve):
    shop = Shop(cli, serve)
    shop.request("good")
    return shop


def assert_stopped(shop, ran, said):
    assert (ran.code, ran.error_code) == (2, "project-file-invalid")
    assert said in ran.err
    assert shop.seen == []


@pytest.mark.parametrize(
    "files",
    [
        {"bad.request.yaml": "url: [1"},
        {"bad.request.yaml": "url: /x\nheaders: 1"},
        {"bad.request.yaml": "- a list"},
        {"bad.request.yaml": "name: é".encode("cp1252")},
        {"bad.request.yaml": "name: [a]\nurl: /x"},
        {"bad.request.yml": "url: /x"},
        {"bad.Request.yaml": "url: /x"},
        {"bad.requests.yaml": "url: /x"},
        {"bad.request.yaml.txt": "url: /x"},
        {"bad.request.json": '{"url": "/x"}'},
        {"bad.yaml": "url: /x"},
        {"../bad.request.yaml": "url: /x"},
        {"../request/bad.request.yaml": "url: /x"},
        {"a/b/c/d/e/f/g/h/i/bad.request.yaml": "url: /x"},
        {"in/bad.request.yaml": "url: /x", "in/folder.yaml": "auth: 1"},
        {"in/bad.request.yaml": "url: /x", "in/folder.yml": "auth: {type: none}"},
    ],
    ids=str,
)
def test_a_broken_or_misnamed_file_blocks_its_request_and_a_run(shop, cli, files):
    cli.write({f"{REQUESTS}/{name}": text for name, text in files.items()})
    culprit = "a/b/c" if "a/b/c" in str(files) else list(files)[-1].rpartition("/")[2]
    assert_stopped(shop, cli("send", "bad"), culprit)
    assert_stopped(shop, shop.run(), culprit)
    assert_stopped(shop, shop.run("Shop/good"), culprit)
    listed = cli.json("operations")
    assert [row["ref"] for row in listed["operations"]] == ["Shop/good"]
    assert "' is broken: " in listed["notes"][-1]
    for name in ("good", "Shop/good"):
        assert cli.json("send", name)["outcome"] == "passed"


def test_other_files_beside_requests_are_no_mistake(shop, cli):
    shop.request("hook", method="POST", body={"kind": "raw", "file": "hook.yaml"})
    others = {
        "hook.yaml": "url: /callback",
        "notes.yaml": "owner: ann",
        "old.request.yaml.bak": "url: /x",
    }
    cli.write({f"{REQUESTS}/{name}": text for name, text in others.items()})
    assert shop.outcomes() == [("good", "passed"), ("hook", "passed")]


def test_a_container_without_its_file_stops_a_run(shop, cli):
    cli.write({"apis/Lost/api.yml": "", "apis/Lost/requests/a.request.yaml": "url: /x"})
    assert_stopped(shop, shop.run(), "has no api.yaml")
    assert cli.json("send", "good")["outcome"] == "passed"


@pytest.mark.parametrize("name", ["Other.yaml", "Other.sequence.yml", "more/Other.sequence.yaml"])
def test_a_misnamed_sequence_stops_a_run_of_sequences(shop, cli, name):
    shop.sequence("good")
    cli.write({f"sequences/{name}": "steps: [{request: good}]"})
    assert_stopped(shop, shop.run("--sequence", "*"), "Rename it to sequences/Other.sequence.yaml")


def test_operations_are_called_beside_a_broken_file(shop, cli, project):
    cli.write({"api.json": openapi("Desk", ["list", "find"], shop.url)})
    cli.json("import", "api.json")
    cli.write({"apis/Desk/requests/find/find.request.yaml": "url: [1"})
    assert cli("call", "Desk/find/find").error_code == "project-file-invalid"
    assert cli.json("call", "Desk/list/list")["status"] == 200
    assert cli.json("save", cli.json("call", "desk_find")["historyId"], "--name", "New")["item"]
    with embed(project, "--allow-send") as agent:
        rows = agent.call("operations", container="Desk")["operations"]
        assert [row["items"] for row in rows] == [["Desk/list/list"], ["Desk/find/New"]]
        assert agent.call("send", item="list")["status"] == 200
        assert agent.refusal("send", item="find")["code"] == "project-file-invalid"


@pytest.mark.parametrize(
    ("file", "text", "item"),
    [
        ("other/good", "url: [1", "good"),
        ("other/x", "name: good\nheaders: 1", "good"),
        ("other/x", "url: [1\nname: good # ours", "good"),
        ("other/x", '{"name": "good", "url": [1', "good"),
        ("other/x", "{name: good, url: [1}", "good"),
        ("x", "name: 'good'\nurl: [1", "Shop/good"),
    ],
)
def test_a_name_that_a_broken_file_may_have_sends_nothing(shop, cli, file, text, item):
    cli.write({f"{REQUESTS}/{file}.request.yaml": text})
    assert_stopped(shop, cli("send", item), f"such as '{REQUESTS}/good'")
    (row,) = cli.json("operations")["operations"]
    assert cli.json("send", row["items"][0])["outcome"] == "passed"


def test_a_folder_with_a_broken_file_does_not_stand_for_its_other_request(shop, cli):
    shop.request("two/fine")
    cli.write({f"{REQUESTS}/two/bad.request.yaml": "url: [1"})
    assert_stopped(shop, cli("send", "Shop/two"), "bad.request.yaml")


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"assertion": OK}, "Did you mean 'assertions'?"),
        ({"asserts": OK}, "Did you mean 'assertions'?"),
        ({"Headers": []}, "Did you mean 'headers'?"),
        ({"settings": {"timeout_ms": 5}}, "Did you mean 'timeoutMs'?"),
        ({"settings": {"assertions": OK}}, "Assertions belong at the top level"),
        ({"assertions": [STATUS | {"nor": True}]}, "assertions[0].nor: This key is unknown."),
        (
            {"assertions": [{"type": "schema", "x-strict": True}]},
            "The keys here are name, not, masked, schema.",
        ),
    ],
)
def test_a_key_that_is_a_mistake_stops_a_run(shop, keys, said):
    shop.request("bad", **keys)
    assert_stopped(shop, shop.run(), said)


@pytest.mark.parametrize(
    "keys",
    [
        {"assertion": OK},
        {"assertions": [STATUS | {"colour": "red"}]},
        {"branches": [{"when": STATUS | {"negate": True}, "then": "skip-next"}]},
        {
            "branches": [
                {"when": {"type": "outcome", "equals": "passed", "z": 1}, "then": "skip-next"}
            ]
        },
    ],
)
def test_a_key_that_is_a_mistake_stops_a_sequence(shop, keys):
    shop.sequence({"request": "good", **keys})
    assert_stopped(shop, shop.run("--sequence", "Flow"), "This key is unknown.")


@pytest.mark.parametrize("key", ["owner", "notes", "x-headers"])
def test_any_other_unknown_key_is_a_warning(shop, key):
    shop.request("good", **{key: "ann"})
    ran = shop.run()
    assert (ran.code, shop.paths) == (0, ["/good"])
    assert f"{key}: This key is unknown, and has no effect." in ran.err


def test_no_key_of_the_desktop_app_is_taken_for_a_mistake(shop, cli):
    """Those that Wirebench reads are in the tests of their features. These are the rest."""
    callback = {"type": "callback", "catchUrl": "c", "withinMs": 1000, "match": {}, "expect": []}
    shop.request("hook", hook={"kind": "webhook"}, signing={"mode": "none"}, assertions=[callback])
    part = {"name": "SamlToken", "namespace": "", "token": True}
    entries = [{"kind": "signature", "parts": [part]}, {"kind": "saml-token", "source": "xml"}]
    cli.write(
        {
            "wirebench.yaml": "{writtenBy: a, activeEnvironmentId: e, "
            "settings: {cacheDefinitions: true, prettyPrintResponses: true}}",
            "environments/local.yaml": "color: red",
            "apis/Shop/api.yaml": "{definition: {source: a, auth: {}}, graphqlSchema: {source: a}}",
            "interfaces/Old/interface.yaml": "{definitionUrl: a, cacheDefinition: true, "
            "targetNamespace: t, operations: [{name: Add}], wssOutgoingRef: signed}",
            "interfaces/Old/operations/Add/one.request.yaml": "endpointUrl: http://127.0.0.1:1",
            "wss/outgoing/signed.yaml": json.dumps({"entries": entries}),
        }
    )
    ran = cli("secrets", "list", "-e", "local")
    assert (ran.code, ran.err) == (0, "")


@pytest.mark.parametrize("plugins", [("--no-plugin", "ui"), ("--plugin", "rest")])
def test_a_plugin_that_is_off_hides_no_misspelt_type(shop, cli, plugins):
    shop.request("bad", assertions=[{"type": "stauts", "equals": 200}])
    for command in (("run", "."), ("send", "bad")):
        assert_stopped(shop, cli(*plugins, *command), "Did you mean 'status'?")
    shop.request("bad", auth={"type": "baerer"})
    for command in (("run", "."), ("send", "bad")):
        ran = cli(*plugins, *command)
        assert (ran.code, shop.seen) == (2, [])
        assert "Did you mean 'bearer'?" in ran.err


def test_an_auth_whose_plugin_is_off_blocks_only_what_needs_it(shop, cli):
    cli.write(
        {
            "apis/Closed/api.yaml": f"baseUrl: {shop.url}\nauth: {{type: bearer, tokenEnv: T}}",
            "apis/Closed/requests/closed.request.yaml": "url: /closed",
        }
    )
    ran = cli("--no-plugin", "auth", "send", "closed")
    assert (ran.error_code, "not active: auth" in ran.err) == ("unsupported-feature", True)
    assert cli("--no-plugin", "auth", "run", ".", "Shop").code == 0
    assert shop.paths == ["/good"]
