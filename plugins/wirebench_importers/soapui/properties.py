"""SoapUI's properties. One that a step writes becomes a value of a sequence."""

import re
from dataclasses import dataclass, field

from wirebench_core.toolbox.xmltext import Element
from wirebench_importers.soapui import config


@dataclass(eq=False)
class Property:
    name: str
    key: str
    """Its name here, which is unique in the project."""
    value: str
    is_shared: bool = False
    """It belongs to a suite or to the project, so it outlives a test case."""
    is_written: bool = False
    is_needed: bool = False
    """Something reads the value that it was saved with."""
    secret: str = ""

    @property
    def depends_on_reader(self) -> bool:
        """Its value expands differently for each reader, so each gets a copy."""
        return bool(re.search(r"\$\{(?!#Project#)", self.value))


class Properties:
    """All of a project's, by key."""

    def __init__(self) -> None:
        self.by_key: dict[str, Property] = {}
        self._counts: dict[str, int] = {}

    def new(self, wanted: str, name: str, value: str = "", *, is_shared: bool = False) -> Property:
        key = base = re.sub(r"""[{}#$\[\]'"\\:\s]+""", "_", wanted.strip())[-200:] or "_"
        while key in self.by_key:
            self._counts[base] = self._counts.get(base, 1) + 1
            key = f"{base}-{self._counts[base]}"
        self.by_key[key] = Property(name, key, value, is_shared)
        return self.by_key[key]

    def holder(self, element: Element | None, prefix: str, *, is_shared: bool = False) -> "Holder":
        holder = Holder(self, prefix, is_shared)
        for row in config.children(element, "properties/property"):
            holder.add(config.text(row, "name"), config.text(row, "value"))
        return holder


@dataclass
class Holder:
    """The properties of the project, a suite, a case or a step. Their names match in any case."""

    properties: Properties
    prefix: str
    is_shared: bool
    by_name: dict[str, Property] = field(default_factory=dict)

    def get(self, name: str) -> Property | None:
        return self.by_name.get(name.casefold())

    def add(self, name: str, value: str = "") -> Property:
        if name.casefold() not in self.by_name:
            new = self.properties.new(self.prefix + name, name, value, is_shared=self.is_shared)
            self.by_name[name.casefold()] = new
        return self.by_name[name.casefold()]


class Flow:
    """Which values a sequence has set so far, and which it needs as inputs."""

    def __init__(self) -> None:
        self.inputs: dict[Property, None] = {}
        self.written: dict[Property, None] = {}

    def read(self, value: Property) -> str:
        if value not in self.written:
            self.inputs[value], value.is_needed = None, True
        return f"${{#Sequence#{value.key}}}"

    def write(self, value: Property) -> str:
        self.written[value] = None
        return value.key
