"""Reads the text of a Postman file. `name` is what an error calls the file."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_importers.postman import parts, version1
from wirebench_importers.postman.model import Collection, Environment, Folder, Item
from wirebench_importers.postman.parts import ShapeError, mapping, objects, text

Kind = Literal["collection", "environment"]

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def parse(source: str, name: str) -> Json:
    """Numbers are floats, as they are to Postman."""
    try:
        document = json.loads(source.removeprefix("\ufeff"))
        if _SURROGATE_ESCAPE.search(source):  # Half of a pair could not be written as UTF-8.
            halves = json.dumps(document, ensure_ascii=False).encode("utf-16", "surrogatepass")
            document = json.loads(halves.decode("utf-16", "replace"))
    except json.JSONDecodeError as error:
        raise UsageError(
            "invalid-json",
            f"{name}:{error.lineno}:{error.colno} is not valid JSON: {error.msg}. "
            "Correct it, or export the file from Postman again.",
        ) from None
    except (RecursionError, ValueError):
        raise UsageError(
            "invalid-json", f"{name} is nested too deeply, or has a number that is too long."
        ) from None
    return document


def kind_of(document: Json) -> Kind | None:
    """None if it is no Postman file. Globals count as an environment."""
    document = _unwrapped(document)
    if not isinstance(document, dict):
        return None
    if "item" in document or isinstance(document.get("requests"), list):
        return "collection"
    return "environment" if isinstance(document.get("values"), list) else None


def read_collection(source: str, name: str) -> Collection:
    document = _expect("collection", parse(source, name), name)
    with _named(name):
        is_first = "item" not in document
        document = version1.upgraded(document) if is_first else document
        info = mapping(document.get("info"), "/info")
        about = {**document, **info, "id": info.get("_postman_id", info.get("id"))}
        return Collection(
            **_node(about, document.get("auth"), ""),
            children=_children(document, "", 0),
            format="1" if is_first else "2.0" if "v2.0" in text(info.get("schema")) else "2.1",
        )


def read_environment(source: str, name: str) -> Environment:
    """Old versions of Postman exported the globals as a bare list."""
    document = parse(source, name)
    if isinstance(document, list):
        document = {"values": document, "_postman_variable_scope": "globals"}
    document = _expect("environment", document, name)
    with _named(name):
        return Environment(
            name=text(document.get("name")),
            variables=parts.variables(document["values"], "/values"),
            is_globals=document.get("_postman_variable_scope") == "globals",
        )


def _unwrapped(document: Json) -> Json:
    """Postman's API puts a file under one key."""
    for key in ("collection", "environment", "globals"):
        if isinstance(document, dict) and isinstance(document.get(key), dict):
            return document[key]
    return document


def _expect(kind: Kind, document: Json, name: str) -> JsonObject:
    if (found := kind_of(document)) != kind:
        what = f"a Postman {found}, where the {kind} belongs" if found else f"no Postman {kind}"
        raise UsageError("unknown-format", f"{name} is {what}. Name an exported {kind}.")
    return mapping(_unwrapped(document), "/")


@contextmanager
def _named(name: str) -> Iterator[None]:
    try:
        yield
    except ShapeError as error:
        raise UsageError(
            "invalid-input", f"In {name}, {error}. Correct it, or export the file again."
        ) from None


def _children(parent: JsonObject, place: str, depth: int) -> tuple[Folder | Item, ...]:
    if depth > limits.NESTING:
        raise ShapeError("the folders", f"at most {limits.NESTING} deep")
    listed = parent["item"]
    rows = objects([listed] if isinstance(listed, dict) else listed, f"{place}/item")
    return tuple(_child(row, f"{place}/item/{index}", depth) for index, row in enumerate(rows))


def _child(row: JsonObject, place: str, depth: int) -> Folder | Item:
    if row.get("item") is not None or "request" not in row:
        children = _children({"item": None, **row}, place, depth + 1)
        return Folder(**_node(row, row.get("auth"), place), children=children)
    request = parts.request(row["request"], f"{place}/request")
    own = row["request"] if isinstance(row["request"], dict) else {}
    about = {"description": own.get("description"), **row}
    about["name"] = row.get("name") or request.url.base
    saved = row.get("response")
    examples = [each for each in saved if isinstance(each, dict)] if isinstance(saved, list) else []
    return Item(**_node(about, own.get("auth"), place), request=request, examples=tuple(examples))


def _node(row: JsonObject, auth: Json, place: str) -> dict[str, Any]:
    description = row.get("description")
    events = objects(row.get("event"), f"{place}/event")
    return {
        "name": text(row.get("name")),
        "id": text(row.get("id", row.get("_postman_id"))),
        "description": text(
            description.get("content") if isinstance(description, dict) else description
        ),
        "auth": parts.auth(auth, f"{place}/auth"),
        "pre_request": _scripts(events, "prerequest"),
        "tests": _scripts(events, "test"),
        "variables": parts.variables(row.get("variable"), f"{place}/variable"),
        "settings": mapping(row.get("protocolProfileBehavior"), f"{place}/protocolProfileBehavior"),
    }


def _scripts(events: list[JsonObject], listen: str) -> tuple[str, ...]:
    sources = []
    for event in events:
        if event.get("listen") == listen and not parts.is_disabled(event):
            script = event.get("script")
            lines = script.get("exec") if isinstance(script, dict) else script
            sources.append("\n".join(map(text, lines)) if isinstance(lines, list) else text(lines))
    return tuple(source for source in sources if source.strip())
