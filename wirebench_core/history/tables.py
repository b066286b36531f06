"""How an entry is kept in SQLite: compressed, and with each long part stored only once."""

import hashlib
import zlib
from collections.abc import Callable, Iterator
from decimal import Decimal
from sqlite3 import Connection, DatabaseError

import msgspec
from msgspec.structs import replace

from wirebench_core import limits
from wirebench_core.model.shown import Entry, Summary, Unexpanded
from wirebench_core.toolbox import jsontext

FORMAT = 2

_SHARED_BYTES = 256
"""A shorter part stays in its entry, since a row of its own would cost more than it saves."""

_FASTEST = 1
_PARTS = ("request_part", "response_part", "unexpanded_part")
_TABLES = (
    """CREATE TABLE sends (
        position INTEGER PRIMARY KEY, id TEXT NOT NULL, folded_item TEXT NOT NULL,
        folded_url TEXT NOT NULL, container TEXT NOT NULL, operation TEXT, origin TEXT NOT NULL,
        status INTEGER, ok INTEGER NOT NULL,
        request_part BLOB, response_part BLOB, unexpanded_part BLOB, entry BLOB NOT NULL
    )""",
    "CREATE INDEX sends_by_id ON sends (id)",
    "CREATE TABLE parts (digest BLOB PRIMARY KEY, content BLOB NOT NULL)",
)
_ENTRY = msgspec.json.Decoder(Entry, float_hook=Decimal)
_SUMMARY = msgspec.json.Decoder(Summary)
_UNEXPANDED = msgspec.json.Decoder(Unexpanded, float_hook=Decimal)


def prepare(database: Connection, choose_journal: Callable[[Connection], None]) -> None:
    """Create the tables, and move into them the entries of an earlier format."""
    database.execute("PRAGMA synchronous = NORMAL")
    if _format_of(database) == FORMAT:
        return
    choose_journal(database)
    with database:
        database.execute("BEGIN IMMEDIATE")
        if (found := _format_of(database)) == FORMAT:
            return
        for statement in _TABLES:
            database.execute(statement)
        if found == 1:
            for (entry,) in database.execute("SELECT entry FROM entries ORDER BY position"):
                insert(database, _ENTRY.decode(entry))
            database.execute("DROP TABLE entries")
        database.execute(f"PRAGMA user_version = {FORMAT}")
    if found:
        database.execute("VACUUM")


def _format_of(database: Connection) -> int:
    found: int = database.execute("PRAGMA user_version").fetchone()[0]
    if found > FORMAT:
        raise DatabaseError("a newer Wirebench wrote it, so upgrade")
    return found


def insert(database: Connection, entry: Entry) -> None:
    """Call it inside a transaction."""
    digests, kept = [], {}
    for side in ("request", "response"):
        message = getattr(entry, side)
        digests.append(_share(database, message.text or message.binary))
        if digests[-1]:
            kept[side] = replace(message, text=None if message.text is None else "", binary=b"")
    source = entry.unexpanded
    digests.append(_share(database, jsontext.encode(source)))
    if digests[-1]:
        kept["unexpanded"] = Unexpanded(container="")
    names = (entry.item.casefold(), entry.url.casefold(), source.container, source.operation_key)
    rest = zlib.compress(jsontext.encode(replace(entry, **kept)), _FASTEST)
    database.execute(
        "INSERT INTO sends VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (entry.id, *names, entry.tags[0], entry.status, entry.ok, *digests, rest),
    )


def _share(database: Connection, content: str | bytes) -> bytes | None:
    if len(content) < _SHARED_BYTES:
        return None
    hashed = hashlib.sha256()
    for piece in _pieces(content):
        hashed.update(piece)
    digest = hashed.digest()
    if not database.execute("SELECT 1 FROM parts WHERE digest = ?", (digest,)).fetchone():
        packer = zlib.compressobj(_FASTEST)
        packed = b"".join([*map(packer.compress, _pieces(content)), packer.flush()])
        database.execute("INSERT INTO parts VALUES (?, ?)", (digest, packed))
    return digest


def _pieces(content: str | bytes) -> Iterator[bytes]:
    """Encoded at once, a large body would be in memory once more."""
    for start in range(0, len(content), limits.MIB):
        piece = content[start : start + limits.MIB]
        yield piece.encode() if isinstance(piece, str) else piece


def select(database: Connection, entry_id: str) -> Entry | None:
    parts = ", ".join(f"(SELECT content FROM parts WHERE digest = {name})" for name in _PARTS)
    row = database.execute(f"SELECT entry, {parts} FROM sends WHERE id = ?", (entry_id,)).fetchone()
    if row is None:
        return None
    rest, request, response, source = (packed and zlib.decompress(packed) for packed in row)
    entry = _ENTRY.decode(rest)
    whole: dict[str, object] = {"unexpanded": _UNEXPANDED.decode(source)} if source else {}
    for side, body in (("request", request), ("response", response)):
        message = getattr(entry, side)
        if body and message.text is None:
            whole[side] = replace(message, binary=body)
        elif body:
            whole[side] = replace(message, text=body.decode())
    return replace(entry, **whole)


def summary_of(packed: bytes) -> Summary:
    """Read the column `entry`."""
    return _SUMMARY.decode(zlib.decompress(packed))


def delete_unused_parts(database: Connection) -> None:
    used = " UNION ".join(f"SELECT {name} FROM sends WHERE {name} NOTNULL" for name in _PARTS)
    database.execute(f"DELETE FROM parts WHERE digest NOT IN ({used})")
