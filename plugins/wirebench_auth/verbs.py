"""`auth set` and `auth choose`."""

from typing import Annotated, Any, Literal

from msgspec import defstruct, structs

from wirebench_auth.hookspecs import AuthSetup
from wirebench_core.model.verb import Input, Result, Verb, about, verb
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.tables import table
from wirebench_core.workbench import Workbench

Text = str | None

_TYPES = (
    "basic, digest, ntlm, kerberos, bearer, api-key, oauth2, jwt, aws-sigv4, none, tls, or a "
    "plugin's, such as wss"
)


class SetInput(Input, frozen=True, kw_only=True):
    """An option for a scheme has the name of its key in the project's files."""

    container: Annotated[str, about("The interface or API.", positional=True)]
    type: Annotated[str, about(f"{_TYPES}.", positional=True)]

    username: Annotated[Text, about("basic, digest, ntlm, wss, and oauth2's password grant.")] = (
        None
    )
    domain: Annotated[Text, about("ntlm: the Windows domain.")] = None
    scheme: Annotated[Text, about("bearer: the word before the token.")] = None
    name: Annotated[Text, about("api-key, jwt: the header, parameter or cookie.")] = None
    place: Annotated[
        Literal["header", "query", "cookie"] | None,
        about("api-key, jwt: where it goes. Default: header.", flags=("--in",)),
    ] = None

    grant: Annotated[
        Literal[
            "client-credentials", "password", "refresh-token", "authorization-code", "device-code"
        ]
        | None,
        about("oauth2. Default: client-credentials."),
    ] = None
    token_url: Annotated[Text, about("oauth2: the token endpoint.", metavar="URL")] = None
    issuer: Annotated[Text, about("oauth2: discover its endpoints.", metavar="URL")] = None
    authorization_url: Annotated[Text, about("oauth2: where to sign in.", metavar="URL")] = None
    device_authorization_url: Annotated[Text, about("oauth2.", metavar="URL")] = None
    redirect_uri: Annotated[Text, about("oauth2: a fixed loopback address.", metavar="URL")] = None
    client_id: Annotated[Text, about("oauth2.")] = None
    scopes: Annotated[tuple[str, ...], about("oauth2. Repeats.", flags=("--scope",))] = ()
    audience: Annotated[Text, about("oauth2.")] = None
    client_auth: Annotated[
        Text, about("oauth2: basic (default), body, or a method in docs/keys.md.")
    ] = None
    algorithm: Annotated[Text, about("jwt. Default: HS256.")] = None
    claims: Annotated[Text, about("jwt.", metavar="JSON")] = None
    expires_in_seconds: Annotated[int | None, about("jwt.")] = None
    spn: Annotated[Text, about("kerberos: the service's name. Default: HTTP/HOST.")] = None
    principal: Annotated[Text, about("kerberos: whose ticket to use.")] = None
    region: Annotated[Text, about("aws-sigv4.")] = None
    service: Annotated[Text, about("aws-sigv4: such as s3 or execute-api.")] = None
    placement: Annotated[Literal["header", "query"] | None, about("aws-sigv4.")] = None

    password_env: Annotated[Text, about("Read WIREBENCH_SECRET_NAME.", metavar="NAME")] = None
    token_env: Annotated[Text, about("The same, for a bearer token.", metavar="NAME")] = None
    value_env: Annotated[Text, about("The same, for an API key.", metavar="NAME")] = None
    secret_env: Annotated[Text, about("The same, for a JWT's key.", metavar="NAME")] = None
    client_secret_env: Annotated[Text, about("The same, for oauth2.", metavar="NAME")] = None
    refresh_token_env: Annotated[Text, about("The same, for oauth2.", metavar="NAME")] = None
    access_key_id_env: Annotated[Text, about("The same, for AWS.", metavar="NAME")] = None
    secret_access_key_env: Annotated[Text, about("The same, for AWS.", metavar="NAME")] = None
    session_token_env: Annotated[Text, about("The same, for AWS.", metavar="NAME")] = None
    keystore_password_env: Annotated[Text, about("The same, for a key.", metavar="NAME")] = None

    ca: Annotated[Text, about("tls: a private CA to trust.", metavar="FILE")] = None
    keystore: Annotated[
        Text,
        about("tls, wss, jwt, oauth2: your certificate and key, PEM or PKCS#12.", metavar="FILE"),
    ] = None
    key: Annotated[Text, about("Your key, if it is not in --keystore.", metavar="FILE")] = None


