"""Changed messages get the verdict that lxml gives with the original schemas."""

import random
import re
from collections import Counter

import pytest
from lxml import etree

from tests.plugins.soap.contracts import XSI, envelope, go, schema, wsdl
from tests.plugins.soap.mutations import mutate, verdicts
from tests.plugins.soap.original_schemas import OriginalSchemas
from wirebench_core.model.exchange import Message
from wirebench_core.workbench import Workbench
from wirebench_soap.checking.validation import validate

IMPORT = '<xs:import namespace="urn:o"/>'
OTHER = """<xs:element name="note" type="xs:int"/><xs:attribute name="mark" type="xs:boolean"/>
    <xs:element name="set"><xs:complexType><xs:sequence>
      <xs:element name="n" type="xs:decimal" maxOccurs="9"/></xs:sequence></xs:complexType>
      <xs:unique name="Once"><xs:selector xpath="o:*"/><xs:field xpath="."/></xs:unique>
    </xs:element>"""

KEYS = """<xs:element name="Go"><xs:complexType><xs:sequence>
      <xs:element name="item" maxOccurs="9"><xs:complexType><xs:sequence>
        <xs:element name="code" type="xs:string" minOccurs="0"/>
        <xs:element ref="o:set" minOccurs="0"/></xs:sequence>
        <xs:attribute name="id" type="xs:int"/><xs:attribute name="site" default="x"/>
      </xs:complexType></xs:element>
      <xs:element name="use" type="xs:int" minOccurs="0" maxOccurs="9"/>
      <xs:element ref="o:set" minOccurs="0"/></xs:sequence></xs:complexType>
    <xs:keyref name="Use" refer="t:Id"><xs:selector xpath="t:use"/><xs:field xpath="."/></xs:keyref>
    <xs:key name="Id"><xs:selector xpath="child::t:item"/><xs:field xpath="@id"/></xs:key>
    <xs:unique name="Code" xmlns:p="urn:t"><xs:selector xpath=".//p:item | p:none"/>
      <xs:field xpath="p:code"/><xs:field xpath="@site"/></xs:unique></xs:element>"""
KEYED = """<t:item id="1"><t:code>x</t:code><o:set><o:n>1</o:n><o:n>2</o:n></o:set></t:item>
    <t:item id="2" site="1"><t:code>x</t:code></t:item>
    <t:use>1</t:use><o:set><o:n>1</o:n></o:set>"""


def derived(name, method, base, inner="", content="complex", more=""):
    return f"""<xs:complexType name="{name}" {more}><xs:{content}Content>
        <xs:{method} base="{base}">{inner}</xs:{method}></xs:{content}Content></xs:complexType>"""


def family(of_element="", of_type=""):
    a = '<xs:sequence><xs:element name="a" type="xs:{}" minOccurs="0"/></xs:sequence>'
    b = '<xs:sequence><xs:element name="b" type="xs:int" minOccurs="0"/></xs:sequence>'
    k, j = '<xs:attribute name="k" type="xs:int"/>', '<xs:attribute name="j" type="xs:int"/>'
    narrowed = """<xs:attribute name="k" type="xs:byte" use="required"/>
        <xs:attribute name="j" use="prohibited"/>"""
    return (
        f'<xs:complexType name="Base" {of_type}>{a.format("int")}{k}{j}</xs:complexType>'
        + derived("More", "extension", "t:Base", b)
        + derived("Most", "extension", "t:More", '<xs:anyAttribute processContents="skip"/>')
        + derived("Less", "restriction", "t:Base", a.format("byte") + narrowed)
        + derived("Both", "extension", "t:Less", b)
        + derived("Sum", "extension", "xs:int", k + j, "simple", of_type)
        + derived(
            "Few", "restriction", "t:Sum", '<xs:maxInclusive value="1"/>' + narrowed, "simple"
        )
        + go(f"""<xs:element name="v" type="t:Base" nillable="true" maxOccurs="9" {of_element}/>
            <xs:element name="s" type="t:Sum" minOccurs="0" {of_element}/>
            <xs:element name="n" type="xs:int" minOccurs="0" {of_element}/>""")
    )


TYPES = [
    *(f"t:{name}" for name in ["Base", "More", "Most", "Less", "Both", "Sum", "Few"]),
    "xs:byte",
]
OF_FAMILY = '<t:v k="1"><t:a>1</t:a></t:v><t:s k="1">1</t:s><t:n>1</t:n>'


def wildcards(process, namespace):
    rule = f'processContents="{process}" namespace="{namespace}"'
    inner = go(f'<xs:any {rule} minOccurs="0" maxOccurs="3"/>', f"<xs:anyAttribute {rule}/>")
    return go(inner.replace('"Go"', '"box"'), '<xs:attribute ref="o:mark"/>')


