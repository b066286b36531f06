"""The small selection that a call makes when it is given none."""

from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_graphql.types import (
    TYPENAME,
    Types,
    fields_of,
    is_leaf,
    is_required,
    named,
    possible_names,
    spelled,
)

_LEAVES = 12
_INNER_LEAVES = 5
_BRANCHES = 4
_TELLING = ("id", "name", "title", "login", "key", "code", "message", "success", "status", "state")
_PAGE_INFO = ("hasNextPage", "endCursor", "hasPreviousPage", "startCursor")


def default_selection(types: Types, field: JsonObject, *, is_mutation: bool) -> str:
    """Empty for a scalar. It enters no list but a connection's page, and a payload's errors."""
    if is_leaf(field):
        return ""
    name = named(field["type"])["name"]
    if page := page_info(types, field):
        return f"{_page(types, fields_of(types, name))} {page}"
    return _selection(types, name, _LEAVES, opens=is_mutation)


def page_info(types: Types, field: JsonObject) -> str:
    """What a pager must select. Empty unless the field is a Relay connection."""
    fields = fields_of(types, named(field["type"])["name"])
    if "pageInfo" not in fields or not _page(types, fields):
        return ""
    known = fields_of(types, named(fields["pageInfo"]["type"])["name"])
    chosen = [name for name in _PAGE_INFO if name in known]
    return f"pageInfo {{ {' '.join(chosen)} }}" if chosen else ""


def _page(types: Types, fields: dict[str, JsonObject]) -> str:
    if "nodes" in fields:
        return _field(types, fields["nodes"], _LEAVES)
    edge = fields_of(types, named(fields["edges"]["type"])["name"]) if "edges" in fields else {}
    return f"edges {{ {_field(types, edge['node'], _LEAVES)} }}" if "node" in edge else ""


def _field(types: Types, field: JsonObject, most: int, *, is_last: bool = False) -> str:
    if is_leaf(field):
        return str(field["name"])
    inner = _selection(types, named(field["type"])["name"], most, is_last=is_last)
    return f"{field['name']} {{ {inner} }}"


def _selection(
    types: Types, name: str, most: int, *, opens: bool = False, is_last: bool = False
) -> str:
    """`opens` adds the objects one level down, as a type with no scalars of its own does."""
    described = types[name]
    chosen = [field["name"] for field in _leaves(types, name)[:most]]
    if (opens or not chosen) and not is_last:
        inner = [each for each in _plain_fields(types, name) if _is_bounded(types, each)]
        inner.sort(key=lambda field: not _holds_errors(field))
        chosen += [_field(types, each, _INNER_LEAVES, is_last=True) for each in inner[:_BRANCHES]]
    if described["kind"] == "UNION":
        chosen += _branches(types, possible_names(described)[:_BRANCHES])
    is_abstract = described["kind"] != "OBJECT"
    return " ".join([TYPENAME, *chosen] if is_abstract or not chosen else chosen)


def _branches(types: Types, members: list[str]) -> list[str]:
    """Fields of one name must be of one type in all the branches."""
    taken: dict[str, str] = {}
    branches = []
    for member in members:
        typed = {f["name"]: spelled(f["type"]) for f in _leaves(types, member)[:_INNER_LEAVES]}
        if names := [name for name, own in typed.items() if taken.setdefault(name, own) == own]:
            branches.append(f"... on {member} {{ {' '.join(names)} }}")
    return branches


def _leaves(types: Types, name: str) -> list[JsonObject]:
    leaves = [each for each in _plain_fields(types, name) if is_leaf(each)]
    kept = (each for each in leaves if _holds_errors(each) or "[" not in spelled(each["type"]))
    return sorted(kept, key=lambda each: not (each["name"] in _TELLING or _holds_errors(each)))


def _plain_fields(types: Types, name: str) -> list[JsonObject]:
    return [
        field
        for field in fields_of(types, name).values()
        if not field.get("isDeprecated") and not any(map(is_required, field["args"]))
    ]


def _is_bounded(types: Types, field: JsonObject) -> bool:
    if is_leaf(field) or "pageInfo" in fields_of(types, named(field["type"])["name"]):
        return False
    return _holds_errors(field) or "[" not in spelled(field["type"])


def _holds_errors(field: JsonObject) -> bool:
    return bool(field["name"].lower().endswith("errors"))
