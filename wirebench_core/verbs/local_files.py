"""Files on this machine, as a call's arguments and as the place for its response."""

import base64
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.base import Record
from wirebench_core.toolbox import files, jsontext, media
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.workbench import Workbench

if TYPE_CHECKING:
    from wirebench_core.contracts.catalog import Target
    from wirebench_core.sending.options import Sent

__all__ = ["FileWantedError", "data_url", "is_file_url", "path_for_bytes", "with_contents"]

_PATH = re.compile(r"(?:/[A-Za-z][a-z]+|[a-z]{3,}(?=[a-z0-9_/-]*$))(?:/[\w-]+)+", re.ASCII)
"""Base64 has slashes too, but hardly ever after a word. A JPEG's starts with `/9j/`."""
_LONGEST_PATH = 255
_FORMS = ("#base64", "#text")

_Place = tuple[str | int, ...]


class FileWantedError(UsageError):
    """A protocol met a `file:` URL where it takes a file, though the schema does not say so."""

    def __init__(self, url: str) -> None:
        super().__init__("invalid-input", f"{url} is not read here. Give a data: URL.")
        self.url = url

    def answered(self, bench: Workbench, arguments: JsonObject) -> JsonObject:
        """The arguments, with the file's content in place of its URL."""
        content = data_url(bench, self.url)
        filled: JsonObject = jsontext.map_scalars(
            arguments, lambda value: content if value == self.url else value
        )
        if filled == arguments:
            raise self
        return filled


class SavedFile(Record, frozen=True, kw_only=True):
    file: str
    content_type: str
    size: int
    sha256: str


def is_file_url(value: Json) -> bool:
    return isinstance(value, str) and value[:5].lower() == "file:"


def path_for_bytes(where: str) -> UsageError:
    return UsageError(
        "invalid-input",
        f"{where} takes a file's bytes, and this looks like its path. Give a file: URL, such as "
        "file:///tmp/report.pdf. If it is base64, put a space before it.",
    )


def data_url(bench: Workbench, url: str) -> str:
    """The `data:` URL, with a type and a name, of a file that this caller may read."""
    import mimetypes

    path = _path_of(url)
    content_type, packing = mimetypes.guess_type(path.name)
    head = f"data:{'' if packing else content_type or ''};name={quote(path.name, safe='')}"
    return f"{head};base64,{_base64(bench, path)}"


def with_contents(bench: Workbench, arguments: Json) -> Json:
    """Read each `file:` URL that says in which form it is wanted, wherever it stands.

    Many contracts declare a file's content as a plain string.
    """

    def read(value: Json) -> Json:
        if not (is_file_url(value) and value.endswith(_FORMS)):
            return value
        url, _, form = value.rpartition("#")
        path = _path_of(url)
        return _base64(bench, path) if form == "base64" else files.read_text(bench.readable(path))

    return jsontext.map_scalars(arguments, read)


def unread_note(arguments: JsonObject) -> list[str]:
    """A `file:` URL that went out as text was most likely meant to be read."""
    places = (place for place, text in _likely_files(arguments, ()) if is_file_url(text))
    return [
        f"{jsontext.pointer(place)} went out as a URL. To send the file's content instead, end the "
        "URL in #base64 or #text."
        for place in islice(places, 1)
    ]


def with_files(bench: Workbench, target: "Target", arguments: JsonObject) -> JsonObject:
    """Read each `file:` URL that stands where the schema wants bytes. Elsewhere, it is text.

    The pipeline does not do this, since its arguments may have come from a response.
    """
    if not (likely := list(_likely_files(arguments, ()))):
        return arguments
    from wirebench_core.schemas.wording import shapes_at

    read: dict[_Place, str] = {}
    for place, text in likely:
        shapes = shapes_at(target.operation.input, target.contract.definitions, arguments, place)
        is_file = any(shape.get("format") == "binary" for shape in shapes)
        if not (is_file or any(shape.get("contentEncoding") == "base64" for shape in shapes)):
            continue
        if not is_file_url(text):
            raise path_for_bytes(jsontext.pointer(place))
        url = text.rpartition("#")[0] if text.endswith(_FORMS) else text
        read[place] = data_url(bench, url) if is_file else _base64(bench, _path_of(url))
    filled: JsonObject = with_contents(
        bench, _with_values(arguments, read, ()) if read else arguments
    )
    return filled


def _likely_files(value: Json, place: _Place) -> Iterator[tuple[_Place, str]]:
    for step, member in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(member, dict | list):
            yield from _likely_files(member, (*place, step))
        elif is_file_url(member) or (
            isinstance(member, str) and len(member) <= _LONGEST_PATH and _PATH.fullmatch(member)
        ):
            yield (*place, step), member


def _with_values(value: Json, values: dict[_Place, str], place: _Place) -> Json:
    if isinstance(value, dict):
        return {key: _with_values(item, values, (*place, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_values(item, values, (*place, at)) for at, item in enumerate(value)]
    return values.get(place, value)


def _base64(bench: Workbench, path: Path) -> str:
    return base64.b64encode(files.read_bytes(bench.readable(path))).decode()


def _path_of(url: str) -> Path:
    if re.match(r"//(?!/|localhost/)", url[5:]) or "?" in url or "#" in url:
        raise UsageError(
            "invalid-input",
            f"{url} is not a local file's URL. Write file:///FOLDER/NAME, with three slashes, "
            "and with %23 for # and %3F for ?.",
        )
    return files.local_path(url)


class Destination:
    """Where `saveTo` puts a response. Making one refuses a bad place before anything is sent."""

    def __init__(self, bench: Workbench, name: str, *, overwrite: bool) -> None:
        # A link is judged by where it leads, so that is the place to write.
        self._path = bench.writable(_path_of(name) if is_file_url(name) else name).resolve()
        self._overwrite = overwrite
        self._is_for_agent = bench.gates.agent
        if name.endswith(("/", os.sep)) or (self._path.exists() and not self._path.is_file()):
            raise UsageError("invalid-input", f"{name} is not a file's name. Name the new file.")
        self._refuse_to_replace()

    def save(self, sent: "Sent", notes: list[str]) -> SavedFile | None:
        """None if it could not be saved. The send has happened, so that is no error."""
        from hashlib import sha256

        content, shown = sent.exchange.response.body, sent.entry.response
        masks = [mask for mask in shown.masks if not mask.path.startswith(("header:", "url"))]
        is_json = media.format_of(shown.text or "") == "json"
        if self._is_for_agent and any(is_json or mask.kind == "secret" for mask in masks):
            content = shown.message().body
            notes.append("The file has <redacted> in place of the credentials in the response.")
        try:
            self._refuse_to_replace()
            files.write_atomically(self._path, content)
        except WirebenchError as error:
            notes.append(f"The response was not saved. {error.message}")
            return None
        return SavedFile(
            file=str(self._path),
            content_type=shown.content_type,
            size=len(content),
            sha256=sha256(content).hexdigest(),
        )

    def _refuse_to_replace(self) -> None:
        if os.path.lexists(self._path) and not self._overwrite:
            raise UsageError(
                "file-exists", f"{self._path} exists. Name another file, or pass `overwrite`."
            )
