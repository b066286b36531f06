"""The page's server: its files for any local browser, and its verbs for whoever has the token."""

from pathlib import Path

from anyio import to_thread
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.loopback import Guard
from wirebench_core.workbench import Workbench
from wirebench_ui.front import Front
from wirebench_ui.wording import failure_of

_PAGE = Path(__file__).with_name("page")

_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
"""Not left to `mimetypes`: on Windows it may call a script plain text, which no browser runs."""

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With these two, the browser itself refuses to parse any string as markup or script.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "content-security-policy": "; ".join(_POLICY),
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


def application(bench: Workbench, token: str) -> ASGIApp:
    front = Front(bench)

    def answer(command: str, body: bytes) -> Response:
        try:
            status, content = 200, jsontext.encode(front.perform(command, body))
        except Exception as error:
            status, content = 400, jsontext.encode(failure_of(bench, error))
        return Response(content, status, _HEADERS, "application/json")

    async def call(request: Request) -> Response:
        command = request.path_params["command"].replace("/", " ")
        # A server that is told to stop must not wait for a run's end. Closing the bench cancels it.
        body = await request.body()
        return await to_thread.run_sync(answer, command, body, abandon_on_cancel=True)

    with_token = [Middleware(Guard, token=token)]
    api = Route("/api/{command:path}", call, methods=["POST"], middleware=with_token)
    files = [_file_route(path) for path in _PAGE.rglob("*") if path.suffix in _MEDIA_TYPES]
    return Guard(Starlette(routes=[api, *files]))


def _file_route(path: Path) -> Route:
    address = path.relative_to(_PAGE).as_posix().removesuffix("index.html")
    response = Response(path.read_bytes(), 200, _HEADERS, _MEDIA_TYPES[path.suffix])
    return Route(f"/{address}", response, methods=["GET"])
