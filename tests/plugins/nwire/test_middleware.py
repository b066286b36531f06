import subprocess
import sys

import pytest
import requests
from fastapi import FastAPI
from starlette.applications import Starlette
from starlette.endpoints import HTTPEndpoint
from starlette.responses import JSONResponse
from starlette.routing import Mount, Route
from starlette.testclient import TestClient

from tests.plugins.nwire.blog import blog
from wirebench_nwire.asgi import NwireMiddleware, current_envelope, emit


def dispatch(url, action, given):
    reply = requests.post(f"{url}/_nwire/dispatch", json={"action": action, "input": given})
    assert reply.status_code == 200, reply.text
    return reply.json()


def read(url, path):
    return requests.get(f"{url}/_nwire/{path}").json()


@pytest.mark.parametrize(
    ("action", "given", "result"),
    [
        (
            "read",
            {"slug": "é ?#%41", "tag": ["a&b", "c"], "draft": True, "theme": 'x; y="z"'},
            {
                "slug": "é ?#%41",
                "tag": ["a&b", "c"],
                "draft": True,
                "theme": 'x; y="z"',
                "echo": "",
            },
        ),
        ("rename", {"id": 7, "body": {"id": "new"}}, [7, "new"]),
        ("add", {"body": [0.1, 0.2]}, "0.3"),
        ("subscribe", {"email": "a+b@example.test"}, "a+b@example.test"),
        ("endless", {}, "<a reply of over 16 MiB>"),
    ],
)
def test_an_input_reaches_its_places_unchanged(shared_blog, action, given, result):
    assert dispatch(shared_blog, action, given)["result"] == result


def test_a_starlette_app_has_its_routes_and_mounts_as_actions(serve):
    async def find(request):
        return JSONResponse([request.path_params, dict(request.query_params)])

    class Notes(HTTPEndpoint):
        async def get(self, request):
            return JSONResponse([])

        async def post(self, request):
            return JSONResponse(await request.json())

    inner = FastAPI()

    @inner.get("/double")
    def double(number: int):
        return number * 2

    shop = Mount("/shops/{shop}", routes=[Route("/items/{id:int}", find)])
    app = Starlette(routes=[Route("/notes", Notes), shop, Mount("/maths", inner)])
    url = serve.asgi(NwireMiddleware(app, name="Plain"))

    actions = {each["name"]: each["input"] for each in read(url, "manifest")["actions"]}
    assert list(actions) == ["GET /notes", "POST /notes", "find", "double"]
    assert actions["double"]["required"] == ["number"]
    found = dispatch(url, "find", {"shop": "a", "id": 3, "q": "tea"})["result"]
    assert found == [{"shop": "a", "id": 3}, {"q": "tea"}]
    assert dispatch(url, "POST /notes", {"text": "hi"})["result"] == {"text": "hi"}
    assert dispatch(url, "double", {"number": 4})["result"] == 8


def test_an_app_under_a_mount_has_its_surface_there(serve):
    url = serve.asgi(Starlette(routes=[Mount("/blog", blog())])) + "/blog"
    assert dispatch(url, "latest", {})["result"] == "the latest"


def test_ordinary_requests_are_recorded_and_have_no_user(url):
    reply = requests.post(f"{url}/posts", json={"title": "Hi"})
    assert reply.json() == {"title": "Hi", "by": None, "tenant": None}
    assert requests.post(f"{url}/crash").status_code == 500
    assert requests.get(f"{url}/docs").status_code == 200
    records = read(url, "telemetry/recent")["records"]
    ends = {(each["kind"], each["action"], each["status"]) for each in records if "status" in each}
    assert ends == {("action.completed", "publish", 201), ("action.failed", "crash", 500)}


