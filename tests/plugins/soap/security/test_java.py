"""Policies and SAML against Metro, WSS4J and OpenSAML, as Debian installs them."""

import re
import subprocess
from pathlib import Path

import pytest
from cryptography import x509 as certificate_types
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import pkcs12
from lxml import etree

from tests.support import certificates
from tests.support.policies import (
    ADDRESSING,
    ENCRYPTED,
    SIGNED,
    USER,
    WSA,
    asymmetric,
    issued,
    parts,
    policy,
    sp,
    transport,
    x509,
)
from tests.support.servers import free_port
from tests.support.token_service import TokenService, assertion
from tests.support.vault import WSDL, import_vault

pytestmark = pytest.mark.system

PASSWORD = "opens-the-vault"
JARS = ("jaxws-rt", "wss4j", "xmlsec", "commons-logging", "commons-codec", "slf4j-api", "slf4j-nop")
KEYS = "--sign --keystore=client.pem --encrypt-for=service.crt"
SIGN = "--sign --keystore=client.pem --verify=service.crt"
BOTH = "encrypted:Body signed:Body signed:Timestamp timestamp"


def keystore():
    def certificate(pem):
        return certificate_types.load_pem_x509_certificate(pem)

    key = serialization.load_pem_private_key(certificates.key("service"), None)
    lock = serialization.BestAvailableEncryption(PASSWORD.encode())
    own = certificate(certificates.certificate("service"))
    return pkcs12.serialize_key_and_certificates(b"service", key, own, None, lock)


@pytest.fixture(scope="module")
def metro(tmp_path_factory):
    folder, url = tmp_path_factory.mktemp("metro"), f"http://127.0.0.1:{free_port()}/vault"
    (folder / "vault.wsdl").write_text(
        WSDL.format(url=url, policy=policy(ADDRESSING), binding="soap")
    )
    (folder / "keys.p12").write_bytes(keystore())
    (folder / "client.crt").write_bytes(certificates.certificate("client"))
    trust = "keytool -importcert -noprompt -alias client -file client.crt -keystore keys.p12"
    subprocess.run(
        [*trust.split(), "-storepass", PASSWORD], cwd=folder, check=True, capture_output=True
    )
    command = [
        *("java", "-XX:TieredStopAtLevel=1", "--add-opens", "java.base/java.lang=ALL-UNNAMED"),
        "-Dcom.sun.xml.bind.v2.bytecode.ClassTailor.noOptimize=true",
        *("-cp", ":".join(f"/usr/share/java/{name}.jar" for name in JARS)),
        *(Path(__file__).with_name("Guarded.java"), url, "vault.wsdl", "keys.p12", PASSWORD),
    ]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as java:
        try:
            assert java.stdout.readline() == "ready\n"
            yield url
        finally:
            java.terminate()


