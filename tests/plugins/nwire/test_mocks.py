import subprocess

import pytest
import requests

from tests.support.cli import COMMAND
from tests.support.mcp import embed

CONTRACT = """
    openapi: 3.0.3
    info: {title: Doors, version: "1"}
    paths:
      /open:
        post:
          requestBody:
            required: true
            content:
              application/json:
                schema: {type: object, required: [door], properties: {door: {type: integer}}}
          responses:
            "200":
              description: Opened
              content: {application/json: {example: {open: true}}}
"""


@pytest.fixture
def mock(cli, monkeypatch):
    cli.write({"doors.yaml": CONTRACT})
    assert cli("import", "doors.yaml").code == 0
    command = [*COMMAND, "mock", ".", "--inspect", "--port", "0", "-q"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().split()[-1]
            monkeypatch.setenv("NWIRE_INSPECT_URL", url)
            yield url
        finally:
            process.terminate()


def test_an_agent_sees_what_a_client_sent_to_a_mock_and_drives_it(cli, mock):
    requests.post(f"{mock}/open", json={"door": 3, "password": "planted"})
    requests.post(f"{mock}/open", json={})
    requests.get(f"{mock}/nowhere")
    with embed(cli.project, "--allow-send") as agent:
        seen = [each["payload"] for each in agent.call("recent_events")["events"]]
        (failed,) = agent.call("recent_telemetry", kind="action.failed")["records"]
        name = agent.call("list_actions")["actions"][0]["name"]
        given = {"body": {"door": 1}}
        done = agent.call("dispatch_action", action=name, input=given, user={"id": 7})
        wrong = agent.refusal("dispatch_action", action=name, input={"body": {"door": "x"}})
        unknown = agent.refusal("dispatch_action", action="close")

    assert [each["status"] for each in seen] == [200, 400, 404]
    assert seen[0]["request"]["body"] == {"door": 3, "password": "<redacted>"}
    assert (failed["action"], failed["code"]) == (name, "validation_failed")
    assert done["result"] == {"open": True}
    assert [each["envelope"]["userId"] for each in done["events"]] == ["7"]
    assert (wrong["code"], unknown["code"]) == ("validation_failed", "action_not_found")
    assert "door" in wrong["message"]
    page = requests.get(f"{mock}/_nwire/events/recent", headers={"Origin": "http://localhost:1"})
    assert page.status_code == 403
