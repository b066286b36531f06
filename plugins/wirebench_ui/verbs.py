"""The `ui` command."""

from pathlib import Path
from typing import Annotated

from msgspec import structs
from msgspec.structs import replace

from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.toolbox.deadline import terminate_as_interrupt
from wirebench_core.workbench import UNGATED, Workbench

PAGE_GATES = structs.replace(UNGATED, terminal_fields=False)


class UiInput(Input, frozen=True, kw_only=True):
    port: Annotated[int, about("The port on 127.0.0.1. Default: a free one.", metavar="N")] = 0


class Served(Result, frozen=True, kw_only=True):
    def render(self) -> str:
        return ""


@verb("ui", example="wirebench ui --port 7420")
def ui(bench: Workbench, arguments: UiInput) -> Served:
    """Serve a local page to edit, send and run requests, and to watch History.

    It prints a link that holds the page's token, and runs until it is interrupted.
    """
    from wirebench_core.toolbox import loopback
    from wirebench_ui.application import application

    # In a folder with no project, the page starts one with its first import.
    root = bench.root or (bench.folder or Path()).resolve()
    name = bench.project.name if bench.root else "A new project"
    token = loopback.new_token()
    with Workbench(
        root,
        history_dir=bench.history_folder,
        allow_env=bench.gates.allow_env,
        gates=replace(PAGE_GATES, secret_sources=bench.gates.secret_sources),
        origin="ui",
        plugins=bench.plugins,
    ) as served:
        app = application(served, token)
        listener = loopback.listen(arguments.port)
        # A browser sends no fragment to any server, so the token stays out of logs and referrers.
        link = f"{loopback.url_of(listener)}/#token={token}"
        announce = bench.console.say if bench.console.out else bench.console.note
        announce(f"{name} is at {link}\nPress Ctrl+C to stop.")
        with terminate_as_interrupt():
            loopback.serve(app, listener)
    return Served()
