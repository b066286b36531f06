"""Learning from many recordings, and what a learned run adds to its sends."""

from functools import partial

from tests.benchmarks import inputs
from tests.benchmarks.features.cases import has
from tests.benchmarks.features.samples import order
from tests.benchmarks.measuring import timed
from tests.benchmarks.versus.rows import limit_row, row
from wirebench_core.workbench import Workbench
from wirebench_workflows.demo import record_order

RECORDINGS = 200
STEPS = 50
FIXED_STEPS = 8
"""Those of an order besides its lines, on average."""


def workflow_compile(lab):
    root = lab.folder({"wirebench.yaml": "name: Orders"})
    with Workbench(root) as bench:
        for number in range(RECORDINGS):
            record_order(bench, "order", order(number, STEPS - FIXED_STEPS - 2 + number % 5))

    def job():
        done = lab.wirebench("workflow", "compile", "order", "--project", root, "--json")
        return done.showing(lambda report: report["passed"] and report["sessions"] == RECORDINGS)

    (cost,) = lab.in_turn(3, job)
    title = f"`workflow compile`, {RECORDINGS} recordings of {STEPS} steps"
    yield limit_row(title, cost.seconds, must=2)


def workflow_run(lab):
    name, ids = {"protocol": "fetch"}, list(range(9000, 9000 + STEPS))
    with Workbench(lab.project(Shop=lab.file("shop.json", inputs.openapi(lab.url)))) as bench:
        for length in range(2, 7):
            _record_fetches(bench, name, list(range(length * 100, length * 101)))
        assert bench.invoke("workflow compile", name)["passed"]
        run = partial(bench.invoke, "workflow run", {**name, "inputs": {"ids": ids}})

        def calls():
            return [bench.call("shop_fast", {"path": {"id": each}}) for each in ids]

        learned, plain = lab.in_turn(
            15,
            partial(timed, run, lambda ran: ran["reachedGoal"] and len(ran["commands"]) == STEPS),
            partial(timed, calls, lambda called: all(map(has("ok"), called))),
        )
    title = f"`workflow run`, {STEPS} REST steps"
    yield row(title, learned.seconds, "the same calls", plain.seconds)


BENCHMARKS = (workflow_compile, workflow_run)


def _record_fetches(bench, name, ids):
    for each in ids:
        step = {"target": "Shop", "command": "shop_fast", "arguments": {"path": {"id": each}}}
        bench.invoke("workflow step", {**name, **step})
    bench.invoke("workflow record-done", {**name, "inputs": {"ids": ids}})
