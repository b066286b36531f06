"""The SQLite file. Many processes may write to it at once."""

import hashlib
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from math import inf
from pathlib import Path

import msgspec

from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.request import Request
from wirebench_core.model.shown import Entry, Summary
from wirebench_core.toolbox import jsontext

_FORMAT = 1
_BUSY_SECONDS = 3.0
_SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS entries (
        position INTEGER PRIMARY KEY,
        id TEXT NOT NULL,
        folded_item TEXT NOT NULL,
        entry BLOB NOT NULL
    );
    -- It finds an entry by id, and lets a filter pass over the bodies unread.
    CREATE INDEX IF NOT EXISTS by_id ON entries (id, folded_item);
    PRAGMA user_version = {_FORMAT};
    COMMIT;
"""
_MATCHING = "FROM entries INDEXED BY by_id WHERE instr(folded_item, ?)"

_ENTRY = msgspec.json.Decoder(Entry, float_hook=Decimal)
_SUMMARY = msgspec.json.Decoder(Summary)


def default_folder() -> Path:
    if folder := os.environ.get("WIREBENCH_HISTORY_DIR"):
        return Path(folder)
    import platformdirs

    return platformdirs.user_data_path("wirebench", appauthor=False) / "history"


class History:
    def __init__(self, folder: Path, project_id: str) -> None:
        self.folder = folder
        self.file = folder / f"{hashlib.sha256(project_id.encode()).hexdigest()[:24]}.sqlite3"
        """Other files that belong to this project's History take this name with another suffix."""
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        self._gave_up_at = -inf

    def add(self, entry: Entry) -> None:
        row = (entry.id, entry.item.casefold(), jsontext.encode(entry))
        with self._open(queued_at=time.monotonic()) as database:
            database.execute("INSERT INTO entries (id, folded_item, entry) VALUES (?, ?, ?)", row)

    def get(self, entry_id: str) -> Entry:
        with self._open() as database:
            row = database.execute("SELECT entry FROM entries WHERE id = ?", (entry_id,)).fetchone()
            if row:
                return _ENTRY.decode(row[0])
        raise UsageError(
            "history-entry-not-found",
            f"History has no entry '{entry_id}'. List the entries to find its id.",
        )

    def newest(self, item: str = "", limit: int = 20) -> tuple[list[Summary], int]:
        """The newest entries whose item holds a text in any case, and how many there are in all."""
        text = item.casefold()
        with self._open() as database:
            (total,) = database.execute(f"SELECT count(*) {_MATCHING}", (text,)).fetchone()
            rows = database.execute(
                "SELECT entry FROM entries WHERE position IN "
                f"(SELECT position {_MATCHING} ORDER BY position DESC LIMIT ?) "
                "ORDER BY position DESC",
                (text, limit),
            )
            return [_SUMMARY.decode(entry) for (entry,) in rows], total

    def newest_of(self, request: Request, root: Path) -> Entry | None:
        """A saved request's newest entry. Two may share an item path, so its file must match."""
        with self._open() as database:
            ids = database.execute(
                "SELECT id FROM entries INDEXED BY by_id WHERE folded_item = ? "
                "ORDER BY position DESC",
                (request.path.casefold(),),
            ).fetchall()
        entries = (self.get(found) for (found,) in ids)
        own = (each for each in entries if root / (each.unexpanded.file or "") == request.file)
        return next(own, None)

    def revision(self) -> int:
        """A number that changes when any process adds an entry."""
        with self._open() as database:
            return database.execute("SELECT max(position) FROM entries").fetchone()[0] or 0

    def prune(self, keep: int) -> int:
        """Delete all but the newest entries, and return how many went."""
        with self._open() as database:
            removed = database.execute(
                "DELETE FROM entries WHERE position NOT IN "
                "(SELECT position FROM entries ORDER BY position DESC LIMIT ?)",
                (keep,),
            ).rowcount
            database.execute("VACUUM")
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return removed

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    @contextmanager
    def _open(self, queued_at: float = inf) -> Iterator[sqlite3.Connection]:
        """Writers that queued behind one that gave up give up too, and do not each wait in turn."""
        with self._lock:
            if queued_at < self._gave_up_at:
                raise self._busy()
            try:
                self._connection = self._connection or self._connect()
                yield self._connection
            except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
                if not _is_busy(error):
                    raise self._unavailable(error) from None
                self._gave_up_at = time.monotonic()
                raise self._busy() from None

    def _connect(self) -> sqlite3.Connection:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.file.exists():
            self.file.touch(mode=0o600)
        # Switching a new file to WAL does not wait for other processes, so that is retried.
        give_up = time.monotonic() + _BUSY_SECONDS
        while True:
            connection = sqlite3.connect(
                self.file, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            try:
                return _prepared(connection)
            except sqlite3.Error as error:
                connection.close()
                if not _is_busy(error) or time.monotonic() > give_up:
                    raise
                time.sleep(0.01)

    def _busy(self) -> WirebenchError:
        return WirebenchError(
            "history-busy", f"Another process holds {self.file}. Try again when it is done."
        )

    def _unavailable(self, error: Exception) -> WirebenchError:
        return WirebenchError(
            "history-unavailable",
            f"Cannot use {self.file}: {error}. If it is damaged, move it away to start a new one.",
        )


def _prepared(connection: sqlite3.Connection) -> sqlite3.Connection:
    connection.execute("PRAGMA synchronous = NORMAL")
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > _FORMAT:
        raise sqlite3.DatabaseError("a newer Wirebench wrote it, so upgrade")
    if version < _FORMAT:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.executescript(_SCHEMA)
    return connection


def _is_busy(error: Exception) -> bool:
    return str(getattr(error, "sqlite_errorname", "")).startswith("SQLITE_BUSY")
