"""`validate`, the diff of envelopes, and the `soap-fault` assertion."""

import pytest

from tests.plugins.soap.contracts import SOAP_11, SOAP_12, envelope, go, schema
from tests.plugins.soap.test_against_lxml import IMPORT, KEYS, OTHER, derived, family
from tests.plugins.soap.test_messages import FAULT, GO, publish_encoded

ORDER = go("""<xs:element name="n" type="xs:int" maxOccurs="unbounded"/>
    <xs:element name="file" type="xs:base64Binary" minOccurs="0"/>""")


def problems(cli, text, *options):
    cli.write({"message.xml": text.encode()})
    ran = cli("validate", "message.xml", "--operation", "Shop/Go", *options, "--json")
    assert ran.code == (1 if ran.json["problems"] else 0 if ran.json["checked"] else 3)
    return [
        (p["code"], p.get("line"), p.get("column"), p.get("path")) for p in ran.json["problems"]
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_each_problem_has_its_line_column_and_path(shop, cli, newline):
    shop.publish(ORDER)
    body = '<Go xmlns="urn:t">\n<!-- é <n> --><n>1</n><n>x</n>\n  <t:n\n>y</t:n><other/></Go>'
    assert problems(cli, ("\n" + envelope(body)).replace("\n", newline)) == [
        ("type", 3, 23, "/Envelope/Body/Go/n[2]"),
        ("type", 4, 3, "/Envelope/Body/Go/n[3]"),
        ("content", 5, 9, "/Envelope/Body/Go/other"),
    ]


def test_the_envelope_itself_is_checked(shop, cli):
    shop.publish(ORDER)
    good = "<t:Go><t:n>1</t:n></t:Go>"
    assert problems(cli, envelope(good), "--direction", "request") == []
    assert problems(cli, envelope(FAULT.format(""))) == []
    assert problems(cli, envelope(good, soap=SOAP_12))[0][0] == "soap-version"
    assert problems(cli, envelope(""))[0][::3] == ("content", "/Envelope/Body")
    assert problems(cli, "<Go/>")[0][0] == "not-soap"
    assert problems(cli, "<a>\n<b></a>")[0][:2] == ("invalid-xml", 2)


def test_what_soap_adds_to_a_message_is_no_problem(shop, cli):
    shop.publish(ORDER)
    include = '<Include xmlns="http://www.w3.org/2004/08/xop/include" href="cid:big"/>'
    text = envelope(f"<t:Go><t:n>1</t:n><t:file>{include}</t:file></t:Go>", "<o:Trace/>")
    text = text.replace("<s:Body>", '<s:Body o:Id="signed">')
    assert problems(cli, text) == []
    shop.answer(text)
    assert shop.call({"n": [1]})["result"] == {"n": [1], "file": "cid:big"}


def test_a_problem_in_a_shared_value_is_placed_where_the_value_is(shop, cli):
    publish_encoded(shop, "t:Person")
    body = '<t:GoResponse><v href="#p"/></t:GoResponse>\n<m id="p"><age>old</age></m>'
    assert problems(cli, envelope(body)) == [("type", 2, 11, "/Envelope/Body/m/age")]


def test_a_message_that_is_wrong_throughout_lists_its_first_problems(shop, cli):
    shop.publish(ORDER)
    found = problems(cli, envelope("<t:Go>" + "<t:n>x</t:n>" * 100_000 + "</t:Go>"))
    assert [path for *_, path in found] == [f"/Envelope/Body/Go/n[{n}]" for n in range(1, 51)]


def test_an_attachment_excuses_only_the_text_that_it_stands_for(shop, cli):
    shop.publish(ORDER)
    include = '<Include xmlns="http://www.w3.org/2004/08/xop/include" href="cid:big"/>'
    found = problems(cli, envelope(f"<t:Go><t:file>{include}</t:file></t:Go>"))
    assert [(code, path) for code, *_, path in found] == [("content", "/Envelope/Body/Go/file")]


def test_a_value_that_must_be_unique_may_not_repeat(shop, cli):
    unique = '<xs:unique name="Once"><xs:selector xpath="t:n"/><xs:field xpath="."/></xs:unique>'
    shop.publish(ORDER.replace("</xs:complexType>", f"</xs:complexType>{unique}"))
    shop.echoes({"n": [1, 2]})
    assert "identity-constraint 'Once'" in shop.refusal({"n": [1, 2, 1]})
    found = problems(cli, envelope("<t:Go><t:n>1</t:n>\n<t:n>01</t:n></t:Go>"))
    assert found == [("identity", 2, 1, "/Envelope/Body/Go/n[2]")]


def test_a_reference_without_its_key_is_placed_on_its_line(shop, cli):
    shop.publish(schema(IMPORT + KEYS) + schema(OTHER, "urn:o"))
    body = '<t:Go><t:item id="1"/>\n<t:use>1</t:use>\n<t:use>2</t:use></t:Go>'
    assert problems(cli, envelope(body)) == [("identity", 3, 1, "/Envelope/Body/Go/use[2]")]
    assert "identity-constraint 'Id' " in shop.refusal({"item": [{}]})


@pytest.mark.parametrize("holder", ["of_element", "of_type"])
def test_a_blocked_subtype_is_not_sent(shop, holder):
    shop.publish(family(**{holder: 'block="extension"'}))
    shop.echoes({"v": [{"_type": "Less", "k": 1}]})
    shop.refusal({"v": [{"_type": "More"}]})


def test_what_a_strict_wildcard_does_not_know_is_a_problem_but_is_sent(shop, cli):
    shop.publish('<xs:element name="n" type="xs:int"/>' + go('<xs:any maxOccurs="2"/>'))
    found = problems(cli, envelope("<t:Go><Query/></t:Go>"))
    assert [(code, path) for code, *_, path in found] == [("undeclared", "/Envelope/Body/Go/Query")]
    assert "strict wildcard" in shop.call({"_any": ["<Query/>"]})["notes"][0]
    assert "'many'" in shop.refusal({"_any": ["<Query/>", '<n xmlns="urn:t">many</n>']})


def test_a_fault_is_found_after_any_number_of_undeclared_names(shop):
    shop.publish('<xs:element name="n" type="xs:int"/>' + go('<xs:any maxOccurs="unbounded"/>'))
    assert "'many'" in shop.refusal({"_any": ["<Query/>"] * 2_000 + ['<n xmlns="urn:t">many</n>']})


def test_an_element_under_a_strict_wildcard_is_held_to_the_type_that_it_names(shop, cli):
    shop.publish(go("<xs:any/>"))
    assert problems(cli, envelope('<t:Go><z xsi:type="xs:int">1</z></t:Go>')) == []
    found = problems(cli, envelope('<t:Go><z xsi:type="xs:int">x</z></t:Go>'))
    assert [code for code, *_ in found] == ["type"]


def test_a_blocked_subtype_in_a_reply_is_noted_and_read_by_its_type(shop):
    shop.publish(family(of_type='block="extension"'))
    shop.answer(envelope('<t:Go><t:v xsi:type="t:More"><t:b>2</t:b></t:v></t:Go>'))
    called = shop.call({"v": [{}]})
    assert called["result"] == {"v": [{"_type": "More", "b": 2}]}
    assert "blocked" in called["notes"][0]


def test_two_declarations_of_a_name_in_an_ambiguous_model_each_allow_their_own(shop):
    twice = """<xs:element name="n" minOccurs="0" type="xs:int" nillable="true"/>
        <xs:element name="m" minOccurs="0"/>
        <xs:element name="n" type="xs:int" fixed="2"/>"""
    shop.publish(go(twice))
    shop.echoes({"n": 1, "n_2": 2})
    shop.echoes({"n": None, "n_2": 2})


def test_a_message_with_too_many_readings_to_follow_is_not_refused(shop, cli):
    branch = '<xs:sequence><xs:element name="n"/><xs:element name="end{}"/></xs:sequence>'
    shop.publish(go(f"<xs:choice>{''.join(map(branch.format, range(80)))}</xs:choice>"))
    assert problems(cli, envelope("<t:Go><t:n/><t:end40/></t:Go>")) == []


def test_what_a_wildcard_skips_is_not_held_to_an_ambiguous_model(shop, cli):
    pair = """<xs:complexType name="Pair"><xs:sequence><xs:element name="n" minOccurs="0"/>
        <xs:element name="n"/></xs:sequence></xs:complexType><xs:element name="h" type="t:Pair"/>"""
    shop.publish(pair + go('<xs:element name="a" type="t:Pair"/><xs:any processContents="skip"/>'))
    assert problems(cli, envelope("<t:Go><t:a><t:n/></t:a><t:h/></t:Go>")) == []


def test_an_all_that_extends_an_all_joins_it(shop, cli):
    both = '<xs:all><xs:element name="{}"/><xs:element name="{}"/></xs:all>'
    base = f'<xs:complexType name="Base">{both.format("a", "b")}</xs:complexType>'
    more = derived("More", "extension", "t:Base", both.format("c", "d"))
    shop.publish(base + more + go('<xs:element name="v" type="t:Base"/>'))
    text = '<t:Go><t:v xsi:type="t:More"><t:d/><t:a/><t:c/><t:b/></t:v></t:Go>'
    assert problems(cli, envelope(text)) == []
    assert problems(cli, envelope(text.replace("<t:c/>", "")))


def test_an_all_that_is_extended_keeps_its_counts(shop, cli):
    base = """<xs:complexType name="Base"><xs:all><xs:element name="a"/><xs:element name="b"/>
        </xs:all></xs:complexType><xs:element name="Go"><xs:complexType><xs:complexContent>
        <xs:extension base="t:Base"><xs:sequence><xs:element name="c"/></xs:sequence>
        </xs:extension></xs:complexContent></xs:complexType></xs:element>"""
    shop.publish(base)
    texts = {
        names: envelope(f"<t:Go>{''.join(f'<t:{name}/>' for name in names)}</t:Go>")
        for names in ("abc", "bac", "ac", "abac", "acb", "c")
    }
    assert [names for names, text in texts.items() if not problems(cli, text)] == ["abc", "bac"]


def test_a_type_that_loses_a_check_is_named(shop, cli):
    shop.publish(go('<xs:element name="n" type="xs:int" fixed="many"/>'))
    cli.write({"message.xml": envelope("<t:Go><t:n>1</t:n></t:Go>").encode()})
    (note,) = cli.json("validate", "message.xml", "--operation", "Shop/Go", code=3)["notes"]
    assert note.startswith("Go is checked without")


def changes(shop, cli, first, second):
    ids = []
    for text in (first, second):
        shop.answer(text)
        ids.append(cli("send", "Shop/Go/Request 1", "--json").json["historyId"])
    return [
        (c["path"], c["actual"]) for c in cli("history", "diff", *ids, "--json").json["changes"]
    ]


def test_a_diff_sees_through_shared_values(shop, cli):
    publish_encoded(shop, "t:Person")
    inline = envelope('<t:R><v xsi:type="t:Person"><age>1</age></v></t:R>')
    shared = envelope("""<t:R><v href="#id7"/></t:R><multiRef id="id7" enc:root="0"
        s:encodingStyle="x" xsi:type="n:Person" xmlns:n="urn:t"><age>1</age></multiRef>""")
    assert changes(shop, cli, inline, shared) == []
    assert changes(shop, cli, inline, shared.replace(">1<", ">2<")) == [
        ("/Envelope/Body/R/v/age", "2")
    ]


def test_fault_codes_compare_by_namespace(shop, cli):
    shop.publish(GO)
    fault = envelope(FAULT.format(""))
    renamed = fault.replace("<faultcode>s:", f'<faultcode xmlns:e="{SOAP_11}">e:')
    assert changes(shop, cli, fault, renamed) == []
    assert len(changes(shop, cli, fault, fault.replace("s:Client", "t:Client"))) == 1


@pytest.mark.parametrize(
    ("assertions", "is_fault", "outcome"),
    [
        ("[]", True, "failed"),
        ("[{type: soap-fault}]", False, "passed"),
        ("[{type: soap-fault}]", True, "failed"),
        ("[{type: soap-fault, expect: present}]", True, "passed"),
        ("[{type: soap-fault, expect: present}]", False, "failed"),
        ("[{type: schema}]", False, "passed"),
    ],
)
def test_a_fault_fails_a_request_unless_it_is_expected(shop, cli, assertions, is_fault, outcome):
    shop.publish(GO)
    cli.write({"interfaces/Shop/operations/Go/Request 1.request.yaml": f"assertions: {assertions}"})
    if is_fault:
        shop.answer(envelope(FAULT.format("")))
    assert cli("send", "Shop/Go/Request 1", "--json").json["outcome"] == outcome
