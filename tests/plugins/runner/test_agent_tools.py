"""An agent runs suites, and writes and saves sequences, without reaching a secret."""

import itertools
import json
import threading

import pytest
from werkzeug import Response

from tests.support.mcp import embed

FLAGS = ("--allow-send", "--allow-write")
ANY = {"content": {"application/json": {"schema": {"type": "object"}}}}
ID = {"name": "id", "in": "path", "required": True, "schema": {"type": "integer"}}
OK = {"responses": {"200": {"description": "", **ANY}}}
PATHS = {
    "/login": {"post": {"operationId": "login", "requestBody": ANY, **OK}},
    "/notes": {"post": {"operationId": "add", "requestBody": ANY, **OK}},
    "/notes/{id}": {
        "parameters": [ID],
        "get": {"operationId": "get", **OK},
        "delete": {"operationId": "drop", **OK},
    },
}
LOGIN = """\
- call: Desk/login
  arguments: {body: {user: ann}}
  transfers: [{name: t, from: body, expression: $.token}]
"""
ADD = """\
inputs: {title: {type: string}}
steps:
- call: Desk/add
  arguments: {body: {title: "${title}"}}
  transfers: [{name: id, from: body, expression: $.id}]
outputs: {id: "${id}"}
"""


class Desk:
    def __init__(self, cli, serve, name):
        self.received, self.notes, self._numbers = [], {}, itertools.count(1)
        self.dropped = threading.Event()
        servers = [{"url": serve.function(self._respond)}]
        info = {"title": name, "version": "1"}
        document = {"openapi": "3.0.3", "info": info, "servers": servers, "paths": PATHS}
        cli.write({f"{name}.json": json.dumps(document)})
        cli.json("import", cli.project / f"{name}.json")

    def _respond(self, request):
        body = request.get_json(silent=True) or {}
        self.received.append(body)
        if request.path == "/login":
            self.token = f"issued-{next(self._numbers)}-by-the-desk"
            answer = {"token": self.token, "user": "ann"}
        elif request.method == "POST":
            number = len(self.received)
            answer = self.notes[number] = {"id": number, "title": body.get("title")}
        else:
            take = self.notes.pop if request.method == "DELETE" else self.notes.get
            answer = take(int(request.path.rpartition("/")[2]), None)
        if request.method == "DELETE":
            self.dropped.set()
        return Response(json.dumps(answer or {}), 200 if answer else 404, None, "application/json")


@pytest.fixture
def desk(cli, serve, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_DESK_PASSWORD", "of-another-service")
    made = Desk(cli, serve, "Desk")
    cli.write({"wirebench.yaml": "name: Test\nproperties: {pin: '${secret:desk_password}'}"})
    return made


@pytest.fixture
def agent(desk, project):
    with embed(project, *FLAGS) as client:
        yield client


def run(agent, text, **options):
    item = agent.call("write_sequence", name="S", text=text, replace=True)["item"]
    return agent.call("run", items=[item], **options)


def test_a_sequence_with_inputs_is_a_tool(agent, desk, project):
    assert agent.call("write_sequence", name="Add one", text=ADD)["tool"] == "sequence_add_one"
    assert agent.tools()["sequence_add_one"]["inputSchema"]["required"] == ["title"]
    result = agent.call("sequence_add_one", title="${pin}")
    assert result == {"outcome": "passed", "totals": {"passed": 1}, "outputs": {"id": 1}}
    assert desk.received == [{"title": "${pin}"}]
    assert agent.refusal("sequence_add_one", title=[])["code"] == "invalid-input"
    assert agent.refusal("write_sequence", name="add ONE", text=ADD)["code"] == "item-exists"
    (project / "sequences/Add one.sequence.yaml").unlink()
    assert "sequence_add_one" not in agent.tools()


def test_a_failure_gives_its_line_and_its_reply(agent):
    check = "  assertions:\n  - {type: match, expression: $.user, equals: bob}\n"
    result = run(agent, f"steps:\n{LOGIN}{check}")
    (miss,) = result["notPassed"]
    assert (result["outcome"], miss["at"]) == ("failed", "sequences/S.sequence.yaml:2")
    assert miss["checks"][0]["at"] == "sequences/S.sequence.yaml:6"
    assert "ann" in str(agent.call("query", historyId=miss["historyId"], expression="$.user"))


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ([], "send-not-allowed"),
        (["--allow-send", "--read-only"], "read-only"),
        (["--allow-send", "--tools", "desk_get"], "operation-not-allowed"),
    ],
)
def test_the_gates_hold(cli, desk, flags, code):
    cli.write({"sequences/Add.sequence.yaml": ADD.replace("string}", "string, default: a}")})
    with embed(cli.project, *flags) as agent:
        assert agent.refusal("sequence_add")["code"] == code
        assert code in agent.start("run", items=["sequences/Add"]).result().content[0].text
        assert "-not-allowed" in agent.refusal("run", updateBaseline=True)["code"]
        assert agent.refusal("write_sequence", name="B", text=ADD)["code"] == "write-not-allowed"
    assert desk.received == []


