"""`diff-contract` and `import --update`, as users call them."""

import json

import pytest

from tests.support.mcp import connect, embed
from tests.support.projects import openapi
from tests.support.schemas import INTEGER, STRING, record


def shop(*, order=None, paths=("/orders", "/stock"), server="http://127.0.0.1:9/v1"):
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Order"}}}
    operations = {
        "/orders": {
            "post": {
                "operationId": "placeOrder",
                "requestBody": {"required": True, "content": content},
            }
        },
        "/stock": {"get": {"operationId": "getStock"}},
        "/health": {"get": {"operationId": "getHealth"}},
    }
    responses = {"responses": {"204": {"description": "Done"}}}
    return json.dumps(
        {
            "openapi": "3.1.0",
            "info": {"title": "Shop", "version": "1"},
            "servers": [{"url": server}],
            "paths": {
                path: {method: each | responses for method, each in operations[path].items()}
                for path in paths
            },
            "components": {"schemas": {"Order": order or record("sku", sku=STRING)}},
        }
    )


CALCULATOR = """\
<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:s="http://schemas.xmlsoap.org/wsdl/soap/"
    xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:t="urn:calc" targetNamespace="urn:calc">
  <types><xs:schema targetNamespace="urn:calc" elementFormDefault="qualified">
    <xs:complexType name="Term"><xs:sequence>
      <xs:element name="value" type="xs:int"/>
    </xs:sequence></xs:complexType>
    <xs:element name="Add"><xs:complexType><xs:sequence>
      <xs:element name="a" type="t:Term" minOccurs="0"/>
      <xs:choice>
        <xs:element name="b" type="xs:int"/><xs:element name="c" type="xs:int"/>
      </xs:choice>
    </xs:sequence></xs:complexType></xs:element>
    <xs:element name="AddResponse"><xs:complexType><xs:sequence>
      <xs:element name="sum" type="xs:decimal"/>
    </xs:sequence></xs:complexType></xs:element>
  </xs:schema></types>
  <message name="In"><part name="p" element="t:Add"/></message>
  <message name="Out"><part name="p" element="t:AddResponse"/></message>
  <portType name="Calc"><operation name="Add">
    <input message="t:In"/><output message="t:Out"/>
  </operation></portType>
  <binding name="CalcSoap" type="t:Calc"><s:binding transport="http://schemas.xmlsoap.org/soap/http"/>
    <operation name="Add"><s:operation soapAction="urn:add"/>
      <input><s:body use="literal"/></input><output><s:body use="literal"/></output>
    </operation>
  </binding>
  <service name="Calc"><port name="Calc" binding="t:CalcSoap">
    <s:address location="http://127.0.0.1:9/calc"/>
  </port></service>
</definitions>
"""
SUBTYPE = """<xs:complexType name="Fraction"><xs:complexContent><xs:extension base="t:Term"/>
</xs:complexContent></xs:complexType></xs:schema>"""


@pytest.fixture
def cli(cli):
    required = record("sku", "count", sku=STRING, count=INTEGER)
    cli.write(
        {
            "v1.json": shop(),
            "v2.json": shop(order=required, paths=("/health", "/orders")),
            "grown.json": shop(paths=("/orders", "/stock", "/health")),
            "calc.wsdl": CALCULATOR,
        }
    )
    return cli


def brief(diff):
    return [
        (each["severity"], each["kind"], each["operation"], each["location"])
        for each in diff["changes"]
    ]


def test_breaking_changes_come_first(cli):
    diff = cli.json("diff-contract", "v1.json", "v2.json", code=1)
    assert brief(diff) == [
        ("breaking", "field-added", "POST /orders", "request.body.count"),
        ("breaking", "operation-removed", "GET /stock", "operation"),
        ("compatible", "operation-added", "GET /health", "operation"),
    ]
    assert list(diff) == ["changes", "summary"]
    assert diff["summary"] == {"breaking": 2, "compatible": 1}


