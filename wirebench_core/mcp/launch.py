"""Starts the server. All that can refuse a start comes before the SDK's slow import."""

import logging

from wirebench_core.mcp import endpoint, wire
from wirebench_core.mcp.sdk import quick_import
from wirebench_core.mcp.toolset import Toolset
from wirebench_core.workbench import Workbench


def launch(bench: Workbench, *, on_demand: bool, port: int | None) -> None:
    """Serve over stdio, or over HTTP on `port`, until the client or the user ends it."""
    with wire.claim() if port is None else endpoint.claim(port) as claimed:
        toolset = Toolset(bench, on_demand=on_demand)
        _redact_logs(bench)
        if isinstance(claimed, wire.Pipes):
            with quick_import():
                from wirebench_core.mcp import stdio
            stdio.serve(toolset, claimed)
        else:
            with quick_import():
                from wirebench_core.mcp import http
            endpoint.announce(claimed, bench)
            http.serve(toolset, claimed)


def _redact_logs(bench: Workbench) -> None:
    """What libraries log may quote a request, so it leaves by the console too."""

    class ToConsole(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            bench.console.note(self.format(record))

    logging.basicConfig(handlers=[ToConsole()], format="warning: %(message)s", force=True)
