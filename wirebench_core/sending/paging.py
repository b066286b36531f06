"""The one pager, for calls, sequences and workflows."""

from collections.abc import Callable, Mapping
from typing import Self
from urllib.parse import urljoin

from msgspec import UNSET, Struct, structs

from wirebench_core import limits
from wirebench_core.contracts.catalog import Target
from wirebench_core.errors import RefusedError, SendError, WirebenchError
from wirebench_core.model.exchange import Exchange
from wirebench_core.model.request import Request
from wirebench_core.sending.options import Sending, Sent
from wirebench_core.sending.page_inputs import Page, PageInputs
from wirebench_core.sending.pipeline import Pipeline
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.http import SAFE_METHODS, address_of
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.page_signs import Signs, plain
from wirebench_core.toolbox.page_signs import links as links
from wirebench_core.toolbox.page_signs import list_in as list_in

__all__ = ["More", "Pager", "Signs", "links", "list_in", "role_of"]

_CURSORS = (
    *("cursor", "pagetoken", "nexttoken", "after", "continuationtoken", "marker"),
    *("startcursor", "paginationtoken", "exclusivestartkey", "continue", "skiptoken"),
)
_AFTER_ID = ("startingafter", "afterid", "after")
_PAGES = ("page", "pagenumber", "pagenum", "pageno", "pageindex", "currentpage")
_OFFSETS = ("offset", "skip", "startat", "startindex", "pageoffset")
_SIZES = ("limit", "perpage", "pagesize", "size", "top", "maxresults", "pagelimit")
_PAST_THE_END = (400, 404, 416, 422)


def role_of(name: str) -> str | None:
    """What the pager takes an argument for: a page's `number` or offset, a `cursor`, a `size`."""
    roles = {"number": _PAGES + _OFFSETS, "cursor": _CURSORS + _AFTER_ID, "size": _SIZES}
    return next((role for role, known in roles.items() if plain(name) in known), None)


class More(Struct, frozen=True):
    """A sign that the list goes on."""

    sign: str
    """In words, with no value from the response but counts."""
    page: Page | None
    """None if there is no known way to ask for it."""
    is_certain: bool = True
    """False if only another request can tell."""
    is_excluded: bool = False
    """`--tools` does not let the caller read the next page."""


class Pager:
    """Sends a request once for each page. Iterating yields them, and sends no more than is taken.

    A page that fails is yielded, and is the last. If more pages exist and cannot be had, iterating
    raises `paging-failed`, `too-many-pages` or `operation-not-allowed`: it never ends as if the
    list were whole.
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
        """Of the pages before the last, whose own is not needed unless another is asked for."""
        self._pages = 0
        self._seen = 0
        self._first: Sent | None = None
        self._last: Sent | None = None
        self.more: More | None = None
        """What follows the page that was last yielded."""

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Sent:
        if self._last and not self.more:
            raise StopIteration
        if self._last:
            self._bodies.add(_digest(self._last.exchange))
        sent = self._around(self._send) if self.more is None else self._send_next(self.more)
        if sent is None:
            self.more = None
            raise StopIteration
        self._first, self._last, exchange = self._first or sent, sent, sent.exchange
        self._pages += 1
        self.more = self._after(exchange, counts=True) if exchange.ok else None
        return sent

    def _send(self) -> Sent:
        sending = structs.replace(self._sending, url=self._page.url or self._sending.url)
        if isinstance(self._what, Target):
            return self._pipeline.call(self._what, self._page.arguments, sending)
        return self._pipeline.send(self._what, sending)

    def _send_next(self, more: More, *, may_repeat: bool = True) -> Sent | None:
        if more.is_excluded:
            raise RefusedError(
                "operation-not-allowed",
                f"{more.sign}. The list is not whole: restart the server with a wider list.",
            )
        if more.page is None:
            raise _stuck(f"{more.sign}, and there is no known way to ask for the next page")
        if self._pages >= limits.PAGES:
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
        if may_repeat and self._pages == 1 and following and following.page != more.page:
            return self._send_next(following, may_repeat=False)
        if more.is_certain:
            raise _stuck(f"{more.sign}, but the next page repeats an earlier one")
        return None

    def _after(self, exchange: Exchange, *, counts: bool) -> More | None:
        body = _body(exchange)
        signs = Signs(exchange.response.headers, body)
        self._seen += len(signs.items or ()) if counts else 0
        if (has_more := signs.has_more) is False:
            return None
        if "next" in signs.links:
            return self._linked("The response links to a next page", exchange, signs.links["next"])
        if body is None and exchange.response.body:
            return More("The response is not JSON, so it may be a page", None, is_certain=False)
        if not (has_more or signs.items or (signs.items == [] and signs.next)):
            return None
        inputs = PageInputs(self._pipeline, self._what, self._page, exchange)
        if signs.next:
            name, value = signs.next
            sign = f"The response has '{name}'"
            if isinstance(value, str) and value.startswith(("http://", "https://", "/", "?")):
                is_url = not value.startswith("/") or "?" in value or not inputs.find(_CURSORS)
                if is_url:
                    return self._linked(sign, exchange, value)
            own = (plain(name), plain(name).removeprefix("next"))
            key = inputs.find((*own, *(_PAGES if isinstance(value, int) else ()), *_CURSORS))
            if not key or str(inputs.value(key)) != str(value):
                return More(sign, inputs.with_value(key, value) if key else None)
        return self._by_count(signs, inputs)

    def _by_count(self, signs: Signs, inputs: PageInputs) -> More | None:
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
        elif (key := inputs.find(_AFTER_ID)) and items and isinstance(items[-1], Mapping):
            page = inputs.with_value(key, items[-1]["id"]) if "id" in items[-1] else None
        if signs.has_more:
            return More("The response says that it has more", page)
        # A `count` that equals the page's length may be that, and no total.
        total, pages = signs.total, signs.page_count
        may_be_length = total == len(items) == signs.number(("count",)) and page is not None
        if total is not None and not may_be_length:
            if reached >= total:
                return None
            is_from_start = reached > self._seen or (number or 0) <= self._pages
            sign = f"The response counts {total:,} items, and {self._seen:,} were read"
            # With no way to page, a bare `total` may as well be the sum of an order.
            is_count = page is not None or total != signs.number(("total", "count"))
            return More(sign, page, is_certain=is_from_start and is_count)
        if pages is not None and self._pages >= pages:
            return None
        if pages is not None:
            is_from_start = (number or 0) <= self._pages
            return More(f"The response counts {pages:,} pages", page, is_certain=is_from_start)
        if page:
            return More("The request takes a page or an offset", page, is_certain=False)
        size = inputs.find(_SIZES)
        if size and inputs.number(size) == len(items):
            return More("The page is full", None, is_certain=False)
        return None

    def _linked(self, sign: str, exchange: Exchange, reference: str) -> More:
        url = _next_url(exchange, reference)
        if url and self._first and (excluded := self._pipeline.excluded_at(url, self._first)):
            sign = f"The link to the next page leads outside this server's --tools, to {excluded}"
            return More(sign, None, is_excluded=True)
        return More(sign, Page(self._page.arguments, url) if url else None)


def _next_url(exchange: Exchange, reference: str) -> str | None:
    """A next URL is followed on the same origin. A proxy may hide that origin from a server."""
    try:
        here, there = address_of(exchange.url), address_of(urljoin(exchange.url, reference))
    except (WirebenchError, ValueError):
        return None
    is_safe = exchange.method in SAFE_METHODS
    if there.path == here.path or (there.origin == here.origin and is_safe):
        return here.origin + there.target
    return None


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
