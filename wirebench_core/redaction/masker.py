"""Masks the parts of one exchange, and remembers the credentials that it found there."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import TypeVar
from urllib.parse import parse_qsl

from msgspec import UNSET, structs

from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.model.shown import MASK, ShownMessage
from wirebench_core.redaction import shapes
from wirebench_core.redaction.index import Known
from wirebench_core.redaction.names import Names
from wirebench_core.redaction.policy import Field, Policy, implied_by
from wirebench_core.redaction.repeats import Repeats, parts_of, sought
from wirebench_core.redaction.scan import Scan
from wirebench_core.redaction.secrets import Secrets
from wirebench_core.redaction.short_secrets import ShortSecrets, pattern_for
from wirebench_core.redaction.spans import Found, masked
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json

_Shown = TypeVar("_Shown")

_ORIGIN = r"^(?:\w+://[^/?#]*)?"


class Masker:
    """What it finds in one part, it also masks under any other name in that part and later ones."""

    def __init__(self, names: Names, secrets: Secrets) -> None:
        self._policy = Policy(names)
        self._secrets = secrets
        self._repeats = Repeats()
        self._short = ShortSecrets()
        self.found: list[Found] = []

    def mark(self, names: Mapping[str, frozenset[str]]) -> None:
        """Take further names for credentials, except under the parents given with each."""
        if names:
            self._policy = structs.replace(self._policy, marked={**self._policy.marked, **names})

    def alias(self, alias: str, name: str) -> None:
        """Mask a name that stands for a credential's."""
        if name in self._policy.marked or self._policy.names.is_field(name):
            self.mark({alias: frozenset()})

    def also_header(self, name: str) -> None:
        """Mask one more header: the one that the auth in use sets."""
        if name.lower() != "authorization":
            self.mark({name.lower(): frozenset()})

    def conceal(self, value: str, *, permanent: bool = False) -> None:
        """Mask a secret that the request may hold under any name, here and later."""
        self._secrets.add(value, permanent=permanent)
        if value.strip() and not shapes.is_distinctive(value):
            self._short.placed[value] += 1
            self._short.named.add((value, ""))

    def learn(self, arguments: Json) -> None:
        """Note the credentials of a call, which an error may quote and a URL may hold unnamed."""
        self.value(arguments)

    def sending_back(self, found: list[Found]) -> None:
        """Mask the values that handles put into the request."""
        for value in sought(found, is_reply=True):
            self._secrets.add(value)
        for item in found:
            if item.kind != "literal" and shapes.is_distinctive(item.value):
                self._repeats.add_verbatim(item.value)
            elif item.kind != "literal":
                self._short.placed[item.value] += 1

    def request(self, url: str, message: Message) -> tuple[str, ShownMessage]:
        """A short secret that it holds under no credential's name takes a second pass."""
        if (implied := implied_by(url)) != self._policy.implied:
            self._policy = structs.replace(self._policy, implied=implied)
        first = len(self.found)
        shown = self._mask(lambda scan: (scan.url(url), scan.message(message)))
        left = self._short.left_over(self.found[first:])
        if not left:
            return shown
        del self.found[first:]
        # The origin stays, or a password `1` would show in 127.0.0.1.
        cut = len(re.findall(_ORIGIN, url)[0])
        placed = pattern_for(left, "\n".join(_texts_of((shown[0][cut:], shown[1]))))
        rest, shown_message = self._mask(
            lambda scan: (scan.url(url[cut:]), scan.message(message)), placed=placed
        )
        fields = [*parse_qsl(url.partition("?")[2])]
        fields += ((found.name, found.value) for found in self.found[first:])
        names = {name: value for name, value in fields if name and value in left}
        self._policy = structs.replace(self._policy, placed=names)
        return self.url(url[:cut]) + rest, shown_message

    def response(
        self, message: Message, result: Json, *, of_login: bool = False
    ) -> tuple[ShownMessage, Json, list[Found], list[Found]]:
        """A response and its JSON form, masked; then what was found in the one and the other."""
        in_message = 0
        is_json = result is vars(message).get("json")
        is_body = result is not None and (is_json or result is vars(message).get("outline"))

        def both(scan: Scan) -> tuple[ShownMessage, Json]:
            nonlocal in_message
            shown = scan.message(message)
            in_message = len(scan.found)
            if not is_body:
                return shown, scan.value(result)
            # The result is the parsed body, which need not be searched again.
            in_body = [item for item in scan.found if item.path.startswith("/")]
            scan.found += in_body
            return shown, UNSET if in_body else result

        first = len(self.found)
        policy = structs.replace(self._policy, issues_credentials=of_login, is_reply=True)
        shown, shown_result = self._mask(both, policy, is_reply=True)
        self._short.readable = shown.text or ""
        if shown_result is UNSET:
            shown_result = _parsed(shown.text or "", as_outline=not is_json)
        found = self.found[first:]
        for value in sought(found, is_reply=True) if found else ():
            self._secrets.add(value)  # A later reply may repeat it under an ordinary name.
        return shown, shown_result, found[:in_message], found[in_message:]

    def message(self, message: Message) -> ShownMessage:
        return self._mask(lambda scan: scan.message(message))

    def url(self, url: str) -> str:
        return self._mask(lambda scan: scan.url(url))

    def value(self, value: Json) -> Json:
        return self._mask(lambda scan: scan.value(value))

    def text(self, text: str) -> str:
        """Mask the known values in a text that holds no fields."""
        return masked(text, self._known().spans(text))

    def arguments(self, arguments: Json) -> Json:
        """Mask a call's arguments, also those that proved to be credentials on the wire."""
        sent = {
            (found.name.lower(), part)
            for found in self.found
            if found.path.startswith(("header:", "url"))
            for part in (found.value, *parts_of(found))
        }
        return self.value(_without_sent(arguments, "", sent) if sent else arguments)

    def settings(self, fields: Json) -> Json:
        """Mask the keys of a project file, whose rows are headers and query parameters."""
        return self.value(self._rows(fields))

    def finding(self, text: str, path: str | None = None, about: str = "") -> str:
        """Mask what a check says, since it may quote a value.

        `path` is where that value stood, and `about` is what the check is called.
        """
        scan = Scan(self._policy, self._secrets, self._known())
        if path:
            steps = [step for step in re.split(r"/@?|\[\d+\]", path) if not step.isdigit()]
            parent, name = ["", "", *(step.rpartition(":")[2] for step in steps if step)][-2:]
            value = jsontext.parse_or_text(text)
            shown = scan.value(value, Field(name, parent, in_list=path[-1].isdigit()))
            if shown != value:
                is_text = shown == MASK or value == text
                text = jsontext.as_text(shown) if is_text else jsontext.dump(shown)
        quoted = self._short.quoted_in(text, f"{path or ''} {about} {text}".lower())
        return scan.text(masked(text, list(quoted)))

    def _known(self, placed: str = "") -> Known:
        return Known([index for index in (self._secrets.index, self._repeats) if index], placed)

    def _mask(
        self,
        run: Callable[[Scan], _Shown],
        policy: Policy | None = None,
        *,
        placed: str = "",
        is_reply: bool = False,
    ) -> _Shown:
        """A part that repeats one of its own credentials takes a second pass."""
        scan = Scan(policy or self._policy, self._secrets, self._known(placed))
        shown = run(scan)
        if self._learn(scan.found, is_reply) and any(map(self._repeats.spans, _texts_of(shown))):
            del shown  # It may be as large as the body.
            scan = Scan(policy or self._policy, self._secrets, self._known(placed))
            shown = run(scan)
        self.found += scan.found
        return shown

    def _learn(self, found: list[Found], is_reply: bool) -> bool:
        if not found:
            return False
        values = sought(found, is_reply=is_reply)
        has_new = self._repeats.learn(value for value in values if value not in self._secrets.index)
        self._short.named.update(
            (part, item.name.lower())
            for item in found
            if item.kind != "literal"
            for part in (item.value, *parts_of(item))
            if part and part not in self._repeats
        )
        return has_new

    def _rows(self, node: Json) -> Json:
        if isinstance(node, list):
            return [self._rows(item) for item in node]
        if not isinstance(node, dict):
            return node
        name, value = node.get("name"), node.get("value")
        if isinstance(name, str) and isinstance(value, str):
            as_header, as_query = Field(name, place="header"), Field(name, place="query")
            field = max(as_query, as_header, key=self._policy.hint)
            return {**node, "value": self._mask(lambda scan: scan.value(value, field))}
        return {key: self._rows(item) for key, item in node.items()}


def _without_sent(node: Json, name: str, sent: set[tuple[str, str]]) -> Json:
    if isinstance(node, dict):
        return {key: _without_sent(item, key, sent) for key, item in node.items()}
    if isinstance(node, list):
        return [_without_sent(item, name, sent) for item in node]
    is_sent = type(node) in (str, int) and any(
        str(node) == value and (key == name.lower() or not shapes.is_common(value))
        for key, value in sent
    )
    return MASK if is_sent else node


def _parsed(text: str, *, as_outline: bool) -> Json:
    with suppress(UsageError):
        if as_outline:
            return jsontext.outline(text)
    return jsontext.parse_or_text(text)


def _texts_of(shown: object) -> Iterator[str]:
    if isinstance(shown, ShownMessage):
        yield shown.binary.decode("latin-1") if shown.text is None else shown.text
        yield "\n".join(value for _, value in shown.headers)
    elif isinstance(shown, tuple):
        for part in shown:
            yield from _texts_of(part)
    elif shown is not UNSET:
        yield shown if isinstance(shown, str) else jsontext.dump(shown)