COMBINED = (
    """<xs:attributeGroup name="G">
      <xs:anyAttribute namespace="urn:o urn:x" processContents="lax"/></xs:attributeGroup>
    <xs:complexType name="Base"><xs:attributeGroup ref="t:G"/>
      <xs:anyAttribute namespace="urn:o ##local" processContents="lax"/></xs:complexType>"""
    + derived(
        "More",
        "extension",
        "t:Base",
        '<xs:anyAttribute namespace="##local" processContents="lax"/>',
    )
    + derived("Less", "restriction", "t:Base")
    + go('<xs:element name="v" type="t:Base"/><xs:element name="w" type="t:More"/>')
)
INT_TEXT = '<xs:simpleType><xs:restriction base="xs:int"/></xs:simpleType>'
OPEN_ENDED = (
    derived("Any", "extension", "xs:anyType", '<xs:attribute name="k" type="xs:int"/>')
    + """<xs:complexType name="Base" mixed="true">
        <xs:sequence><xs:element name="a" minOccurs="0"/></xs:sequence></xs:complexType>"""
    + derived("Less", "restriction", "t:Base", INT_TEXT, "simple")
    + go('<xs:element name="any" type="t:Any"/><xs:element name="v" type="t:Base"/>')
)
BLOCKS = ["extension", "restriction", "#all"]
CASES = {
    "keys": (schema(IMPORT + KEYS), KEYED),
    "subtypes": (schema(family()), OF_FAMILY),
    "open bases": (schema(OPEN_ENDED), '<t:any k="1">x<t:a/></t:any><t:v>1</t:v>'),
    "combined wildcards": (schema(IMPORT + COMBINED), '<t:v o:mark="1"/><t:w o:mark="1" k="1"/>'),
    **{f"element {b}": (schema(family(of_element=f'block="{b}"')), OF_FAMILY) for b in BLOCKS},
    **{f"type {b}": (schema(family(of_type=f'block="{b}"')), OF_FAMILY) for b in BLOCKS},
    "default block": (
        schema(family('block=""'), attributes='elementFormDefault="qualified" blockDefault="#all"'),
        OF_FAMILY,
    ),
    **{
        f"{process} {namespace}": (
            schema(IMPORT + wildcards(process, namespace)),
            '<t:box o:mark="true"><o:note>1</o:note><o:set><o:n>1</o:n></o:set></t:box>',
        )
        for process in ("strict", "lax", "skip")
        for namespace in ("##any", "##other", "urn:o ##local")
    },
}


def compiled(types, folder):
    (folder / "shop.wsdl").write_text(wsdl(types), "utf-8")
    with Workbench() as bench:
        return bench.read_contract(str(folder / "shop.wsdl"))[1]


@pytest.mark.parametrize("name", CASES)
def test_a_changed_message_is_valid_just_if_lxml_says_so(name, tmp_path):
    types, content = CASES[name]
    contract = compiled(types + schema(OTHER, "urn:o"), tmp_path)
    judge = OriginalSchemas(tmp_path / "shop.wsdl", tmp_path).validator
    chance = random.Random(name)
    seen = Counter()
    for _ in range(300):
        document = etree.fromstring(envelope(f"<t:Go>{content}</t:Go>"))
        for _ in range(chance.randint(1, 2)):
            mutate(document[0][0], chance, () if "strict" in name else TYPES)
        for node in document[0][0].iter("{urn:t}v", "{urn:t}s"):
            if chance.random() < 0.3:
                node.set(f"{{{XSI}}}type", chance.choice(TYPES))
        ours, theirs = verdicts(contract, contract.operations["Go"], judge, document)
        assert bool(ours) == bool(theirs), (etree.tostring(document[0][0]), ours, theirs)
        seen[bool(ours)] += 1
    assert min(seen[True], seen[False]) >= 5


def ambiguous(chance, depth=0):
    """A content model over few names, and the regular expression that says the same."""
    leaves = ["element"] * depth + ["any"] * bool(depth)
    kind = chance.choice(leaves + ["sequence", "choice"] * (depth < 2))
    least, most = chance.choice([(1, 1), (1, 1), (0, 1), (0, ""), (1, ""), (1, 2)])
    occurs = f'minOccurs="{least}" maxOccurs="{most or "unbounded"}"'
    if kind == "any":
        return f'<xs:any processContents="lax" {occurs}/>', f".{{{least},{most}}}"
    if kind == "element":
        name = chance.choice("abc")
        return f'<xs:element name="{name}" type="xs:int" {occurs}/>', f"{name}{{{least},{most}}}"
    models, patterns = zip(*(ambiguous(chance, depth + 1) for _ in range(2)), strict=True)
    pattern = ("|" if kind == "choice" else "").join(patterns)
    return f"<xs:{kind} {occurs}>{''.join(models)}</xs:{kind}>", f"(?:{pattern}){{{least},{most}}}"


def test_an_ambiguous_model_keeps_its_order_and_counts(tmp_path):
    """lxml compiles no such schema, so a regular expression is the judge."""
    for seed in range(40):
        chance = random.Random(seed)
        model, pattern = ambiguous(chance)
        contract = compiled(schema(go(model)), tmp_path)
        for _ in range(20):
            names = "".join(chance.choices("abcd", k=chance.randint(0, 5)))
            text = envelope(f"<t:Go>{''.join(f'<t:{n}>1</t:{n}>' for n in names)}</t:Go>")
            found = validate(contract, contract.operations["Go"], Message.of_text(text), "request")
            expected = (re.fullmatch(pattern, names) is not None, ())
            assert (not found.problems, found.notes) == expected, (seed, pattern, names)
