"""Tells whether two masked values are equal, without keeping either.

A fingerprint is an HMAC under a random key that is kept apart from History. So a copy of History
does not let anyone test guesses at a password.
"""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec import structs

from wirebench_core.model.findings import Change
from wirebench_core.model.shown import MASK
from wirebench_core.redaction.spans import ANY_MASK

__all__ = ["put_fingerprints_in", "without_fingerprints"]

_KEY_BYTES = 32
_KEY_ID = 4
"""A fingerprint starts with this many digits that name its key."""

_STAND_IN = re.compile(r"redacted-[0-9a-f]{20}")


def of(values: Iterable[str], key_file: Path) -> tuple[str, ...]:
    import hmac

    key = _key(key_file)

    def digest(text: str) -> str:
        return hmac.digest(key, text.encode(errors="surrogatepass"), "sha256").hex()[:16]

    key_id = digest("")[:_KEY_ID]
    return tuple(key_id + digest(value) for value in values)


def put_fingerprints_in(
    texts: Sequence[str], fingerprints: Sequence[Sequence[str]]
) -> list[str] | None:
    """The texts with a stand-in for each mask, or None if their masks cannot be compared."""
    keys = {found[:_KEY_ID] for listed in fingerprints for found in listed}
    counts = [len(ANY_MASK.findall(text)) for text in texts]
    if len(keys) > 1 or counts != [len(listed) for listed in fingerprints]:
        return None
    remaining = (found for listed in fingerprints for found in listed)
    return [ANY_MASK.sub(lambda mask: f"redacted-{next(remaining)}", text) for text in texts]


def without_fingerprints(change: Change) -> Change:
    """A change between such texts, with masks again."""
    return structs.replace(
        change,
        path=_STAND_IN.sub(MASK, change.path),
        expected=change.expected and _STAND_IN.sub(MASK, change.expected),
        actual=change.actual and _STAND_IN.sub(MASK, change.actual),
    )


@lru_cache(maxsize=4)
def _key(file: Path) -> bytes:
    """With no usable file, the key lasts as long as the process."""
    key = os.urandom(_KEY_BYTES)
    with suppress(OSError):
        if len(kept := file.read_bytes()[:_KEY_BYTES]) == _KEY_BYTES:
            return kept
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with open(os.open(file, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "r+b", 0) as opened:
            if not opened.read(1):
                opened.write(key)
            # If two processes both append a key, each goes on with the first.
            opened.seek(0)
            stored = opened.read(_KEY_BYTES)
    except OSError:
        return key
    return stored if stored and len(stored) == _KEY_BYTES else key
