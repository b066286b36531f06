"""A driver and recordings that version 0.1 wrote must keep working. Never regenerate them."""

import shutil
from pathlib import Path

import pytest

RELEASED = Path(__file__).parent / "format-1"
HASH = "27ba6df1692c5c6352bbb5c250cfa0ba9c108ef8c633a5aba84490511f9c6264"
ORDER = {
    "customer": "zed",
    "items": [{"sku": "SKU-40", "quantity": 2}, {"sku": "SKU-7", "quantity": 1}],
    "fields": [{"name": "country", "value": "pt"}],
}
COMMANDS = (
    "LOGIN START_ORDER ADD_ITEM SUBSTITUTE ADD_ITEM SET_FIELD REVIEW "
    "VALIDATE CORRECT VALIDATE SUBMIT FINALIZE"
)


@pytest.fixture
def driver(bench, cli):
    cli.write({"workflows/order.workflow.yaml": (RELEASED / "order.workflow.yaml").read_bytes()})


@pytest.fixture
def recordings(bench):
    """Puts them where that version kept them: beside History, in a folder named after it."""
    folder = bench.history.file.with_suffix(".workflows") / "order"
    shutil.copytree(RELEASED / "recordings", folder)


def commands_of_a_run(cli):
    ran = cli.json("workflow", "run", "order", "--inputs", ORDER)
    assert ran["reachedGoal"]
    return " ".join(ran["commands"])


def test_the_driver_keeps_its_hash_and_runs_without_the_recordings(cli, driver):
    (row,) = cli.json("workflow", "status")["protocols"]

    assert (row["version"], row["hash"]) == (1, HASH)
    assert commands_of_a_run(cli) == COMMANDS


def test_the_recordings_compile_to_a_driver_that_runs(cli, recordings):
    report = cli.json("workflow", "compile", "order")

    assert (report["passed"], report["sessions"], report["coverage"]) == (True, 5, 1)
    assert commands_of_a_run(cli) == COMMANDS


def test_the_recordings_are_probed_and_give_the_driver_its_next_version(cli, driver, recordings):
    assert cli.json("workflow", "probe", "order", 1, 3)["status"] == "PASS"

    report = cli.json("workflow", "recompile", "order")

    assert (report["accepted"], report["version"], report["parentHash"]) == (True, 2, HASH)
