"""A valid reply is read without a note, and its result is sent again with the same meaning."""

import pytest
from lxml import etree

from tests.plugins.soap.contracts import XSD, envelope, go, schema, wsdl
from tests.plugins.soap.envelopes import XSI_TYPE, meaning
from tests.plugins.soap.test_simple_types import restricted

SKIP = '<xs:any processContents="skip" {}/>'.format
NUMBER = '<xs:element name="n" type="xs:int" {}/>'.format
MARK = '<xs:element name="mark" type="xs:string"/>'
OPTIONAL, MANY = 'minOccurs="0"', 'minOccurs="0" maxOccurs="unbounded"'
TYPES = """<xs:complexType name="Mass"><xs:simpleContent><xs:extension base="xs:int">
    <xs:attribute name="unit" type="xs:string"/></xs:extension></xs:simpleContent></xs:complexType>
    <xs:simpleType name="Code"><xs:restriction base="xs:token"/></xs:simpleType>
    <xs:simpleType name="Either"><xs:union memberTypes="xs:int xs:string"/></xs:simpleType>"""


def publish(shop, content, attributes=""):
    holder = f"<xs:complexType><xs:sequence>{content}</xs:sequence>{attributes}</xs:complexType>"
    element = f'<xs:element name="r" minOccurs="0">{holder}</xs:element>'
    assert shop.publish(TYPES + go(element))["problems"] == []


def echoed(shop, content, attributes=""):
    """The result for a reply, and the element that is sent for that result."""
    shop.answer(envelope(f"<t:Go><t:r {attributes}>{content}</t:r></t:Go>"))
    called = shop.call()
    assert called["notes"] == []
    shop.call(called["result"])
    return called["result"]["r"], shop.sent[0]


def narrowed(inner, facet, value):
    return f"""<xs:simpleType><xs:restriction><xs:simpleType>{inner}</xs:simpleType>
        <xs:{facet} value="{value}"/></xs:restriction></xs:simpleType>"""


def holding(simple_type, more=""):
    return f'<xs:element name="v" {more}>{simple_type}</xs:element>'


@pytest.mark.parametrize(
    ("model", "children", "declared"),
    [
        (SKIP("") + NUMBER(""), "n=text n=1", {"n": 1}),
        (SKIP("") + NUMBER(MANY), "n=1 n=2 n=3", {"n": [2, 3]}),
        (SKIP("") + NUMBER(OPTIONAL), "n=1", {}),
        (NUMBER('maxOccurs="2" minOccurs="2"') + SKIP(MANY), "n=1 n=2 n=3", {"n": [1, 2]}),
        (NUMBER(MANY) + MARK + SKIP(MANY), "n=1 mark=m n=2", {"n": [1], "mark": "m"}),
        (NUMBER(OPTIONAL) + MARK + SKIP(MANY), "mark=m n=x", {"mark": "m"}),
        (SKIP(MANY) + NUMBER(OPTIONAL), "other=x n=1", {"n": 1}),
        (SKIP('minOccurs="2" maxOccurs="2"') + SKIP(""), "a=1 b=2 c=3", {}),
        (
            NUMBER('minOccurs="2" maxOccurs="2"') + NUMBER(""),
            "n=1 n=2 n=3",
            {"n": [1, 2], "n_2": 3},
        ),
    ],
)
def test_an_element_goes_to_the_particle_that_its_position_says(shop, model, children, declared):
    publish(shop, model)
    pairs = [tuple(child.split("=")) for child in children.split()]
    result, sent = echoed(shop, "".join(f"<t:{name}>{text}</t:{name}>" for name, text in pairs))
    assert {key: result[key] for key in result if not key.startswith("_any")} == declared
    assert [(etree.QName(node).localname, node.text) for node in sent] == pairs


