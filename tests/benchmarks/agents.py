"""Bare MCP clients. The SDK's own would add its cost to both sides of a ratio."""

import http.client
import itertools
import json
import subprocess
import tempfile
import time

from tests.benchmarks.measuring import Cost, memory_of, timed

INITIALIZE = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}
INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}


def request(number, method, params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def text_of(reply):
    result = json.loads(reply).get("result")
    assert result, reply[:2000]
    assert not result.get("isError"), reply[:2000]
    return result["content"][0]["text"]


class StdioAgent:
    """Starts a server, and lists its tools."""

    def __init__(self, command):
        self._numbers = itertools.count()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the agent
        began = time.perf_counter()
        self.server = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log
        )
        self._ask("initialize", INITIALIZE)
        self._write([INITIALIZED])
        (self.listing,) = self._ask("tools/list", {})
        self.start = Cost(time.perf_counter() - began, memory_of(self.server.pid, "VmHWM"))
        self.tools = [tool["name"] for tool in json.loads(self.listing)["result"]["tools"]]

    def call(self, tool, arguments, expected, at_once=1):
        """Time until every reply has come. Each holds a text, or is JSON that fits a function."""

        def is_right(reply):
            text = text_of(reply)
            return expected(json.loads(text)) if callable(expected) else expected in text

        params = {"name": tool, "arguments": arguments}
        return timed(
            lambda: self._ask("tools/call", params, at_once),
            lambda replies: all(map(is_right, replies)),
        )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.server.terminate()
        self.server.communicate()
        self._log.close()

    def _ask(self, method, params, times=1):
        self._write([request(next(self._numbers), method, params) for _ in range(times)])
        return [self._reply() for _ in range(times)]

    def _write(self, messages):
        self.server.stdin.write("".join(f"{json.dumps(each)}\n" for each in messages).encode())
        self.server.stdin.flush()

    def _reply(self):
        for line in self.server.stdout:
            if b'"method":"notifications/' not in line[:60]:
                return line
        self._log.seek(0)
        raise AssertionError(f"The server ended: {self._log.read()[-2000:].decode()}")


class HttpAgent:
    """Opens a session of Streamable HTTP."""

    def __init__(self, port, token):
        self._numbers = itertools.count()
        self._connection = http.client.HTTPConnection("127.0.0.1", port)
        self._headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
        }
        self._post(request(next(self._numbers), "initialize", INITIALIZE))
        self._post(INITIALIZED)

    def call(self, tool, arguments, expected):
        message = request(next(self._numbers), "tools/call", {"name": tool, "arguments": arguments})
        return timed(lambda: self._post(message), lambda reply: expected in text_of(reply))

    def close(self):
        self._connection.close()

    def _post(self, message):
        self._connection.request("POST", "/mcp", json.dumps(message).encode(), self._headers)
        response = self._connection.getresponse()
        if session := response.getheader("Mcp-Session-Id"):
            self._headers["Mcp-Session-Id"] = session
        body = response.read()
        return body[body.find(b"{") :]


def start_of(command, check):
    """A job that times a server from its spawn to its list of tools."""

    def job():
        with StdioAgent(command) as agent:
            assert check(agent), agent.tools
            return agent.start

    return job
