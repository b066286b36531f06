import csv
import sys

import pytest
from werkzeug import Response

from tests.plugins.grpc import grpc_depot
from tests.plugins.grpc.grpc_depot import PROTOS
from tests.support.projects import snapshot
from wirebench_core.toolbox import yamltext

METHODS = ["Echo", "Split", "Pack", "Relay", "Shout"]


def methods(cli):
    return [row["method"] for row in cli.json("operations")["operations"]]


def typed_api(cli, keys, files=None):
    cli.write(
        {
            "wirebench.yaml": "name: Typed\n",
            "apis/Depot/api.yaml": f"kind: grpc\n{keys}\n",
            "apis/Depot/requests/Echo.request.yaml": "service: depot.v1.Depot\nmethod: Echo\n",
            **(files or {}),
        }
    )


@pytest.mark.parametrize("part", ["depot/v1/depot.proto", "depot/v1", "."])
def test_a_file_or_a_folder_brings_its_imports(cli, protos, depot, part, monkeypatch, tmp_path):
    cli.json("import", protos / part)
    kept = snapshot(cli.project / "apis/Depot/definition/protos")
    assert {name.rpartition("/")[2] for name in kept} == {"depot.proto", "parcel.proto"}
    monkeypatch.setenv("WIREBENCH_CACHE_DIR", str(tmp_path / "empty"))
    assert methods(cli) == METHODS
    assert cli("call", "depot_echo").error_code == "no-endpoint"
    cli.json("env", "set", "local", "--endpoint", f"Depot={depot}")
    assert cli.json("call", "depot_echo", "-e", "local")["ok"]


def test_comments_describe_methods_and_fields(cli, protos):
    cli.json("import", protos)
    assert cli.json("operations")["operations"][0]["summary"] == "Hands a parcel back"
    schema = cli.json("call", "depot_echo", "--schema")
    assert schema["properties"]["labelText"]["description"] == "What is printed on it."


def test_a_url_brings_its_imports(cli, serve):
    def answer(request):
        text = PROTOS.get(request.path.removeprefix("/api/"))
        return Response(text, 200 if text else 404)

    cli.json("import", f"{serve.function(answer)}/api/depot/v1/depot.proto")
    assert methods(cli) == METHODS


def test_other_encodings_and_line_endings_read_as_clean_ones(cli, protos):
    for (name, text), ending in zip(PROTOS.items(), ("\r\n", "\r"), strict=True):
        (protos / name).write_bytes(f"// Ours{text}".replace("\n", ending).encode("utf-16"))
    cli.json("import", protos)
    assert methods(cli) == METHODS


def test_the_descriptors_of_a_project_import_into_another(imported, tmp_path):
    imported.json("import", "apis/Depot/definition/descriptors.binpb", "--name", "Copy")
    assert methods(imported) == METHODS * 2


def test_an_update_from_files_keeps_the_server(imported, protos):
    imported.json("import", protos, "--update")
    assert imported.json("call", "depot_echo")["ok"]


def test_an_update_from_another_server_keeps_the_target(imported, depot, tmp_path):
    with grpc_depot.running(tmp_path) as other:
        (note,) = imported.json("import", f"grpc://{other}", "--update")["notes"]
    assert f"'target' is now {other}" in note
    assert f'target: "{depot}"' in (imported.project / "apis/Depot/api.yaml").read_text()


def test_methods_that_share_a_name_get_their_services_in_their_tools(cli, tmp_path):
    services = "".join(f"service {name} {{ rpc Get(M) returns (M); }}" for name in ("A", "B"))
    (tmp_path / "two.proto").write_text(
        f"syntax = 'proto2'; message M {{ required int32 n = 1; }} {services}"
    )
    cli.json("import", tmp_path / "two.proto")
    assert [row["tool"] for row in cli.json("operations")["operations"]] == [
        "two_a_get",
        "two_b_get",
    ]
    assert cli.json("generate", "two/A/Get")["arguments"].keys() == {"n"}


