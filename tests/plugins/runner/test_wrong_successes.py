"""Suites with a common mistake, or a broken service, that must not pass or write unasked."""

import json
import signal
import subprocess
import sys
import threading

import pytest
from werkzeug import Response

from tests.support.mcp import embed
from tests.support.suites import reply

CONTRACT = """
openapi: 3.0.3
info: {title: Api, version: "1"}
servers: [{url: URL}]
paths:
  /books:
    post:
      operationId: make
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties: {stock: {type: integer, minimum: 0}, pages: {type: integer}}
      responses: {200: {description: ok, content: {application/json: {schema: {type: object}}}}}
"""
TENANT = (
    "\n      parameters: [{name: X-Tenant, in: header, required: true, schema: {type: string}}]"
)
ID = {"name": "id", "from": "body", "expression": "$.id"}
MAKE = {"request": "make", "transfers": [ID]}
UNDO = {"finally": [{"request": "drop"}]}
FLOW = ("--sequence", "Flow")
PAGE = Response("<html><form>Log in</form></html>", content_type="text/html")


@pytest.fixture
def shop(shop):
    shop.request("make", method="POST")
    shop.request("drop", method="DELETE", url="/drop/${id}", assertions=[])
    shop.script("/make", reply({"id": 7}))
    return shop


@pytest.fixture
def api(shop):
    shop.cli.write({"api.yaml": CONTRACT.replace("URL", shop.url)})
    shop.cli.json("import", "api.yaml")
    return shop


@pytest.mark.parametrize("source", ["transfer", "column", "output", "with"])
def test_a_property_never_chooses_what_a_teardown_deletes(shop, source):
    shop.cli.write({"sequences/rows.csv": "case,ID\na,1\n"})
    shop.sequence(MAKE, name="Make", outputs={"id": "${id}"})
    shop.sequence("drop", name="Drop", inputs={"id": {}})
    match source:
        case "transfer":
            shop.sequence(MAKE, **UNDO)
        case "column":
            shop.sequence(MAKE, data="rows.csv", **UNDO)
        case "output":
            shop.sequence({"use": "Make"}, **UNDO)
        case "with":
            shop.sequence({"use": "Drop", "with": {"id": 7}})

    run = shop.run(*FLOW, *(() if source == "column" else ("--var", "id=1")))

    assert (run.code, shop.paths) == (2, [])
    assert "${#Sequence#id}" in run.err


def test_an_input_may_be_the_property_of_its_name(shop):
    shop.sequence("drop", name="Drop", inputs={"id": {}})
    shop.sequence("drop", {"use": "Drop", "with": {"id": "${id}"}}, MAKE, inputs={"id": {}})

    assert shop.run(*FLOW, "--var", "id=1").code == 0
    assert shop.paths == ["/drop/1", "/drop/1", "/make"]


@pytest.mark.parametrize(("status", "deleted"), [(409, []), (500, ["/drop/1"]), (201, ["/drop/1"])])
def test_the_id_in_a_refusal_does_not_reach_the_teardown(shop, status, deleted):
    shop.script("/make", Response('{"id": 1}', status, content_type="application/json"))
    shop.sequence(MAKE, **UNDO)

    assert shop.run(*FLOW).code == 1
    assert shop.paths == ["/make", *deleted]


@pytest.mark.parametrize(
    ("steps", "keys", "sent"),
    [
        ([MAKE, "drop"], {}, ["/make", "/drop/7"]),
        ([MAKE | {"if": "false"}], UNDO, []),
        ([MAKE | {"if": "false"}, {"request": "drop", "if": "false"}], {}, []),
        ([MAKE | {"enabled": False}], UNDO, []),
    ],
)
def test_a_write_of_a_sequence_is_not_sent_alone_too(shop, steps, keys, sent):
    shop.sequence(*steps, **keys)

    assert shop.run().code == (0 if sent else 2)
    assert shop.paths == sent


