"""Tells `diff-contract` that the fields of the `records` protocol travel by position.

To swap two is then a breaking change. Without such a view, only the JSON Schemas of a protocol's
operations are compared. `wirebench_contract_diff.wire` describes each type that a view is made of.
"""

from wirebench_contract_diff.hookspecs import WireFormat
from wirebench_contract_diff.wire import Field, Layout, WireMessage, WireOperation, WireView
from wirebench_core.hookspecs import hookimpl


def by_position(schema):
    fields = {name: Field(f"column {at}") for at, name in enumerate(schema["properties"], 1)}
    return Layout(fields=fields).on(schema)


def view(contract):
    operations = {
        key: WireOperation({"request": WireMessage("request", by_position(operation.input))})
        for key, operation in contract.operations.items()
    }
    return WireView(operations, contract.definitions)


@hookimpl
def wirebench_wire_formats():
    return [WireFormat("records", view)]
