"""Keeps a secret that was exported for one project from the hosts that another project names.

Each secret has a ledger in the cache folder: the projects that sent after reading it, and the
origins that it was used with. The first project is its owner. Lines are only ever appended, so
processes need no lock. Values and origins stand there as HMACs.
"""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, unquote_to_bytes

from wirebench_core.contracts.cache import cache_folder
from wirebench_core.errors import RefusedError, UsageError, WirebenchError
from wirebench_core.project.layout import DEFINITION, GOLDEN_SUFFIX, PROJECT_FILE
from wirebench_core.project.project import Project
from wirebench_core.redaction.redactor import SECRET_PREFIX
from wirebench_core.sending.recording import fingerprints_of
from wirebench_core.toolbox import files
from wirebench_core.toolbox.http import address_of
from wirebench_core.toolbox.http.reach import is_loopback

if TYPE_CHECKING:
    from wirebench_core.workbench import Workbench

__all__ = ["admit", "allow"]


class SecretHosts:
    """A script can disguise a secret, so every send counts as holding all that were read."""

    def __init__(self, used: Sequence[str]) -> None:
        self._used = used
        self._admitted: set[tuple[str, int]] = set()

    def admit(self, project: Project, origin: str) -> None:
        """The ledgers are read once for an origin, and again when a further secret is in use."""
        if not self._used or (origin, count := len(self._used)) in self._admitted:
            return
        used = set(self._used[:count])
        ledgers = {
            variable: _Ledger(value)
            for variable, value in list(os.environ.items())
            if variable.startswith(SECRET_PREFIX) and value in used
        }
        if barred := [
            name for name in sorted(ledgers) if not ledgers[name].admits(project, origin)
        ]:
            raise RefusedError(
                "secret-host",
                f"This project has read {barred[0]}, which was first used by "
                f"{ledgers[barred[0]].owner().folder} and has never gone to {origin}. Nothing was "
                "sent there. If that host may get it, run this at a terminal, with the variable "
                "set or the same --env-file: "
                f"wirebench secrets allow {origin} {' '.join(barred)}",
            )
        self._admitted.add((origin, count))


def hosts_of(once: Callable[..., SecretHosts], used: Sequence[str]) -> SecretHosts:
    return once(SecretHosts, lambda: SecretHosts(used))


def admit(bench: "Workbench", url: str) -> None:
    """Call it before something of the project's goes to an address by another way than a send."""
    hosts_of(bench.once, bench.redactor.used).admit(bench.project, address_of(url).origin)


def allow(origin: str, variable: str) -> None:
    """Let any project send the variable's present value to an origin."""
    if not (value := os.environ.get(variable)):
        raise UsageError("secret-missing", f"{variable} is not set. Set it, or pass --env-file.")
    ledger = _Ledger(value)
    try:
        ledger.add(_line_of(origin))
    except OSError as error:
        raise files.write_failed(ledger.file, error) from None


class _Owner(NamedTuple):
    id: str
    """The HMAC of the project's id, or of the name of one that has none."""
    folder: str


class _Ledger:
    def __init__(self, value: str) -> None:
        self.file = cache_folder() / "secret-hosts" / fingerprints_of([value])[0]
        self._lines: list[str] = []
        self._read()

    def admits(self, project: Project, origin: str) -> bool:
        """Also notes the use. Where that cannot be written, the send goes on."""
        own = _Owner(fingerprints_of([project.spec.id or project.name])[0], str(project.root))
        if not self.owner().id:
            with suppress(OSError):
                self.add(f"project {own.id} {quote(os.fsencode(own.folder))}")
        if is_loopback(address_of(origin).host) or _line_of(origin) in self._lines:
            return True
        owner = self.owner()
        if owner.id and (owner.id != own.id or not _stands_for(owner.folder, project, origin)):
            return False
        with suppress(OSError):
            self.add(_line_of(origin))
        return True

    def owner(self) -> _Owner:
        for line in self._lines:
            if found := re.fullmatch(r"project (\w+) (.+)", line):
                return _Owner(found[1], os.fsdecode(unquote_to_bytes(found[2])))
        return _Owner("", "")

    def add(self, line: str) -> None:
        self.file.parent.mkdir(0o700, parents=True, exist_ok=True)
        with self.file.open("ab", buffering=0) as file:
            file.write(f"\n{line}\n".encode())  # A full disk may have cut the one before.
        self._read()

    def _read(self) -> None:
        with suppress(OSError):
            self._lines = self.file.read_text("latin-1").split("\n")


def _line_of(origin: str) -> str:
    return f"origin {fingerprints_of([origin])[0]}"


def _stands_for(folder: str, project: Project, origin: str) -> bool:
    """Whether a project with the owner's id is the owner, its checkout, or the owner after a move.

    Anyone can copy an id, so a second checkout gets only the hosts that the owner's files name.
    """
    if folder == str(project.root):
        return True
    if not os.path.exists(Path(folder, PROJECT_FILE)):
        return bool(project.spec.id)
    scheme, _, host = origin.partition("://")
    named = re.compile(rf"(?i)(?:{re.escape(scheme)}://|[\s'\"]){re.escape(host)}(?![\w.:@-])")
    for path in Path(folder).rglob("*.yaml"):
        if DEFINITION not in path.relative_to(folder).parts and GOLDEN_SUFFIX not in path.name:
            with suppress(WirebenchError):
                if named.search(files.read_text(path)):
                    return True
    return False
