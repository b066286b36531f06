"""Turns security schemes into a project's `auth`, which names secrets and never holds one."""

import hashlib
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TypeAlias

import msgspec

from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_rest.files import Slot
from wirebench_rest.openapi.documents import Documents, Node
from wirebench_rest.openapi.paths import absolute, declared_servers, path_operations
from wirebench_rest.updating import SECRET_VARIABLES

Requirement: TypeAlias = tuple[str, ...]
"""The names of schemes that are all needed at once."""

AUTHORIZATION = Slot(name="Authorization")

_KEY_LOCATIONS = ("header", "query", "cookie")
_SWAGGER_FLOWS = {"application": "clientCredentials", "accessCode": "authorizationCode"}
_FLOW_URLS = {
    "implicit": ("authorizationUrl",),
    "authorizationCode": ("authorizationUrl", "tokenUrl"),
}
_SECRET_KEYS = {
    "api-key": "valueEnv",
    "basic": "passwordEnv",
    "bearer": "tokenEnv",
    "digest": "passwordEnv",
    "oauth2": "clientSecretEnv",
}
_HINTS = {
    "api-key": "the key",
    "basic": "the password, and `auth.username` in api.yaml",
    "bearer": "the token",
    "digest": "the password, and `auth.username` in api.yaml",
    "oauth2": "the client secret, and `auth.clientId` in api.yaml",
}


