"""The one pager, for calls, sequences and workflows."""

from collections.abc import Callable, Iterator, Mapping
from typing import Self
from urllib.parse import parse_qsl, quote, unquote_plus, urljoin

from msgspec import UNSET, Struct, structs

from wirebench_core import limits
from wirebench_core.contracts.catalog import Target
from wirebench_core.errors import SendError, WirebenchError
from wirebench_core.model.exchange import Exchange
from wirebench_core.model.request import Request
from wirebench_core.sending.options import Sending, Sent
from wirebench_core.sending.pipeline import Pipeline
from wirebench_core.toolbox import jsontext, page_signs
from wirebench_core.toolbox.http import SAFE_METHODS, address_of
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.page_signs import Path, Signs, plain, whole_number
from wirebench_core.toolbox.page_signs import links as links
from wirebench_core.toolbox.page_signs import list_in as list_in

__all__ = ["More", "Pager", "links", "list_in"]

_CURSORS = (
    *("cursor", "pagetoken", "nexttoken", "after", "continuationtoken", "marker"),
    *("startcursor", "paginationtoken", "exclusivestartkey", "continue", "skiptoken"),
)
_AFTER_ID = ("startingafter", "afterid", "after")
_PAGES = ("page", "pagenumber", "pagenum", "pageno", "pageindex", "currentpage")
_OFFSETS = ("offset", "skip", "startat", "startindex", "pageoffset")
_SIZES = ("limit", "perpage", "pagesize", "size", "top", "maxresults", "pagelimit")
_PAST_THE_END = (400, 404, 416, 422)


class Page(Struct, frozen=True):
    """How a page is asked for: with a call's arguments, and at another URL if one is given."""

    arguments: JsonObject
    url: str | None = None


class More(Struct, frozen=True):
    """A sign that the list goes on."""

    sign: str
    """In words, with no value from the response but counts."""
    page: Page | None
    """None if there is no known way to ask for it."""
    is_certain: bool = True
    """False if only another request can tell."""


