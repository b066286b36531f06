"""Contracts in many files, with defects, and of other kinds."""

import json
import shutil

import pytest

from tests.plugins.soap.contracts import go, schema, wsdl

INT = '<xs:element name="a" type="xs:int"/>'


def holding(name, content):
    return f'<xs:complexType name="{name}"><xs:sequence>{content}</xs:sequence></xs:complexType>'


def test_files_are_found_beside_their_referrers_and_never_needed_again(shop, cli, tmp_path):
    other = '<xs:import namespace="urn:o" schemaLocation="{}"/>'
    cli.write(
        {
            "xsd/one.xsd": schema(
                '<xs:include schemaLocation="deep/adopted.xsd"/>'
                + holding("One", '<xs:element name="size" type="o:Size"/>'),
                "urn:o",
            ),
            "xsd/deep/adopted.xsd": schema(
                """<xs:include schemaLocation="../one.xsd"/>
                <xs:simpleType name="Size"><xs:restriction base="Count"/></xs:simpleType>
                <xs:simpleType name="Count"><xs:restriction base="xs:byte"/></xs:simpleType>""",
                None,
            ),
            "xsd/two part.xsd": '<!DOCTYPE s [<!ENTITY n "Two">]>'
            + schema(holding("&n;", INT), "urn:o"),
        }
    )
    fields = '<xs:element name="one" type="o:One"/><xs:element name="two" type="o:Two"/>'
    imports = other.format("xsd/one.xsd") + other.format("xsd\\two part.xsd")
    assert shop.publish(imports + go(fields))["problems"] == []
    shutil.rmtree(cli.project / "xsd")
    shutil.rmtree(tmp_path / "_cache")
    shop.echoes({"one": {"size": 1}, "two": {"a": 2}})
    shop.refusal({"one": {"size": 300}, "two": {"a": 2}})


def test_a_redefinition_builds_on_what_it_replaces(shop, cli):
    cli.write(
        {"old.xsd": schema(holding("Item", INT) + go('<xs:element name="i" type="t:Item"/>'))}
    )
    shop.publish(
        """<xs:redefine schemaLocation="old.xsd"><xs:complexType name="Item"><xs:complexContent>
        <xs:extension base="t:Item"><xs:attribute name="new" type="xs:int"/></xs:extension>
        </xs:complexContent></xs:complexType></xs:redefine>"""
    )
    shop.echoes({"i": {"a": 1, "new": 2}})


def test_standard_schemas_need_no_network(shop):
    imports = """
        <xs:import namespace="http://www.w3.org/XML/1998/namespace"
            schemaLocation="http://www.w3.org/2001/xml.xsd"/>
        <xs:import namespace="http://www.w3.org/2005/08/addressing"
            schemaLocation="https://www.w3.org/2006/03/addressing/ws-addr.xsd"/>"""
    fields = """<xs:element ref="a:ReplyTo" xmlns:a="http://www.w3.org/2005/08/addressing"/>
        <xs:element name="text" type="enc:string"/>"""
    assert shop.publish(imports + go(fields, '<xs:attribute ref="xml:lang"/>'))["problems"] == []
    shop.echoes({"ReplyTo": {"Address": "urn:me"}, "text": "x", "lang": "de"})


def test_a_missing_file_and_its_types_are_problems_with_places(shop):
    imported = shop.publish(
        '<xs:import namespace="urn:o" schemaLocation="gone.xsd"/>\n'
        + go(INT + '<xs:element name="lost" type="o:Lost"/>')
    )
    missing, undefined = imported["problems"]
    assert (missing["code"], undefined["code"]) == ("missing-document", "undefined-reference")
    assert "gone.xsd" in missing["message"]
    assert undefined["where"].endswith("shop.wsdl:6")
    shop.echoes({"a": 1, "lost": "anything"})


def test_a_reference_with_the_wrong_prefix_finds_its_namesake(shop):
    imported = shop.publish(go('<xs:element name="a" type="int"/>'))
    assert "is used in its place" in imported["problems"][0]["message"]
    shop.echoes({"a": 1})


def test_definitions_made_from_themselves_end(shop):
    imported = shop.publish(
        """<xs:simpleType name="A"><xs:restriction base="t:A"/></xs:simpleType>
        <xs:group name="G"><xs:sequence><xs:element name="a" type="t:A"/><xs:group ref="t:G"/>
        </xs:sequence></xs:group>"""
        + go('<xs:group ref="t:G"/>')
    )
    assert [problem["code"] for problem in imported["problems"]] == ["invalid-schema"]
    shop.echoes({"a": "x"})


def test_groups_that_multiply_are_refused(cli):
    groups = "".join(
        f'<xs:group name="G{n}"><xs:sequence>{f"<xs:group ref={chr(34)}t:G{n + 1}{chr(34)}/>" * 9}'
        "</xs:sequence></xs:group>"
        for n in range(30)
    )
    last = f'<xs:group name="G30"><xs:sequence>{INT}</xs:sequence></xs:group>'
    cli.write({"a.wsdl": wsdl(schema(groups + last + go('<xs:group ref="t:G0"/>')))})
    assert cli("import", "a.wsdl").error_code == "too-large"


def test_an_external_entity_is_never_read(cli):
    doctype = '<!DOCTYPE definitions [<!ENTITY note SYSTEM "note.txt">]>'
    text = wsdl(schema(go(INT)), more="<documentation>&note;</documentation>")
    cli.write({"note.txt": "private", "a.wsdl": doctype + text})
    ran = cli("import", "a.wsdl")
    assert ran.error_code == "invalid-xml"
    assert "private" not in ran.err + ran.out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1"])
