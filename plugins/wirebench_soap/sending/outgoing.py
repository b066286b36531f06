"""The envelope and the HTTP headers of a request, as its file and its properties ask."""

import re

from lxml import etree

from wirebench_core.errors import RefusedError, UsageError
from wirebench_core.model.exchange import Headers, Message
from wirebench_core.model.send import Send, expand_headers, is_shared_with
from wirebench_core.toolbox import media, xmltext
from wirebench_core.toolbox.xmlnames import split_name
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap import names
from wirebench_soap.files import Properties, SoapRequest
from wirebench_soap.versions import VERSIONS

_DECLARED_ENCODING = re.compile(r"""\A(\s*<\?xml[^>]*?encoding\s*=\s*["'])[^"']*""")
_KEPT_WHEN_EMPTY = (names.ENVELOPE_11, names.ENVELOPE_12)


def headers_of(send: Send, spec: SoapRequest) -> Headers:
    """A header that the request spells out beats the generated one."""
    action = None if spec.properties.skip_soap_action else send.expand(spec.soap_action or "")
    generated = VERSIONS[spec.soap_version].headers(action, spec.properties.encoding or "UTF-8")
    typed = expand_headers(send, spec.headers, ())
    taken = {name.lower() for name, _ in typed}
    return [*(header for header in generated.items() if header[0].lower() not in taken), *typed]


def envelope_of(send: Send, spec: SoapRequest, headers: Headers) -> Message:
    text = send.body
    if text is None:
        name = spec.body_file(send.request.slug)
        saved = send.sibling(name)
        if saved is None:
            raise RefusedError(
                "missing-envelope",
                f"{send.request.path} has no envelope. Put it beside the request, as '{name}'.",
            )
        text = _reformatted(send.expand(saved, "xml"), spec.properties)
    shared = [
        each for each in send.request.container.spec.soap_headers if is_shared_with(send, each)
    ]
    if shared:
        text = _with_headers(text, [send.setting(each, "xml") for each in shared])
    return Message(_encoded(text, spec.properties.encoding or "UTF-8"), headers)


def _with_headers(text: str, shared: list[str]) -> str:
    root = own_tree(text, "The interface's soapHeaders need a well-formed envelope.")
    tag = etree.QName(etree.QName(root).namespace, "Header").text
    if (header := root.find(tag)) is None:
        root.insert(0, header := root.makeelement(tag))
    taken = {child.tag for child in header}
    added = (own_tree(each, "Each of soapHeaders must be one XML element.") for each in shared)
    header.extend([element for element in added if element.tag not in taken])
    return _declaration(text) + xmltext.dump(root)


def _declaration(text: str) -> str:
    return text[: text.index("?>") + 2] + "\n" if text.startswith("<?xml") else ""


def _encoded(text: str, encoding: str) -> bytes:
    declared = _DECLARED_ENCODING.match(text)
    if declared and declared[0][len(declared[1]) :].lower() != encoding.lower():
        text = declared[1] + encoding + text[declared.end() :]
    try:
        return text.encode(media.codec_of(encoding), "xmlcharrefreplace")
    except (LookupError, ValueError):
        raise RefusedError(
            "unsupported-feature",
            f"The envelope cannot be written as '{encoding}'. Set properties.encoding to UTF-8.",
        ) from None


def _reformatted(text: str, properties: Properties) -> str:
    if not (
        properties.remove_empty_content or properties.strip_whitespaces or properties.pretty_print
    ):
        return text
    root = own_tree(text, "The request's properties ask to reformat its envelope.")
    if properties.remove_empty_content:
        _remove_empty(root)
    if properties.strip_whitespaces:
        etree.strip_elements(root, etree.Comment, with_tail=False)
        for node in root.iter(etree.Element):
            node.text = (node.text or "").strip() or None
            node.tail = (node.tail or "").strip() or None
    if properties.pretty_print:
        etree.indent(root)
    return _declaration(text) + xmltext.dump(root)


def own_tree(envelope: str | bytes, why: str) -> Node:
    """A tree that may be changed. `why` is the sentence that says what needs one."""
    try:
        return xmltext.parse(envelope)
    except UsageError as error:
        raise RefusedError(error.code, f"{why} {error.message}.") from None


def _remove_empty(root: Node) -> None:
    """Remove blank attributes, then the elements left with nothing, from the inside out."""
    for node in reversed(list(root.iter(etree.Element))):
        for name, value in node.items():
            if not value.strip():
                del node.attrib[name]
        parent = node.getparent()
        is_kept = node.keys() or split_name(str(node.tag))[0] in _KEPT_WHEN_EMPTY
        texts = [node.text, node.tail, *(child.tail for child in node)]
        has_content = node.find("*") is not None or any((text or "").strip() for text in texts)
        if parent is not None and not is_kept and not has_content:
            parent.remove(node)
