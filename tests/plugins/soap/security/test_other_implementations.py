"""WS-Security against the xmlsec1 command and npm's `soap`."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from lxml import etree

from tests.support.secured import SECRET, assert_hidden
from tests.support.vault import SOAP, WSDL, envelope, import_vault

pytestmark = pytest.mark.system

OASIS = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-"
DS = "http://www.w3.org/2000/09/xmldsig#"
XENC = "http://www.w3.org/2001/04/xmlenc#"
C14N = "http://www.w3.org/2001/10/xml-exc-c14n#"
IDS = [f"--id-attr:Id {name}" for name in ("Body", "Timestamp", "EncryptedKey")]

SIGNATURE = f"""<Security xmlns="{OASIS}wssecurity-secext-1.0.xsd"><Signature xmlns="{DS}">
  <SignedInfo>
    <CanonicalizationMethod Algorithm="{C14N}"/>
    <SignatureMethod Algorithm="http://www.w3.org/2001/04/xmldsig-more#rsa-sha256"/>
    <Reference URI="#body"><Transforms><Transform Algorithm="{C14N}"/></Transforms>
      <DigestMethod Algorithm="{XENC}sha256"/><DigestValue/></Reference>
  </SignedInfo><SignatureValue/></Signature></Security>"""

ENCRYPTION = f"""<EncryptedData xmlns="{XENC}" Type="{XENC}Content">
  <EncryptionMethod Algorithm="{XENC}aes256-cbc"/>
  <KeyInfo xmlns="{DS}"><EncryptedKey xmlns="{XENC}">
    <EncryptionMethod Algorithm="{XENC}rsa-oaep-mgf1p"/>
    <KeyInfo xmlns="{DS}"><KeyName>client.crt</KeyName></KeyInfo>
    <CipherData><CipherValue/></CipherData>
  </EncryptedKey></KeyInfo><CipherData><CipherValue/></CipherData></EncryptedData>"""


def xmlsec1(arguments, document):
    """The command's output, or None if it fails."""
    Path("in.xml").write_bytes(document)
    done = subprocess.run(["xmlsec1", *arguments.split()], capture_output=True)
    return done.stdout if done.returncode == 0 else None


def verifies(document):
    return (
        xmlsec1(f"verify --pubkey-cert-pem client.crt {' '.join(IDS)} in.xml", document) is not None
    )


@pytest.mark.parametrize("cipher", ["aes256-gcm", "aes128-cbc"])
@pytest.mark.parametrize("transport", ["rsa-oaep", "rsa-1_5"])
def test_xmlsec1_decrypts_and_verifies_our_request(cli, vault, cipher, transport):
    cli.json(
        "auth",
        "set",
        "Vault",
        "wss",
        "--sign",
        "--keystore=client.pem",
        "--encrypt-for=service.crt",
    )
    with open("wss/outgoing/Vault-default.yaml", "a") as file:
        file.write(f"  symmetricAlgorithm: {cipher}\n  keyTransportAlgorithm: {transport}\n")
    assert vault.call(label="Zürich").code == 0
    assert cipher.encode() in vault.received
    # xmlsec1 knows no SecurityTokenReference, so the key is moved to where it looks.
    root = vault.tree
    key = root.find(".//{*}EncryptedKey")
    key.find("{*}KeyInfo")[:] = [key.makeelement(f"{{{DS}}}KeyName")]
    key.find(".//{*}KeyName").text = "service"
    root.find(".//{*}EncryptedData/{*}KeyInfo")[:] = [key]
    plain = xmlsec1("decrypt --privkey-pem:service service.key in.xml", etree.tostring(root))
    assert etree.fromstring(plain).findtext(".//{*}label") == "Zürich"
    assert verifies(plain)
    assert not verifies(plain.replace(b"rich", b"poor"))


def test_we_decrypt_and_verify_a_reply_from_xmlsec1(cli, vault):
    cli.json(
        "auth", "set", "Vault", "wss", "--verify=service.crt", "--decrypt", "--keystore=client.pem"
    )
    body = f'<s:Body xmlns:u="{OASIS}wssecurity-utility-1.0.xsd" u:Id="body">'
    template = envelope(header=SIGNATURE).replace(b"<s:Body>", body.encode())
    signed = xmlsec1(f"sign --privkey-pem service.key {IDS[0]} in.xml", template)
    cli.write({"encryption.xml": ENCRYPTION})
    encrypt = (
        "encrypt --pubkey-cert-pem:client.crt client.crt --session-key aes-256 --xml-data in.xml "
        f"--node-name {SOAP}:Body encryption.xml"
    )
    vault.reply = xmlsec1(encrypt, signed)
    assert b"label" not in vault.reply
    assert vault.call().json["result"] == {"label": "käpt"}
    vault.reply = xmlsec1(encrypt, signed.replace(b"pt<", b"p<"))
    assert vault.call().error_code == "wss-signature-invalid"


SERVICE = """
const http = require("http"), soap = require("soap");
const [wsdl, password] = JSON.parse(process.env.SETTINGS);
const server = http.createServer().listen(0, "127.0.0.1", () => {
  const services = {Vault: {Port: {Store: ({label}) => ({label})}}};
  const announce = () => console.log(server.address().port);
  const service = soap.listen(server, "/vault", services, wsdl, announce);
  service.authenticate = ({UsernameToken: token} = {}) => {
    if (!token || token.Username !== "ada") return false;
    const {$value: given, attributes: {Type: type}} = token.Password;
    return given === (type.endsWith("Digest")
      ? soap.passwordDigest(token.Nonce.$value, token.Created, password) : password);
  };
});
"""


@pytest.fixture
def node_service():
    modules = os.environ["WIREBENCH_TEST_NODE_MODULES"]
    settings = [WSDL.format(url="http://127.0.0.1/vault", policy="", binding="soap"), SECRET]
    environment = {**os.environ, "NODE_PATH": modules, "SETTINGS": json.dumps(settings)}
    with subprocess.Popen(["node", "-e", SERVICE], env=environment, stdout=subprocess.PIPE) as node:
        yield f"http://127.0.0.1:{int(node.stdout.readline())}/vault"
        node.terminate()


@pytest.mark.parametrize("password_type", ["text", "digest"])
def test_npm_soap_accepts_only_the_right_password(cli, node_service, monkeypatch, password_type):
    import_vault(cli, node_service)
    cli.json("auth", "set", "Vault", "wss", "--username=ada", f"--password-type={password_type}")
    results = []
    for password in ("wrong", SECRET):
        monkeypatch.setenv("WIREBENCH_SECRET_VAULT_WSS_PASSWORD", password)
        results.append(cli.json("call", "Vault/Store", "--args", {"label": "mine"}))
    assert [each["ok"] for each in results] == [False, True]
    assert results[1]["result"] == {"label": "mine"}
    assert_hidden(cli, results)
