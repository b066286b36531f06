"""Times the page in Chromium, with 1,000 requests, 100,000 History entries and a 5 MB body.

Run `python -m tests.benchmarks.page`. It needs Playwright, and chromium on the PATH. Each time
runs from the action to the frame after its result is in the page. It exits with 1 if a median
is over its goal.
"""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from msgspec import structs

from wirebench_core.toolbox.ids import new_id
from wirebench_core.workbench import Workbench

REQUESTS = 1_000
ENTRIES = 100_000
BODY_BYTES = 5_000_000
ROUNDS = 5
GOAL_MS = 500
ELSEWHERE = "A send by another process is listed"
GOALS_MS = {ELSEWHERE: 1_000}
QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

UNTIL_SHOWN = """async ([selector, text]) => {
  const frame = () => new Promise(requestAnimationFrame);
  const giveUp = performance.now() + 30_000;
  while (!document.querySelector(selector)?.textContent.includes(text)) {
    if (performance.now() > giveUp) throw new Error(`${selector} never showed '${text}'`);
    await frame();
  }
  await frame();
}"""
SNAPSHOT_BADGE = "[data-key='4']"
CLICK = "selector => document.querySelector(selector).click()"


def large_body():
    record = {"id": 0, "name": "Cast iron teapot", "price": 19.9, "tags": ["kitchen", "gift"]}
    count = BODY_BYTES // len(json.dumps(record))
    return json.dumps([{**record, "id": number} for number in range(count)]).encode()


@contextmanager
def service():
    large = large_body()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = large if self.path == "/large" else b'{"id": 7}'
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def write_project(root, url):
    files = {
        "wirebench.yaml": "name: Large",
        "apis/Api/api.yaml": f"baseUrl: {url}",
        "apis/Api/requests/Large.request.yaml": "url: /large",
    }
    for number in range(1, REQUESTS):
        name = f"apis/Api/requests/folder {number // 25}/Request {number}.request.yaml"
        files[name] = f"url: /items/{number}\nassertions: [{{type: status, equals: 200}}]"
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def fill_history(bench):
    entry = bench.history.get(bench.send("Request 1")["historyId"])
    requests = [request for request in bench.project.requests() if request.name != "Large"]
    for number in range(1, ENTRIES):
        request = requests[number % len(requests)]
        file = request.file.relative_to(bench.project.root).as_posix()
        sent = structs.replace(entry.unexpanded, file=file)
        bench.history.add(structs.replace(entry, id=new_id(), item=request.path, unexpanded=sent))
    bench.send("Large")
    bench.invoke("snapshot save", {"item": "Large"})


@contextmanager
def served(root):
    command = [sys.executable, "-m", "wirebench_core", "ui", "--project", str(root)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


def one_visit(page, link, bench, times):
    @contextmanager
    def timed(name, selector, text=""):
        started = time.perf_counter()
        yield
        page.evaluate(UNTIL_SHOWN, [selector, text])
        times[name].append((time.perf_counter() - started) * 1000)

    def click(selector):
        page.evaluate(CLICK, selector)

    with timed("Open the page", "body:has(#tree a) #entries a"):
        page.goto(link, wait_until="commit")
    with timed("Search the requests", "#tree a", "Request 777"):
        page.fill("#request-search", "777")
    with timed("Open a request", "main:has(.line) h1", "Request 777"):
        click("#tree a")
    with timed("Filter History", "#entries li:last-child", "Request 555"):
        page.fill("#history-filter", "request 555")

    page.fill("#history-filter", "")
    page.fill("#request-search", "large")
    click("#tree a")
    page.evaluate(UNTIL_SHOWN, ["h1", "Large"])
    page.evaluate(UNTIL_SHOWN, [SNAPSHOT_BADGE, "✓"])
    old = f"[href='{page.get_attribute('.outcome .summary a', 'href')}']"
    with timed("Send, and show the 5 MB response", f".outcome:has(.line) .summary a:not({old})"):
        click("[data-key=send]")
    with timed("Then compare it with its 5 MB snapshot", SNAPSHOT_BADGE, "✓"):
        pass
    with timed("Filter its lines", ".line", "60000"):
        page.get_by_label("Filter lines").fill('"id": 60000')
    with timed("Open it from History", "main:has(.line) [data-key=s]"):
        click("#entries a")

    with timed(ELSEWHERE, "#entries a", "Request 42"):
        bench.send("Request 42")


def measure():
    from playwright.sync_api import sync_playwright

    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch, service() as url:
        os.environ["WIREBENCH_HISTORY_DIR"] = str(Path(scratch, "history"))
        os.environ["WIREBENCH_CACHE_DIR"] = str(Path(scratch, "cache"))
        root = Path(scratch, "project")
        write_project(root, url)
        with Workbench(root) as bench, served(root) as link, sync_playwright() as playwright:
            fill_history(bench)
            chromium = shutil.which("chromium")
            browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_CHROMIUM)
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            for _ in range(ROUNDS):
                page.goto("about:blank")
                one_visit(page, link, bench, times)
    return times


def main():
    missed = False
    print("| Action | Median | Slowest | Goal |\n|---|---|---|---|")
    for name, taken in measure().items():
        median, goal = statistics.median(taken), GOALS_MS.get(name, GOAL_MS)
        missed |= median > goal
        print(f"| {name} | {median:.0f} ms | {max(taken):.0f} ms | {goal} ms |")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
