"""The tools follow the project's files."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest
from werkzeug import Response

from tests.support.projects import openapi
from wirebench_core import Workbench
from wirebench_core.project import watch
from wirebench_core.toolbox.deadline import cancellation
from wirebench_mcp.toolset import Toolset


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_an_import_adds_tools_and_tells_the_client(shop, start, mode):
    agent = start("--allow-send", "--allow-write", "--files", shop.contract.parent, mode=mode)
    assert agent.client.server_capabilities.tools.list_changed
    added = agent.call("import", source=str(shop.contract), name="Second")["added"]
    assert added[0]["operations"] == 6
    agent.wait_for_notice()
    assert agent.call("call", operation="second_who_am_i")["ok"]
    assert agent.call("second_who_am_i")["ok"]
    assert {"shop_who_am_i", "second_who_am_i"} <= set(agent.tools())


def test_a_change_on_disk_is_announced_unasked(agent, project):
    shutil.rmtree(project / "apis/Shop")
    agent.wait_for_notice()
    assert "shop_who_am_i" not in agent.tools()
    assert agent.refusal("shop_who_am_i")["code"] == "operation-gone"


@pytest.fixture
def resting(monkeypatch):
    """No scan becomes due by the passing of time."""
    monkeypatch.setattr(watch, "_REST_PER_SCAN", 1e9)
    monkeypatch.setattr(watch, "_LONGEST_REST_SECONDS", 600)


def test_a_send_sees_an_edit_made_just_before_it(resting, agent, shop):
    for number in (1, 22, 333):
        shop.save(f"url: /orders/{number}")
        assert agent.call("send", item="Mine")["url"].endswith(f"/orders/{number}")


def test_a_send_sees_a_new_folder_file_and_its_own_deletion(resting, agent, cli, shop, project):
    shop.save(name="Deep/Deeper/Mine")
    agent.call("send", item="Mine")
    cli.write({"apis/Shop/requests/Deep/folder.yaml": "headers: [{name: X-Team, value: qa}]"})
    agent.call("send", item="Mine")
    assert shop.received[-1].headers["X-Team"] == "qa"
    (project / "apis/Shop/requests/Deep/Deeper/Mine.request.yaml").unlink()
    assert agent.refusal("send", item="Mine")["code"] == "item-not-found"


def test_a_send_of_an_unchanged_request_scans_nothing(resting, shop, project):
    shop.save()
    with Workbench(project) as bench:
        toolset = Toolset(bench, on_demand=False)
        with mock.patch.object(watch.Watch, "changed") as scans:
            assert not toolset.call("send", {"item": "Mine"}).is_error
    assert scans.call_count == 0


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("operations", {"search": "order"}),
        ("validate", {"operation": "shop_who_am_i", "text": "{}"}),
        ("wireframe_status", {}),
        ("wireframe_step", {"protocol": "greet", "command": "shop_who_am_i"}),
    ],
)
def test_other_tools_scan_nothing_either(resting, shop, project, tool, arguments):
    with Workbench(project) as bench:
        toolset = Toolset(bench, on_demand=False)
        with mock.patch.object(watch.Watch, "changed") as scans:
            assert not toolset.call(tool, arguments).is_error
    assert scans.call_count == 0


def test_operations_sees_requests_that_came_or_went_just_before_it(resting, agent, cli, project):
    def found():
        rows = agent.call("operations", container="Loose", search="teapot")["operations"]
        return sorted(item for row in rows for item in row["items"])

    request = "method: GET\nurl: /teapots"
    cli.write({"apis/Loose/api.yaml": "{}", "apis/Loose/requests/A/One.request.yaml": request})
    assert found() == ["Loose/A/One"]
    cli.write({"apis/Loose/requests/A/Two.request.yaml": request})
    assert found() == ["Loose/A/One", "Loose/A/Two"]
    (project / "apis/Loose/requests/A/One.request.yaml").unlink()
    assert found() == ["Loose/A/Two"]


def test_a_reload_parses_only_the_requests_that_changed(shop, project):
    shop.save("url: /orders/1", name="Edited")
    shop.save(name="Same")
    with Workbench(project) as bench:
        before = {each.name: each.spec for each in bench.project.requests()}
        shop.save("url: /orders/2", name="Edited")
        bench.reload()
        after = {each.name: each.spec for each in bench.project.requests()}
    assert after["Same"] is before["Same"]
    assert after["Edited"].url == "/orders/2"


def test_a_call_sees_an_environment_protected_just_before_it(agent, cli, monkeypatch):
    monkeypatch.setattr("wirebench_core.project.watch._REST_PER_SCAN", 1_000_000)
    cli.write({"environments/live.yaml": "protected: false"})
    agent.tools()
    assert agent.call("shop_who_am_i", environment="live")["ok"]
    cli.write({"environments/live.yaml": "protected: true"})
    assert agent.refusal("shop_who_am_i", environment="live")["code"] == "environment-protected"


RECIPES = """
from wirebench_core.hookspecs import hookimpl
from wirebench_core.model.verb import Tool

