"""The README's commands and the recipes, on a fresh import of a Django REST framework site."""

import re
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.mcp import embed

pytestmark = pytest.mark.system

SITE = Path(__file__).parents[2] / "support/bookshop.py"
RECIPES = (Path(__file__).parents[3] / "docs/recipes.md").read_text("utf-8")
PASSWORD = "correct-horse-battery"


@pytest.fixture
def database(cli, tmp_path):
    file = tmp_path / "books.sqlite3"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([sys.executable, SITE, file], **pipes) as site:
        try:
            cli.json("import", f"{site.stdout.readline().strip()}/schema/")
            with closing(sqlite3.connect(file, isolation_level=None)) as connection:
                yield connection
        finally:
            site.terminate()


def test_a_run_of_a_fresh_import_changes_nothing(cli, database):
    before = list(database.iterdump())
    called = cli.json("call", "books_books_list")
    cli.json("save", called["historyId"], "--name", "All", "--snapshot")
    ran = cli("run", ".", "--baseline", "--reporter", "junit=report.xml", "--json")
    outcomes = {row["name"]: row["outcome"] for row in ran.json["requests"]}
    assert list(database.iterdump()) == before
    assert [outcomes[name] for name in ("All", "books_destroy", "books_mine_retrieve")] == [
        "passed",
        "skipped",
        "failed",
    ]


def test_a_removed_book_changes_no_other(cli, database):
    database.execute("DELETE FROM shop_book WHERE id > 2")
    assert cli("run", ".", "books_list", "--update-baseline").code == 0
    database.execute("DELETE FROM shop_book WHERE id = 0")
    (row,) = cli.json("run", ".", "books_list", "--baseline", code=1)["requests"]
    assert [(change["kind"], change["path"]) for change in row["baseline"]["changes"]] == [
        ("changed", "/count"),
        ("removed", "/results/0"),
    ]


def test_an_agent_logs_in_without_seeing_its_tokens(cli, database):
    with embed(cli.project, "--allow-send") as agent:
        login = agent.call("books_token_create", body={"username": "ada", "password": PASSWORD})
        assert login["result"] == {"refresh": "<redacted>", "access": "<redacted>"}
        headers = {"Authorization": f"Bearer {login['handles']['/access']}"}
        assert agent.call("books_books_mine_retrieve", headers=headers)["result"] == {"user": "ada"}
        assert agent.call("books_books_list")["result"]["results"][0]["title"] == "latest 0"


@pytest.fixture
def suite(cli, database, monkeypatch):
    """The files of docs/recipes.md, laid over the import."""
    monkeypatch.setenv("WIREBENCH_SECRET_PASSWORD", PASSWORD)
    files = dict(re.findall(r"(?s)```yaml\n# (.*?)\n(.*?)```", RECIPES))
    files |= dict(re.findall(r"(?s)`([^`]+\.csv)`:\s+```csv\n(.*?)```", RECIPES))
    assert sum(text.count("\n") for text in files.values()) < 80
    api = "apis/Books/api.yaml"
    files[api] += re.sub(r"auth:\n(  .*\n)+", "", (cli.project / api).read_text("utf-8"))
    cli.write(files)


def shop_data(database):
    """All but what Django notes by itself: the last id used, and who is logged in since when."""
    own = ('"sqlite_sequence"', '"django_session"', '"auth_user"')
    return [line for line in database.iterdump() if not any(table in line for table in own)]


def test_the_recipes_are_a_suite_that_leaves_the_data_as_it_was(cli, database, suite):
    before = shop_data(database)
    _, whole, *goldens = re.findall(r"(?m)^wirebench (.*)", RECIPES)
    for line in goldens:
        assert cli(*shlex.split(line)).code == 0
    ran = cli(*shlex.split(whole), "--json")
    rows = {row["path"]: row for row in ran.json["requests"]}
    assert (ran.code, ran.json["summary"]["passed"], ran.json["summary"]["total"]) == (0, 17, 17)
    assert {row["baseline"]["status"] for row in rows.values() if row["group"] != "Job"} == {
        "matched"
    }
    assert rows["Job/Poll"]["attempts"] == 3
    assert "Catalogue/books_list (page 3)" in rows
    assert rows["Catalogue/books_retrieve (item 7)"]["outputs"] == {"ids": list(range(7))}
    assert PASSWORD not in ran.out
    assert shop_data(database) == before

    database.execute("UPDATE shop_book SET title = 'other' WHERE id = 4")
    rows = cli.json(*shlex.split(whole), code=1)["requests"]
    failed = [row["name"] for row in rows if row["outcome"] == "failed"]
    assert failed == ["books_list (page 2)", "books_retrieve (item 5)"]


def test_the_recipes_clean_up_after_a_failure(cli, database, suite):
    before = shop_data(database)
    file = cli.project / "sequences/Lifecycle.sequence.yaml"
    file.write_text(file.read_text().replace('equals: "${title}"', "equals: Other"))
    rows = cli.json("run", ".", "sequences/Lifecycle", code=1)["requests"]
    assert [(row["outcome"], row["status"]) for row in rows] == [
        ("passed", 201),
        ("failed", 200),
        ("passed", 204),
    ]
    assert shop_data(database) == before


def test_a_run_of_everything_leaves_out_the_logins_and_what_needs_a_transfer(cli, suite):
    paths = {row["path"] for row in cli.json("run", ".", "--dry-run")["requests"]}
    assert {"Books/books/books_list", "Job/Poll"} <= paths
    assert not paths & {"Books/Log in", "Books/Site/Submit", "Books/Site/Poll", "Sign in/Form"}
