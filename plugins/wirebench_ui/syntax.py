"""Finds the line of a typo in JSON or XML that may hold placeholders."""

import json
import re

from wirebench_core.errors import UsageError
from wirebench_core.model.findings import Problem
from wirebench_core.toolbox import media, xmltext
from wirebench_core.toolbox.templates import PLACEHOLDER

STAND_IN = "7304918"
"""Takes a placeholder's place: digits fit in a string, as a number and in an element alike."""


def without_placeholders(text: str) -> str:
    return PLACEHOLDER.sub(lambda found: "${" if found[1] is None else STAND_IN, text)


def syntax_problem(text: str, *, like: str | None = None) -> Problem | None:
    """`like` is a text of the format that this one should have. By default, its start says."""
    syntax, filled = media.format_of(like or text), without_placeholders(text)
    try:
        if syntax == "json" and filled.strip():
            json.loads(filled, parse_int=str)  # Unlike the kernel's reader, it names the line.
        elif syntax == "xml":
            xmltext.parse(filled)
    except json.JSONDecodeError as error:
        message = f"This is not JSON. {error.msg.removesuffix(' at')}."
        return Problem(severity="error", code="invalid-json", message=message, line=error.lineno)
    except RecursionError:
        return None
    except UsageError as error:
        message, line = re.findall(r"(?s)^(.*?)(?:, line (\d+), column \d+)?$", error.message)[0]
        skipped = filled.removesuffix(filled.lstrip()).count("\n")
        line = int(line or 1) + skipped
        return Problem(severity="error", code=error.code, message=f"{message}.", line=line)
    return None