def test_a_sequence_that_another_cleans_up_after_runs_alone_only_by_name(shop):
    shop.sequence(MAKE, name="Make", outputs={"id": "${id}"})
    shop.sequence({"use": "Make"}, **UNDO)

    assert "only 'Flow' cleans up" in shop.rows()[-1]["reason"]
    assert shop.paths == ["/make", "/drop/7"]
    assert shop.outcomes("--sequence", "Make") == [("make", "passed")]


def test_requiring_assertions_does_not_stop_a_teardown(shop):
    shop.sequence(MAKE, **UNDO)

    assert shop.run(*FLOW, "--require-assertions").code == 0
    assert shop.paths == ["/make", "/drop/7"]


@pytest.mark.parametrize(
    ("step", "keys"),
    [
        ({"when": False}, {}),
        ({"skip": True}, {}),
        ({"expect": {"status": 500}}, {}),
        ({"query": {"page": 2}}, {}),
        (UNDO, {}),
        ({"transfers": [ID | {"equals": 9}]}, {}),
        ({}, {"teardown": [{"request": "drop"}]}),
        ({}, {"if": "${go}"}),
        ({"transfers": [ID | {"expression": "$.a[?"}]}, {}),
        ({"transfers": [ID | {"regex": "(a"}]}, {}),
        ({"transfers": [ID | {"expression": "//s:Line["}]}, {}),
        ({"transfers": [ID | {"expression": "count(//a"}]}, {}),
        ({"transfers": [ID | {"expression": "cuont(//a)"}]}, {}),
        ({"transfers": [ID | {"expression": "//a[@", "language": "html"}]}, {}),
        ({"assertions": [{"type": "body", "matches": "(a"}]}, {}),
        ({"assertions": [{"type": "schema", "schema": {"format": "emial"}}]}, {}),
        (
            {
                "branches": [
                    {
                        "when": {"type": "match", "expression": "$.[", "exists": True},
                        "then": "skip-next",
                    }
                ]
            },
            {},
        ),
    ],
)
def test_a_mistake_in_a_later_step_is_refused_before_the_first(shop, step, keys):
    shop.sequence(MAKE, {"request": "make", **step}, **keys)

    run = shop.run(*FLOW)

    assert (run.code, shop.paths) == (2, [])
    assert "Flow.sequence.yaml, line" in run.err


def test_a_step_may_have_a_key_of_the_users_own(shop):
    shop.sequence(MAKE | {"x-tickets": [7], "owner": "ada"})

    assert shop.outcomes(*FLOW) == [("make", "passed")]


def test_a_sequence_beside_the_project_file_is_not_passed_over(shop):
    shop.sequence(MAKE)
    shop.cli.write({"Other.sequence.yaml": "steps: [{request: make}]"})

    assert "Rename it to sequences/Other.sequence.yaml" in shop.run().err


@pytest.mark.parametrize(
    ("condition", "outcome"),
    [
        ({"expression": "$.none", "count": 1}, "errored"),
        ({"expression": "$.none", "count": 0, "not": True}, "errored"),
        ({"expression": "$.one", "count": 1}, "passed"),
        ({"expression": "$.nested[*]", "count": 1}, "passed"),
        ({"expression": "$.token", "matches": ".+"}, "failed"),
        ({"expression": "$.token", "contains": "l"}, "failed"),
        ({"expression": "$.token", "matches": "^null$"}, "passed"),
        ({"expression": "$.n", "equals": [5, 6], "not": True}, "errored"),
        ({"expression": "$.one", "equals": [5, 6], "not": True}, "passed"),
        ({"expression": "$.one", "contains": [5, 6], "not": True}, "errored"),
    ],
)
def test_conditions_that_would_hold_for_the_wrong_reason(shop, condition, outcome):
    shop.script("/get", reply({"none": [], "one": [5], "nested": [[1, 2]], "token": None, "n": 5}))
    shop.request("get", assertions=[{"type": "match", **condition}])
    code = {"passed": 0, "failed": 1, "errored": 3}[outcome]

    assert shop.outcomes("Shop/get", code=code) == [("get", outcome)]


