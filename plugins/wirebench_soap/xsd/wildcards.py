"""Wildcards: how two of them combine, and sample markup for one."""

from collections.abc import Mapping

from msgspec.structs import replace

from wirebench_core.toolbox.xmlnames import split_name
from wirebench_soap import names
from wirebench_soap.xsd import values
from wirebench_soap.xsd.model import Element, SimpleType, Type, Wildcard, is_optional

_SAMPLE_NAMESPACE = "urn:example"


def union(own: Wildcard | None, other: Wildcard | None) -> Wildcard | None:
    """What either allows. Its content is processed as that of `own` is."""
    if own is None or other is None:
        return own or other
    mine, theirs = set(own.namespaces), set(other.namespaces)
    if own.excluding:
        listed = mine & theirs if other.excluding else mine - theirs
    else:
        listed = theirs - mine if other.excluding else mine | theirs
    excluding = own.excluding or other.excluding
    return replace(own, namespaces=tuple(sorted(listed)), excluding=excluding)


def intersection(own: Wildcard | None, other: Wildcard | None) -> Wildcard | None:
    """What both allow, of those that there are."""
    return _opposite(union(_opposite(own), _opposite(other)))


def _opposite(wildcard: Wildcard | None) -> Wildcard | None:
    return wildcard and replace(wildcard, excluding=not wildcard.excluding)


def sample_markup(
    wildcard: Wildcard, elements: Mapping[str, Element], types: Mapping[str, Type]
) -> str:
    """A strict wildcard takes only a declared element, or one that names its own type."""
    namespace = _SAMPLE_NAMESPACE if wildcard.excluding else wildcard.namespaces[0]
    if wildcard.process in ("lax", "skip"):
        return f"<any{_default(namespace)}>string</any>"
    for nil in ("", f' xmlns:i="{names.XSI}" i:nil="true"'):
        for tag, element in elements.items():
            is_nil = bool(nil) and element.nillable
            if wildcard.allows(tag) and _may_be_empty(element.type, types, is_nil=is_nil):
                own_namespace, local = split_name(tag)
                return f"<{local}{_default(own_namespace)}{nil}/>"
    typed = f'xmlns:i="{names.XSI}" xmlns:s="{names.XSD}" i:type="s:string"'
    return f"<any{_default(namespace)} {typed}>string</any>"


def _default(namespace: str) -> str:
    return f' xmlns="{namespace.replace("&", "&amp;")}"' if namespace else ""


def _may_be_empty(type_name: str, types: Mapping[str, Type], *, is_nil: bool) -> bool:
    found = types[type_name]
    if isinstance(found, SimpleType):
        return is_nil or values.takes_empty_text(found)
    if found.abstract or any(attribute.required for attribute in found.attributes):
        return False
    if found.text:
        return _may_be_empty(found.text, types, is_nil=is_nil)
    return is_nil or found.content is None or is_optional(found.content)
