"""What checks find: problems, differences and the results of assertions."""

import os
from typing import Literal, get_args

from msgspec import structs

from wirebench_core.errors import WirebenchError, crashed
from wirebench_core.model.base import Record
from wirebench_core.model.places import place_of
from wirebench_core.toolbox.findings import Change as Change
from wirebench_core.toolbox.findings import Diff as Diff
from wirebench_core.toolbox.findings import Problem as Problem
from wirebench_core.toolbox.findings import Rules as Rules
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.media import Format

__all__ = [
    "AssertionResult",
    "Baseline",
    "Change",
    "Defect",
    "Diff",
    "Direction",
    "Failure",
    "Outcome",
    "Problem",
    "Rules",
    "Validation",
]

Outcome = Literal["passed", "failed", "errored"]
Direction = Literal["request", "response"]

_OUTCOMES = get_args(Outcome)


class Defect(Record, frozen=True, kw_only=True):
    """Something wrong in one place of a contract. The rest of the contract still works."""

    code: str
    message: str
    where: str | None = None

    def render(self) -> str:
        return f"{self.code}: {self.message}" + (f" ({self.where})" if self.where else "")


class Validation(Record, frozen=True, kw_only=True):
    """The answer of `wirebench_validate`. The kernel cuts `problems` to its limit."""

    checked: bool
    """False if the message, or a part of it, could not be checked; `notes` then says why."""
    problems: tuple[Problem, ...] = ()
    notes: tuple[str, ...] = ()
    undeclared: Literal["status", "media-type"] | None = None
    """What the message has and the contract lacks. The first note then says so."""
    details: JsonObject = {}
    """The protocol's own fields in the result of `validate`."""
    details_if_valid: JsonObject = {}
    """Replaces some of `details` if every error is dropped for being about a masked value."""


class AssertionResult(Record, frozen=True, kw_only=True):
    type: str
    label: str
    outcome: Outcome
    expected: str | None = None
    actual: str | None = None
    message: str | None = None
    code: str | None = None
    """The error's code, if it errored."""
    file: str | None = None
    """Where a check that did not pass is written, relative to the project."""
    line: int | None = None

    def __post_init__(self) -> None:
        if self.outcome not in _OUTCOMES:
            raise ValueError(f"An outcome is passed, failed or errored, not {self.outcome!r}")

    @classmethod
    def of_error(cls, type_name: str, label: str, error: BaseException) -> "AssertionResult":
        """The result of a check that raised, whether or not it meant to."""
        if not isinstance(error, WirebenchError):
            if "WIREBENCH_DEBUG" in os.environ:
                raise error
            error = crashed(error, f"The check '{label}'")
        return cls(
            type=type_name, label=label, outcome="errored", message=error.message, code=error.code
        )

    def written_at(self, record: object) -> "AssertionResult":
        """The same result, with the place of the record that asked for the check."""
        place = place_of(record)
        return structs.replace(self, file=place[0], line=place[1]) if place else self

    @property
    def place(self) -> str | None:
        """As `file:line`, which editors and terminals open."""
        return self.file and f"{self.file}:{self.line}"

    def render(self) -> str:
        line = f"{self.outcome}: {self.label}"
        if self.outcome == "passed":
            return line
        facts = (("expected", self.expected), ("actual", self.actual))
        said = [f"{name} {value or '(empty)'}" for name, value in facts if value is not None]
        place = self.place and f"at {self.place}"
        return "\n  ".join(filter(None, [line, ", ".join(said), self.message, place]))


class Baseline(Record, frozen=True, kw_only=True):
    """How a response compares with its golden."""

    status: Literal["matched", "differs", "missing", "unreadable", "too-large", "unsupported"]
    format: Format | None = None
    changes: tuple[Change, ...] | None = None
    ignored: int | None = None
    truncated: bool | None = None
    error: str | None = None
    warnings: tuple[str, ...] = ()


class Failure(Record, frozen=True, kw_only=True):
    """An error, as a result carries it."""

    code: str
    message: str
