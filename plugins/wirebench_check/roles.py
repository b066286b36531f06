"""What an operation does, and which of its arguments name records, as far as names tell."""

import re
from collections.abc import Iterable
from typing import Literal, TypeAlias

from wirebench_check.cases import least_and_most
from wirebench_check.places import Path, leaves, names_in
from wirebench_core.contracts.catalog import Target
from wirebench_core.toolbox.identifiers import words_of

Intent = Literal["read", "create", "change", "delete", "other"]
Kinds: TypeAlias = frozenset[str]
"""The words that a kind of record may go by, in the singular."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_READS = _words(
    "get list find search query read fetch retrieve lookup describe show count view browse "
    "calculate compute convert validate verify estimate echo ping is has"
)
_CREATES = _words("create add new insert register place submit post make")
_DELETES = _words("delete remove destroy purge erase drop")
_NEVER_SAFE = _DELETES | _words("reset clear logout signout logoff shutdown restart wipe flush")
_CHANGES = _NEVER_SAFE | _words(
    "update set put patch edit modify change replace rename move merge save store upsert write "
    "cancel close archive approve reject enable disable activate deactivate lock unlock block ban "
    "revoke rotate regenerate expire invalidate stop start run execute trigger sync import migrate "
    "restore rebuild reindex reload truncate prune cleanup clean empty mark assign publish apply "
    "transfer withdraw deposit refund pay checkout adjust increase decrease increment decrement"
)
_ON_A_RECORD = _words(
    "get read fetch retrieve lookup describe show view find update edit modify change replace "
    "patch put delete remove destroy erase"
)
_FILLERS = _words("api v all by for of to the and or partial request my one many")

IDS = ("id", "uuid", "guid", "pk")
_OWN_KEYS = ("sku", "isbn", "username", "login")
KEYS = (*_OWN_KEYS, "slug", "code", "key", "number", "no", "ref")
_NAMES = ("reference", "index", "name", "email", "title", "label")
IDENTITIES = (*IDS, *KEYS, *_NAMES)
"""The fields that can tell one record from the others, the surest first."""

_VARIABLE = re.compile(r"\{[^{}]*\}")
_LAST_VARIABLE = re.compile(r"\{([^{}]*)\}/?$")


def singular(word: str) -> str:
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes", "tuses")):
        return word[:-2]
    return word if word.endswith(("ss", "us")) else word.removesuffix("s")


def nouns_of(text: str) -> list[str]:
    return [singular(word) for word in words_of(text) if word not in _FILLERS]


class Role:
    """One operation's part in a check."""

    def __init__(self, target: Target) -> None:
        self.target, operation = target, target.operation
        self.least, self.most = least_and_most(target)
        route = operation.route
        self.route: list[Path] = [(route.argument, name) for name in route.names] if route else []
        self._method, _, self._path = operation.key.partition(" /")
        if self._path or operation.key.endswith(" /"):
            steps = [step for step in _VARIABLE.sub("", self._path).split("/") if step]
            words = words_of(steps[-1] if steps else "")
            self.kinds = frozenset(nouns_of(" ".join(words))[-1:])
            self.intent = self._by_method(words, words_of(operation.name))
        else:
            words = words_of(operation.key.rpartition("/")[2])
            self.kinds = frozenset(nouns_of(" ".join(words[1:]))).difference(IDENTITIES)
            self.intent = self._by_name(words)
        self._verbs = {*words[:1], *words[-1:]}
        self.is_harmless = operation.safe and _NEVER_SAFE.isdisjoint(words)
        self.references: dict[Path, Kinds] = {}
        """The places that name a record, with its kind. `relate` fills these two."""
        self.subjects: list[Path] = []
        """Those of them that name what the operation reads, changes or adds to."""

    @property
    def writes(self) -> bool:
        return self.intent != "read"

    @property
    def own_name(self) -> str | None:
        """The variable that ends its path: the name that a write there gives its record."""
        return found[1] if (found := _LAST_VARIABLE.search(self._path)) else None

    def is_collection_of(self, other: "Role") -> bool:
        """Whether the other's path is this one's and a variable, as a record's is."""
        return bool(self._path) and other._path.startswith(self._path.rstrip("/") + "/{")

    @property
    def is_on_one_record(self) -> bool:
        """Whether it reads, changes or deletes a record itself, and nothing that one may lack."""
        if self.intent not in ("read", "change", "delete") or not self.subjects:
            return False
        if self._path:
            is_whole_step = self._shape.endswith("/{}") and self._method != "POST"
            return is_whole_step and len(self.route) == self._shape.count("{}")
        is_own_key = bool(self.references.get(self.subjects[-1], Kinds()) & self.kinds)
        return len(self.subjects) == 1 and is_own_key and not _ON_A_RECORD.isdisjoint(self._verbs)

    def holds_records_of(self, other: "Role") -> bool:
        """Whether it lists, or adds to, the very collection that the other takes a record from."""
        if self._path or other._path:
            return other._shape == f"{self._shape}/{{}}"
        return self._is_beside(other) and not self.is_on_one_record

    def shares_records_with(self, other: "Role") -> bool:
        """Whether both are on one record of the same collection."""
        is_same = self._shape == other._shape if self._path else self._is_beside(other)
        return is_same and self.is_on_one_record

    def _is_beside(self, other: "Role") -> bool:
        services = {each.target.operation.key.rpartition("/")[0] for each in (self, other)}
        return len(services) == 1 and self.kinds == other.kinds

    @property
    def _shape(self) -> str:
        return _VARIABLE.sub("{}", self._path).rstrip("/")

    def adds_to(self, other: "Role") -> bool:
        """Whether it makes the records that the other changes or deletes."""
        if self._path:
            return self._method == "POST" and self._path == other._path
        return self.intent == "create" and bool(self.kinds & other.kinds)

    @property
    def is_by_path(self) -> bool:
        return bool(self._path)

    def reference_at(self, path: Path, known: "Vocabulary") -> Kinds | None:
        if path in self.route:
            return self._kinds_in_route(str(path[-1]))
        *holders, name = names_in(path)
        *before, last = nouns_of(name) or [""]
        if last not in IDENTITIES:
            return frozenset([last]) if last in known.kinds - self.kinds else None
        if before:
            return frozenset(before[-1:]) if last in IDS or before[-1] in known.kinds else None
        holder = known.kinds.intersection(nouns_of(holders[-1] if holders else ""))
        return known.keys.get(last) or holder or self.kinds

    def _kinds_in_route(self, name: str) -> Kinds:
        before = self._path.partition(f"{{{name}}}")[0].rstrip("/").rpartition("/")[2]
        words = nouns_of(_VARIABLE.sub("", before))[-1:] + nouns_of(name)
        return frozenset(words).difference(IDENTITIES)

    def _by_method(self, words: list[str], named: list[str]) -> Intent:
        if self.target.operation.safe and _NEVER_SAFE.isdisjoint(words):
            return "read"
        if self._method == "DELETE":
            return "delete"
        # A plural, as in `POST /transfers`, names a collection and is no verb.
        verbs = words + (named if _CREATES.isdisjoint(named) else named[:1])
        if self._method != "POST" or not _CHANGES.isdisjoint(verbs):
            return "change"
        if not _READS.isdisjoint(words[:1]):
            return "read"
        return "other" if _CREATES.isdisjoint(named) else "create"

    def _by_name(self, words: list[str]) -> Intent:
        # The verb comes first or, as in `OrderCreate`, last.
        verbs = (
            set(words[:1]) if set(words[:1]) & (_READS | _CREATES) else {*words[:1], *words[-1:]}
        )
        if _DELETES.intersection(words):
            return "delete"
        if _CHANGES & verbs or _NEVER_SAFE.intersection(words) or {"and", "or"} & set(words):
            return "change"
        if self.target.operation.safe or _READS & verbs:
            return "read"
        return "create" if _CREATES & verbs else "other"


