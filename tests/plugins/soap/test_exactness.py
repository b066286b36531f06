"""`validate` refuses what XML Schema refuses, and says so where it cannot tell."""

import pytest
from lxml import etree

from tests.plugins.soap.contracts import ENCODING, envelope, go, schema
from tests.plugins.soap.original_schemas import OriginalSchemas

PAIRS = go("""<xs:sequence maxOccurs="2">
    <xs:element name="a" type="xs:int" minOccurs="2" maxOccurs="2"/></xs:sequence>""")
ABSTRACT = '<xs:complexType name="T" abstract="true"/>' + go(
    '<xs:element name="v" type="t:T" minOccurs="0"/>'
)
HEAD = '<xs:element name="head" type="xs:int" abstract="true"/>'
KEYS = """<xs:element name="Go"><xs:complexType><xs:sequence>
      <xs:element name="set" maxOccurs="2"><xs:complexType><xs:sequence>
        <xs:element name="id" type="xs:int" maxOccurs="9"/></xs:sequence></xs:complexType>
        <xs:key name="Id"><xs:selector xpath="t:id"/><xs:field xpath="."/></xs:key></xs:element>
      <xs:element name="use"><xs:simpleType><xs:restriction base="xs:int"/></xs:simpleType>
      </xs:element></xs:sequence></xs:complexType>
    <xs:keyref name="Use" refer="t:Id"><xs:selector xpath="t:use"/><xs:field xpath="."/></xs:keyref>
    </xs:element>"""
SET = "<t:set><t:id>1</t:id><t:id>2</t:id></t:set>"
BLOCKED = """<xs:complexType name="Base"/>
    <xs:complexType name="More"><xs:complexContent><xs:extension base="t:Base"/>
    </xs:complexContent></xs:complexType>
    <xs:element name="head" type="t:Base" block="extension"/>
    <xs:element name="same" substitutionGroup="t:head"/>
    <xs:element name="more" type="t:More" substitutionGroup="t:head"/>
    """ + go('<xs:element ref="t:head"/>')
PROHIBITED = """<xs:import namespace="urn:o"/>
    <xs:complexType name="Base"><xs:attribute ref="o:mark"/></xs:complexType>
    <xs:complexType name="Less"><xs:complexContent><xs:restriction base="t:Base">
      <xs:attribute ref="o:mark" use="prohibited"/></xs:restriction></xs:complexContent>
    </xs:complexType>""" + go('<xs:element name="v" type="t:Base"/>')
OTHER = schema('<xs:attribute name="mark" type="xs:int"/>', "urn:o")
A = "<t:a>1</t:a>"

CASES = {
    "a gap in the counts": (PAIRS, A * 4, A * 3),
    "an abstract type": (ABSTRACT, "", "<t:v/>"),
    "an abstract element under a lax wildcard": (
        HEAD + go('<xs:any processContents="lax"/>'),
        "<t:other/>",
        "<t:head>1</t:head>",
    ),
    "an abstract element with no substitute": (
        HEAD + '<xs:element name="a"/>' + go('<xs:element ref="t:head"/>'),
        None,
        A,
    ),
    "a dangling keyref": (KEYS, SET + "<t:use>02</t:use>", SET + "<t:use>3</t:use>"),
    "a keyref with two keys": (KEYS, None, SET * 2 + "<t:use>1</t:use>"),
    "a blocked substitute": (BLOCKED, "<t:same/>", "<t:more/>"),
    "a fixed QName": (
        go("", '<xs:attribute name="k" type="xs:QName" fixed="t:a"/>').replace("Go", "v")
        + go('<xs:element ref="t:v"/>'),
        '<t:v xmlns:p="urn:t" k="p:a"/>',
        '<t:v k="o:a"/>',
    ),
    "a prohibited attribute": (
        PROHIBITED,
        '<t:v o:mark="1"/>',
        '<t:v xsi:type="t:Less" o:mark="1"/>',
    ),
    "a very large count": (
        go('<xs:element name="a" maxOccurs="100000"/>'),
        A,
        "<t:a/>" * 100_001,
    ),
}


def validated(cli, content, *options):
    cli.write({"message.xml": envelope(f"<t:Go>{content}</t:Go>").encode()})
    return cli("validate", "message.xml", "--operation", "Shop/Go", *options)


