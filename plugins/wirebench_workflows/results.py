"""The results of the workflow commands."""

from collections import Counter
from decimal import Decimal
from typing import Literal

from msgspec import UNSET, structs

from wirebench_core.model.base import Record
from wirebench_core.model.findings import Failure
from wirebench_core.model.verb import Result
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.cutting import cut_to_size
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.tables import counted

_BRIEF = 6000


class WorkflowRow(Record, frozen=True, kw_only=True):
    name: str
    sessions: int
    compiled: bool
    passed: bool | None = None
    """Of the active driver if there is one, and else of the last compile."""
    coverage: Decimal | None = None
    version: int | None = None
    hash: str | None = None
    tool: str | None = None
    goals: list[str] | None = None
    inputs: JsonObject | None = None
    operations: list[str] | None = None
    states: list[str] | None = None
    outline: list[str] | None = None
    drifted: bool = False
    open_recordings: list[str] = []
    mermaid: str | None = None
    error: Failure | None = None

    def line(self) -> str:
        if self.error:
            state = self.error.message
        elif self.compiled:
            goals = ", ".join(self.goals or ())
            state = f"version {self.version}, coverage {self.coverage}, goals: {goals}"
        else:
            state = "refused by the gates" if self.passed is False else "not compiled"
        return f"{self.name}  {self.sessions} recorded, {state}" + ", drifted" * self.drifted


class TargetRow(Record, frozen=True, kw_only=True):
    name: str
    description: str
    commands: tuple[str, ...] = ()


class Status(Result, frozen=True, kw_only=True):
    protocols: list[WorkflowRow]
    targets: list[TargetRow]

    def render(self) -> str:
        if drawings := [row.mermaid for row in self.protocols if row.mermaid]:
            return "\n\n".join(drawings)
        lines = ["Workflows:" if self.protocols else "No workflow is recorded yet."]
        for row in self.protocols:
            lines += [f"  {row.line()}", *(f"    {line}" for line in row.outline or ())]
        lines.append("Targets:")
        for target in self.targets:
            lines.append(f"  {target.name}  {target.description}")
            lines += [f"    {command}" for command in target.commands]
        return "\n".join(lines)


class Stepped(Result, frozen=True, kw_only=True):
    protocol: str
    recording: str | None = None
    step: int
    command: str
    status: int | str
    outcome: str
    ok: bool
    headers: JsonObject = {}
    response: Json
    truncated: bool = False
    handles: dict[str, str] = {}
    notes: list[str] = []
    history_id: str | None = None

    def cut(self, text: str, limit: int) -> str:
        return cut_to_size(text, limit, as_text={"response": "response"})


class Recorded(Result, frozen=True, kw_only=True):
    protocol: str
    session_index: int | None = None
    sessions: int
    steps: int
    goal: str | None = None
    discarded: bool = False

    def render(self) -> str:
        steps = counted(self.steps, "step")
        return f"Saved recording {self.session_index} of '{self.protocol}': {steps}."


class Report(Result, frozen=True, kw_only=True):
    protocol: str
    accepted: bool | None = None
    passed: bool
    sessions: int
    states: int
    transitions: int
    coverage: Decimal
    unsafe_continuation_rate: Decimal
    requires_finer_abstraction: bool
    failed_gates: list[str]
    outline: list[str]
    advice: list[str] = []
    draft: str | None = None
    """If a gate failed, the text of a sequence that does what was learned, to be edited."""
    seen_once: list[str] = []
    notes: list[str] = []
    left_out: list[int] = []
    goals: list[str]
    inputs: JsonObject
    version: int | None = None
    """Of the driver that is active now, as are the hashes."""
    hash: str | None = None
    parent_hash: str | None = None
    drift: JsonObject | None = None

    def render(self) -> str:
        lines = [
            f"recordings={self.sessions} states={self.states} transitions={self.transitions} "
            f"coverage={self.coverage} unsafeContinuationRate={self.unsafe_continuation_rate}",
            f"GATE PASSED={jsontext.dump(self.passed)}",
            *(self.outline if self.passed else ()),
            *(f"failed: {gate}" for gate in self.failed_gates),
            *(f"next: {line}" for line in self.advice),
            *(f"seen once: {line}" for line in self.seen_once),
            *(f"note: {line}" for line in self.notes),
        ]
        if self.draft:
            lines.append(f"draft:\n{self.draft}")
        if self.left_out:
            lines.append(f"Left out: recording {', '.join(map(str, self.left_out))}.")
        lines.append(
            f"Version {self.version} is active." if self.version else "No driver is active."
        )
        return "\n".join(lines)

    def exit_code(self) -> int:
        return 0 if self.passed else 1


