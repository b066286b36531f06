"""What a send must pass: the environment that it may use, its address there, and `--tools`."""

import re
from collections.abc import Set
from contextlib import suppress

from wirebench_core.contracts.catalog import Catalog
from wirebench_core.contracts.definition import FORMER_ADDRESSES, addresses_in
from wirebench_core.errors import RefusedError, WirebenchError
from wirebench_core.model.gates import Gates
from wirebench_core.model.request import Container, Request
from wirebench_core.project.layout import Environment
from wirebench_core.project.project import Project
from wirebench_core.sending.options import Sending

_ADDRESS_PROPERTY = re.compile(r"(?i)(base|api|server)[_.-]?ur[il]|endpoint")


def choose_environment(project: Project, gates: Gates, name: str | None) -> Environment | None:
    environment = project.environment(name) if name else None
    if gates.environments is not None:
        allowed = [project.environment(each) for each in gates.environments]
        if environment not in allowed:
            raise RefusedError(
                "environment-not-allowed",
                f"This server's -e allows only: {', '.join(gates.environments)}. "
                "Pass one of them as the environment.",
            )
    elif environment is None and project.environments:
        known = ", ".join(each.name for each in project.environments)
        how = "as the environment" if gates.agent else "with -e"
        raise RefusedError(
            "environment-required",
            f"This project has environments, so a send must name one. Pass one of these {how}: "
            f"{known}.",
        )
    elif environment and environment.spec.protected and gates.agent and not gates.ask:
        raise RefusedError(
            "environment-protected",
            f"The environment '{environment.name}' is protected. "
            "An agent may use it only if the server's -e names it.",
        )
    return environment


def refuse_contract_address(
    environment: Environment, request: Request, addresses: Set[str], catalog: Catalog
) -> None:
    """Stop a send that an environment with endpoints would leave to the contract's own address.

    That address is usually production. `addresses` are the ones that the protocol chose, as the
    project's files spell them.
    """
    container = request.container
    # Other tools move a suite to another host with a property, which here would move nothing.
    meant = {
        value.strip().rstrip("/")
        for name, value in environment.spec.enabled_properties.items()
        if _ADDRESS_PROPERTY.fullmatch(name)
    }
    sets_addresses = environment.spec.endpoints or meant
    if not (sets_addresses and addresses and catalog.has_contract(container)):
        return
    contract = catalog.contract(container)
    operation = contract.operations.get(request.operation_key or "")
    former = contract.once(
        FORMER_ADDRESSES, lambda: catalog.source(container).manifest.get(FORMER_ADDRESSES)
    )
    declared = addresses_in([contract.settings, operation and operation.traits, former])
    if not environment.spec.endpoints and meant.issubset(declared):
        return
    if address := next((text for text in addresses if text.strip().rstrip("/") in declared), None):
        raise RefusedError(
            "endpoint-missing",
            f"The environment '{environment.name}' has no endpoint for {container.name}, so this "
            f"would go to the contract's own {address}. Set one, even if it is that address: "
            f"wirebench env set '{environment.name}' --endpoint '{container.slug}=URL'",
        )


def require_selected(
    request: Request, sending: Sending, catalog: Catalog, selectors: tuple[str, ...]
) -> None:
    """Refuse a request unless its whole container is selected, or the operation that it calls."""
    container = request.container
    if _is_whole(container, selectors):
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


def excluded_at(
    url: str, request: Request, own_url: str, catalog: Catalog, selectors: tuple[str, ...] | None
) -> str | None:
    """What `--tools` excludes that a request would call at `url`, in words. None if nothing."""
    container = request.container
    if selectors is None or _is_whole(container, selectors):
        return None
    key = request.spec.operation_at(url, own_url, catalog.contract(container))
    if key is None:
        return f"an address that is tied to no operation of {container.name}"
    target = catalog.by_key(container, key)
    return None if target.is_selected(selectors) else f"'{target.ref}'"


def _is_whole(container: Container, selectors: tuple[str, ...]) -> bool:
    return not {container.name, container.slug, "*"}.isdisjoint(selectors)
