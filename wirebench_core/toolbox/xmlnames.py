"""XML's names in the `{namespace}local` notation. Importing this loads no parser."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wirebench_core.toolbox.xmltext import Element

__all__ = ["XML", "local_name", "qualified", "resolve_name", "split_name"]

XML = "http://www.w3.org/XML/1998/namespace"


def qualified(namespace: str | None, local: str) -> str:
    return f"{{{namespace}}}{local}" if namespace else local


def split_name(name: str) -> tuple[str, str]:
    """The namespace, empty if there is none, and the local name."""
    namespace, _, local = name.rpartition("}")
    return namespace[1:], local


def local_name(name: str) -> str:
    return name.rpartition("}")[2]


def resolve_name(text: str, node: "Element") -> str:
    """The name that `prefix:local` means at a node. With an unbound prefix, it stays as it is."""
    prefix, _, local = text.strip().rpartition(":")
    namespace = node.nsmap.get(prefix or None)
    if prefix and namespace is None:
        return qualified(XML, local) if prefix == "xml" else text.strip()
    return qualified(namespace, local)
