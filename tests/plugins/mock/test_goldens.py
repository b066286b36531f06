"""`--from-goldens`."""

import json

import pytest
import requests
import zeep

from tests.support.mocks import envelope


def saved(name, request, body):
    stem = f"apis/Library/requests/{name}"
    golden = {"body": json.dumps(body), "contentType": "application/json"}
    return {f"{stem}.request.yaml": request, f"{stem}.golden.yaml": json.dumps(golden)}


def test_the_golden_of_the_nearest_saved_request_answers(cli, library, start):
    one = "{url: '/loans/{no}', pathParams: [{name: 'no', value: 1}]}"
    cli.write(
        saved("One", one, {"title": "One", "days": 1})
        | saved("Any", "url: /loans/${loan}", {"title": "Any", "days": 1})
        | saved("Gone", "url: /loans/9", {"error": "gone"})
        | saved("Held", "{url: /loans/8, assertions: [{type: status, equals: 423}]}", {})
    )
    url = start(from_goldens=True)
    replies = [requests.get(f"{url}/loans/{no}") for no in (1, 2, 9, 8)]
    assert [(each.status_code, each.json().get("title")) for each in replies] == [
        (200, "One"),
        (200, "Any"),
        (404, None),
        (423, None),
    ]
    assert requests.get(f"{url}/loans/overdue").text == "none"
    assert requests.get(start() + "/loans/1").json()["title"] == "Dune"


def test_a_golden_gets_the_headers_that_its_contract_requires(cli, start):
    count = {"schema": {"type": "integer"}, "example": 9}
    response = {
        "headers": {"X-Left": {"required": True, **count}, "X-Spare": count},
        "content": {"application/json": {"schema": {"type": "object"}}},
    }
    paths = {"/loans": {"get": {"responses": {"200": response}}}}
    contract = {"openapi": "3.1.0", "info": {"title": "Library", "version": "1"}, "paths": paths}
    cli.write({"library.json": json.dumps(contract)})
    cli.json("import", "library.json")
    request = "{url: /loans, contract: {method: get, path: /loans}, assertions: [{type: schema}]}"
    cli.write(saved("All", request, {"title": "One"}))
    cli.json("env", "set", "mock", "--endpoint", f"Library={start(from_goldens=True)}")
    sent = cli.json("send", "All", "-e", "mock", "--baseline")
    assert (sent["outcome"], sent["headers"]["x-left"]) == ("passed", "9")
    assert "x-spare" not in sent["headers"]


def test_soap_goldens_are_chosen_by_the_envelope(cli, stock, start):
    answers = {
        "GOOD": '<Quoted xmlns="urn:stock"><price>42</price></Quoted>',
        "BAD": "<e:Fault><faultcode>e:Server</faultcode><faultstring>Shut</faultstring></e:Fault>",
    }
    for symbol, answer in answers.items():
        stem = f"interfaces/Stock/operations/Quote/{symbol}"
        quote = f'<Quote xmlns="urn:stock"><symbol>{symbol}</symbol></Quote>'
        cli.write(
            {
                f"{stem}.request.yaml": "kind: soap",
                f"{stem}.xml": envelope(quote),
                f"{stem}.golden.yaml": json.dumps({"body": envelope(answer)}),
            }
        )
    service = zeep.Client(start(from_goldens=True) + "?wsdl").service
    assert [service.Quote(symbol).price for symbol in ("GOOD", "NEW")] == [42, 42]
    with pytest.raises(zeep.exceptions.Fault, match="Shut"):
        service.Quote("BAD")
