"""`mock record`: a reverse proxy that keeps the target's responses, masked."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from urllib.parse import urlsplit

from msgspec.structs import replace

from wirebench_core import limits
from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.contract import Operation
from wirebench_core.model.exchange import Headers, Message
from wirebench_core.model.mocking import Call, Incoming, Reply
from wirebench_core.sending.operation_hints import is_login, marks_of
from wirebench_core.toolbox.deadline import Deadline
from wirebench_core.toolbox.http import HttpAuth, HttpRequest, Options, Tls, address_of
from wirebench_core.workbench import Workbench
from wirebench_mock import plans, recordings, request_log
from wirebench_mock.fingerprints import fingerprints
from wirebench_mock.mock import MockResult
from wirebench_mock.plans import Plan
from wirebench_mock.reach import Reach
from wirebench_mock.recordings import MAX_RESPONSES, Recording
from wirebench_mock.server import path_of
from wirebench_mock.site import Site
from wirebench_mock.verbs import Recorded, RecordInput

MAX_BODY_BYTES = 5 * limits.MIB
MAX_TOTAL_BYTES = 256 * limits.MIB

_HOP_BY_HOP = frozenset(
    {"connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection"}
    | {"te", "trailer", "transfer-encoding", "upgrade", "content-length"}
)
_NOT_SENT = _HOP_BY_HOP | {"host", "accept-encoding", "expect", "origin"}
_CONDITIONAL = ("if-none-match", "if-modified-since", "if-match", "if-unmodified-since", "if-range")
"""With these, a target may answer 304, which has no body to keep."""
_NOT_RELAYED = _HOP_BY_HOP | {"date", "content-encoding"}


class Recorder:
    def __init__(self, bench: Workbench, arguments: RecordInput) -> None:
        self._bench = bench
        self._arguments = arguments
        self._target = _target(arguments.target)
        self.plan: Plan = recordings.plan_for(bench.project, arguments.name, arguments.container)
        self.name = self.plan.spec.name
        self._service = plans.service(bench, self.plan)
        plans.stubs(bench.project, self.plan)  # A wrong file must not show only at the save.
        self._listed = {one.entry.key: one for one in bench.catalog.operations(self.plan.container)}
        self._kept: dict[str, tuple[Operation, list[Recording]]] = {}
        self._bytes = 0
        self._passed_over: Counter[str] = Counter()
        # A value may prove to be a credential only when a later request sends it as one.
        self._session = bench.masker()
        self._credentials: set[str] = set()

    async def answer(self, request: Incoming) -> MockResult:
        routed = self._service.route(request)
        if isinstance(routed, Reply) and routed.status == 200:
            return MockResult(routed)  # The target's own contract would lead clients past us.
        url = self._url(request, routed) + "?" * bool(request.query) + request.query
        try:
            reply = await asyncio.to_thread(self._forward, request, url)
        except WirebenchError as failure:
            error = self._bench.shown_error(failure)
            status = 504 if error.code == "timeout" else 502
            return MockResult(Reply.error(status, error.code, error.message))
        call = routed if isinstance(routed, Call) else None
        if cause := self._keep(call, url, reply):
            self._passed_over[cause] += 1
        return MockResult(reply, call, f"passed over, {cause}" if cause else "recorded")

    def _url(self, request: Incoming, routed: Call | Reply) -> str:
        if request.path == "/":
            return self._arguments.target  # For SOAP, that is the endpoint itself.
        # A mock takes a path with or without the server's base path, which the target has too.
        rest = request.path.removeprefix(urlsplit(self._target).path + "/")
        if rest != request.path and isinstance(routed, Call):
            shorter = replace(request, path=f"/{rest}")
            again = self._service.route(shorter)
            if isinstance(again, Call) and again.operation.key == routed.operation.key:
                return self._target + shorter.path
        return self._target + request.path

    def _forward(self, request: Incoming, url: str) -> Reply:
        headers = _without(request.message.headers, _NOT_SENT | {*_CONDITIONAL})
        sent = HttpRequest(request.method, url, headers, request.message.body or None)
        options = Options(
            Deadline(self._bench.project.spec.settings.default_timeout_ms or limits.TIMEOUT_MS),
            tls=Tls(verify=not self._arguments.insecure),
            follow_redirects=False,
        )
        got = self._bench.client.send(sent, HttpAuth(), options)
        return Reply(got.status, _without(got.headers, _NOT_RELAYED), got.body)

    def _keep(self, call: Call | None, url: str, reply: Reply) -> str | None:
        """Returns why the response is passed over, if it is."""
        # The reply to a HEAD has no body, so it cannot stand for that of the GET it was routed to.
        if call is None or (call.request.method == "HEAD" and call.operation.key[:4] != "HEAD"):
            return "no operation"
        if len(reply.body) > MAX_BODY_BYTES or self._bytes + len(reply.body) > MAX_TOTAL_BYTES:
            return "too large"
        message = Message(reply.body, reply.headers)
        if message.text is None or not 200 <= reply.status <= 599:
            return "binary"
        masker = self._bench.masker()
        masker.mark(marks_of(self._bench.catalog.load(self._listed[call.operation.key])))
        shown_url, shown_request = masker.request(url, call.message)
        if not (values := {found.value for found in masker.found}) <= self._credentials:
            self._credentials |= values
            self._session.request(url, call.message)
        of_login = is_login(call.request.method, call.request.path, call.operation.name)
        shown = masker.response(message, None, of_login=of_login)[0]
        # A credential gets no fingerprint, by which a guess at it could be tested.
        has_secret_body = of_login or shown_request.message().text != call.message.text
        count = 0 if shown_url != url else 1 if has_secret_body else 2
        marks = frozenset(islice(fingerprints(self._service, call), count))
        recording = Recording.of(reply.status, shown.message(), marks)
        _, kept = self._kept.setdefault(call.operation.key, (call.operation, []))
        for index, old in enumerate(() if self._arguments.no_dedupe else kept):
            if recording.is_like(old):
                kept[index] = replace(old, requests=old.requests | marks)
                return "duplicate"
        if len(kept) >= MAX_RESPONSES:
            return "too many"
        kept.append(recording)
        self._bytes += len(reply.body)
        return None

    def save(self) -> Recorded:
        def masked(recording: Recording) -> Recording:
            message = Message.of_text(recording.text, None, recording.headers)
            shown = self._session.response(message, None)[0].message()
            saved = Recording.of(recording.status, shown, recording.requests)
            return saved.with_own_links(self._target)

        kept = [(operation, list(map(masked, some))) for operation, some in self._kept.values()]
        saved = recordings.save(self._bench, self.plan, kept, self._arguments, self._passed_over)
        return Recorded(mock=self.name, saved=saved, passed_over=dict(self._passed_over))


@contextmanager
def listening(bench: Workbench, recorder: Recorder, arguments: RecordInput) -> Iterator[str]:
    """Relay for as long as the block runs, and give the proxy's URL."""
    reach = Reach.of(bench, arguments.host, arguments.origin)
    spec = recorder.plan.spec
    site = Site({path_of(spec.path): recorder})
    if not arguments.quiet:
        site.watchers.append(partial(request_log.log, bench))
    port = spec.port if arguments.port is None else arguments.port
    with reach.running(reach.for_pages(site), port) as root:
        url = root + path_of(spec.path)
        say = bench.console.say if bench.console.out else bench.console.note
        say(f"listening {recorder.name} {url}")
        yield url


def _target(url: str) -> str:
    address_of(url)
    if (parts := urlsplit(url)).query or parts.fragment:
        raise UsageError("invalid-input", "Give --target a URL with no query and no fragment.")
    return url.rstrip("/")


def _without(headers: Headers, names: frozenset[str]) -> Headers:
    """The target's CORS headers go too, since the mock sends its own."""
    listed = ",".join(text for name, text in headers if name.lower() == "connection")
    names |= {name.strip().lower() for name in listed.split(",")}
    return [
        (name, text)
        for name, text in headers
        if name.lower() not in names and not name.lower().startswith("access-control-")
    ]
