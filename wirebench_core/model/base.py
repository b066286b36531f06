"""The two bases of the model's Structs."""

from wirebench_core.toolbox.records import Record

__all__ = ["Record", "Variant"]


class Variant(Record, frozen=True, kw_only=True, tag_field="type"):
    """The base of a family whose members plugins supply; a file picks one with its `type` key."""

    @property
    def type_name(self) -> str:
        return str(self.__struct_config__.tag)
