"""`auth choose`, the one way in which an agent sets auth.

The caller never names a variable, a file or an address. A variable's name is made from the
container's id and from where its value goes, so a secret that is set for one place fits no other.
"""

import hashlib
import re
import shlex
from contextlib import suppress
from functools import partial

from wirebench_auth.hookspecs import AuthOffer, wirebench_auth_offers
from wirebench_auth.oauth2.scheme import OAuth2
from wirebench_auth.verbs import AuthChosen, ChooseInput
from wirebench_core.errors import RefusedError, UsageError, WirebenchError, near_names
from wirebench_core.model.auth import Auth, secret_fields
from wirebench_core.model.request import Container
from wirebench_core.project import writing
from wirebench_core.project.selection import find_item
from wirebench_core.sending.secrets import SecretUse, variables_of
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench

_SECRET_KEYS = {
    "api-key": ("valueEnv", "the key"),
    "basic": ("passwordEnv", "the password"),
    "bearer": ("tokenEnv", "the token"),
    "digest": ("passwordEnv", "the password"),
    "oauth2": ("clientSecretEnv", "the client secret"),
}
_DESTINATION = ("type", "name", "in", "tokenUrl")
"""The keys that say where a secret goes."""
_USUAL = (
    AuthOffer("bearer", {"type": "bearer"}, "A token in the Authorization header."),
    AuthOffer("basic", {"type": "basic"}, "A user name and a password."),
)
"""Many a contract leaves its auth out."""
_LOGIN = AuthOffer("login", {"type": "login"}, "A saved request that answers with a token.")
_NEEDS = {
    "basic": ["username"],
    "digest": ["username"],
    "oauth2": ["client_id"],
    "login": ["request", "token"],
}
_OPTIONS = {"username": "username", "client_id": "clientId", "request": "request", "token": "token"}


def choose(bench: Workbench, arguments: ChooseInput) -> AuthChosen:
    container = bench.project.container(arguments.container)
    offers = _offers(bench, container)
    if arguments.scheme is None:
        return AuthChosen(container=container.name, schemes=list(map(_row, offers.values())))
    if arguments.scheme not in offers:
        hint = near_names(arguments.scheme, offers)
        raise UsageError("invalid-input", f"The scheme is one of {', '.join(offers)}.{hint}")
    auth = _with_options(offers[arguments.scheme], arguments)
    notes = []
    if auth["type"] == "login":
        auth["request"] = _login_request(bench, container, auth)
        variables = _variables_of_request(bench, auth["request"])
        wanted = " and ".join(variables)
    elif auth.get("grant") == "authorization-code":
        variables, wanted = [], ""
        notes.append(f"A person must run: wirebench auth login {shlex.quote(container.name)}")
    else:
        key, meaning = _SECRET_KEYS[auth["type"]]
        auth[key] = _variable(container, auth, key)
        variables = variables_of(None, auth[key])
        goes_to = f", which is sent to {auth['tokenUrl']}" if "tokenUrl" in auth else ""
        wanted = f"{variables[0]} to {meaning}{goes_to}"
    bench.project.reader.convert(auth, bench.plugins.variants(Auth)[auth["type"]])
    if not arguments.replace:
        _refuse_to_drop(container, variables)
    writing.edit_file(bench.project.root, container.file, partial(_set, auth))
    bench.reload()
    if any(SecretUse("", (each,)).status != "set" for each in variables):
        notes.append(f"A person must set {wanted}. A running server sees it only after a restart.")
    return AuthChosen(container=container.name, type=auth["type"], variables=variables, notes=notes)


def _offers(bench: Workbench, container: Container) -> dict[str, AuthOffer]:
    declared = []
    if bench.catalog.has_contract(container):
        source = bench.catalog.source(container)
        declared = bench.plugins.collect(wirebench_auth_offers, kind=container.kind, source=source)
    offers = {each.name: each for each in declared if each.auth["type"] in _SECRET_KEYS}
    for each in (*_USUAL, _LOGIN):
        if each.auth["type"] in bench.plugins.variants(Auth):
            offers.setdefault(each.name, each)
    return offers


def _row(offer: AuthOffer) -> JsonObject:
    needs = [_OPTIONS[option] for option in _NEEDS.get(offer.auth["type"], ())]
    known = {"scheme": offer.name, **offer.auth, "needs": needs, "about": offer.description[:200]}
    return {key: value for key, value in known.items() if value}


