"""What a Bruno script gets from outside the sandbox: modules, and `process.env`.

Both are read before the run, and only where the collection's own text names them.
"""

import os
import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

from wirebench_core.sending.env_file import read_env_file
from wirebench_core.sending.secrets import is_allowed
from wirebench_core.toolbox import files
from wirebench_core.toolbox.jsontext import JsonObject

_REQUIRED = re.compile(r"""\brequire\(\s*["'`](\.[^"'`\n\0]*)["'`]""")
_VARIABLE = re.compile(r"""process\.env\.(\w+)|getProcessEnv\(\s*\\?["'`](\w+)""")
_SUFFIXES = (".js", ".cjs")


def modules_of(top: Path, sources: Iterable[str]) -> JsonObject:
    """The source of each JavaScript file in the collection that is required, by its path."""
    modules: JsonObject = {}
    pending = [("", source) for source in sources]
    while pending:
        folder, source = pending.pop()
        for name in _REQUIRED.findall(source):
            stem = posixpath.normpath(posixpath.join(folder, name))
            for place in (stem, f"{stem}.js", f"{stem}/index.js"):
                if place not in modules and _is_module(top, place):
                    modules[place] = files.read_text(top / place)
                    pending.append((posixpath.dirname(place), modules[place]))
    return modules


def _is_module(top: Path, place: str) -> bool:
    if not os.path.isfile(top / place):
        return False
    real = (top / place).resolve()
    return real.suffix in _SUFFIXES and real.is_relative_to(top.resolve())


def process_variables(top: Path, text: str, allowed: tuple[str, ...]) -> JsonObject:
    """The collection's `.env`, over the process's variables. None stands for one not allowed."""
    named = {plain or quoted for plain, quoted in _VARIABLE.findall(text)}
    values: JsonObject = dict.fromkeys(named & os.environ.keys())
    values |= {name: value for name, value in os.environ.items() if is_allowed(name, allowed)}
    file = top / ".env"
    if os.path.isfile(file) and file.resolve().is_relative_to(top.resolve()):
        values |= read_env_file(file)
    return values
