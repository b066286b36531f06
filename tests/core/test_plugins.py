import sys
from textwrap import dedent

import pytest

from tests.support.mcp import embed
from tests.support.projects import openapi, request, typed_project
from tests.support.suites import Shop, reply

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
        ("def wirebench_after_send(): ...", "incompatible", "lacks @hookimpl"),
        ("@hookimpl\nasync def wirebench_sign(): ...", "incompatible", "cannot be async"),
        ("@hookimpl\ndef wirebench_verbs(): raise SystemExit", "broken", "sys.exit"),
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


@pytest.fixture
def shop(cli, serve):
    shop = Shop(cli, serve)
    shop.request("a")
    return shop


def test_an_import_hook_that_raises_stops_no_other_import(cli, install):
    install("@hookimpl\ndef wirebench_import(source): raise KeyError('mine')")
    cli.write({"../api.json": openapi("Shop", ["list"]), "../notes.txt": "Nothing"})
    ran = cli("import", "../api.json")
    assert (ran.code, "'guest' is broken: wirebench_import raised KeyError" in ran.err) == (0, True)
    assert "The plugin 'guest' raised KeyError" in cli("import", "../notes.txt").err


@pytest.mark.parametrize("hook", ["assertions", "auth_schemes", "reporters"])
def test_a_hook_that_fails_to_add_things_is_named_and_the_others_add_theirs(shop, install, hook):
    install(f"@hookimpl\ndef wirebench_{hook}(): yield 1 / 0")
    shop.request("a", auth={"type": "none"})
    ran = shop.run("--reporter", "json")
    assert (ran.code, shop.paths) == (0, ["/a"])
    assert f"'guest' is broken: wirebench_{hook} raised ZeroDivisionError" in ran.err


@pytest.mark.parametrize("hook", ["before_send", "sign"])
def test_a_hook_that_raises_before_a_send_is_named_and_stops_it(shop, install, hook):
    install(f"@hookimpl\ndef wirebench_{hook}(): 1 / 0")
    (row,) = shop.rows(code=3)
    assert (row["error"]["message"].startswith("The plugin 'guest' raised"), shop.seen) == (
        True,
        [],
    )


CRASHING_ASSERTION = """
from wirebench_core.model.checks import Assertion

class Crash(Assertion, frozen=True, kw_only=True, tag="crash"):
    def check(self, subject): return {}["key"]

@hookimpl
def wirebench_assertions(): return [Crash]

@hookimpl
def wirebench_after_send(): 1 / 0
"""


def test_a_check_that_crashes_errors_only_itself_and_the_send_is_recorded(cli, shop, install):
    install(CRASHING_ASSERTION)
    shop.request("a", assertions=[{"type": "crash"}, {"type": "status", "equals": 200}])
    sent = cli.json("send", "a", code=3)
    assert [(check["label"], check["outcome"]) for check in sent["assertions"]] == [
        ("crash", "errored"),
        ("status is 200", "passed"),
        ("plugin guest", "errored"),
    ]
    assert cli.json("history", "show", sent["historyId"])["status"] == 200


SCHEME = """
from wirebench_core.model.auth import Auth, Credentials

class Mine(Auth, frozen=True, kw_only=True, tag={!r}):
    def credentials(self, send):
        return Credentials(sign=lambda request: [("X-Signed", request.method)])

@hookimpl
def wirebench_auth_schemes(): return [Mine]
"""


def test_an_auth_type_that_is_taken_is_a_clash(cli, install):
    install(SCHEME.format("bearer"))
    assert statuses(cli)["guest"] == "clash"


def test_a_plugins_auth_type_replaces_one_that_gives_way(cli, shop, install):
    install(SCHEME.format("aws-sigv4"))
    shop.request("a", auth={"type": "aws-sigv4"})
    assert (statuses(cli)["guest"], shop.run().code) == ("active", 0)
    assert shop.seen[0]["headers"]["x-signed"] == "GET"


@pytest.mark.parametrize(
    ("source", "said"),
    [("import not_installed", "not_installed"), ("def broken(:", "SyntaxError"), ("", "@hookimpl")],
)
def test_a_plugin_file_that_cannot_be_used_stops_the_command(cli, shop, source, said):
    cli.write({"team.py": source})
    ran = cli("--plugin-file", "team.py", "run", ".")
    assert (ran.code, ran.error_code, shop.seen) == (2, "plugin-not-loaded", [])
    assert said in ran.err
    assert shop.run().code == 0


MISTAKES = """
import sys
from wirebench_core.model.checks import Assertion
from wirebench_core.model.findings import AssertionResult, Defect
from wirebench_core.model.send import Additions

def check(outcome):
    return AssertionResult(type="team", label="rule", outcome=outcome)
"""


def with_hook(name, body, marker="@hookimpl"):
    return f"{MISTAKES}\n{marker}\ndef wirebench_{name}():\n    {body}\n"


