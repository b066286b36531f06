"""Which environment a send may use, and where it may go in it."""

from collections.abc import Set

from wirebench_core.contracts.catalog import Catalog
from wirebench_core.errors import RefusedError
from wirebench_core.model.gates import Gates
from wirebench_core.model.request import Request
from wirebench_core.project.layout import Environment
from wirebench_core.project.project import Project
from wirebench_core.toolbox import jsontext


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
        raise RefusedError("environment-required", f"Pass one of these {how}: {known}.")
    elif environment and environment.spec.protected and gates.agent:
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
    if not (environment.spec.endpoints and addresses and catalog.has_contract(container)):
        return
    contract = catalog.contract(container)
    operation = contract.operations.get(request.operation_key or "")
    declared: set[object] = set()
    jsontext.map_scalars([contract.settings, operation and operation.traits], declared.add)
    if address := next(iter(declared & addresses), None):
        raise RefusedError(
            "endpoint-missing",
            f"The environment '{environment.name}' has no endpoint for {container.name}, so this "
            f"would go to the contract's own {address}. Set one, even if it is that address: "
            f"wirebench env set '{environment.name}' --endpoint '{container.slug}=URL'",
        )
