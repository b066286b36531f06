"""WebSocket: saved requests that exchange messages, and targets for workflows."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from wirebench_core.errors import missing_extra
from wirebench_core.hookspecs import hookimpl

if TYPE_CHECKING:
    from wirebench_core.model.exchange import Exchange
    from wirebench_core.model.files import Protocol
    from wirebench_core.model.request import Container
    from wirebench_core.model.send import Send
    from wirebench_core.model.targets import Connection, Target
    from wirebench_core.workbench import Workbench


@hookimpl
def wirebench_protocol() -> "Protocol":
    from wirebench_core.model.files import Protocol
    from wirebench_websocket.files import KIND, WebSocketApiFile, WebSocketRequestFile

    return Protocol(
        kind=KIND, container_file=WebSocketApiFile, request_file=WebSocketRequestFile, goldens=False
    )


@hookimpl
def wirebench_send(send: "Send") -> "Exchange":
    with _extra():
        from wirebench_websocket.sending import send_request
    return send_request(send)


@hookimpl
def wirebench_targets(bench: "Workbench") -> "list[Target]":
    from wirebench_core.model.targets import Target
    from wirebench_websocket.commands import command_of, usage
    from wirebench_websocket.files import WebSocketApiFile

    return [
        Target(
            name=container.name,
            description=usage(container.spec.workflow),
            connect=partial(_connect, bench, container),
            read=partial(command_of, container.spec.workflow),
        )
        for container in (bench.project.containers if bench.root else ())
        if isinstance(container.spec, WebSocketApiFile)
    ]


def _connect(bench: "Workbench", container: "Container", environment: str | None) -> "Connection":
    from wirebench_core.sending.options import Sending

    with _extra():
        from wirebench_websocket.conversation import WorkflowSocket
    return WorkflowSocket(bench.pipeline.open(container, Sending(environment=environment)))


@contextmanager
def _extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError:
        raise missing_extra("unsupported-kind", "WebSocket", "websocket") from None
