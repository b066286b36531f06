"""Times Wirebench, and prints Markdown tables. docs/performance.md gives the method."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

from tests.benchmarks import report
from tests.benchmarks.lab import Lab
from tests.benchmarks.peers import NO_TELEMETRY, Peers
from tests.benchmarks.sections import SECTIONS
from tests.benchmarks.service import service

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/performance.md"
PUBLISHED = "peers"
CORPUS = Path(os.environ.get("WIREBENCH_TEST_CORPUS", ROOT.parent / "shared/corpus"))
PROGRAMS = ("ip", "micromamba", "nginx", "node", "npm", "time", "unshare", "wrk")


def parse_options():
    tables = [section.name for section in SECTIONS]
    parts = [each.__name__ for section in SECTIONS for each in section.benchmarks]
    names = list(dict.fromkeys(tables + parts))
    parser = argparse.ArgumentParser("python -m tests.benchmarks", description=__doc__)
    add = parser.add_argument
    add("--tools", type=Path, required=True, metavar="DIR", help="Where the peers are installed.")
    add("--only", nargs="+", default=(), choices=names, metavar="NAME", help=", ".join(names))
    add("--quick", action="store_true", help="Take a third of the rounds.")
    add("--write", action="store_true", help="Put the table `peers` in docs/performance.md.")
    add("--offline", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.write and options.only and PUBLISHED not in options.only:
        parser.error(f"--write needs the whole table `{PUBLISHED}`.")
    if missing := [program for program in PROGRAMS if not shutil.which(program)]:
        parser.error(f"Put these programs on the PATH: {', '.join(missing)}.")
    if not CORPUS.is_dir():
        parser.error("Set WIREBENCH_TEST_CORPUS to the folder of public contracts.")
    return options


def restart_offline(peers):
    """Go on where only loopback exists: the corpus names real hosts, and peers follow links."""
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"):
        os.environ.pop(name, None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(peers.folder / "bytecode")
    os.environ["PYTHONPATH"] = str(ROOT)
    again = [sys.executable, "-m", "tests.benchmarks", *sys.argv[1:], "--offline"]
    os.execvp("unshare", ["unshare", "--net", "--map-root-user", *again])


def measure(lab, section, options):
    machine = report.machine()
    print(f"\n## {section.name}\n")
    lines = []
    for line in section.lines(lab, options.only):
        print(line, flush=True)
        lines.append(line)
    note = f"\n{machine}{' A quick run.' * options.quick}"
    print(note)
    if options.write and section.name == PUBLISHED:
        report.replace_section(PAGE, PUBLISHED, "\n".join([*report.ratios_of(lines), note]))


def measure_all(lab, options):
    """A table that fails is not written, and the others are still measured."""
    failed = []
    for section in (each for each in SECTIONS if each.chosen(options.only)):
        try:
            measure(lab, section, options)
        except Exception:
            traceback.print_exc()
            failed.append(section.name)
    if failed:
        sys.exit(f"These tables failed: {', '.join(failed)}.")


def main():
    options = parse_options()
    peers = Peers(options.tools.absolute() / "peers")
    os.environ.update(NO_TELEMETRY)
    if not options.offline:
        peers.install()
        restart_offline(peers)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with tempfile.TemporaryDirectory() as folder, service(Path(folder, "service")) as url:
        scratch = Path(folder)
        os.chdir(scratch)
        os.environ["WIREBENCH_CACHE_DIR"] = str(scratch / "cache")
        os.environ["WIREBENCH_HISTORY_DIR"] = str(scratch / "history")
        lab = Lab(scratch, peers, CORPUS, url, scratch / "service/files", options.quick)
        measure_all(lab, options)


main()
