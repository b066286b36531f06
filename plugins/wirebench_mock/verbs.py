"""The `mock` command."""

from typing import Annotated

from msgspec import Meta

from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.workbench import Workbench


class MockInput(Input, frozen=True, kw_only=True):
    project: Annotated[
        str | None,
        about(
            "The project. Default: the nearest at or above this folder.",
            positional=True,
            metavar="PATH",
        ),
    ] = None
    names: Annotated[
        tuple[str, ...],
        about("Mocks, interfaces or APIs. Default: all.", positional=True, metavar="NAME"),
    ] = ()
    port: Annotated[
        Annotated[int, Meta(ge=0, le=65535)] | None,
        about("Listen here, whatever the mock files say. 0 picks a free port each.", metavar="N"),
    ] = None
    from_goldens: Annotated[bool, about("Answer with the saved goldens, where there are any.")] = (
        False
    )
    inspect: Annotated[bool, about("Let an agent see, redacted, what clients sent.")] = False
    quiet: Annotated[bool, about("Print no line for each request.", flags=("-q",))] = False


@verb("mock", example="wirebench mock . Petstore --port 8080")
def mock(bench: Workbench, arguments: MockInput) -> Result:
    """Serve the project's contracts on this machine, until you press Ctrl-C.

    Each request is checked against its contract. The answer comes from the files under mocks/,
    else from the contract's examples, else it is a valid sample.
    """
    import time

    from wirebench_mock.server import serving

    with serving(bench, arguments):
        while True:
            time.sleep(3600)  # On Windows, Ctrl-C ends a sleep but not a wait for a lock.
