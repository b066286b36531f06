"""A smoke test in Firefox, over WebDriver BiDi: Playwright drives only its own build."""

import json
import re
import shutil
import subprocess

import pytest
from websockets.sync.client import connect

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")

pytestmark = [pytest.mark.system, pytest.mark.skipif(not FIREFOX, reason="It needs Firefox.")]

EDIT_AND_SEND = """(async () => {
  async function shown(selector) {
    for (let tries = 0; tries < 600 && !document.querySelector(selector); tries += 1) {
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
    return document.querySelector(selector);
  }
  (await shown("[data-row='Api/new/Create']")).click();
  const editor = await shown(".editor");
  editor.value = "[1]";
  editor.dispatchEvent(new Event("input"));
  (await shown("[data-key=send]")).click();
  return (await shown(".summary .pill")).textContent;
})()"""


def perform(socket, method, **params):
    socket.send(json.dumps({"id": 1, "method": method, "params": params}))
    return json.loads(socket.recv(60))["result"]


def test_a_request_is_edited_and_sent(served, service, tmp_path):
    (profile := tmp_path / "profile").mkdir()
    command = [FIREFOX, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(it[0] for line in process.stderr if (it := re.search(r"ws://\S+", line)))
            with connect(f"{address}/session", proxy=None) as socket:
                perform(socket, "session.new", capabilities={})
                tab = perform(socket, "browsingContext.create", type="tab")
                url = f"{served.url}/#token={served.token}"
                perform(socket, "browsingContext.navigate", **tab, url=url, wait="complete")
                script = {"expression": EDIT_AND_SEND, "target": tab, "awaitPromise": True}
                outcome = perform(socket, "script.evaluate", **script)
        finally:
            process.terminate()
    assert outcome.get("result") == {"type": "string", "value": "200 OK"}, outcome
    assert service.received == ["[1]"]