class Pager:
    """Sends a request once for each page. Iterating yields them, and sends no more than is taken.

    A page that fails is yielded, and is the last. If more pages exist and cannot be had, iterating
    raises `paging-failed` or `too-many-pages`: it never ends as if the list were whole.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        what: Request | Target,
        sending: Sending,
        arguments: JsonObject | None = None,
        around: Callable[[Callable[[], Sent]], Sent] = lambda send: send(),
    ) -> None:
        """`around` gets the send of each page, to wait before it or to repeat it."""
        self._around = around
        self._pipeline, self._what, self._sending = pipeline, what, sending
        self._page = Page(arguments or {})
        self._bodies: set[int] = set()
        self._seen = 0
        self._last: Sent | None = None
        self.more: More | None = None
        """What follows the page that was last yielded."""

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Sent:
        if self._last and not self.more:
            raise StopIteration
        sent = self._around(self._send) if self.more is None else self._send_next(self.more)
        if sent is None:
            self.more = None
            raise StopIteration
        self._last, exchange = sent, sent.exchange
        self._bodies.add(_digest(exchange))
        self.more = self._after(exchange, counts=True) if exchange.ok else None
        return sent

    def _send(self) -> Sent:
        sending = structs.replace(self._sending, url=self._page.url or self._sending.url)
        if isinstance(self._what, Target):
            return self._pipeline.call(self._what, self._page.arguments, sending)
        return self._pipeline.send(self._what, sending)

    def _send_next(self, more: More, *, may_repeat: bool = True) -> Sent | None:
        if more.page is None:
            raise _stuck(f"{more.sign}, and there is no known way to ask for the next page")
        if len(self._bodies) >= limits.PAGES:
            raise SendError(
                "too-many-pages",
                f"The list goes on after {limits.PAGES:,} pages. Ask for larger pages, or filter.",
            )
        self._page = more.page
        sent = self._around(self._send)
        exchange = sent.exchange
        if not more.is_certain and exchange.status in _PAST_THE_END:
            return None
        if not exchange.ok:
            return sent
        if not more.is_certain and not Signs((), _body(exchange)).items:
            return None
        if _digest(exchange) not in self._bodies:
            return sent
        # Where nothing says whether pages count from 0 or 1, page 1 is asked for, to miss none.
        following = self._after(exchange, counts=False)
        if may_repeat and len(self._bodies) == 1 and following and following.page != more.page:
            return self._send_next(following, may_repeat=False)
        if more.is_certain:
            raise _stuck(f"{more.sign}, but the next page repeats an earlier one")
        return None

    def _after(self, exchange: Exchange, *, counts: bool) -> More | None:
        body = _body(exchange)
        signs = Signs(exchange.response.headers, body)
        self._seen += len(signs.items or ()) if counts else 0
        if signs.has_more is False:
            return None
        if "next" in signs.links:
            return More(
                "The response links to a next page", self._at(exchange, signs.links["next"])
            )
        if body is None and exchange.response.body:
            return More("The response is not JSON, so it may be a page", None, is_certain=False)
        if signs.items is None and not signs.has_more:
            return None
        inputs = _Inputs(self._pipeline, self._what, self._page, exchange)
        if signs.next:
            name, value = signs.next
            sign = f"The response has '{name}'"
            if isinstance(value, str) and value.startswith(("http://", "https://", "/", "?")):
                is_url = not value.startswith("/") or "?" in value or not inputs.find(_CURSORS)
                if is_url:
                    return More(sign, self._at(exchange, value))
            own = (plain(name), plain(name).removeprefix("next"))
            key = inputs.find((*own, *(_PAGES if isinstance(value, int) else ()), *_CURSORS))
            if not key or str(inputs.value(key)) != str(value):
                return More(sign, inputs.with_value(key, value) if key else None)
        return self._by_count(signs, inputs)

    def _by_count(self, signs: Signs, inputs: "_Inputs") -> More | None:
        items = signs.items or []
        if not items and not signs.has_more:
            return None
        page, reached, number = None, self._seen, None
        if key := inputs.find(_OFFSETS):
            start = _first(inputs.number(key), signs.number(_OFFSETS), 0)
            page, reached = inputs.with_value(key, start + len(items)), start + len(items)
            reached -= key == "startindex"  # It may count from 1.
        elif key := inputs.find(_PAGES):
            number = _first(inputs.number(key), signs.number(_PAGES), 0)
            page = inputs.with_value(key, number + 1)
        elif (key := inputs.find(_AFTER_ID)) and items and isinstance(items[-1], dict):
            page = inputs.with_value(key, items[-1]["id"]) if "id" in items[-1] else None
        if signs.has_more:
            return More("The response says that it has more", page)
        # A `count` that equals the page's length may be that, and no total.
        total, pages = signs.total, signs.page_count
        may_be_length = total == len(items) == signs.number(("count",)) and page is not None
        if total is not None and not may_be_length:
            if reached >= total:
                return None
            is_from_start = reached > self._seen or (number or 0) <= len(self._bodies)
            sign = f"The response counts {total:,} items, and {self._seen:,} were read"
            return More(sign, page, is_certain=is_from_start)
        if pages is not None and len(self._bodies) >= pages:
            return None
        if pages is not None:
            is_from_start = (number or 0) <= len(self._bodies)
            return More(f"The response counts {pages:,} pages", page, is_certain=is_from_start)
        if page:
            return More("The request takes a page or an offset", page, is_certain=False)
        size = inputs.find(_SIZES)
        if size and inputs.number(size) == len(items):
            return More("The page is full", None, is_certain=False)
        return None

    def _at(self, exchange: Exchange, reference: str) -> Page | None:
        """A next URL is followed on the same origin. A proxy may hide that origin from a server."""
        try:
            here, there = address_of(exchange.url), address_of(urljoin(exchange.url, reference))
        except (WirebenchError, ValueError):
            return None
        is_safe = exchange.method in SAFE_METHODS
        if there.path == here.path or (there.origin == here.origin and is_safe):
            return Page(self._page.arguments, here.origin + there.target)
        return None


class _Inputs:
    """The places that can name a page: a call's arguments, or the query of a saved request."""

    def __init__(
        self, pipeline: Pipeline, what: Request | Target, page: Page, exchange: Exchange
    ) -> None:
        self._page, self._url = page, exchange.url
        self._in_url = page.url is not None or not isinstance(what, Target)
        self._places: dict[str, tuple[Path, Json, JsonObject]] = {}
        target = what if isinstance(what, Target) else pipeline.target_of(what)
        if target and not (self._in_url and exchange.request.body):
            definitions = target.contract.definitions
            for path, schema in _declared(target.operation.input, definitions):
                self._places.setdefault(plain(path[-1]), (path, schema.get("default"), schema))
        given: Iterator[tuple[Path, Json]] = page_signs.fields(page.arguments)
        if self._in_url:
            given = (((name,), value) for name, value in parse_qsl(self._url.partition("?")[2]))
        for path, value in given:
            declared, _, schema = self._places.get(plain(path[-1]), (path, None, {}))
            if self._in_url or declared == path:
                self._places[plain(path[-1])] = (path, value, schema)

    def find(self, names: tuple[str, ...]) -> str | None:
        return next((name for name in names if name in self._places), None)

    def value(self, key: str) -> Json:
        return self._places[key][1]

    def number(self, key: str) -> int | None:
        return whole_number(self.value(key))

    def with_value(self, key: str, value: Json) -> Page:
        path, _, schema = self._places[key]
        if not self._in_url:
            if schema.get("type") == "string":
                value = str(value)
            elif schema.get("type") == "integer" and whole_number(value) is not None:
                value = whole_number(value)
            return Page(_set(self._page.arguments, path, value))
        start, _, query = self._url.partition("?")
        kept = [
            field
            for field in query.split("&")
            if field and unquote_plus(field.partition("=")[0]) != path[-1]
        ]
        added = f"{quote(path[-1], safe='$')}={quote(str(value), safe='')}"
        return Page(self._page.arguments, f"{start}?{'&'.join([*kept, added])}")


