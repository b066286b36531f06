"""The collections that a WSDL implies: `createBook`, `getBook` and `listBooks` share one.

An operation's name says what it does and to what. Its types say which argument is the key, and
whether it answers with one record or with many.
"""

from typing import Any

from wirebench_core.model.contract import Operation, Schema
from wirebench_core.model.mocking import Access
from wirebench_core.schemas.keywords import Definitions, meant_types
from wirebench_core.schemas.merge import flatten
from wirebench_core.toolbox.identifiers import words_of
from wirebench_soap.xsd.content import HEADERS

_VERBS = {
    "create": "create add insert new register place",
    "save": "save put store upsert",
    "read": "get read find fetch retrieve load lookup show",
    "list": "list search query enumerate",
    "update": "update modify edit change set",
    "delete": "delete remove del destroy unregister",
}
_ACTIONS: dict[str, Any] = {
    verb: action for action, verbs in _VERBS.items() for verb in verbs.split()
}
_FILLERS = frozenset({"all", "list", "new", "detail", "details", "info", "request", "one"})
_KEY_WORDS = ("id", "key", "uuid", "guid", "no", "number", "code")


def accesses(operations: list[Operation], definitions: Definitions) -> dict[str, Access]:
    """By the operation's key."""
    by_noun: dict[str, list[tuple[Any, Operation]]] = {}
    for operation in operations:
        if parsed := _parsed(operation.name):
            action, noun = parsed
            if action == "read" and _is_list(operation.outputs.get("result", {}), definitions):
                action = "list"
            by_noun.setdefault(noun, []).append((action, operation))
    found = {}
    for noun, members in by_noun.items():
        actions = {action for action, _ in members}
        keys = (
            key
            for wanted in ("delete", "read")
            for action, operation in members
            if action == wanted and (key := _key(operation, noun, definitions))
        )
        key_name, key_schema = next(keys, ("", {}))
        can_create = bool(actions & {"create", "save"})
        # Without a key, as in `getTime` and `setTime`, there are no records to tell apart.
        is_collection = key_name or (can_create and "list" in actions)
        for action, operation in members if is_collection else ():
            found[operation.key] = Access(
                action=action,
                collection=(noun,),
                key_name=key_name or "id",
                key_schema=key_schema,
                can_create=can_create,
            )
    return found


def _parsed(name: str) -> tuple[str, str] | None:
    """The action and the noun. The verb comes first or last, as in `getBook` or `BookGet`."""
    words = words_of(name)
    words = words[: words.index("by")] if "by" in words else words
    at = next((at for at in (0, -1) if words and words[at] in _ACTIONS), None)
    if at is None:
        return None
    action = _ACTIONS[words.pop(at)]
    return action, _singular("".join(word for word in words if word not in _FILLERS))


def _singular(noun: str) -> str:
    """A stem that both numbers share. It need not be a word."""
    return noun.replace("people", "person").rstrip("es").removesuffix("i").removesuffix("y")


def _members(schema: Schema, definitions: Definitions) -> dict[str, Schema]:
    flat = _flat(schema, definitions)
    return {
        name: _flat(member, definitions)
        for name, member in flat.get("properties", {}).items()
        if name != HEADERS
    }


def _flat(schema: Schema, definitions: Definitions) -> Schema:
    """Without the branch that makes it nillable."""
    flat = flatten(schema, definitions)[0]
    branches = flat.get("anyOf")
    return flatten(branches[0], definitions)[0] if branches and "properties" not in flat else flat


def _is_list(schema: Schema, definitions: Definitions, depth: int = 3) -> bool:
    """Whether a result is a list in wrappers, perhaps beside a count, and not one record."""
    members = _members(schema, definitions)
    kept = [
        member
        for name, member in members.items()
        if not {"count", "total", "page", "more", "next"} & set(words_of(name))
    ]
    if len(kept) != 1 or not depth:
        return False
    return "items" in kept[0] or _is_list(kept[0], definitions, depth - 1)


def _key(operation: Operation, noun: str, definitions: Definitions) -> tuple[str, Schema] | None:
    members = _members(operation.input, definitions)
    if len(members) == 1:
        members = _members(next(iter(members.values())), definitions) or members
    scalars = {
        name: member
        for name, member in members.items()
        if not {"object", "array", "boolean"} & set(meant_types(member) or ())
    }
    keys = [name for name in scalars if "".join(words_of(name)[-1:]) in _KEY_WORDS]
    own = [name for name in keys if _singular("".join(words_of(name)[:-1])) in ("", noun)]
    names = own or keys or (list(scalars) if len(scalars) == 1 else [])
    return (names[0], scalars[names[0]]) if names else None
