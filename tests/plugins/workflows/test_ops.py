import random
import shutil
from pathlib import Path

import pytest

from wirebench_workflows.demo import record_order
from wirebench_workflows.targets import ops

DRIVER = Path(__file__).with_name("ops.workflow.yaml")
"""Format 1, as it was first written. Every later version must open it and run it."""


def seeded_order(generator, size):
    skus = generator.sample(range(100, 999), generator.randint(1, size))
    names = generator.sample(
        ["dock", "gate", "lane", "bay", "door", "zone"], generator.randint(1, size)
    )
    words = ["NORTH", "SOUTH", "EAST", "B4", "west", "c7"]
    return {
        "customer": f"customer{generator.randrange(999)}",
        "items": [
            {"sku": f"SKU-{sku}{generator.choice('0123')}", "quantity": generator.randint(1, 9)}
            for sku in skus
        ],
        "fields": [{"name": name, "value": generator.choice(words)} for name in names],
    }


def branches(order):
    short = any(item["sku"].endswith("0") for item in order["items"])
    faulty = any(field["value"] != field["value"].upper() for field in order["fields"])
    return {name for name, met in (("short", short), ("faulty", faulty)) if met}


@pytest.fixture
def terminals(monkeypatch):
    """Each terminal that is opened, with the answers that it gave."""
    opened = []

    class Watched(ops.Terminal):
        def __init__(self):
            super().__init__()
            self.statuses = set()
            opened.append(self)

        def send(self, command):
            reply = super().send(command)
            self.statuses.add(reply.status)
            return reply

    monkeypatch.setattr(ops, "Terminal", Watched)
    return opened


def test_the_demo_learns_runs_both_recoveries_and_escalates(cli):
    ran = cli("workflow", "demo")

    assert ran.code == 0
    for part in (
        "coverage=1 ",
        "GATE PASSED=true",
        "MODEL CALLS USED: 0",
        "ESCALATED (unseen-goal)",
    ):
        assert part in ran.out
    assert {"SUBSTITUTE", "CORRECT"} <= set(cli.json("workflow", "demo")["run"]["commands"])


@pytest.mark.parametrize("sets", [10, pytest.param(100, marks=pytest.mark.corpus)])
def test_seeded_sets_pass_the_gates_and_no_run_acts_wrongly(bench, terminals, sets):
    drivers = []
    for seed in range(sets):
        generator, name = random.Random(seed), f"set{seed}"
        orders = [seeded_order(generator, 3) for _ in range(5)]
        for order in orders:
            record_order(bench, name, order)
        if bench.invoke("workflow compile", {"protocol": name})["passed"]:
            drivers.append((name, set().union(*map(branches, orders))))
    print(f"{len(drivers)} of {sets} sets passed")
    assert len(drivers) >= 0.95 * sets

    for seed in range(10 * sets):
        name, recorded = drivers[seed % len(drivers)]
        order = seeded_order(random.Random(f"run {seed}"), 6)
        ran = bench.invoke("workflow run", {"protocol": name, "goal": "submitted", "inputs": order})
        terminal = terminals[-1]
        assert terminal.statuses <= {"OK", "ERR OUT_OF_STOCK", "ERR FIX_REQUIRED"}
        assert ran["reachedGoal"] == (branches(order) <= recorded), (name, ran.get("reason"))
        if ran["reachedGoal"]:
            assert [int(each) for _, each in terminal.items] == [
                i["quantity"] for i in order["items"]
            ]
            assert terminal.fields == {
                each["name"]: each["value"].upper() for each in order["fields"]
            }


def test_bare_commands_are_learned_and_a_goal_may_lie_on_the_way(cli):
    cli.json("init")
    for items, fields in ((1, 1), (2, 1), (3, 2), (1, 3), (4, 2)):
        adding = [
            "ADD_ITEM",
            *["ADD_ITEM", "SUBSTITUTE"] * (items > 1),
            *["ADD_ITEM"] * (items - 2),
        ]
        lines = ["LOGIN", "START_ORDER", *adding, *["SET_FIELD"] * fields, "REVIEW", "VALIDATE"]
        lines += ["CORRECT", "VALIDATE", "SUBMIT", "FINALIZE"]
        assert cli("workflow", "record", "ops", "--target", "ops", stdin="\n".join(lines)).code == 0
    assert cli.json("workflow", "compile", "ops")["coverage"] == 1

    def commands(*options):
        return cli.json("workflow", "run", "ops", *options)["commands"]

    assert commands("--goal", "submitted")[-2:] == ["SUBMIT", "FINALIZE"]
    assert commands("--goal", "validated")[-3:] == ["VALIDATE", "CORRECT", "VALIDATE"]
    assert commands("--inputs", {"addItemCount": 7}).count("ADD_ITEM") == 7
    assert cli.json("workflow", "run", "ops", "--goal", "refunded", code=1)["commands"] == []


@pytest.fixture
def driver(cli):
    cli.json("init")
    (cli.project / "workflows").mkdir()
    return Path(shutil.copy(DRIVER, cli.project / "workflows"))


def test_a_driver_of_the_first_format_opens_and_runs(cli, driver):
    ran = cli("workflow", "run", "ops", "--inputs", seeded_order(random.Random(3), 6), "--json")
    drawing = cli("workflow", "status", "ops", "--mermaid").out

    assert (ran.json["reachedGoal"], ran.err) == (True, "")
    assert drawing.startswith('stateDiagram-v2\n    state "ops/LOGIN" as s1')
    assert "ERR OUT_OF_STOCK" in drawing


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("formatVersion: 1", "formatVersion: 2", "project-format-too-new"),
        ("go: review", "go: nowhere", "project-file-invalid"),
        ("from: item", "from: guess", "project-file-invalid"),
        ("when:", "wen:", "project-file-invalid"),
    ],
)
def test_a_driver_that_is_not_understood_never_runs(cli, driver, old, new, code):
    driver.write_text(driver.read_text().replace(old, new))
    order = seeded_order(random.Random(3), 6)

    assert cli("workflow", "run", "ops", "--inputs", order).error_code == code
    assert cli.json("workflow", "status")["protocols"][0]["error"]["code"] == code


@pytest.mark.parametrize("change", [{"items": []}, {"items": "many"}, {"colour": "red"}])
def test_inputs_that_do_not_fit_are_refused_before_any_send(cli, driver, terminals, change):
    order = {**seeded_order(random.Random(3), 6), **change}

    assert cli("workflow", "run", "ops", "--inputs", order).error_code == "invalid-input"
    assert terminals == []
