"""`operations --search`."""

import json

import pytest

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


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("contract", "expected"),
    [
        (
            "openapi/github/api.github.com.json",
            {
                "create an issue": "POST /repos/{owner}/{repo}/issues",
                "list pull requests": "GET /repos/{owner}/{repo}/pulls",
            },
        ),
        ("wsdl/vmware-vim25/vimService.wsdl", {"power on vm": "PowerOnVM_Task"}),
    ],
)
def test_large_real_contracts(cli, corpus, contract, expected):
    cli.json("import", corpus / contract, "--name", "It")
    for text, key in expected.items():
        assert cli.json("operations", "--search", text)["operations"][0]["ref"] == f"It/{key}"
