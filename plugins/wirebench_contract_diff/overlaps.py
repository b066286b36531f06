"""Find values that a `oneOf` refuses because they fit two of its branches."""

from collections.abc import Iterator
from itertools import combinations, islice

from wirebench_contract_diff.alternatives import Alternative, expand, fields_of, kind_of
from wirebench_contract_diff.differences import NARROWED, Breaks, Difference, undecided
from wirebench_contract_diff.rules import is_of_presence
from wirebench_core.errors import WirebenchError
from wirebench_core.model.contract import Schema
from wirebench_core.schemas.check import Checker
from wirebench_core.schemas.keywords import SUBTYPES, Subschema, allowed_values, identity
from wirebench_core.schemas.merge import flatten, is_impossible
from wirebench_core.schemas.sample import sample
from wirebench_core.toolbox.jsontext import Json

TRIALS = 50


def find_overlaps(writer: Alternative, reader: Alternative, breaks: Breaks) -> Iterator[Difference]:
    """Look for a value that the writer may send, with only the fields that it declares."""
    branches = reader.flat.get("oneOf", ())
    if len(branches) < 2 or SUBTYPES in reader.flat or is_of_presence({"oneOf": branches}):
        return
    # Branches that both versions have may well overlap; a writer has always had to mind that.
    is_new = len(writer.flat.get("oneOf", ())) < len(branches)
    suspects = list(islice(_suspects(writer, reader), TRIALS + 1))
    is_open = len(suspects) > TRIALS
    for own, pair in suspects[:TRIALS]:
        try:
            shared = list(_shared_values(writer, own, pair))
            is_open |= not shared
            if shared and any(map(Checker(writer.flat, writer.definitions).allows, shared)):
                which = "old value now fits" if breaks == NARROWED else "new value fitted"
                message = f"An allowed {which} two branches of the oneOf, which refuses that."
                yield Difference("alternatives-overlap", breaks, message)
                return
        except WirebenchError:
            is_open = True
    if is_open and is_new:
        yield undecided("A value may fit two branches of the oneOf, which then refuses it.", breaks)


def _suspects(
    writer: Alternative, reader: Alternative
) -> Iterator[tuple[Alternative, tuple[Alternative, ...]]]:
    branches = [Alternative(branch, reader.definitions) for branch in reader.flat["oneOf"]]
    for own in expand(writer.schema, writer.definitions):
        fitting = [branch for branch in branches if _may_fit(own, branch)]
        yield from ((own, pair) for pair in combinations(fitting, 2) if not _exclude(*pair))


def _may_fit(own: Alternative, branch: Alternative) -> bool:
    if _exclude(own, branch):
        return False
    declared = fields_of(own.flat)
    return not declared or declared.keys() >= set(branch.flat.get("required", ()))


def _exclude(one: Alternative, other: Alternative, depth: int = 2) -> bool:
    """Whether plainly no value fits both."""
    if set(map(kind_of, one.types)).isdisjoint(map(kind_of, other.types)):
        return True
    ours, theirs = allowed_values(one.flat), allowed_values(other.flat)
    if ours is not None and theirs is not None:
        return set(map(identity, ours)).isdisjoint(map(identity, theirs))
    joined = flatten({"allOf": [_own(one.flat), _own(other.flat)]}, {})[0]
    if is_impossible(joined) or any(
        joined.get(f"min{end}", -float("inf")) > joined.get(f"max{end}", float("inf"))
        for end in ("imum", "Length", "Items", "Properties")
    ):
        return True
    for name in {*one.flat.get("required", ()), *other.flat.get("required", ())} if depth else ():
        first, second = (
            Alternative(_member(side.flat, name), side.definitions) for side in (one, other)
        )
        if _exclude(first, second, depth - 1):
            return True
    return False


def _own(flat: Schema) -> Schema:
    return {key: value for key, value in flat.items() if key.startswith(("min", "max", "not"))}


def _member(flat: Schema, name: str) -> Subschema:
    rest = True if "patternProperties" in flat else flat.get("additionalProperties", True)
    member: Subschema = flat.get("properties", {}).get(name, rest)
    return member


def _shared_values(
    writer: Alternative, own: Alternative, pair: tuple[Alternative, ...]
) -> Iterator[Json]:
    """Values that fit both branches: samples of the writer's, and of the branches' intersection."""
    both: Schema = {"allOf": [branch.schema for branch in pair]}
    definitions, declared = pair[0].definitions, fields_of(own.flat)
    checker = Checker(both, definitions)
    aims = [(own.flat, writer.definitions), (both, definitions)]
    aims.append(({"allOf": [own.flat, both]}, definitions))
    for schema, known in aims:
        for optional in ("required", "all"):
            value = sample(schema, known, optional=optional)
            if declared and isinstance(value, dict):
                value = {name: member for name, member in value.items() if name in declared}
            if checker.allows(value):
                yield value
