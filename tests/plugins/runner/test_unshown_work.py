"""A run masks and prints no more than its outputs show, and what they show is still masked."""

import subprocess
import threading

import pytest

from tests.support.cli import COMMAND
from tests.support.suites import reply
from wirebench_core.redaction import Masker

TOKEN = "tk-8f3a91c07be2"
NAMING_THE_TOKEN = [{"type": "status", "equals": 200, "name": f"issues {TOKEN}"}]


def test_a_log_and_junit_mask_only_a_failure_and_what_issues_a_token(shop, project, monkeypatch):
    masked, response = [], Masker.response

    def counted(self, message, *more, **options):
        masked.append(message.json["of"])
        return response(self, message, *more, **options)

    monkeypatch.setattr(Masker, "response", counted)
    shop.script("/plain", reply({"of": "plain"}))
    shop.request("plain", assertions=NAMING_THE_TOKEN)
    for name, status in (("good", 200), ("bad", 500)):
        shop.script(f"/{name}", reply({"of": name, "accessToken": TOKEN}, status))
        shop.request(name, assertions=NAMING_THE_TOKEN)
    ran = shop.run("--reporter", f"junit={project / 'report.xml'}")
    report = (project / "report.xml").read_text()
    assert (ran.code, masked) == (1, ["good", "bad"])
    assert "issues <redacted>" in ran.out
    assert "accessToken" in report
    assert TOKEN not in ran.out + report


@pytest.mark.parametrize(
    "flags", [["-v"], ["--json"], ["--reporter", "json=out"], ["--reporter", "html=out"]]
)
def test_an_output_that_names_passed_checks_has_their_masked_labels(shop, project, flags):
    shop.script("/a", reply({"accessToken": TOKEN}))
    shop.request("a", assertions=NAMING_THE_TOKEN)
    file = project / "out"
    ran = shop.run(*(flag.replace("=out", f"={file}") for flag in flags))
    shown = file.read_text() if file.exists() else ran.out
    assert ("issues " in shown, TOKEN in shown) == (True, False)


def test_a_log_gets_a_line_while_the_next_request_hangs(shop, project, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    released = threading.Event()
    shop.script("/b", lambda request: reply({}, 200 if released.wait(20) else 504))
    shop.request("a")
    shop.request("b")
    with subprocess.Popen([*COMMAND, "run", project], stdout=subprocess.PIPE, text=True) as run:
        first = run.stdout.readline()
        released.set()
        run.stdout.read()
    assert (first.split()[:2], run.returncode) == (["PASS", "Shop/a"], 0)
