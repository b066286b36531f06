"""Starts the server. All that can refuse a start comes before the SDK's slow import."""

import gc
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from wirebench_core.toolbox.deadline import terminate_as_interrupt
from wirebench_core.workbench import Workbench
from wirebench_mcp import endpoint, pipes
from wirebench_mcp.toolset import Toolset


def launch(bench: Workbench, *, on_demand: bool, port: int | None) -> None:
    """Serve over stdio, or over HTTP on `port`, until the client or the user ends it."""
    opening = pipes.take_over_stdio() if port is None else endpoint.listen(port)
    with opening as transport, terminate_as_interrupt():
        toolset = Toolset(bench, on_demand=on_demand)
        _redact_logs(bench)
        if isinstance(transport, pipes.Pipes):
            with _without_collection():
                from wirebench_mcp import stdio
            stdio.serve(toolset, transport)
        else:
            with _without_collection():
                from wirebench_mcp import http
            endpoint.announce(transport, bench)
            http.serve(toolset, transport)


@contextmanager
def _without_collection() -> Iterator[None]:
    """Pause the garbage collector for the SDK's import, whose objects are never freed."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _redact_logs(bench: Workbench) -> None:
    """What libraries log may quote a request, so it leaves by the console too."""

    class ToConsole(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            bench.console.note(self.format(record))

    logging.basicConfig(handlers=[ToConsole()], format="warning: %(message)s", force=True)
