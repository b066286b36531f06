"""How a dispatch ends."""

from collections.abc import Iterable

from msgspec import Raw, Struct

from wirebench_core.errors import near_names
from wirebench_core.toolbox.jsontext import Json
from wirebench_nwire.serving.journal import NAME_CHARACTERS, Envelope


class Completed(Struct, frozen=True, kw_only=True):
    status: int
    """What the action answered with. The dispatch itself is answered with 200."""
    result: Json
    events: list[Raw]
    envelope: Envelope


class DispatchError(Exception):
    """A failure as the surface answers it: a status, and `{code, message}`."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(status, code, message)
        self.status = status
        self.code = code
        self.message = message


def invalid(message: str) -> DispatchError:
    return DispatchError(400, "validation_failed", message)


def unknown_action(name: str, known: Iterable[str]) -> DispatchError:
    hint = near_names(name, known) or " List the actions to see their names."
    message = f"There is no action '{name[:NAME_CHARACTERS]}'.{hint}"
    return DispatchError(404, "action_not_found", message)


def internal(cause: str | None = None) -> DispatchError:
    return DispatchError(500, "internal_error", cause or "The app failed. See its own log.")


def code_of(status: int) -> str | None:
    """The code of the failure that an HTTP status stands for, if it stands for one."""
    if status >= 500:
        return "internal_error"
    if status in (400, 422):
        return "validation_failed"
    return "action_refused" if status >= 400 else None
