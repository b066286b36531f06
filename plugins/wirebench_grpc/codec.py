"""Between protobuf's JSON mapping and its bytes, by the descriptors of one contract."""

import base64
from graphlib import CycleError, TopologicalSorter
from typing import cast

from google.protobuf import (
    any_pb2,
    duration_pb2,
    empty_pb2,
    field_mask_pb2,
    json_format,
    struct_pb2,
    timestamp_pb2,
    wrappers_pb2,
)
from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError, EncodeError, Message
from google.protobuf.message_factory import GetMessageClass

from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Contract
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json

DESCRIPTORS = "descriptors"
"""The part of a contract that holds its FileDescriptorSet, as base64."""
OWN_FILES = "own files"
"""The part that names its own files, as against those that it only imports."""

_WELL_KNOWN = (
    any_pb2,
    duration_pb2,
    empty_pb2,
    field_mask_pb2,
    struct_pb2,
    timestamp_pb2,
    wrappers_pb2,
)
"""An `Any` may hold these, whether or not the contract imports them."""


class MismatchError(Exception):
    """JSON or bytes are not a message of the type that they should be."""


class Codec:
    def __init__(self, described: FileDescriptorSet) -> None:
        self.pool = DescriptorPool()
        files = {module.DESCRIPTOR.name: module.DESCRIPTOR.serialized_pb for module in _WELL_KNOWN}
        imports = {name: list[str]() for name in files}
        for file in described.file:
            files[file.name], imports[file.name] = file.SerializeToString(), list(file.dependency)
        try:
            for name in TopologicalSorter(imports).static_order():
                self.pool.AddSerializedFile(files[name])
        except KeyError as error:
            raise _invalid(f"it lacks the file {error}") from None
        except (TypeError, CycleError) as error:
            raise _invalid(error.args[0]) from None

    @classmethod
    def of(cls, contract: Contract) -> "Codec":
        return contract.once(
            DESCRIPTORS,
            lambda: cls(read_descriptors(base64.b64decode(contract.parts[DESCRIPTORS]))),
        )

    def encode(self, type_name: str, value: Json) -> bytes:
        message = self._new(type_name)
        if not isinstance(value, dict) and message.DESCRIPTOR.file.package != "google.protobuf":
            raise MismatchError(f"A {type_name} is a JSON object.")
        try:
            json_format.Parse(jsontext.dump(value), message, descriptor_pool=self.pool)
            return message.SerializeToString()
        except (json_format.ParseError, EncodeError) as error:
            raise MismatchError(" ".join(str(error).split())) from None

    def decode(self, type_name: str, content: bytes, notes: set[str]) -> Json:
        """`notes` gains a sentence for each thing that the JSON leaves out."""
        message = self._new(type_name)
        pool = cast(DescriptorPool, _ForgivingPool(self.pool, notes))
        try:
            message.ParseFromString(content)
            value = json_format.MessageToDict(message, descriptor_pool=pool)
        except (DecodeError, json_format.Error, ValueError) as error:
            raise MismatchError(str(error)) from None
        size = message.ByteSize()
        message.DiscardUnknownFields()
        if message.ByteSize() < size:
            notes.add(
                "The response has fields that the contract lacks, and they are left out. "
                "Import the contract again with --update."
            )
        return jsontext.plain(value)

    def _new(self, type_name: str) -> Message:
        try:
            return GetMessageClass(self.pool.FindMessageTypeByName(type_name))()
        except KeyError:
            raise MismatchError(f"The contract has no {type_name}.") from None


class _ForgivingPool:
    """Lets the rest of a message be read when an `Any` in it holds an unknown type."""

    def __init__(self, pool: DescriptorPool, notes: set[str]) -> None:
        self._pool = pool
        self._notes = notes

    def FindMessageTypeByName(self, name: str) -> Descriptor:  # noqa: N802
        try:
            return self._pool.FindMessageTypeByName(name)
        except KeyError:
            self._notes.add(f"The contract has no {name}, so an Any shows only that type's name.")
            return self._pool.FindMessageTypeByName("google.protobuf.Empty")


def read_descriptors(content: bytes) -> FileDescriptorSet:
    try:
        return FileDescriptorSet.FromString(content)
    except DecodeError:
        raise _invalid("it is not a FileDescriptorSet") from None


def _invalid(cause: str) -> UsageError:
    return UsageError(
        "invalid-contract",
        f"The set of descriptors cannot be used: {cause}. Import the .proto files, or write the "
        "set with protoc --include_imports --descriptor_set_out.",
    )
