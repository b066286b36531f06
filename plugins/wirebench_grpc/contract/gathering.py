"""Finds the files that .proto files import, and the name by which each is known."""

import re
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote, urlsplit

import grpc_tools

from wirebench_core.errors import RefusedError, UsageError, WirebenchError
from wirebench_core.model.contract import Document, Source
from wirebench_core.toolbox.controls import UNSEEN
from wirebench_core.toolbox.files import local_path
from wirebench_grpc.contract.forms import protos_in
from wirebench_grpc.contract.protoc import text_of

_TOKEN = re.compile(
    r"""
    \bimport\s*(?:(?:public|weak|option)\s*)?["']([^"'\n]*)["']
    | //[^\n]* | /\*.*?(?:\*/|\Z) | "(?:[^"\\\n]|\\.)*"? | '(?:[^'\\\n]|\\.)*'?
    """,
    re.DOTALL | re.VERBOSE,
)
"""An import; or a comment or a string, which is matched so that nothing in it counts."""

_PLAIN_STEP = re.compile(rf"(?!\.)[^\x00-\x1f{UNSEEN}\\:]+")
_BUNDLED = re.compile(r"(?:^|/)(google/protobuf/[\w/]+\.proto)$")


def gather(source: Source) -> tuple[dict[str, Document], list[str]]:
    """The files by the name that `import` uses, and the names of those that the user asked for."""
    entries = [source.root] if source.root else _folder_entries(source)
    documents: dict[str, Document] = {}
    pending = list(entries)
    seen = {entry.location for entry in entries}
    for referrer in pending:
        for name in _imports(referrer):
            if name not in documents and not _is_bundled(name):
                found = documents[name] = _locate(source, checked_name(name), referrer, entries)
                if found.location not in seen:
                    seen.add(found.location)
                    pending.append(found)
    names = {document.location: name for name, document in documents.items()}
    for entry in entries:
        if entry.location not in names:
            name = names[entry.location] = _free_name(source, entry, documents)
            documents[name] = entry
    return documents, [names[entry.location] for entry in entries]


def checked_name(name: str) -> str:
    """Refuse a file name that could lead out of its folder in the project."""
    if not all(map(_PLAIN_STEP.fullmatch, name.split("/"))):
        raise RefusedError(
            "reference-refused",
            f"{name!r} cannot name a .proto file. Give its path from the root of the set, "
            "with forward slashes and no step that starts with a dot.",
        )
    return name


def _folder_entries(source: Source) -> list[Document]:
    folder = local_path(source.location)
    referrer = Document(source.location.rstrip("/") + "/", b"")
    names = (path.relative_to(folder).as_posix() for path in protos_in(folder))
    return [source.read(quote(name), referrer) for name in names if not _is_bundled(name)]


def _imports(document: Document) -> list[str]:
    text = text_of(document.content, document.location)
    return [name for name in _TOKEN.findall(text) if name]


def _is_bundled(path: str) -> bool:
    """Whether a file is one of protoc's own well-known types, which a copy would clash with."""
    found = _BUNDLED.search(path)
    return bool(found and Path(grpc_tools.__path__[0], "_proto", found[1]).is_file())


def _locate(source: Source, name: str, referrer: Document, entries: list[Document]) -> Document:
    """Find an imported file. The root of a set is unknown, so each folder above is tried."""
    depth = urlsplit(referrer.location).path.count("/")
    if referrer.location.startswith("file:"):
        above = local_path(referrer.location).parents
        levels = [level for level, folder in enumerate(above) if (folder / name).is_file()]
    else:
        levels = list(range(depth))
    for level in levels:
        try:
            found = source.read("../" * level + quote(name), referrer)
        except RefusedError:
            raise
        except WirebenchError:
            continue
        if found.location != referrer.location:
            return found
    for entry in entries:
        if entry is not referrer and unquote(entry.location).endswith("/" + name):
            return entry
    raise UsageError(
        "file-not-found",
        f"{referrer.location} imports '{name}', which is in no folder at or above it. "
        "Copy it there under that path, or import a folder that holds both files.",
    )


def _free_name(source: Source, entry: Document, taken: dict[str, Document]) -> str:
    """For a file that nothing imports: its path in the folder, or else its own name."""
    path = unquote(urlsplit(entry.location).path)
    if source.root:
        name = PurePosixPath(path).name or "contract.proto"
    else:
        name = path.removeprefix(unquote(urlsplit(source.location).path)).lstrip("/")
    while name in taken:
        name = "_" + name
    return checked_name(name)
