"""A project that version 0.1 wrote (format 11) must keep working. Never regenerate it."""

import json
import re
import shutil
from decimal import Decimal
from pathlib import Path

import pytest
from werkzeug import Response

RELEASED = Path(__file__).parent / "project" / "format-11"
SAVED = ["Library/books/Book 7", "Library/loans/Lend to Ann", "Fines/GetFine/Three days late"]


class Library:
    """Serves both of the project's contracts."""

    def __init__(self):
        self.title, self.daily_fine = "Middlemarch", Decimal("0.50")
        self.seen = []

    def answer(self, request):
        self.seen.append((request.method, request.full_path.rstrip("?")))
        if request.path == "/fines":
            amount = self.daily_fine * int(
                re.search(r"days>(\d+)<", request.get_data(as_text=True))[1]
            )
            return Response(
                '<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>'
                f'<GetFineResponse xmlns="urn:fines"><amount>{amount}</amount></GetFineResponse>'
                "</s:Body></s:Envelope>",
                content_type="text/xml; charset=utf-8",
            )
        if request.path == "/loans":
            loan = {"reader": request.json["reader"], "days": 21}
            return Response(json.dumps(loan), 201, content_type="application/json")
        book = {"id": int(request.path.removeprefix("/books/")), "title": self.title}
        return Response(json.dumps(book), content_type="application/json")


@pytest.fixture
def library():
    return Library()


@pytest.fixture
def run(cli, serve, library):
    """Runs saved requests against the library, and returns what the command printed."""
    shutil.copytree(RELEASED, cli.project, dirs_exist_ok=True)
    port = serve.function(library.answer).rpartition(":")[2]
    options = ["-e", "local", "--var", f"port={port}", "--baseline", "--require-baseline"]
    return lambda *names: cli("run", ".", *names, *options)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_its_saved_requests_match_their_goldens_and_no_file_changes(run, library, cli):
    ran = run(*SAVED)

    assert (ran.code, ran.err) == (0, ""), ran.out
    assert "3 passed" in ran.out
    assert sorted(library.seen) == [
        ("GET", "/books/7?language=en"),
        ("POST", "/fines"),
        ("POST", "/loans"),
    ]
    assert contents(cli.project).items() >= contents(RELEASED).items()


@pytest.mark.parametrize(("name", "changed"), [(SAVED[0], "Persuasion"), (SAVED[2], "2.25")])
def test_its_goldens_notice_a_changed_response(run, library, name, changed):
    library.title, library.daily_fine = "Persuasion", Decimal("0.75")

    ran = run(name)

    assert ran.code == 1, ran.err
    assert changed in ran.out


def test_its_contracts_keep_their_operations(run, cli):
    listed = cli("operations").out

    for tool in ("library_get_book", "library_lend", "fines_get_fine"):
        assert tool in listed
