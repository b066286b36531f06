"""`env list` and `env set`."""

from typing import Annotated, Any

from wirebench_core.errors import UsageError
from wirebench_core.model.base import Record
from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.workbench import Workbench


class EnvironmentRow(Record, frozen=True, kw_only=True):
    name: str
    slug: str
    protected: bool
    endpoints: dict[str, str]
    properties: dict[str, str]

    def render(self) -> str:
        lines = [self.name + " (protected)" * self.protected]
        lines += [f"  {container} -> {url}" for container, url in self.endpoints.items()]
        lines += [f"  {key}={value}" for key, value in self.properties.items()]
        return "\n".join(lines)


class Environments(Result, frozen=True, kw_only=True):
    environments: list[EnvironmentRow]

    def render(self) -> str:
        listed = "\n".join(each.render() for each in self.environments)
        return (
            listed or "No environments. Add one: wirebench env set local --endpoint CONTAINER=URL"
        )


def _rows(bench: Workbench) -> list[EnvironmentRow]:
    masker = bench.masker()
    return [
        EnvironmentRow(
            name=each.name,
            slug=each.slug,
            protected=each.spec.protected,
            endpoints={key: masker.url(url) for key, url in each.spec.endpoints.items()},
            properties=masker.value(each.spec.enabled_properties),
        )
        for each in bench.project.environments
    ]


@verb("env list", example="wirebench env list")
def list_environments(bench: Workbench, arguments: Input) -> Environments:
    """List the project's environments, with their endpoints and properties."""
    return Environments(environments=_rows(bench))


class SetInput(Input, frozen=True, kw_only=True):
    name: Annotated[str, about("The environment. It is created if it is new.", positional=True)]
    properties: Annotated[
        dict[str, str], about("A property, used as ${KEY}.", positional=True, metavar="KEY=VALUE")
    ] = {}
    endpoint: Annotated[
        dict[str, str],
        about(
            "Where an interface or API is served. An empty URL removes it.", metavar="CONTAINER=URL"
        ),
    ] = {}
    unset: Annotated[tuple[str, ...], about("Remove this property.", metavar="KEY")] = ()
    protect: Annotated[bool, about("Mark it as protected.")] = False


@verb(
    "env set",
    gate="write",
    example="wirebench env set local tenant=acme --endpoint Shop=http://127.0.0.1:8000",
)
def set_environment(bench: Workbench, arguments: SetInput) -> Environments:
    """Create or change an environment."""
    from wirebench_core.project import layout, writing

    if not arguments.name.strip():
        raise UsageError("invalid-input", "The name is empty. Give one, such as local.")
    project = bench.project
    endpoints = {project.container(name).slug: url for name, url in arguments.endpoint.items()}

    def change(document: Any) -> None:
        for key, values in (("endpoints", endpoints), ("properties", arguments.properties)):
            document[key] = document.get(key) or {}
            document[key].update(values)
        for name in arguments.unset:
            document["properties"].pop(name, None)
        for slug in (slug for slug, url in endpoints.items() if not url):
            del document["endpoints"][slug]
        if arguments.protect:
            document["protected"] = True

    slug = writing.edit_environment(project, arguments.name, change)
    bench.reload()
    for key, shown in bench.masker().value(arguments.properties).items():
        if shown != arguments.properties[key] and "${" not in arguments.properties[key]:
            bench.console.warn(
                f"'{key}' is masked here, but {layout.ENVIRONMENTS}/{slug}.yaml holds it as typed. "
                "To keep it out of the project, set it to '${secret:NAME}'."
            )
    return Environments(environments=[row for row in _rows(bench) if row.slug == slug])
