"""The functions that a driver may call. One has no value where its result would be a guess."""

import base64
import json
import operator
import re
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal
from functools import partial

import msgspec

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows.machine import values
from wirebench_workflows.machine.values import ABSENT


def _rounded(mode: str | None, number: Decimal, places: int) -> Json:
    """Without a mode, a half has no value. With one, a number below zero has none."""
    units = Decimal(number).scaleb(places)
    if units < 0 if mode else abs(units % 1) * 2 == 1:
        return ABSENT
    whole = int(units.to_integral_value(mode))
    return Decimal(whole).scaleb(-places) if places else whole


def _later(day: str, days: int) -> Json:
    moved = date.fromisoformat(day[:10]) + timedelta(operator.index(days))
    return moved.isoformat() + day[10:]


def _bumped(text: str, nth: int) -> str:
    """Add one to a text's nth number, and set the later ones to zero, as in a version."""
    parts = re.split(r"([0-9]+)", text)
    at = range(1, len(parts), 2)[nth]
    parts[at] = str(int(parts[at]) + 1).zfill(len(parts[at]))
    parts[at + 2 :: 2] = "0" * len(parts[at + 2 :: 2])
    return "".join(parts)


def _json(value: Json, indent: int, *, is_ascii: bool = False) -> str:
    text = msgspec.json.format(jsontext.dump(value), indent=indent)
    return re.sub(r"[^\0-\x7f]+", lambda at: json.dumps(at[0])[1:-1], text) if is_ascii else text


def _slug(text: str) -> Json:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-") if text.isascii() else ABSENT


EDITS: dict[str, Callable[[str], Json]] = {
    "upper": str.upper,
    "lower": str.lower,
    "title": str.title,
    "capitalize": str.capitalize,
    "strip": str.strip,
    "tidy": lambda text: text.strip().lower(),
    "slug": _slug,
    "dashed": lambda text: text.lower().replace(" ", "-"),
    "underscored": lambda text: text.lower().replace(" ", "_"),
}
CUTS: dict[str, Callable[[str, str], Json]] = {
    "before": lambda text, mark: text.partition(mark)[0],
    "after": lambda text, mark: text.split(mark, 1)[1],
    "beforeLast": lambda text, mark: text[: text.rindex(mark)],
    "afterLast": lambda text, mark: text.rpartition(mark)[2],
}
ROUNDINGS = {"round": None, "halfUp": ROUND_HALF_UP, "halfEven": ROUND_HALF_EVEN}
ROUNDINGS |= {"floor": ROUND_DOWN, "ceiling": ROUND_CEILING}

FUNCTIONS: dict[str, tuple[str, Callable[..., Json]]] = {
    **{name: ("t", edit) for name, edit in EDITS.items()},
    **{name: ("tt", cut) for name, cut in CUTS.items()},
    **{name: ("nn", partial(_rounded, mode)) for name, mode in ROUNDINGS.items()},
    "start": ("tn", lambda text, length: text[:length]),
    "padded": ("tn", lambda text, width: text.zfill(min(width, 99))),
    "replace": ("ttt", lambda text, old, new: text.replace(old, new) if old else ABSENT),
    "replaceFirst": ("ttt", lambda text, old, new: text.replace(old, new, 1) if old else ABSENT),
    "lacking": ("tt", lambda text, marks: text if set(marks).isdisjoint(text) else ABSENT),
    "wholeLines": ("t", lambda text: text if text[-1:] in "\n" else ABSENT),
    "base64": ("t", lambda text: base64.b64encode(text.encode()).decode()),
    "json": ("an", _json),
    "asciiJson": ("an", partial(_json, is_ascii=True)),
    "daysLater": ("tn", _later),
    "bumped": ("tn", _bumped),
    "times": ("nn", operator.mul),
    "divided": ("nn", lambda top, bottom: Decimal(top) / bottom),
    "min": ("nn", min),
    "max": ("nn", max),
    "chain": ("ll", operator.add),
    "distinct": ("l", lambda items: list({repr(item): item for item in items}.values())),
    "inTurn": ("ln", lambda items, turn: items[turn % len(items)]),
    "merged": ("oo", operator.or_),
    "entry": ("ta", lambda key, value: {key: value}),
}
"""By name: the kinds of its arguments (text, number, list, object or any), and the function."""

_KINDS: dict[str, Callable[[Json], Json]] = {
    "t": values.text_of,
    "n": values.number_of,
    "l": lambda value: [] if value is None else value if isinstance(value, list) else None,
    "o": lambda value: value if isinstance(value, dict) else None,
    "a": values.or_null,
}


def result(name: str, given: Sequence[Json]) -> Json:
    kinds, function = FUNCTIONS[name]
    taken = [_KINDS[kind](value) for kind, value in zip(kinds, given, strict=True)]
    try:
        return ABSENT if None in taken else function(*taken)
    except (ValueError, TypeError, ArithmeticError, LookupError):
        return ABSENT
