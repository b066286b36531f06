"""JSON Schemas for protobuf's JSON mapping."""

from collections.abc import Mapping

from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor

from wirebench_core.model.contract import Schema

_INT32: Schema = {"type": "integer", "format": "int32", "minimum": -(2**31), "maximum": 2**31 - 1}
_UINT32: Schema = {"type": "integer", "format": "uint32", "minimum": 0, "maximum": 2**32 - 1}
_INT64: Schema = {"type": ["integer", "string"], "format": "int64", "pattern": "^-?[0-9]+$"}
_UINT64: Schema = {**_INT64, "format": "uint64", "pattern": "^[0-9]+$", "minimum": 0}
_NUMBER: Schema = {
    "type": ["number", "string"],
    "pattern": r"^(-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?|NaN|-?Infinity)$",
}
_BYTES: Schema = {"type": "string", "contentEncoding": "base64"}
_SCALARS: dict[int, Schema] = {
    FieldDescriptor.CPPTYPE_DOUBLE: _NUMBER,
    FieldDescriptor.CPPTYPE_FLOAT: _NUMBER,
    FieldDescriptor.CPPTYPE_INT32: _INT32,
    FieldDescriptor.CPPTYPE_UINT32: _UINT32,
    FieldDescriptor.CPPTYPE_INT64: _INT64,
    FieldDescriptor.CPPTYPE_UINT64: _UINT64,
    FieldDescriptor.CPPTYPE_BOOL: {"type": "boolean"},
    FieldDescriptor.CPPTYPE_STRING: {"type": "string"},
}
_WELL_KNOWN: dict[str, Schema] = {
    "Any": {
        "type": "object",
        "properties": {"@type": {"type": "string"}},
        "description": "Any message: its fields, and `@type` as type.googleapis.com/FULL.NAME.",
        "examples": [{"@type": "type.googleapis.com/google.protobuf.Empty"}],
    },
    "Timestamp": {"type": "string", "format": "date-time"},
    "Duration": {"type": "string", "pattern": r"^-?[0-9]+(\.[0-9]{1,9})?s$", "examples": ["1.5s"]},
    "FieldMask": {
        "type": "string",
        "description": "Paths in camelCase, joined by commas.",
        "examples": ["name"],
    },
    "Struct": {"type": "object"},
    "ListValue": {"type": "array", "items": {}},
    "Value": {},
    "NullValue": {"type": "null"},
    "DoubleValue": _NUMBER,
    "FloatValue": _NUMBER,
    "Int32Value": _INT32,
    "UInt32Value": _UINT32,
    "Int64Value": _INT64,
    "UInt64Value": _UINT64,
    "BoolValue": _SCALARS[FieldDescriptor.CPPTYPE_BOOL],
    "StringValue": _SCALARS[FieldDescriptor.CPPTYPE_STRING],
    "BytesValue": _BYTES,
}
"""The types of `google.protobuf` whose JSON is not an object of their fields."""

_KEYS: dict[int, Schema] = {
    FieldDescriptor.CPPTYPE_BOOL: {"enum": ["true", "false"]},
    FieldDescriptor.CPPTYPE_INT32: {"pattern": _INT64["pattern"]},
    FieldDescriptor.CPPTYPE_INT64: {"pattern": _INT64["pattern"]},
    FieldDescriptor.CPPTYPE_UINT32: {"pattern": _UINT64["pattern"]},
    FieldDescriptor.CPPTYPE_UINT64: {"pattern": _UINT64["pattern"]},
}


class Schemas:
    def __init__(self, comments: Mapping[str, str]) -> None:
        self._comments = comments
        self._referred: dict[str, Descriptor | EnumDescriptor] = {}

    def reference(self, described: Descriptor | EnumDescriptor) -> Schema:
        if (schema := well_known(described)) is not None:
            return schema
        self._referred[described.full_name] = described
        return {"$ref": f"#/$defs/{described.full_name}"}

    def wrapper(self, described: Descriptor) -> str | None:
        """The argument that holds a message whose JSON has no fields to be arguments."""
        return None if well_known(described) is None else "value"

    def definitions(self) -> dict[str, Schema]:
        """All that was referred to, and what that refers to in turn."""
        made: dict[str, Schema] = {}
        while self._referred:
            name, used = self._referred.popitem()
            if name not in made:
                made[name] = _enum(used) if isinstance(used, EnumDescriptor) else self.message(used)
        return made

    def message(self, described: Descriptor) -> Schema:
        """A field is shown under its JSON name, and also accepted under its name in the file."""
        fields = described.fields
        groups = [oneof.fields for oneof in described.oneofs if len(oneof.fields) > 1]
        optional = {
            "description": self._comments.get(described.full_name),
            "patternProperties": {
                f"^{field.name}$": self._value(field)
                for field in fields
                if field.name != field.json_name
            },
            "required": [field.json_name for field in fields if field.is_required],
            "allOf": [at_most_one([field.json_name for field in group]) for group in groups],
        }
        return {
            "type": "object",
            "properties": {field.json_name: self._field(field) for field in fields},
            "additionalProperties": False,
            **{keyword: value for keyword, value in optional.items() if value},
        }

    def _field(self, field: FieldDescriptor) -> Schema:
        schema = dict(self._value(field))
        if comment := self._comments.get(field.full_name):
            schema["description"] = comment
        if field.GetOptions().deprecated:
            schema["deprecated"] = True
        return schema

    def _value(self, field: FieldDescriptor) -> Schema:
        if field.message_type and field.message_type.GetOptions().map_entry:
            key, value = field.message_type.fields
            names = {"propertyNames": _KEYS[key.cpp_type]} if key.cpp_type in _KEYS else {}
            return {"type": "object", "additionalProperties": self._value(value), **names}
        if named := field.message_type or field.enum_type:
            one = self.reference(named)
        else:
            one = _BYTES if field.type == field.TYPE_BYTES else _SCALARS[field.cpp_type]
        return {"type": "array", "items": one} if field.is_repeated else one


def well_known(described: Descriptor | EnumDescriptor) -> Schema | None:
    package, _, name = described.full_name.rpartition(".")
    return _WELL_KNOWN.get(name) if package == "google.protobuf" else None


def _enum(described: EnumDescriptor) -> Schema:
    names = {"type": "string", "enum": [value.name for value in described.values]}
    return {"anyOf": [names, {"type": "integer"}]}


def at_most_one(names: list[str]) -> Schema:
    branches = [{"required": [name]} for name in names]
    return {"oneOf": [{"not": {"anyOf": branches}}, *branches]}
