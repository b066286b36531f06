"""What `import --update` keeps: addresses, secrets, and edits that are made meanwhile."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from tests.support.projects import openapi, snapshot
from tests.support.suites import Shop, contents
from wirebench_core.toolbox import yamltext

ELSEWHERE = "http://127.0.0.1:2"


def load(cli, text, *options):
    source = cli.project.parent / "contract"
    source.write_text(text)
    return cli.json("import", source, "--name", "Api", *options)


def settings(cli):
    (file,) = [*cli.project.glob("apis/Api/api.yaml"), *cli.project.glob("*/Api/interface.yaml")]
    return yamltext.load(file.read_text())


def secured(*urls, title="Shop", keyed=("keyed",)):
    """Most operations take a token, and the `keyed` ones a key."""
    document = json.loads(openapi(title, ["list", "find", "count", *keyed]))
    for name in keyed:
        document["paths"][f"/{name}"]["get"]["security"] = [{"key": []}]
    schemes = {
        "token": {"type": "http", "scheme": "bearer"},
        "key": {"type": "apiKey", "in": "header", "name": "X-Key"},
    }
    servers = [{"url": url} for url in urls]
    more = {"servers": servers, "security": [{"token": []}]}
    return json.dumps(document | more | {"components": {"securitySchemes": schemes}})


@pytest.fixture
def shop(cli, serve):
    shop = Shop(cli, serve)
    shutil.rmtree(cli.project / "apis/Shop")
    return shop


@pytest.mark.parametrize("change", ["second server", "moved", "title"])
def test_an_update_keeps_the_address_and_the_secrets(cli, shop, monkeypatch, tmp_path, change):
    notes = load(cli, secured(shop.url))["notes"]
    variables = re.findall(r"WIREBENCH_SECRET_\w+", " ".join(notes))
    for variable in variables:
        monkeypatch.setenv(variable, "the-key" if "_KEY_" in variable else "the-token")
    before = settings(cli)
    urls = {"second server": [shop.url, ELSEWHERE], "moved": [ELSEWHERE], "title": [shop.url]}
    title = "Store" if change == "title" else "Shop"
    new = secured(*urls[change], title=title, keyed=("keyed", "added"))

    notes = load(cli, new, "--update").get("notes", [])

    assert [ELSEWHERE in note for note in notes] == [True] * (change == "moved")
    assert "notes" not in load(cli, new, "--update")
    for key in ("baseUrl", "auth", "optionalSecrets"):
        assert settings(cli)[key] == before[key]
    assert {server["url"] for server in settings(cli)["servers"]} == {shop.url, *urls[change]}
    shutil.rmtree(tmp_path / "_cache")
    for command in (("send", "list"), ("call", "api_list")):
        cli.json(*command)
        assert shop.seen[-1]["headers"]["authorization"] == "Bearer the-token"
    for command in (("send", "keyed"), ("send", "added"), ("call", "api_keyed")):
        cli.json(*command)
        assert shop.seen[-1]["headers"]["x-key"] == "the-key"


def test_an_update_adds_a_first_auth_and_keeps_it_when_its_scheme_is_renamed(cli):
    load(cli, openapi("Shop", ["list"], ELSEWHERE))
    load(cli, secured(ELSEWHERE), "--update")
    auth = settings(cli)["auth"]
    notes = load(cli, secured(ELSEWHERE).replace('"token"', '"jwt"'), "--update")["notes"]
    assert settings(cli)["auth"] == auth
    assert auth["type"] == "bearer"
    assert "The contract's 'auth' is now" in notes[0]


def test_an_operation_that_moves_to_a_server_of_its_own_is_reported(cli):
    load(cli, openapi("Shop", ["list"]))
    document = json.loads(openapi("Shop", ["list"]))
    document["paths"]["/list"]["servers"] = [{"url": ELSEWHERE}]
    (note,) = load(cli, json.dumps(document), "--update")["notes"]
    assert ELSEWHERE in note


def wsdl(**ports):
    addresses = "".join(
        f'<port name="{name}" binding="t:B"><s:address location="{url}"/></port>'
        for name, url in ports.items()
    )
    return (
        '<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" targetNamespace="urn:t" '
        'xmlns:t="urn:t" xmlns:s="http://schemas.xmlsoap.org/wsdl/soap/"><message name="In"/>'
        '<portType name="P"><operation name="Ping"><input message="t:In"/></operation></portType>'
        '<binding name="B" type="t:P"><s:binding style="rpc"/><operation name="Ping">'
        '<input><s:body use="literal"/></input></operation></binding>'
        f'<service name="S">{addresses}</service></definitions>'
    )


@pytest.mark.parametrize("port", ["Main", "Renamed"])
def test_an_update_keeps_the_endpoints_of_an_interface(cli, shop, port):
    load(cli, wsdl(Main=f"{shop.url}/soap"))
    new = wsdl(**{port: ELSEWHERE, "Second": f"{shop.url}/second"})
    moved, added = load(cli, new, "--update")["notes"][-2:]
    assert ELSEWHERE in moved
    assert "/second. It was added" in added
    assert [row["name"] for row in settings(cli)["endpoints"]] == ["Main", "Second"]
    cli("send", "Request 1")
    cli("call", "Api/Ping")
    assert shop.paths[0] == "/soap"
    assert len(shop.paths) == 2


@pytest.mark.parametrize("moment", ["mkdir", "rename"])
@pytest.mark.parametrize("name", ["list/list.request.yaml", "new.request.yaml"])
def test_an_edit_during_an_update_is_kept(cli, tmp_path, monkeypatch, moment, name):
    load(cli, openapi("Shop", ["list"]))
    edited = {f"apis/Api/requests/{name}": b"url: /edited\n"}
    expected = snapshot(cli.project) | edited
    (tmp_path / "contract").write_text(openapi("Shop", ["list", "added"]))
    real, saves = getattr(Path, moment), [edited]

    def with_an_edit(path, *arguments, **options):
        if saves and path.name == {"mkdir": "added", "rename": "Api"}[moment]:
            cli.write(saves.pop())
        return real(path, *arguments, **options)

    monkeypatch.setattr(Path, moment, with_an_edit)
    ran = cli("import", tmp_path / "contract", "--update")
    assert snapshot(cli.project) == expected
    assert (ran.code, ran.error_code) == (2, "project-changed")
    assert cli.json("import", tmp_path / "contract", "--update")["added"][0]["requests"] == 1


def kill_update(cli, tmp_path, renames):
    """Kill an update as soon as it has made so many renames."""
    load(cli, openapi("Shop", ["old"]))
    (tmp_path / "contract").write_text(openapi("Shop", ["old", "new"]))
    (tmp_path / "sitecustomize.py").write_text(
        "import os, pathlib\n"
        "done, rename = [], pathlib.Path.rename\n"
        "def dying(self, target):\n"
        "    done.append(rename(self, target))\n"
        f"    return done[-1] if len(done) < {renames} else os._exit(9)\n"
        "pathlib.Path.rename = dying\n"
    )
    variables = {**os.environ, "PYTHONPATH": str(tmp_path)}
    assert cli.process("import", tmp_path / "contract", "--update", env=variables).code == 9


@pytest.mark.parametrize(("renames", "tools"), [(1, ["api_old"]), (2, ["api_old", "api_new"])])
def test_a_killed_update_reads_as_old_or_new_and_the_next_write_tidies_up(
    cli, tmp_path, renames, tools
):
    kill_update(cli, tmp_path, renames)
    before = contents(cli.project)
    assert [row["tool"] for row in cli.json("operations")["operations"]] == tools
    assert contents(cli.project) == before
    cli.json("env", "set", "local")
    assert [row["tool"] for row in cli.json("operations")["operations"]] == tools
    assert {path.name for path in cli.project.rglob(".*")} <= {".gitattributes"}


@pytest.mark.parametrize("leftover", ["killed", "set aside"])
def test_a_deleted_container_stays_deleted(cli, tmp_path, leftover):
    folder = cli.project / "apis/Api"
    if leftover == "killed":
        kill_update(cli, tmp_path, 2)
    else:
        load(cli, openapi("Shop", ["old"]))
        shutil.copytree(folder, folder.with_name(".replaced-Api"))
    shutil.rmtree(folder)
    assert cli.json("operations")["operations"] == []
    cli.json("env", "set", "local")
    assert not folder.exists()


@pytest.mark.parametrize("plugins", [("--no-plugin", "soap"), ("--plugin", "rest")])
def test_an_interface_is_listed_and_left_alone_without_its_plugin(cli, tmp_path, plugins):
    load(cli, wsdl(Main=ELSEWHERE))
    cli.write({"services/mail/service.yaml": "kind: Service"})
    before = snapshot(cli.project / "interfaces")
    (note,) = cli.json(*plugins, "operations")["notes"]
    assert note == "Api: no active plugin serves the kind 'soap'."
    assert cli(*plugins, "send", "Api/Ping/Request 1").error_code == "unsupported-kind"
    assert cli(*plugins, "run", ".").code == 3
    (tmp_path / "contract").write_text(openapi("Api", ["list"]))
    assert cli.json(*plugins, "import", tmp_path / "contract")["added"][0]["name"] == "Api-2"
    assert snapshot(cli.project / "interfaces") == before


def test_an_update_needs_no_plugin_that_compares_contracts(cli, tmp_path):
    load(cli, openapi("Shop", ["old"]))
    (tmp_path / "contract").write_text(openapi("Shop", ["old", "new"]))
    updated = cli.json("--no-plugin", "contract-diff", "import", "../contract", "--update")
    assert ("changes" in updated, updated["added"][0]["requests"]) == (False, 1)
