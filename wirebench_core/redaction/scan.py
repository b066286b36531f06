"""One pass over a message or a value: it masks what the policy and the known secrets say."""

import html
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from itertools import starmap
from typing import TypeVar
from urllib.parse import unquote_plus

from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Headers, Message
from wirebench_core.model.shown import MASK, MASK_IN_XML, Mask, ShownMessage
from wirebench_core.redaction import base64_text, patterns, shapes
from wirebench_core.redaction.clues import Clues
from wirebench_core.redaction.index import Known
from wirebench_core.redaction.names import is_cursor, is_repetition
from wirebench_core.redaction.policy import Field, Policy
from wirebench_core.redaction.secrets import Secrets
from wirebench_core.redaction.spans import ANY_MASK, Found, Span, masked
from wirebench_core.redaction.vocabulary import Hint
from wirebench_core.redaction.walk import REMEMBERED, Walk
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.jsontext import Json

_REFERENCE = re.compile(r"(\w+[ =])?(\$\{[^}]+\}|\$\{\{[\w. -]+\}\}|wbh_[0-9a-f]{32})")
"""A placeholder, a CI file's `${{ name }}` or a handle stands for a credential; it is not one."""

_URL_MARK = re.compile("[?#@<]")
_UNNAMED = Field()
_COOKIES = ("cookie", "set-cookie")

_Shown = TypeVar("_Shown")


