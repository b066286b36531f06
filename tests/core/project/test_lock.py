"""Writers that run at once, in processes of their own and in threads."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from werkzeug import Response

from tests.support.projects import openapi, request, typed_project
from wirebench_core import Workbench

WRITERS = range(6)

# Each process says that it is loaded, and waits for the word to go. Every write is slow, so that
# writers without a lock are sure to overlap.
RACER = """
import os, sys, time
from wirebench_core.cli.application import run
replace = os.replace
os.replace = lambda *paths: (time.sleep(0.2), replace(*paths))
print(flush=True)
input()
sys.exit(run(sys.argv[1:]))
"""


def at_once(cli, commands):
    """Run commands together, each with a cache folder of its own, and return their exit codes."""
    racers = [
        subprocess.Popen(
            [sys.executable, "-c", RACER, *map(str, command)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "WIREBENCH_CACHE_DIR": str(cli.project.parent / f"cache{number}")},
        )
        for number, command in enumerate(commands)
    ]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        os.write(racer.stdin.fileno(), b"\n")
    for racer in racers:
        racer.communicate()
    assert {path.name for path in cli.project.rglob(".*")} <= {".gitattributes"}
    return [racer.returncode for racer in racers]


@pytest.fixture
def history_id(cli, httpbin):
    typed_project(cli, httpbin, request("Ping", "url: /json\n"))
    return cli.json("send", "Ping")["historyId"]


def test_properties_that_are_set_at_once_are_all_kept(cli):
    cli.json("init")
    assert at_once(cli, [("env", "set", "local", f"key{n}={n}") for n in WRITERS]) == [0] * 6
    (local,) = cli.json("env", "list")["environments"]
    assert local["properties"] == {f"key{n}": str(n) for n in WRITERS}


def test_rules_that_are_added_at_once_are_all_kept(cli, history_id):
    cli.json("snapshot", "save", "Ping")
    assert at_once(cli, [("snapshot", "ignore", "Ping", f"/rule{n}") for n in WRITERS]) == [0] * 6
    golden = (cli.project / "apis/Api/requests/Ping.golden.yaml").read_text()
    assert [n for n in WRITERS if f"/rule{n}" not in golden] == []


def test_requests_that_want_one_file_are_all_kept(cli, history_id):
    names = [f"Copy{mark}" for mark in '?*:<>"']
    assert at_once(cli, [("save", history_id, "--name", name) for name in names]) == [0] * 6
    refs = {row["ref"] for row in cli.json("operations")["operations"]}
    assert refs == {f"Api/{name}" for name in ("Ping", *names)}


def test_imports_that_start_one_project_are_all_kept(cli, tmp_path):
    (tmp_path / "api.json").write_text(openapi("Shop", ["list"]))
    assert at_once(cli, [("import", tmp_path / "api.json")] * 3) == [0] * 3
    containers = [row["container"] for row in cli.json("operations")["operations"]]
    assert containers == ["Shop", "Shop-2", "Shop-3"]


def test_a_write_builds_on_what_another_wrote_since_the_project_was_read(cli):
    cli.json("init")
    with Workbench() as bench:
        assert bench.project.environments == []
        cli.json("env", "set", "Local", "a=1")
        (local,) = bench.invoke("env set", {"name": "local", "properties": {"b": "2"}})[
            "environments"
        ]
    assert (local["name"], local["properties"]) == ("Local", {"a": "1", "b": "2"})


def test_an_import_holds_no_lock_while_it_fetches(cli, serve):
    cli.json("init")

    def answer(request):
        assert cli.process("env", "set", "local", timeout=25).code == 0
        return Response(openapi("Shop", ["list"]))

    cli.json("import", serve.function(answer))
    assert len(cli.json("env", "list")["environments"]) == 1


def test_the_lock_is_re_entrant_and_keeps_the_loaded_project(cli):
    cli.json("init")
    counter = cli.project / "counter"
    counter.write_text("0")

    def count(bench):
        for _ in range(25):
            with bench.writing():
                with bench.writing():
                    value = int(counter.read_text())
                threading.Event().wait(0.001)
                counter.write_text(str(value + 1))

    with Workbench() as one, Workbench() as other, ThreadPoolExecutor(4) as pool:
        project = one.project
        list(pool.map(count, [one, other] * 2))
        assert one.project is project
    assert counter.read_text() == "100"


def test_the_lock_of_a_killed_writer_stops_nobody(cli):
    cli.json("init")
    dying = "import os, wirebench_core as w\nwith w.Workbench().writing(): os._exit(9)"
    assert subprocess.run([sys.executable, "-c", dying]).returncode == 9
    cli.json("env", "set", "local")
    assert {path.name for path in cli.project.rglob(".*")} <= {".gitattributes"}
