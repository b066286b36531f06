"""Finds the app, and speaks to its surface."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from msgspec import Struct

from wirebench_core import limits
from wirebench_core.errors import SendError
from wirebench_core.toolbox.deadline import Deadline
from wirebench_core.toolbox.http import HttpAuth, HttpRequest, HttpResponse, Options, origin
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.workbench import Workbench
from wirebench_nwire import wire
from wirebench_nwire.client import addresses, replies

_PROBE_MS = 5_000
"""How long each of several hinted ports has to answer."""

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Connection(Struct, frozen=True):
    bench: Workbench
    root: str
    manifest: JsonObject

    @property
    def shown_root(self) -> str:
        return self.bench.masker().url(self.root)

    def recent(self, path: str, limit: int) -> list[JsonObject]:
        """A ring buffer's newest records, oldest first and not yet redacted."""
        reply = _get(self.bench, f"{self.root}{path}?limit={limit}", Deadline(limits.TIMEOUT_MS))
        records = replies.records(reply)
        if records is None:
            raise _unreadable(f"{self.shown_root}{path} answered with no list of records.")
        return records

    def post(self, path: str, body: bytes) -> HttpResponse:
        headers = [("Content-Type", "application/json")]
        request = HttpRequest("POST", self.root + path, headers, body)
        return _send(self.bench, request, Deadline(limits.TIMEOUT_MS))


def connect(bench: Workbench, url: str | None) -> Connection:
    """The first candidate that answers with a manifest. Apps move, so none is remembered."""
    roots = addresses.candidates(url)
    deadline = Deadline(limits.TIMEOUT_MS if len(roots) == 1 else _PROBE_MS)
    probes = ThreadPoolExecutor(len(roots))
    answers = [probes.submit(_probe, bench, root, deadline) for root in roots]
    probes.shutdown(wait=False)
    causes = []
    for answer in answers:
        try:
            return answer.result()
        except SendError as error:
            if error.code == "cancelled":
                raise
            causes.append(error)
    told = [failure for failure in causes if failure.code != "connection-refused"][:3]
    tried = ", ".join(urlsplit(origin(root)).netloc for root in roots)
    cause = " ".join(failure.message for failure in told) or f"Nothing listens on {tried}."
    raise SendError(
        "nwire-not-found",
        bench.masker().finding(
            f"No app with a {wire.ROOT} surface was found. {cause} Start the app, or correct "
            f"{addresses.URL_VARIABLE} or {addresses.HINT_VARIABLE}."
        ),
        delivered=False,
    )


def _probe(bench: Workbench, root: str, deadline: Deadline) -> Connection:
    manifest = replies.manifest(_get(bench, root + wire.MANIFEST, deadline))
    if manifest is None:
        raise _unreadable(f"{bench.masker().url(root)}{wire.MANIFEST} is not a manifest.")
    return Connection(bench, root, manifest)


def _get(bench: Workbench, url: str, deadline: Deadline) -> Json:
    response = _send(bench, HttpRequest("GET", url, [("Accept", "application/json")]), deadline)
    body = replies.json_of(response)
    if response.status != 200:
        said = f"{url} answered {response.status}. {replies.refusal(body)[1]}"
        raise _unreadable(bench.masker().finding(said).strip())
    return body


def _send(bench: Workbench, request: HttpRequest, deadline: Deadline) -> HttpResponse:
    """No redirect is followed, as it could lead to a port that nobody named."""
    is_local = urlsplit(origin(request.url)).hostname in _LOOPBACK
    options = Options(deadline, follow_redirects=False, direct=is_local)
    return bench.client.send(request, HttpAuth(), options)


def _unreadable(message: str) -> SendError:
    return SendError("nwire-unreadable", message)
