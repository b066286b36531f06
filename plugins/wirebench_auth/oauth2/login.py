"""A person's login: the authorization code with PKCE (RFC 7636), and the device code (RFC 8628)."""

import hashlib
import secrets
import threading
import webbrowser
from base64 import urlsafe_b64encode
from contextlib import closing
from functools import partial

from msgspec import structs

from wirebench_auth.oauth2 import discovery, renewal
from wirebench_auth.oauth2.redirect import Listener
from wirebench_auth.oauth2.scheme import OAuth2
from wirebench_auth.oauth2.store import Kept
from wirebench_auth.oauth2.token_endpoint import TokenEndpoint, TokenRefusedError
from wirebench_auth.oauth2.tokens import Token
from wirebench_auth.oauth2.verbs import LoggedIn, LoggedOut, LoginInput, LogoutInput
from wirebench_core.console import printable
from wirebench_core.errors import SendError, UsageError
from wirebench_core.model.request import Container
from wirebench_core.project.selection import find_item
from wirebench_core.sending.secret_hosts import admit
from wirebench_core.toolbox.deadline import Deadline, pause
from wirebench_core.toolbox.http import address_of, origin
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.workbench import Workbench

_DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
_POLL_SECONDS = 5
_PENDING = {"authorization_pending": 0, "slow_down": 5}
"""The seconds that each of these answers adds to the pause."""


