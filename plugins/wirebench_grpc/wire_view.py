"""Protobuf as it is on the wire, for `diff-contract`: numbers, wire types, and the JSON mapping."""

import base64
from collections.abc import Container, Iterable, Iterator

from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor
from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FeatureSet,
    FieldDescriptorProto,
    FileDescriptorProto,
)
from msgspec.structs import replace

from wirebench_contract_diff.wire import (
    Fact,
    Field,
    Layout,
    WireMessage,
    WireOperation,
    WireType,
    WireView,
)
from wirebench_core.model.contract import Contract, Operation, Schema
from wirebench_core.model.findings import Direction
from wirebench_grpc.codec import DESCRIPTORS, OWN_FILES, Codec, read_descriptors
from wirebench_grpc.contract.schemas import at_most_one, well_known
from wirebench_grpc.methods import Method
from wirebench_grpc.standalone import Described, fields_of, standalone

_JSON = "JSON"
_ANY = "google.protobuf.Any"
_WELL_KNOWN = "google.protobuf."
_EITHER_WAY: frozenset[Direction] = frozenset({"request", "response"})
_UINT31 = ("varint 0 or 1", "varint below 2**31")
_INT32 = (*_UINT31, "varint from -2**31")
_UINT32 = (*_UINT31, "varint below 2**32")
_BYTES = {
    "bool": _UINT31[:1],
    "int32": _INT32,
    "enum": _INT32,
    "uint32": _UINT32,
    "int64": (*_INT32, *_UINT32, "varint below 2**63", "varint from -2**63"),
    "uint64": (*_UINT32, "varint below 2**63", "varint below 2**64"),
    "sint32": ("zigzag 32",),
    "sint64": ("zigzag 32", "zigzag 64"),
    "bytes": ("string", "message", "bytes"),
}
"""The encoded values that each type reads as the same number or bytes. Others share none."""

_Declaration = DescriptorProto | EnumDescriptorProto


def describe(contract: Contract) -> WireView:
    types = _Types(contract)
    operations = {key: _operation(found, types) for key, found in contract.operations.items()}
    types.definitions()  # Those of methods come first, since their Any may hold more.
    named = types.named(contract)
    return WireView(operations, types.definitions(), clients="binary", types=named)


def _operation(operation: Operation, types: "_Types") -> WireOperation:
    method = Method.of(operation)
    messages = {
        "request": WireMessage("request", types.top(method.input)),
        "response.0": WireMessage("response", types.top(method.output), outcome="success"),
    }
    # A client may retry what is idempotent, and may also cache what has no side effects.
    promises = ["IDEMPOTENT"] * operation.idempotent + ["NO_SIDE_EFFECTS"] * operation.safe
    return WireOperation(messages, operation.traits | {"idempotency": promises})


class _Types:
    def __init__(self, contract: Contract) -> None:
        self._pool = Codec.of(contract).pool
        self._pending: dict[str, Descriptor | EnumDescriptor] = {}
        self._declared: dict[str, tuple[_Declaration, bool]] = {}
        self._in_any: Container[str] = self._declared
        self._made: dict[str, Schema] = {}
        self._files: dict[str, FileDescriptorProto] = {}
        for file in read_descriptors(base64.b64decode(contract.parts[DESCRIPTORS])).file:
            self._files[file.name] = file
            has_json = _has_json(file, inherited=file.syntax not in ("", "proto2"))
            self._declare(file.package, [*file.message_type, *file.enum_type], has_json=has_json)

    def top(self, name: str) -> Schema:
        described = self._pool.FindMessageTypeByName(name)
        form = Fact("JSON form", _json_form(described), only=_JSON)
        return Layout((form,)).on(self._reference(described))

    def named(self, contract: Contract) -> dict[str, WireType]:
        """A type that no method reaches is stored or queued, so it is written and read."""
        own = set(contract.parts[OWN_FILES])
        types: dict[str, Described] = {
            name: self._pool.FindMessageTypeByName(name)
            if isinstance(declared, DescriptorProto)
            else self._pool.FindEnumTypeByName(name)
            for name, (declared, _) in self._declared.items()
            if not name.startswith(_WELL_KNOWN)
        }
        methods = map(Method.of, contract.operations.values())
        alone = standalone(types, (name for one in methods for name in (one.input, one.output)))
        self._in_any = alone  # Where no method has an Any, it holds what also travels on its own.
        return {
            name: WireType(
                "enum" if isinstance(described, EnumDescriptor) else "message",
                self._reference(described),
                _EITHER_WAY if name in alone else frozenset(),
                is_imported=described.file.name not in own,
            )
            for name, described in types.items()
        }

    def definitions(self) -> dict[str, Schema]:
        made = self._made
        while self._pending:
            name, used = self._pending.popitem()
            if name not in made:
                made[name] = (
                    self._enum(used) if isinstance(used, EnumDescriptor) else self._message(used)
                )
        return made

    def _declare(self, scope: str, found: Iterable[_Declaration], *, has_json: bool) -> None:
        for declared in found:
            name = f"{scope}.{declared.name}".lstrip(".")
            self._declared[name] = (declared, _has_json(declared, inherited=has_json))
            if isinstance(declared, DescriptorProto):
                inner: list[_Declaration] = [*declared.nested_type, *declared.enum_type]
                self._declare(name, inner, has_json=self._declared[name][1])

    def _reference(self, described: Descriptor | EnumDescriptor) -> Schema:
        self._pending[described.full_name] = described
        return {"$ref": f"#/$defs/{described.full_name}"}

    def _layout(self, name: str, *facts: Fact) -> Layout:
        declared, has_json = self._declared[name]
        past_end = isinstance(declared, DescriptorProto)  # An enum's ranges include their end.
        support = "checked" if has_json else "best effort"
        return Layout(
            (
                Fact("type's name", name, (), "type-renamed"),
                Fact("support for JSON", support, ("checked",) * has_json, only=_JSON),
                *facts,
            ),
            reserved_numbers=tuple((r.start, r.end - past_end) for r in declared.reserved_range),
            reserved_names=tuple(declared.reserved_name),
            names_only=_JSON,
        )

    def _enum(self, described: EnumDescriptor) -> Schema:
        sort = "closed" if described.is_closed else "open"
        layout = self._layout(
            described.full_name, Fact("enum", sort, ("unnamed",) * (sort == "open"))
        )
        numbers = {value.name: value.number for value in described.values}
        return replace(layout, numbers=numbers).on({"type": "integer"})

    def _utf8_checks(self, described: Descriptor) -> dict[int, bool]:
        """Whether a reader refuses bytes that are no UTF-8, by the number of each string field."""
        file, declared = self._files[described.file.name], self._declared[described.full_name][0]
        assert isinstance(declared, DescriptorProto)
        usual = FeatureSet.NONE if file.syntax in ("", "proto2") else FeatureSet.VERIFY
        usual = file.options.features.utf8_validation or usual
        return {
            field.number: (field.options.features.utf8_validation or usual) == FeatureSet.VERIFY
            for field in declared.field
            if field.type == field.TYPE_STRING
        }

    def _message(self, described: Descriptor) -> Schema:
        fields = fields_of(described)
        named = {name: field.message_type or field.enum_type for name, field in fields.items()}
        properties = {name: self._reference(used) if used else {} for name, used in named.items()}
        checks = self._utf8_checks(described)
        members = {
            name: _field(name, field, checks.get(field.number)) for name, field in fields.items()
        }
        if described.full_name == _ANY:
            # An Any names its message, which can be any of the contract's.
            for name, (declared, _) in self._declared.items():
                if (
                    isinstance(declared, DescriptorProto)
                    and name in self._in_any
                    and not name.startswith(_WELL_KNOWN)
                    and not declared.options.map_entry
                ):
                    properties[name] = self._reference(self._pool.FindMessageTypeByName(name))
                    members[name] = Field(path=f"({name})")
        is_set = described.GetOptions().message_set_wire_format
        layout = self._layout(
            described.full_name, Fact("format", "MessageSet" if is_set else "usual")
        )
        groups = [[field.json_name for field in oneof.fields] for oneof in described.oneofs]
        schema: Schema = {
            "type": "object",
            "properties": properties,
            "required": [name for name, field in fields.items() if field.is_required],
            "allOf": [True, *(at_most_one(group) for group in groups if len(group) > 1)],
        }
        ranges = tuple((start, end - 1) for start, end in described.extension_ranges)
        return replace(layout, fields=members, extension_numbers=ranges).on(schema)


