"""Replies of servers that take liberties: nothing in them is lost."""

import pytest

from tests.plugins.soap.contracts import SOAP_12, envelope, go, schema, wsdl

RECORD = """<xs:complexType name="Record"><xs:sequence>
    <xs:element name="n" type="xs:int" minOccurs="0" maxOccurs="9"/>
    </xs:sequence></xs:complexType>"""
PARTS = '<part name="any" type="xs:anyType"/><part name="record" type="t:Record"/>'
ENCODED = {"style": "rpc", "parts": PARTS, "bound": '<soap:body use="encoded" namespace="urn:t"/>'}
DRAFT = "http://www.w3.org/1999/XMLSchema"


@pytest.mark.parametrize(
    ("content", "read"),
    [
        ("<t:r><t:n>1</t:n>late</t:r>", {"n": [1], "_value": ["", "late"]}),
        ('<t:r xsi:nil="true"><t:n>1</t:n></t:r>', {"n": [1]}),
    ],
)
def test_content_where_none_belongs_is_kept(shop, content, read):
    shop.publish(RECORD + go('<xs:element name="r" type="t:Record" nillable="true"/>'))
    shop.answer(envelope(f"<t:Go>{content}</t:Go>"))
    called = shop.call({"r": None})
    assert called["result"] == {"r": read}
    assert "departs" in called["notes"][0]


@pytest.mark.parametrize("opening", ["Fault", f'v:Fault xmlns:v="{SOAP_12}"'])
def test_a_fault_in_the_wrong_namespace_is_a_fault_with_all_its_text(shop, opening):
    shop.publish(go(""))
    shop.answer(
        envelope(f"""<{opening}><faultcode>s:Server</faultcode>
        <faultstring>No <b>stock</b></faultstring><detail>Try later<left>0</left></detail>
        </{opening.split()[0]}>""")
    )
    called = shop.call()
    assert called["ok"] is False
    detail = {"left": "0", "_value": "Try later"}
    assert called["fault"] == {"code": "s:Server", "reason": "No stock", "detail": detail}


@pytest.mark.parametrize(
    ("before", "anything", "record", "read"),
    [
        ('<multiRef id="r"><n>1</n></multiRef>', "<any>x</any>", '<record href="#r"/>', "x"),
        (
            "",
            f'<any xmlns:i="{DRAFT}-instance" xmlns:x="{DRAFT}" i:type="x:int">5</any>',
            "<record><n>1</n></record>",
            5,
        ),
        (
            "",
            '<any enc:arrayType="xs:anyType[1]"><enc:int>5</enc:int></any>',
            '<record><n enc:arrayType="xs:int[1]"><item>1</item></n></record>',
            [5],
        ),
    ],
)
def test_the_older_ways_of_soap_encoding_are_read(shop, before, anything, record, read):
    shop.publish(schema(RECORD, attributes=""), **ENCODED)
    shop.answer(envelope(f"{before}<t:GoResponse>{anything}{record}</t:GoResponse>"))
    called = shop.call({"any": None, "record": None})
    assert (called["result"], called["notes"]) == ({"any": read, "record": {"n": [1]}}, [])


def test_an_encoded_type_may_be_in_a_namespace_that_is_no_uri(shop, cli):
    contract = wsdl(schema(RECORD), shop.url, **ENCODED).replace("urn:t", "My Shop")
    cli.write({"shop.wsdl": contract.encode()})
    cli.json("import", "shop.wsdl")
    shop.echoes({"any": {"_type": "Record", "n": [1]}, "record": {"n": [2]}})


def test_a_fault_whose_code_and_reason_are_bare_texts_keeps_them(shop):
    shop.publish(go(""))
    bare = "<v:Code>v:Sender</v:Code><v:Reason>No such depot</v:Reason>"
    shop.answer(envelope(f'<v:Fault xmlns:v="{SOAP_12}">{bare}</v:Fault>'))
    assert shop.call()["fault"] == {"code": "v:Sender", "reason": "No such depot"}