def test_a_cancelled_run_stops_and_cleans_up(agent, desk):
    poll = "- {call: Desk/get, arguments: {path: {id: 1}}, until: {type: status, equals: 418}}\n"
    drop = "finally: [{call: Desk/drop, arguments: {path: {id: '${id}'}}}]\n"
    agent.call("write_sequence", name="S", text=ADD.replace("outputs", poll + drop + "outputs"))
    running = agent.start("sequence_s", title="a")
    while len(desk.received) < 2 and not running.done():
        desk.dropped.wait(0.01)
    running.cancel()
    assert desk.dropped.wait(20)


def test_the_mistakes_and_the_ways_to_a_secret_are_refused_with_their_line(agent, project):
    call = "- call: Desk/add\n  "
    names = ("secret:desk_password", "#System#HOME", "#Login#x", "pin", "#Project#pin")
    for line in (
        *(f"arguments: {{body: {{password: '${{{name}}}'}}}}" for name in names),
        "arguments: {body: {'${pin}': 1}}",
        "assertions: [{type: body, contains: '${pin}'}]",
        "if: '${pin}'",
        "asertions: []",
    ):
        body = "" if line.startswith("arg") else "\n  arguments: {body: {}}"
        refusal = agent.refusal("write_sequence", name="S", text=f"steps:\n{call}{line}{body}")
        assert "line 3" in refusal["message"], line
    for head in ("data: .env", "inputs: {pin: {default: '${pin}'}}", "outputs: {a: '${pin}'}"):
        refusal = agent.refusal("write_sequence", name="S", text=f"{head}\nsteps:\n{LOGIN}")
        assert "line 1" in refusal["message"], head
    assert not list(project.glob("sequences/*"))


def test_no_value_is_filled_from_a_property(agent, desk):
    agent.call(
        "write_sequence",
        name="S",
        text="masked: false\n" + ADD.replace("title}", "pin}").replace("{title: {", "{pin: {"),
    )
    assert agent.refusal("sequence_s")["code"] == "input-missing"
    text = f"inputs: {{pin: {{default: a}}}}\nsteps:\n{LOGIN}"
    text += "  assertions: [{type: match, expression: $.user, equals: '${pin}'}]"
    item = agent.call("write_sequence", name="S", text=text, replace=True)["item"]
    assert "'pin' is a property" in agent.refusal("run", items=[item])["message"]
    assert desk.received == []


@pytest.mark.parametrize(
    "probe",
    [
        "  assertions: [{type: match, expression: $.token, matches: ^GUESS}]",
        "  assertions: [{type: body, contains: GUESS}]",
        "  assertions: [{type: schema, schema: {properties: {token: {pattern: ^GUESS}}}}]",
        "  branches: [{when: {type: body, contains: GUESS}, then: repeat, max: 1}]",
        "- call: Desk/add\n  if: {type: match, expression: $.t, matches: GUESS}",
        "- call: Desk/login\n  transfers: [{name: p, from: body, regex: (GUESS)}]",
    ],
)
def test_a_right_guess_at_a_token_looks_like_a_wrong_one(agent, probe):
    right, wrong = (
        run(agent, f"steps:\n{LOGIN}" + probe.replace("GUESS", guess)) for guess in ("iss", "zzz")
    )
    assert right["totals"] == wrong["totals"] != {"passed": 1}


