"""Reading files within a limit, and writing them so that each is either old or new."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from wirebench_core import limits
from wirebench_core.errors import ProjectError, UsageError, WirebenchError
from wirebench_core.toolbox import media

__all__ = [
    "decode",
    "inside",
    "local_path",
    "read_bytes",
    "read_text",
    "typed_path",
    "write_atomically",
    "write_failed",
]


def typed_path(text: Path | str) -> Path:
    """With `~` expanded. `Path.expanduser` raises an error for a name such as `~old`."""
    return Path(os.path.expanduser(text))


def local_path(url: str) -> Path:
    """The path of a `file:` URL. One with a host is a network path."""
    from urllib.request import url2pathname

    _, host, path, _, _ = urlsplit(url)
    if host.lower() in ("", "localhost"):
        return Path(url2pathname(path))
    return Path(f"//{host}{unquote(path)}")


def read_bytes(path: Path | str, limit: int = limits.FILE_BYTES) -> bytes:
    """Read a regular file. A pipe or a device would never end, so it is refused unopened."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise UsageError("file-unreadable", f"{path} is not a regular file. Name a file.")
        if status.st_size > limit:
            raise UsageError(
                "too-large", f"{path} is over {limit // limits.MIB} MiB. Use a smaller file."
            )
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise UsageError("file-not-found", f"There is no file {path}. Check the path.") from None
    except OSError as error:
        raise UsageError("file-unreadable", f"Cannot read {path}: {error.strerror}.") from None


def decode(content: bytes, name: object) -> str:
    """The text of a user's file, or a refusal that names the file."""
    text = media.text_of(content)
    if text is None:
        raise UsageError("file-unreadable", f"{name} is not UTF-8 text. Save it as UTF-8.")
    return text


def read_text(path: Path | str, limit: int = limits.FILE_BYTES) -> str:
    return decode(read_bytes(path, limit), path)


def write_atomically(path: Path, content: bytes, *, durable: bool = True) -> None:
    """Replace a file in one step. A link at `path` is replaced, never followed.

    Only a file that can be rebuilt should skip the wait for the disk.
    """
    scratch = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(scratch, "xb") as file:
            _take_permissions(path, scratch)
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(scratch, path)
    except OSError as error:
        raise write_failed(path, error) from None
    finally:
        if os.path.lexists(scratch):
            scratch.unlink()


def _take_permissions(old: Path, new: Path) -> None:
    """A file that only its owner could read stays so."""
    with suppress(OSError):
        if stat.S_ISREG(mode := old.lstat().st_mode):
            new.chmod(stat.S_IMODE(mode) | stat.S_IWUSR)


def write_failed(path: Path, error: OSError) -> WirebenchError:
    return WirebenchError(
        "write-failed",
        f"Cannot write {path}: {error.strerror or error}. Nothing was changed; "
        "check the free space and the permissions, then try again.",
    )


def inside(root: Path, path: Path) -> Path:
    """Return `path`, unless it leaves `root` (already resolved) by `..` or through a link."""
    if not Path(os.path.realpath(path)).is_relative_to(root):
        raise ProjectError(
            "outside-project",
            f"{path} leads outside the project. Put the file itself in the project folder.",
        )
    return path
