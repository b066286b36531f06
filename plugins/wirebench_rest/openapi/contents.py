"""Request bodies and responses: their media types, schemas and examples."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from wirebench_core.model.contract import Schema
from wirebench_core.schemas.keywords import UNCHECKED
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.media import media_type
from wirebench_rest.codecs.shapes import json_or_text
from wirebench_rest.openapi.composition import schema_name
from wirebench_rest.openapi.documents import Documents, Node
from wirebench_rest.openapi.keywords import NOTES, bytes_schema
from wirebench_rest.openapi.schemas import Converter
from wirebench_rest.wire import OTHER_PARTS, Media, Style, kind_of

_PREFERRED_KINDS = ("json", "multipart", "form", "xml", "lines", "events", "text", "binary")
_MEDIA_TYPE = re.compile(r"[\w.+*!#$&^-]+/[\w.+*!#$&^-]+( *;[ -~]*)?", re.ASCII)
_OPAQUE = re.compile(r"(image|audio|video)/[^+]*|application/(octet-stream|pdf|g?zip)")
_ASSUMED_TYPES = {"form": "object", "multipart": "object", "lines": "array"}
_SAYS_MORE = ("allOf", "anyOf", "contentEncoding", "format", "oneOf", "properties")


class Content(NamedTuple):
    media: Media
    schema: Schema
    """What stands for the body among the arguments or results, with its examples."""
    node: Node | None = None
    """Its Media Type Object; Swagger has none."""


class Contents:
    """Reads the bodies of one direction."""

    def __init__(self, documents: Documents, converter: Converter) -> None:
        self._documents = documents
        self._converter = converter
        self._read: dict[int, list[Content]] = {}

    def of(self, holder: Node) -> list[Content]:
        """The `content` of a request body, a response or a parameter; the handiest comes first."""
        if id(holder.value) not in self._read:
            declared = self._documents.resolved(holder["content"]).members()
            contents = [
                self._content(self._checked(entry.key, entry), self._documents.resolved(entry))
                for entry in declared
            ]
            self._read[id(holder.value)] = [
                self._with_examples(content, is_first=not place)
                for place, content in enumerate(sorted(contents, key=_rank))
            ]
        return self._read[id(holder.value)]

    def _with_examples(self, content: Content, *, is_first: bool) -> Content:
        """The first form's examples are in its schema, but for those that are XML as text."""
        assert content.node is not None
        given = [value for _, value in examples_of(self._documents, content.node)]
        if is_first:
            given = [text for text in given if content.media.kind == "xml" and type(text) is str]
        return content._replace(media=replace(content.media, examples=tuple(given)))

    def of_swagger(self, holder: Node, content_types: list[str]) -> list[Content]:
        """The `schema` of a Swagger response or body parameter, in each of some media types."""
        if holder.get("schema") is None:
            return []
        given = [entry for entry in holder["examples"].members() if kind_of(entry.key) == "json"]
        examples = [(example, json_or_text(example.value)) for example in given]
        schema = self._converter.illustrated(holder["schema"], examples)
        media = Media(content_type="", schema=dict(schema), xml_name=self._xml_name(holder))
        own = {entry.key: (entry.value,) for entry in holder["examples"].members()}
        if len(content_types) < 2 and given:
            own = {}
        contents = [
            Content(
                replace(
                    media, content_type=self._checked(name, holder), examples=own.get(name, ())
                ),
                schema,
            )
            for name in content_types or ["*/*"]
        ]
        return sorted(contents, key=_rank)

    def _checked(self, content_type: str, node: Node) -> str:
        first = content_type.strip() if ";" in content_type else content_type.split(",")[0].strip()
        if _MEDIA_TYPE.fullmatch(first):
            return first
        message = f"'{content_type}' is not a media type, so it stands for any."
        self._documents.report("invalid-media-type", message, node)
        return "*/*"

    def _content(self, content_type: str, node: Node) -> Content:
        kind = kind_of(content_type)
        examples = examples_of(self._documents, node)
        if kind == "json":
            examples = [(given, json_or_text(value)) for given, value in examples]
        elif kind != "text":
            # Such a string shows the body as it is on the wire, not as JSON.
            examples = [(given, value) for given, value in examples if not isinstance(value, str)]
        if "itemSchema" in node and kind in ("lines", "events", "multipart"):
            schema: Schema = {"type": "array", "items": self._converter.convert(node["itemSchema"])}
        elif _OPAQUE.fullmatch(content_type) and node["schema"].value == {"type": "object"}:
            schema = bytes_schema()  # What generators write for a stream.
        else:
            schema = self._converter.illustrated(node["schema"], examples)
        has_rules = bool(schema.keys() - NOTES - {UNCHECKED})
        is_declared = has_rules or (kind == "json" and "schema" in node)
        encodings = {name: _encoding(field) for name, field in encodings_of(node).items()}
        if kind == "multipart" and (files := self._files(node["schema"], encodings)):
            schema["allOf"] = [*schema.get("allOf", ()), {"properties": files}]
        media = Media(
            content_type=content_type,
            schema=dict(schema) if is_declared else None,
            encodings=encodings,
            xml_name=self._xml_name(node) if kind == "xml" else "root",
        )
        if not is_declared:
            schema.update(_assumed_schema(content_type))
        return Content(media, schema, node)

    def _files(self, schema: Node, encodings: dict[str, Style]) -> dict[str, Schema]:
        """Since 3.1, a part may be a file by its media type alone, and its schema not say so."""
        files = {}
        for given in self._converter.visibility.members(schema):
            member = self._documents.resolved(given)
            file = self._documents.resolved(member["items"]) if "items" in member else member
            says_more = any(keyword in file for keyword in _SAYS_MORE)
            is_plain = file.get("type") in (None, "string") and not says_more
            content_type = encodings.get(given.key, Style()).content_type or "*/*"
            if is_plain and content_type != "*/*" and kind_of(content_type) == "binary":
                as_file = bytes_schema()
                files[given.key] = as_file if file is member else {"items": as_file}
        return files

    def _xml_name(self, holder: Node) -> str:
        schema = holder["schema"]
        return schema_name(self._documents.resolved(schema)) if schema.reference else "root"


