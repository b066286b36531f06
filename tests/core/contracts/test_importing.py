import errno
import json
import sys
from pathlib import Path

import pytest
from werkzeug import Response

from tests.support.projects import openapi, snapshot


def tools(cli):
    return [row["tool"] for row in cli.json("operations")["operations"]]


def add(cli, title, operations, *options):
    source = cli.project.parent / "contract.json"
    source.write_text(openapi(title, operations))
    return cli.json("import", source, *options)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "is empty"),
        ("<!DOCTYPE html><html></html>", "web page"),
        ('{"a": 1}', "not a contract"),
    ],
)
def test_a_wrong_file_leaves_no_project(cli, tmp_path, content, said):
    (tmp_path / "wrong").write_text(content)
    ran = cli("import", tmp_path / "wrong")
    assert (ran.code, ran.error_code) == (2, "unknown-format")
    assert said in ran.err
    assert list(cli.project.iterdir()) == []


def test_a_source_out_of_reach_leaves_no_project(cli, serve, monkeypatch):
    missing = serve.function(lambda request: Response(status=404))
    codes = [cli("import", each).error_code for each in ("none.wsdl", missing)]
    assert codes == ["file-not-found", "fetch-failed"]
    refused = cli("import", serve.closed())
    assert (refused.code, "refused" in refused.err) == (3, True)
    monkeypatch.setattr("wirebench_core.limits.TIMEOUT_MS", 200)
    silent = cli("import", serve.silent())
    assert (silent.error_code, "download the contract" in silent.err) == ("timeout", True)
    assert list(cli.project.iterdir()) == []


@pytest.mark.parametrize("source", ["", "http://[broken", "a\0b"])
def test_a_source_that_is_no_address_is_a_wrong_call(cli, source):
    ran = cli("import", source)
    assert (ran.code, ran.error_code) == (2, "invalid-input")


def test_a_folder_stands_for_its_one_contract(cli, tmp_path):
    folder = tmp_path / "download"
    folder.mkdir()
    (folder / "package.json").write_text("{}")
    assert "no contract at its top" in cli("import", folder).err

    (folder / "common.json").write_text(openapi("Common", ["ping"]))
    (folder / "shop.json").write_text(referring_to("common.json#/info"))
    assert cli.json("import", folder)["added"][0]["name"] == "Shop"

    (folder / "v2.yaml").write_text("openapi: 3.1.0\npaths: [")
    assert "2 contracts. Name one, such as shop.json, v2.yaml." in cli("import", folder).err


def test_credentials_in_the_address_are_used_and_not_stored(cli, serve):
    def answer(request):
        allowed = request.authorization.password == "hunter2" and request.args["token"] == "t0k3n"
        return Response(openapi("Shop", ["list"], "/v1"), status=200 if allowed else 401)

    url = serve.function(answer).replace("//", "//me:hunter2@") + "/openapi.json?token=t0k3n"
    cli.json("import", url)
    stored = b"".join(snapshot(cli.project).values())
    assert b"hunter2" not in stored
    assert b"t0k3n" not in stored


def referring_to(reference):
    document = json.loads(openapi("Shop", ["list"]))
    content = {"application/json": {"schema": {"$ref": reference}}}
    document["paths"]["/list"]["get"]["responses"]["200"]["content"] = content
    return json.dumps(document)


PRIVATE = '{"type": "object", "description": "very private"}'


def test_a_fetched_contract_never_reads_a_local_file(cli, serve, tmp_path):
    (tmp_path / "private.json").write_text(PRIVATE)
    contract = referring_to((tmp_path / "private.json").as_uri())
    imported = cli.json("import", serve.function(lambda request: Response(contract)))
    assert "may not refer" in imported["problems"][0]["message"]
    assert b"very private" not in b"".join(snapshot(cli.project).values())


@pytest.mark.parametrize(
    "reference", ["../.hidden/private.json", "{tmp}/private.json", "link.json"]
)
def test_a_local_contract_cannot_pull_in_private_files(cli, tmp_path, reference):
    for folder in (".hidden", "vendor"):
        (tmp_path / folder).mkdir()
    for name in ("private.json", ".hidden/private.json"):
        (tmp_path / name).write_text(PRIVATE)
    (tmp_path / "vendor/link.json").symlink_to(tmp_path / ".hidden/private.json")
    (tmp_path / "vendor/api.json").write_text(
        referring_to(reference.format(tmp=tmp_path.as_posix()))
    )
    assert cli.json("import", tmp_path / "vendor/api.json")["problems"]
    assert b"very private" not in b"".join(snapshot(cli.project).values())


