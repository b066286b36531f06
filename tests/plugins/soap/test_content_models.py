"""Elements, groups, inheritance and wildcards, through a service that echoes."""

import re

import pytest
from jsonschema import Draft202012Validator
from lxml import etree

from tests.plugins.soap.contracts import XSI, envelope, go, schema
from tests.plugins.soap.envelopes import meaning

A, B, C = (f'<xs:element name="{name}" type="xs:int"/>' for name in "abc")

PETS = """
<xs:complexType name="Thing" abstract="true">
  <xs:sequence><xs:element name="id" type="xs:int"/></xs:sequence>
  <xs:attribute name="tag" type="xs:string"/></xs:complexType>
<xs:complexType name="Pet"><xs:complexContent><xs:extension base="t:Thing">
  <xs:sequence><xs:element name="name" type="xs:string" minOccurs="0"/></xs:sequence>
</xs:extension></xs:complexContent></xs:complexType>
<xs:complexType name="Cat"><xs:complexContent><xs:extension base="t:Pet">
  <xs:sequence><xs:element name="lives" type="xs:byte"/></xs:sequence>
  <xs:attribute name="shy" type="xs:boolean"/>
</xs:extension></xs:complexContent></xs:complexType>
<xs:complexType name="Stray"><xs:complexContent><xs:restriction base="t:Pet">
  <xs:sequence><xs:element name="id" type="xs:int"/></xs:sequence>
</xs:restriction></xs:complexContent></xs:complexType>"""


def test_a_choice_takes_exactly_one_branch_in_schema_order(shop):
    shop.publish(go(f"<xs:choice>{A}<xs:sequence>{B}{C}</xs:sequence></xs:choice>"))
    shop.echoes({"c": 3, "b": 2})
    assert shop.sent_names == ["b", "c"]
    shop.echoes({"a": 1})
    shop.refusal({"a": 1, "b": 2, "c": 3})
    assert "c" in shop.refusal({"b": 2})
    shop.refusal({})


def test_branches_may_share_an_element(shop):
    optional = A.replace("/>", ' minOccurs="0"/>')
    branches = f"<xs:sequence>{A}{B}</xs:sequence><xs:sequence>{C}{B}{optional}</xs:sequence>"
    shop.publish(go(f"<xs:choice>{branches}</xs:choice>"))
    shop.echoes({"a": 1, "b": 2})
    shop.echoes({"a": 1, "b": 2, "c": 3})
    assert shop.sent_names == ["c", "b", "a"]


def test_an_optional_choice_is_left_out_of_a_required_sample(shop, cli):
    shop.publish(go(f'<xs:choice minOccurs="0">{A}{B}</xs:choice>'))
    assert "Go/>" in cli.json("generate", "Shop/Go")["body"]
    assert ":a>" in cli.json("generate", "Shop/Go", "--optional", "all")["body"]
    shop.refusal({"a": 1, "b": 2})


def test_a_repeated_choice_keeps_its_order(shop):
    choice = f'<xs:choice maxOccurs="unbounded">{A}<xs:sequence>{B}{C}</xs:sequence></xs:choice>'
    shop.publish(go(choice))
    shop.echoes({"_items": [{"b": 1, "c": 2}, {"a": 3}, {"a": 4}, {"b": 5, "c": 6}]})
    assert shop.sent_names == ["b", "c", "a", "a", "b", "c"]


def test_repeated_groups_nest(shop):
    inner = f'<xs:choice minOccurs="0" maxOccurs="unbounded">{B}{C}</xs:choice>'
    shop.publish(go(f'<xs:sequence maxOccurs="3">{A}{inner}</xs:sequence>'))
    shop.echoes({"_items": [{"a": 1, "_items": [{"c": 2}, {"b": 3}]}, {"a": 4}]})
    shop.refusal({"_items": [{"a": 1}] * 4})


def occurring(least, most, particle):
    return re.sub(r"(?=/?>)", f' minOccurs="{least}" maxOccurs="{most}"', particle, count=1)


def either(*members):
    return f"<xs:choice>{''.join(members)}</xs:choice>"


