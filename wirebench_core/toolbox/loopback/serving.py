"""Runs an ASGI application on 127.0.0.1. uvicorn is imported only when one is served."""

import logging
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from starlette.types import ASGIApp

from wirebench_core.errors import UsageError, WirebenchError

if TYPE_CHECKING:
    import uvicorn

_ADDRESS = "127.0.0.1"
_BACKLOG = 2048
_SHUTDOWN_SECONDS = 1


def listen(port: int = 0, host: str = _ADDRESS) -> socket.socket:
    """Take a port, or with 0 any free one. From here on, clients wait to be served."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, OverflowError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        place, choice = ("", "port") if host == _ADDRESS else (f" of {host}", "port or host")
        raise UsageError(
            "port-unavailable",
            f"Cannot listen on port {port}{place}: {reason}. Choose another {choice}.",
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def url_of(listener: socket.socket) -> str:
    """For a server on every address, the URL by which this machine reaches it."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": _ADDRESS, "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve(app: ASGIApp, listener: socket.socket, *, lifespan: bool = False) -> None:
    """Serve until the process is interrupted, which then raises `KeyboardInterrupt`."""
    with listener:
        _server(app, lifespan).run([listener])


@contextmanager
def running(
    app: ASGIApp, port: int = 0, *, lifespan: bool = False, host: str = _ADDRESS
) -> Iterator[str]:
    """Serve in a thread for as long as the block runs, and give the server's URL."""
    server = _server(app, lifespan)
    with listen(port, host) as listener:
        url = url_of(listener)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            while not server.started:
                if not thread.is_alive():
                    raise WirebenchError("server-failed", f"The server at {url} did not start.")
                time.sleep(0.002)
            yield url
        finally:
            server.should_exit = True
            thread.join()


def _server(app: ASGIApp, lifespan: bool) -> "uvicorn.Server":
    import uvicorn

    logging.getLogger("uvicorn.error").addFilter(_is_not_of_the_shutdown)
    config = uvicorn.Config(
        app,
        interface="asgi3",
        http="httptools",
        ws="none",
        lifespan="on" if lifespan else "off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        backlog=_BACKLOG,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)


def _is_not_of_the_shutdown(record: logging.LogRecord) -> bool:
    """uvicorn cancels the requests that outlast its shutdown, and logs each as a crash."""
    from asyncio import CancelledError

    return not (record.exc_info and isinstance(record.exc_info[1], CancelledError))
