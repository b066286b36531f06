"""File names made from display names, safe on every platform."""

import re
import zlib
from collections.abc import Iterable
from functools import lru_cache

from wirebench_core.toolbox.controls import UNSEEN

__all__ = ["Slugs", "shortened", "slug"]

_LENGTH = 80
_BYTES = 200
"""File systems stop at 255 bytes, and a slug gains a number and a suffix."""

_FORBIDDEN = re.compile(rf'[<>:"/\\|?*\x00-\x1f{UNSEEN}]')
_EDGES = re.compile(r"^[. ]+|[. ]+$")
_DEVICE = re.compile(r"(?i)^(con|prn|aux|nul|com[1-9¹²³]|lpt[1-9¹²³]|conin\$|conout\$)(?= *(\.|$))")
"""Windows reserves these with any extension too, as in `aux.v1`."""


@lru_cache(maxsize=256)
def slug(name: str) -> str:
    cleaned = _FORBIDDEN.sub("_", " ".join(name.split()))
    cut = _EDGES.sub("_", cleaned[:1000])[:_LENGTH]
    cut = cut.encode(errors="replace")[:_BYTES].decode(errors="ignore")
    result = _EDGES.sub("_", cut) or "unnamed"
    return _DEVICE.sub(r"\1_", result)


def shortened(name: str, *, is_folder: bool = False) -> str:
    """A name for an imported file. By default, Windows allows a path of only 260 characters."""
    length = 32 if is_folder else 48
    if len(name) <= length:
        return name
    # Two names with the same start must not share a folder.
    return f"{name[: length - 7].rstrip()}-{zlib.crc32(name.encode(errors='replace')) >> 8:06x}"


class Slugs:
    """Hands out the slugs of one folder. A clash, in any case, takes `-2`, `-3` and so on."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._last_number = {name.casefold(): 1 for name in taken}

    def claim(self, name: str) -> str:
        candidate = base = slug(name)
        while candidate.casefold() in self._last_number:
            self._last_number[base.casefold()] += 1
            candidate = f"{base}-{self._last_number[base.casefold()]}"
        self._last_number[candidate.casefold()] = 1
        return candidate
