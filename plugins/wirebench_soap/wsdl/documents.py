"""Read a WSDL and every document that it leads to."""

from collections import deque
from contextlib import suppress

from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.contract import Document, Source
from wirebench_core.toolbox import xmltext
from wirebench_core.toolbox.xmlnames import local_name, qualified, split_name
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap import names
from wirebench_soap.wsdl.policies import names_in, references_in
from wirebench_soap.xsd import well_known
from wirebench_soap.xsd.library import SCHEMA_TAGS, Declaration, Library, Origin, children

_DEFINITIONS = qualified(names.WSDL, "definitions")


def root_of(document: Document) -> Node | None:
    """The `definitions` of a WSDL 1.1 document; None if it is some other kind of document."""
    try:
        root = xmltext.parse(document.content)
    except UsageError as error:
        if names.WSDL.encode() not in document.content.replace(b"\0", b""):
            return None
        raise UsageError(
            error.code, f"{document.location}: {error.message}. Fix it, or download it again."
        ) from None
    namespace, local = split_name(str(root.tag))
    if local == "description" and namespace.endswith("/wsdl"):
        raise UsageError(
            "unsupported-format",
            f"{document.location} is WSDL 2.0, and only WSDL 1.1 is read. A service that has "
            "the one usually has the other too: try its address with ?wsdl in place of ?wsdl2.",
        )
    return root if root.tag == _DEFINITIONS else None


class Documents:
    """Schemas go into `library`. A document that cannot be read is a defect, not a failure."""

    def __init__(self, source: Source, document: Document, root: Node) -> None:
        self.library = Library()
        self.wsdls: list[Declaration] = []
        self.policy_roots: list[Node] = []
        """Of the documents that hold only policies."""
        self._source = source
        self._roots = {document.location: root}
        self._seen: set[tuple[str, str]] = set()
        self._pending: deque[tuple[Document, Node, Origin]] = deque()
        self._policy_holders: list[tuple[Document, Node]] = []
        self._enqueue(document, root, "")
        while self._pending:
            document, root, origin = self._pending.popleft()
            if root.tag == _DEFINITIONS:
                self._read_wsdl(document, root, origin)
            else:
                self._read_schema(document, root, origin)
        self._read_policies()

    def _read_policies(self) -> None:
        """Read the documents that policies refer to. A missing one is named where it is used."""
        roots = (wsdl.node for wsdl in self.wsdls)
        known = {name for root in roots for name, _ in names_in(root)}
        tried = set()
        for document, root in self._policy_holders:  # It grows on the way.
            for uri in references_in(root):
                reference, _, name = uri.partition("#")
                if not reference or {uri, name} & known or (document.location, reference) in tried:
                    continue
                tried.add((document.location, reference))
                with suppress(WirebenchError):
                    found = self._source.read(reference, document)
                    if found.location not in self._roots:
                        self._add_policies(found)

    def _add_policies(self, document: Document) -> None:
        try:
            root = self._roots[document.location] = xmltext.parse(document.content)
        except UsageError:
            self._source.discard(document)
            raise
        self._policy_holders.append((document, root))
        self.policy_roots.append(root)

    def _enqueue(self, document: Document, root: Node, adopted_by: str) -> None:
        """A schema without a namespace is read once for each namespace that includes it."""
        own = root.get("targetNamespace", "")
        if (document.location, own or adopted_by) in self._seen:
            return
        self._seen.add((document.location, own or adopted_by))
        self._pending.append((document, root, Origin(root, document.location, adopted_by)))
        keys = {"kind": "wsdl" if root.tag == _DEFINITIONS else "xsd"}
        if own or adopted_by:
            keys["namespace" if own else "chameleonFor"] = own or adopted_by
        self._source.keep(document, **keys)

    def _read_wsdl(self, document: Document, root: Node, origin: Origin) -> None:
        self.wsdls.append(Declaration(root, origin))
        self._policy_holders.append((document, root))
        for kind, node in children(root):
            if kind == "import":
                self._follow(document, Declaration(node, origin), "")
            elif kind == "types":
                for inner, child in children(node):
                    if inner == "schema":
                        self._read_schema(document, child, Origin(child, document.location))
                    elif inner == "import":
                        self._follow(document, Declaration(child, origin), "")

    def _read_schema(self, document: Document, schema: Node, origin: Origin) -> None:
        self.library.add(schema, origin)
        for node in schema.iterchildren("{*}import", "{*}include", "{*}redefine"):
            is_import = local_name(str(node.tag)) == "import"
            adopted_by = node.get("namespace", "") if is_import else origin.namespace
            self._follow(document, Declaration(node, origin), adopted_by)

    def _follow(self, referrer: Document, at: Declaration, adopted_by: str) -> None:
        reference = (at.node.get("schemaLocation") or at.node.get("location") or "").strip()
        namespace = at.node.get("namespace")
        if not reference or reference.startswith("#") or well_known.replaces(namespace, reference):
            return
        try:
            document = self._source.read(reference, referrer)
            root = self._parse(document)
        except WirebenchError as error:
            if error.code == "too-large":
                raise
            if not well_known.is_known(namespace):
                message = f"'{reference}' was not read. {error.message}"
                self.library.report(message, at, "missing-document")
        else:
            self._enqueue(document, root, "" if root.tag == _DEFINITIONS else adopted_by)

    def _parse(self, document: Document) -> Node:
        if document.location not in self._roots:
            try:
                root = xmltext.parse(document.content)
                if root.tag != _DEFINITIONS and root.tag not in SCHEMA_TAGS:
                    raise UsageError("unknown-format", "It is neither a WSDL nor an XML Schema.")
            except UsageError:
                self._source.discard(document)
                raise
            self._roots[document.location] = root
        return self._roots[document.location]
