"""The `wirebench workflow` commands, which are also the `wireframe_*` tools."""

from functools import partial
from typing import Annotated

from msgspec import Meta

from wirebench_core.model.verb import Input, about, verb
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.verbs.narrowing import Fields, Select
from wirebench_core.verbs.responses import EnvironmentName
from wirebench_core.workbench import Workbench
from wirebench_workflows.results import Demonstrated, Probed, Ran, Recorded, Report, Status, Stepped

_verb = partial(verb, reads_requests=False)
"""Workflows call operations, and read their own files anew each time."""

Name = Annotated[str, about("The workflow's name.", positional=True, metavar="NAME")]
RecordingId = Annotated[
    str, about("Any id of yours, to keep apart recordings that are open at once.")
]
TargetName = Annotated[
    str | None, about("An interface, an API, or a target that the status lists.", metavar="NAME")
]
Achieved = Annotated[str | None, about("What the recording achieved; by default `done`.")]
TaskInputs = Annotated[
    JsonObject | None,
    about("The task's inputs: all that another run would give otherwise.", metavar="JSON|@FILE"),
]


class StatusInput(Input, frozen=True, kw_only=True):
    protocol: Annotated[
        str | None, about("Only this workflow.", positional=True, metavar="NAME")
    ] = None
    mermaid: Annotated[bool, about("Draw each driver as a Mermaid state diagram.")] = False


@_verb(
    "workflow status", tool="wireframe_status", example="wirebench workflow status order --mermaid"
)
def status(bench: Workbench, arguments: StatusInput) -> Status:
    """List the workflows with their recordings, gate result and inputs, and the targets."""
    from wirebench_workflows.status import status_of

    return status_of(bench, arguments.protocol, mermaid=arguments.mermaid)


class StepInput(Input, frozen=True, kw_only=True):
    protocol: Name
    target: TargetName = None
    command: Annotated[str, about("An operation's ref or tool name, or a line for the target.")]
    arguments: Annotated[JsonObject, about("What the operation's own tool takes.")] = {}
    unchecked: Annotated[bool, about("Send the arguments even if they break the contract.")] = False
    environment: EnvironmentName = None
    recording: RecordingId = ""
    select: Select = None
    fields: Fields = ()


@_verb("workflow step", tool="wireframe_step", terminal=False, gate="send", example="")
def step(bench: Workbench, arguments: StepInput) -> Stepped:
    """Send one command and record it, to teach a task that will be repeated.

    Drive the whole task this way, then call wireframe_record_done. A credential comes back as a
    handle: pass that on where the credential belongs. `select` and `fields` shorten only what you
    see; the whole response is recorded.
    """
    from wirebench_workflows.recorder import Recorder

    return Recorder.of(bench).step(arguments)


class DoneInput(Input, frozen=True, kw_only=True):
    protocol: Name
    goal: Achieved = None
    inputs: TaskInputs = None
    recording: RecordingId = ""
    discard: Annotated[bool, about("Throw the recording away, as the task went wrong.")] = False


@_verb(
    "workflow record-done",
    tool="wireframe_record_done",
    terminal=False,
    read_only=False,
    example="",
)
def record_done(bench: Workbench, arguments: DoneInput) -> Recorded:
    """Finish the open recording of a task that succeeded, and keep it.

    Make about five, with different inputs and list lengths, then call wireframe_compile.
    """
    from wirebench_workflows.recorder import Recorder

    return Recorder.of(bench).finish(arguments)


class RecordInput(Input, frozen=True, kw_only=True):
    protocol: Name
    target: TargetName = None
    goal: Achieved = None
    inputs: TaskInputs = None
    environment: EnvironmentName = None


@_verb(
    "workflow record",
    gate="send",
    example="""wirebench workflow record order --inputs '{"sku": "A-1"}' < steps.jsonl""",
)
def record(bench: Workbench, arguments: RecordInput) -> Recorded:
    """Record one pass through a task, reading its steps from the standard input.

    Each line is a command, or JSON with `command` and perhaps `arguments`, `target` and
    `unchecked`. Each reply is printed as a line of JSON at once, and `${N/path}` is a value of step
    N's reply.
    """
    from wirebench_workflows import script

    return script.record(bench, arguments)


