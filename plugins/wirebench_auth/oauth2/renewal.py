"""Gets an access token from what an earlier process kept."""

import math
import shlex
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from msgspec.structs import replace

from wirebench_auth.oauth2.store import Kept, Slot
from wirebench_auth.oauth2.token_endpoint import Fields, TokenEndpoint
from wirebench_auth.oauth2.tokens import Token
from wirebench_core.errors import RefusedError, WirebenchError
from wirebench_core.model.send import Send


def with_token(kept: Kept, token: Token) -> Kept:
    due = time.time() + token.usable_seconds
    finite = due if math.isfinite(due) else None
    return replace(kept, access=token.access, refresh=token.refresh, due=finite)


def login_token(send: Send, slot: Slot, endpoint_at: Callable[[str], TokenEndpoint]) -> str:
    """The access token of a person's login, if that was for the origin of this send."""
    kept = _login_for(send, slot)
    if _is_due(kept):
        with slot.locked():
            if _is_due(kept := _login_for(send, slot)):
                token = kept.refresh and endpoint_at(kept.token_url).refresh(send, kept.refresh)
                if not token:
                    raise _login_required(send, "The login has ended")
                slot.write(kept := with_token(kept, token))
    return kept.access


def expire(slot: Slot, access: str) -> None:
    """After a 401. Without a refresh token, the access token stays: it may hold elsewhere."""
    with suppress(WirebenchError), slot.locked():
        if (kept := slot.read()) and kept.refresh and kept.access == access:
            slot.write(replace(kept, due=0))


def from_given(send: Send, endpoint: TokenEndpoint, grant: Fields, old: Token | None) -> Token:
    """Use the newest successor of a refresh token that a variable holds, and keep the next one."""
    fields = dict(grant)
    given = fields.pop("refresh_token")
    del fields["grant_type"]
    slot = Slot(send, endpoint.url, endpoint.client_id, given)
    with ExitStack() as stack:
        can_keep = False
        try:
            stack.enter_context(slot.locked())
            can_keep = True
        except WirebenchError as error:
            # With no folder to write to, a successor lasts as long as the process.
            if error.code not in ("write-failed", "login-folder-unsafe"):
                raise
        last = slot.read() if can_keep else old
        token = None
        if last and last.refresh and last.refresh != given:
            token = endpoint.refresh(send, last.refresh, tuple(fields.items()))
        token = token or endpoint.ask(send, grant)
        if can_keep and token.refresh != given:
            slot.write(Kept(refresh=token.refresh, token_url=endpoint.url))
        return token


def _is_due(kept: Kept) -> bool:
    return kept.due is not None and time.time() >= kept.due


def _login_for(send: Send, slot: Slot) -> Kept:
    if (kept := slot.read()) is None:
        raise _login_required(send, "Nobody is signed in")
    if send.origin not in kept.origins:
        raise RefusedError(
            "login-origin",
            f"The login is for {' and '.join(kept.origins)}, so its token is not sent to "
            f"{send.origin}. If that is the same service, a person can run: "
            f"{_command(send)} --origin {send.origin}",
        )
    return kept


def _login_required(send: Send, cause: str) -> RefusedError:
    return RefusedError(
        "login-required",
        f"{cause}. A person must run, in a terminal: {_command(send)}. Where there is no person, "
        "use `grant: client-credentials`, or pass a refresh token (`refreshTokenEnv`).",
    )


def _command(send: Send) -> str:
    """It names the request if the auth is not the container's."""
    request = send.request
    name = request.container.name if request.auth is request.container.spec.auth else request.path
    environment = send.side_bench()[1].environment
    words = ["wirebench", "auth", "login", name, *(("-e", environment) if environment else ())]
    return shlex.join(words)
