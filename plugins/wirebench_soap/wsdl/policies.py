"""What a binding's policies ask of a client."""

from collections.abc import Iterable, Iterator

from wirebench_core.toolbox.xmlnames import local_name
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.binding import Demands
from wirebench_soap.xsd.library import children

_ADDRESSING = ("UsingAddressing", "Addressing")
_MTOM = ("OptimizedMimeSerialization", "MTOM")
_SECURITY = ("UsernameToken", "X509Token")


class Policies:
    def __init__(self, roots: Iterable[Node]) -> None:
        self._by_id = {
            value: policy
            for root in roots
            for policy in root.iterchildren("{*}Policy")
            for attribute, value in policy.items()
            if local_name(attribute) in ("Id", "id", "Name")
        }

    def demands(self, subjects: Iterable[Node]) -> Demands:
        """`subjects` are a binding and its ports."""
        asked = {local_name(tag): tag for tag in self._assertions(subjects)}
        addressing = next((asked[local] for local in _ADDRESSING if local in asked), None)
        return Demands(
            addressing and ("2004/08" if "/2004/08/" in addressing else "2005/08"),
            any(local in asked for local in _MTOM),
            tuple(local for local in _SECURITY if local in asked),
        )

    def _assertions(self, subjects: Iterable[Node]) -> Iterator[str]:
        pending = list(subjects)
        seen = set()
        while pending:
            node = pending.pop()
            attributes = {local_name(name): value for name, value in node.items()}
            is_optional = attributes.get("Optional") == "true"
            if node in seen or is_optional or attributes.get("required") == "false":
                continue
            seen.add(node)
            yield str(node.tag)
            pending += [child for kind, child in children(node) if kind != "operation"]
            for uri in attributes.get("URI", attributes.get("PolicyURIs", "")).split():
                if (policy := self._by_id.get(uri.rpartition("#")[2])) is not None:
                    pending.append(policy)
