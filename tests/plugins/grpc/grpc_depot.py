"""A grpcio server with every shape of method, built from code that protoc generates."""

import importlib
import queue
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
from grpc_reflection.v1alpha import reflection, reflection_pb2
from grpc_tools import protoc

PROTOS = {
    "depot/v1/parcel.proto": """
syntax = "proto3";
package depot.v1;
import "google/protobuf/any.proto";
import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto";

message Parcel {
  enum Size { SIZE_UNKNOWN = 0; SMALL = 1; LARGE = 2; }
  // What is printed on it.
  string label_text = 1;
  int64 serial = 2;
  Size size = 3;
  bytes seal = 4;
  repeated Parcel contents = 5;
  map<int32, string> shelves = 6;
  oneof destination { string street = 7; uint32 locker = 8; }
  google.protobuf.Timestamp due = 9;
  google.protobuf.Struct extras = 10;
  google.protobuf.Any attached = 11;
  double weight = 12;
  string password = 13;
}
""",
    "depot/v1/depot.proto": """
syntax = "proto3";
package depot.v1;
import "depot/v1/parcel.proto";
import "google/protobuf/wrappers.proto";
// import "not/there.proto";

service Depot {
  // Hands a parcel back. Nothing is stored.
  rpc Echo(Parcel) returns (Parcel) { option idempotency_level = NO_SIDE_EFFECTS; }
  rpc Split(Parcel) returns (stream Parcel);
  rpc Pack(stream Parcel) returns (Parcel);
  rpc Relay(stream Parcel) returns (stream Parcel);
  rpc Shout(google.protobuf.StringValue) returns (google.protobuf.StringValue);
}
""",
}

HANGING = queue.SimpleQueue()
"""For each call that hangs, an event that is set when its client leaves."""


def write_protos(folder):
    for name, text in PROTOS.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


class Depot:
    """A parcel's label asks for a behaviour: a status's name, `hang`, `foreign` or `metadata`."""

    def Echo(self, parcel, context):  # noqa: N802
        label = parcel.label_text
        if label in grpc.StatusCode.__members__:
            context.abort(grpc.StatusCode[label], "as asked")
        elif label == "hang":
            ended = threading.Event()
            context.add_callback(ended.set)
            HANGING.put(ended)
            ended.wait(60)
        elif label == "foreign":
            parcel.attached.type_url = "type.googleapis.com/other.Thing"
            parcel.MergeFromString(b"\xf8\x07\x01")
        elif label == "metadata":
            metadata = context.invocation_metadata()
            context.set_trailing_metadata([(f"got-{name}", value) for name, value in metadata])
        return parcel

    def Split(self, parcel, context):  # noqa: N802
        return self.Relay(parcel.contents, context)

    def Pack(self, parcels, context):  # noqa: N802
        return sys.modules["depot.v1.parcel_pb2"].Parcel(contents=self.Relay(parcels, context))

    def Relay(self, parcels, context):  # noqa: N802
        return (self.Echo(each, context) for each in parcels)

    def Shout(self, text, context):  # noqa: N802
        return type(text)(value=text.value.upper())


class Guard(grpc.ServerInterceptor):
    """Lets a call through only if `admits` holds for its metadata."""

    def __init__(self, admits):
        self._admits = admits

    def intercept_service(self, continuation, details):
        if self._admits(dict(details.invocation_metadata)):
            return continuation(details)
        return grpc.stream_stream_rpc_method_handler(
            lambda _, context: context.abort(grpc.StatusCode.UNAUTHENTICATED, "who?")
        )


@contextmanager
def running(folder, credentials=None, reflects="v1alpha", admits=None):
    """Yields `host:port`. `reflects` is the one version of reflection that it offers, if any."""
    if "depot.v1.depot_pb2_grpc" not in sys.modules:
        _generate(folder)
    server = grpc.server(ThreadPoolExecutor(4), interceptors=[Guard(admits)] if admits else [])
    sys.modules["depot.v1.depot_pb2_grpc"].add_DepotServicer_to_server(Depot(), server)
    if reflects:
        server.add_generic_rpc_handlers([_reflection(reflects)])
    if credentials:
        port = server.add_secure_port("127.0.0.1:0", credentials)
    else:
        port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        server.stop(None)


def _reflection(version):
    """grpcio ships only v1alpha, whose messages v1 took over unchanged."""
    service = f"grpc.reflection.{version}.ServerReflection"
    handler = grpc.stream_stream_rpc_method_handler(
        reflection.ReflectionServicer(["depot.v1.Depot", service]).ServerReflectionInfo,
        reflection_pb2.ServerReflectionRequest.FromString,
        reflection_pb2.ServerReflectionResponse.SerializeToString,
    )
    return grpc.method_handlers_generic_handler(service, {"ServerReflectionInfo": handler})


def _generate(folder):
    write_protos(folder)
    includes = [f"-I{folder}", f"-I{protoc._get_resource_file_name('grpc_tools', '_proto')}"]
    outputs = [f"--python_out={folder}", f"--grpc_python_out={folder}"]
    assert protoc.main(["protoc", *includes, *outputs, *PROTOS]) == 0
    sys.path.append(str(folder))
    importlib.import_module("depot.v1.depot_pb2")
    importlib.import_module("depot.v1.depot_pb2_grpc")
    sys.path.remove(str(folder))
