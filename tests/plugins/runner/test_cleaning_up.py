"""A teardown undoes every item of a loop, and a run that is cancelled stops and is not green."""

import itertools
import json
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import pytest
import requests

from tests.support.cli import COMMAND
from tests.support.suites import reply
from wirebench_core.toolbox.deadline import cancellation
from wirebench_core.workbench import Workbench


def taking(name, request="make"):
    return {"request": request, "transfers": [{"name": name, "from": "body", "expression": "$.id"}]}


def loop(*steps):
    return {"each": [1, 2, 3], "steps": list(steps)}


@pytest.fixture
def flow(shop):
    numbers = itertools.count(1)
    shop.script("/make", lambda _: reply({"id": next(numbers)}))
    shop.request("make", method="POST")
    shop.request("drop", method="DELETE", url="/drop/${id}")

    def run(steps, teardown=({"request": "drop"},), code=0):
        shop.sequence(*steps, **{"finally": teardown})
        assert shop.run("sequences/Flow").code == code
        return [path.removeprefix("/drop/") for path in shop.paths if path.startswith("/drop/")]

    return run


def test_the_teardown_runs_for_each_item(flow):
    assert flow([loop(taking("id"))]) == ["1", "2", "3"]


def test_it_does_so_after_an_item_that_made_nothing(shop, flow):
    shop.script("/make", reply({"id": 1}), reply({"id": 2}), reply({}, 409))
    assert flow([loop(taking("id"))], code=1) == ["1", "2"]


def test_a_failure_to_undo_an_earlier_item_fails_the_run(shop, flow):
    shop.script("/drop/1", reply({}, 500))
    assert flow([loop(taking("id"))], code=1) == ["1", "2", "3"]


def test_it_covers_nested_and_later_loops(flow):
    steps = [loop(loop(taking("id"))), loop(taking("id"))]
    assert flow(steps) == [str(number) for number in range(1, 13)]


def test_each_item_keeps_its_own_values_through_the_teardown(shop, flow):
    shop.request("look", url="/look/${id}")
    shop.request("drop", method="DELETE", url="/drop/${owner}-${id}-${tag}")
    shop.request("end", url="/drop/${owner}")
    for number in (2, 3, 4):
        shop.script(f"/look/{number}", reply({"id": f"t{number}"}))
    teardown = [taking("tag", "look"), {"request": "drop"}, {"request": "end"}]
    dropped = flow([taking("owner"), loop(taking("id"))], teardown)
    assert dropped == ["1-2-t2", "1-3-t3", "1-4-t4", "1"]


def test_a_goto_that_writes_again_is_a_loop_too(flow):
    again = {
        "goto": "first",
        "if": {"type": "match", "language": "jsonpath", "expression": "$.id", "oneOf": [1, 2]},
    }
    assert flow([taking("id") | {"id": "first"}, again]) == ["1", "2", "3"]


def test_what_a_loop_only_read_is_not_its_to_delete(shop, flow):
    shop.request("make", method="GET")
    assert flow([loop(taking("id"))]) == ["3"]


def test_a_value_that_passes_from_item_to_item_is_one_thing(shop, flow):
    shop.request("edit", method="PUT", url="/make?version=${id}")
    assert flow([taking("id"), loop(taking("id", "edit"))]) == ["4"]


def test_a_cancelled_run_starts_nothing_more_and_no_report_passes(shop, flow, tmp_path):
    cancelled = threading.Event()
    shop.script("/make", lambda _: cancelled.set() or reply({"id": 1}))
    shop.request("other")
    shop.sequence(taking("id"), name="A", **{"finally": [{"request": "drop"}]})
    shop.sequence("other", name="B", **{"finally": [{"request": "other"}]})
    junit, context = tmp_path / "run.xml", copy_context()
    context.run(cancellation.set, cancelled)
    options = {"selectors": ["sequences/A", "sequences/B"], "reporter": [f"junit={junit}"]}
    with Workbench(shop.cli.project) as bench:
        report = context.run(bench.invoke, "run", options)
    assert (report.get("interrupted"), shop.paths) == (True, ["/make", "/drop/1"])
    assert '<error type="cancelled"' in junit.read_text()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
@pytest.mark.parametrize("end", ["close", "terminate"])
def test_a_server_that_ends_during_a_run_cleans_up_first(shop, flow, end):
    shop.request("slow", method="DELETE")
    shop.script("/slow", lambda _: time.sleep(0.5) or reply({}))
    shop.sequence(
        taking("id"), {"wait": 30_000}, **{"finally": [{"request": "slow"}, {"request": "drop"}]}
    )
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    run = {"name": "run", "arguments": {"items": ["sequences/Flow"]}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": run},
    ]
    command = [*COMMAND, "mcp", "--allow-send"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=shop.cli.project, text=True, **pipes) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
        while not shop.paths and server.poll() is None:
            time.sleep(0.02)
        server.stdin.close() if end == "close" else server.terminate()
        server.wait(20)
    assert shop.paths == ["/make", "/slow", "/drop/1"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_the_pages_server_cleans_up_before_it_ends(shop, flow):
    shop.sequence(taking("id"), {"wait": 30_000}, **{"finally": [{"request": "drop"}]})
    with (
        subprocess.Popen([*COMMAND, "ui"], stdout=subprocess.PIPE, text=True) as server,
        ThreadPoolExecutor() as pool,
    ):
        url, token = re.search(r"(http\S+)/#token=(\S+)", server.stdout.readline()).groups()
        running = pool.submit(
            requests.post,
            f"{url}/api/run/selection",
            json={"selector": "sequences/Flow"},
            headers={"Authorization": f"Bearer {token}"},
        )
        while not shop.paths and not running.done():
            time.sleep(0.02)
        server.terminate()
        server.wait(20)
    assert shop.paths == ["/make", "/drop/1"]
