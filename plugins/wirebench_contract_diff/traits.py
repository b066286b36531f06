"""Compare the facts about an operation that its schemas do not hold, such as its endpoints.

A list holds alternatives, any of which a client may use. An alternative that is itself a list
holds things that are all needed. A dict is compared on the keys that both sides have.
"""

import re
from collections.abc import Hashable, Iterator

from wirebench_contract_diff.changes import Judged
from wirebench_core.schemas.keywords import identity
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject


def compare_traits(old: JsonObject, new: JsonObject) -> Iterator[Judged]:
    for name in old | new:
        kind = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name).lower() + "-changed"
        for location, before, after in _facts(name, old.get(name), new.get(name)):
            if _needs(before) != _needs(after):
                message = f"Changed from {_text(before)} to {_text(after)}."
                yield Judged(kind, _is_breaking(before, after), location, message)


def _facts(name: str, old: Json, new: Json) -> Iterator[tuple[str, Json, Json]]:
    if isinstance(old, dict) or isinstance(new, dict):
        for key in old or ():
            if key in (new or ()):
                yield f"{name}.{key}", old[key], new[key]
    else:
        yield name, old, new


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _needs(fact: Json) -> set[frozenset[Hashable]]:
    return {frozenset(map(identity, _listed(alternative))) for alternative in _listed(fact)}


def _is_breaking(old: Json, new: Json) -> bool:
    """Whether a way that a client may have used no longer serves."""
    if not isinstance(old, list) and not isinstance(new, list):
        return True
    offered = _needs(new)
    return any(not any(needed <= held for needed in offered) for held in _needs(old))


def _text(fact: Json) -> str:
    alternatives = (" + ".join(map(jsontext.as_text, _listed(one))) for one in _listed(fact))
    return " or ".join(text or "none" for text in alternatives) or "none"
