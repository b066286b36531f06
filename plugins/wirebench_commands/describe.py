"""`describe`: what one operation does, takes and returns."""

import sys
from typing import Annotated

from msgspec import structs

from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.verbs.inputs import OperationName, reaches_operations
from wirebench_core.workbench import Workbench

_CUT = "Cut to size. To read what is left out, ask again with its name or pointer as `part`."
_CUT_CHARACTERS = 200
"""Room for that note, and for the keys around the schemas."""
_OUTLINE_CHARACTERS = 650
_FOR_THE_SERVER = ("x-any-case", "x-credential", "x-unlisted")


class DescribeInput(Input, frozen=True, kw_only=True):
    operation: OperationName
    part: Annotated[
        str | None,
        about(
            "Only this part: a name from $defs, or a pointer such as /inputSchema/properties/body.",
            metavar="POINTER",
        ),
    ] = None
    output: Annotated[
        bool, about("Give the result's whole schema, not its outline.", only="tool")
    ] = False


class Description(Result, frozen=True, kw_only=True):
    operation: str
    tool: str | None = None
    kind: str
    summary: str = ""
    description: str = ""
    read_only: bool
    result_outline: str | None = None
    details: JsonObject
    """`inputSchema` and perhaps `outputSchema`; or the `schema` of a part."""
    truncated: bool = False
    notes: list[str] = []


@verb(
    "describe",
    tool="describe",
    listed=reaches_operations,
    reads_requests=False,
    example="wirebench describe shop_get_order",
)
def describe(bench: Workbench, arguments: DescribeInput) -> Description:
    """Show what an operation does, the schema of its arguments, and what its result holds."""
    from wirebench_core.schemas.excerpts import outline, part_at, size, within

    target = bench.catalog.find(arguments.operation, bench.gates.tools)
    operation, definitions = target.operation, target.contract.definitions
    schemas = {"inputSchema": target.input}
    if operation.outputs:
        schemas["outputSchema"] = next(iter(operation.outputs.values()))
    limit = bench.gates.max_result if bench.gates.agent else sys.maxsize
    outlined = None
    if arguments.part:
        schemas = {"schema": part_at(arguments.part, schemas, definitions)}
    elif bench.gates.agent:
        schemas["inputSchema"] = _shortened(target.input)
        if not arguments.output and (output := schemas.pop("outputSchema", None)):
            outlined = outline(output, definitions, min(_OUTLINE_CHARACTERS, limit // 8))
    head = Description(
        operation=target.ref,
        tool=target.tool,
        kind=target.container.kind,
        summary=operation.summary[: limit // 8],
        description="" if arguments.part else operation.description[: limit // 8],
        read_only=operation.safe,
        result_outline=outlined,
        details={},
    )
    room = limit - size(head) - _CUT_CHARACTERS
    truncated = not arguments.part and head.description != operation.description
    for key, schema in schemas.items():
        schemas[key], is_cut = within(schema, definitions, room)
        room -= size(schemas[key])
        truncated |= is_cut
    return structs.replace(head, details=schemas, truncated=truncated, notes=[_CUT] * truncated)


def _shortened(schema: JsonObject) -> JsonObject:
    """Without the keys that only the server reads, and with like credentials described once."""
    short = {key: value for key, value in schema.items() if key not in _FOR_THE_SERVER}
    if members := schema.get("properties"):
        short["properties"], said = dict(members), set()
        for name, member in members.items():
            if isinstance(member, dict):
                short["properties"][name] = own = _shortened(member)
                if member.get("x-credential") and own.get("description") in said:
                    del own["description"]
                elif member.get("x-credential") and "description" in own:
                    said.add(own["description"])
    return short
