"""`<slug>.golden.yaml`: its keys, and its text as a pull request shows it."""

import hashlib
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

import msgspec

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.model.base import Record
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Rules
from wirebench_core.toolbox import diff, ids, media, yamltext

__all__ = ["Golden"]

_SHORT = 200
"""A body, or a line, that is up to this long is kept exactly as it came."""

_NEW_FILE = 'body: ""\nsha256: ""\nstatus: 0\ncontentType: ""\nignore: []\nsavedAt: ""\n'


class Comparison(Record, frozen=True, kw_only=True):
    unordered: tuple[str, ...] = ()
    """Rules that each name one list: a JSON array, a repeated XML element or its parent.

    Items that match are paired first, and then those that share most fields. `RULE by KEY` pairs by
    a field, as in `//Line by @id`.
    """
    tolerance: dict[str, Decimal] = {}
    """For a rule, the most that a number at or under it may differ by. The deepest rule wins."""

    def __post_init__(self) -> None:
        if not all(margin.is_finite() and margin >= 0 for margin in self.tolerance.values()):
            raise ValueError("A tolerance is a number, 0 or more")


class Golden(Record, frozen=True, kw_only=True):
    """A known-good response, and what a comparison with it overlooks."""

    body: str
    """Over 200 characters, it gets LF line endings, and long lines of JSON or XML are indented.

    A `<redacted>` in it matches any number, and any text that is not empty.
    """
    sha256: str = ""
    """Of a binary body, which is not kept."""
    status: int | None = None
    """No rule hides a change in this, or in `contentType`. To let one vary, remove its key."""
    content_type: str = ""
    saved_at: str = ""
    ignore: tuple[str, ...] = ()
    """Rules for what may differ. A line that starts with `#` is a comment."""
    compare: Comparison = Comparison()

    @property
    def rules(self) -> Rules:
        return Rules(
            ignore=self.ignore, unordered=self.compare.unordered, tolerance=self.compare.tolerance
        )

    def message(self) -> Message:
        """The body as it is compared. For a binary one, that is its hash."""
        return (
            _hashed(self.sha256) if self.sha256 else Message.of_text(self.body, self.content_type)
        )

    @classmethod
    def of(cls, status: int, response: Message) -> "Golden":
        if response.text is None and response.body:
            body, digest = "", _digest(response)
        else:
            body, digest = reviewable(response.text or "", response.content_type), ""
        return cls(body=body, sha256=digest, status=status, content_type=response.content_type)


def comparable(response: Message) -> Message:
    """A response as `Golden.message` would give it."""
    is_binary = response.text is None and response.body
    return _hashed(_digest(response)) if is_binary else response


def _digest(response: Message) -> str:
    """A multipart body's boundary is new each time, so it is left out."""
    boundary = media.media_type(response.content_type).parameters.get("boundary", "")
    body = response.body.replace(f"--{boundary}".encode(), b"--") if boundary else response.body
    return hashlib.sha256(body).hexdigest()


def _hashed(digest: str) -> Message:
    return Message.of_text(f"binary, SHA-256 {digest}", "text/plain")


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
        if (
            len(after.body) <= limits.MESSAGE_BYTES
            and not diff.compare(before, after, Rules()).changes
        ):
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


def with_response(text: str | None, new: Golden) -> str:
    """A golden's text with another response. Its rules, comments and line endings stay."""

    def change(document: Any) -> None:
        facts = {"sha256": new.sha256, "status": new.status, "contentType": new.content_type}
        for key, value in {**facts, "savedAt": ids.timestamp()}.items():
            if value in ("", None):
                document.pop(key, None)
            else:
                document[key] = value

    return yamltext.with_text(text or _NEW_FILE, "body", new.body, change)
