"""What the blocks of a `.bru` file mean."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from wirebench_importers.bruno.blocks import Block, blocks_in
from wirebench_importers.bruno.entries import CONTENT_TYPES, Entry, number
from wirebench_importers.saved import (
    Auth,
    Body,
    Environment,
    Folder,
    Part,
    Phase,
    Request,
    Script,
    Settings,
    Variable,
    broken,
)

_METHODS = ("get", "post", "put", "patch", "delete", "options", "head", "trace", "connect", "http")
_SCRIPTS: dict[str, Phase] = {
    "script:pre-request": "pre",
    "script:post-response": "post",
    "tests": "tests",
}
_FILES = re.compile(r"@file\((.*)\)")
_FLAGS = {"true": True, "false": False}


class BruFile:
    def __init__(self, text: str, file: str) -> None:
        self._file = file
        self._blocks = blocks_in(text, file)

    def folder(self, name: str) -> Entry:
        level = self._level(name, self["auth"].values.get("mode", "inherit"))
        return Entry(Folder(**level), number(self["meta"].values.get("seq")))

    def request(self, name: str) -> Entry:
        meta = self["meta"].values
        method = next((each for each in _METHODS if each in self._blocks), None)
        if method is None:
            if (kind := meta.get("type", "http")) in ("http", "graphql"):
                raise broken(self._file, "Expected a block such as 'get' or 'post'")
            return Entry(None, lost=f"A request of the type '{kind}'.")
        call, settings = self[method].values, self["settings"].values
        request = Request(
            **self._level(name, call.get("auth", "none")),
            method=call.get("method", method).upper(),
            url=call.get("url", ""),
            query=self["params:query"].rows or self["query"].rows,
            path_params=self["params:path"].rows,
            body=self._body(call.get("body", "none")),
            asserts=self["assert"].rows,
            tags=meta.get("tags", "").strip("[]").replace(",", " ").split(),
            settings=Settings(
                timeout_ms=number(settings.get("timeout")) or None,
                follow_redirects=_FLAGS.get(settings.get("followRedirects", "")),
                max_redirects=number(settings.get("maxRedirects")),
                encode_url=_FLAGS.get(settings.get("encodeUrl", "")),
            ),
        )
        lost = "Its saved examples." if "example" in self._blocks else ""
        return Entry(request, number(meta.get("seq")), lost)

    def environment(self, name: str) -> Environment:
        secrets = (
            Variable(each.removeprefix("~"), "", not each.startswith("~"), secret=True)
            for each in self["vars:secret"].names
        )
        return Environment(name, [*self["vars"].rows, *secrets])

    def __getitem__(self, name: str) -> Block:
        return self._blocks.get(name) or Block(self._file, 0, [])

    def _level(self, name: str, mode: str) -> dict[str, Any]:
        def variables(block: str) -> list[Variable]:
            # `@` marks a variable that Bruno does not save.
            return [replace(row, name=row.name.removeprefix("@")) for row in self[block].rows]

        return {
            "name": self["meta"].values.get("name") or name,
            "description": self["docs"].text.strip() or None,
            "headers": self["headers"].rows,
            "auth": None if mode == "inherit" else Auth(mode, self[f"auth:{mode}"].values),
            "scripts": [
                Script(phase, self[block].text)
                for block, phase in _SCRIPTS.items()
                if self[block].text.strip()
            ],
            "variables": variables("vars:pre-request"),
            "captures": variables("vars:post-response"),
        }

    def _body(self, mode: str) -> Body | None:
        if mode in CONTENT_TYPES:
            text = self[f"body:{mode}"].text or self["body"].text
            return Body(kind="raw", text=text, content_type=CONTENT_TYPES[mode])
        if mode == "graphql":
            query, variables = self["body:graphql"].text, self["body:graphql:vars"].text
            return Body(kind="graphql", text=query, variables=variables)
        if mode in ("formUrlEncoded", "form-urlencoded"):
            rows = self["body:form-urlencoded"].rows
            parts = [Part(row.name, row.value, row.enabled, row.description) for row in rows]
            return Body(kind="form", parts=parts)
        if mode in ("multipartForm", "multipart-form"):
            return Body(kind="multipart", parts=list(self._parts("body:multipart-form")))
        if mode == "file":
            for part in self._parts("body:file"):
                if part.enabled:
                    return Body(kind="file", text=part.value, content_type=part.content_type)
            return None
        if mode != "none":
            raise broken(self._file, f"'{mode}' is no kind of body")
        return None

    def _parts(self, block: str) -> Iterator[Part]:
        for row in self[block].rows:
            value, _, content_type = row.value.partition("@contentType(")
            value, content_type = value.rstrip(" "), content_type.removesuffix(")")
            files = _FILES.fullmatch(value)
            for each in files[1].split("|") if files else [value]:
                part = Part(row.name, each, row.enabled, row.description)
                yield replace(part, is_file=bool(files), content_type=content_type or None)
