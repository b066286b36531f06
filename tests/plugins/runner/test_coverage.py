import shutil

import pytest
from werkzeug import Response

from tests.support.suites import reply

CONTRACT = """
openapi: 3.0.3
info: {title: Shop, version: "1"}
paths:
  /orders/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get: {responses: {"200": {description: ""}, 4XX: {description: ""}, "500": {description: ""}}}
    delete: {responses: {"204": {description: ""}}}
  /orders/latest:
    get: {responses: {"200": {description: ""}, default: {description: ""}}}
  /<b>:
    get: {responses: {"200": {description: ""}}}
"""


@pytest.fixture
def covered(shop):
    """A contract, under a base path that it does not declare, with no saved request."""
    shutil.rmtree(shop.cli.project / "apis")
    shop.cli.write({"shop.yaml": CONTRACT})
    shop.cli.json("import", "shop.yaml", "--name", "Shop")
    shutil.rmtree(shop.cli.project / "apis/Shop/requests")
    shop.cli.write({"environments/ci.yaml": f"endpoints: {{Shop: '{shop.url}/v1'}}"})
    return shop


def coverage_of(cli, *arguments, code=0):
    found = cli.json("run", ".", "--coverage", *arguments, code=code)["coverage"]
    keys = ("responses", "met", "missed", "undeclared")
    return found, {
        each["operation"].partition("/")[2]: tuple(each[key] for key in keys)
        for each in found["byOperation"]
    }


def test_requests_count_for_the_operation_that_they_really_call(covered):
    shop = covered
    shop.script("/v1/orders/7", reply({}), reply({}, 404), reply({}, 202))
    shop.script("/v1/orders/latest", reply({}, 503))
    shop.request("get", url="/orders/${id}")
    shop.request("copied", url="/orders/latest", contract={"method": "get", "path": "/orders/{id}"})
    shop.request("stray", url="/health")
    found, by_key = coverage_of(shop.cli, "-e", "ci", "--var", "id=7", "--iterations", 3, code=1)
    assert by_key == {
        "GET /orders/{id}": (3, ["200", "4XX"], ["500"], ["202"]),
        "DELETE /orders/{id}": (0, [], ["204"], []),
        "GET /orders/latest": (3, ["default"], ["200"], []),
        "GET /<b>": (0, [], ["200"], []),
    }
    assert found["operations"] == {"met": 2, "total": 4}
    assert found["outcomes"] == {"met": 3, "total": 7}
    assert found["unmatched"] == ["Shop/stray"]


def test_steps_count_and_each_report_tells_the_gaps(covered):
    covered.request("get", url="/orders/1")
    covered.sequence("get")
    ran = covered.run("-e", "ci", "--sequence", "Flow", "--coverage", "--reporter", "html=r.html")
    assert ran.code == 0
    page = (covered.cli.project / "r.html").read_text()
    for text in (ran.out, page):
        assert "Coverage: 1 of 4 operations, 1 of 7 declared statuses and faults" in text
        assert "4XX, 500" in text
        assert text.count("never called") == 3
    assert "<td>Shop/GET /&lt;b&gt;</td>" in page


def test_a_request_with_no_response_meets_nothing(covered):
    covered.request("get", url="/orders/${unset}")
    assert coverage_of(covered.cli, "-e", "ci", code=3)[0]["operations"]["met"] == 0


WSDL = """<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:t="urn:t"
  xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/" targetNamespace="urn:t" name="Stock">
 <types><schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:t">
  <element name="Take" type="string"/><element name="Done" type="string"/>
  <element name="NoStock" type="string"/><element name="Closed" type="string"/>
 </schema></types>
 <message name="In"><part name="p" element="t:Take"/></message>
 <message name="Out"><part name="p" element="t:Done"/></message>
 <message name="A"><part name="p" element="t:NoStock"/></message>
 <message name="B"><part name="p" element="t:Closed"/></message>
 <portType name="P"><operation name="Take"><input message="t:In"/><output message="t:Out"/>
  <fault name="A" message="t:A"/><fault name="B" message="t:B"/></operation></portType>
 <binding name="S" type="t:P"><soap:binding transport="http://schemas.xmlsoap.org/soap/http"/>
  <operation name="Take"><input><soap:body use="literal"/></input>
   <output><soap:body use="literal"/></output></operation></binding>
 <service name="Stock"><port name="S" binding="t:S"><soap:address location="URL"/></port></service>
</definitions>"""


def test_a_soap_fault_is_met_by_its_detail(shop):
    def soap(body, status):
        head = '<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/" xmlns:t="urn:t">'
        return Response(f"{head}<s:Body>{body}</s:Body></s:Envelope>", status, mimetype="text/xml")

    def fault(detail):
        said = "<faultcode>s:Server</faultcode><faultstring>No</faultstring>"
        return soap(f"<s:Fault>{said}{detail}</s:Fault>", 500)

    no_stock = fault("<detail><t:NoStock>x</t:NoStock></detail>")
    shop.script("/s", soap("<t:Done>x</t:Done>", 200), no_stock, fault(""))
    shop.cli.write({"stock.wsdl": WSDL.replace("URL", f"{shop.url}/s")})
    shop.cli.json("import", "stock.wsdl", "--name", "Stock")
    _, by_key = coverage_of(shop.cli, "Stock/Take/Request 1", "--iterations", 3, code=1)
    assert by_key == {"Take": (3, ["result", "fault:NoStock"], ["fault:Closed"], ["fault"])}


def test_call_steps_count_and_the_second_environment_does_not(covered, serve):
    other = serve.function(lambda request: reply({}, 404))
    covered.cli.write({"environments/old.yaml": f"endpoints: {{Shop: '{other}'}}"})
    covered.sequence({"call": "Shop/GET /orders/{id}", "arguments": {"path": {"id": "1"}}})
    _, by_key = coverage_of(covered.cli, "-e", "ci", "--against", "old", code=1)
    assert by_key["GET /orders/{id}"] == (1, ["200"], ["4XX", "500"], [])
