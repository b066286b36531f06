"""`lending/` is a project in format 11, with every key that the desktop application writes.

Never edit it to make a test pass: every later version must open and run it as it is.
"""

import shutil
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import pytest
from werkzeug import Response

from tests.support.suites import contents, reply

SECRETS = {
    "LIBRARY_TOKEN": "token-of-the-library",
    "VAULT_7": "password-of-ada",
    "PARTNER_KEY": "key-of-the-partner",
    "CLERK": "password-of-the-clerk",
}
FOLDERS = ["Library/Health", "Library/Loans", "apis/Library/requests/staff", "Fines"]
TICKET = "ticket-8843-1200"


class Library:
    def __init__(self):
        self.fine = "4.50"
        self.polls = 0

    def __call__(self, request):
        path, auth = request.path.removeprefix("/v1"), request.authorization
        if path == "/health":
            return reply({}, 400 if auth else 200)
        if path == "/partner/covers":
            allowed = not auth and request.headers.get("X-Partner") == SECRETS["PARTNER_KEY"]
        elif path.startswith(("/staff/", "/fines")):
            allowed = auth and (auth.username, auth.password) == ("ada", SECRETS["VAULT_7"])
        else:
            allowed = auth and auth.token == SECRETS["LIBRARY_TOKEN"]
        if not allowed:
            return reply({}, 401)
        return self.fines(request) if path == "/fines" else self.rest(request, path)

    def rest(self, request, path):
        if path == "/loans" and request.method == "GET":
            assert request.query_string == b"sort=due&branch=S%C3%B8ndre%20gate&overdue"
            return reply({"branch": request.args["branch"], "total": 1, "more": False})
        if path == "/loans":
            headers = {"Location": "/v1/loans/42", "X-Ticket": TICKET, "Set-Cookie": "desk=3"}
            return reply({"no": 42, **request.json}, 201, headers.items())
        if path == "/loans/41":
            loan = {"no": 41, "title": "Dune", "fee": 2.5, "returnedAt": None}
            return reply({**loan, "meta": {"servedAt": _now()}})
        if path == "/receipts/42":
            assert (request.headers["X-Ticket"], request.cookies["desk"]) == (TICKET, "3")
            self.polls += 1
            return reply({}, 202 if self.polls < 3 else 200)
        files = {name: len(file.read()) for name, file in request.files.items()}
        return reply({"form": request.form.to_dict(), "files": files, "size": len(request.data)})

    def fines(self, request):
        assert request.headers["SOAPAction"] == '"urn:library:fines/GetFine"'
        sent = ElementTree.fromstring(request.data)
        if sent.findtext(".//{*}member") != "M-007":
            fault = "<faultcode>s:Client</faultcode><faultstring>No such member</faultstring>"
            return _envelope(f"<s:Fault>{fault}</s:Fault>", 500)
        assert sent.findtext(".//{*}Password") == SECRETS["CLERK"]
        return _envelope(
            f'<GetFineResponse xmlns="urn:library:fines"><amount>{self.fine}</amount>'
            f"<title>{escape(sent.findtext('.//{*}title'))}</title><asOf>{_now()}</asOf>"
            "</GetFineResponse>"
        )


def _now():
    return datetime.now(UTC).isoformat()


def _envelope(body, status=200):
    start = '<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/">'
    return Response(f"{start}<s:Body>{body}</s:Body></s:Envelope>", status, mimetype="text/xml")


@pytest.fixture
def library():
    return Library()


@pytest.fixture
def run(cli, project, serve, library, monkeypatch):
    shutil.copytree(Path(__file__).with_name("lending"), project, dirs_exist_ok=True)
    for name, value in SECRETS.items():
        monkeypatch.setenv(f"WIREBENCH_SECRET_{name}", value)
    base = f"base={serve.function(library)}"
    return lambda *more: cli("run", project, "-e", "Local", "--var", base, *more)


def test_it_runs_unchanged_and_stays_as_it_was(run, project, tmp_path):
    before = contents(project)
    ran = run(*FOLDERS, "--baseline", "--json")
    assert (ran.code, ran.err) == (0, ""), ran.out
    rows = ran.json["requests"]
    assert [(row["path"], row["protocol"], row["baseline"]["status"]) for row in rows] == [
        ("Library/Health", "rest", "missing"),
        ("Library/Loans/Search: overdue?", "rest", "missing"),
        ("Library/Loans/Borrow", "rest", "missing"),
        ("Library/Loans/Get loan", "rest", "matched"),
        ("Library/Staff/Post notice", "rest", "missing"),
        ("Library/Staff/covers/Upload cover", "rest", "missing"),
        ("Library/Staff/covers/Replace cover", "rest", "missing"),
        ("Fines/GetFine/Request 1", "soap", "matched"),
        ("Fines/GetFine/Unknown member", "soap", "missing"),
    ]
    assert contents(project) == before
    assert not (tmp_path / "_history").exists()


def test_its_sequence_runs(run):
    ran = run("--sequence", "Borrow and pay", "--json")
    assert (ran.code, ran.err) == (0, ""), ran.out
    rows = [row for row in ran.json["requests"] if not row.get("retried")]
    assert [row["outcome"] for row in rows] == ["passed"] * 3 + ["skipped"] * 2
    assert rows[0]["transfers"] == {"loan": "42", "ticket": "<redacted>", "desk": "<redacted>"}
    assert (rows[1]["attempts"], rows[2]["transfers"]) == (3, {"amount": "4.50"})


def test_its_golden_catches_a_change(run, library):
    library.fine = "5.00"
    ran = run("Fines/GetFine/Request 1", "--baseline", "--json")
    path = "/Envelope/Body/GetFineResponse/amount"
    assert ran.code == 1
    assert ran.json["requests"][0]["baseline"]["changes"] == [
        {"kind": "changed", "path": path, "expected": "4.50", "actual": "5.00"}
    ]


def test_it_runs_without_its_contracts_but_for_the_schema_checks(run, project):
    for folder in project.glob("*/*/definition"):
        shutil.rmtree(folder)
    rows = run(*FOLDERS, "--json").json["requests"]
    checks = [(each["type"], each["outcome"]) for row in rows for each in row["assertions"]]
    assert [each for each in checks if each[1] != "passed"] == [("schema", "errored")] * 2
    assert all("status" in row for row in rows)


def test_its_secrets_are_those_that_a_run_would_read(run, cli):
    def listed(environment, code):
        found = cli.json("secrets", "list", ".", "-e", environment, code=code)["secrets"]
        return {each["name"]: each["status"] for each in found}

    expected = dict.fromkeys(["LIBRARY_TOKEN", "vault-7", "partner-key", "clerk"], "set")
    assert listed("Local", 0) == expected
    assert listed("Production", 3) == {**expected, "live_branch": "missing"}
