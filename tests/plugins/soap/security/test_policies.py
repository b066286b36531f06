"""A WSDL's policy decides how a request is secured, or that it is not sent."""

import pytest
from lxml import etree
from zeep.wsse.signature import verify_envelope

from tests.support.mcp import connect
from tests.support.policies import (
    ADDRESSING,
    ENCRYPTED,
    SESSION,
    SIGNED,
    USER,
    WSA,
    asymmetric,
    issued,
    one_of,
    parts,
    policy,
    sp,
    transport,
    x509,
)
from tests.support.secured import SECRET, assert_hidden
from tests.support.vault import Vault, envelope

STAMPED = transport("IncludeTimestamp")
KEYS = ("--sign", "--keystore=client.pem", "--encrypt-for=service.crt")


@pytest.fixture
def publish(cli, serve, keys, monkeypatch):
    """Import the service with a policy on its binding, and with texts replaced in its WSDL."""
    monkeypatch.setenv("WIREBENCH_SECRET_VAULT_WSS_PASSWORD", SECRET)

    def publish(*assertions, edits=None):
        return Vault(cli, serve, policy=policy(*assertions), edits=edits)

    return publish


def header(vault):
    return [etree.QName(each).localname for each in vault.tree.iterfind(".//{*}Security/*")]


def algorithms(vault):
    return {uri.rpartition("#")[2] for uri in vault.tree.xpath("//@Algorithm")} - {""}


def set_up(vault, *options):
    vault.cli.json("auth", "set", "Vault", "wss", *options)


def test_a_timestamp_needs_no_setting_up(publish):
    vault = publish(STAMPED)
    assert "a Timestamp. That is added" in vault.notes
    vault.save()
    for send in (vault.call, vault.send):
        assert send().code == 0
        assert header(vault) == ["Timestamp"]


@pytest.mark.parametrize(
    ("kind", "password"),
    [("WssUsernameToken10", "Text"), ("HashPassword", "Digest"), ("NoPassword", None)],
)
def test_a_token_is_asked_for_and_then_sent_in_the_policys_form(cli, publish, kind, password):
    vault = publish(STAMPED, sp("SupportingTokens", sp("UsernameToken", kind)))
    assert "wirebench auth set CONTAINER wss --username USER" in vault.notes
    refused = vault.call()
    assert (refused.code, refused.error_code, vault.received) == (2, "wss-policy-unmet", None)
    assert "wirebench auth set Vault wss --username USER" in refused.err
    set_up(vault, "--username=ada")
    assert_hidden(cli, vault.call())
    assert header(vault) == ["Timestamp", "UsernameToken"]
    types = [each.get("Type").rpartition("Password")[2] for each in vault.tree.iter("{*}Password")]
    assert types == [password] * bool(password)


@pytest.mark.parametrize(
    ("suite", "expected"),
    [
        ("Basic256", "aes256-cbc rsa-oaep-mgf1p rsa-sha1 sha1"),
        ("Basic128Rsa15", "aes128-cbc rsa-1_5 rsa-sha1 sha1"),
        ("Basic192Sha256", "aes192-cbc rsa-oaep-mgf1p rsa-sha1 sha256"),
    ],
)
def test_the_suite_chooses_the_algorithms(publish, suite, expected):
    vault = publish(asymmetric(suite=suite), SIGNED, ENCRYPTED)
    set_up(vault, *KEYS)
    vault.call(label="confidential")
    assert algorithms(vault) == set(expected.split())
    assert b"confidential" not in vault.received
    assert b"ThumbprintSHA1" in vault.received


def test_a_key_that_is_spelt_out_beats_the_policy(publish):
    vault = publish(asymmetric(), SIGNED)
    set_up(vault, "--sign", "--keystore=client.pem", "--verify=service.crt")
    with open("wss/outgoing/Vault-default.yaml", "a") as file:
        file.write("  signatureAlgorithm: rsa-sha256\n")
    vault.call()
    assert algorithms(vault) == {"rsa-sha256", "sha1"}