def _has_json(declared: _Declaration | FileDescriptorProto, *, inherited: bool) -> bool:
    own = declared.options.features.json_format
    return own == FeatureSet.ALLOW if own else inherited


def _field(name: str, field: FieldDescriptor, is_checked: bool | None) -> Field:
    path = f".{name}[]" if field.is_repeated else None
    facts = tuple(_facts(name, field))
    if is_checked is not None:
        facts += (Fact("check of UTF-8", "on" if is_checked else "off", rank=-is_checked),)
    return Field(f"number {field.number}", facts, path)


def _facts(name: str, field: FieldDescriptor) -> Iterator[Fact]:
    """Those of binary clients come first, so that a change is not told again for JSON clients."""
    kind = (
        FieldDescriptorProto.Type.DESCRIPTOR.values_by_number[field.type]
        .name.removeprefix("TYPE_")
        .lower()
    )
    is_map = bool(field.message_type and field.message_type.GetOptions().map_entry)
    yield Fact(
        "type",
        "delimited message" if kind == "group" else kind,
        _BYTES.get(kind, (kind,)),
        "type-changed",
    )
    count = "repeated" if field.is_repeated else "single"
    yield Fact("cardinality", count, ("single", count), "type-changed")
    if not field.is_repeated and not field.message_type:
        yield Fact("default", _default(field), kind="default-changed")
    form = _json_form(field.message_type or field.enum_type) or _scalar_form(kind)
    form = "map" if is_map else f"list of {form}" if field.is_repeated else form
    allows = ("number", form) if form == "quoted number" else None
    yield Fact("JSON form", form, allows, "type-changed", _JSON)
    yield Fact("JSON name", name, None, "field-renamed", _JSON)
    yield Fact("name", field.name, None, "field-renamed", _JSON)
    yield Fact("packing", "packed" if field.is_packed else "not packed", ())
    yield Fact("presence", "explicit" if field.has_presence else "implicit", ())
    oneof = field.containing_oneof
    is_real = oneof and (len(oneof.fields) > 1 or not oneof.name.startswith(("_", "X_")))
    yield Fact("oneof", oneof.name if oneof and is_real else "none", (), "choice-changed")


def _default(field: FieldDescriptor) -> str:
    value = field.default_value
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    is_whole = isinstance(value, bool) or (isinstance(value, float) and value.is_integer())
    return repr(int(value) if is_whole else value) if value else "the zero value"


def _json_form(described: Descriptor | EnumDescriptor | None) -> str:
    if described is None:
        return ""
    if well_known(described) is not None:
        return described.name
    return "name" if isinstance(described, EnumDescriptor) else "object"


def _scalar_form(kind: str) -> str:
    if kind in ("bool", "string", "bytes"):
        return "base64" if kind == "bytes" else kind
    return "quoted number" if kind.endswith("64") else "number"
