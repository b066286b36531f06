"""`run --dry-run`: a row for each send, which says where it would go."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from wirebench_core.contracts.catalog import Target
from wirebench_core.errors import WirebenchError
from wirebench_core.model.request import Request
from wirebench_core.schemas.sample import sample
from wirebench_core.sending.options import Sending
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.workbench import Workbench
from wirebench_runner import rows
from wirebench_runner.planning import Unit
from wirebench_runner.results import Row
from wirebench_runner.sequences import inputs
from wirebench_runner.sequences.steps import Position, Sequence, Step
from wirebench_runner.sequences.values import Values, root_of

_STAND_IN = 7_304_918_000
"""Numbers from here on stand for values of responses: one fits a URL, JSON and XML alike."""
_STAND_INS = re.compile(r"7304918\d{3}")


class _Unknowns(Values):
    """Values of which only the inputs are known."""

    def __init__(self, sequence: Sequence, paths: list[str]) -> None:
        super().__init__(sequence.names)
        self.paths = paths

    def __getitem__(self, path: str) -> str:
        if root_of(path, self.typed) or not root_of(path, self.names):
            return super().__getitem__(path)
        return str(self.read(path))

    def read(self, path: str) -> Json:
        if root_of(path, self.typed):
            return super().read(path)
        if path not in self.paths:
            self.paths.append(path)
        return _STAND_IN + self.paths.index(path) % 1000

    def named(self, text: str) -> str:
        """Put the placeholders back in place of their stand-ins."""
        names = {str(_STAND_IN + at): f"${{{path}}}" for at, path in enumerate(self.paths)}
        return _STAND_INS.sub(lambda found: names.get(found[0], found[0]), text)


def rehearse(bench: Workbench, unit: Unit, sending: Sending) -> list[Row]:
    if isinstance(request := unit.runnable, Request):
        row = rows.unsent(request, unit.iteration)
        return [_row(bench, row, lambda: _where(bench, request, sending))]
    sequence = request
    expand = bench.pipeline.expander(sending, bench.redactor)
    values = _Unknowns(sequence, [])
    with suppress(WirebenchError):
        values.typed = inputs.start(
            sequence, inputs.offered(sequence, sending, expand), expand
        ).typed
    return list(_sequence(bench, sequence, Position(sequence, unit.iteration), values, sending, ()))


def _sequence(
    bench: Workbench,
    sequence: Sequence,
    at: Position,
    values: _Unknowns,
    sending: Sending,
    when: tuple[str, ...],
) -> Iterator[Row]:
    sending = replace(sending, sequence=values)
    yield from _steps(bench, sequence.steps, at, values, sending, when)
    yield from _steps(bench, sequence.teardown, at, values, sending, (*when, "always"))


def _steps(
    bench: Workbench,
    steps: Iterable[Step],
    at: Position,
    values: _Unknowns,
    sending: Sending,
    when: tuple[str, ...],
) -> Iterator[Row]:
    expand = bench.pipeline.expander(sending, bench.redactor)
    for step in steps:
        spec = step.spec
        said = {
            "if its condition holds": spec.guard is not None,
            f"for each {spec.item}": step.body,
            "for every page": spec.pages,
            "until its condition holds": spec.until,
        }
        now = (*when, *(words for words, applies in said.items() if applies))
        if not spec.enabled:
            yield from at.unsent([step])
        elif step.body:
            yield from _steps(bench, step.body, at.within(step), values, sending, now)
        elif step.used:
            inner = _Unknowns(step.used, values.paths)
            defaults = {k: v["default"] for k, v in step.used.spec.inputs.items() if "default" in v}
            for name, template in (defaults | spec.given).items():
                with suppress(WirebenchError):
                    value = values.fill(template, expand)
                    if not (isinstance(value, int) and _STAND_INS.fullmatch(str(value))):
                        inner.typed[name] = value
            yield from _sequence(bench, step.used, at.inside(step), inner, sending, now)
        elif not spec.is_quiet:
            yield _row(bench, at.row(step), partial(_of_step, bench, step, values, sending, now))
        for name in step.gives:
            values.typed.pop(name, None)


def _of_step(
    bench: Workbench, step: Step, values: _Unknowns, sending: Sending, when: tuple[str, ...]
) -> str:
    step.require_written()
    request = step.request
    if step.target:
        expand = bench.pipeline.expander(sending, bench.redactor)
        request = request_of_call(bench, step.target, values.fill(step.spec.arguments, expand))
    assert request is not None, "an enabled step is tied"
    return ", ".join([values.named(_where(bench, request, sending)), *when])


def request_of_call(bench: Workbench, target: Target, arguments: JsonObject) -> Request:
    """Good for its address and its auth. An argument that is still unknown may fit no body."""
    without_body = {key: value for key, value in arguments.items() if key != "body"}
    for attempt in (arguments, without_body, {}):
        with suppress(Exception):
            return bench.pipeline.request_for(target, attempt)
    return bench.pipeline.request_for(
        target, sample(target.operation.input, target.contract.definitions)
    )


def _where(bench: Workbench, request: Request, sending: Sending) -> str:
    auth = request.auth
    logs_in = auth and auth.type_name == "login"
    login = logs_in and (getattr(auth, "request", None) or getattr(auth, "sequence", None))
    where = bench.pipeline.destination(request, sending)
    return f"{where}, after the login {login}" if login else where


def _row(bench: Workbench, row: Row, where: Callable[[], str]) -> Row:
    try:
        return replace(row, reason=f"Would send {where()}")
    except WirebenchError as error:
        return rows.errored(row, bench.shown_error(error))
