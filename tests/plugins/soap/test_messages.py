"""Styles, headers, faults, and replies that are not what was asked for."""

import pytest

from tests.plugins.soap.contracts import ENCODING, SOAP_12, envelope, go
from tests.plugins.soap.envelopes import Codec
from wirebench_core.workbench import Workbench
from wirebench_soap.codec.faults import write_fault
from wirebench_soap.xsd.catalog import Catalog

GO = go('<xs:element name="a" type="xs:string" minOccurs="0"/>')
FAULT = "<s:Fault><faultcode>s:Client</faultcode><faultstring>No</faultstring>{}</s:Fault>"
WITH_FAULT = {
    "output": '<output message="t:In"/><fault name="Short" message="t:Short"/>',
    "more": '<message name="Short"><part name="fault" element="t:Short"/></message>',
}
SHORT = """<xs:element name="Short"><xs:complexType><xs:sequence>
    <xs:element name="left" type="xs:int" maxOccurs="9"/>
    </xs:sequence></xs:complexType></xs:element>"""


@pytest.mark.parametrize(
    ("version", "action", "content_type", "header"),
    [
        ("", "urn:go", "text/xml; charset=UTF-8", '"urn:go"'),
        ("", "", "text/xml; charset=UTF-8", '""'),
        ("", "urn:注文", "text/xml; charset=UTF-8", '"urn:%E6%B3%A8%E6%96%87"'),
        ("12", "urn:go", 'application/soap+xml; charset=UTF-8; action="urn:go"', None),
    ],
)
def test_the_action_goes_where_the_version_wants_it(shop, version, action, content_type, header):
    shop.publish(GO, version=version, action=action)
    shop.echoes({"a": "x"})
    assert (shop.headers["Content-Type"], shop.headers.get("SOAPAction")) == (content_type, header)


def test_declared_headers_are_typed_arguments_and_results(shop):
    shop.publish(
        GO + SHORT,
        parts='<part name="parameters" element="t:Go"/><part name="stock" element="t:Short"/>',
        bound='<soap:header message="t:In" part="stock" use="literal"/><soap:body use="literal"/>',
    )
    shop.echoes({"a": "x", "soap_headers": {"stock": {"left": [2]}}})
    assert shop.sent.getroottree().findtext("{*}Header/{urn:t}Short/{urn:t}left") == "2"
    assert len(shop.sent.getparent()) == 1
    assert "left" in shop.refusal({"soap_headers": {"stock": {}}})


def test_bare_parts_each_have_a_key(shop):
    parts = '<part name="first" element="t:Go"/><part name="count" element="t:n"/>'
    shop.publish(GO + '<xs:element name="n" type="xs:int"/>', parts=parts)
    shop.echoes({"first": {"a": "x"}, "count": 2})
    assert [node.tag for node in shop.sent.getparent()] == ["{urn:t}Go", "{urn:t}n"]


def test_rpc_parts_are_unqualified_in_a_wrapper(shop):
    bound = '<soap:body use="literal" namespace="urn:rpc"/>'
    shop.publish(GO, parts='<part name="n" type="xs:int"/>', bound=bound, style="rpc")
    shop.answer(envelope('<r:GoResponse xmlns:r="urn:rpc"><n>2</n></r:GoResponse>'))
    shop.echoes({"n": 2})
    assert (shop.sent.tag, shop.sent[0].tag) == ("{urn:rpc}Go", "n")


def test_a_mime_part_travels_beside_the_envelope(shop):
    bound = """<multipartRelated xmlns="http://schemas.xmlsoap.org/wsdl/mime/">
        <part><soap:body use="literal"/></part>
        <part><content part="photo" type="image/png"/></part></multipartRelated>"""
    parts = '<part name="parameters" element="t:Go"/><part name="photo" type="xs:base64Binary"/>'
    shop.publish(GO, parts=parts, bound=bound)
    called = shop.call({"a": "x", "photo": "AAH/"})
    assert b"\r\n\r\n\x00\x01\xff\r\n" in shop.requests[-1][1]
    assert called["result"] == {"a": "x"}


