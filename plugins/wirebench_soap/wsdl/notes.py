"""What `import` says of bindings that need setting up, or that cannot be used."""

from collections.abc import Iterator

from wirebench_soap.binding import Binding
from wirebench_soap.wsdl.operations import BoundOperation

_KEYS_SHOWN = 3


def binding_notes(bound: dict[str, BoundOperation]) -> Iterator[str]:
    """Each remark once, with the operations that it holds for."""
    keys_of: dict[str, dict[str, None]] = {}
    for key, operation in bound.items():
        for remark in _remarks(operation.binding):
            keys_of.setdefault(remark, {})[key] = None
    for remark, keys in keys_of.items():
        more = f" and {len(keys) - _KEYS_SHOWN} more" if len(keys) > _KEYS_SHOWN else ""
        listed = ", ".join(list(keys)[:_KEYS_SHOWN]) + more
        yield f"For {'every operation' if len(keys) == len(bound) else listed}, {remark}"


def _remarks(binding: Binding) -> Iterator[str]:
    if binding.transport:
        yield f"the binding uses {binding.transport}, and only HTTP is supported."
        return
    for demands in (binding.demands, *binding.port_demands.values()):
        offers = demands.security
        if offers and all(each.needs for each in offers):
            asked = " Or for ".join(each.describe("CONTAINER") for each in offers[:_KEYS_SHOWN])
            outcome = " Sends are refused." if offers[0].unsupported else ""
            yield f"the WSDL's policy asks for {asked}{outcome}"