def test_headers_tokens_and_elements_are_signed_as_asked(publish):
    elements = """<sp:SignedElements xmlns:v="urn:vault"><sp:XPath>//v:label</sp:XPath><sp:XPath>
        /*[local-name()='Envelope']/*/*[namespace-uri()='urn:vault' and local-name()='Store']
        </sp:XPath></sp:SignedElements>"""
    signed = parts("Signed", (WSA, "To"), (WSA, "FaultTo"))
    vault = publish(
        ADDRESSING, asymmetric("ProtectTokens", sp("Layout", "LaxTsLast")), signed, elements, USER
    )
    set_up(vault, *KEYS[:2], "--username=ada", "--verify=service.crt")
    vault.call()
    verify_envelope(vault.tree, "client.crt")
    uris = vault.tree.xpath("//*[local-name()='SignedInfo']/*/@URI")
    covered = [vault.tree.xpath("local-name(//*[@*=$id])", id=uri[1:]) for uri in uris]
    assert covered == [
        "Body",
        "To",
        "label",
        "Store",
        "UsernameToken",
        "Timestamp",
        "BinarySecurityToken",
    ]
    assert header(vault)[-1] == "Timestamp"


@pytest.mark.parametrize(
    ("assertions", "code"),
    [([SIGNED], "wss-signature-missing"), ([SIGNED, ENCRYPTED], "wss-encryption-missing")],
)
def test_a_response_must_be_protected_as_the_policy_says(publish, assertions, code):
    vault = publish(asymmetric(), *assertions)
    set_up(vault, *KEYS)
    assert vault.call().error_code == code
    vault.save(wssIncomingRef="")
    assert vault.send().code == 0


def test_an_operation_that_asks_for_no_encryption_gets_none(publish):
    def twice(wsdl):
        for part in etree.fromstring(wsdl).iterfind("*/{*}operation"):
            text = etree.tostring(part, encoding="unicode").replace("Store", "Hide")
            end = f"</{etree.QName(part.getparent()).localname}>"
            wsdl = wsdl.replace(
                end, text.replace("</operation>", f"{policy(ENCRYPTED)}</operation>") + end
            )
        return wsdl

    vault = publish(asymmetric(), SIGNED, edits=twice)
    set_up(vault, *KEYS)
    vault.call()
    assert "EncryptedKey" not in header(vault)
    vault.cli("call", "Vault/Hide", "--args", {"label": "a"})
    assert "EncryptedKey" in header(vault)


NAMED = policy(USER, attributes='xml:id="user"')
PLACES = [
    '<service name="Vault">', '<port name="Port" binding="tns:Bound">', '<portType name="Keeping">',
    '<message name="In">', 'name="Keeping"><operation name="Store">', '<input message="tns:In">',
    '    <operation name="Store">\n', "<input>",
]  # fmt: skip
TARGETS = [
    "binding(Bound)",
    "port(Vault/Port)",
    "bindingOperation.input(Bound/Store)",
    "portTypeOperation(Keeping/Store)",
]
ATTACHED = [
    *((place, place + '<wsp:PolicyReference URI="#user"/>') for place in PLACES),
    ('<portType name="Keeping"', '<portType name="Keeping" wsp:PolicyURIs="#user"'),
    ("<input>", '<input><wsp:PolicyReference URI="more/policies.xml#apart"/>'),
    *(
        (
            "<types>",
            f"""<wsp:PolicyAttachment><wsp:AppliesTo><wsp:URI>urn:vault#wsdl11.{target}</wsp:URI>
            </wsp:AppliesTo><wsp:PolicyReference URI="#user"/></wsp:PolicyAttachment><types>""",
        )
        for target in TARGETS
    ),
]


