"""Random content models, and random XML for each that our code did not write."""

import random
from itertools import count

import pytest
from lxml import etree

from tests.plugins.soap.contracts import envelope, go, schema, wsdl
from tests.plugins.soap.envelopes import Codec, meaning
from wirebench_core.model.exchange import Message
from wirebench_core.schemas.check import Checker
from wirebench_core.schemas.sample import sample
from wirebench_core.workbench import Workbench
from wirebench_soap.checking.validation import validate

TEXTS = {
    "int": ["0", "-7", "2147483647"],
    "decimal": ["1.50", "-0.000000001", "12345678901234567890.123456789"],
    "boolean": ["true", "false"],
    "string": ["", " a\tb ", "&lt;&amp;&#13;", "日本😀"],
}
COUNTS = [(1, 1), (1, 1), (0, 1), (0, None), (1, None)]


def particle(chance, numbers, depth):
    """A particle's XSD, and a function that writes XML for it."""
    least, most = chance.choice(COUNTS)
    occurs = f'minOccurs="{least}" maxOccurs="{most or "unbounded"}"'
    kinds = ["text"] + ["text", "complex", "sequence", "choice"] * (depth < 3)
    xsd, once = term(chance.choice(kinds), occurs, chance, numbers, depth)
    return xsd, lambda: "".join(once() for _ in range(chance.randint(least, most or 3)))


def term(kind, occurs, chance, numbers, depth):
    name = f"e{next(numbers)}"
    if kind == "text":
        simple = chance.choice(list(TEXTS))
        forms = [
            f'<t:{name} xsi:nil="true"/>',
            *(f"<t:{name}>{t}</t:{name}>" for t in TEXTS[simple]),
        ]
        xsd = f'<xs:element name="{name}" type="xs:{simple}" nillable="true" {occurs}/>'
        return xsd, lambda: chance.choice(forms)
    members = [particle(chance, numbers, depth + 1) for _ in range(chance.randint(1, 3))]
    inner = "".join(xsd for xsd, _ in members)

    def each():
        return "".join(write() for _, write in members)

    if kind == "choice":
        return f"<xs:choice {occurs}>{inner}</xs:choice>", lambda: chance.choice(members)[1]()
    if kind == "sequence":
        return f"<xs:sequence {occurs}>{inner}</xs:sequence>", each
    xsd = f"""<xs:element name="{name}" {occurs}><xs:complexType><xs:sequence>{inner}</xs:sequence>
        <xs:attribute name="k" type="xs:int"/></xs:complexType></xs:element>"""
    attributes = ["", ' k="5"']
    return xsd, lambda: f"<t:{name}{chance.choice(attributes)}>{each()}</t:{name}>"


def check_one_model(seed, bench, file):
    chance = random.Random(seed)
    xsd, write = term("sequence", "", chance, count(), 0)
    file.write_text(wsdl(schema(go(xsd))), "utf-8")
    _, contract = bench.read_contract(str(file))
    operation = contract.operations["Go"]
    codec = Codec(contract, operation)
    checker = Checker(operation.input, contract.definitions)
    for _ in range(5):
        text = envelope(f"<t:Go>{write()}</t:Go>")
        arguments = codec.read(text)
        assert checker.problems(arguments) == [], (seed, text)
        assert meaning(codec.write(arguments)) == meaning(text), seed
        validation = validate(contract, operation, Message.of_text(text), "request")
        assert (validation.checked, validation.problems) == (True, ()), seed
    judge = etree.XMLSchema(etree.fromstring(schema(go(xsd))))
    for optional in ("required", "all"):
        text = codec.write(sample(operation.input, contract.definitions, optional=optional))
        assert judge.validate(etree.fromstring(text)[0][0]), (seed, text)


@pytest.mark.parametrize("first", range(0, 150, 50))
def test_xml_becomes_valid_json_and_then_the_same_xml(first, tmp_path):
    with Workbench() as bench:
        for seed in range(first, first + 50):
            check_one_model(seed, bench, tmp_path / "random.wsdl")