@pytest.mark.parametrize(("name", "is_read"), [("item.JSON", True), ("item.txt", False)])
def test_a_nearby_folder_gives_only_files_of_a_contracts_kind(cli, tmp_path, name, is_read):
    for folder in ("vendor", "common"):
        (tmp_path / folder).mkdir()
    (tmp_path / "common" / name).write_text(PRIVATE)
    (tmp_path / "vendor/api.json").write_text(referring_to(f"../common/{name}"))
    assert (cli.json("import", tmp_path / "vendor/api.json")["problems"] == []) == is_read
    assert (b"very private" in b"".join(snapshot(cli.project).values())) == is_read


def test_a_file_beside_the_contract_stands_in_for_one_out_of_reach(cli, serve, tmp_path):
    (tmp_path / "api.json").write_text(referring_to(f"{serve.closed()}/schemas/item.json"))
    (tmp_path / "item.json").write_text('{"type": "object", "properties": {"sku": {}}}')
    assert cli.json("import", tmp_path / "api.json")["problems"] == []
    for path in (tmp_path / "item.json", *(tmp_path / "_cache").rglob("contracts/*")):
        path.unlink()
    assert "sku" in json.dumps(cli.json("describe", "shop_list")["outputSchema"])


@pytest.mark.skipif(sys.platform == "win32", reason="no question mark in a name")
@pytest.mark.parametrize(
    ("reference", "file"),
    [
        ("Types/Item.JSON", "types/item.json"),
        ("api.json?part=1", "api.json?part=1"),
        ("{closed}/Service?part=1", "service?part=1"),
    ],
)
def test_a_file_is_found_as_it_was_saved(cli, serve, tmp_path, reference, file):
    (tmp_path / "types").mkdir()
    (tmp_path / "api.json").write_text(referring_to(reference.format(closed=serve.closed())))
    (tmp_path / file).write_text('{"type": "object", "properties": {"sku": {}}}')
    assert cli.json("import", tmp_path / "api.json")["problems"] == []
    for path in (tmp_path / file, *(tmp_path / "_cache").rglob("contracts/*")):
        path.unlink()
    assert "sku" in json.dumps(cli.json("describe", "shop_list")["outputSchema"])


def test_a_contracts_text_cannot_choose_where_files_go(cli, tmp_path):
    add(cli, "../../escape", ["list"])
    assert [path.name for path in (cli.project / "apis").iterdir()] == ["__.._escape"]


def test_importing_again_overwrites_nothing(cli):
    add(cli, "Shop", ["list"])
    before = snapshot(cli.project)
    assert add(cli, "Shop", ["list"])["added"][0]["name"] == "Shop-2"
    assert before.items() <= snapshot(cli.project).items()


def test_tool_names_are_short_unique_and_stable(cli):
    long = "listEveryOrderThatWasPlacedByTheCustomerSinceTheDawnOf"
    add(cli, "HRPortal", ["getV2Staff", long + "Time", long + "Man"])
    first = tools(cli)
    assert first[0] == "hr_portal_get_v2_staff"
    assert len(set(first)) == 3
    assert max(map(len, first)) <= 48
    add(cli, "HR", ["portalGetV2Staff"])
    add(cli, "History", ["list"])
    assert tools(cli) == [*first, "hr_portal_get_v2_staff_2", "history_list_2"]
    assert (
        cli.json("generate", "hr_portal_get_v2_staff_2")["operation"] == "HR/GET /portalGetV2Staff"
    )


def test_an_operation_has_several_names(cli):
    add(cli, "My/Shop", ["list"])
    names = ["My/Shop/GET /list", "My_Shop/get /list", "My/Shop/list", "My/Shop/list/list"]
    assert {cli.json("generate", name)["operation"] for name in names} == {"My/Shop/GET /list"}
    assert "Did you mean 'my_shop_list'?" in cli("generate", "my_shop_lst").err


@pytest.mark.parametrize(
    "damage", [lambda data: data[:40], lambda data: data.replace(b"list", b"lost")]
)
def test_a_damaged_cache_is_rebuilt(cli, tmp_path, damage):
    add(cli, "Shop", ["list"])
    (cached,) = (tmp_path / "_cache").rglob("contracts/*")
    cached.write_bytes(damage(cached.read_bytes()))
    assert tools(cli) == ["shop_list"]


def test_an_edited_contract_is_compiled_again(cli):
    add(cli, "Shop", ["list"])
    (cli.project / "apis/Shop/definition/contract.json").write_text(openapi("Shop", ["find"]))
    assert tools(cli) == ["shop_find"]