@pytest.fixture
def call(cli, metro, keys, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_VAULT_WSS_PASSWORD", PASSWORD)
    cli.write({"token.xml": assertion()})

    def call(assertions=None, options=""):
        if assertions:
            import_vault(cli, metro, policy(ADDRESSING, *assertions))
            with open("interfaces/Vault/interface.yaml", "a") as file:
                file.write("soapHeaders: ['<Tenant xmlns=\"urn:vault\">a</Tenant>']\n")
        if options:
            cli.json("auth", "set", "Vault", "wss", *options.split())
        called = cli.json("call", "Vault/Store", "--args", {"label": "Zürich"})
        return called["result"]["label"] if called["ok"] else called["fault"]["reason"]

    return call


STAMPED = transport("IncludeTimestamp")
HASHED = sp("SupportingTokens", sp("UsernameToken", "HashPassword"))
SEALED_USER = sp("SignedEncryptedSupportingTokens", sp("UsernameToken"))
ENDORSED = sp(
    "EndorsingSupportingTokens", x509("AlwaysToRecipient"), parts("Signed", (WSA, "To"), body=False)
)
VOUCHED = sp("SignedSupportingTokens", sp("SamlToken", "WssSamlV20Token11"))
CASES = {
    "text": ([STAMPED, USER], "--username=ada", "timestamp user"),
    "digest": ([STAMPED, HASHED], "--username=ada", "timestamp user"),
    "endorsed": (
        [STAMPED, ENDORSED],
        "--sign --keystore=client.pem",
        "signed:Timestamp signed:To timestamp",
    ),
    **{
        suite: ([asymmetric(suite=suite), SIGNED, ENCRYPTED], KEYS, BOTH)
        for suite in ("Basic256", "Basic128Sha256", "Basic256Sha256Rsa15")
    },
    "encrypted first": ([asymmetric("EncryptBeforeSigning"), SIGNED, ENCRYPTED], KEYS, BOTH),
    "encrypted header": (
        [asymmetric(), SIGNED, parts("Encrypted", ("urn:vault", "Tenant"))],
        KEYS,
        BOTH.replace("Body", "Body encrypted:Tenant", 1),
    ),
    "confirmed": (
        [asymmetric(), SIGNED, ENCRYPTED, sp("Wss11", "RequireSignatureConfirmation")],
        KEYS,
        BOTH,
    ),
    "everything sealed": (
        [asymmetric("EncryptSignature", "ProtectTokens"), SIGNED, ENCRYPTED, SEALED_USER],
        f"{KEYS} --username=ada",
        "encrypted:Body encrypted:Signature encrypted:UsernameToken signed:BinarySecurityToken "
        "signed:Body signed:Timestamp signed:UsernameToken timestamp user",
    ),
    "saml": (
        [asymmetric(), SIGNED, VOUCHED],
        f"{SIGN} --saml=token.xml",
        "signed:Assertion signed:Body signed:Timestamp timestamp",
    ),
}


@pytest.mark.parametrize(("assertions", "options", "seen"), CASES.values(), ids=CASES)
def test_wss4j_finds_what_the_policy_asks_for(call, assertions, options, seen):
    assert call(assertions, options) == seen


def test_wss4j_refuses_a_wrong_password(call, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_VAULT_WSS_PASSWORD", "not-the-password")
    assert "could not be authenticated" in call([STAMPED, USER], "--username=ada")


def test_wss4j_finds_an_issued_token_signed(cli, serve, call):
    call([STAMPED])
    sts = TokenService(cli, serve, PASSWORD)
    asked = policy(ADDRESSING, asymmetric(), SIGNED, sp("SignedSupportingTokens", issued("Bearer")))
    wsdl = Path("vault.wsdl")
    wsdl.write_text(wsdl.read_text().replace(policy(ADDRESSING, STAMPED), asked))
    cli.json("import", wsdl, "--update", "--name=Vault")
    assert "signed:Assertion" in call(options=f"{SIGN} --sts={sts.url} --username=ada")


@pytest.mark.parametrize("version", ["1.1", "2.0"])
@pytest.mark.parametrize("prefix", ["s", None])
def test_wss4j_finds_a_built_token_vouched_for(cli, metro, vault, version, prefix):
    token = {"kind": "saml-token", "version": version, "issuer": "urn:me", "subject": "ada"}
    signature = {"kind": "signature", "keystoreRef": "mine", "parts": [{"token": True}]}
    vault.secure(token | {"confirmation": "sender-vouches"}, signature)
    vault.save(wssOutgoingRef="own", endpointUrl=metro, wsa={"enabled": True})
    if prefix is None:
        file = cli.project / "interfaces/Vault/operations/Store/Mine.xml"
        file.write_bytes(re.sub(rb"(?<=[</])s:|(?<=xmlns):s", b"", file.read_bytes()))
    assert ">signed:Assertion<" in vault.send().json["body"]


def test_metro_takes_the_action_of_a_request_without_a_soap_action(cli, call):
    call([STAMPED])
    (file,) = cli.project.glob("interfaces/Vault/operations/Store/*.request.yaml")
    file.write_text("soapAction: ''")
    assert cli("send", "Vault/Store/Request 1").code == 0
    file.write_text("{soapAction: '', wsa: {addDefaultAction: false}}")
    assert "MessageAddressingHeaderRequired" in cli("send", "Vault/Store/Request 1").out


@pytest.mark.parametrize("version", ["1.1", "2.0"])
@pytest.mark.parametrize("confirmation", ["bearer", "sender-vouches", "holder-of-key"])
def test_opensaml_accepts_a_built_assertion(vault, version, confirmation):
    vault.secure(
        {
            "kind": "saml-token",
            "version": version,
            "confirmation": confirmation,
            "issuer": "urn:me",
            "subject": "ada",
            "audience": "urn:vault",
            "attributes": [{"name": "role", "values": ["a"]}],
            "proofKeystoreRef": "mine",
            "sign": {"keystoreRef": "mine"},
        }
    )
    vault.send()
    token = etree.tostring(vault.tree.find(".//{*}Assertion"))

    def is_accepted(text):
        command = ["samlsign", "-c", Path("client.crt").resolve()]
        return subprocess.run(command, input=text, capture_output=True).returncode == 0

    assert is_accepted(token)
    assert not is_accepted(token.replace(b">ada<", b">eve<"))
