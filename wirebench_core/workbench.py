"""One project with its plugins, History and gates. Every front is a thin layer over this."""

import os
import sys
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from copy import copy
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self, TextIO, TypeVar

from msgspec import structs

from wirebench_core.console import Console
from wirebench_core.errors import ProjectError, UsageError, WirebenchError, crashed, near_names
from wirebench_core.model.arguments import typed
from wirebench_core.model.file_access import FileAccess
from wirebench_core.model.gates import Gates
from wirebench_core.model.verb import Input, Result, Verb
from wirebench_core.plugins import Plugins
from wirebench_core.redaction import Masker, Redactor
from wirebench_core.redaction.handles import Handles
from wirebench_core.redaction.names import Names
from wirebench_core.toolbox.cache import Cache
from wirebench_core.toolbox.deadline import cancellation
from wirebench_core.toolbox.files import typed_path
from wirebench_core.toolbox.jsontext import JsonObject

if TYPE_CHECKING:
    from wirebench_core.contracts.catalog import Catalog
    from wirebench_core.contracts.fetching import FetchedSource
    from wirebench_core.contracts.opening import Opener
    from wirebench_core.history import History
    from wirebench_core.model.contract import Contract
    from wirebench_core.model.exchange import Exchange
    from wirebench_core.model.shown import Entry
    from wirebench_core.project.project import Project
    from wirebench_core.sending.pipeline import Pipeline
    from wirebench_core.sending.recording import Recorded
    from wirebench_core.toolbox.http import Client

__all__ = ["UNGATED", "Workbench"]

_Made = TypeVar("_Made")
_Input = TypeVar("_Input", bound=Input)
_Result = TypeVar("_Result", bound=Result)

UNGATED = Gates(max_result=sys.maxsize)


