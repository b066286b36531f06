"""A SoapUI project for a spyne service: green when that works, and red when it is broken."""

import base64
import io
import zipfile
from types import SimpleNamespace

import pytest
import requests

from tests.support.mocks import envelope, in_this_process
from tests.support.soapui import (
    case,
    check,
    element,
    fields,
    project,
    properties,
    step,
    suite,
    transfer,
)

spyne = pytest.importorskip("spyne")

PASSWORD = "w1nter-Kx93-plum"
NS = "declare namespace d='urn:desk';\n"
SOUND = check("SOAP Response"), check("Schema Compliance"), check("SOAP Fault Assertion")


@pytest.fixture
def desk(serve):
    from spyne.protocol.soap import Soap11
    from spyne.server.wsgi import WsgiApplication

    state = SimpleNamespace(broken="", polls=0, seen=[])

    class Desk(spyne.ServiceBase):
        @spyne.rpc(spyne.Unicode, spyne.Unicode, _returns=spyne.Unicode)
        def enter(ctx, user, password):  # noqa: N805
            if password != PASSWORD and state.broken != "lets anyone in":
                raise spyne.Fault("Client.Denied", "Not you")
            return f"desk<{user}>"

        @spyne.rpc(spyne.Unicode, _returns=spyne.Unicode)
        def ask(ctx, visit):  # noqa: N805
            state.seen.append(ctx.in_document)
            if visit != "desk<ada>" or state.broken == "faults":
                raise spyne.Fault("Server.Lost", "No such visit")
            state.polls += 1
            return (
                "BUSY" if state.polls < 3 else "Closed" if state.broken == "text" else "Open till 5"
            )

        @spyne.rpc(spyne.ByteArray, _returns=spyne.Integer)
        def weigh(ctx, scan):  # noqa: N805
            return len(b"".join(scan)) + (state.broken == "sum")

    application = spyne.Application([Desk], "urn:desk", in_protocol=Soap11(), out_protocol=Soap11())
    state.url = serve.wsgi(WsgiApplication(application))
    state.wsdl = requests.get(f"{state.url}/?wsdl", timeout=5).text
    return state


def interface(desk):
    # Nothing is at this address, so the WSDL can only come from the cache.
    part = element("part", fields(url="file:/C:/old work/desk.wsdl", content=desk.wsdl))
    operations = (element("operation", name=n, action=n) for n in ("enter", "ask", "weigh"))
    cache = element("definitionCache", part, rootPart="file:/C:/old work/desk.wsdl")
    return element(
        "interface", cache, *operations, name="Desk", bindingName="{urn:desk}Application"
    )


def call(name, operation, inner, *content, **attributes):
    body = envelope(f'<d:{operation} xmlns:d="urn:desk">{inner}</d:{operation}>')
    texts = fields(endpoint="${#Project#address}", request=body)
    request = element("request", texts, *content, **attributes)
    return step("request", name, fields(interface="Desk", operation=operation), request)


