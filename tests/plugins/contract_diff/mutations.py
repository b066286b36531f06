"""Single edits to a contract's own documents, each with the change that it must cause."""

from dataclasses import dataclass

from lxml import etree

from wirebench_core.toolbox import jsontext

WSDL = "{http://schemas.xmlsoap.org/wsdl/}"
XSD = "{http://www.w3.org/2001/XMLSchema}"
METHODS = ("get", "put", "post", "delete", "patch")
ADDED = "addedByTest"


@dataclass(frozen=True)
class Expected:
    operation: str
    direction: str
    field: str
    kind: str
    breaks: tuple[str, ...]

    def is_among(self, changes):
        severity = "breaking" if self.direction in self.breaks else "compatible"
        return any(
            (change.kind, change.severity) == (self.kind, severity)
            and self.operation in change.operation
            and change.location.startswith(self.direction)
            and self.field in change.location
            for change in changes
        )


REQUEST, RESPONSE, BOTH = ("request",), ("response",), ("request", "response")


def reversed_keys(value):
    if isinstance(value, dict):
        return {key: reversed_keys(value[key]) for key in reversed(value)}
    return [reversed_keys(item) for item in value] if isinstance(value, list) else value


def reverse_declarations(root):
    """Reverse what has no order in WSDL and XSD. Imports stay first, as XSD wants them."""
    for parent in root.iter(f"{XSD}schema", f"{WSDL}definitions", f"{WSDL}portType"):
        for child in reversed([each for each in parent.iterchildren("*") if each.get("name")]):
            parent.append(child)


class OpenApi:
    def __init__(self, path, document):
        self.path = path
        self.document = document

    def save(self):
        self.path.write_bytes(jsontext.encode(self.document))

    def follow(self, node):
        while isinstance(node, dict) and str(node.get("$ref", "")).startswith("#/"):
            target = self.document
            for step in node["$ref"][2:].split("/"):
                target = target.get(step.replace("~1", "/").replace("~0", "~"), {})
            node = target
        return node if isinstance(node, dict) else {}

    def places(self):
        """Each JSON body that is a plain object: its operation, direction and schema."""
        for path, item in self.document.get("paths", {}).items():
            for method in (each for each in METHODS if each in item):
                operation = item[method]
                parameters = map(self.follow, operation.get("parameters", ()))
                body = next((each for each in parameters if each.get("in") == "body"), None)
                holders = {
                    "request": body or operation.get("requestBody"),
                    "response": operation.get("responses", {}).get("200"),
                }
                for direction, holder in holders.items():
                    holder = self.follow(holder)
                    media = holder.get("content", {}).get("application/json", holder)
                    schema = self.follow(media.get("schema"))
                    is_plain = schema.keys().isdisjoint({"allOf", "anyOf", "oneOf", "readOnly"})
                    if schema.get("properties") and is_plain:
                        yield f"{method.upper()} {path}", direction, schema

    def edits(self, schema):
        """Each edit as: the field, the kind of change, what it breaks, and the keywords to set."""
        properties, required = schema["properties"], list(schema.get("required", ()))
        added = {"properties": {**properties, ADDED: {"type": "string"}}}
        yield ADDED, "field-added", (), added
        yield ADDED, "field-added", REQUEST, {**added, "required": [*required, ADDED]}
        for name, field in properties.items():
            if not isinstance(field, dict) or field.get("type") not in ("string", "integer"):
                continue
            if not field.keys().isdisjoint(
                {"readOnly", "writeOnly", "$ref", "allOf", "oneOf", "anyOf"}
            ):
                continue

            def changed(name=name, field=field, **keywords):
                return {"properties": {**properties, name: {**field, **keywords}}}

            others = [each for each in required if each != name]
            remaining = {key: each for key, each in properties.items() if key != name}
            yield name, "field-removed", BOTH, {"properties": remaining, "required": others}
            if name in required:
                yield name, "field-optional", RESPONSE, {"required": others}
            else:
                yield name, "field-required", REQUEST, {"required": [*required, name]}
            if "enum" in field and field["type"] == "string":
                yield name, "enum-value-added", RESPONSE, changed(enum=[*field["enum"], ADDED])
                if len(field["enum"]) > 2:
                    yield name, "enum-value-removed", REQUEST, changed(enum=field["enum"][1:])
            elif "enum" not in field:
                yield name, "type-changed", BOTH, changed(type="boolean")
                keyword = "maxLength" if field["type"] == "string" else "maximum"
                bound = field.get(keyword, 1000) - 1
                yield name, "bounds-changed", REQUEST, changed(**{keyword: bound})

    def mutations(self, chance, count):
        """Save one mutation after another, each alone, and yield what it must cause."""
        places = list(self.places())
        for _ in range(count if places else 0):
            operation, direction, schema = chance.choice(places)
            field, kind, breaks, keywords = _by_kind(chance, self.edits(schema))
            original = dict(schema)
            schema.update(keywords)
            self.save()
            yield Expected(operation, direction, field, kind, breaks)
            schema.clear()
            schema.update(original)


