"""What the parts of one conversion share."""

import hashlib
from collections.abc import Iterable
from pathlib import PureWindowsPath
from urllib.parse import quote

from wirebench_core.errors import WirebenchError
from wirebench_core.model.contract import Document, Source
from wirebench_core.model.findings import Defect
from wirebench_core.redaction import Place
from wirebench_core.toolbox import media
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.templates import PLACEHOLDER
from wirebench_importers.conversion.credentials import Vault
from wirebench_importers.conversion.variables import Variables
from wirebench_importers.saved import Row, loss


class Context:
    def __init__(
        self, source: Source, vault: Vault, variables: Variables, credentials: set[str]
    ) -> None:
        """`credentials` are the secret names of the variables that are used as one."""
        self.credentials = credentials
        self._source = source
        self.vault = vault
        self.variables = variables
        self.losses: list[Defect] = []
        self.scripted = 0
        """How many items keep a script."""
        self.read: dict[str, str] = {}
        """Where each placeholder is first used, by its name."""

    def lose(self, message: str) -> None:
        self.losses.append(loss(message, self.vault.where))

    def text(self, text: str, name: str = "", place: Place = "body") -> str:
        """The tool's text as ours: with placeholders, and with no credential."""
        return self.clean(self.variables.fill(text), name, place)

    def clean(
        self, text: str, name: str = "", place: Place = "body", *, is_encoded: bool = False
    ) -> str:
        for used in filter(None, PLACEHOLDER.findall(text)):
            self.read.setdefault(used, self.vault.where)
        return self.vault.clean(text, name, place, is_encoded=is_encoded) if text else text

    def row(self, row: Row, place: Place = "row", *, is_of_url: bool = False) -> JsonObject:
        """A row that `is_of_url` is percent-encoded, and has our placeholders already."""
        name, value = (t if is_of_url else self.variables.fill(t) for t in (row.name, row.value))
        return {"name": self.clean(name)} | without_empty(
            value=self.clean(value, name, place, is_encoded=is_of_url),
            enabled=None if row.enabled else False,
            description=row.description and self.vault.masked(row.description),
        )

    def rows(self, rows: Iterable[Row], place: Place = "row") -> list[JsonObject]:
        return [self.row(row, place) for row in rows if row.name]

    def attached(self, path: str, attachments: dict[str, bytes]) -> JsonObject:
        """The `source` of a file that a request sends."""
        content, name = content_beside(self._source, path), PureWindowsPath(path).name or "upload"
        if content is None:
            why = "is not in the folder of what was imported"
        elif self.vault.masked(text := media.text_of(content) or "") != text:
            why = "holds a credential"
        else:
            attachments[digest := hashlib.sha256(content).hexdigest()] = content
            return {"kind": "cache", "sha256": digest}
        # An agent may not pick one of the project's own files to send.
        name = f"uploads/{name}" if self.vault.suffix else name
        self.lose(f"The file '{path}' {why}. The request reads '{name}' from the project's folder.")
        return {"kind": "path", "path": name}


def content_beside(source: Source, path: str) -> bytes | None:
    """A file in or under the source's folder. An import never reaches further."""
    parts = PureWindowsPath(path)
    if parts.anchor or ".." in parts.parts or not (path and source.location.startswith("file:")):
        return None
    try:
        referrer = source.root or Document(source.location + "/", b"")
        return source.read(quote(parts.as_posix()), referrer).content
    except WirebenchError:
        return None


def without_empty(**fields: object) -> JsonObject:
    return {key: value for key, value in fields.items() if value not in (None, "", [], {}, ())}
