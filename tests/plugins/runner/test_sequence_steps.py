"""Call steps, values, loops, polls, pages, `use`, `if` and `finally`."""

import json
import signal
import subprocess
import sys
import threading
import time
from contextvars import copy_context

import pytest

from tests.support.cli import COMMAND
from tests.support.suites import contents, reply
from wirebench_core.errors import WirebenchError
from wirebench_core.model.gates import Gates
from wirebench_core.sending.options import Sending
from wirebench_core.toolbox.deadline import cancellation
from wirebench_core.workbench import Workbench
from wirebench_runner.sequences.standalone import check_sequence, run_sequence

CONTRACT = """
openapi: 3.0.3
info: {title: Api, version: "1"}
servers: [{url: URL}]
paths:
  /items:
    get:
      operationId: list
      parameters: [{name: page, in: query, schema: {type: integer}}]
      responses: {200: {description: ok}}
    post:
      operationId: make
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, properties: {title: {type: string, minLength: 1}}}
      responses: {200: {description: ok}}
  /items/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get: {operationId: get, responses: {200: {description: ok}}}
    delete: {operationId: drop, responses: {200: {description: ok}}}
"""
MAKE = (
    "{call: Api/make, arguments: {body: {}}, transfers: [{name: id, from: body, expression: $.id}]}"
)
GET = '{call: Api/get, arguments: {path: {id: "${id}"}}}'
DROP = '{call: Api/drop, arguments: {path: {id: "${id}"}}}'
IDS = '{name: ids, from: body, expression: "$.items[*].id", all: true}'
FLOW = ("--sequence", "Flow")


@pytest.fixture
def flow(shop):
    shop.cli.write({"api.yaml": CONTRACT.replace("URL", shop.url)})
    shop.cli.json("import", "api.yaml")
    shop.script("/items", reply({"id": 7}))
    return lambda text, name="Flow": shop.cli.write({f"sequences/{name}.sequence.yaml": text})


def pages(*ids):
    def answer(request):
        number = int(request.args.get("page", 1))
        following = f"{request.base_url}?page={number + 1}" if number < len(ids) else None
        return reply({"items": [{"id": each} for each in ids[number - 1]], "next": following})

    return answer


def test_a_whole_placeholder_keeps_its_type_and_no_value_is_expanded_again(shop, flow):
    item = {"sku": "${secret:x}", "tags": ["a", 2], "id": 9007199254740993, "none": None}
    shop.script("/items", reply({"item": item}))
    flow("""
inputs: {count: {type: integer}, code: {type: string}, gift: {type: boolean, default: true}}
steps:
  - {call: Api/list, transfers: [{name: item, from: body, expression: $.item}]}
  - call: Api/make
    arguments:
      body: {item: "${item}", at: "${item.tags[1]}", in: "${count}x ${item.sku}", n: "${count}",
             code: "${code}", gift: "${gift}", own: "$${gift}"}
outputs: {tags: "${item.tags}"}
""")
    rows = shop.rows(*FLOW, "--var", "count=3", "--var", "code=12")
    assert json.loads(shop.seen[1]["body"]) == {
        "item": item,
        "at": 2,
        "in": "3x ${secret:x}",
        "n": 3,
        "code": "12",
        "gift": True,
        "own": "${gift}",
    }
    assert rows[-1]["outputs"] == {"tags": ["a", 2]}


def test_a_value_cannot_ask_for_what_a_login_took(shop, flow):
    shop.script("/items", reply({"id": "${#Login#token}"}))
    flow(f"steps: [{MAKE}, {GET}]")
    assert "credential" in shop.rows(*FLOW, code=3)[1]["error"]["message"]
    assert shop.paths == ["/items"]


def test_a_secret_in_arguments_is_masked_and_listed(shop, flow, monkeypatch):
    flow("""
steps:
  - call: Api/get
    arguments: {path: {id: "${secret:pin}"}}
    assertions: [{type: status, equals: 404}]
""")
    listed = shop.cli.json("secrets", "list", ".", *FLOW, code=3)["secrets"]
    assert [each["name"] for each in listed] == ["pin"]
    monkeypatch.setenv("WIREBENCH_SECRET_PIN", "q7x2")
    for shown in (shop.run(*FLOW, "-v").out, shop.run(*FLOW, "--dry-run").out):
        assert "q7x2" not in shown
        assert "/items/" in shown
    assert shop.paths == ["/items/q7x2"]