class Security:
    def __init__(self, documents: Documents, operations: list[Node], servers: list[str]) -> None:
        """`servers` is every base URL that the contract may send to, the usual one first."""
        self._documents = documents
        self._servers = servers
        declared = documents.components("securitySchemes").members()
        declared = declared or documents.resolved(documents.root["securityDefinitions"]).members()
        self._schemes = {scheme.key: documents.resolved(scheme) for scheme in declared}
        self._hints: dict[str, str] = {}
        self.variables: dict[str, str] = {}
        """The variable of each scheme in use, by the scheme's name and its token URL."""
        listed = chain(*map(self._requirements, (documents.root, *operations)))
        counts = Counter(filter(None, listed))
        self._usual = counts.most_common(1)[0][0] if counts else ()
        self._scopes = self._scopes_in_use(operations or [documents.root])
        self._settings = self._settings_for(self._usual, documents.root)

    def settings(self) -> JsonObject:
        """The keys of `api.yaml`, once each operation has been asked for its auth."""
        return {**self._settings, "optionalSecrets": list(self._hints)} if self._hints else {}

    def notes(self) -> list[str]:
        secrets = [
            f"Set WIREBENCH_SECRET_{variable} to {hint}. Until then, requests go without it."
            for variable, hint in self._hints.items()
        ]
        return secrets + [
            f"To sign in as a person instead: wirebench auth choose API {shlex.quote(name)} "
            "--client-id ID, then wirebench auth login API"
            for name, _, _ in self._logins(self._usual)
        ]

    def own_settings(self, operation: Node) -> JsonObject:
        """`auth` and `extraKeys`, for an operation that does not take the usual ones."""
        if operation.get("security") == []:
            return {"auth": {"type": "none"}}
        requirements = self._requirements(operation)
        if not requirements or any(set(names) <= set(self._usual) for names in requirements):
            return {}
        possible = sorted(requirements, key=self._clashes)
        names = next((each for each in possible if any(map(self._without_secret, each))), ())
        settings = self._settings_for(names, operation)
        # A person completes the API's auth, with a user or a client's id. A copy would lack that.
        if settings.get("auth") == self._settings.get("auth"):
            settings.pop("auth", None)
        return settings

    def trait(self, operation: Node) -> list[list[str]]:
        """The alternatives, in words that do not depend on what the schemes are called."""
        alternatives = []
        for listed in self._listed(operation):
            used = [scheme.key for scheme in listed.members() if scheme.key in self._schemes]
            scopes = {f"scope {scope}" for name in used for scope in listed.texts(name)}
            alternatives.append(sorted({_label(self._schemes[name]) for name in used} | scopes))
        return sorted(alternatives) or [[]]

    def token_sources(self, operation: Node) -> dict[str, list[str]]:
        """The ways in which a client may get its token, by the kind of scheme."""
        sources: dict[str, set[str]] = {}
        for name in chain(*self._requirements(operation)):
            if found := set(_token_sources(self._schemes[name])):
                sources.setdefault(_kind(self._schemes[name]), set()).update(found)
        return {kind: sorted(found) for kind, found in sources.items()}

    def is_required(self, operation: Node) -> bool:
        """Whether each alternative needs a credential in the request, and not only in its TLS."""
        return all(
            any(not label.lower().startswith(("mutualtls", "scope ")) for label in alternative)
            for alternative in self.trait(operation)
        )

    def slots(self, operation: Node) -> dict[Slot, bool]:
        """Where a credential may go, and whether the operation says that it takes one there.

        Many a service wants a token, or a declared key, that its document fails to ask for.
        """
        asked = set(chain(*self._requirements(operation)))
        if not asked and "security" not in operation:
            asked = set(self._usual)
        slots = {AUTHORIZATION: False}
        for name in sorted(asked or self._schemes):
            if slot := _slot(self._schemes[name]):
                slot = next((seen for seen in slots if seen.holds(slot.location, slot.name)), slot)
                slots[slot] = bool(asked)
        return slots

    def _listed(self, holder: Node) -> list[Node]:
        return (holder if "security" in holder else self._documents.root)["security"].items()

    def _requirements(self, holder: Node) -> list[Requirement]:
        requirements = []
        for listed in self._listed(holder):
            for scheme in listed.members():
                if scheme.key not in self._schemes:
                    message = f"No security scheme is called '{scheme.key}', so it is ignored."
                    self._documents.report("invalid-security", message, scheme)
            names = (scheme.key for scheme in listed.members())
            requirements.append(tuple(name for name in names if name in self._schemes))
        return requirements

    def _clashes(self, names: Requirement) -> bool:
        """Whether several of the schemes want the one Authorization header."""
        return [_slot(self._schemes[name]) for name in names].count(AUTHORIZATION) > 1

    def _settings_for(self, names: Requirement, holder: Node) -> JsonObject:
        """One scheme becomes the auth, and further keys go beside it."""
        if self._clashes(names):
            message = (
                f"{' and '.join(names)} are needed at once, but a request has one Authorization "
                "header. Only one of them is sent."
            )
            self._documents.report("invalid-security", message, holder["security"])
        keys = [name for name in names if self._schemes[name].text("type") == "apiKey"]
        others = (self._auth(name) for name in names if name not in keys)
        auth = next(filter(None, others), None)
        extra = []
        for name in keys:
            if auth is None and (auth := self._auth(name)):
                continue
            is_taken = self._clashes(names) and _slot(self._schemes[name]) == AUTHORIZATION
            if self._schemes[name].text("in") in _KEY_LOCATIONS and not is_taken:
                extra.append(self._key(name))
        return {key: value for key, value in (("auth", auth), ("extraKeys", extra)) if value}

    def _scopes_in_use(self, holders: list[Node]) -> dict[str, list[str]]:
        """By scheme, what one token needs for all operations. Of alternatives, the first counts."""
        scopes: dict[str, dict[str, None]] = {name: {} for name in self._schemes}
        for holder in holders:
            needs = {
                scheme.key: listed.texts(scheme.key)
                for listed in reversed(self._listed(holder))
                for scheme in listed.members()
            }
            for name in needs.keys() & scopes.keys():
                scopes[name].update(dict.fromkeys(needs[name]))
        return {name: list(found) for name, found in scopes.items()}

    def offers(self) -> Iterator[tuple[str, JsonObject, str]]:
        """Each usable scheme's name, its auth without a secret, and its description."""
        for name, scheme in self._schemes.items():
            if auth := self._without_secret(name):
                yield name, auth, " ".join(scheme.text("description").split())
        yield from self._logins(self._schemes)

    def _logins(self, names: Iterable[str]) -> Iterator[tuple[str, JsonObject, str]]:
        """The offers of the schemes at which a person can sign in."""
        for name in names:
            if keys := _login_keys(self._schemes[name]):
                auth: JsonObject = {"type": "oauth2", "grant": "authorization-code"}
                for key, url in keys.items():
                    auth[key] = self._url(url)
                if self._scopes[name]:
                    auth["scopes"] = self._scopes[name]
                yield f"{name}-login", auth, "A person signs in with `wirebench auth login`."

    def _auth(self, name: str) -> JsonObject | None:
        if (auth := self._without_secret(name)) is None:
            return None
        variable = self._variable(name, auth["type"], auth.get("tokenUrl", "").rstrip("/"))
        return {**auth, _SECRET_KEYS[auth["type"]]: variable}

    def _without_secret(self, name: str) -> JsonObject | None:
        scheme = self._schemes[name]
        kind = _kind(scheme)
        if kind == "apikey" and scheme.text("in") in _KEY_LOCATIONS:
            return {"type": "api-key", "name": scheme.text("name") or name, "in": scheme.text("in")}
        if kind in ("basic", "digest"):
            return {"type": kind, "username": ""}
        if token_url := _token_url(scheme):
            return {
                "type": "oauth2",
                "grant": "client-credentials",
                "tokenUrl": self._url(token_url),
                "clientId": "",
                **({"scopes": self._scopes[name]} if self._scopes[name] else {}),
            }
        if kind in ("bearer", "oauth2", "openidconnect"):
            return {"type": "bearer"}
        if scheme.text("type") == "http" and kind.isalnum():
            return {"type": "bearer", "scheme": scheme.text("scheme")}
        return None

    def _url(self, url: str) -> str:
        """With its last slash, without which Django would redirect the request for a token."""
        return absolute(self._documents, url, self._servers[0]) + "/" * url.endswith("/")

    def _key(self, name: str) -> JsonObject:
        scheme = self._schemes[name]
        variable = self._variable(name, "api-key")
        return {"name": scheme.text("name") or name, "in": scheme.text("in"), "valueEnv": variable}

    def _variable(self, name: str, auth_type: str, token_url: str = "") -> str:
        """The name ends in a digest of where the secret goes.

        A contract picks its own title, and must not thereby pick a secret meant for another API.
        After an update, the manifest holds the names that the project already used.
        """
        title = self._documents.resolved(self._documents.root["info"]).text("title")
        places = "\n".join([name, token_url, *sorted(set(self._servers))])
        digest = hashlib.sha256(places.encode(errors="replace")).hexdigest()[:8]
        words = re.findall("[A-Z0-9]+", f"{title[:24]} {name[:24]} {digest}".upper())
        variable = "_".join(words if words[0][0].isalpha() else ["API", *words])
        scheme = f"{name} {token_url}".strip()
        variable = str(self._documents.manifest.get(SECRET_VARIABLES, {}).get(scheme, variable))
        self.variables[scheme] = variable
        self._hints[variable] = _HINTS[auth_type]
        return variable