def test_the_buffers_hold_no_credential_of_a_request(inspect):
    url = inspect(blog(credential_names=["pin"]))
    requests.post(
        f"{url}/login?key=planted-key&pin=planted-pin",
        json={"name": "ada", "password": "planted-password"},
        headers={"Authorization": "Bearer planted-bearer", "Cookie": "sid=planted-cookie"},
    )
    requests.get(f"{url}/posts/planted-path")
    buffers = [read(url, "events/recent"), read(url, "telemetry/recent")]
    assert buffers[0]["events"][-1]["payload"]["note"] == "typed <redacted>"
    assert "planted" not in str(buffers)


@pytest.mark.parametrize(("padding", "shown"), [(100_000, "typed <red"), (2_000_000, "not shown")])
def test_a_credential_far_into_a_body_reaches_no_event(inspect, padding, shown):
    async def log_in(request):
        emit("user.seen", {"note": "typed " + (await request.json())["password"]})
        return JSONResponse({})

    app = Starlette(routes=[Route("/login", log_in, methods=["POST"])])
    url = inspect(NwireMiddleware(app, name="Plain"))
    login = {"padding": "x" * padding, "password": "planted-password"}
    requests.post(f"{url}/login", json=login)
    events = str(read(url, "events/recent"))
    assert shown in events
    assert "planted" not in events


def test_the_buffers_and_their_payloads_are_bounded(url):
    dispatch(url, "shout", {"times": 600, "size": 1})
    events = read(url, "events/recent?limit=9999")["events"]
    assert [each["payload"]["number"] for each in events] == list(range(100, 600))
    (large,) = dispatch(url, "shout", {"times": 1, "size": 100_000})["events"]
    assert (len(large["payload"]), large["truncated"]) == (64 * 1024, True)


def test_a_payload_that_is_not_json_does_not_break_the_app(shared_blog):
    reply = requests.post(f"{shared_blog}/_nwire/dispatch", json={"action": "odd"})
    assert '{"thing":"<object>","price":0.10000000000000000001}' in reply.text
    assert reply.json()["events"][1]["payload"] == "<dict that is not JSON>"


def test_without_the_middleware_emitting_does_nothing():
    emit("lost", {})
    assert current_envelope() is None


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Origin": "https://example.test"}, "origin-not-allowed"),
        ({"Origin": "null"}, "origin-not-allowed"),
        ({"Host": "example.test"}, "host-not-allowed"),
        ({"X-Forwarded-For": "127.0.0.1"}, "client-not-allowed"),
        ({"Via": "1.1 proxy"}, "client-not-allowed"),
    ],
)
def test_other_origins_and_proxies_are_refused(shared_blog, headers, code):
    body = {"action": "latest"}
    reply = requests.post(f"{shared_blog}/_nwire/dispatch", json=body, headers=headers)
    assert (reply.status_code, reply.json()["code"]) == (403, code)
    assert requests.get(f"{shared_blog}/posts/latest", headers=headers).status_code == 200


@pytest.mark.parametrize(("address", "status"), [("192.0.2.1", 403), ("::ffff:127.0.0.1", 200)])
def test_only_a_client_on_this_machine_is_served(address, status):
    """The client's address is only a field of the scope here; no socket is opened."""
    client = TestClient(blog(), "http://localhost:8000", client=(address, 1))
    assert client.get("/_nwire/manifest").status_code == status


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("POST", "dispatch", b"{", 400),
        ("POST", "dispatch", b'{"action": "latest", "user": "ada"}', 400),
        ("GET", "events/recent?limit=0", None, 400),
        ("GET", "dispatch", None, 404),
    ],
)
def test_a_wrong_request_gets_a_coded_error(shared_blog, method, path, body, status):
    reply = requests.request(method, f"{shared_blog}/_nwire/{path}", data=body)
    assert (reply.status_code, set(reply.json())) == (status, {"code", "message"})


def test_importing_it_leaves_the_rest_of_wirebench_unloaded():
    script = "import sys, wirebench_nwire.asgi; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    heavy = {"requests", "lxml", "mcp", "click", "fastapi", "uvicorn", "jsonschema_rs", "sqlite3"}
    assert not loaded & {*heavy, "wirebench_core.workbench"}
