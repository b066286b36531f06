"""Runs whole commands, in this process or in one of their own."""

import io
import json
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent
from unittest import mock

from wirebench_core.cli.application import run

COMMAND = [sys.executable, "-m", "wirebench_core"]


@dataclass(frozen=True)
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, f"exit {self.code}: {self.err}"
        return json.loads(self.out)

    @property
    def error_code(self):
        """The code in the last line of stderr."""
        return self.err.splitlines()[-1].partition(":")[0] if self.err else None


@dataclass(frozen=True)
class Cli:
    project: Path

    def __call__(self, *arguments, stdin=""):
        """Run a command. A dict among the arguments is passed as JSON."""
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="") for _ in range(2))
        source = io.TextIOWrapper(io.BytesIO(stdin.encode()), "utf-8")
        with redirect_stdout(out), redirect_stderr(err), mock.patch("sys.stdin", source):
            code = run(_words(arguments))
        return Ran(code, _written(out), _written(err))

    def json(self, *arguments, code=0):
        """Run a command with --json, check its exit code, and return what it printed."""
        ran = self(*arguments, "--json")
        assert ran.code == code, f"exit {ran.code}: {ran.err}{ran.out}"
        return ran.json

    def process(self, *arguments, **options):
        done = subprocess.run(
            [*COMMAND, *_words(arguments)], capture_output=True, encoding="utf-8", **options
        )
        return Ran(done.returncode, done.stdout, done.stderr)

    def write(self, files):
        """Write files into the project, by relative path. Text is dedented."""
        for name, content in files.items():
            path = self.project / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())


def _words(arguments):
    return [json.dumps(each) if isinstance(each, dict) else str(each) for each in arguments]


def _written(stream):
    stream.flush()
    return stream.buffer.getvalue().decode()
