"""Auth schemes for HTTP, and the commands that write them to a project."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from wirebench_core.hookspecs import hookimpl

if TYPE_CHECKING:
    from wirebench_core.model.auth import Auth
    from wirebench_core.model.verb import Verb
    from wirebench_core.plugins import Plugins
    from wirebench_core.toolbox.jsontext import JsonObject


@hookimpl
def wirebench_verbs(plugins: "Plugins") -> "Iterable[Verb[Any, Any]]":
    from wirebench_auth.allowing import allow_secret
    from wirebench_auth.hookspecs import wirebench_auth_setups
    from wirebench_auth.oauth2.verbs import log_in, log_out
    from wirebench_auth.verbs import choose_auth, with_options

    set_auth = with_options(plugins.collect(wirebench_auth_setups))
    return [set_auth, choose_auth, log_in, log_out, allow_secret]


@hookimpl
def wirebench_auth_schemes() -> "Iterable[type[Auth]]":
    from wirebench_auth.aws import AwsSigV4
    from wirebench_auth.jwt_bearer import Jwt
    from wirebench_auth.keys import ApiKey, Bearer
    from wirebench_auth.oauth2.scheme import OAuth2
    from wirebench_auth.passwords import Basic, Digest, Kerberos, Ntlm

    return (Basic, Digest, Ntlm, Bearer, ApiKey, OAuth2, Jwt, Kerberos, AwsSigV4)


@hookimpl
def wirebench_fetch_secret(name: str, source: "JsonObject") -> str | None:
    from wirebench_auth.secret_managers import fetch

    return fetch(name, source)