def in_order(*members):
    return f"<xs:sequence>{''.join(members)}</xs:sequence>"


@pytest.mark.parametrize(
    ("content", "items"),
    [
        (occurring(0, 9, either(occurring(2, 3, A), B)), [{"a": [1, 2, 3]}]),
        (occurring(0, 9, either(occurring(2, 3, A), B)), [{"a": [1, 2]}, {"a": [3, 4]}, {"b": 5}]),
        (occurring(2, 2, either(occurring(1, "unbounded", A), B)), [{"a": [1, 2]}, {"a": [3]}]),
        (occurring(2, 2, either(occurring(1, "unbounded", A), B)), [{"a": [1, 2]}, {"b": 3}]),
        (occurring(2, 2, either(occurring(0, "unbounded", A), B)), [{"a": [1, 2]}]),
        (occurring(99, 99, either(occurring(1, 9, A), B)), [{"a": [n]} for n in range(99)]),
        (
            occurring(1, 9, in_order(occurring(2, 2, either(A, B)), occurring(0, 1, C))),
            [{"_items": [{"a": 1}, {"b": 2}]}, {"_items": [{"b": 3}, {"a": 4}], "c": 5}],
        ),
    ],
)
def test_occurrences_are_split_so_that_every_count_is_within_bounds(shop, content, items):
    shop.publish(go(content))
    shop.echoes({"_items": items})


def test_a_name_in_and_after_a_repeated_group_goes_where_it_fits(shop):
    shop.publish(go(occurring(1, "unbounded", in_order(A, B)) + occurring(0, 1, B)))
    shop.echoes({"_items": [{"a": 1, "b": 2}, {"a": 3, "b": 4}], "b": 5})
    shop.echoes({"_items": [{"a": 1, "b": 2}]})


def test_a_name_twice_in_a_repeated_group_goes_where_it_fits(shop):
    shop.publish(go(occurring(1, 9, in_order(occurring(0, 1, in_order(A, B)), B, C))))
    shop.echoes({"_items": [{"b_2": 1, "c": 2}, {"a": 3, "b": 4, "b_2": 5, "c": 6}]})


def test_a_repeated_group_that_breaks_its_bounds_comes_back_whole(shop):
    shop.publish(go(occurring(1, 2, either(occurring(2, 2, A), B))))
    shop.answer(envelope("<t:Go><t:a>1</t:a><t:a>2</t:a><t:a>3</t:a><t:b>4</t:b></t:Go>"))
    called = shop.call({"_items": [{"b": 1}]})
    assert called["result"] == {"_items": [{"a": [1, 2]}, {"a": [3]}, {"b": 4}]}


def test_an_element_that_occurs_in_two_places_has_two_keys(shop):
    optional = A.replace("/>", ' minOccurs="0"/>')
    shop.publish(go(optional + B + A))
    shop.echoes({"a": 1, "b": 2, "a_2": 3})
    shop.echoes({"b": 2, "a_2": 3})
    assert shop.sent_names == ["b", "a"]


@pytest.mark.parametrize(
    "content",
    [
        '<xs:element ref="t:n" maxOccurs="unbounded"/>',
        '<xs:sequence maxOccurs="2"><xs:element ref="t:n"/></xs:sequence>',
        '<xs:group ref="t:G" maxOccurs="unbounded"/>',
    ],
)
def test_a_repeatable_element_is_a_list_even_of_one(shop, content):
    declared = """<xs:element name="n" type="xs:int"/>
        <xs:group name="G"><xs:sequence><xs:element ref="t:n"/></xs:sequence></xs:group>"""
    shop.publish(declared + go(content))
    shop.echoes({"n": [7]})


def test_all_takes_any_order(shop):
    shop.publish(go(A + B).replace("xs:sequence", "xs:all"))
    shop.answer(envelope("<t:Go><t:b>2</t:b><t:a>1</t:a></t:Go>"))
    shop.echoes({"a": 1, "b": 2})


