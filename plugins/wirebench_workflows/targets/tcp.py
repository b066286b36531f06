"""`workflows/<name>.target.yaml`: a server that speaks in lines. Only the project says where."""

import socket
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta

from wirebench_core import limits
from wirebench_core.errors import ProjectError, RefusedError, SendError
from wirebench_core.model.base import Record
from wirebench_core.model.targets import Command, Reply, Target
from wirebench_core.sending.secret_hosts import admit
from wirebench_core.toolbox.deadline import Deadline
from wirebench_core.toolbox.http import Tls, address_of, connect_error
from wirebench_core.workbench import Workbench
from wirebench_workflows.targets import lines


class TcpFile(Record, frozen=True, kw_only=True):
    kind: Literal["tcp"] = "tcp"
    description: str = ""
    address: str
    """`HOST:PORT`, with placeholders. An environment's endpoint of the same name replaces it."""
    tls: bool = False
    greeting: bool = True
    """The server speaks first."""
    newline: Literal["crlf", "lf"] = "crlf"
    timeout_ms: Annotated[int, Meta(ge=1)] = limits.TIMEOUT_MS
    commands: tuple[str, ...] = ()
    safe: tuple[str, ...] = ()
    """Verbs that change nothing."""
    secret: tuple[str, ...] = ("AUTH", "LOGIN", "PASS")
    """Verbs whose argument is a credential."""
    listings: tuple[str, ...] = ()
    """Verbs whose successful reply runs on to a line with one dot."""


def target_in(bench: Workbench, path: Path) -> Target:
    name, spec = path.name.removesuffix(".target.yaml"), bench.project.reader.read(path, TcpFile)
    return Target(
        name=name,
        description=spec.description or "Lines over TCP.",
        connect=lambda environment: _Connection(
            bench, *_address(bench, name, spec, environment), spec
        ),
        read=partial(lines.read_command, {verb.upper() for verb in spec.secret}),
        commands=spec.commands,
        safe=frozenset(spec.safe),
    )


def _address(bench: Workbench, name: str, spec: TcpFile, wanted: str | None) -> tuple[str, int]:
    environment = bench.pipeline.environment(wanted)
    written = (environment and environment.spec.endpoints.get(name)) or spec.address
    address = bench.pipeline.expand(written, environment)
    with suppress(ValueError, RefusedError):
        parts = urlsplit(address if "//" in address else f"//{address}")
        if parts.hostname and parts.port:
            return address_of(f"tcp://{parts.netloc}").host, parts.port
    raise ProjectError("no-endpoint", f"The address of '{name}' is '{address}'. Write HOST:PORT.")


class _Connection:
    def __init__(self, bench: Workbench, host: str, port: int, spec: TcpFile) -> None:
        self._spec, self._place = spec, f"{host}:{port}"
        self._admit = partial(admit, bench, f"tcp://{f'[{host}]' if ':' in host else host}:{port}")
        self._admit()
        deadline = Deadline(spec.timeout_ms)
        try:
            self._socket = socket.create_connection((host, port), deadline.remaining())
            if spec.tls:
                self._socket = Tls().context().wrap_socket(self._socket, server_hostname=host)
        except OSError as error:
            raise connect_error(error, deadline, self._place) from None
        self._incoming = self._socket.makefile("rb")
        if spec.greeting and (problem := self._bad_greeting()):
            self.close()
            raise SendError(
                "connection-failed",
                f"{self._place} gave no greeting ({problem}). If it waits for the client to speak, "
                "set 'greeting: false'.",
                delivered=False,
            )

    def send(self, command: Command) -> Reply:
        self._admit()  # A secret may have been read since the connection was made.
        newline = "\r\n" if self._spec.newline == "crlf" else "\n"
        content = "".join(line + newline for line in lines.lines_of(command)).encode()
        return self._exchange(content, listing=command.operation in self._spec.listings)

    def close(self) -> None:
        with suppress(OSError):  # This ends a read that is under way, and leaves TLS in place.
            socket.socket.shutdown(self._socket, socket.SHUT_RDWR)
        self._incoming.close()
        self._socket.close()

    def _bad_greeting(self) -> str | None:
        try:
            greeting = self._exchange(b"", listing=False)
        except SendError as error:
            return str(error)
        return None if greeting.ok else greeting.body["text"]

    def _exchange(self, content: bytes, *, listing: bool) -> Reply:
        deadline = Deadline(self._spec.timeout_ms)
        try:
            self._socket.settimeout(deadline.remaining())
            with deadline.watched(self.close):
                self._socket.sendall(content)
                return lines.next_reply(self._lines(), listing=listing)
        except (OSError, ValueError) as error:
            self.close()  # A late reply would be taken for the next command's.
            if deadline.over:
                raise deadline.error() from None
            lost = f"The connection to {self._place} is lost: {error}. Start again."
            raise SendError("connection-failed", lost) from None

    def _lines(self) -> Iterator[str]:
        """The lines that come in, as far as one reply may go."""
        room = limits.MESSAGE_BYTES
        while (line := self._incoming.readline(room)).endswith(b"\n"):
            room -= len(line)
            yield line[:-1].removesuffix(b"\r").decode(errors="replace")
        if len(line) < room:
            raise ConnectionError("the server closed it")
        self.close()
        size = limits.MESSAGE_BYTES // limits.MIB
        raise SendError("response-too-large", f"A reply from {self._place} is over {size} MiB.")
