"""The headers that are added to a request: Security with its tokens, and WS-Addressing."""

import os
import uuid
from base64 import b64encode
from datetime import UTC, datetime, timedelta

from lxml import etree
from msgspec.structs import replace

from wirebench_core.errors import RefusedError
from wirebench_core.model.keystores import find_keystore
from wirebench_core.model.send import Send
from wirebench_core.toolbox.http import address_of
from wirebench_core.toolbox.xmltext import Element
from wirebench_soap.binding import Binding
from wirebench_soap.files import Addressing, Properties
from wirebench_soap.security.configurations import Entry, Outgoing, find
from wirebench_soap.security.markup import (
    BASE64,
    PREFIXES,
    WSSE,
    WSU,
    actor_attribute,
    header_of,
    id_of,
    soap_name,
)

_WITH_KEYS = ("signature", "encryption")
_NAMESPACES = {
    "2005/08": "http://www.w3.org/2005/08/addressing",
    "2004/08": "http://schemas.xmlsoap.org/ws/2004/08/addressing",
}
_ENDPOINTS = ("ReplyTo", "From", "FaultTo")


def secure(send: Send, root: Element, ref: str | None, properties: Properties) -> None:
    """Add the Security header. Tokens come first, so that they can be signed."""
    configuration = find(send, Outgoing, ref) if ref else Outgoing()
    entries = _with_properties(send, configuration.entries, properties)
    if not entries:
        return
    security = _security_header(root, configuration)
    for entry in sorted(entries, key=lambda entry: entry.kind in _WITH_KEYS):
        if entry.kind == "timestamp":
            _remove(security, "wsu:Timestamp")
            security.insert(0, timestamp(entry))
        elif entry.kind == "username-token":
            _remove(security, "wsse:UsernameToken")
            security.append(username_token(send, entry, configuration))
        elif entry.kind in _WITH_KEYS:
            _apply_keys(send, root, security, entry, configuration)
        else:
            raise RefusedError(
                "unsupported-feature",
                f"The WS-Security entry '{entry.kind}' of {configuration.name} is not supported. "
                "Use timestamp, username-token, signature or encryption.",
            )


def _with_properties(send: Send, given: tuple[Entry, ...], properties: Properties) -> list[Entry]:
    """Apply `wssTimeToLive` and `wssPasswordType` to the entries, adding one if needed."""
    entries, kinds = list(given), {entry.kind for entry in given}
    if seconds := properties.wss_time_to_live:
        if "timestamp" not in kinds:
            entries.append(Entry(kind="timestamp"))
        entries = [replace(entry, time_to_live_seconds=seconds) for entry in entries]
    if password_type := properties.wss_password_type:
        if "username-token" not in kinds:
            entries.append(_token_from_auth(send))
        entries = [replace(entry, password_type=password_type) for entry in entries]
    return entries


def _token_from_auth(send: Send) -> Entry:
    auth = send.request.auth
    if not (username := getattr(auth, "username", None)):
        raise RefusedError(
            "auth-invalid",
            "wssPasswordType needs a user. Give the request's auth a username and a passwordEnv.",
        )
    return Entry(
        kind="username-token",
        username=username,
        password_ref=getattr(auth, "password_ref", None),
        password_env=getattr(auth, "password_env", None),
        add_nonce=True,
        add_created=True,
    )


def _apply_keys(
    send: Send, root: Element, security: Element, entry: Entry, configuration: Outgoing
) -> None:
    from wirebench_soap.security import encryption, signatures

    store = find_keystore(send, entry.keystore_ref)
    if entry.kind == "signature":
        keys = store.open(send, entry.key_password_ref or configuration.default_password_ref)
        alias = entry.alias or configuration.default_alias or store.default_alias
        signatures.sign(root, security, entry, keys, alias)
    else:
        recipient = store.open(send).certificate(entry.alias or store.default_alias)
        encryption.encrypt(root, security, entry, recipient)


