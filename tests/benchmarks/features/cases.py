"""Each feature once: its command line, its MCP call, and what a right result holds."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from tests.benchmarks.features.samples import ITEM, order


@dataclass(frozen=True)
class Case:
    command: str
    words: tuple
    check: Callable
    tool: str = ""
    arguments: dict = field(default_factory=dict)
    before: Callable = lambda: None
    """Run before each timing, so that each does the same work."""
    note: str = ""
    typed: str = ""
    exit_codes: tuple[int, ...] = (0,)


def has(key, value=None):
    return lambda result: result[key] if value is None else result[key] == value


def counts(key, count):
    return lambda result: len(result[key]) == count


def cases(sample):
    groups = (_contracts, _sends, _messages, _snapshots, _workflows, _settings)
    return [case for group in groups for case in group(sample)]


def _contracts(sample):
    yield Case("operations", (), has("operations"), "operations")
    words = "get all"
    search = partial(Case, "operations", note="search")
    yield search(("--search", words), has("operations"), "operations", {"search": words})
    for kind, name, source, operation in (
        ("OpenAPI", "Rest", sample.openapi, sample.size.rest_operation),
        ("WSDL", "Soap", sample.wsdl, sample.size.soap_operation),
    ):
        case, ref, own = partial(Case, note=kind), f"{name}/{operation}", f"project:{name}"
        yield case("describe", (ref,), has("inputSchema"), "describe", {"operation": ref})
        yield case("generate", (ref,), has("body"), "generate", {"operation": ref})
        yield case("lint", (source,), has("format"), exit_codes=(0, 1))
        both = {"old": own, "new": str(source)}
        yield case("diff-contract", (own, source), counts("changes", 0), "diff_contract", both)
        update = {"source": str(source), "name": name, "update": True}
        flags = (source, "--name", name, "--update")
        yield Case("import", flags, has("format"), "import", update, note=f"{kind}, update")


def _sends(sample):
    def is_answered(result):
        return result["status"] == 200 and result["historyId"]

    yield Case("send", (ITEM,), is_answered, "send", {"item": ITEM})
    matched, compared = has("outcome", "passed"), {"item": ITEM, "baseline": True}
    yield Case("send", (ITEM, "--baseline"), matched, "send", compared, note="golden")
    path = {"path": {"id": sample.reply}}
    called = {"operation": "shop_files", "arguments": path}
    yield Case("call", ("shop_files", "--args", json.dumps(path)), is_answered, "call", called)
    passed = sample.size.requests
    yield Case("run", (sample.root, "Suite"), lambda run: run["summary"]["passed"] == passed)
    yield Case("secrets list", (sample.root, "Suite"), counts("secrets", 0))


def _messages(sample):
    earlier, later = sample.earlier, sample.later
    yield Case("history list", (), has("entries"), "history_list")
    yield Case("history show", (later,), has("id", later))
    both = {"from": earlier, "to": later}
    yield Case("history diff", (earlier, later), counts("changes", 3), "history_diff", both)
    yield Case("history prune", ("--keep", 1_000_000), has("removed", 0))
    source, names = {"historyId": later}, "$.items[*].name"
    yield Case("query", (names, later), has("results"), "query", {**source, "expression": names})
    operation = {**source, "operation": "shop_files"}
    yield Case(
        "validate", (later, "--operation", "shop_files"), has("valid"), "validate", operation
    )

    def forget():
        for file in sample.root.glob("apis/Shop/**/Kept*"):
            file.unlink()

    kept = {**source, "name": "Kept"}
    yield Case("save", (later, "--name", "Kept"), has("assertions"), "save", kept, before=forget)


def _snapshots(sample):
    golden = sample.root / "apis/Shop/requests/Page.golden.yaml"
    case = partial(Case, before=partial(golden.write_bytes, golden.read_bytes()))
    later, earlier = (ITEM, "--from", sample.later), (ITEM, "--from", sample.earlier)
    yield case("snapshot delete", (ITEM,), has("status", "deleted"))
    yield case(
        "snapshot save",
        later,
        has("status", "created"),
        before=partial(golden.unlink, missing_ok=True),
    )
    yield case("snapshot update", earlier, has("status", "updated"))
    yield case("snapshot ignore", (ITEM, "//created"), has("ignore", ["//created"]))
    yield case("snapshot show", (ITEM,), has("body"))
    yield case("snapshot compare", later, lambda result: result["baseline"]["status"] == "matched")


def _workflows(sample):
    name, inputs = {"protocol": "order"}, order(7, sample.size.order_lines)
    yield Case("workflow status", (), has("protocols"), "wireframe_status")
    for command in ("compile", "recompile"):
        yield Case(f"workflow {command}", ("order",), has("passed"), f"wireframe_{command}", name)
    probed = {**name, "sessionIndexes": [0]}
    yield Case("workflow probe", ("order", 0), has("status", "PASS"), "wireframe_probe", probed)
    words, run = ("order", "--inputs", json.dumps(inputs)), {**name, "inputs": inputs}
    yield Case("workflow run", words, has("reachedGoal"), "wireframe_run", run)
    steps = ["LOGIN", "START_ORDER", *["ADD_ITEM"] * sample.size.order_lines]
    words = ("other", "--target", "ops")
    yield Case("workflow record", words, has("steps", len(steps)), typed="\n".join(steps))


def _settings(sample):
    yield Case("auth set", ("Rest", "none"), has("type", "none"))
    yield Case("plugins", (), has("plugins"))
    yield Case("schemas", (sample.root / "schemas",), has("files"))
    new = sample.root.with_suffix(".new")
    yield Case("init", (new,), bool, before=partial(shutil.rmtree, new, ignore_errors=True))
    yield Case("env set", ("local", "tenant=acme"), counts("environments", 1))
    yield Case("env list", (), counts("environments", 1))
