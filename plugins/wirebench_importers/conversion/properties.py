"""Turns variables into the properties of the project and of its environments."""

from collections.abc import Iterator, Sequence

from wirebench_core.errors import WirebenchError
from wirebench_core.model.auth import secret_fields
from wirebench_core.model.collection import CollectedEnvironment
from wirebench_core.model.files import Row
from wirebench_core.project.project import Project
from wirebench_core.toolbox.templates import PLACEHOLDER
from wirebench_importers.conversion.context import Context
from wirebench_importers.conversion.credentials import Vault, secret_name
from wirebench_importers.saved import Variable


def properties_of(
    context: Context, name: str, variables: Sequence[Variable]
) -> CollectedEnvironment:
    vault, properties, disabled = context.vault, {}, set()
    # Of two with one name, the last that is on counts.
    for variable in sorted(variables, key=lambda each: each.enabled):
        key = context.variables.renamed.get(variable.name, variable.name)
        value = context.variables.fill(variable.value)
        is_marked = secret_name(variable.name) in context.credentials
        if any(PLACEHOLDER.findall(value)):
            properties[key] = context.clean(value, variable.name)
        elif is_marked or vault.is_credential(value, variable.name):
            properties[key] = f"${{secret:{vault.variable(key, value)}}}"
        else:
            properties[key] = context.clean(value)
        disabled.discard(key) if variable.enabled else disabled.add(key)
    return CollectedEnvironment(name=name, properties=properties, disabled=sorted(disabled))


def credentials_in(project: Project, vault: Vault) -> set[str]:
    """The secret names of the variables that a project's requests send as credentials."""
    try:
        requests = project.readable_requests()
    except WirebenchError:
        return set()

    def texts() -> Iterator[tuple[str, str]]:
        for request in requests:
            rows = (*request.headers, *getattr(request.spec, "headers", ()))
            yield from ((row.name, row.value) for row in rows if isinstance(row, Row))
            if file := request.spec.body_file(request.slug):
                yield "", project.sibling(request, file) or ""

    auths = (request.auth for request in requests if request.auth)
    named = {secret.env for auth in auths for secret in secret_fields(auth) if secret.env}
    return named | set(map(secret_name, vault.variables_as_credentials(texts())))
