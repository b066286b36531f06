"""`validate`: where a message departs from its contract."""

import re
from typing import TYPE_CHECKING, Annotated

from msgspec import structs

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.model.findings import Direction, Problem
from wirebench_core.model.shown import Entry, Mask
from wirebench_core.model.verb import Result, about, verb
from wirebench_core.redaction import MASK
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.verbs.inputs import SourceInput, SourceName, read_source
from wirebench_core.workbench import Workbench

if TYPE_CHECKING:
    from wirebench_core.contracts.catalog import Target

_MESSAGE_CHARACTERS = 1000


class ValidateInput(SourceInput, frozen=True, kw_only=True):
    source: SourceName = None
    operation: Annotated[
        str | None, about("A ref or tool name. A History entry knows its own.", metavar="REF")
    ] = None
    status: Annotated[
        int | None, about("The response's status. Default: the entry's, else 200.", metavar="N")
    ] = None


class Validated(Result, frozen=True, kw_only=True):
    kind: str
    operation: str
    direction: Direction
    valid: bool
    checked: bool
    truncated: bool
    problems: list[Problem]
    notes: list[str]
    details: JsonObject = {}

    def render(self) -> str:
        if not self.checked and self.valid:
            return f"not checked: {' '.join(self.notes) or 'The contract has no schema for it.'}"
        lines = [f"{'valid' if self.valid else 'invalid'}: {self.direction} of {self.operation}"]
        for each in self.problems:
            position = (("line", each.line), ("column", each.column))
            place = ", ".join(f"{name} {number}" for name, number in position if number)
            lines.append(
                "  " + ": ".join(filter(None, [each.severity, place, each.path, each.message]))
            )
        if self.truncated:
            lines.append("  ... and more")
        return "\n".join(lines + [f"note: {note}" for note in self.notes])

    def exit_code(self) -> int:
        if not self.valid:
            return 1
        return 0 if self.checked else 3


@verb(
    "validate",
    tool="validate",
    reads_requests=False,
    example="wirebench validate reply.xml --operation Calculator/Add",
)
def validate(bench: Workbench, arguments: ValidateInput) -> Validated:
    """Check a message against the contract, and say where it departs from it."""
    message, entry, masks = read_source(bench, arguments, arguments.source)
    target = _target(bench, arguments.operation, entry)
    masker = bench.masker()
    masker.message(message)  # It learns the credentials that a problem might quote.
    status = entry.status if entry and arguments.status is None else arguments.status
    found = bench.pipeline.validate(target, message, arguments.direction, status)
    problems = [each for each in found.problems if not _blames_a_mask(each, masks)]
    valid = all(each.severity != "error" for each in problems)
    notes, details = [masker.finding(note) for note in found.notes], found.details
    # The problems are cut, so masked values may have crowded out a real one.
    is_cut_short = valid and len(found.problems) > max(len(problems), limits.PROBLEMS)
    if len(problems) < len(found.problems):
        notes.append("Values that History keeps masked were not checked.")
        if valid:
            details = details | found.details_if_valid
    return Validated(
        kind=target.container.kind,
        operation=target.ref,
        direction=arguments.direction,
        valid=valid,
        checked=found.checked and not is_cut_short,
        truncated=len(problems) > limits.PROBLEMS,
        problems=[
            structs.replace(each, message=masker.finding(each.message)[:_MESSAGE_CHARACTERS])
            for each in problems[: limits.PROBLEMS]
        ],
        notes=notes,
        details=details,
    )


def _target(bench: Workbench, operation: str | None, entry: Entry | None) -> "Target":
    if operation:
        return bench.catalog.find(operation)
    if entry is None or entry.unexpanded.operation_key is None:
        raise UsageError(
            "invalid-input",
            "Name the operation whose message this is, with --operation (over MCP: `operation`).",
        )
    container = bench.project.container(entry.unexpanded.container)
    return bench.catalog.by_key(container, entry.unexpanded.operation_key)


def _blames_a_mask(problem: Problem, masks: tuple[Mask, ...]) -> bool:
    path = re.sub(r"\[\d+\]", "", problem.path or "")
    return bool(masks) and (MASK in problem.message or any(mask.path == path for mask in masks))
