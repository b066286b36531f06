"""Masks the messages of one exchange, and remembers what it found there."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Headers, Message
from wirebench_core.model.shown import MASK, MASK_IN_XML, Mask, ShownMessage
from wirebench_core.redaction import echoes, patterns
from wirebench_core.redaction.documents import Walk
from wirebench_core.redaction.echoes import Found
from wirebench_core.redaction.forms import Forms, masked, present, spans, without
from wirebench_core.redaction.names import Names
from wirebench_core.redaction.secrets import SHORTEST_ECHO, Secrets
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.jsontext import Json

_REFERENCE = re.compile(r"(\w+[ =])?(\$\{[^}]+\}|wbh_[0-9a-f]{32})")
"""A placeholder or a handle stands for a credential; it is not one."""

_ESCAPES = ("\\u", "\\/", "&#", "<![CDATA[", "<!ENTITY")
"""Spellings that hide a name or a secret from a search of the unparsed text."""

_ANY_ESCAPE = re.compile(r"[\\&<]")

_FIELD_MARK = re.compile("[=\"'<]")
"""A text without one of these has no fields."""

_SHORTEST_QUOTE = 3
"""What a check says is searched for credentials this long."""

SHORTEST_REMEMBERED = 4
"""A shorter secret is masked only in the exchange that used it."""

ENCODED_CREDENTIALS = 1000
"""Of more credentials than this in one exchange, the rest are looked for only as they are."""


class Masker:
    """A body with nothing to mask is passed on as it is; a masked one stays well-formed."""

    def __init__(self, names: Names, secrets: Secrets) -> None:
        self._names = names
        self._secrets = secrets
        self._short_secrets = Forms()
        self._echoes = Forms()
        self._quotes = Forms()
        self._quoted = 0
        """How many of `found` are in `_quotes`."""
        self._credentials: set[str] = set()
        self._auth_headers: set[str] = set()
        self.found: list[Found] = []

    def also_header(self, name: str) -> None:
        """Mask one more header: the one that the auth in use sets."""
        self._auth_headers.add(name.lower())

    def conceal(self, value: str, *, for_good: bool = False) -> None:
        """Mask a secret that this exchange uses: here however short it is, and later too."""
        is_short = len(value) < SHORTEST_ECHO
        if len(value) >= SHORTEST_REMEMBERED:
            self._secrets.add(value, for_good=for_good, as_word=is_short)
        if is_short and value.strip():
            self._short_secrets.add(value)

    def expect_echoes(self) -> None:
        """From now on, mask the credentials that were sent wherever they stand."""
        if self.found:
            self._learn(self._echoes, self.found, partial(echoes.of_sent, names=self._names))

    def repeats(self, issued: list[Found], shown: ShownMessage) -> bool:
        """Expect echoes of a response's own credentials. True if it still shows one."""
        self._learn(self._echoes, issued, partial(echoes.of_received, names=self._names))
        texts = (shown.text or "", *(value for _, value in shown.headers))
        return present("\n".join(texts), [self._echoes])

    def message(self, message: Message) -> ShownMessage:
        first = len(self.found)
        headers = self.headers(message.headers)
        if message.text is None:
            readable = self._part_headers(message, message.body.decode("latin-1"))
            text, binary = None, self._text(readable, "/", self._forms).encode("latin-1")
        else:
            text, binary = self._document(message, self._part_headers(message, message.text)), b""
        masks = [Mask(path=each.path, kind=each.kind) for each in self.found[first:]]
        return ShownMessage(
            headers=headers,
            content_type=message.content_type,
            text=text,
            binary=binary,
            masks=tuple(dict.fromkeys(masks)),
        )

    def headers(self, headers: Headers) -> tuple[tuple[str, str], ...]:
        forms = self._forms
        has_secrets = bool(forms) and present("\n".join(value for _, value in headers), forms)
        return tuple([(name, self.header(name, value, has_secrets)) for name, value in headers])

    def header(self, name: str, value: str, has_secrets: bool = True) -> str:
        if self._names.is_header(name) or name.lower() in self._auth_headers:
            return MASK if self._hide(value, f"header:{name.lower()}") else value
        if has_secrets or "?" in value or "#" in value or "@" in value:
            return self.url(value, f"header:{name.lower()}")
        return value

    def url(self, url: str, path: str = "url") -> str:
        url = patterns.mask_url(url, self._names, lambda value: self._hide(value, path))
        return self._without_secrets(url, path, self._forms)

    def text(self, text: str) -> str:
        """Mask the secrets in a text that holds no fields."""
        return masked(text, self._forms)

    def value(self, value: Json) -> Json:
        """Mask a JSON value. One that is too deep to walk comes back as masked text."""
        text = jsontext.dump(value)
        forms = self._forms_to_seek(text)
        if forms is None:
            return value
        first = len(self.found)
        try:
            cleaned = self._walk(forms, None).json(value)
        except RecursionError:
            cleaned = self._text(text, "/", forms)
        return cleaned if len(self.found) > first else value

    def arguments(self, arguments: Json) -> Json:
        """Mask a call's arguments, also those that proved to be credentials on the wire."""
        sent = {
            part
            for each in self.found
            if each.path.startswith(("header:", "url"))
            for part in echoes.parts(each)
        }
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
        if text.strip('"') in self._credentials:
            return MASK
        self._learn(self._quotes, self.found[self._quoted :], _quotable)
        self._quoted = len(self.found)
        text = masked(text, [*self._known_secrets, self._quotes])
        if self._names.mentioned_in(text):
            text = patterns.mask_fields(text, self._names, _is_credential)
        return patterns.mask_url(text, self._names, _is_credential)

    @property
    def _known_secrets(self) -> Sequence[Forms]:
        return self._secrets.forms, self._short_secrets

    @property
    def _forms(self) -> Sequence[Forms]:
        return [*filter(None, (self._secrets.forms, self._short_secrets, self._echoes))]

    def _forms_to_seek(self, document: str) -> Sequence[Forms] | None:
        """What its values may hold. None if it has no credential either, and needs no parsing."""
        forms = self._forms
        if _has_escapes(document, forms) or present(document, forms):
            return forms
        return () if self._names.mentioned_in(document) else None

    def _learn(
        self, forms: Forms, found: list[Found], pick: Callable[[Found], Iterable[str]]
    ) -> None:
        named = (each for each in found if each.kind == "name" and each.value)
        for count, value in enumerate(dict.fromkeys(part for each in named for part in pick(each))):
            as_word = len(value) < SHORTEST_ECHO or echoes.is_ordinary(value)
            if count < ENCODED_CREDENTIALS and len(value) <= echoes.LONGEST:
                forms.add(value, as_word=as_word)
            else:
                forms.add_verbatim(value, as_word=as_word)

    def _hide(self, value: str, path: str) -> bool:
        if not _is_credential(value):
            return False
        self.found.append(Found(path, "name", value))
        self._credentials.add(value)
        if not self._secrets.was_fetched(value):
            self._without_secrets(value, path, self._known_secrets)
        return True

    def _without_secrets(self, text: str, path: str, forms: Sequence[Forms]) -> str:
        cleaned = masked(text, forms)
        if cleaned != text:
            is_secret = not self._echoes or present(text, self._known_secrets)
            self.found.append(Found(path, "secret" if is_secret else "name", ""))
        return cleaned

    def _part_headers(self, message: Message, body: str) -> str:
        if not message.content_type.startswith("multipart/"):
            return body
        return patterns.mask_headers(
            body, self._names, lambda name, value: self._hide(value, f"header:{name.lower()}")
        )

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
        forms = self._forms_to_seek(text)
        if forms is None:
            return text
        walk = self._walk(forms, holder)
        try:
            match media.format_of(text):
                case "json":
                    return self._outside_values(self._json(message.json, text, walk), holder, forms)
                case "xml":
                    return self._outside_values(self._xml(text, walk), holder, forms)
        except (UsageError, RecursionError):
            pass  # It only looked like a document, or is too deep to walk.
        return self._text(text, holder or "/", forms)

    def _walk(self, forms: Sequence[Forms], holder: str | None) -> Walk:
        def is_clean(part: str) -> bool:
            if _ANY_ESCAPE.search(part) or self._names.mentioned_in(part):
                return False
            return not (forms and present(part, forms))

        return Walk(self._names, partial(self._leaf, forms, holder), is_clean)

    def _json(self, parsed: Json, text: str, walk: Walk) -> str:
        first = len(self.found)
        cleaned = walk.json(parsed)
        if len(self.found) == first:
            return text
        return jsontext.pretty(cleaned) if "\n" in text.strip() else jsontext.dump(cleaned)

    def _xml(self, text: str, walk: Walk) -> str:
        from wirebench_core.toolbox import xmltext

        first = len(self.found)
        root = xmltext.parse(text)
        walk.xml(root)
        return xmltext.dump(root) if len(self.found) > first else text

    def _outside_values(self, written: str, holder: str | None, forms: Sequence[Forms]) -> str:
        """A secret may be a piece of the markup, or stand in a name, a comment or a repeated key.

        A word that also spells a tag or `true` must not break the document.
        """
        left = [
            (start, end)
            for start, end in spans(written, self._known_secrets if forms else ())
            if end - start >= SHORTEST_ECHO and not self._is_a_name(written[start:end])
        ]
        if left:
            self.found.append(Found(holder or "/", "secret", ""))
        is_xml = media.format_of(written) == "xml"
        return without(written, left, MASK_IN_XML if is_xml else MASK)

    def _is_a_name(self, text: str) -> bool:
        return self._names.is_field(text) or echoes.is_ordinary(text)

    def _leaf(
        self, forms: Sequence[Forms], holder: str | None, text: str, path: str, named: bool
    ) -> str:
        path = holder or path
        if named:
            return MASK if self._hide(text, path) else text
        if text.startswith(("{", "[", "<")):
            whole = self._without_secrets(text, path, forms)
            return self._document(Message.of_text(whole), whole, path)
        return self._text(text, path, forms)

    def _text(self, text: str, path: str, forms: Sequence[Forms]) -> str:
        if forms:
            text = self._without_secrets(text, path, forms)
        if _FIELD_MARK.search(text) and self._names.mentioned_in(text):
            return patterns.mask_fields(text, self._names, lambda value: self._hide(value, path))
        return text


def _has_escapes(document: str, forms: Sequence[Forms]) -> bool:
    """Whether a name or one of the forms may be spelled so that a search would miss it."""
    has_any = "\\" in document or "&" in document
    if has_any and any(each.needs_escaping for each in forms):
        return True
    # One character is found many times as fast as two, and each of the escapes has one of these.
    return (has_any or "!" in document) and any(escape in document for escape in _ESCAPES)


def _is_credential(value: str) -> bool:
    return bool(value.strip()) and value != MASK and not _REFERENCE.fullmatch(value)


def _quotable(found: Found) -> Iterable[str]:
    return (part for part in echoes.parts(found) if len(part.strip()) >= _SHORTEST_QUOTE)
