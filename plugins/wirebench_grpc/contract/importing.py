"""Reads a contract in each of its forms, and says what the project keeps of it."""

import hashlib
from contextlib import closing
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec import structs

from wirebench_core import limits
from wirebench_core.errors import ProjectError
from wirebench_core.model.base import Record
from wirebench_core.model.contract import Contract, Document, Source
from wirebench_core.toolbox import files
from wirebench_core.toolbox.deadline import Deadline
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_grpc.channels import Caller, Channels, Route, server_at
from wirebench_grpc.contract.compiler import compile_descriptors
from wirebench_grpc.contract.forms import Form
from wirebench_grpc.contract.gathering import checked_name, gather
from wirebench_grpc.contract.protoc import compile_protos
from wirebench_grpc.contract.reflection import reflect
from wirebench_grpc.metadata import with_credentials

_PROTOS = "protos"
_DESCRIPTORS = "descriptors.binpb"


class _StoredFile(Record, frozen=True, kw_only=True):
    path: str


class _Manifest(Record, frozen=True, kw_only=True):
    roots: tuple[str, ...] = ()
    files: tuple[_StoredFile, ...] = ()
    file: _StoredFile = _StoredFile(path=_DESCRIPTORS)


def import_contract(source: Source, form: Form) -> Contract:
    if source.folder:
        return _from_project(source, source.folder, form)
    if form == "server":
        return _from_server(source)
    if form == "descriptor-set" and source.root:
        contract = compile_descriptors(source.root.content, (), _name_of(source))
        manifest = _keep_descriptors(source, source.root, [])
    else:
        documents, roots = gather(source)
        descriptors = compile_protos(
            {name: document.content for name, document in documents.items()}
        )
        contract = compile_descriptors(descriptors, roots, _name_of(source))
        manifest = _keep_protos(source, documents, roots)
    definition = {"kind": "proto", "source": source.location, "roots": manifest["roots"]}
    return structs.replace(
        contract,
        manifest=manifest,
        settings={"definition": definition},
        notes=(
            "A .proto file names no server. Set `target` in the API's api.yaml, or run: "
            "wirebench env set local --endpoint API=localhost:50051",
        ),
    )


def _from_server(source: Source) -> Contract:
    server = server_at(source.location, secure=False)
    credentials, tls = source.access(source.location)
    route = Route(server, tls, limits.FILE_BYTES)
    metadata = with_credentials((), credentials)
    with closing(Channels()) as channels:
        found = reflect(Caller(channels, route, Deadline(limits.TIMEOUT_MS)), metadata, "auto")
    manifest = _keep_descriptors(source, Document(source.location, found.descriptors), found.roots)
    definition = {"kind": "reflection", "source": server.authority}
    return structs.replace(
        compile_descriptors(found.descriptors, found.roots, _name_of(source)),
        manifest={**manifest, "reflectionVersion": found.version},
        settings={"target": server.authority, "tls": server.secure, "definition": definition},
    )


def _from_project(source: Source, folder: Path, form: Form) -> Contract:
    def read(path: str) -> bytes:
        return files.read_bytes(files.inside(folder.resolve(), folder / checked_name(path)))

    try:
        manifest = msgspec.convert(source.manifest, _Manifest)
    except msgspec.ValidationError as error:
        raise ProjectError(
            "project-file-invalid",
            f"The manifest in {folder}: {error}. Run 'wirebench import SOURCE --update'.",
        ) from None
    if form == "stored-descriptors":
        descriptors = read(manifest.file.path)
    else:
        contents = {file.path: read(f"{_PROTOS}/{file.path}") for file in manifest.files}
        folders = {str(parent) for path in contents for parent in PurePosixPath(path).parents[:-1]}
        descriptors = compile_protos(contents, [root for root in manifest.roots if root in folders])
    return compile_descriptors(descriptors, manifest.roots, _name_of(source))


def _keep_protos(source: Source, documents: dict[str, Document], roots: list[str]) -> JsonObject:
    for name, document in documents.items():
        source.keep(document, file=f"{_PROTOS}/{name}")
    rows = [_row(name, document) for name, document in documents.items()]
    return {"kind": "proto", "source": source.location, "roots": roots, "files": rows}


def _keep_descriptors(source: Source, document: Document, roots: list[str]) -> JsonObject:
    source.keep(document, file=_DESCRIPTORS)
    row = _row(_DESCRIPTORS, document)
    return {"kind": "descriptors", "source": source.location, "roots": roots, "file": row}


def _row(path: str, document: Document) -> JsonObject:
    content = document.content
    return {"path": path, "sha256": hashlib.sha256(content).hexdigest(), "bytes": len(content)}


def _name_of(source: Source) -> str:
    """What names a contract that has several services. A server's address would not last."""
    return PurePosixPath(unquote(urlsplit(source.location).path)).stem