def test_an_input_with_no_value_skips_the_sequence_unless_it_is_named(shop, flow):
    flow(f"inputs: {{id: {{type: integer, minimum: 1}}}}\nsteps: [{DROP}]")
    (row,) = [row for row in shop.rows("--skip-tag", "none") if row["group"] == "Flow"]
    assert (row["outcome"], "--var id=" in row["reason"]) == ("skipped", True)
    shop.seen.clear()
    assert shop.run(*FLOW).error_code == "input-missing"
    assert "line 1: inputs.id" in shop.run(*FLOW, "--var", "id=0").err
    assert shop.seen == []


def test_pages_are_each_checked_and_their_transfers_gather_for_a_loop(shop, flow):
    shop.script("/items", pages([1, 2], [3], [4]))
    flow(f"""
steps:
  - call: Api/list
    pages: true
    transfers: [{IDS}, {{name: third, from: body, expression: "$.items[?@.id == 3].id"}}]
  - {{each: ids, as: id, steps: [{DROP}]}}
outputs: {{third: "${{third}}"}}
""")
    rows = shop.rows(*FLOW)
    assert shop.paths[3:] == [f"/items/{each}" for each in (1, 2, 3, 4)]
    assert [rows[at]["name"] for at in (2, 6)] == ["list (page 3)", "drop (item 4)"]
    assert rows[-1]["outputs"] == {"third": 3}
    check = '{type: match, expression: "$.items[*].id", oneOf: [1, 2, 4]}'
    flow(f"steps: [{{call: Api/list, pages: true, assertions: [{check}]}}, {MAKE}]")
    outcomes = [row["outcome"] for row in shop.rows(*FLOW, code=1)]
    assert outcomes == ["passed", "failed", "passed", "skipped"]


def test_a_value_that_no_page_has_fails_and_a_page_is_retried(shop, flow):
    answer = pages([1], [2])
    shop.script("/items", answer, reply({}, 503), answer)
    take = "{name: x, from: body, expression: $.nope}"
    flow(f"steps: [{{call: Api/list, pages: true, transfers: [{take}]}}]")
    last = shop.rows(*FLOW, "--retry", "1", code=1)[-1]
    assert (last["attempts"], last["assertions"][-1]["message"]) == (2, "No page has it.")


@pytest.mark.parametrize(
    ("limit", "code"),
    [
        ("wirebench_core.limits.PAGES", "too-many-pages"),
        ("wirebench_runner.sequences.runs.MAX_ITEMS", "sequence-loop-limit"),
        ("wirebench_runner.sequences.runs.MAX_TOTAL_RUNS", "sequence-step-limit"),
    ],
)
def test_reaching_a_bound_is_an_error_and_the_teardown_still_runs(
    shop, flow, monkeypatch, limit, code
):
    monkeypatch.setattr(limit, 2)
    shop.script("/items", pages([1], [2], [3]))
    flow(f"""
steps:
  - {{call: Api/list, pages: true, transfers: [{IDS}]}}
  - {{each: ids, as: id, steps: [{GET}]}}
finally: [{{call: Api/drop, arguments: {{path: {{id: last}}}}}}]
""")
    errors = [row["error"]["code"] for row in shop.rows(*FLOW, code=3) if "error" in row]
    assert (errors, shop.paths[-1]) == ([code], "/items/last")


def test_what_a_loop_made_is_gathered_for_the_teardown_even_if_it_stops(shop, flow):
    shop.script("/items", reply({"id": 1}), reply({"id": 2}), reply({}, 500))
    flow(f"""
steps:
  - each: [a, b, c, d]
    steps:
      - call: Api/make
        arguments: {{body: {{title: "${{item}}"}}}}
        transfers: [{{name: ids, from: body, expression: $.id, all: true}}]
finally: [{{each: ids, as: id, steps: [{DROP}]}}]
""")
    assert shop.run(*FLOW).code == 1
    assert shop.paths == ["/items"] * 3 + ["/items/1", "/items/2"]


