"""The Security header of a response: decrypt, verify, and hand on what was protected."""

from datetime import UTC, datetime

from lxml import etree

from wirebench_core.errors import SendError, UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.model.keystores import find_keystore
from wirebench_core.model.send import Send
from wirebench_core.toolbox import xmltext
from wirebench_core.toolbox.keys import Keys
from wirebench_core.toolbox.xmltext import Element
from wirebench_soap.codec import faults
from wirebench_soap.codec.envelope import rewritten
from wirebench_soap.security import signatures
from wirebench_soap.security.configurations import Incoming
from wirebench_soap.security.encryption import decrypt
from wirebench_soap.security.markup import PREFIXES, WSSE, WSU_ID, moment_of, soap_name, targets
from wirebench_soap.security.protection import Protection
from wirebench_soap.security.signatures import Proof

_SEALED = {"EncryptedData", "EncryptedHeader"}


class Inspector:
    """Checks a response. It is made before the send, so that a missing key stops the send."""

    def __init__(self, send: Send, configuration: Incoming, policy: Protection) -> None:
        self._configuration, self._policy = configuration, policy
        self.sent_signatures: list[str] = []
        """The values that a policy may have the response confirm."""
        self.awaits_reply = False
        """Whether the contract promises an envelope in this very response."""
        self._trusted: Keys | None = None
        self._own: Keys | None = None
        if store := configuration.signature_keystore_ref:
            self._trusted = find_keystore(send, store).open(send)
        if store := configuration.decrypt_keystore_ref:
            password_ref = configuration.decrypt_key_password_ref
            self._own = find_keystore(send, store).open(send, password_ref)
            self._own.private_key_pem()  # Refuses a keystore that has none.
        self._must_be_signed = bool(self._trusted) and configuration.require_signature is not False

    def inspect(self, response: Message, status: int) -> tuple[Message, tuple[str, ...]]:
        """The envelope without its Security header, which differs each time, and what was done."""
        root = _envelope(response)
        if root is None:
            accepted_one_way = status in (202, 204) and not (response.body or self.awaits_reply)
            if self._must_be_signed and not accepted_one_way:
                raise _unsigned(f"status {status}, and no SOAP envelope")
            return response, ()
        root, notes = self._open(root, status)
        for security in root.findall(_security_path(root), PREFIXES):
            security.getparent().remove(security)  # type: ignore[union-attr]
        etree.strip_attributes(root, WSU_ID)
        # A signature ignores comments, so one could be slipped in to cut a value short.
        etree.strip_tags(root, etree.Comment)
        return rewritten(response, root), notes

    def _open(self, root: Element, status: int) -> tuple[Element, tuple[str, ...]]:
        """Decrypt and verify, in either order: a service may sign before it encrypts, or after."""
        self._require_encrypted(root)
        if root.find(".//xenc:EncryptedData", PREFIXES) is None:
            return root, self._check(root, status)
        if self._own is None:
            raise SendError(
                "wss-decryption-failed",
                "The response is encrypted. Name your key's keystore with decryptKeystoreRef in "
                f"the incoming configuration {self._configuration.name}.",
            )
        try:
            notes = self._check(root, status)
        except SendError:
            notes = ()
        root = decrypt(root, self._own)
        if notes:
            # What was encrypted outside the signed Body must not turn out to be another one.
            _only_body(root)
        return root, ("WS-Security: decrypted.", *(notes or self._check(root, status)))

    def _check(self, root: Element, status: int) -> tuple[str, ...]:
        security = next(root.iterfind(_security_path(root), PREFIXES), WSSE.Security())
        proof = signatures.verify(root, security, self._trusted) if self._trusted else None
        if proof is None and self._must_be_signed:
            fault = root.find("*/{*}Fault")
            reason = "" if fault is None else faults.summary(fault)["reason"]
            raise _unsigned(f"status {status}" + (f", with the fault: {reason}" if reason else ""))
        if proof and not proof.covers(_only_body(root)):
            raise signatures.invalid("it does not cover the Body")
        self._check_time(security, proof)
        if proof:
            self._check_policy(root, security, proof)
        return (f"WS-Security: the Body is signed by {proof.signer}.",) if proof else ()

    def _require_encrypted(self, root: Element) -> None:
        """A policy for the response does not hold for a fault."""
        if not self._policy.reply_encrypted or _is_fault(root):
            return
        for part in self._policy.reply_encrypted:
            for element in targets(root, part):
                if _is_plain(element, is_whole=part.encode == "Element"):
                    raise SendError(
                        "wss-encryption-missing",
                        f"The response's {etree.QName(element).localname} is not encrypted, as the "
                        "WSDL's policy says that it is. Tell the service's owner.",
                    )

    def _check_policy(self, root: Element, security: Element, proof: Proof) -> None:
        if _is_fault(root):
            return
        for part in self._policy.reply_signed:
            for element in targets(root, part):
                if not proof.covers(element):
                    raise signatures.invalid(f"it does not cover {etree.QName(element).localname}")
        if self._policy.confirms_signature:
            found = filter(proof.covers, security.iterchildren("{*}SignatureConfirmation"))
            confirmed = {"".join(each.get("Value", "").split()) for each in found}
            if not confirmed.issuperset("".join(each.split()) for each in self.sent_signatures):
                raise signatures.invalid("it does not confirm the request's signature")

    def _check_time(self, security: Element, proof: Proof | None) -> None:
        stamps = security.findall("wsu:Timestamp", PREFIXES)
        sure = [stamp for stamp in stamps if proof is None or proof.covers(stamp)]
        if self._configuration.require_timestamp and not sure:
            raise _stale("is missing, or is not signed")
        skew = self._configuration.timestamp_skew_seconds
        for stamp in stamps:
            if _seconds_since(stamp, "wsu:Expires") > skew:
                raise _stale("has expired")
            if _seconds_since(stamp, "wsu:Created") < -skew:
                raise _stale("is in the future")