def test_each_element_takes_the_namespace_of_its_own_declaration(shop):
    other = """<xs:element name="global" type="xs:int"/><xs:attribute name="mark" type="xs:int"/>
        <xs:complexType name="Base"><xs:sequence><xs:element name="plain" type="xs:int"/>
        <xs:element name="formed" form="qualified" type="xs:int"/></xs:sequence></xs:complexType>"""
    own = """<xs:import namespace="urn:o"/><xs:element name="Go"><xs:complexType>
        <xs:complexContent><xs:extension base="o:Base"><xs:sequence><xs:element ref="o:global"/>
        <xs:element name="own" type="xs:int"/></xs:sequence><xs:attribute ref="o:mark"/>
        </xs:extension></xs:complexContent></xs:complexType></xs:element>"""
    shop.publish(schema(own) + schema(other, "urn:o", ""))
    shop.echoes({"plain": 1, "formed": 2, "global": 3, "own": 4, "mark": 5})
    tags = [node.tag for node in shop.sent]
    assert tags == ["plain", "{urn:o}formed", "{urn:o}global", "{urn:t}own"]
    assert dict(shop.sent.attrib) == {"{urn:o}mark": "5"}


def test_absent_nil_and_empty_stay_apart(shop):
    element = '<xs:element name="{}" type="xs:string" nillable="true" minOccurs="0"/>'
    shop.publish(go("".join(map(element.format, ["absent", "nil", "empty"]))))
    shop.echoes({"nil": None, "empty": ""})
    assert [dict(node.attrib) for node in shop.sent] == [{f"{{{XSI}}}nil": "true"}, {}]


def test_a_nil_body_element_is_null(shop, cli):
    shop.publish(
        go("").replace('"Go"', '"Go" nillable="true"') + '<xs:element name="Key" type="xs:int"/>',
        more='<message name="Head"><part name="key" element="t:Key"/></message>',
        bound='<soap:header message="t:Head" part="key"/><soap:body/>',
    )
    shop.echoes({})
    shop.answer(envelope('<t:Go xsi:nil="true"/>'))
    assert shop.call()["result"] is None
    shop.answer(envelope('<t:Go xsi:nil="true"/>', "<t:Key>1</t:Key>"))
    assert shop.call()["result"] == {"_value": None, "soap_headers": {"key": 1}}
    output = Draft202012Validator(cli.json("describe", "Shop/Go")["outputSchema"])
    assert output.is_valid(None)
    assert output.is_valid(shop.call()["result"])
    assert not output.is_valid({"_value": 1})


def test_attributes_are_plain_keys_beside_the_text(shop):
    price = """<xs:element name="price" nillable="true"><xs:complexType><xs:simpleContent>
        <xs:extension base="xs:int"><xs:attribute name="currency" type="xs:string" use="required"/>
        </xs:extension></xs:simpleContent></xs:complexType></xs:element>"""
    shop.publish(go(price, '<xs:attribute name="price" type="xs:string" fixed="net"/>'))
    shop.echoes({"price": {"_value": 5, "currency": 'E"\n<'}, "_price": "net"})
    shop.echoes({"price": {"_value": None, "currency": "EUR"}})
    shop.refusal({"price": {"_value": 5, "currency": "EUR"}, "_price": "gross"})


def test_a_subtype_is_chosen_by_type_and_keeps_all_it_inherits(shop):
    shop.publish(PETS + go('<xs:element name="thing" type="t:Thing" maxOccurs="9"/>'))
    cat = {"_type": "Cat", "id": 1, "name": "Tom", "lives": 9, "tag": "x", "shy": True}
    shop.echoes({"thing": [cat, {"_type": "Pet", "id": 2}, {"_type": "Stray", "id": 3}]})
    assert meaning(shop.sent[0])[1][f"{{{XSI}}}type"] == ("urn:t", "Cat")
    assert "_type" in shop.refusal({"thing": [{"id": 1}]})
    assert "name" in shop.refusal({"thing": [{"_type": "Stray", "id": 3, "name": "Tom"}]})


