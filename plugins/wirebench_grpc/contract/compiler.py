"""Makes a contract of a set of descriptors: one operation for each method."""

import base64
from collections import Counter
from collections.abc import Iterable, Sequence
from textwrap import dedent

import msgspec
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto, MethodOptions

from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Contract, Operation, Schema
from wirebench_core.model.findings import Defect
from wirebench_grpc.codec import DESCRIPTORS, OWN_FILES, Codec, read_descriptors
from wirebench_grpc.contract.schemas import Schemas
from wirebench_grpc.files import KIND
from wirebench_grpc.methods import STREAM, Method, kind_of

# The numbers of fields of descriptor.proto, by which a comment says what it belongs to.
_MESSAGES, _SERVICES, _MEMBERS, _NESTED = 4, 6, 2, 3

_NO_METHODS = Defect(
    code="no-operations",
    message="The contract declares no service with a method, so it can only be compared. "
    "To call one, import the .proto file that has the service, or its folder.",
)


def compile_descriptors(content: bytes, roots: Sequence[str], name: str) -> Contract:
    """Only the services of `roots` become operations, or all if it names no file of the set."""
    described = read_descriptors(content)
    comments: dict[str, str] = {}
    for file in described.file:
        comments |= _comments(file)
        file.ClearField("source_code_info")
    pool = Codec(described).pool
    names = [file.name for file in described.file]
    known = set(names)
    own = [pool.FindFileByName(one) for one in [root for root in roots if root in known] or names]
    services = [service for file in own for service in file.services_by_name.values()]
    methods = [method for service in services for method in service.methods]
    if not services and not any(
        file.message_types_by_name or file.enum_types_by_name or file.extensions_by_name
        for file in own
    ):
        raise UsageError(
            "invalid-contract",
            "The contract declares no service, message or enum. Name the .proto file that has "
            "them, or its folder.",
        )
    schemas = Schemas(comments)
    spellings = Counter(short for method in methods for short in _short_names(method))
    operations = [_operation(method, schemas, comments, spellings) for method in methods]
    return Contract(
        kind=KIND,
        format="proto",
        name=services[0].name if len(services) == 1 or (services and not name) else name,
        operations={operation.key: operation for operation in operations},
        definitions=schemas.definitions(),
        parts={
            DESCRIPTORS: base64.b64encode(described.SerializeToString()).decode(),
            OWN_FILES: [file.name for file in own],
        },
        problems=() if methods else (_NO_METHODS,),
    )


def _operation(
    described: MethodDescriptor, schemas: Schemas, comments: dict[str, str], spellings: Counter[str]
) -> Operation:
    service = described.containing_service
    method = Method(
        service=service.full_name,
        name=described.name,
        kind=kind_of(described.client_streaming, described.server_streaming),
        input=described.input_type.full_name,
        output=described.output_type.full_name,
        argument=STREAM if described.client_streaming else schemas.wrapper(described.input_type),
    )
    output = schemas.reference(described.output_type)
    short_names = [short for short in _short_names(described) if spellings[short] == 1]
    comment = comments.get(described.full_name, "")
    level = described.GetOptions().idempotency_level
    return Operation(
        key=method.key,
        name=short_names[0] if short_names else described.full_name,
        aliases=(*short_names, described.full_name),
        summary=" ".join(comment.partition("\n\n")[0].split()).partition(". ")[0],
        description=comment,
        tags=(service.name,),
        safe=level == MethodOptions.NO_SIDE_EFFECTS,
        idempotent=level != MethodOptions.IDEMPOTENCY_UNKNOWN,
        listing={"service": method.service, "method": method.name, "methodKind": method.kind},
        input=_input(described, method, schemas),
        outputs={"0": {"type": "array", "items": output} if method.streams_out else output},
        traits={"methodKind": method.kind},
        folder=(service.name,),
        request_name=method.name,
        wire=msgspec.to_builtins(method),
    )


def _input(described: MethodDescriptor, method: Method, schemas: Schemas) -> Schema:
    if method.argument is None:
        return schemas.message(described.input_type)
    value = schemas.reference(described.input_type)
    if method.streams_in:
        value = {"type": "array", "items": value, "description": "The messages to send, in order."}
    return {
        "type": "object",
        "properties": {method.argument: value},
        "required": [method.argument],
        "additionalProperties": False,
    }


def _short_names(method: MethodDescriptor) -> tuple[str, str]:
    return method.name, f"{method.containing_service.name}/{method.name}"


def _comments(file: FileDescriptorProto) -> dict[str, str]:
    """The comment on each message, field and method, by full name."""
    by_path = {
        tuple(location.path): dedent(text).strip()
        for location in file.source_code_info.location
        if (text := location.leading_comments or location.trailing_comments)
    }
    paths = dict(_message_paths(file.package, (_MESSAGES,), file.message_type))
    for index, service in enumerate(file.service):
        for number, method in enumerate(service.method):
            paths[_SERVICES, index, _MEMBERS, number] = (
                f"{file.package}.{service.name}.{method.name}"
            )
    return {name.lstrip("."): by_path[path] for path, name in paths.items() if path in by_path}


def _message_paths(
    scope: str, above: tuple[int, ...], messages: Iterable[DescriptorProto]
) -> Iterable[tuple[tuple[int, ...], str]]:
    for index, message in enumerate(messages):
        name, path = f"{scope}.{message.name}", (*above, index)
        yield path, name
        for number, field in enumerate(message.field):
            yield (*path, _MEMBERS, number), f"{name}.{field.name}"
        yield from _message_paths(name, (*path, _NESTED), message.nested_type)
