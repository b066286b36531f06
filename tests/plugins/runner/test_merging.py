"""`merge`, and a suite that is spread over machines."""

import subprocess
import sys
from contextlib import ExitStack

import pytest
from lxml import etree

from tests.support.suites import Shop, reply

SERVICE = """
from wsgiref.simple_server import make_server
def app(environ, start):
    start("409 Conflict" if environ["PATH_INFO"] == "/bad" else "200 OK", [])
    return [b"{}"]
server = make_server("127.0.0.1", 8000, app)
print("ready", flush=True)
server.serve_forever()
"""


@pytest.fixture
def shop(cli, serve):
    shop = Shop(cli, serve)
    shop.script("/bad", reply({"why": "sold out"}, 409))
    for name in ("first", "bad", "orders/third", "orders/fourth"):
        shop.request(name)
    shop.sequence("first", "third")
    return shop


def shards(shop, folder, *flags):
    files = [folder / f"{number}.json" for number in (1, 2, 3)]
    for file in files:
        shop.run("--shard", f"{file.stem}/3", "--reporter", f"json={file}", *flags)
    return files


def verdicts(report):
    rows = report["requests"]
    return sorted((row["path"], row["outcome"], str(row.get("baseline"))) for row in rows)


def test_the_shards_together_are_the_whole_run(cli, shop, tmp_path):
    shop.run("--update-baseline")
    shop.script("/fourth", reply({"changed": 1.10}))
    whole = cli.json("run", ".", "--baseline", code=1)
    files = shards(shop, tmp_path, "--baseline")
    merged = cli.json("merge", *files, "--reporter", f"junit={tmp_path / 'all.xml'}", code=1)
    assert (verdicts(merged), merged["summary"]["failed"]) == (verdicts(whole), 2)
    assert len(etree.parse(tmp_path / "all.xml").findall(".//testcase")) == 6
    assert "FAIL  Shop/bad" in cli("merge", *files).out


def test_written_goldens_are_merged_too(cli, shop, tmp_path):
    merged = cli.json("merge", *shards(shop, tmp_path, "--update-baseline"), code=1)
    assert "created" in {row.get("baseline", {}).get("status") for row in merged["requests"]}


def test_a_missing_doubled_or_foreign_shard_is_refused(cli, shop, tmp_path):
    one, two, three = shards(shop, tmp_path)
    assert "2/3 is missing" in cli("merge", one, three).err
    assert "1/3 is given twice" in cli("merge", one, one, two, three).err
    shop.request("new")
    shop.run("--shard", "2/3", "--reporter", f"json={two}")
    ran = cli("merge", one, two, three)
    assert (ran.code, ran.error_code) == (2, "shards-incomplete")
    two.write_text("<testsuites/>")
    assert "2.json is no JSON report" in cli("merge", two).err


@pytest.fixture
def machines():
    """Two network namespaces. Each has only its own loopback, with its own copy of the service."""
    with ExitStack() as started:
        servers = []
        for _ in range(2):
            command = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$0" -c "$1"']
            server = subprocess.Popen(
                [*command, sys.executable, SERVICE], stdout=subprocess.PIPE, text=True
            )
            started.enter_context(server)
            started.callback(server.kill)
            if not server.stdout.readline():
                pytest.skip("Making a network namespace takes root.")
            servers.append(server)
        yield servers


@pytest.mark.system
def test_a_suite_spreads_over_machines(cli, shop, machines, tmp_path):
    cli.write({"apis/Shop/api.yaml": "baseUrl: http://127.0.0.1:8000"})
    enters = [f"nsenter --target {server.pid} --net {sys.executable}" for server in machines]

    command = [sys.executable, "-m", "pytest", "--wirebench", cli.project, "--dist", "load", "-v"]
    command += [word for enter in enters for word in ("--tx", f"popen//python={enter}")]
    out = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert ("1 failed, 4 passed" in out, "[gw0]" in out, "[gw1]" in out) == (True,) * 3, out

    for number, enter in enumerate(enters, start=1):
        run = ["-c", "from wirebench_core.cli.main import main; main()", "run", cli.project]
        flags = ["--shard", f"{number}/2", "--reporter", f"json={tmp_path}/{number}.json"]
        subprocess.run([*enter.split(), *run, *flags], capture_output=True)
    summary = cli.json("merge", tmp_path / "1.json", tmp_path / "2.json", code=1)["summary"]
    assert (summary["passed"], summary["failed"], shop.seen) == (5, 1, [])
