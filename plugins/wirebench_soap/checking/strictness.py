"""Where the schema that libxml2 is given is looser than the contract's."""

from enum import IntEnum

MAX_COUNTED = 100_000
"""A larger `maxOccurs` is written as unbounded, and checked by `extra_rules`."""


class Strictness(IntEnum):
    """How exactly a type is written. If libxml2 refuses it, it goes down one level."""

    EXACT = 0
    ANY_ORDER = 1
    """Its elements in any order and number. `extra_rules` checks those."""
    NO_FACETS = 2
    """Also without defaults, fixed values, bounds, patterns and identity constraints."""
    ANY_CONTENT = 3