@pytest.mark.parametrize("status", [200, 500])
def test_a_fault_is_data_whatever_the_status(shop, status):
    shop.publish(GO + SHORT, **WITH_FAULT)
    detail = "<detail><t:Short><t:left>3</t:left></t:Short><trace>x</trace></detail>"
    shop.answer(envelope(FAULT.format(detail)), status)
    called = shop.call()
    assert (called["ok"], called["status"]) == (False, status)
    assert called["fault"] == {
        "code": "s:Client",
        "reason": "No",
        "detail": {"Short": {"left": [3]}, "trace": "x"},
    }


def test_a_soap_12_fault_has_its_subcodes(shop):
    shop.publish(GO, version="12")
    fault = """<s:Fault><s:Code><s:Value>s:Sender</s:Value><s:Subcode><s:Value>t:Late</s:Value>
        </s:Subcode></s:Code><s:Reason><s:Text xml:lang="en">No</s:Text></s:Reason></s:Fault>"""
    shop.answer(envelope(fault, soap=SOAP_12), 400)
    assert shop.call()["fault"] == {"code": "s:Sender", "reason": "No", "subcodes": ["t:Late"]}


@pytest.mark.parametrize(("version", "code"), [("", "soapenv:Client"), ("12", "soap:Sender")])
def test_a_fault_that_we_write_reads_back(shop, version, code):
    shop.publish(GO + SHORT, version=version, **WITH_FAULT)
    _, contract = Workbench().read_contract("shop.wsdl")
    binding = Codec(contract, contract.operations["Go"]).binding
    detail = {"Short": {"left": [3]}}
    shop.answer(
        write_fault(Catalog.of(contract), binding, "a < b", detail, blames_sender=True), 500
    )
    assert shop.call()["fault"] == {"code": code, "reason": "a < b", "detail": detail}


def test_a_login_page_is_neither_a_result_nor_a_fault(shop):
    shop.publish(GO)
    shop.answer("<html><body>Log in<br></body></html>", content_type="text/html")
    called = shop.call()
    assert (called["ok"], called["status"]) == (False, 200)
    assert "fault" not in called
    assert "Log in" in called["body"]
    assert "web page" in called["notes"][0]


@pytest.mark.parametrize("body", ["", "Accepted", envelope("")])
def test_a_one_way_call_succeeds_on_202(shop, body):
    shop.publish(GO, output="")
    shop.answer(body, 202)
    assert shop.call()["ok"]


def test_a_web_page_is_no_acceptance(shop):
    shop.publish(GO, output="")
    shop.answer("<html>Checking your browser</html>", 202)
    assert not shop.call()["ok"]


@pytest.mark.parametrize(
    ("declared", "encoding", "charset"),
    [
        ("iso-8859-1", "latin-1", ""),
        ("utf-8", "latin-1", "iso-8859-1"),
        ("", "utf-16", "utf-8"),
        ("", "utf-8", ""),
    ],
)
def test_a_reply_is_decoded_by_its_mark_then_its_header_then_itself(
    shop, declared, encoding, charset
):
    shop.publish(GO)
    declaration = f'<?xml version="1.0" encoding="{declared}"?>' if declared else ""
    text = declaration + envelope("<t:Go><t:a>Grüße</t:a></t:Go>")
    shop.answer(
        text.encode(encoding), content_type="text/xml" + (charset and f"; charset={charset}")
    )
    assert shop.call()["result"] == {"a": "Grüße"}


def test_a_reply_that_cannot_be_decoded_says_so(shop):
    shop.publish(GO)
    shop.answer(envelope("<t:Go><t:a>Grüße</t:a></t:Go>").encode("latin-1"))
    called = shop.call()
    assert not called["ok"]
    assert "encoding" in called["notes"][0]


