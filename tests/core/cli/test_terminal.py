import io
import os
import re
import subprocess
import sys
import threading

import pytest
from werkzeug import Response

import wirebench_core
from tests.support.cli import COMMAND
from tests.support.projects import openapi, request, typed_project
from wirebench_core.console import Console
from wirebench_core.plugins import Plugins
from wirebench_core.redaction import Redactor

HEAVY = {"lxml", "requests", "mcp", "zeep", "prance", "jsonschema_rs", "grpc", "websockets", "rich"}


def modules_imported_by(*arguments):
    program = (
        "import sys; from wirebench_core.cli.application import run\n"
        f"assert run({list(arguments)!r}) == 0\n"
        "print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stderr.split())


def test_help_imports_nothing_heavy():
    assert modules_imported_by("--help") & (HEAVY | {"ruamel.yaml", "sqlite3"}) == set()


def test_a_rest_send_imports_only_what_it_needs(cli, httpbin):
    typed_project(cli, httpbin, request("Ping", "method: GET\nurl: /get\n"))
    assert modules_imported_by("send", "Ping") & HEAVY == set()


def test_a_warm_call_never_compiles_the_contract(cli, httpbin, tmp_path, monkeypatch):
    (tmp_path / "api.json").write_text(openapi("Bin", ["get"], httpbin))
    cli.json("import", tmp_path / "api.json")
    monkeypatch.delattr(Plugins, "compile")
    assert cli.json("call", "bin_get")["ok"] is True


@pytest.mark.parametrize("command", [verb.command for verb in Plugins().verbs() if verb.terminal])
def test_every_help_has_an_example(cli, command):
    ran = cli(*command.split(), "--help")
    assert ran.code == 0
    assert f" {command}" in ran.out.partition("Example:")[2]


@pytest.mark.parametrize(
    ("arguments", "line"),
    [
        (["opertions"], "command-not-found: There is no command 'opertions'. Did you mean"),
        (["call"], "invalid-input: Missing argument 'OPERATION'"),
        (["call", "x", "--args", "{oops"], "invalid-input: JSON is malformed"),
        (["call", "x", "--args", "null"], "invalid-input: The JSON is null"),
        (["--json", "plugins"], "invalid-input: The option '--json' is in the wrong place"),
        (["plugins", "--plugin", "rest"], "invalid-input: The option '--plugin' is in the wrong"),
        (["env", "set", ""], "invalid-input: The name is empty"),
        (["operations"], "project-not-found: "),
        (["--plugin", "saop", "plugins"], "plugin-not-found: There is no plugin 'saop'. Did you"),
    ],
)
def test_a_wrong_call_is_one_line_and_exit_2(cli, arguments, line):
    ran = cli(*arguments)
    assert (ran.code, ran.out, len(ran.err.splitlines())) == (2, "", 1)
    assert ran.err.startswith(line)


def test_a_credential_set_as_a_property_is_said_to_be_in_the_file(cli):
    cli.json("init")
    ran = cli("env", "set", "local", "password=hunter2", "token=${secret:token}", "user=me")
    (warning,) = ran.err.splitlines()
    assert "'password' is masked here, but environments/local.yaml holds it" in warning
    assert "hunter2" not in ran.out + ran.err


def test_a_file_whose_name_starts_with_a_tilde_is_read(cli):
    cli.write({"~reply.json": '{"a": 1}'})
    assert cli.json("query", "$.a", "~reply.json")["results"] == ["1"]


@pytest.mark.skipif(sys.platform != "linux", reason="It needs /dev/full.")
def test_output_that_cannot_be_written_is_no_failed_check():
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as unread, open("/dev/full", "wb") as full:
        gone, lost = (
            subprocess.run([*COMMAND, "plugins"], stdout=out, stderr=subprocess.PIPE, text=True)
            for out in (unread, full)
        )
    assert (gone.returncode, gone.stderr) == (0, "")
    assert (lost.returncode, len(lost.stderr.splitlines())) == (3, 1)
    assert lost.stderr.startswith("write-failed: The command ran")


def test_a_servers_text_cannot_drive_the_terminal(cli, serve):
    url = serve.function(lambda request: Response("a\x1b[2Jb\rc", content_type="text/plain"))
    typed_project(cli, url, request("Get", "method: GET\nurl: /\n"))
    assert "a\\x1b[2Jb\\rc" in cli("send", "Get").out


def test_a_send_needs_an_environment_once_the_project_has_one(cli, httpbin, serve):
    typed_project(cli, serve.closed(), request("Ping", "method: GET\nurl: /get\n"))
    cli.json("env", "set", "local", "--endpoint", f"Api={httpbin}")
    assert cli("send", "Ping").error_code == "environment-required"
    assert cli("send", "Ping", "-e", "prod").error_code == "environment-not-found"
    assert cli.json("send", "Ping", "-e", "local")["url"] == f"{httpbin}/get"


def test_a_send_that_gets_no_response_exits_3(cli, serve):
    slow = f"method: GET\nurl: {serve.silent()}\nsettings: {{timeoutMs: 100}}\n"
    typed_project(
        cli, serve.closed(), {**request("Down", "method: GET\nurl: /\n"), **request("Slow", slow)}
    )
    assert (cli("send", "Down").code, cli("send", "Slow").error_code) == (3, "timeout")


def test_a_server_error_fails_a_request_that_asserts_nothing(cli, httpbin):
    text = "method: GET\nurl: /status/503\n"
    expecting = text + "assertions: [{type: status, equals: 5xx}]\n"
    typed_project(cli, httpbin, {**request("Bare", text), **request("Expecting", expecting)})
    assert (cli("send", "Bare").code, cli("send", "Expecting").code) == (1, 0)


def test_the_shell_completes_commands(cli, monkeypatch):
    for name, value in {"_WIREBENCH_COMPLETE": "bash_complete", "COMP_CWORD": "2"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("COMP_WORDS", "wirebench history d")
    assert cli.process().out.split() == ["plain,diff"]


@pytest.mark.parametrize("line", ["import sh", "run . --data sh", "operations --project sh"])
def test_the_shell_completes_paths(cli, monkeypatch, line):
    monkeypatch.setenv("_WIREBENCH_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_CWORD", str(len(line.split())))
    monkeypatch.setenv("COMP_WORDS", f"wirebench {line}")
    assert cli.process().out.split() == ["file,sh"]


def test_long_work_shows_progress_that_a_warning_and_the_end_wipe(monkeypatch):
    written = threading.Event()

    class Terminal(io.StringIO):
        def isatty(self):
            return True

        def flush(self):
            written.set()

    monkeypatch.setenv("TERM", "xterm")
    screen = Terminal()
    console = Console(Redactor(), screen, screen)
    with console.working("Reading"):
        assert written.wait(30)
        console.warn("odd")
    assert re.match(r"(Reading\.\.\. \d+ s\r +\r)+warning: odd\n", screen.getvalue())
    assert screen.getvalue().endswith(("\n", " \r"))


def test_the_python_api_is_small_and_exact(cli, serve, tmp_path):
    body = '{"price": 0.1000000000000000000001}'
    url = serve.function(lambda request: Response(body, content_type="application/json"))
    (tmp_path / "api.json").write_text(openapi("Shop", ["price"], url))
    with wirebench_core.Workbench(cli.project) as bench:
        bench.invoke("import", {"source": str(tmp_path / "api.json")})
        assert str(bench.call("shop_price")["result"]["price"]) == "0.1000000000000000000001"
        with pytest.raises(wirebench_core.UsageError, match="operation-not-found"):
            bench.call("shop_cost")
    assert wirebench_core.__all__ == [
        *("ProjectError", "RefusedError", "SendError", "UsageError", "WirebenchError", "Workbench")
    ]
