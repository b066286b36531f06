"""What a response says of further pages, by the conventions that services use for it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TypeAlias

from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.lazy import lazy

Path: TypeAlias = tuple[str, ...]

_LINK = re.compile(r'<([^>]*)>((?:[^<"]|"[^"]*")*)')
_RELATION = re.compile(r';\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))', re.IGNORECASE)
_NOT_A_WORD = re.compile(r"[^a-z0-9]")
_DEPTH = 4


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


_LISTS = _words("items results data value values records entries edges nodes content hits elements")
_OTHER_LISTS = frozenset(_words("links errors warnings messages included sort facets"))
_NEXT = _words(
    "next nexturl nextlink nexthref nexturi nextpageurl nextpagelink nextpageuri odatanextlink "
    "nextrecordsurl nextpage nextpagenumber nextpagetoken nextcursor nextpagecursor nexttoken "
    "nextmarker nextoffset nextcontinuationtoken continuationtoken mscontinuation endcursor "
    "lastevaluatedkey"
)
_MAYBE_NEXT = _words("cursor after continuation continue marker pagetoken")
"""These may also repeat what the request gave."""
_HAS_MORE = _words("hasmore hasnext hasnextpage hasmorepages hasmoreitems moreresults istruncated")
_IS_LAST = _words("islast islastpage last")
_TOTALS = _words(
    "totalcount totalresults totalitems totalelements totalrecords totalentries totalsize "
    "odatacount wptotal total count"
)
_PAGE_COUNTS = _words("totalpages pagecount wptotalpages lastpage pages")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name without its case and separators, so that `next_page` is `X-Next-Page`."""
    return _NOT_A_WORD.sub("", name.lower().removeprefix("x-"))


def links(headers: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The targets in `Link` headers (RFC 8288), by relation. The first of each wins."""
    found: dict[str, str] = {}
    for name, value in headers:
        for target, parameters in _LINK.findall(value) if name.lower() == "link" else ():
            if relation := _RELATION.search(parameters):
                for each in (relation[1] or relation[2] or "").lower().split():
                    found.setdefault(each, target.strip())
    return found


def fields(value: Json) -> Iterator[tuple[Path, Json]]:
    """The fields that are in no list, the outermost first."""
    return (((*path, name), field) for path, it in _objects(value) for name, field in it.items())


def _objects(value: Json) -> list[tuple[Path, JsonObject]]:
    found: list[tuple[Path, JsonObject]] = [((), value)] if isinstance(value, dict) else []
    for path, holder in found:
        if len(path) + 1 < _DEPTH:
            found += [((*path, name), it) for name, it in holder.items() if type(it) is dict]
    return found


def list_in(body: Json) -> tuple[Path, list[Json]] | None:
    """The list that a page holds, and where it is. Of several, the one with a usual name wins."""
    return ((), body) if isinstance(body, list) else _likeliest_list(_objects(body))


def _likeliest_list(objects: list[tuple[Path, JsonObject]]) -> tuple[Path, list[Json]] | None:
    lists = [
        ((*path, name), value)
        for path, holder in objects
        for name, value in holder.items()
        if type(value) is list and _OTHER_LISTS.isdisjoint(map(plain, (*path, name)))
    ]
    return min(lists, key=lambda it: (plain(it[0][-1]) not in _LISTS, -len(it[1])), default=None)


class Signs:
    """The signs of one page. Each is None if the page does not give it."""

    def __init__(self, headers: Sequence[tuple[str, str]], body: Json) -> None:
        objects = _objects(body)
        found = ((), body) if isinstance(body, list) else _likeliest_list(objects)
        self.items = found[1] if found else None
        # Of several with one name, the last that is read stays: a header, or the outermost field.
        holders = [*(holder.items() for _, holder in reversed(objects)), reversed(headers)]
        self._said: dict[str, tuple[str, Json]] = {
            plain(field[0]): field for holder in holders for field in holder
        }
        self.links = {**self._links_in_body(), **links(headers)}

    def number(self, names: Iterable[str]) -> int | None:
        """The first of these fields that holds a whole number."""
        for name in filter(self._said.__contains__, names):
            if (number := whole_number(self._said[name][1])) is not None:
                return number
        return None

    @property
    def total(self) -> int | None:
        return self.number(_TOTALS)

    @property
    def page_count(self) -> int | None:
        return self.number(_PAGE_COUNTS)

    @lazy
    def next(self) -> tuple[str, Json] | None:
        """The name and the value of the field that leads on: a URL, a cursor or a number."""
        for key in filter(self._said.__contains__, (*_NEXT, *_MAYBE_NEXT)):
            name, value = self._said[key]
            if isinstance(value, dict) and key != "lastevaluatedkey":
                inner = (value[each] for each in ("href", "url", "link") if each in value)
                value = next(inner, None)
            if value and value is not True and not isinstance(value, list):
                return name, value
        return None

    @lazy
    def has_more(self) -> bool | None:
        """What a flag says outright. An empty `next`, or links to other pages only, say no."""
        for names, means_more in ((_HAS_MORE, True), (_IS_LAST, False)):
            for name in filter(self._said.__contains__, names):
                if isinstance(flag := self._said[name][1], bool):
                    return flag == means_more
        if self.next or "next" in self.links:
            return None
        has_empty_next = not self._said.keys().isdisjoint(_NEXT)
        return False if has_empty_next or self.links.keys() & {"first", "prev", "last"} else None

    def _links_in_body(self) -> dict[str, str]:
        listed = self._said.get("links", self._said.get("link", ("", None)))[1]
        return {
            str(each.get("rel", each.get("relation"))): str(each.get("href", each.get("url")))
            for each in (listed if isinstance(listed, list) else ())
            if isinstance(each, Mapping)
        }


def whole_number(value: Json) -> int | None:
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 19:
        return int(value)
    return value if isinstance(value, int) and not isinstance(value, bool) else None
