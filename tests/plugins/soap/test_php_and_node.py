"""Calls to PHP's SoapServer in rpc/encoded style, and to npm's soap."""

import os
import re
import subprocess

import pytest

from tests.plugins.soap.contracts import ENCODING, go, schema, wsdl
from tests.plugins.soap.test_messages import array

pytestmark = pytest.mark.system

PHP = """<?php
function Go($people, $grid, $extra) {
    if (!$people) throw new SoapFault("Client", "Nobody", null, "send someone");
    $people[0]->age += 1;
    $people[] = $people[0];
    return [
        "people" => $people,
        "grid" => [[$grid[1][0], $grid[0][1]]],
        "extra" => ["got" => $extra],
    ];
}
$server = new SoapServer("shop.wsdl", ["cache_wsdl" => WSDL_CACHE_NONE]);
$server->addFunction("Go");
$server->handle();
"""

NODE = """
const server = require("http").createServer();
const Go = (args, _, headers) => {
  if (!args) throw {Fault: {faultcode: "soap:Client", faultstring: "Empty"}};
  return {item: args.item.map((item) => ({name: item.name + headers.Who, count: item.count * 2}))};
};
const contract = require("fs").readFileSync("shop.wsdl", "utf8");
server.listen(0, "127.0.0.1", () => {
  require("soap").listen(server, "/", {Shop: {Main: {Go}}}, contract, () =>
    console.log(`http://127.0.0.1:${server.address().port}`));
});
"""


@pytest.fixture
def start(cli, serve):
    def start(*command, **options):
        """Start a server that prints its address, and aim the project's environment at it."""
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
        )
        serve.enter_context(process)
        serve.callback(process.terminate)
        url = re.search(r"http://[\d.:]+", process.stdout.readline())[0]
        cli.json("import", "shop.wsdl")
        cli.json("env", "set", "test", "--endpoint", f"Shop={url}")
        return lambda arguments: cli.json("call", "Shop/Go", "-e", "test", "--args", arguments)

    return start


@pytest.mark.parametrize("version", ["", "12"], ids=["1.1", "1.2"])
def test_php_takes_and_gives_arrays_of_structs(cli, start, version):
    person = """<xs:complexType name="Person"><xs:all><xs:element name="name" type="xs:string"/>
        <xs:element name="age" type="xs:int"/></xs:all></xs:complexType>"""
    types = schema(person + array("People", "t:Person[]") + array("Grid", "xs:int[,]"), "urn:t", "")
    parts = """<part name="people" type="t:People"/><part name="grid" type="t:Grid"/>
        <part name="extra" type="xs:anyType"/>"""
    style = "http://www.w3.org/2003/05/soap-encoding" if version else ENCODING
    bound = f'<soap:body use="encoded" namespace="urn:t" encodingStyle="{style}"/>'
    contract = wsdl(types, parts=parts, bound=bound, style="rpc", version=version)
    cli.write({"shop.wsdl": contract.encode(), "server.php": PHP})
    call = start("php", "-S", "127.0.0.1:0", "server.php")

    people = [{"name": "Zoë", "age": 41}, {"name": "Bo", "age": 3}]
    called = call({"people": people, "grid": [[1, 2], [3, 4]], "extra": [5, "x"]})
    older = {"name": "Zoë", "age": 42}
    assert called["notes"] == []
    assert called["result"]["people"] == [older, people[1], older]
    assert called["result"]["grid"] == [[3, 2]]
    assert called["result"]["extra"]["item"] == [{"key": "got", "value": [5, "x"]}]

    fault = call({"people": [], "grid": [], "extra": None})["fault"]
    assert (fault["reason"], fault["detail"]) == ("Nobody", "send someone")


def test_node_reads_our_lists_and_headers(cli, start):
    item = """<xs:element name="item" minOccurs="0" maxOccurs="unbounded"><xs:complexType>
        <xs:sequence><xs:element name="name" type="xs:string"/>
        <xs:element name="count" type="xs:int"/></xs:sequence></xs:complexType></xs:element>"""
    contract = wsdl(
        schema(go(item) + '<xs:element name="Who" type="xs:string"/>'),
        more='<message name="Head"><part name="who" element="t:Who"/></message>',
        bound='<soap:header message="t:Head" part="who" use="literal"/><soap:body use="literal"/>',
    )
    cli.write({"shop.wsdl": contract.encode(), "server.js": NODE})
    environment = {**os.environ, "NODE_PATH": os.environ["WIREBENCH_TEST_NODE_MODULES"]}
    call = start("node", "server.js", env=environment)

    called = call({"item": [{"name": "<a>", "count": 2}], "soap_headers": {"who": "!"}})
    assert (called["result"], called["notes"]) == ({"item": [{"name": "<a>!", "count": 4}]}, [])
    assert call({})["fault"]["reason"] == "Empty"
