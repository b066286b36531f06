"""JSON values as XML and back, laid out by the `xml` keyword of their schemas."""

from lxml import etree

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.xmlnames import local_name
from wirebench_core.toolbox.xmltext import Element
from wirebench_rest.codecs.shapes import Shape, scalar_text

_XSI = "http://www.w3.org/2001/XMLSchema-instance"
_NIL = f"{{{_XSI}}}nil"


def write(value: Json, shape: Shape, name: str) -> str:
    """A document whose root is called `name`, unless the schema names it."""
    try:
        root = _element(None, name, shape)
        _fill(root, value, shape)
    except ValueError as error:
        raise UsageError("invalid-input", f"The body cannot be written as XML: {error}.") from None
    return etree.tostring(root, encoding="unicode", pretty_print=True)


def read(element: Element, shape: Shape, depth: int = 0) -> Json:
    """The value of an element. What the schema does not declare is kept under its own name."""
    if depth > limits.NESTING:
        raise UsageError("invalid-xml", f"XML is nested more than {limits.NESTING} deep.")
    if element.get(_NIL) in ("true", "1"):
        return None
    children = list(element.iterchildren(etree.Element))
    if "array" in shape.types:
        return [read(child, shape.items, depth + 1) for child in children]
    if children or "object" in shape.types or (not shape.types and element.attrib):
        return _members(element, children, shape, depth + 1)
    return _scalar(element.text or "", shape)


def node_type(shape: Shape) -> str:
    """OpenAPI 3.2's `nodeType`, or what the older flags amount to."""
    if declared := shape.xml.get("nodeType"):
        return str(declared)
    if shape.xml.get("attribute") is True:
        return "attribute"
    if shape.xml.get("x-text") is True:
        return "text"
    return "none" if "array" in shape.types and not shape.xml.get("wrapped") else "element"


def _name(default: str, shape: Shape) -> str:
    return str(shape.xml.get("name") or default).rpartition(":")[2]


def _tag(default: str, shape: Shape, inherited: str | None = None) -> str:
    return etree.QName(shape.xml.get("namespace") or inherited, _name(default, shape)).text


def _element(parent: Element | None, name: str, shape: Shape) -> Element:
    namespace = shape.xml.get("namespace")
    prefixes = {shape.xml.get("prefix") or None: namespace} if namespace else None
    if parent is None:
        return etree.Element(_tag(name, shape), nsmap=prefixes)
    return etree.SubElement(parent, _tag(name, shape, parent.nsmap.get(None)), nsmap=prefixes)


def _fill(element: Element, value: Json, shape: Shape) -> None:
    if value is None:
        element.set(_NIL, "true")
    elif isinstance(value, dict):
        for name in {**shape.properties, **value}:
            if name in value:
                _add(element, name, value[name], shape.member(name))
    elif isinstance(value, list):
        for item in value:
            _add(element, local_name(str(element.tag)), item, shape.items)
    else:
        element.text = scalar_text(value)


def _add(parent: Element, name: str, value: Json, shape: Shape) -> None:
    kind = node_type(shape)
    if isinstance(value, list) and (kind == "none" or not shape.types):
        for item in value:
            _add(parent, name, item, shape.items)
    elif kind == "element":
        _fill(_element(parent, name, shape), value, shape)
    elif value is None:
        return
    elif kind == "attribute":
        parent.set(_tag(name, shape), scalar_text(value))
    elif isinstance(value, dict):
        _fill(parent, value, shape)
    elif len(parent):
        parent[-1].tail = (parent[-1].tail or "") + scalar_text(value)
    else:
        text = (parent.text or "") + scalar_text(value)
        parent.text = etree.CDATA(text) if kind == "cdata" and "]]>" not in text else text


def _scalar(text: str, shape: Shape) -> Json:
    if shape.types - {"null"} == {"boolean"} and text.strip() in ("0", "1"):
        return text.strip() == "1"
    return shape.typed(text)


def _members(element: Element, children: list[Element], shape: Shape, depth: int) -> JsonObject:
    by_name: dict[str, list[Element]] = {}
    for child in children:
        by_name.setdefault(local_name(str(child.tag)), []).append(child)
    attributes = {local_name(key): text for key, text in element.items() if _XSI not in key}
    members: JsonObject = {}
    text = element.text if (element.text or "").strip() else None
    for name, member in shape.properties.items():
        kind = node_type(member)
        if kind == "attribute" and _name(name, member) in attributes:
            members[name] = _scalar(attributes.pop(_name(name, member)), member)
        elif kind in ("text", "cdata") and text:
            members[name], text = _scalar(text, member), None
        elif kind == "none" and _name(name, member.items) in by_name:
            found = by_name.pop(_name(name, member.items))
            members[name] = [read(child, member.items, depth) for child in found]
        elif kind == "element" and _name(name, member) in by_name:
            members[name] = _one_or_list(by_name.pop(_name(name, member)), member, depth)
    others = {name: _one_or_list(by_name[name], shape.member(name), depth) for name in by_name}
    return members | attributes | others | ({"_value": text} if text else {}) | members


def _one_or_list(elements: list[Element], shape: Shape, depth: int) -> Json:
    values = [read(element, shape, depth) for element in elements]
    return values[0] if len(values) == 1 else values
