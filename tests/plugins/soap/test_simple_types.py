"""Values, their lexical forms and their facets."""

import json
import re

import pytest
from lxml import etree

from tests.plugins.soap.contracts import envelope, go, schema
from wirebench_soap.xsd.builtins import TYPES


def restricted(base, facets):
    inner = "".join(f'<xs:{facet} value="{value}"/>' for facet, value in facets)
    return (
        f'<xs:simpleType><xs:restriction base="xs:{base}">{inner}</xs:restriction></xs:simpleType>'
    )


def value_of(simple_type):
    return go(f'<xs:element name="v">{simple_type}</xs:element>')


def assert_sample_is_valid(cli, content):
    body = etree.fromstring(cli.json("generate", "Shop/Go", "--optional", "all")["body"])[0][0]
    etree.XMLSchema(etree.fromstring(schema(content))).assertValid(body)


@pytest.mark.parametrize(
    ("base", "facets", "good", "bad"),
    [
        ("string", [("enumeration", "a"), ("enumeration", "b")], "b", "c"),
        ("int", [("enumeration", "+1"), ("enumeration", "2")], 1, 3),
        ("int", [("minExclusive", "5"), ("maxInclusive", "7")], 7, 5),
        ("decimal", [("totalDigits", "3"), ("fractionDigits", "2")], 9.99, 12.34),
        ("string", [("length", "3")], "abc", "ab"),
        ("string", [("pattern", "[A-Z-[AEIOU]]{2}\\d"), ("pattern", "\\i\\c*!")], "BC1", "AB1"),
        ("string", [("pattern", "\\w+ \\$\\p{IsBasicLatin}")], "Zoë $5", "a_b $5"),
        ("int", [("pattern", "\\d{3}")], "007", 7),
        ("hexBinary", [("length", "3")], "00FF10", "00FF"),
        ("base64Binary", [("length", "4")], "AAAAAA==", "AAAAAAA="),
        ("date", [("minInclusive", "2030-01-01")], "2031-01-01", "2029-12-31"),
        ("dateTime", [("pattern", ".+\\.\\d{3}Z")], "2030-01-01T00:00:00.000Z", "x.000Z"),
        ("boolean", [("pattern", "[01]")], True, 2),
    ],
)
def test_facets_are_enforced_and_sampled(shop, cli, base, facets, good, bad):
    content = value_of(restricted(base, facets))
    assert shop.publish(content)["problems"] == []
    shop.echoes({"v": good})
    assert "/v" in shop.refusal({"v": bad})
    assert_sample_is_valid(cli, content)


def test_facets_are_in_the_schema_through_a_chain_of_restrictions(shop, cli):
    base = restricted("int", [("minInclusive", "1"), ("maxInclusive", "99")])
    derived = '<xs:restriction base="t:Base"><xs:maxInclusive value="9"/></xs:restriction>'
    shop.publish(
        base.replace("<xs:simpleType>", '<xs:simpleType name="Base">')
        + value_of(f"<xs:simpleType>{derived}</xs:simpleType>")
    )
    shown = json.loads(cli("call", "Shop/Go", "--schema").out)
    assert shown["properties"]["v"] == {"type": "integer", "minimum": 1, "maximum": 9}


def test_every_built_in_type_has_a_valid_sample_whatever_its_field_is_called(shop, cli):
    needs_a_dtd = ("ENTITY", "ENTITIES", "NOTATION", "Array")
    kinds = [kind for name in TYPES if (kind := name.rpartition("}")[2]) not in needs_a_dtd]
    fields = "".join(
        f'<xs:element name="{kind}_{word}" type="xs:{kind}"/>'
        for kind in kinds
        for word in ("id", "url", "date", "phone")
    )
    identified = '<xs:complexType><xs:attribute name="id" type="xs:ID"/></xs:complexType>'
    content = go(
        f'{fields}<xs:element name="x" minOccurs="2" maxOccurs="2">{identified}</xs:element>'
    )
    shop.publish(content)
    assert_sample_is_valid(cli, content)