class Vocabulary:
    """The kinds of record in one contract, and the keys that belong to one kind, such as `sku`."""

    def __init__(self, roles: list[Role]) -> None:
        self.kinds = frozenset(kind for role in roles for kind in role.kinds)
        self.keys: dict[str, Kinds] = {}
        for role in roles:
            names = [nouns_of(names_in(path)[-1]) for path in leaves(role.most.context)]
            key = "".join(names[0]) if len(names) == 1 else ""
            if role.kinds and role.intent in ("read", "delete") and key in _OWN_KEYS:
                self.keys.setdefault(key, role.kinds)


def relate(roles: Iterable[Role]) -> Vocabulary:
    """Settle what can be told only from all the operations of a contract together."""
    roles = list(roles)
    known = Vocabulary(roles)
    for role in roles:
        if role.intent == "other" and any(map(role.is_collection_of, roles)):
            role.intent = "create"
        found = {path: role.reference_at(path, known) for path in leaves(role.most.context)}
        role.references = {path: kinds for path, kinds in found.items() if kinds is not None}
        role.subjects = role.route or _subjects(role)
    for role in roles:
        if role.intent in ("change", "delete") and not role.route:
            role.subjects = _safe_subjects(role, roles)
    return known


def _subjects(role: Role) -> list[Path]:
    """Without a route: the surest field of its own kind, or else every record that it names."""
    if role.intent == "create":
        return []
    own = [path for path, kinds in role.references.items() if kinds & role.kinds]
    if role.intent == "other":
        own = [path for path in own if rank(path) < len(IDS) + len(KEYS)]
    if own:
        return [min(own, key=lambda path: (rank(path), len(path)))]
    return [path for path, kinds in role.references.items() if kinds or rank(path) < len(IDS)]


def _safe_subjects(role: Role, roles: list[Role]) -> list[Path]:
    """In `PATCH /settings` or `UpdateProfile`, a name is a new value, and selects no record."""
    if any(other.adds_to(role) for other in roles):
        return role.subjects
    if role.is_by_path:
        return []
    keys = (*IDS, *KEYS)
    return [path for path in role.subjects if _last_noun(path) in keys]


def _last_noun(path: Path) -> str:
    return (nouns_of(names_in(path)[-1]) or [""])[-1]


def rank(path: Path) -> int:
    """How surely the field at a path is a record's identity; lower is surer."""
    last = _last_noun(path)
    return IDENTITIES.index(last) if last in IDENTITIES else 0
