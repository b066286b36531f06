"""The parts of an envelope that a policy has signed or encrypted, as paths."""

import re
from collections.abc import Iterator

from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.security.configurations import BODY, SecuredPart
from wirebench_soap.wsdl.policies import Alternative, UnreadablePolicyError
from wirebench_soap.xsd.library import children

_NAME = r"[^\W\d][\w.-]*"
_TEST = r"""(namespace-uri|local-name)\(\.?\)\s*=\s*['"]([^'"{}]*)['"]"""
_STEP = re.compile(
    rf"(?P<axis>//?)(?:\*(?:\[\s*{_TEST}(?:\s+and\s+{_TEST})?\s*\])?"
    rf"|(?:(?P<prefix>{_NAME}):)?(?P<name>{_NAME}))"
)
_ANY_HEADER = SecuredPart(path="{*}Header/*", encode="Element")


def parts_of(assertions: Alternative, verb: str) -> tuple[SecuredPart, ...]:
    """`verb` is `Signed` or `Encrypted`."""
    found: list[SecuredPart] = []
    for each in assertions:
        if each.name == f"{verb}Parts":
            found += _named(each.node) if each.node.find("*") is not None else [BODY]
            if verb == "Signed" and each.node.find("*") is None:
                found.append(_ANY_HEADER)
        elif each.name in (f"{verb}Elements", f"Content{verb}Elements"):
            is_whole = each.name.startswith(verb)
            found += [
                SecuredPart(path=_path(node), encode="Element" if is_whole else "Content")
                for node in each.node.iterchildren("{*}XPath")
            ]
    return tuple(dict.fromkeys(found))


def _named(holder: Node) -> Iterator[SecuredPart]:
    for kind, node in children(holder):
        if kind == "Body":
            yield BODY
        elif kind == "Header":
            tag = _tag(node.get("Namespace", "").strip() or "*", node.get("Name", "").strip())
            yield SecuredPart(path=f"{{*}}Header/{tag}", encode="Element")
        else:
            raise UnreadablePolicyError(f"signed or encrypted {kind}")


def _path(node: Node) -> str:
    """An XPath that is a chain of names. Any other could take without end to evaluate."""
    text = (node.text or "").strip()
    rest, path = text if text.startswith("/") else f"/*/{text}", ""
    while rest:
        step = _STEP.match(rest)
        if not step or (step["prefix"] and step["prefix"] not in node.nsmap):
            raise UnreadablePolicyError(f"the elements at the XPath {text}")
        tests = dict(re.findall(_TEST, step[0]))
        namespace = tests.get("namespace-uri", "*")
        if step["name"]:
            namespace = node.nsmap[step["prefix"]] if step["prefix"] else ""
        # A policy is shared by the bindings of both SOAP versions.
        namespace = "*" if "soap" in namespace and "envelope" in namespace else namespace
        tag = _tag(namespace, step["name"] or tests.get("local-name", ""))
        is_envelope = not path and step["axis"] == "/"
        path = "." if is_envelope else f"{path or '.'}{step['axis']}{tag}"
        rest = rest[step.end() :]
    return path


def _tag(namespace: str, name: str) -> str:
    if not set(namespace).isdisjoint("{}") or not re.fullmatch(f"(?:{_NAME})?", name):
        raise UnreadablePolicyError(f"the element '{name}' in '{namespace}'")
    return f"{{{namespace}}}{name or '*'}"
