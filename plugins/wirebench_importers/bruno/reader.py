"""Reads a Bruno collection from its folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from wirebench_core.errors import UsageError
from wirebench_core.model.findings import Defect
from wirebench_core.toolbox import files, jsontext
from wirebench_importers.bruno.bru import BruFile
from wirebench_importers.bruno.entries import Entry, in_order
from wirebench_importers.bruno.open_collection import YamlFile
from wirebench_importers.saved import Folder, Request, Suite, broken, loss
from wirebench_importers.shapes import Shape, shaped

MARKERS = ("opencollection.yml", "bruno.json")
"""One of these is at the top of a collection."""

_ENVIRONMENTS = "environments"


class _Config(Shape, frozen=True, kw_only=True):
    name: str = ""
    ignore: list[str] = []
    scripts: dict[str, Any] = {}
    proxy: dict[str, Any] = {}
    client_certificates: dict[str, Any] = {}


def read_collection(path: Path, readable: Callable[[Path], Path] = Path) -> Suite:
    """`path` is the collection's folder, its marker, or a collection that is all in one YAML file.

    `readable` may refuse a file. A broken one raises a `UsageError` that names its place.
    """
    if path.is_dir():
        path = next((path / name for name in MARKERS if (path / name).exists()), path / MARKERS[1])
    return _Reader(path, readable).suite()


class _Reader:
    def __init__(self, marker: Path, readable: Callable[[Path], Path]) -> None:
        self._marker = marker
        self._top = marker.parent
        self._readable = readable
        self._is_yaml = marker.suffix != ".json"
        self._suffix = ".yml" if self._is_yaml else ".bru"
        self._ignored = {"node_modules", _ENVIRONMENTS, marker.name, "collection.bru"}
        self._losses: list[Defect] = []

    def suite(self) -> Suite:
        marker, environments = self._marker, []
        if self._is_yaml:
            head = YamlFile(self._text(marker), str(marker))
            entry, environments = head.folder(self._top.name), head.environments()
            own = shaped(head.document.get("extensions") or {}, dict[str, Any], marker).get("bruno")
            config = shaped(own or {}, _Config, marker)
        else:
            config = shaped(self._json(marker), _Config, marker)
            entry = self._head(self._top / "collection.bru", config.name or self._top.name)
        root = self._kept(entry, marker)
        assert isinstance(root, Folder)
        self._ignored.update(config.ignore)
        if marker.name in MARKERS and not root.items:
            root = replace(root, items=self._items(self._top))
            paths = sorted((self._top / _ENVIRONMENTS).glob(f"[!.]*{self._suffix}"))
            environments += [self._open(path).environment(path.stem) for path in paths]
        if config.proxy.get("enabled") is True or config.proxy.get("inherit") is False:
            self._losses.append(loss("The proxy. Set HTTPS_PROXY instead.", marker.name))
        if config.client_certificates.get("certs"):
            self._losses.append(loss("The client certificates. Add a keystore.", marker.name))
        return Suite(
            format="bruno",
            root=root,
            environments=environments,
            losses=self._losses,
            script_api="bruno",
            inner_first=config.scripts.get("flow") != "sequential",
        )

    def _items(self, folder: Path) -> list[Request | Folder]:
        entries = []
        for path in sorted(folder.glob("[!.]*")):
            place = path.relative_to(self._top).as_posix()
            if place in self._ignored or path.name in ("node_modules", f"folder{self._suffix}"):
                continue
            if path.is_dir() and path.is_symlink():
                self._losses.append(loss("A link to a folder.", place))
            elif path.is_dir():
                file = path / f"folder{self._suffix}"
                entry, items = self._head(file, path.name), self._items(path)
                if isinstance(item := self._kept(entry, file), Folder) and (items or file.exists()):
                    entries.append(Entry(replace(item, items=items), entry.seq))
            elif path.suffix == self._suffix:
                entry = self._open(path).request(path.stem)
                entries.append(Entry(self._kept(entry, path), entry.seq))
        return in_order(entries)

    def _kept(self, entry: Entry, path: Path) -> Request | Folder | None:
        place = path.relative_to(self._top).as_posix()
        if entry.lost:
            self._losses.append(loss(entry.lost, place))
        return entry.item and replace(entry.item, file=place)

    def _head(self, path: Path, name: str) -> Entry:
        return self._open(path).folder(name) if path.exists() else Entry(Folder(name=name))

    def _open(self, path: Path) -> BruFile | YamlFile:
        return (YamlFile if self._is_yaml else BruFile)(self._text(path), str(path))

    def _text(self, path: Path) -> str:
        if not path.resolve().is_relative_to(self._top.resolve()):
            raise broken(path, "It is a link that leads out of the collection")
        return files.read_text(self._readable(path))

    def _json(self, path: Path) -> Any:
        content = self._text(path)
        try:
            return jsontext.parse(content)
        except UsageError as error:
            raise broken(path, error.message) from None