def test_the_body_element_itself_may_be_of_a_subtype(shop):
    shop.publish(
        PETS + '<xs:element name="Go" type="t:Pet"/><xs:element name="Key" type="xs:int"/>',
        more='<message name="Head"><part name="key" element="t:Key"/></message>',
        bound='<soap:header message="t:Head" part="key"/><soap:body/>',
    )
    shop.echoes({"id": 1, "soap_headers": {"key": 1}})
    shop.echoes({"_type": "Cat", "id": 1, "lives": 9, "soap_headers": {"key": 1}})
    shop.refusal({"id": 1, "lives": 9})


def test_members_of_a_substitution_group_replace_its_abstract_head(shop, cli):
    group = """<xs:element name="shape" abstract="true" type="xs:int"/>
        <xs:element name="round" substitutionGroup="t:shape" abstract="true"/>
        <xs:element name="circle" substitutionGroup="t:round"/>
        <xs:element name="square" substitutionGroup="t:shape" type="xs:byte"/>"""
    shop.publish(group + go('<xs:element ref="t:shape"/>'))
    shop.echoes({"circle": 300})
    shop.echoes({"square": 2})
    shop.refusal({"shape": 1})
    assert "shape" not in cli.json("generate", "Shop/Go")["body"]


def test_a_wildcard_holds_markup(shop):
    shop.publish(go(A + '<xs:any namespace="##other" processContents="lax" maxOccurs="9"/>'))
    shop.echoes(
        {"a": 1, "_any": ['<x xmlns="urn:x" k="1"><y>&lt;</y></x>', '<p:z xmlns:p="urn:z"/>']}
    )
    assert "_any" in shop.refusal({"a": 1, "_any": ["</t:Go><evil>"]})
    shop.refusal({"a": 1, "_any": ['<x xmlns="urn:t"/>']})


def test_wildcard_attributes_go_by_their_whole_names(shop):
    shop.publish(go(A, '<xs:anyAttribute processContents="lax"/>'))
    shop.echoes({"a": 1, "{urn:x}note": "n", "{}plain": "p"})
    shop.refusal({"a": 1, '{urn:x}a="1" b': "n"})


def test_mixed_content_keeps_where_its_text_is(shop):
    bold = '<xs:element name="b" type="xs:string" minOccurs="0" maxOccurs="unbounded"/>'
    shop.publish(go(bold).replace("<xs:complexType>", '<xs:complexType mixed="true">'))
    shop.echoes({"_value": "plain"})
    shop.echoes({"b": ["two", "four"], "_value": ["one ", " three ", "."]})
    assert "".join(shop.sent.itertext()) == "one two three four."


def test_an_element_of_any_type_says_which(shop):
    shop.publish(PETS + go('<xs:element name="v" maxOccurs="9"/>'))
    long, pet = {"_type": "long", "_value": 5}, {"_type": "Pet", "id": 1}
    shop.echoes({"v": ["text", 5, True, long, pet, {"_any": ["<k>1</k>"]}]})
    assert [meaning(node)[1].get(f"{{{XSI}}}type", (0, None))[1] for node in shop.sent] == [
        *(None, "int", "boolean", "long", "Pet", None)
    ]


def test_samples_leave_out_what_nothing_can_stand_for(shop, cli):
    abstract = """<xs:complexType name="Later" abstract="true"/>
        <xs:element name="hook" abstract="true"/>"""
    fields = """<xs:element name="later" type="t:Later" minOccurs="0"/>
        <xs:element ref="t:hook" minOccurs="0"/>"""
    shop.publish(abstract + go(fields + A))
    generated = cli.json("generate", "Shop/Go", "--optional", "all")
    assert [node.tag for node in etree.fromstring(generated["body"])[0][0]] == ["{urn:t}a"]
    assert generated["problems"] == []


def test_a_type_may_contain_itself(shop, cli):
    node = """<xs:complexType name="Node"><xs:sequence>
        <xs:element name="next" type="t:Node" minOccurs="0"/></xs:sequence></xs:complexType>"""
    shop.publish(node + go('<xs:element name="next" type="t:Node"/>'))
    shop.echoes({"next": {"next": {"next": {}}}})
    assert (
        etree.fromstring(cli.json("generate", "Shop/Go", "--optional", "all")["body"]) is not None
    )
    shop.answer(envelope("<t:Go>" + "<t:next>" * 300 + "</t:next>" * 300 + "</t:Go>"))
    called = shop.call({"next": {}})
    assert "result" not in called
    assert "200 levels" in called["notes"][0]


