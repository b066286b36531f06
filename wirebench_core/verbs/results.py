"""The options and the result of a verb that calls a service, such as `call`."""

import sys
from typing import TYPE_CHECKING, Annotated

from msgspec import UNSET, Meta, structs

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.model.shown import MASK
from wirebench_core.model.verb import Input, Result, about
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.verbs import brevity, responses
from wirebench_core.verbs.curl import AsCurl, CurlCommand, curl_of_entry
from wirebench_core.verbs.local_files import Destination, SavedFile
from wirebench_core.verbs.narrowing import Fields, Narrowing, Select
from wirebench_core.verbs.pages import Pages
from wirebench_core.workbench import Workbench

if TYPE_CHECKING:
    from wirebench_core.contracts.catalog import Target
    from wirebench_core.model.request import Request

__all__ = ["AsCurl", "CallOptions", "Called", "Calling", "CurlCommand", "curl_of_entry"]


class CallOptions(Input, frozen=True, kw_only=True):
    environment: responses.EnvironmentName = None
    select: Select = None
    fields: Fields = ()
    pages: Annotated[
        int,
        Meta(ge=1, le=limits.PAGES),
        about("Read up to this many pages of a list, and join them.", metavar="N"),
    ] = 1
    save_to: Annotated[
        str | None, about("Write the response's body to this file.", metavar="FILE")
    ] = None
    overwrite: Annotated[bool, about("Replace that file if it exists.")] = False
    verbose: responses.Verbose = False
    save_attachments: responses.AttachmentFolder = None
    as_curl: AsCurl = False


class Called(Result, frozen=True, kw_only=True):
    holds_response = True

    history_id: str | None = None
    notes: list[str]
    tool: str | None = None
    operation: str | None = None
    kind: str | None = None
    url: str
    status: int
    status_text: str
    ok: bool
    incomplete: bool = False
    """A page that was asked for was not read, or the file was not saved."""
    duration_ms: float
    more: bool = False
    """The list goes on after these pages."""
    page_history_ids: list[str] = []
    """One for each page, if there are several. `historyId` is the last one's."""
    headers: dict[str, str]
    saved: SavedFile | None = None
    result: Json = UNSET
    fault: JsonObject | None = None
    body: str | None = None
    body_truncated: bool | None = None
    handles: dict[str, str] = {}
    attachments: list[responses.AttachmentRow] = []
    details: JsonObject = {}

    def to_text(self, limit: int = sys.maxsize) -> str:
        # Of a result that does not fit, only the start is shown, so the rest is never written.
        shorter = structs.replace(self, result=jsontext.abridged(self.result, limit))
        return Result.to_text(shorter, limit)

    def cut(self, text: str, limit: int) -> str:
        advice = "`select` or `fields` narrows a result."
        if self.page_history_ids:  # No one entry of History holds the joined list.
            advice = f"`query` reads one page, by its id in pageHistoryIds. {advice}"
            return responses.cut_response(text, limit, None, advice)
        return responses.cut_response(text, limit, self.history_id, advice)

    def render(self) -> str:
        lines = [f"{self.status} {self.status_text}  {self.duration_ms:.0f} ms  {self.url}"]
        if self.fault:
            lines.append(f"fault: {jsontext.pretty(self.fault)}")
        elif self.result is not UNSET:
            lines.append(jsontext.pretty(self.result))
        elif self.body:
            lines.append(responses.readable(self.body))
        if self.saved:
            lines.append(f"saved: {self.saved.file} ({self.saved.size:,} bytes)")
        return "\n".join(lines + responses.trailer(self.notes, self.attachments, self.history_id))

    def exit_code(self) -> int:
        """A response is a success whatever its status, but not a list or a file that is short."""
        return 3 if self.incomplete else 0


class Calling:
    """Make one first: it refuses faulty options while nothing has been sent."""

    def __init__(self, bench: Workbench, options: CallOptions) -> None:
        self._bench, self._options = bench, options
        self._narrowing = Narrowing(options.select, options.fields)
        self._is_brief = bench.gates.agent and not options.verbose
        self._destination = None
        if options.save_to and options.pages > 1:
            raise UsageError("invalid-input", "`saveTo` keeps one response. Leave out `pages`.")
        if options.save_to:
            self._destination = Destination(bench, options.save_to, overwrite=options.overwrite)

    def result(
        self,
        what: "Request | Target",
        arguments: JsonObject | None = None,
        *,
        unchecked: bool = False,
        tool: str | None = None,
    ) -> Called | CurlCommand:
        """Send a request, or call an operation with its arguments."""
        from wirebench_core.sending.options import Sending
        from wirebench_core.sending.paging import Pager

        bench, options = self._bench, self._options
        sending = Sending(
            environment=options.environment,
            handles=not bench.single_command,
            check_arguments=not unchecked,
            outline=bench.single_command or bench.gates.agent,
        )
        if options.as_curl:
            return CurlCommand.of(bench.pipeline.as_curl(what, sending, arguments))
        pages = Pages(Pager(bench.pipeline, what, sending, arguments), options.pages)
        sent, entry = pages.last, pages.last.entry
        result, handles = pages.joined()
        notes = [*pages.notes, *(note for each in pages.sent for note in each.notes)]
        result = self._narrowed(pages, result, notes)
        saved = self._destination.save(sent, notes) if self._destination and entry.ok else None
        is_narrow = bool(self._narrowing) and entry.ok
        body, truncated = None, None
        if saved and not is_narrow:
            result = UNSET
        elif result is UNSET:
            body, truncated = responses.shown_body(sent, bench.gates.max_result, notes)
        elif self._is_brief and brevity.show_image(entry.response) and isinstance(result, dict):
            result = {key: value for key, value in result.items() if key != "base64"}
        headers = entry.response.header_map()
        is_bare = self._is_brief and is_narrow
        notes = brevity.without_repeats(notes)
        if self._is_brief:
            notes = brevity.news(bench, sent.request.container.slug, notes, in_short=is_bare)
            headers = {} if is_bare else brevity.telling_headers(entry)
        if is_bare and handles and result is not UNSET and MASK not in jsontext.dump(result):
            handles = {}
        ids = [each.history_id for each in pages.sent if each.history_id]
        is_incomplete = pages.is_stopped or bool(self._destination and not saved)
        return Called(
            history_id=sent.history_id,
            notes=notes,
            tool=None if is_bare else tool,
            operation=None if is_bare else entry.item,
            kind=None if is_bare else entry.kind,
            url=entry.url,
            status=sent.exchange.status,
            status_text=entry.status_text,
            ok=entry.ok and not is_incomplete,
            incomplete=is_incomplete,
            duration_ms=round(sum(each.entry.duration_ms for each in pages.sent), 1),
            more=pages.has_more,
            page_history_ids=ids if len(ids) > 1 else [],
            headers=headers,
            saved=saved,
            result=result,
            fault=sent.fault,
            body=body,
            body_truncated=truncated,
            handles=handles,
            attachments=responses.attachment_rows(sent, options.save_attachments),
            details=sent.details,
        )

    def _narrowed(self, pages: Pages, result: Json, notes: list[str]) -> Json:
        narrow, entry = self._narrowing.apply, pages.last.entry
        if len(pages.sent) == 1 or not (entry.ok and self._narrowing.reads_xml):
            return narrow(result, notes, ok=entry.ok, response=entry.response)
        found = [narrow(UNSET, notes, ok=True, response=it.entry.response) for it in pages.sent]
        return result if UNSET in found else [match for each in found for match in each]