@pytest.mark.parametrize(
    ("declared", "named", "text", "read"),
    [
        ("xs:anyType", "xs:decimal", "7", {"_type": "decimal", "_value": 7}),
        ("xs:anyType", "xs:decimal", "7.5", 7.5),
        ("xs:anyType", "xs:long", str(2**60), {"_type": "long", "_value": str(2**60)}),
        ("xs:decimal", "xs:short", "7", {"_type": "short", "_value": 7}),
        ("xs:string", "t:Code", "A", {"_type": "Code", "_value": "A"}),
        ("t:Either", "xs:string", "7", {"_type": "string", "_value": "7"}),
        ("xs:int", "t:Mass", "5", {"_type": "Mass", "_value": 5}),
    ],
)
def test_a_named_type_is_sent_again(shop, declared, named, text, read):
    publish(shop, f'<xs:element name="v" type="{declared}"/>')
    result, sent = echoed(shop, f'<t:v xsi:type="{named}">{text}</t:v>')
    prefix, local = named.split(":")
    assert result == {"v": read}
    assert meaning(sent[0])[1:3] == ({XSI_TYPE: ({"xs": XSD, "t": "urn:t"}[prefix], local)}, [text])


def test_a_type_that_extends_a_simple_one_has_its_attributes_and_is_checked(shop):
    publish(shop, '<xs:element name="v" type="xs:int"/>')
    shop.echoes({"r": {"v": {"_type": "Mass", "_value": 5, "unit": "kg"}}})
    for wrong in (
        {"_type": "Mass", "_value": "heavy"},
        {"_type": "date", "_value": "2030-01-01"},
        {"_type": "Unknown", "_value": 5},
        {"_type": "short", "_value": 5, "unit": "kg"},
        {"_value": 5},
    ):
        assert "/r/v" in shop.refusal({"r": {"v": wrong}})


@pytest.mark.parametrize("kind", ["anySimpleType", "string"])
def test_naming_the_declared_type_changes_nothing(shop, kind):
    publish(shop, f'<xs:element name="v" type="xs:{kind}"/>')
    assert echoed(shop, f'<t:v xsi:type="xs:{kind}">a</t:v>')[0] == {"v": "a"}


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (r"\d{2}", "४२", "4x"),
        (r"[\D]\D", "ab", "a४"),
        (r"\i\c", "\u2126\u212a", "1a"),
        (r"[\P{Ll}]+", "AB-]1", "Ab"),
        (r"[^\P{Lu}Q]+", "AÉ", "AQ"),
        (r"[\P{IsTamil}]", "a", "அ"),
        ("[a-z-[b-y-[m]]]+", "amz", "ab"),
        ("[^a-c-[x]]", "d", "x"),
        ("[a-z-[^a-c]]", "b", "d"),
        (r"\p{L}[\p{Lo} ]+", "中 한국", "a1"),
        (r"\P{L}", "1", "中"),
        (r"[\+-9]", ".", "a"),
        (r"[\s\S]+", "a\u00a0b", ""),
        (".", "\u2028", "\n"),
    ],
)
def test_a_character_class_has_what_xml_schema_says(shop, pattern, good, bad):
    publish(shop, holding(restricted("string", [("pattern", pattern)])))
    result, sent = echoed(shop, f"<t:v>{good}</t:v>")
    assert (result, sent[0].text) == ({"v": good}, good)
    shop.refusal({"r": {"v": bad}})
    shop.answer(envelope(f"<t:Go><t:r><t:v>{bad}</t:v></t:r></t:Go>"))
    assert "pattern" in shop.call()["notes"][0]


@pytest.mark.parametrize(
    "simple_type",
    [
        restricted("QName", [("maxLength", "6")]),
        restricted("QName", [("pattern", "[a-z0-9]+:[A-Z][a-z]+")]),
        restricted("QName", [("pattern", "o:.+")]),
        '<xs:simpleType><xs:union memberTypes="xs:int xs:QName"/></xs:simpleType>',
    ],
    ids=["length", "pattern", "prefix", "union"],
)
def test_the_facets_of_a_qualified_name_are_about_its_xml(shop, simple_type):
    publish(shop, holding(simple_type))
    result, sent = echoed(shop, "<t:v>o:Late</t:v>")
    prefix, local = sent[0].text.split(":")
    assert (result, sent[0].nsmap[prefix], local) == ({"v": "{urn:o}Late"}, "urn:o", "Late")


