"""SAML tokens: given, built, or issued by a WS-Trust service."""

import pytest
import xmlsec
from lxml import etree
from zeep.wsse.signature import verify_envelope

from tests.support.policies import issued, policy, sp, transport
from tests.support.secured import SECRET, assert_hidden
from tests.support.token_service import TokenService, assertion
from tests.support.vault import Vault

FORM = {"kind": "saml-token", "source": "form", "issuer": "urn:me", "subject": "a<&b"}
USER = {"kind": "username", "username": "ada", "passwordRef": "vault-wss-password"}


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_VAULT_WSS_PASSWORD", SECRET)


@pytest.fixture
def sts(cli, serve, vault):
    return TokenService(cli, serve, SECRET)


def verified(vault, certificate):
    """The assertion that arrived, once its own signature proves to hold."""
    token = vault.tree.find(".//{*}Security/{*}Assertion")
    context = xmlsec.SignatureContext()
    context.key = xmlsec.Key.from_file(certificate, xmlsec.constants.KeyDataFormatCertPem)
    context.register_id(token, "ID" if token.get("ID") else "AssertionID")
    context.verify(token.find("{*}Signature"))
    return token


def assert_unusable(cli, token, *shown):
    """What is shown and stored has the assertion, but not its signature."""
    entry = cli("history", "show", shown[0].json["historyId"], "--json")
    assert "urn:sts" in entry.out
    assert_hidden(cli, entry, *shown, secret=token.findtext(".//{*}SignatureValue").split()[1])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_given_assertion_arrives_with_its_signature_whole(cli, vault, encoding):
    cli.write({"token.xml": assertion().replace("\n", "\r\n").encode(encoding)})
    cli.json("auth", "set", "Vault", "wss", "--saml=token.xml")
    vault.save()  # This envelope has another prefix for a namespace of the assertion's.
    for send in (vault.call, vault.send):
        assert send().code == 0
        assert verified(vault, "service.crt").findtext(".//{*}AttributeValue") == "Prüfer"