def test_no_item_reads_what_the_one_before_it_took(shop, flow):
    shop.script("/items", reply({"id": 1}), reply({}))
    make = MAKE.replace("$.id", "$.id, optional: true")
    flow(f"steps: [{{each: [a, b], steps: [{make}, {DROP}]}}]")
    assert shop.run(*FLOW, "--var", "id=property").code == 3
    assert shop.paths == ["/items", "/items/1", "/items"]


def test_a_property_never_stands_in_for_the_item_of_a_loop(shop, flow):
    shop.request("saved", url="/saved/${id}")
    flow("steps: [{each: [1, 2], as: id, steps: [request: saved]}]")
    assert "is a property" in shop.run(*FLOW, "--var", "id=3").err
    assert (shop.run(*FLOW).code, shop.paths) == (0, ["/saved/1", "/saved/2"])


def test_a_later_page_is_not_compared_with_the_golden_of_its_request(shop, flow):
    shop.script("/all", pages([1], [2]))
    shop.request("all")
    shop.run("Shop/all", "--update-baseline")
    flow("steps: [{request: all, pages: true}]")
    statuses = [row["baseline"]["status"] for row in shop.rows(*FLOW, "--baseline")]
    assert statuses == ["matched", "missing"]


def test_the_terminal_says_a_note_of_a_loop_once(shop, flow):
    shop.script("/moved", reply({}, 302, [("Location", "/there")]))
    shop.request("moved")
    flow("steps: [{each: [1, 2], steps: [request: moved]}]")
    assert shop.run(*FLOW).out.count("note:") == 1
    assert shop.run(*FLOW, "-v").out.count("note:") == 2


def test_until_polls_through_error_statuses_and_may_wait_for_one(shop, flow):
    shop.script("/items/1", reply({}, 404), reply({"state": "new"}), reply({"state": "done"}))
    shop.script("/items/2", reply({}), reply({}, 404))
    flow("""
steps:
  - call: Api/get
    arguments: {path: {id: "1"}}
    until: {type: match, expression: $.state, equals: done}
    intervalMs: 1
  - {call: Api/get, arguments: {path: {id: "2"}}, until: {type: status, equals: 404}, intervalMs: 1}
""")
    assert [(row["outcome"], row["attempts"]) for row in shop.rows(*FLOW)] == [
        ("passed", 3),
        ("passed", 2),
    ]


def test_a_poll_that_runs_out_of_time_fails(shop, flow):
    until = "{type: match, expression: $.id, equals: 8}"
    flow(f"steps: [{{call: Api/list, until: {until}, timeoutMs: 30}}, {MAKE}]")
    polled, after = shop.rows(*FLOW, code=1)
    assert "did not hold within 30 ms" in polled["assertions"][0]["message"]
    assert (polled["assertions"][0]["actual"], after["outcome"]) == ("7", "skipped")


def test_a_used_sequence_sees_only_its_inputs_and_gives_outputs_even_if_it_fails(shop, flow):
    flow(
        f"""
inputs: {{fails: {{type: string}}}}
steps: [{MAKE}, {{call: Api/get, arguments: {{path: {{id: "${{fails}}"}}}}}}]
outputs: {{made: "${{id}}"}}
""",
        "Make",
    )
    shop.script("/items/1", reply({}, 500))
    flow(
        f"steps: [{{use: Make, with: {{fails: 1}}}}, {MAKE}]\nfinally: [{DROP}]".replace(
            "${id", "${made"
        )
    )
    assert shop.outcomes(*FLOW, code=1) == [
        ("Make/make", "passed"),
        ("Make/get", "failed"),
        ("make", "skipped"),
        ("drop", "passed"),
    ]
    assert shop.paths[-1] == "/items/7"


