"""What a comparison finds, before it is known in which operation and direction it lies."""

from typing import NamedTuple

from msgspec import Struct

from wirebench_core.model.findings import Direction
from wirebench_core.schemas.keywords import Subschema

Breaks = frozenset[Direction]
"""The directions in which a difference breaks an existing client."""

NEITHER: Breaks = frozenset()
NARROWED: Breaks = frozenset({"request"})
"""Fewer values are allowed, so what a client sends may be refused."""
WIDENED: Breaks = frozenset({"response"})
"""More values are allowed, so a client may get one that it does not expect."""
BOTH = NARROWED | WIDENED


class Difference(Struct, frozen=True):
    kind: str
    breaks: Breaks
    message: str
    step: str = ""
    """What leads from the compared schemas to the difference, such as `.name`."""
    only: str = ""
    """The clients that it breaks, if not all."""


class UndecidedError(Exception):
    """A comparison took more steps than its limit allows."""


def undecided(why: str, breaks: Breaks) -> Difference:
    """What cannot be shown to be safe counts as breaking."""
    return Difference("undecided", breaks, f"{why} Check it by hand.")


class Inner(NamedTuple):
    """Two schemas inside the compared ones, which are to be compared in turn."""

    step: str
    old: Subschema
    new: Subschema


Found = Difference | Inner


def effect(*, narrowed: bool, widened: bool) -> Breaks:
    return (NARROWED if narrowed else NEITHER) | (WIDENED if widened else NEITHER)
