"""Markdown: figures, tables, the machine, and their places in the docs page."""

import os
import platform
import re
import subprocess
from pathlib import Path

from tests.benchmarks.measuring import MEGABYTE


def figure(number):
    return f"{number:,.0f}" if number >= 99.5 else f"{number:#.{2 if number < 9.95 else 3}g}"


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{figure(seconds * 1000)} ms"


def size(count):
    return f"{count / MEGABYTE:,.0f} MB" if count >= MEGABYTE else f"{count / 1000:,.0f} KB"


def verdict(goal, is_met):
    return f"{goal}: {'met' if is_met else '**missed**'}"


def table(headings, rows):
    """The table's lines, each as soon as its row is measured."""
    yield _line(headings)
    yield "|---" * len(headings) + "|"
    yield from map(_line, rows)


def ratios_of(lines):
    """The rows of the table of peers that have a ratio, without the goals."""
    rows = (line.split("|")[1:5] for line in lines)
    return [f"|{'|'.join(cells)}|" for cells in rows if cells[-1].strip()]


def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    node = subprocess.run(["node", "--version"], capture_output=True, text=True, check=True)
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{memory:.0f} GiB, {platform.system()}, Python {platform.python_version()}, "
        f"Node {node.stdout.strip().removeprefix('v')}. "
        f"Load average at the start: {os.getloadavg()[0]:.1f}."
    )


def replace_section(page, name, text):
    opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
    before, found, rest = page.read_text().partition(opening)
    assert found, f"{page} has no {opening}"
    page.write_text(f"{before}{opening}\n{text}\n{closing}{rest.partition(closing)[2]}")


def _line(cells):
    return f"| {' | '.join(cells)} |"
