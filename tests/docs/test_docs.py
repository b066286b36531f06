import re
import shlex

import click
import pytest

from tests.docs.references import DOCS, ROOT, pages
from wirebench_core.cli.application import application

PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_the_references_are_current():
    stale = [path.name for path, text in pages().items() if path.read_text("utf-8") != text]
    assert stale == [], "Run: python -m tests.docs.references"


def test_the_readme_links_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in DOCS.glob("*.md") if f"docs/{page.name}" not in readme] == []


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?s)```.*?```", "", page.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links_to_sections_find_their_heading(page):
    links = re.findall(r"\]\(([\w./-]+\.md)?#([^)]+)\)", page.read_text("utf-8"))
    missing = [
        (name, anchor)
        for name, anchor in links
        if anchor not in anchors(page.parent / name if name else page)
    ]
    assert missing == []


def refusal_of(line):
    """Why the terminal would refuse a command line, or None."""
    words = shlex.split(re.split(r" (?:[|<>]|&&|2>|<<)", line)[0], comments=True)[1:]
    command, context = application(), None
    try:
        while isinstance(command, click.Group):
            context = click.Context(command, parent=context)
            words = click.Command.parse_args(command, context, words)
            _, command, words = command.resolve_command(context, words)
        command.make_context("wirebench", words, context)
    except Exception as error:
        return f"{line}: {error}"
    return None


@each_page
def test_every_command_shown_is_one_that_the_terminal_takes(page):
    blocks = re.findall(r"```(?:sh|console)\n(.*?)```", page.read_text("utf-8"), flags=re.S)
    lines = re.findall(r"(?m)^(?:\$ )?(wirebench .*)", "".join(blocks).replace("\\\n", " "))
    assert [refusal for refusal in map(refusal_of, lines) if refusal] == []
