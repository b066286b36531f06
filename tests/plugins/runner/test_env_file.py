import os
import subprocess
import sys

import pytest

from tests.support.mcp import connect

KEY = "pa$$word-${HOME}#1"
CLEAN = f"# Local secrets\nOTHER=1\n\nexport WIREBENCH_SECRET_KEY='{KEY}'\n"


@pytest.fixture
def keyed(shop):
    shop.request("a", url="/a?x=${secret:key}")
    shop.cli.write({".env": CLEAN})
    return shop


@pytest.mark.parametrize("command", [("run", ".", "-v"), ("send", "a"), ("secrets", "list")])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_secret_is_read_as_written_and_masked(keyed, command, encoding):
    keyed.cli.write({".env": CLEAN.replace("\n", "\r\n").encode(encoding)})
    ran = keyed.cli(*command, "--env-file", ".env")
    assert (ran.code, ran.err) == (0, "")
    assert [each["query"]["x"] for each in keyed.seen] == [KEY] * (command[0] != "secrets")
    assert "word" not in ran.out
    assert "WIREBENCH_SECRET_KEY" not in os.environ


def test_the_process_beats_the_last_file_which_beats_the_first(keyed, monkeypatch):
    keyed.cli.write({"b.env": "WIREBENCH_SECRET_KEY=second"})
    both = ("--env-file", ".env", "--env-file", "b.env")
    keyed.run(*both)
    monkeypatch.setenv("WIREBENCH_SECRET_KEY", "shell")
    keyed.run(*both)
    assert [each["query"]["x"] for each in keyed.seen] == ["second", "shell"]


def test_a_file_cannot_allow_its_own_variables(shop):
    shop.request("a", url="/a?x=${#System#REGION}")
    shop.cli.write({".env": "REGION=north\nWIREBENCH_ALLOW_ENV=REGION\n"})
    ran = shop.run("--env-file", ".env")
    assert "variable-not-allowed" in ran.out
    assert "Nothing in .env is used" in ran.err
    assert shop.run("--env-file", ".env", "--allow-env", "REGION").code == 0
    assert [each["query"] for each in shop.seen] == [{"x": "north"}]


@pytest.mark.parametrize("line", ['WIREBENCH_SECRET_B="hunter2', "hunter2", "B: hunter2"])
def test_a_wrong_line_is_named_and_not_quoted(keyed, line):
    keyed.cli.write({".env": f"{CLEAN}\n\n{line}\n"})
    ran = keyed.run("--env-file", ".env")
    assert (ran.code, keyed.seen) == (2, [])
    assert ".env:7:" in ran.err
    assert "hunter2" not in ran.err


def test_a_missing_file_is_refused(keyed):
    assert keyed.run("--env-file", "none.env").error_code == "file-not-found"


def test_pytest_reads_the_file_and_takes_a_seed(keyed):
    keyed.request("a", url="/a?x=${secret:key}&id=${$guid}")
    options = ["--wirebench", ".", "--wirebench-env-file", ".env", "--wirebench-seed", "3"]
    done = subprocess.run([sys.executable, "-m", "pytest", *options], capture_output=True)
    assert done.returncode == 0, done.stdout
    keyed.run("--env-file", ".env", "--seed", "3")
    first, second = (each["query"] for each in keyed.seen)
    assert first == second
    assert first["x"] == KEY


def test_an_agents_sends_use_the_file(keyed):
    file = keyed.cli.project / ".env"
    with connect(keyed.cli.project, "--allow-send", "--env-file", str(file)) as agent:
        result = agent.call("send", item="a")
    assert keyed.seen[0]["query"] == {"x": KEY}
    assert "word" not in str(result)
    assert "<redacted>" in str(result)
