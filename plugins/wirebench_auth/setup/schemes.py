"""The `auth` key of a container."""

import msgspec

from wirebench_auth.setup.plan import Plan
from wirebench_core.errors import UsageError
from wirebench_core.model.auth import Auth
from wirebench_core.toolbox.jsontext import JsonObject


def plan_scheme(plan: Plan, scheme: type[Auth]) -> None:
    auth = {"type": plan.type, **_essentials(plan)}
    for field in msgspec.structs.fields(scheme):
        if plan.has(field.name) and plan.type != "none":
            is_secret = field.name.endswith("_env")
            value = plan.variable(field.name) if is_secret else plan.take(field.name)
            auth[field.encode_name] = value
    try:
        msgspec.convert(auth, scheme)
    except msgspec.ValidationError as error:
        raise UsageError(
            "invalid-input", f"That is not a valid {plan.type} auth: {error}. See docs/keys.md."
        ) from None
    plan.container_keys["auth"] = auth


def _essentials(plan: Plan) -> JsonObject:
    """The keys without which a scheme cannot work."""
    match plan.type:
        case "basic" | "digest" | "ntlm":
            return _login(plan)
        case "bearer":
            return {"tokenEnv": plan.variable("token_env")}
        case "api-key":
            name = plan.take("name") or "X-API-Key"
            return {"name": name, "in": "header", "valueEnv": plan.variable("value_env", "API_KEY")}
        case "jwt" if plan.has("keystore"):
            return {"algorithm": "RS256", "keystoreRef": plan.own_keystore()}
        case "jwt":
            return {"algorithm": "HS256", "secretEnv": plan.variable("secret_env", "JWT_SECRET")}
        case "aws-sigv4":
            return {
                "region": plan.need("region"),
                "service": plan.need("service"),
                "accessKeyIdEnv": plan.variable("access_key_id_env"),
                "secretAccessKeyEnv": plan.variable("secret_access_key_env"),
            }
        case "oauth2":
            return _oauth2(plan)
    return {}


def _login(plan: Plan) -> JsonObject:
    return {"username": plan.need("username"), "passwordEnv": plan.variable("password_env")}


def _oauth2(plan: Plan) -> JsonObject:
    """The other grants also serve clients that have no secret, so they get one only if asked."""
    grant = plan.take("grant") or "client-credentials"
    keys = {"grant": grant}
    if not plan.has("issuer"):
        keys["tokenUrl"] = plan.need("token_url")
        if grant == "authorization-code":
            keys["authorizationUrl"] = plan.need("authorization_url")
        if grant == "device-code":
            keys["deviceAuthorizationUrl"] = plan.need("device_authorization_url")
    keys["clientId"] = plan.need("client_id")
    if plan.has("keystore"):
        keys |= {"clientAuth": "private-key-jwt", "clientKeystoreId": plan.own_keystore()}
    elif grant == "client-credentials":
        keys["clientSecretEnv"] = plan.variable("client_secret_env")
    if grant == "password":
        keys |= _login(plan)
    if grant == "refresh-token":
        keys["refreshTokenEnv"] = plan.variable("refresh_token_env")
    return keys
