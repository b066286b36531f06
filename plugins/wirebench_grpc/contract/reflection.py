"""Asks a running server for its descriptors."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from google.protobuf.message import DecodeError
from grpc import StatusCode
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest, ServerReflectionResponse

from wirebench_core.errors import SendError
from wirebench_grpc.channels import Line, Metadata
from wirebench_grpc.files import ReflectionVersion

_OWN_PACKAGE = "grpc.reflection."


class Reflected(NamedTuple):
    descriptors: bytes
    """A FileDescriptorSet."""
    roots: list[str]
    """The files that declare the server's services."""
    version: str


def reflect(line: Line, metadata: Metadata, version: ReflectionVersion) -> Reflected:
    """The two versions of the protocol differ only in their package's name."""
    try:
        for each in ("v1", "v1alpha") if version == "auto" else (version,):
            reflection = _Reflection(line, metadata, each)
            if listed := reflection.ask([ServerReflectionRequest(list_services="*")]):
                names = [service.name for service in listed[0].list_services_response.service]
                return reflection.describe(
                    [name for name in names if not name.startswith(_OWN_PACKAGE)]
                )
    except DecodeError:
        raise _failed(line, "its answer is malformed") from None
    raise _failed(line, "it does not offer reflection")


class _Reflection(NamedTuple):
    line: Line
    metadata: Metadata
    version: str

    def describe(self, services: list[str]) -> Reflected:
        found = self._files(
            ServerReflectionRequest(file_containing_symbol=name) for name in services
        )
        roots = [
            file.name
            for file in found.values()
            if any(f"{file.package}.{each.name}".lstrip(".") in services for each in file.service)
        ]
        if not roots:
            raise _failed(self.line, "it describes none of its services")
        while missing := {name for file in found.values() for name in file.dependency} - {*found}:
            more = self._files(ServerReflectionRequest(file_by_filename=name) for name in missing)
            if missing.isdisjoint(more):
                raise _failed(self.line, f"it lacks the file {min(missing)}")
            found |= more
        ordered = [found[name] for name in sorted(found)]
        descriptors = FileDescriptorSet(file=ordered).SerializeToString()
        return Reflected(descriptors, sorted(roots), self.version)

    def ask(self, questions: Iterable[Any]) -> list[Any]:
        """No answers if the server lacks this version."""
        answer = self.line.call(
            f"/{_OWN_PACKAGE}{self.version}.ServerReflection/ServerReflectionInfo",
            "bidi-streaming",
            [each.SerializeToString() for each in questions],
            self.metadata,
        )
        if answer.code not in (StatusCode.OK, StatusCode.UNIMPLEMENTED):
            raise _failed(self.line, f"it answered {answer.code.name} {answer.reason}".rstrip())
        return [ServerReflectionResponse.FromString(each) for each in answer.messages]

    def _files(self, questions: Iterable[Any]) -> dict[str, FileDescriptorProto]:
        answers = (each.file_descriptor_response for each in self.ask(questions))
        contents = (content for each in answers for content in each.file_descriptor_proto)
        return {file.name: file for file in map(FileDescriptorProto.FromString, contents)}


def _failed(line: Line, cause: str) -> SendError:
    return SendError(
        "fetch-failed",
        f"Cannot read the contract from {line.server.origin}: {cause}. Import its .proto files, "
        "or a descriptor set, such as `grpcurl -protoset-out` writes.",
        delivered=False,
    )
