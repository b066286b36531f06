"""One pass over a message or a value: it masks what the policy and the known secrets say."""

import html
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial
from typing import Literal, NamedTuple
from urllib.parse import unquote_plus

from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Headers, Message
from wirebench_core.model.shown import MASK, MASK_IN_XML, Mask, ShownMessage
from wirebench_core.redaction import patterns, shapes
from wirebench_core.redaction.clues import EVERYWHERE, clues_in
from wirebench_core.redaction.documents import Walk, with_layout_of
from wirebench_core.redaction.index import Span, ValueIndex
from wirebench_core.redaction.names import Hint
from wirebench_core.redaction.policy import Field, Policy
from wirebench_core.redaction.secrets import Secrets
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.jsontext import Json

ANY_MASK = re.compile(f"{MASK}|&(?:amp;)*+lt;redacted&(?:amp;)*+gt;")
"""A mask, also as XML escapes it."""

_REFERENCE = re.compile(r"(\w+[ =])?(\$\{[^}]+\}|wbh_[0-9a-f]{32})")
"""A placeholder or a handle stands for a credential; it is not one."""

_ESCAPES = ("\\u", "\\/", "&#", "<![CDATA[", "<!ENTITY")
"""These hide a secret from a search of the unparsed text."""

_URL_MARK = re.compile("[?#@<]")
_UNNAMED = Field()


class Found(NamedTuple):
    """What stood behind one mask. A scan lists them in the order of the masks."""

    path: str
    kind: Literal["name", "secret", "known", "literal"]
    """`name`: the policy masked it. `secret`: it holds one of the user's own secrets. `known`: it
    was masked for a value that is known otherwise. `literal`: the text itself spelled a mask."""
    value: str
    """As it must be written in the mask's place."""
    name: str = ""
    is_number: bool = False


class _Leads(NamedTuple):
    """What a quick look at a document found."""

    clues: tuple[str, ...]
    has_known: bool