def zipped(content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("scan", content)
    return base64.b64encode(packed.getvalue()).decode()


def whole_project(desk):
    user = "<d:user>${#TestCase#User}</d:user><d:password>%s</d:password>"
    poll = fields(expression=NS + "//d:askResult = 'BUSY'", targetStep="Poll")
    token = element("entry", type="Username", username="ada", password=PASSWORD)
    scan = fields(name="scan", contentId="scan", type="XOP", data=zipped(b"12345"))
    reply = '<tns:askResponse xmlns:tns="urn:desk"><tns:askResult>Open*</tns:askResult>'
    reply += "</tns:askResponse>"
    return project(
        interface(desk),
        suite(
            case(
                "Enter",
                call("Enter", "enter", user % "${#Project#word}", *SOUND),
                transfer("Enter", "Response", NS + "//d:enterResult", "#TestSuite#", "visit"),
                transfer("#TestSuite#", "visit", "", "Poll", "Request", NS + "//d:visit"),
                call("Poll", "ask", "<d:visit>stale</d:visit>", *SOUND),
                step("delay", "Pause", fields(delay=1)),
                step("goto", "Again", element("condition", poll)),
                call(
                    "Expanded",
                    "ask",
                    "<d:visit>${Enter#Response#//*:enterResult}</d:visit>",
                    *SOUND,
                ),
                properties(user="ada"),
            ),
            case(
                "Ask",
                call(
                    "Ask",
                    "ask",
                    "<d:visit>${#TestSuite#visit}</d:visit>",
                    check(
                        "XPath Match",
                        path=NS + "//d:askResult",
                        content="Open * 5",
                        allowWildcards="true",
                    ),
                    check(
                        "XPath Match", path="//*:askResponse", content=reply, allowWildcards="true"
                    ),
                    check("Simple Contains", token="OPEN", ignoreCase="true"),
                    check("Response SLA Assertion", SLA=5000),
                    outgoingWss="Token",
                ),
            ),
            case(
                "Refuse",
                call("Wrong", "enter", user % "?", check("Not SOAP Fault Assertion")),
                call("Unchecked", "enter", user % "?"),
                properties(user="eve"),
            ),
            case(
                "Weigh",
                call(
                    "Weigh",
                    "weigh",
                    "<d:scan>cid:scan</d:scan>",
                    element("attachment", scan),
                    check("XPath Match", path=NS + "//d:weighResult", content="5"),
                ),
            ),
            properties(visit="old"),
        ),
        properties(address=desk.url, word=PASSWORD),
        element("wssContainer", element("outgoing", fields(name="Token"), token)),
    )


@pytest.fixture
def imported(cli, desk, tmp_path, monkeypatch):
    (file := tmp_path / "desk-soapui-project.xml").write_text(whole_project(desk))
    ran = cli("import", file)
    assert (ran.code, "Not carried over" in ran.out) == (0, False), ran.out + ran.err
    (variable,) = [word for word in ran.out.split() if word.startswith("WIREBENCH_SECRET_")]
    monkeypatch.setenv(variable, PASSWORD)


@pytest.mark.usefixtures("imported")
def test_it_runs_green_and_holds_no_password(cli, desk):
    ran = cli("run", ".")
    assert (ran.code, "7 passed" in ran.out) == (0, True), ran.out + ran.err
    assert desk.polls == 5
    assert desk.seen[-1][0].findtext(".//{*}UsernameToken/{*}Password") == PASSWORD
    assert not [f for f in cli.project.rglob("*.*ml") if PASSWORD in f.read_text()]


@pytest.mark.usefixtures("imported")
@pytest.mark.parametrize("fault", ["lets anyone in", "faults", "text", "sum"])
def test_it_runs_red_when_the_service_is_broken(cli, desk, fault):
    desk.broken = fault
    ran = cli("run", ".", "sequences")
    assert ran.code == 1, ran.out + ran.err


def test_a_mock_answers_by_its_dispatch(cli, desk, tmp_path):
    def response(name, text):
        return element(
            "response", fields(responseContent=envelope(f"<said>{text}</said>")), name=name
        )

    dispatch = fields(defaultResponse="Other", dispatchStyle="XPATH", dispatchPath=NS + "//d:visit")
    echo = response("Other", "no ${#MockResponse#Request#//*:visit} at ${#Project#town}")
    operation = element(
        "mockOperation", dispatch, echo, response("ada", "yes"), interface="Desk", operation="ask"
    )
    service = element("mockService", operation, name="Fake", path="/fake")
    (file := tmp_path / "p.xml").write_text(
        project(interface(desk), service, properties(town="Ely"))
    )
    cli.json("import", file)
    with in_this_process(cli.project) as urls:
        for visit, said in (("ada", "yes"), ("bob", "no bob at Ely")):
            body = envelope(f'<ask xmlns="urn:desk"><visit>{visit}</visit></ask>')
            answer = requests.post(
                urls["Fake"], body, headers={"Content-Type": "text/xml"}, timeout=5
            )
            assert f"<said>{said}</said>" in answer.text
