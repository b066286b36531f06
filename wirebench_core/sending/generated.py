"""The placeholders whose values are made on the spot, such as `${$guid}`."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from wirebench_core.toolbox.ids import timestamp

NAMES = ("$guid", "$timestamp", "$isoTimestamp", "$randomInt")

Generator = Callable[[str, tuple[str, ...]], str | None]

_CALL = re.compile(r"\$([\w.]+)(?:\((.*)\))?")
_TIME = re.compile(r"\$(timestamp|isoTimestamp)(?:\(\s*(?:([-+]?\d{1,5})(ms|[smhdw]))?\s*\))?")
_RANDOM = re.compile(r"\$randomInt(?:\(\s*(-?\d{1,30})\s*,\s*(-?\d{1,30})\s*\))?")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def generate(name: str, of_plugins: Generator) -> str | None:
    """None if the name or its arguments are not understood."""
    if name == "$guid":
        import uuid

        return str(uuid.uuid4())
    if time := _TIME.fullmatch(name):
        moment = datetime.now(UTC) + timedelta(seconds=int(time[2] or 0) * _SECONDS[time[3] or "s"])
        return str(int(moment.timestamp())) if time[1] == "timestamp" else timestamp(moment)
    if bounds := _RANDOM.fullmatch(name):
        import random

        lowest, highest = sorted((int(bounds[1] or 0), int(bounds[2] or 1000)))
        return str(random.randint(lowest, highest))
    if call := _CALL.fullmatch(name):
        arguments = tuple(part.strip() for part in call[2].split(",")) if call[2] else ()
        return of_plugins(call[1], arguments)
    return None