@pytest.mark.parametrize(
    ("guard", "outcome", "code"),
    [
        ("{type: match, expression: $.id, greaterThan: 6}", "passed", 0),
        ("{type: match, expression: $.id, equals: 7, not: true}", "skipped", 0),
        ('"${on}"', "skipped", 0),
        ('"${id}"', "errored", 3),
    ],
)
def test_if_is_a_condition_on_the_values(shop, flow, guard, outcome, code):
    flow(f"inputs: {{on: {{default: false}}}}\nsteps: [{MAKE}, {{call: Api/list, if: {guard}}}]")
    assert shop.rows(*FLOW, code=code)[1]["outcome"] == outcome


def test_a_teardown_skips_what_has_no_value_and_goes_on_after_a_failure(shop, flow):
    shop.script("/items", reply({}, 500))
    shop.request("saved", url="/saved/${#Sequence#id}")
    flow(f"steps: [{MAKE}]\nfinally: [{DROP}, request: saved, call: Api/list, call: Api/list]")
    outcomes = [row["outcome"] for row in shop.rows(*FLOW, "--var", "id=property", code=1)]
    assert outcomes == ["failed", "skipped", "skipped", "failed", "failed"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_teardown_runs_after_ctrl_c(shop, flow):
    arrived, released = threading.Event(), threading.Event()
    shop.script("/items/7", lambda _: (arrived.set(), released.wait(60)) and reply({}), reply({}))
    flow(f"steps: [{MAKE}, {GET}]\nfinally: [{DROP}]")
    with subprocess.Popen(
        [*COMMAND, "run", ".", *FLOW, "--json"],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        arrived.wait(60)
        process.send_signal(signal.SIGINT)
        out, _ = process.communicate()
    released.set()
    outcomes = [row["outcome"] for row in json.loads(out)["requests"]]
    assert (process.returncode, outcomes) == (130, ["passed", "skipped", "passed"])


def test_a_teardown_runs_when_ctrl_c_lands_in_the_runs_own_thread(shop, flow):
    """As under pytest."""

    def interrupt(exchange):
        if exchange.method == "GET":
            raise KeyboardInterrupt

    flow(f"steps: [{MAKE}, {GET}]\nfinally: [{DROP}]")
    with Workbench(shop.cli.project) as bench, pytest.raises(KeyboardInterrupt):
        run_sequence(bench, "Flow", {}, Sending(watch=interrupt))
    assert shop.paths == ["/items", "/items/7", "/items/7"]


def test_a_write_under_way_finishes_so_that_the_teardown_can_undo_it(shop, flow):
    cancelled = threading.Event()
    shop.script("/items", lambda _: (cancelled.set(), time.sleep(0.2)) and reply({"id": 7}))
    flow(f"steps: [{MAKE}, {GET}]\nfinally: [{DROP}]")
    context = copy_context()
    context.run(cancellation.set, cancelled)
    with Workbench(shop.cli.project) as bench:
        ran = context.run(run_sequence, bench, "Flow", {}, Sending())
    assert [row.outcome for row in ran.rows] == ["passed", "skipped", "passed"]
    assert ran.outcome == "errored"


def test_a_write_that_a_teardown_undoes_is_not_sent_alone(shop, flow):
    shop.request("make", method="POST")
    shop.request("look")
    flow("steps: [request: Shop/make, request: look]\nfinally: [call: Api/list]")
    assert [row["path"] for row in shop.rows("Shop")] == ["Shop/look"]


def test_a_sequence_runs_for_each_row_of_its_own_data_and_may_break_the_contract(shop, flow):
    shop.script("/items", lambda request: reply({}, 200 if request.json["title"] else 400))
    shop.cli.write({"sequences/rows.csv": "case;Title;status\r\nempty;;400\r\nfine;é;200\r\n"})
    text = """
data: rows.csv
steps:
  - call: Api/make
    unchecked: true
    arguments: {body: {title: "${title}"}}
    assertions: [{type: status, equals: "${status}"}]
"""
    flow(text)
    assert [(row["dataRow"], row["status"]) for row in shop.rows(*FLOW)] == [
        ("empty", 400),
        ("fine", 200),
    ]
    flow(text.replace("true", "false"))
    assert [row["outcome"] for row in shop.rows(*FLOW, code=3)] == ["errored", "passed"]


def test_each_call_page_and_item_has_a_golden_and_a_list_that_shrank_differs(shop, flow, project):
    shop.script("/items", pages([1], [2]))
    shop.script("/items/1", reply({"v": 1}))
    shop.script("/items/2", reply({"v": 2}))
    flow(f"""
inputs: {{wanted: {{type: array, default: [1, 2]}}}}
steps: [{{call: Api/list, pages: true}}, {{each: wanted, as: id, steps: [{GET}]}}]
""")
    assert shop.run(*FLOW, "--update-baseline").code == 0
    folder = project / "sequences/Flow.goldens"
    stems = ["get.item-1", "get.item-2", "list.page-1", "list.page-2"]
    assert sorted(path.name for path in folder.iterdir()) == [f"{s}.golden.yaml" for s in stems]
    assert shop.run(*FLOW, "--baseline", "--require-baseline").code == 0
    fewer = (*FLOW, "--var", "wanted=[1]")
    assert shop.outcomes(*fewer, "--baseline", code=1)[-1] == ("goldens", "failed")
    shop.script("/items/2", reply({"v": 3}))
    assert shop.outcomes(*FLOW, "--baseline", code=1)[-1] == ("get (item 2)", "failed")
    assert shop.run(*fewer, "--update-baseline").code == 0
    assert shop.run(*fewer, "--baseline").code == 0


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ("{call: Api/lits}", "steps[1].call: There is no operation"),
        ("{call: Api/list, request: a}", "exactly one of"),
        ("{call: Api/list, with: {a: 1}}", "'with' does not go with 'call'"),
        ("{call: Api/list, untill: {type: status, equals: 200}}", "Did you mean 'until'"),
        ("{call: Api/list, arguments: {query: {page: x}}}", "steps[1].arguments: "),
        ('{call: Api/get, arguments: {path: {di: "${id}"}}}', "steps[1].arguments: /path"),
        ('{call: Api/get, arguments: {path: {id: "${idd}"}}}', "Did you mean 'id'"),
        ('{call: Api/list, until: {type: match, expression: "$[?", exists: true}}', "].until"),
        ("{call: Api/list, if: {type: match, expression: $.idd, exists: true}}", "reads 'idd'"),
        ("{call: Api/list, if: {type: status, equals: 200}}", "so it is a match"),
        ("{each: ids, steps: [call: Api/list]}", "steps[1].each: It reads 'ids'"),
        ("{each: id}", "needs 'steps'"),
        ("{request: late}", "It reads 'late'"),
        ("{use: Flow}", "Flow > Flow"),
        ("{use: Nope}", "no sequence 'Nope'"),
        ("{use: Other}", "needs the input 'n'"),
        ("{use: Other, with: {n: x}}", "steps[1].with.n: The input 'n' does not fit"),
        ("{use: Other, with: {n: 1, m: 1}}", "has no input 'm'"),
        ("{call: Api/list}\ndata: nope.csv", "line 4: data"),
        ("{call: Api/list}\ndata: ../../rows.csv", "line 4: data"),
        ("{call: Api/list}\ninputs: {a: {type: strng}}", "line 4: inputs.a"),
        ('{call: Api/list}\noutputs: {a: "${nope}"}', "line 4: outputs.a"),
    ],
)
def test_a_wrong_sequence_is_refused_with_its_line_and_sends_nothing(shop, flow, step, said):
    shop.request("late", url="/${#Sequence#late}")
    flow("inputs: {n: {type: integer}}\nsteps: [call: Api/list]", "Other")
    flow(f"steps:\n  - {MAKE}\n  - {step}")
    ran = shop.run()
    assert (ran.code, ran.error_code, shop.seen) == (2, "project-file-invalid", [])
    assert said in ran.err
    assert "line 3" in ran.err or "line 4" in said