def test_a_contract_is_read_in_the_encoding_it_was_saved_in(cli, encoding):
    declaration = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>\r\n'
    text = declaration + wsdl(schema(go('<xs:element name="größe" type="xs:int"/>')))
    cli.write({"a.wsdl": text.encode(encoding)})
    cli.json("import", "a.wsdl")
    assert ":größe>1<" in cli.json("generate", "Shop/Go")["body"]


@pytest.mark.parametrize(
    ("content", "code", "words"),
    [
        ('<description xmlns="http://www.w3.org/ns/wsdl"/>', "unsupported-format", "WSDL 2.0"),
        (wsdl("")[:-20], "invalid-xml", "line"),
        ("<html><body>Log in</body></html>", "unknown-format", "web page"),
        (
            '<definitions xmlns="http://schemas.xmlsoap.org/wsdl/">'
            '<import location="rest.wsdl"/></definitions>',
            "missing-document",
            "rest.wsdl",
        ),
    ],
    ids=["wsdl-2", "cut-short", "web-page", "nothing-but-a-missing-import"],
)
def test_what_cannot_be_imported_is_refused_with_its_cause(cli, content, code, words):
    cli.write({"a.wsdl": content})
    ran = cli("import", "a.wsdl")
    assert (ran.code, ran.error_code) == (2, code)
    assert words in ran.err
    assert not (cli.project / "interfaces").exists()


def test_a_second_binding_has_its_own_row_and_port_but_no_tool(shop, cli):
    second = f"""<binding name="Shop12" type="t:Shop"
          xmlns:s12="http://schemas.xmlsoap.org/wsdl/soap12/"><s12:binding/>
        <operation name="Go"><input><s12:body/></input><output><s12:body/></output></operation>
      </binding>
      <binding name="Plain" type="t:Shop"><operation name="Go"/></binding>
      <service name="Other"><port name="New" binding="t:Shop12">
        <address xmlns="http://schemas.xmlsoap.org/wsdl/soap12/" location="{shop.url}/new"/>
      </port></service></definitions>"""
    cli.write({"a.wsdl": wsdl(schema(go(INT)), shop.url).replace("</definitions>", second)})
    cli.json("import", "a.wsdl")
    rows = cli.json("operations")["operations"]
    assert [(row["ref"], row["binding"], row.get("tool")) for row in rows] == [
        ("Shop/Go", "ShopSoap", "shop_go"),
        ("Shop/Go-2", "Shop12", None),
    ]
    assert cli.json("call", "Shop/Go-2", "--args", {"a": 1})["result"] == {"a": 1}
    assert shop.requests[-1][2] == "/new"


def test_a_wsdl_without_a_service_takes_its_address_from_an_environment(shop, cli):
    cli.write({"orders.wsdl": wsdl(schema(go(INT))).partition("<service")[0] + "</definitions>"})
    cli.json("import", "orders.wsdl")
    assert cli("call", "orders/Go", "--args", {"a": 1}).error_code == "no-endpoint"
    cli.json("env", "set", "test", "--endpoint", f"orders={shop.url}")
    assert cli.json("call", "orders/Go", "--args", {"a": 1}, "-e", "test")["ok"]


def test_a_policy_switches_addressing_on(shop):
    policy = """<p:Policy xmlns:p="http://www.w3.org/ns/ws-policy" xml:id="needs"><p:All>
        <Addressing xmlns="http://www.w3.org/2007/05/addressing/metadata"/></p:All></p:Policy>"""
    reference = '<PolicyReference xmlns="http://www.w3.org/ns/ws-policy" URI="#needs"/>'
    shop.publish(go(INT), more=policy, in_binding=reference, action="")
    shop.echoes({"a": 1})
    assert shop.sent.getroottree().findtext(".//{*}Action") == "urn:t:Shop:GoRequest"


@pytest.mark.parametrize("namespace", ["My Service", "http://пример.example/Заказ"])
def test_a_namespace_need_not_be_a_uri(shop, cli, namespace):
    text = wsdl(schema(go('<xs:element name="Код" type="xs:date"/>')), shop.url)
    cli.write({"a.wsdl": text.replace("urn:t", namespace).encode()})
    cli.json("import", "a.wsdl")
    shop.echoes({"Код": "2030-01-01"})
    shop.refusal({"Код": "soon"})


def test_documentation_reaches_the_schema(shop, cli):
    note = "<xs:annotation><xs:documentation> How\n many. </xs:documentation></xs:annotation>"
    shop.publish(go(f'<xs:element name="a" type="xs:int">{note}</xs:element>'))
    shown = json.loads(cli("call", "Shop/Go", "--schema").out)
    assert shown["properties"]["a"]["description"] == "How many."


def test_an_extension_does_not_hide_a_binding_of_its_name(shop, cli):
    shop.publish(go(""), more='<o:binding name="ShopSoap"/>')
    assert [row["ref"] for row in cli.json("operations")["operations"]] == ["Shop/Go"]


def test_the_types_of_the_security_standards_are_known(shop):
    bound = 'xmlns:ds="http://www.w3.org/2000/09/xmldsig#"'
    content = f"""<xs:element {bound} name="value" type="ds:SignatureValueType"/>
        <xs:element {bound} ref="ds:DigestMethod"/>"""
    assert shop.publish(go(content))["problems"] == []
    shop.echoes({"value": "AAH/", "DigestMethod": {"{}Algorithm": "urn:sha"}})
