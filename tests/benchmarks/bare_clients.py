"""Times gRPC and WebSocket sends beside the bare client libraries.

    python tests/benchmarks/bare_clients.py

The servers run in another process, on loopback. Clients take turns in short rounds, so that load
on the machine slows all alike, and the median round is reported.
"""

import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from google.protobuf import json_format
from grpc_tools import protoc
from websockets.sync.client import connect
from websockets.sync.server import serve

ROUNDS = 30
CALLS = 30

PROTO = """
syntax = "proto3";
message Order { string id = 1; int32 quantity = 2; repeated string tags = 3; }
service Orders {
  rpc Echo(Order) returns (Order);
  rpc Repeat(Order) returns (stream Order);
}
"""
ORDER = {"id": "A-1", "quantity": 20, "tags": ["gift", "fragile"]}


def generated(folder):
    sys.path.append(str(folder))
    return importlib.import_module("orders_pb2"), importlib.import_module("orders_pb2_grpc")


def run_servers(folder):
    class Orders:
        def Echo(self, order, context):  # noqa: N802
            return order

        def Repeat(self, order, context):  # noqa: N802
            return iter([order] * order.quantity)

    def echo(socket):
        for message in socket:
            socket.send(message)

    server = grpc.server(ThreadPoolExecutor(2))
    generated(folder)[1].add_OrdersServicer_to_server(Orders(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with serve(echo, "127.0.0.1", 0) as sockets:
        print(port, sockets.socket.getsockname()[1], flush=True)
        sockets.serve_forever()


def open_bench(folder, target, url):
    from wirebench_core import Workbench

    bench = Workbench(folder / "project", history_dir=folder / "history")
    bench.invoke("import", {"source": str(folder / "orders.proto")})
    for name, text in {
        "Orders/api.yaml": f"kind: grpc\ntarget: {target}",
        "Chat/api.yaml": f"kind: websocket\nurl: {url}",
        "Chat/requests/say.request.yaml": "messages: [{file: say.json}]",
        "Chat/requests/say.json": json.dumps(ORDER),
    }.items():
        path = folder / "project/apis" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    bench.reload()
    return bench


def contests(folder, bench, channel, url):
    """For each job, the bare client and ours. Both start from JSON and end with it."""
    messages, services = generated(folder)
    stub = services.OrdersStub(channel)

    def order():
        return json_format.ParseDict(ORDER, messages.Order())

    def bare_socket():
        with connect(url) as socket:
            socket.send(json.dumps(ORDER))
            return [json.loads(socket.recv(30))]

    return {
        "gRPC, unary": (
            lambda: json_format.MessageToDict(stub.Echo(order(), timeout=30)),
            lambda: bench.call("orders_echo", ORDER)["result"],
        ),
        "gRPC, a stream of 20": (
            lambda: [json_format.MessageToDict(each) for each in stub.Repeat(order(), timeout=30)],
            lambda: bench.call("orders_repeat", ORDER)["result"],
        ),
        "WebSocket: open, one reply, close": (
            bare_socket,
            lambda: json.loads(bench.send("Chat/say")["body"]),
        ),
    }


def one_round(client):
    """Milliseconds a call: on the clock, and of this process's CPU."""
    wall, cpu = time.perf_counter(), time.process_time()
    for _ in range(CALLS):
        client()
    return (time.perf_counter() - wall) * 1000 / CALLS, (time.process_time() - cpu) * 1000 / CALLS


def report(jobs):
    print("| Job | Bare client | Wirebench | Ratio | Ratio of client CPU |\n|---|---|---|---|---|")
    for name, clients in jobs.items():
        assert clients[0]() == clients[1]()
        rounds = [[one_round(client) for client in clients] for _ in range(ROUNDS)]
        (bare, bare_cpu), (ours, our_cpu) = (
            map(statistics.median, zip(*times, strict=True)) for times in zip(*rounds, strict=True)
        )
        print(
            f"| {name} | {bare:.2f} ms | {ours:.2f} ms | {ours / bare:.1f}x "
            f"| {our_cpu / bare_cpu:.1f}x |"
        )


def main(folder):
    os.environ["WIREBENCH_CACHE_DIR"] = str(folder / "cache")
    (folder / "orders.proto").write_text(PROTO)
    outputs = [f"--python_out={folder}", f"--grpc_python_out={folder}"]
    assert protoc.main(["protoc", f"-I{folder}", *outputs, "orders.proto"]) == 0
    with subprocess.Popen([sys.executable, __file__, folder], stdout=subprocess.PIPE) as servers:
        try:
            grpc_port, socket_port = servers.stdout.readline().decode().split()
            target, url = f"127.0.0.1:{grpc_port}", f"ws://127.0.0.1:{socket_port}"
            with open_bench(folder, target, url) as bench, grpc.insecure_channel(target) as channel:
                report(contests(folder, bench, channel, url))
        finally:
            servers.terminate()


if __name__ == "__main__":
    if sys.argv[1:]:
        run_servers(sys.argv[1])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))
