"""Compares `wirebench run` with newman on a folder of Postman collections.

    python -m tests.benchmarks.versus.newman_verdicts FOLDER NEWMAN [NAME...]

Collections name real hosts and hold scripts, so it first moves into a network namespace of its own
(Linux), which has only loopback. There, both tools use a proxy that answers anything.
"""

import fcntl
import json
import os
import re
import socket
import ssl
import struct
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import trustme

ANSWER = json.dumps(
    {"id": "a1", "access_token": "tok-5f3a9c1e7b", "name": "Ada", "items": [{"id": 1}], "total": 1}
).encode()
SECONDS = 40
"""Some collections poll until a service says what this one never does."""

OWN_HEADERS = {"user-agent", "postman-token", "accept-encoding", "cache-control", "content-length"}
OWN_HEADERS |= {"connection", "proxy-connection"}
VARYING = re.compile(
    r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|-{20,}\w+|eyJ[\w.-]+|\d\d(:|%3A)\d\d[\d:.%A]*|\d{9,}"
)
SET_FLAGS, IS_UP = 0x8914, 0x1


class Anything(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_CONNECT(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        self.request = self.server.tls.wrap_socket(self.request, server_side=True)
        self.setup()
        self.close_connection = False

    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode(errors="replace")
        headers = [(k.lower(), v) for k, v in self.headers.items() if k.lower() not in OWN_HEADERS]
        target = re.sub(r"^http://[^/]*", "", self.path)
        self.server.seen.append(VARYING.sub("*", f"{self.command} {target} {sorted(headers)} {body}"))
        head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(ANSWER)}"
        self.wfile.write(f"{head}\r\n\r\n".encode() + ANSWER * (self.command != "HEAD"))

    def __getattr__(self, name):
        if name.startswith("do_"):
            return self.answer
        raise AttributeError(name)


def start_proxy():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Anything)
    server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("any.test").configure_cert(server.tls)
    server.handle_error = lambda *_: None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def runs(folder):
    """Each collection with its options. An address with no value gets one, so that it is sent."""
    documents = {path: json.loads(path.read_text("utf-8-sig")) for path in folder.glob("*.json")}
    environments = [path for path, each in documents.items() if "values" in each]
    data = sorted([*folder.glob("*.csv"), *(p for p, each in documents.items() if type(each) is list)])
    for path, document in documents.items():
        if "item" in document or "requests" in document:
            flags = [word for each in environments[:1] for word in ("-e", each)]
            flags += [word for each in data[:1] for word in ("-d", each)]
            rows = [row for each in environments[:1] for row in documents[each]["values"]]
            known = {row.get("key") for row in rows + document.get("variable", []) if row.get("value")}
            pattern = r'"(?:raw|url)": "(?:\{\{(\w+)\}\}://|(https?://))?\{\{([^{}]+)\}\}(?::\{\{(\w+)\}\})?'
            values = {}
            for scheme, fixed, host, port in re.findall(pattern, json.dumps(document)):
                address = "service.test" if scheme or fixed or port else "http://service.test"
                values |= {scheme: "http", host: address, port: "8080"}
            for name in sorted(values.keys() - known - {""}):
                flags += ["--env-var", f"{name}={values[name]}"]
            yield path, flags


def observe(server, command, read):
    """A tool's requests, and its tests as (request, test, passed). None if it does not end."""
    server.seen = []
    proxy = f"http://127.0.0.1:{server.server_port}"
    variables = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
    variables |= {"http_proxy": proxy, "https_proxy": proxy}
    with tempfile.TemporaryDirectory() as folder:
        words = [*map(str, command), "--insecure"]
        try:
            done = subprocess.run(words, env=variables, cwd=folder, timeout=SECONDS, capture_output=True)
        except subprocess.TimeoutExpired:
            return None
        report = Path(folder, "report.json")
        if not report.exists():
            print(f"  no report: {done.stderr.decode()[-300:]}")
            return server.seen, {}
        return server.seen, read(json.loads(report.read_text()))


def of_newman(report):
    # Its report repeats all the tests of a request in each execution that has the same cursor.
    executions = {each["cursor"]["ref"]: each for each in report["run"]["executions"]}
    return [
        (each["item"]["name"], test["assertion"], "error" not in test, test.get("error", {}).get("message"))
        for each in executions.values()
        for test in each.get("assertions", ())
        if not test["skipped"]
    ]


def of_ours(report):
    for said in {row["error"]["message"] for row in report["requests"] if "error" in row}:
        if "not supported" in said:
            print(f"  {said}")
    return [
        (row["name"], test["label"], test["outcome"] == "passed", test.get("message"))
        for row in report["requests"]
        for test in row["assertions"]
    ]


def compare(theirs, ours, totals):
    tests = [Counter((a, VARYING.sub("*", b), c) for a, b, c, _ in each[1]) for each in (theirs, ours)]
    requests = [Counter(each[0]) for each in (theirs, ours)]
    for kind, (expected, actual) in (("tests", tests), ("requests", requests)):
        same, total = (expected & actual).total(), max(expected.total(), actual.total())
        totals.update({f"same {kind}": same, kind: total})
        print(f"  {same} of {total} {kind} agree")
        for tool, extra, found in (("newman", expected - actual, theirs), ("wirebench", actual - expected, ours)):
            causes = {test[:3]: test[3] for test in found[1]}
            for each in extra:
                print(f"    only {tool}: {each!r} {causes.get(each) or ''}")


def main(corpus, newman, *names):
    if [name for _, name in socket.if_nameindex()] != ["lo"] or "ISOLATED" not in os.environ:
        assert "ISOLATED" not in os.environ, "The namespace has a network."
        command = ["unshare", "-rn", sys.executable, "-m", __spec__.name, *sys.argv[1:]]
        os.execvpe("unshare", command, {**os.environ, "ISOLATED": "1"})
    with socket.socket() as control:
        fcntl.ioctl(control, SET_FLAGS, struct.pack("16sH22x", b"lo", IS_UP))
    server, totals = start_proxy(), Counter()
    for folder in sorted(Path(corpus).resolve().iterdir()):
        for path, flags in runs(folder) if not names or folder.name in names else ():
            print(folder.name, flush=True)
            export = ("-r", "json", "--reporter-json-export", "report.json")
            theirs = observe(server, [newman, "run", path, *flags, *export], of_newman)
            command = [sys.executable, "-m", "wirebench_core", "run", path, *flags]
            ours = theirs and observe(server, [*command, "--reporter", "json=report.json"], of_ours)
            if theirs:
                compare(theirs, ours or ([], []), totals)
            else:
                print(f"  left out: newman does not end within {SECONDS} s")
    for kind in ("tests", "requests"):
        print(f"{totals[f'same {kind}']} of {totals[kind]} {kind} agree")


if __name__ == "__main__":
    main(*sys.argv[1:])
