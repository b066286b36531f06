"""What the requests of a collection's run share, whichever tool saved it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from wirebench_core.errors import WirebenchError
from wirebench_core.model.findings import AssertionResult, Failure
from wirebench_core.sending.options import Sending, Sent
from wirebench_core.toolbox.deadline import pause
from wirebench_core.toolbox.http import CookieJar
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.workbench import Workbench
from wirebench_runner.hookspecs import Step
from wirebench_scripts.exchanges import Courier
from wirebench_scripts.sandbox import Limits, Ran, Variables

if TYPE_CHECKING:
    from wirebench_runner.options import RunOptions

SKIPPED = "Its script skipped it."

_UNFINISHED = frozenset({"script-timeout", "script-memory", "script-unsupported"})


class Findings:
    """Of one request and its scripts."""

    def __init__(self) -> None:
        self.tests: list[AssertionResult] = []
        self.errors: list[Failure] = []
        self.notes: list[str] = []
        self.output: JsonObject = {}
        self.sent: Sent | None = None

    @property
    def went_wrong(self) -> bool:
        return bool(self.errors) or any(test.outcome != "passed" for test in self.tests)

    @property
    def is_unfinished(self) -> bool:
        """The collection's own tool would have run a script further than we did."""
        return any(error.code in _UNFINISHED for error in self.errors)

    def add_script(self, ran: Ran) -> None:
        self.tests += ran.tests
        self.errors += filter(None, [ran.error])
        self.notes += [f"skipped test: {name}" for name in ran.skipped_tests]
        self.notes += [f"console: {line}" for line in ran.log]
        self.output |= ran.output

    def add_error(self, error: WirebenchError) -> None:
        if error.code == "cancelled":
            raise error
        self.errors.append(Failure(code=error.code, message=error.message))

    def add_sent(self, sent: Sent) -> None:
        self.sent = sent
        # The kernel's own verdict on a status does not count here, but a plugin's check does.
        self.tests += [each for each in sent.assertions if each.type != "default"]

    def step(self, step: Step) -> Step:
        return step._replace(
            sent=self.sent,
            assertions=self.tests,
            error=next(iter(self.errors), None),
            notes=[f"{error.code}: {error.message}" for error in self.errors[1:]] + self.notes,
            reason=self.output.get("skip"),
        )


class Setting:
    """The connections, cookies, limits and masks of a run."""

    def __init__(self, bench: Workbench, options: "RunOptions", titles: Iterable[str]) -> None:
        """`titles` are the names of the requests and of their folders."""
        self.warn = bench.console.warn
        self.bail = options.bail
        limit = options.timeout_script
        self.limits = Limits(compute_ms=limit, total_ms=limit) if limit else Limits()
        self.cookies = CookieJar()
        sending = Sending(
            cookies=self.cookies,
            timeout_ms=options.timeout,
            insecure=options.insecure,
            record=False,
        )
        self.courier = Courier(bench, sending, is_public=self._is_public)
        self._redactor = bench.redactor
        self._titles = "\n".join(set(titles))
        self._delay, self._next_delay = options.delay / 1000, 0.0

    def wait_for_turn(self) -> None:
        pause(self._next_delay)
        self._next_delay = self._delay

    def conceal_initial(self, variables: Variables) -> None:
        for scope, values in variables.items():
            if not scope.endswith(".types"):
                self.conceal(values.items(), permanent=True)

    def conceal(self, values: Iterable[tuple[str, Json]], *, permanent: bool = False) -> None:
        """Mask the variables whose names say that they are credentials."""
        for name, value in values:
            is_final = isinstance(value, str) and "{{" not in value
            if is_final and self._redactor.names.is_field(name) and not self._is_public(value):
                self._redactor.conceal(value, permanent=permanent)

    def _is_public(self, value: str) -> bool:
        """A mask in a request's name would spoil the report, and tell what it hides."""
        return value in self._titles
