"""Reads a contract from where the user keeps it: local files, or URLs."""

import os
import re
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from msgspec import structs

from wirebench_core import limits
from wirebench_core.contracts.access import Access
from wirebench_core.errors import RefusedError, SendError, UsageError, WirebenchError
from wirebench_core.model.auth import Credentials
from wirebench_core.model.contract import Document
from wirebench_core.model.files import AskForContract
from wirebench_core.redaction import Redactor
from wirebench_core.toolbox import files, http
from wirebench_core.toolbox.http.reach import Reach
from wirebench_core.toolbox.jsontext import Json, JsonObject

DOCUMENTS = 10_000
TOTAL_BYTES = 256 * limits.MIB

_ADVICE = "Check the address, or download the contract and import the file."
_SIGN_IN = (
    "Pass its credentials with --header, --auth or --keystore. An update uses those of the "
    "container that --name names, at that container's own address."
)
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")


def resolve(reference: str, referrer: Document) -> str:
    """The absolute URL of what a document refers to."""
    try:
        return urldefrag(urljoin(referrer.location, reference.strip().replace("\\", "/"))).url
    except ValueError:
        raise UsageError("file-not-found", f"'{reference}' is not a path or a URL.") from None


def _host(url: str) -> str:
    """Of a file's URL. Windows signs in to the host of any network path that it is asked for."""
    return urlsplit(url).netloc.lower()


def _as_url(source: str) -> str:
    with suppress(ValueError):  # A broken host, or a null byte.
        if _URL.match(source):
            urlsplit(source)
            return source
        if source.strip():
            return files.typed_path(source).resolve().as_uri()
    raise UsageError("invalid-input", "The source is not a path or a URL. Name the contract's.")