@pytest.mark.parametrize("name", CASES)
def test_validate_agrees_with_libxml2_on_the_original_schemas(shop, cli, tmp_path, name):
    types, good, bad = CASES[name]
    shop.publish(schema(types) + OTHER)
    original = OriginalSchemas(cli.project / "shop.wsdl", tmp_path).validator
    for content, is_valid in ((good, True), (bad, False)):
        if content is not None:
            body = etree.fromstring(envelope(f"<t:Go>{content}</t:Go>"))[0][0]
            assert original.validate(body) is is_valid
            found = validated(cli, content, "--json").json
            assert (found["valid"], found["checked"]) == (is_valid, True), found


def test_a_call_keeps_to_the_gaps_in_the_counts(shop):
    shop.publish(PAIRS)
    shop.echoes({"a": [1, 2, 3, 4]})
    assert "counts" in shop.refusal({"a": [1, 2, 3]})


def test_a_sample_refers_to_a_key_of_an_inner_element(shop, cli):
    shop.publish(KEYS.replace('name="id" type="xs:int"', 'name="id" type="xs:int" fixed="7"'))
    made = cli.json("generate", "Shop/Go")
    assert (made["problems"], made["arguments"]["use"]) == ([], 7)


def restricted(facet):
    return f"""<xs:element name="a" minOccurs="0"><xs:simpleType>
        <xs:restriction base="xs:string">{facet}</xs:restriction></xs:simpleType></xs:element>"""


UNCHECKABLE = {
    "is not defined": '<xs:element name="a" type="t:Missing" minOccurs="0"/>',
    "dialect": restricted('<xs:pattern value="(?=1)1"/>'),
    "is no count": restricted('<xs:maxLength value="few"/>'),
    "without its bounds": restricted('<xs:minInclusive value="1"/>'),
    "group {urn:t}Missing": """<xs:element name="a" minOccurs="0">
        <xs:complexType mixed="true"><xs:group ref="t:Missing"/></xs:complexType></xs:element>""",
    "in different ways": """<xs:choice minOccurs="0">
        <xs:element name="a" type="xs:int"/><xs:element name="a" type="xs:date"/></xs:choice>
        <xs:element name="a" type="xs:time" minOccurs="0"/>""",
    "has no key": """<xs:element name="a" minOccurs="0"><xs:keyref name="R" refer="t:Missing">
        <xs:selector xpath="."/><xs:field xpath="."/></xs:keyref></xs:element>""",
}


@pytest.mark.parametrize("cause", UNCHECKABLE)
def test_a_message_that_meets_an_unchecked_rule_is_not_called_valid(shop, cli, cause):
    shop.publish(go(UNCHECKABLE[cause]))
    said = validated(cli, A).out
    assert (said.startswith("not checked:"), cause in said) == (True, True), said
    assert validated(cli, "").out.startswith("valid:")
    assert validated(cli, A + "<t:stray/>").out.split(":")[0] != "valid"


def test_the_schema_assertion_errors_on_what_it_could_not_check(shop, cli):
    shop.publish(go(UNCHECKABLE["is not defined"]))
    shop.answer(envelope(f"<t:Go>{A}</t:Go>"))
    (file,) = cli.project.glob("interfaces/Shop/operations/Go/*.request.yaml")
    file.write_text(file.read_text() + "assertions: [{type: schema}]\n")
    ran = cli("send", "Shop/Go/Request 1")
    assert (ran.code, "Missing is not defined" in ran.out) == (3, True)


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ('<v href="#nothing"/>', "reference"),
        ("<v>" + '<a xsi:nil="true"/>' * 1500 + "<a>x</a></v>", "type"),
        ('<v><stray xsi:nil="true"/><a>x</a></v>', "content"),
    ],
    ids=["dangling href", "after many nils", "after a stray nil"],
)
def test_what_soap_encoding_excuses_hides_no_problem(shop, cli, content, code):
    shop.publish(
        """<xs:complexType name="T"><xs:sequence>
        <xs:element name="a" form="unqualified" type="xs:int" maxOccurs="unbounded"/>
        </xs:sequence></xs:complexType>""",
        parts='<part name="v" type="t:T"/>',
        style="rpc",
        bound=f'<soap:body use="encoded" namespace="urn:t" encodingStyle="{ENCODING}"/>',
    )
    assert code in [
        problem["code"] for problem in validated(cli, content, "--json").json["problems"]
    ]
