import json
import shutil

import pytest
from werkzeug import Response


def test_requests_are_named_and_filed_as_the_format_says(api):
    api.load("""
        paths:
          /loans/{no}:
            parameters: [{name: "no", in: path, example: "${secret:x}", schema: {type: string}}]
            get:
              tags: [Desk]
              summary: Show loan
              parameters:
                - {name: due, in: query, required: true, schema: {type: boolean, default: true}}
                - {name: page, in: query, schema: {type: integer, minimum: 3}}
                - {name: X-Branch, in: header, required: true, schema: {enum: [north]}}
            put: {operationId: renew}
            delete: {deprecated: true}
    """)
    (row, *_) = rows = api.cli.json("operations")["operations"]
    assert [each["items"] for each in rows] == [
        ["Api/Desk/Show loan"],
        ["Api/loans/renew"],
        ["Api/Deprecated/DELETE /loans/{no}"],
    ]
    assert (row["ref"], row["tool"]) == ("Api/GET /loans/{no}", "api_get_loans_no")
    saved = api.saved("Show loan.request")
    assert saved["query"] == [
        {"name": "due", "value": "true"},
        {"name": "page", "value": "3", "enabled": False},
    ]
    assert saved["headers"] == [{"name": "X-Branch", "value": "north", "enabled": False}]
    api.cli.json("send", "Show loan")
    assert api.server.last.target == "/loans/%24%7Bsecret%3Ax%7D?due=true"


def test_many_files_work_after_the_originals_and_the_cache_are_gone(api, tmp_path):
    api.cli.write(
        {
            "../contract/paths/pets.yaml": "post: {$ref: '../operations/add pet.yaml'}",
            "../contract/operations/add pet.yaml": """
                parameters: [$ref: '../shared.json#/parameters/0']
                requestBody: {content: {application/json: {schema: {$ref: models/pet.yaml}}}}
            """,
            "../contract/operations/models/pet.yaml": """
                properties: {friend: {$ref: '#'}, age: {$ref: '../../shared.json#/a~1b%20c'}}
            """,
            "../contract/shared.json": json.dumps(
                {"a/b c": {"type": "integer"}, "parameters": [{"name": "q", "in": "query"}]}
            ).encode("utf-16"),
        }
    )
    api.load("paths: {/x: {$ref: paths/pets.yaml}}")
    assert api.defects() == []
    shutil.rmtree(tmp_path / "contract")
    shutil.rmtree(tmp_path / "_cache")
    assert api.sent(query={"q": "1"}).target == "/x?q=1"
    assert "/body/friend/age" in api.refusal(body={"friend": {"age": "old"}})


def test_each_defect_has_a_place_and_the_rest_works(api):
    api.load("""
        paths:
          /gone: {$ref: gone.yaml}
          /loop: {$ref: '#/paths/~1loop'}
          /x:
            get: nonsense
            post:
              operationId: same
              parameters: [{in: query}, {name: q, in: query, schema: {$ref: '#/nowhere'}}]
              responses: {ok: {}}
            put: {operationId: same}
    """)
    assert sorted((code, where.partition("paths/")[2]) for code, where in api.defects()) == [
        ("duplicate-operation-id", "~1x/put"),
        ("invalid-operation", "~1x/get"),
        ("invalid-parameter", "~1x/post/parameters/0"),
        ("invalid-response", "~1x/post/responses/ok"),
        ("reference-loop", "~1loop"),
        ("unresolved-reference", "~1gone"),
        ("unresolved-reference", "~1x/post/parameters/1/schema"),
    ]
    assert api.sent(query={"q": "1"}).target == "/x?q=1"


def test_a_reference_to_other_data_copies_nothing_into_the_project(api):
    api.cli.write({"../contract/keys.json": '{"type": "account", "key": "hush-hush"}'})
    api.posting("anyOf: [$ref: keys.json, $ref: 'keys.json#/key']")
    assert [code for code, _ in api.defects()] == ["unresolved-reference"] * 2
    assert not any(b"hush" in file.read_bytes() for file in api.cli.project.rglob("*.*"))


def test_bare_yaml_values_stay_what_json_would_make_them(cli):
    contract = """
        swagger: 2.0
        info: {title: 2030, version: 1.0}
        paths:
          /x:
            get:
              parameters: [{name: on, in: query, required: true, type: string, default: 2030-01-31}]
              responses: {200: {schema: {type: integer}}}
    """
    cli.write({"api.yaml": contract, "reply": "true"})
    cli.json("import", "api.yaml")
    assert cli.json("generate", "2030/GET /x")["url"] == "/x?on=2030-01-31"
    assert cli("validate", "reply", "--operation", "2030/GET /x").code == 1


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("openapi: 3.0.0\npaths: [", "invalid-yaml"),
        ('{"openapi": "3.0.0", "paths": {', "invalid-json"),
        ("openapi: 4.0.0", "unsupported-version"),
        ('{"name": "a package"}', "unknown-format"),
    ],
)
def test_a_wrong_file_is_refused_and_leaves_nothing(cli, text, code):
    cli.write({"../wrong": text})
    assert cli("import", "../wrong").error_code == code
    assert list(cli.project.iterdir()) == []


def test_server_variables_and_the_base_path_are_kept(api):
    variables = {"version": {"default": "v2"}}
    servers = [{"url": api.server.url + "/api/{version}/", "variables": variables}]
    api.load("paths: {/x: {post: {}}}", servers=servers)
    assert api.sent().target == "/api/v2/x"


def test_a_relative_server_is_resolved_against_the_documents_url(cli, serve):
    contract = "{openapi: 3.1.0, info: {title: Api}, servers: [url: ../v1], paths: {/x: {get: {}}}}"
    url = serve.function(
        lambda request: Response(contract if "docs" in request.path else request.path)
    )
    cli.json("import", f"{url}/base/docs/openapi")
    assert cli.json("call", "Api/GET /x")["body"] == "/base/v1/x"


def test_a_contract_with_no_address_says_how_to_give_one(api):
    api.load("{servers: [url: /v1], paths: {/x: {post: {}}}}")
    assert api.cli("call", "Api/POST /x").error_code == "no-endpoint"
    api.cli("env", "set", "local", "--endpoint", f"Api={api.server.url}/v1")
    api.cli.json("call", "Api/POST /x", "-e", "local")
    assert api.server.last.target == "/v1/x"


def test_an_operations_own_server_gives_way_to_the_environment(api):
    api.load("paths: {/x: {post: {servers: [url: /uploads]}}}")
    assert api.sent().target == "/uploads/x"
    api.cli("env", "set", "local", "--endpoint", f"Api={api.server.url}/local")
    api.cli.json("send", "POST /x", "-e", "local")
    assert api.server.last.target == "/local/x"