class Scan:
    """A body with nothing to mask is passed on as it is; a masked one stays well-formed."""

    def __init__(
        self,
        policy: Policy,
        secrets: Secrets,
        local: ValueIndex,
        placed: re.Pattern[str] | None = None,
    ) -> None:
        """`local` and `placed` find the values that are secret only in this exchange."""
        self._policy = policy
        self._secrets = secrets
        self._indexes = [index for index in (secrets.index, local) if index]
        self._placed = placed
        self._hints: dict[Field, bool] = {}
        self.found: list[Found] = []

    def message(self, message: Message) -> ShownMessage:
        first = len(self.found)
        headers = self.headers(message.headers)
        text, binary = None, b""
        if message.text is None:
            readable = message.body.decode("latin-1")
            binary = self._text(readable, "/", self._leads(readable)).encode("latin-1")
        else:
            text = self._document(message, message.text)
        masks = (
            Mask(path=found.path, kind="secret" if found.kind == "secret" else "name")
            for found in self.found[first:]
            if found.kind != "literal"
        )
        return ShownMessage(
            headers=headers,
            content_type=message.content_type,
            text=text,
            binary=binary,
            masks=tuple(dict.fromkeys(masks)),
        )

    def headers(self, headers: Headers) -> tuple[tuple[str, str], ...]:
        has_known = bool(self._known("\n".join([value for _, value in headers])))
        return tuple([(name, self._header(name, value, has_known)) for name, value in headers])

    def url(self, url: str, path: str = "url") -> str:
        spans = [*self._known(url), *self._by_shape(url)]
        if "=" in url:
            spans += self._credentials(url, patterns.parameters_in(url, self._is_hinted))
        return self._replace(url, spans, path)

    def value(self, value: Json, field: Field = _UNNAMED) -> Json:
        """Mask a JSON value. One that is too deep to walk comes back as masked text."""
        text = jsontext.dump(value)
        leads = self._leads(text)
        if not any(leads) and not self._is_hinted(field):
            return value
        first = len(self.found)
        try:
            shown = self._walk(leads).json(value, "", field)
        except RecursionError:
            del self.found[first:]
            shown = self._text(text, "/", leads)
        return shown if len(self.found) > first else value

    def text(self, text: str) -> str:
        return self._text(text, "/", self._leads(text))

    def _header(self, name: str, value: str, has_known: bool) -> str:
        field = Field(name, "", "header")
        if self._is_hinted(field) and self._is_credential(value, field):
            return self._hide(value, f"header:{name.lower()}", name)
        if has_known or _URL_MARK.search(value) or shapes.has_long_run(value):
            return self.url(value, f"header:{name.lower()}")
        return value

    def _document(self, message: Message, text: str, holder: str | None = None) -> str:
        """Mask a body; or a document that is itself a value, at the path `holder`."""
        leads, first = self._leads(text), len(self.found)
        if not any(leads):
            return text
        try:
            match media.format_of(text):
                case "json":
                    written = self._json(message.json, text, leads, holder)
                case "xml":
                    written = self._xml(text, leads, holder)
                case _:
                    return self._leaf(leads, holder, text, "/", _UNNAMED) or text
        except (UsageError, RecursionError):
            del self.found[first:]  # It only looked like a document, or is too deep to walk.
            return self._text(text, holder or "/", leads)
        return self._outside_values(written, holder or "/", first) if leads.has_known else written

    def _json(self, parsed: Json, text: str, leads: _Leads, holder: str | None) -> str:
        first = len(self.found)
        shown = self._walk(leads, holder).json(parsed, "", _UNNAMED)
        if len(self.found) == first:
            return text
        if holder is None:
            return jsontext.pretty(shown) if "\n" in text.strip() else jsontext.dump(shown)
        # A document in a string may be a file that is written back, so all else must stay.
        self.found[first:] = [
            found._replace(value=jsontext.escape_string(found.value))
            for found in self.found[first:]
        ]
        return with_layout_of(text, parsed, shown)

    def _xml(self, text: str, leads: _Leads, holder: str | None) -> str:
        from wirebench_core.toolbox import xmltext

        first = len(self.found)
        root = xmltext.parse(text)
        self._walk(leads, holder).xml(root)
        if holder is not None:
            self.found[first:] = [
                found._replace(value=html.escape(found.value)) for found in self.found[first:]
            ]
        return xmltext.dump(root) if len(self.found) > first else text

    def _outside_values(self, written: str, path: str, first: int) -> str:
        """A secret may be a piece of the markup, or stand in a name, a comment or a repeated key.

        A word that also spells a tag or `true` must not break the document.
        """
        left = [
            (span, None)
            for span in self._secrets.spans(written)
            if shapes.is_distinctive(written[slice(*span)])
        ]
        if not left:
            return written
        earlier, middle = iter(self.found[first:]), len(self.found)
        mask = MASK_IN_XML if media.format_of(written) == "xml" else MASK
        written = self._replace(written, left, path, mask)
        self.found[first:] = [
            next(earlier, found) if found.kind == "literal" else found
            for found in self.found[middle:]
        ]
        return written

    def _walk(self, leads: _Leads, holder: str | None = None) -> Walk:
        def is_clean(node: Json, field: Field) -> bool:
            if self._is_hinted(field):
                return False
            text = jsontext.dump(node)
            if any(map(text.__contains__, leads.clues)):
                return False
            return not (leads.has_known and self._may_hold_known(text))

        return Walk(partial(self._leaf, leads, holder), is_clean)

    def _leaf(
        self, leads: _Leads, holder: str | None, value: str | int | Decimal, path: str, field: Field
    ) -> str | None:
        text, path = str(value), holder or path
        if self._is_hinted(field) and self._is_credential(text, field):
            return self._hide(text, path, field.label or field.name, is_number=text is not value)
        # A name alone holds no field, and no self-evident credential is this short.
        has_clue = (len(text) > 19 or not text.isidentifier()) and any(
            map(text.__contains__, leads.clues)
        )
        if not has_clue and not leads.has_known:
            return None
        if field.place == "key" and not shapes.is_distinctive(text) and MASK not in text:
            return None
        first = len(self.found)
        if text.startswith(("{", "[", "<")) and field is not _UNNAMED and not self._is_whole(text):
            shown = self._document(Message.of_text(text), text, path)
        else:
            shown = self._text(text, path, _Leads(EVERYWHERE * has_clue, leads.has_known))
        if shown == MASK and len(self.found) == first + 1:
            self.found[first] = self.found[first]._replace(
                name=field.name, is_number=text is not value
            )
        return None if shown == text else shown

    def _text(self, text: str, path: str, leads: _Leads) -> str:
        spans = self._known(text) if leads.has_known else []
        if leads.clues:
            spans += self._by_shape(text)
            spans += self._credentials(text, patterns.fields_in(text, self._is_hinted))
        return self._replace(text, spans, path) if spans or "redacted" in text else text

    def _replace(
        self, text: str, spans: Sequence[tuple[Span, str | None]], path: str, mask: str = MASK
    ) -> str:
        """Each span has the name under which the policy found it, or None for a known value."""
        if not spans and "redacted" not in text:
            return text
        literal = [(match.span(), None) for match in ANY_MASK.finditer(text)]
        merged: list[tuple[int, int, str | None]] = []
        for (start, end), name in sorted([*spans, *literal], key=lambda item: item[0]):
            if merged and start < merged[-1][1]:
                before = merged.pop()
                start, end = before[0], max(end, before[1])
                name = before[2] if name is None else before[2] or name
            merged.append((start, end, name))
        pieces: list[str] = []
        done = 0
        for start, end, name in merged:
            value = text[start:end]
            if ANY_MASK.fullmatch(value):
                self.found.append(Found(path, "literal", value))
                continue
            self._hide(value, path, name)
            pieces += (text[done:start], mask)
            done = end
        return "".join(pieces) + text[done:]

    def _hide(self, value: str, path: str, name: str | None, *, is_number: bool = False) -> str:
        kind: Literal["name", "secret", "known"] = "known" if name is None else "name"
        if self._secrets.is_configured(value):
            kind = "secret"
        self.found.append(Found(path, kind, value, name or "", is_number))
        return MASK

    def _is_hinted(self, field: Field) -> bool:
        if (is_hinted := self._hints.get(field)) is None:
            is_hinted = self._hints[field] = self._policy.hint(field) >= Hint.POSSIBLE
        return is_hinted

    def _is_credential(self, value: str, field: Field) -> bool:
        if not self._policy.is_credential(value, field):
            # A common secret is masked only here, where it stands as a credential.
            return value in self._secrets and self._policy.names.is_field(field.name)
        return bool(value.strip()) and value != MASK and not _REFERENCE.fullmatch(value)

    def _credentials(
        self, text: str, fields: Iterator[tuple[Span, Field]]
    ) -> Iterator[tuple[Span, str]]:
        for span, field in fields:
            value = text[slice(*span)]
            if self._is_credential(unquote_plus(value) if "%" in value else value, field):
                yield span, field.name

    def _by_shape(self, text: str) -> Iterator[tuple[Span, str]]:
        for span in shapes.self_evident(text):
            if not _REFERENCE.fullmatch(text, *span):
                yield span, ""

    def _known(self, text: str) -> list[tuple[Span, str | None]]:
        spans = [span for index in self._indexes for span in index.spans(text)]
        if self._placed:
            spans += (match.span() for match in self._placed.finditer(text))
        return [(span, None) for span in spans]

    def _is_whole(self, text: str) -> bool:
        """Whether a text is itself a known secret, such as a key file."""
        return text in self._secrets.index

    def _may_hold_known(self, text: str) -> bool:
        if not self._indexes and not self._placed:
            return False
        has_any = "\\" in text or "&" in text
        if has_any and any(index.needs_escaping for index in self._indexes):
            return True
        # One character is found many times as fast as two, and each escape has one of these.
        if (has_any or "!" in text) and any(escape in text for escape in _ESCAPES):
            return True
        is_placed = bool(self._placed and self._placed.search(text))
        return is_placed or any(index.occurs_in(text) for index in self._indexes)

    def _leads(self, text: str) -> _Leads:
        return _Leads(clues_in(text, self._policy), self._may_hold_known(text))
