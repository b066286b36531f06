"""The records that replies have shown, and which of them this check created."""

import threading
from collections.abc import Iterator
from http import HTTPStatus
from itertools import islice

from msgspec import UNSET, Struct

from wirebench_check.places import Path, leaves, names_in
from wirebench_check.roles import IDENTITIES, IDS, Kinds, Role, nouns_of
from wirebench_check.symptoms import Symptom
from wirebench_core.model.exchange import Exchange
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject

RECORDS_OF_A_REPLY = 100


class Record(Struct, eq=False):
    kinds: Kinds
    fields: JsonObject
    """By their words, joined."""
    route: dict[str, Json]
    """The route of the request that showed it, which names its parents."""
    is_own: bool = False
    parent: "Record | None" = None
    """The record under whose route it was created, and with which it may go."""
    needs: "tuple[Record, ...]" = ()
    """The records that its creation named."""
    is_evidence: bool = False
    """A finding names it, so it stays, for the test that `save` makes of the finding."""
    is_deleted: bool = False
    may_be_renamed: bool = False
    """A write gave it another key, so a 404 for the old one does not show that it is gone."""
    is_written: bool = False
    """A write on it succeeded, which may have closed or hidden it."""
    receipt: tuple[Role, JsonObject] | None = None
    """The operation that said it had created it, and the fields of that reply."""

    @property
    def may_be_gone(self) -> bool:
        return self.is_deleted or (self.parent is not None and self.parent.may_be_gone)

    def keep(self) -> None:
        if self.is_own and not self.is_evidence:
            self.is_evidence = True
            for record in self.needs:
                record.keep()

    def identity(self, name: str, like: Json) -> Json:
        """The value by which an argument of this name and type would name it; None if none does."""
        words = nouns_of(name)
        usual = [*(f"{kind}id" for kind in sorted(self.kinds)), *IDENTITIES]
        if words[-1:] == ["index"]:
            usual = ["number", *usual]
        elif words and words[-1] in IDENTITIES[len(IDS) :]:
            usual = []
        for key in ("".join(words), *words[-1:], *usual):
            value = self.fields.get(key)
            if isinstance(value, dict) and key == "".join(words):
                return Record(Kinds(), by_words(value), {}).identity("", like)
            if type(value) is type(like) and value != "":
                return value
            if key.endswith("id") and words and words[-1] in IDS and str(value).isdecimal():
                return type(like)(value)
        return None


class Records:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._all: dict[object, Record] = {}
        self._accepted: list[tuple[Kinds, str, Json]] = []

    def note_accepted(self, role: Role, field: str, value: Json) -> None:
        """Note an invalid value that the service took, and may have stored."""
        if role.writes:
            self._accepted.append((role.kinds, field, value))

    def is_echo(self, role: Role, symptom: Symptom, reply: str) -> bool:
        """Whether a departure only gives such a value back, which is no second fault."""
        return symptom.kind == "departure" and any(
            symptom.field == field and jsontext.as_text(value) in reply
            for kinds, field, value in self._accepted
            if kinds & role.kinds and value is not UNSET
        )

    def of_kinds(self, kinds: Kinds, *, only_own: bool = False) -> list[Record]:
        """Its own come first, and of those the ones that are sure to be there."""
        with self._lock:
            found = [each for each in self._all.values() if each.kinds & kinds]
        own = [each for each in found if each.is_own]
        own.sort(key=lambda each: each.may_be_gone or each.may_be_renamed)
        return own if only_own else own + [each for each in found if not each.is_own]

    @property
    def own(self) -> list[Record]:
        with self._lock:
            return [each for each in self._all.values() if each.is_own]

    def named(self, role: Role, arguments: JsonObject) -> dict[Path, Record]:
        """The known records that some arguments refer to, by place."""
        return {
            path: record
            for path, value in leaves(arguments).items()
            for record in self.of_kinds(role.references.get(path, Kinds()))
            if record.identity(names_in(path)[-1], value) == value
        }

    def read(self, role: Role, arguments: JsonObject, result: Json) -> None:
        route = _route(role, arguments)
        for kinds, fields in islice(_found(result, role.kinds, lists=True), RECORDS_OF_A_REPLY):
            self._add(Record(kinds, fields, route))

    def created(
        self, role: Role, arguments: JsonObject, exchange: Exchange, subject: Record | None
    ) -> None:
        """Note what a write made. A record that a read had shown is never its own."""
        _, fields = next(_found(exchange.result, role.kinds, lists=False), (None, {}))
        if not fields:
            # A reply may be only the new id, or only say where the record is.
            values = list(leaves([exchange.result]).values())
            place = (exchange.response.header("location") or "").partition("?")[0].rstrip("/")
            values = [place.rpartition("/")[2]] if place else values
            fields = {"id": values[0]} if len(values) == 1 and " " not in str(values[0]) else {}
        sent = {names_in(path)[-1]: value for path, value in reversed(leaves(arguments).items())}
        route = _route(role, arguments)
        sent = {name: sent[name] for name in sent if name not in route or name == role.own_name}
        parent = subject if route else None
        needs = tuple(self.named(role, arguments).values())
        record = Record(role.kinds, by_words(sent) | fields, route, True, parent, needs)
        if exchange.status != HTTPStatus.ACCEPTED:
            record.receipt = role, fields
        self._add(record)

    def forget(self, record: Record) -> None:
        with self._lock:
            record.is_deleted = True
            self._all = {key: each for key, each in self._all.items() if each is not record}

    def _add(self, record: Record) -> None:
        names = (*(f"{kind}id" for kind in sorted(record.kinds)), *IDENTITIES)
        name = next((name for name in names if name in record.fields), None)
        identity = str(record.fields[name] if name else record.route)
        with self._lock:
            if not any((kind, identity) in self._all for kind in record.kinds):
                self._all[min(record.kinds, default=""), identity] = record


def _route(role: Role, arguments: JsonObject) -> dict[str, Json]:
    given = leaves(arguments)
    return {str(path[-1]): given[path] for path in role.route if path in given}


def by_words(fields: JsonObject) -> JsonObject:
    return {"".join(nouns_of(name)): value for name, value in fields.items()}


def _found(value: Json, kinds: Kinds, *, lists: bool) -> Iterator[tuple[Kinds, JsonObject]]:
    """An object with an identity is a record. Any other only wraps what it holds."""
    if isinstance(value, list) and lists:
        for item in value:
            yield from _found(item, kinds, lists=lists)
    elif isinstance(value, dict):
        fields = by_words(value)
        names = (*IDENTITIES, *(f"{kind}id" for kind in kinds))
        is_record = any(type(fields.get(name)) in (str, int) for name in names)
        if is_record:
            yield kinds, fields
        for name, inner in value.items():
            if isinstance(inner, dict | list):
                own = frozenset(nouns_of(name)[-1:])
                yield from _found(inner, own if is_record else kinds, lists=lists)
