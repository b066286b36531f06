"""The files that an agent may read: one rule for every tool that takes a path."""

import json
import sys

import pytest

from tests.support.projects import openapi

PRIVATE = "not-for-the-agent"
needs_links = pytest.mark.skipif(sys.platform == "win32", reason="needs links")


def contract_at(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(openapi(PRIVATE, ["ping"]))
    return path


def readers(path):
    return [
        ("query", {"expression": "$.info.title", "file": str(path)}),
        ("validate", {"operation": "shop_get_order", "file": str(path)}),
        ("diff_contract", {"old": "project:Shop", "new": str(path)}),
        ("import", {"source": str(path)}),
    ]


def codes(agent, calls):
    return {agent.refusal(tool, arguments)["code"] for tool, arguments in calls}


def assert_readable(agent, path):
    queried, validated, compared, imported = (agent.call(*call) for call in readers(path))
    assert (queried["results"], validated["checked"]) == ([PRIVATE], True)
    assert compared["changes"]
    assert imported["added"][0]["name"].startswith(PRIVATE)


def test_a_file_elsewhere_or_hidden_is_refused_whether_or_not_it_exists(shop, start, project):
    agent = start("--allow-write")
    for path in (
        contract_at(project.parent / "project-two/api.json"),
        contract_at(project / ".api.json"),
        contract_at(project / ".keys/api.json"),
        "../project-two/api.json",
        "../project-two",
        "../absent.json",
    ):
        assert codes(agent, readers(path)) == {"file-not-allowed"}, path
    url = (project.parent / "project-two/api.json").as_uri()
    for spelling in (url, url.replace("file://", "FILE://localhost")):
        assert codes(agent, readers(spelling)[2:]) == {"file-not-allowed"}


@needs_links
def test_a_link_is_judged_by_where_it_leads(shop, start, project):
    outside = contract_at(project.parent / "elsewhere/api.json")
    (project / "file.json").symlink_to(outside)
    (project / "folder").symlink_to(outside.parent)
    (project / "plain.json").symlink_to(contract_at(project / ".hidden.json"))
    (project / "holder").mkdir()
    (project / "holder/api.json").symlink_to(outside)
    (project / "near.json").symlink_to(contract_at(project / "docs/api.json"))
    agent = start("--allow-write")
    for path in ("file.json", "folder/api.json", "plain.json", "folder/../elsewhere/api.json"):
        assert codes(agent, readers(path)) == {"file-not-allowed"}, path
    assert codes(agent, readers("holder")[2:]) == {"file-not-allowed"}
    assert_readable(agent, "near.json")


def test_the_project_the_working_folder_and_named_folders_are_open(
    shop, start, project, tmp_path, monkeypatch
):
    paths = [contract_at(tmp_path / name / "specs/api.json") for name in ("project", "work", ".a")]
    monkeypatch.chdir(tmp_path / "work")
    agent = start("--allow-write", "--files", "../.a")
    for path in paths:
        assert_readable(agent, path)
    assert codes(agent, readers(contract_at(tmp_path / ".a/.b/api.json"))) == {"file-not-allowed"}


@pytest.mark.parametrize("working_folder", ["users/ann", "users", "/"])
def test_starting_at_or_above_the_home_folder_does_not_open_it(
    shop, start, project, tmp_path, monkeypatch, working_folder
):
    keys = contract_at(tmp_path / "users/ann/cloud/keys.json")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "users/ann"))
    monkeypatch.chdir(tmp_path / working_folder)
    agent = start("--allow-write")
    assert codes(agent, [*readers(keys), *readers("~/cloud/keys.json")]) == {"file-not-allowed"}
    assert_readable(agent, contract_at(project / "api.json"))


@pytest.mark.parametrize("is_opened", [False, True])
def test_a_contract_refers_only_to_what_the_agent_may_read(cli, start, project, is_opened):
    common = project.parent / "common"
    common.mkdir()
    (common / "types.json").write_text(json.dumps({"type": "string", "description": PRIVATE}))
    contract = json.loads(openapi("Near", ["ping"]))
    parameter = {"name": "q", "in": "query", "schema": {"$ref": "../common/types.json"}}
    contract["paths"]["/ping"]["get"]["parameters"] = [parameter]
    cli.write({"api.json": json.dumps(contract)})
    agent = start("--allow-write", *["--files", common] * is_opened)
    said = agent.start("import", source="api.json").result().content[0].text
    copies = [path.read_text() for path in project.rglob("*") if path.is_file()]
    assert any(PRIVATE in text for text in copies) == is_opened
    assert ("--files" in said) != is_opened


def test_a_person_reads_any_file(cli, project):
    path = contract_at(project.parent / ".elsewhere/api.json")
    assert cli.json("query", "$.info.title", path)["results"] == [PRIVATE]