@pytest.mark.parametrize(("place", "attached"), ATTACHED, ids=range(len(ATTACHED)))
def test_a_policy_counts_wherever_it_is_attached(cli, publish, place, attached):
    apart = 'xml:id="apart" xmlns:wsp="http://schemas.xmlsoap.org/ws/2004/09/policy"'
    cli.write({"more/policies.xml": policy(USER, attributes=apart)})

    def edit(wsdl):
        wsdl = wsdl.replace('"tns:In"/>', '"tns:In"></input>').replace(
            "</types>", f"</types>{NAMED}"
        )
        assert wsdl.count(place) == 1
        return wsdl.replace(place, attached)

    vault = publish(STAMPED, edits=edit)
    (cli.project / "more/policies.xml").unlink()
    assert vault.call().error_code == "wss-policy-unmet"
    set_up(vault, "--username=ada")
    vault.call()
    assert header(vault) == ["Timestamp", "UsernameToken"]


def test_the_alternative_that_can_be_met_is_taken(publish):
    endorsed = sp("EndorsingSupportingTokens", x509("AlwaysToRecipient"))
    vault = publish(one_of(SESSION, STAMPED + USER, STAMPED + endorsed))
    assert "SecureConversation" not in vault.notes
    assert "--username USER Or for a Timestamp, a signature" in vault.call().err
    set_up(vault, "--sign", "--keystore=client.pem")
    assert vault.call().code == 0
    assert header(vault) == ["Timestamp", "BinarySecurityToken", "Signature"]
    assert len(vault.tree.findall(".//{*}SignedInfo/{*}Reference")) == 1


def test_what_is_optional_or_a_vendors_own_stops_nothing(publish):
    optional = sp("SupportingTokens", sp("KerberosToken"), attributes='wsp:Optional="true"')
    vault = publish(transport(), optional, '<Tuning xmlns="urn:vendor"/>')
    assert (vault.notes, vault.call().code, header(vault)) == ("", 0, [])