class Login:
    def __init__(self, bench: Workbench, arguments: LogoutInput) -> None:
        self._bench = bench
        self._container, self._auth = _auth_of(bench, arguments.container)
        environment = bench.pipeline.environment(arguments.environment)
        # A send has one deadline, so each step after a wait for the person takes a new one.
        self._send = partial(bench.pipeline.on_behalf_of, self._container, environment)

    def begin(self, arguments: LoginInput) -> LoggedIn:
        send = self._send()
        origins = list(dict.fromkeys([*send.origins(), *map(origin, arguments.origins)]))
        if not origins:
            raise UsageError(
                "invalid-input",
                f"{self._container.name} has no address. Name the service with --origin URL.",
            )
        endpoint = self._auth.endpoint(send)
        with self._auth.login_slot(send).locked():
            pass  # A folder that cannot keep the login should fail before the person signs in.
        self._tell(f"The token will come from {origin(endpoint.url)}, and go to {_all(origins)}.")
        deadline = Deadline(arguments.wait_seconds * 1000)
        if arguments.device or self._auth.grant == "device-code":
            token = self._by_device_code(endpoint, deadline)
        else:
            token = self._by_redirect(endpoint, deadline, opens_browser=not arguments.no_browser)
        slot = self._auth.login_slot(self._send())
        with slot.locked():
            # Another environment of the same client may have signed in before.
            origins = list(dict.fromkeys([*origins, *(slot.read() or Kept()).origins]))
            kept = Kept(token_url=endpoint.url, origins=tuple(origins))
            slot.write(renewal.with_token(kept, token))
        return LoggedIn(container=self._container.name, origins=origins, renews=bool(token.refresh))

    def end(self) -> LoggedOut:
        slot = self._auth.login_slot(self._send())
        with slot.locked():
            was_signed_in = slot.read() is not None
            slot.remove()
        return LoggedOut(container=self._container.name, was_signed_in=was_signed_in)

    def _by_redirect(
        self, endpoint: TokenEndpoint, deadline: Deadline, *, opens_browser: bool
    ) -> Token:
        auth, send = self._auth, self._send()
        page = auth.url(send, auth.authorization_url, "authorizationUrl", "authorization_endpoint")
        verifier = secrets.token_urlsafe(48)
        send.conceal(verifier)
        with closing(Listener(auth.redirect_uri and send.setting(auth.redirect_uri))) as listener:
            asked = {
                "response_type": "code",
                "client_id": endpoint.client_id,
                "redirect_uri": listener.uri,
                "state": listener.state,
                **dict(auth.wanted(send)),
            }
            if auth.pkce:
                digest = urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
                asked["code_challenge"] = digest.decode().rstrip("=")
                asked["code_challenge_method"] = "S256"
            url = address_of(_web_page(page)).with_query(asked.items()).url
            admit(self._bench, url)
            self._tell(f"Sign in at:\n  {url}")
            if opens_browser:  # A browser that runs in the terminal returns only when it is closed.
                threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
            if (answer := listener.wait(deadline)) is None:
                raise _too_late(deadline)
        if not answer.get("code"):
            said = ": ".join(answer[key] for key in ("error", "error_description") if key in answer)
            raise _failed(f"The server gave no code ({said or 'no reason given'})")
        send = self._send()
        send.conceal(answer["code"])
        if auth.issuer and "iss" in answer:
            named = discovery.metadata_of(send, send.setting(auth.issuer, "url"))["issuer"]
            if answer["iss"] != named and "{tenantid}" not in named:
                raise _failed(f"The answer came from {answer['iss']}, and not from {named}")
        grant = {"grant_type": "authorization_code", "code": answer["code"]}
        grant |= {"redirect_uri": listener.uri} | ({"code_verifier": verifier} if auth.pkce else {})
        return endpoint.ask(send, tuple(grant.items()))

    def _by_device_code(self, endpoint: TokenEndpoint, deadline: Deadline) -> Token:
        auth, send = self._auth, self._send()
        own = auth.device_authorization_url
        url = auth.url(send, own, "deviceAuthorizationUrl", "device_authorization_endpoint")
        asked = (("client_id", endpoint.client_id), *auth.wanted(send))
        offer = auth.endpoint(send, url).post(send, asked, "device_code")
        # Google has its own name for the page.
        page = _web_page(offer.get("verification_uri") or offer.get("verification_url"))
        self._tell(f"Open {page} and enter the code {offer.get('user_code')}")
        interval = offer.get("interval")
        seconds = interval if isinstance(interval, int) and interval > 0 else _POLL_SECONDS
        grant = (("grant_type", _DEVICE_GRANT), ("device_code", offer["device_code"]))
        while not deadline.over:
            pause(min(seconds, deadline.milliseconds / 1000))
            try:
                return endpoint.ask(self._send(), grant)
            except TokenRefusedError as error:
                if error.reason in ("access_denied", "authorization_declined", "expired_token"):
                    raise _failed(f"The server gave no token ({error.reason})") from None
                if error.reason not in _PENDING:
                    raise
                seconds += _PENDING[error.reason]
        raise _too_late(deadline)

    def _tell(self, text: str) -> None:
        """Unmasked, since the person needs the `state` and the code that look like secrets."""
        print(printable(text), file=self._bench.console.err, flush=True)


def _auth_of(bench: Workbench, name: str) -> tuple[Container, OAuth2]:
    if "/" in name and not bench.project.find_container(name):
        request = find_item(bench.project, name)
        container, auth = request.container, request.auth
    else:
        container = bench.project.container(name)
        auth = container.spec.auth
    if not (isinstance(auth, OAuth2) and auth.needs_person):
        raise UsageError(
            "invalid-input",
            f"{name} has no auth at which a person signs in. Set one: wirebench auth set "
            f"'{container.name}' oauth2 --grant authorization-code --issuer URL --client-id ID",
        )
    return structs.replace(container, spec=structs.replace(container.spec, auth=auth)), auth


def _web_page(url: Json) -> str:
    """A browser would hand any other kind of address to a program."""
    if not (isinstance(url, str) and url.lower().startswith(("https://", "http://"))):
        raise _failed("The page to sign in at has no http:// or https:// address")
    return url


def _all(origins: list[str]) -> str:
    return " and ".join(origins)


def _too_late(deadline: Deadline) -> SendError:
    return _failed(f"Nobody signed in within {deadline.milliseconds // 1000} s (--wait-seconds)")


def _failed(cause: str) -> SendError:
    return SendError(
        "login-failed", f"{cause}. Check the auth, and run the login again.", delivered=False
    )
