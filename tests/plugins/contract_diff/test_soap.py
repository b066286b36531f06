"""What the JSON of a SOAP message hides: names, namespaces, order, counts and facets."""

import pytest

WSDL = """\
<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:s="http://schemas.xmlsoap.org/wsdl/soap/"
    xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:t="urn:t" targetNamespace="urn:t">
  <types><xs:schema targetNamespace="urn:t" elementFormDefault="qualified">
    <xs:element name="Do"><xs:complexType>{request}</xs:complexType></xs:element>
    <xs:element name="Done"><xs:complexType>{response}</xs:complexType></xs:element>
    <xs:element name="Head"><xs:complexType>{header}</xs:complexType></xs:element>
    <xs:element name="Oops"><xs:complexType>{fault}</xs:complexType></xs:element>
  </xs:schema></types>
  <message name="In"><part name="p" element="t:Do"/></message>
  <message name="Out"><part name="p" element="t:Done"/></message>
  <message name="H"><part name="h" element="t:Head"/></message>
  <message name="F"><part name="f" element="t:Oops"/></message>
  <portType name="P"><operation name="Op">
    <input message="t:In"/><output message="t:Out"/><fault name="f" message="t:F"/>
  </operation></portType>
  <binding name="B" type="t:P"><s:binding transport="http://schemas.xmlsoap.org/soap/http"/>
    <operation name="Op">
      <input><s:body use="literal"/><s:header message="t:H" part="h" use="literal"/></input>
      <output><s:body use="literal"/></output>
    </operation>
  </binding>
</definitions>
"""


def wsdl(**parts):
    return WSDL.format(**dict.fromkeys(("request", "response", "header", "fault"), "") | parts)


def element(name, more="", kind="int"):
    return f'<xs:element name="{name}" type="xs:{kind}" {more}/>'


def group(kind, *members, more=""):
    return f"<xs:{kind} {more}>{''.join(members)}</xs:{kind}>"


def sequence(*members, more=""):
    return group("sequence", *members, more=more)


def restricted(kind, facets=""):
    inner = (
        f'<xs:simpleType><xs:restriction base="xs:{kind}">{facets}</xs:restriction></xs:simpleType>'
    )
    return sequence(f'<xs:element name="a">{inner}</xs:element>')


def breaking(cli, old, new):
    cli.write({"old.wsdl": old, "new.wsdl": new})
    changes = cli.json("diff-contract", "old.wsdl", "new.wsdl", "--fail-on", "none")["changes"]
    return [(each["kind"], each["location"]) for each in changes if each["severity"] == "breaking"]


A, B, C = map(element, "abc")
MAYBE, MANY = 'minOccurs="0"', 'maxOccurs="unbounded"'
ATTRIBUTE = '<xs:attribute name="a" type="xs:int" {}/>'
WITH_ATTRIBUTE = f"""<xs:element name="a"><xs:complexType><xs:simpleContent>
<xs:extension base="xs:int">{ATTRIBUTE.format("")}</xs:extension>
</xs:simpleContent></xs:complexType></xs:element>"""
WIDE = [element(f"e{n}") for n in range(40)]


@pytest.mark.parametrize(
    ("part", "location"),
    [
        ("request", "request.a"),
        ("response", "response.result.a"),
        ("header", "request.soap_headers.Head.a"),
        ("fault", "response.fault:Oops.Oops.a"),
    ],
)
@pytest.mark.parametrize(
    "new", [sequence(element("a", 'form="unqualified"')), ATTRIBUTE.format('use="required"')]
)
def test_a_namespace_or_form_counts_in_every_message(cli, part, location, new):
    assert breaking(cli, wsdl(**{part: sequence(A)}), wsdl(**{part: new})) == [
        ("field-moved", location)
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Do", "element-changed"),
        ("Done", "element-changed"),
        ("Head", "field-removed"),
        ("Oops", "field-removed"),
    ],
)
def test_a_renamed_top_element_breaks(cli, name, expected):
    found = breaking(cli, wsdl(), wsdl().replace(f'{name}"', 'New"'))
    assert [kind for kind, _ in found] == [expected, *["field-added"] * (name == "Head")]


@pytest.mark.parametrize(
    ("wide", "narrow", "kind"),
    [
        (group("all", A, B), sequence(A, B), "order-changed"),
        (group("all", *WIDE), sequence(*WIDE), "order-changed"),
        (group("choice", A, B, more=MANY), sequence(A, B, more=MANY), "field-"),
        (
            sequence(element("a", MAYBE), element("b", MAYBE)),
            sequence(A, B, more=MAYBE),
            "choice-changed",
        ),
        (
            sequence(*(element(f"e{n}", MAYBE) for n in range(40))),
            group("choice", *WIDE),
            "choice-changed",
        ),
        (sequence(element("a", MANY)), sequence(A), "bounds-changed"),
        (
            sequence(element("a", 'maxOccurs="9999"')),
            sequence(element("a", 'maxOccurs="9998"')),
            "bounds-changed",
        ),
        (
            restricted("date"),
            restricted("date", '<xs:minInclusive value="2020-01-01"/>'),
            "bounds-changed",
        ),
        (
            restricted("decimal", '<xs:totalDigits value="5"/>'),
            restricted("decimal", '<xs:totalDigits value="4"/>'),
            "bounds-changed",
        ),
        (restricted("double"), restricted("float"), "type-changed"),
        (
            sequence('<xs:any processContents="lax"/>'),
            sequence('<xs:any processContents="lax" namespace="urn:x"/>'),
            "constraint-changed",
        ),
        (ATTRIBUTE.format(""), ATTRIBUTE.format('use="required"'), "field-required"),
    ],
)
def test_fewer_messages_break_requests_and_more_break_responses(cli, wide, narrow, kind):
    wide, narrow = (wsdl(request=content, response=content) for content in (wide, narrow))
    for old, new, side in ((wide, narrow, "request"), (narrow, wide, "response")):
        found = breaking(cli, old, new)
        assert {location.split(".")[0] for _, location in found} == {side}
        assert side == "response" or found[0][0].startswith(kind)


