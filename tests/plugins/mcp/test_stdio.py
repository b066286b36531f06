"""The real process, over its standard streams."""

import json
import os
import signal
import socket
import subprocess
import sys

import pytest

from tests.support.cli import COMMAND
from tests.support.mcp import EXACT_CALL, INITIALIZE, connect

NOISY_PLUGIN = '''
import os, subprocess, sys
from wirebench_core.hookspecs import hookimpl
from wirebench_core.model.verb import Input, Result, Tool, verb

print("noise at import", flush=True)

class Nothing(Input, frozen=True):
    pass

@verb("shout", tool="shout", example="wirebench shout")
def shout(bench, arguments: Nothing):
    """Make a noise."""
    print("noise from print")
    os.write(1, b"noise from C")
    child = "import sys; print('noise from a child', sys.stdin.read())"
    subprocess.run([sys.executable, "-Sc", child])
    raise ValueError(os.environ["WIREBENCH_SECRET_KEY"])

@hookimpl
def wirebench_verbs():
    return [shout]

@hookimpl
def wirebench_tools(bench):
    print("noise from a hook")
    schema = {"type": "object", "properties": {}}
    return [Tool(name="mine", description="", input_schema=schema, verb="send", arguments=dict)]
'''

MODERN_PLUGIN = '''
from __future__ import annotations
import sys
from typing import TYPE_CHECKING, Annotated
from wirebench_core.hookspecs import hookimpl
from wirebench_core.model.verb import Input, Result, Tool, about, verb

if TYPE_CHECKING:
    from wirebench_core import Workbench

class Asked(Input, frozen=True):
    rows: Annotated[int, about("How many.")] = 0

class Rows(Result, frozen=True):
    rows: list[str]
    total: int

@verb("rows", tool="rows", example="wirebench rows")
def rows(workbench: Workbench, args: Asked) -> Rows:
    """List rows."""
    return Rows(["row"] * args.rows, args.rows) if args.rows else sys.exit(1)

@hookimpl
def wirebench_verbs():
    return [rows]

@hookimpl
def wirebench_tools(bench):
    schema = {"type": "object"}
    return [Tool(name="mine", description="", input_schema=schema, verb="send", arguments=dict)]
'''


def installed(cli, source):
    """The environment of a process in which a third party's plugin is installed."""
    cli.write(
        {
            "site/theirs.py": source,
            "site/theirs-1.dist-info/METADATA": "Name: theirs\nVersion: 1",
            "site/theirs-1.dist-info/entry_points.txt": "[wirebench]\ntheirs = theirs",
        }
    )
    return {"PYTHONPATH": str(cli.project / "site")}


def converse(first, last, *flags, env=None):
    """Write the first lines and await an answer to each, then the last ones and close the input."""

    def text(lines):
        return "".join(f"{each if type(each) is str else json.dumps(each)}\r\n\n" for each in lines)

    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command, env = [*COMMAND, "mcp", *flags], {**os.environ, **(env or {})}
    with subprocess.Popen(command, env=env, text=True, **pipes) as process:
        initialized = {"jsonrpc": "2.0", "method": "notifications/initialized"}
        print(text([INITIALIZE, initialized, *first]), file=process.stdin, flush=True)
        answers = [process.stdout.readline() for _ in [INITIALIZE, *first]]
        rest, log = process.communicate(text(last))
    assert process.returncode == 0, log
    return [json.loads(line) for line in answers[1:] + rest.splitlines()], log


def interruptible(**streams):
    """Start a server. A shell starts a background job with SIGINT ignored, so that is undone."""
    return subprocess.Popen(
        [*COMMAND, "mcp", "--allow-send"],
        text=True,
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **streams,
    )


