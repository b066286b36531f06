"""Each stock login of Django REST framework: a JWT, a token, and a session with CSRF."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from wirebench_core.workbench import Workbench

pytestmark = pytest.mark.system

SITE = Path(__file__).parents[2] / "support/members.py"
FIELDS = "{name: username, value: ada}, {name: password, value: '${secret:site_password}'}"
CSRF = "{name: csrfmiddlewaretoken, value: '${#Sequence#csrf}'}"
SIGN_IN = """
steps:
- request: Site/Form
  transfers:
  - {name: csrf, from: body, language: html, expression: "//*[@name='csrfmiddlewaretoken']/@value"}
- request: Site/Submit
  transfers: [{name: session, from: cookie, cookie: sessionid}]
"""


def form(url, fields):
    return f"method: POST\nurl: {url}\nbody: {{kind: form, fields: [{fields}]}}"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    file = tmp_path_factory.mktemp("site") / "members.sqlite3"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([sys.executable, SITE, file], **pipes) as server:
        try:
            url = server.stdout.readline().strip()
            with closing(sqlite3.connect(file, isolation_level=None)) as database:
                yield url, database
        finally:
            server.terminate()


@pytest.mark.parametrize(
    "login",
    [
        "request: Site/Jwt, token: $.access",
        "request: Site/Token, token: $.token, scheme: Token",
        "sequence: Sign in",
    ],
)
def test_a_write_is_logged_in_also_after_the_site_forgets(cli, site, monkeypatch, login):
    url, database = site
    monkeypatch.setenv("WIREBENCH_SECRET_SITE_PASSWORD", "open sesame")
    cli.write(
        {
            "wirebench.yaml": "name: Members",
            "apis/Site/api.yaml": f"baseUrl: {url}\nauth: {{type: login, {login}}}",
            "apis/Site/requests/Jwt.request.yaml": form("/jwt/", FIELDS),
            "apis/Site/requests/Token.request.yaml": form("/token/", FIELDS),
            "apis/Site/requests/Form.request.yaml": "url: /auth/login/",
            "apis/Site/requests/Submit.request.yaml": form("/auth/login/", f"{FIELDS}, {CSRF}"),
            "apis/Site/requests/Me.request.yaml": "method: POST\nurl: /me/",
            "sequences/Sign in.sequence.yaml": SIGN_IN,
        }
    )
    with Workbench(cli.project) as bench:
        assert bench.send("Site/Me")["status"] == 200
        database.executescript("DELETE FROM django_session; DELETE FROM authtoken_token")
        assert bench.send("Site/Me")["status"] == 200
    monkeypatch.setenv("WIREBENCH_SECRET_SITE_PASSWORD", "a wrong one")
    ran = cli("send", "Site/Me")
    assert (ran.code, ran.error_code) == (3, "login-failed")
