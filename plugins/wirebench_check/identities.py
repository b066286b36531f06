"""Puts real ids into arguments, and keeps every write away from records that are not ours."""

import string
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from msgspec import UNSET

from wirebench_check.cases import Case
from wirebench_check.places import Path, leaves, names_in, put, with_branch
from wirebench_check.records import Record, Records
from wirebench_check.roles import IDS, Kinds, Role, Vocabulary, nouns_of, rank
from wirebench_core.toolbox.jsontext import Json, JsonObject

_ALPHABETS = (string.digits, string.ascii_lowercase, string.ascii_uppercase)
_SURELY_FREE = 8
"""How many characters must be random before a write may take an id for nobody's."""

NOBODY = Record(Kinds(), {}, {})
"""As a subject, it asks for a made-up id even though there are real ones."""


class Filled(NamedTuple):
    arguments: JsonObject
    subject: Record | None
    """The record that they name, unless its id is made up."""


class Identities:
    """Fills the arguments of one operation."""

    def __init__(self, role: Role, known: Vocabulary, records: Records, chance: Random) -> None:
        self._role, self._known, self._records, self._chance = role, known, records, chance
        self._samples = leaves(role.most.context)

    def subjects(self) -> list[Record]:
        """The records that the operation could be about. A write is only ever about our own."""
        for path in reversed(self._role.subjects):
            if found := self._candidates(path, only_own=self._role.writes):
                return self._newest_first(found) if self._role.intent == "delete" else found
        return []

    def renames(self, filled: Filled, arguments: JsonObject) -> bool:
        """Whether a case gives its record another key than the one in its route."""
        before, after = leaves(filled.arguments), leaves(arguments)
        return any(after.get(path, before[path]) != before[path] for path in self._keys(before))

    def allows(self, case: Case) -> bool:
        """Whether a case keeps the route whole and, for a write, names no other record."""
        if case.edge is None:
            return True
        role, value = self._role, case.edge.value
        if case.path in role.route and not role.writes:
            return value is not UNSET and str(value).strip() not in ("", "None", "[['a']]")
        guarded = role.route + (role.subjects + self._ids(case.context) if role.writes else [])
        if case.path in guarded:
            is_missing = value is UNSET and case.expected == "invalid"
            return value == "abc" or (is_missing and case.path not in role.route)
        if case.path in self._keys(leaves(case.context)):
            # A valid key could be another record's, which a rename would overwrite.
            return case.expected != "valid" or value is UNSET
        held = role.route + (role.subjects if role.writes else [])
        if any(path[: len(case.path)] == case.path for path in held):
            # Any other value here would bring an id of its own.
            return case.expected != "valid" and not role.route and value in (UNSET, None, "abc")
        return True

    def filled(self, context: JsonObject, subject: Record | None = None) -> Filled | None:
        """Valid arguments with real or fresh identities; None if a write could hit any record."""
        role = self._role
        subject = subject or next(iter(self.subjects()), None)
        for path in role.subjects if role.writes else ():
            if path not in leaves(context):
                context = with_branch(context, role.most.context, path)
        made_up = role.subjects[-1:] if subject is NOBODY else []
        if made_up:
            subject = next(iter(self.subjects()), None)  # Its parents stay real.
        for path, usual in leaves(context).items():
            kinds = role.reference_at(path, self._known)
            if kinds is None:
                continue
            values = (
                self._fresh(path, usual)
                if path in made_up
                else self._values(path, usual, kinds, subject)
            )
            tried = (put(context, path, value) for value in values)
            fitting = next((each for each in tried if self._fits(each, context)), None)
            if (
                fitting is None
                and role.writes
                and (path in role.subjects or path in self._ids(context))
            ):
                return None
            context = fitting or context
        given = leaves(context)
        for path in self._keys(given):
            kept = put(context, path, given[role.route[-1]])
            context = kept if self._fits(kept, context) else context
        return Filled(context, None if made_up else subject)

    def _keys(self, given: dict[Path, str | int]) -> list[Path]:
        """Where the body of a change repeats the key that ends its route, as `slug` may."""
        role = self._role
        if role.intent != "change" or not role.own_name or role.route[-1] not in given:
            return []
        name = nouns_of(role.own_name)
        return [
            path
            for path in given
            if path not in role.route
            and len(path) == 2
            and nouns_of(str(path[-1])) in (name, name[-1:])
        ]

    @staticmethod
    def _newest_first(found: list[Record]) -> list[Record]:
        """Other records refer to the oldest, so a delete starts with the newest."""
        newest = found[::-1]
        return sorted(newest, key=lambda each: each.may_be_gone or each.may_be_renamed)

    def _values(
        self, path: Path, usual: Json, kinds: Kinds, subject: Record | None
    ) -> Iterator[Json]:
        role, name = self._role, names_in(path)[-1]
        is_subject = path in role.subjects
        is_itself = not is_subject and (bool(kinds & role.kinds) or not kinds)
        if subject and is_subject and name in subject.route and path != role.subjects[-1]:
            yield subject.route[name]
        if subject and subject.kinds & kinds and (is_subject or rank(path) < len(IDS)):
            yield from _named([subject], name, usual)
        if subject and is_subject and name in subject.route:
            yield subject.route[name]
        if not (role.writes and is_itself):
            only_own = role.writes and is_subject
            yield from _named(self._records.of_kinds(kinds, only_own=only_own), name, usual)
        if role.writes:
            yield from self._fresh(path, usual)

    def _candidates(self, path: Path, *, only_own: bool) -> list[Record]:
        name, like = names_in(path)[-1], self._samples.get(path)
        found = self._records.of_kinds(self._role.references.get(path, Kinds()), only_own=only_own)
        if self._role.intent == "change":
            found = [record for record in found if not record.may_be_renamed]
        if self._role.intent in ("change", "delete"):
            found = [record for record in found if not record.is_evidence] or found
        return [record for record in found if record.identity(name, like) is not None]

    def _ids(self, context: JsonObject) -> list[Path]:
        """Where a write gives its own record's id, which a service may take as "replace it"."""
        role = self._role
        return [
            path
            for path in leaves(context)
            if rank(path) < len(IDS)
            and role.kinds & (role.reference_at(path, self._known) or Kinds())
        ]

    def _fits(self, arguments: JsonObject, before: JsonObject) -> bool:
        problems = self._role.target.checker.problems
        return not (found := problems(arguments)) or len(found) <= len(problems(before))

    def _fresh(self, path: Path, usual: Json) -> Iterator[Json]:
        """Values that no record has, in forms that a schema is likely to allow."""
        if isinstance(usual, int):
            yield self._chance.randrange(2_000_000_000, 2**31)
            return
        word = "".join(self._chance.choices(string.ascii_lowercase, k=8))
        if "@" in usual:
            yield f"{word}@example.com"
        yield from (f"check{word}", word, usual + word)
        least = _SURELY_FREE if self._role.writes and path in self._role.subjects else 3
        for alphabets in (_ALPHABETS, _ALPHABETS[:1]):
            scrambled = "".join(self._like(letter, alphabets) for letter in usual)
            if sum(old != new for old, new in zip(usual, scrambled, strict=True)) >= least:
                yield scrambled

    def _like(self, letter: str, alphabets: tuple[str, ...]) -> str:
        return self._chance.choice(next((each for each in alphabets if letter in each), letter))


def _named(records: list[Record], name: str, like: Json) -> Iterator[Json]:
    return (value for each in records if (value := each.identity(name, like)) is not None)