class FetchedSource:
    """The `Source` of an import. It keeps each document that was read, for the project's copy."""

    folder = None

    def __init__(
        self,
        source: str,
        access: Access,
        redactor: Redactor,
        suffixes: Container[str],
        readable: Callable[[Path], Path],
        held: Sequence[Document] = (),
        askers: Sequence[AskForContract] = (),
    ) -> None:
        """Of the files outside the contract's own folder, it reads only those with `suffixes`.

        With `held`, the first of which is the root, it reads nothing but those documents.
        `askers` may get the root of a URL by a request of their own.
        """
        self._held = {unquote(document.location): document for document in held}
        self._askers = askers
        self._suffixes = suffixes
        self._readable = readable
        self._access = access
        self._redactor = redactor
        self.asked = source if held else _as_url(source)
        self._by_request: dict[str, Document | WirebenchError] = {}
        self._private: set[str] = set()
        """The locations that were fetched from this machine or a private network."""
        self._bytes = 0
        self.manifest: JsonObject = {}
        self.kept: dict[str, tuple[Document, JsonObject]] = {}
        """By location: each document, and the further keys of its manifest row."""
        self.root = self._read_root()
        self.location = self.root.location if self.root else self._public(self.asked)

    def read(self, reference: str, referrer: Document) -> Document:
        url = resolve(reference, referrer)
        if url not in self._by_request:
            try:
                self._by_request[url] = self._read_referred(url, reference, referrer)
            except WirebenchError as error:
                self._by_request[url] = error
        found = self._by_request[url]
        if isinstance(found, WirebenchError):
            raise found
        return found

    def access(self, url: str) -> tuple[Credentials, http.Tls]:
        return self._access.settings(url)

    def keep(self, document: Document, **manifest_keys: Json) -> None:
        if document.location not in self.kept:
            self._bytes += len(document.content)
            if len(self.kept) >= DOCUMENTS or self._bytes > TOTAL_BYTES:
                raise RefusedError(
                    "too-large",
                    f"A contract may have {DOCUMENTS:,} files and {TOTAL_BYTES // limits.MIB} MiB "
                    "in all. Import a part of this one.",
                )
        self.kept.setdefault(document.location, (document, {}))[1].update(manifest_keys)

    def discard(self, document: Document) -> None:
        self.kept.pop(document.location, None)

    def start_at(self, document: Document) -> None:
        """Make a document the root, and forget the page that led to it."""
        self.root, self.location = document, document.location
        self.kept = {document.location: (document, {})}
        self._by_request = {document.location: document}

    def _read_root(self) -> Document | None:
        scheme = self.asked.partition(":")[0].lower()
        if self._held:
            root = next(iter(self._held.values()))
        elif scheme in ("http", "https"):
            root = self._download(self.asked, Reach(went_public=False), self._askers)
        elif scheme == "file" and not os.path.isdir(
            path := self._readable(files.local_path(self.asked))
        ):
            root = Document(path.as_uri(), files.read_bytes(path))
        else:
            return None
        self.keep(root)
        self._by_request[root.location] = root
        return root

    def _read_referred(self, url: str, reference: str, referrer: Document) -> Document:
        is_local = referrer.location.startswith("file:")
        if self._held:
            if not (document := self._held.get(unquote(url))):
                raise UsageError(
                    "file-not-found", f"'{reference}' is not there. Import the contract's own file."
                )
        elif url.startswith(("http:", "https:")):
            try:
                document = self._download(url, Reach(went_public=self._is_public(referrer)))
            except WirebenchError as error:
                document = self._stand_in(url, referrer, error)
        elif url.startswith("file:") and is_local and _host(url) == _host(referrer.location):
            try:
                document = self._read_local(_as_saved(files.local_path(url), url), reference)
            except WirebenchError as error:
                document = self._stand_in(url, referrer, error)
        else:
            raise RefusedError(
                "reference-refused",
                f"{referrer.location} may not refer to '{reference}'. Only a local file can refer "
                "to local files; download the whole contract and import that.",
            )
        keys = {"importedBy": referrer.location}
        if document.location != url:
            keys["requestedLocation"] = self._public(url)
        self.keep(document, **keys)
        return self.kept[document.location][0]

    def _stand_in(self, url: str, referrer: Document, error: WirebenchError) -> Document:
        """A file of the same name beside a local referrer takes the place of one out of reach."""
        name = unquote(urlsplit(url).path).replace("\\", "/").rpartition("/")[2]
        if not name or not referrer.location.startswith("file:"):
            raise error
        beside = _as_saved(files.local_path(referrer.location).parent / name, url)
        if os.path.isfile(beside) and beside.as_uri() != referrer.location:
            return self._read_local(beside, name)
        raise type(error)(error.code, f"{error.message} A copy at {beside} would be used instead.")

    def _read_local(self, path: Path, reference: str) -> Document:
        start = files.local_path(self.location)
        home = start if self.root is None else start.parent
        is_absolute = reference.startswith(("/", "\\", "file:"))
        real = Path(os.path.realpath(path))
        if not _within_reach(real, home.resolve(), is_absolute, self._suffixes):
            raise RefusedError(
                "reference-refused",
                f"'{reference}' is hidden, or too far from the contract to be part of it. "
                "Put the file in the contract's folder and refer to it by a relative path.",
            )
        return Document(path.as_uri(), files.read_bytes(self._readable(path)))

    def _is_public(self, document: Document) -> bool:
        return not (document.location.startswith("file:") or document.location in self._private)

    def _download(self, url: str, reach: Reach, askers: Sequence[AskForContract] = ()) -> Document:
        def send(request: http.HttpRequest) -> http.HttpResponse:
            return self._access.send(structs.replace(request, reach=reach))

        try:
            address = self._with_login(url)
            got = send(http.HttpRequest("GET", address))
            answers = (ask(address, got, send) for ask in askers)
            response = next(filter(None, answers), got)
        except SendError as error:
            if error.code != "timeout":
                raise
            # The usual advice names settings that a download does not read.
            waited = f"gave no complete answer within {limits.TIMEOUT_MS} ms"
            raise SendError("timeout", f"{self._public(url)} {waited}. {_ADVICE}") from None
        if response.status != 200:
            answered = f"answered {response.status} {response.reason}"
            advice = _SIGN_IN if response.status in (401, 403) else _ADVICE
            raise SendError("fetch-failed", f"{self._public(url)} {answered}. {advice}")
        location = self._public(response.final_url)
        (self._private.discard if reach.went_public else self._private.add)(location)
        return Document(location, response.body)

    def _with_login(self, url: str) -> str:
        """The user name and password in the address that was typed serve its whole origin."""
        asked, parts = urlsplit(self.asked), urlsplit(url)
        if asked.username and http.origin(url) == http.origin(self.asked):
            return parts._replace(netloc=asked.netloc).geturl()
        return url

    def _public(self, url: str) -> str:
        """The address without its credentials, fit to be stored."""
        parts = urlsplit(url)
        bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        return self._redactor.masker().url(bare) if parts.scheme != "file" else url


def _as_saved(path: Path, url: str) -> Path:
    """A download tool keeps the query of a URL in the file's name, as in `service?xsd=1`."""
    query = unquote(urlsplit(url).query).replace("/", "%2F")
    with_query = _in_any_case(Path(f"{path}?{query}")) if query else None
    return with_query or _in_any_case(path) or path


def _in_any_case(path: Path) -> Path | None:
    """A contract that was written on Windows may spell a path in another case than the disk."""
    if os.path.exists(path):
        return path
    found = Path(path.anchor)
    for part in path.parts[1:]:
        if not os.path.exists(found / part):
            names = (each.name for each in found.glob("*"))
            alike = [name for name in names if name.casefold() == part.casefold()]
            if len(alike) != 1:
                return None
            part = alike[0]
        found /= part
    return found


def _within_reach(path: Path, home: Path, is_absolute: bool, suffixes: Container[str]) -> bool:
    """Whether a contract in `home` may refer to a file. Real ones do use `../common/types.xsd`."""
    shared = next((folder for folder in (home, *home.parents) if path.is_relative_to(folder)), None)
    if shared is None or any(part.startswith(".") for part in path.relative_to(shared).parts):
        return False
    if shared == home:
        return True
    too_wide = Path.home().is_relative_to(shared) or shared == shared.parent
    return not is_absolute and not too_wide and path.suffix.lower() in suffixes
