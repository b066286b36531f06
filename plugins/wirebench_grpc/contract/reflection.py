"""Asks a running server for its descriptors."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from google.protobuf.message import DecodeError
from grpc import StatusCode
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest, ServerReflectionResponse

from wirebench_core.errors import SendError
from wirebench_grpc.channels import Caller, Metadata
from wirebench_grpc.files import ReflectionVersion

_OWN_PACKAGE = "grpc.reflection."
_USE_FILES = "Import its .proto files, or a descriptor set, such as `grpcurl -protoset-out` writes."
_SIGN_IN = "Set the container's auth, or give a first import --header or --auth."


class Reflected(NamedTuple):
    descriptors: bytes
    """A FileDescriptorSet."""
    roots: list[str]
    """The files that declare the server's services."""
    version: str


def reflect(caller: Caller, metadata: Metadata, version: ReflectionVersion) -> Reflected:
    """Fetch a server's descriptors. The protocol's two versions differ only in their package."""
    try:
        for tried in ("v1", "v1alpha") if version == "auto" else (version,):
            reflection = _Reflection(caller, metadata, tried)
            if listed := reflection.ask([ServerReflectionRequest(list_services="*")]):
                names = [service.name for service in listed[0].list_services_response.service]
                return reflection.describe(
                    [name for name in names if not name.startswith(_OWN_PACKAGE)]
                )
    except DecodeError:
        raise _failed(caller, "its answer is malformed") from None
    raise _failed(caller, "it does not offer reflection")


class _Reflection(NamedTuple):
    caller: Caller
    metadata: Metadata
    version: str

    def describe(self, services: list[str]) -> Reflected:
        found = self._files(
            ServerReflectionRequest(file_containing_symbol=name) for name in services
        )
        roots = {
            file.name
            for file in found.values()
            for service in file.service
            if f"{file.package}.{service.name}".lstrip(".") in services
        }
        if not roots:
            raise _failed(self.caller, "it describes none of its services")
        while missing := {name for file in found.values() for name in file.dependency} - {*found}:
            more = self._files(ServerReflectionRequest(file_by_filename=name) for name in missing)
            if missing.isdisjoint(more):
                raise _failed(self.caller, f"it lacks the file {min(missing)}")
            found |= more
        ordered = [found[name] for name in sorted(found)]
        descriptors = FileDescriptorSet(file=ordered).SerializeToString()
        return Reflected(descriptors, sorted(roots), self.version)

    def ask(self, questions: Iterable[Any]) -> list[Any]:
        """No answers if the server lacks this version."""
        answer = self.caller.call(
            f"/{_OWN_PACKAGE}{self.version}.ServerReflection/ServerReflectionInfo",
            "bidi-streaming",
            [question.SerializeToString() for question in questions],
            self.metadata,
        )
        if answer.code not in (StatusCode.OK, StatusCode.UNIMPLEMENTED):
            cause = f"it answered {answer.code.name} {answer.reason}".rstrip()
            wants_login = answer.code in (StatusCode.UNAUTHENTICATED, StatusCode.PERMISSION_DENIED)
            raise _failed(self.caller, cause, _SIGN_IN if wants_login else _USE_FILES)
        return [ServerReflectionResponse.FromString(message) for message in answer.messages]

    def _files(self, questions: Iterable[Any]) -> dict[str, FileDescriptorProto]:
        answers = (reply.file_descriptor_response for reply in self.ask(questions))
        contents = (content for response in answers for content in response.file_descriptor_proto)
        return {file.name: file for file in map(FileDescriptorProto.FromString, contents)}


def _failed(caller: Caller, cause: str, advice: str = _USE_FILES) -> SendError:
    return SendError(
        "fetch-failed",
        f"Cannot read the contract from {caller.route.server.origin}: {cause}. {advice}",
        delivered=False,
    )
