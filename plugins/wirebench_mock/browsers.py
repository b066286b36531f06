"""Lets a page that is served from this machine call a mock, and no other page."""

import re

from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from wirebench_core.toolbox.loopback import refuse

_LOCAL_ORIGIN = re.compile(r"https?://(([\w-]+\.)*localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?")


class LocalPages:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._for_pages = CORSMiddleware(
            app,
            allow_origin_regex=_LOCAL_ORIGIN.pattern,
            allow_methods=["*"],
            allow_headers=["*"],
            allow_credentials=True,
            expose_headers=["*"],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        origin = dict(scope["headers"]).get(b"origin")
        if origin is None:
            await self._app(scope, receive, send)
        elif _LOCAL_ORIGIN.fullmatch(origin.decode("latin-1")):
            await self._for_pages(scope, receive, send)
        else:
            message = "Only a page that is served from this machine may call a mock."
            await refuse(send, 403, "origin-not-allowed", message)
