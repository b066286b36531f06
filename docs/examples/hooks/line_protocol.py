"""A whole protocol that is not HTTP: it sends a line over TCP, and reads `OK ...` or `ERR ...`.

It has no contracts, so users write its files: `{kind: lines, url: "tcp://localhost:7000"}` in
`api.yaml`, and `line: GET colour` in a request.
"""

import socket
import time
from urllib.parse import urlsplit

from wirebench_core.errors import RefusedError, SendError
from wirebench_core.hookspecs import hookimpl
from wirebench_core.model.exchange import Exchange, Message
from wirebench_core.model.files import ContainerFile, Protocol, RequestFile


class ApiFile(ContainerFile, frozen=True, kw_only=True):
    url: str = ""


class LineFile(RequestFile, frozen=True, kw_only=True):
    line: str


@hookimpl
def wirebench_protocol():
    return Protocol(kind="lines", container_file=ApiFile, request_file=LineFile, api_version=1)


@hookimpl
def wirebench_send(send):
    url = send.setting(send.endpoint or send.request.container.spec.url, "url")
    line = send.body or send.expand(send.request.spec.line)
    if "\n" in line:  # A placeholder's value must not add a command.
        raise RefusedError("invalid-input", "A request is one line. Remove the line break.")
    credentials = send.aim(url)
    if credentials.query or credentials.handshake:
        raise RefusedError("unsupported-feature", "Use an auth that sets a header, such as bearer.")
    logins = [f"AUTH {value}" for _, value in credentials.headers]
    request = "\n".join([*logins, line, ""]).encode()
    started = time.perf_counter()
    reply = _converse(send, url, request)
    ok = reply.startswith(b"OK")
    return Exchange(
        method=line.partition(" ")[0],
        url=url,
        request=Message(request),
        response=Message(reply),
        status=0 if ok else 1,
        status_text="OK" if ok else "ERR",
        duration_ms=(time.perf_counter() - started) * 1000,
        ok=ok,
        broken=not ok,
    )


def _converse(send, url, request):
    from wirebench_core.toolbox.http import connect_error

    server, deadline = urlsplit(url), send.deadline
    try:
        connection = socket.create_connection((server.hostname, server.port), deadline.remaining())
    except OSError as error:
        raise connect_error(error, deadline, url) from None
    with connection, deadline.watched(lambda: connection.shutdown(socket.SHUT_RDWR)):
        try:
            connection.sendall(request)
            reply = connection.makefile("rb").readline(send.max_bytes)
        except OSError:
            reply = b""
    if reply.endswith(b"\n"):
        return reply
    if deadline.over:
        raise deadline.error()
    raise SendError("invalid-response", f"{url} sent no whole line. Check the service's log.")
