"""Replies that repeat the request, and `--stateful`, as generated clients see them."""

import subprocess
import sys
from decimal import Decimal
from importlib import import_module
from uuid import UUID

import pytest
import requests
import zeep

from tests.plugins.mock.contracts import SHELF
from wirebench_mock import store

AS_TEXT = ("required: true, schema: {type: integer}", "required: true, schema: {type: string}")


def test_a_reply_repeats_the_values_that_fit(shelf, start):
    url = start()
    book = requests.post(f"{url}/books", json={"title": "Dune", "code": "too long", "x": 1}).json()
    assert (book["title"], len(book["code"]) <= 3, "x" in book) == ("Dune", True, False)
    assert requests.get(f"{url}/books/42").json()["id"] == 42
    assert requests.get(f"{url}/books/42").json()["title"] != "Dune"
    assert requests.get(f"{url}/books?genre=epic").json()["items"][0]["genre"] == "epic"
    note = requests.post(f"{url}/books/7/notes", json={"text": "Long"}).json()["data"]
    assert (note["book_id"], note["text"]) == (7, "Long")


def test_a_soap_reply_repeats_them_too(books, start):
    service = zeep.Client(start() + "?wsdl").service
    book = service.updateBook({"id": 5, "title": "<Dune> & é", "price": Decimal("9.50")})
    assert (book.id, book.title, book.price) == (5, "<Dune> & é", Decimal("9.50"))
    assert service.getBook(42).id == 42
    assert service.getBookByTitle("Emma").title == "Emma"


def test_zeep_creates_lists_updates_and_deletes(books, start):
    service = zeep.Client(start(stateful=True) + "?wsdl").service
    assert service.getAllBooks() == []
    dune, emma = (service.createBook({"title": title}) for title in ("Dune", "Emma"))
    assert service.updateBook({"id": dune, "title": "Dune II", "price": 3}).title == "Dune II"
    listed = [(book.id, book.title, book.price) for book in service.getAllBooks()]
    assert listed == [(dune, "Dune II", 3), (emma, "Emma", None)]
    assert service.getBookByTitle("Emma").id == emma
    assert service.deleteBook(dune) is True
    assert [book.title for book in service.getAllBooks()] == ["Emma"]
    with pytest.raises(zeep.exceptions.Fault) as gone:
        service.getBook(dune)
    assert gone.value.detail[0].tag == "{urn:books}Missing"


def test_a_generated_openapi_client_does_the_same(shelf, start, tmp_path, monkeypatch):
    url = start(stateful=True)
    (tmp_path / "served.json").write_bytes(requests.get(f"{url}/openapi.json").content)
    (tmp_path / "config.yaml").write_text("post_hooks: []")
    options = "--path served.json --config config.yaml --meta none --output-path shelf_client"
    generate = [sys.executable, "-m", "openapi_python_client", "generate", *options.split()]
    subprocess.run(generate, cwd=tmp_path, check=True, capture_output=True)
    monkeypatch.syspath_prepend(tmp_path)
    draft = import_module("shelf_client.models").Draft

    with import_module("shelf_client").Client(url) as client:

        def call(name, *arguments, **more):
            operation = import_module(f"shelf_client.api.default.{name}")
            return operation.sync_detailed(*arguments, client=client, **more)

        dune, emma = (call("create_book", body=draft(title=t)).parsed for t in ("Dune", "Emma"))
        assert call("replace_book", dune.id, body=draft(title="Dune II")).parsed.id == dune.id
        listed = [(book.id, book.title) for book in call("list_books").parsed.items]
        assert listed == [(dune.id, "Dune II"), (emma.id, "Emma")]
        assert call("delete_book", dune.id).status_code == 204
        assert call("get_book", dune.id).status_code == 404
        assert call("list_books").parsed.total == 1


def test_a_patch_merges_and_a_put_replaces(shelf, start):
    url = start(stateful=True)
    created = requests.post(f"{url}/books", json={"title": "Dune", "genre": "epic", "pages": 9})
    at = created.headers["Location"]
    assert requests.get(at).json() == created.json()
    patched = requests.patch(at, json={"id": 99, "title": "II", "pages": None}).json()
    assert (patched["id"], patched["title"], patched["genre"]) == (1, "II", "epic")
    assert "pages" not in patched
    assert "genre" not in requests.put(at, json={"title": "III"}).json()
    assert requests.delete(at, headers={"Prefer": "code=500"}).status_code == 500
    assert requests.get(at).json()["title"] == "III"


def test_a_list_is_filtered_and_paged(shelf, start):
    url = start(stateful=True)
    for title in "abcde":
        requests.post(f"{url}/books", json={"title": title, "genre": str(title == "b")})
    page = requests.get(f"{url}/books?genre=False&offset=1&limit=2").json()
    assert ([book["title"] for book in page["items"]], page["total"]) == (["c", "d"], 4)
    assert requests.get(f"{url}/books?genre=all").json()["total"] == 5


def test_a_key_that_the_client_gives_is_kept_and_cannot_be_taken_twice(cli, start):
    cli.write({"shelf.yaml": SHELF.replace("bookId", "title").replace(*AS_TEXT)})
    cli.json("import", "shelf.yaml")
    url = start(stateful=True) + "/books"
    statuses = [requests.post(url, json={"title": t}).status_code for t in ("Dune", "Emma", "Dune")]
    assert statuses == [201, 201, 409]
    assert [requests.get(f"{url}/{title}").json()["id"] for title in ("Dune", "Emma")] == [1, 2]


def test_a_nested_collection_belongs_to_its_parent(shelf, start):
    url = start(stateful=True)
    first, second = (
        requests.post(f"{url}/books", json={"title": title}).headers["Location"] for title in "ab"
    )
    note = requests.post(f"{first}/notes", json={"text": "Long"}).json()["data"]
    assert (UUID(note["id"]).version, note["book_id"]) == (4, 1)
    assert [requests.get(f"{at}/notes").json() for at in (first, second)] == [[note], []]
    requests.delete(first)
    assert requests.get(f"{first}/notes").status_code == 404


def test_what_no_operation_creates_exists_until_it_is_deleted(shelf, start):
    at = start(stateful=True) + "/authors/42"
    assert requests.get(at).json() == {"id": 42}
    assert [requests.request(verb, at).status_code for verb in ("DELETE", "GET")] == [204, 404]


@pytest.mark.parametrize(("limit", "value"), [("MAX_RECORDS", 2), ("MAX_BYTES", 2500)])
def test_a_full_mock_refuses_more_until_there_is_room(shelf, start, monkeypatch, limit, value):
    monkeypatch.setattr(store, limit, value)
    url, book = start(stateful=True) + "/books", {"title": "x" * 1000}
    assert [requests.post(url, json=book).status_code for _ in range(3)] == [201, 201, 507]
    requests.delete(f"{url}/1")
    assert requests.post(url, json=book).status_code == 201
    assert requests.get(url).json()["total"] == 2
