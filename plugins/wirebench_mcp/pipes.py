"""Takes stdin and stdout for the protocol alone."""

import asyncio
import os
import stat
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress

from wirebench_core import limits

_CHUNK_BYTES = 64 * 1024


class Pipes:
    """The client's ends, as file descriptors. Threads wait on them, which works for any file."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._writing = threading.Lock()

    async def write(self, data: bytes) -> None:
        """Write a whole message. A client that has stopped reading cannot block an interrupt."""
        from anyio import to_thread

        await to_thread.run_sync(self._write_all, data, abandon_on_cancel=True)

    def reader(self) -> asyncio.StreamReader:
        loop = asyncio.get_running_loop()
        reader = asyncio.StreamReader(limits.FILE_BYTES)

        def read_all() -> None:
            # After an interrupt, the loop may close while this still reads.
            with suppress(RuntimeError):
                while chunk := self._read():
                    loop.call_soon_threadsafe(reader.feed_data, chunk)
                loop.call_soon_threadsafe(reader.feed_eof)

        threading.Thread(target=read_all, daemon=True).start()
        return reader

    def _read(self) -> bytes | None:
        """Empty at the end of the input; None if an end that does not block has nothing yet."""
        try:
            return os.read(self._incoming, _CHUNK_BYTES)
        except BlockingIOError:
            return None
        except OSError:
            return b""

    def _write_all(self, data: bytes) -> None:
        # A client that has gone away also closes the input, which ends the server.
        with self._writing, suppress(OSError):
            rest = memoryview(data)
            while rest:
                rest = rest[os.write(self._outgoing, rest) :]


class PolledPipes(Pipes):
    """Ends that do not block, on which the event loop itself waits.

    asyncio's own pipe transport would close a socket whose other end has shut down its writing.
    """

    def __init__(self, incoming: int, outgoing: int) -> None:
        super().__init__(incoming, outgoing)
        self._unwritten = bytearray()
        self._drained = asyncio.Event()
        self._drained.set()

    async def write(self, data: bytes) -> None:
        self._unwritten += data
        self._flush()
        await self._drained.wait()

    def reader(self) -> asyncio.StreamReader:
        loop = asyncio.get_running_loop()
        reader = asyncio.StreamReader(limits.FILE_BYTES)

        def read_some() -> None:
            if chunk := self._read():
                reader.feed_data(chunk)
            elif chunk is not None:
                loop.remove_reader(self._incoming)
                reader.feed_eof()

        loop.add_reader(self._incoming, read_some)
        return reader

    def _flush(self) -> None:
        try:
            del self._unwritten[: os.write(self._outgoing, self._unwritten)]
        except BlockingIOError:
            pass
        except OSError:
            self._unwritten.clear()
        if self._unwritten:
            self._drained.clear()
            asyncio.get_running_loop().add_writer(self._outgoing, self._flush)
        elif not self._drained.is_set():
            self._drained.set()
            asyncio.get_running_loop().remove_writer(self._outgoing)


@contextmanager
def take_over_stdio() -> Iterator[Pipes]:
    """Meanwhile a plugin, a C library or a child process prints to stderr, and reads nothing."""
    incoming, outgoing = os.dup(0), os.dup(1)
    is_polled = _can_poll(incoming) and _can_poll(outgoing)
    _set_blocking(incoming, outgoing, blocks=not is_polled)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield (PolledPipes if is_polled else Pipes)(incoming, outgoing)
    finally:
        sys.stdout.flush()
        _set_blocking(incoming, outgoing, blocks=True)
        os.dup2(incoming, 0)
        os.dup2(outgoing, 1)


def _can_poll(end: int) -> bool:
    """A pipe or a socket, unless stderr shares it: what is printed there must be able to wait."""
    mode = os.fstat(end).st_mode
    is_stream = stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)
    return sys.platform != "win32" and is_stream and not os.path.sameopenfile(end, 2)


def _set_blocking(*ends: int, blocks: bool) -> None:
    """A client may hand over ends of either sort."""
    if sys.platform != "win32":
        for end in ends:
            os.set_blocking(end, blocks)
