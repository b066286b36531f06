"""The two bases of the model's Structs."""

from typing import ClassVar

from msgspec import Struct


class Record(Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True):
    """Immutable data whose JSON and YAML keys are camelCase, with defaults left out.

    msgspec does not inherit `kw_only`, and type checkers do not inherit `frozen`, so a subclass
    repeats both.
    """


class Variant(Record, frozen=True, kw_only=True, tag_field="type"):
    """The base of a family whose members plugins supply; a file picks one with its `type` key."""

    is_stub: ClassVar[bool] = False
    """It only lets a project open, and gives way to a plugin's member with the same tag."""

    @property
    def type_name(self) -> str:
        return str(self.__struct_config__.tag)
