"""Finds the messages and enums of a contract that no method reaches."""

from collections.abc import Iterable, Iterator, Mapping

from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor

Described = Descriptor | EnumDescriptor


def fields_of(message: Descriptor) -> dict[str, FieldDescriptor]:
    """Its fields and extensions, by their names in JSON."""
    extensions = message.file.pool.FindAllExtensions(message) if message.extension_ranges else ()
    fields = {field.json_name: field for field in message.fields}
    return fields | {f"[{field.full_name}]": field for field in extensions}


def standalone(types: Mapping[str, Described], of_methods: Iterable[str]) -> set[str]:
    """The outermost of them: the others are compared as the fields of these."""
    uses = {name: set(_used(found)) - {name} for name, found in types.items()}
    reached: set[str] = set()

    def reach(names: Iterable[str]) -> None:
        queue = list(names)
        for name in queue:
            if name not in reached:
                reached.add(name)
                queue += uses.get(name, ())

    reach(of_methods)
    found = types.keys() - reached - set[str]().union(*uses.values())
    reach(found)
    for name in types:  # What is left are types that hold each other.
        if name not in reached:
            found.add(name)
            reach([name])
    return found


def _used(described: Described) -> Iterator[str]:
    for field in fields_of(described).values() if isinstance(described, Descriptor) else ():
        if used := field.message_type or field.enum_type:
            yield used.full_name