INTS = '<xs:list itemType="xs:int"/>'
FLAGS = '<xs:list itemType="xs:boolean"/>'
DAYS = '<xs:union memberTypes="xs:int xs:date"/>'
NOON = "2030-01-01T12:00:00Z"


@pytest.mark.parametrize(
    ("element", "text", "read", "written", "bad"),
    [
        (holding(narrowed(FLAGS, "pattern", "[01 ]+")), "0 1", [False, True], "0 1", "true"),
        (holding(narrowed(INTS, "pattern", r"\d\d \d\d")), "01 20", "01 20", "01 20", [1, 20]),
        (holding(narrowed(DAYS, "pattern", r"\d{3}")), "007", "007", "007", 7),
        (holding(narrowed(INTS, "enumeration", "2 3"), 'default="2 3"'), "", [2, 3], "2 3", []),
        (
            holding(narrowed(DAYS, "enumeration", "2030-01-01Z")),
            *("2030-01-01+00:00", "2030-01-01Z", "2030-01-01Z", "2030-01-02Z"),
        ),
        (
            holding(restricted("dateTime", [("enumeration", NOON)])),
            *("2030-01-01T12:00:00.0+00:00", NOON, NOON, "2030-01-01T12:00:00"),
        ),
        (holding(restricted("hexBinary", [("enumeration", "0A")])), "0a", "0A", "0A", "0B"),
        (holding("", 'type="xs:double" fixed="5e-1"'), "0.50", 0.5, "0.5", 0.6),
        (holding("", 'type="xs:boolean" fixed="1"'), "true", True, "true", False),
        (holding("", 'type="xs:duration" fixed="P1Y"'), "P12M", "P1Y", "P1Y", "P13M"),
    ],
    ids=range(10),
)
def test_a_value_may_be_spelt_in_any_way(shop, element, text, read, written, bad):
    publish(shop, element)
    result, sent = echoed(shop, f"<t:v>{text}</t:v>")
    assert (result, sent[0].text) == ({"v": read}, written)
    shop.refusal({"r": {"v": bad}})


def test_another_value_than_the_fixed_one_is_kept_and_noted(shop):
    publish(shop, holding("", 'type="xs:double" fixed="5e-1"'))
    shop.answer(envelope("<t:Go><t:r><t:v>0.51</t:v></t:r></t:Go>"))
    called = shop.call()
    assert called["result"] == {"r": {"v": 0.51}}
    assert "fixed" in called["notes"][0]


def test_an_empty_element_with_attributes_has_its_default(shop):
    publish(shop, '<xs:element name="v" type="t:Mass" default="3"/>')
    assert echoed(shop, '<t:v unit="g"/>')[0] == {"v": {"_value": 3, "unit": "g"}}


def test_an_attribute_may_have_a_name_in_any_script_and_a_fixed_value_in_any_form(shop):
    publish(shop, "", '<xs:attribute name="பெயர்" type="xs:hexBinary" fixed="0A"/>')
    result, sent = echoed(shop, "", 'பெயர்="0a"')
    assert result == dict(sent.attrib) == {"பெயர்": "0A"}


@pytest.mark.parametrize(
    "base", ['<xs:restriction base="xs:QName"/>', '<xs:union memberTypes="xs:int xs:QName"/>', INTS]
)
def test_a_pattern_that_only_the_xml_can_meet_still_counts_as_a_change(cli, base):
    for name, pattern in (("old", ".+"), ("new", ".{3}")):
        content = go(holding(narrowed(base, "pattern", pattern)))
        cli.write({f"{name}.wsdl": wsdl(schema(content)).encode()})
    changes = cli.json("diff-contract", "old.wsdl", "new.wsdl", "--fail-on", "none")["changes"]
    assert {change["kind"] for change in changes} == {"pattern-changed"}
