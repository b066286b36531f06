"""Turns another tool's auth into ours. It names secrets, and holds none."""

from msgspec import Struct

from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.templates import PLACEHOLDER
from wirebench_importers.conversion.context import Context, without_empty
from wirebench_importers.conversion.credentials import REFERENCE
from wirebench_importers.saved import Auth, Row

NONE = {"type": "none"}
SECRET_KEYS = (
    *("token", "password", "value", "clientsecret", "accesstoken"),
    *("secretkey", "secretaccesskey", "sessiontoken"),
)
"""The keys of an auth that hold a credential, as `folded` spells them."""

_GRANTS = {
    "client_credentials": "client-credentials",
    "password": "password",
    "password_credentials": "password",
    "resource_owner_password_credentials": "password",
}


class Converted(Struct, frozen=True):
    auth: JsonObject
    header: Row | None = None
    """Our auth reads only secrets, so a token that a response gives is sent in a row instead."""
    query: Row | None = None


def folded(auth: Auth) -> dict[str, str]:
    """Its values by keys that are the same for `client_id` and `clientId`."""
    return {key.lower().replace("_", ""): value for key, value in auth.values.items()}


class AuthConverter:
    def __init__(self, context: Context, computed: set[str]) -> None:
        """`computed` are the variables whose value a script or another placeholder gives."""
        self._context = context
        self._computed = computed

    def convert(self, auth: Auth) -> Converted:
        values, text = folded(auth), self._context.text
        match auth.type:
            case "none":
                return Converted(NONE)
            case "bearer":
                return self._bearer(values.get("token", ""), "Bearer")
            case "apikey":
                return self._key(values)
            case "basic" | "digest" | "ntlm":
                domain = text(values.get("domain", ""))
                return Converted(
                    without_empty(type=auth.type, **self._login(values), domain=domain)
                )
            case "oauth2":
                return self._oauth2(values)
            case "awsv4":
                key = values.get("accesskey") or values.get("accesskeyid", "")
                secret = values.get("secretkey") or values.get("secretaccesskey", "")
                fields = without_empty(
                    type="aws-sigv4",
                    region=text(values.get("region", "")),
                    service=text(values.get("service", "")),
                    accessKeyIdEnv=self._required("access key", key),
                    secretAccessKeyEnv=self._required("secret key", secret),
                    sessionTokenEnv=self._required("session token", values.get("sessiontoken", "")),
                )
                return Converted(fields)
        self._context.lose(f"Auth of the type '{auth.type}'. The request is sent without it.")
        return Converted(NONE)

    def _bearer(self, token: str, scheme: str) -> Converted:
        if secret := self._secret("token", token):
            own = {} if scheme == "Bearer" else {"scheme": scheme}
            return Converted({"type": "bearer", "tokenEnv": secret, **own})
        return Converted(NONE, Row("Authorization", f"{scheme} {token}".strip()) if token else None)

    def _key(self, values: dict[str, str]) -> Converted:
        name, value = values.get("key", ""), values.get("value", "")
        in_query = "query" in values.get("in", values.get("placement", ""))
        if not name:
            return Converted(NONE)
        if secret := self._secret(name, value):
            place = {"name": self._context.text(name), "in": "query" if in_query else "header"}
            return Converted({"type": "api-key", **place, "valueEnv": secret})
        return Converted(NONE, *((None, Row(name, value)) if in_query else (Row(name, value),)))

    def _login(self, values: dict[str, str]) -> JsonObject:
        user, password = values.get("username", ""), values.get("password", "")
        # With no password, the user name is a key.
        if not password and "password" in values and (key := self._secret("user", user)):
            return {"username": f"${{secret:{key}}}"}
        secret = self._required("password", password)
        if "password" not in values:  # The tool would have asked for it.
            secret = self._context.vault.variable("password")
        return without_empty(username=self._context.text(user), passwordEnv=secret)

    def _oauth2(self, values: dict[str, str]) -> Converted:
        text = self._context.text
        grant = _GRANTS.get(values.get("granttype") or values.get("flow", ""))
        url, token = values.get("accesstokenurl", ""), values.get("accesstoken", "")
        if not (grant and url):
            if url or not token:
                self._context.lose("The OAuth 2 login in a browser. Its token is a secret to set.")
            scheme = values.get("headerprefix", "").strip() or "Bearer"
            return self._bearer(token or "{{accessToken}}", scheme)
        placement = values.get("clientauthentication") or values.get("credentialsplacement")
        fields = without_empty(
            type="oauth2",
            grant=grant,
            tokenUrl=text(url, place="url"),
            clientId=text(values.get("clientid", "")),
            clientSecretEnv=self._required("client secret", values.get("clientsecret", "")),
            scopes=text(values.get("scope", "")).split(),
            clientAuth="body" if (placement or values.get("placement")) == "body" else None,
            **self._login(values) if grant == "password" else {},
        )
        return Converted(fields)

    def _secret(self, label: str, value: str) -> str | None:
        """None if it is empty, or is known only once the requests run."""
        filled, vault = self._context.variables.fill(value).strip(), self._context.vault
        if given := REFERENCE.fullmatch(filled):
            return vault.variable(given[1])
        if not any(PLACEHOLDER.findall(filled)):
            return vault.secret(label, filled) if filled else None
        whole = PLACEHOLDER.fullmatch(filled)
        if whole and whole[1] not in self._computed and not whole[1].startswith(("#", "$")):
            return vault.variable(whole[1])
        return None

    def _required(self, label: str, value: str) -> str | None:
        if not value or (secret := self._secret(label, value)):
            return secret if value else None
        self._context.lose(f"The {label} is made of variables. It is now a secret to set.")
        return self._context.vault.secret(label, value)
