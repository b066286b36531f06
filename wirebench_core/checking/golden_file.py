"""`<slug>.golden.yaml`: its keys, and its text as a pull request shows it."""

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any

import msgspec

from wirebench_core.errors import UsageError
from wirebench_core.model.base import Record
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Rules
from wirebench_core.toolbox import diff, ids, media, yamltext

_SHORT = 200
"""A body, or a line, that is up to this long is kept exactly as it came."""

_BODY_KEY = re.compile(r"^body:.*\n?(?:(?:[ \t].*|\r?)\n)*+(?:[ \t].*\Z)?", re.MULTILINE)
_NOT_IN_A_BLOCK = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_NEW_FILE = "body: ''\ncontentType: ''\nignore: []\nsavedAt: ''\n"


class Comparison(Record, frozen=True, kw_only=True):
    unordered: tuple[str, ...] = ()
    tolerance: dict[str, Decimal] = {}

    def __post_init__(self) -> None:
        if not all(margin.is_finite() and margin >= 0 for margin in self.tolerance.values()):
            raise ValueError("A tolerance is a number, 0 or more")


class Golden(Record, frozen=True, kw_only=True):
    """A known-good response, and what a comparison with it overlooks."""

    body: str
    content_type: str = ""
    saved_at: str = ""
    ignore: tuple[str, ...] = ()
    compare: Comparison = Comparison()

    @property
    def rules(self) -> Rules:
        return Rules(
            ignore=self.ignore, unordered=self.compare.unordered, tolerance=self.compare.tolerance
        )

    def message(self) -> Message:
        return Message.of_text(self.body, self.content_type)


def reviewable(body: str, content_type: str) -> str:
    """Give a long body short lines, so that git shows what changed. Its meaning stays the same."""
    if len(body) <= _SHORT:
        return body
    body = re.sub(r"(?<!\r)\r\n", "\n", body)
    if max(map(len, body.split("\n"))) <= _SHORT:
        return body
    with suppress(UsageError, ValueError, RecursionError):
        indented = _indented(body)
        before, after = (Message.of_text(text, content_type) for text in (body, indented))
        if not diff.compare(before, after, Rules()).changes:
            return indented
    return body


def _indented(body: str) -> str:
    if media.format_of(body) == "xml":
        from lxml import etree

        from wirebench_core.toolbox import xmltext

        root = xmltext.parse(body)
        etree.indent(root)
        return xmltext.dump(root) + "\n"
    return msgspec.json.format(body, indent=2) + "\n"


def with_body(text: str | None, body: str, content_type: str) -> str:
    """A golden's text with a new body. Its rules, comments and line endings stay."""
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString as Quoted

    # The editor is slow on a large body, so the old one is cut out first.
    without_body = _BODY_KEY.sub(_stub, re.sub(r"\r(?!\n)", "\n", text or _NEW_FILE), count=1)

    def edited(value: str) -> str:
        def change(document: Any) -> None:
            document["body"] = Quoted(value)
            document["savedAt"] = Quoted(ids.timestamp())
            if content_type:
                document["contentType"] = content_type
            else:
                document.pop("contentType", None)

        return yamltext.edited(without_body, change)

    # YAML emitters give up a literal block for a tab, a trailing space or an emoji; we need not.
    stand_in = ids.new_id()
    frame = edited(stand_in)
    if not _NOT_IN_A_BLOCK.search(body):
        block = _literal_block(body).replace("\n", "\r\n" if "\r\n" in frame else "\n")
        written = frame.replace(f'"{stand_in}"', block)
        with suppress(UsageError):
            if yamltext.load(written)["body"] == body:
                return written
    return edited(body)


def with_rest_edited(text: str, change: Callable[[Any], object]) -> str:
    """Edit a golden's other keys. A large body would slow the editor, so it is set aside."""
    body = _BODY_KEY.search(text)
    if body is None or len(body[0]) <= _SHORT or not body[0].endswith("\n"):
        return yamltext.edited(text, change)
    edited = yamltext.edited(text[: body.start()] + _stub(body) + text[body.end() :], change)
    return _BODY_KEY.sub(lambda stub: body[0], edited, count=1)


def _stub(found: re.Match[str]) -> str:
    return 'body: ""\r\n' if found[0].endswith("\r\n") else 'body: ""\n'


def _literal_block(body: str) -> str:
    indentation = "2" if body[:1] in " \t\n" else ""
    chomping = "+" if body.endswith("\n\n") else "" if body.endswith("\n") else "-"
    lines = body.removesuffix("\n").split("\n")
    return "\n".join([f"|{indentation}{chomping}", *(line and f"  {line}" for line in lines)])