class AuthSet(Result, frozen=True, kw_only=True):
    container: str
    type: str
    files: list[str]
    variables: list[str]
    """The environment variables that must hold its secrets."""
    notes: list[str]

    def render(self) -> str:
        lines = [f"Set {self.type} for {self.container}, in {', '.join(self.files)}."]
        if self.variables:
            lines.append(f"Before you send, set {' and '.join(self.variables)}.")
        return "\n".join([*lines, *self.notes])


@verb(
    "auth set",
    gate="write",
    example="wirebench auth set Shop bearer\n"
    "wirebench auth set Shop oauth2 --token-url https://id.example.com/token --client-id ci\n"
    "wirebench auth set Shop tls --ca company-ca.pem --keystore me.p12\n"
    "wirebench auth set Orders wss --username ada --password-type digest --timestamp",
)
def set_auth(bench: Workbench, arguments: SetInput) -> AuthSet:
    """Set how an interface or API signs in, and learn which variables hold its secrets.

    No secret goes on the command line or in the project: each is read from the environment.
    """
    from wirebench_auth.setup.applying import apply

    return apply(bench, arguments)


def with_options(setups: list[AuthSetup]) -> Verb[Any, AuthSet]:
    """`auth set`, with the options that other plugins add."""
    fields = {
        field.name: (field.name, field.type, field.default)
        for setup in setups
        for field in structs.fields(setup.options)
        if field.name not in SetInput.__struct_fields__
    }
    whole: Any = defstruct("SetInput", list(fields.values()), bases=(SetInput,), kw_only=True)
    return structs.replace(set_auth, input=whole)


class ChooseInput(Input, frozen=True, kw_only=True):
    container: Annotated[str, about("The interface or API.", positional=True)]
    scheme: Annotated[Text, about("Leave it out to list the choices.", positional=True)] = None
    username: Annotated[Text, about("For basic and digest.")] = None
    client_id: Annotated[Text, about("For oauth2.")] = None
    prefix: Annotated[Text, about("The word before a token, if it is not Bearer.")] = None
    request: Annotated[Text, about("For login: a saved request of this container.")] = None
    token: Annotated[
        Text, about("For login: where its reply has the token, such as $.access.", metavar="EXPR")
    ] = None
    replace: Annotated[bool, about("Drop an auth that is already set up.")] = False


class AuthChosen(Result, frozen=True, kw_only=True):
    container: str
    schemes: list[JsonObject] = []
    """The choices, if none was made."""
    type: str | None = None
    variables: list[str] = []
    notes: list[str] = []

    def render(self) -> str:
        if self.type:
            return "\n".join([f"Set {self.type} for {self.container}.", *self.notes])
        rows = [
            (row["scheme"], row["type"], ", ".join(row.get("needs", ())), row.get("about", ""))
            for row in self.schemes
        ]
        return table(rows, ("SCHEME", "TYPE", "NEEDS", ""))


@verb(
    "auth choose",
    tool="set_auth",
    gate="write",
    example="wirebench auth choose Shop\nwirebench auth choose Shop bearer --prefix token",
)
def choose_auth(bench: Workbench, arguments: ChooseInput) -> AuthChosen:
    """List the ways to sign in to an interface or API, or choose one. It takes no secret.

    The result names the variables that a person must set. For `login`, first call the login
    operation with a made-up password, and `save` that call.
    """
    from wirebench_auth.setup.choosing import choose

    return choose(bench, arguments)
