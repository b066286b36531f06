"""Projects whose files another program wrote, or a person."""

import base64

import pytest

from tests.plugins.soap.contracts import envelope

REQUEST = "interfaces/Shop/operations/Go/One"
ENVELOPE = envelope("<t:Go><t:a>${name}</t:a></t:Go>")


@pytest.fixture
def send(cli, shop):
    def send(request="", interface="", text=ENVELOPE, options=()):
        endpoints = f"""endpoints:
  - {{id: e1, name: First, url: "{shop.url}/first", authMode: override}}
  - {{id: e2, name: Second, url: "{shop.url}/second", authMode: complement}}"""
        cli.write(
            {
                "wirebench.yaml": "formatVersion: 9\nname: Old\nproperties: {name: 'Zoë & co'}",
                "interfaces/Shop/interface.yaml": "kind: soap\nname: Shop\nwsa: {enabled: false}\n"
                "operations: [{name: Go, bindingName: '{urn:t}ShopSoap', slug: Go, order: 0}]\n"
                + (interface if "endpoints:" in interface else f"{endpoints}\n{interface}"),
                f"{REQUEST}.request.yaml": f"kind: soap\nname: One\nsoapAction: urn:go\n{request}",
            }
        )
        if text is not None:
            cli.write({f"{REQUEST}.xml": text.encode()})
        return cli("send", "Shop/Go/One", *options, "--json")

    return send


def test_the_envelope_goes_out_verbatim_with_its_placeholders_escaped(send, shop):
    text = "<?xml version='1.0'?>\r\n<!-- kept -->" + ENVELOPE
    ran = send("soapVersion: 1.1\nheaders: [{name: X-Trace, value: 'a${$guid}'}]", text=text)
    assert (ran.json["outcome"], ran.err) == ("passed", "")
    assert shop.requests[-1][1] == text.replace("${name}", "Zoë &amp; co").encode()
    assert len(shop.headers["X-Trace"]) == 37


def test_a_typed_header_beats_a_generated_one(send, shop):
    send("headers: [{name: soapaction, value: mine}, {name: content-type, value: text/plain}]")
    assert (shop.headers["SOAPAction"], shop.headers["Content-Type"]) == ("mine", "text/plain")


def test_addresses_have_an_order_of_precedence(send, shop, cli):
    default, by_id = "defaultEndpointId: e2", "endpointId: e1\n"
    own = f"{by_id}endpointUrl: {shop.url}/own"
    send()
    send("", default)
    send(by_id, default)
    send(own, default)
    cli.json("env", "set", "test", "--endpoint", f"Shop={shop.url}/test")
    assert send(own, default, options=("-e", "test")).json["url"] == f"{shop.url}/test"
    assert [path for *_, path in shop.requests] == ["/first", "/second", "/first", "/own", "/test"]


@pytest.mark.parametrize(
    ("mode", "own", "login"),
    [
        ("override", "auth: {type: basic, username: me, passwordRef: mine}", "port:p-secret"),
        ("complement", "auth: {type: basic, username: me}", "me:p-secret"),
        ("complement", "auth: {type: basic, passwordRef: mine}", "port:m-secret"),
        ("complement", "", "port:p-secret"),
        ("complement", "endpointUrl: URL", "all:p-secret"),
    ],
)
def test_an_endpoints_auth_overrides_or_complements(send, shop, monkeypatch, mode, own, login):
    monkeypatch.setenv("WIREBENCH_SECRET_PORT", "p-secret")
    monkeypatch.setenv("WIREBENCH_SECRET_MINE", "m-secret")
    auth = "{type: basic, username: port, passwordRef: r, passwordEnv: PORT}"
    interface = f"""auth: {auth.replace("username: port", "username: all")}
endpoints: [{{url: "{shop.url}", authMode: {mode}, auth: {auth}}}]"""
    send(own.replace("URL", shop.url), interface)
    assert shop.headers["Authorization"] == "Basic " + base64.b64encode(login.encode()).decode()


def test_the_encoding_property_rules_the_bytes_the_header_and_the_declaration(send, shop):
    send(
        "properties: {encoding: ISO-8859-1}", text='<?xml version="1.0" encoding="UTF-8"?><a>é€</a>'
    )
    assert shop.requests[-1][1] == b'<?xml version="1.0" encoding="ISO-8859-1"?><a>\xe9&#8364;</a>'
    assert shop.headers["Content-Type"] == "text/xml; charset=ISO-8859-1"
    assert "unsupported-feature" in str(send("properties: {encoding: klingon}"))


@pytest.mark.parametrize(
    ("flag", "text", "sent"),
    [
        ("removeEmptyContent", '<a><b k=""><c/></b><d>1</d></a>', "<a><d>1</d></a>"),
        ("stripWhitespaces", "<a>\n <!-- c --> <d> 1 </d>\n</a>", "<a><d>1</d></a>"),
        ("prettyPrint", "<a><d>1</d></a>", "<a>\n  <d>1</d>\n</a>"),
    ],
)
def test_properties_reformat_the_envelope(send, shop, flag, text, sent):
    send(f"properties: {{{flag}: true}}", text=text)
    assert shop.requests[-1][1].decode() == sent


def test_escaping_and_the_action_can_be_switched_off(send, shop):
    send("properties: {entitizeProperties: false, skipSoapAction: true}")
    assert "Zoë & co" in shop.requests[-1][1].decode()
    assert "SOAPAction" not in shop.headers


def test_a_service_that_never_answers_meets_the_deadline(send, serve):
    ran = send(f"endpointUrl: {serve.silent()}\nproperties: {{timeoutMs: 50}}")
    assert (ran.code, ran.error_code) == (3, "timeout")


def test_a_request_without_its_envelope_sends_nothing(send, shop):
    assert "missing-envelope" in str(send(text=None))
    assert shop.requests == []