def declared_schemes(documents: Documents) -> Iterator[tuple[str, JsonObject, str]]:
    servers = [server.url for server in declared_servers(documents, documents.root)] or ["/"]
    operations = [declared.node for declared in path_operations(documents, servers)]
    return Security(documents, operations, [absolute(documents, url) for url in servers]).offers()


def _label(scheme: Node) -> str:
    if (kind := _kind(scheme)) != "apikey":
        return kind
    location, name = scheme.text("in"), scheme.text("name")
    return f"apiKey {location} {name.lower() if location == 'header' else name}"


def _token_sources(scheme: Node) -> Iterator[str]:
    if url := scheme.text("openIdConnectUrl"):
        yield url
    flows = {flow.key: flow for flow in scheme["flows"].members()}
    if name := scheme.text("flow"):
        flows[_SWAGGER_FLOWS.get(name, name)] = scheme
    for name, flow in flows.items():
        if urls := [url for key in _FLOW_URLS.get(name, ("tokenUrl",)) if (url := flow.text(key))]:
            yield f"{name} at {' and '.join(urls)}"


def _kind(scheme: Node) -> str:
    return scheme.text("scheme" if scheme.text("type") == "http" else "type").lower()


def _slot(scheme: Node) -> Slot | None:
    name, location = scheme.text("name"), scheme.text("in")
    if _kind(scheme) != "apikey":
        return None if _kind(scheme) == "mutualtls" else AUTHORIZATION
    is_usable = location in _KEY_LOCATIONS and name
    return msgspec.convert({"name": name, "in": location}, Slot) if is_usable else None


def _login_keys(scheme: Node) -> dict[str, str]:
    """The addresses of the authorization code grant, if the scheme has that."""
    if url := scheme.text("openIdConnectUrl"):
        return {"issuer": url}
    flow = scheme if scheme.text("flow") == "accessCode" else scheme["flows"]["authorizationCode"]
    keys = {key: flow.text(key) for key in ("authorizationUrl", "tokenUrl")}
    return keys if all(keys.values()) else {}


def _token_url(scheme: Node) -> str:
    """Where a client gets a token on its own, if that is the only way that the scheme offers."""
    if scheme.text("flow") == "application":
        return scheme.text("tokenUrl")
    flows = scheme["flows"]
    return flows["clientCredentials"].text("tokenUrl") if len(flows.members()) == 1 else ""
