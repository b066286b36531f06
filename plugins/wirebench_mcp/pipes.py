"""Takes stdin and stdout for the protocol alone."""

import asyncio
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress

from wirebench_core import limits

_CHUNK_BYTES = 64 * 1024


class Pipes:
    """The client's ends, as file descriptors."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._writing = threading.Lock()

    def write(self, data: bytes) -> None:
        """Write a whole message, however long the client takes to read it."""
        # A client that has gone away also closes the input, which ends the server.
        with self._writing, suppress(OSError):
            rest = memoryview(data)
            while rest:
                rest = rest[os.write(self._outgoing, rest) :]

    def reader(self) -> asyncio.StreamReader:
        """Start reading in a thread, which works for a pipe, a socket and a file on any system."""
        loop = asyncio.get_running_loop()
        reader = asyncio.StreamReader(limits.FILE_BYTES)

        def read_all() -> None:
            # After an interrupt, the loop may close while this still reads.
            with suppress(RuntimeError):
                with suppress(OSError):
                    while chunk := os.read(self._incoming, _CHUNK_BYTES):
                        loop.call_soon_threadsafe(reader.feed_data, chunk)
                loop.call_soon_threadsafe(reader.feed_eof)

        threading.Thread(target=read_all, daemon=True).start()
        return reader


@contextmanager
def take_over_stdio() -> Iterator[Pipes]:
    """Meanwhile a plugin, a C library or a child process prints to stderr, and reads nothing."""
    incoming, outgoing = os.dup(0), os.dup(1)
    if sys.platform != "win32":
        # A client may hand over ends that do not block, where a read or a long write would fail.
        os.set_blocking(incoming, True)
        os.set_blocking(outgoing, True)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield Pipes(incoming, outgoing)
    finally:
        sys.stdout.flush()
        os.dup2(incoming, 0)
        os.dup2(outgoing, 1)
