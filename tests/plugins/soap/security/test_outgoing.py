import hashlib
import json
from base64 import b64decode, b64encode
from datetime import datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from lxml import etree
from zeep.exceptions import SignatureVerificationFailed
from zeep.wsse.signature import verify_envelope

from tests.support import certificates
from tests.support.mcp import connect
from tests.support.secured import SECRET, assert_hidden
from tests.support.vault import SOAP, Vault

USING_ADDRESSING = """<wsp:Policy>
  <Addressing xmlns="http://www.w3.org/2007/05/addressing/metadata"><wsp:Policy/></Addressing>
</wsp:Policy>"""


def names(element):
    return [etree.QName(child).localname for child in element]


def configure(vault, *entries, **keys):
    stores = [{"id": "mine", "path": "client.p12", "passwordSecretRef": "store"}]
    vault.cli.write(
        {
            "client.p12": certificates.p12("client", "store-password"),
            "wss/keystores.yaml": json.dumps({"keystores": stores}),
            "wss/outgoing/One.yaml": json.dumps({"id": "o1", "entries": entries, **keys}),
            "wss/outgoing/Unused.yaml": "id: o2\nentries: [{kind: saml}]",
        }
    )
    vault.save(wssOutgoingRef="o1")


@pytest.fixture(autouse=True)
def passwords(monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_VAULT_WSS_PASSWORD", SECRET)
    monkeypatch.setenv("WIREBENCH_SECRET_STORE", "store-password")


def test_a_call_carries_a_username_token_and_a_timestamp(cli, vault):
    cli.json("auth", "set", "Vault", "wss", "--username=a&b", "--timestamp")
    called = vault.call()
    assert called.json["result"] == {"label": "käpt"}
    stamp, token = vault.tree.find(".//{*}Security")
    assert [each.text for each in token] == ["a&b", SECRET]
    created, expires = (datetime.fromisoformat(each.text) for each in stamp)
    assert (expires - created).total_seconds() == 300
    assert_hidden(cli, called)


def test_a_digest_is_fresh_for_each_send(cli, vault):
    cli.json("auth", "set", "Vault", "wss", "--username=ada", "--password-type=digest")
    nonces = set()
    for _ in range(2):
        vault.call()
        _, digest, nonce, created = (each.text for each in vault.tree.find(".//{*}UsernameToken"))
        expected = hashlib.sha1(b64decode(nonce) + created.encode() + SECRET.encode()).digest()
        assert b64decode(digest) == expected
        nonces.add(nonce)
    assert len(nonces) == 2


def test_a_requests_properties_make_a_token_of_its_auth(vault):
    auth = {"type": "none", "username": "ada", "passwordEnv": "VAULT_WSS_PASSWORD"}
    vault.save(auth=auth, properties={"wssPasswordType": "text", "wssTimeToLive": 60})
    assert vault.send().code == 0
    assert names(vault.tree.find(".//{*}Security")) == ["Timestamp", "UsernameToken"]
    assert vault.tree.findtext(".//{*}Password") == SECRET


CLIENT = x509.load_pem_x509_certificate(certificates.certificate("client"))
CLIENT_DER = b64encode(CLIENT.public_bytes(serialization.Encoding.DER)).decode()
CLIENT_KEY_ID = CLIENT.extensions.get_extension_for_class(x509.SubjectKeyIdentifier).value.digest


@pytest.mark.parametrize(
    ("identifier", "element", "text"),
    [
        ("BinarySecurityToken", "BinarySecurityToken", CLIENT_DER),
        ("X509KeyIdentifier", "KeyIdentifier", CLIENT_DER),
        ("IssuerSerial", "X509SerialNumber", str(CLIENT.serial_number)),
        ("SubjectKeyIdentifier", "KeyIdentifier", b64encode(CLIENT_KEY_ID).decode()),
        ("Thumbprint", "KeyIdentifier", b64encode(CLIENT.fingerprint(hashes.SHA1())).decode()),
    ],
    ids=lambda value: value if value.isalpha() else "",
)
def test_zeep_accepts_our_signature(vault, identifier, element, text):
    signature = {"kind": "signature", "keystoreRef": "mine", "keyIdentifierType": identifier}
    configure(vault, signature, {"kind": "timestamp"}, mustUnderstand=True)
    assert vault.send().code == 0
    stamp = vault.tree.find(".//{*}Timestamp").tag
    verify_envelope(vault.tree, "client.crt", required_signed=[stamp])
    assert vault.tree.findtext(f".//{{*}}{element}") == text
    assert vault.tree.find(".//{*}Security").get(f"{{{SOAP}}}mustUnderstand") == "1"
    with pytest.raises(SignatureVerificationFailed):
        verify_envelope(etree.fromstring(vault.received.replace(b"pt<", b"p<")), "client.crt")


def test_only_the_services_key_opens_an_encrypted_body(cli, vault):
    cli.json(
        "auth",
        "set",
        "Vault",
        "wss",
        "--sign",
        "--keystore=client.pem",
        "--encrypt-for=service.crt",
    )
    assert vault.call(label="confidential").code == 0
    assert b"confidential" not in vault.received
    order = ["Timestamp", "EncryptedKey", "BinarySecurityToken", "Signature"]
    assert names(vault.tree.find(".//{*}Security")) == order
    wrapped, sealed = (b64decode(each.text) for each in vault.tree.iter("{*}CipherValue"))
    key = serialization.load_pem_private_key(certificates.key("service"), None)
    secret = key.decrypt(wrapped, padding.OAEP(padding.MGF1(hashes.SHA1()), hashes.SHA1(), None))
    assert b">confidential<" in AESGCM(secret).decrypt(sealed[:12], sealed[12:], None)


@pytest.mark.parametrize(
    ("entry", "code"),
    [
        ({"kind": "saml"}, "unsupported-feature"),
        ({"kind": "username-token", "username": "a", "passwordRef": "unset"}, "secret-missing"),
        ({"kind": "signature", "keystoreRef": "other"}, "keystore-not-found"),
        ({"kind": "encryption", "keystoreRef": "mine", "alias": "nobody"}, "keystore-invalid"),
        (
            {"kind": "encryption", "keystoreRef": "mine", "parts": [{"name": "X"}]},
            "wss-part-missing",
        ),
    ],
)
def test_a_request_never_goes_out_less_protected_than_asked(vault, entry, code):
    configure(vault, entry)
    ran = vault.send()
    assert (ran.code, ran.error_code, vault.received) == (2, code, None)


def test_addressing_is_on_when_the_wsdl_asks_and_is_signed(cli, serve, keys):
    vault = Vault(cli, serve, policy=USING_ADDRESSING)
    cli.json("auth", "set", "Vault", "wss", "--sign", "--keystore=client.pem")
    vault.call()
    headers = list(vault.tree.iter("{http://www.w3.org/2005/08/addressing}*"))
    action, message_id, to = (each.text for each in headers)
    assert (action, message_id[:9], to) == ("urn:vault:Store", "urn:uuid:", vault.url)
    verify_envelope(vault.tree, "client.crt", required_signed=[each.tag for each in headers])


def test_addressing_keeps_a_header_that_the_envelope_has(vault):
    vault.call()
    assert b"addressing" not in vault.received
    old = "http://schemas.xmlsoap.org/ws/2004/08/addressing"
    wsa = {"enabled": True, "version": "2004/08", "generateMessageId": False, "to": "urn:there"}
    vault.save(header=f'<Action xmlns="{old}">mine</Action>', wsa=wsa)
    vault.send()
    texts = ["".join(each.itertext()) for each in vault.tree.find("{*}Header")]
    assert texts == ["mine", "urn:there", f"{old}/role/anonymous"]


@pytest.mark.parametrize("order", [("signature", "encryption"), ("encryption", "signature")])
def test_chosen_parts_are_protected_in_the_order_listed(cli, vault, order):
    parts = {"signature": [], "encryption": [{"name": "label", "encode": "Element"}]}
    steps = [
        {"kind": kind, "keystoreRef": "mine", "parts": parts[kind], "useSingleCertificate": False}
        for kind in order
    ]
    configure(vault, *steps)
    vault.send()
    assert names(vault.tree.find(".//{*}Store")) == ["EncryptedData"]
    header = names(vault.tree.find(".//{*}Security"))
    assert (header.index("Signature") < header.index("EncryptedKey")) is (order[1] == "signature")
    assert vault.tree.find(".//{*}BinarySecurityToken").get("ValueType").endswith("PKIPathv1")
    vault.reply = vault.received
    cli.json(
        "auth", "set", "Vault", "wss", "--verify=client.crt", "--decrypt", "--keystore=client.pem"
    )
    assert "käpt" in vault.send().json["body"]


def test_an_agent_signs_in_without_seeing_the_password(cli, vault):
    cli.json("auth", "set", "Vault", "wss", "--username=ada", "--sign", "--keystore=client.pem")
    secrets = {"WIREBENCH_SECRET_VAULT_WSS_PASSWORD": SECRET}
    with connect(cli.project, "--allow-send", env=secrets) as agent:
        called = agent.call("vault_store", label="a")
        seen = agent.call(
            "query", expression="/*", historyId=called["historyId"], direction="request"
        )
        log = agent.log
    assert vault.tree.findtext(".//{*}Password") == SECRET
    verify_envelope(vault.tree, "client.crt")
    assert "UsernameToken" in seen["results"][0]
    assert_hidden(cli, called, seen, log)


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16"])
def test_a_signed_request_keeps_its_encoding(cli, vault, encoding):
    cli.json("auth", "set", "Vault", "wss", "--sign", "--keystore=client.pem")
    vault.save(properties={"encoding": encoding})
    vault.send()
    assert ">käpt<" in vault.received.decode(encoding)
    verify_envelope(vault.tree, "client.crt")
