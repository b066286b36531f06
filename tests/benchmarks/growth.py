"""Ten times the input should cost at most about ten times the time and the memory."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

from tests.benchmarks import inputs, report, suites
from tests.benchmarks.agents import HttpAgent, start_of
from tests.benchmarks.features.cases import counts, has
from tests.benchmarks.features.samples import fill_history
from tests.benchmarks.lab import free_port, listening, write
from tests.benchmarks.measuring import Cost, memory_of, process, timed
from tests.benchmarks.versus.contracts import import_of
from wirebench_core.limits import MESSAGE_BYTES
from wirebench_core.workbench import Workbench

HEADINGS = ("Job", "Sizes", "Time", "Growth", "Peak memory", "Growth", "Must")
MAX_GROWTH = 12
TOKEN = "a-token-for-the-benchmark"


def requests(lab):
    yield from _rows(lab, "requests", 1000, 10_000, lambda n: {"`run`": suites.our_run(lab, n)})


def bodies(lab):
    def jobs(kilobytes):
        page = inputs.page_of(kilobytes * 1024)
        # The envelope of a page is a third longer than its JSON.
        shorter = inputs.page(len(page["items"]) * 3 // 4)
        return {
            **_body_jobs(lab, "JSON", json.dumps, page, "$.items[*].name"),
            **_body_jobs(lab, "XML", inputs.envelope, shorter, "//*[local-name()='name']"),
        }

    yield from _rows(lab, "KiB", MESSAGE_BYTES // 10_240, MESSAGE_BYTES // 1024, jobs)


def history(lab):
    def jobs(entries):
        root = lab.folder(suites.ours(lab.url, 1))
        with Workbench(root) as bench:
            fill_history(bench, "Request 0", entries)
        command = partial(_command, lab, root)
        return {
            "`history list --item`": command(has("total", 0), "history", "list", "--item", "none"),
            "`send`": command(has("historyId"), "send", "Request 0"),
            "`snapshot save`": command(has("file"), "snapshot", "save", "Request 0"),
        }

    yield from _rows(lab, "History entries", 10_000, 100_000, jobs)


def operations(lab):
    def jobs(count):
        contract = lab.file("shop.json", inputs.openapi(lab.url, count))
        root = lab.project(Shop=contract)
        command = partial(_command, lab, root)
        server = lab.command("mcp", "--project", root, "--on-demand")
        return {
            "`import`": import_of(lab, contract, count),
            "`operations --search`": command(has("operations"), "operations", "--search", "fast"),
            "`call`": command(has("ok"), "call", "shop_fast", "--args", '{"path": {"id": 1}}'),
            "`diff-contract`": command(counts("changes", 0), "diff-contract", contract, contract),
            "`mcp --on-demand`, start": start_of(server, lambda agent: "call" in agent.tools),
        }

    yield from _rows(lab, "operations", 300, 3000, jobs)


def secrets(lab):
    def jobs(count):
        values = [f"{number:03}-kept-out-of-sight" for number in range(count)]
        page = {"seen": values, **inputs.page_of(MESSAGE_BYTES // 4)}
        root = _fetching(lab, "json", json.dumps(page))
        variables = [f"WIREBENCH_SECRET_KEY{n}={value}" for n, value in enumerate(values)]
        command = ("env", *variables, *lab.command("send", "Page", "--project", root, "--json"))

        def is_masked(sent):
            return sent["body"].count("<redacted>") == count

        return {"`send`, 4 MiB reply": lambda: process(*command).showing(is_masked)}

    yield from _rows(lab, "secrets", 5, 50, jobs)


def ignore_rules(lab):
    def jobs(count):
        page = inputs.page_of(MESSAGE_BYTES // 8)
        later = {**page, "items": [{**item, "visits": -1} for item in page["items"]]}
        root = _fetching(lab, "json", "")
        ids = _sends(lab, root, "json", [json.dumps(page), json.dumps(later)])
        rules = ["//visits", *(f"/items/*/unused{number}" for number in range(1, count))]
        flags = [word for rule in rules for word in ("--ignore", rule)]
        check = has("ignored", len(page["items"]))
        return {
            "`history diff`, 2 MiB": _command(lab, root, check, "history", "diff", *ids, *flags)
        }

    yield from _rows(lab, "ignore rules", 10, 100, jobs)


def clients(lab):
    root = lab.project(Shop=lab.file("shop.json", inputs.openapi(lab.url)))

    def session(port):
        with closing(HttpAgent(port, TOKEN)) as agent:
            return [agent.call("shop_fast", {"path": {"id": 1}}, "Teapots") for _ in range(50)]

    def job(count):
        port = free_port()
        command = lab.command("mcp", "--project", root, "--allow-send", "--http", str(port))
        variables = {**os.environ, "WIREBENCH_MCP_TOKEN": TOKEN}
        with (
            listening(command, port, env=variables, stderr=subprocess.DEVNULL) as server,
            ThreadPoolExecutor(count) as pool,
        ):
            session(port)
            cost = timed(lambda: list(pool.map(session, [port] * count)), all)
            return Cost(cost.seconds, memory_of(server.pid, "VmHWM"))

    title = "`mcp --http`, 50 calls each"
    yield from _rows(lab, "clients", 6, 64, lambda count: {title: partial(job, count)})


BENCHMARKS = (requests, bodies, history, operations, secrets, ignore_rules, clients)


def _rows(lab, unit, usual, large, jobs_of):
    usual_jobs, large_jobs = jobs_of(usual), jobs_of(large)
    most = MAX_GROWTH * large / usual / 10
    for title, job in usual_jobs.items():
        before, after = lab.in_turn(3, job, large_jobs[title])
        time, memory = after.seconds / before.seconds, after.peak_bytes / before.peak_bytes
        yield (
            title,
            f"{usual:,} to {large:,} {unit}",
            f"{report.duration(before.seconds)} to {report.duration(after.seconds)}",
            f"{time:.1f}x",
            f"{report.size(before.peak_bytes)} to {report.size(after.peak_bytes)}",
            f"{memory:.1f}x",
            report.verdict(f"{most:.0f}x", max(time, memory) <= most),
        )


def _command(lab, root, check, *words):
    return lambda: lab.wirebench(*words, "--project", root, "--json").showing(check)


def _body_jobs(lab, kind, encode, page, expression):
    suffix = kind.lower()
    root = _fetching(lab, suffix, "")
    contract, operation = (inputs.openapi, "fast") if kind == "JSON" else (inputs.wsdl, "Go")
    source = lab.file("shop", contract(lab.url))
    lab.wirebench("import", source, "--name", "Shop", "--project", root)
    ids = _sends(lab, root, suffix, [encode(inputs.changed(page)), encode(page)])
    lab.wirebench("snapshot", "save", "Page", "--project", root)
    command = partial(_command, lab, root)
    validate = ("validate", ids[1], "--operation", f"Shop/{operation}")
    return {
        f"`send`, {kind}": command(has("status", 200), "send", "Page"),
        f"`send --baseline`, {kind}": command(
            has("outcome", "passed"), "send", "Page", "--baseline"
        ),
        f"`query`, {kind}": command(has("results"), "query", expression, ids[1]),
        f"`validate`, {kind}": command(has("valid"), *validate),
        f"`history diff`, {kind}": command(counts("changes", 3), "history", "diff", *ids),
    }


def _fetching(lab, suffix, reply):
    """A project whose request Page fetches a file of its own."""
    root = lab.folder(
        {"wirebench.yaml": "name: Files", "apis/Files/api.yaml": f"baseUrl: {lab.url}"}
    )
    request = f"url: /files/{root.name}.{suffix}\nassertions: [{{type: status, equals: 200}}]"
    write(root, {"apis/Files/requests/Page.request.yaml": request})
    write(lab.served, {f"{root.name}.{suffix}": reply})
    return root


def _sends(lab, root, suffix, replies):
    """Fetch each reply in turn, and give their History ids."""
    ids = []
    for reply in replies:
        write(lab.served, {f"{root.name}.{suffix}": reply})
        sent = lab.wirebench("send", "Page", "--project", root, "--json")
        ids.append(json.loads(sent.output)["historyId"])
    return ids