@pytest.mark.parametrize(
    ("text", "code", "said"),
    [
        ("message M {\n  nope }", "invalid-contract", "bad.proto:3:"),
        ("package p;", "invalid-contract", "no service"),
        ('import "gone/x.proto";', "file-not-found", "gone/x.proto"),
        ('import "../x.proto";', "reference-refused", "../x.proto"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(cli, tmp_path, text, code, said):
    (tmp_path / "bad.proto").write_text(f'syntax = "proto3";\n{text}')
    ran = cli("import", tmp_path / "bad.proto")
    assert (ran.error_code, said in ran.err, snapshot(cli.project)) == (code, True, {})


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
def test_either_version_of_reflection_is_found(cli, tmp_path, version):
    with grpc_depot.running(tmp_path, reflects=version) as target:
        cli.json("import", f"grpc://{target}")
    assert methods(cli) == METHODS
    manifest = (cli.project / "apis/Depot/definition/manifest.yaml").read_text()
    assert f"reflectionVersion: {version}\n" in manifest


def test_a_server_without_reflection_is_named(cli, depot, tmp_path):
    with grpc_depot.running(tmp_path, reflects=None) as target:
        assert "does not offer reflection" in cli("import", f"grpc://{target}").err


def test_a_project_with_a_manifest_of_protos_opens(cli, depot):
    rows = [{"path": name, "sha256": "0", "bytes": 1} for name in PROTOS]
    manifest = {"formatVersion": 1, "kind": "proto", "source": "C:\\x", "files": rows}
    files = {f"apis/Depot/definition/protos/{name}": text for name, text in PROTOS.items()}
    files["apis/Depot/definition/manifest.yaml"] = yamltext.dump(manifest)
    typed_api(cli, f"target: {depot}\ntls: false\ndefinition: {{source: x, roots: []}}", files)
    assert methods(cli) == METHODS
    assert cli.json("send", "Echo")["outcome"] == "passed"


def test_a_project_with_a_manifest_of_descriptors_opens(imported):
    folder = imported.project / "apis/Depot/definition"
    (folder / "descriptors.binpb").rename(folder / "set.bin")
    (folder / "manifest.yaml").write_text("{kind: descriptors, source: x, file: {path: set.bin}}")
    assert methods(imported) == METHODS


def test_an_api_without_a_contract_asks_its_server(cli, depot):
    typed_api(cli, f"target: {depot}\ndefinition: {{kind: reflection, source: x, cache: false}}")
    assert cli.json("send", "Echo")["outcome"] == "passed"


def test_without_the_extra_requests_are_listed_and_refused(cli, protos, monkeypatch):
    typed_api(cli, "target: 127.0.0.1:1")
    for name in ("sending", "contract.importing"):
        monkeypatch.delitem(sys.modules, f"wirebench_grpc.{name}", raising=False)
    monkeypatch.delitem(sys.modules, "wirebench_grpc.channels", raising=False)
    monkeypatch.setitem(sys.modules, "grpc", None)
    assert methods(cli) == ["Echo"]
    for ran in (cli("send", "Echo"), cli("import", protos)):
        assert ran.error_code == "unsupported-kind"
        assert "pip install 'wirebench-toolkit[grpc]'" in ran.err


@pytest.mark.corpus
def test_every_public_set_imports_with_valid_requests(cli, corpus):
    with (corpus / "MANIFEST.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["kind"] == "proto"]
    for row in rows:
        imported = cli.json("import", corpus / row["entry"])
        (added,) = imported["added"]
        assert added["operations"] == added["requests"] == int(row["operations"])
    for row in cli.json("operations")["operations"]:
        cli.write({"sample.json": cli.json("generate", row["ref"], "--optional", "all")["body"]})
        cli.json("validate", "sample.json", "--operation", row["ref"], "--direction", "request")
    (added,) = cli.json("import", corpus / "proto")["added"]
    assert added["operations"] == sum(int(row["operations"]) for row in rows)
