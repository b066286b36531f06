"""Runs JavaScript in QuickJS, which has no files, network or environment.

QuickJS cannot call Python while it has a time limit. So a script runs until it has to wait, and
then says what for: a timer or a response. `js/core/host.js` is the other side.
"""

import json
import re
import time
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeAlias

import msgspec
from msgspec import UNSET, Struct, UnsetType

from wirebench_core.errors import RefusedError, WirebenchError
from wirebench_core.limits import MIB
from wirebench_core.model.findings import AssertionResult, Failure
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.deadline import pause
from wirebench_core.toolbox.jsontext import Json, JsonObject

Variables: TypeAlias = dict[str, dict[str, Json]]
"""By scope, then by name. A layer decides which scopes there are."""

Sender: TypeAlias = Callable[[JsonObject], JsonObject]
"""Sends a script's own request. The script gets the answer, or the `WirebenchError`."""

COMPUTE_SECONDS = 10
TOTAL_SECONDS = 120
MEMORY_BYTES = 256 * MIB

_FOLDER = Path(__file__).with_name("js")
_LONE_SURROGATE = re.compile(r"(\\\\)|\\ud[89a-f][0-9a-f]{2}")


class Limits(Struct, frozen=True, kw_only=True):
    """For one script."""

    compute_ms: int = COMPUTE_SECONDS * 1000
    total_ms: int = TOTAL_SECONDS * 1000
    """With its waits for timers and responses."""
    memory_bytes: int = MEMORY_BYTES


class Script(Struct, frozen=True):
    source: str
    name: str
    """What an error calls it, such as `the test script of Orders`."""
    lines: tuple[int, ...] = ()
    """If `source` was compiled: for each of its lines, the one that its author wrote."""


class Change(Struct, frozen=True):
    scope: str
    name: str
    value: Json | UnsetType = UNSET
    """`UNSET` if the variable was removed."""


class Ran(Struct, frozen=True, kw_only=True):
    """What a script did. Nothing in it is masked yet."""

    tests: list[AssertionResult] = []
    skipped_tests: list[str] = []
    log: list[str] = []
    changes: list[Change] = []
    output: JsonObject = {}
    """What the layer's `end` returned."""
    error: Failure | None = None
    stopped: bool = False
    """It went over a limit, so its changes and its output are lost."""


class _State(Struct, frozen=True):
    waits_for: Literal["response", "timer", "nothing"]
    request: JsonObject = {}
    milliseconds: float = 0
    ran: Ran = Ran()


class Sandbox:
    """Scripts of one run, for one thread at a time. They share globals, as they do in Postman.

    A layer is a module under `js/` that gives a script its API: see `js/core/host.js`.
    """

    def __init__(self, variables: Variables | None = None) -> None:
        self.variables: Variables = variables or {}
        """Kept up to date as scripts end. Change it only through `replace`."""
        self._engine: _Engine | None = None

    def replace(self, scope: str, values: Mapping[str, Json]) -> None:
        self.variables[scope] = dict(values)
        if self._engine:
            self.call("core/variables", "load", {scope: self.variables[scope]})

    def call(self, module: str, function: str, argument: Json) -> Json:
        """Call a function that one of our own modules exports."""
        try:
            answer = self._ready(Limits()).ask("call", [module, function, argument])
        except _LimitError as error:
            self._engine = None
            raise error.named("Filling in the variables") from None
        said = json.loads(answer)
        if "error" in said:
            raise WirebenchError(said["error"]["code"], said["error"]["message"])
        return said.get("value")

    def run(
        self,
        layer: str,
        script: Script,
        given: JsonObject,
        send: Sender | None = None,
        limits: Limits = Limits(),  # noqa: B008
    ) -> Ran:
        """Run a script and all that it waits for. It raises only if the run is cancelled."""
        ends = time.monotonic() + limits.total_ms / 1000
        try:
            engine = self._ready(limits)
            state = engine.step("start", [layer, script.source, script.name, script.lines, given])
            while state.waits_for != "nothing":
                if time.monotonic() + state.milliseconds / 1000 > ends:
                    raise _LimitError("script-timeout", f"did not end within {limits.total_ms} ms")
                pause(state.milliseconds / 1000)
                if state.waits_for == "timer":
                    state = engine.step("fire", [])
                else:
                    state = engine.step("answer", _answer(send, state.request))
        except _LimitError as error:
            # What filled the memory or the queue of jobs would stop the next script too.
            self._engine = None
            shown = error.named(script.name[:1].upper() + script.name[1:])
            return Ran(error=Failure(code=shown.code, message=shown.message), stopped=True)
        except BaseException:
            self._engine = None
            raise
        if not engine.has_room():
            self._engine = None  # What it left in globals would stop a later script.
        for change in state.ran.changes:
            scope = self.variables.setdefault(change.scope, {})
            if change.value is UNSET:
                scope.pop(change.name, None)
            else:
                scope[change.name] = change.value
        return state.ran

    def _ready(self, limits: Limits) -> "_Engine":
        if self._engine is None:
            engine = _Engine()
            engine.ask("call", ["core/variables", "load", self.variables])
            self._engine = engine
        self._engine.allow(limits)
        return self._engine


