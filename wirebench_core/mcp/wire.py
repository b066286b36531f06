"""Takes stdin and stdout for the protocol alone."""

import asyncio
import os
import stat
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import NamedTuple

from wirebench_core import limits

_CHUNK_BYTES = 64 * 1024


class Pipes(NamedTuple):
    """The client's ends, as file descriptors."""

    incoming: int
    outgoing: int

    def write(self, data: bytes) -> None:
        # A client that has gone away also closes the input, which ends the server.
        with suppress(OSError):
            rest = memoryview(data)
            while rest:
                rest = rest[os.write(self.outgoing, rest) :]

    def reader(self) -> asyncio.StreamReader:
        """Start reading. It takes a thread where the loop cannot watch the input itself."""
        loop = asyncio.get_running_loop()
        reader = asyncio.StreamReader(limits.FILE_BYTES)

        def read_what_is_ready() -> None:
            if chunk := self._chunk():
                reader.feed_data(chunk)
            else:
                loop.remove_reader(self.incoming)
                reader.feed_eof()

        def read_all() -> None:
            # After an interrupt, the loop may close while this still reads.
            with suppress(RuntimeError):
                while chunk := self._chunk():
                    loop.call_soon_threadsafe(reader.feed_data, chunk)
                loop.call_soon_threadsafe(reader.feed_eof)

        kind = stat.S_IFMT(os.fstat(self.incoming).st_mode)
        if sys.platform != "win32" and kind in (stat.S_IFIFO, stat.S_IFSOCK):
            loop.add_reader(self.incoming, read_what_is_ready)
            # uvloop has just undone this, and one socket may be both the input and the output.
            os.set_blocking(self.incoming, True)
        else:
            threading.Thread(target=read_all, daemon=True).start()
        return reader

    def _chunk(self) -> bytes:
        with suppress(OSError):
            return os.read(self.incoming, _CHUNK_BYTES)
        return b""


@contextmanager
def claim() -> Iterator[Pipes]:
    """Meanwhile a plugin, a C library or a child process prints to stderr, and reads nothing."""
    incoming, outgoing = os.dup(0), os.dup(1)
    if sys.platform != "win32":
        # A client may hand over an end that does not block, where a long answer would be cut.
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
