"""The placeholders whose values are made on the spot, such as `${$guid}`, and their seed."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from wirebench_core.errors import RefusedError
from wirebench_core.toolbox.ids import timestamp

if TYPE_CHECKING:
    from random import Random

__all__ = ["Draws", "by_name", "drawing_apart", "generate", "misused", "whole_number"]

NAMES = ("$guid", "$timestamp", "$isoTimestamp", "$randomInt")

Generator = Callable[[str, tuple[str, ...], "Random"], str | None]

_CALL = re.compile(r"\$([\w.]+)\s*(?:\((.*)\))?")
_OFFSET = re.compile(r"([-+]?[0-9]{1,5})(ms|[smhdw])")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


class Draws:
    """Makes the random values of one test repeatable.

    A value depends on the seed, its placeholder, and how often the test has filled that one. So
    neither other tests nor a new placeholder beside it can change it.
    """

    def __init__(self, seed: str) -> None:
        self.seed = seed
        self.used = False
        self._counts: dict[str, int] = {}

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Serve the sends that this thread makes."""
        token = _draws.set(self)
        try:
            yield
        finally:
            _draws.reset(token)

    def next_seed(self, placeholder: str) -> str:
        self._counts[placeholder] = count = self._counts.get(placeholder, 0) + 1
        return f"{self.seed}\0{placeholder}\0{count}"


_draws: ContextVar[Draws | None] = ContextVar("draws", default=None)


@contextmanager
def drawing_apart() -> Iterator[None]:
    """For a send that is no part of the test which sets it off, as a shared login is not."""
    token = _draws.set(None)
    try:
        yield
    finally:
        _draws.reset(token)


def generate(placeholder: str, of_plugins: Generator) -> str | None:
    """None if nothing makes a value of that name."""
    from random import Random

    if not (call := _CALL.fullmatch(placeholder)):
        return None
    listed = (call[2] or "").strip()
    arguments = tuple(part.strip() for part in listed.split(",")) if listed else ()
    draws = _draws.get()
    random = Random(draws.next_seed(placeholder) if draws else None)
    unused = random.getstate()
    value = (_built_in if f"${call[1]}" in NAMES else of_plugins)(call[1], arguments, random)
    if draws and random.getstate() != unused:
        draws.used = True
    return value


def _built_in(name: str, arguments: tuple[str, ...], random: "Random") -> str:
    if name == "guid":
        import uuid

        by_name(name, arguments)
        return str(uuid.UUID(int=random.getrandbits(128), version=4))
    if name == "randomInt":
        bounds = by_name(name, arguments, min="0", max="1000")
        lowest, highest = sorted(whole_number(name, text) for text in bounds.values())
        return str(random.randint(lowest, highest))
    offset = _OFFSET.fullmatch(by_name(name, arguments, offset="0s")["offset"])
    if offset is None:
        raise misused(name, "an offset in ms, s, m, h, d or w, such as +7d")
    moment = datetime.now(UTC) + timedelta(seconds=int(offset[1]) * _SECONDS[offset[2]])
    return str(int(moment.timestamp())) if name == "timestamp" else timestamp(moment)


def by_name(name: str, arguments: tuple[str, ...], /, **defaults: str) -> dict[str, str]:
    """The arguments of `${$name(...)}`, each given by its position or as `key=value`."""
    given: dict[str, str] = {}
    for position, argument in enumerate(arguments):
        key, equals, value = map(str.strip, argument.rpartition("="))
        if not equals and position < len(defaults):
            key = list(defaults)[position]
        if key not in defaults or key in given:
            keys = ", ".join(defaults)
            raise misused(name, f"only these, each once: {keys}" if keys else "no arguments")
        given[key] = value
    return defaults | given


def whole_number(name: str, text: str) -> int:
    if not re.fullmatch(r"[-+]?[0-9]{1,30}", text):
        raise misused(name, f"a whole number in place of '{text}'")
    return int(text)


def misused(name: str, wanted: str) -> RefusedError:
    """The error for wrong arguments of a generated value."""
    return RefusedError("placeholder-unresolved", f"${{${name}}} takes {wanted}. Correct it.")
