"""Replies are signed by zeep, and encrypted here with `cryptography`."""

import os
import re
from base64 import b64encode
from copy import deepcopy
from datetime import UTC, datetime, timedelta

import pytest
import xmlsec
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from lxml import etree
from werkzeug import Response
from zeep.wsse import utils
from zeep.wsse.signature import MemorySignature

from tests.support import certificates
from tests.support.vault import envelope, import_vault

XENC = "http://www.w3.org/2001/04/xmlenc#"


def signed(text=None, name="service", by="ours", seconds=300):
    root = etree.fromstring(text or envelope())
    expires = (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()
    utils.get_security_header(root).append(utils.WSU.Timestamp(utils.WSU.Expires(expires)))
    key, certificate = certificates.key(name, by), certificates.certificate(name, by)
    signer = MemorySignature(key, certificate, signature_method=xmlsec.constants.TransformRsaSha256)
    return etree.tostring(signer.apply(root, {})[0], encoding="utf-8")


def encrypted(text, name="client", content=None):
    def sealed(tag, algorithm, value, inner=""):
        return (
            f'<{tag} xmlns="{XENC}"><EncryptionMethod Algorithm="{algorithm}"/>{inner}<CipherData>'
            f"<CipherValue>{b64encode(value).decode()}</CipherValue></CipherData></{tag}>"
        )

    content = content or re.search(rb"<v:StoreResponse.*StoreResponse>", text)[0]
    secret, nonce = os.urandom(16), os.urandom(12)
    public = x509.load_pem_x509_certificate(certificates.certificate(name)).public_key()
    wrapped = public.encrypt(secret, padding.OAEP(padding.MGF1(hashes.SHA1()), hashes.SHA1(), None))
    key = sealed("EncryptedKey", f"{XENC}rsa-oaep-mgf1p", wrapped)
    data = sealed(
        "EncryptedData",
        "http://www.w3.org/2009/xmlenc11#aes128-gcm",
        nonce + AESGCM(secret).encrypt(nonce, content, None),
        f'<KeyInfo xmlns="http://www.w3.org/2000/09/xmldsig#">{key}</KeyInfo>',
    )
    return text.replace(content, data.encode())


def wrapped_attack(keep_id):
    """The signed Body moves into the header, and a forged one takes its place."""
    root = etree.fromstring(signed())
    body = root.find("{*}Body")
    root.find("{*}Header").append(deepcopy(body))
    body.find(".//{*}label").text = "forged"
    if not keep_id:
        body.attrib.clear()
    return etree.tostring(root)


FORGED = b"<s:Body><v:StoreResponse><v:label>forged</v:label></v:StoreResponse></s:Body>"


def smuggled(place, markup):
    """A signed message, to which someone has added encrypted markup."""
    return encrypted(signed().replace(place, markup + place), content=markup)


@pytest.fixture
def vault(cli, vault):
    cli.json(
        "auth", "set", "Vault", "wss", "--verify=service.crt", "--decrypt", "--keystore=client.pem"
    )
    return vault


GOOD = {
    "signed": signed,
    "signed, then encrypted": lambda: encrypted(signed()),
    "encrypted, then signed": lambda: signed(encrypted(envelope())),
    "with a comment slipped in": lambda: signed().replace(b"pt<", b"<!---->pt<"),
}


@pytest.mark.parametrize("reply", GOOD)
def test_results_queries_and_goldens_see_the_plain_envelope(cli, vault, reply):
    vault.reply = GOOD[reply]()
    called = vault.call().json
    assert called["result"] == {"label": "käpt"}
    assert "CN=service" in called["notes"][-1]
    assert cli.json("query", "//*[local-name()='label']/text()", called["historyId"])[
        "results"
    ] == ["käpt"]
    vault.save()
    vault.send()
    cli.json("snapshot", "save", "Vault/Store/Mine")
    vault.reply = GOOD[reply]()
    assert vault.send("--baseline").json["outcome"] == "passed"


BAD = {
    "changed": (lambda: signed().replace(b"pt<", b"p<"), "wss-signature-invalid"),
    "changed, then encrypted": (
        lambda: encrypted(signed().replace(b"pt<", b"p<")),
        "wss-signature-invalid",
    ),
    "by someone else": (lambda: signed(name="client"), "wss-signature-invalid"),
    "moved body": (lambda: wrapped_attack(keep_id=False), "wss-signature-invalid"),
    "repeated id": (lambda: wrapped_attack(keep_id=True), "wss-signature-invalid"),
    "second body": (
        lambda: signed().replace(b"</s:Body>", b"</s:Body><s:Body/>"),
        "wss-signature-invalid",
    ),
    "outside reference": (
        lambda: signed().replace(b'URI="#', b'URI="ca.crt#'),
        "wss-signature-invalid",
    ),
    "second body, encrypted": (lambda: smuggled(b"<s:Body ", FORGED), "wss-signature-invalid"),
    "encrypted markup that leaves its place": (
        lambda: smuggled(b"</s:Header>", b"</s:Header>%b<s:Header>" % FORGED),
        "wss-decryption-failed",
    ),
    "unsigned": (envelope, "wss-signature-missing"),
    "only encrypted": (lambda: encrypted(envelope()), "wss-signature-missing"),
    "no envelope": (lambda: b"<html/>", "wss-signature-missing"),
    "expired": (lambda: signed(seconds=-1000), "wss-timestamp-invalid"),
    "for someone else": (lambda: encrypted(signed(), "service"), "wss-decryption-failed"),
    "changed cipher text": (
        lambda: b"<CipherValue>AAAA".join(encrypted(signed()).rsplit(b"<CipherValue>", 1)),
        "wss-decryption-failed",
    ),
}


@pytest.mark.parametrize("reply", BAD)
def test_a_reply_that_cannot_be_trusted_fails_the_send(vault, reply, capfd):
    make, code = BAD[reply]
    vault.reply = make()
    ran = vault.call()
    assert (ran.code, ran.error_code, ran.out) == (3, code, "")
    assert capfd.readouterr().err == ""


def test_a_ca_vouches_only_for_its_own_certificates(cli, vault):
    cli.json("auth", "set", "Vault", "wss", "--verify=ca.crt")
    vault.reply = signed()
    assert vault.call().json["ok"]
    vault.reply = signed(by="theirs")
    assert vault.call().error_code == "wss-signature-invalid"


def test_an_unsigned_fault_still_gives_its_reason(vault):
    fault = b"<s:Fault><faultcode>s:Client</faultcode><faultstring>Who?</faultstring></s:Fault>"
    vault.reply = re.sub(rb"<v:StoreResponse.*StoreResponse>", fault, envelope())
    assert "with the fault: Who?" in vault.call().err


@pytest.mark.parametrize("status", [202, 204])
@pytest.mark.parametrize("kind", ["two-way", "one-way", "reply elsewhere"])
def test_an_empty_response_does_not_pass_for_a_signed_reply(cli, serve, keys, status, kind):
    def edits(text):
        return re.sub(r"<output m.*?/>|<output>.*</output>", "", text)

    url = serve.function(lambda request: Response(status=status))
    import_vault(cli, url, edits=edits if kind == "one-way" else None)
    cli.json("auth", "set", "Vault", "wss", "--verify", "service.crt")
    if kind == "reply elsewhere":
        file = cli.project / "interfaces/Vault/interface.yaml"
        wsa = f"wsa: {{enabled: true, replyTo: '{url}/replies'}}\n"
        file.write_text(re.sub(r"(?m)^wsa:.*\n(?: .*\n)*", wsa, file.read_text()))
    ran = cli("call", "Vault/Store", "--args", {"label": "a"})
    if kind == "two-way":
        assert (ran.code, ran.error_code) == (3, "wss-signature-missing")
    else:
        assert ran.code == 0, ran
