"""The base of all data that is written as JSON or YAML."""

from msgspec import Struct


class Record(Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True):
    """Immutable data whose JSON and YAML keys are camelCase, with defaults left out.

    msgspec does not inherit `kw_only`, and type checkers do not inherit `frozen`, so a subclass
    repeats both.
    """