def test_an_assertion_can_be_a_secret(cli, vault, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_TOKEN", assertion())
    vault.secure(
        {"kind": "saml-token", "source": "xml", "xml": "${secret:token}", "expandProperties": True}
    )
    sent = vault.send()
    assert_hidden(
        cli, sent, secret=verified(vault, "service.crt").findtext(".//{*}SignatureValue").split()[1]
    )


@pytest.mark.parametrize("version", ["1.1", "2.0"])
def test_a_built_assertion_says_what_its_form_does(vault, version):
    attributes = [{"name": "role", "values": ["a", "${role}"]}]
    vault.secure(
        FORM
        | {
            "version": version,
            "audience": "urn:vault",
            "attributes": attributes,
            "sign": {"keystoreRef": "mine"},
        }
    )
    vault.cli.write({"environments/test.yaml": "properties: {role: </b>}"})
    assert vault.send("-e", "test").code == 0
    token = verified(vault, "client.crt")
    assert "".join(token.find(".//{*}Subject/*").itertext()) == "a<&b"
    assert [each.text for each in token.iter("{*}Audience", "{*}AttributeValue")] == [
        "urn:vault",
        "a",
        "</b>",
    ]
    assert b":cm:bearer" in vault.received


def test_a_signature_can_name_its_key_by_the_token(vault):
    token = FORM | {"confirmation": "holder-of-key", "proofKeystoreRef": "mine"}
    vault.secure(
        token, {"kind": "signature", "keystoreRef": "mine", "keyIdentifierType": "saml-token"}
    )
    assert vault.send().code == 0
    verify_envelope(vault.tree, "client.crt")
    assert vault.tree.findtext(".//{*}KeyIdentifier") == vault.tree.find(".//{*}Assertion").get(
        "ID"
    )


@pytest.mark.parametrize(
    ("entry", "code"),
    [
        ({"kind": "saml-token", "source": "xml", "xml": "<a/>"}, "saml-token-invalid"),
        ({"kind": "saml-token", "source": "xml", "xml": "<a"}, "saml-token-invalid"),
        ({"kind": "saml-token", "source": "xml", "file": "../token.xml"}, "outside-project"),
        (FORM | {"subject": ""}, "saml-token-invalid"),
        (FORM | {"subject": "\x01"}, "invalid-header"),
        (FORM | {"confirmation": "holder-of-key"}, "saml-token-invalid"),
        (
            {"kind": "signature", "keystoreRef": "mine", "parts": [{"token": True}]},
            "wss-part-missing",
        ),
    ],
)
def test_a_token_that_cannot_be_made_stops_the_send(vault, entry, code):
    vault.secure(entry)
    assert (vault.send().error_code, vault.received) == (code, None)


def test_a_policys_token_is_issued_with_one_command(cli, serve, keys):
    asked = policy(transport("IncludeTimestamp"), sp("SignedSupportingTokens", issued("Bearer")))
    vault = Vault(cli, serve, policy=asked)
    assert "wss --sts https://sts.invalid/issue --username USER" in vault.notes
    sts = TokenService(cli, serve, SECRET)
    cli.json("auth", "set", "Vault", "wss", f"--sts={sts.url}", "--username=ada")
    called = vault.call()
    assert_unusable(cli, verified(vault, "service.crt"), called)
    assert_hidden(cli, called)
    assert b"Password" not in vault.received
    asked = [
        "".join(each.itertext()).rpartition("/")[2] for each in sts.requests[0].find("{*}Body/*")
    ]
    assert asked == ["Issue", "vault", "urn:oasis:names:tc:SAML:1.0:assertion", "Bearer"]


@pytest.mark.parametrize(("lifetime", "requests"), [(300, 1), (0, 3)])
def test_a_run_keeps_a_token_while_it_is_valid(cli, vault, sts, lifetime, requests):
    sts.lifetime = lifetime
    vault.secure({"kind": "issued-token", "stsUrl": sts.url, "credential": USER})
    cli.write({"rows.csv": "n\n1\n2\n3\n"})
    assert cli("run", ".", "Vault/Store/Mine", "--data=rows.csv").code == 0
    assert len(sts.requests) == requests


def test_a_certificate_can_ask_for_a_token_that_is_bound_to_it(vault, sts):
    entry = {
        "kind": "issued-token",
        "stsUrl": sts.url,
        "soapVersion": "1.1",
        "trustVersion": "2005-02",
        "keyType": "public-key",
        "proofKeystoreRef": "mine",
        "requestedLifetimeSeconds": 60,
        "claims": "<Role/>",
        "credential": {"kind": "certificate", "keystoreRef": "mine"},
    }
    vault.secure(entry)
    assert vault.send().code == 0
    verify_envelope(sts.requests[0], "client.crt")
    request = sts.requests[0].find("{*}Body/{http://schemas.xmlsoap.org/ws/2005/02/trust}*")
    assert [etree.QName(each).localname for each in request][4:] == ["UseKey", "Lifetime", "Claims"]


def test_each_failure_of_the_token_service_is_named(vault, sts, serve, monkeypatch):
    def error(**keys):
        vault.secure({"kind": "issued-token", "stsUrl": sts.url, "credential": USER, **keys})
        return vault.send().error_code

    signed = {"kind": "certificate", "keystoreRef": "mine"}
    assert error(stsUrl=serve.closed()) == "ws-trust-insecure-transport"
    assert error(stsUrl=serve.closed(), credential=signed) == "ws-trust-unavailable"
    assert error(credential={"kind": "kerberos", "spn": "a"}) == "unsupported-feature"
    sts.extra = "<t:RequestedProofToken/>"
    assert error() == "ws-trust-symmetric-key-unsupported"
    sts.extra = "<"
    assert error() == "ws-trust-response-invalid"
    monkeypatch.setenv("WIREBENCH_SECRET_VAULT_WSS_PASSWORD", "not-the-password")
    assert error() == "ws-trust-sts-fault"
    assert vault.received is None
