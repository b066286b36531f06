"""What the page may ask of a Workbench, which is kept in step with the project's files."""

from contextlib import suppress

from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.verb import Result, Verb
from wirebench_core.project.watch import Reloader
from wirebench_core.toolbox import jsontext
from wirebench_core.workbench import Workbench
from wirebench_ui import browsing, editing, filing, importing, responses, sending, snapshots
from wirebench_ui.activity import Activity, Progress

_ALLOWED_COMMANDS = (
    "env list",
    "env set",
    "assertions set",
    "save",
    "history list",
    "history show",
    "history diff",
    "snapshot show",
    "snapshot ignore",
    "snapshot delete",
)
"""The commands that the page's scripts call, besides its own. Its token opens no others."""


class Revisions(Result, frozen=True, kw_only=True):
    """The page asks for these often, and reads again whatever has a new number."""

    project: int
    history: int | None
    """None while History cannot be read."""
    tasks: dict[str, Progress]


class Front:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        shared = filter(None, map(bench.plugins.verb, _ALLOWED_COMMANDS))
        modules = (browsing, editing, filing, importing, responses, sending, snapshots)
        own = (it for module in modules for it in vars(module).values() if isinstance(it, Verb))
        self._verbs = {each.command: each for each in (*shared, *own)}
        self._reloader = Reloader(bench)

    def perform(self, command: str, body: bytes) -> Result:
        """Run one of the allowed verbs. `body` holds its arguments, as a JSON object."""
        if command == "revisions":
            return self._revisions()
        verb = self._verbs.get(command)
        if verb is None:
            raise UsageError(
                "command-not-found", f"The page has no command '{command}'. Use the terminal."
            )
        arguments = jsontext.parse(body or b"{}")
        if not isinstance(arguments, dict):
            raise UsageError("invalid-input", "Send the arguments as one JSON object.")
        self._reloader.refresh()
        result: Result = self._bench.perform(verb, arguments)
        return result

    def _revisions(self) -> Revisions:
        self._reloader.refresh(if_due=True)
        history = None
        with suppress(WirebenchError):
            history = self._bench.history.revision()
        tasks = Activity.of(self._bench).progress()
        return Revisions(project=self._reloader.revision, history=history, tasks=tasks)
