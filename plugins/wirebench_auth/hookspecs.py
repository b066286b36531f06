"""The hook through which a plugin adds a type, with its options, to `auth set`."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from wirebench_core.hookspecs import hookspec

if TYPE_CHECKING:
    from wirebench_auth.setup.plan import Plan
    from wirebench_core.model.verb import Input

__all__ = ["AuthSetup", "wirebench_auth_setups"]


class AuthSetup(NamedTuple):
    name: str
    """The TYPE of `auth set CONTAINER TYPE`."""
    options: "type[Input]"
    """The options that it needs besides the command's own. Each has a default."""
    plan: "Callable[[Plan], None]"
    """Takes options from the plan, and sets its `container_keys` and `new_files`."""


@hookspec
def wirebench_auth_setups() -> Iterable[AuthSetup] | None:
    """Add types to `auth set`. Called when the commands are listed, and when that one runs."""
