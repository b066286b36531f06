"""The project's copy of a contract: its original bytes, and a manifest of where each came from."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from wirebench_core.contracts.fetching import FetchedSource, resolve
from wirebench_core.errors import ProjectError
from wirebench_core.model.auth import Credentials
from wirebench_core.model.contract import Document
from wirebench_core.project.reading import read_file
from wirebench_core.project.writing import yaml_bytes
from wirebench_core.toolbox import files
from wirebench_core.toolbox.http import Tls
from wirebench_core.toolbox.ids import timestamp
from wirebench_core.toolbox.jsontext import Json, JsonObject, map_scalars
from wirebench_core.toolbox.slugs import Slugs, slug

_ADDRESS = re.compile(r"(?!file:)\w[\w+.-]*://|[^/\s]+:\d+$")

MANIFEST = "manifest.yaml"
FORMER_ADDRESSES = "formerAddresses"
"""The manifest's key for what earlier contracts declared. An update leaves a container there."""


def addresses_in(settings: Json) -> set[str]:
    """The texts that may be addresses, such as a URL or `host:port`."""
    scalars: list[Json] = []
    map_scalars(settings, scalars.append)
    return {text.rstrip("/") for text in scalars if isinstance(text, str) and _ADDRESS.match(text)}


def definition_files(source: FetchedSource, manifest_keys: JsonObject) -> dict[str, bytes]:
    """The files of a `definition` folder, by name. `manifest_keys` are the protocol's own."""
    contents: dict[str, bytes] = {}
    rows = []
    stems = Slugs([PurePosixPath(MANIFEST).stem])
    for document, keys in source.kept.values():
        path = PurePosixPath(unquote(urlsplit(document.location).path))
        suffix = path.suffix if slug("a" + path.suffix) == "a" + path.suffix else ""
        name = keys.get("file") or stems.claim(path.stem or "contract") + suffix[:12]
        contents[name] = document.content
        rows.append(
            {
                "file": name,
                "location": document.location,
                "sha256": hashlib.sha256(document.content).hexdigest(),
                "bytes": len(document.content),
                **keys,
            }
        )
    manifest = {"formatVersion": 1, "fetchedAt": timestamp(), "rootLocation": source.location}
    contents[MANIFEST] = yaml_bytes({**manifest, **manifest_keys, "documents": rows})
    return contents


def content_digest(root: Path, folder: Path) -> str:
    """A hash of all that a `definition` folder holds."""
    digest = hashlib.sha256()
    for name, content in definition_contents(root, folder):
        digest.update(f"{name}\0{len(content)}\0".encode(errors="replace"))
        digest.update(content)
    return digest.hexdigest()


def definition_contents(root: Path, folder: Path) -> Iterator[tuple[str, bytes]]:
    """The name and content of each file in a `definition` folder."""
    for parent, folders, names in os.walk(files.inside(root, folder)):
        folders.sort()
        for name in sorted(names):
            path = os.path.join(parent, name)
            if os.path.islink(path):
                files.inside(root, Path(path))
            yield name, files.read_bytes(path)


class StoredSource:
    """The `Source` of a contract that the project holds. It reads nothing else."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_file(folder / MANIFEST, dict[str, Json])
        self.location = _as_url(self.manifest.get("rootLocation") or self.manifest.get("source"))
        self._real_folder = folder.resolve()
        self._rows: dict[str, JsonObject] = {}
        rows = self.manifest.get("documents")
        for row in rows if isinstance(rows, list) else ():
            if isinstance(row, dict):
                for key in ("requestedLocation", "location"):
                    self._rows[unquote(_as_url(row.get(key)))] = row
        self.root = self._document(self.location) if unquote(self.location) in self._rows else None

    def read(self, reference: str, referrer: Document) -> Document:
        return self._document(resolve(reference, referrer))

    def access(self, url: str) -> tuple[Credentials, Tls]:
        """Nothing is fetched."""
        return Credentials(), Tls()

    def keep(self, document: Document, **manifest_keys: Json) -> None:
        """The folder is already written."""

    def discard(self, document: Document) -> None:
        """The folder is already written."""

    def _document(self, url: str) -> Document:
        row = self._rows.get(unquote(url))
        if row is None:
            raise ProjectError(
                "definition-cache-missing",
                f"The project has no copy of {url}. Run 'wirebench import SOURCE --update'.",
            )
        path = files.inside(self._real_folder, self.folder / str(row.get("file")))
        return Document(_as_url(row.get("location")), files.read_bytes(path))


def _as_url(location: Json) -> str:
    """Some manifests hold a plain path, perhaps from another platform, in place of a URL."""
    text = str(location or "")
    if "://" in text:
        return text
    path = text.replace("\\", "/")
    return f"file:{path}" if text.startswith("\\\\") else f"file:///{path.lstrip('/')}"
