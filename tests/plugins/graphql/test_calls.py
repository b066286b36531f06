import json

import pytest

from tests.plugins.graphql.library import BOOKS, SDL
from wirebench_core.errors import WirebenchError
from wirebench_core.model.gates import Gates
from wirebench_core.testing import ContractConformance, Specimen
from wirebench_core.workbench import Workbench


@pytest.fixture
def specimen(url, tmp_path):
    (tmp_path / "library.graphql").write_text(SDL)
    return Specimen(
        plugin="graphql",
        endpoint=url,
        source=str(tmp_path / "library.graphql"),
        operation="query.book",
        arguments={"id": "1"},
        heavy=("graphql",),
    )


class TestConformance(ContractConformance):
    pass


def call(cli, field, arguments, *more, code=0):
    return cli.json("call", f"Library/{field}", "--args", arguments, *more, code=code)


def save(cli, document, keys=""):
    cli.write(
        {
            "apis/Library/requests/own.request.yaml": f"name: Own\ndocument: own.graphql\n{keys}",
            "apis/Library/requests/own.graphql": document,
        }
    )


@pytest.mark.parametrize(
    ("field", "arguments", "result"),
    [
        ("book", {"id": "1"}, {"id": "1", "title": "Book 1", "genre": "NOVEL"}),
        ("book", {"id": 1, "fields": "author { name }"}, {"author": {"name": "Ada"}}),
        ("book", {"id": 1, "fields": "{ t: title }"}, {"t": "Book 1"}),
        ("half", {"of": 0.5}, 0.25),
        ("search", {"text": "", "fields": ["a"], "_fields": "... on Book { id }"}, [{"id": "0"}]),
        (
            "addBook",
            {"input": {"title": '"${x}" }'}},
            {"book": {"id": "new", "title": '"${x}" }', "genre": "NOVEL"}, "userErrors": []},
        ),
    ],
)
def test_a_call(imported, field, arguments, result):
    called = call(imported, field, arguments)
    assert (called["result"], called.get("notes", [])) == (result, [])


def test_errors_are_a_fault(imported):
    called = imported("call", "Library/broken", "--json").json
    assert (called["ok"], called["status"]) == (False, 200)
    assert called["fault"]["reason"] == "division by zero"
    assert imported("send", "Library/Queries/broken").code == 1


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ("titel", "Did you mean 'title'"),
        ("{ }", "is empty"),
        ("author", "must have a selection"),
        ("id } half(of: 1) broken { id", "calls query.book, query.half"),
        ('id } } mutation M { addBook(input: {title: ""}) { __typename', "one operation"),
    ],
)
def test_a_bad_selection_is_not_sent(imported, library, fields, said):
    library.methods.clear()
    ran = imported("call", "Library/book", "--args", {"id": "1", "fields": fields})
    assert (ran.error_code, library.methods) == ("invalid-input", [])
    assert said in ran.err


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"first": 7, "fields": "edges { node { id } }"},
        {"fields": "edges { node { id } } own: pageInfo { hasNextPage endCursor }"},
    ],
)
def test_pages_follow_a_connection(imported, arguments):
    first = call(imported, "books", arguments)
    assert len(first["result"]["edges"]) == arguments.get("first", 20)
    assert "There is more" in json.dumps(first)
    edges = call(imported, "books", arguments, "--pages", 10)["result"]["edges"]
    assert [edge["node"]["id"] for edge in edges] == [book["id"] for book in BOOKS]


@pytest.mark.parametrize(("last", "is_noted"), [(5, True), (45, False)])
def test_a_page_from_the_end_says_what_it_leaves(imported, last, is_noted):
    notes = call(imported, "books", {"last": last}, "--pages", 10).get("notes", [])
    assert any("more before this page" in note for note in notes) == is_noted


def test_a_saved_document(imported):
    keys = 'operationName: B\nvariables: \'{"id": "${id}"}\'\n'
    keys += "assertions: [{type: match, language: jsonpath, expression: $.data.b.id, equals: '3'}]"
    save(imported, "query A { broken { id } } query B($id: ID!) { b: book(id: $id) { id } }", keys)
    assert imported("run", ".", "Library/Own", "--var", "id=3").code == 0
    assert imported("run", ".", "Library/Own", "--var", "id=4").code == 1


@pytest.mark.parametrize(
    ("document", "said"),
    [
        ("{\n  book(id: 1) {\n    titel\n  }\n}", "line 3, column 5: Cannot query field 'titel'"),
        ("{ book(", "line 1, column 8: Syntax Error"),
        ("query($id: ID!) { book(id: $id) { id } }", "$id"),
        ("subscription { added { id } }", "Subscriptions are not supported"),
    ],
)
def test_a_bad_document_is_not_sent(imported, library, document, said):
    library.methods.clear()
    save(imported, document)
    assert said in imported("send", "Library/Own").err
    assert library.methods == []


def test_a_check_can_be_left_to_the_server(imported):
    save(imported, "{ nothing }", "check: false\nassertions: [{type: status, equals: 400}]")
    assert imported("run", ".", "Library/Own").code == 0


def test_read_only_sends_queries_alone(imported, library):
    save(imported, 'mutation { addBook(input: {title: ""}) { __typename } }', "operation: query")
    with Workbench(imported.project, gates=Gates(read_only=True)) as bench:
        assert bench.call("Library/book", {"id": "1"})["ok"]
        assert bench.send("Library/Queries/half")["status"] == 200
        with pytest.raises(WirebenchError, match="read-only"):
            bench.call("Library/addBook", {"input": {"title": ""}})
        with pytest.raises(WirebenchError, match="calls mutation"):
            bench.send("Library/Own")
    assert library.added == []


@pytest.mark.parametrize(
    ("found", "paths"),
    [
        ({"__typename": "Book", "title": "A", "alias": 1}, []),
        ({"__typename": "Book", "title": None}, ["/data/search/0/title"]),
        ({"__typename": "Shelf"}, ["/data/search/0/__typename"]),
    ],
)
def test_a_reply_is_checked_through_a_union(imported, found, paths):
    text = json.dumps({"data": {"search": [found]}})
    with Workbench(imported.project) as bench:
        checked = bench.invoke("validate", {"operation": "Library/search", "text": text})
    assert [problem["path"] for problem in checked["problems"]] == paths


def test_a_page_in_place_of_a_reply_fails(imported, serve):
    def page(environ, start):
        start("200 OK", [("Content-Type", "text/html")])
        return [b"<html>Sign in</html>"]

    imported.json("env", "set", "other", "--endpoint", f"Library={serve.wsgi(page)}")
    assert imported("send", "Library/Queries/half", "-e", "other").code == 1


@pytest.mark.parametrize(("more", "loads"), [({}, False), ({"fields": "id"}, True)])
def test_only_a_chosen_selection_loads_the_library(imported, monkeypatch, more, loads):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    ran = imported.process("call", "Library/book", "--args", {"id": "1", **more})
    assert (ran.code, " graphql.language" in ran.err) == (0, loads)


@pytest.mark.parametrize("name", ["Library/subscription.added", "Library/added"])
def test_a_call_of_a_subscription_says_why_there_is_none(imported, name):
    ran = imported("call", name)
    assert ran.error_code == "unsupported-feature"
    assert "Subscriptions are not supported" in ran.err


def test_variables_that_are_not_json_are_named_with_their_place(imported):
    save(imported, "query($id: ID!) { book(id: $id) { id } }", "variables: '{\"id\": 1'\n")
    said = imported("send", "Library/Own").err
    assert "The variables of 'Library/Own' are not JSON: line 1, column 9: Expecting" in said
