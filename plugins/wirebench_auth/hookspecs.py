"""The hooks through which plugins add to `auth set` and `auth choose`."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from wirebench_core.hookspecs import hookspec

if TYPE_CHECKING:
    from wirebench_auth.setup.plan import Plan
    from wirebench_core.model.contract import Source
    from wirebench_core.model.verb import Input
    from wirebench_core.toolbox.jsontext import JsonObject

__all__ = ["AuthOffer", "AuthSetup", "wirebench_auth_offers", "wirebench_auth_setups"]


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


class AuthOffer(NamedTuple):
    name: str
    auth: "JsonObject"
    """The container's `auth`, without its user and its secret's variable."""
    description: str = ""


@hookspec
def wirebench_auth_offers(kind: str, source: "Source") -> Iterable[AuthOffer] | None:
    """List the schemes that a contract declares. Called by `auth choose`.

    Return nothing if the container's kind is not yours.
    """
