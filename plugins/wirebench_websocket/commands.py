"""A workflow's commands and replies, as the messages of one API spell them."""

from wirebench_core.errors import UsageError
from wirebench_core.model.targets import Command, Reply
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_websocket.files import Dialect

_TEXT = "text"
_FAILURES = frozenset({"err", "error", "fail", "failed", "failure"})


def usage(dialect: Dialect) -> str:
    if dialect.format == "text":
        return "A WebSocket API. A command is a line of text, named by its first word."
    return (
        f'A WebSocket API. A command is sent as {{"{dialect.command_key}": COMMAND}}, '
        "with its arguments as further keys."
    )


def command_of(dialect: Dialect, typed: str, arguments: JsonObject) -> Command:
    """A step names its command, or gives the whole message."""
    typed = typed.strip()
    if dialect.format == "text":
        word, _, rest = typed.partition(" ")
        return Command(word, {_TEXT: rest, **arguments} if rest else arguments)
    if not typed.startswith("{"):
        return Command(typed, arguments)
    message = jsontext.parse(typed)
    name = message.pop(dialect.command_key, None)
    if not isinstance(name, str):
        raise UsageError(
            "invalid-input",
            f"The message has no '{dialect.command_key}' to name its command. Add it, or set "
            "workflow.commandKey in the API's api.yaml.",
        )
    return Command(name, {**message, **arguments})


def message_of(dialect: Dialect, command: Command) -> str:
    if dialect.format == "text":
        return " ".join([command.operation, *map(str, command.arguments.values())])
    if dialect.command_key in command.arguments:
        raise UsageError(
            "invalid-input", f"'{dialect.command_key}' names the command, so it is no argument."
        )
    return jsontext.dump({dialect.command_key: command.operation, **command.arguments})


def reply_of(dialect: Dialect, body: Json) -> Reply:
    """`body` is a message, parsed if it is JSON."""
    if isinstance(body, dict):
        has_error = bool(body.get("error")) or False in (body.get("ok"), body.get("success"))
        kind = body.get(dialect.reply_key or dialect.command_key)
        status = str(kind) if kind is not None else "error" if has_error else "message"
    else:
        has_error = False
        is_line = dialect.format == "text" and str(body).strip()
        status = str(body).split()[0] if is_line else "message"
    is_failure = has_error or status.strip("-:").lower() in _FAILURES
    return Reply(status=status, ok=not is_failure, body=body)