def _envelope(response: Message) -> Element | None:
    """Parse a response anew. A DTD is refused, as SOAP forbids it and it could declare ids."""
    try:
        root = xmltext.parse(response.text or response.body)
    except UsageError:
        return None
    is_envelope = etree.QName(root).localname == "Envelope"
    return root if is_envelope and not root.getroottree().docinfo.doctype else None


def _is_fault(root: Element) -> bool:
    return _only_body(root).find("{*}Fault") is not None


def _is_plain(element: Element, *, is_whole: bool) -> bool:
    if is_whole:
        return etree.QName(element).localname not in _SEALED
    inside = {etree.QName(child).localname for child in element.iterchildren("*")}
    return not inside <= _SEALED or bool((element.text or "").strip())


def _only_body(root: Element) -> Element:
    bodies = root.findall("{*}Body")
    if [body.tag for body in bodies] != [soap_name(root, "Body")]:
        raise signatures.invalid("the envelope does not have exactly one Body")
    return bodies[0]


def _security_path(root: Element) -> str:
    return f"{soap_name(root, 'Header')}/wsse:Security"


def _seconds_since(stamp: Element, path: str) -> float:
    text = stamp.findtext(path, None, PREFIXES)
    if text is None:
        return 0
    try:
        moment = moment_of(text)
    except ValueError:
        raise _stale("is not a date and time") from None
    return (datetime.now(UTC) - moment).total_seconds()


def _unsigned(what: str) -> SendError:
    return SendError(
        "wss-signature-missing",
        f"The response is not signed ({what}). If this service signs only some responses, set "
        "requireSignature: false in the incoming configuration.",
    )


def _stale(cause: str) -> SendError:
    return SendError(
        "wss-timestamp-invalid",
        f"The response's Timestamp {cause}. Check this machine's clock, and the incoming "
        "configuration's requireTimestamp and timestampSkewSeconds.",
    )
