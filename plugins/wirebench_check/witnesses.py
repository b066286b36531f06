"""Asks a service's other operations whether a record is there, when one says that it is not."""

import re
from collections.abc import Callable, Iterator
from urllib.parse import urlsplit

from wirebench_check.places import leaves, names_in, put, with_branch
from wirebench_check.records import Record, by_words
from wirebench_check.roles import IDS, KEYS, Role, nouns_of
from wirebench_check.symptoms import holds
from wirebench_core.model.exchange import Exchange
from wirebench_core.toolbox.jsontext import Json, JsonObject

_PLAIN_KEY = re.compile(r"[A-Za-z0-9_-]{1,64}")
"""A router may read any other key as something else, as with a slash or a suffix."""
_CREDENTIAL = re.compile(r"(?i)auth|cookie|key|token|session|security")
_HOLDERS = ("data", "item", "result", "content", "record", "row", "value", "entry")


class Witnesses:
    """For an operation on one record of a collection: that collection's lists and reads."""

    def __init__(
        self,
        role: Role,
        roles: list[Role],
        ask: Callable[[Role, JsonObject], Exchange | None],
    ) -> None:
        self._role, self._ask = role, ask
        reads = [each for each in roles if not each.writes and each is not role]
        self._lists = [each for each in reads if each.holds_records_of(role)]
        self._reads = [each for each in reads if role.writes and each.shares_records_with(role)]

    def concern(self, record: Record, arguments: JsonObject) -> bool:
        """Whether the reply to these arguments can only be about this record, as it was shown."""
        role, given = self._role, leaves(arguments)
        if not role.is_on_one_record or record.may_be_gone or record.is_written:
            return False
        if any(each.may_be_gone or each.may_be_renamed for each in record.needs):
            return False
        key = given.get(role.subjects[-1])
        if not given.keys() >= set(role.subjects) or not _PLAIN_KEY.fullmatch(str(key)):
            return False
        if record.identity(names_in(role.subjects[-1])[-1], key) != key:
            return False
        for path, value in given.items():
            name = "".join(nouns_of(names_in(path)[-1]))
            if path in role.route or path == role.subjects[-1] or record.fields.get(name) == value:
                continue
            # Any other value could be a filter, or name another record.
            is_new_value = role.intent == "change" and name in record.fields
            if not (is_new_value and role.references.get(path, role.kinds) & role.kinds):
                return False
        return True

    def may_hide(self, exchange: Exchange) -> bool:
        """A caller who is known may be shown a record in a list, and have no right to read it."""
        names = [name for name, _ in exchange.request.headers] + [urlsplit(exchange.url).query]
        is_signed = "UsernameToken" in (exchange.request.text or "")
        is_secured = self._role.target.operation.secured
        return is_secured or is_signed or any(map(_CREDENTIAL.search, names))

    def show(self, record: Record, arguments: JsonObject) -> str | None:
        """How the service shows now that the record is there; None if it does not."""
        role, given = self._role, leaves(arguments)
        key = given[role.subjects[-1]]
        for witness in (*self._reads, *self._lists):
            is_read, asked = witness in self._reads, witness.least.context
            places = witness.subjects if is_read else witness.route
            for place, ours in zip(places, role.subjects, strict=False):
                asked = put(with_branch(asked, witness.most.context, place), place, given[ours])
            reply = self._ask(witness, asked)
            if reply is None or not reply.ok:
                continue
            # One route takes one kind of key, whatever its field is called.
            if is_read and witness.route and holds(reply, key):
                return f"{witness.target.entry.key} returns it"
            if any(self._is_key(by_words(each), key) for each in self._shown(reply.result)):
                return f"{witness.target.entry.key} {'returns' if is_read else 'lists'} it"
        return None if self._lists or self._reads else self._creation(record, arguments)

    def other_key(self, arguments: JsonObject, reply: Exchange) -> Json:
        """The key of the record that a read gave in place of the one asked for; else None."""
        key = leaves(arguments)[self._role.subjects[-1]]
        if holds(reply, key):
            return None
        held = (self._key_in(by_words(each), key) for each in self._shown(reply.result))
        return next((each for each in held if type(each) is type(key)), None)

    def _creation(self, record: Record, arguments: JsonObject) -> str | None:
        """Where nothing lists the collection, only the reply to its create speaks for a record."""
        role, given = self._role, leaves(arguments)
        if record.receipt is None or role.writes:
            return None
        creator, fields = record.receipt
        parents = [str(given[path]) for path in role.route[:-1]]
        is_here = creator.holds_records_of(role) and parents == [*map(str, record.route.values())]
        if is_here and self._is_key(fields, given[role.subjects[-1]]):
            return f"{creator.target.entry.key} created it"
        return None

    def _is_key(self, fields: JsonObject, key: Json) -> bool:
        held = self._key_in(fields, key)
        return held is not None and str(held) == str(key)

    def _key_in(self, fields: JsonObject, like: Json) -> Json:
        """What a record has in the one field that the operation can mean; None if not sure."""
        role = self._role
        words = nouns_of(names_in(role.subjects[-1])[-1])
        names = ["".join(words), *(words[-1:] if role.kinds.issuperset(words[:-1]) else ())]
        names += [f"{kind}id" for kind in sorted(role.kinds)] if words == ["id"] else []
        name = next((each for each in names if each in fields), None)
        if name is None:
            return None
        # A text where the record has a number may stand for its UUID or its slug.
        others = (each for each in (*IDS, *KEYS) if each != name)
        is_sure = type(fields[name]) is type(like) or not any(each in fields for each in others)
        return fields[name] if is_sure else None

    def _shown(self, value: Json) -> Iterator[JsonObject]:
        """A reply's own records and their wrappers, but none that they refer to or include."""
        if isinstance(value, list):
            yield from (each for each in value if isinstance(each, dict))
        elif isinstance(value, dict):
            yield value
            for name, each in value.items():
                if len(value) == 1 or set(nouns_of(name)[-1:]) & {*_HOLDERS, *self._role.kinds}:
                    yield from self._shown(each)
