"""What `wirebench_import_collection` can bring, and that it is all or nothing."""

import pytest

from tests.support.projects import openapi
from wirebench_core.toolbox import yamltext

PLUGIN = """
from wirebench_core.hookspecs import hookimpl
from wirebench_core.model.collection import *
from wirebench_core.model.contract import Document
from wirebench_core.model.findings import Defect
from wirebench_core.model.request import Draft

def request(name, method="GET", **keys):
    draft = Draft(fields={"method": method, "url": "/anything/" + name})
    return CollectedRequest(name=name, draft=draft, **keys)

@hookimpl
def wirebench_import_collection(bench, source):
    url, *flaws = source.root.content.decode().split()
    if not url.startswith("http"):
        return None
    team = {"headers": [{"name": "X-Team", "value": "${team}"}]}
    folder = CollectedFolder(name="Middle", items=[request("b", id="B")], settings=team)
    items = [request("z"), folder, request("a"), request("wipe", "DELETE", is_sample=True)]
    held = bench.opener.embedded([Document("https://gone.example/api.json", CONTRACT.encode())])
    last = request("c", "NO GOOD" if "request" in flaws else "GET")
    sequence = {"name": "Flow", "steps": [{"request": "B"}]}
    ending = "/../../out" if "file" in flaws else ".sequence.yaml"
    return Collection(
        format="guest",
        containers=[
            CollectedContainer(kind="rest", name="Shop", items=items, settings={"baseUrl": url}),
            CollectedContainer(kind="rest", name="Shop", items=[last], contract=held),
        ],
        properties={"team": "red", "spare": "1"},
        disabled=["spare"],
        environments=[CollectedEnvironment(name="local", endpoints={"Shop": url})],
        files=[CollectedFiles(folder="sequences", name="Flow", files={ending: sequence})],
        secrets={"token": "Shop/z"},
        problems=[Defect(code="lost", message=f"Thing {n}.") for n in range(30)],
    )
"""


@pytest.fixture
def guest(cli, tmp_path):
    file = tmp_path / "guest.py"
    file.write_text(f"CONTRACT = {openapi('Held', ['list'])!r}\n{PLUGIN}")
    return lambda *words, **options: cli("--plugin-file", file, *words, **options)


def everything_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("[!.]*")}


def test_all_of_a_collection_arrives(cli, guest, httpbin):
    ran = guest("import", "-", stdin=httpbin)
    assert ran.code == 0, ran.err
    for said in ("Shop (guest): 4 requests", "Shop-2", "WIREBENCH_SECRET_TOKEN", "Thing 29."):
        assert said in ran.out
    rows = cli.json("run", ".", "Shop", "-e", "local")["requests"]
    assert [(row["path"], row["outcome"]) for row in rows] == [
        ("Shop/z", "passed"),
        ("Shop/Middle/b", "passed"),
        ("Shop/a", "passed"),
        ("Shop/wipe", "skipped"),
    ]
    assert '"red"' in cli("send", "b", "-e", "local").out
    assert cli("run", ".", "--sequence", "Flow", "-e", "local").code == 0
    assert "list" in cli("operations", "Shop-2").out


def test_what_the_project_has_stays(cli, guest, httpbin):
    cli.write({"wirebench.yaml": "properties: {team: blue}"})
    guest("import", "--text", httpbin)
    again = guest("import", "--text", httpbin, "--json").json
    assert again["files"] == ["environments/local.yaml", "sequences/Flow-2.sequence.yaml"]
    assert again["problems"][-1]["code"] == "value-kept"
    project = yamltext.load((cli.project / "wirebench.yaml").read_text())
    assert project == {"properties": {"team": "blue", "spare": "1"}, "disabled": ["spare"]}


@pytest.mark.parametrize(("flaw", "said"), [("request", "'Shop/c'"), ("file", "outside")])
@pytest.mark.parametrize("files", [{}, {"wirebench.yaml": "name: Mine # Kept."}])
def test_nothing_is_written_if_a_part_fails(cli, guest, flaw, said, files):
    cli.write(files)
    before = everything_in(cli.project)
    ran = guest("import", "--text", f"http://127.0.0.1 {flaw}")
    assert (ran.code, said in ran.err) == (2, True)
    assert everything_in(cli.project) == before
