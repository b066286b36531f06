"""The hooks through which protocols describe the wire, and plugins name what a change affects."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from wirebench_core.hookspecs import hookspec

if TYPE_CHECKING:
    from wirebench_contract_diff.wire import WireView
    from wirebench_core.model.contract import Contract
    from wirebench_core.model.request import Container, Request
    from wirebench_core.workbench import Workbench

__all__ = [
    "WireFormat",
    "wirebench_affected_sequences",
    "wirebench_affected_workflows",
    "wirebench_wire_formats",
]


class WireFormat(NamedTuple):
    kind: str
    """The protocol's kind."""
    view: "Callable[[Contract], WireView]"
    """Describes one version of a contract, in the types of `wirebench_contract_diff.wire`."""
    calls: "Callable[[Container, Contract, Request], Iterable[str]] | None" = None
    """The keys of the container's operations that a saved request calls, whatever it is tied to."""


@hookspec
def wirebench_wire_formats() -> Iterable[WireFormat] | None:
    """Say what a protocol's messages are on the wire. Called once for each comparison.

    A protocol that says nothing is compared by the JSON Schemas of its operations.
    """


@hookspec
def wirebench_affected_workflows(bench: "Workbench", refs: set[str]) -> Iterable[str] | None:
    """Name the workflows that call one of `refs`, the operations that broke or were renamed."""


@hookspec
def wirebench_affected_sequences(
    bench: "Workbench", refs: set[str], requests: set[str]
) -> Iterable[str] | None:
    """Name the sequences that call one of `refs`, or send one of `requests`, by item path."""
