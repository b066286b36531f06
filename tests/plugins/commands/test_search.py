"""`operations --search`.

To measure it on the sealed queries, set WIREBENCH_TEST_CORPUS, set WIREBENCH_TEST_GITEA to a copy
of Gitea's `/swagger.v1.json`, and run this file with `pytest -s -m corpus -k sealed`. Of those
queries, 60 are for contracts that tuning also used (Gitea, Box and Netlify), and 56 for six WSDLs
that it did not.
"""

import json
import os
import re
from pathlib import Path

import pytest

from tests.support.mcp import embed
from wirebench_core.workbench import Workbench

NAMES = {
    "ListInvoiceLineItems": "",
    "ListInvoices": "",
    "GetInvoice": "",
    "CreateInvoiceReminder": "",
    "CreateInvoice": "",
    "ShutDownVM_Task": "",
    "PowerOffVM_Task": "",
    "PowerOnMultiVM_Task": "",
    "PowerOnVM_Task": "",
    "Login": "",
    "GetLog": "",
    "fetchshipmentstatus": "",
    "op1": "Remove a repository",
    "op2": "Größe ändern",
    "op3": "注文を作成する",
    "op4": "Update categories",
}


@pytest.fixture
def search(cli):
    paths = {
        f"/p{number}": {"post": {"operationId": name, "summary": summary, "responses": {}}}
        for number, (name, summary) in enumerate(NAMES.items())
    }
    paths["/warehouses"] = {
        "get": {"operationId": "op5", "description": "Where a pallet is. Needs no invoice."}
    }
    info = {"title": "Erp", "version": "1"}
    cli.write({"erp.json": json.dumps({"openapi": "3.1.0", "info": info, "paths": paths})})
    cli.json("import", "erp.json")

    def names(text, *options):
        found = cli.json("operations", "--search", text, *options)
        return [row["operationId"] for row in found["operations"]]

    return names


def test_plain_words_find_the_operation_first(search):
    expected = {
        "create an invoice": "CreateInvoice",
        "add invoices": "CreateInvoice",
        "list invoices": "ListInvoices",
        "show invoice": "GetInvoice",
        "creat invoce": "CreateInvoice",
        "power on vm": "PowerOnVM_Task",
        "power off a virtual machine": "PowerOffVM_Task",
        "log in": "Login",
        "shipment": "fetchshipmentstatus",
        "delete repo": "op1",
        "GRÖSSE": "op2",
        "注文": "op3",
        "category": "op4",
        "warehouse": "op5",
        "pallets": "op5",
        "erp_list_invoice_line_items": "ListInvoiceLineItems",
    }
    assert {text: search(text)[0] for text in expected} == expected


def test_a_name_outranks_a_description_and_what_does_not_fit_is_left_out(search):
    found = search("invoice")
    assert (len(found), found[-1]) == (6, "op5")
    assert search("invoice", "--offset", 2, "--limit", 2) == found[2:4]
    assert search("zebra") == search("?!") == []


@pytest.fixture
def library(cli):
    def taking(**fields):
        return {"content": {"application/json": {"schema": {"properties": fields}}}}

    loan = taking(state={"enum": ["running", "closed"]}, due_date={"type": "string"})
    paths = {
        "/me": {"get": {"summary": "Get the authenticated user"}},
        "/users/{id}": {"get": {"summary": "Get a user"}},
        "/books/{id}": {"get": {"summary": "Book"}, "delete": {}},
        "/books/{id}/isbn-checks": {"get": {"summary": "List a book's ISBN checks"}},
        "/books": {"get": {"parameters": [{"name": "isbn", "in": "query"}]}, "post": {}},
        "/loans/{id}/notes": {"get": {"summary": "Notes on a loan"}, "post": {}},
        "/loans/{id}": {"get": {}, "patch": {"summary": "Edit a loan", "requestBody": loan}},
    }
    cli.write({"library.json": json.dumps({"openapi": "3.1.0", "paths": paths})})
    cli.json("import", "library.json", "--name", "Library")
    return lambda text: cli.json("operations", "--search", text)["operations"][0]["ref"]


def test_the_method_the_path_and_the_fields_tell_operations_apart(library):
    expected = {
        "who am I": "GET /me",
        "books": "GET /books",
        "show a book": "GET /books/{id}",
        "find book by isbn": "GET /books",
        "how do I add a book?": "POST /books",
        "get rid of a book": "DELETE /books/{id}",
        "closed loans": "GET /loans/{id}",
        "take a book off the shelf": "DELETE /books/{id}",
        "close a loan": "PATCH /loans/{id}",
        "change the due date": "PATCH /loans/{id}",
        "write a note on a loan": "POST /loans/{id}/notes",
    }
    assert {text: library(text).removeprefix("Library/") for text in expected} == expected