class Workbench:
    """Open a project: by default, the nearest at or above the working folder.

    Each part is imported and opened at first use, so a command pays only for what it needs.
    """

    def __init__(
        self,
        project: Path | str | None = None,
        *,
        history_dir: Path | str | None = None,
        allow_env: Iterable[str] = (),
        gates: Gates = UNGATED,
        single_command: bool = False,
        origin: str = "python",
        plugins: Plugins | None = None,
        out: TextIO | None = None,
    ) -> None:
        self.folder = typed_path(project) if project else None
        names = (allow_env,) if isinstance(allow_env, str) else allow_env
        self.gates = structs.replace(gates, allow_env=(*gates.allow_env, *names))
        self.single_command = single_command
        """The bench closes after one verb, so a handle or an open recording would be of no use."""
        self.origin = origin
        """The front that History names as the source of each send."""
        self.plugins = plugins or Plugins()
        self.redactor = Redactor()
        self.handles = Handles(self.redactor)
        self.console = Console(self.redactor, out, sys.stderr)
        self._history_dir = history_dir
        self._cleaning: dict[threading.Event, threading.Event | None] = {}
        self._shared = Cache()
        self._loaded = Cache(sharing=self._shared)
        self.plugins.report_to(self.console.warn)

    def call(
        self, operation: str, arguments: JsonObject | None = None, **options: object
    ) -> JsonObject:
        """Call an operation by its ref or tool name. The options are those of `call`."""
        return self.invoke(
            "call", {"operation": operation, "arguments": arguments or {}, **options}
        )

    def send(self, item: str, **options: object) -> JsonObject:
        """Send a saved request. Options: `environment`, `body`, `baseline`."""
        return self.invoke("send", {"item": item, **options})

    def invoke(self, command: str, arguments: Mapping[str, object] | None = None) -> JsonObject:
        """Run any command with its tool's arguments, and return what `--json` would print."""
        return self.run(command, arguments or {}).to_json()

    def run(self, command: str, arguments: Mapping[str, object]) -> Result:
        """Like `invoke`, but the result is the verb's own type."""
        verb = self.plugins.verb(command)
        if verb is None:
            hint = near_names(command, (each.command for each in self.plugins.verbs()))
            raise UsageError(
                "command-not-found", f"No active plugin has the command '{command}'.{hint}"
            )
        result: Result = self.perform(verb, arguments)
        return result

    def perform(self, verb: Verb[_Input, _Result], arguments: Mapping[str, object]) -> _Result:
        """Gate, check and run a verb. What comes out, an error too, has its secrets masked."""
        try:
            self.gates.require(verb.gate)
            given = typed(verb.input, arguments, self.gates)
            with self.editing() if verb.locks and self.root else nullcontext():
                return self.redactor.result(verb.function(self, given))
        except (Exception, SystemExit) as error:
            raise self.shown_error(error) from (error if "WIREBENCH_DEBUG" in os.environ else None)

    def writing(self, root: Path | None = None) -> AbstractContextManager[None]:
        """Hold the write lock, which keeps out other threads and processes. It is re-entrant.

        What was read from the project stays loaded, so read again any file that you change.
        `root` is the folder of a project that may not exist yet.
        """
        from wirebench_core.project.lock import WriteLock

        folder = root or self.project.root
        return self.once((WriteLock, folder), lambda: WriteLock(folder)).held()

    @contextmanager
    def editing(self) -> Iterator[None]:
        """Hold the write lock, and read the project afresh, as the last writer left it."""
        from wirebench_core.project.staging import recover

        root = self.root or (self.folder or Path()).resolve()
        with self.writing(root):
            recover(root)
            self.reload()
            yield

    def shown_error(self, error: BaseException) -> WirebenchError:
        """Any failure as a coded error that is fit to show."""
        if isinstance(error, RecursionError):
            error = UsageError("too-deep", "The input is nested too deeply. Flatten it.")
        elif isinstance(error, UnicodeEncodeError) and error.encoding in ("ascii", "utf-8"):
            error = UsageError(
                "invalid-input",
                "An argument or a file's name is not UTF-8 text. Retype or rename it; "
                "under an ASCII locale, set PYTHONUTF8=1.",
            )
        elif not isinstance(error, WirebenchError):
            plugin = self.plugins.blame(error)
            error = crashed(error, f"The plugin '{plugin}'" if plugin else "Wirebench")
        error.message = self.redactor.text(error.message)
        error.args = (error.code, error.message)
        return error

    @property
    def root(self) -> Path | None:
        """The project's folder; None if there is no project yet."""
        from wirebench_core.project.project import find_root

        return self.project.root if "project" in self._loaded else find_root(self.folder)

    @property
    def project(self) -> "Project":
        return self._loaded.once("project", self._open_project)

    def use_blank_project(self, root: Path, name: str) -> None:
        """Send without a project on disk. No file under `root` is read as one of a project."""
        from wirebench_core.project.project import Project

        parts = (root, self.plugins, self.plugins.variants, self.console.warn)
        self._loaded.once("project", lambda: Project(*parts, blank=name))

    @property
    def catalog(self) -> "Catalog":
        return self._loaded.once("catalog", self._open_catalog)

    @property
    def pipeline(self) -> "Pipeline":
        return self._loaded.once("pipeline", self._open_pipeline)

    @property
    def client(self) -> "Client":
        from wirebench_core.toolbox.http import Client

        return self.once("client", Client)

    @cached_property
    def history_folder(self) -> Path:
        from wirebench_core.history import default_folder

        return typed_path(self._history_dir or default_folder()).absolute()

    @property
    def history(self) -> "History":
        project = self.project
        return self.once("history", lambda: self._open_history(project))

    def readable(self, path: Path | str) -> Path:
        """Check a path that the caller named, before it is read. An agent may name only some."""
        if not self.gates.agent:
            return typed_path(path)
        access = FileAccess(self.root, self.history_folder, self.gates.files)
        return access.require(typed_path(path))

    def writable(self, path: Path | str) -> Path:
        """Check a path that the caller named, before it is written. This passes the write gate."""
        if self.gates.agent and self.gates.write:
            access = FileAccess(self.root, self.history_folder, self.gates.files)
            access.require_writable(typed_path(path), (it.folder for it in self.project.containers))
        self.gates.require("write")
        return typed_path(path)

    def record_exchange(self, item: str, kind: str, exchange: "Exchange") -> "Recorded":
        """Redact an exchange that belongs to no container, and keep it in History."""
        from wirebench_core.sending.recording import Recorder

        return Recorder(self.origin, self._store).record(item, kind, exchange, self.masker())

    def masker(self) -> Masker:
        """A masker that knows the project's own credential names, if there is a project."""
        if self.root:
            _ = self.project
        return self.redactor.masker()

    @property
    def opener(self) -> "Opener":
        from wirebench_core.contracts.opening import Opener

        return Opener(self.plugins, self.client, self.redactor, self.readable)

    def read_contract(self, source: str) -> tuple["FetchedSource", "Contract"]:
        """Compile the contract at a path or URL. It needs no project, and changes none."""
        with self.console.working("Reading the contract"):
            return self.opener.contract_in(self.opener.fetch(source))

    def once(self, key: Hashable, make: Callable[[], _Made]) -> _Made:
        """A plugin's own state, kept until the bench closes. If it has `close`, that is called."""
        return self._shared.once(key, make)

    def reload(self) -> None:
        """Forget what was read from the project's files. Sends under way finish as they began."""
        self._loaded = Cache(sharing=self._shared)

    @contextmanager
    def cleaning_up(self) -> Iterator[None]:
        """Around work that undoes its writes. `close` cancels it, and waits until it has."""
        ended = threading.Event()
        self._cleaning[ended] = cancellation.get()
        try:
            yield
        finally:
            del self._cleaning[ended]
            ended.set()

    def close(self) -> None:
        # A single command has had its wait, which the user may have ended.
        cleaning = {} if self.single_command else self._cleaning.copy()
        for cancelled in filter(None, cleaning.values()):
            cancelled.set()
        for ended in cleaning:
            while not ended.wait(0.2):  # On Windows, a wait with no timeout ignores Ctrl-C.
                pass
        self._shared.close()
        self.reload()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _store(self, entry: "Entry") -> str | None:
        """Add a redacted entry to History. If that fails, warn and return the warning."""
        try:
            if note := self.history.add(entry):
                self.console.warn(note)
        except WirebenchError as error:
            warning = f"This send is not in History. {error.message}"
            self.console.warn(warning)
            return warning
        return None

    def _open_project(self) -> "Project":
        from wirebench_core.project.project import Project
        from wirebench_core.project.reading import Parsed

        if (root := self.root) is None:
            raise ProjectError(
                "project-not-found",
                f"There is no wirebench.yaml in {self.folder or 'this folder or above it'}. "
                "Name the folder that has that file, as in 'wirebench run . Shop/orders', "
                "or start a project with 'wirebench import SOURCE'.",
            )
        parsed = None if self.single_command else self.once("parsed files", Parsed)
        parts = (root, self.plugins, self.plugins.variants, self.console.warn)
        project = Project(*parts, parsed=parsed)
        names = project.spec.credential_names
        self.redactor.names = Names(names.add, names.exempt)
        return project

    def _open_catalog(self) -> "Catalog":
        from wirebench_core.contracts.catalog import Catalog

        return Catalog(self.project, self.plugins)

    def _open_pipeline(self) -> "Pipeline":
        from wirebench_core.sending.context import SendContext
        from wirebench_core.sending.pipeline import Pipeline
        from wirebench_core.sending.recording import Recorder

        shared = (self.plugins, self.gates, self.redactor, self.client, self._shared)
        context = SendContext(self.project, self.catalog, *shared, self._without_selection)
        scripted = partial(self.plugins.scripted_send, self)
        return Pipeline(context, self.handles, Recorder(self.origin, self._store), scripted)

    def _without_selection(self) -> "Workbench":
        """This bench without `--read-only` and `--tools`, for what the project's auth sends."""
        if not self.gates.read_only and self.gates.tools is None:
            return self
        bench = copy(self)
        bench.gates = structs.replace(self.gates, read_only=False, tools=None)
        bench.reload()
        bench._loaded.once("project", lambda: self.project)
        bench._loaded.once("catalog", lambda: self.catalog)
        return bench

    def _open_history(self, project: "Project") -> "History":
        from wirebench_core.history import History

        return History(self.history_folder, project.spec.id or str(project.root))