class Scan:
    """A body with nothing to mask is passed on as it is; a masked one stays well-formed."""

    def __init__(self, policy: Policy, secrets: Secrets, known: Known) -> None:
        self._policy = policy
        self._secrets = secrets
        self._known = known
        self._hints: dict[Field, bool] = {}
        self._by_looks: set[Field] = set()
        """The hinted fields in which only an opaque value is a credential."""
        self._typed_again: set[str] = set()
        """What stayed readable under names such as `confirm`, though its original may follow."""
        self.found: list[Found] = []

    def message(self, message: Message) -> ShownMessage:
        first = len(self.found)
        headers = self._headers(message.headers)
        is_binary = message.text is None
        return ShownMessage(
            headers=headers,
            content_type=message.content_type,
            text=None if is_binary else self._settled(lambda: self._document(message)),
            binary=self.text(message.body.decode("latin-1")).encode("latin-1")
            if is_binary
            else b"",
            masks=_masks_of(self.found[first:]),
        )

    def _headers(self, headers: Headers) -> tuple[tuple[str, str], ...]:
        has_known = bool(self._known.spans("\n".join([value for _, value in headers])))
        first = len(self.found)
        shown = tuple([(name, self._header(name, value, has_known)) for name, value in headers])
        if len(self.found) == first:
            return shown
        # One handle stands for all cookies, so they are masked all together or not at all.
        cookies = [(name.lower(), value) for name, value in headers if name.lower() in _COOKIES]
        if not (cookies and all(starmap(self._policy.is_harmless, cookies))):
            return shown
        del self.found[first:]
        return tuple(
            [(name, self._header(name, text, has_known, _COOKIES)) for name, text in headers]
        )

    def url(self, url: str, path: str = "url") -> str:
        spans = self._settled(
            lambda: [*self._credentials(url, patterns.parameters_in(url, self._is_hinted))]
        )
        return self._replace(url, [*self._known.spans(url), *spans], path)

    def value(self, value: Json, field: Field = _UNNAMED) -> Json:
        """Mask a JSON value. One that is too deep to walk comes back as masked text."""
        text, first = jsontext.dump(value), len(self.found)
        clues = Clues(text, self._policy, self._known)
        if not clues and not self._is_hinted(field):
            return value
        try:
            shown = self._settled(lambda: self._walk(clues).json(value, "", field))
        except RecursionError:
            del self.found[first:]
            shown = self._text(text, clues)
        return shown if len(self.found) > first else value

    def text(self, text: str) -> str:
        clues = Clues(text, self._policy, self._known)
        return self._settled(lambda: self._text(text, clues))

    def _settled(self, run: Callable[[], _Shown]) -> _Shown:
        """A repetition that stands before its password takes a second pass."""
        first = len(self.found)
        shown = run()
        if self._typed_again.isdisjoint(self._policy.met):
            return shown
        self._typed_again.clear()
        del self.found[first:]
        return run()

    def _header(self, name: str, value: str, has_known: bool, plain: tuple[str, ...] = ()) -> str:
        if self._is_credential(value, Field(name, "", "header")) and name.lower() not in plain:
            return self._note(f"header:{name.lower()}", value, name)
        if has_known or _URL_MARK.search(value) or shapes.has_long_run(value):
            return self.url(value, f"header:{name.lower()}")
        return value

    def _document(self, message: Message, *, in_string: bool = False) -> str:
        """Mask a body. One in a string may be a file that is written back, so its layout stays."""
        if not (text := message.text):
            return ""
        first = len(self.found)
        if self._policy.implied.get("value") == Hint.KEY and shapes.is_random(text.strip()):
            return self._note("/", text, "")  # The whole body is the secret.
        clues = Clues(text, self._policy, self._known)
        if not clues:
            return text
        if (syntax := media.format_of(text)) not in ("json", "xml"):
            return self._text(text, clues)
        walk, is_xml = self._walk(clues), syntax == "xml"
        try:
            if is_xml:
                from wirebench_core.redaction.xml_walk import masked_xml

                written = masked_xml(walk, text, keep_layout=in_string)
            else:
                written = walk.json_body(message, keep_layout=in_string)
        except (UsageError, RecursionError):
            del self.found[first:]  # It only looked like a document, or is too deep to walk.
            return self._text(text, clues)
        if in_string:
            escape = html.escape if is_xml else jsontext.escape_string
            self.found[first:] = [
                found._replace(value=escape(found.value)) for found in self.found[first:]
            ]
        written = written if len(self.found) > first else text
        mask = MASK_IN_XML if is_xml else MASK
        return self._outside_values(written, first, mask) if clues.has_known else written

    def _outside_values(self, written: str, first: int, mask: str) -> str:
        """A secret may be a piece of the markup, or stand in a name, a comment or a repeated key.

        A word that also spells a tag or `true` must not break the document.
        """
        spans = self._secrets.index.spans(written)
        spans = [span for span in spans if shapes.is_distinctive(written[span.start : span.end])]
        if not spans:
            return written
        earlier, middle = iter(self.found[first:]), len(self.found)
        written = self._replace(written, spans, "/", mask)
        self.found[first:] = [
            next(earlier, found) if found.kind == "literal" else found
            for found in self.found[middle:]
        ]
        return written

    def _walk(self, clues: Clues) -> Walk:
        return Walk(
            partial(self._leaf, clues, set()),
            is_clean=lambda text, field: not (self._is_hinted(field) or clues.are_in(text)),
        )

    def _leaf(
        self, clues: Clues, clean: set[str], value: str | int | Decimal, path: str, field: Field
    ) -> str | None:
        """`clean` gathers texts with nothing in them, since the rows of a list repeat many."""
        text = str(value)
        if self._is_credential(text, field):
            return self._note(path, text, field.label or field.name, is_number=text is not value)
        if text in clean or (text is not value and not clues.has_known):
            return None
        if field.place == "key" and not shapes.is_distinctive(text) and MASK not in text:
            return None
        if not clues.are_in(text):
            return None
        first = len(self.found)
        # A known secret, such as a key file, is masked whole.
        if text.startswith(("{", "[", "<")) and text not in self._secrets.index:
            shown = self._document(Message.of_text(text), in_string=True)
        else:
            shown = self._text(text, clues, decode=not is_cursor(field.name))
        if len(self.found) == first:
            if len(clean) < REMEMBERED and not is_cursor(field.name):
                clean.add(text)
            return None
        inside = [found._replace(path=path) for found in self.found[first:]]
        if shown == MASK and len(inside) == 1:
            inside = [inside[0]._replace(name=field.name, is_number=text is not value)]
        self.found[first:] = inside
        return None if shown == text else shown

    def _text(self, text: str, clues: Clues, *, decode: bool = True) -> str:
        spans = self._spans(text, clues)
        find = partial(self._spans, clues=clues)
        if not (decode and clues.in_base64 and (pieces := [*base64_text.spans_in(text, find)])):
            return self._replace(text, spans, "/")
        first = len(self.found)
        shown = self._replace(text, spans + pieces, "/")
        self.found[first:] = [found._replace(in_base64=True) for found in self.found[first:]]
        return shown

    def _spans(self, text: str, clues: Clues) -> list[Span]:
        spans = self._known.spans(text) if clues.has_known or clues.in_base64 else []
        if clues.words and (patterns.may_hold_fields(text) or shapes.may_be_evident(text)):
            spans += self._credentials(text, patterns.fields_in(text, self._is_hinted))
        return spans

    def _credentials(self, text: str, fields: patterns.Fields) -> Iterator[Span]:
        """Those that show what they are, and those among the fields."""
        for start, end in shapes.self_evident(text):
            if not _REFERENCE.fullmatch(text, start, end):
                yield Span(start, end, "")
        for (start, end), field in fields:
            value = text[start:end]
            if self._is_credential(unquote_plus(value) if "%" in value else value, field):
                yield Span(start, end, field.name)

    def _replace(self, text: str, spans: list[Span], path: str, mask: str = MASK) -> str:
        return masked(text, spans, mask, partial(self._note, path))

    def _note(self, path: str, value: str, name: str | None, *, is_number: bool = False) -> str:
        """Keep what a mask stands for, and return the mask."""
        found = Found(path, "known" if name is None else "name", value, name or "", is_number)
        if ANY_MASK.fullmatch(value):
            found = found._replace(kind="literal")
        elif self._secrets.is_configured(value):
            found = found._replace(kind="secret")
        self.found.append(found)
        return MASK

    def _is_hinted(self, field: Field) -> bool:
        if (is_hinted := self._hints.get(field)) is None:
            is_hinted = self._policy.hint(field).is_suspect or is_repetition(field.name)
            self._hints[field] = is_hinted
            is_special = is_repetition(field.name) or self._policy.names.is_field(field.name)
            if is_hinted and not is_special and self._policy.goes_by_looks(field):
                self._by_looks.add(field)
        return is_hinted

    def _is_credential(self, value: str, field: Field) -> bool:
        if not self._is_hinted(field):
            return False
        if field in self._by_looks and not shapes.is_opaque(value.strip()):
            return False
        if not self._policy.is_credential(value, field):
            if is_repetition(field.name) and self._policy.hint(field) != Hint.EXEMPT:
                if value in self._policy.met:
                    return True
                self._typed_again.add(value)
            # A common secret is masked only here, where it stands as a credential.
            if self._policy.hint(field) == Hint.EXEMPT:  # It may follow a scheme, such as Bearer.
                return value in self._secrets or value.partition(" ")[2] in self._secrets
            return value in self._secrets and self._policy.names.is_field(field.name)
        if not value.strip() or value == MASK or _REFERENCE.fullmatch(value):
            return False
        self._policy.met.add(value)
        return True


def _masks_of(found: list[Found]) -> tuple[Mask, ...]:
    masks = (
        Mask(path=item.path, kind="secret" if item.kind == "secret" else "name")
        for item in found
        if item.kind != "literal"
    )
    return tuple(dict.fromkeys(masks))