def _answer(send: Sender | None, request: JsonObject) -> list[Json]:
    try:
        if send is None:
            raise RefusedError("script-unsupported", "A script cannot send a request here.")
        return [None, send(request)]
    except WirebenchError as error:
        if error.code == "cancelled":
            raise
        return [{"code": error.code, "message": error.message}]


class _LimitError(WirebenchError):
    def named(self, what: str) -> WirebenchError:
        advice = "Look for a loop that never ends."
        return WirebenchError(self.code, f"{what} {self.message}, and was stopped. {advice}")


class _Engine:
    """One QuickJS context, and the time that is left to the script in it."""

    def __init__(self) -> None:
        try:
            import quickjs
        except ImportError:
            raise RefusedError(
                "script-unsupported",
                "Scripts need quickjs-ng, which has no wheel for this platform. "
                "With a C compiler installed, run: pip install quickjs-ng",
            ) from None
        self._failure: type[Exception] = quickjs.JSException
        self._context = quickjs.Context()
        boot = self._context.eval(_modules()["core/boot"])
        self._entry = boot(jsontext.dump(_modules()))
        self.allow(Limits())

    def allow(self, limits: Limits) -> None:
        self._limits = limits
        self._seconds = limits.compute_ms / 1000
        self._context.set_memory_limit(limits.memory_bytes)

    def has_room(self) -> bool:
        """Whether half of the memory is free. Asking for it is far quicker than counting."""
        try:
            self._context.eval(f"void new ArrayBuffer({self._limits.memory_bytes // 2})")
        except self._failure:
            return False
        return True

    def ask(self, action: str, arguments: list[Json]) -> str:
        answer: str = self._limited(self._entry, action, jsontext.dump(arguments))
        return _LONE_SURROGATE.sub(lambda found: found[1] or "\ufffd", answer)

    def step(self, action: str, arguments: list[Json]) -> _State:
        self.ask(action, arguments)
        while self._limited(self._context.execute_pending_job):
            pass
        try:
            return msgspec.json.decode(self.ask("poll", []), type=_State)
        except (msgspec.DecodeError, RecursionError):
            raise _LimitError("script-error", "broke the sandbox's own objects") from None

    def _limited(self, function: Callable[..., Any], *arguments: str) -> Any:
        if self._seconds <= 0:
            raise self._too_slow()
        self._context.set_time_limit(self._seconds)
        started = time.process_time()  # The clock that QuickJS watches.
        try:
            return function(*arguments)
        except (self._failure, MemoryError) as error:
            said = str(error).partition("\n")[0]
            if "interrupted" in said:
                raise self._too_slow() from None
            # Without memory for an error, QuickJS throws null.
            if "out of memory" in said or said in ("", "null") or said.startswith("(Failed"):
                size = self._limits.memory_bytes // MIB
                raise _LimitError("script-memory", f"took more than {size} MiB") from None
            raise _LimitError("script-error", f"raised {said}") from None
        finally:
            self._seconds -= time.process_time() - started

    def _too_slow(self) -> _LimitError:
        return _LimitError("script-timeout", f"computed for more than {self._limits.compute_ms} ms")


@cache
def _modules() -> dict[str, str]:
    """Each is compiled only when it is first required."""
    return {
        path.relative_to(_FOLDER).with_suffix("").as_posix(): path.read_text("utf-8")
        for path in _FOLDER.rglob("*.js")
    }
