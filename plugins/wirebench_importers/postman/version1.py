"""Rewrites a collection of format 1, which lists its requests flat, as one of format 2."""

from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_importers.postman.parts import mapping, objects, text

_MODES = {"params": "formdata", "binary": "file"}
_HELPERS = {
    "basicAuth": "basic",
    "bearerAuth": "bearer",
    "digestAuth": "digest",
    "hawkAuth": "hawk",
    "ntlmAuth": "ntlm",
    "apikeyAuth": "apikey",
    "awsSigV4": "awsv4",
    "oAuth1": "oauth1",
    "oAuth2": "oauth2",
}


def upgraded(document: JsonObject) -> JsonObject:
    requests = _by_id(document, "requests")
    folders = _by_id(document, "folders")

    def children(parent: JsonObject, folder_ids: list[str]) -> list[JsonObject]:
        """Each is taken once, so folders that hold each other cannot loop."""
        found = []
        for key in folder_ids:
            if (folder := folders.pop(key, None)) is not None:
                inside = children(folder, _ids(folder, "folders_order"))
                found.append({**_node(folder), "item": inside})
        listed = (requests.pop(key, None) for key in _ids(parent, "order"))
        return found + [_item(request) for request in listed if request is not None]

    nested = {key for folder in folders.values() for key in _ids(folder, "folders_order")}
    top = _ids(document, "folders_order") + [key for key in folders if key not in nested]
    items = children(document, top)
    # A request that no `order` names would otherwise be lost.
    items += map(_item, requests.values())
    root = _node(document)
    return {**root, "info": {**root, "_postman_id": root["id"]}, "item": items}


def _by_id(document: JsonObject, key: str) -> dict[str, JsonObject]:
    rows = enumerate(objects(document.get(key), f"/{key}"))
    return {text(row.get("id", index)): row for index, row in rows}


def _ids(parent: JsonObject, key: str) -> list[str]:
    listed = parent.get(key)
    return list(map(text, listed)) if isinstance(listed, list) else []


def _node(old: JsonObject) -> JsonObject:
    legacy = (("prerequest", old.get("preRequestScript")), ("test", old.get("tests")))
    events = [{"listen": event, "script": {"exec": source}} for event, source in legacy]
    helper = _HELPERS.get(text(old.get("currentHelper")))
    of_helper = helper and {"type": helper, helper: old.get("helperAttributes")}
    return {
        "id": old.get("id"),
        "name": old.get("name"),
        "description": old.get("description"),
        "auth": old.get("auth") or of_helper,
        "event": old.get("events") or events,
        "variable": old.get("variables"),
        "protocolProfileBehavior": old.get("protocolProfileBehavior"),
    }


def _item(old: JsonObject) -> JsonObject:
    node = _node(old)
    url = {
        "raw": old.get("url"),
        "query": [_parameter(row) for row in objects(old.get("queryParams"), "/queryParams")],
        "variable": old.get("pathVariableData") or old.get("pathVariables"),
    }
    request = {
        "method": old.get("method"),
        "url": url,
        "header": old.get("headerData") or old.get("headers"),
        "body": _body(old),
        "auth": node.pop("auth"),
    }
    return {**node, "request": request, "response": old.get("responses")}


def _parameter(row: JsonObject) -> JsonObject:
    is_bare = row.get("equals") is False and not row.get("value")
    return {**row, "value": None} if is_bare else row


def _body(old: JsonObject) -> JsonObject:
    mode = text(old.get("dataMode"))
    mode = _MODES.get(mode, mode)
    content: Json = old.get("data")
    if mode in ("raw", "file"):
        content = old.get("rawModeData") or (content if isinstance(content, str) else "")
    elif mode == "graphql":
        content = old.get("graphqlModeData")
    elif mode == "formdata":
        content = [{"src": row.get("value"), **row} for row in objects(content, "/data")]
    options = mapping(old.get("dataOptions"), "/dataOptions")
    body = {"mode": mode, mode: content, "options": options, "disabled": old.get("dataDisabled")}
    return body if content else {}
