"""`call`: an operation with JSON arguments, and its response as JSON."""

from typing import Annotated

from wirebench_core.model.verb import Result, about, verb
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.verbs.inputs import OperationName, reaches_operations
from wirebench_core.verbs.local_files import FileWantedError, unread_note, with_files
from wirebench_core.verbs.results import Called, Calling, CallOptions, CurlCommand
from wirebench_core.workbench import Workbench


class CallInput(CallOptions, frozen=True, kw_only=True):
    operation: OperationName
    arguments: Annotated[
        JsonObject,
        about(
            "The operation's arguments, as `describe` shows them. A file is a file: URL; in a "
            "plain string, end it in #base64 or #text.",
            flags=("--args",),
            metavar="JSON|@FILE",
        ),
    ] = {}
    unchecked: Annotated[bool, about("Send the arguments even if they break the contract.")] = False
    schema: Annotated[
        bool, about("Print the schema of the arguments, and send nothing.", only="terminal")
    ] = False


class ArgumentSchema(Result, frozen=True, kw_only=True):
    details: JsonObject


@verb(
    "call",
    tool="call",
    gate="send",
    listed=reaches_operations,
    reads_requests=False,
    example="""wirebench call calculator_add --args '{"a": 2, "b": 3}' -e local""",
)
def call(bench: Workbench, arguments: CallInput) -> Called | CurlCommand | ArgumentSchema:
    """Call an operation with JSON arguments, and get its response as JSON.

    Arguments that do not fit the contract are refused before anything is sent. A fault or an
    error status is a normal result, with `ok` false.
    """
    target = bench.catalog.find(arguments.operation, bench.gates.tools)
    if arguments.schema:
        from wirebench_core.schemas.bundle import bundle

        return ArgumentSchema(details=bundle(target.input, target.contract.definitions))
    calling = Calling(bench, arguments)
    given = with_files(bench, target, arguments.arguments)
    while True:
        try:
            called = calling.result(target, given, unchecked=arguments.unchecked, tool=target.tool)
        except FileWantedError as wanted:  # Raised while drafting, so nothing has been sent.
            given = wanted.answered(bench, given)
        else:
            called.notes.extend(unread_note(given))
            return called
