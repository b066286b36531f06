"""The SAML assertion that an entry gives, or describes."""

from collections.abc import Callable
from copy import deepcopy
from datetime import UTC, datetime, timedelta

from lxml import etree
from lxml.builder import ElementMaker

from wirebench_core.errors import RefusedError, UsageError
from wirebench_core.model.keystores import find_keystore
from wirebench_core.model.send import Send
from wirebench_core.toolbox import files, xmltext
from wirebench_core.toolbox.xmltext import Element
from wirebench_soap.names import XSI
from wirebench_soap.security.configurations import Entry
from wirebench_soap.security.markup import SAML_1, SAML_2, certificate_info, instant, new_id

_TAGS = (f"{{{SAML_1}}}Assertion", f"{{{SAML_2}}}Assertion", f"{{{SAML_2}}}EncryptedAssertion")
_UNSPECIFIED = "urn:oasis:names:tc:SAML:1.1:nameid-format:unspecified"
_ONE = ElementMaker(namespace=SAML_1, nsmap={"saml1": SAML_1})
_TWO = ElementMaker(namespace=SAML_2, nsmap={"saml2": SAML_2})


def assertion_of(send: Send, entry: Entry) -> Element:
    if entry.source == "xml" or (entry.source is None and (entry.xml or entry.file)):
        return _given(send, entry)
    if not (entry.issuer and entry.subject):
        raise _invalid("It needs `issuer` and `subject`, or else `xml` or `file`.")
    form = _Form(send, entry)
    assertion = form.version_1() if entry.version == "1.1" else form.version_2()
    if key := entry.sign:
        from wirebench_soap.security.signer import sign_assertion

        store = find_keystore(send, key.keystore_ref)
        sign_assertion(assertion, key, store.open(send, key.key_password_ref), store.default_alias)
    return assertion


def assertion_in(holder: Element) -> Element | None:
    return next(holder.iter(*_TAGS), None)


def conceal(send: Send, token: Element) -> None:
    """Whoever has a token's signature or ciphertext can use it. The rest stays readable."""
    for element in token.iter("{*}SignatureValue", "{*}CipherValue"):
        for line in (element.text or "").split():
            if len(line) > 16:
                send.conceal(line)


def key_info(send: Send, entry: Entry) -> Element:
    """The certificate whose key proves that the token is the sender's."""
    if not entry.proof_keystore_ref:
        raise _invalid("A token that is bound to a key needs `proofKeystoreRef`.")
    store = find_keystore(send, entry.proof_keystore_ref)
    return certificate_info(store.open(send).certificate(entry.proof_alias or store.default_alias))


def _given(send: Send, entry: Entry) -> Element:
    content: str | bytes = entry.xml or ""
    if entry.file and not content:
        folder = send.project_folder
        content = files.read_bytes(files.inside(folder, folder / send.setting(entry.file)))
    try:
        if entry.expand_properties:
            text = content if isinstance(content, str) else xmltext.dump(xmltext.parse(content))
            # A lone placeholder stands for the whole assertion, and not for a text in it.
            content = send.setting(text, "xml" if "<" in text else "text")
        assertion = assertion_in(xmltext.parse(content))
    except UsageError as error:
        if error.code != "invalid-xml":
            raise
        raise _invalid(f"Check its `xml` or `file`. {error.message}.") from None
    if assertion is None:
        raise _invalid("Its `xml` or `file` holds no SAML 1.1 or 2.0 Assertion.")
    return assertion


class _Form:
    def __init__(self, send: Send, entry: Entry) -> None:
        self._entry, self._text = entry, send.setting
        now = datetime.now(UTC)
        self._now = instant(now)
        self._end = instant(now + timedelta(seconds=entry.lifetime_seconds))
        self._proof = key_info(send, entry) if entry.confirmation == "holder-of-key" else None

    def version_2(self) -> Element:
        entry, text = self._entry, self._text
        data = _TWO.SubjectConfirmationData(NotOnOrAfter=self._end)
        if self._proof is not None:
            data = etree.Element(data.tag, nsmap={"saml2": SAML_2, "xsi": XSI})
            data.set(f"{{{XSI}}}type", "saml2:KeyInfoConfirmationDataType")
            data.append(self._proof)
        method = f"urn:oasis:names:tc:SAML:2.0:cm:{entry.confirmation}"
        context = entry.authn_context or "urn:oasis:names:tc:SAML:2.0:ac:classes:unspecified"
        attributes = [
            _TWO.Attribute(
                *(_TWO.AttributeValue(text(value)) for value in each.values),
                {"NameFormat": each.name_format} if each.name_format else {},
                Name=text(each.name),
            )
            for each in entry.attributes
        ]
        return _TWO.Assertion(
            _TWO.Issuer(text(entry.issuer)),
            _TWO.Subject(self._name(_TWO.NameID), _TWO.SubjectConfirmation(data, Method=method)),
            self._conditions(_TWO, "AudienceRestriction"),
            _TWO.AuthnStatement(
                _TWO.AuthnContext(_TWO.AuthnContextClassRef(text(context))), AuthnInstant=self._now
            ),
            *([_TWO.AttributeStatement(*attributes)] if attributes else []),
            ID=new_id(),
            Version="2.0",
            IssueInstant=self._now,
        )

    def version_1(self) -> Element:
        entry, text = self._entry, self._text
        attributes = [
            _ONE.Attribute(
                *(_ONE.AttributeValue(text(value)) for value in each.values or ("",)),
                AttributeName=text(each.name),
                AttributeNamespace=each.name_format or "urn:oasis:names:tc:SAML:1.0:assertion",
            )
            for each in entry.attributes
        ]
        method = entry.authn_context or "urn:oasis:names:tc:SAML:1.0:am:unspecified"
        return _ONE.Assertion(
            self._conditions(_ONE, "AudienceRestrictionCondition"),
            _ONE.AuthenticationStatement(
                self._subject_1(),
                AuthenticationMethod=text(method),
                AuthenticationInstant=self._now,
            ),
            *([_ONE.AttributeStatement(self._subject_1(), *attributes)] if attributes else []),
            AssertionID=new_id(),
            MajorVersion="1",
            MinorVersion="1",
            Issuer=text(entry.issuer),
            IssueInstant=self._now,
        )

    def _subject_1(self) -> Element:
        method = f"urn:oasis:names:tc:SAML:1.0:cm:{self._entry.confirmation}"
        proof = [] if self._proof is None else [deepcopy(self._proof)]
        confirmation = _ONE.SubjectConfirmation(_ONE.ConfirmationMethod(method), *proof)
        return _ONE.Subject(self._name(_ONE.NameIdentifier), confirmation)

    def _name(self, make: Callable[..., Element]) -> Element:
        entry = self._entry
        return make(self._text(entry.subject), Format=entry.subject_format or _UNSPECIFIED)

    def _conditions(self, make: ElementMaker, restriction: str) -> Element:
        conditions = make.Conditions(NotBefore=self._now, NotOnOrAfter=self._end)
        if audience := self._entry.audience:
            conditions.append(make(restriction, make.Audience(self._text(audience))))
        return conditions


def _invalid(advice: str) -> RefusedError:
    return RefusedError("saml-token-invalid", f"The SAML token cannot be made. {advice}")
