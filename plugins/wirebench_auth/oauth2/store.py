"""Tokens that outlive a process. They are kept outside any project, for their owner alone."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from wirebench_core.errors import RefusedError
from wirebench_core.model.send import Send
from wirebench_core.toolbox import files
from wirebench_core.toolbox.deadline import pause

_POLL_SECONDS = 0.02


class Kept(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    access: str = ""
    refresh: str | None = None
    due: float | None = None
    """When to renew the access token, by the clock."""
    token_url: str = ""
    """Where it came from, and the one place to which the refresh token goes."""
    origins: tuple[str, ...] = ()
    """The services that the person signed in for."""


class Slot:
    """The file of one identity. A project that differs in any part of it gets another file."""

    def __init__(self, send: Send, *identity: object) -> None:
        self._send = send
        name = hashlib.sha256(msgspec.json.encode(identity)).hexdigest()
        # An agent may never read a hidden file, whichever folders it is given.
        self._path = _folder() / f".{name}.json"

    def read(self) -> Kept | None:
        try:
            kept = msgspec.json.decode(self._path.read_bytes(), type=Kept)
        except (OSError, msgspec.DecodeError):
            return None
        for token in filter(None, (kept.access, kept.refresh)):
            self._send.conceal(token)
        return kept

    def write(self, kept: Kept) -> None:
        """Call it under the lock."""
        try:
            # The new file takes the old one's permissions before it holds anything.
            self._path.touch(0o600)
            self._path.chmod(0o600)
        except OSError as error:
            raise files.write_failed(self._path, error) from None
        files.write_atomically(self._path, msgspec.json.encode(kept))

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """A refresh token may be good for one use, so only one process renews at a time."""
        from filelock import FileLock, Timeout

        folder = self._path.parent
        if folder.resolve().is_relative_to(self._send.project_folder.resolve()):
            raise RefusedError(
                "login-folder-unsafe",
                f"Tokens would be kept in {folder}, inside the project. Set WIREBENCH_LOGIN_DIR "
                "to a folder outside it.",
            )
        lock = FileLock(self._path.with_suffix(".lock"), blocking=False, mode=0o600)
        while not lock.is_locked:
            try:
                folder.mkdir(0o700, parents=True, exist_ok=True)
                lock.acquire()
            except Timeout:
                if self._send.deadline.over:
                    raise self._send.deadline.error(delivered=False) from None
                pause(_POLL_SECONDS)
            except OSError as error:
                raise files.write_failed(folder, error) from None
        try:
            yield
        finally:
            lock.release()


def _folder() -> Path:
    if named := os.environ.get("WIREBENCH_LOGIN_DIR"):
        return files.typed_path(named)
    import platformdirs

    return platformdirs.user_data_path("wirebench", appauthor=False) / "logins"
