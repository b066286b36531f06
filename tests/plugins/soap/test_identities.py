"""`xs:unique`, `xs:key` and `xs:keyref` in samples, mocks and calls."""

import pytest
import requests
from lxml import etree

from tests.plugins.soap.contracts import envelope, go, schema
from tests.support.mocks import in_this_process

ITEM = """<xs:complexType name="Item"><xs:sequence>
    <xs:element name="id" type="xs:int" minOccurs="0" nillable="true"/>
    <xs:element name="day" type="xs:date"/></xs:sequence>
    <xs:attribute name="code"><xs:simpleType><xs:restriction base="xs:string">
      <xs:pattern value="[A-Z]{3}"/></xs:restriction></xs:simpleType></xs:attribute>
    <xs:attribute name="site" default="x"/><xs:attribute name="kind" fixed="k"/></xs:complexType>"""
CONTENT = """<xs:element name="item" type="t:Item" minOccurs="3" maxOccurs="9"/>
    <xs:element name="spare" type="t:Item" minOccurs="0"/>
    <xs:element name="use" type="xs:string"/>"""


def constraint(kind, selector, *fields, more='name="K"'):
    paths = "".join(f'<xs:field xpath="{each}"/>' for each in fields)
    return f'<xs:{kind} {more}><xs:selector xpath="{selector}"/>{paths}</xs:{kind}>'


def constrained(constraints):
    return schema(ITEM + go(CONTENT).removesuffix("</xs:element>") + constraints + "</xs:element>")


CONSTRAINTS = {
    "a child": constraint("unique", "t:item | t:spare", "t:day"),
    "itself": constraint("unique", ".//t:day", "."),
    "a default": constraint("unique", "t:item", "attribute::site"),
    "a fixed part": constraint("key", "t:item", "@kind", "t:day"),
    "an optional attribute": constraint("key", "t:item", "@code"),
    "a reference": constraint("key", "t:item", "@code")
    + constraint("keyref", "t:use", ".", more='name="R" refer="t:K"'),
}


@pytest.mark.parametrize("optional", ["required", "all"])
@pytest.mark.parametrize("name", CONSTRAINTS)
def test_a_sample_keeps_the_constraints_and_can_be_called(shop, cli, name, optional):
    types = constrained(CONSTRAINTS[name])
    shop.publish(types)
    made = cli.json("generate", "Shop/Go", "--optional", optional)
    assert made["problems"] == []
    shop.echoes(made["arguments"])
    etree.XMLSchema(etree.fromstring(types)).assertValid(shop.sent)


@pytest.mark.parametrize("kind", ["base64Binary", "QName", "NMTOKENS", "gYear", "duration"])
def test_values_that_are_made_to_differ_keep_their_type(shop, cli, kind):
    shop.publish(constrained(CONSTRAINTS["a child"]).replace("xs:date", f"xs:{kind}"))
    assert cli.json("generate", "Shop/Go")["problems"] == []


def test_a_mock_takes_the_sample_and_its_reply_keeps_the_constraints(shop, cli):
    types = constrained(CONSTRAINTS["a reference"])
    shop.publish(types)
    with in_this_process(cli.project) as urls:
        reply = requests.post(urls["Shop"], cli.json("generate", "Shop/Go")["body"], timeout=30)
    assert reply.status_code == 200
    etree.XMLSchema(etree.fromstring(types)).assertValid(etree.fromstring(reply.content)[0][0])


def test_a_key_gets_its_optional_child_in_its_place(shop, cli):
    shop.publish(constrained(constraint("key", "t:item", "t:id")))
    made = cli.json("generate", "Shop/Go")
    assert [item["id"] for item in made["arguments"]["item"]] == [1, 2, 3]
    assert made["problems"] == []


def test_a_nil_field_takes_no_part_in_a_unique(shop):
    shop.publish(constrained(constraint("unique", "t:item", "t:id")))
    items = [{"id": each, "day": "2030-01-01"} for each in (None, None, 1)]
    shop.echoes({"item": items, "use": "x"})
    assert "Duplicate" in shop.refusal({"item": [*items, items[-1]], "use": "x"})


@pytest.mark.parametrize("count", [1_500, 12_000])
def test_a_fault_is_found_after_any_number_of_nil_fields(shop, cli, count):
    types = constrained(constraint("unique", "t:item", "t:id"))
    shop.publish(types.replace('maxOccurs="9"', 'maxOccurs="unbounded"'))
    item = '<t:item><t:id xsi:nil="true"/><t:day>{}</t:day></t:item>'
    items = item.format("2030-01-01") * count + item.format("soon")
    cli.write({"message.xml": envelope(f"<t:Go>{items}<t:use/></t:Go>").encode()})
    checked = cli.json("validate", "message.xml", "--operation", "Shop/Go", code=1)
    assert [each["code"] for each in checked["problems"]] == ["type"]


@pytest.mark.parametrize("selector", ["unbound:item", "//t:item[1]", ""])
def test_a_constraint_with_a_faulty_path_is_reported_as_not_checked(shop, cli, selector):
    shop.publish(constrained(constraint("unique", selector, "t:day")))
    made = cli.json("generate", "Shop/Go")
    cli.write({"message.xml": made["body"].encode()})
    checked = cli.json("validate", "message.xml", "--operation", "Shop/Go", code=3)
    assert (checked["problems"], checked["checked"]) == ([], False)
    assert checked["notes"][0].startswith("The unique K is not checked")
