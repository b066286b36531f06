import sys
from textwrap import dedent

import pytest

from tests.support.projects import openapi, request, typed_project

HEADER = """
from wirebench_core.hookspecs import hookimpl
from wirebench_core.model.files import ContainerFile, Protocol, RequestFile
from wirebench_core.model.verb import Input, Result, verb
"""
PROTOCOL = """
@hookimpl
def wirebench_protocol():
    return Protocol(container_file=ContainerFile, request_file=RequestFile, {})
"""
VERB = """
@verb({0!r}, example="wirebench {0}")
def command(bench, arguments: Input):
    '''Do nothing.'''
    return Result()

@hookimpl
def wirebench_verbs():
    return [command]
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install a distribution whose one plugin is named `guest`."""

    def install(source):
        site = tmp_path / "site"
        (site / "guest-1.dist-info").mkdir(parents=True)
        (site / "guest-1.dist-info/METADATA").write_text("Name: guest\nVersion: 1\n")
        (site / "guest-1.dist-info/entry_points.txt").write_text("[wirebench]\nguest = guest\n")
        (site / "guest.py").write_text(HEADER + dedent(source))
        monkeypatch.syspath_prepend(site)

    yield install
    sys.modules.pop("guest", None)


def statuses(cli, *options):
    return {row["name"]: row["status"] for row in cli.json(*options, "plugins")["plugins"]}


@pytest.mark.parametrize(
    ("source", "status", "problem"),
    [
        ("import not_installed", "broken", "not_installed"),
        ("raise SystemExit('bye')", "broken", "bye"),
        ("@hookimpl\ndef wirebench_verbs(): 1 / 0", "broken", "ZeroDivisionError"),
        ("@hookimpl\ndef wirebench_send(socket): ...", "incompatible", "socket"),
        ("@hookimpl\ndef wirebench_teleport(): ...", "incompatible", "wirebench_teleport"),
        (PROTOCOL.format("kind='x', api_version=2"), "incompatible", "plugin API 1"),
        (PROTOCOL.format("kind='rest'"), "clash", "'rest'"),
        (VERB.format("send"), "clash", "'send'"),
    ],
)
def test_a_bad_plugin_is_named_and_the_rest_works(cli, httpbin, install, source, status, problem):
    install(source)
    rows = {row["name"]: row for row in cli.json("plugins")["plugins"]}
    assert rows["guest"]["status"] == status
    assert problem in rows.pop("guest")["problem"]
    assert {row["status"] for row in rows.values()} == {"active"}
    typed_project(cli, httpbin, request("Ping", "method: GET\nurl: /get\n"))
    assert cli.json("send", "Ping")["status"] == 200


def test_a_third_party_adds_a_command(cli, install):
    install(VERB.format("wave"))
    assert cli.json("wave") == {}
    assert cli("--no-plugin", "guest", "wave").error_code == "command-not-found"


def test_plugin_keeps_only_those_protocols_and_all_features(cli):
    found = statuses(cli, "--plugin", "soap")
    assert (found["soap"], found["rest"], found["runner"]) == ("active", "off", "active")


def test_a_container_whose_plugin_is_off_is_listed_as_such(cli, tmp_path):
    (tmp_path / "api.json").write_text(openapi("Shop", ["list"]))
    cli.json("import", tmp_path / "api.json")
    listed = cli.json("--no-plugin", "rest", "operations")
    assert (listed["operations"], listed["notes"]) == (
        [],
        ["Shop: no active plugin serves the kind 'rest'."],
    )
    assert cli("--no-plugin", "rest", "send", "list").error_code == "unsupported-kind"
    assert (
        cli("--no-plugin", "rest", "import", tmp_path / "api.json").error_code == "unknown-format"
    )
