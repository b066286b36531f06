"""Masks the messages of one exchange, and remembers what it found there."""

import re
from collections.abc import Iterable
from functools import partial
from typing import Literal, NamedTuple
from urllib.parse import unquote_plus

from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Headers, Message
from wirebench_core.model.shown import MASK, Mask, ShownMessage
from wirebench_core.redaction import patterns
from wirebench_core.redaction.documents import Walk
from wirebench_core.redaction.names import Names
from wirebench_core.redaction.secrets import Secrets, forms_of, masked, present
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.jsontext import Json

_REFERENCE = re.compile(r"(\w+[ =])?(\$\{[^}]+\}|wbh_[0-9a-f]{32})")
"""A placeholder or a handle stands for a credential; it is not one."""

_ESCAPES = ("\\u", "\\/", "&#", "<![CDATA[", "<!ENTITY")
"""Spellings that hide a name or a secret from a search of the unparsed text."""

_FIELD_MARK = re.compile(r'[="<]')
"""A text without one of these has no fields."""

SHORTEST_ECHO = 8
"""A credential this long is also masked where it comes back under another name."""

_SHORTEST_QUOTE = 3


class Found(NamedTuple):
    path: str
    kind: Literal["name", "secret"]
    value: str


class Masker:
    """A body with nothing to mask is passed on as it is; a masked one stays well-formed."""

    def __init__(self, names: Names, secrets: Secrets) -> None:
        self._names = names
        self._secrets = secrets
        self._echoes: tuple[str, ...] = ()
        self._quotes: tuple[int, tuple[str, ...]] = (0, ())
        self._auth_headers: set[str] = set()
        self.found: list[Found] = []

    def also_header(self, name: str) -> None:
        """Mask one more header: the one that the auth in use sets."""
        self._auth_headers.add(name.lower())

    def expect_echoes(self) -> None:
        """From now on, mask the credentials found so far wherever they stand."""
        self._echoes = self._forms_of_found(SHORTEST_ECHO)

    def message(self, message: Message) -> ShownMessage:
        first = len(self.found)
        headers = self.headers(message.headers)
        if message.text is None:
            readable = message.body.decode("latin-1")
            text, binary = None, self._text(readable, "/", self._forms).encode("latin-1")
        else:
            text, binary = self._document(message, message.text), b""
        places = dict.fromkeys((each.path, each.kind) for each in self.found[first:])
        return ShownMessage(
            headers=headers,
            content_type=message.content_type,
            text=text,
            binary=binary,
            masks=tuple([Mask(path=path, kind=kind) for path, kind in places]),
        )

    def headers(self, headers: Headers) -> tuple[tuple[str, str], ...]:
        forms = self._forms and present("\n".join(value for _, value in headers), self._forms)
        return tuple([(name, self.header(name, value, forms)) for name, value in headers])

    def header(self, name: str, value: str, forms: tuple[str, ...] = ()) -> str:
        if self._names.is_header(name) or name.lower() in self._auth_headers:
            return MASK if self._hide(value, f"header:{name.lower()}") else value
        if forms or "?" in value or "@" in value:
            return self.url(value, f"header:{name.lower()}")
        return value

    def url(self, url: str, path: str = "url") -> str:
        url = patterns.mask_url(url, self._names, lambda value: self._hide(value, path))
        return self._without_secrets(url, path, self._forms)

    def text(self, text: str) -> str:
        """Mask the secrets in a text that holds no fields."""
        return masked(text, self._forms)

    def value(self, value: Json) -> Json:
        """Mask a JSON value. With nothing to mask, it is returned itself."""
        text = jsontext.dump(value)
        forms = present(text, self._forms)
        if not forms and not self._names.mentioned_in(text):
            return value
        return Walk(self._names, partial(self._leaf, forms and self._forms, None)).json(value)

    def arguments(self, arguments: Json) -> Json:
        """Mask a call's arguments, also those that proved to be credentials on the wire."""
        sent = {
            part
            for each in self.found
            if each.path.startswith(("header:", "url"))
            for part in _parts(each)
        } - {""}
        if sent:
            arguments = jsontext.map_scalars(
                arguments,
                lambda each: MASK if type(each) in (str, int) and str(each) in sent else each,
            )
        return self.value(arguments)

    def settings(self, fields: Json) -> Json:
        """Mask the keys of a project file, in which a row's name stands beside its value."""
        return self.value(self._rows(fields))

    def finding(self, text: str, path: str | None = None) -> str:
        """Mask what a check says, since it may quote a value. `path` is where that value stood."""
        steps = re.split(r"/@?|\[\d+\]", path or "")
        if any(map(self._names.is_field, steps)):
            return MASK
        if self._quotes[0] != len(self.found):
            self._quotes = (len(self.found), self._forms_of_found(_SHORTEST_QUOTE))
        if any(text.strip('"') == each.value for each in self.found if each.kind == "name"):
            return MASK
        text = masked(text, self._secrets.forms + self._quotes[1])
        if self._names.mentioned_in(text):
            text = patterns.mask_fields(text, self._names, _is_credential)
        return patterns.mask_url(text, self._names, _is_credential)

    @property
    def _forms(self) -> tuple[str, ...]:
        return self._secrets.forms + self._echoes if self._echoes else self._secrets.forms

    def _forms_of_found(self, shortest: int) -> tuple[str, ...]:
        values = {part for each in self.found if each.kind == "name" for part in _parts(each)}
        return tuple(
            {form for value in values if len(value) >= shortest for form in forms_of(value)}
        )

    def _hide(self, value: str, path: str) -> bool:
        if not _is_credential(value):
            return False
        self.found.append(Found(path, "name", value))
        self._without_secrets(value, path, self._secrets.forms)
        return True

    def _without_secrets(self, text: str, path: str, forms: tuple[str, ...]) -> str:
        cleaned = masked(text, forms)
        if cleaned != text:
            is_secret = not self._echoes or present(text, self._secrets.forms)
            self.found.append(Found(path, "secret" if is_secret else "name", ""))
        return cleaned

    def _rows(self, node: Json) -> Json:
        if isinstance(node, list):
            return [self._rows(item) for item in node]
        if not isinstance(node, dict):
            return self.url(node) if isinstance(node, str) else node
        name, value = node.get("name"), node.get("value")
        if isinstance(name, str) and isinstance(value, str):
            is_credential = self._names.is_header(name) or self._names.is_query(name)
            if is_credential and self._hide(value, f"/{name}"):
                return {**node, "value": MASK}
        return {key: self._rows(item) for key, item in node.items()}

    def _document(self, message: Message, text: str, holder: str | None = None) -> str:
        """Mask a body; or a document that is itself a value, at the path `holder`."""
        has_escapes = any(escape in text for escape in _ESCAPES)
        forms = self._forms if has_escapes or present(text, self._forms) else ()
        if not (forms or has_escapes or self._names.mentioned_in(text)):
            return text
        first = len(self.found)
        walk = Walk(self._names, partial(self._leaf, forms, holder))
        try:
            match media.format_of(text):
                case "json":
                    cleaned = walk.json(message.json)
                    write = jsontext.pretty if "\n" in text.strip() else jsontext.dump
                    return write(cleaned) if len(self.found) > first else text
                case "xml":
                    return self._xml(text, walk, forms, holder or "/")
        except UsageError:
            pass  # It only looked like a document.
        return self._text(text, holder or "/", forms)

    def _xml(self, text: str, walk: Walk, forms: tuple[str, ...], path: str) -> str:
        from wirebench_core.toolbox import xmltext

        first = len(self.found)
        root = xmltext.parse(text)
        walk.xml(root)
        written = xmltext.dump(root) if len(self.found) > first else text
        # What is left can only be in a name, a DOCTYPE or a comment outside the root. A short
        # secret that also spells a tag must not break the markup.
        outside = tuple(
            form for form in forms if len(form) >= 2 * SHORTEST_ECHO and "<" not in form
        )
        cleaned = self._without_secrets(written, path, outside)
        return written if cleaned == written else cleaned.replace(MASK, "&lt;redacted&gt;")

    def _leaf(
        self, forms: tuple[str, ...], holder: str | None, text: str, path: str, named: bool
    ) -> str:
        path = holder or path
        if named:
            return MASK if self._hide(text, path) else text
        if text.startswith(("{", "[", "<")):
            whole = self._without_secrets(text, path, forms)
            return self._document(Message.of_text(whole), whole, path)
        return self._text(text, path, forms)

    def _text(self, text: str, path: str, forms: tuple[str, ...]) -> str:
        if forms:
            text = self._without_secrets(text, path, forms)
        if _FIELD_MARK.search(text) and self._names.mentioned_in(text):
            return patterns.mask_fields(text, self._names, lambda value: self._hide(value, path))
        return text


def _is_credential(value: str) -> bool:
    return bool(value.strip()) and value != MASK and not _REFERENCE.fullmatch(value)


def _parts(found: Found) -> Iterable[str]:
    """A credential, and the pieces of it that a server may echo alone."""
    yield from (found.value, found.value.strip(), unquote_plus(found.value))
    if found.path == "header:set-cookie":
        yield found.value.partition(";")[0].partition("=")[2]
    elif found.path == "header:cookie":
        yield from (pair.partition("=")[2] for pair in found.value.split(";"))
    elif found.path.startswith("header:"):
        yield found.value.rpartition(" ")[2]
