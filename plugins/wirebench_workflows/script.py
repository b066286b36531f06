"""Reads the steps of `workflow record` from the standard input, a line at a time."""

import io
import re
import sys
from collections.abc import Iterator, Sequence
from functools import partial

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_workflows.machine import values

_REFERENCE = re.compile(r"\$\{(-?[0-9]{1,9})(/[^}]*)\}")
_KEYS = {"command", "arguments", "target"}


def read_steps(replies: Sequence[JsonObject]) -> Iterator[JsonObject]:
    """Yield each line's step. The caller adds to `replies`, which later lines may refer to."""
    source = io.BufferedReader(sys.stdin.buffer)  # type: ignore[type-var]
    lines = io.TextIOWrapper(source, media.encoding_of(source.peek(2)))
    number = 0
    try:
        for number, line in enumerate(lines, 1):  # noqa: B007
            if line.strip() and not line.lstrip().startswith("#"):
                yield jsontext.map_scalars(_step(line.strip()), partial(_filled, replies=replies))
    except (UsageError, UnicodeError) as error:
        cause = error.message if isinstance(error, UsageError) else "It is not UTF-8 text"
        raise UsageError(
            "invalid-input", f"Line {max(number, 1)}: {cause}. Nothing is saved."
        ) from None


def _step(line: str) -> JsonObject:
    if not line.startswith("{"):
        return {"command": line}
    step: JsonObject = jsontext.parse(line)
    if "command" not in step or step.keys() - _KEYS:
        raise UsageError(
            "invalid-input", "A step has `command`, and may have `arguments` and `target`"
        )
    return step


def _filled(scalar: Json, replies: Sequence[JsonObject]) -> Json:
    def value_of(reference: re.Match[str]) -> Json:
        root = "" if reference[2].startswith("/headers/") else "/response"
        value = values.at(replies, f"/{reference[1]}{root}{reference[2].rstrip('/')}")
        if value is values.ABSENT:
            raise UsageError("invalid-input", f"No reply so far holds {reference[0]}")
        return value

    if not isinstance(scalar, str):
        return scalar
    if whole := _REFERENCE.fullmatch(scalar):
        return value_of(whole)
    return _REFERENCE.sub(lambda match: values.text_of(value_of(match)) or "", scalar)