@pytest.mark.parametrize(
    ("redirected", "assertions", "code"),
    [
        (False, [], 1),
        (True, [], 1),
        (True, [{"type": "status", "equals": 200}], 1),
        (
            True,
            [{"type": "match", "language": "html", "expression": "//form", "equals": "Log in"}],
            0,
        ),
    ],
)
def test_a_login_page_is_not_the_reply_that_the_contract_declares(
    api, redirected, assertions, code
):
    api.script("/books", Response("", 302, {"Location": "/login"}) if redirected else PAGE)
    api.script("/login", PAGE)
    api.sequence({"call": "Api/make", "arguments": {"body": {}}, "assertions": assertions})

    assert api.run(*FLOW).code == code


def test_an_unchecked_call_types_a_cell_and_keeps_a_typed_string(api):
    api.cli.write({"sequences/rows.csv": "case,stock\nlow,-1\nword,many\n"})
    arguments = {"body": {"stock": "${stock}", "pages": "5"}}
    api.sequence({"call": "Api/make", "arguments": arguments, "unchecked": True}, data="rows.csv")

    api.run(*FLOW)

    assert [json.loads(each["body"]) for each in api.seen] == [
        {"stock": -1, "pages": "5"},
        {"stock": "many", "pages": "5"},
    ]


@pytest.mark.parametrize(("most", "sent"), [(999, ["/make"]), (1, ["/make", "/drop/7"])])
def test_a_third_partys_assertion_can_be_a_branch(shop, most, sent):
    plugin = """
from wirebench_core.checking.assertions import result
from wirebench_core.hookspecs import hookimpl
from wirebench_core.model.checks import Assertion

class Size(Assertion, frozen=True, kw_only=True, tag="size"):
    most: int

    def check(self, subject):
        return result(self, len(subject.exchange.response.body) <= self.most)

@hookimpl
def wirebench_assertions():
    return [Size]
"""
    shop.cli.write({"sizes.py": plugin})
    branch = {"when": {"type": "size", "most": most}, "then": "skip-next"}
    shop.sequence(MAKE | {"branches": [branch]}, "drop")

    assert shop.cli("--plugin-file", "sizes.py", "run", ".", *FLOW).code == 0
    assert shop.paths == sent


@pytest.mark.parametrize(
    "expression",
    ["//s:id", "*/*:id", "exactly-one(//s:id)", "sum(//s:id ! xs:decimal(.))", "//*[s:id/.]/s:id"],
)
def test_sound_xpath_is_not_refused_for_want_of_its_reply(shop, expression):
    shop.script("/make", Response('<a xmlns:s="urn:s"><s:id>7</s:id></a>', content_type="text/xml"))
    shop.sequence({"request": "make", "transfers": [ID | {"expression": expression}]}, "drop")

    assert (shop.run(*FLOW).code, shop.paths) == (0, ["/make", "/drop/7"])


def test_a_branch_that_gives_up_names_its_line(shop):
    branch = {"when": {"type": "status", "equals": 200}, "then": "repeat", "max": 1}
    shop.sequence(MAKE | {"branches": [branch]})

    assert "at sequences/Flow.sequence.yaml:" in shop.run(*FLOW).out


