"""Projects as the desktop application may write them: old, sparse, or with features we lack."""

import json
from pathlib import Path

import pytest
from werkzeug import Response

from tests.support.suites import OK, contents, reply

SOAP = "http://schemas.xmlsoap.org/soap/envelope/"
FINE = (
    '<GetFineResponse xmlns="urn:library:fines"><amount>4.50</amount><title>Dune</title>'
    "<asOf>2030-01-31T09:30:00Z</asOf></GetFineResponse>"
)
DEFINITION = Path(__file__).with_name("lending") / "interfaces/Fines/definition"
SWITCHES = (
    "followRedirects skipSoapAction enableMtom forceMtom inlineResponseAttachments "
    "expandMtomAttachments disableMultiparts encodeAttachments enableInlineFiles "
    "removeEmptyContent entitizeProperties prettyPrint stripWhitespaces"
)


def head(name, **keys):
    return {"id": f"id-{name}", "name": name, "order": 0, **keys}


def blanks(keys, blank):
    return dict.fromkeys(keys.split(), blank)


def envelope(body):
    return f'<s:Envelope xmlns:s="{SOAP}"><s:Body>{body}</s:Body></s:Envelope>'


class Desktop:
    """Writes a project's files, and serves both its SOAP interface and its REST API."""

    def __init__(self, cli, serve):
        self.cli = cli
        self.seen = []
        self.url = serve.function(self._answer)
        self.project()

    def write(self, path, document):
        self.cli.write({path: json.dumps(document, indent=2, sort_keys=True)})

    def project(self, **keys):
        settings = {"cacheDefinitions": True, "defaultTimeoutMs": 60000}
        usual = {"formatVersion": 11, "id": "p", "name": "P", "properties": {}}
        self.write("wirebench.yaml", {**usual, "settings": settings, **keys})

    def interface(self, slug="GetFine", request=(), properties=(), **keys):
        usual = {
            "kind": "soap",
            "definitionUrl": "fines.wsdl",
            "cacheDefinition": True,
            "endpoints": [
                {"id": "e", "name": "E", "url": f"{self.url}/soap", "authMode": "override"}
            ],
            "wsa": {"enabled": False},
            "operations": [
                {
                    "name": "GetFine",
                    "bindingName": "{urn:library:fines}FinesSoap",
                    "slug": slug,
                    "order": 0,
                }
            ],
        }
        self.write("interfaces/fines/interface.yaml", head("Fines", **usual | keys))
        for file in DEFINITION.iterdir():
            self.cli.write({f"interfaces/fines/definition/{file.name}": file.read_bytes()})
        own = {
            "kind": "soap",
            "soapVersion": "1.1",
            "headers": [],
            "attachments": [],
            "properties": {"encoding": "UTF-8", **blanks(SWITCHES, False), **dict(properties)},
        }
        stem = f"interfaces/fines/operations/{slug}/first"
        self.write(f"{stem}.request.yaml", head("Request 1", **own | dict(request)))
        asked = '<GetFine xmlns="urn:library:fines"><member>7</member></GetFine>'
        self.cli.write({f"{stem}.xml": envelope(asked)})

    def api(self, **keys):
        self.write("apis/shop/api.yaml", head("Shop", kind="rest", baseUrl=self.url, **keys))

    def request(self, path, **keys):
        name = path.rpartition("/")[2]
        usual = {"kind": "rest", "method": "GET", "url": f"/{name}", "assertions": OK}
        self.write(f"apis/shop/requests/{path}.request.yaml", head(name, **usual | keys))

    def outcomes(self, *arguments):
        """Each request's error code or outcome, from a run that warns of and changes nothing."""
        before = contents(self.cli.project)
        ran = self.cli("run", ".", *arguments, "--json")
        assert ran.err == ""
        assert contents(self.cli.project) == before
        rows = ran.json["requests"]
        return {row["path"]: row.get("error", {}).get("code", row["outcome"]) for row in rows}

    def _answer(self, request):
        request.get_data()
        self.seen.append(request)
        if request.path == "/soap":
            return Response(envelope(FINE), mimetype="text/xml")
        return reply({"id": 7, "access_token": "issued-to-the-test"})