def test_everyday_words_find_a_contract_s_own(cli):
    def giving(*fields):
        schema = {"properties": {field: {"type": "string"} for field in fields}}
        return {"200": {"description": "", "content": {"application/json": {"schema": schema}}}}

    paths = {
        "/hosts": {"get": {}, "post": {}},
        "/hosts/{id}": {"get": {"responses": giving("kernel")}, "delete": {}},
        "/hosts/{id}/reboot": {"get": {"summary": "Last reboot"}, "post": {}},
        "/hosts/{id}/transfer": {"post": {}},
        "/deploy-keys": {"post": {}, "get": {}},
        "/configmaps": {"get": {"operationId": "listConfigMaps"}},
    }
    cli.write({"fleet.json": json.dumps({"openapi": "3.1.0", "paths": paths})})
    cli.json("import", "fleet.json", "--name", "Fleet")
    expected = {
        "spin up a server": "POST /hosts",
        "get a new machine": "POST /hosts",
        "restart server": "POST /hosts/{id}/reboot",
        "hand a host over to a friend": "POST /hosts/{id}/transfer",
        "which kernel": "GET /hosts/{id}",
        "deploy keys": "GET /deploy-keys",
        "config maps": "GET /configmaps",
    }
    found = {text: cli.json("operations", "--search", text)["operations"] for text in expected}
    assert {text: rows[0]["ref"].removeprefix("Fleet/") for text, rows in found.items()} == expected


def test_the_cached_index_follows_the_contract_and_survives_damage(library, cli):
    assert library("books") == "Library/GET /books"
    indexes = list(Path(os.environ["WIREBENCH_CACHE_DIR"]).glob("contracts/*.*"))
    assert indexes
    for index in indexes:
        index.write_bytes(index.read_bytes()[:-9])
    assert library("books") == "Library/GET /books"
    cli.write({"new.json": json.dumps({"openapi": "3.1.0", "paths": {"/maps": {"get": {}}}})})
    cli.json("import", "new.json", "--name", "Library", "--update")
    assert library("maps") == "Library/GET /maps"


def test_an_agent_gets_a_few_short_rows(library, project):
    with embed(project) as agent:
        found = agent.call("operations", search="edit a loan of a book")
    assert (len(found["operations"]), found["total"]) == (5, 9)
    assert found["operations"][0] == {
        "ref": "Library/PATCH /loans/{id}",
        "summary": "Edit a loan",
        "tool": "library_patch_loans_id",
        "items": ["Library/loans/Edit a loan"],
    }


@pytest.mark.corpus
@pytest.mark.parametrize("name", ["tuned", "direct", "everyday", "plain", "sealed"])
def test_plain_queries_on_large_contracts(corpus, tmp_path, name):
    """Gitea's queries count if WIREBENCH_TEST_GITEA names a copy of its /swagger.v1.json."""
    if name == "sealed" and not os.environ.get("WIREBENCH_TEST_GITEA"):
        pytest.skip("The sealed figure is for the whole set: set WIREBENCH_TEST_GITEA.")
    text = (Path(__file__).parent / "queries" / f"{name}.txt").read_text()
    ranks = []
    for number, section in enumerate(text.split("\n[")[1:]):
        contract, _, lines = section.partition("]\n")
        source = (
            os.environ.get("WIREBENCH_TEST_GITEA") if contract == "gitea" else corpus / contract
        )
        if not source:
            continue
        with Workbench(tmp_path / str(number)) as bench:
            bench.invoke("import", {"source": str(source), "name": "It"})
            for query, *right in (line.split(" | ") for line in lines.strip().splitlines()):
                rows = bench.invoke("operations", {"search": query, "limit": 5})["operations"]
                keys = [re.sub(r"\{.*?\}", "{}", row["ref"].removeprefix("It/")) for row in rows]
                ranks.append(next((at for at, key in enumerate(keys) if key in right), None))
    first, in_five = ranks.count(0), len(ranks) - ranks.count(None)
    print(f"{name}: of {len(ranks)}, {first} first and {in_five} in the first five")
    assert first >= 0.7 * len(ranks)
    assert in_five >= 0.92 * len(ranks)
