"""Follows the page as a reader would: each command is run, and must print the lines shown."""

import re
import shlex
import subprocess
from contextlib import ExitStack

from tests.docs.references import DOCS
from tests.support.cli import COMMAND


def test_the_page_works_from_top_to_bottom(cli):
    page = (DOCS / "first-steps.md").read_text("utf-8")
    real = {"8123": "0"}
    with ExitStack() as stack:
        for language, block in re.findall(r"```(\w+)\n(.*?)```", page, flags=re.S):
            if language == "yaml":
                cli.write({"shop.yaml": block})
            elif language == "python":
                exec(block, {})
            elif language == "sh":
                words = shlex.split(filled(block, real))[1:]
                mock = subprocess.Popen([*COMMAND, *words], stdout=subprocess.PIPE, text=True)
                stack.enter_context(mock)
                stack.callback(mock.terminate)
                real["8123"] = re.search(r":(\d+)", mock.stdout.readline())[1]
            else:
                for step in block.split("$ wirebench ")[1:]:
                    follow(cli, step, real)
    assert "Teapot" in (cli.project / "report.xml").read_text()


def filled(text, real):
    return re.sub("|".join(real), lambda shown: real[shown[0]], text)


def follow(cli, step, real):
    command, *shown = step.splitlines()
    ran = cli(*shlex.split(filled(command, real)))
    assert ran.code == (2 if "invalid-input" in step else 0), ran.err
    if found := re.search(r"history: (\w+)", ran.out):
        real["HISTORY-ID"] = found[1]
    for line in shown:
        assert filled(line, real) in ran.out + ran.err
