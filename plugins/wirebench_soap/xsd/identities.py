"""Read an element's `xs:unique`, `xs:key` and `xs:keyref`."""

import re

from wirebench_core.toolbox.xmlnames import local_name, resolve_name
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.xsd.model import Identity

_KINDS = ("{*}unique", "{*}key", "{*}keyref")
_NAME = r"[^\W\d][\w.-]*"
_PREFIXED = re.compile(rf"{_NAME}:(?:\*|{_NAME})")
_STEP = rf"(?:\.|(?:\{{[^{{}}]*\}})?(?:\*|{_NAME}))"
_SELECTING = rf"(?:\.//)?{_STEP}(?:/{_STEP})*"
_TO_FIELD = rf"(?:\.//)?(?:{_STEP}/)*(?:{_STEP}|@(?!\.){_STEP})"
_SELECTOR = re.compile(rf"{_SELECTING}(?:\|{_SELECTING})*")
_FIELD = re.compile(rf"{_TO_FIELD}(?:\|{_TO_FIELD})*")


def identities_of(element: Node) -> tuple[tuple[Identity, ...], tuple[str, ...]]:
    """The constraints that can be checked, and a sentence about each of the others."""
    found = list(map(_identity, element.iterchildren(*_KINDS)))
    if not found:
        return (), ()
    return tuple(filter(_is_sound, found)), tuple(
        f"The {identity.kind} {identity.name} is not checked: XML Schema does not allow its paths."
        for identity in found
        if not _is_sound(identity)
    )


def _is_sound(identity: Identity) -> bool:
    """Whether its paths keep to the little XPath that XML Schema allows, with prefixes bound."""
    has_fields = bool(identity.fields) and all(map(_FIELD.fullmatch, identity.fields))
    return has_fields and _SELECTOR.fullmatch(identity.selector) is not None


def _identity(node: Node) -> Identity:
    return Identity(
        kind=local_name(str(node.tag)),
        name=node.get("name", "").strip(),
        selector="".join(_paths(node, "selector")),
        fields=_paths(node, "field"),
        refer=node.get("refer", "").strip().rpartition(":")[2],
    )


def _paths(holder: Node, kind: str) -> tuple[str, ...]:
    return tuple(map(_resolved, holder.iterchildren(f"{{*}}{kind}")))


def _resolved(node: Node) -> str:
    """A name without a prefix is in no namespace, whatever the default one is."""
    path = "".join(node.get("xpath", "").split()).replace("child::", "").replace("attribute::", "@")
    return _PREFIXED.sub(lambda name: resolve_name(name[0], node), path)
