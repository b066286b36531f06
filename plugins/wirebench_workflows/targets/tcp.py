"""A connection to a server that speaks in lines. Only the project says where it is."""

import re
import socket
from functools import partial
from urllib.parse import urlsplit

from wirebench_core import limits
from wirebench_core.errors import ProjectError, RefusedError, SendError
from wirebench_core.model.targets import Command, Reply, Target
from wirebench_core.toolbox.deadline import Deadline
from wirebench_core.toolbox.http import Tls, address_of, connect_error
from wirebench_core.workbench import Workbench
from wirebench_workflows.targets import lines
from wirebench_workflows.targets.tcp_file import TcpFile

_CONTINUED = re.compile(r"([0-9]{3})-")
_WAKE_SECONDS = 0.2
"""How often a wait looks whether its call was cancelled."""


def tcp_target(bench: Workbench, name: str, spec: TcpFile) -> Target:
    return Target(
        name=name,
        description=spec.description or "Lines over TCP.",
        connect=lambda environment: _Connection(*_address(bench, name, spec, environment), spec),
        read=partial(lines.read_command, {verb.upper() for verb in spec.secret}),
        commands=spec.commands,
        safe=frozenset(spec.safe),
    )


def _address(bench: Workbench, name: str, spec: TcpFile, wanted: str | None) -> tuple[str, int]:
    environment = bench.pipeline.environment(wanted)
    written = (environment and environment.spec.endpoints.get(name)) or spec.address
    address = bench.pipeline.expand(written, environment)
    try:
        parts = urlsplit(address if "//" in address else f"//{address}")
        if parts.hostname and parts.port:
            return address_of(f"tcp://{parts.netloc}").host, parts.port
    except (ValueError, RefusedError):
        pass
    raise ProjectError("no-endpoint", f"The address of '{name}' is '{address}'. Write HOST:PORT.")


class _Connection:
    def __init__(self, host: str, port: int, spec: TcpFile) -> None:
        self._spec = spec
        self._place = f"{host}:{port}"
        self._buffer = bytearray()
        deadline = Deadline(spec.timeout_ms)
        try:
            self._socket = socket.create_connection((host, port), deadline.remaining())
            if spec.tls:
                self._socket = Tls().context().wrap_socket(self._socket, server_hostname=host)
        except OSError as error:
            raise connect_error(error, deadline, self._place) from None
        if spec.greeting:
            self._await_greeting(deadline)

    def send(self, command: Command) -> Reply:
        newline = "\r\n" if self._spec.newline == "crlf" else "\n"
        content = "".join(line + newline for line in lines.lines_of(command)).encode()
        deadline = Deadline(self._spec.timeout_ms)
        try:
            self._socket.settimeout(deadline.remaining())
            self._socket.sendall(content)
            return self._reply(deadline, listing=command.operation in self._spec.listings)
        except (OSError, SendError) as error:
            # A late reply would be taken for the next command's.
            self.close()
            raise error if isinstance(error, SendError) else self._lost(error) from None

    def close(self) -> None:
        self._socket.close()

    def _await_greeting(self, deadline: Deadline) -> None:
        try:
            greeting = self._reply(deadline, listing=False)
            problem = None if greeting.ok else greeting.body["text"]
        except (OSError, SendError) as error:
            problem = str(error)
        if problem:
            self.close()
            raise SendError(
                "connection-failed",
                f"{self._place} gave no greeting ({problem}). If it waits for the client to speak, "
                "set 'greeting: false'.",
                delivered=False,
            )

    def _reply(self, deadline: Deadline, *, listing: bool) -> Reply:
        read = [self._line(deadline, limits.MESSAGE_BYTES)]
        continued = _CONTINUED.match(read[0])
        if continued or (listing and lines.read_reply(read).ok):
            last = re.compile(rf"{continued[1]}( .*)?" if continued else r"\.")
            room = limits.MESSAGE_BYTES
            while not last.fullmatch(read[-1]):
                room -= len(read[-1]) + 1
                read.append(self._line(deadline, room))
        if len(read) > 1 and not continued:
            read = [read[0], *(line.removeprefix(".") for line in read[1:-1])]
        return lines.read_reply(read)

    def _line(self, deadline: Deadline, room: int) -> str:
        searched = 0
        while (end := self._buffer.find(b"\n", searched)) < 0 and len(self._buffer) <= room:
            searched = len(self._buffer)
            self._socket.settimeout(min(deadline.remaining(), _WAKE_SECONDS))
            try:
                chunk = self._socket.recv(65536)
            except TimeoutError:
                continue
            if not chunk:
                raise self._lost("the server closed it")
            self._buffer += chunk
        if not 0 <= end <= room:
            raise SendError(
                "response-too-large",
                f"A reply from {self._place} is over {limits.MESSAGE_BYTES // limits.MIB} MiB.",
            )
        line = self._buffer[:end].removesuffix(b"\r").decode(errors="replace")
        del self._buffer[: end + 1]
        return line

    def _lost(self, cause: object) -> SendError:
        return SendError(
            "connection-failed", f"The connection to {self._place} is lost: {cause}. Start again."
        )
