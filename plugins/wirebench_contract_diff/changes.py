"""The answer of `diff-contract`."""

from typing import Literal

from wirebench_core.model.base import Record
from wirebench_core.model.verb import Result
from wirebench_core.toolbox.jsontext import JsonObject

Severity = Literal["breaking", "compatible"]
FailOn = Literal["breaking", "any", "none"]


class ContractChange(Record, frozen=True, kw_only=True):
    kind: str
    severity: Severity
    operation: str
    """The operation's key."""
    location: str
    """Such as `request.body.tags[]`, `response.200.id`, `endpoint` or `operation`."""
    message: str


class Summary(Record, frozen=True, kw_only=True):
    breaking: int
    compatible: int


class Affected(Record, frozen=True, kw_only=True):
    """What in the project calls an operation that has a breaking change."""

    requests: list[str]
    workflows: list[str]


class ContractDiff(Result, frozen=True, kw_only=True):
    changes: list[ContractChange]
    summary: Summary
    """It counts every change, also when `changes` is cut."""
    affected: Affected | None = None
    truncated: bool | None = None
    fail_on: FailOn = "none"

    def to_json(self) -> JsonObject:
        fields = super().to_json()
        fields.pop("failOn", None)
        return fields

    def render(self) -> str:
        from wirebench_contract_diff.reports import as_text

        return as_text(self)

    def exit_code(self) -> int:
        counts = {"breaking": self.summary.breaking, "any": len(self.changes), "none": 0}
        return 1 if counts[self.fail_on] else 0
