"""`generate`: a sample request for one operation."""

from typing import Annotated, Literal

from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.verbs.inputs import OperationName
from wirebench_core.workbench import Workbench


class GenerateInput(Input, frozen=True, kw_only=True):
    operation: OperationName
    optional: Annotated[
        Literal["required", "all"], about("Fill only the required fields (default), or all.")
    ] = "required"


class Generated(Result, frozen=True, kw_only=True):
    kind: str
    operation: str
    arguments: JsonObject
    """The same sample, as `call` takes it."""
    details: JsonObject = {}

    def render(self) -> str:
        body = self.details.get("body")
        return body.rstrip() if isinstance(body, str) and body else jsontext.pretty(self.arguments)


@verb(
    "generate",
    tool="generate",
    reads_requests=False,
    example="wirebench generate 'Shop/POST /orders' --optional all",
)
def generate(bench: Workbench, arguments: GenerateInput) -> Generated:
    """Build a valid sample request for an operation. Nothing is sent or saved."""
    from wirebench_core.schemas.sample import sample

    target = bench.catalog.find(arguments.operation)
    contract, operation = target.contract, target.operation
    values = sample(operation.input, contract.definitions, optional=arguments.optional)
    draft = bench.plugins.generate(contract, operation, values, "generate")
    return Generated(
        kind=contract.kind,
        operation=target.ref,
        arguments=draft.arguments or values,
        details=draft.shown,
    )