@pytest.mark.parametrize(
    ("name", "body", "said"),
    [
        ("before_send", "sys.exit(0)", "sys.exit(0) was called"),
        ("before_send", "return {'headers': []}", "dict where Additions belongs"),
        ("before_send", "return Additions(headers={'Id': '1'})", "dict where a list belongs"),
        ("before_send", "return Additions(headers=('Id', '12'))", "str where a list belongs"),
        ("before_send", "return Additions(variables={'n': 1})", "int where str belongs"),
        ("sign", "return {'Id': '1'}", "dict where a list belongs"),
        ("sign", "return [('Id',)]", "not a name and a value"),
        ("sign", "yield sys.exit()", "sys.exit(None) was called"),
        ("send", "return 200", "int where Exchange belongs"),
    ],
)
def test_a_mistake_before_a_send_names_its_plugin_and_stops_it(shop, install, name, body, said):
    install(with_hook(name, body))
    (row,) = shop.rows(code=3)
    assert row["error"]["message"].startswith("The plugin 'guest' raised")
    assert said in row["error"]["message"]
    assert shop.seen == []


@pytest.mark.parametrize(
    "body", ["sys.exit(0)", "return False", "return [False]", "return [check('fail')]"]
)
def test_a_mistake_after_a_send_errors_its_check(cli, shop, install, body):
    install(with_hook("after_send", body))
    sent = cli.json("send", "a", code=3)
    assert [check["outcome"] for check in sent["assertions"]] == ["passed", "errored"]
    assert cli.json("history", "show", sent["historyId"])["status"] == 200


@pytest.mark.parametrize("body", ["sys.exit(0)", "return None", "return check(False)"])
def test_a_mistake_in_an_assertion_errors_it(cli, shop, install, body):
    install(MISTAKES + CRASHING_ASSERTION.replace('return {}["key"]', body))
    shop.request("a", assertions=[{"type": "crash"}])
    assert cli.json("send", "a", code=3)["assertions"][0]["outcome"] == "errored"


@pytest.mark.parametrize("command", [("run", "."), ("send", "a")])
def test_an_auth_scheme_that_exits_is_no_success(cli, shop, install, command):
    install(SCHEME.format("mine").replace("return Credentials(", "raise SystemExit(0) #"))
    shop.request("a", auth={"type": "mine"})
    ran = cli(*command)
    assert (ran.code, "The plugin 'guest' raised" in ran.out + ran.err) == (3, True)


def test_a_wrapper_runs_though_no_other_plugin_has_its_hook(shop, install):
    install(
        with_hook("after_send", "return [*(yield), [check('failed')]]", "@hookimpl(wrapper=True)")
    )
    assert shop.outcomes(code=1) == [("a", "failed")]


def test_a_parameter_with_a_default_gets_its_argument(shop, install):
    source = with_hook("after_send", "return [check('failed')] if exchange else []")
    install(source.replace("after_send()", "after_send(exchange=None)"))
    assert shop.outcomes(code=1) == [("a", "failed")]


def test_a_plugin_that_cannot_load_is_named_and_can_be_required(cli, shop, install):
    install("import not_installed")
    assert "The plugin 'guest' is not in use. ModuleNotFoundError" in shop.run().err
    assert "The plugin 'guest' may have it" in cli("wave").err
    assert cli("--no-plugin", "guest", "run", ".").err == ""
    required = cli("--plugin", "guest", "--plugin", "rest", "run", ".")
    assert (required.code, required.error_code) == (2, "plugin-not-loaded")


def test_what_a_hook_prints_stays_out_of_json(cli, shop, install):
    install(with_hook("before_send", "print('hello')"))
    ran = cli("send", "a", "--json")
    assert (ran.json["status"], ran.err) == (200, "hello\n")


@pytest.mark.parametrize("name", ["import", "import_collection", "compare_contracts"])
@pytest.mark.parametrize("body", ["1 / 0", "return 3"])
def test_a_contract_is_imported_despite_a_broken_hook(cli, install, name, body):
    install(with_hook(name, body))
    cli.write({"../1.json": openapi("Shop", ["list"]), "../2.json": openapi("Shop", ["add"])})
    runs = cli("import", "../1.json"), cli("import", "../2.json", "--update")
    assert [ran.code for ran in runs] == [0, 0]
    assert f"'guest' is broken: wirebench_{name}" in runs[0].err + runs[1].err


def test_a_lint_rule_joins_the_protocols_own(cli, install):
    cli.write({"../api.json": openapi("Shop", ["list"]).replace('"version"', '"edition"')})
    own = cli("lint", "../api.json").out.splitlines()[0]
    assert "version" in own
    install(with_hook("lint", "return [Defect(code='team', message='Use https.')]"))
    both = cli("lint", "../api.json").out
    assert (own in both, "Use https." in both) == (True, True)


def test_a_reporter_whose_name_is_taken_is_named(shop, install):
    reporter = "from wirebench_runner.hookspecs import Reporter\n"
    install(reporter + with_hook("reporters", "return [Reporter('json', bytes)]"))
    assert "Two reporters are named 'json'" in shop.run("--reporter", "json").err


def test_postponed_annotations_stop_neither_a_command_nor_the_server(cli, shop):
    verb = VERB.format("wave").replace("example=", "tool='wave', example=")
    cli.write({"team.py": f"from __future__ import annotations\n{HEADER}{verb}"})
    assert cli.json("--plugin-file", "team.py", "wave") == {}
    with embed(cli.project, plugin_file="team.py") as agent:
        assert agent.call("wave") == {}


def test_a_workflow_warns_of_a_plugins_failed_check(cli, serve, install):
    install(with_hook("after_send", "return [check('failed')]"))
    cli.write(
        {"../api.json": openapi("Depot", ["list"], serve.function(lambda request: reply([])))}
    )
    cli.json("import", "../api.json")
    ran = cli("workflow", "record", "look", "--target", "Depot", stdin="list\n")
    assert "failed: rule" in ran.err
