"""The collections that a contract's paths imply, such as `/books` with `/books/{id}`."""

import re
from typing import Any
from urllib.parse import quote

from wirebench_core.model.contract import Contract
from wirebench_core.model.mocking import Access, Call
from wirebench_rest.wire import PATH_VARIABLE, Wire, variable_name, wire_of

_SUFFIX = r"(\.(?:json|xml))?/?"
_ITEM = re.compile(r"(.*)/\{([^{}/]+)\}" + _SUFFIX)
_ENDING = re.compile(_SUFFIX + "$")
_FINDER = re.compile(r"(.*)/(?:all|list|search|find[\w-]*)")
_ON_ITEM: dict[str, Any] = {
    "GET": "read",
    "HEAD": "read",
    "PUT": "replace",
    "PATCH": "update",
    "POST": "update",
    "DELETE": "delete",
}
_ON_COLLECTION: dict[str, Any] = {
    "GET": "list",
    "POST": "create",
    "PUT": "replace",
    "PATCH": "update",
}


def key_name_of(path: str) -> str:
    """The variable that a path ends in; empty if there is none."""
    item = _ITEM.fullmatch(path)
    return item[2] if item else ""


def _stem(path: str) -> str:
    """The path of the collection, whether `path` is its own or that of one of its records."""
    item = _ITEM.fullmatch(path)
    return item[1] if item else _ENDING.sub("", path, count=1)


def _unnamed(path: str) -> str:
    return PATH_VARIABLE.sub("{}", path)


class Resources:
    def __init__(self, contract: Contract) -> None:
        self._contract = contract
        self._own: dict[str, dict[str, str]] = {}
        self._of_items: dict[str, dict[str, str]] = {}
        """Both hold operations' keys, by the collection's path and then by method."""
        for key in contract.operations:
            method, _, path = key.partition(" ")
            table = self._of_items if key_name_of(path) else self._own
            table.setdefault(_unnamed(_stem(path)), {})[method] = key

    def access(self, call: Call) -> Access | None:
        method, _, path = call.operation.key.partition(" ")
        stem = _stem(path)
        if key_name_of(path):
            action = _ON_ITEM.get(method)
        else:
            action = _ON_COLLECTION.get(method)
            finder = _FINDER.fullmatch(stem)
            if finder and action == "list" and _unnamed(finder[1]) in self._of_items:
                stem = finder[1]
        own, of_items = (table.get(_unnamed(stem), {}) for table in (self._own, self._of_items))
        is_listed = own.keys() >= {"GET", "POST"} and action in ("create", "list")
        if not action or not (of_items or is_listed):
            return None
        put_creates = "PUT" in of_items and "201" in self._wire(of_items["PUT"]).responses
        item_key = of_items.get("GET") or next(iter(of_items.values()), "")
        key_name = key_name_of(item_key)
        steps = (
            PATH_VARIABLE.sub(lambda found: call.path_values.get(variable_name(found[1]), ""), step)
            for step in stem.split("/")[1:]
        )
        collection = tuple(steps)
        under = call.request.base_url + "".join(f"/{quote(step, '')}" for step in collection)
        ending = item_key.rpartition("}")[2]
        in_path = self._contract.operations[item_key].input["properties"] if item_key else {}
        return Access(
            action="save" if action == "replace" and put_creates else action,
            collection=collection,
            key_name=key_name or "id",
            key_schema=in_path.get("path", {}).get("properties", {}).get(key_name, {}),
            can_create="POST" in own or put_creates,
            location=(lambda key: f"{under}/{quote(key, '')}{ending}") if item_key else None,
        )

    def _wire(self, key: str) -> Wire:
        return wire_of(self._contract, self._contract.operations[key])
