"""A service's text cannot drive a terminal or a CI runner, or disguise a file's name."""

import json
import re
from pathlib import Path

import pytest

from tests.support.projects import openapi
from tests.support.shop import Shop
from wirebench_core.console import printable
from wirebench_core.toolbox.slugs import slug

UNSEEN = "\x1b\x7f\x85\x9b\u061c\u200e\u200f\u2028\u202e\u2066"
TEXT = (
    f"::error::first\n  ::add-mask::x\r\n\u200b::stop-commands::x\r::warning::x\n{UNSEEN}"
    " ##[error]x ###vso[task.complete]x ##teamcity[message] tea é שלום"
)


def assert_harmless(output):
    assert not set(output) & set(UNSEEN)
    assert not re.search(r"(?m)(^|\r)[\s\u200b]*::|##\w*\[", output)
    assert "tea é שלום" in output


@pytest.fixture
def shop(cli, serve):
    shop = Shop(cli, serve)
    shop.save("{url: /orders/1, assertions: [{type: status, equals: 204}]}")
    shop.answer(TEXT, "text/plain; charset=utf-8")
    return shop


def test_the_terminal_shows_it_escaped(cli, shop):
    assert_harmless(cli("send", "Mine").out)
    assert_harmless(cli("run", ".", "Shop/Mine", "-v").out)
    entry = cli.json("history", "list")["entries"][0]["id"]
    assert_harmless(cli("history", "show", entry).out)


def test_json_is_escaped_and_keeps_its_value(cli, shop):
    ran = cli("send", "Mine", "--json")
    assert_harmless(ran.out)
    assert ran.json["body"] == TEXT


@pytest.mark.parametrize("kind", ["json", "junit", "html"])
def test_a_runs_report_is_escaped(cli, shop, kind):
    assert cli("run", ".", "Shop/Mine", "--reporter", f"{kind}=report").code == 1
    assert_harmless(Path("report").read_bytes().decode())


@pytest.mark.parametrize("kind", ["json", "markdown"])
def test_a_contracts_report_is_escaped(cli, kind):
    cli.write({"old.json": openapi("A", [TEXT]), "new.json": openapi("A", ["ping"])})
    ran = cli("diff-contract", "old.json", "new.json", "--reporter", f"{kind}=report")
    assert_harmless(ran.out)
    assert_harmless(report := Path("report").read_bytes().decode())
    assert kind == "markdown" or json.loads(report)["summary"]["breaking"] == 1


def test_file_names_hold_no_unseen_character(cli):
    cli.write({"api.json": openapi(f"A{UNSEEN}pi", [f"get{UNSEEN}fdp.exe"])})
    cli.json("import", "api.json")
    names = "".join(path.name for path in cli.project.rglob("*"))
    assert ("fdp.exe" in names, set(names) & set(UNSEEN)) == (True, set())
    assert slug("invoice\u202efdp") == "invoice_fdp"


@pytest.mark.parametrize("text", ["::1", "std::vector", "## Title [x]", "a\tb\r\nc", "👩\u200d💻"])
def test_ordinary_text_is_left_alone(text):
    assert printable(text) == text