@pytest.fixture
def desktop(cli, serve, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_VAULT_7", "kept-in-the-vault")
    return Desktop(cli, serve)


@pytest.mark.parametrize("version", [1, 5, 10])
def test_an_old_project_has_only_the_keys_of_its_day(desktop, version):
    desktop.project(formatVersion=version)
    desktop.interface()
    assert desktop.outcomes() == {"Fines/GetFine/Request 1": "passed"}


@pytest.mark.parametrize("blank", [None, ""])
def test_an_optional_key_that_is_blank_is_as_if_left_out(desktop, blank):
    desktop.project(**blanks("description disabled activeEnvironmentId writtenBy", blank))
    desktop.write(
        "environments/ci.yaml",
        head("CI", endpoints={}, properties={}, **blanks("disabled color protected", blank)),
    )
    addressing = "version mustUnderstand action to messageId replyTo from faultTo addDefaultTo"
    desktop.interface(
        request={
            **blanks("description soapAction endpointId endpointUrl auth assertions", blank),
            **blanks("wssOutgoingRef wssIncomingRef orphaned scripts", blank),
            "wsa": {"enabled": False, **blanks(addressing, blank)},
        },
        properties=blanks(
            "timeoutMs bindAddress dumpFile maxSizeBytes wssPasswordType wssTimeToLive "
            "sslKeystoreRef",
            blank,
        ),
        **blanks("targetNamespace defaultEndpointId auth scripts", blank),
    )
    login = {"type": "basic", "username": "ada", "passwordRef": "vault-7"}
    desktop.api(
        auth=login | blanks("passwordEnv domain workstation preemptive", blank),
        **blanks("description servers definition graphqlSchema scripts", blank),
    )
    desktop.request(
        "a",
        method="POST",
        body={"kind": "raw", "language": "json", "file": "a.body.json", "contentType": blank},
        settings=blanks("timeoutMs followRedirects encodeUrl sslKeystoreRef omitHeaders", blank),
        assertions=[{**OK[0], "name": blank}],
        **blanks("auth pathParams query headers contract examples scripts", blank),
    )
    desktop.cli.write({"apis/shop/requests/a.body.json": ""})
    golden = {"body": '{"id": 7}', "savedAt": "", "ignore": ["access_token"], "contentType": blank}
    desktop.write("apis/shop/requests/a.golden.yaml", golden)
    assert desktop.outcomes("-e", "CI", "--baseline") == {
        "Fines/GetFine/Request 1": "passed",
        "Shop/a": "passed",
    }
    sent = desktop.seen[-1]
    assert (sent.content_type, sent.authorization.username) == ("application/json", "ada")
    assert desktop.cli.json("snapshot", "show", "a")["contentType"] == ""


def test_an_operation_is_known_by_its_name_whatever_its_folder_is_called(desktop, cli):
    desktop.interface(slug="get-fine", request={"assertions": [{"type": "schema"}]})
    assert desktop.outcomes() == {"Fines/GetFine/Request 1": "passed"}
    assert cli.json("operations")["operations"][0]["items"] == ["Fines/GetFine/Request 1"]
    called = cli.json("call", "Fines/GetFine", "--args", {"member": "7"})
    saved = cli.json("save", called["historyId"], "--name", "Seven")
    assert saved["file"] == "interfaces/fines/operations/get-fine/Seven.request.yaml"


def test_nothing_is_saved_where_it_would_not_be_loaded(desktop, cli):
    desktop.interface(operations=[])
    called = cli.json("call", "Fines/GetFine", "--args", {"member": "7"})
    before = contents(cli.project)
    assert cli("save", called["historyId"], "--name", "Seven").error_code == "cannot-save"
    assert contents(cli.project) == before


def test_only_the_examples_of_a_request_are_not_a_folder(desktop):
    desktop.api()
    for path in ("a", "a.examples/stray", "v1.examples/b"):
        desktop.request(path)
    assert list(desktop.outcomes()) == ["Shop/a", "Shop/v1.examples/b"]


@pytest.mark.parametrize(
    ("scripts", "outcome"),
    [
        ({}, "passed"),
        ({"enabled": True, "secrets": []}, "passed"),
        ({"enabled": False, "pre": "a.pre.ts"}, "passed"),
        ({"enabled": True, "pre": "a.pre.ts"}, "script-file-missing"),
    ],
)
def test_only_a_script_that_would_run_errors_its_request(desktop, scripts, outcome):
    desktop.api()
    desktop.request("a", scripts=scripts)
    desktop.request("b")
    assert desktop.outcomes() == {"Shop/a": outcome, "Shop/b": "passed"}


def test_a_callback_assertion_errors_with_its_code(desktop, cli):
    desktop.api()
    desktop.request("a", assertions=[{"type": "callback", "catchUrl": "hook", "expect": []}])
    ran = cli("run", ".")
    assert (ran.code, "unsupported-feature: Callback" in ran.out) == (3, True)


def test_each_auth_loads_and_only_those_that_we_lack_error(desktop):
    oauth2 = {"type": "oauth2", "tokenUrl": f"{desktop.url}/token", "clientId": "ci", "scopes": []}
    oauth2 |= {"clientAuth": "basic", "pkce": True, "refreshTokenRef": "of-the-desktop"}
    auths = {
        "none": {"type": "none", "username": "", "preemptive": False},
        "bearer": {"type": "bearer", "tokenRef": "vault-7", "scheme": "Token"},
        "key": {"type": "api-key", "name": "k", "in": "query", "valueRef": "vault-7"},
        "jwt": {"type": "jwt", "algorithm": "HS256", "secretRef": "vault-7", "claims": "{}"},
        "client": oauth2 | {"grant": "client-credentials", "clientSecretRef": "vault-7"},
        "browser": oauth2 | {"grant": "authorization-code", "authorizationUrl": desktop.url},
        "kerberos": {"type": "kerberos", "spn": "HTTP/shop", "passwordRef": "vault-7"},
        "aws": {"type": "aws-sigv4", "region": "eu", "service": "s3", "placement": "header"},
    }
    desktop.api()
    for name, auth in auths.items():
        desktop.request(name, auth=auth)
    assert {path: code for path, code in desktop.outcomes().items() if code != "passed"} == {
        "Shop/browser": "login-required",
        "Shop/kerberos": "kerberos-explicit-credentials-unsupported",
        "Shop/aws": "secret-missing",
    }
    listed = desktop.cli.json("secrets", "list", ".", "Shop/client")["secrets"]
    assert [each["name"] for each in listed] == ["vault-7"]


def test_a_security_entry_that_we_lack_errors_only_the_requests_that_use_it(desktop):
    other = {"kind": "kerberos-token", "signatureAlgorithm": "rsa-sha384", "parts": {}}
    stamp = {"kind": "timestamp", "timeToLiveSeconds": 60, "millisecondPrecision": True}
    for name, entry in (("other", other), ("stamp", stamp)):
        desktop.write(f"wss/outgoing/{name}.yaml", {"id": name, "name": name, "entries": [entry]})
    for name, outcome in (("stamp", "passed"), ("other", "unsupported-feature")):
        desktop.interface(request={"wssOutgoingRef": name})
        assert desktop.outcomes() == {"Fines/GetFine/Request 1": outcome}


def test_a_container_of_an_unknown_kind_errors_only_its_own_requests(desktop):
    desktop.api()
    desktop.request("a")
    desktop.write("apis/tools/api.yaml", head("Tools", kind="mcp", transport={"type": "stdio"}))
    desktop.write("apis/tools/requests/t.request.yaml", head("t", kind="mcp", tool="add"))
    assert desktop.outcomes() == {"Shop/a": "passed", "Tools/t": "unsupported-kind"}


def test_a_file_path_written_on_windows_is_found(desktop):
    desktop.project(settings={"resourceRoot": ".\\shared"})
    desktop.api()
    source = {"kind": "path", "path": "covers\\dune.bin"}
    desktop.request("a", method="PUT", body={"kind": "binary", "source": source})
    desktop.cli.write({"shared/covers/dune.bin": b"\x00\xff"})
    assert desktop.outcomes() == {"Shop/a": "passed"}
    assert desktop.seen[0].data == b"\x00\xff"


def test_the_secrets_of_grpc_and_websocket_requests_are_listed(desktop, cli):
    def row(name):
        return [{"name": "x-key", "value": f"${{secret:{name}}}"}]

    bearer = {"type": "bearer", "tokenRef": "vault-7"}
    definition = {"kind": "reflection", "source": "", "reflectionVersion": "v1alpha", "roots": []}
    grpc = {"kind": "grpc", "target": "${secret:host}:1", "tls": True, "metadata": row("all")}
    desktop.write("apis/g/api.yaml", head("G", auth=bearer, definition=definition, **grpc))
    call = {"kind": "grpc", "service": "a.B", "method": "C", "methodKind": "server-streaming"}
    desktop.write(
        "apis/g/requests/c.request.yaml",
        head("c", message="c.body.json", metadata=row("one"), **call),
    )
    channel = {"kind": "websocket", "url": "", "contract": {"channel": "chat"}}
    message = {"id": "m", "name": "Hi", "file": "w.msg-hi.json", "format": "text"}
    desktop.write("apis/w/api.yaml", head("W", kind="websocket", url="", headers=row("shake")))
    desktop.write(
        "apis/w/requests/w.request.yaml",
        head("w", query=row("asked"), messages=[message], subprotocols=["v1"], **channel),
    )
    cli.write({"apis/g/requests/c.body.json": '{"a": "${secret:sent}"}'})
    cli.write({"apis/w/requests/w.msg-hi.json": '"${secret:said}"'})
    ran = cli("secrets", "list", ".", "--json")
    assert (ran.code, ran.err) == (3, "")
    assert {each["name"]: each["usedBy"] for each in ran.json["secrets"]} == {
        **{name: ["G/c"] for name in ("vault-7", "host", "all", "one", "sent")},
        **{name: ["W/w"] for name in ("shake", "asked", "said")},
    }