def _declared(
    schema: JsonObject, definitions: Mapping[str, JsonObject]
) -> Iterator[tuple[Path, JsonObject]]:
    """An operation's arguments that hold no others, the outermost first."""
    level: list[tuple[Path, JsonObject]] = [((), schema)]
    for _ in range(3):
        holders, level = level, []
        for path, holder in holders:
            for name, field in holder.get("properties", {}).items():
                if isinstance(field, dict):
                    shared = definitions.get(field.get("$ref", "").rpartition("/")[2], {})
                    level.append(((*path, name), {**shared, **field}))
        yield from (each for each in level if "properties" not in each[1])


def _set(holder: JsonObject, path: Path, value: Json) -> JsonObject:
    name, rest = path[0], path[1:]
    return {**holder, name: _set(holder.get(name) or {}, rest, value) if rest else value}


def _first(*numbers: int | None) -> int:
    return next(number for number in numbers if number is not None)


def _body(exchange: Exchange) -> Json:
    """The response as JSON; None if it is not."""
    if exchange.result is not UNSET:
        return exchange.result
    try:
        return exchange.response.json
    except WirebenchError:
        return None


def _digest(exchange: Exchange) -> int:
    """Equal for pages with the same items, whatever time or request id stands beside them."""
    found = list_in(_body(exchange))
    return hash(jsontext.dump(found[1]) if found and found[1] else exchange.response.body)


def _stuck(cause: str) -> SendError:
    return SendError(
        "paging-failed",
        f"{cause}. The list is not whole: ask for each page yourself, or for all in one.",
    )
