"""Which journal a History file uses.

The write-ahead log is quick, but needs memory that all writers share. A network drive has none.
"""

from pathlib import Path
from sqlite3 import Connection

_NETWORK_SYSTEMS = (
    *("nfs", "cifs", "smb", "afp", "afs", "webdav", "davfs", "9p", "virtiofs", "vboxsf", "drvfs"),
    *("ceph", "lustre", "gpfs", "beegfs", "fuse.", "macfuse", "osxfuse"),
)


def choose(database: Connection, file: Path) -> None:
    """The choice stays with the file."""
    database.execute(f"PRAGMA journal_mode = {'DELETE' if _is_remote(file.resolve()) else 'WAL'}")


def lacks_shared_memory(error: Exception) -> bool:
    name = str(getattr(error, "sqlite_errorname", ""))
    return name.startswith(("SQLITE_IOERR_SHM", "SQLITE_IOERR_MMAP", "SQLITE_PROTOCOL"))


def leave_the_log(database: Connection) -> None:
    """For a file that was moved to such a drive. Holding it alone takes no shared memory."""
    database.execute("PRAGMA locking_mode = EXCLUSIVE")
    database.execute("PRAGMA journal_mode = DELETE")
    database.execute("PRAGMA locking_mode = NORMAL")


def _is_remote(file: Path) -> bool:
    import psutil

    mounts = [
        each for each in psutil.disk_partitions(all=True) if file.is_relative_to(each.mountpoint)
    ]
    if not mounts:
        return bool(file.drive)  # A network path of Windows.
    mount = max(reversed(mounts), key=lambda each: len(each.mountpoint))
    return mount.fstype.lower().startswith(_NETWORK_SYSTEMS) or "remote" in mount.opts.split(",")
