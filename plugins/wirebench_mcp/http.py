"""The Streamable HTTP transport: the SDK's, behind the loopback guard and the session limit."""

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.routing import Route

from wirebench_core import limits
from wirebench_core.toolbox import loopback
from wirebench_mcp.endpoint import PATH, Endpoint
from wirebench_mcp.server import ToolServer
from wirebench_mcp.sessions import Sessions
from wirebench_mcp.toolset import Toolset


def serve(toolset: Toolset, endpoint: Endpoint) -> None:
    manager = StreamableHTTPSessionManager(
        ToolServer(toolset),
        json_response=not toolset.bench.gates.ask,  # A question needs an event stream.
        json_cancel_on_disconnect=True,
        session_idle_timeout=None,
        max_sessions=None,
        max_request_body_size=limits.MESSAGE_BYTES,
    )
    guarded = loopback.Guard(Sessions(manager.handle_request), token=endpoint.token)
    app = Starlette(routes=[Route(PATH, guarded)], lifespan=lambda _: manager.run())
    app.router.redirect_slashes = False
    loopback.serve(app, endpoint.listener, lifespan=True)
