"""From XML to JSON. Nothing is dropped: what the contract does not declare is read generically."""

from collections.abc import Iterable
from decimal import Decimal

from lxml import etree

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.xmlnames import local_name, resolve_name
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap import names
from wirebench_soap.codec import markup
from wirebench_soap.codec.places import Place, Places
from wirebench_soap.codec.writer import type_of
from wirebench_soap.xsd import builtins, equality, values
from wirebench_soap.xsd.builtins import ANY_SIMPLE_TYPE, ANY_TYPE
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.model import ANY, TYPE, VALUE, ComplexType, Element, SimpleType

_MACHINERY = tuple(
    f"{{{namespace}}}"
    for namespace in (names.XSI, names.ENVELOPE_11, names.ENVELOPE_12, *names.ENCODINGS)
)


def is_nil(node: Node) -> bool:
    """One that has content in spite of its `xsi:nil` is read for that content."""
    says_nil = node.get(names.XSI_NIL, "").strip() in ("true", "1")
    return says_nil and not "".join(node.itertext()).strip()


def named_type(node: Node) -> str | None:
    """The type that an element's `xsi:type` names."""
    written = node.get(names.XSI_TYPE)
    return builtins.canonical(resolve_name(written, node)) if written else None


def places_of(type_name: str, catalog: Catalog) -> Places:
    if type_name not in catalog.derived:
        catalog.derived[type_name] = Places(catalog.structure(type_name).content, catalog)
    places: Places = catalog.derived[type_name]
    return places


