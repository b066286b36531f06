"""New identifiers."""

import os
import time
from datetime import datetime
from functools import lru_cache

_CROCKFORD = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_PAIRS = [first + second for first in _CROCKFORD for second in _CROCKFORD]


def new_id() -> str:
    """A ULID: 26 characters that sort by the millisecond they were made in."""
    value = time.time_ns() // 1_000_000 << 80 | int.from_bytes(os.urandom(10))
    return "".join([_PAIRS[value >> shift & 1023] for shift in range(120, -1, -10)])


def timestamp(moment: datetime | None = None) -> str:
    """A moment, by default now, as `2030-01-31T09:30:00.000Z`."""
    if moment:
        return moment.isoformat(timespec="milliseconds")[:-6] + "Z"
    second, millisecond = divmod(time.time_ns() // 1_000_000, 1000)
    return f"{_to_the_second(second)}.{millisecond:03}Z"


@lru_cache(maxsize=1)
def _to_the_second(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))