def _with_options(offer: AuthOffer, arguments: ChooseInput) -> JsonObject:
    auth: JsonObject = writing.literal(offer.auth)
    needs = _NEEDS.get(auth["type"], [])
    for option, key in _OPTIONS.items():
        value = getattr(arguments, option)
        if bool(value) != (option in needs):
            advice = f"has no use for `{key}`. Leave it out" if value else f"needs `{key}`. Add it"
            raise UsageError("invalid-input", f"{offer.name} {advice}.")
        if value and "${" in value:
            raise UsageError("invalid-input", f"`{key}` cannot hold a placeholder. Write its text.")
        auth |= {key: value} if value else {}
    if arguments.prefix is None:
        return auth
    if (auth.get("in"), auth.get("name", "").lower()) == ("header", "authorization"):
        auth = {"type": "bearer"}
    if auth["type"] not in ("bearer", "login") or not re.fullmatch(r"[\w-]*", arguments.prefix):
        raise UsageError(
            "invalid-input", "`prefix` is one word, for a token in the Authorization header."
        )
    return {**auth, "scheme": arguments.prefix}


def _login_request(bench: Workbench, container: Container, auth: JsonObject) -> str:
    request = find_item(bench.project, find_item(bench.project, auth["request"]).path)
    if request.container.file != container.file:
        raise RefusedError(
            "invalid-input",
            f"'{request.path}' is not a request of {container.name}, and its token must stay with "
            "its own service. A person can allow that in the container's file.",
        )
    # A login is sent on the side, so it must not become a way to send what the flags forbid.
    bench.gates.require_safe(request.spec.safe, f"'{request.path}'")
    if bench.gates.tools is not None:
        bench.catalog.find(bench.catalog.of_request(request).ref, bench.gates.tools)
    if not re.fullmatch(r"[$/][^()?]*", auth["token"]):
        raise UsageError(
            "invalid-input",
            "`token` is the path to the token in the reply, such as $.access or //*:Token, with no "
            "filter or function. It is never the token itself.",
        )
    for check in map(jsontext.plain, request.spec.assertions):
        is_failure = check["type"] == "status" and str(check.get("equals"))[0] in "45"
        if is_failure or check.get("expect") == "present":
            raise UsageError(
                "invalid-input",
                f"'{request.path}' asserts the failure that a made-up password got, so no login "
                "would pass. First remove its assertions: `set_assertions`, with `replace`.",
            )
    return request.path


def _variables_of_request(bench: Workbench, path: str) -> list[str]:
    """Its own only: it is sent without the auth that the login is about to replace."""
    request = find_item(bench.project, path)
    inherited = set(_variables_of(request.container.spec.auth))
    rows = []
    for name in (None, *(each.name for each in bench.project.environments)):
        with suppress(WirebenchError):  # One may be needed, and not each is allowed.
            rows += bench.invoke("secrets list", {"selectors": [path], "environment": name})[
                "secrets"
            ]
    own = (row["variables"][0] for row in rows if inherited.isdisjoint(row["variables"]))
    return list(dict.fromkeys(own))


def _variables_of(auth: Auth | None) -> list[str]:
    secrets = secret_fields(auth) if auth else []
    return [variable for each in secrets for variable in variables_of(each.ref, each.env)]


def _variable(container: Container, auth: JsonObject, key: str) -> str:
    """The one in use, if the secret goes where it went before."""
    current = jsontext.plain(container.spec.auth) or {}
    destination = _destination(auth)
    if current.get(key) and _destination(current) == destination:
        return str(current[key])
    place = jsontext.encode([container.id, container.kind, container.slug, destination])
    digest = hashlib.sha256(place).hexdigest()[:12]
    words = re.findall("[A-Z0-9]+", f"{container.slug[:24]} {auth['type']} {digest}".upper())
    return "_".join(words if words[0][0].isalpha() else ["API", *words])


def _destination(auth: JsonObject) -> list[str | None]:
    return [{"in": "header", **auth}.get(key) for key in _DESTINATION]


def _refuse_to_drop(container: Container, kept: list[str]) -> None:
    """An auth that works may be a person's work, which the caller cannot write again."""
    auth = container.spec.auth
    if auth is None or auth.type_name in ("none", "inherit"):
        return
    variables = _variables_of(auth)
    is_set = SecretUse("", tuple(variables)).status == "set"
    needs_person = isinstance(auth, OAuth2) and auth.needs_person
    if auth.type_name == "login" or needs_person or (is_set and variables != kept):
        raise RefusedError(
            "item-exists",
            f"{container.name} signs in with {auth.type_name}. To drop that, pass `replace`.",
        )


def _set(auth: JsonObject, document: dict[str, object]) -> None:
    document["auth"] = auth
