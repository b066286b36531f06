"""`Prefer`, WS-Addressing, and the requests that are hard to route."""

import json

import pytest
import requests
import zeep
from lxml import etree

from tests.support.mocks import envelope

WSA = "http://www.w3.org/2005/08/addressing"
GET_BOOK = envelope('<t:getBook xmlns:t="urn:books"><bookId>1</bookId></t:getBook>')


@pytest.fixture
def serve_paths(cli, start):
    def served(paths, **more):
        head = more or {"openapi": "3.0.3"}
        document = {**head, "info": {"title": "T", "version": "1"}, "paths": paths}
        cli.write({"t.json": json.dumps(document)})
        cli.json("import", "t.json")
        return start()

    return served


def answering(content, **more):
    return {"get": {"responses": {"200": {"description": "", "content": content}}, **more}}


def test_prefer_asks_for_any_status_and_for_a_delay(shelf, start):
    url = start() + "/books/1"

    def asking(prefer):
        return requests.get(url, headers={"Prefer": prefer})

    slow = asking("respond-async, code=503, delay=80")
    assert (slow.status_code, slow.elapsed.total_seconds() >= 0.07) == (503, True)
    for wrong in ("code=99", "delay=soon", "delay=600001", "fault=Closed"):
        assert (asking(wrong).status_code, asking(wrong).json()["code"]) == (400, "invalid-input")


def test_prefer_asks_for_a_declared_fault(books, start):
    client = zeep.Client(start() + "?wsdl")

    def fault(prefer):
        asking = client.settings(extra_http_headers={"Prefer": prefer})
        with asking, pytest.raises(zeep.exceptions.Fault) as raised:
            client.service.getBook(1)
        return raised.value

    assert fault("fault=Closed").detail[0].tag == fault("fault=Shut").detail[0].tag
    assert fault("fault=Closed").detail.findtext("{urn:books}Shut/until")
    assert fault("code=500").code.endswith("Server")
    assert "It declares: Closed, NotFound" in fault("fault=Other").message


def test_a_reply_to_an_addressed_request_relates_to_it(books, start):
    url = start()
    head = f'<e:Header xmlns:a="{WSA}"><a:Action>x</a:Action><a:MessageID>urn:m</a:MessageID>'
    request = GET_BOOK.replace("<e:Body>", f"{head}</e:Header><e:Body>")
    for body, prefer, action in [
        (request, "", "urn:books:Shelf:getBookResponse"),
        (request, "fault=Closed", "urn:books:Shelf:getBook:Fault:Closed"),
        (request.replace(">1<", ">x<"), "", f"{WSA}/soap/fault"),
    ]:
        reply = etree.fromstring(requests.post(url, body, headers={"Prefer": prefer}).content)
        told = [reply.findtext(f"{{*}}Header/{{{WSA}}}{name}") for name in ("Action", "RelatesTo")]
        assert told == [action, "urn:m"]
    assert WSA not in requests.post(url, GET_BOOK).text


def test_each_overload_answers_the_requests_that_fit_it(cli, start):
    body = '<s:body use="literal" namespace="urn:o"/>'
    bound = f'<operation name="add"><input>{body}</input><output>{body}</output></operation>'
    message = '<message name="{0}"><part name="{0}" type="x:int"/></message>'
    cli.write(
        {
            "o.wsdl": f"""<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:t="urn:o"
              xmlns:s="http://schemas.xmlsoap.org/wsdl/soap/" targetNamespace="urn:o"
              xmlns:x="http://www.w3.org/2001/XMLSchema">
            {"".join(map(message.format, "abcd"))}
            <portType name="P">
              <operation name="add"><input message="t:a"/><output message="t:b"/></operation>
              <operation name="add"><input message="t:c"/><output message="t:d"/></operation>
            </portType>
            <binding name="B" type="t:P"><s:binding style="rpc"/>
              {bound * 2}
            </binding></definitions>"""
        }
    )
    cli.json("import", "o.wsdl")
    url = start()
    for given, result in ("ab", "cd"):
        sent = envelope(f'<t:add xmlns:t="urn:o"><{given}>1</{given}></t:add>')
        assert f"<{result}>" in requests.post(url, sent).text


def test_each_media_type_has_its_own_example(serve_paths):
    text, record = {"type": "string"}, {"type": "object", "properties": {"v": {"type": "integer"}}}
    examples = {
        "application/json": (record, {"v": 1}, '{"v":1}'),
        "application/vnd.t+json": (record, {"v": 2}, '{"v":2}'),
        "application/xml": (record, "<r><v>3</v></r>", "<r><v>3</v></r>"),
        "text/csv": (text, "a,b", "a,b"),
        "text/html": (text, "<p>c</p>", "<p>c</p>"),
    }
    content = {name: {"schema": one[0], "example": one[1]} for name, one in examples.items()}
    plain = {"text/csv": content["text/csv"], "text/plain": {"schema": text}}
    url = serve_paths({"/r": answering(content), "/plain": answering(plain)})
    for name, (*_, expected) in examples.items():
        served = requests.get(f"{url}/r", headers={"Accept": name}).text
        assert "".join(served.split()) == expected
    assert requests.get(f"{url}/plain", headers={"Accept": "text/plain"}).text == "string"


def test_so_it_has_in_swagger(serve_paths):
    examples = {"text/csv": "a,b", "text/html": "<p>c</p>"}
    response = {"description": "", "schema": {"type": "string"}, "examples": examples}
    operation = {"produces": list(examples), "responses": {"200": response}}
    url = serve_paths({"/r": {"get": operation}}, swagger="2.0")
    served = {name: requests.get(f"{url}/r", headers={"Accept": name}).text for name in examples}
    assert served == examples


def test_a_segment_is_parted_among_its_variables_so_that_they_fit(serve_paths):
    def echoing(**schemas):
        declared = [
            {"name": n, "in": "path", "required": True, "schema": s} for n, s in schemas.items()
        ]
        content = {"application/json": {"schema": {"type": "object", "properties": schemas}}}
        return answering(content, parameters=declared)

    text, number = {"type": "string"}, {"type": "integer"}
    url = serve_paths(
        {
            "/f/{name}.{kind}": echoing(name=text, kind={"enum": ["json", "xml"]}),
            "/f/{stem}.tar.gz": echoing(stem=text),
            "/r/{slug}-{low}-{high}": echoing(slug=text, low=number, high=number),
            "/p/{a},{b}": echoing(a=text, b=text),
        }
    )
    for path, values in {
        "/f/v1.2.xml": {"name": "v1.2", "kind": "xml"},
        "/f/a.tar.gz": {"stem": "a"},
        "/r/a-b-3--4": {"slug": "a-b", "low": 3, "high": -4},
        "/p/x%2Cy,z": {"a": "x,y", "b": "z"},
    }.items():
        assert requests.get(url + path).json() == values
    assert requests.get(f"{url}/r/{'-' * 20_000}").status_code == 400
