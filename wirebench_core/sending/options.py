"""What a caller of the pipeline chooses, and what it gets back."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import UNSET, Struct, UnsetType

from wirebench_core.model.checks import Assertion, Subject
from wirebench_core.model.exchange import Exchange
from wirebench_core.model.findings import AssertionResult, Baseline, Failure, Outcome
from wirebench_core.model.request import Request
from wirebench_core.model.shown import Entry
from wirebench_core.redaction import Masker
from wirebench_core.toolbox.jsontext import Json, JsonObject

if TYPE_CHECKING:
    from wirebench_core.sending.recording import Recording
    from wirebench_core.toolbox.http import CookieJar

__all__ = ["Sending", "Sent"]


class Sending(Struct, frozen=True, kw_only=True):
    environment: str | None = None
    variables: Mapping[str, str] = {}
    """Laid over the environment's properties."""
    data: Mapping[str, str] = {}
    sequence: Mapping[str, str] = {}
    """Values taken from earlier responses."""
    secrets: tuple[str, ...] = ()
    """Those that the caller put into arguments or values itself."""
    check_arguments: bool = True
    """False sends a call's arguments as they are, even if the contract forbids them."""
    anonymous: bool = False
    """Send with no auth, and with no header of the container that holds a credential."""
    url: str | None = None
    """Replaces the URL of an HTTP request, whose origin it must share."""
    body: str | None = None
    edits: Mapping[str, str] = {}
    """Texts that stand in for the request's sibling files, by name."""
    timeout_ms: int | None = None
    """Beats the request's own and the project's."""
    insecure: bool = False
    cookies: "CookieJar | None" = None
    own_assertions: bool = True
    assertions: tuple[Assertion, ...] = ()
    """Checked after the request's own."""
    also_check: Callable[[Subject], list[AssertionResult]] | None = None
    """Sees the true response before anything is redacted. Its results are not assertions."""
    masked: bool = False
    """Every assertion sees the masked response, and `also_check` waits until there is one."""
    baseline: bool = False
    golden: Path | None = None
    """What `baseline` compares with. Default: the request's golden."""
    record: bool = True
    handles: bool = False
    """Issue a handle for each credential in the response."""
    terse: bool = False
    """If all its checks pass, only their outcomes will be shown. Each has its type for a label."""
    outline: bool = False
    """The result will only be shown, so it may be the response's `outline`."""
    watch: Callable[[Exchange], None] | None = None
    """Sees each true exchange, before any check."""
    memory: dict[object, Any] | None = None
    """Where scripts keep their variables for later sends that get the same one."""
    iteration: tuple[int, int] = (0, 1)
    """For scripts: its index in a run, and how many there are."""


class Sent(Struct, frozen=True, kw_only=True):
    """A send that got a response. Only `subject` and `exchange` are not redacted."""

    request: Request
    subject: Subject
    """For further checks; pass what they say through `masker`."""
    recording: "Recording"
    history_id: str | None = None
    outcome: Outcome
    unasserted: bool
    assertions: list[AssertionResult]
    baseline: Baseline | None = None
    notes: list[str] = []
    handles: dict[str, str] = {}
    next_request: str | UnsetType | None = UNSET
    """The name that a script wants a run to go on with. None ends the iteration."""

    @property
    def exchange(self) -> Exchange:
        return self.subject.exchange

    @property
    def masker(self) -> Masker:
        return self.recording.recorded.masker

    @property
    def entry(self) -> Entry:
        return self.recording.recorded.entry

    @property
    def result(self) -> Json:
        return self.recording.recorded.result

    @property
    def fault(self) -> JsonObject | None:
        return self.recording.recorded.fault

    @property
    def details(self) -> JsonObject:
        return self.recording.recorded.details

    @property
    def failure(self) -> Failure | None:
        """Why the outcome is `errored`: the first check that could not be made."""
        errored = next((each for each in self.assertions if each.outcome == "errored"), None)
        if errored is None:
            return None
        message = errored.message or errored.label
        if errored.type == "baseline" and self.baseline:
            if self.baseline.status == "too-large":
                return Failure(code="baseline-too-large", message=message)
            return Failure(code="baseline-unreadable", message=message)
        return Failure(code=errored.code or "assertion-errored", message=message)