def test_an_update_keeps_edits_and_marks_orphans(cli):
    add(cli, "Shop", ["list", "old"])
    kept = cli.project / "apis/Shop/requests/list/list.request.yaml"
    kept.write_text("# mine\n" + kept.read_text())
    before = kept.read_bytes()
    updated = add(cli, "Shop", ["list", "new"], "--update")
    assert (updated["orphaned"], updated["added"][0]["requests"]) == (["Shop/old/old"], 1)
    assert kept.read_bytes() == before
    assert tools(cli) == ["shop_list", "shop_new"]
    orphan = cli.project / "apis/Shop/requests/old/old.request.yaml"
    assert "orphaned: true" in orphan.read_text()
    add(cli, "Shop", ["list", "old"], "--update")
    assert "orphaned" not in orphan.read_text()


def test_a_full_disk_changes_nothing(cli, tmp_path, monkeypatch):
    add(cli, "Shop", ["old"])
    before = snapshot(cli.project)
    (tmp_path / "contract.json").write_text(openapi("Shop", ["old", "new"]))
    make_folder = Path.mkdir

    def full(path, *arguments, **options):
        if path.name == "new":
            raise OSError(errno.ENOSPC, "No space left on device")
        make_folder(path, *arguments, **options)

    monkeypatch.setattr(Path, "mkdir", full)
    for options in ([], ["--update"]):
        ran = cli("import", tmp_path / "contract.json", *options)
        assert (ran.code, ran.error_code) == (3, "write-failed")
        assert snapshot(cli.project) == before


def wsdl_with_bindings(*names):
    """Each binding has one operation, and all of those are named `service`."""
    bindings = "".join(
        f'<binding name="{name}" type="t:Port"><s:binding style="rpc"/><operation name="service">'
        f'<s:operation soapAction="{name}"/><input><s:body use="literal"/></input>'
        "</operation></binding>"
        for name in names
    )
    return (
        '<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" targetNamespace="urn:t" '
        'xmlns:t="urn:t" xmlns:s="http://schemas.xmlsoap.org/wsdl/soap/"><message name="In"/>'
        '<portType name="Port"><operation name="service"><input message="t:In"/></operation>'
        f"</portType>{bindings}</definitions>"
    )


def test_requests_stay_with_their_operation_when_an_update_renumbers_it(cli, tmp_path):
    source = tmp_path / "air.wsdl"
    source.write_text(wsdl_with_bindings("Search", "Book", "Cancel"))
    cli.json("import", source, "--name", "Air")
    source.write_text(wsdl_with_bindings("Cancel", "Book", "Price", "Refund"))
    cli.json("import", source, "--name", "Air", "--update")
    source.write_text(wsdl_with_bindings("Refund", "Cancel", "Book"))
    assert len(cli.json("import", source, "--name", "Air", "--update")["orphaned"]) == 2
    for row in cli.json("operations")["operations"]:
        folder = cli.project / "interfaces/Air/operations" / row["ref"].removeprefix("Air/")
        (saved,) = folder.glob("*.request.yaml")
        assert f"soapAction: {row['soapAction']}" in saved.read_text()
        assert "orphaned" not in saved.read_text()
    assert len(list(cli.project.rglob("*.request.yaml"))) == 5


def test_operations_of_one_name_have_requests_of_their_own(cli, serve, tmp_path):
    actions = []

    def answer(request):
        actions.append(request.headers["SOAPAction"].strip('"'))
        return Response(status=202)

    source = tmp_path / "air.wsdl"
    source.write_text(wsdl_with_bindings("Search", "Book"))
    cli.json("import", source, "--name", "Air")
    cli.json("env", "set", "local", "--endpoint", f"Air={serve.function(answer)}")
    rows = cli.json("operations")["operations"]
    assert [row["items"] for row in rows] == [
        ["Air/service/Request 1"],
        ["interfaces/Air/operations/service-2/Request 1"],
    ]
    for row in rows:
        cli.json("send", row["items"][0], "-e", "local")
    cli.json("run", ".", "Air/service/Request 1", "-e", "local")
    assert actions == [row["soapAction"] for row in rows] * 2
    assert cli("snapshot", "delete", "Air/service/Request 1").error_code == "item-ambiguous"


def test_an_unknown_operation_is_told_why(cli):
    add(cli, "Shop", ["listOrders"])
    assert "Did you mean 'Shop/listOrders'?" in cli("generate", "Shop/listOrder").err
    assert cli("--no-plugin", "rest", "generate", "shop_list_orders").error_code == (
        "unsupported-kind"
    )
