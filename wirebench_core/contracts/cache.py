"""Compiled contracts in the user's cache folder. A file there can be deleted at any time.

A file is a checksum and then MessagePack, in which each operation, definition and part is a JSON
record of its own, decoded only when it is used.
"""

import hashlib
import os
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
from msgspec import Struct

from wirebench_core.errors import WirebenchError
from wirebench_core.model.contract import Contract, Operation, OperationEntry
from wirebench_core.model.files import Protocol
from wirebench_core.model.findings import Defect
from wirebench_core.toolbox import files, jsontext
from wirebench_core.toolbox.identifiers import snake
from wirebench_core.toolbox.jsontext import JsonObject

_Record = TypeVar("_Record")


class Compiled(Struct, frozen=True):
    contract: Contract
    entries: list[OperationEntry]
    stems: list[str]
    """Each entry's name in snake case."""


class _Head(Struct):
    kind: str
    format: str
    name: str
    settings: JsonObject
    problems: tuple[Defect, ...]
    notes: tuple[str, ...]
    entries: list[OperationEntry]
    stems: list[str]
    may_mark_passwords: bool = True


class _File(Struct):
    head: memoryview
    operations: dict[str, memoryview]
    definitions: dict[str, memoryview]
    parts: dict[str, memoryview]


class _Records(Mapping[str, _Record], Generic[_Record]):
    def __init__(self, encoded: dict[str, memoryview], decode: Callable[[bytes], _Record]) -> None:
        self._encoded = encoded
        self._decode = decode
        self._decoded: dict[str, _Record] = {}

    def __getitem__(self, key: str) -> _Record:
        if key not in self._decoded:
            self._decoded[key] = self._decode(bytes(self._encoded[key]))
        return self._decoded[key]

    def __contains__(self, key: object) -> bool:
        return key in self._encoded

    def __iter__(self) -> Iterator[str]:
        return iter(self._encoded)

    def __len__(self) -> int:
        return len(self._encoded)


def cache_folder() -> Path:
    if folder := os.environ.get("WIREBENCH_CACHE_DIR"):
        return Path(folder)
    import platformdirs

    return platformdirs.user_cache_path("wirebench", appauthor=False)


def cache_file(content_digest: str, protocol: Protocol) -> Path:
    """Where a contract is cached. The name changes with its content, and with its compiler."""
    name = hashlib.sha256(f"{content_digest} {_code_stamps(protocol)}".encode()).hexdigest()
    return cache_folder() / "contracts" / name[:40]


def derived(contract_file: Path, code: Path, make: Callable[[], bytes]) -> bytes:
    """What `make` returns, kept beside a cached contract until the files in `code` change."""
    name = hashlib.sha256(f"{code.name} {_stamps([], [str(code)])}".encode()).hexdigest()
    path = contract_file.with_suffix(f".{name[:12]}")
    with suppress(OSError):
        content = path.read_bytes()
        if content[4:] and content[:4] == _checksum(content[4:]):
            return content[4:]
    content = make()
    _write(path, content)
    return content


def _code_stamps(protocol: Protocol) -> list[tuple[int, int]]:
    package = sys.modules[protocol.container_file.__module__.partition(".")[0]]
    return _stamps([__file__, package.__file__ or __file__], getattr(package, "__path__", []))


def _stamps(paths: list[str], packages: list[str]) -> list[tuple[int, int]]:
    """The size and time of source files: an install from git changes no version number."""
    for top in packages:
        for parent, folders, names in os.walk(top):
            folders[:] = [name for name in folders if name != "__pycache__"]
            paths += [os.path.join(parent, name) for name in names]
    return sorted((status.st_size, status.st_mtime_ns) for status in map(os.stat, paths))


def load(path: Path) -> Compiled | None:
    """None if the file is absent or damaged."""
    try:
        content = memoryview(path.read_bytes())
        return _decoded(content[4:]) if content[:4] == _checksum(content[4:]) else None
    except (OSError, msgspec.DecodeError):
        return None


def store(path: Path, contract: Contract) -> bytes:
    """Write the cache file if the folder allows it, and return what `reopen` reads."""
    operations = list(contract.operations.values())
    head = _Head(
        contract.kind,
        contract.format,
        contract.name,
        contract.settings,
        contract.problems,
        contract.notes,
        msgspec.convert(operations, list[OperationEntry], from_attributes=True),
        [snake(operation.name) for operation in operations],
    )
    sections = (contract.operations, contract.definitions, contract.parts)
    records = [{key: _encoded(value) for key, value in each.items()} for each in sections]
    head.may_mark_passwords = any(
        b'"format":"password"' in bytes(record) for part in records for record in part.values()
    )
    content = msgspec.msgpack.encode(_File(_encoded(head), *records))
    _write(path, content)
    return content


def _write(path: Path, content: bytes) -> None:
    with suppress(WirebenchError):
        files.write_atomically(path, _checksum(content) + content, durable=False)


def reopen(content: bytes) -> Compiled:
    return _decoded(memoryview(content))


def _encoded(value: object) -> memoryview:
    return memoryview(jsontext.encode(value))


def _checksum(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(4)


def _decoded(content: memoryview) -> Compiled:
    file = msgspec.msgpack.decode(content, type=_File)
    head = msgspec.json.Decoder(_Head, float_hook=Decimal).decode(file.head)
    read_operation = msgspec.json.Decoder(Operation, float_hook=Decimal).decode
    contract = Contract(
        kind=head.kind,
        format=head.format,
        name=head.name,
        operations=_Records(file.operations, read_operation),
        definitions=_Records(file.definitions, jsontext.parse),
        parts=_Records(file.parts, jsontext.parse),
        settings=head.settings,
        problems=head.problems,
        notes=head.notes,
        may_mark_passwords=head.may_mark_passwords,
    )
    return Compiled(contract, head.entries, head.stems)