class Wsdl:
    def __init__(self, path):
        self.path = path
        self.tree = etree.parse(path, etree.XMLParser(huge_tree=True))

    def named(self, tag):
        """The top-level declarations whose local name is theirs alone."""
        found = {}
        for each in self.tree.iter(tag):
            if each.getparent().tag in (f"{XSD}schema", f"{WSDL}definitions"):
                found.setdefault(each.get("name"), []).append(each)
        return {name: same[0] for name, same in found.items() if len(same) == 1}

    def places(self):
        """Each message that is one element with a plain sequence, declared in the WSDL itself."""
        tags = (f"{WSDL}message", f"{XSD}element", f"{XSD}complexType")
        messages, elements, types = map(self.named, tags)
        for operation in self.tree.iterfind(f"{WSDL}portType/{WSDL}operation"):
            for direction, tag in (("request", "input"), ("response", "output")):
                for used in operation.iterfind(f"{WSDL}{tag}"):
                    message = messages.get(_local(used.get("message")))
                    parts = [] if message is None else message.findall(f"{WSDL}part")
                    element = (
                        elements.get(_local(parts[0].get("element"))) if len(parts) == 1 else None
                    )
                    if element is None:
                        continue
                    holder = types.get(
                        _local(element.get("type")), element.find(f"{XSD}complexType")
                    )
                    sequence = None if holder is None else holder.find(f"{XSD}sequence")
                    if sequence is not None and not sequence.attrib:
                        yield operation.get("name"), direction, sequence

    def edits(self, sequence):
        """Each edit as: the field, the kind of change, what it breaks, and what makes it."""

        def add(least):
            added = etree.SubElement(sequence, f"{XSD}element", name=ADDED, minOccurs=least)
            etree.SubElement(etree.SubElement(added, f"{XSD}complexType"), f"{XSD}sequence")

        yield ADDED, "field-added", (), lambda: add("0")
        yield ADDED, "field-added", REQUEST, lambda: add("1")
        for field in sequence.iterfind(f"{XSD}element[@name]"):
            name = field.get("name")
            yield name, "field-removed", BOTH, lambda field=field: sequence.remove(field)
            if field.get("minOccurs") == "0":
                yield (
                    name,
                    "field-required",
                    REQUEST,
                    lambda field=field: field.set("minOccurs", "1"),
                )
            else:
                yield (
                    name,
                    "field-optional",
                    RESPONSE,
                    lambda field=field: field.set("minOccurs", "0"),
                )
            if field.get("maxOccurs", "1") == "1":
                yield (
                    name,
                    "bounds-changed",
                    RESPONSE,
                    lambda field=field: field.set("maxOccurs", "9"),
                )

    def mutations(self, chance, count):
        original = self.path.read_bytes()
        for _ in range(count):
            places = list(self.places())
            if not places:
                return
            operation, direction, sequence = chance.choice(places)
            field, kind, breaks, make = _by_kind(chance, self.edits(sequence))
            make()
            self.tree.write(self.path, encoding="utf-8")
            yield Expected(operation, direction, field, kind, breaks)
            self.path.write_bytes(original)
            self.__init__(self.path)


def _local(name):
    return name.rpartition(":")[2] if name else ""


def _by_kind(chance, edits):
    """Choose a kind first, so that the rare ones come up too."""
    by_kind = {}
    for edit in edits:
        by_kind.setdefault(edit[1], []).append(edit)
    return chance.choice(chance.choice(list(by_kind.values())))