def test_a_reply_that_departs_from_the_contract_comes_back_whole(shop):
    shop.publish(PETS + go(A + '<xs:element name="pet" type="t:Pet" minOccurs="0"/>'))
    shop.answer(
        envelope("""<t:Go><t:a>many</t:a><t:new k="v"><t:x>1</t:x><t:x>2</t:x></t:new>
        <t:pet xsi:type="t:Dog"><t:id>1</t:id><t:bark>loud</t:bark></t:pet></t:Go>""")
    )
    called = shop.call({"a": 1})
    assert called["result"] == {
        "a": "many",
        "new": {"k": "v", "x": ["1", "2"]},
        "pet": {"_type": "Dog", "id": 1, "bark": "loud"},
    }
    assert "/Envelope/Body/Go/a: " in called["notes"][0]
    assert "type Dog, bark, new" in called["notes"][-1]


def test_a_reply_in_the_wrong_namespace_is_still_typed(shop):
    shop.publish(go(A))
    shop.answer(envelope("<Go><!-- c --><a>1<!-- c -->2</a></Go>"))
    called = shop.call({"a": 1})
    assert called["result"] == {"a": 12}
    assert "{urn:t}Go" in called["notes"][0]


def test_a_dataset_carries_its_own_schema(shop):
    shop.publish(go('<xs:element ref="xs:schema"/><xs:any/>'))
    inner = '<xs:schema id="Set"><xs:element name="Row"/></xs:schema><rows xmlns="urn:r"/>'
    shop.answer(envelope(f"<t:Go>{inner}</t:Go>"))
    called = shop.call({"schema": {}, "_any": "<rows/>"})
    assert (called["result"]["_any"], called["notes"]) == ('<rows xmlns="urn:r"/>', [])
    assert called["result"]["schema"]["{}id"] == "Set"


def test_an_ambiguous_content_model_still_has_its_values_checked(shop):
    date = '<xs:element name="d" type="xs:date" minOccurs="0"/>'
    shop.publish(
        go(
            f"""<xs:choice><xs:sequence>{date}{A}</xs:sequence><xs:sequence>{date}{B}</xs:sequence>
            </xs:choice><xs:any minOccurs="0" processContents="lax"/>"""
        )
    )
    shop.echoes({"d": "2030-01-01", "b": 1, "_any": "<x/>"})
    assert "/d" in shop.refusal({"d": "soon", "b": 1})


def test_an_optional_group_keeps_the_least_count_of_its_element(shop, cli):
    pair = A.replace("/>", ' minOccurs="2" maxOccurs="2"/>')
    shop.publish(go(f'<xs:sequence minOccurs="0">{pair}</xs:sequence>'))
    shop.echoes({})
    shop.echoes({"a": [1, 2]})
    shop.refusal({"a": [1]})


def test_a_nil_element_may_have_attributes_or_an_abstract_type(shop):
    shop.publish(
        PETS
        + go("""<xs:element name="pet" type="t:Pet" nillable="true"/>
        <xs:element name="thing" type="t:Thing" nillable="true"/>""")
    )
    shop.echoes({"pet": {"_value": None, "tag": "lost"}, "thing": None})
    assert "/pet/id" in shop.refusal({"pet": {"id": "x"}, "thing": None})


def test_text_may_have_attributes_under_a_wildcard(shop):
    shop.publish(
        go("""<xs:element name="v" maxOccurs="2"><xs:complexType><xs:simpleContent>
        <xs:extension base="xs:string"><xs:anyAttribute processContents="lax"/></xs:extension>
        </xs:simpleContent></xs:complexType></xs:element>""")
    )
    shop.echoes({"v": ["a", {"_value": "b", "{urn:o}unit": "kg"}]})