class CompileInput(Input, frozen=True, kw_only=True):
    protocol: Name
    coverage_gate: Annotated[
        float,
        Meta(ge=0, le=1),
        about("The least coverage that passes, from 0 to 1; by default 0.95."),
    ] = 0.95
    exclude: Annotated[tuple[int, ...], about("Recordings to leave out.", metavar="INDEX")] = ()


@_verb(
    "workflow compile",
    tool="wireframe_compile",
    gate="write",
    example="wirebench workflow compile order",
)
def compile_(bench: Workbench, arguments: CompileInput) -> Report:
    """Learn a driver from the recordings, and activate it if it passes every gate.

    If a gate fails, `advice` says what to record next. Check that `outline` is the task you meant.
    """
    from wirebench_workflows.compilation import compile_workflow

    return compile_workflow(bench, arguments, again=False)


@_verb(
    "workflow recompile",
    tool="wireframe_recompile",
    gate="write",
    example="wirebench workflow recompile order",
)
def recompile(bench: Workbench, arguments: CompileInput) -> Report:
    """Take in new recordings, and issue the next version of the driver.

    If a gate fails, the active driver stays as it is.
    """
    from wirebench_workflows.compilation import compile_workflow

    return compile_workflow(bench, arguments, again=True)


class ProbeInput(Input, frozen=True, kw_only=True):
    protocol: Name
    session_indexes: Annotated[
        tuple[int, ...],
        Meta(min_length=1),
        about("The recordings to replay, counted from 0.", positional=True, metavar="INDEX"),
    ]
    max_steps: Annotated[
        Annotated[int, Meta(ge=1)] | None, about("The most steps to send for each.", metavar="N")
    ] = None
    inputs: Annotated[
        JsonObject,
        about("Inputs to use over the recorded ones, such as a password.", metavar="JSON|@FILE"),
    ] = {}
    environment: EnvironmentName = None


@_verb(
    "workflow probe",
    tool="wireframe_probe",
    gate="send",
    example="wirebench workflow probe order 0 3 --max-steps 5",
)
def probe(bench: Workbench, arguments: ProbeInput) -> Probed:
    """Replay some recordings on the live service, and answer PASS, DRIFT or DATA_CHANGED.

    Their writes are made again, so choose recordings, and a number of steps, that are safe.
    """
    from wirebench_workflows import probes

    return probes.probe(bench, arguments)


class RunInput(Input, frozen=True, kw_only=True):
    protocol: Name
    goal: Annotated[
        str, about("A recorded goal, or a state to stop after; by default the only goal.")
    ] = "done"
    inputs: Annotated[JsonObject, about("The task's inputs.", metavar="JSON|@FILE")] = {}
    environment: EnvironmentName = None
    dry_run: Annotated[bool, about("Make the reads, and show the first write unsent.")] = False
    select: Select = None
    fields: Fields = ()
    full: Annotated[bool, about("List every step, however long the run.")] = False


@_verb(
    "workflow run",
    tool="wireframe_run",
    gate="send",
    example="""wirebench workflow run order --goal submitted --inputs '{"sku": "B-7"}'""",
)
def run(bench: Workbench, arguments: RunInput) -> Ran:
    """Run a learned workflow as one call, with no model.

    On anything unseen it stops with `escalated`. Do not start over: `writes` lists what was done,
    and wireframe_step with the `recording` that it returns goes on from there.
    """
    from wirebench_workflows import runs

    return runs.run(bench, arguments)


@_verb("workflow demo", example="wirebench workflow demo")
def demo(bench: Workbench, arguments: Input) -> Demonstrated:
    """Record, compile and run a workflow on a built-in terminal, in a temporary project."""
    from wirebench_workflows.demo import demonstrate

    return demonstrate(bench)


VERBS = (status, step, record_done, record, compile_, recompile, probe, run, demo)
