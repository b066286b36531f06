"""The command itself: what it prints, its ports, and `--inspect`."""

import asyncio
from types import SimpleNamespace

import pytest
import requests

from tests.support.mocks import in_a_process, in_this_process
from tests.support.servers import free_port
from wirebench_core.errors import WirebenchError
from wirebench_core.model.mocking import Inspector
from wirebench_core.plugins import Plugins
from wirebench_core.toolbox import jsontext


def test_it_prints_each_address_then_a_redacted_line_for_each_request(project, library, stock):
    with in_a_process(project, "--port", "0") as process:
        first, second = (process.stdout.readline().split() for _ in range(2))
        assert (first[:2], second[:2]) == (["listening", "Library"], ["listening", "Stock"])
        requests.get(f"{first[2]}/loans/7?api_key=planted-key")
        requests.post(f"{first[2]}/loans", json={"title": "", "days": 0, "password": "planted"})
        served, refused = (process.stdout.readline() for _ in range(2))
    assert served.startswith("Library GET /loans/7?api_key=<redacted> 200 ")
    assert served.endswith("getLoan: contract\n")
    assert "/body/days" in refused
    assert "planted" not in refused


def test_quiet_prints_only_the_named_mock(project, library, stock):
    with in_a_process(project, "Stock", "-q") as process:
        _, name, url = process.stdout.readline().split()
        assert requests.get(f"{url}?wsdl").ok
        process.kill()
        assert (name, process.stdout.read()) == ("Stock", "")


def test_mocks_that_share_a_port_get_a_path_each(project, library, stock):
    port = free_port()
    base = f"http://127.0.0.1:{port}"
    with in_this_process(project, port=port) as urls:
        assert urls == {"Library": f"{base}/Library", "Stock": f"{base}/Stock"}
        assert requests.get(f"{base}/Library/loans/1").ok
        assert f'location="{base}/Stock"' in requests.get(f"{base}/Stock?wsdl").text
        assert requests.get(f"{base}/loans/1").json()["code"] == "mock-not-found"


def test_refusals_name_the_cause(cli, library, serve):
    taken = serve.silent().rpartition(":")[2]
    assert cli("mock", ".", "--port", taken).error_code == "port-unavailable"
    assert "Did you mean 'Library'" in cli("mock", ".", "Libary").err
    assert cli("--no-plugin", "nwire", "mock", "--inspect").error_code == "unsupported-feature"
    assert cli("--no-plugin", "rest", "mock").error_code == "mock-not-found"


@pytest.fixture
def inspector(monkeypatch):
    """Stands where the plugin that serves the surface would, and keeps what it is told."""
    told = SimpleNamespace(observations=[])

    def inspect(self, app, server):
        told.server = server
        return Inspector(app=app, path="/_inspect", observe=told.observations.append)

    monkeypatch.setattr(Plugins, "inspect", inspect)
    return told


def test_an_inspector_sees_what_was_sent_but_no_credential(library, inspector, start):
    url = start(inspect=True)
    body = {"title": "Emma", "days": 3, "password": "planted"}
    requests.post(f"{url}/loans", json=body, headers={"Authorization": "Bearer planted-token"})
    requests.get(f"{url}/nowhere")
    refused, lost = inspector.observations
    assert (refused.action, refused.status, lost.action) == ("Library/POST /loans", 400, None)
    assert refused.request.body == body | {"password": "<redacted>"}
    assert refused.problems[0].startswith("/body/password")
    assert "planted" not in jsontext.dump(refused)


def test_an_inspector_can_dispatch_each_protocols_actions(library, stock, inspector, start):
    def dispatch(action, arguments):
        return asyncio.run(inspector.server.dispatch(action, arguments))

    start(inspect=True, names=("Library",))
    actions = {action.name: action for action in inspector.server.actions()}
    assert actions["Library/POST /loans"].input["required"] == ["body"]
    assert dispatch("Library/GET /loans/{no}", {"path": {"no": 7}}).response.body["days"] == 14
    assert dispatch("Library/POST /loans", {"body": {"title": "", "days": 1}}).status == 201
    with pytest.raises(WirebenchError, match="/path/no"):
        dispatch("Library/GET /loans/{no}", {"path": {"no": "seven"}})
    start(inspect=True, names=("Stock",))
    assert "price" in dispatch("Stock/Quote", {"symbol": "ACME"}).response.body


def test_origin_lets_in_another_page_and_its_name(library, start):
    url = start(origin=("HTTP://App.test:3000/",)) + "/loans/1"
    allowed = requests.get(url, headers={"Origin": "http://app.test:3000", "Host": "app.test:80"})
    assert allowed.headers["Access-Control-Allow-Origin"] == "http://app.test:3000"
    for headers in ({"Origin": "http://app.test:3001"}, {"Host": "other.test"}):
        assert requests.get(url, headers=headers).status_code == 403


def test_off_loopback_it_warns_and_takes_any_name(cli, library, start, monkeypatch, capsys):
    monkeypatch.setenv("WIREBENCH_MOCK_HOST", "0.0.0.0")
    url = start() + "/loans/1"
    assert "Listening on 0.0.0.0" in capsys.readouterr().err
    assert requests.get(url, headers={"Host": "mock:8080"}).ok
    assert requests.get(url, headers={"Origin": "http://other.test"}).status_code == 403
    assert "loopback" in cli("mock", "--inspect").err.splitlines()[-1]
    assert cli("mock", "--origin", "app.test").code == 2
