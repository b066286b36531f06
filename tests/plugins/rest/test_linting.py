import pytest

HEAD = "openapi: 3.0.3\ninfo: {title: Api, version: '1'}\n"


def lint(cli, text, **files):
    cli.write({"api.yaml": text, **{f"{name}.yaml": each for name, each in files.items()}})
    ran = cli("lint", "api.yaml", "--json")
    assert ran.code == bool(ran.json["problems"])
    return {(each["code"], each["where"]): each["message"] for each in ran.json["problems"]}


@pytest.mark.parametrize(
    "text",
    [
        HEAD + "paths: {}",
        HEAD.replace("3.0.3", "3.1.0") + "webhooks: {new: {post: {}}}",
        HEAD.replace("openapi: 3.0.3", "swagger: '2.0'")
        + "paths: {/x: {get: {responses: {200: {description: '', schema: {type: file}}}}}}",
    ],
)
def test_a_sound_document_has_no_problems(cli, text):
    assert lint(cli, text) == {}


def test_every_fault_is_listed_at_its_place_in_its_file(cli):
    paths = """
paths:
  /a: {get: {responses: {200: {}}}}
  /b: {$ref: b.yaml}
components:
  schemas:
    Age: {type: integer, minimum: 0, example: -1}
    Name: {type: string, maxLength: long}
    Tag: {description: 5}
"""
    path_item = """
        get:
          colour: red
          responses:
            200:
              description: ""
              content:
                application/json:
                  schema: {properties: {age: {$ref: "api.yaml#/components/schemas/Age"}}}
                  example: {age: old}
    """
    found = lint(cli, HEAD + paths, b=path_item)
    assert sorted(found) == [
        ("invalid-document", "api.yaml#/paths/~1a/get/responses/200"),
        ("invalid-document", "b.yaml#/get"),
        ("invalid-example", "api.yaml#/components/schemas/Age/example"),
        ("invalid-example", "b.yaml#/get/responses/200/content/application~1json/example/age"),
        ("invalid-schema", "api.yaml#/components/schemas/Name/maxLength"),
        ("invalid-schema", "api.yaml#/components/schemas/Tag/description"),
    ]
    assert "description" in found["invalid-document", "api.yaml#/paths/~1a/get/responses/200"]


def test_a_dangling_reference_is_one_problem(cli):
    paths = (
        "paths: {/a: {get: {parameters: [$ref: gone.yaml], responses: {200: {description: ''}}}}}"
    )
    assert list(lint(cli, HEAD + paths)) == [
        ("unresolved-reference", "api.yaml#/paths/~1a/get/parameters/0")
    ]
