"""Tells the client that a long call goes on. A short call pays only for a timer."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

from mcp.server.context import ServerRequestContext

from wirebench_mcp.calls import ToolCall

SECONDS = 1.0


@contextmanager
def progress(context: ServerRequestContext[None], call: ToolCall) -> Iterator[None]:
    async def report() -> None:
        while True:
            seconds = round(time.monotonic() - call.started, 2)
            await context.session.report_progress(seconds, None, call.activity)
            await asyncio.sleep(SECONDS)

    reporters: list[asyncio.Task[None]] = []
    timer = asyncio.get_running_loop().call_later(
        SECONDS, lambda: reporters.append(asyncio.create_task(report()))
    )
    try:
        yield
    finally:
        timer.cancel()
        for reporter in reporters:
            reporter.cancel()
