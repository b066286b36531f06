"""Commands and replies of protocols that speak in lines, as JSON that the learner can read."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile

from wirebench_core.errors import UsageError
from wirebench_core.model.targets import Command, Reply
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject

TEXT = "(text)"
"""The operation of a line that starts with no verb, and of a block of several lines."""

_VERB = re.compile(r"([A-Z][A-Z0-9_.-]{0,31}|[a-z][a-z_.-]{0,31})(?: +(.*))?")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{4,}={0,2}")
_STATUS = re.compile(r"[0-9]{3}(?=[ -]|$)|[+-]?[A-Z][A-Z_]+\b(?!=)(?: [A-Z]+_[A-Z_]+\b(?!=))?")
_PAIR = re.compile(r"(?<!\S)([A-Za-z_][\w.-]*)=(\"[^\"]*\"|\S*)")
_FAILURE = re.compile(r"[45][0-9]{2}|-.*|(ERR|ERROR|NO|BAD|FAIL|FAILED|DENIED)\b.*")


def read_command(secret: Collection[str], line: str, arguments: JsonObject) -> Command:
    """Parse a line. The argument of a verb in `secret` is named `password`, to be masked."""
    if arguments:
        raise UsageError("invalid-input", "This target takes the whole line as `command`.")
    line = line.replace("\r\n", "\n").removesuffix("\n")
    match = _VERB.fullmatch(line)
    if match is None:
        # A bare word of base64 is how a login answers a challenge.
        return Command(TEXT, {"password" if _BASE64.fullmatch(line) else "text": line})
    key = "password" if match[1].upper() in secret else "text"
    return Command(match[1], {key: match[2]} if match[2] else {})


def lines_of(command: Command) -> list[str]:
    """The lines to send. No value can add a command, or end a block early."""
    rest = " ".join(map(str, command.arguments.values()))
    lines = re.split(r"\r\n|\r|\n", rest)
    if command.operation == TEXT and lines[-1] == ".":
        return [*(f".{line}" if line.startswith(".") else line for line in lines[:-1]), "."]
    if len(lines) > 1:
        raise UsageError(
            "invalid-input", "A command is one line. A block of several must end with a line '.'."
        )
    return [rest if command.operation == TEXT else f"{command.operation} {rest}".rstrip()]


def next_reply(incoming: Iterator[str], *, listing: bool) -> Reply:
    """Take one reply's lines: up to the last of a `250-` run, or to the dot that ends a listing."""
    lines = [next(incoming)]
    if continued := re.match(r"([0-9]{3})-", lines[0]):
        while not re.fullmatch(rf"{continued[1]}( .*)?", lines[-1]):
            lines.append(next(incoming))
    elif listing and read_reply(lines).ok:
        lines += (line.removeprefix(".") for line in takewhile(lambda it: it != ".", incoming))
    return read_reply(lines)


def read_reply(lines: Sequence[str]) -> Reply:
    text = "\n".join(lines)
    found = _STATUS.match(lines[0])
    status = found[0] if found else "text"
    body: JsonObject = {"text": text, **{key: _value(value) for key, value in _PAIR.findall(text)}}
    if len(lines) > 1:
        body["lines"] = [line.removeprefix(status).lstrip(" -") for line in lines]
    rest = text.removeprefix(status).strip()
    if rest.startswith(("{", "[")):
        body["json"] = jsontext.parse_or_text(rest)
    return Reply(status=status, ok=not _FAILURE.fullmatch(status), body=body)


def _value(text: str) -> Json:
    return text.strip('"') if text.startswith('"') or "," not in text else text.split(",")