@hookimpl
def wirebench_tools(bench):
    options = {"description": "", "input_schema": {"type": "object"}, "arguments": dict}
    files = bench.root.glob("recipes/*.yaml")
    return [Tool(name=file.stem, verb="history list", **options) for file in files]
"""


def test_a_plugins_tools_follow_the_files_in_its_own_folder(cli, shop, start):
    cli.write({"../recipes.py": RECIPES})
    agent = start(plugin_file="../recipes.py")
    cli.write({"recipes/soup.yaml": "", "recipes/send.yaml": ""})
    agent.wait_for_notice()
    assert agent.call("soup")["total"] == 0
    assert agent.refusal("send", item="Mine")["code"] == "send-not-allowed"


def test_a_plugin_that_fails_to_list_its_tools_takes_no_others_away(cli, shop, start):
    cli.write({"../recipes.py": RECIPES.replace("    options =", "    1 / 0; options =")})
    agent = start(plugin_file="../recipes.py")
    assert "shop_who_am_i" in agent.tools()
    assert "ZeroDivisionError" in agent.log


@pytest.mark.parametrize("file", ["wirebench.yaml", "apis/Shop/api.yaml"])
def test_a_broken_file_is_an_error_until_it_is_mended(agent, project, file):
    tools, good = agent.tools(), (project / file).read_text()
    (project / file).write_text("name: [unclosed")
    assert agent.tools() == tools
    for tool in ("operations", "shop_who_am_i"):
        refusal = agent.refusal(tool)
        assert refusal["code"] == "project-file-invalid"
        assert (project / file).name in refusal["message"]
    (project / file).write_text(good)
    assert agent.call("operations")["total"] == 6
    assert agent.call("shop_who_am_i")["ok"]


def test_a_lost_contract_costs_only_its_own_tools(cli, shop, project, start):
    cli.json("import", shop.contract, "--name", "Second")
    (project / "apis/Shop/definition/manifest.yaml").write_text("documents: 5")
    agent = start()
    assert ("shop_hang" in agent.tools(), "second_hang" in agent.tools()) == (False, True)
    assert "Shop has no tools" in agent.log


def test_an_import_past_the_cap_keeps_the_tools_and_call_reaches_the_rest(cli, shop, start):
    cli.write({"big.json": openapi("Big", [f"op{number}" for number in range(129)], shop.url)})
    agent = start("--allow-send", "--allow-write")
    tools = agent.tools()
    assert "`operations`" in " ".join(agent.call("import", source="big.json")["notes"])
    assert agent.tools() == tools
    assert agent.call("call", operation="big_op128")["ok"]


def test_the_first_import_may_create_the_project(project, serve, start):
    url = serve.function(lambda request: Response(openapi("Remote", ["ping"])))
    agent = start("--allow-write")
    assert agent.refusal("operations")["code"] == "project-not-found"
    agent.call("import", source=f"{url}/openapi.json")
    assert "remote_ping" in agent.tools()
    assert (project / "wirebench.yaml").exists()


def test_imports_at_once_all_land(shop, start):
    agent = start("--allow-write", "--files", shop.contract.parent)
    imports = [agent.start("import", source=str(shop.contract)) for _ in range(3)]
    assert not any(each.result().is_error for each in imports)
    assert sum(name.endswith("who_am_i") for name in agent.tools()) == 1 + 3


def test_calls_that_waited_for_a_scan_make_none_of_their_own(resting, shop, project):
    with Workbench(project) as bench, ThreadPoolExecutor() as threads:
        toolset = Toolset(bench, on_demand=False)
        calls = []

        def scan(folders):
            if not calls:
                calls.extend(threads.submit(toolset.call, "shop_who_am_i", {}) for _ in range(3))
            return False

        with mock.patch.object(watch.Watch, "changed", side_effect=scan) as scans:
            toolset.reloader.refresh()
            assert [call.result().is_error for call in calls] == [False] * 3
    assert scans.call_count == 1


def test_an_import_that_hangs_holds_up_no_other_write(shop, serve, start):
    asked, release = threading.Event(), threading.Event()

    def slow_contract(request):
        asked.set()
        release.wait(20)
        return Response(openapi("Slow", ["ping"]))

    agent = start("--allow-write", "--files", shop.contract.parent)
    hung = agent.start("import", source=f"{serve.function(slow_contract)}/openapi.json")
    assert asked.wait(20)
    agent.call("import", source=str(shop.contract), name="Quick")
    assert not hung.done()
    release.set()
    assert not hung.result().is_error
    assert {"quick_who_am_i", "slow_ping"} <= agent.tools().keys()


def test_a_write_that_is_cancelled_before_its_turn_is_not_made(shop, project):
    cancelled = threading.Event()
    cancelled.set()
    with Workbench(project) as bench:
        toolset = Toolset(bench, on_demand=False)
        token = cancellation.set(cancelled)
        answer = toolset.call("import", {"source": str(shop.contract), "name": "Second"})
        cancellation.reset(token)
    assert json.loads(answer.text)["code"] == "cancelled"
    assert [each.name for each in (project / "apis").iterdir()] == ["Shop"]