@pytest.mark.parametrize(
    ("assertions", "named"),
    [
        ([SESSION], "SymmetricBinding, ProtectionToken, SecureConversationToken, which"),
        ([asymmetric(suite="TripleDes"), ENCRYPTED], "TripleDes"),
        (
            [asymmetric(initiator=x509("Always", "RequireDerivedKeys")), SIGNED],
            "RequireDerivedKeys",
        ),
        ([STAMPED, sp("EndorsingSupportingTokens", issued("SymmetricKey"))], "SymmetricKey"),
        (
            [asymmetric(), "<sp:SignedElements><sp:XPath>//*[2]</sp:XPath></sp:SignedElements>"],
            "//*[2]",
        ),
        (['<RMAssertion xmlns="http://schemas.xmlsoap.org/ws/2005/02/rm/policy"/>'], "RMAssertion"),
        (['<wsp:PolicyReference URI="#gone"/>'], "'#gone'"),
        (['<wsp:Policy xml:id="a"><wsp:PolicyReference URI="#a"/></wsp:Policy>'], "itself"),
        ([one_of(USER, STAMPED) * 40], "over 256"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_done_is_named_and_refused(publish, assertions, named):
    vault = publish(*assertions)
    assert named in vault.notes
    set_up(vault, "--username=ada")
    vault.save()
    for refused in (vault.call(), vault.send()):
        assert (refused.code, refused.error_code, vault.received) == (
            2,
            "wss-policy-unsupported",
            None,
        )
        assert named in refused.err


def test_a_request_can_go_against_the_policy_on_purpose(publish):
    vault = publish(STAMPED, USER)
    for keys in ({"wssOutgoingRef": ""}, {"followPolicy": False}):
        vault.save(**keys)
        assert (vault.send().code, header(vault)) == (0, [])
    vault.save(header='<Security xmlns="urn:any"><Mine/></Security>')
    assert (vault.send().code, header(vault)) == (0, ["Mine"])


def test_an_update_makes_an_interface_follow_the_policy(cli, publish):
    vault = publish(STAMPED)
    file = cli.project / "interfaces/Vault/interface.yaml"
    file.write_text(file.read_text().replace("followPolicy: true\n", ""))
    assert (vault.call().code, header(vault)) == (0, [])
    cli.json("import", "vault.wsdl", "--update", "--name=Vault")
    assert (vault.call().code, header(vault)) == (0, ["Timestamp"])


def test_a_token_for_https_does_not_leave_in_the_clear(cli, publish, serve, monkeypatch):
    vault = publish(transport(), USER)
    set_up(vault, "--username=ada")
    monkeypatch.setenv("http_proxy", serve.closed())
    vault.save(endpointUrl="http://vault.invalid/")
    assert vault.send().error_code == "wss-insecure-transport"


def listing_first(transport_uri, address, own_policy=""):
    def edit(wsdl):
        binding = wsdl[wsdl.index("<binding") : wsdl.index("<service")]
        other = binding.replace('"Bound"', '"Other"').replace('Keeping">', f'Keeping">{own_policy}')
        other = other.replace("http://schemas.xmlsoap.org/soap/http", transport_uri)
        port = f'<port name="First" binding="tns:Other"><soap:address location="{address}"/></port>'
        return wsdl.replace(binding, other + binding).replace("<port ", port + "<port ")

    return edit


@pytest.mark.parametrize(
    ("first", "named"),
    [
        (("http://schemas.microsoft.com/soap/tcp", "net.tcp://127.0.0.1:1/vault"), "net.tcp"),
        (("http://www.w3.org/2010/soapjms/", "jms:jndi:queue/Vault"), "jms"),
        (
            ("http://schemas.xmlsoap.org/soap/http", "http://127.0.0.1:1/", policy(SESSION)),
            "SecureConv",
        ),
    ],
)
def test_a_binding_that_cannot_be_used_does_not_take_the_tool(cli, publish, first, named):
    vault = publish(edits=listing_first(*first))
    assert "For Store-2, the " in vault.notes
    assert named in vault.notes
    assert vault.call().json["result"] == {"label": "käpt"}
    assert cli("send", "Vault/Store/Request 1").code == 0
    refused = cli("call", "Vault/Store-2", "--args", {"label": "a"})
    assert (refused.code, named in refused.err) == (2, True)
    if named == "net.tcp":
        with connect(cli.project, "--allow-send") as agent:
            assert agent.call("vault_store", label="a")["result"] == {"label": "käpt"}


def test_a_project_whose_keys_follow_the_wsdls_order_keeps_them(cli, publish):
    publish(edits=listing_first("http://www.w3.org/2010/soapjms/", "jms:jndi:queue/Vault"))
    manifest = cli.project / "interfaces/Vault/definition/manifest.yaml"
    manifest.write_text(manifest.read_text().replace("usableBindingsFirst: true\n", ""))
    assert cli.json("call", "Vault/Store-2", "--args", {"label": "a"})["ok"]
    with connect(cli.project, "--allow-send") as agent:
        assert agent.call("vault_store", label="a")["ok"]


def test_an_empty_soap_action_still_sends_an_action(publish):
    vault = publish(edits=lambda wsdl: wsdl.replace("urn:vault:Store", ""))
    vault.save(soapAction="", wsa={"enabled": True})
    assert vault.send().code == 0
    assert vault.tree.findtext(f".//{{{WSA}}}Action") == "urn:vault:Keeping:StoreRequest"


def test_the_hint_for_a_golden_covers_both_ids(cli, publish):
    vault = publish(ADDRESSING)
    vault.save()

    def run(number, *options):
        names = ("MessageID", "RelatesTo")
        ids = "".join(f'<{name} xmlns="{WSA}">urn:{number}</{name}>' for name in names)
        vault.reply = envelope(header=ids)
        return cli("run", ".", "Vault/Store/Mine", *options)

    assert run(1, "--update-baseline").code == 0
    changed = run(2, "--baseline")
    rules = changed.out.partition("If these vary: ")[2].splitlines()[0].split()[-2:]
    assert [rule.rpartition("/")[2] for rule in rules] == ["MessageID", "RelatesTo"]
    cli.json("snapshot", "ignore", "Vault/Store/Mine", "//MessageID", "//RelatesTo")
    assert run(3, "--baseline").code == 0
