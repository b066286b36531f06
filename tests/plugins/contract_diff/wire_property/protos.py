"""Edits to protobuf descriptors, judged by the protobuf runtime."""

import base64

from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from tests.plugins.contract_diff.wire_property.messages import values
from tests.plugins.contract_diff.wire_property.trials import adds, harmless
from wirebench_core.errors import UsageError
from wirebench_grpc.codec import DESCRIPTORS, Codec, MismatchError
from wirebench_grpc.contract.compiler import compile_descriptors
from wirebench_grpc.methods import Method

CONTRACTS = ("helloworld", "route-guide", "grpc-health", "grpc-testing", "grpc-channelz")
SCALARS = [
    n
    for n in Field.Type.values()
    if n not in (Field.TYPE_GROUP, Field.TYPE_MESSAGE, Field.TYPE_ENUM)
]
FREE = 900


class Reached:
    """The messages and enums that a method uses."""

    def __init__(self, described, method):
        self.described = described
        self.declared = {}
        pending = [
            (f".{file.package}", one)
            for file in described.file
            if file.package != "google.protobuf"
            for one in (*file.message_type, *file.enum_type)
        ]
        for scope, one in pending:
            name = f"{scope}.{one.name}"
            self.declared[name] = one
            pending += [
                (name, inner)
                for key in ("nested_type", "enum_type")
                for inner in getattr(one, key, ())
            ]
        self.names = [f".{method.input}", f".{method.output}"]
        for name in self.names:
            used = {
                field.type_name: None for field in getattr(self.declared.get(name), "field", ())
            }
            self.names += [
                each for each in used if each in self.declared and each not in self.names
            ]
        found = [self.declared[name] for name in self.names if name in self.declared]
        self.enums = [one for one in found if hasattr(one, "value")]
        self.messages = [
            one for one in found if hasattr(one, "field") and not one.options.map_entry
        ]
        self.fields = [field for message in self.messages for field in message.field]


def renumber(reached, chance):
    chance.choice(reached.fields).number = FREE


def swap_numbers(reached, chance):
    one, other = chance.sample(list(chance.choice(reached.messages).field), 2)
    one.number, other.number = other.number, one.number


def retype(reached, chance):
    field = chance.choice(reached.fields)
    field.type = chance.choice([kind for kind in SCALARS if kind != field.type])
    field.ClearField("type_name")


def other_message(reached, chance):
    field = chance.choice([one for one in reached.fields if one.type == Field.TYPE_MESSAGE])
    field.type_name = chance.choice(
        [
            n
            for n in reached.names
            if reached.declared.get(n) in reached.messages and n != field.type_name
        ]
    )


def repeat(reached, chance):
    field = chance.choice(reached.fields)
    field.label = Field.LABEL_REPEATED + Field.LABEL_OPTIONAL - field.label


def remove_field(reached, chance):
    message = chance.choice(reached.messages)
    message.field.remove(chance.choice(message.field))


def rename_field(reached, chance):
    field = chance.choice(reached.fields)
    field.name = field.json_name = "renamed"


def join_in_oneof(reached, chance):
    message = chance.choice(reached.messages)
    at = chance.randrange(len(message.field) - 1)
    for field in message.field[at : at + 2]:
        field.oneof_index = len(message.oneof_decl)
    message.oneof_decl.add(name="either")


def swap_values(reached, chance):
    one, other = chance.sample(chance.choice(reached.enums).value[1:], 2)
    one.number, other.number = other.number, one.number


def remove_value(reached, chance):
    chance.choice(reached.enums).value.pop()


def rename_value(reached, chance):
    chance.choice(chance.choice(reached.enums).value).name = "RENAMED"


@harmless
@adds
def add_field(reached, chance):
    chance.choice(reached.messages).field.add(
        name="added_field", number=FREE, type=chance.choice(SCALARS), label=Field.LABEL_OPTIONAL
    )


@harmless
@adds
def add_value(reached, chance):
    chance.choice(reached.enums).value.add(name="ADDED", number=FREE)


@harmless
def reserve(reached, chance):
    chance.choice(reached.messages).reserved_range.add(start=FREE, end=FREE + 9)


@harmless
def reorder(reached, chance):
    message = chance.choice([one for one in reached.messages if len(one.field) > 1])
    message.field.sort(key=lambda field: -field.number)


@harmless
def unpack(reached, chance):
    """Also makes the field deprecated, so that a contract with no list of numbers takes part."""
    field = chance.choice(reached.fields)
    field.options.deprecated = True
    if field.label == Field.LABEL_REPEATED and field.type in (Field.TYPE_INT32, Field.TYPE_INT64):
        field.options.packed = False


@harmless
def rename_type(reached, chance):
    name = chance.choice([n for n in reached.names if reached.declared.get(n) in reached.messages])
    reached.declared[name].name += "2"
    users = [
        (field, "type_name")
        for one in reached.declared.values()
        for field in getattr(one, "field", ())
    ]
    for service in (service for file in reached.described.file for service in file.service):
        users += [
            (method, key) for method in service.method for key in ("input_type", "output_type")
        ]
    for user, key in users:
        if f"{getattr(user, key)}.".startswith(f"{name}."):
            setattr(user, key, getattr(user, key).replace(name, f"{name}2", 1))


class Rpc:
    edits = (
        *(renumber, swap_numbers, retype, other_message, repeat, remove_field, rename_field),
        *(join_in_oneof, swap_values, remove_value, rename_value),
        *(add_field, add_value, reserve, reorder, unpack, rename_type),
    )

    def __init__(self, contract, operation):
        self.name, self._method = operation.key, Method.of(operation)
        described = FileDescriptorSet.FromString(base64.b64decode(contract.parts[DESCRIPTORS]))
        for service in (service for file in described.file for service in file.service):
            for method in list(service.method):
                if not self.name.endswith(f".{service.name}/{method.name}"):
                    service.method.remove(method)
        self._content = described.SerializeToString()
        self.original = compile_descriptors(self._content, (), "")

    def mutated(self, edit, chance):
        described = FileDescriptorSet.FromString(self._content)
        try:
            edit(Reached(described, self._method), chance)
            return compile_descriptors(described.SerializeToString(), (), "")
        except (IndexError, ValueError, UsageError):
            return None  # The edit finds no place, or leaves no valid contract.

    def write(self, contract, direction, chance, count):
        operation = contract.operations[self.name]
        method = Method.of(operation)
        schema = operation.input if direction == "request" else operation.outputs["0"]
        if direction == "request" and method.argument:
            schema = schema["properties"][method.argument]
        for value in values(schema.get("items", schema), contract.definitions, chance, count):
            try:
                yield Codec.of(contract).encode(self._type(contract, direction), value)
            except MismatchError:
                continue

    def read(self, contract, direction, message):
        try:
            return Codec.of(contract).decode(self._type(contract, direction), message, set())
        except MismatchError:
            return None

    def _type(self, contract, direction):
        method = Method.of(contract.operations[self.name])
        return method.input if direction == "request" else method.output


def subjects(bench, corpus, _scratch):
    contracts = [bench.read_contract(str(corpus / "proto" / name))[1] for name in CONTRACTS]
    return [
        Rpc(contract, found) for contract in contracts for found in contract.operations.values()
    ]
