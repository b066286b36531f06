"""WS-Trust: asks a security token service for a SAML token, and keeps it while it is valid."""

import threading
from datetime import UTC, datetime, timedelta

from lxml.builder import ElementMaker
from msgspec import Struct
from msgspec.structs import replace

from wirebench_core.errors import RefusedError, SendError, UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.model.files import Transport
from wirebench_core.model.keystores import find_keystore
from wirebench_core.model.send import Send
from wirebench_core.toolbox import xmltext
from wirebench_core.toolbox.http import HttpRequest, HttpResponse, address_of
from wirebench_core.toolbox.xmltext import Element
from wirebench_soap.codec import faults
from wirebench_soap.codec.envelope import Envelope
from wirebench_soap.files import Addressing
from wirebench_soap.security import saml
from wirebench_soap.security.addressing import ANONYMOUS, NAMESPACES, add_addressing
from wirebench_soap.security.configurations import Entry, Outgoing
from wirebench_soap.security.markup import SAML_1, SAML_2, WSU, instant, moment_of
from wirebench_soap.security.outgoing import secure
from wirebench_soap.sending.outgoing import own_tree
from wirebench_soap.versions import VERSIONS

_TRUST = {
    "1.3": "http://docs.oasis-open.org/ws-sx/ws-trust/200512",
    "2005-02": "http://schemas.xmlsoap.org/ws/2005/02/trust",
}
_NO_PROOF_KEY = "http://schemas.xmlsoap.org/ws/2005/05/identity/NoProofKey"
_POLICY = "http://schemas.xmlsoap.org/ws/2004/09/policy"
_MARGIN = timedelta(seconds=30)


class _Token(Struct, frozen=True):
    text: str
    renewal: datetime


class _Kept:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.token: _Token | None = None


def issued_token(send: Send, entry: Entry, endpoint: str) -> Element:
    """Jobs that need the same token wait for one request."""
    url = send.setting(entry.sts_url, "url").strip()
    if not url:
        raise RefusedError("auth-invalid", "An issued-token entry needs `stsUrl`. Add it.")
    entry = replace(
        entry,
        sts_url=url,
        applies_to=send.setting(entry.applies_to or "") or address_of(endpoint).url,
        claims=send.setting(entry.claims or "", "xml"),
    )
    proof, identity = _credential(send, entry)
    kept = send.once((_Kept, entry, identity), _Kept)
    with kept.lock:
        if kept.token is None or kept.token.renewal <= datetime.now(UTC):
            kept.token = _token_of(send, _ask(send, entry, proof))
        return xmltext.parse(kept.token.text)


def _credential(send: Send, entry: Entry) -> tuple[Entry, object]:
    """The entry that signs in to the token service, and whom it stands for in this environment."""
    given = entry.credential
    if given and given.kind == "username":
        if not entry.sts_url.lower().startswith("https://"):
            raise RefusedError(
                "ws-trust-insecure-transport",
                f"{address_of(entry.sts_url).origin} would get your password in the clear. "
                "Give `stsUrl` an https:// address.",
            )
        token = Entry(
            kind="username-token",
            username=given.username,
            password_ref=given.password_ref,
            password_env=given.password_env,
        )
        password = send.secret(given.password_ref, given.password_env, "the token service")
        return token, (send.setting(given.username), password)
    if given and given.kind == "certificate":
        signature = Entry(
            kind="signature",
            keystore_ref=given.keystore_ref,
            alias=given.alias,
            key_password_ref=given.key_password_ref,
        )
        store = find_keystore(send, given.keystore_ref)
        return signature, store.open(send, given.key_password_ref).certificate()
    raise RefusedError(
        "unsupported-feature",
        "An issued-token entry needs a `credential` of the kind username or certificate"
        + (f", and '{given.kind}' is not supported." if given else "."),
    )


