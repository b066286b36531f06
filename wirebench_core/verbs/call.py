"""`call`: an operation with JSON arguments, and its response as JSON."""

from typing import Annotated

from msgspec import UNSET

from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.verbs import responses
from wirebench_core.verbs.inputs import OperationName, reaches_operations
from wirebench_core.verbs.narrowing import Fields, Narrowing, Select
from wirebench_core.workbench import Workbench


class CallInput(Input, frozen=True, kw_only=True):
    operation: OperationName
    arguments: Annotated[
        JsonObject,
        about(
            "The operation's arguments, as `describe` shows them.",
            flags=("--args",),
            metavar="JSON|@FILE",
        ),
    ] = {}
    environment: responses.EnvironmentName = None
    select: Select = None
    fields: Fields = ()
    schema: Annotated[
        bool, about("Print the schema of the arguments, and send nothing.", only="terminal")
    ] = False
    save_attachments: responses.AttachmentFolder = None


class Called(Result, frozen=True, kw_only=True):
    holds_response = True

    tool: str | None = None
    operation: str
    kind: str
    url: str
    status: int
    status_text: str
    ok: bool
    duration_ms: float
    headers: dict[str, str]
    result: Json = UNSET
    fault: JsonObject | None = None
    body: str | None = None
    body_truncated: bool | None = None
    handles: dict[str, str] = {}
    attachments: list[responses.AttachmentRow] = []
    notes: list[str]
    history_id: str | None = None
    details: JsonObject = {}

    def cut(self, text: str, limit: int) -> str:
        return responses.cut_response(text, limit, self.history_id, "`select` narrows a result.")

    def render(self) -> str:
        lines = [f"{self.status} {self.status_text}  {self.duration_ms:.0f} ms  {self.url}"]
        if self.fault:
            lines.append(f"fault: {jsontext.pretty(self.fault)}")
        elif self.result is not UNSET:
            lines.append(jsontext.pretty(self.result))
        elif self.body:
            lines.append(responses.readable(self.body))
        return "\n".join(lines + responses.trailer(self.notes, self.attachments, self.history_id))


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
def call(bench: Workbench, arguments: CallInput) -> Called | ArgumentSchema:
    """Call an operation with JSON arguments, and get its response as JSON.

    Arguments that do not fit the contract are refused before anything is sent. A fault or an
    error status is a normal result, with `ok` false.
    """
    from wirebench_core.sending.options import Sending

    target = bench.catalog.find(arguments.operation, bench.gates.tools)
    if arguments.schema:
        from wirebench_core.schemas.bundle import bundle

        return ArgumentSchema(details=bundle(target.operation.input, target.contract.definitions))
    narrowing = Narrowing(arguments.select, arguments.fields)
    sending = Sending(environment=arguments.environment, handles=not bench.single_command)
    sent = bench.pipeline.call(target, arguments.arguments, sending)
    notes = list(sent.notes)
    result = narrowing.apply(sent.result, notes, ok=sent.entry.ok, response=sent.entry.response)
    body, truncated = None, None
    if result is UNSET:
        body, truncated = responses.shown_body(sent, bench.gates.max_result, notes)
    entry = sent.entry
    return Called(
        tool=target.tool,
        operation=target.ref,
        kind=entry.kind,
        url=entry.url,
        status=sent.exchange.status,
        status_text=entry.status_text,
        ok=entry.ok,
        duration_ms=entry.duration_ms,
        headers=entry.response.header_map(),
        result=result,
        fault=sent.fault,
        body=body,
        body_truncated=truncated,
        handles=sent.handles,
        attachments=responses.attachment_rows(sent, arguments.save_attachments),
        notes=notes,
        history_id=sent.history_id,
        details=sent.details,
    )
