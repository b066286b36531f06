"""`auth set INTERFACE wss`: an interface's default WS-Security configurations."""

from typing import TYPE_CHECKING, Annotated, Literal

from wirebench_core.errors import UsageError
from wirebench_core.model.verb import Input, about
from wirebench_core.toolbox import files
from wirebench_core.toolbox.jsontext import JsonObject

if TYPE_CHECKING:
    from wirebench_auth.setup.plan import Plan


class WssOptions(Input, frozen=True, kw_only=True):
    password_type: Annotated[
        Literal["text", "digest"] | None, about("wss. Default: the policy's, or text.")
    ] = None
    timestamp: Annotated[bool, about("wss: add a Timestamp.")] = False
    sign: Annotated[bool, about("wss: sign requests, and a Timestamp, with --keystore.")] = False
    decrypt: Annotated[bool, about("wss: decrypt responses with --keystore.")] = False
    saml: Annotated[
        str | None, about("wss: send this SAML assertion, from the project.", metavar="FILE")
    ] = None
    sts: Annotated[
        str | None,
        about("wss: get a SAML token from this WS-Trust service, as --username.", metavar="URL"),
    ] = None
    encrypt_for: Annotated[
        str | None, about("wss: encrypt requests for this certificate.", metavar="FILE")
    ] = None
    verify: Annotated[
        str | None,
        about("wss: require responses signed by this certificate or CA.", metavar="FILE"),
    ] = None


def plan_wss(plan: "Plan") -> None:
    if plan.container.kind != "soap":
        raise UsageError(
            "invalid-input",
            f"WS-Security is for SOAP, and {plan.container.name} is {plan.container.kind}. "
            "Choose another type.",
        )
    own = plan.own_keystore() if plan.has("sign") or plan.has("decrypt") else None
    entries = _entries(plan, own)
    verify = plan.take("verify")
    incoming = {
        "signatureKeystoreRef": verify and plan.their_keystore(verify, "signer"),
        "decryptKeystoreRef": plan.take("decrypt") and own,
    }
    if not entries and not any(incoming.values()):
        raise UsageError(
            "invalid-input",
            "wss needs --username, --timestamp, --saml, --sign, --encrypt-for, --verify "
            "or --decrypt.",
        )
    _configure(plan, "outgoing", {"entries": entries})
    _configure(plan, "incoming", incoming)


def _entries(plan: "Plan", own: str | None) -> list[JsonObject]:
    entries: list[JsonObject] = []
    if plan.take("timestamp") or plan.has("sign"):
        entries.append({"kind": "timestamp", "timeToLiveSeconds": 300})
    if url := plan.take("sts"):
        credential = {"kind": "username", **_user(plan)}
        proof = {"proofKeystoreRef": own} if own else {}
        entries.append({"kind": "issued-token", "stsUrl": url, "credential": credential, **proof})
    elif plan.has("username"):
        token = {"kind": "username-token", **_user(plan)}
        if password_type := plan.take("password_type"):
            token["passwordType"] = password_type
        entries.append(token)
    if typed := plan.take("saml"):
        entries.append({"kind": "saml-token", "source": "xml", "file": _in_project(plan, typed)})
    if plan.take("sign"):
        entries.append({"kind": "signature", "keystoreRef": own})
    if recipient := plan.take("encrypt_for"):
        ref = plan.their_keystore(recipient, "recipient")
        entries.append({"kind": "encryption", "keystoreRef": ref})
    return entries


def _user(plan: "Plan") -> JsonObject:
    variable = plan.variable("password_env", "WSS_PASSWORD")
    return {"username": plan.need("username"), "passwordEnv": variable}


def _in_project(plan: "Plan", typed: str) -> str:
    files.read_bytes(files.inside(plan.root, files.typed_path(typed).resolve()))
    return plan.path(typed)


def _configure(plan: "Plan", direction: str, keys: JsonObject) -> None:
    """The file has a name of its own kind, so that it replaces none that a person wrote."""
    name, used = f"{plan.container.slug}-default", any(keys.values())
    plan.container_keys[f"wss{direction.title()}Ref"] = name if used else None
    if used:
        plan.new_files[f"wss/{direction}/{name}.yaml"] = {"id": name, "name": name, **keys}
