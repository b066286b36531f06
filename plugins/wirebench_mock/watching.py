"""What is told of a request: a line in the log, or an observation. Both are redacted."""

from contextlib import suppress

from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.model.mocking import Incoming, Observation, Seen
from wirebench_core.redaction import Masker
from wirebench_core.toolbox import jsontext, media
from wirebench_core.workbench import Workbench
from wirebench_mock.mock import REFUSED, Answer, Mock

SEEN_CHARACTERS = 16 * 1024
"""The most of a body that an observation holds."""

_LOGGED_PROBLEMS = 3
_PROBLEM_CHARACTERS = 1000


def log(bench: Workbench, mock: Mock, request: Incoming, answer: Answer, took_ms: float) -> None:
    masker = bench.masker()
    words = [mock.name, request.method, _url(masker, request), str(answer.reply.status)]
    words.append(f"{took_ms:.0f} ms")
    if answer.call:
        operation = answer.call.operation
        name = operation.name if operation.name in operation.aliases else operation.key
        words.append(f"{name}: {answer.origin}")
    if answer.call and answer.problems:
        masker.message(answer.call.message)  # It learns the credentials that a problem might quote.
        words += _problems(masker, answer)[:_LOGGED_PROBLEMS]
    bench.console.say(" ".join(" ".join(words).splitlines()))


def observation(
    bench: Workbench, mock: Mock, request: Incoming, answer: Answer, took_ms: float
) -> Observation:
    masker = bench.masker()
    url = _url(masker, request)
    sent = _seen(masker, answer.call.message if answer.call else request.message)
    masker.expect_echoes()
    reply = answer.reply
    # A refusal quotes the request away from the names that mark a credential; `problems` has it.
    body = b"" if answer.origin == REFUSED else reply.body
    return Observation(
        module=mock.name,
        action=action_name(mock, answer.call.operation.key) if answer.call else None,
        method=request.method,
        url=url,
        status=reply.status,
        duration_ms=round(took_ms, 3),
        request=sent,
        response=_seen(masker, Message(body, reply.headers)),
        problems=tuple(_problems(masker, answer)),
    )


def action_name(mock: Mock, key: str) -> str:
    return f"{mock.name}/{key}"


def _url(masker: Masker, request: Incoming) -> str:
    return masker.url(request.path + "?" * bool(request.query) + request.query)


def _problems(masker: Masker, answer: Answer) -> list[str]:
    told = [(each.path, masker.finding(each.message, each.path)) for each in answer.problems]
    return [": ".join(filter(None, each))[:_PROBLEM_CHARACTERS] for each in told]


def _seen(masker: Masker, message: Message) -> Seen:
    shown = masker.message(message)
    headers, text = shown.header_map(), shown.text or ""
    if len(text) <= SEEN_CHARACTERS and media.format_of(text) == "json":
        with suppress(UsageError):
            return Seen(headers=headers, body=jsontext.parse(text))
    is_cut = len(text) > SEEN_CHARACTERS
    return Seen(headers=headers, body=text[:SEEN_CHARACTERS] or None, truncated=is_cut)
