"""Turn the library's errors into findings about the branch that a value was meant for."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from wirebench_core.schemas.engine import Engine, Path
from wirebench_core.schemas.keywords import Definitions, Schema, identity, is_of_type, type_of
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json

if TYPE_CHECKING:
    from jsonschema_rs import ValidationError, Validator

_Entered = tuple[tuple[str, Path], ...]

_BRANCH_FINDINGS = 2_000
_UNKNOWN_FIELD = ("additionalProperties", "unevaluatedProperties")


class Finding(Struct, frozen=True):
    """A keyword that the value at `path` fails."""

    path: Path
    keyword: str
    value: Json
    expected: Json = None
    """What the keyword asks for, such as the types, the limit or the missing name."""

    @property
    def options(self) -> list[Json]:
        """The values that were allowed, if the keyword lists them."""
        return self.expected if self.keyword in ("enum", "const") else []

    def unquoted(self) -> Json:
        """What the value holds as JSON text, if that is expected and a string is not; else None."""
        if not isinstance(self.value, str) or not (self.keyword == "type" or self.options):
            return None
        types = set(self.expected if self.keyword == "type" else map(type_of, self.options))
        parsed = self.value if "string" in types else jsontext.parse_or_text(self.value)
        return parsed if is_of_type(parsed, types) and not isinstance(parsed, str) else None


class Explainer:
    """Checks values against one schema, and explains why they fail. It compiles at first use."""

    def __init__(self, schema: Schema, definitions: Definitions, *, formats: bool) -> None:
        self._schema = schema
        self._engine = Engine(definitions, stepwise=True, formats=formats)

    @cached_property
    def validator(self) -> "Validator":
        """The quick one, which only says whether a value fits."""
        engine = Engine(self._engine.definitions, stepwise=False, formats=self._engine.formats)
        return engine.compile(self._schema)

    @cached_property
    def _stepwise(self) -> "Validator":
        return self._engine.compile(self._schema)

    def findings(self, value: Json) -> Iterator[Finding]:
        """They are found as they are asked for, so taking the first few is cheap."""
        return self._explain(self._stepwise.iter_errors(value), (), ())

    def _explain(
        self, errors: Iterable["ValidationError"], at: Path, entered: _Entered
    ) -> Iterator[Finding]:
        for error in errors:
            path = (*at, *error.instance_path)
            keyword = error.kind.name
            details: dict[str, Any] = error.kind.as_dict()
            if "keyword" in details:
                yield from self._deferred(details["message"], error.instance, path, entered)
            elif "context" in details:
                branches = [
                    list(islice(self._explain(branch, at, entered), _BRANCH_FINDINGS))
                    for branch in error.kind.context  # type: ignore[attr-defined]
                ]
                yield from _union(keyword, branches, path, error.instance)
            elif keyword in _UNKNOWN_FIELD:
                for name in details["unexpected"]:
                    yield Finding(path, keyword, error.instance, name)
            elif keyword == "const":
                yield Finding(path, keyword, error.instance, [details["expected_value"]])
            else:
                yield Finding(path, keyword, error.instance, next(iter(details.values()), None))

    def _deferred(self, key: str, value: Json, path: Path, entered: _Entered) -> Iterator[Finding]:
        if key not in self._engine.deferred:
            # The library hands on the text of any exception, and only this one is not a key.
            raise RecursionError(key)
        if (key, path) in entered:
            return
        deferred = self._engine.deferred[key]
        family = deferred.family
        if family is None or not isinstance(value, dict) or family.reference_for(value):
            for steps, validator, part in deferred.checks(value):
                errors = validator.iter_errors(part)
                yield from self._explain(errors, path + steps, (*entered, (key, path)))
        elif family.property in value:
            named = value[family.property]
            yield Finding((*path, family.property), "enum", named, list(family.mapping))
        else:
            yield Finding(path, "subtype", value, family)


def _union(keyword: str, branches: list[list[Finding]], path: Path, value: Json) -> list[Finding]:
    if not all(branches):
        return [Finding(path, "ambiguous", value, sum(not branch for branch in branches))]
    wanted_types = [_wanted_types(branch, path) for branch in branches]
    if all(wanted_types):
        return [Finding(path, "type", value, list(dict.fromkeys(chain(*wanted_types))))]
    meant = [branch for branch in branches if not _wanted_types(branch, path)]
    shortest = min(_distance(branch, path) for branch in meant)
    nearest = [branch for branch in meant if _distance(branch, path) == shortest]
    if len(nearest) == 1:
        return nearest[0]
    return (
        _shared_options(nearest)
        or _alternatives(keyword, nearest, path, value)
        or min(nearest, key=lambda branch: len(_faults(branch)))
    )


def _wanted_types(branch: list[Finding], path: Path) -> list[str]:
    """The types that a branch wants, if the value is of none of them."""
    of_type = (found for found in branch if found.keyword == "type" and found.path == path)
    return next((found.expected for found in of_type), [])


def _faults(branch: list[Finding]) -> list[Finding]:
    return [finding for finding in branch if finding.unquoted() is None]


def _distance(branch: list[Finding], path: Path) -> tuple[int, int, bool]:
    """How unlike a branch the value is: by wrong tags, then foreign fields, then missing ones."""
    faults = _faults(branch)
    tags = sum(len(fault.options) == 1 and len(fault.path) == len(path) + 1 for fault in faults)
    here = [fault.keyword for fault in faults if fault.path == path]
    return tags, len(here) - here.count("required"), "required" in here


def _shared_options(branches: list[list[Finding]]) -> list[Finding]:
    """If every branch wants another value at one place, one finding that offers them all."""
    by_path = [{found.path: found for found in branch if found.options} for branch in branches]
    for path, first in by_path[0].items():
        if all(path in findings for findings in by_path):
            offered = (option for findings in by_path for option in findings[path].options)
            options = {identity(option): option for option in offered}
            return [Finding(path, "enum", first.value, list(options.values()))]
    return []


def _alternatives(
    keyword: str, branches: list[list[Finding]], path: Path, value: Json
) -> list[Finding]:
    """If the branches differ in the fields that they miss, one finding that names each set."""
    here = ([fault for fault in branch if fault.path == path] for branch in branches)
    missing = dict.fromkeys(
        tuple(fault.expected for fault in faults if fault.keyword == "required") for faults in here
    )
    if len(missing) > 1 and all(missing):
        return [Finding(path, keyword, value, sorted(missing, key=len))]
    return []
