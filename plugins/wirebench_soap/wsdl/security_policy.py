"""WS-SecurityPolicy 1.1 to 1.3: one alternative, as the entries of a Security header."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from wirebench_core.toolbox import xmltext
from wirebench_soap.security.configurations import BODY, Entry, KeyIdentifier, SecuredPart
from wirebench_soap.security.protection import Protection
from wirebench_soap.wsdl.policies import Alternative, Assertion, UnreadablePolicyError
from wirebench_soap.wsdl.policy_parts import parts_of

_SECURITY = re.compile(r"security/?policy|secext")
_SUITE = re.compile(r"(?:Basic(128|192|256)|TripleDes)(GCM)?(Sha256)?(Rsa15)?")
_OTHER_PROTOCOLS = ("RMAssertion", "BinaryEncoding", "CompositeDuplex", "ATAssertion")
_HTTP_AUTH = re.compile(r"(?:Http)?(Basic|Digest|Ntlm|Negotiate)Authentication")
_SUPPORTING = re.compile(r"(Signed)?(Endorsing)?(Encrypted)?SupportingTokens")
_UNDERSTOOD = re.compile(
    r"(Transport|Asymmetric)Binding|(Transport|Https|Username|X509|Saml|Issued)Token"
    r"|(Initiator|Recipient)(Signature|Encryption)?Token|AlgorithmSuite|IncludeTimestamp"
    r"|Layout|Strict|Lax(Ts|Timestamp)?(First|Last)?|EncryptBeforeSigning|SignBeforeEncrypting"
    r"|EncryptSignature|ProtectTokens|OnlySignEntireHeadersAndBody|STRTransform10"
    r"|(Signed|Encrypted|Required)(Parts|Elements)|ContentEncryptedElements"
    r"|Wss1[01]|Trust1[03]|MustSupport\w+|Require\w+(Reference|Entropy)|RequireAppliesTo"
    r"|Require(RequestSecurityTokenCollection|ClientCertificate|SignatureConfirmation)"
    r"|Wss(UsernameToken|X509V[13]Token|SamlV(11|20)Token)1[01]|(No|Hash)Password|Nonce|Created"
    f"|{_SUITE.pattern}|{_SUPPORTING.pattern}|{_HTTP_AUTH.pattern}"
)
_REFERENCES: dict[str, KeyIdentifier] = {
    "RequireThumbprintReference": "Thumbprint",
    "RequireKeyIdentifierReference": "SubjectKeyIdentifier",
    "RequireIssuerSerialReference": "IssuerSerial",
}
_SAML = ("SamlToken", "IssuedToken")
_TIMESTAMP = SecuredPart(name="Timestamp")


def protection_of(request: Alternative, response: Alternative) -> Protection:
    if lacking := tuple(dict.fromkeys(_not_understood(request))):
        return Protection(unsupported=lacking)
    try:
        return _Reader(request).protection(response)
    except UnreadablePolicyError as error:
        return Protection(unsupported=(str(error),))


def _not_understood(assertions: Alternative) -> Iterator[str]:
    """Outside security, what is unknown is passed over: vendors put their own settings there."""
    for each in _within(assertions):
        is_security = _SECURITY.search(each.namespace)
        if each.name in _OTHER_PROTOCOLS or (is_security and not _UNDERSTOOD.fullmatch(each.name)):
            yield each.name


def _within(assertions: Alternative) -> Iterator[Assertion]:
    """Each assertion at any depth, but for how a session would start."""
    pending, seen = list(reversed(assertions)), set()
    while pending:
        if (each := pending.pop()) not in seen and each.name != "BootstrapPolicy":
            seen.add(each)
            yield each
            pending += reversed(each.nested)


def _in_header(name: str) -> SecuredPart:
    return SecuredPart(path=f"{{*}}Header/{{*}}Security/{{*}}{name}", encode="Element")


class _Reader:
    def __init__(self, request: Alternative) -> None:
        self._request = request
        self._found = {each.name: each for each in _within(request)}
        # Otherwise TLS does the signing and the encrypting.
        self._in_message = "AsymmetricBinding" in self._found
        self._tokens: list[Entry] = []
        self._signed: list[SecuredPart] = []
        self._encrypted: list[SecuredPart] = []
        self._signer = self._token("InitiatorToken", "InitiatorSignatureToken")
        self._suite = next(filter(None, map(_SUITE.fullmatch, self._found)), None)

    def protection(self, response: Alternative) -> Protection:
        found = self._found
        self._add_parts(self._request, is_wanted="TransportBinding" not in found)
        for each in self._request:
            if kind := _SUPPORTING.fullmatch(each.name):
                self._add_supporting(each, *map(bool, kind.groups()))
        if (self._signed and not self._signer) or (self._encrypted and not self._in_message):
            raise UnreadablePolicyError("signed or encrypted parts, with no key to do it")
        steps = [*self._signature()]
        if steps and "EncryptSignature" in found:
            self._encrypted.append(_in_header("Signature"))
        if "EncryptBeforeSigning" not in found:
            steps += self._encryption()
        elif set(self._encrypted) <= {BODY}:
            steps[:0] = self._encryption()
        else:
            raise UnreadablePolicyError("EncryptBeforeSigning of more than the Body")
        stamp = [Entry(kind="timestamp")] * ("IncludeTimestamp" in found)
        https = found.get("HttpsToken")
        schemes = (scheme[1].lower() for name in found if (scheme := _HTTP_AUTH.fullmatch(name)))
        replies = response if self._in_message else ()
        return Protection(
            entries=(*stamp, *self._tokens, *steps),
            timestamp_last=any(name.startswith("Lax") and "Last" in name for name in found),
            https=https is not None,
            client_certificate="RequireClientCertificate" in found
            or (https is not None and https.attribute("RequireClientCertificate") == "true"),
            http_auth=next(schemes, "").replace("negotiate", "kerberos"),
            reply_signed=parts_of(replies, "Signed"),
            reply_encrypted=parts_of(replies, "Encrypted"),
            confirms_signature=self._in_message and "RequireSignatureConfirmation" in found,
        )

    def _token(self, *holders: str) -> Assertion | None:
        nested = (
            token for name in holders if name in self._found for token in self._found[name].nested
        )
        return next(nested, None)

    def _add_parts(self, assertions: Alternative, *, is_wanted: bool = True) -> None:
        if is_wanted:
            self._signed += parts_of(assertions, "Signed")
            self._encrypted += parts_of(assertions, "Encrypted")

    def _add_supporting(
        self, holder: Assertion, signed: bool, endorsing: bool, encrypted: bool
    ) -> None:
        tokens = [each for each in holder.nested if each.name.endswith("Token")]
        self._add_parts(holder.nested, is_wanted=self._in_message or (endorsing and bool(tokens)))
        for token in tokens:
            if endorsing and not self._signer and token.name != "UsernameToken":
                self._signer = token
                continue
            if endorsing or token.name not in ("UsernameToken", *_SAML):
                raise UnreadablePolicyError(f"{token.name} among {holder.name}")
            is_saml = token.name in _SAML
            self._tokens.append(self._saml(token, "bearer") if is_saml else _username(token))
            part = _in_header("Assertion" if is_saml else "UsernameToken")
            if signed and self._in_message:
                self._signed.append(SecuredPart(token=True) if is_saml else part)
            if encrypted and self._in_message:
                self._encrypted.append(part)

    def _signature(self) -> Iterator[Entry]:
        token = self._signer
        if token is None or not (self._signed or "IncludeTimestamp" in self._found):
            return
        parts = [*self._signed, _TIMESTAMP]
        if token.name in _SAML:
            self._tokens.append(self._saml(token, "public-key"))
        if "ProtectTokens" in self._found:
            own = (
                SecuredPart(token=True)
                if token.name in _SAML
                else _in_header("BinarySecurityToken")
            )
            parts.append(own)
        yield Entry(
            kind="signature",
            key_identifier_type="saml-token" if token.name in _SAML else _identifier(token),
            # Every suite of the standard signs with SHA-1, even one that digests with SHA-256.
            signature_algorithm=self._suite and "rsa-sha1",
            digest_algorithm=self._suite and ("sha256" if self._suite[3] else "sha1"),
            parts=tuple(dict.fromkeys(parts)),
        )

    def _encryption(self) -> list[Entry]:
        if not self._encrypted:
            return []
        keys: dict[str, Any] = {"kind": "encryption"}
        if token := self._token("RecipientToken", "RecipientEncryptionToken"):
            keys["keyIdentifierType"] = _identifier(token)
        if suite := self._suite:
            if not suite[1]:
                raise UnreadablePolicyError(f"encryption with {suite[0]}")
            keys["symmetricAlgorithm"] = f"aes{suite[1]}-{'gcm' if suite[2] else 'cbc'}"
            keys["keyTransportAlgorithm"] = "rsa-1_5" if suite[4] else "rsa-oaep"
        parts = msgspec.to_builtins(list(dict.fromkeys(self._encrypted)))
        return [msgspec.convert(keys | {"parts": parts}, Entry)]

    def _saml(self, token: Assertion, key_type: str) -> Entry:
        node, template = token.node, "{*}RequestSecurityTokenTemplate/{*}"
        if token.name == "SamlToken":
            is_old = token.get("WssSamlV11Token10", "WssSamlV11Token11") is not None
            return Entry(kind="saml-token", version="1.1" if is_old else None)
        asked = node.findtext(f"{template}KeyType", "").strip().rpartition("/")[2]
        if asked == "SymmetricKey" or (key_type == "public-key" and asked != "PublicKey"):
            raise UnreadablePolicyError("an IssuedToken with a SymmetricKey")
        claims = node.find(f"{template}Claims")
        token_type = node.findtext(f"{template}TokenType", "").strip()
        is_old = token_type.endswith(("SAMLV1.1", "1.0:assertion"))
        return Entry(
            kind="issued-token",
            sts_url=node.findtext("{*}Issuer/{*}Address", "").strip(),
            trust_version="2005-02" if "Trust10" in self._found else None,
            token_type="1.1" if is_old else None,
            key_type="public-key" if asked == "PublicKey" else None,
            claims=None if claims is None else xmltext.dump(claims),
        )


def _username(token: Assertion) -> Entry:
    is_digest = token.get("HashPassword")
    return Entry(
        kind="username-token",
        password_type="none" if token.get("NoPassword") else "digest" if is_digest else "text",
        add_nonce=token.get("Nonce") is not None,
        add_created=token.get("Created") is not None,
    )


def _identifier(token: Assertion) -> KeyIdentifier:
    if token.name != "X509Token":
        raise UnreadablePolicyError(f"{token.name} as a key")
    if not token.attribute("IncludeToken").endswith(("/Never", "/AlwaysToInitiator")):
        return "BinarySecurityToken"
    required = token.get(*_REFERENCES)
    return _REFERENCES[required.name] if required else "IssuerSerial"
