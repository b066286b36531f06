"""The parameters of an operation, and the schema of the arguments that they and its body make."""

from typing import NamedTuple

from wirebench_core.model.contract import Schema
from wirebench_core.schemas.keywords import ANY_CASE, CREDENTIAL, UNCHECKED, UNLISTED, closed_object
from wirebench_core.toolbox.media import TOKEN
from wirebench_rest.files import Slot
from wirebench_rest.openapi.contents import Content, Contents, examples_of, is_exploded
from wirebench_rest.openapi.documents import Documents, Node
from wirebench_rest.openapi.schemas import Converter
from wirebench_rest.wire import GROUPS, PART_HEADERS, PATH_VARIABLE, Parameter, variable_name

_SWAGGER_STYLES = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}
_SET_BY_TRANSPORT = ("content-length", "host", "transfer-encoding")
_SET_ELSEWHERE = ("accept", "content-type")
_CREDENTIAL = {
    "type": "string",
    "description": "Only to replace the project's credentials, such as with a login's handle.",
    CREDENTIAL: True,
}


class Declared(NamedTuple):
    parameter: Parameter
    schema: Schema
    is_required: bool
    node: Node


class Parameters:
    def __init__(self, documents: Documents, converter: Converter, contents: Contents) -> None:
        self._documents = documents
        self._converter = converter
        self._contents = contents
        self._read: dict[int, Declared | None] = {}
        self._headers: dict[tuple[str, int], Declared] = {}

    def of(self, path: str, path_item: Node, operation: Node) -> list[Declared]:
        """The operation's own parameters replace those of its path that have the same name."""
        by_name: dict[tuple[str, str], Declared] = {}
        for holder in (path_item, operation):
            for given in self._documents.resolved(holder["parameters"]).items():
                if declared := self._declared(self._documents.resolved(given)):
                    location, name = declared.parameter.location, declared.parameter.name
                    by_name[location, name.lower() if location == "header" else name] = declared
        in_path = [
            self._variable(name, by_name, operation)
            for name in dict.fromkeys(PATH_VARIABLE.findall(path.partition("#")[0]))
        ]
        for (location, name), unused in by_name.items():
            if location == "path":
                message = f"The path {path} has no {{{name}}}, so this parameter is ignored."
                self._documents.report("invalid-parameter", message, unused.node)
        if any(location == "querystring" for location, _ in by_name):
            for key in [key for key in by_name if key[0] == "query"]:
                message = "Another parameter is the whole query, so this one is ignored."
                self._documents.report("invalid-parameter", message, by_name.pop(key).node)
        return in_path + [by_name[key] for key in by_name if key[0] != "path"]

    def headers_of(self, holder: Node, *, of_part: bool = False) -> list[Declared]:
        """The headers that a response, or a part of a multipart body, declares."""
        # A part's name and file name already make its `Content-Disposition`.
        generated = (*_SET_BY_TRANSPORT, "content-type", *["content-disposition"] * of_part)
        headers = []
        for given in self._documents.resolved(holder["headers"]).members():
            name, node = given.key, self._documents.resolved(given)
            if node.value is None and not of_part:
                node = given  # As a schema, a broken reference says that it is not checked.
            is_generated = name.lower() in generated
            if isinstance(node.value, dict) and TOKEN.fullmatch(name) and not is_generated:
                if (name, id(node.value)) not in self._headers:
                    self._headers[name, id(node.value)] = self._convert(node, name, "header")
                headers.append(self._headers[name, id(node.value)])
        return headers

    def _variable(
        self, name: str, by_name: dict[tuple[str, str], Declared], operation: Node
    ) -> Declared:
        """Take the parameter for a variable of the path; one that is not declared is a string."""
        declared = by_name.pop(("path", name), None)
        declared = declared or by_name.pop(("path", variable_name(name)), None)
        if declared is None:
            message = f"The path's {{{name}}} is not declared, so it is taken as a string."
            self._documents.report("invalid-parameter", message, operation)
            parameter = Parameter(name=variable_name(name), location="path", style="simple")
            return Declared(parameter, {"type": "string"}, True, operation)
        if declared.schema.get("type") == "object" and not declared.parameter.content_type:
            declared.schema.setdefault("minProperties", 1)  # A segment cannot be empty.
        return declared._replace(is_required=True)

    def _declared(self, node: Node) -> Declared | None:
        if id(node.value) not in self._read:
            name, location = node.text("name"), node.text("in")
            declared = self._convert(node, name, location) if self._is_usable(node) else None
            self._read[id(node.value)] = declared
        return self._read[id(node.value)]

    def _is_usable(self, node: Node) -> bool:
        name, location = node.text("name"), node.text("in")
        others = ("body", "formData") if self._documents.is_swagger else ("querystring",)
        if node.value is None:
            return False
        if location not in (*GROUPS, *others) or not (name or location == "body"):
            problem = f"A parameter needs a name, and 'in' one of {', '.join((*GROUPS, *others))}"
        elif location in ("header", "cookie") and not TOKEN.fullmatch(name):
            problem = f"A {location} cannot be called '{name}'"
        else:
            ignored = _SET_BY_TRANSPORT + _SET_ELSEWHERE * (not self._documents.is_swagger)
            return location != "header" or name.lower() not in ignored
        self._documents.report("invalid-parameter", f"{problem}, so this one is ignored.", node)
        return False

    def _convert(self, node: Node, name: str, location: str) -> Declared:
        content_type, schema = (None, {}) if location == "body" else self._value(node)
        style, explode = self._style(node, location)
        reserving = ("query", "path") if self._documents.version >= "3.2" else ("query",)
        parameter = Parameter(
            name=name,
            location=location,
            style=style,
            explode=explode,
            allow_reserved=node.get("allowReserved") is True and location in reserving,
            allow_empty=node.get("allowEmptyValue") is True,
            content_type=content_type,
        )
        is_filled = location == "header" and name.lower() in _SET_ELSEWHERE
        return Declared(parameter, schema, node.get("required") is True and not is_filled, node)

    def _value(self, node: Node) -> tuple[str | None, Schema]:
        """The media type, if it has one, and the schema of a parameter or a header."""
        content_type = None
        if contents := self._contents.of(node):
            content_type, schema = contents[0].media.content_type, contents[0].schema
        elif "schema" in node:
            schema = self._converter.illustrated(node["schema"], examples_of(self._documents, node))
        else:
            given = [(node["x-example"], node.get("x-example"))] if "x-example" in node else []
            schema = self._converter.illustrated(node, given)
        if content_type is None and not schema.keys() - {"description", UNCHECKED}:
            schema["type"] = "string"
        if description := node.text("description"):
            schema["description"] = description
        if node.get("deprecated") is True:
            schema["deprecated"] = True
        return content_type, schema

    def _style(self, node: Node, location: str) -> tuple[str, bool]:
        usual = "simple" if location in ("path", "header") else "form"
        if self._documents.is_swagger:
            collection = node.text("collectionFormat")
            is_list = node.get("type") == "array"
            explode = usual == "form" and (collection == "multi" or not is_list)
            return _SWAGGER_STYLES.get(collection, usual), explode
        style = node.text("style") or usual
        return style, is_exploded(node, style)


