"""Seeded random schemas and messages get the verdict that libxml2 gives on the original files."""

import random
from collections import Counter

from lxml import etree

from tests.plugins.soap.contracts import XSI, envelope, schema
from tests.plugins.soap.envelopes import Codec
from tests.plugins.soap.mutations import mutate, verdicts
from tests.plugins.soap.original_schemas import OriginalSchemas
from tests.plugins.soap.test_against_lxml import compiled
from wirebench_core.errors import UsageError
from wirebench_core.schemas.sample import sample

RESPELT = "'01' does not match the fixed value constraint '1'"
"""As numbers they are equal, but libxml2 compares an element's text."""
SEEDS = range(40)
COUNTS = [(1, 1), (1, 1), (0, 1), (0, "unbounded"), (2, 2), (1, 2), (3, 4)]
TYPES = ["t:T0", "t:T1", "t:T2", "t:T3"]
SIMPLE = ["xs:int", "xs:byte", "xs:string", "t:Small", "t:Few"]
SIMPLE_TYPES = """<xs:simpleType name="Small"><xs:restriction base="xs:int">
      <xs:maxInclusive value="2"/></xs:restriction></xs:simpleType>
    <xs:simpleType name="Few"><xs:list itemType="t:Small"/></xs:simpleType>"""


class Maker:
    def __init__(self, chance):
        self.chance = chance
        self.names = (f"e{number}" for number in range(1000))

    def maybe(self, *texts, share=0.25):
        return self.chance.choice(texts) if self.chance.random() < share else ""

    def block(self):
        return self.maybe('block="extension"', 'block="restriction"', 'block="#all"')

    def particle(self, types, depth=0):
        counts = 'minOccurs="{}" maxOccurs="{}"'.format(*self.chance.choice(COUNTS))
        if depth < 2 and self.chance.random() < 0.5:
            kind = self.chance.choice(["sequence", "choice"])
            members = (self.particle(types, depth + 1) for _ in range(self.chance.randint(1, 2)))
            return f"<xs:{kind} {counts}>{''.join(members)}</xs:{kind}>"
        type_name = self.chance.choice(types)
        more = self.maybe('fixed="1"', 'default="1"') if type_name in SIMPLE else self.block()
        more += self.maybe(' nillable="true"')
        return f'<xs:element name="{next(self.names)}" type="{type_name}" {counts} {more}/>'

    def attribute(self):
        use = self.maybe('use="required"', 'fixed="1"', 'default="1"', share=0.5)
        return f'<xs:attribute name="{next(self.names)}" type="xs:int" {use}/>'

    def complex_type(self, number):
        inner = f"<xs:sequence>{self.particle(SIMPLE, 1)}</xs:sequence>{self.attribute()}"
        if number:
            base = self.chance.choice(TYPES[:number])
            inner = f'<xs:extension base="{base}">{inner}</xs:extension>'
            inner = f"<xs:complexContent>{inner}</xs:complexContent>"
        more = self.block() + self.maybe(' abstract="true"')
        return f'<xs:complexType name="T{number}" {more}>{inner}</xs:complexType>'

    def schema(self):
        more = self.block() + self.maybe(' abstract="true"')
        members = "".join(
            f'<xs:element name="m{name[-1]}" type="{name}" substitutionGroup="t:head"/>'
            for name in TYPES
        )
        return schema(f"""{SIMPLE_TYPES}{"".join(map(self.complex_type, range(len(TYPES))))}
            <xs:element name="head" type="t:T0" {more}/>{members}
            <xs:element name="Go"><xs:complexType><xs:sequence>{self.particle(SIMPLE + TYPES)}
            <xs:element ref="t:head" minOccurs="0"/></xs:sequence></xs:complexType></xs:element>""")


def test_random_messages_are_valid_just_if_libxml2_says_so(tmp_path):
    seen = Counter()
    for seed in SEEDS:
        chance = random.Random(seed)
        contract = compiled(Maker(chance).schema(), tmp_path)
        operation = contract.operations["Go"]
        try:
            original = OriginalSchemas(tmp_path / "shop.wsdl", tmp_path).validator
            value = sample(operation.input, contract.definitions, optional="all")
            body = etree.fromstring(Codec(contract, operation).write(value))[0][0]
        except (etree.XMLSchemaParseError, UsageError):
            continue
        text = envelope(etree.tostring(body, encoding="unicode"))
        for _ in range(30):
            document = etree.fromstring(text)
            root = document[0][0]
            if len(root) and chance.random() < 0.3:
                root[-1].tag = "{urn:t}" + chance.choice(["head", "m0", "m1", "m2", "m3"])
                root[-1].attrib.pop(f"{{{XSI}}}type", None)
            else:
                mutate(root, chance, [*TYPES, *SIMPLE])
            ours, theirs = verdicts(contract, operation, original, document)
            if RESPELT in str(theirs) and not ours:
                assert all(RESPELT in message for message in theirs), (seed, theirs)
                continue
            assert bool(ours) == bool(theirs), (seed, etree.tostring(root), ours, theirs)
            seen[bool(ours)] += 1
    assert min(seen[True], seen[False]) >= 50
