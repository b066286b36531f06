"""The Security header of a request, with its Timestamp and UsernameToken."""

import os
from base64 import b64encode
from datetime import UTC, datetime, timedelta

from lxml import etree

from wirebench_core.errors import RefusedError
from wirebench_core.model.keystores import find_keystore
from wirebench_core.model.send import Send
from wirebench_core.toolbox.xmltext import Element
from wirebench_soap.security.configurations import SAML_KINDS, Entry, Outgoing
from wirebench_soap.security.markup import (
    BASE64,
    PREFIXES,
    WSSE,
    WSU,
    actor_attribute,
    header_of,
    id_of,
    instant,
    soap_name,
)

_WITH_KEYS = ("signature", "encryption")


def secure(
    send: Send, root: Element, configuration: Outgoing, *, timestamp_last: bool = False
) -> list[str]:
    """Add the Security header, and return the value of each signature.

    Tokens come first, so that they can be signed. SAML tokens are in the envelope already.
    """
    if not configuration.entries:
        return []
    security = security_header(root, configuration)
    values = []
    for entry in sorted(configuration.entries, key=lambda entry: entry.kind in _WITH_KEYS):
        if entry.kind == "timestamp":
            _remove(security, "wsu:Timestamp")
            security.insert(0, timestamp(entry))
        elif entry.kind == "username-token":
            _remove(security, "wsse:UsernameToken")
            security.append(username_token(send, entry, configuration))
        elif entry.kind == "signature":
            values.append(_sign(send, root, security, entry, configuration))
        elif entry.kind == "encryption":
            _encrypt(send, root, security, entry)
        elif entry.kind not in SAML_KINDS:
            raise RefusedError(
                "unsupported-feature",
                f"The WS-Security entry '{entry.kind}' of {configuration.name} is not supported. "
                f"Use one of {', '.join(Entry.known_kinds)}.",
            )
    if timestamp_last:
        security.extend(security.findall("wsu:Timestamp", PREFIXES))
    return values


def _sign(
    send: Send, root: Element, security: Element, entry: Entry, configuration: Outgoing
) -> str:
    from wirebench_soap.security.signer import sign

    store = find_keystore(send, entry.keystore_ref)
    keys = store.open(send, entry.key_password_ref or configuration.default_password_ref)
    alias = entry.alias or configuration.default_alias or store.default_alias
    return sign(root, security, entry, keys, alias)


def _encrypt(send: Send, root: Element, security: Element, entry: Entry) -> None:
    from wirebench_soap.security.encryption import encrypt

    store = find_keystore(send, entry.keystore_ref)
    encrypt(root, security, entry, store.open(send).certificate(entry.alias or store.default_alias))


def security_header(root: Element, configuration: Outgoing) -> Element:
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
    return instant(moment, "milliseconds" if entry.millisecond_precision else "seconds")
