import json
import shutil

import pytest

from tests.support.stubs import ITEM, Stub
from wirebench_core.errors import WirebenchError
from wirebench_core.toolbox import files
from wirebench_core.workbench import Workbench

LOGIN = {
    "type": "object",
    "properties": {
        "user": {"type": "string"},
        "age": {"type": "integer"},
        "password": {"type": "string", "pattern": '^[a-z"]+$'},
    },
}
REPLY = {"type": "object", "required": ["id"]}


def operation(media_type):
    content = {"application/json": {"schema": REPLY}}
    return {
        "post": {
            "parameters": [{"name": "key", "in": "query", "schema": {"type": "string"}}],
            "requestBody": {"content": {media_type: {"schema": LOGIN}}},
            "responses": {"200": {"description": "", "content": content}},
        }
    }


@pytest.fixture
def stub(cli, serve):
    stub = Stub(cli, serve)
    contract = {
        "openapi": "3.1.0",
        "info": {"title": "Desk", "version": "1"},
        "servers": [{"url": stub.url}],
        "paths": {
            "/login": operation("application/json"),
            "/form": operation("application/x-www-form-urlencoded"),
        },
    }
    cli.write({"desk.json": json.dumps(contract)})
    cli.json("import", "desk.json")
    stub.answer({"id": 1})
    return stub


def call(stub, body, path="/login", **more):
    return stub.cli.json("call", f"Desk/POST {path}", "--args", {"body": body, **more})["historyId"]


def project_text(stub):
    return "".join(file.read_text() for file in stub.cli.project.rglob("*") if file.is_file())


def test_a_call_becomes_a_test_that_catches_a_change(stub):
    entry = call(stub, {"user": "ann", "age": "7"})
    saved = stub.cli.json("save", entry, "--name", "Log in: ann", "--snapshot")
    assert saved == {
        "item": "Desk/login/Log in: ann",
        "file": "apis/Desk/requests/login/Log in_ ann.request.yaml",
        "golden": "apis/Desk/requests/login/Log in_ ann.golden.yaml",
        "assertions": [{"type": "status", "equals": 200}, {"type": "schema"}],
    }
    assert len(stub.received) == 1
    assert stub.cli("send", saved["item"], "--baseline").code == 0
    assert stub.received[1].json == {"user": "ann", "age": 7}

    stub.answer({})
    results = stub.cli.json("send", saved["item"], "--baseline", code=1)["assertions"]
    assert [each["outcome"] for each in results] == ["passed", "failed", "failed"]


@pytest.mark.parametrize("path", ["/login", "/form"])
def test_credentials_become_references_to_secrets(stub, monkeypatch, path):
    entry = call(stub, {"user": "ann", "password": 'open"sesame'}, path, query={"key": "k-planted"})
    saved = stub.cli.json("save", entry, "--name", "Secure")
    assert saved["secrets"] == ["WIREBENCH_SECRET_DESK_PASSWORD", "WIREBENCH_SECRET_DESK_KEY"]
    assert not any(word in project_text(stub) for word in ("sesame", "planted", "redacted"))
    assert stub.cli("send", "Secure").error_code == "secret-missing"

    monkeypatch.setenv("WIREBENCH_SECRET_DESK_PASSWORD", 'open"sesame')
    monkeypatch.setenv("WIREBENCH_SECRET_DESK_KEY", "k-planted")
    assert stub.cli("send", "Secure").code == 0
    first, again = ((each.url, each.get_json(silent=True), each.form) for each in stub.received)
    assert again == first


def test_a_handle_is_not_saved_as_a_value(stub):
    stub.answer({"id": 1, "token": "issued-by-the-server"})
    with Workbench() as bench:
        (handle,) = bench.call("Desk/POST /login", {"body": {}})["handles"].values()
        used = bench.call("Desk/POST /login", {"body": {"user": handle}})
        saved = bench.invoke("save", {"historyId": used["historyId"], "name": "Again"})
    assert saved["secrets"] == ["WIREBENCH_SECRET_DESK_USER"]
    assert not any(word in project_text(stub) for word in (handle, "issued-by"))


def test_a_reply_that_breaks_its_contract_gets_no_schema_assertion(stub):
    stub.answer({})
    saved = stub.cli.json("save", call(stub, {}), "--name", "Odd")
    assert saved["assertions"] == [{"type": "status", "equals": 200}]
    assert "departs from the contract" in saved["notes"][0]


def test_a_sent_request_is_copied_with_its_placeholders_and_assertions(stub, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_PIN", "pin-planted")
    stub.cli.write({"apis/Shop/requests/Order.body.json": '{"of": "${wanted}", "as": "$${x}"}'})
    stub.request(
        "method: POST\nbody: {kind: raw, file: Order.body.json}\n"
        "headers: [{name: Authorization, value: 'Bearer ${secret:pin}'}]\n"
        "assertions: [{type: match, expression: $.id, equals: 1}]"
    )
    saved = stub.cli.json("save", stub.send().json["historyId"], "--name", "Copy")
    assert ([each["type"] for each in saved["assertions"]], saved.get("secrets")) == (
        ["match"],
        None,
    )
    assert "${wanted}" in (stub.golden.parent / "Copy.body.json").read_text()
    stub.cli.json("send", "Copy")
    assert stub.received[1].json == {"of": "tea", "as": "${x}"}
    assert stub.received[1].headers["Authorization"] == "Bearer pin-planted"

    entry = stub.send("--body", '{"of": "milk", "token": "t-planted"}').json["historyId"]
    stub.cli.json("save", entry, "--name", "Milk")
    assert json.loads((stub.golden.parent / "Milk.body.json").read_text()) == {
        "of": "milk",
        "token": "${secret:shop_token}",
    }


def test_a_refusal_writes_nothing(stub, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_PIN", "pin-planted")
    stub.answer({"id": "pin-planted"})
    entry = stub.cli.json("send", ITEM)["historyId"]
    before = project_text(stub)
    for options, code in (
        ([entry, "--name", "New", "--snapshot"], "golden-holds-secret"),
        ([entry, "--name", "Order"], "item-exists"),
        ([entry, "--name", " "], "invalid-input"),
        (["unknown", "--name", "New"], "history-entry-not-found"),
    ):
        ran = stub.cli("save", *options)
        assert (ran.code, ran.error_code) == (2, code)
    assert project_text(stub) == before


@pytest.mark.parametrize("failure", [WirebenchError("write-failed", "Full."), KeyboardInterrupt()])
def test_a_request_whose_golden_cannot_be_written_is_not_saved(stub, monkeypatch, failure):
    entry = call(stub, {"user": "ann"})
    shutil.rmtree(stub.cli.project / "apis/Desk/requests/login")
    before = sorted(stub.cli.project.rglob("*"))
    write = files.write_atomically

    def failing(path, content, **options):
        if path.name.endswith(".golden.yaml"):
            raise failure
        write(path, content, **options)

    with monkeypatch.context() as patch:
        patch.setattr(files, "write_atomically", failing)
        assert stub.cli("save", entry, "--name", "Kept", "--snapshot").code in (3, 130)
    assert sorted(stub.cli.project.rglob("*")) == before
    assert stub.cli.json("save", entry, "--name", "Kept", "--snapshot")["golden"]
