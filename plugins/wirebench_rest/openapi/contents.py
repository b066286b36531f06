"""Request bodies and responses: their media types, schemas and examples."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from wirebench_core.model.contract import Schema
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.media import media_type
from wirebench_rest.codecs.shapes import json_or_text
from wirebench_rest.openapi.discriminators import name_of
from wirebench_rest.openapi.documents import Documents, Node
from wirebench_rest.openapi.keywords import NOTES, bytes_schema
from wirebench_rest.openapi.schemas import Converter
from wirebench_rest.wire import Media, Style, kind_of

_PREFERRED_KINDS = ("json", "multipart", "form", "xml", "lines", "events", "text", "binary")
_MEDIA_TYPE = re.compile(r"[\w.+*!#$&^-]+/[\w.+*!#$&^-]+( *;[ -~]*)?", re.ASCII)


class Content(NamedTuple):
    media: Media
    schema: Schema
    """What stands for the body among the arguments or results, with its examples."""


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
                self._content(self._checked(each.key, each), self._documents.resolved(each))
                for each in declared
            ]
            self._read[id(holder.value)] = sorted(contents, key=_rank)
        return self._read[id(holder.value)]

    def of_swagger(self, holder: Node, content_types: list[str]) -> list[Content]:
        """The `schema` of a Swagger response or body parameter, in each of some media types."""
        if holder.get("schema") is None:
            return []
        given = [each for each in holder["examples"].members() if kind_of(each.key) == "json"]
        examples = [(each, json_or_text(each.value)) for each in given]
        schema = self._converter.illustrated(holder["schema"], examples)
        media = Media(content_type="", schema=dict(schema), xml_name=self._xml_name(holder))
        contents = [
            Content(replace(media, content_type=self._checked(each, holder)), schema)
            for each in content_types or ["*/*"]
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
        if "itemSchema" in node and kind in ("lines", "events"):
            schema: Schema = {"type": "array", "items": self._converter.convert(node["itemSchema"])}
        else:
            schema = self._converter.illustrated(node["schema"], examples)
        is_declared = not schema.keys() <= NOTES or (kind == "json" and "schema" in node)
        encodings = {each.key: _encoding(each) for each in node["encoding"].members()}
        if kind == "multipart":
            _mark_files(schema, encodings)
        media = Media(
            content_type=content_type,
            schema=dict(schema) if is_declared else None,
            encodings=encodings,
            xml_name=self._xml_name(node) if kind == "xml" else "root",
        )
        if not is_declared:
            schema.update(_assumed_schema(content_type))
        return Content(media, schema)

    def _xml_name(self, holder: Node) -> str:
        schema = holder["schema"]
        return name_of(self._documents.resolved(schema)) if schema.reference else "root"


def examples_of(documents: Documents, holder: Node) -> list[tuple[Node, Json]]:
    """The examples of a parameter or a media type."""
    given = [holder[key] for key in ("example", "x-example") if key in holder]
    for named in map(documents.resolved, documents.resolved(holder["examples"]).members()):
        given += [named[key] for key in ("dataValue", "value") if key in named]
    return [(each, each.value) for each in given]


def _assumed_schema(content_type: str) -> Schema:
    kind = kind_of(content_type)
    if kind == "json" or content_type == "*/*":
        return {}
    if kind in ("form", "multipart"):
        return {"type": "object"}
    if kind == "lines":
        return {"type": "array"}
    return bytes_schema() if kind == "binary" else {"type": "string"}


def _mark_files(schema: Schema, encodings: dict[str, Style]) -> None:
    """Since 3.1, a part may be a file by its media type alone, with a schema that says nothing."""
    for name, style in encodings.items():
        member = schema.get("properties", {}).get(name)
        content_type = style.content_type or "*/*"
        if member is not None and content_type != "*/*" and kind_of(content_type) == "binary":
            file = member["items"] if isinstance(member.get("items"), dict) else member
            if file.keys() <= NOTES:
                file.update(bytes_schema())


def _encoding(node: Node) -> Style:
    if any(key in node for key in ("style", "explode", "allowReserved")):
        style = node.text("style") or "form"
        return Style(style=style, explode=is_exploded(node, style))
    first = node.text("contentType").split(",")[0].strip()
    return Style(content_type=first if _MEDIA_TYPE.fullmatch(first) else "*/*")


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
