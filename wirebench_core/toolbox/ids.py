"""New identifiers, and the times in them."""

import os
import re
import time
from datetime import UTC, datetime, timedelta

__all__ = ["new_id", "timestamp"]

_CROCKFORD = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_ULID = re.compile(f"0[{_CROCKFORD}]{{25}}")


def new_id() -> str:
    """A ULID: 26 characters that sort by the millisecond they were made in."""
    value = time.time_ns() // 1_000_000 << 80 | int.from_bytes(os.urandom(10))
    return "".join([_CROCKFORD[value >> shift & 31] for shift in range(125, -1, -5)])


def time_of(identifier: str) -> str | None:
    """When a ULID was made, as `timestamp` writes it; None for any other text."""
    if not _ULID.fullmatch(identifier):
        return None
    digits = enumerate(reversed(identifier[:10]))
    milliseconds = sum(_CROCKFORD.index(digit) << 5 * place for place, digit in digits)
    return timestamp(datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=milliseconds))


def timestamp(moment: datetime | None = None) -> str:
    """A moment, by default now, as `2030-01-31T09:30:00.000Z`."""
    return (moment or datetime.now(UTC)).isoformat(timespec="milliseconds")[:-6] + "Z"
