"""One run of a sequence, with its loops, the sequences that it uses, and its teardown."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.findings import Outcome
from wirebench_core.redaction import HANDLE, MASK, MIN_SECRET_LENGTH
from wirebench_core.sending.options import Sending
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.http import CookieJar
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.workbench import Workbench
from wirebench_runner import rows
from wirebench_runner.options import RunOptions
from wirebench_runner.results import Row
from wirebench_runner.sender import Attempts, RetryingSender, uninterrupted
from wirebench_runner.sequences import guards, inputs
from wirebench_runner.sequences.blocks import Block
from wirebench_runner.sequences.discretion import refuse_properties
from wirebench_runner.sequences.files import FromCookie
from wirebench_runner.sequences.leftovers import Leftovers
from wirebench_runner.sequences.sealing import refuse_handles, with_handles
from wirebench_runner.sequences.sends import Done, StepSend
from wirebench_runner.sequences.steps import Position, Sequence, Step, beside, enabled_in
from wirebench_runner.sequences.values import UNRESOLVED, Values, placeholders_in, root_of

MAX_ITEMS = 10_000
MAX_TOTAL_RUNS = 100_000


class SequenceResult(Struct, frozen=True):
    """Only `rows` is redacted."""

    outcome: Outcome
    rows: list[Row]
    values: JsonObject
    """Its inputs, and what its steps transferred."""
    outputs: JsonObject


class _Frame(Struct, frozen=True):
    """The sequence whose steps are running, which may be one that another uses."""

    sequence: Sequence
    values: Values
    leftovers: Leftovers
    undone: list[Done] = []
    """What its teardown did for the earlier items of loops."""
    in_teardown: bool = False
    cleans_up: bool = False
    """It is in its own teardown, or in that of a sequence which uses it."""

    @property
    def may_leave(self) -> bool:
        """Whether a teardown is yet to come for what its steps make."""
        return bool(self.sequence.teardown) and not self.in_teardown

    @property
    def stops(self) -> bool:
        return self.sequence.spec.settings.stop_on_failure and not self.in_teardown


class SequenceRun:
    def __init__(
        self, bench: Workbench, options: RunOptions, sender: RetryingSender, sending: Sending
    ) -> None:
        self._bench, self._options, self._sender = bench, options, sender
        jar = CookieJar() if sending.cookies is None else sending.cookies
        self._sending = replace(sending, cookies=jar, memory={})
        self._secrets: dict[str, None] = {}
        self._runs = 0
        self._has_teardown = False

    def run(
        self, sequence: Sequence, iteration: int | None, given: Mapping[str, Json] = {}
    ) -> SequenceResult:
        """Raises, before anything is sent, if an input has no value that fits."""
        self._has_teardown = sequence.has_teardown
        offered = inputs.offered(sequence, self._sending, self._expander())
        frame = self._frame(sequence, offered | dict(given))
        outputs: JsonObject = {}
        with self._bench.cleaning_up() if self._has_teardown else nullcontext():
            done = self._sequence(frame, Position(sequence, iteration), outputs)
        found = [each.row for each in done]
        if self._options.baseline or self._options.update_baseline:
            from wirebench_runner.sequences.goldens import with_goldens

            data = self._sending.data
            found = with_goldens(done, sequence.goldens, self._bench, self._options, data)
        if outputs and found:
            found[-1] = replace(found[-1], outputs=self._shown(sequence, outputs))
        outcomes = {row.outcome for row in found}
        outcome: Outcome = "failed" if "failed" in outcomes else "passed"
        if "errored" in outcomes or any(row.reason == rows.INTERRUPTED for row in found):
            outcome = "errored"
        return SequenceResult(outcome, found, frame.values.typed, outputs)

    def conceal(self, value: str, *, permanent: bool = False) -> None:
        """Each later send masks it too, which a short secret needs."""
        self._bench.redactor.conceal(value, permanent=permanent)
        self._secrets[value] = None

    def _shown(self, sequence: Sequence, outputs: JsonObject) -> JsonObject:
        """A secret that is too short to be known by its text is known by its transfer."""
        transfers = (each for step in sequence.own_steps() for each in step.spec.transfers)
        secret = {each.name for each in transfers if each.secret or isinstance(each, FromCookie)}
        masked = {
            name: MASK
            for name in outputs
            if any(root_of(each, secret) for each in placeholders_in(sequence.spec.outputs[name]))
        }
        shown: JsonObject = self._bench.redactor.masker().value(outputs | masked)
        return shown

    def _expander(self, values: Mapping[str, str] = {}) -> Callable[[str], str]:
        return self._bench.pipeline.expander(replace(self._sending, sequence=values), self)

    def _frame(self, sequence: Sequence, given: JsonObject) -> _Frame:
        if sequence.spec.masked:
            refuse_properties(self._bench, sequence, self._sending.environment)
            self._sending = replace(self._sending, handles=True)
        values = inputs.start(sequence, given, self._expander())
        self._with_secrets_masked(values.typed)
        return _Frame(sequence, values, Leftovers(values))

    def _with_secrets_masked(self, values: JsonObject) -> JsonObject:
        for name, value in values.items():
            is_long = isinstance(value, str) and len(value) >= MIN_SECRET_LENGTH
            if is_long and self._bench.redactor.names.is_field(name) and not HANDLE.match(value):
                self.conceal(value)
        return values

    def _sequence(self, frame: _Frame, at: Position, outputs: JsonObject) -> list[Done]:
        """`outputs` are set even after a failure, since a caller's teardown may need them."""
        sequence, done = frame.sequence, []
        try:
            done += self._block(frame, sequence.steps, at)
        finally:
            if sequence.teardown:
                done += self._teardown(frame, at)
            for name, template in sequence.spec.outputs.items():
                try:
                    if not _unset(frame.values, template):
                        outputs[name] = frame.values.fill(template, self._expander(frame.values))
                except WirebenchError as error:
                    if done and not _went_wrong(done):
                        row = beside(done[-1].row, f"output {name}")
                        done.append(Done(rows.errored(row, self._bench.shown_error(error))))
        return done

    def _teardown(self, frame: _Frame, at: Position) -> list[Done]:
        """Neither Ctrl-C nor a run that was too long stops it."""
        if self._sender.cancelled.is_set():
            self._bench.console.warn("Interrupted, so cleaning up. A second Ctrl-C stops that too.")
        runs = self._runs
        self._runs = runs if runs < MAX_TOTAL_RUNS else 0
        cleaning = replace(frame, in_teardown=True, cleans_up=True)
        with uninterrupted():
            done = self._block(cleaning, frame.sequence.teardown, at)
        self._runs = max(runs, self._runs)
        return [*frame.undone, *done]

    def _undo_earlier_items(self, frame: _Frame, at: Position, step: Step) -> None:
        """Run a step of the teardown for the items of a loop whose values the last one replaced."""
        branches = tuple(each for each in step.spec.branches if each.then != "goto")
        alone = replace(step, spec=replace(step.spec, branches=branches))
        for number, values in frame.leftovers.earlier(step):
            own = replace(frame, values=values, leftovers=Leftovers(values))
            frame.undone.extend(self._block(own, (alone,), at.round(step, "item", number)))

    def _halted(self) -> str | None:
        if self._sender.cancelled.is_set():
            return rows.INTERRUPTED
        return "The sequence ran too long." if self._runs > MAX_TOTAL_RUNS else None

    def _block(self, frame: _Frame, steps: tuple[Step, ...], at: Position) -> list[Done]:
        block = Block(steps, at, frame.values.typed, stops=frame.stops)
        return block.run(partial(self._step, frame, at), self._halted)

    def _step(
        self, frame: _Frame, at: Position, step: Step, pause_ms: int
    ) -> tuple[Attempts | None, list[Done]]:
        values, unset = frame.values, None
        if frame.in_teardown:
            self._undo_earlier_items(frame, at, step)
            unset = _unset(values, step.needs)
        try:
            attempts, done = self._try(frame, at, step, pause_ms)
        except WirebenchError as error:
            attempts = Attempts(self._bench.shown_error(error))
            done = [Done(rows.filled(at.row(step), attempts))]
            for name in step.gives:
                values.typed.pop(name, None)
        if attempts and attempts.sent and attempts.sent.exchange.ok and frame.may_leave:
            frame.leftovers.note_success(step)
        lacks_value = attempts and getattr(attempts.answer, "code", None) == UNRESOLVED
        if unset and lacks_value:
            return None, _skipped(at, step, f"'{unset}' was never set.")
        return attempts, done

    def _try(
        self, frame: _Frame, at: Position, step: Step, pause_ms: int
    ) -> tuple[Attempts | None, list[Done]]:
        spec, values, expand = step.spec, frame.values, self._expander(frame.values)
        self._runs += 1
        if self._runs > MAX_TOTAL_RUNS:
            raise WirebenchError(
                "sequence-step-limit",
                f"The sequence was stopped after {MAX_TOTAL_RUNS:,} step runs. Loop over less.",
            )
        if spec.guard is not None and not guards.allows(spec.guard, values, expand):
            return None, _skipped(at, step, "Its `if` does not hold.")
        if not (step.request or step.target):
            self._sender.cancelled.wait((pause_ms + (spec.wait or 0)) / 1000)
        step.require_written()
        if spec.is_quiet:
            values.typed.update(self._with_secrets_masked(values.fill(spec.set or {}, expand)))
            return None, [Done(at.row(step))] if spec.goto else []
        if step.body:
            return None, self._each(frame, at, step, values.fill(spec.items, expand))
        if step.used:
            used = self._frame(step.used, values.fill(spec.given, expand))
            used = replace(used, cleans_up=frame.cleans_up)
            for name in step.gives:
                values.typed.pop(name, None)
            if not frame.sequence.spec.masked or step.used.spec.masked:
                return None, self._sequence(used, at.inside(step), values.typed)
            outputs: JsonObject = {}
            done = self._sequence(used, at.inside(step), outputs)
            values.typed.update(with_handles(self._bench, self._shown(step.used, outputs), outputs))
            return None, done
        refuse_handles(step, values)
        arguments = values.fill_arguments(spec.arguments, expand)
        sending = replace(
            self._sending,
            sequence=values,
            cookies=self._sending.cookies if frame.sequence.spec.settings.cookies else CookieJar(),
            masked=frame.sequence.spec.masked,
            secrets=(*self._sending.secrets, *self._secrets),
            timeout_ms=self._sending.timeout_ms or frame.sequence.spec.settings.step_timeout_ms,
        )
        options = self._options
        if frame.cleans_up and options.require_assertions:  # Or what it should delete would stay.
            options = replace(options, require_assertions=False)
        send = StepSend(
            self._bench,
            options,
            self._sender,
            step,
            arguments,
            sending,
            has_teardown=self._has_teardown,
        )
        return send.run(at, values.typed, pause_ms)

    def _each(self, frame: _Frame, at: Position, step: Step, items: Json) -> list[Done]:
        """No item sees what the last one set. Afterwards, an `all` transfer has every item's."""
        items, values, item = _as_list(items), frame.values.typed, step.spec.item
        outer = {item: values[item]} if item in values else {}
        fresh = [name for name in step.gives if name not in values]
        gathered: dict[str, list[Json]] = {
            transfer.name: []
            for inner in enabled_in(step.body)
            for transfer in inner.spec.transfers
            if transfer.all and transfer.name in fresh
        }
        is_kept = frame.may_leave and frame.leftovers.expect(step)
        done = [] if items else _skipped(at, step, "The list is empty.")
        for number, value in enumerate(items, start=1):
            for name in fresh:
                values.pop(name, None)
            values[item] = value
            try:
                done += (of_item := self._block(frame, step.body, at.round(step, "item", number)))
            except BaseException:
                values.update(_with_last(gathered, values))
                raise
            finally:
                if is_kept:
                    frame.leftovers.keep()
            _with_last(gathered, values)
            if number < len(items) and (self._halted() or (frame.stops and _went_wrong(of_item))):
                reason = self._halted() or f"Item {number:,} of {len(items):,} did not pass."
                done += _skipped(at, step, reason)
                break
        values.pop(item, None)
        values.update(outer | gathered)
        return done


def _with_last(gathered: dict[str, list[Json]], values: JsonObject) -> dict[str, list[Json]]:
    for name, found in gathered.items():
        found += values[name] if isinstance(values.get(name), list) else []
    return gathered


def _as_list(items: Json) -> list[Json]:
    items = jsontext.parse_or_text(items) if isinstance(items, str) else items
    if not isinstance(items, list):
        raise UsageError(
            "invalid-input",
            "`each` needs a list, and got one value. Give the transfer `all: true`.",
        )
    if len(items) > MAX_ITEMS:
        raise WirebenchError(
            "sequence-loop-limit",
            f"The list has {len(items):,} items, and a loop takes {MAX_ITEMS:,}. Filter it.",
        )
    return items


def _unset(values: Values, template: Json) -> str | None:
    """A value of the sequence that a template reads, and that nothing has set."""
    roots = (root_of(name, values.names) for name in placeholders_in(template))
    return next((root for root in roots if root and root not in values.typed), None)


def _skipped(at: Position, step: Step, reason: str) -> list[Done]:
    return [Done(row) for row in at.unsent([step], reason)]


def _went_wrong(done: list[Done]) -> bool:
    return any(each.row.went_wrong for each in done)
