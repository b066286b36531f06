import shutil
import threading
import uuid
from dataclasses import dataclass, field

import pytest
from werkzeug import Response

from tests.support.projects import request, typed_project
from wirebench_core.toolbox import loopback
from wirebench_core.workbench import Workbench
from wirebench_ui.application import application
from wirebench_ui.verbs import PAGE_GATES

QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--in-process-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@dataclass
class Service:
    """It gives one answer, which a test may change, and keeps the bodies that it got."""

    body: str | bytes = '{"id": 7, "price": 19.90, "at": "09:00"}'
    content_type: str = "application/json"
    headers: dict = field(default_factory=dict)
    status: int = 200
    gate: threading.Event | None = None
    """If set, an answer waits for it."""
    calls: list = field(default_factory=list)
    received: list = field(default_factory=list)
    url: str = ""

    def answer(self, incoming):
        self.received.append(incoming.get_data(as_text=True))
        self.calls.append((incoming.method, incoming.full_path, dict(incoming.headers)))
        if self.gate:
            self.gate.wait(30)
        return Response(self.body, self.status, self.headers, content_type=self.content_type)


@dataclass(frozen=True)
class Served:
    url: str
    token: str


@pytest.fixture
def service(cli, serve):
    service = Service()
    service.url = serve.function(service.answer)
    files = {
        **request("Get order", "url: /orders/7\nassertions: [{type: status, equals: 200}]"),
        **request("new/Create", "method: POST\nurl: /orders\nbody: {kind: raw, file: Create.json}"),
        "apis/Api/requests/new/Create.json": '{"sku": "tea"}',
    }
    typed_project(cli, service.url, files)
    return service


class Host:
    """One server for many tests, as stopping one is slow. Each test gives it an app."""

    vacant = app = loopback.Guard(None, token=loopback.new_token())
    url = ""

    async def __call__(self, scope, receive, send):
        await self.app(scope, receive, send)


@pytest.fixture(scope="module")
def host():
    host = Host()
    with loopback.running(host) as host.url:
        yield host


@pytest.fixture
def served(host, service, project):
    token = loopback.new_token()
    with Workbench(project, gates=PAGE_GATES, origin="ui") as bench:
        host.app = application(bench, token)
        yield Served(host.url, token)
        host.app = host.vacant


@pytest.fixture(scope="module")
def window(host):
    """One window for many tests, as a new one is slow."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "These tests need chromium on the PATH."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_CHROMIUM)
        context = browser.new_context(viewport={"width": 1400, "height": 850})
        context.set_default_timeout(15_000)
        yield context.new_page()


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=15_000)
    return expect


@pytest.fixture
def visit(window):
    """Opens the page. An error in its scripts fails the test."""
    faults = []

    def note(error):
        faults.append(error)

    def accept(dialog):
        dialog.accept()

    def visit(served):
        # Without a new query, the browser would only move within the last test's page.
        window.goto(f"{served.url}/?{uuid.uuid4()}#token={served.token}")
        return window

    window.on("pageerror", note)
    window.on("dialog", accept)
    yield visit
    window.evaluate("localStorage.clear(); sessionStorage.clear()")
    window.goto("about:blank")
    window.remove_listener("pageerror", note)
    window.remove_listener("dialog", accept)
    assert not faults


@pytest.fixture
def page(visit, served):
    page = visit(served)
    page.get_by_role("link", name="Get order").wait_for()
    return page


@pytest.fixture
def new_page(visit, host, project):
    """The page in a folder that holds no project."""
    token = loopback.new_token()
    with Workbench(project, gates=PAGE_GATES, origin="ui") as bench:
        host.app = application(bench, token)
        yield visit(Served(host.url, token))
        host.app = host.vacant
