"""Which environment a send may use."""

from wirebench_core.errors import RefusedError
from wirebench_core.model.gates import Gates
from wirebench_core.project.layout import Environment
from wirebench_core.project.project import Project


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
