"""The one rule on the files that an agent may read or write by naming their path."""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from wirebench_core.errors import RefusedError, UsageError

_PROJECT_SUFFIXES = (".yaml", ".yml", ".py")


class FileAccess(Struct, frozen=True):
    project: Path | None
    history: Path
    added: tuple[Path, ...]
    """The real paths of the folders that `--files` names."""

    def require(self, path: Path) -> Path:
        """Return `path`, unless it leads where an agent may not read. Links are followed."""
        real = _real(path)
        if _is_in(self.history, real):
            raise RefusedError(
                "invalid-input", f"{path} is in the History folder. Read History by an entry's id."
            )
        if not any(_is_visible(real, folder) for folder in self._folders()):
            raise RefusedError(
                "file-not-allowed",
                f"{path} is hidden, or outside the folders that an agent may read. Put the file in "
                "the project, or restart the server with --files and the file's folder.",
            )
        return path

    def require_writable(self, path: Path, containers: Iterable[Path]) -> Path:
        """Only `--files` opens a folder to writing, and never the files that steer a send."""
        real = _real(path)
        if not any(_is_visible(real, folder) for folder in self.added):
            raise RefusedError(
                "file-not-allowed",
                f"{path} is hidden, or outside the folders that the server's --files opens to "
                f"writing: {', '.join(map(str, self.added)) or 'none yet'}.",
            )
        is_in_project = self.project and _is_in(self.project, real)
        if (is_in_project and real.suffix.lower() in _PROJECT_SUFFIXES) or any(
            _is_in(folder, real) for folder in containers
        ):
            raise RefusedError(
                "file-not-allowed", f"{path} would become a part of the project. Name another file."
            )
        return self.require(path)

    def _folders(self) -> list[Path]:
        """Clients often start a server in the home folder or the root, which must not open them."""
        home = Path(os.path.realpath(os.path.expanduser("~")))
        defaults = [Path(os.path.realpath(folder)) for folder in (self.project, ".") if folder]
        narrow = [
            folder for folder in defaults if folder.parents and not home.is_relative_to(folder)
        ]
        return [*narrow, *self.added]


def _real(path: Path) -> Path:
    try:
        return Path(os.path.realpath(path))
    except ValueError:
        raise UsageError("file-not-found", "A path cannot hold a null byte.") from None


def _is_visible(real: Path, folder: Path) -> bool:
    """Whether the path is in the folder, with no hidden name on the way from there."""
    return real.is_relative_to(folder) and not any(
        name.startswith(".") for name in real.relative_to(folder).parts
    )


def _is_in(folder: Path, real: Path) -> bool:
    """Whether the file is in the folder, or is a hard link to one that is."""
    try:
        if any(parent.samefile(folder) for parent in real.parents if parent.exists()):
            return True
        is_linked = real.is_file() and real.stat().st_nlink > 1
        return is_linked and any(real.samefile(file) for file in folder.rglob("*"))
    except OSError:
        return False
