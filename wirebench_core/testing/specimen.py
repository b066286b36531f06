"""What a plugin's author hands to the kit, and the project that the kit makes of it."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct, field

from wirebench_core.project import writing
from wirebench_core.toolbox import files
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench

__all__ = ["Specimen", "Trial"]

ENVIRONMENT = "conformance"


class Specimen(Struct, frozen=True, kw_only=True):
    """A running service, and one request to it that succeeds with the same answer each time.

    Give `source` and `operation` if the protocol has contracts, and else `files`.
    """

    plugin: str
    """The name of the entry point."""
    endpoint: str
    """The service's URL, with its port. It must accept any secret in `auth`, and no auth at all."""
    auth: JsonObject | None = field(
        default_factory=lambda: {"type": "bearer", "tokenEnv": "CONFORMANCE"}
    )
    """An auth that the protocol carries, whose secret is `CONFORMANCE`. None if it carries none."""
    source: str | None = None
    """A contract to import."""
    operation: str = ""
    """A key of that contract."""
    arguments: JsonObject = {}
    files: Mapping[str, str] = {}
    """Project files by relative path: one container, whose first request is the one to send."""
    heavy: tuple[str, ...] = ()
    """Modules that loading the plugin must not import."""


class Trial:
    """A scratch project that holds a specimen."""

    def __init__(self, specimen: Specimen, folder: Path) -> None:
        self.specimen = specimen
        self.root = folder / "project"
        self.history = folder / "history"
        self.bench = Workbench(self.root, history_dir=self.history)
        writing.create_project(self.root)
        for name, text in specimen.files.items():
            files.write_atomically(self.root / name, text.encode())
        if specimen.source:
            self.bench.invoke("import", {"source": specimen.source})
        (self.container,) = self.bench.project.containers
        self.ref = f"{self.container.name}/{specimen.operation}"
        self.point_at(specimen.endpoint)
        if specimen.source:
            saving = {"historyId": self.call()["historyId"], "name": "Specimen"}
            self.item = self.bench.invoke("save", saving)["item"]
        else:
            self.item = self.bench.project.requests()[0].path

    def call(self) -> JsonObject:
        return self.bench.call(self.ref, self.specimen.arguments, environment=ENVIRONMENT)

    def send(self, **options: object) -> JsonObject:
        return self.bench.send(self.item, environment=ENVIRONMENT, **options)

    def point_at(self, endpoint: str) -> None:
        file = self.root / "environments" / f"{ENVIRONMENT}.yaml"
        self.edit(file, {"endpoints": {self.container.slug: endpoint}})

    def edit(self, file: Path, keys: JsonObject) -> None:
        writing.edit_file(self.root.resolve(), file, lambda document: document.update(keys))
        self.bench.reload()

    def edit_request(self, keys: JsonObject) -> None:
        (file,) = [each.file for each in self.bench.project.requests() if each.path == self.item]
        assert file is not None
        self.edit(file, keys)


def contents_of(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