def test_numbers_are_exact_and_in_the_forms_of_xml_schema(shop, cli):
    kinds = {"d": "decimal", "n": "integer", "f": "double", "b": "boolean"}
    shop.publish(
        go(
            "".join(
                f'<xs:element name="{k}" type="xs:{v}" maxOccurs="9"/>' for k, v in kinds.items()
            )
        )
    )
    exact = "0.1000000000000000000000001"
    arguments = f"""{{"d": [1e-7, 1E3, "{exact}"], "n": [1e2, 9007199254740993],
        "f": ["-INF", 1.5], "b": [true]}}"""
    result = shop.call(arguments)["result"]
    texts = ["0.0000001", "1000", exact, "100", "9007199254740993", "-INF", "1.5", "true"]
    assert [node.text for node in shop.sent] == texts
    assert (result["d"][2], result["n"][1]) == (exact, "9007199254740993")

    shop.answer(
        envelope("""<t:Go><t:d> +.50 </t:d><t:n>007</t:n><t:f>1E2</t:f><t:f>NaN</t:f>
        <t:b>0</t:b><t:b>1</t:b></t:Go>""")
    )
    called = shop.call(arguments)
    assert called["result"] == {"d": [0.5], "n": [7], "f": [100, "NaN"], "b": [False, True]}
    assert called["notes"] == []
    shop.refusal('{"d": [1e999999], "n": [1], "f": [1], "b": [true]}')


def test_lists_unions_and_qualified_names(shop):
    limit = restricted("string", [("enumeration", "none")])
    shop.publish(
        go(f"""<xs:element name="list">
          <xs:simpleType><xs:list itemType="xs:int"/></xs:simpleType></xs:element>
        <xs:element name="limit" maxOccurs="2"><xs:simpleType>
          <xs:union memberTypes="xs:int">{limit}</xs:union></xs:simpleType></xs:element>
        <xs:element name="code" type="xs:QName"/>""")
    )
    shop.echoes({"list": [1, 2], "limit": [5, "none"], "code": "{urn:codes}Late"})
    assert shop.sent[0].text == "1 2"
    shop.refusal({"list": [], "limit": ["some"], "code": "x"})


def test_text_stays_text(shop):
    shop.publish(go('<xs:element name="v" type="xs:string"/>'))
    shop.echoes({"v": "  </v>&amp; ]]> \r\n\t 日本 😀 "})
    assert "U+0001" in shop.refusal({"v": "\x01"})


def test_a_date_is_judged_by_the_xsd(shop):
    shop.publish(go('<xs:element name="when" type="xs:dateTime"/>'))
    shop.echoes({"when": "2030-01-31T09:30:00"})
    assert "/Envelope/Body/Go/when" in shop.refusal({"when": "2030-02-31T09:30:00"})


@pytest.mark.parametrize("pattern", ["(?=.*x)\\w+", "\\bword", "[a-z]+?x(", "^[a-z]+$"])
def test_a_pattern_in_another_dialect_is_a_problem_that_stops_nothing(shop, pattern):
    (problem,) = shop.publish(value_of(restricted("string", [("pattern", pattern)])))["problems"]
    assert problem["code"] == "foreign-pattern"
    assert "shop.wsdl:" in problem["where"]
    shop.echoes({"v": "word"})


@pytest.mark.parametrize(
    ("base", "facets"),
    [
        ("date", [("maxExclusive", "2000-01-01")]),
        ("date", [("minExclusive", "0001-01-01")]),
        ("dateTime", [("minExclusive", "2030-01-01T00:00:00Z"), ("pattern", ".*Z")]),
        ("dateTime", [("pattern", ".+\\.\\d{6}[+-].+")]),
        ("time", [("minExclusive", "12:00:00"), ("maxExclusive", "12:01:00")]),
        ("gYear", [("minExclusive", "2032")]),
        ("gYearMonth", [("minExclusive", "2030-12")]),
        ("duration", [("minExclusive", "P2Y")]),
        ("duration", [("maxExclusive", "PT1M")]),
        ("decimal", [("pattern", "\\d{2}\\.\\d{3}"), ("maxInclusive", "10")]),
        ("boolean", [("pattern", "true")]),
        ("boolean", [("pattern", "[a-z]+")]),
        ("float", [("enumeration", "INF")]),
        ("string", [("enumeration", "aa"), ("enumeration", "bb"), ("pattern", "b.")]),
    ],
)
def test_a_sample_keeps_to_facets_that_json_schema_cannot_state(shop, cli, base, facets):
    content = value_of(restricted(base, facets))
    shop.publish(content)
    assert_sample_is_valid(cli, content)


