"""The tutorial's plugin, put on the path as pip would, passes its own tests."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "docs/examples/wirebench-jsonrpc"
SOURCE = (EXAMPLE / "wirebench_jsonrpc.py").read_text("utf-8")


@pytest.fixture
def run_its_tests(tmp_path):
    def run(source, *options):
        project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text("utf-8"))["project"]
        ((name, module),) = project["entry-points"]["wirebench"].items()
        info = tmp_path / "site/wirebench_jsonrpc-0.1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: 0.1.0\n")
        (info / "entry_points.txt").write_text(f"[wirebench]\n{name} = {module}\n")
        (info.parent / f"{module}.py").write_text(source)
        return subprocess.run(
            [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider", EXAMPLE, *options],
            env={**os.environ, "PYTHONPATH": f"{info.parent}{os.pathsep}{EXAMPLE}"},
            capture_output=True,
            text=True,
        )

    return run


def test_it_passes_the_kit_and_serves_tools(run_its_tests):
    done = run_its_tests(SOURCE)
    assert done.returncode == 0, done.stdout


def test_the_kit_fails_a_plugin_with_faults(run_its_tests):
    faulty = SOURCE.replace("send.setting(send.endpoint or", "max('', send.endpoint or")
    faulty = faulty.replace('.url, "url")', ".url)").replace("answer.sent_headers", "()")
    done = run_its_tests(faulty, "-k", "placeholders or auth or listed")
    assert "2 failed, 1 passed" in done.stdout


def test_the_tutorial_quotes_the_plugin_as_it_is():
    page = (ROOT / "docs/plugins.md").read_text("utf-8")
    tutorial = page.partition("## Tutorial")[2].partition("\n## ")[0]
    quoted = [block.partition("```")[0] for block in tutorial.split("```python\n")[1:]]
    assert quoted
    assert [block for block in quoted if block not in SOURCE] == []
    assert len(SOURCE.splitlines()) < 200
