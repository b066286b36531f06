"""The README's commands, on a fresh import of a Django REST framework site."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.mcp import embed

pytestmark = pytest.mark.system

SITE = Path(__file__).parents[2] / "support/bookshop.py"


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


def test_a_removed_book_is_one_difference(cli, database):
    assert cli("run", ".", "books_list", "--update-baseline").code == 0
    database.execute("DELETE FROM shop_book WHERE id = 0")
    (row,) = cli.json("run", ".", "books_list", "--baseline", code=1)["requests"]
    assert [(change["kind"], change["path"]) for change in row["baseline"]["changes"]] == [
        ("removed", "/0")
    ]


def test_an_agent_logs_in_without_seeing_its_tokens(cli, database):
    with embed(cli.project, "--allow-send") as agent:
        login = agent.call("books_token_create", body={"username": "ada", "password": "test"})
        assert login["result"] == {"refresh": "<redacted>", "access": "<redacted>"}
        headers = {"Authorization": f"Bearer {login['handles']['/access']}"}
        assert agent.call("books_books_mine_retrieve", headers=headers)["result"] == {"user": "ada"}
        assert agent.call("books_books_list")["result"][0]["title"] == "latest 0"