class Arguments:
    def __init__(self, parameters: list[Declared]) -> None:
        self.schema = closed_object({})
        for parameter, schema, is_required, _ in parameters:
            if parameter.location == "querystring":
                add_member(self.schema, "query", schema, is_required)
            else:
                self._add(GROUPS[parameter.location], parameter.name, schema, is_required)

    def add_body(self, contents: list[Content], is_required: bool) -> None:
        first, *others = contents
        alike = [other for other in others if other.media.schema == first.media.schema]
        names = [
            media.content_type for media, *_ in (first, *alike) if "*" not in media.content_type
        ]
        if len(names) > 1 and not self._has_header("content-type"):
            choice = {"type": "string", "enum": names, "default": names[0]}
            self._add("headers", "Content-Type", choice, False)
        add_member(self.schema, "body", first.schema, is_required)

    def add_part_headers(self, part: str, headers: list[Declared], is_sent: bool) -> None:
        """`is_sent` says that every call has this part."""
        schema = headers_object(headers) | {"additionalProperties": False}
        self._add(PART_HEADERS, part, schema, is_sent and "required" in schema)

    def finish(self, slots: dict[Slot, bool]) -> None:
        """Add `Accept` and the credentials. A group that holds only credentials counts as one."""
        accept = {} if self._has_header("accept") else {Slot(name="Accept"): False}
        for slot, is_listed in (*accept.items(), *slots.items()):
            group = GROUPS[slot.location]
            if not is_listed:
                self.schema.setdefault(UNLISTED, {}).setdefault(group, []).append(slot.name)
                continue
            is_new = group not in self.schema["properties"]
            self._add(group, slot.name, _CREDENTIAL, False)
            if is_new:
                self.schema["properties"][group][CREDENTIAL] = True

    def _has_header(self, name: str) -> bool:
        headers = self.schema["properties"].get("headers", {}).get("properties", ())
        return name in map(str.lower, headers)

    def _add(self, group: str, name: str, schema: Schema, is_required: bool) -> None:
        members = self.schema["properties"].get(group) or closed_object({})
        if group == "headers":
            members[ANY_CASE] = True
        add_member(members, name, schema, is_required)
        add_member(self.schema, group, members, is_required)


def headers_object(headers: list[Declared]) -> Schema:
    holder = {"type": "object", "properties": {}, ANY_CASE: True}
    for parameter, schema, is_required, _ in headers:
        add_member(holder, parameter.name, schema, is_required)
    return holder


def add_member(holder: Schema, name: str, schema: Schema, is_required: bool) -> None:
    holder["properties"][name] = schema
    if is_required and name not in holder.get("required", ()):
        holder.setdefault("required", []).append(name)