def examples_of(documents: Documents, holder: Node) -> list[tuple[Node, Json]]:
    """The examples of a parameter or a media type."""
    given = [holder[key] for key in ("example", "x-example") if key in holder]
    for named in map(documents.resolved, documents.resolved(holder["examples"]).members()):
        given += [named[key] for key in ("dataValue", "value") if key in named]
    return [(example, example.value) for example in given]


def _assumed_schema(content_type: str) -> Schema:
    kind = kind_of(content_type)
    if kind == "json" or content_type == "*/*":
        return {}
    return bytes_schema() if kind == "binary" else {"type": _ASSUMED_TYPES.get(kind, "string")}


def encodings_of(node: Node) -> dict[str, Node]:
    """By field. For the parts of a list: by position, and under `OTHER_PARTS` for the rest."""
    given = node["encoding"].members() or node["prefixEncoding"].items()
    others = {OTHER_PARTS: node["itemEncoding"]} if "itemEncoding" in node else {}
    return {encoding.key: encoding for encoding in given} | others


def _encoding(node: Node) -> Style:
    if any(key in node for key in ("style", "explode", "allowReserved")):
        style = node.text("style") or "form"
        return Style(
            style=style,
            explode=is_exploded(node, style),
            allow_reserved=node.get("allowReserved") is True,
        )
    first, *others = map(str.strip, node.text("contentType").split(","))
    return Style(
        content_type=first if _MEDIA_TYPE.fullmatch(first) else "*/*", other_types=tuple(others)
    )


def is_exploded(node: Node, style: str) -> bool:
    explode = node.get("explode")
    return explode if isinstance(explode, bool) else style in ("form", "cookie")


def _rank(content: Content) -> tuple[bool, int, bool, bool, str]:
    name = media_type(content.media.content_type).name
    kind = "json" if name == "*/*" else content.media.kind
    # A JSON Patch is a list of edits, so a schema that it shares with other types is not its own.
    is_odd = "*" in name or "json-patch" in name
    return (
        content.media.schema is None and kind == "json",
        _PREFERRED_KINDS.index(kind),
        is_odd,
        name != "application/json",
        content.media.content_type,
    )
