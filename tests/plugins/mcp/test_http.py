"""The real process, over Streamable HTTP."""

import json
import os
import socket
import subprocess
from contextlib import ExitStack, asynccontextmanager, contextmanager
from http.client import HTTPConnection

import httpx2
import pytest
from mcp.client.streamable_http import streamable_http_client
from werkzeug import Response

from tests.support.cli import COMMAND, Cli
from tests.support.mcp import EXACT_CALL, INITIALIZE, attach
from tests.support.servers import Servers, free_port
from tests.support.shop import Shop

TOKEN = "sixteen-letters!"
PING = {"jsonrpc": "2.0", "id": 2, "method": "ping"}
MIB = 1024 * 1024


class Server:
    def __init__(self, port, token, shop):
        self.port, self.token, self.shop = port, token, shop
        self.url = f"http://127.0.0.1:{port}/mcp"

    def open(self, body=INITIALIZE, headers=None, method="POST", path="/mcp"):
        """Send a request. A header that is None is left out."""
        usual = {
            "Authorization": f"Bearer {self.token}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
        }
        connection = HTTPConnection("127.0.0.1", self.port, timeout=30)
        sent = {name: value for name, value in (usual | (headers or {})).items() if value}
        connection.request(method, path, json.dumps(body) if type(body) is dict else body, sent)
        return connection

    def ask(self, *request, **options):
        connection = self.open(*request, **options)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def session(self):
        return {"Mcp-Session-Id": self.ask().getheader("Mcp-Session-Id")}

    def has(self, session):
        return {200: True, 404: False}[self.ask(PING, session).status]

    @asynccontextmanager
    async def transport(self):
        async with (
            httpx2.AsyncClient(
                headers={"Authorization": f"Bearer {self.token}"}, timeout=60
            ) as client,
            streamable_http_client(self.url, http_client=client) as streams,
        ):
            yield streams


@contextmanager
def serving(shop, *flags, token=None):
    port = free_port()
    command = [*COMMAND, "mcp", "--project", shop.cli.project, "--http", str(port), *flags]
    env = {**os.environ, "WIREBENCH_MCP_TOKEN": token or ""}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert f"http://127.0.0.1:{port}/mcp" in process.stderr.readline()
            server = Server(port, token or process.stderr.readline().split()[-1], shop)
            yield server
        finally:
            process.terminate()
        log = process.stderr.read()
        assert server.token not in log
        assert "Traceback" not in log


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("http") / "project"
    folder.mkdir()
    with pytest.MonkeyPatch.context() as patch, Servers() as servers:
        patch.setenv("WIREBENCH_CACHE_DIR", str(folder.parent / "cache"))
        patch.setenv("WIREBENCH_HISTORY_DIR", str(folder.parent / "history"))
        patch.chdir(folder)
        with serving(Shop(Cli(folder), servers), "--allow-send", token=TOKEN) as started:
            yield started


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_sdks_client_calls_cancels_and_hears_of_changes(server, mode):
    shop = server.shop
    with attach(server.transport(), mode) as agent, socket.create_server(("127.0.0.1", 0)) as mute:
        assert (agent.client.protocol_version >= "2026") == (mode == "auto")
        assert agent.client.server_capabilities.tools.list_changed
        assert agent.call("shop_get_order", path={"id": 1})["result"] == {"item": "tea"}
        assert agent.refusal("import", source="x")["code"] == "write-not-allowed"

        shop.save(f"url: http://127.0.0.1:{mute.getsockname()[1]}/")
        agent.cancel_send("Mine", mute)

        shop.cli.json("import", shop.contract, "--name", mode, "--project", shop.cli.project)
        agent.wait_for_notice()
        assert f"{mode}_who_am_i" in agent.tools()


def test_the_person_can_be_asked(server):
    answers = ["accept", "decline"] * 2
    with serving(server.shop, "--allow-send", "--ask", token=TOKEN) as asking:
        for mode in ("legacy", "auto"):
            with attach(asking.transport(), mode, person=lambda _: answers.pop(0)) as agent:
                assert agent.call("shop_log_in")["ok"]
                assert agent.refusal("shop_log_in")["code"] == "approval-declined"


def test_numbers_stay_exact(server):
    assert b'"isError":false' in server.ask(EXACT_CALL, server.session()).body
    assert b"0.10000000000000000001" in server.shop.received[-1].data
    refused = server.ask(EXACT_CALL.replace('"tea"', "NaN"), server.session())
    assert json.loads(refused.body)["error"]["code"] == -32700


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": None}, 401),
        ({"Authorization": f"Bearer {TOKEN[:-1]}"}, 401),
        ({"Authorization": f"Basic {TOKEN}"}, 401),
        ({"Authorization": f"bearer {TOKEN}"}, 200),
        ({"Host": "localhost:PORT"}, 200),
        ({"Host": "localhost:1"}, 403),
        ({"Host": "127.0.0.1"}, 403),
        ({"Host": "localhost.example:PORT"}, 403),
        ({"Origin": "http://localhost:PORT"}, 200),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "https://127.0.0.1:PORT"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://pages.example", "Authorization": None}, 403),
    ],
)
def test_the_token_the_host_and_the_origin_are_checked(server, headers, status):
    port = str(server.port)
    headers = {name: value and value.replace("PORT", port) for name, value in headers.items()}
    response = server.ask(headers=headers)
    assert response.status == status
    assert (response.getheader("WWW-Authenticate") == "Bearer") == (status == 401)


