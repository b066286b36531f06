"""The plugins of docs/plugins.md, put on the path as pip would, do what the page says."""

import os
import re
import socketserver
import sys
import threading
from pathlib import Path

import pytest

from tests.support.mcp import embed
from wirebench_core.errors import WirebenchError
from wirebench_core.testing import ContractConformance, SendConformance, Specimen

DOCS = Path(__file__).parents[3] / "docs"
EXAMPLE = DOCS / "examples/wirebench-jsonrpc"
JSON_RPC = (EXAMPLE / "wirebench_jsonrpc.py").read_text("utf-8")


def released(name):
    """A plugin as the manual of 0.1.0 has it."""
    return (Path(__file__).parents[1] / f"released_api/{name}_plugin.txt").read_text("utf-8")


def code_under(heading):
    page = (DOCS / "plugins.md").read_text("utf-8")
    section = page.partition(f"## {heading}")[2].partition("\n## ")[0]
    return [block.partition("```")[0] for block in section.split("```python\n")[1:]]


LINES = (DOCS / "examples/hooks/line_protocol.py").read_text("utf-8")
COUNT = (DOCS / "examples/hooks/verb.py").read_text("utf-8")


@pytest.fixture
def install(tmp_path, monkeypatch):
    site, module = tmp_path / "site", "wirebench_documented"

    def install(source):
        info = site / f"{module}-0.1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: {module}\nVersion: 0.1.0\n")
        (info / "entry_points.txt").write_text(f"[wirebench]\ndocumented = {module}\n")
        (site / f"{module}.py").write_text(source)
        monkeypatch.syspath_prepend(site)
        monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)

    yield install
    sys.modules.pop(module, None)


@pytest.fixture
def start(serve):
    def start(server):
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        serve.enter_context(server)
        serve.callback(server.shutdown)
        return f"127.0.0.1:{server.server_address[1]}"

    return start


class TestJsonRpc(ContractConformance):
    source = JSON_RPC

    @pytest.fixture
    def specimen(self, install, start, monkeypatch):
        install(self.source)
        monkeypatch.syspath_prepend(EXAMPLE)
        import bank_server

        return Specimen(
            plugin="documented",
            endpoint=f"http://{start(bank_server.server(0))}",
            source=str(EXAMPLE / "bank.json"),
            operation="add",
            arguments={"a": 2, "b": 3},
            heavy=("requests",),
        )

    def test_an_agent_gets_gated_tools_with_masked_results(self, trial):
        arguments = {"owner": "Ada", "environment": "conformance"}
        with embed(trial.root) as agent:
            assert agent.refusal("bank_open_account", arguments)["code"] == "send-not-allowed"
        with embed(trial.root, "--allow-send") as agent:
            opened = agent.call("bank_open_account", arguments)
        assert opened["result"] == {"owner": "Ada", "password": "<redacted>"}


class TestReleasedJsonRpc(TestJsonRpc):
    source = released("tutorial")


def test_the_tutorial_quotes_the_plugin_as_it_is():
    quoted = code_under("Tutorial")
    assert quoted
    assert [block for block in quoted if block not in JSON_RPC] == []
    assert len(JSON_RPC.splitlines()) < 200


class Store(socketserver.StreamRequestHandler):
    def handle(self):
        command = next(line for line in self.rfile if not line.startswith(b"AUTH"))
        self.wfile.write(b"OK " + command)


@pytest.fixture
def source():
    return LINES


@pytest.fixture
def specimen(install, start, source):
    install(source)
    return Specimen(
        plugin="documented",
        endpoint=f"tcp://{start(socketserver.TCPServer(('127.0.0.1', 0), Store))}",
        files={
            "apis/Store/api.yaml": "kind: lines",
            "apis/Store/requests/Get.request.yaml": "line: GET colour",
        },
    )


class TestLines(SendConformance):
    pass


class TestReleasedLines(SendConformance):
    @pytest.fixture
    def source(self):
        return released("lines")


class TestTheKitFails:
    trial = SendConformance.trial

    @pytest.mark.parametrize("source", [LINES.replace("*logins, ", "")], ids=[""])
    def test_a_plugin_that_drops_credentials(self, trial, monkeypatch):
        with pytest.raises(AssertionError):
            SendConformance().test_auth_is_sent_and_never_shown(trial, monkeypatch)

    @pytest.mark.parametrize(
        "source", [re.sub(r'send.setting\((.*), "url"\)', r"\1", LINES)], ids=[""]
    )
    def test_a_plugin_that_fills_no_placeholders(self, trial):
        assert trial.send()["outcome"] == "passed"
        with pytest.raises(WirebenchError, match="invalid-url"):
            SendConformance().test_the_endpoint_may_hold_placeholders(trial)


@pytest.mark.parametrize("source", [COUNT, released("count")], ids=["current", "released"])
def test_a_verb_is_a_command_and_a_tool(install, cli, source):
    install(source)
    cli.write(
        {
            "wirebench.yaml": "name: Two",
            "apis/Api/api.yaml": "{}",
            **{f"apis/Api/requests/{name}.request.yaml": "url: /" for name in "AB"},
        }
    )
    assert cli.json("count", "Api/A") == {"requests": 1}
    with embed(cli.project) as agent:
        assert agent.call("count") == {"requests": 2}
