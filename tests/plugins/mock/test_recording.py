"""`mock record` and `mock check`."""

import itertools
import json
import re
import sys
from contextlib import contextmanager

import pytest
import requests
import zeep

from tests.support.mocks import envelope, in_a_process, in_this_process
from wirebench_core.workbench import Workbench
from wirebench_mock.recorder import Recorder, listening
from wirebench_mock.verbs import RecordInput

BOOK = {"id": 1, "title": "Émile", "added": "2030-01-01T00:00:00Z", "pin": "planted-pin"}
GET = "mocks/m/operations/get"


@pytest.fixture
def target(serve):
    """A service under `/v1`, whose books are named after their paths."""

    def app(environ, respond):
        path = environ["PATH_INFO"]
        assert "HTTP_IF_NONE_MATCH" not in environ
        if path == "/v1/books/3":
            respond("302 Found", [("Location", "/elsewhere")])
            return [b""]
        if path == "/v1/books/4":
            respond("200 OK", [("Content-Type", "image/png")])
            return [b"\x89PNG\x00\xff"]
        headers = [("Content-Type", "application/json"), ("Set-Cookie", "sid=planted-cookie")]
        respond("200 OK", headers)
        return [json.dumps(BOOK | {"genre": path, "extra": "planted-Zx81kQ77"}).encode()]

    return serve.wsgi(app) + "/v1"


@contextmanager
def recording(project, **options):
    """Gives the proxy's URL, and a list that holds the result after the block."""
    arguments, results = RecordInput(quiet=True, **options), []
    with Workbench(project) as bench:
        recorder = Recorder(bench, arguments)
        with listening(bench, recorder, arguments) as url:
            yield url, results
        results.append(recorder.save())


def test_what_was_recorded_is_masked_and_served_in_turn(project, shelf, target, start):
    with recording(project, target=target, name="m") as (url, results):
        live = requests.get(f"{url}/books/1", headers={"If-None-Match": '"1"'})
        for path in ("books/1", "books/2", "books/3", "books/4", "nowhere"):
            signed = {"Authorization": "Bearer planted-Zx81kQ77"}
            requests.get(f"{url}/{path}", headers=signed, allow_redirects=False)
    assert live.json()["pin"] == "planted-pin"
    assert results[0].passed_over == {"duplicate": 1, "binary": 1, "no operation": 1}
    saved = "".join(path.read_text("utf-8") for path in project.glob("mocks/**/*.*"))
    assert ("planted" in saved, "Recorded 200 2" in saved, "Date" in saved) == (False, True, False)
    url = start()
    first, second, third = (requests.get(f"{url}/books/9", allow_redirects=False) for _ in "abc")
    assert (first.json()["title"], second.json()["genre"]) == ("Émile", "/v1/books/2")
    assert (third.status_code, third.headers["Location"]) == (302, "/elsewhere")


@pytest.fixture
def linking(serve):
    """Book 1 changes each time that it is read, 2 never, and there is no other."""
    reads = itertools.count(1)

    def app(environ, respond):
        number, root = environ["PATH_INFO"][-1], f"http://{environ['HTTP_HOST']}"
        title = {"1": f"read {next(reads)}", "2": "Two"}.get(number)
        headers = [("Content-Type", "application/json"), ("Location", f"{root}/books/2")]
        respond("200 OK" if title else "404 Not Found", headers)
        return [json.dumps({"title": title, "next": f"{root}/books", "other": f"{root}0"}).encode()]

    return serve.wsgi(app)


def test_a_recorded_request_gets_its_own_responses(project, shelf, linking, start):
    with recording(project, target=linking) as (url, _):
        for number in (1, 1, 2, 8, 9):
            requests.get(f"{url}/books/{number}")
    url = start()
    titles = [
        requests.get(f"{url}/books/{number}").json()["title"] for number in (9, 2, 1, 8, 1, 2)
    ]
    assert titles == [None, "Two", "read 1", None, "read 2", "Two"]


def test_recorded_links_lead_to_the_mock(project, shelf, linking, start):
    with recording(project, target=linking) as (url, _):
        requests.get(f"{url}/books/2")
    url = start()
    got = requests.get(f"{url}/books/2", headers={"Origin": "http://localhost:3000"})
    assert (got.headers["Location"], got.json()["next"]) == (f"{url}/books/2", f"{url}/books")
    assert got.json()["other"] == f"{linking}0"
    assert "location" in got.headers["Access-Control-Expose-Headers"].split(", ")


