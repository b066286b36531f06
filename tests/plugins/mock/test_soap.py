"""A SOAP mock, as zeep's client sees it."""

from decimal import Decimal

import pytest
import requests
import zeep

from tests.support.mocks import envelope


@pytest.mark.parametrize(("port", "code"), [("Old", "Client"), ("New", "Sender")])
def test_zeep_reads_the_served_wsdl_and_calls_each_version(stock, start, port, code):
    service = zeep.Client(start() + "?wsdl").bind("Stock", port)
    assert isinstance(service.Quote("ACME").price, Decimal)
    assert service.Ping("hello") is None
    with pytest.raises(zeep.exceptions.Fault, match="/Quote/symbol") as refused:
        service.Quote("TOO LONG")
    assert refused.value.code.endswith(code)


def test_what_is_no_call_gets_a_fault_that_says_why(stock, start):
    url = start()
    right = envelope('<Quote xmlns="urn:stock"><symbol>A</symbol></Quote>')
    for body, action, said in [
        ("<a", "", "not SOAP"),
        (envelope("<Quot/>"), "", "Did you mean 'Quote'"),
        (envelope('<Quote xmlns="urn:other"/>'), "", "urn:stock"),
        (right, '"urn:ping"', "the binding says 'urn:quote'"),
    ]:
        reply = requests.post(url, data=body, headers={"SOAPAction": action})
        assert (reply.status_code, said in reply.text) == (500, True), reply.text
    assert requests.post(url, data=right).status_code == 200
    assert "?wsdl" in requests.get(url).json()["message"]


def test_an_envelope_in_a_multipart_package_is_read(stock, start):
    content = envelope('<Quote xmlns="urn:stock"><symbol>A</symbol></Quote>')
    body = f"--b\r\nContent-Type: text/xml\r\n\r\n{content}\r\n--b--\r\n"
    headers = {"Content-Type": 'multipart/related; boundary=b; type="text/xml"'}
    assert "price" in requests.post(start(), data=body, headers=headers).text


def test_a_mock_file_narrows_the_binding_and_matches_by_xpath(cli, stock, start):
    quoted = '<Quoted xmlns="urn:stock"><price>9.5</price><note>é {{symbol}}</note></Quoted>'
    cli.write(
        {
            "mocks/m/mock.yaml": """
                source: {container: Stock, binding: "{urn:stock}Old"}
                path: /soap/stock
                """,
            "mocks/m/operations/q/operation.yaml": "{operation: Quote, dispatch: match}",
            "mocks/m/operations/q/odd.response.yaml": """
                body: xml
                match: [{from: body, expression: "//s:symbol", namespaces: {s: "urn:stock"},
                         matches: "^<"}]
                values: {symbol: {from: body, expression: "//*[local-name()='symbol']"}}
                """,
            "mocks/m/operations/q/odd.body.xml": envelope(quoted),
        }
    )
    url = start()
    assert url.endswith("/soap/stock")
    client = zeep.Client(url + "?WSDL")
    assert client.service.Quote("<a&").note == "é <a&"
    assert client.service.Quote("ACME").note == "string"
    with pytest.raises(zeep.exceptions.Fault, match=r"the binding is SOAP 1\.1"):
        client.bind("Stock", "New").Quote("ACME")
