"""SOAP as it is on the wire, for `diff-contract`: qualified names, order, counts and facets."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cache
from urllib.parse import quote

from msgspec.structs import replace

from wirebench_contract_diff import wire
from wirebench_contract_diff.wire import (
    Fact,
    Field,
    Layout,
    WireMessage,
    WireOperation,
    WireType,
    WireView,
)
from wirebench_core.model.contract import Contract, Operation, Schema
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.xmlnames import local_name
from wirebench_soap.admitted import admitted
from wirebench_soap.binding import Binding, Payload
from wirebench_soap.xsd import builtins, patterns, values
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.content import HEADERS
from wirebench_soap.xsd.model import (
    TYPE,
    VALUE,
    Attribute,
    ComplexType,
    Element,
    Group,
    Particle,
    SimpleType,
    Wildcard,
    is_anonymous,
    particles,
)
from wirebench_soap.xsd.scalar_schemas import scalar_schema

_FAULT, _HEADER_FAULT = "response.fault:", "response.headerfault:"
_NUMBERS = frozenset({"decimal", *builtins.INTEGERS, *builtins.FLOATS})
_OTHER_ATTRIBUTES = "_anyAttribute"
_BOUNDS = ("minInclusive", "minExclusive", "maxInclusive", "maxExclusive")
_PROCESSING = ("strict", "lax", "skip")
_SPACES = ("collapse", "replace", "preserve")


def describe(contract: Contract) -> WireView:
    catalog = Catalog.of(contract)
    definitions: dict[str, Schema] = {}
    literal, encoded = (_Types(catalog, definitions, is_encoded=flag) for flag in (False, True))
    operations = {
        key: _operation(operation, Binding.of(contract, operation), (literal, encoded))
        for key, operation in contract.operations.items()
    }
    bindings = (Binding.of(contract, operation) for operation in contract.operations.values())
    directions = admitted(catalog, bindings)
    named = {
        one.tag: WireType("element", literal.root(one), directions.get(one.tag, frozenset()))
        for one in catalog.elements()
    }
    literal.finish()
    encoded.finish()
    return WireView(operations, definitions, types=named)


def _operation(
    operation: Operation, binding: Binding, types: "tuple[_Types, _Types]"
) -> WireOperation:
    # An rpc message and a wrapped document can be the same bytes, so only the use is a trait.
    traits = operation.traits | {"style": binding.request.encoding or "literal"}
    if binding.demands.addressing:
        traits["addressingAction"] = binding.addressing_action
    messages = _payload("request", binding.request, types[binding.request.encoded])
    if response := binding.response:
        messages |= _payload("response.result", response, types[response.encoded])
        traits["responseStyle"] = {"use": response.encoding or "literal"}
    traits.pop("element", None)
    traits["transport"] = binding.transport or "HTTP"
    for start, faults in ((_FAULT, binding.faults), (_HEADER_FAULT, binding.header_faults)):
        for fault in faults:
            messages[start + local_name(fault.tag)] = WireMessage(
                "response", types[0].holding([fault]), outcome="failure", successor=start
            )
    address = [binding.version, binding.action, binding.request.root.tag, traits["endpoint"]]
    return WireOperation(messages, traits, jsontext.dump(address))


def _payload(location: str, payload: Payload, types: "_Types") -> dict[str, WireMessage]:
    body = types.root(payload.root)
    # WS-I has a request carry each header that its binding declares.
    headers = types.holding(payload.headers, least=int(location == "request"))
    files = {part.name: {"contentMediaType": part.content_type} for part in payload.attachments}
    message = WireMessage("request" if location == "request" else "response")
    return {
        location: replace(
            message, schema=body, outcome=None if location == "request" else "success"
        ),
        f"{location}.{HEADERS}": replace(message, schema=headers),
        f"{location}.attachments": replace(message, schema={"type": "object", "properties": files}),
    }


class _Types:
    """Each element is an object, so that one which gains an attribute keeps its text."""

    def __init__(
        self, catalog: Catalog, definitions: dict[str, Schema], *, is_encoded: bool
    ) -> None:
        self._catalog = catalog
        self._definitions = definitions
        self._is_encoded = is_encoded
        self._pending: list[tuple[str, str, str]] = []
        makers = {"family": self._family, "exact": self._exact, "text": self._text}
        self._made = cache(lambda role, name: makers[role](name))

    def of_type(self, name: str) -> Schema:
        if name == builtins.ANY_TYPE:
            return {}
        return self._reference(
            "family" if self._catalog.structure(name).subtypes else "exact", name
        )

    def root(self, element: Element) -> Schema:
        name = Fact("element", element.tag or "none", kind="element-changed")
        return Layout((name, *self.facts(element))).on({"allOf": [self.of_type(element.type)]})

    def holding(self, elements: Iterable[Element], least: int = 0) -> Schema:
        """Elements that come in any order."""
        members = tuple(replace(element, min_occurs=least) for element in elements)
        return self._object(ComplexType(Group("all", members)), ())

    def finish(self) -> None:
        while self._pending:
            key, role, name = self._pending.pop()
            self._definitions[key] = self._made(role, name)

    def _reference(self, role: str, name: str) -> Schema:
        is_unnamed = name in builtins.TYPES or is_anonymous(name)
        if is_unnamed and isinstance(self._catalog[name], SimpleType):
            # A change in a definition is told at its nearest use, but this is one field's own.
            return self._made(role, name)
        key = f"{role}{'.encoded' * self._is_encoded}.{quote(name, safe='')}"
        if key not in self._definitions:
            self._definitions[key] = {}
            self._pending.append((key, role, name))
        return {"$ref": f"#/$defs/{key}"}

    def _family(self, name: str) -> Schema:
        """A subtype is chosen by its qualified name in `xsi:type`."""
        head = self._catalog.structure(name)
        mapping = {}
        for label, subtype in head.subtypes.items():
            if subtype == name:
                continue
            exact = self._reference("exact", subtype)
            mapping[label] = f"{exact['$ref']}.named"
            layout = Layout((Fact("xsi:type", subtype, kind="type-renamed"),))
            self._definitions[mapping[label].removeprefix("#/$defs/")] = layout.on(exact)
        base = [] if head.abstract else [self._reference("exact", name)]
        return {
            "type": "object",
            "anyOf": [*base, *({"$ref": reference} for reference in mapping.values())],
            "x-subtypes": {"property": TYPE, "mapping": mapping}
            | ({"base": base[0]["$ref"]} if base else {}),
        }

    def _exact(self, name: str) -> Schema:
        found = self._catalog[name]
        if isinstance(found, SimpleType):
            return self._object(ComplexType(text=name), ())
        if found.abstract and not found.subtypes:
            return {"not": {}}
        facts = [
            Fact("content", "mixed" if found.mixed else "plain", ("mixed",) * found.mixed),
            Fact("rank", str(found.rank)),
        ]
        if self._is_encoded and not found.item and not is_anonymous(name):
            facts.append(Fact("xsi:type", name, kind="type-renamed"))
        if found.item:
            found = replace(found, item=replace(found.item, tag="item"))  # Any name will do.
        return self._object(found, facts)

    def _object(self, found: ComplexType, facts: Iterable[Fact]) -> Schema:
        content = found.elements or Group("sequence", ())
        leaves = [leaf for leaf in particles(content) if not isinstance(leaf, Group)]
        declared: dict[str, Element | Attribute | Wildcard] = {}
        for leaf in (*leaves, *found.attributes):
            declared.setdefault(_tag(leaf), leaf)
        wanted = {
            tag: leaf.key if isinstance(leaf, Wildcard) else local_name(leaf.tag)
            for tag, leaf in declared.items()
        }
        uses = Counter([*wanted.values(), VALUE])
        names = {tag: name if uses[name] == 1 else tag for tag, name in wanted.items()}
        properties: dict[str, Schema] = {}
        fields = {}
        for tag, leaf in declared.items():
            name = names[tag]
            if isinstance(leaf, Wildcard):
                properties[name], fields[name] = {}, Field(tag, _wildcard_facts(leaf))
                continue
            is_element = isinstance(leaf, Element)
            properties[name] = (
                self.of_type(leaf.type) if is_element else self._reference("exact", leaf.type)
            )
            is_list = isinstance(leaf, Element) and leaf.max_occurs != 1
            fields[name] = Field(tag, tuple(self.facts(leaf)), f".{name}[]" if is_list else None)
        if found.text:
            properties[VALUE], fields[VALUE] = self._reference("text", found.text), Field(path="")
        if others := found.other_attributes:
            properties[_OTHER_ATTRIBUTES] = {}
            fields[_OTHER_ATTRIBUTES] = Field(facts=_wildcard_facts(others))
        required = [names[_tag(attribute)] for attribute in found.attributes if attribute.required]
        schema = {"type": "object", "properties": properties, "required": required}
        return Layout(tuple(facts), fields, _order(content, names)).on(schema)

    def facts(self, declared: Element | Attribute) -> Iterator[Fact]:
        simple = values.simple_type(declared.type, self._catalog)

        def shown(text: str) -> str:
            return jsontext.dump(self._catalog.parser(declared.type)(text, None))

        fixed, default = declared.fixed, declared.default
        yield _limit("fixed value", None if fixed is None else shown(fixed), "constraint-changed")
        if default is not None:
            yield Fact("default", shown(default), kind="default-changed")
        else:
            # Where an empty element was refused, a default only allows more.
            was_valid = isinstance(declared, Attribute) or values.takes_empty_text(simple)
            yield Fact("default", "none", ("empty",) * was_valid, "default-changed")
        if isinstance(declared, Element):
            if self._catalog.structure(declared.type).subtypes:
                free = tuple(sorted({"extension", "restriction"} - set(declared.block)))
                yield Fact(
                    "derivation allowed", " and ".join(free) or "none", free, "constraint-changed"
                )
            nil = declared.nillable
            yield Fact("nillable flag", str(nil).lower(), ("nil",) * nil, "type-changed")
            keys = sorted(
                f"{key.kind} {key.selector} {' '.join(key.fields)}" for key in declared.identities
            )
            yield _limit("identity constraint", ", ".join(keys) or None, "constraint-changed")

    def _text(self, name: str) -> Schema:
        simple = values.simple_type(name, self._catalog)
        members = [self._reference("text", member) for member in simple.members]
        # The JSON of a number with a pattern is also a string, which would look like more values.
        # A QName's has no pattern at all.
        is_apart = simple.builtin in _NUMBERS or values.may_lose_form(simple, self._catalog)
        is_apart |= "QName" in values.kinds_in(simple, self._catalog)
        plain = replace(simple, patterns=()) if is_apart else simple
        schema = scalar_schema(plain, self._catalog, members)
        if simple.builtin in builtins.TEMPORAL:
            schema["format"] = simple.builtin
        return Layout(() if simple.enumeration else tuple(_facets(simple, is_apart))).on(schema)


def _facets(simple: SimpleType, has_patterns_apart: bool) -> Iterator[Fact]:
    """What the JSON Schema of a simple type leaves out."""
    kind, facets = simple.builtin, simple.facets
    for facet in _BOUNDS if kind in builtins.TEMPORAL else ():
        yield replace(_limit(facet, facets.get(facet)), rank=_moment(facet, facets.get(facet, "")))
    for facet in ("length", "minLength", "maxLength") if kind == "base64Binary" else ():
        if facet in facets:
            yield _count(facet, int(facets[facet]))
    if kind == "decimal":
        digits = facets.get("totalDigits")
        yield _count("totalDigits", int(digits)) if digits else _limit("totalDigits", None)
    if kind in ("decimal", *builtins.FLOATS):
        yield Fact("precision", kind, ("float",) if kind == "float" else "all", "type-changed")
    if kind in ("string", "normalizedString", "token"):
        usual = {"token": "collapse", "normalizedString": "replace"}.get(kind, "preserve")
        spaces = facets.get("whiteSpace", usual)
        kept = _SPACES[: _SPACES.index(spaces) + 1] if spaces in _SPACES else None
        yield Fact("whiteSpace", spaces, kept, "type-changed")
    lost = [
        text
        for text in simple.patterns
        if has_patterns_apart or kind in ("list", "boolean") or not patterns.translate(text)
    ]
    yield _limit("pattern", " and ".join(lost) or None, "pattern-changed")


def _limit(name: str, value: str | None, kind: str = "bounds-changed") -> Fact:
    return Fact(name, "none", "all", kind) if value is None else Fact(name, value, None, kind)


def _count(name: str, count: int) -> Fact:
    """Counts are told apart here, as JSON Schema can only round them."""
    rank = {"length": None, "minLength": -count}.get(name, count)
    return Fact(name, str(count), kind="bounds-changed", rank=rank)


def _moment(facet: str, text: str) -> float | None:
    """The rank of a bound that is a date, with or without a time."""
    try:
        moment = datetime.fromisoformat(text if "T" in text else f"{text[:10]}T00:00{text[10:]}")
    except ValueError:
        return None
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return -seconds if facet.startswith("min") else seconds


def _wildcard_facts(wildcard: Wildcard) -> tuple[Fact, ...]:
    listed = " ".join(sorted(namespace or "##local" for namespace in wildcard.namespaces))
    if not wildcard.excluding:
        namespaces = Fact("namespaces", listed, wildcard.namespaces, "constraint-changed")
    else:
        namespaces = _limit(
            "namespaces", f"all but {listed}" if listed else None, "constraint-changed"
        )
    process = wildcard.process
    allows = _PROCESSING[: _PROCESSING.index(process) + 1] if process in _PROCESSING else ()
    return namespaces, Fact("processContents", process, allows, "constraint-changed")


def _tag(leaf: Element | Attribute | Wildcard) -> str:
    if isinstance(leaf, Wildcard):
        return f"the wildcard {leaf.key}"
    return f"the {'element' if isinstance(leaf, Element) else 'attribute'} {leaf.tag}"


def _order(particle: Particle, names: dict[str, str]) -> wire.Particle:
    if isinstance(particle, Group):
        members = tuple(_order(member, names) for member in particle.members)
        found = wire.Particle(particle.kind, members=members)
    else:
        found = wire.Particle("field", names[_tag(particle)])
    (least, most), *outer = particle.nested or ((particle.min_occurs, particle.max_occurs),)
    found = replace(found, least=least, most=most)
    for least, most in outer:
        found = wire.Particle("sequence", "", (found,), least, most)
    return found
