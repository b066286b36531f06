"""Each name that the manual of 0.1.0 spells out is where it was, and takes the same arguments.

names.txt lists each module with its names. A parameter that ends in `=` has a default.
The plugins beside it are those of that manual, unchanged; test_documented_plugins.py runs them.
"""

import inspect
import pkgutil
from pathlib import Path

import pytest


def released_names():
    module = ""
    for line in (Path(__file__).parent / "released_api/names.txt").read_text().splitlines():
        if line.startswith(" "):
            yield f"{module}:{line.strip()}"
        else:
            module = line
            yield module


@pytest.mark.parametrize("entry", list(released_names()))
def test_a_released_name_still_works(entry):
    name, is_called, parameters = entry.removesuffix(")").partition("(")
    found = pkgutil.resolve_name(name)
    if not is_called:
        return
    current = inspect.signature(found).parameters
    current = {key: value for key, value in current.items() if key != "self"}
    released = [word for word in parameters.split(", ") if word not in ("", "**")]
    positional = released[: released.index("*")] if "*" in released else released
    by_position = [key for key, value in current.items() if value.kind != value.KEYWORD_ONLY]
    assert by_position[: len(positional)] == [word.rstrip("=") for word in positional]
    assert {word.rstrip("=") for word in released} - {"*"} <= current.keys()
    required = {
        key
        for key, parameter in current.items()
        if parameter.default is parameter.empty and parameter.kind != parameter.VAR_KEYWORD
    }
    # A hook is implemented, not called, so it may offer more.
    assert required <= set(released) or ":wirebench_" in name
