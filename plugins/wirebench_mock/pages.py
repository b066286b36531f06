"""Answers with the records of a collection: filtered, paged and counted."""

from collections.abc import Callable

from msgspec import UNSET

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_mock.shapes import Place, Shape, plain, value_at

_SIZES = ("limit", "perpage", "pagesize", "size", "maxresults", "top")
_OFFSETS = ("offset", "skip", "startindex")
_PAGES = ("page", "pagenumber", "pageno")
_TOTALS = ("count", "total", "totalcount", "totalitems", "totalelements", "totalresults")
_LINKS = ("next", "prev", "cursor", "continuation")
_EVERYTHING = frozenset({"", "*", "all", "any"})
_MORE = ("hasmore", "hasnext", "hasnextpage", "more")


def matching(records: list[JsonObject], row: Shape, parameters: JsonObject) -> list[JsonObject]:
    """A parameter that is named like a member of the records is a filter."""
    for name, wanted in parameters.items():
        own = row.name_for(name)
        if own and wanted is not None and plain(name) not in (*_SIZES, *_OFFSETS, *_PAGES):
            texts = _texts(wanted)
            found = [one for one in records if texts & _texts(one.get(own))]
            records = records if not found and texts <= _EVERYTHING else found
    return records


def page_of(
    shape: Shape,
    base: Json,
    place: Place,
    records: list[JsonObject],
    parameters: JsonObject,
    shown: Callable[[JsonObject], Json],
) -> Json:
    """`base` with a page of records at a place, and with counts and links that agree."""
    holders = [at for at in shape.places() if at[1].members and at[0][: len(place)] != place]
    fields = {
        (*outer, name): member
        for outer, holder in holders
        for name, member in holder.members.items()
        if (*outer, name) != place[: len(outer) + 1] and not member.members
    }
    links = [at for at in fields if plain(at[-1]).startswith(_LINKS) or "cursor" in plain(at[-1])]
    numbers = {plain(name): one for name, one in parameters.items() if type(one) is int}
    size, offset, page = (
        next((max(numbers[name], 0) for name in names if name in numbers), 0)
        for names in (_SIZES, _OFFSETS, _PAGES)
    )
    # No link to a next page is made, so a reply that could hold one has the rest in it.
    size = size if size and not links else len(records)
    start = offset or max(page - 1, 0) * size
    rows = [shown(record) for record in records[start : start + size]]
    base = shape.with_value(base, place, rows)
    for at, member in fields.items():
        name = plain(at[-1])
        options: list[Json] = [one for key, one in parameters.items() if plain(key) == name]
        if name in _TOTALS:
            options = [len(records)]
        elif name in _MORE:
            options = [start + size < len(records)]
        elif at in links:
            options = [None, *[UNSET] * (at[-1] not in dict(holders)[at[:-1]].required), ""]
        fitting = [one for one in options if one is UNSET or member.fits(one)]
        if fitting and isinstance(value_at(base, at[:-1]), dict):
            base = shape.with_value(base, at, fitting[0])
    return base


def _texts(value: Json) -> set[str]:
    return set(map(jsontext.as_text, value if isinstance(value, list) else [value]))
