"""Each example in docs/examples/hooks does what it says, loaded as a team's own file."""

import hmac
import json
import re
from functools import partial
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from tests.docs.references import DOCS
from tests.docs.references.plugins import examples_of, hooks
from tests.support.cli import Cli
from tests.support.mcp import embed
from tests.support.projects import openapi
from tests.support.suites import Shop, reply
from wirebench_core import Workbench
from wirebench_core.plugins import Plugins
from wirebench_mock.server import serving
from wirebench_mock.verbs import MockInput

EXAMPLES = DOCS / "examples/hooks"


class WithPlugin(Cli):
    def __call__(self, *arguments, **options):
        return super().__call__("--plugin-file", "../team.py", *arguments, **options)


@pytest.fixture
def cli(project):
    return WithPlugin(project)


@pytest.fixture
def example(cli, serve, tmp_path):
    def example(name):
        (tmp_path / "team.py").write_text((EXAMPLES / f"{name}.py").read_text("utf-8"))
        return Shop(cli, serve)

    return example


def test_every_hook_has_an_example():
    assert [hook.name for hook in hooks() if not examples_of(hook)] == []


@pytest.mark.parametrize("file", sorted(EXAMPLES.glob("*.py")), ids=lambda file: file.stem)
def test_an_example_loads(example, cli, file):
    example(file.stem)
    assert {plugin["status"] for plugin in cli.json("plugins")["plugins"]} == {"active"}


def test_the_page_shows_the_examples_as_they_are():
    shown = re.findall(r"(?s)```python\n(.*?)```", (DOCS / "extending.md").read_text("utf-8"))
    files = [file.read_text("utf-8") for file in EXAMPLES.glob("*.py")]
    assert shown
    assert [code for code in shown if not any(file.endswith(code) for file in files)] == []


def test_around_a_send(example):
    shop = example("around_a_send")
    shop.request("a", url="/a?tenant=${tenant}")
    shop.request("b")
    shop.script("/b", reply("Traceback (most recent call last)"))
    assert shop.outcomes(code=1) == [("a", "passed"), ("b", "failed")]
    assert (shop.seen[0]["query"], len(shop.seen[0]["headers"]["x-request-id"])) == (
        {"tenant": "acme"},
        36,
    )


def test_signing_a_request(example, cli, monkeypatch):
    shop = example("signing")
    monkeypatch.setenv("WIREBENCH_SECRET_SIGNING_KEY", "planted-key")
    shop.request("a", '{"n": ${$randomInt}}')
    shop.script("/a", reply({}))
    entry = cli.json("history", "show", cli.json("send", "a")["historyId"])
    signed = f"POST {shop.url}/a\n{shop.seen[0]['body']}".encode()
    assert (
        shop.seen[0]["headers"]["x-signature"]
        == hmac.new(b"planted-key", signed, "sha256").hexdigest()
    )
    assert entry["request"]["headers"]["x-signature"] == "<redacted>"


def test_an_auth_scheme(example, cli, monkeypatch):
    shop = example("auth_scheme")
    shop.request("a")
    (variable,) = cli.json("auth", "set", "Shop", "ticket", "--realm", "shop")["variables"]
    assert cli.json("secrets", "list", code=3)["secrets"][0]["variables"] == [variable]
    monkeypatch.setenv(variable, "planted-ticket")
    assert "planted-ticket" not in cli("send", "a").out
    assert shop.seen[0]["headers"]["x-ticket"] == "shop:planted-ticket"


def test_an_assertion(example):
    shop = example("assertion")
    shop.request("a", assertions=[{"type": "size", "maxBytes": 2000}])
    shop.request("b", assertions=[{"type": "size", "maxBytes": 2}])
    assert shop.outcomes(code=1) == [("a", "passed"), ("b", "failed")]


def test_a_generated_value(example):
    shop = example("generated_value")
    shop.request("a", '["${$orderNumber(DE)}", "${$orderNumber(DE)}"]')
    assert shop.run().code == 0
    first, second = json.loads(shop.seen[0]["body"])
    assert re.fullmatch(r"DE-\d{6}", first)
    assert first == second


def test_a_reporter(example):
    shop = example("reporter")
    shop.request("a")
    shop.request("b", assertions=[{"type": "status", "equals": 404}])
    assert shop.run("--reporter", "tap").out == "1..2\nok 1 - Shop/a\nnot ok 2 - Shop/b\n"


def test_running_another_tools_files(example, cli):
    example("collection_format")
    cli.write({"smoke.todo": "Log in\nLog out\n"})
    rows = cli("run", "smoke.todo", "--reporter", "json").json["requests"]
    assert [(row["name"], row["reason"]) for row in rows] == [
        ("Log in", "To do."),
        ("Log out", "To do."),
    ]