def test_a_run_leaves_out_what_needs_its_sequence_and_selects_as_pytest_does(shop, flow):
    shop.request("alone")
    shop.request("scoped", url="/${#Sequence#id}")
    shop.request("plain", url="/${id}")
    shop.request("inner/headed")
    header = 'headers: [{name: X-Id, value: "${#Sequence#id}"}]'
    shop.cli.write({"apis/Shop/requests/inner/folder.yaml": header})
    names = ["alone", "scoped", "plain", "headed"]
    flow(f"steps: [{MAKE}, {', '.join(f'request: {name}' for name in names)}]")
    paths = [row["path"] for row in shop.rows("Shop", "sequences")]
    assert paths == ["Shop/alone", "Flow/make", *(f"Flow/{name}" for name in names)]
    with Workbench(shop.cli.project) as bench:
        tests = [test["name"] for test in bench.invoke("list-tests")["tests"]]
    rows = shop.rows("--dry-run")
    assert tests == [*(row["path"] for row in rows if row["group"] != "Flow"), "sequences/Flow"]
    assert "Shop/scoped" not in tests
    assert shop.rows("Shop/scoped", code=3)[0]["error"]["code"] == "placeholder-unresolved"


@pytest.mark.parametrize(
    "text",
    [
        "finally: [request: risky]",
        "steps: [{each: [1], steps: [request: risky]}]",
        "steps: [use: Inner]",
        "steps: [use: Tagged]",
    ],
)
def test_a_skipped_tag_holds_back_a_sequence_however_deep_it_is(shop, flow, text):
    shop.request("risky", tags=["risky"])
    flow("steps: [request: risky]", "Inner")
    flow("tags: [risky]\nsteps: [call: Api/list]", "Tagged")
    flow(text)
    assert (shop.run(*FLOW, "--skip-tag", "risky").code, shop.seen) == (2, [])


