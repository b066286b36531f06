"""Takes stdin and stdout for the protocol alone."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import BinaryIO, NamedTuple


class Pipes(NamedTuple):
    incoming: BinaryIO
    outgoing: BinaryIO


@contextmanager
def claim() -> Iterator[Pipes]:
    """Meanwhile a plugin, a C library or a child process prints to stderr, and reads nothing."""
    incoming, outgoing = os.dup(0), os.dup(1)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    # What a plugin printed while it was imported may still be in the buffer.
    sys.stdout.flush()
    try:
        with redirect_stdout(sys.stderr):
            # They stay open, because a thread may still be waiting to read.
            yield Pipes(
                os.fdopen(incoming, "rb", closefd=False), os.fdopen(outgoing, "wb", closefd=False)
            )
    finally:
        sys.stdout.flush()
        os.dup2(incoming, 0)
        os.dup2(outgoing, 1)
