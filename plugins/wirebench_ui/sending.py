"""Sends an edited request, runs a selection, and cancels either."""

from wirebench_core.errors import RefusedError
from wirebench_core.model.verb import Input, Result, verb
from wirebench_core.sending.options import Sending
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.verbs.results import CurlCommand
from wirebench_core.workbench import Workbench
from wirebench_ui.activity import Activity
from wirebench_ui.editing import Done, EditInput
from wirebench_ui.edits import SavedRequest
from wirebench_ui.failed_runs import FailedRuns
from wirebench_ui.responses import Answer, answer_of_send
from wirebench_ui.wording import reworded


class SendInput(EditInput, frozen=True, kw_only=True):
    confirmed: bool = False
    """The person has confirmed the choice of a protected environment."""


@verb("request send", terminal=False, gate="send", example="POST /api/request/send")
def send(bench: Workbench, arguments: SendInput) -> Answer:
    """Send a saved request as if its files held the edit."""
    _require_confirmed(bench, arguments.environment, confirmed=arguments.confirmed)
    saved = SavedRequest(bench, arguments.item)
    revision = saved.revised(arguments.edit)
    saved.require_sendable(revision)
    sending = Sending(environment=arguments.environment, edits=revision.files)
    with Activity.of(bench).task(f"send {arguments.item}"):
        return answer_of_send(bench, saved, bench.pipeline.send(revision.request, sending))


@verb("request curl", terminal=False, example="POST /api/request/curl")
def curl(bench: Workbench, arguments: EditInput) -> CurlCommand:
    """Write the edited request as a curl command. Nothing is sent."""
    saved = SavedRequest(bench, arguments.item)
    revision = saved.revised(arguments.edit)
    saved.require_sendable(revision)
    sending = Sending(environment=arguments.environment, edits=revision.files)
    return CurlCommand.of(bench.pipeline.as_curl(revision.request, sending))


class RunInput(Input, frozen=True, kw_only=True):
    selector: str = ""
    environment: str | None = None
    confirmed: bool = False
    values: dict[str, str] = {}


class Ran(Result, frozen=True, kw_only=True):
    report: JsonObject
    """As `run --json` prints it."""


@verb("run selection", terminal=False, gate="send", example="POST /api/run/selection")
def run(bench: Workbench, arguments: RunInput) -> Ran:
    """Run a folder, a sequence or everything, and compare each response with its golden."""
    options: JsonObject = {
        "selectors": [arguments.selector] if arguments.selector else [],
        "environment": arguments.environment,
        "var": arguments.values,
    }
    _require_confirmed(bench, arguments.environment, confirmed=arguments.confirmed)
    with Activity.of(bench).task(f"run {arguments.selector}"):
        report = bench.invoke("run", options | {"baseline": True})
    FailedRuns.of(bench).record(report)
    for holder in (report, *report["requests"]):
        for key in holder.keys() & {"error", "reason"}:
            holder[key] = jsontext.map_scalars(holder[key], lambda text: reworded(bench, text))
    return Ran(report=report)


class CancelInput(Input, frozen=True, kw_only=True):
    task: str


@verb("cancel", terminal=False, example="POST /api/cancel")
def cancel(bench: Workbench, arguments: CancelInput) -> Done:
    """End a send or a run that is under way."""
    Activity.of(bench).cancel(arguments.task)
    return Done()


def _require_confirmed(bench: Workbench, name: str | None, *, confirmed: bool) -> None:
    environment = bench.pipeline.environment(name)
    if environment and environment.spec.protected and not confirmed:
        raise RefusedError(
            "environment-protected",
            f"The environment '{environment.name}' is protected. Choose it in the top bar first.",
        )
