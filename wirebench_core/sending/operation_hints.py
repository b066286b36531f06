"""What an operation tells the masker: the fields that it marks, and whether it logs in."""

import re
from collections import defaultdict
from contextlib import suppress

from wirebench_core.contracts.catalog import Catalog, Target
from wirebench_core.errors import WirebenchError
from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.exchange import Exchange
from wirebench_core.model.request import Request
from wirebench_core.redaction.policy import is_login
from wirebench_core.schemas.keywords import Subschema, name_of, subschemas, well_formed

__all__ = ["is_login", "marks_of", "marks_of_request"]

Marks = dict[str, frozenset[str]]

_URL_PATH = re.compile(r"(?:\w+://[^/?#]*)?([^?#]*)")
_WRAPPER = re.compile(r"<(?:[\w-]{1,64}:)?(\w{1,64})Response[\s>]")
"""An XML reply is often named after its operation."""
_OF_CREDENTIALS = (b"token", b"secret", b"passw", b"session", b"apikey", b"_key", b"eyj")
_SKIMMED_BYTES = 16 * 1024


def logs_in(request: Request, exchange: Exchange) -> bool:
    """It needs no contract, since a saved request may have none."""
    path = _URL_PATH.match(exchange.url)
    # A key that is a path has been judged by the end of the URL.
    key = "" if "/" in (request.operation_key or "") else request.operation_key or ""
    # A longer name, such as "List orders after login", may only mention one.
    name = request.name if not request.draft and request.name.count(" ") < 3 else ""
    wrapper = _WRAPPER.search(exchange.response.text or "", 0, 4096)
    return is_login(
        exchange.method, path[1] if path else "", key, name, wrapper[1] if wrapper else ""
    )


def may_issue(request: Request, exchange: Exchange) -> bool:
    """A quick look at a reply that nobody will see: must its credentials be learnt for later?"""
    start = exchange.response.body[:_SKIMMED_BYTES].lower()
    names = " ".join([name for name, _ in exchange.response.headers]).lower()
    if "cookie" in names or "token" in names or any(map(start.__contains__, _OF_CREDENTIALS)):
        return True
    return not request.spec.safe and logs_in(request, exchange)


def marks_of_request(catalog: Catalog, request: Request) -> Marks:
    if request.operation_key and catalog.has_contract(request.container):
        with suppress(WirebenchError):  # A request is sent even when its operation is gone.
            if catalog.may_mark_passwords(request.container):
                return marks_of(catalog.of_request(request))
    return {}


def marks_of(target: Target) -> Marks:
    """The names of the fields with `format: password`, each with the parents where it lacks it."""
    contract, operation = target.contract, target.operation
    if not contract.may_mark_passwords:
        return {}
    return contract.once((marks_of, operation.key), lambda: _marks(contract, operation))


def _marks(contract: Contract, operation: Operation) -> Marks:
    roots = (operation.input, *operation.outputs.values(), *operation.output_headers.values())
    pending: list[tuple[Subschema, str, str]] = [(root, "", "") for root in roots]
    seen: set[tuple[str, str, str]] = set()
    marked, parents = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for subschema, name, parent in pending:
        schema = well_formed(subschema)
        # What stands in an argument such as `body` is at the top of the message.
        above = {parent, ""} if parent in operation.input.get("properties", ()) else {parent}
        parents[name] |= above
        if schema.get("format") == "password":
            marked[name] |= above
        properties = schema.get("properties", {})
        pending += ((inner, key, name) for key, inner in properties.items())
        rest = {key: value for key, value in schema.items() if key != "properties"}
        pending += ((inner, name, parent) for inner in subschemas(rest))
        if "$ref" in schema and (key := (name_of(schema["$ref"]), name, parent)) not in seen:
            seen.add(key)
            pending.append((contract.definitions.get(key[0], {}), name, parent))
    return {
        spelled: frozenset(parents[name] - marked[name])
        for name in marked
        for spelled in (name, name.lower())
    }
