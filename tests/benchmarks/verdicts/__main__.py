"""Runs each collection in a folder of folders with both tools, and lists each difference.

    python -m tests.benchmarks.verdicts FOLDER PEER [--only NAME]... [--keep DIR]

PEER is the path of `newman` or of `bru`. Collections name real hosts and hold scripts, so both
tools run without a network, through a proxy that answers anything.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from functools import partial
from itertools import takewhile
from pathlib import Path

from tests.benchmarks.verdicts.anything import isolate, start_proxy
from tests.benchmarks.verdicts.tools import REPORT, Bruno, Newman, Wirebench

SECONDS = 180
"""Some collections poll until a service says what this one never does."""

VARYING = re.compile(
    r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|-{20,}\w+|eyJ[\w.-]+"
    r"|\d\d(:|%3A)\d\d[\d:.%A]*|\b[0-9a-f]{12}\b|\d{9,}"
)
"""Ids, boundaries, tokens and times."""


def observe(server, folder, command, tool):
    """A tool's requests, tests and errors. None if it does not end."""
    server.seen = []
    proxy = f"http://127.0.0.1:{server.server_port}"
    variables = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
    variables |= {"http_proxy": proxy, "https_proxy": proxy}
    with tempfile.TemporaryDirectory() as scratch:
        # Bruno writes to a collection that it runs.
        copy = shutil.copytree(folder, Path(scratch, folder.name), copy_function=shutil.copyfile)
        words = [*command, *tool.export, "--insecure"]
        try:
            done = subprocess.run(
                words, env=variables, cwd=copy, timeout=SECONDS, capture_output=True
            )
        except subprocess.TimeoutExpired:
            return None
        if not (copy / REPORT).exists():
            print(f"  no report from {tool.__name__}: {done.stderr.decode()[-300:]}")
            return {"requests": server.seen, "tests": [], "errors": {}}
        report = json.loads((copy / REPORT).read_text())
    rows = report["requests"] if tool is Wirebench else ()
    errors = {row["name"]: row["error"]["message"] for row in rows if "error" in row}
    return {"requests": server.seen, "tests": tool.tests(report), "errors": errors}


def counted(kind, observed):
    if kind == "requests":
        return Counter(VARYING.sub("*", each) for each in observed[kind])
    return Counter((a, VARYING.sub("*", b), passed) for a, b, passed, _ in observed[kind])


def compare(theirs, ours, totals):
    for kind in ("tests", "requests"):
        expected, actual = counted(kind, theirs), counted(kind, ours)
        same, total = (expected & actual).total(), max(expected.total(), actual.total())
        totals.update({f"same {kind}": same, kind: total})
        print(f"  {same} of {total} {kind} agree")
        missing, extra = expected - actual, actual - expected
        if kind == "requests":
            show_requests(list(missing), list(extra))
            continue
        for who, tests, found in (("the peer", missing, theirs), ("Wirebench", extra, ours)):
            said = {tuple(test[:3]): test[3] for test in found["tests"]}
            for each in tests:
                cause = said.get(each) or ours["errors"].get(each[0], "")
                print(f"    only {who}: {each} {cause}")


def show_requests(missing, extra):
    """Each beside the one that is most like it, from where they part."""
    for theirs in missing:
        ours = max(extra, key=partial(shared_length, theirs), default="")
        start = max(0, shared_length(theirs, ours) - 25)
        print(f"    {theirs[:50]!r}: {theirs[start:][:80]!r} is here {ours[start:][:80]!r}")


def shared_length(one, other):
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("peer", type=Path)
    parser.add_argument("--only", action="append")
    parser.add_argument("--keep", type=Path, help="Keep the peer's results here, and reuse them.")
    options = parser.parse_args()
    isolate(__package__)
    peer = Bruno if options.peer.name == "bru" else Newman
    server, totals = start_proxy(), Counter()
    for folder in sorted(options.folder.resolve().iterdir()):
        if options.only and folder.name not in options.only:
            continue
        print(folder.name, flush=True)
        run = ["run", *peer.arguments(folder)]
        kept = options.keep and options.keep / f"{peer.__name__}-{folder.name}.json"
        if kept and kept.exists():
            theirs = json.loads(kept.read_text())
        else:
            theirs = observe(server, folder, [options.peer.absolute(), *run], peer)
        if kept:
            kept.write_text(json.dumps(theirs))
        if theirs is None:
            print(f"  left out: the peer does not end within {SECONDS} s")
            continue
        ours = observe(server, folder, [sys.executable, "-m", "wirebench_core", *run], Wirebench)
        compare(theirs, ours or {"requests": [], "tests": [], "errors": {}}, totals)
    for kind in ("tests", "requests"):
        print(f"{totals[f'same {kind}']} of {totals[kind]} {kind} agree")


if __name__ == "__main__":
    main()
