"""Turn the library's errors into findings about the branch that a value was meant for."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from msgspec import Struct

from wirebench_core.errors import UsageError
from wirebench_core.schemas.engine import Engine
from wirebench_core.schemas.keywords import identity, type_of
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json

if TYPE_CHECKING:
    from jsonschema_rs import ValidationError

Path = tuple[str | int, ...]

_UNKNOWN_FIELD = ("additionalProperties", "unevaluatedProperties")


class Finding(Struct, frozen=True):
    """A keyword that the value at `path` fails."""

    path: Path
    keyword: str
    value: Json
    expected: Json = None
    """What the keyword asks for, such as the types, the limit or the missing name."""

    def unquoted(self) -> Json:
        """What the value holds as JSON text, if that is expected and a string is not; else None."""
        if not isinstance(self.value, str) or self.keyword not in ("type", "enum"):
            return None
        types = set(self.expected if self.keyword == "type" else map(type_of, self.expected))
        if "string" in types:
            return None
        try:
            parsed = jsontext.parse(self.value)
        except UsageError:
            return None
        if types & {"integer", "number"}:
            types |= {"integer", "number"}
        return parsed if type_of(parsed) in types else None


def explain(
    errors: Iterable["ValidationError"], engine: Engine, at: Path = ()
) -> Iterator[Finding]:
    for error in errors:
        path = (*at, *error.instance_path)
        keyword = error.kind.name
        details = error.kind.as_dict()
        if "keyword" in details:
            yield from _deferred(details["message"], error.instance, engine, path)
        elif "context" in details:
            branches = [list(explain(branch, engine, at)) for branch in error.kind.context]  # type: ignore[attr-defined]
            yield from _union(keyword, branches, path, error.instance)
        elif keyword in _UNKNOWN_FIELD:
            for name in details["unexpected"]:
                yield Finding(path, keyword, error.instance, name)
        elif keyword == "const":
            yield Finding(path, "enum", error.instance, [details["expected_value"]])
        else:
            yield Finding(path, keyword, error.instance, next(iter(details.values()), None))


def _deferred(key: str, value: Json, engine: Engine, path: Path) -> Iterator[Finding]:
    family = engine.subtypes(key)
    if family is None or not isinstance(value, dict) or family.reference_for(value):
        yield from explain(engine.resume(key, value).iter_errors(value), engine, path)
    elif family.property in value:
        named = value[family.property]
        yield Finding((*path, family.property), "enum", named, list(family.mapping))
    else:
        yield Finding(path, "subtype", value, family)


def _union(keyword: str, branches: list[list[Finding]], path: Path, value: Json) -> list[Finding]:
    if not all(branches):
        return [Finding(path, "ambiguous", value, sum(not branch for branch in branches))]
    meant = [branch for branch in branches if not any(_is_other_type(f, path) for f in branch)]
    if not meant:
        types = [
            name for b in branches for f in b if _is_other_type(f, path) for name in f.expected
        ]
        return [Finding(path, "type", value, list(dict.fromkeys(types)))]
    distances = [_distance(branch, path) for branch in meant]
    least = min(distances)
    nearest = [branch for branch, far in zip(meant, distances, strict=True) if far == least]
    if len(nearest) == 1:
        return nearest[0]
    return _shared_enum(nearest) or _alternatives(keyword, nearest, path, value) or nearest[0]


def _is_other_type(finding: Finding, path: Path) -> bool:
    return finding.keyword == "type" and finding.path == path


def _distance(branch: list[Finding], path: Path) -> tuple[int, int, int]:
    """How unlike a branch the value is. A wrong tag, then a wrong set of fields, weigh the most."""
    faults = [finding for finding in branch if finding.unquoted() is None]
    tags = sum(
        fault.keyword == "enum" and len(fault.expected) == 1 and len(fault.path) == len(path) + 1
        for fault in faults
    )
    return tags, sum(fault.path == path for fault in faults), len(faults)


def _shared_enum(branches: list[list[Finding]]) -> list[Finding]:
    """If every branch wants another value at one place, one finding that offers them all."""
    for first in branches[0]:
        same = [
            [found for found in branch if found.keyword == "enum" and found.path == first.path]
            for branch in branches
        ]
        if all(same):
            options = {identity(each): each for found in same for each in found[0].expected}
            return [Finding(first.path, "enum", first.value, list(options.values()))]
    return []


def _alternatives(
    keyword: str, branches: list[list[Finding]], path: Path, value: Json
) -> list[Finding]:
    """If the branches differ in the fields that they miss, one finding that names each set."""
    missing = dict.fromkeys(
        tuple(each.expected for each in branch if each.keyword == "required" and each.path == path)
        for branch in branches
    )
    return (
        [Finding(path, keyword, value, list(missing))] if len(missing) > 1 and all(missing) else []
    )