def test_a_credential_gets_no_fingerprint(project, shelf, linking):
    with recording(project, target=linking) as (url, _):
        requests.get(f"{url}/books/2?api_key=planted-Zx81kQ77")
        requests.post(f"{url}/books", json={"title": "T", "password": "planted-word"})
    saved = [path.read_text("utf-8") for path in project.glob("mocks/**/*.response.yaml")]
    assert sorted(len(re.findall(r"(?m)^- \W?[0-9a-f]{8}\W?$", text)) for text in saved) == [0, 1]


def test_a_second_recording_adds_to_the_first_or_replaces_it(cli, project, shelf, target):
    def recorded(*numbers, **options):
        with recording(project, target=target, **options) as (url, _):
            for number in numbers:
                requests.get(f"{url}/books/{number}")
        bodies = project.glob("mocks/*/operations/*/*.body.json")
        return sorted(json.loads(path.read_bytes())["genre"][-1] for path in bodies)

    assert recorded(1) == ["1"]
    assert recorded(1, 2) == ["1", "2"]
    assert recorded(5, 5, replace=True, no_dedupe=True) == ["5", "5"]
    assert cli.json("mock", "check")["mocks"][0]["checked"] == 2


def test_a_base_path_that_the_client_sends_is_not_doubled(project, library, target):
    with recording(project, target=target) as (url, _):
        asked = [requests.get(f"{url}{base}/loans/1").json()["genre"] for base in ("", "/v1")]
    assert asked == ["/v1/loans/1"] * 2


def test_a_target_that_is_down_gives_502_and_no_files(project, shelf, serve):
    with recording(project, target=serve.closed()) as (url, _):
        assert requests.get(f"{url}/books/1").status_code == 502
    assert not (project / "mocks").exists()


def test_a_soap_client_is_kept_on_the_proxy(cli, project, books):
    real = in_this_process(project)
    with real as urls, recording(project, target=urls["Books"]) as (url, _):
        zeep.Client(url + "?wsdl").service.getBook(42)
    with in_this_process(project) as urls:
        assert zeep.Client(urls["Books"] + "?wsdl").service.getBook(1).id == 42
    assert cli("mock", "check").code == 0


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_the_command_saves_when_it_is_told_to_end(project, shelf, target):
    with in_a_process("record", project, "m", "--target", target, "-q") as process:
        requests.get(process.stdout.readline().split()[-1] + "/books/1")
        process.terminate()
        assert (process.wait(), process.stdout.readlines()[-1]) == (0, "m: 1 saved.\n")


def test_check_names_each_stub_that_departs(cli, shelf):
    assert cli("mock", "check").error_code == "mock-not-found"
    values = "body: json\nvalues: {n: {from: path, name: bookId}}"
    rest = '"title": "a", "added": "{{n}}"}'
    cli.write(
        {
            "mocks/m/mock.yaml": "source: {container: Shelf}",
            "mocks/m/operations/old/operation.yaml": "operation: getMagazine",
            f"{GET}/operation.yaml": "operation: getBook",
            f"{GET}/fine.response.yaml": values,
            f"{GET}/fine.body.json": '{"id": {{n}}, ' + rest,
            f"{GET}/quoted.response.yaml": values,
            f"{GET}/quoted.body.json": '{"id": "{{n}}", ' + rest,
            f"{GET}/teapot.response.yaml": "status: 418",
            f"{GET}/text.response.yaml": "body: text",
            f"{GET}/text.body.txt": "Dune",
        }
    )
    (checked,) = cli.json("mock", "check", ".", "m", code=1)["mocks"]
    found = [(one.get("response"), one["code"]) for one in checked["findings"]]
    wrong = [("quoted", "type"), ("teapot", "status"), ("text", "media-type")]
    assert (checked["checked"], found) == (4, [*wrong, (None, "operation-not-found")])
    assert f"{GET}/quoted.response.yaml: /id: " in cli("mock", "check").out


def test_check_holds_an_envelope_against_its_status_too(cli, books):
    body = envelope(
        '<t:deleteBookResponse xmlns:t="urn:books"><return>7</return></t:deleteBookResponse>'
    )
    cli.write(
        {
            "mocks/m/mock.yaml": "source: {container: Books}",
            f"{GET}/operation.yaml": "operation: deleteBook",
            f"{GET}/a.response.yaml": "{body: xml, status: 500}",
            f"{GET}/a.body.xml": body,
        }
    )
    content, status = cli.json("mock", "check", code=1)["mocks"][0]["findings"]
    assert (content["path"].endswith("/return"), status["code"]) == (True, "status")
