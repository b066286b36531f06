"""A project reads a process variable only if its user allows that one."""

import subprocess
import sys

import pytest

from tests.support.mcp import embed
from tests.support.shop import Shop
from wirebench_core import Workbench
from wirebench_core.errors import RefusedError

VALUE = "cloud-key-0123"


@pytest.fixture(autouse=True)
def shop(cli, serve, monkeypatch):
    monkeypatch.setenv("CLOUD_KEY", VALUE)
    shop = Shop(cli, serve)
    shop.save("{url: /orders/1, headers: [{name: X-Note, value: '${inner}'}]}")
    cli.write({"wirebench.yaml": "properties: {inner: '${#System#CLOUD_KEY}'}"})
    return shop


def from_terminal(cli, allowed):
    return cli("send", "Mine", "--allow-env", allowed).err


def from_run(cli, allowed):
    return cli("run", ".", "Shop/Mine", "--allow-env", allowed).out


def from_agent(cli, allowed):
    with embed(cli.project, "--allow-send", "--allow-env", allowed) as agent:
        return agent.start("send", item="Mine").result().content[0].text


def from_python(cli, allowed):
    with Workbench(cli.project, allow_env=[allowed]) as bench:
        try:
            return str(bench.send("Mine"))
        except RefusedError as error:
            return str(error)


def from_pytest(cli, allowed):
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-p", "wirebench"]
    command += ["--wirebench", ".", "-k", "Mine", "--wirebench-allow-env", allowed]
    return subprocess.run(command, capture_output=True, encoding="utf-8").stdout


@pytest.mark.parametrize("send", [from_terminal, from_run, from_agent, from_python, from_pytest])
def test_each_front_reads_only_an_allowed_variable(cli, shop, monkeypatch, send):
    said = send(cli, "CLOUD")
    assert ("variable-not-allowed" in said, VALUE in said, shop.received) == (True, False, [])
    send(cli, "CLOUD_KEY")
    monkeypatch.setenv("WIREBENCH_ALLOW_ENV", "BUILD, CLOUD_KEY")
    send(cli, "OTHER")
    assert [request.headers["X-Note"] for request in shop.received] == [VALUE, VALUE]


def test_the_page_gets_the_commands_list_and_no_terminal_field(cli, monkeypatch):
    benches = []
    monkeypatch.setattr(
        "wirebench_ui.application.application", lambda bench, token: benches.append(bench)
    )
    monkeypatch.setattr("wirebench_core.toolbox.loopback.serve", lambda app, port: port.close())
    assert cli("ui", "--allow-env", "CLOUD_KEY").code == 0
    with benches[0] as bench:
        assert bench.send("Mine")["status"] == 200
        with pytest.raises(Exception, match="There is no argument 'bodyFile'"):
            bench.send("Mine", bodyFile="wirebench.yaml")


def test_secrets_list_names_the_variable_and_whether_it_is_allowed(cli, monkeypatch):
    def listed(*flags):
        ran = cli("secrets", "list", *flags)
        return ran.code, ran.out.splitlines()[1].split()

    allow = ("--allow-env", "CLOUD_KEY")
    assert listed() == (3, ["CLOUD_KEY", "not-allowed", "Shop/Mine"])
    assert listed(*allow) == (0, ["CLOUD_KEY", "allowed", "Shop/Mine"])
    monkeypatch.delenv("CLOUD_KEY")
    assert listed() == (3, ["CLOUD_KEY", "not-allowed", "Shop/Mine"])
    assert listed(*allow) == (3, ["CLOUD_KEY", "missing", "Shop/Mine"])