def test_a_token_goes_back_to_its_own_host_only(cli, serve, desk):
    other = Desk(cli, serve, "Other")
    back = "- {call: Desk/add, arguments: {body: {key: '${t}'}}}\n"
    cli.write({"sequences/In.sequence.yaml": f"steps:\n{LOGIN}outputs: {{t: '${{t}}'}}"})
    with embed(cli.project, *FLAGS) as agent:
        for start in (LOGIN, "- use: In\n"):
            result = run(agent, f"steps:\n{start}{back}{back.replace('Desk', 'Other')}")
            assert result["notPassed"][0]["error"]["code"] == "handle-origin"
            assert (desk.received[-1], other.received) == ({"key": desk.token}, [])
        assert agent.refusal("write_sequence", name="In", text=ADD, replace=True)


@pytest.mark.parametrize("head", ["", "masked: true\n"])
def test_a_masked_output_comes_with_its_handle(cli, desk, head):
    text = f"{head}inputs: {{n: {{default: 1}}}}\nsteps:\n{LOGIN}outputs: {{t: '${{t}}'}}"
    cli.write({"sequences/In.sequence.yaml": text})
    with embed(cli.project, *FLAGS) as agent:
        result = agent.call("sequence_in")
        agent.call("desk_add", body={"key": result["handles"]["/t"]})
    assert (result["outputs"], desk.received[-1]) == ({"t": "<redacted>"}, {"key": desk.token})


def test_an_assertion_stored_before_any_response_cannot_probe(agent, project):
    file = project / "apis/Desk/requests/In.request.yaml"
    file.write_text("method: POST\nurl: /login\n")
    guesses = [{"type": "match", "expression": "$.token", "matches": each} for each in "iz"]
    user = {"type": "match", "expression": "$.user", "equals": "ann"}
    agent.call("set_assertions", item="In", assertions=[*guesses, user])
    outcomes = [each["outcome"] for each in agent.call("send", item="In")["assertions"]]
    assert outcomes == ["errored", "errored", "passed"]


def test_an_agents_secret_is_named_after_its_place(agent):
    def variable(tool, name):
        entry = agent.call(tool, body={"password": "made-up-word"})["historyId"]
        (only,) = agent.call("save", historyId=entry, name=name)["secrets"]
        return only

    first = variable("desk_login", "A")
    assert first.startswith("WIREBENCH_SECRET_DESK_PASSWORD_")
    assert first == variable("desk_login", "B") != variable("desk_add", "C")


def test_saved_calls_are_wired(agent, desk, cli, monkeypatch):
    login = agent.call("desk_login", body={"user": "ann", "password": "made-up-word"})
    body = {"title": "${x}", "size": 2, "token": login["handles"]["/token"]}
    calls = [login, agent.call("desk_add", body=body)]
    calls += [agent.call(tool, path={"id": 2}) for tool in ("desk_get", "desk_drop")]
    ids = [each["historyId"] for each in calls]
    saved = agent.call("save", historyIds=ids, name="Mine")
    typed = cli.json("save", *ids, "--name", "Typed")
    assert (
        saved["wired"]
        == typed["wired"]
        == [
            "Step 2 body.token is $.token of step 1",
            "Step 3 path.id is $.id of step 2",
            "Step 4 path.id is $.id of step 2",
        ]
    )
    for variable in saved["secrets"] + typed["secrets"]:
        monkeypatch.setenv(variable, "made-up-word")
    assert agent.call("run", items=["sequences"])["totals"] == {"passed": 8}
    assert cli("run", ".", "--sequence", "Mine").code == 0
    assert (desk.received[-3], desk.notes) == ({**body, "token": desk.token}, {})
