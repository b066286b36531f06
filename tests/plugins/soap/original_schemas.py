"""A WSDL's own schemas, compiled whole by lxml with none of the plugin's code."""

from copy import deepcopy
from pathlib import Path

from lxml import etree

XSD = "{http://www.w3.org/2001/XMLSchema}"
WSDL = "{http://schemas.xmlsoap.org/wsdl/}"

_STAND_INS = {
    "http://www.w3.org/2001/XMLSchema": '<element name="schema"/>',
    "http://www.w3.org/XML/1998/namespace": '<attribute name="lang" type="language"/>',
    "http://www.w3.org/2005/05/xmlmime": """
        <attribute name="contentType" type="string"/>
        <complexType name="base64Binary"><simpleContent><extension base="base64Binary">
          <anyAttribute processContents="skip"/></extension></simpleContent></complexType>""",
    "http://ws-i.org/profiles/basic/1.1/xsd": """
        <simpleType name="swaRef"><restriction base="anyURI"/></simpleType>""",
}


class OriginalSchemas:
    """libxml2 reads one document for each namespace, so each gets one that includes the rest."""

    def __init__(self, wsdl, folder, mend=None):
        self._folder = folder
        self._mend = mend
        self._files = {}
        self._by_namespace = {}
        self._wsdls = []
        self._read(Path(wsdl).resolve())
        self._declare_rpc_wrappers()
        for namespace, content in _STAND_INS.items():
            if namespace not in self._by_namespace:
                opening = f'<schema xmlns="{XSD[1:-1]}" targetNamespace="{namespace}">'
                self._add(etree.fromstring(f"{opening}{content}</schema>"), None)
        self.validator = etree.XMLSchema(file=str(self._write()))

    def _read(self, path):
        if path not in self._files:
            self._files[path] = None
            root = etree.parse(path).getroot()
            if root.tag == f"{XSD}schema":
                self._files[path] = root
                self._add(root, path)
            else:
                self._wsdls.append(root)
                for location in root.xpath("*/@location | */*[not(*)]/@schemaLocation"):
                    self._read((path.parent / location).resolve())
                for schema in root.iterfind(f"{WSDL}types/{XSD}schema"):
                    self._add(etree.fromstring(etree.tostring(schema)), path)
        return self._files[path]

    def _add(self, schema, path):
        if self._mend:
            self._mend(schema)
        self._by_namespace.setdefault(schema.get("targetNamespace"), []).append(schema)
        for link in list(schema.iterchildren(f"{XSD}import", f"{XSD}include")):
            schema.remove(link)
            location = link.get("schemaLocation")
            if location and "://" not in location:
                other = self._read((path.parent / location).resolve())
                if link.tag.endswith("include") and not other.get("targetNamespace"):
                    self._adopt(other, schema.get("targetNamespace"))

    def _adopt(self, schema, namespace):
        if namespace and schema not in self._by_namespace[namespace]:
            self._by_namespace[namespace].append(schema)

    def _declare_rpc_wrappers(self):
        def named(kind, reference):
            path = f"{WSDL}{kind}[@name='{reference.rpartition(':')[2]}']"
            return next(found for root in self._wsdls for found in root.iterfind(path))

        declared = set()
        for binding in (each for root in self._wsdls for each in root.iterfind(f"{WSDL}binding")):
            for operation in binding.iterfind(f"{WSDL}operation"):
                styles = operation.xpath("*/@style") or binding.xpath("*/@style")
                body = operation.find(f"{WSDL}input/{{*}}body")
                if styles[:1] != ["rpc"] or body is None or body.get("use") == "encoded":
                    continue
                name = operation.get("name")
                namespace = body.get("namespace") or binding.getparent().get("targetNamespace")
                path = f"{WSDL}operation[@name='{name}']/{WSDL}input"
                message = named("portType", binding.get("type")).find(path).get("message")
                in_headers = operation.xpath("*[local-name()='input']/*/@part")
                parts = [
                    part
                    for part in named("message", message).iterfind(f"{WSDL}part")
                    if part.get("name") in body.get("parts", part.get("name")).split()
                    and part.get("name") not in in_headers
                ]
                if (namespace, name) not in declared:
                    declared.add((namespace, name))
                    self._add(_wrapper(namespace, name, parts), None)

    def _write(self):
        files = {space: self._folder / f"{n}.xsd" for n, space in enumerate(self._by_namespace)}
        for namespace, schemas in self._by_namespace.items():
            holder = _schema(namespace)
            for number, schema in enumerate(map(deepcopy, schemas)):
                own = schema.get("targetNamespace")
                schema[:0] = [_import(n, files) for n in files if n not in (namespace, own)]
                file = files[namespace].with_suffix(f".{number}.xsd")
                file.write_bytes(etree.tostring(schema))
                etree.SubElement(holder, f"{XSD}include", schemaLocation=file.name)
            files[namespace].write_bytes(etree.tostring(holder))
        root = _schema("urn:all")
        root.extend(_import(namespace, files) for namespace in files)
        (self._folder / "all.xsd").write_bytes(etree.tostring(root))
        return self._folder / "all.xsd"


def _schema(namespace):
    return etree.Element(f"{XSD}schema", {"targetNamespace": namespace} if namespace else {})


def _import(namespace, files):
    named = {"namespace": namespace} if namespace else {}
    return etree.Element(f"{XSD}import", named, schemaLocation=files[namespace].name)


def _wrapper(namespace, name, parts):
    schema = _schema(namespace)
    element = etree.SubElement(schema, f"{XSD}element", name=name)
    sequence = etree.SubElement(etree.SubElement(element, f"{XSD}complexType"), f"{XSD}sequence")
    for part in parts:
        typed = {"name": part.get("name"), "type": part.get("type")}
        attributes = typed if part.get("type") else {"ref": part.get("element")}
        etree.SubElement(sequence, f"{XSD}element", attributes, part.nsmap)
    return schema
