"""The commands of a shell script, as words. A variable that has no value stands as `\\0NAME\\0`."""

import re
from dataclasses import dataclass, field

from wirebench_core import limits
from wirebench_importers.conversion.variables import joined
from wirebench_importers.saved import broken

_VARIABLE = re.compile(r"\0([^\0]*)\0")
_ASSIGNMENT = re.compile(r"(?s)([A-Za-z_]\w*)=(.*)")


@dataclass
class Command:
    line: int
    words: list[str] = field(default_factory=list)
    stdin: str | None = None
    stdin_file: str | None = None


class Script:
    """Collects commands, and the values that earlier ones assigned."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.commands: list[Command] = []
        self.substituted: list[str] = []
        """The `$(...)` that were not run. Each became a variable."""
        self._values: dict[str, str] = {}
        self._expanded = 0

    def add(self, command: Command) -> None:
        words = command.words
        if words[:1] in (["$"], [">"], ["export"], ["set"], ["SET"], ["sudo"], ["time"], ["&"]):
            del words[0]
        while words and (assigned := _ASSIGNMENT.fullmatch(words[0])):
            self._values[assigned[1]] = assigned[2]
            del words[0]
        if words:
            self.commands.append(command)

    def value(self, name: str) -> str:
        value = self._values.get(name, f"\0{name}\0")
        self._expanded += len(value)
        if self._expanded > limits.FILE_BYTES:
            raise broken(self.name, "Its variables expand to over 64 MiB")
        return value

    def output_of(self, command: str) -> str:
        self.substituted.append(command)
        return f"\0output{len(self.substituted)}\0"

    def unclosed(self, line: int, quote: str) -> Exception:
        return broken(f"{self.name}:{line}", f"The {quote} that opens here is never closed")


def with_placeholders(word: str) -> str:
    def placeholder(name: str) -> str:
        secret = name.removeprefix("WIREBENCH_SECRET_")
        return f"secret:{secret}" if secret != name else name

    pieces = _VARIABLE.split(word)
    return joined(pieces[::2], [f"${{{placeholder(name)}}}" for name in pieces[1::2]])
