"""Check values against a schema, and take an agent's arguments."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from msgspec import structs

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.schemas.argument_names import with_own_names, with_unlisted
from wirebench_core.schemas.engine import Path
from wirebench_core.schemas.explain import Explainer, Finding
from wirebench_core.schemas.keywords import OVERLAPPING, WRAPPER, Definitions, Schema
from wirebench_core.schemas.wording import describe, shapes_at
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.findings import Problem
from wirebench_core.toolbox.jsontext import Json, JsonObject

__all__ = ["Checker"]

_REFUSAL_PROBLEMS = 8
_CODES = {"ambiguous": "oneOf", "subtype": "required", "falseSchema": "not"}


class Checker:
    """Checks values against one schema. It is cheap to make, and threads may share it.

    A response must keep to its `format`. A request need not, because services often take more than
    their format says, such as `me` for a `uuid`.
    """

    def __init__(self, schema: Schema, definitions: Definitions) -> None:
        self._schema = with_unlisted(schema)
        self._definitions = definitions
        self._strict = Explainer(self._schema, definitions, formats=True)
        self._lenient = Explainer(self._schema, definitions, formats=False)

    def allows(self, value: Json) -> bool:
        """Whether a value fits the schema, whatever its formats."""
        return self._lenient.validator.is_valid(value)

    def problems(self, value: Json) -> list[Problem]:
        """How a value violates the schema or its formats: at most `limits.PROBLEMS` and one."""
        return self._first_problems(self._strict, value)

    def request_problems(self, value: Json) -> list[Problem]:
        """The same for a request, in which a violated format is only a warning."""
        problems = self.problems(value)
        errors = self._first_problems(self._lenient, value) if problems else []
        warnings = (problem for problem in problems if problem not in errors)
        return errors + [structs.replace(problem, severity="warning") for problem in warnings]

    def _first_problems(self, explainer: Explainer, value: Json) -> list[Problem]:
        try:
            if explainer.validator.is_valid(value):
                return []
            problems = self._problems(explainer.findings(value), value)
            return list(islice(problems, limits.PROBLEMS + 1))
        except (ValueError, RecursionError) as error:
            raise _uncheckable(error) from None

    def accept(self, arguments: JsonObject) -> JsonObject:
        """Return the arguments as the schema wants them, or refuse them with `invalid-input`.

        Names that a tool's schema had to change are changed back. A number, boolean, object or
        list that came as JSON text is read, where the schema allows no string.
        """
        try:
            return self._unquoted(with_own_names(arguments, self._schema))
        except (ValueError, RecursionError) as error:
            raise _uncheckable(error) from None

    def _unquoted(self, arguments: JsonObject) -> JsonObject:
        while not self.allows(arguments):
            found = self._lenient.findings(arguments)
            findings = [finding for finding in found if not self._is_excused(finding, arguments)]
            if not findings:
                break
            parsed = ((finding.path, finding.unquoted()) for finding in findings)
            unquoted = {path: value for path, value in parsed if value is not None}
            if not unquoted:
                raise self._refusal(findings, arguments)
            arguments = with_own_names(_replaced(arguments, unquoted), self._schema)
        return arguments

    def _is_excused(self, finding: Finding, arguments: JsonObject) -> bool:
        is_object = isinstance(finding.value, dict)
        if is_object and finding.path and finding.keyword in ("type", "enum", "const"):
            return WRAPPER in self._schema and finding.value.keys() >= set(self._schema[WRAPPER])
        return finding.keyword == "ambiguous" and any(
            OVERLAPPING in shape
            for shape in shapes_at(self._schema, self._definitions, arguments, finding.path)
        )

    def _problems(self, findings: Iterable[Finding], value: Json) -> Iterator[Problem]:
        seen = set()
        for finding in findings:
            shapes = partial(shapes_at, self._schema, self._definitions, value, finding.path)
            problem = Problem(
                severity="error",
                code=_CODES.get(finding.keyword, finding.keyword),
                message=describe(finding, shapes),
                path=jsontext.pointer(finding.path),
            )
            if problem not in seen:
                seen.add(problem)
                yield problem

    def _refusal(self, findings: list[Finding], arguments: JsonObject) -> UsageError:
        problems = list(islice(self._problems(findings, arguments), _REFUSAL_PROBLEMS + 1))
        sentences = [
            problem.message if problem.path == "/" else f"{problem.path}: {problem.message}"
            for problem in problems[:_REFUSAL_PROBLEMS]
        ]
        if len(problems) > _REFUSAL_PROBLEMS:
            sentences.append("There are more problems.")
        return UsageError(
            "invalid-input",
            f"The arguments do not fit the operation. {' '.join(sentences)} "
            "The describe tool and 'call --schema' show the whole schema. "
            "If the contract is wrong, `call` and a step take `unchecked`.",
        )


def _uncheckable(error: Exception) -> UsageError:
    return UsageError(
        "invalid-input",
        f"The value cannot be checked ({error}). "
        f"It must be JSON of valid Unicode, nested at most {limits.NESTING} deep.",
    )


def _replaced(value: Json, replacements: dict[Path, Json]) -> Json:
    """A copy of the value with other values at some paths; the caller's own is left as it is."""
    if () in replacements:
        return replacements[()]
    by_step: dict[str | int, dict[Path, Json]] = {}
    for path, replacement in replacements.items():
        by_step.setdefault(path[0], {})[path[1:]] = replacement
    copy = value.copy()
    for step, inner in by_step.items():
        key = str(step) if isinstance(copy, dict) else int(step)
        copy[key] = _replaced(copy[key], inner)
    return copy
