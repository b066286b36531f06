"""From JSON to XML. Missing is absent, null is nil, and an empty string is an empty element."""

from decimal import Decimal
from itertools import zip_longest

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.xmlnames import local_name, qualified, split_name
from wirebench_soap import names
from wirebench_soap.codec import markup
from wirebench_soap.xsd import builtins, patterns, values
from wirebench_soap.xsd.builtins import ANY_SIMPLE_TYPE, ANY_TYPE, ARRAY
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.model import (
    ANY,
    TYPE,
    VALUE,
    ComplexType,
    Element,
    Group,
    Particle,
    SimpleType,
    Wildcard,
    is_anonymous,
    is_optional,
    keys_of,
)

STEP = "  "

_STRING = builtins.builtin("string")


class Writer:
    """Writes the elements of one document. An `indent` starts with a line break, or is empty."""

    def __init__(self, catalog: Catalog, encoding: str | None = None) -> None:
        self.prefixes = markup.Prefixes()
        self._catalog = catalog
        self._encoding = encoding
        self._path: list[str | int] = []

    def element(self, tag: str, type_name: str, value: Json, indent: str, *path: str) -> str:
        """Write an element, or refuse a value that it cannot hold with `invalid-input`."""
        self._path = list(path)
        try:
            return self._element(tag, type_name, value, indent)
        except ValueError as error:
            raise UsageError(
                "invalid-input",
                f"{jsontext.pointer(self._path)} cannot be written as XML: {error}. "
                "The describe tool and 'call --schema' show what it takes.",
            ) from None

    def _element(self, tag: str, declared: str, value: Json, indent: str) -> str:
        if len(self._path) > limits.NESTING:
            raise ValueError(f"it is nested over {limits.NESTING} levels deep")
        name = self.prefixes[tag]
        if value is None:
            typed = self._concrete_attribute(declared)
            return f'{indent}<{name}{typed} {self.prefixes[names.XSI_NIL]}="true"/>'
        actual = self._actual_type(declared, value)
        found = self._catalog[actual]
        is_named = isinstance(value, dict) and TYPE in value
        attributes = ""
        if is_named or actual != declared or self._encoding:
            attributes = self._type_attribute(actual)
        if is_named and isinstance(found, SimpleType):
            _refuse_rest({key: None for key in value if key not in (TYPE, VALUE)})
        if isinstance(found, SimpleType) or (found.text and not isinstance(value, dict)):
            inner = markup.text(self._lexical(value.get(VALUE, "") if is_named else value, actual))
        elif found.item:
            own, inner = self._array(found, value.get(VALUE) if is_named else value, indent)
            attributes += own
        elif isinstance(value, dict):
            own, inner = self._object(found, actual, dict(value), indent)
            attributes += own
        else:
            raise ValueError("it must be an object")
        if not inner:
            return f"{indent}<{name}{attributes}/>"
        return f"{indent}<{name}{attributes}>{inner}</{name}>"

    def _actual_type(self, declared: str, value: Json) -> str:
        if not isinstance(value, dict):
            if declared not in (ANY_TYPE, ANY_SIMPLE_TYPE):
                return declared
            return _STRING if self._encoding and isinstance(value, str) else type_of(value)
        if TYPE not in value:
            return declared
        label = str(value[TYPE])
        actual = self._catalog.structure(declared).subtypes.get(label) or self._catalog.named(label)
        if actual is None:
            raise ValueError(f"the contract has no type '{label}'")
        return actual

    def _concrete_attribute(self, declared: str) -> str:
        """Even a nil element may not be of an abstract type, so it names a subtype."""
        found = self._catalog.structure(declared)
        if found.abstract and found.subtypes:
            return self._type_attribute(next(iter(found.subtypes.values())))
        return ""

    def _type_attribute(self, type_name: str) -> str:
        name = self._visible_name(type_name)
        is_vague = name in (ANY_TYPE, ANY_SIMPLE_TYPE)
        if is_vague or (name == ARRAY and self._encoding != names.ENCODING_11):
            return ""
        return f' {self.prefixes[names.XSI_TYPE]}="{self.prefixes[name]}"'

    def _visible_name(self, type_name: str) -> str:
        """The nearest type that has a name for the other side to know."""
        if not is_anonymous(type_name):
            return type_name
        found = self._catalog[type_name]
        if isinstance(found, SimpleType):
            return self._visible_name(found.base) if found.base else ANY_TYPE
        return ARRAY if found.item else ANY_TYPE

    def _lexical(self, value: Json, type_name: str) -> str:
        simple = values.simple_type(type_name, self._catalog)
        return values.lexical(value, simple, self._catalog, self._qualified_name)

    def _qualified_name(self, name: str, simple: SimpleType) -> str:
        """With the usual prefix, or else with one that the type's patterns allow."""
        usual = self.prefixes[name]
        namespace, local = split_name(name)
        if namespace and not patterns.allow(simple.patterns, usual):
            for prefix, _ in patterns.qualified_names(simple.patterns):
                is_allowed = patterns.allow(simple.patterns, f"{prefix}:{local}")
                if is_allowed and self.prefixes.alias(prefix, namespace):
                    return f"{prefix}:{local}"
        return usual

    def _object(
        self, found: ComplexType, type_name: str, left: JsonObject, indent: str
    ) -> tuple[str, str]:
        """Its attributes and its content. What is written is taken out of `left`."""
        left.pop(TYPE, None)
        attributes = self._attributes(found, left)
        is_nil = VALUE in left and left[VALUE] is None
        text = left.pop(VALUE, None) if found.text or found.mixed or is_nil else None
        inner = indent + STEP if indent and text is None else ""
        children: list[str] = []
        if type_name == ANY_TYPE:
            self._undeclared(left, inner, children)
        if found.content:
            self._group(found.content, left, inner, children)
        _refuse_rest(left)
        if is_nil:
            attributes += f' {self.prefixes[names.XSI_NIL]}="true"'
        if text is None:
            return attributes, "".join(children) + indent if children else ""
        self._path.append(VALUE)
        runs = text if found.mixed and isinstance(text, list) else [text]
        texts = [markup.text(self._lexical(run, type_name)) for run in runs]
        self._path.pop()
        return attributes, "".join(map("".join, zip_longest(texts, children, fillvalue="")))

    def _attributes(self, found: ComplexType, left: JsonObject) -> str:
        given = [(use.key, use.tag, use.type) for use in found.attributes if use.key in left]
        if found.other_attributes:
            given += [(key, key, ANY_SIMPLE_TYPE) for key in left if key.startswith("{")]
        written = ""
        for key, tag, type_name in given:
            self._path.append(key)
            if not markup.is_name(local_name(tag)):
                raise ValueError("that is no name for an attribute")
            written += markup.attribute(self.prefixes[tag], self._lexical(left.pop(key), type_name))
            self._path.pop()
        return written

    def _undeclared(self, left: JsonObject, indent: str, out: list[str]) -> None:
        """Where any content may stand, each key is an element without a namespace."""
        for key in [key for key in left if key != ANY and markup.is_name(key)]:
            value = left.pop(key)
            max_occurs = None if isinstance(value, list) and not self._encoding else 1
            self._leaf(Element(key, key, ANY_TYPE, max_occurs=max_occurs), value, indent, out)

    def _group(self, group: Group, left: JsonObject, indent: str, out: list[str]) -> None:
        for member in [_branch(group, left)] if group.kind == "choice" else group.members:
            if member.key in left and member.key:
                self._leaf(member, left.pop(member.key), indent, out)
            elif not member.key and isinstance(member, Group):
                self._group(member, left, indent, out)

    def _leaf(self, particle: Particle, value: Json, indent: str, out: list[str]) -> None:
        self._path.append(particle.key)
        if isinstance(value, list) and (particle.max_occurs != 1 or not self._takes_list(particle)):
            for index, item in enumerate(value):
                self._path.append(index)
                self._occurrence(particle, item, indent, out)
                self._path.pop()
        else:
            self._occurrence(particle, value, indent, out)
        self._path.pop()

    def _takes_list(self, particle: Particle) -> bool:
        """Whether one occurrence of it may be a list."""
        if not isinstance(particle, Element):
            return False
        if particle.type == ANY_TYPE or self._catalog.structure(particle.type).item:
            return True
        return bool(values.simple_type(particle.type, self._catalog).members)

    def _occurrence(self, particle: Particle, value: Json, indent: str, out: list[str]) -> None:
        if isinstance(particle, Element):
            out.append(self._element(particle.tag, particle.type, value, indent))
        elif isinstance(particle, Wildcard) and isinstance(value, str):
            out.append(indent + markup.checked_fragment(value))
        elif isinstance(particle, Group) and isinstance(value, dict):
            left = dict(value)
            self._group(particle, left, indent, out)
            _refuse_rest(left)
        else:
            raise ValueError(f"it must be {'an object' if isinstance(particle, Group) else 'XML'}")

    def _array(self, found: ComplexType, items: Json, indent: str) -> tuple[str, str]:
        """A SOAP-encoded array. On the wire, its dimensions are a count, not a nesting."""
        if not isinstance(items, list):
            raise ValueError("it must be a list")
        assert found.item is not None
        item = found.item
        sizes = [len(items)]
        for _ in range(found.rank - 1):
            lengths = {len(row) if isinstance(row, list) else -1 for row in items}
            if len(lengths) > 1 or -1 in lengths:
                raise ValueError("its rows must be lists of one length")
            sizes.append(lengths.pop() if lengths else 0)
            items = [cell for row in items for cell in row]
            item = self._catalog.structure(item.type).item or item
        written = []
        for index, member in enumerate(items):
            self._path.append(index)
            written.append(self._element(item.tag, item.type, member, indent and indent + STEP))
            self._path.pop()
        return self._array_attributes(item, sizes), "".join(written) + indent if written else ""

    def _array_attributes(self, item: Element, sizes: list[int]) -> str:
        def attribute(local: str, value: str) -> str:
            return markup.attribute(self.prefixes[qualified(self._encoding, local)], value)

        if self._encoding is None:
            return ""
        if self._encoding == names.ENCODING_12:
            item_type = self._visible_name(item.type)
            typed = "" if item_type == ARRAY else attribute("itemType", self.prefixes[item_type])
            return typed + attribute("arraySize", " ".join(map(str, sizes)))
        ranks = f"[{','.join(map(str, sizes))}]"
        while is_anonymous(item.type) and (inner := self._catalog.structure(item.type).item):
            ranks = "[]" + ranks
            item = inner
        return attribute("arrayType", self.prefixes[self._visible_name(item.type)] + ranks)


