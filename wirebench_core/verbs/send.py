"""`send`: one saved request, judged by its assertions and perhaps by its golden."""

from typing import Annotated

from wirebench_core.errors import UsageError
from wirebench_core.model.findings import AssertionResult, Baseline, Failure, Outcome
from wirebench_core.model.request import Request
from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.toolbox import files
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.verbs import brevity, responses
from wirebench_core.verbs.curl import AsCurl, CurlCommand
from wirebench_core.workbench import Workbench

_EXIT_CODES = {"passed": 0, "failed": 1, "errored": 3}


class SendInput(Input, frozen=True, kw_only=True):
    item: Annotated[str, about("A saved request's path, or its name if unique.", positional=True)]
    environment: responses.EnvironmentName = None
    body: Annotated[
        str | None, about("Send this in place of the saved body, as written.", metavar="TEXT")
    ] = None
    body_file: Annotated[
        str | None, about("Like --body, from a file.", metavar="FILE", only="terminal")
    ] = None
    expand: Annotated[
        bool, about("Fill the given body's placeholders, as in a saved one.", only="person")
    ] = False
    baseline: Annotated[bool, about("Also compare the response with its golden.")] = False
    verbose: responses.Verbose = False
    save_attachments: responses.AttachmentFolder = None
    as_curl: AsCurl = False


class SendResult(Result, frozen=True, kw_only=True):
    holds_response = True

    history_id: str | None = None
    notes: list[str] = []
    item: str
    kind: str
    outcome: Outcome
    unasserted: bool
    method: str
    url: str
    status: int
    status_text: str
    duration_ms: float
    headers: dict[str, str]
    body: str
    body_truncated: bool
    assertions: list[AssertionResult]
    baseline: Baseline | None = None
    error: Failure | None = None
    handles: dict[str, str] = {}
    attachments: list[responses.AttachmentRow] = []
    details: JsonObject = {}

    def cut(self, text: str, limit: int) -> str:
        return responses.cut_response(text, limit, self.history_id)

    def render(self) -> str:
        lines = [
            f"{self.method} {self.url}",
            f"{self.status} {self.status_text}  {self.duration_ms:.0f} ms",
            *([responses.readable(self.body)] if self.body else []),
            *(each.render() for each in self.assertions),
        ]
        if self.baseline:
            from wirebench_core.checking.verdicts import explain

            lines.append(explain(self.baseline, self.item))
        return "\n".join(lines + responses.trailer(self.notes, self.attachments, self.history_id))

    def exit_code(self) -> int:
        return _EXIT_CODES[self.outcome]


@verb(
    "send",
    tool="send",
    gate="send",
    reads_requests="item",
    example="wirebench send 'Shop/orders/List orders' -e local",
)
def send(bench: Workbench, arguments: SendInput) -> SendResult | CurlCommand:
    """Send one saved request, check its assertions, and record it in History."""
    from wirebench_core.project.selection import find_to_send
    from wirebench_core.sending.options import Sending

    if arguments.body is not None and arguments.body_file:
        raise UsageError("invalid-input", "Pass --body or --body-file, not both.")
    request = find_to_send(bench.project, arguments.item)
    body = files.read_text(arguments.body_file) if arguments.body_file else arguments.body
    sending = Sending(
        environment=arguments.environment,
        body=None if arguments.expand else body,
        edits=_as_its_file(request, body) if arguments.expand else {},
        baseline=arguments.baseline,
        handles=not bench.single_command,
    )
    if arguments.as_curl:
        return CurlCommand.of(bench.pipeline.as_curl(request, sending))
    sent = bench.pipeline.send(request, sending)
    entry, notes = sent.entry, list(sent.notes)
    body, truncated = responses.shown_body(sent, bench.gates.max_result, notes)
    is_brief = bench.gates.agent and not arguments.verbose
    if is_brief:
        brevity.show_image(entry.response)
    return SendResult(
        item=entry.item,
        kind=entry.kind,
        outcome=sent.outcome,
        unasserted=sent.unasserted,
        method=entry.method,
        url=entry.url,
        status=sent.exchange.status,
        status_text=entry.status_text,
        duration_ms=entry.duration_ms,
        headers=brevity.telling_headers(entry) if is_brief else entry.response.header_map(),
        body=body,
        body_truncated=truncated,
        assertions=sent.assertions,
        baseline=sent.baseline,
        error=sent.failure,
        handles=sent.handles,
        attachments=responses.attachment_rows(sent, arguments.save_attachments),
        notes=notes,
        history_id=sent.history_id,
        details=sent.details,
    )


def _as_its_file(request: Request, body: str | None) -> dict[str, str]:
    file = request.spec.body_file(request.slug)
    if body is None or file is None:
        raise UsageError(
            "invalid-input",
            "--expand needs --body or --body-file, and a request whose body is a text file.",
        )
    return {file: body}