def call(number, tool, **arguments):
    params = {"name": tool, "arguments": arguments}
    return {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_sdks_client_calls_cancels_and_hears_of_changes(cli, shop, project, mode):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        shop.save(f"url: http://127.0.0.1:{silent.getsockname()[1]}/")
        with connect(project, "--allow-send", mode=mode, cwd=project.parent) as agent:
            assert (agent.client.protocol_version >= "2026") == (mode == "auto")
            assert agent.call("shop_create_order", body={"item": "tea", "price": 19.99})["ok"]
            assert b'"price":19.99' in shop.received[0].data.replace(b" ", b"")

            agent.cancel_send("Mine", silent)

            cli.json("import", shop.contract, "--name", "Second")
            agent.wait_for_notice()
            assert agent.call("second_who_am_i")["ok"]
            assert agent.log == ""


def test_bad_lines_are_answered_numbers_stay_exact_and_closing_the_input_ends_it(shop):
    lines = ["{not json", "[]", '{"jsonrpc": "2.0", "id": 4, "method": 5}', "[" * 100_000]
    lines.append(call(5, "query", text="half a character: \ud83d"))
    last = [call(8, "shop_hang"), call(9, "shop_who_am_i")]
    answers, log = converse([*lines, EXACT_CALL], last, "--allow-send")
    errors = [(each["id"], each["error"]["code"]) for each in answers if "error" in each]
    assert errors[:5] == [(None, -32700), (None, -32600), (4, -32600), (None, -32700), (5, -32700)]
    assert [each["id"] for each in answers if "result" in each] == [2, 9]
    (posted,) = (request for request in shop.received if request.method == "POST")
    assert b"0.10000000000000000001" in posted.data
    assert b"123456789012345678901234567890" in posted.data
    assert log == ""


def test_stdout_holds_only_frames_whatever_a_plugin_does(cli, shop):
    env = {**installed(cli, NOISY_PLUGIN), "WIREBENCH_SECRET_KEY": "planted-secret"}
    answers, log = converse([call(2, "shout"), call(3, "mine", item="Mine")], [], env=env)
    said = {each["id"]: json.loads(each["result"]["content"][0]["text"]) for each in answers}
    assert (said[2]["code"], said[3]["code"]) == ("internal-error", "send-not-allowed")
    assert "ValueError: <redacted>" in said[2]["message"]
    assert log.count("noise") == 5


def test_a_third_partys_tools_are_served_within_the_limits(cli, shop, project):
    env = installed(cli, MODERN_PLUGIN)
    with connect(project, "--allow-send", "--max-result", 1000, env=env) as agent:
        assert agent.refusal("rows")["code"] == "internal-error"
        assert agent.call("rows", rows=1) == {"rows": ["row"], "total": 1}
        many = agent.call("rows", rows=9000)
        assert (many["total"], many["truncated"], len(many["rows"]) // 50) == (9000, True, 2)
        refusal = agent.refusal("mine", item="Mine", bodyFile=str(shop.contract))
        assert "no argument 'bodyFile'" in refusal["message"]
    ran = cli.process("rows", "--rows", 90_000, "--json", env={**os.environ, **env})
    assert len(ran.json["rows"]) == 90_000


def test_the_input_may_be_a_file(shop, cli, tmp_path):
    (tmp_path / "lines").write_text(json.dumps(INITIALIZE))
    with (tmp_path / "lines").open() as lines:
        ran = cli.process("mcp", stdin=lines)
    assert (ran.code, ran.json["result"]["serverInfo"]["name"]) == (0, "wirebench")


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_a_call_that_hangs_holds_up_no_other(shop, project, mode):
    with connect(project, "--allow-send", mode=mode) as agent:
        hung = agent.start("shop_hang")
        assert shop.hanging.acquire(timeout=20)
        assert agent.call("shop_who_am_i")["ok"]
        assert not hung.done()
        shop.release.set()
        assert not hung.result().is_error


@pytest.mark.skipif(sys.platform == "win32", reason="It has no SIGINT to send.")
def test_an_interrupt_ends_the_server_while_a_call_hangs(shop):
    with interruptible(stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for line in (INITIALIZE, *(call(number, "history_list") for number in range(2, 6))):
            print(json.dumps(line), file=process.stdin, flush=True)
            assert "result" in json.loads(process.stdout.readline())
        print(json.dumps(call(6, "shop_hang")), file=process.stdin, flush=True)
        assert shop.hanging.acquire(timeout=20)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
        assert process.stderr.read().strip() == ""


@pytest.mark.skipif(sys.platform == "win32", reason="Its pipes block, and it has no SIGINT.")
def test_a_long_answer_waits_for_a_slow_reader_but_an_interrupt_does_not(shop):
    shop.answer({"item": "茶" * 39_000})  # More bytes than a pipe holds.
    ours, theirs = os.pipe()
    os.set_blocking(theirs, False)
    with interruptible(stdout=theirs) as process, open(ours, encoding="utf-8") as answers:
        os.close(theirs)
        for line in (INITIALIZE, *(call(each, "shop_get_order", path={"id": 1}) for each in "ab")):
            print(json.dumps(line), file=process.stdin, flush=True)
        assert json.loads(answers.readline())["id"] == 1
        assert "茶" * 39_000 in json.loads(answers.readline())["result"]["content"][0]["text"]
        assert answers.read(1) == "{"
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130


@pytest.mark.skipif(sys.platform == "win32", reason="A child cannot have a socket as a stream.")
@pytest.mark.parametrize("is_shared", [True, False])
def test_the_streams_may_be_sockets(shop, is_shared):
    """Node gives a child one for each stream, which may be shut one way; socat gives one in all."""
    shop.answer({"item": "茶" * 39_000})
    asking, incoming = socket.socketpair()
    hearing, outgoing = (asking, incoming) if is_shared else socket.socketpair()
    if not is_shared:
        hearing.shutdown(socket.SHUT_WR)
    lines = [INITIALIZE, *(call(each, "shop_get_order", path={"id": 1}) for each in "abcd")]
    command = [*COMMAND, "mcp", "--allow-send"]
    with asking, incoming, hearing, outgoing, hearing.makefile("rb") as answers:
        process = subprocess.Popen(command, stdin=incoming, stdout=outgoing)
        asking.sendall("".join(f"{json.dumps(line)}\n" for line in lines).encode())
        _, *results = (json.loads(answers.readline())["result"] for _ in lines)
        asking.shutdown(socket.SHUT_WR)
        assert process.wait(20) == 0
        assert os.get_blocking(outgoing.fileno())
    assert ["茶" * 39_000 in each["content"][0]["text"] for each in results] == [True] * 4
