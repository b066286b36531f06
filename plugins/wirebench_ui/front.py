"""What the page may ask of a Workbench, which is kept in step with the project's files."""

import threading
from contextlib import suppress

from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.verb import Result, input_fields
from wirebench_core.project.watch import Watch
from wirebench_core.toolbox import jsontext
from wirebench_core.workbench import Workbench
from wirebench_ui import browsing, editing

_SHARED_COMMANDS = (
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


class Revisions(Result, frozen=True, kw_only=True):
    """The page asks for these often, and reads again whatever has a new number."""

    project: int
    history: int | None
    """None while History cannot be read."""


class Front:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        shared = filter(None, map(bench.plugins.verb, _SHARED_COMMANDS))
        own = (browsing.tree, browsing.request, browsing.golden, editing.send_edited)
        self._verbs = {each.command: each for each in (*shared, *own)}
        self._watch = Watch(bench.project.root, bench.project.folders)
        self._project_revision = 0
        self._refreshing = threading.Lock()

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
        for field in input_fields(verb.input):
            # Such a field names a file of this machine, which is not the page's to read or write.
            if field.only == "terminal" and field.key in arguments:
                raise UsageError("invalid-input", f"Only the terminal takes '{field.key}'.")
        self._refresh()
        result: Result = self._bench.perform(verb, arguments)
        return result

    def _revisions(self) -> Revisions:
        if self._watch.is_due:
            self._refresh()
        history = None
        with suppress(WirebenchError):
            history = self._bench.history.revision()
        return Revisions(project=self._project_revision, history=history)

    def _refresh(self) -> None:
        with self._refreshing:
            folders: list[str] = []
            with suppress(WirebenchError):  # A broken project stays watched until it is mended.
                folders = self._bench.project.folders
            if self._watch.changed(folders):
                self._bench.reload()
                self._project_revision += 1