@pytest.mark.parametrize("path", ["/", "/mcp/", "/mcp/x", "/sse"])
def test_other_paths_are_not_found(server, path):
    assert server.ask(path=path).status == 404


def test_a_request_may_have_16_mib_and_no_more(server):
    body = json.dumps(INITIALIZE).encode().ljust(16 * MIB)
    assert server.ask(body).status == server.ask(iter([body])).status == 200
    assert server.ask(None, {"Content-Length": str(16 * MIB + 1)}).status == 413
    assert server.ask(iter([body, b" "])).status == 413


def test_the_65th_session_closes_the_idlest_with_no_stream(server):
    with ExitStack() as streams:
        sessions = [server.session() for _ in range(64)]
        # Earlier tests' sessions have all made way by now.
        stream = server.open(None, sessions[0], "GET")
        streams.callback(stream.close)
        assert stream.getresponse().status == 200
        assert all(map(server.has, sessions[1:]))
        assert server.has(sessions[1])

        for pretender in (PING, "{", {**INITIALIZE, "params": {}}, {**INITIALIZE, "id": None}):
            server.ask(pretender)
        server.ask(None, method="GET")
        server.ask(headers={"Authorization": None})
        assert server.ask(None, sessions[-1], "DELETE").status == 200
        newer = [server.session(), server.session()]

        lost = [at for at, session in enumerate(sessions + newer) if not server.has(session)]
        assert lost == [2, 63]


def test_a_new_token_is_printed_once_and_then_masked(shop):
    with serving(shop) as server, attach(server.transport()) as agent:
        assert len(server.token) >= 32
        text = json.dumps([server.token])
        assert agent.call("query", expression="$[0]", text=text)["results"] == ["<redacted>"]


def test_a_call_that_hangs_does_not_keep_the_server_from_ending_quietly(shop):
    call = {**PING, "method": "tools/call", "params": {"name": "shop_hang"}}
    with serving(shop, "--allow-send") as server:
        connection = server.open(call, server.session())
        assert shop.hanging.acquire(timeout=20)
    connection.close()


@pytest.mark.parametrize("token", [TOKEN[:-1], f"{TOKEN} {TOKEN}"])
def test_a_weak_token_stops_the_start(cli, shop, serve, monkeypatch, token):
    monkeypatch.setenv("WIREBENCH_MCP_TOKEN", token)
    ran = cli("mcp", "--http", serve.silent().rpartition(":")[2])
    assert (ran.code, ran.error_code) == (2, "invalid-token")
    assert TOKEN[:-1] not in ran.err


def test_a_refused_or_taken_port_stops_the_start(cli, shop, serve):
    taken = serve.silent().rpartition(":")[2]
    ran = [cli("mcp", "--http", port) for port in (80, 0, 65536, taken)]
    codes = [(2, "invalid-input")] * 3 + [(2, "port-unavailable")]
    assert [(each.code, each.error_code) for each in ran] == codes


@pytest.mark.system
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_inspector_lists_and_calls(server, serve, tmp_path, transport):
    def add_the_token(request):
        """Not every release of the Inspector's command line can send a header."""
        if request.method == "GET":
            return Response(status=405)
        headers = {name: value for name, value in request.headers if name.startswith("Mcp-")}
        reply = server.ask(request.get_data(), headers, request.method)
        return Response(reply.body, reply.status, reply.getheaders())

    if transport == "http":
        target = [f"{serve.function(add_the_token)}/mcp"]
    else:
        arguments = [*COMMAND[1:], "mcp", "--project", str(server.shop.cli.project), "--allow-send"]
        places = {name: value for name, value in os.environ.items() if name.endswith("_DIR")}
        entry = {"command": COMMAND[0], "args": arguments, "env": places}
        (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"it": entry}}))
        target = ["--config", "mcp.json", "--server", "it"]
    program = os.path.join(os.environ["WIREBENCH_TEST_NODE_MODULES"], ".bin", "mcp-inspector")

    def inspect(method, *words):
        command = [program, "--cli", *target, "--method", method, *words]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    assert "shop_get_order" in [tool["name"] for tool in inspect("tools/list")["tools"]]
    called = inspect("tools/call", "--tool-name", "shop_get_order", "--tool-arg", 'path={"id":1}')
    assert json.loads(called["content"][0]["text"])["result"] == {"item": "tea"}