def test_the_terminal_groups_changes_by_operation(cli):
    assert cli("diff-contract", "v1.json", "v1.json").out == "No changes.\n"
    assert cli("diff-contract", "v1.json", "v2.json").out.splitlines()[:3] == [
        "Breaking:",
        "  POST /orders",
        "    request.body.count: A required field was added.",
    ]


@pytest.mark.parametrize(
    ("new", "options", "code"),
    [
        ("grown.json", [], 0),
        ("grown.json", ["--fail-on", "any"], 1),
        ("v1.json", ["--fail-on", "any"], 0),
        ("v2.json", ["--fail-on", "none"], 0),
        ("v2.json", ["--reporter", "pdf=out.pdf"], 2),
        ("calc.wsdl", [], 2),
        ("missing.json", [], 2),
        ("project:Shop", [], 2),
    ],
)
def test_the_exit_code(cli, new, options, code):
    assert cli("diff-contract", "v1.json", new, *options).code == code


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("urn:add", "urn:plus", [("breaking", "action-changed")]),
        ("9/calc", "9/sum", [("breaking", "endpoint-changed")]),
        (' minOccurs="0"', "", [("breaking", "field-required")]),
        ('"xs:decimal"', '"xs:decimal" nillable="true"', [("breaking", "type-changed")]),
        ("</xs:schema>", SUBTYPE, [("compatible", "alternative-added")]),
        (
            "</xs:choice>",
            '<xs:element name="d" type="xs:int"/></xs:choice>',
            [("compatible", "field-added"), ("compatible", "choice-changed")],
        ),
        ("<xs:choice>", '<xs:choice minOccurs="0">', [("compatible", "choice-changed")]),
        ("Term", "Operand", []),
    ],
)
def test_a_wsdl_is_compared_too(cli, old, new, expected):
    cli.write({"new.wsdl": CALCULATOR.replace(old, new)})
    diff = cli.json("diff-contract", "calc.wsdl", "new.wsdl", "--fail-on", "none")
    assert [change[:2] for change in brief(diff)] == expected


def test_reports_keep_a_contracts_text_as_text(cli):
    cli.write({"odd.json": shop(order=record("sku", **{"<b>|\n[x](y)": STRING, "sku": STRING}))})
    reporters = ["--reporter", "markdown=out/report.md", "--reporter", "json=out/report.json"]
    printed = cli.json("diff-contract", "v1.json", "odd.json", *reporters)
    assert json.loads((cli.project / "out/report.json").read_text()) == printed
    assert (cli.project / "out/report.md").read_text().splitlines()[-1] == (
        r"| POST /orders | request.body.\<b\>\| \[x\](y) | An optional field was added. |"
    )


def test_a_new_operation_id_is_told_and_breaks_no_client(cli):
    assert differences(cli, shop(), shop().replace("getStock", "readStock")) == [
        ("compatible", "name-changed", "operation")
    ]


def test_the_saved_requests_that_break_are_named(cli):
    cli.json("import", "grown.json")
    affected = cli.json("diff-contract", "project:Shop", "v2.json", code=1)["affected"]
    assert [path.rpartition("/")[2] for path in affected["requests"]] == ["placeOrder", "getStock"]


def test_the_sequences_that_break_are_named(cli):
    cli.json("import", "grown.json")
    steps = {
        "saved": "steps: [{request: Shop/stock/getStock}]",
        "inline": "steps: [{call: Shop/getHealth}]\nfinally: [{call: Shop/getStock}]",
        "user": "steps: [{use: inline}]",
        "spared": "steps: [{call: Shop/getHealth}]",
        "wrong": "steps: [{call: Shop/nothing}]",
    }
    cli.write({f"sequences/{name}.sequence.yaml": text for name, text in steps.items()})
    ran = cli("diff-contract", "project:Shop", "v2.json")
    assert "Affected sequences:\n  inline\n  saved\n  user\n2 breaking" in ran.out
    assert "The sequence 'wrong' is skipped." in ran.err
    updated = cli.json("import", "v2.json", "--update")
    assert updated["affected"]["sequences"] == ["inline", "saved", "user"]


