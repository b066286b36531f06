"""`workflow record`: takes its steps from the standard input, a line at a time."""

import io
import re
import sys
from collections.abc import Iterator, Sequence
from functools import partial

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.workbench import Workbench
from wirebench_workflows import verbs
from wirebench_workflows.machine import values
from wirebench_workflows.results import Recorded

_KEYS = frozenset({"command", "arguments", "target", "unchecked"})
_REFERENCE = re.compile(r"\$\{(-?[0-9]{1,9})(/[^}]*)\}")


def record(bench: Workbench, arguments: verbs.RecordInput) -> Recorded:
    name, replies = {"protocol": arguments.protocol}, list[JsonObject]()
    shared = {**name, "target": arguments.target, "environment": arguments.environment}
    for step in _steps(replies):
        replies.append(bench.perform(verbs.step, shared | step).to_json())
        (bench.console.say if bench.console.out else bench.console.note)(jsontext.dump(replies[-1]))
    if not replies:
        raise UsageError("invalid-input", "The standard input holds no step. Give one a line.")
    done = {**name, "goal": arguments.goal, "inputs": arguments.inputs}
    return bench.perform(verbs.record_done, done)


def _steps(replies: Sequence[JsonObject]) -> Iterator[JsonObject]:
    """Yield each line's step. The caller adds to `replies`, which later lines may refer to."""
    source = io.BufferedReader(sys.stdin.buffer)  # type: ignore[type-var]
    lines, number = io.TextIOWrapper(source, media.encoding_of(source.peek(2))), 1
    try:
        for number, line in enumerate(map(str.strip, lines), 1):  # noqa: B007
            step = jsontext.parse(line) if line.startswith("{") else {"command": line}
            if "command" not in step or step.keys() - _KEYS:
                shape = "A step has `command`, and may have `arguments`, `target` and `unchecked`"
                raise UsageError("invalid-input", shape)
            if line and not line.startswith("#"):
                yield jsontext.map_scalars(step, partial(_filled, replies=replies))
    except (UsageError, UnicodeError) as error:
        cause = error.message if isinstance(error, UsageError) else "It is not UTF-8 text"
        raise UsageError("invalid-input", f"Line {number}: {cause}. Nothing is saved.") from None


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