def _security_header(root: Element, configuration: Outgoing) -> Element:
    """The actor's Security header, which is added if the envelope has none."""
    header, attribute = header_of(root), actor_attribute(root)
    actor = configuration.actor or None
    written = header.iterfind("wsse:Security", PREFIXES)
    security = next((found for found in written if found.get(attribute) == actor), None)
    if security is None:
        security = WSSE.Security()
        header.append(security)
    if actor:
        security.set(attribute, actor)
    if configuration.must_understand:
        security.set(soap_name(root, "mustUnderstand"), "1")
    return security


def _remove(security: Element, path: str) -> None:
    for stale in security.findall(path, PREFIXES):
        security.remove(stale)


def timestamp(entry: Entry) -> Element:
    """Make a Timestamp. With a time to live of zero, it never expires."""
    now = datetime.now(UTC)
    element = WSU.Timestamp(WSU.Created(_written(now, entry)))
    if entry.time_to_live_seconds:
        expires = now + timedelta(seconds=entry.time_to_live_seconds)
        element.append(WSU.Expires(_written(expires, entry)))
    id_of(element)
    return element


def username_token(send: Send, entry: Entry, configuration: Outgoing) -> Element:
    """Make a UsernameToken. A digest always gets a nonce and a time, or it could be replayed."""
    from zeep.wsse.username import UsernameToken

    password = None
    if entry.password_type != "none":
        ref = entry.password_ref or configuration.default_password_ref
        password = send.secret(ref, entry.password_env, "the WS-Security password")
    digest = entry.password_type == "digest"
    # zeep picks its own place in an envelope, so it is given one to write in.
    scratch = etree.Element("{urn:scratch}Envelope")
    maker = UsernameToken(
        send.setting(entry.username), password, use_digest=digest, zulu_timestamp=True
    )
    maker.apply(scratch, {})
    token = next(scratch.iter("{*}UsernameToken"))
    if entry.add_nonce and not digest:
        token.append(WSSE.Nonce(b64encode(os.urandom(16)).decode(), EncodingType=BASE64))
    if entry.add_created and not digest:
        token.append(WSU.Created(_written(datetime.now(UTC), entry)))
    return token


def _written(moment: datetime, entry: Entry) -> str:
    precision = "milliseconds" if entry.millisecond_precision else "seconds"
    return moment.isoformat(timespec=precision).replace("+00:00", "Z")


def add_addressing(send: Send, root: Element, wsa: Addressing, url: str) -> None:
    """Add the WS-Addressing headers that the envelope does not have yet."""
    namespace = _NAMESPACES[wsa.version or "2005/08"]
    header = header_of(root)
    for name, value in _values(send, wsa, url).items():
        written = (header.find(f"{{{uri}}}{name}") for uri in _NAMESPACES.values())
        if not value or any(found is not None for found in written):
            continue
        element = etree.SubElement(header, f"{{{namespace}}}{name}", nsmap={"wsa": namespace})
        if name in _ENDPOINTS:
            etree.SubElement(element, f"{{{namespace}}}Address").text = value
        else:
            element.text = value
        if name == "RelatesTo" and wsa.relationship_type:
            element.set("RelationshipType", wsa.relationship_type)
        if wsa.must_understand in ("true", "false"):
            element.set(soap_name(root, "mustUnderstand"), str(int(wsa.must_understand == "true")))


def _values(send: Send, wsa: Addressing, url: str) -> dict[str, str | None]:
    def chosen(written: str | None, default: str = "", wanted: bool | None = None) -> str | None:
        if written:
            return send.setting(written)
        return None if wanted is False else default

    if send.call:
        action = Binding.of(*send.call).addressing_action
    else:
        action = send.expand(send.request.spec.soap_action or "")
    # The older version has no default for where the reply goes.
    anonymous = f"{_NAMESPACES['2004/08']}/role/anonymous" if wsa.version == "2004/08" else ""
    return {
        "Action": chosen(wsa.action, action, wsa.add_default_action),
        "MessageID": chosen(wsa.message_id, uuid.uuid4().urn, wsa.generate_message_id),
        "To": chosen(wsa.to, address_of(url).url, wsa.add_default_to),
        "ReplyTo": chosen(wsa.reply_to, anonymous),
        "From": chosen(wsa.from_),
        "FaultTo": chosen(wsa.fault_to),
        "RelatesTo": chosen(wsa.relates_to),
    }
