"""The two bases of the model's Structs."""

from typing import ClassVar

from wirebench_core.toolbox.records import Record

__all__ = ["Record", "Variant"]


class Variant(Record, frozen=True, kw_only=True, tag_field="type"):
    """The base of a family whose members plugins supply; a file picks one with its `type` key."""

    is_stub: ClassVar[bool] = False
    """It only lets a project open, and gives way to a plugin's member with the same tag."""
    gives_way: ClassVar[bool] = False
    """It works, and still gives way to a plugin's member with the same tag."""

    @property
    def type_name(self) -> str:
        return str(self.__struct_config__.tag)
