"""The schema of an operation's arguments: its parameters by location, and its body."""

from wirebench_core.model.contract import Schema
from wirebench_core.schemas.keywords import ANY_CASE, CREDENTIAL, UNLISTED
from wirebench_rest.files import Slot
from wirebench_rest.openapi.contents import Content
from wirebench_rest.openapi.parameters import Declared
from wirebench_rest.wire import GROUPS, PART_HEADERS

_CREDENTIAL = {
    "type": "string",
    "description": "Only to replace the project's credentials, such as with a login's handle.",
    CREDENTIAL: True,
}


class Arguments:
    def __init__(self) -> None:
        self.schema = closed_object()

    def add_parameter(self, declared: Declared) -> None:
        parameter, schema, is_required, _ = declared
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

    def allow_accept(self) -> None:
        if not self._has_header("accept"):
            self._add_unlisted("headers", "Accept")

    def add_credential(self, slot: Slot, *, is_listed: bool) -> None:
        """Call this last: a group that holds nothing else counts as a credential itself."""
        group = GROUPS[slot.location]
        if not is_listed:
            self._add_unlisted(group, slot.name)
            return
        is_new = group not in self.schema["properties"]
        self._add(group, slot.name, _CREDENTIAL, False)
        if is_new:
            self.schema["properties"][group][CREDENTIAL] = True

    def _has_header(self, name: str) -> bool:
        headers = self.schema["properties"].get("headers", {}).get("properties", ())
        return name in map(str.lower, headers)

    def _add_unlisted(self, group: str, name: str) -> None:
        self.schema.setdefault(UNLISTED, {}).setdefault(group, []).append(name)

    def _add(self, group: str, name: str, schema: Schema, is_required: bool) -> None:
        members = self.schema["properties"].get(group) or closed_object()
        if group == "headers":
            members[ANY_CASE] = True
        add_member(members, name, schema, is_required)
        add_member(self.schema, group, members, is_required)


def closed_object() -> Schema:
    return {"type": "object", "properties": {}, "additionalProperties": False}


def headers_object(headers: list[Declared]) -> Schema:
    holder = {"type": "object", "properties": {}, ANY_CASE: True}
    for parameter, schema, is_required, _ in headers:
        add_member(holder, parameter.name, schema, is_required)
    return holder


def add_member(holder: Schema, name: str, schema: Schema, is_required: bool) -> None:
    holder["properties"][name] = schema
    if is_required and name not in holder.get("required", ()):
        holder.setdefault("required", []).append(name)