def test_an_agent_needs_the_write_gate_to_read_a_file(cli):
    cli.json("import", "v1.json")
    with connect(cli.project) as agent:
        assert agent.call("diff_contract", old="project:Shop", new="project:Shop")["changes"] == []
        refusal = agent.refusal("diff_contract", old="project:Shop", new="v2.json")
        assert refusal["code"] == "write-not-allowed"
        sides = {"old": "project:Shop", "new": "project:Shop", "reporter": ["json=out.json"]}
        assert agent.refusal("diff_contract", sides)["code"] == "invalid-input"


def test_an_agent_gets_the_first_changes_and_the_whole_count(cli):
    cli.write({"many.json": openapi("Shop", [f"op{number}" for number in range(40)])})
    whole = cli.json("diff-contract", "v1.json", "many.json", code=1)
    with embed(cli.project, "--allow-write", "--max-result", 1000) as agent:
        diff = agent.call("diff_contract", old="v1.json", new="many.json")
    assert diff["changes"] == whole["changes"][: len(diff["changes"])]
    assert diff["changes"][0]["severity"] == "breaking"
    assert (diff["truncated"], diff["summary"]) == (True, whole["summary"])


def test_an_update_reports_the_changes_and_keeps_the_users_work(cli):
    cli.json("import", "v1.json")
    saved = {path.name: path for path in cli.project.rglob("*.request.yaml")}
    for path in saved.values():
        path.write_text(f"# Mine\n{path.read_text()}assertions: [{{type: status, equals: 204}}]\n")
    kept = saved["placeOrder.request.yaml"].read_bytes()
    expected = cli.json("diff-contract", "project:Shop", "v2.json", code=1)

    updated = cli.json("import", "v2.json", "--update")

    assert {key: updated[key] for key in expected} == expected
    assert saved["placeOrder.request.yaml"].read_bytes() == kept
    orphan = saved["getStock.request.yaml"].read_text()
    assert orphan.startswith("# Mine\n")
    assert "orphaned: true" in orphan
    assert len(list(cli.project.rglob("getHealth.request.yaml"))) == 1
    assert cli("diff-contract", "project:Shop", "v2.json").out == "No changes.\n"


def test_the_workflows_that_break_are_named(cli, serve):
    def done(environ, start_response):
        start_response("204 No Content", [])
        return []

    server = serve.wsgi(done)
    cli.write(
        {"live.json": shop(server=server), "next.json": shop(server=server, paths=["/orders"])}
    )
    cli.json("import", "live.json")
    steps = {
        "count": {"command": "Shop/GET /stock"},
        "order": {"command": "Shop/POST /orders", "arguments": {"body": {"sku": "A"}}},
    }
    for name, step in steps.items():
        for _ in range(5):
            recorded = cli("workflow", "record", name, "--target", "Shop", stdin=json.dumps(step))
            assert recorded.code == 0, recorded.err
        cli.json("workflow", "compile", name)
    diff = cli.json("diff-contract", "project:Shop", "next.json", code=1)
    assert diff["affected"]["workflows"] == ["count"]

    cli.write({"workflows/damaged.workflow.yaml": "kind: workflow"})
    ran = cli("diff-contract", "project:Shop", "next.json")
    assert "Affected workflows:\n  count\n" in ran.out
    assert "The workflow 'damaged' is skipped." in ran.err


def test_an_operations_first_parameter_is_named(cli):
    new = json.loads(shop())
    tenant = {"name": "X-Tenant", "in": "header", "required": True, "schema": STRING}
    new["paths"]["/stock"]["get"]["parameters"] = [tenant]
    cli.write({"old.json": shop(), "new.json": json.dumps(new)})
    (change,) = cli.json("diff-contract", "old.json", "new.json", code=1)["changes"]
    assert change["message"] == "A required field was added, with X-Tenant."


