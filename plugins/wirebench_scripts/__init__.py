"""The script sandbox, and the runs of collections that need it."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from wirebench_core.hookspecs import hookimpl

if TYPE_CHECKING:
    from wirebench_core.model.request import Request
    from wirebench_core.sending.options import Sending, Sent
    from wirebench_core.workbench import Workbench
    from wirebench_runner.hookspecs import CollectionFormat


@hookimpl
def wirebench_collection_formats() -> "Iterable[CollectionFormat]":
    from wirebench_runner.hookspecs import CollectionFormat
    from wirebench_scripts.bruno import plan as bruno
    from wirebench_scripts.postman import plan as postman

    return [
        CollectionFormat("bruno", bruno.open_collection),
        CollectionFormat("postman", postman.open_collection),
    ]


@hookimpl
def wirebench_scripted_send(
    bench: "Workbench",
    request: "Request",
    sending: "Sending",
    send: "Callable[[Request, Sending], Sent]",
) -> "Sent":
    from wirebench_scripts.project.scripted import ScriptedSend

    return ScriptedSend(bench, request, sending).send(send)
