"""Check values against a schema, and take an agent's arguments."""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.schemas.argument_names import with_own_names, with_unlisted
from wirebench_core.schemas.engine import Engine, Path
from wirebench_core.schemas.explain import Explainer, Finding
from wirebench_core.schemas.fields import shapes_at
from wirebench_core.schemas.keywords import OVERLAPPING, Definitions, Schema
from wirebench_core.schemas.wording import describe
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.findings import Problem
from wirebench_core.toolbox.jsontext import Json, JsonObject

if TYPE_CHECKING:
    from jsonschema_rs import Validator

_REFUSAL_PROBLEMS = 8
_CODES = {"ambiguous": "oneOf", "subtype": "required", "falseSchema": "not"}


class Checker:
    """Judges values by one schema. It is cheap to make, and threads may share it.

    `format` is a description, not a constraint, as JSON Schema 2020-12 has it.
    """

    def __init__(self, schema: Schema, definitions: Definitions) -> None:
        self._schema = with_unlisted(schema)
        self._engine = Engine(definitions, stepwise=False)

    @property
    def notes(self) -> tuple[str, ...]:
        """What the checks so far have had to leave out."""
        return tuple(
            f"The pattern {pattern} is not checked: it is in another dialect."
            for pattern in list(self._engine.skipped_patterns)
        )

    def allows(self, value: Json) -> bool:
        return self._validator.is_valid(value)

    def problems(self, value: Json) -> list[Problem]:
        """How a value departs from the schema: at most one more than `limits.PROBLEMS`."""
        try:
            if self._validator.is_valid(value):
                return []
            problems = self._problems(self._explainer.findings(value), value)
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
        while not self._validator.is_valid(arguments):
            found = self._explainer.findings(arguments)
            findings = [each for each in found if not self._is_excused(each, arguments)]
            if not findings:
                break
            unquoted = {
                finding.path: parsed
                for finding in findings
                if (parsed := finding.unquoted()) is not None
            }
            if not unquoted:
                raise self._refusal(findings, arguments)
            arguments = with_own_names(_replaced(arguments, unquoted), self._schema)
        return arguments

    def _is_excused(self, finding: Finding, arguments: JsonObject) -> bool:
        return finding.keyword == "ambiguous" and any(
            OVERLAPPING in shape
            for shape in shapes_at(self._schema, self._engine.definitions, arguments, finding.path)
        )

    @cached_property
    def _validator(self) -> "Validator":
        return self._engine.compile(self._schema)

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self._schema, self._engine.definitions)

    def _problems(self, findings: Iterable[Finding], value: Json) -> Iterator[Problem]:
        seen = set()
        for finding in findings:
            shapes = partial(shapes_at, self._schema, self._engine.definitions, value, finding.path)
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
            "The describe tool and 'call --schema' show the whole schema.",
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
