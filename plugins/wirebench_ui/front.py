"""What the page may ask of a Workbench, which is kept in step with the project's files."""

from contextlib import suppress

from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.verb import Result
from wirebench_core.project.watch import Reloader
from wirebench_core.toolbox import jsontext
from wirebench_core.workbench import Workbench
from wirebench_ui import browsing, editing

_ALLOWED_COMMANDS = (
    "env list",
    "send",
    "save",
    "history list",
    "history show",
    "history diff",
    "snapshot show",
    "snapshot compare",
    "snapshot save",
    "snapshot update",
    "snapshot ignore",
    "snapshot delete",
)
"""The commands that the page's scripts call. Its token opens no others."""


class Revisions(Result, frozen=True, kw_only=True):
    """The page asks for these often, and reads again whatever has a new number."""

    project: int
    history: int | None
    """None while History cannot be read."""


class Front:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        shared = filter(None, map(bench.plugins.verb, _ALLOWED_COMMANDS))
        own = (browsing.tree, browsing.request, browsing.golden, editing.send_edited)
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
        return Revisions(project=self._reloader.revision, history=history)
