"""Contracts to mock, and `wirebench mock` in a process of its own."""

import subprocess
from contextlib import contextmanager

from tests.support.cli import COMMAND
from wirebench_core.workbench import Workbench
from wirebench_mock.server import serving
from wirebench_mock.verbs import MockInput

LIBRARY = """\
openapi: 3.1.0
info: {title: Library, version: "1"}
servers: [{url: "https://library.example/v1"}]
paths:
  /loans:
    get:
      operationId: listLoans
      parameters:
        - {name: limit, in: query, required: true, schema: {type: integer, maximum: 50}}
      responses:
        "200":
          description: ok
          content:
            application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Loan"}}}
    post:
      operationId: lend
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Loan"}}
          application/x-www-form-urlencoded: {schema: {$ref: "#/components/schemas/Loan"}}
      responses:
        "201":
          description: ok
          headers:
            Location: {schema: {type: string}, example: "/loans/é\\n"}
            X-Left: {schema: {type: array, items: {const: 3}, minItems: 2, maxItems: 2}}
            Content-Encoding: {schema: {const: gzip}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Loan"}}}
  /loans/{no}:
    parameters: [{name: "no", in: path, required: true, schema: {type: integer}}]
    get:
      operationId: getLoan
      responses:
        "200":
          description: ok
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Loan"}
              example: {title: Dune, days: 14}
            application/xml: {schema: {$ref: "#/components/schemas/Loan"}}
        "404":
          description: gone
          content:
            application/json:
              schema: {type: object, required: [error], properties: {error: {const: gone}}}
    delete:
      responses: {"204": {description: ok}}
  /loans/overdue:
    get:
      responses:
        "200": {description: ok, content: {text/plain: {example: none}}}
components:
  schemas:
    Loan:
      type: object
      required: [title, days]
      properties:
        title: {type: string}
        days: {type: integer, minimum: 1}
        password: {type: string, minLength: 12}
"""

_BINDING = """
  <binding name="{name}" type="t:Stock">
    <{soap}:binding style="document" transport="http://schemas.xmlsoap.org/soap/http"/>
    <operation name="Quote">
      <{soap}:operation soapAction="urn:quote"/>
      <input><{soap}:body use="literal"/></input><output><{soap}:body use="literal"/></output>
    </operation>
    <operation name="Ping">
      <{soap}:operation soapAction="urn:ping"/><input><{soap}:body use="literal"/></input>
    </operation>
  </binding>"""

STOCK = {
    "contract/stock.wsdl": f"""\
<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:t="urn:stock"
    xmlns:s11="http://schemas.xmlsoap.org/wsdl/soap/" xmlns:xs="http://www.w3.org/2001/XMLSchema"
    xmlns:s12="http://schemas.xmlsoap.org/wsdl/soap12/" targetNamespace="urn:stock">
  <types>
    <xs:schema><xs:import namespace="urn:stock" schemaLocation="../types/messages.xsd"/></xs:schema>
  </types>
  <message name="In"><part name="body" element="t:Quote"/></message>
  <message name="Out"><part name="body" element="t:Quoted"/></message>
  <message name="Ping"><part name="body" element="t:Ping"/></message>
  <portType name="Stock">
    <operation name="Quote"><input message="t:In"/><output message="t:Out"/></operation>
    <operation name="Ping"><input message="t:Ping"/></operation>
  </portType>
  {_BINDING.format(name="Old", soap="s11")}{_BINDING.format(name="New", soap="s12")}
  <service name="Stock">
    <port name="Old" binding="t:Old"><s11:address location="https://stock.example/old"/></port>
    <port name="New" binding="t:New"><s12:address location="https://stock.example/new"/></port>
  </service>
</definitions>""",
    "types/messages.xsd": """\
<schema xmlns="http://www.w3.org/2001/XMLSchema" xmlns:t="urn:stock" targetNamespace="urn:stock"
    elementFormDefault="qualified">
  <include schemaLocation="simple/symbol.xsd"/>
  <element name="Quote"><complexType><sequence>
    <element name="symbol" type="t:Symbol"/>
  </sequence></complexType></element>
  <element name="Quoted"><complexType><sequence>
    <element name="price" type="decimal"/><element name="note" type="string" minOccurs="0"/>
  </sequence></complexType></element>
  <element name="Ping" type="string"/>
</schema>""",
    "types/simple/symbol.xsd": """\
<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:stock">
  <simpleType name="Symbol">
    <restriction base="string"><maxLength value="4"/></restriction>
  </simpleType>
</schema>""",
}


def envelope(content):
    namespace = "http://schemas.xmlsoap.org/soap/envelope/"
    return f'<e:Envelope xmlns:e="{namespace}"><e:Body>{content}</e:Body></e:Envelope>'


@contextmanager
def in_this_process(project, **options):
    """Gives each mock's URL by its name. It starts much sooner than a process does."""
    with Workbench(project) as bench, serving(bench, MockInput(quiet=True, **options)) as urls:
        yield urls


@contextmanager
def in_a_process(*arguments):
    command = [*COMMAND, "mock", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, encoding="utf-8", **pipes) as process:
        try:
            yield process
        finally:
            process.kill()