def test_importing_a_collection(example, cli):
    shop = example("importer")
    cli.write({"../smoke.urls": "GET ${host}/health\nDELETE ${host}/cache\n"})
    assert cli.json("import", "../smoke.urls")["added"][0]["requests"] == 2
    assert cli.json("env", "list")["environments"][0]["properties"] == {
        "host": "http://127.0.0.1:8000"
    }
    assert shop.run("Smoke", "-e", "local", "--var", f"host={shop.url}").code == 0
    assert shop.paths == ["/health", "/cache"]


def test_a_contract_behind_a_pointer(example, cli):
    example("contract_pointer")
    cli.write({"../api.json": openapi("Api", ["a"]), "../api.link": "api.json\n"})
    assert cli.json("import", "../api.link")["added"][0]["name"] == "Api"
    assert cli.json("auth", "choose", "Api", "gateway")["type"] == "api-key"


def test_tools_and_files_of_your_own(example, cli):
    shop = example("own_files")
    shop.request("a")
    cli.write({"searches/mine.yaml": "item: Shop/a"})
    cli.json("send", "a")
    with embed(cli.project, plugin_file="../team.py") as agent:
        assert agent.call("search_mine")["total"] == 1
    assert any("search.schema" in file for file in cli.json("schemas", "../schemas")["files"])


def test_a_workflow_target(example, cli):
    example("workflow_target")
    ran = cli("workflow", "record", "twice", "--target", "counter", stdin="count\ncount\n")
    assert ran.code == 0, ran.err
    assert '"count":2' in ran.out.replace(" ", "")


def test_a_teams_rules(example, cli):
    shop = example("team_rules")
    shop.request("a")
    shop.script("/a", reply({"requestId": 1}), reply({"requestId": 2}), reply({"other": 1}))
    codes = [shop.run(flag).code for flag in ("--update-baseline", "--baseline", "--baseline")]
    assert codes == [0, 0, 1]
    cli.write({"../old.json": openapi("Api", ["a"]), "../new.json": openapi("Api", ["a", "b"])})
    assert cli.json("lint", "../old.json", code=1)["problems"][-1]["code"] == "plain-http"
    cli.json("import", "../old.json")
    assert cli.json("import", "../new.json", "--update")["newOperations"] == ["GET /b"]


RECORDS = """
from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.files import ContainerFile, Protocol, RequestFile


@hookimpl
def wirebench_protocol():
    return Protocol(kind="records", container_file=ContainerFile, request_file=RequestFile)


@hookimpl
def wirebench_import(source):
    columns = dict.fromkeys(source.root.content.decode().split(), {"type": "string"})
    add = Operation(key="add", name="add", input={"type": "object", "properties": columns})
    return Contract(kind="records", format="text", name="Rows", operations={"add": add})
"""


def test_what_a_change_does_on_the_wire(example, cli, tmp_path):
    example("wire_format")
    (tmp_path / "team.py").write_text((tmp_path / "team.py").read_text() + RECORDS)
    cli.write({"old.txt": "name city", "swapped.txt": "city name", "renamed.txt": "name town"})
    diff = cli.json("diff-contract", "old.txt", "swapped.txt", code=1)
    assert diff["changes"][0]["message"] == "It was column 1, and is now column 2."
    assert cli.json("diff-contract", "old.txt", "renamed.txt")["changes"] == []


def test_workflows_that_a_change_affects(example, cli):
    example("affected_scripts")
    cli.write({"../old.json": openapi("Api", ["a", "b"]), "../new.json": openapi("Api", ["a"])})
    cli.write({f"scripts/{name}.sh": f"wirebench call 'Api/GET /{name}'" for name in "ab"})
    cli.write({f"lists/{name}.txt": f"Api/{name}/{name}\n" for name in "ab"})
    cli.json("import", "../old.json")
    diff = cli.json("diff-contract", "project:Api", "../new.json", code=1)
    assert diff["affected"]["sequences"] == ["b.txt"], diff
    assert diff["affected"]["workflows"] == ["b.sh"]


def test_changing_a_mock(example, cli, project):
    example("mock_outage")
    cli.write({"../api.json": openapi("Api", ["a"])})
    cli.json("import", "../api.json")
    bench = Workbench(plugins=Plugins(files=["../team.py"]))
    with bench, serving(bench, MockInput(names=("Api",), inspect=True)) as urls:
        get = partial(Request, f"{urls['Api']}/a")
        assert urlopen(get()).status == 200
        with pytest.raises(HTTPError, match="503"):
            urlopen(get(headers={"X-Outage": "1"}))
    assert (project / "seen.log").read_text().startswith("GET /a 200\n")