def pets(path="/pets/{id}/toys/{toy}", first=INTEGER, headers=None, sent="X-Tenant", **style):
    names = [each.strip("{}") for each in path.split("/") if "{" in each]
    parameters = [
        {"name": names[1], "in": "path", "required": True, "schema": STRING},
        {"name": names[0], "in": "path", "required": True, "schema": first, **style},
        {"name": sent, "in": "header", "schema": STRING},
    ]
    response = {"description": "", "headers": headers or {}}
    operation = {"operationId": "getToy", "parameters": parameters, "responses": {"200": response}}
    return json.dumps(json.loads(shop()) | {"paths": {path: {"get": operation}}})


def differences(cli, old, new):
    cli.write({"old.json": old, "new.json": new})
    diff = cli.json("diff-contract", "old.json", "new.json", "--fail-on", "none")
    return [(severity, kind, location) for severity, kind, _, location in brief(diff)]


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ({}, ("breaking", "field-removed")),
        ({"x-left": {"required": True, "schema": STRING}}, ("breaking", "type-changed")),
        ({"X-Left": {"schema": INTEGER}}, ("breaking", "field-optional")),
    ],
)
def test_a_changed_response_header_is_a_change(cli, new, expected):
    old = pets(headers={"X-Left": {"required": True, "schema": INTEGER}})
    assert differences(cli, old, pets(headers=new)) == [(*expected, "response.200.headers.X-Left")]


def test_a_new_response_header_is_compatible(cli):
    new = pets(headers={"ETag": {"required": True, "schema": STRING}})
    assert differences(cli, pets(), new) == [
        ("compatible", "field-added", "response.200.headers.ETag")
    ]


def test_the_case_of_a_headers_name_is_no_change(cli):
    old = pets(headers={"ETag": {"schema": STRING}})
    assert differences(cli, old, pets(headers={"etag": {"schema": STRING}}, sent="x-tenant")) == []


@pytest.mark.parametrize("path", ["/pets/{petId}/toys/{toy}", "/pets/{toy}/toys/{id}"])
def test_path_variables_are_compared_by_their_place(cli, path):
    renamed = ("compatible", "operation-renamed", "operation")
    assert differences(cli, pets(), pets(path)) == [renamed]
    assert differences(cli, pets(), pets(path, {"type": "boolean"}, style="label")) == [
        ("breaking", "parameter-changed", "request.path.id"),
        ("breaking", "type-changed", "request.path.id"),
        renamed,
    ]


def test_a_saved_request_follows_a_renamed_path_variable(cli):
    cli.write({"old.json": pets(), "new.json": pets("/pets/{petId}/toys/{toy}")})
    cli.json("import", "old.json")
    (saved,) = cli.project.rglob("*.request.yaml")
    before = (
        "# Mine\n"
        "url: /pets/{id}/toys/1\n"
        "contract:  # The link\n"
        "  method: get  # Only this one\n"
        "  path: /pets/{id}/toys/{toy}\n"
        "assertions: [{type: schema}]\n"
    )
    saved.write_text(before)

    assert cli.json("import", "new.json", "--update")["orphaned"] == []

    assert list(cli.project.rglob("*.request.yaml")) == [saved]
    assert saved.read_text() == before.replace("path: /pets/{id}", "path: /pets/{petId}") != before


def test_a_workflow_with_a_renamed_path_variable_is_named_and_sends_nothing(cli, serve):
    seen = []

    def done(environ, start_response):
        seen.append(environ["PATH_INFO"])
        start_response("200 OK", [])
        return []

    cli.write({"old.json": pets(), "new.json": pets("/pets/{toy}/toys/{id}")})
    cli.json("import", "old.json")
    cli.json("env", "set", "local", "--endpoint", f"Shop={serve.wsgi(done)}")
    step = json.dumps({"command": "Shop/getToy", "arguments": {"path": {"id": 1, "toy": "ball"}}})
    for _ in range(2):
        assert cli("workflow", "record", "play", "-e", "local", stdin=step).code == 0
    cli.json("workflow", "compile", "play")

    updated = cli.json("import", "new.json", "--update")

    assert updated["affected"] == {"requests": [], "sequences": [], "workflows": ["play"]}
    assert cli("workflow", "run", "play", "-e", "local").error_code == "operation-not-found"
    assert seen == ["/pets/1/toys/ball"] * 2
