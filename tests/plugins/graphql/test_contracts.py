import json

import graphql
import pytest
import requests

from tests.plugins.graphql.library import SDL, Library
from tests.support.mocks import in_this_process
from tests.support.tool_rules import violations
from wirebench_core.schemas.sample import sample
from wirebench_core.schemas.tool import tool_schema
from wirebench_core.toolbox import jsontext
from wirebench_core.workbench import Workbench


def test_a_subscription_is_named_and_left_out(cli):
    cli.write({"library.txt": SDL})
    imported = cli.json("import", "library.txt")
    assert imported["added"][0]["operations"] == 6
    assert [each["where"] for each in imported["problems"]] == ["subscription.added"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("type Query {\n  a: }", "line 2, column 6"),
        ("type Query { a: Missing }", "Missing"),
        ("type Other { a: Int }", "no Query type"),
        ("query { a }", "holds queries"),
        ('{"__schema": {"types": 1}}', "cannot be used"),
    ],
)
def test_a_broken_schema(cli, text, said):
    cli.write({"a.graphql": text})
    ran = cli("import", "a.graphql")
    assert ran.error_code == "invalid-contract"
    assert said in ran.err


def test_an_update_introspects_with_the_containers_auth(cli, serve, monkeypatch):
    url = serve.asgi(Library("opensesame-123")) + "/graphql"
    assert "401" in cli("import", url).err
    monkeypatch.setenv("WIREBENCH_SECRET_TOKEN", "opensesame-123")
    cli.json("import", url, "--name", "Library", "--auth", {"type": "bearer", "tokenEnv": "TOKEN"})
    with (cli.project / "apis/Library/api.yaml").open("a") as file:
        file.write("auth: {type: bearer, tokenEnv: TOKEN}\n")
    assert cli.json("import", url, "--name", "Library", "--update")["added"][0]["operations"] == 6


def test_an_explorers_page_shows_an_endpoint(cli, serve):
    assert cli.json("import", serve.asgi(Library()) + "/api")["format"] == "graphql-introspection"


def test_introspection_that_is_off(cli, serve):
    ran = cli("import", serve.asgi(Library(introspection=False)) + "/graphql")
    assert "refused introspection" in ran.err


def test_no_other_address_gets_a_post(cli, serve):
    library = Library("opensesame-123")
    assert cli("import", serve.asgi(library) + "/orders").error_code == "fetch-failed"
    assert library.methods == ["GET"]


@pytest.mark.parametrize(
    ("old", "new", "severities"),
    [
        ("", "", set()),
        ("name: String!,", "", {"breaking"}),
        ("name: String!,", "name: String,", {"breaking"}),
        ("name: String!,", "name: String!, born: Int,", {"compatible"}),
        ("name: String!,", 'name: String! @deprecated(reason: "No"),', {"compatible"}),
        ("broken: Book", "broken: Book @deprecated", {"compatible"}),
        ("POETRY", "POETRY @deprecated", {"compatible"}),
        ("POETRY", "POETRY DRAMA", {"breaking"}),
        ("POETRY", "", {"breaking"}),
        ("most: Int", "most: Int!", {"breaking"}),
        ("most: Int", "most: Int, least: Int", {"compatible"}),
        ("(most: Int)", "", {"breaking"}),
        ("book(id: ID!)", "book(id: String!)", {"breaking"}),
        ("Book | Author", "Book", {"breaking"}),
        ("NewBook {", "NewBook { isbn: String!,", {"breaking"}),
    ],
)
def test_a_change(cli, old, new, severities):
    cli.write({"old.graphql": SDL, "new.graphql": SDL.replace(old, new)})
    changes = cli("diff-contract", "old.graphql", "new.graphql", "--json").json["changes"]
    found = {change["severity"] for change in changes}
    assert (found & {"breaking"} or found) == severities


def test_a_change_in_a_type_is_told_once_and_names_the_documents_that_use_it(cli):
    cli.write({"library.graphql": SDL, "new.graphql": SDL.replace("name: String!,", "")})
    cli.json("import", "library.graphql")
    cli.write(
        {
            "apis/library/requests/own.request.yaml": "name: Own\ndocument: own.graphql",
            "apis/library/requests/own.graphql": "{ book(id: ${id}) { author { name } } }",
        }
    )
    found = cli("diff-contract", "project:library", "new.graphql", "--json").json
    assert [(it["operation"], it["location"]) for it in found["changes"]] == [
        ("Author", "type.name")
    ]
    assert sorted(found["affected"]["requests"]) == ["library/Own", "library/Queries/search"]


def test_a_mock_answers_what_is_selected(cli):
    cli.write({"library.graphql": SDL})
    cli.json("import", "library.graphql")
    with in_this_process(cli.project) as served:
        url = served["library"]

        def ask(query, **headers):
            return requests.post(url, json={"query": query}, headers=headers, timeout=10)

        assert ask('{ b: book(id: "7") { id genre } half(of: 1) }').json() == {
            "data": {"b": {"id": "7", "genre": "NOVEL"}, "half": 1.5}
        }
        refused = ask("{ book(id: 1) { titel } }")
        assert refused.status_code == 400
        assert refused.json()["errors"][0]["locations"] == [{"line": 1, "column": 17}]
        assert ask("{ half(of: 1) }", Prefer="code=503").status_code == 503
        cli.json("import", url, "--name", "Copy")
        assert cli.json("run", ".", "Copy/Queries")["summary"]["passed"] == 5


@pytest.mark.corpus
@pytest.mark.parametrize(
    "name",
    ["github", "github-introspection", "linear", "saleor", "shopify-storefront", "swapi", "yelp"],
)
def test_a_public_schema(cli, corpus, name):
    (file,) = (corpus / "graphql" / name).iterdir()
    (added,) = cli.json("import", file)["added"]
    assert added["requests"] == added["operations"] > 0
    text = file.read_text()
    if file.suffix == ".json":
        schema = graphql.build_client_schema(jsontext.parse(text)["data"], assume_valid=True)
    else:
        schema = graphql.build_schema(text, assume_valid=True)
    with Workbench(cli.project) as bench:
        contract = bench.catalog.contract(bench.project.containers[0])
        for operation in contract.operations.values():
            tool = tool_schema(operation.input, contract.definitions)
            assert len(jsontext.encode(tool)) <= 15_000
            assert not list(violations(tool)), operation.key
            for optional in ("required", "all"):
                arguments = sample(operation.input, contract.definitions, optional=optional)
                draft = bench.plugins.generate(contract, operation, arguments, "generate")
                request = json.loads(draft.shown["body"])
                tree = graphql.parse(request["query"])
                assert graphql.validate(schema, tree) == [], operation.key
                declared = tree.definitions[0].variable_definitions or ()
                values = graphql.get_variable_values(schema, declared, request["variables"])
                assert not isinstance(values, list), operation.key
