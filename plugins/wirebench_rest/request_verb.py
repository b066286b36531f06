"""`request`: any method and path of a REST API, whatever its contract says."""

from typing import Annotated, Any

from wirebench_core.errors import RefusedError, UsageError
from wirebench_core.model.verb import about, verb
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.verbs.results import Called, Calling, CallOptions, CurlCommand
from wirebench_core.workbench import Workbench

_NOT_FOUND = 404


class RequestInput(CallOptions, frozen=True, kw_only=True):
    container: Annotated[str, about("The API's name.", positional=True)]
    method: Annotated[str, about("Such as GET or POST.", positional=True)]
    path: Annotated[
        str, about("A path under the API's base URL, or a URL on its origin.", positional=True)
    ]
    query: Annotated[JsonObject, about("Values by name. A list repeats.", metavar="JSON")] = {}
    headers: Annotated[JsonObject, about("Values by name.", metavar="JSON")] = {}
    body: Annotated[
        Any,
        about(
            "JSON, text, or a file: URL. Under a form's Content-Type, an object of its fields.",
            metavar="TEXT",
        ),
    ] = None


def _is_offered(bench: Workbench) -> bool:
    """Not if `--tools` narrows every API, since this could reach any operation."""
    if _is_whole(bench):
        return True
    containers = bench.project.containers if bench.root else []
    return any(it.kind == "rest" and _is_whole(bench, it.name, it.slug) for it in containers)


def _is_whole(bench: Workbench, *names: str) -> bool:
    return bench.gates.tools is None or not {*names, "*"}.isdisjoint(bench.gates.tools)


@verb(
    "request",
    tool="request",
    gate="send",
    listed=_is_offered,
    reads_requests=False,
    example="""wirebench request Shop PUT /orders/7 --body '{"item": "tea"}' -e local""",
)
def request(bench: Workbench, arguments: RequestInput) -> Called | CurlCommand:
    """Send any HTTP request to a REST API, with its auth, where the contract is wrong or silent."""
    from wirebench_rest.free_requests import free_request

    container = bench.project.container(arguments.container)
    if container.kind != "rest":
        raise UsageError(
            "invalid-input", f"{container.name} is not a REST API. Use `call` or `send`."
        )
    if not _is_whole(bench, container.name, container.slug):
        raise RefusedError(
            "operation-not-allowed",
            f"`request` could reach any operation, so --tools must name all of {container.name}.",
        )
    calling = Calling(bench, arguments)
    called = calling.result(free_request(bench, container, arguments))
    if isinstance(called, CurlCommand):
        return called
    own_path = "/" + arguments.path.partition("?")[0].strip("/")
    sent_path = "/" + "/".join(called.url.partition("?")[0].strip("/").split("/")[3:])
    if called.status == _NOT_FOUND and sent_path != own_path and sent_path.endswith(own_path):
        called.notes.append("The path went under the base URL. A whole URL reaches past that.")
    return called
