"""The SQLite file. Many processes may write to it at once."""

import hashlib
import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from math import inf
from pathlib import Path

import msgspec

from wirebench_core import limits
from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.history import journal, tables
from wirebench_core.model.request import Request
from wirebench_core.model.shown import Entry, Summary

LARGE_BYTES = 256 * limits.MIB

_BUSY_SECONDS = 3.0
_SENDS_BETWEEN_SIZE_CHECKS = 1000


class Filter(msgspec.Struct, frozen=True, kw_only=True):
    """Which entries to list. Each field that is set must hold."""

    item: str = ""
    """Part of the item, in any case."""
    url: str = ""
    statuses: range | None = None
    failed: bool = False
    origin: str = ""
    operation: tuple[str, str] | None = None
    """A container's slug and the operation's key."""

    def as_sql(self) -> tuple[str, list[object]]:
        statuses = self.statuses and (self.statuses[0], self.statuses[-1])
        tests = {
            "instr(folded_item, ?)": self.item and [self.item.casefold()],
            "instr(folded_url, ?)": self.url and [self.url.casefold()],
            "status BETWEEN ? AND ?": statuses,
            "ok = ?": self.failed and [False],
            "origin = ?": self.origin and [self.origin],
            "container = ? AND operation = ?": self.operation,
        }
        wanted = {test: values for test, values in tests.items() if values}
        return " AND ".join(wanted) or "1", [each for values in wanted.values() for each in values]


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
        self._added = 0

    def add(self, entry: Entry) -> str | None:
        """Keep an entry. Now and then, it returns `size_note`."""
        with self._open(queued_at=time.monotonic()) as database, database:
            database.execute("BEGIN IMMEDIATE")
            tables.insert(database, entry)
            self._added += 1
            return self.size_note() if self._added % _SENDS_BETWEEN_SIZE_CHECKS == 1 else None

    def size_note(self) -> str | None:
        """What to tell the user once the file has grown large."""
        if (size := self.file.stat().st_size) <= LARGE_BYTES:
            return None
        return f"History is {size // limits.MIB:,} MiB. Trim it with 'wirebench history prune'."

    def get(self, entry_id: str) -> Entry:
        with self._open() as database:
            if entry := tables.select(database, entry_id):
                return entry
        raise UsageError(
            "history-entry-not-found",
            f"History has no entry '{entry_id}'. Find its id with 'history list'.",
        )

    def newest(self, wanted: Filter, limit: int, offset: int = 0) -> tuple[list[Summary], int]:
        """A page of the entries that pass a filter, newest first, and how many do in all."""
        test, values = wanted.as_sql()
        with self._open() as database:
            (total,) = database.execute(
                f"SELECT count(*) FROM sends WHERE {test}", values
            ).fetchone()
            rows = database.execute(
                f"SELECT entry FROM sends WHERE {test} ORDER BY position DESC LIMIT ? OFFSET ?",
                (*values, limit, offset),
            )
            return [tables.summary_of(entry) for (entry,) in rows], total

    def newest_of(self, request: Request, root: Path) -> Entry | None:
        """A saved request's newest entry. Two may share an item path, so its file must match."""
        with self._open() as database:
            ids = database.execute(
                "SELECT id FROM sends WHERE folded_item = ? ORDER BY position DESC",
                (request.path.casefold(),),
            ).fetchall()
        entries = (self.get(found) for (found,) in ids)
        own = (entry for entry in entries if root / (entry.unexpanded.file or "") == request.file)
        return next(own, None)

    def revision(self) -> int:
        """A number that changes when any process adds an entry, or prunes some."""
        ends = "(SELECT min(position) FROM sends) + (SELECT max(position) FROM sends)"
        with self._open() as database:
            return database.execute(f"SELECT {ends}").fetchone()[0] or 0

    def prune(self, keep: int) -> int:
        """Delete all but the newest entries, and return how many went."""
        with self._open() as database:
            removed = database.execute(
                "DELETE FROM sends WHERE position NOT IN "
                "(SELECT position FROM sends ORDER BY position DESC LIMIT ?)",
                (keep,),
            ).rowcount
            tables.delete_unused_parts(database)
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
            except (sqlite3.Error, OSError, msgspec.DecodeError, zlib.error) as error:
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
        choose = partial(journal.choose, file=self.file)
        can_share_memory = True
        while True:
            connection = sqlite3.connect(
                self.file, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            try:
                if not can_share_memory:
                    journal.leave_the_log(connection)
                tables.prepare(connection, choose if can_share_memory else journal.leave_the_log)
                return connection
            except sqlite3.Error as error:
                connection.close()
                if can_share_memory and journal.lacks_shared_memory(error):
                    can_share_memory = False
                elif not _is_busy(error) or time.monotonic() > give_up:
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


def _is_busy(error: Exception) -> bool:
    return str(getattr(error, "sqlite_errorname", "")).startswith("SQLITE_BUSY")
