"""The commands `mock`, `mock record` and `mock check`."""

from typing import Annotated

from msgspec import Meta

from wirebench_core.model.base import Record
from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.workbench import Workbench

ProjectPath = Annotated[
    str | None,
    about(
        "The project. Default: the nearest at or above this folder.",
        positional=True,
        metavar="PATH",
    ),
]
Names = Annotated[
    tuple[str, ...],
    about("Mocks, interfaces or APIs. Default: all.", positional=True, metavar="NAME"),
]


class ServerInput(Input, frozen=True, kw_only=True):
    project: ProjectPath = None
    port: Annotated[
        Annotated[int, Meta(ge=0, le=65535)] | None,
        about("Listen here, whatever the mock files say. 0 picks a free port each.", metavar="N"),
    ] = None
    host: Annotated[
        str | None,
        about(
            "Listen on this address. Default: WIREBENCH_MOCK_HOST, or else 127.0.0.1.",
            metavar="ADDR",
        ),
    ] = None
    origin: Annotated[
        tuple[str, ...],
        about("Let pages of this origin call it, besides those of localhost.", metavar="URL"),
    ] = ()
    quiet: Annotated[bool, about("Print no line for each request.", flags=("-q",))] = False


class MockInput(ServerInput, frozen=True, kw_only=True):
    names: Names = ()
    stateful: Annotated[bool, about("Keep what clients create, change and delete.")] = False
    from_goldens: Annotated[bool, about("Answer with the saved goldens, where there are any.")] = (
        False
    )
    inspect: Annotated[bool, about("Let an agent see, redacted, what clients sent.")] = False


@verb("mock", example="wirebench mock . Petstore --port 8080")
def mock(bench: Workbench, arguments: MockInput) -> Result:
    """Serve the project's contracts on this machine, until you press Ctrl-C.

    Each request is checked against its contract. The answer comes from the files under mocks/,
    else from the contract, with the request's own values in it. 'mock record' writes such files,
    and 'mock check' checks them.
    """
    import time

    from wirebench_mock.server import serving

    with serving(bench, arguments):
        while True:
            time.sleep(3600)  # On Windows, Ctrl-C ends a sleep but not a wait for a lock.


class RecordInput(ServerInput, frozen=True, kw_only=True):
    name: Annotated[
        str | None,
        about("The mock, old or new. Default: the only one.", positional=True, metavar="MOCK"),
    ] = None
    target: Annotated[str, about("The real service's base URL or endpoint.", metavar="URL")]
    container: Annotated[
        str | None,
        about("The interface or API of a new mock.", flags=("--from",), metavar="CONTAINER"),
    ] = None
    replace: Annotated[bool, about("Remove the old responses of each recorded operation.")] = False
    no_dedupe: Annotated[bool, about("Keep a response that repeats another.")] = False
    insecure: Annotated[bool, about("Do not check the target's certificate.")] = False


class Recorded(Result, frozen=True, kw_only=True):
    mock: str
    saved: list[str]
    passed_over: dict[str, int]
    """How many responses, by cause."""

    def render(self) -> str:
        causes = ", ".join(f"{cause} ({count})" for cause, count in self.passed_over.items())
        total = f"{self.mock}: {len(self.saved)} saved."
        return "\n".join([*self.saved, total + f" Passed over: {causes}." * bool(causes)])


@verb(
    "mock record",
    example="wirebench mock record . Petstore --target https://petstore.example/v1 --port 8080",
    gate="write",
    locks=False,
)
def record(bench: Workbench, arguments: RecordInput) -> Recorded:
    """Relay clients' requests to a real service, and save its responses as mock files.

    It saves when you press Ctrl-C, or on SIGTERM. Credentials are masked, and no request is saved.
    """
    import signal
    import time
    from contextlib import suppress

    from wirebench_mock.recorder import Recorder, listening

    bench.gates.require("send")
    recorder = Recorder(bench, arguments)
    # A shell starts a background job with SIGINT ignored.
    stops = (signal.SIGINT, signal.SIGTERM)
    usual = [signal.signal(stop, signal.default_int_handler) for stop in stops]
    try:
        with suppress(KeyboardInterrupt), listening(bench, recorder, arguments):
            while True:
                time.sleep(3600)
        for stop in stops:
            signal.signal(stop, signal.SIG_IGN)  # A second Ctrl-C must not lose the recording.
        return recorder.save()
    finally:
        for stop, handler in zip(stops, usual, strict=True):
            signal.signal(stop, handler)


class CheckInput(Input, frozen=True, kw_only=True):
    project: ProjectPath = None
    names: Names = ()


class Finding(Record, frozen=True, kw_only=True):
    file: str
    operation: str
    response: str | None = None
    severity: str
    code: str
    message: str
    path: str | None = None

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.file, self.path, self.message)))


class MockChecked(Record, frozen=True, kw_only=True):
    mock_id: str
    mock: str
    checked: int
    """How many responses were checked whole."""
    findings: list[Finding]


class Checked(Result, frozen=True, kw_only=True):
    mocks: list[MockChecked]

    def render(self) -> str:
        lines: list[str] = []
        for one in self.mocks:
            departing = len({found.file for found in one.findings if found.severity == "error"})
            lines += map(str, one.findings)
            lines.append(f"{one.mock}: {one.checked} checked, {departing} off the contract.")
        return "\n".join(lines)

    def exit_code(self) -> int:
        findings = (found for one in self.mocks for found in one.findings)
        return int(any(found.severity == "error" for found in findings))


@verb("mock check", example="wirebench mock check . Petstore")
def check(bench: Workbench, arguments: CheckInput) -> Checked:
    """Check the responses in mock files against their contracts.

    It looks at each one's status, media type, headers and body, and exits with 1 if one departs.
    """
    from wirebench_core.errors import UsageError
    from wirebench_mock import plans
    from wirebench_mock.checking import checked

    written = [plan for plan in plans.plans(bench.project, arguments.names) if plan.folder]
    if not written:
        raise UsageError(
            "mock-not-found",
            "There are no mock files to check. Write some under mocks/, or run 'mock record'.",
        )
    return Checked(
        mocks=[
            checked(bench, plan, plans.stubs(bench.project, plan), plans.service(bench, plan))
            for plan in written
        ]
    )