class Divergence(Record, frozen=True, kw_only=True):
    session_index: int
    step: int
    command: str | None = None
    expected: str | None = None
    actual: str | None = None
    cause: Literal["service", "data"]
    code: str
    message: str
    response: Json = UNSET
    history_id: str | None = None


class Probed(Result, frozen=True, kw_only=True):
    protocol: str
    status: Literal["PASS", "DRIFT", "DATA_CHANGED"]
    sessions_probed: int
    steps_sent: int
    divergences: list[Divergence]

    def render(self) -> str:
        found = (
            f"recording {divergence.session_index}, step {divergence.step}: {divergence.message}"
            + f" (history {divergence.history_id})" * bool(divergence.history_id)
            for divergence in self.divergences
        )
        return "\n".join([f"{self.status} after {counted(self.steps_sent, 'step')}", *found])

    def exit_code(self) -> int:
        return {"PASS": 0, "DRIFT": 1, "DATA_CHANGED": 3}[self.status]


class RunStep(Record, frozen=True, kw_only=True):
    """A step of a run. Its outcome is `unknown` if it was sent and no reply came."""

    step: int
    command: str
    arguments: JsonObject | None = None
    outcome: str
    ok: bool
    write: bool
    response: Json = UNSET
    history_id: str | None = None

    def line(self) -> str:
        arguments = f" {jsontext.dump(self.arguments)}" if self.arguments else ""
        return f"{self.command}{arguments} -> {self.outcome}"


class Ran(Result, frozen=True, kw_only=True):
    holds_response = True

    protocol: str
    version: int
    goal: str
    reached_goal: bool
    escalated: bool
    reason: Failure | None = None
    model_calls_used: int
    wrong_actions: int
    commands: list[str]
    result: Json = UNSET
    gathered: dict[str, list[Json]] | None = None
    """By command, the responses of the reads that end the task, if there are several."""
    would_send: RunStep | None = None
    notes: list[str] = []
    state: str | None = None
    recording: str | None = None
    steps: list[RunStep]
    writes: list[RunStep]
    values: JsonObject | None = None
    truncated: bool = False

    def brief(self) -> "Ran":
        """The default result. A long response is kept only if the run was made to its end."""
        own = len(jsontext.dump([self.result or None, self.gathered]))
        if own > _BRIEF and not self.reached_goal:
            return structs.replace(self, result=UNSET, gathered=None, truncated=True).brief()
        return self._shortened(_BRIEF + own)

    def cut(self, text: str, limit: int) -> str:
        shorter = self._shortened(limit)
        if len(text := shorter.to_text()) > limit:
            text = structs.replace(shorter, result=UNSET, gathered=None, values=None).to_text()
        return cut_to_size(text, limit)

    def _shortened(self, limit: int) -> "Ran":
        """Leave out what History also holds, until it fits. The result and the writes stay."""
        omissions: list[JsonObject] = [
            {"steps": [structs.replace(step, response=UNSET) for step in self.steps]},
            {"steps": []},
            {"values": self.values and {**self.values, "replies": None}},
            {"values": None},
            {"writes": [structs.replace(step, arguments=None) for step in self.writes]},
        ]
        shorter = self
        for omission in omissions:
            if len(shorter.to_text()) <= limit:
                break
            shorter = structs.replace(shorter, **omission, truncated=True)
        return shorter

    def render(self) -> str:
        lines = [step.line() for step in self.steps]
        lines = lines or [f"{count} x {name}" for name, count in Counter(self.commands).items()]
        if self.gathered or self.result not in (UNSET, None):
            kind = "Gathered" if self.gathered else "Last reply"
            lines.append(f"{kind}: {jsontext.dump(self.gathered or self.result)}")
        if self.reason:
            lines.append(f"ESCALATED ({self.reason.code}): {self.reason.message}")
        else:
            lines.append(self.would_send.line() if self.would_send else f"Reached '{self.goal}'.")
        return "\n".join([*lines, *self.notes, f"MODEL CALLS USED: {self.model_calls_used}"])

    def exit_code(self) -> int:
        return 1 if self.escalated else 0


class Demonstrated(Result, frozen=True, kw_only=True):
    recordings: list[list[str]]
    compile: Report
    run: Ran
    escalation: Ran

    def render(self) -> str:
        sections = {
            f"1. Record {len(self.recordings)} sessions on the ops terminal": "\n".join(
                map(" ".join, self.recordings)
            ),
            "2. Compile them": self.compile.render(),
            f'3. Run toward goal="{self.run.goal}", with new inputs': self.run.render(),
            f'4. Ask for goal="{self.escalation.goal}", which is unseen': self.escalation.render(),
        }
        return "\n\n".join(
            f"{title}\n  " + text.replace("\n", "\n  ") for title, text in sections.items()
        )

    def exit_code(self) -> int:
        return (
            0 if self.compile.passed and self.run.reached_goal and self.escalation.escalated else 1
        )
