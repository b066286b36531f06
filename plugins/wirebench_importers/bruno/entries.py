"""What the two forms of a Bruno file share."""

from msgspec import Struct

from wirebench_importers.saved import Folder, Request

CONTENT_TYPES = {
    "json": "application/json",
    "text": "text/plain",
    "xml": "application/xml",
    "sparql": "application/sparql-query",
}
"""Of each kind of raw body."""


class Entry(Struct, frozen=True):
    item: Request | Folder | None
    seq: int | None = None
    lost: str = ""
    """What the file has and `item` has not."""


def number(value: object) -> int | None:
    """None for a word such as `inherit`."""
    return int(str(value)) if str(value).isdecimal() and len(str(value)) < 16 else None


def in_order(entries: list[Entry]) -> list[Request | Folder]:
    """Folders run first, by name, but one with a `seq` takes that place. Then the requests."""
    named = sorted(entries, key=lambda each: each.item.name.casefold() if each.item else "")
    folders = [each for each in named if isinstance(each.item, Folder)]
    placed = [each for each in folders if not each.seq]
    position = -1
    for each in sorted((each for each in folders if each.seq), key=lambda each: each.seq or 0):
        position = max((each.seq or 0) - 1, position + 1)
        placed.insert(position, each)
    requests = [each for each in entries if isinstance(each.item, Request)]
    requests.sort(key=lambda each: (each.seq is None, each.seq or 0))
    return [each.item for each in (*placed, *requests) if each.item]
