"""`snapshot varying`: what differs from one reply to the next, as ignore rules."""

import shlex
from typing import Annotated

import msgspec

from wirebench_core.errors import UsageError
from wirebench_core.model.findings import Change
from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.workbench import Workbench

_SENDS_SEARCHED = 200
_CHANGES_SHOWN = 20


class VaryingInput(Input, frozen=True, kw_only=True):
    item: Annotated[str, about("A saved request's path, or its name if unique.", positional=True)]


class Varying(Result, frozen=True, kw_only=True):
    holds_response = True

    item: str
    history_ids: list[str]
    rules: list[str]
    changes: list[Change]
    """An example for each rule, and then the differences that no rule is offered for."""
    notes: list[str] = []

    def render(self) -> str:
        from wirebench_core.toolbox.diff import render_changes

        lines = [render_changes(self.changes) if self.changes else "Nothing varies."]
        if self.rules:
            command = shlex.join(["wirebench", "snapshot", "ignore", self.item, *self.rules])
            lines.append(f"To ignore them: {command}")
        return "\n".join(lines + self.notes)


@verb(
    "snapshot varying",
    tool="snapshot_varying",
    reads_requests="item",
    example="wirebench snapshot varying 'Get order'",
)
def varying(bench: Workbench, arguments: VaryingInput) -> Varying:
    """Find what differs between a saved request's last two responses, and offer ignore rules.

    Send the request twice first. Nothing is changed.
    """
    from wirebench_core.project.selection import find_item
    from wirebench_core.toolbox.diff import rules_to_hide

    path = find_item(bench.project, arguments.item).path
    ids = _last_two(bench, path)
    compared = bench.invoke("history diff", {"from": ids[0], "to": ids[1]})
    examples: dict[str, Change] = {}
    others = []
    for change in msgspec.convert(compared["changes"], list[Change]):
        if rules := rules_to_hide([change]):
            examples.setdefault(rules[0], change)
        else:
            others.append(change)
    notes = list(compared.get("warnings", ()))
    if others:
        notes.append("No rule is offered for what comes and goes, or for a body as a whole.")
    changes = [*examples.values(), *others[:_CHANGES_SHOWN]]
    return Varying(item=path, history_ids=ids, rules=list(examples), changes=changes, notes=notes)


def _last_two(bench: Workbench, path: str) -> list[str]:
    """The earlier first. What tells an error from a success is not noise, so they must agree."""
    from wirebench_core.history import Filter

    rows, _ = bench.history.newest(Filter(item=path), _SENDS_SEARCHED)
    own = [row for row in rows if row.item == path and not row.error][:2]
    if len(own) < 2:
        raise UsageError(
            "history-entry-not-found",
            f"History has fewer than two responses of '{path}'. Send it twice first.",
        )
    later, earlier = own
    if earlier.status != later.status:
        raise UsageError(
            "invalid-input",
            f"The last two responses are a {earlier.status} and a {later.status}, so they do not "
            "show what varies. Send the request again.",
        )
    return [earlier.id, later.id]
