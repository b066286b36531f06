"""`auth login` and `auth logout`. They are no tools: only a person may say where a token goes."""

from typing import Annotated

from msgspec import Meta

from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.workbench import Workbench


class LogoutInput(Input, frozen=True, kw_only=True):
    container: Annotated[
        str, about("The interface or API, or a request with an auth of its own.", positional=True)
    ]
    environment: Annotated[
        str | None,
        about("Needed if the project has any.", flags=("-e", "--env"), metavar="ENV"),
    ] = None


class LoginInput(LogoutInput, frozen=True, kw_only=True):
    origins: Annotated[
        tuple[str, ...],
        about("A further service that may get the token.", flags=("--origin",), metavar="URL"),
    ] = ()
    device: Annotated[bool, about("Use the device code, for a browser on another computer.")] = (
        False
    )
    no_browser: Annotated[bool, about("Only print the address to sign in at.")] = False
    wait_seconds: Annotated[int, Meta(ge=1, le=3600), about("How long to wait. Default: 300.")] = (
        300
    )


class LoggedIn(Result, frozen=True, kw_only=True):
    container: str
    origins: list[str]
    """The only places to which the token is sent."""
    renews: bool

    def render(self) -> str:
        text = f"Signed in to {self.container}. The token goes to {' and '.join(self.origins)}."
        if self.renews:
            return text
        return f"{text}\nIt cannot be renewed. Many servers want the scope offline_access for that."


class LoggedOut(Result, frozen=True, kw_only=True):
    container: str
    was_signed_in: bool

    def render(self) -> str:
        return f"{'Signed out of' if self.was_signed_in else 'Not signed in to'} {self.container}."


@verb(
    "auth login",
    gate="send",
    example="wirebench auth login Shop\nwirebench auth login Shop -e staging --device",
)
def log_in(bench: Workbench, arguments: LoginInput) -> LoggedIn:
    """Sign in with OAuth2 in a browser. Later sends use that login, an agent's too.

    The tokens are kept outside the project, and are never shown.
    """
    from wirebench_auth.oauth2.login import Login

    return Login(bench, arguments).begin(arguments)


@verb("auth logout", gate="send", example="wirebench auth logout Shop")
def log_out(bench: Workbench, arguments: LogoutInput) -> LoggedOut:
    """Delete the tokens that `auth login` kept. The server is not told."""
    from wirebench_auth.oauth2.login import Login

    return Login(bench, arguments).end()