def type_of(value: Json) -> str:
    """The type that a value is sent as where any type may stand. A string names none."""
    if isinstance(value, bool):
        return builtins.builtin("boolean")
    if isinstance(value, int):
        bits = (value if value >= 0 else ~value).bit_length()
        return builtins.builtin("int" if bits < 32 else "long" if bits < 64 else "integer")
    if isinstance(value, Decimal | float):
        return builtins.builtin("decimal")
    return ARRAY if isinstance(value, list) else ANY_SIMPLE_TYPE


def _branch(choice: Group, left: JsonObject) -> Particle:
    """The branch that takes the most of the given keys, and of those, one that lacks none."""

    def fit(branch: Particle) -> tuple[int, bool]:
        return sum(key in left for key in keys_of(branch)), _is_complete(branch, left)

    return max(choice.members, key=fit)


def _is_complete(particle: Particle, left: JsonObject) -> bool:
    if particle.key or not isinstance(particle, Group) or is_optional(particle):
        return particle.key in left or is_optional(particle)
    complete = (_is_complete(member, left) for member in particle.members)
    return any(complete) if particle.kind == "choice" else all(complete)


def _refuse_rest(left: JsonObject) -> None:
    if left:
        raise ValueError(
            f"'{next(iter(left))}' is unknown there, or is in another branch of a choice"
        )
