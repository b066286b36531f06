"""A request of a collection, with what it inherits."""

from typing import TYPE_CHECKING, NamedTuple

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_runner.hookspecs import Step

if TYPE_CHECKING:
    from wirebench_importers.postman.model import Body, Field, Folder, Item, Node

_SETTINGS = ("followRedirects", "maxRedirects")


class Entry(NamedTuple):
    collection_name: str
    parents: "tuple[Folder, ...]"
    item: "Item"

    @property
    def levels(self) -> "tuple[Node, ...]":
        """From the collection down to the request itself."""
        return *self.parents, self.item

    @property
    def location(self) -> list[str]:
        return [self.collection_name, *(node.name for node in self.levels[1:])]

    @property
    def behaviour(self) -> JsonObject:
        return {key: value for node in self.levels for key, value in node.settings.items()}

    @property
    def settings(self) -> JsonObject:
        """Its behaviour, as the settings of a REST request."""
        behaviour = self.behaviour
        settings = {key: behaviour[key] for key in _SETTINGS if key in behaviour}
        omitted = behaviour.get("disabledSystemHeaders")
        return settings | {
            "trustInvalid": behaviour.get("strictSSL") is False,
            "keepBodyOnRedirect": bool(behaviour.get("followOriginalHttpMethod")),
            "omitHeaders": [k for k in omitted if omitted[k]] if isinstance(omitted, dict) else [],
        }

    @property
    def files(self) -> list[str]:
        """The paths that its body names."""
        if (body := self.item.request.body) is None:
            return []
        listed = [path for field in body.fields for path in field.files or ()]
        return [body.text] if body.mode == "file" else listed

    @property
    def step(self) -> Step:
        return Step("/".join(self.location[:-1]), self.item.name)

    def plain(self) -> JsonObject:
        """The request as `js/postman/request.js` takes it."""
        request = self.item.request
        auth = next((node.auth for node in reversed(self.levels) if node.auth), None)
        url = request.url
        return {
            "method": request.method,
            "url": {"base": url.base, "query": url.query, "variables": url.variables},
            "header": request.headers,
            "body": request.body and _body(request.body),
            "auth": auth and {"type": auth.type, auth.type: auth.parameters},
        }


def _body(body: "Body") -> JsonObject:
    plain: JsonObject = (
        {"mode": body.mode, "disabled": True} if body.disabled else {"mode": body.mode}
    )
    if body.mode == "raw":
        options = {"options": {"raw": {"language": body.language}}} if body.language else {}
        return {**plain, "raw": body.text, **options}
    if body.mode == "file":
        return {**plain, "file": {"src": body.text}}
    if body.mode == "graphql":
        query = {"query": body.text, "variables": body.variables}
        return {**plain, "graphql": {**query, "operationName": body.operation_name}}
    return {**plain, body.mode: list(map(_field, body.fields))}


def _field(field: "Field") -> JsonObject:
    plain: JsonObject = jsontext.plain(field)
    return plain if field.files is None else {**plain, "type": "file", "src": plain.pop("files")}
