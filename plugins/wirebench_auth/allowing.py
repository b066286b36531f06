"""`secrets allow`."""

from typing import Annotated

from wirebench_core.errors import RefusedError
from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.workbench import Workbench

_PREFIX = "WIREBENCH_SECRET_"


class AllowInput(Input, frozen=True, kw_only=True):
    origin: Annotated[str, about("The scheme, host and port that may get them.", positional=True)]
    variables: Annotated[
        tuple[str, ...], about("A secret's variable.", positional=True, metavar="VARIABLE")
    ]


class Allowed(Result, frozen=True, kw_only=True):
    origin: str
    variables: list[str]

    def render(self) -> str:
        return f"Any project may now send {' and '.join(self.variables)} to {self.origin}."


@verb(
    "secrets allow",
    read_only=False,
    example="wirebench secrets allow https://api.example.com WIREBENCH_SECRET_TOKEN",
)
def allow_secret(bench: Workbench, arguments: AllowInput) -> Allowed:
    """Let other projects than a secret's first send it to one more host.

    The variable must be set, since it is the value that is allowed.
    """
    from wirebench_core.sending.secret_hosts import allow
    from wirebench_core.toolbox.http import origin

    if bench.gates.agent or not bench.gates.terminal_fields:
        raise RefusedError("secret-host", "Only a person can allow this. Run it at a terminal.")
    there = origin(arguments.origin)
    variables = [_PREFIX + name.upper().removeprefix(_PREFIX) for name in arguments.variables]
    for variable in variables:
        allow(there, variable)
    return Allowed(origin=there, variables=variables)