@pytest.mark.parametrize(
    ("first", "second", "values"),
    [
        (restricted("string", [("pattern", "\\d{5}")]), restricted("int", []), ["01234", 12]),
        (restricted("int", [("maxInclusive", "5")]), restricted("string", []), [5, "500", "005"]),
        (restricted("string", [("maxLength", "0")]), restricted("int", []), ["", 5]),
        (restricted("decimal", []), restricted("string", []), [1.5, "12E45"]),
        (restricted("date", []), restricted("int", []), ["2030-01-01", 5]),
    ],
    ids=["pattern", "bound", "length", "exponent", "date"],
)
def test_a_unions_value_is_read_as_the_member_that_allows_it(shop, first, second, values):
    union = f"<xs:simpleType><xs:union>{first}{second}</xs:union></xs:simpleType>"
    shop.publish(go(f'<xs:element name="v" maxOccurs="9">{union}</xs:element>'))
    shop.echoes({"v": values})


def test_an_empty_element_has_its_default_unless_it_is_text(shop):
    shop.publish(
        go("""<xs:element name="n" type="xs:int" default="5"/>
        <xs:element name="s" type="xs:string" default="x"/>
        <xs:element name="f" fixed="1.0"/>""")
    )
    shop.refusal({"n": 1, "s": "", "f": "2.0"})
    shop.answer(envelope("<t:Go><t:n/><t:s/><t:f/></t:Go>"))
    shop.echoes({"n": 5, "s": "", "f": "1.0"})


def test_a_fixed_qualified_name_keeps_its_namespace(shop, cli):
    content = go("", '<xs:attribute name="kind" type="xs:QName" fixed="o:Rush" use="required"/>')
    shop.publish(content)
    shop.echoes({"kind": "{urn:o}Rush"})
    shop.refusal({"kind": "Rush"})


def test_any_simple_type_keeps_the_type_that_it_names(shop):
    shop.publish(go('<xs:element name="v" type="xs:anySimpleType" maxOccurs="9"/>'))
    shop.echoes({"v": ["5", 5, {"_type": "date", "_value": "2030-01-01"}]})


def test_a_file_name_does_not_pass_for_base64(shop):
    shop.publish(go('<xs:element name="v" type="xs:base64Binary"/>'))
    assert "/v" in shop.refusal({"v": "scan1.pdf"})


@pytest.mark.parametrize(
    ("base", "pattern"),
    [
        ('<xs:list itemType="xs:int"/>', r"\d{3} \d{2}"),
        ('<xs:list itemType="xs:date"/>', r"\S+ \S+ \S+"),
        ('<xs:list itemType="xs:token"/>', "[A-Z]{2}( [A-Z]{2})+"),
        ('<xs:union memberTypes="xs:int xs:token"/>', "[A-Z]{3}"),
        ('<xs:union memberTypes="xs:int xs:boolean"/>', r"\d{5}"),
        ('<xs:union memberTypes="xs:int xs:date"/>', ".+-.+"),
    ],
)
def test_a_sample_of_a_list_or_union_matches_its_pattern(shop, cli, base, pattern):
    shop.publish(
        go(f"""<xs:element name="v"><xs:simpleType><xs:restriction>
        <xs:simpleType>{base}</xs:simpleType><xs:pattern value="{pattern}"/>
        </xs:restriction></xs:simpleType></xs:element>""")
    )
    generated = cli.json("generate", "Shop/Go")
    assert re.fullmatch(pattern, re.search(r":v>([^<]*)<", generated["body"])[1])
    assert generated["problems"] == []