def test_each_field_of_a_changed_built_in_type_is_listed(cli):
    inner = f'<xs:element name="b"><xs:complexType>{sequence(A)}</xs:complexType></xs:element>'
    old = wsdl(request=sequence(A, inner))
    found = breaking(cli, old, old.replace("xs:int", "xs:boolean"))
    assert found == [("type-changed", "request.a"), ("type-changed", "request.b.a")]


def test_a_new_order_breaks_both_ways(cli):
    old, new = (
        wsdl(request=each, response=each) for each in (sequence(A, B, C), sequence(A, C, B))
    )
    assert breaking(cli, old, new) == [
        ("order-changed", "request"),
        ("order-changed", "response.result"),
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (sequence(A, B, C), sequence(A, sequence(B, C))),
        (group("choice", A, B), group("choice", B, A)),
        (group("all", A, B), group("all", B, A)),
        (sequence(A, group("choice", B, C)), group("choice", sequence(A, B), sequence(A, C))),
        (sequence(element("a", MANY)), sequence(A, more=MANY)),
        (sequence(A, C), sequence(A, element("b", MAYBE), C)),
        (sequence(A), sequence(WITH_ATTRIBUTE)),
        (ATTRIBUTE.format(""), sequence(element("a", MAYBE)) + ATTRIBUTE.format("")),
    ],
)
def test_what_keeps_the_old_messages_breaks_nothing(cli, old, new):
    assert breaking(cli, wsdl(request=old, response=old), wsdl(request=new, response=new)) == []


def test_orders_that_are_too_many_to_compare_are_not_called_compatible(cli, monkeypatch):
    monkeypatch.setattr("wirebench_contract_diff.orders.STEPS", 100)
    old = group("all", *WIDE)
    new = group("all", *reversed(WIDE), more=MAYBE)
    assert breaking(cli, wsdl(request=old), wsdl(request=new)) == [("undecided", "request")]


def with_global(document, kind):
    return document.replace("</xs:schema>", element("Extra", kind=kind) + "</xs:schema>")


@pytest.mark.parametrize(
    ("side", "wildcard", "kinds", "breaks"),
    [
        ("request", "", ("long", "int"), True),
        ("request", "", ("int", "long"), False),
        ("response", 'processContents="lax"', ("int", "long"), True),
        ("header", "", ("int", "date"), True),
        ("request", 'processContents="skip"', ("int", "date"), False),
        ("request", 'namespace="##other"', ("int", "date"), False),
    ],
)
def test_an_element_that_only_a_wildcard_admits_is_compared(cli, side, wildcard, kinds, breaks):
    document = wsdl(**{side: sequence(f"<xs:any {wildcard}/>")})
    found = breaking(cli, *(with_global(document, kind) for kind in kinds))
    assert {location for _, location in found} == ({"element"} if breaks else set())
    assert breaking(cli, with_global(wsdl(), "int"), wsdl()) == []


def test_a_header_fault_is_compared(cli):
    def document(content):
        fault = '><s:headerfault message="t:F" part="f" use="literal"/></s:header></input>'
        plain = wsdl(fault=content).replace('<fault name="f" message="t:F"/>', "")
        return plain.replace("/></input>", fault)

    assert breaking(cli, document(sequence(A, B)), document(sequence(B, A))) == [
        ("order-changed", "response.headerfault:Oops.Oops")
    ]


def test_another_transport_breaks(cli):
    new = wsdl().replace("http://schemas.xmlsoap.org/soap/http", "http://www.w3.org/2010/soapjms/")
    assert breaking(cli, wsdl(), new) == [("transport-changed", "transport")]


def test_a_new_request_header_breaks_but_a_new_name_does_not(cli):
    without = wsdl().replace('<s:header message="t:H" part="h" use="literal"/>', "")
    assert breaking(cli, without, wsdl()) == [("field-added", "request.soap_headers.Head")]
    assert breaking(cli, wsdl(), wsdl().replace('name="Op"', 'name="Other"')) == []


@pytest.mark.parametrize(
    ("kind", "wide", "narrow"),
    [
        ("int", "", '<xs:pattern value="[0-9]{3}"/>'),
        ("date", '<xs:minInclusive value="2000-01-01"/>', '<xs:minInclusive value="2010-01-01Z"/>'),
        ("base64Binary", '<xs:maxLength value="902"/>', '<xs:maxLength value="901"/>'),
    ],
)
def test_a_tighter_facet_breaks_only_requests(cli, kind, wide, narrow):
    old, new = (restricted(kind, facets) for facets in (wide, narrow))
    found = breaking(cli, wsdl(request=old, response=old), wsdl(request=new, response=new))
    assert {location for _, location in found} == {"request.a"}