def test_a_dry_run_lists_each_send_and_changes_nothing(shop, flow, project):
    shop.request("saved", '{"id": ${#Sequence#id}}', url="/saved/${#Sequence#id}")
    flow(f"""
inputs: {{page: {{default: 2}}}}
steps:
  - {{call: Api/list, arguments: {{query: {{page: "${{page}}"}}}}, pages: true, transfers: [{IDS}]}}
  - {{each: ids, as: id, steps: [request: saved, {DROP}]}}
""")
    before = contents(project)
    assert [row["reason"] for row in shop.rows(*FLOW, "--dry-run", "--update-baseline")] == [
        f"Would send GET {shop.url}/items?page=2, for every page",
        f"Would send POST {shop.url}/saved/${{id}}, for each id",
        f"Would send DELETE {shop.url}/items/${{id}}, for each id",
    ]
    assert (shop.seen, contents(project)) == ([], before)


@pytest.mark.parametrize(
    ("gates", "code"),
    [(Gates(read_only=True), "read-only"), (Gates(tools=("api_list",)), "operation-not-allowed")],
)
def test_the_gates_hold_for_call_steps_and_teardowns(shop, flow, gates, code):
    flow(f"steps: [call: Api/list, {MAKE}]\nfinally: [{DROP.replace('${id}', '1')}]")
    with Workbench(shop.cli.project, gates=gates) as bench:
        rows = bench.invoke("run", {"sequence": ["Flow"]})["requests"]
    assert [row.get("error", {}).get("code") for row in rows] == [None, code, code]
    assert len(shop.seen) == 1


def test_one_sequence_is_run_or_checked_from_python(shop, flow):
    flow(f'inputs: {{n: {{}}}}\nsteps: [{MAKE}]\noutputs: {{both: ["${{n}}", "${{id}}"]}}')
    with Workbench(shop.cli.project) as bench:
        ran = run_sequence(bench, "Flow", {"n": 1}, Sending())
        assert (ran.outcome, ran.values) == ("passed", {"n": 1, "id": 7})
        assert ran.outputs == {"both": [1, 7]}
        assert check_sequence(bench, "New", "steps: [{use: Flow, with: {n: 2}}]").names == {"both"}
        with pytest.raises(WirebenchError, match=r"New.sequence.yaml, line 2"):
            check_sequence(bench, "New", "steps:\n- use: Flow")
