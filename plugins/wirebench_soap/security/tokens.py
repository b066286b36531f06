"""The Timestamp and the UsernameToken."""

import os
from base64 import b64encode
from datetime import UTC, datetime, timedelta

from lxml import etree

from wirebench_core.model.send import Send
from wirebench_core.toolbox.xmltext import Element
from wirebench_soap.security.configurations import Entry, Outgoing
from wirebench_soap.security.markup import BASE64, WSSE, WSU, id_of


def timestamp(entry: Entry) -> Element:
    """With a time to live of zero, it never expires."""
    now = datetime.now(UTC)
    element = WSU.Timestamp(WSU.Created(_written(now, entry)))
    if entry.time_to_live_seconds:
        expires = now + timedelta(seconds=entry.time_to_live_seconds)
        element.append(WSU.Expires(_written(expires, entry)))
    id_of(element)
    return element


def username_token(send: Send, entry: Entry, configuration: Outgoing) -> Element:
    """A digest always has a nonce and a time; without them it would be as good as the password."""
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
