"""Applies `--tools` to a request, whoever sends it."""

from contextlib import suppress

from wirebench_core.contracts.catalog import Catalog
from wirebench_core.errors import RefusedError, WirebenchError
from wirebench_core.model.request import Request
from wirebench_core.sending.options import Sending


def require_selected(
    request: Request, sending: Sending, catalog: Catalog, selectors: tuple[str, ...]
) -> None:
    """Refuse a request unless its whole container is selected, or the operation that it calls."""
    container = request.container
    if not {container.name, container.slug, "*"}.isdisjoint(selectors):
        return
    why = f"It is tied to no operation, so the list must name all of {container.name}."
    with suppress(WirebenchError):
        target = catalog.of_request(request)
        is_replaced = sending.body is not None or bool(sending.edits)
        if not target.is_selected(selectors):
            why = f"It calls '{target.ref}'. Restart the server with a wider list."
        elif request.draft or request.spec.keeps_to_operation(body_is_replaced=is_replaced):
            return
        else:
            why = f"As written, it may call something other than '{target.ref}'. Use `call`."
    raise RefusedError(
        "operation-not-allowed", f"'{request.path}' is outside this server's --tools. {why}"
    )