class Reader:
    """Reads the elements of one message."""

    def __init__(self, catalog: Catalog, *, encoded: bool = False, is_valid: bool = False) -> None:
        """`is_valid` says that the message passed the XSD, and so has no text out of place."""
        self.undeclared: dict[str, None] = {}
        """The names of the elements and types that had to be read without a declaration."""
        self._catalog = catalog
        self._encoded = encoded
        self._is_valid = is_valid
        self._depth = 0

    def read(self, node: Node, type_name: str) -> Json:
        """With no type name, it is read generically. Raises `too-deep` past the nesting limit."""
        self._depth += 1
        if self._depth > limits.NESTING:
            raise UsageError("too-deep", f"It is nested over {limits.NESTING} levels deep.")
        value = self._typed(node, type_name, bool(node.keys()))
        self._depth -= 1
        return value

    def parts(self, holder: Node, type_name: str) -> JsonObject:
        """The children of a Body or an rpc wrapper, whose own attributes are SOAP's business."""
        value: JsonObject = {}
        self._children(holder, places_of(type_name, self._catalog), value)
        return value

    def _typed(self, node: Node, declared: str, has_attributes: bool) -> Json:
        if declared in (ANY_TYPE, ""):
            return self._anything(node, is_declared=bool(declared))
        found = self._catalog[declared]
        if isinstance(found, SimpleType):
            actual = named_type(node) if has_attributes else None
            if actual and actual != declared:
                if declared == ANY_SIMPLE_TYPE:
                    return self._anything(node, is_declared=True)
                # SOAP encoding names a type on every element, so there it tells nothing.
                if not self._encoded and self._catalog.can_stand_for(actual, declared):
                    return self._labelled(self._typed(node, actual, True), actual)
            found = ComplexType(text=declared)
        value: JsonObject = {}
        if has_attributes:
            declared, found = self._subtype(node, declared, found, value)
            self._attributes(node, found, value)
            if is_nil(node):
                return value | {VALUE: None} if value.keys() - {TYPE} else None
        if found.item:
            return [self.read(item, found.item.type) for item in node.iterchildren(etree.Element)]
        self._children(node, places_of(declared, self._catalog), value)
        if found.text:
            return self._with_text(node, found, value)
        if found.mixed or (not self._is_valid and any(map(str.strip, _runs(node)))):
            add_runs(node, value)
        return value

    def _subtype(
        self, node: Node, declared: str, found: ComplexType, into: JsonObject
    ) -> tuple[str, ComplexType]:
        actual = named_type(node)
        if actual is None or (actual == declared and not found.subtypes):
            return declared, found
        local = local_name(actual)
        label = local if found.subtypes.get(local) == actual else actual
        # A subtype that is blocked or abstract is out of place, but its content is still known.
        if label in found.subtypes or self._is_derived(actual, declared):
            into[TYPE] = label if label in found.subtypes else local
            return actual, self._catalog.structure(actual)
        if not found.is_bare_text and not found.item and actual != declared:
            into[TYPE] = local
            self.undeclared[f"type {local}"] = None
        return declared, found

    def _is_derived(self, name: str, ancestor: str) -> bool:
        lineage = self._catalog.lineage(name)
        return any(self._catalog.structure(step).base == ancestor for step in lineage)

    def _attributes(self, node: Node, found: ComplexType, into: JsonObject) -> None:
        for tag, text in node.items():
            declared = next((use for use in found.attributes if use.tag == tag), None)
            if declared:
                if declared.fixed is not None:
                    text = self._as_fixed(text, declared.fixed, declared.type)
                into[declared.key] = self._catalog.parser(declared.type)(text, node)
            elif tag.startswith(_MACHINERY):
                continue
            elif found.other_attributes:
                into[tag if tag.startswith("{") else "{}" + tag] = text
            else:
                local = local_name(tag)
                is_taken = next(node.iterchildren(f"{{*}}{local}"), None) is not None
                into["_" * is_taken + local] = text

    def _with_text(self, node: Node, found: ComplexType, value: JsonObject) -> Json:
        assert found.text is not None
        if (include := node.find(names.XOP_INCLUDE) if len(node) else None) is not None:
            text: Json = include.get("href", "")
        else:
            text = self._catalog.parser(found.text)("".join(_runs(node)), node)
        if found.is_bare_text and not value:
            return text
        is_layout = len(node) and isinstance(text, str) and not text.strip()
        return value if is_layout else {VALUE: text, **value}

    def _children(self, nodes: Iterable[Node], places: Places, into: JsonObject) -> None:
        route = places.route(nodes) if places.may_need_route else None
        certain = {} if route else places.certain
        previous: Place | None = None
        strays = []
        for node in nodes:
            place = certain.get(node.tag)
            if place is None or (place.key in into and not place.is_list):
                if not isinstance(node.tag, str):
                    continue
                place = route[node] if route else places.place(node.tag, previous, into)
                if place is None:
                    strays += [node] * (node.tag != names.XOP_INCLUDE)
                    continue
            previous = place
            parse = place.parse
            # Most elements are just text. This loop is where a large reply spends its time.
            if parse and (text := node.text) and not len(node) and not node.keys():
                value = parse(text, node)
            elif isinstance(place.particle, Element):
                value = self.read(node, place.particle.type)
                if place.particle.implied is not None:
                    value = self._implied(place.particle, node, value)
            else:
                value = node if place.inner else markup.fragment_of(node)
            if place.is_list:
                into.setdefault(place.key, []).append(value)
            else:
                into[place.key] = value
        for place in places.repeated_groups:
            if place.inner and place.key in into:
                into[place.key] = self._occurrences(into[place.key], place.inner)
        if strays:
            self.undeclared |= dict.fromkeys(local_name(str(node.tag)) for node in strays)
            self._add_generic(strays, into, places)

    def _implied(self, declared: Element, node: Node, value: Json) -> Json:
        """An empty element has its fixed value, or its default if `""` is not of its type.

        A text that is equal to the fixed value is read as the contract spells it.
        """
        is_object = isinstance(value, dict)
        if is_nil(node) or node.find("*") is not None or (is_object and VALUE not in value):
            return value
        actual = named_type(node) if is_object and TYPE in value else None
        type_name = actual if actual and self._catalog.has(actual) else declared.type
        text, implied = "".join(_runs(node)), declared.implied or ""
        is_empty = not text or value == ""
        if declared.fixed is not None:
            is_implied = is_empty or self._as_fixed(text, implied, type_name) == implied
        else:
            simple = values.simple_type(type_name, self._catalog)
            is_implied = is_empty and not values.takes_empty_text(simple)
        if not is_implied:
            return value
        own = self._catalog.parser(type_name)(implied, node if text.strip() else None)
        return value | {VALUE: own} if is_object else own

    def _as_fixed(self, text: str, fixed: str, type_name: str) -> str:
        simple = values.simple_type(type_name, self._catalog)
        return equality.as_listed(text, [fixed], simple, self._catalog)

    def _occurrences(self, nodes: list[Node], places: Places) -> list[JsonObject]:
        objects: list[JsonObject] = []
        for occurrence in places.occurrences(nodes):
            objects.append({})
            self._children(occurrence, places, objects[-1])
        return objects

    def _add_generic(self, nodes: Iterable[Node], into: JsonObject, known: Places | None) -> None:
        """One that repeats against its declaration still has its declared type."""
        by_key: dict[str, list[Json]] = {}
        for node in nodes:
            declared = known and known.declared_as(str(node.tag))
            value = self.read(node, declared[1].type if declared else "")
            by_key.setdefault(local_name(str(node.tag)), []).append(value)
        for key, found in by_key.items():
            found = [into[key], *found] if key in into else found
            into[key] = found if len(found) > 1 else found[0]

    def _anything(self, node: Node, *, is_declared: bool) -> Json:
        """An element that may be of any type, or that has no declaration at all."""
        actual = named_type(node)
        if actual is not None and actual != ANY_TYPE and self._catalog.has(actual):
            return self._self_described(node, actual, is_declared)
        if is_nil(node):
            return None
        value: JsonObject = {}
        if actual is not None and actual != ANY_TYPE:
            is_declared = False
            value[TYPE] = local_name(actual)
            self.undeclared[f"type {value[TYPE]}"] = None
        keeps_markup = is_declared and not self._encoded
        any_type = self._catalog.structure(ANY_TYPE)
        self._attributes(node, any_type if keeps_markup else ComplexType(), value)
        elements = list(node.iterchildren(etree.Element))
        if not elements and not value:
            return "".join(_runs(node))
        if elements and keeps_markup:
            value[ANY] = list(map(markup.fragment_of, elements))
        else:
            self._add_generic(elements, value, None)
        add_runs(node, value)
        return value

    def _self_described(self, node: Node, actual: str, is_declared: bool) -> Json:
        """It keeps its `_type`, unless its JSON alone would be sent as that type again."""
        value = self._typed(node, actual, True)
        is_plain = self._encoded or not is_declared or _tells_its_type(value, actual)
        return value if is_plain and not isinstance(value, dict) else self._labelled(value, actual)

    def _labelled(self, value: Json, type_name: str) -> Json:
        label = {TYPE: self._catalog.label(type_name)}
        if isinstance(value, dict):
            return label | value | label
        return None if value is None else label | {VALUE: value}


def _tells_its_type(value: Json, type_name: str) -> bool:
    """Also once it has been JSON text, where `7.0` may become `7`, and a long number a string."""
    if type_of(value) != type_name:
        return False
    if isinstance(value, Decimal):
        return value != value.to_integral_value() and Decimal(repr(float(value))) == value
    return not isinstance(value, int) or abs(value) <= 2**53


def _runs(node: Node) -> list[str]:
    """The text before, between and after an element's child elements."""
    runs = [node.text or ""]
    for child in node:
        if isinstance(child.tag, str):
            runs.append("")
        runs[-1] += child.tail or ""
    return runs


def add_runs(node: Node, into: JsonObject) -> None:
    """Keep an element's own text as `_value`, unless it is only layout."""
    first, *later = runs = _runs(node)
    if any(run.strip() for run in later):
        into[VALUE] = runs
    elif first.strip() or (first and not later):
        into[VALUE] = first