def _ask(send: Send, entry: Entry, proof: Entry) -> HttpResponse:
    version, trust = VERSIONS[entry.soap_version], _TRUST[entry.trust_version or "1.3"]
    soap = ElementMaker(namespace=version.namespace, nsmap={"s": version.namespace})
    root = soap.Envelope(soap.Header(), soap.Body(_request(send, entry, trust)))
    action = f"{trust}/RST/Issue"
    wsa = Addressing(action=action, reply_to=ANONYMOUS)
    add_addressing(send, root, wsa, entry.sts_url)
    secure(send, root, Outgoing(must_understand=True, entries=(Entry(kind="timestamp"), proof)))
    headers = list(version.headers(action).items())
    request = HttpRequest("POST", entry.sts_url, headers, xmltext.dump(root).encode())
    try:
        return send.side_request(request, Transport(ssl_keystore_ref=entry.tls_keystore_ref))
    except SendError as error:
        raise SendError(
            "ws-trust-unavailable",
            f"The token service gave no answer. {error.message}",
            delivered=False,
        ) from None


def _request(send: Send, entry: Entry, trust: str) -> Element:
    wst = ElementMaker(namespace=trust, nsmap={"wst": trust})
    wsp = ElementMaker(namespace=_POLICY, nsmap={"wsp": _POLICY})
    wsa = ElementMaker(namespace=NAMESPACES["2005/08"], nsmap={"wsa": NAMESPACES["2005/08"]})
    bearer = _NO_PROOF_KEY if entry.trust_version == "2005-02" else f"{trust}/Bearer"
    request = wst.RequestSecurityToken(
        wst.RequestType(f"{trust}/Issue"),
        wsp.AppliesTo(wsa.EndpointReference(wsa.Address(entry.applies_to or ""))),
        wst.TokenType(SAML_1 if entry.token_type == "1.1" else SAML_2),
        wst.KeyType(f"{trust}/PublicKey" if entry.key_type == "public-key" else bearer),
    )
    if entry.key_type == "public-key":
        request.append(wst.UseKey(saml.key_info(send, entry)))
    if seconds := entry.requested_lifetime_seconds:
        now = datetime.now(UTC)
        end = now + timedelta(seconds=seconds)
        request.append(wst.Lifetime(WSU.Created(instant(now)), WSU.Expires(instant(end))))
    if entry.claims:
        text = f'<wst:Claims xmlns:wst="{trust}">{entry.claims}</wst:Claims>'
        claims = own_tree(text, "The `claims` of an issued-token entry must be XML.")
        request.extend(claims.findall("{*}Claims") or [claims])
    return request


def _token_of(send: Send, response: HttpResponse) -> _Token:
    try:
        envelope = Envelope.of(Message(response.body, response.headers))
    except UsageError:
        raise _invalid(f"has the status {response.status}, and is not SOAP") from None
    if envelope.fault is not None:
        fault = faults.summary(envelope.fault)
        code = fault.get("subcodes", [fault["code"]])[-1]
        raise SendError(
            "ws-trust-sts-fault",
            f"The token service refused: {fault['reason'][:300]} ({code}). Check the entry's "
            "`credential` and `appliesTo`.",
            delivered=False,
        )
    root = envelope.root
    if root.find(".//{*}RequestedProofToken") is not None:
        raise SendError(
            "ws-trust-symmetric-key-unsupported",
            "The token service bound the token to a shared key, which is not supported. Have it "
            "issue bearer or public-key tokens for this service.",
            delivered=False,
        )
    token = root.find(".//{*}RequestedSecurityToken/*")
    if token is None or not 200 <= response.status < 300:
        raise _invalid(f"has the status {response.status}, and no RequestedSecurityToken")
    stated = root.findtext(".//{*}Lifetime/{*}Expires")
    stated = stated or token.xpath("string(*[local-name()='Conditions']/@NotOnOrAfter)")
    now = datetime.now(UTC)
    try:
        end = moment_of(stated) if stated else now
    except ValueError:
        raise _invalid("ends the token's life at what is not a date and time") from None
    return _Token(xmltext.dump(token), end - min(_MARGIN, (end - now) / 10))


def _invalid(cause: str) -> SendError:
    return SendError(
        "ws-trust-response-invalid",
        f"The token service's response {cause}. Check `stsUrl`, `soapVersion` and `trustVersion`.",
        delivered=False,
    )
