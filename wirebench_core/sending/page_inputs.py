"""The places of a request that can name a page, and the request for another."""

from collections.abc import Iterator, Mapping
from functools import partial
from urllib.parse import parse_qsl, quote, unquote_plus

from msgspec import Struct

from wirebench_core.contracts.catalog import Target
from wirebench_core.model.exchange import Exchange
from wirebench_core.model.request import Request
from wirebench_core.sending.pipeline import Pipeline
from wirebench_core.toolbox import page_signs
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.page_signs import Path, plain, whole_number

_Places = dict[str, tuple[Path, Json, JsonObject]]
"""By plain name: where an argument stands, its value and its schema."""


class Page(Struct, frozen=True):
    """How a page is asked for: with a call's arguments, and at another URL if one is given."""

    arguments: JsonObject
    url: str | None = None


class PageInputs:
    """The places that can name a page: a call's arguments, or the query of a saved request."""

    def __init__(
        self, pipeline: Pipeline, what: Request | Target, page: Page, exchange: Exchange
    ) -> None:
        self._page, self._url = page, exchange.url
        self._in_url = page.url is not None or not isinstance(what, Target)
        self._places: _Places = {}
        target = what if isinstance(what, Target) else pipeline.target_of(what)
        if target and not (self._in_url and exchange.request.body):
            key = (PageInputs, target.operation.key)
            self._places |= target.contract.once(key, partial(_places_of, target))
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


def _places_of(target: Target) -> _Places:
    places: _Places = {}
    for path, schema in _declared(target.operation.input, target.contract.definitions):
        places.setdefault(plain(path[-1]), (path, schema.get("default"), schema))
    return places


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