@pytest.mark.parametrize(
    ("transfer", "says"),
    [
        ({"expression": "$.resuls[*].id"}, "$ has no 'resuls'. Did you mean 'results'?"),
        ({"expression": "$.results[*].uid"}, "$.results[*] has no 'uid'."),
        ({"expression": "$[*].uid"}, "$[*] has no 'uid'."),
        ({"expression": "$.resuls[?@.id > 1]"}, "$ has no 'resuls'."),
        ({"expression": "$.resuls[*].id", "optional": True}, None),
        ({"expression": "$.results[?@.id > 1].id"}, None),
        ({"expression": "$.none[*].id"}, None),
        ({"expression": "$.null[*].id"}, None),
        ({"expression": "$.bare.items[*].id"}, None),
    ],
)
def test_a_mistyped_path_is_no_empty_list(shop, transfer, says):
    shop.script("/make", reply({"results": [{"id": 1}], "none": [], "null": None, "bare": {}}))
    gather = {"request": "make", "transfers": [ID | {"name": "ids", "all": True} | transfer]}
    shop.sequence(gather, {"each": "ids", "as": "id", "steps": [{"request": "drop"}]})

    run = shop.run(*FLOW)

    assert (run.code, shop.paths) == (1 if says else 0, ["/make"])
    assert (says or "The list is empty") in run.out


@pytest.mark.parametrize("inputs", [{}, {"id": {}}])
def test_a_property_does_not_make_every_row_the_same(shop, inputs):
    files = {"sequences/rows.csv": "id\n1\n2\n", "wirebench.yaml": "properties: {id: 1}"}
    shop.cli.write(files)
    shop.sequence("drop", data="rows.csv", inputs=inputs)

    run = shop.run(*FLOW)

    assert (run.code, shop.paths) == (2, [])
    assert "${#Data#id}" in run.err


def test_a_run_that_reaches_no_send_has_not_passed(shop):
    shop.sequence({"set": {"a": 1}})

    run = shop.run(*FLOW)

    assert run.code == 2
    assert "Nothing was sent" in run.out


@pytest.mark.parametrize(("shared", "sent"), [("x-tenant", ["acme"] * 3), ("X-Other", [])])
def test_a_call_need_not_give_a_header_that_its_container_shares(shop, project, shared, sent):
    contract = CONTRACT.replace("URL", shop.url).replace("Id: make", "Id: make" + TENANT)
    shop.cli.write({"api.yaml": contract})
    shop.cli.json("import", "api.yaml")
    with (project / "apis/Api/api.yaml").open("a") as file:
        file.write(f"headers: [{{name: {shared}, value: acme}}]\n")
    shop.sequence({"call": "Api/make", "arguments": {"body": {}}})

    run = shop.run(*FLOW)
    shop.cli("call", "api_make", "--args", '{"body": {}}')
    with embed(project, "--allow-send") as agent:
        required = agent.tools()["api_make"]["inputSchema"].get("required", [])
        agent.start("api_make", body={}).result()

    assert [each["headers"]["x-tenant"] for each in shop.seen] == sent
    assert (run.code, "headers" in required) == ((0, False) if sent else (2, True))
    assert "departs" not in run.out


@pytest.mark.parametrize("text", ["steps: [", "steps: 7", "version: 99", "steps: [{use: Gone}]"])
def test_a_broken_sequence_takes_only_its_own_tool_away(shop, project, text):
    shop.sequence("drop", inputs={"id": {"type": "integer"}})
    shop.cli.write({"sequences/Bad.sequence.yaml": text})

    with embed(project, "--allow-send") as agent:
        agent.call("sequence_flow", id=3)

    assert shop.paths == ["/drop/3"]
    assert "Bad.sequence.yaml is left out" in shop.run("Shop/make").err
    assert shop.run().code == 2


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_a_cancelled_pytest_job_cleans_up(shop, project):
    polled = threading.Event()
    shop.request("poll")
    shop.script("/poll", lambda request: polled.set() or reply({}))
    shop.sequence(MAKE, {"request": "poll", "until": {"type": "status", "equals": 204}}, **UNDO)
    command = [sys.executable, "-m", "pytest", "--wirebench", ".", "-k", "sequences"]

    with subprocess.Popen(command, cwd=project, stdout=subprocess.DEVNULL) as process:
        assert polled.wait(60)
        process.send_signal(signal.SIGTERM)

    assert shop.paths[-1] == "/drop/7"
