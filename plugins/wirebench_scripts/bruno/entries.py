"""A request of a Bruno collection, with what it inherits."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, cast

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_runner.hookspecs import Step

if TYPE_CHECKING:
    from wirebench_importers.saved import Body, Folder, Level, Request, Row, Variable


class Entry(NamedTuple):
    parents: "tuple[Folder, ...]"
    item: "Request"

    @property
    def levels(self) -> "tuple[Level, ...]":
        """From the collection down to the request itself."""
        return *self.parents, self.item

    @property
    def step(self) -> Step:
        return Step("/".join(folder.name for folder in self.parents), self.item.name)

    @property
    def files(self) -> list[str]:
        """The paths that its body names."""
        if (body := self.item.body) is None:
            return []
        return [body.text] if body.kind == "file" else [p.value for p in body.parts if p.is_file]

    @property
    def own_variables(self) -> dict[str, JsonObject]:
        of_folders = (each for folder in self.parents[1:] for each in folder.variables)
        return {"folder": values_of(of_folders), "request": values_of(self.item.variables)}

    @property
    def captures(self) -> dict[str, str]:
        return _enabled(row for level in self.levels for row in level.captures)

    def plain(self) -> JsonObject:
        """The request as `js/bruno/request.js` takes it."""
        item, settings = self.item, self.item.settings
        auth = next((level.auth for level in reversed(self.levels) if level.auth), None)
        rows = [row for level in self.levels for row in level.headers if row.name]
        return {
            "name": item.name,
            "tags": list(item.tags),
            "method": item.method,
            "url": item.url,
            "pathParams": _enabled(item.path_params),
            "headers": _enabled(rows),
            "disabledHeaders": {row.name: row.value for row in rows if not row.enabled},
            "body": item.body and _body(item.body),
            "auth": auth and {"type": auth.type, "parameters": dict(auth.values)},
            "encodeUrl": settings.encode_url,
            "timeout": settings.timeout_ms,
            "followRedirects": settings.follow_redirects,
            "maxRedirects": settings.max_redirects,
        }


def entries_in(*folders: "Folder") -> Iterator[Entry]:
    """Those of the last folder, in order. The others are its parents."""
    for item in folders[-1].items:
        if hasattr(item, "items"):
            yield from entries_in(*folders, cast("Folder", item))
        else:
            yield Entry(folders, item)


def values_of(variables: "Iterable[Variable]") -> JsonObject:
    return {each.name: _typed(each) for each in variables if each.enabled}


def _typed(variable: "Variable") -> Json:
    """One that does not spell its type stays text."""
    if variable.type != "string":
        with suppress(UsageError):
            value = jsontext.parse(variable.value)
            found = {bool: "boolean", dict: "object", list: "object", str: "", type(None): ""}
            if found.get(type(value), "number") == variable.type:
                return value
    return variable.value


def _enabled(rows: "Iterable[Row]") -> dict[str, str]:
    return {row.name: row.value for row in rows if row.enabled}


def _body(body: "Body") -> JsonObject:
    fields = [
        {"name": part.name, "contentType": part.content_type or "", "value": part.value}
        | {"type": "file" if part.is_file else "text"}
        for part in body.parts
        if part.enabled
    ]
    texts = {"text": body.text, "variables": body.variables, "contentType": body.content_type}
    return {"kind": body.kind, "fields": fields, **texts}