def array(name, item_type):
    return f"""<xs:complexType name="{name}"><xs:complexContent><xs:restriction base="enc:Array">
        <xs:attribute ref="enc:arrayType" wsdl:arrayType="{item_type}"/>
        </xs:restriction></xs:complexContent></xs:complexType>"""


def publish_encoded(shop, part_type, **options):
    person = """<xs:complexType name="Person"><xs:sequence><xs:element name="age" type="xs:int"/>
        <xs:element name="boss" type="t:Person" minOccurs="0"/></xs:sequence></xs:complexType>"""
    arrays = (
        array("People", "t:Person[]") + array("Grid", "xs:int[,]") + array("Rows", "xs:int[][]")
    )
    shop.publish(
        person + arrays,
        parts=f'<part name="v" type="{part_type}"/>',
        bound='<soap:body use="encoded" namespace="urn:t"/>',
        style="rpc",
        **options,
    )


@pytest.mark.parametrize(
    ("part_type", "value", "array_type"),
    [
        ("t:People", [{"age": 1}, None], "ns1:Person[2]"),
        ("t:Grid", [[1, 2, 3], [4, 5, 6]], "xsd:int[2,3]"),
        ("t:Rows", [[1], [], [2, 3]], "xsd:int[][3]"),
        ("xs:anyType", [1, "a", {"k": [True]}], "xsd:anyType[3]"),
    ],
)
def test_encoded_arrays_are_lists(shop, part_type, value, array_type):
    publish_encoded(shop, part_type)
    shop.echoes({"v": value})
    assert shop.sent[0].get(f"{{{ENCODING}}}arrayType") == array_type


def test_encoded_arrays_in_soap_12(shop):
    publish_encoded(shop, "t:Grid", version="12")
    shop.echoes({"v": [[1, 2], [3, 4]]})
    assert shop.sent[0].get("{http://www.w3.org/2003/05/soap-encoding}arraySize") == "2 2"


def test_shared_values_are_resolved(shop):
    publish_encoded(shop, "t:People")
    shop.answer(
        envelope("""<t:GoResponse><goReturn href="#all"/></t:GoResponse>
        <multiRef id="all" enc:root="0" enc:arrayType="t:Person[4]">
          <x href="#p"/><y href="#p"/><z enc:position="[3]" href="#self"/></multiRef>
        <multiRef id="p" enc:root="0" xsi:type="t:Person">
          <boss xsi:nil="1"/><age href="#n"/></multiRef>
        <multiRef id="self" enc:root="0"><age>1</age><boss href="#self"/></multiRef>
        <multiRef id="n" enc:root="0" xsi:type="enc:int">7</multiRef>""")
    )
    called = shop.call({"v": []})
    shared = {"age": 7, "boss": None}
    assert called["result"] == {"v": [shared, shared, None, {"age": 1, "boss": {"href": "#self"}}]}
    assert called["notes"] == []


def test_replies_in_the_drafts_of_xml_schema_are_read(shop):
    publish_encoded(shop, "t:Person")
    old = 'xmlns:old="http://www.w3.org/1999/XMLSchema-instance"'
    person = '<age old:type="xs:int">7</age><boss old:null="1"/>'
    shop.answer(envelope(f'<t:R {old}><v id="unused">{person}</v></t:R>'))
    called = shop.call({"v": None})
    assert (called["result"], called["notes"]) == ({"v": {"age": 7, "boss": None}}, [])


def test_references_that_multiply_are_not_expanded(shop):
    publish_encoded(shop, "xs:anyType")
    values = "".join(
        f'<m id="i{n}"><a href="#i{n + 1}"/><b href="#i{n + 1}"/></m>' for n in range(60)
    )
    shop.answer(envelope(f'<t:GoResponse><v href="#i0"/></t:GoResponse>{values}'))
    called = shop.call({"v": 1})
    assert "references expand" in called["notes"][0]
    assert "i59" in called["body"]
