"""Passes a call's questions to the client, as elicitation."""

import asyncio
import secrets
from typing import NamedTuple

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError

from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_mcp.calls import ANSWER_SECONDS, Question, ToolCall
from wirebench_mcp.progress import progress

_STATELESS_SINCE = "2026-07-28"
_YES_OR_NO = {"type": "object", "properties": {}}
_KEY = "approval"

_Context = ServerRequestContext[None]


class _Waiting(NamedTuple):
    call: ToolCall
    task: asyncio.Task[JsonObject]
    question: Question


class Questions:
    """In the stateless revision, a question ends the request, and the client then repeats it.

    The call waits here meanwhile, so that nothing which it has sent is sent again.
    """

    def __init__(self) -> None:
        self._waiting: dict[str, _Waiting] = {}

    async def relay(
        self, context: _Context, call: ToolCall, task: asyncio.Task[JsonObject]
    ) -> JsonObject:
        asked = asyncio.create_task(call.questions.get())
        try:
            while True:
                with progress(context, call):
                    await asyncio.wait((task, asked), return_when=asyncio.FIRST_COMPLETED)
                if task.done():
                    return task.result()
                question = asked.result()
                if not _can_ask(context):
                    question.answer.set_result(None)
                elif context.protocol_version >= _STATELESS_SINCE:
                    return self._input_required(_Waiting(call, task, question))
                else:
                    question.answer.set_result(await _elicit(context, question))
                asked = asyncio.create_task(call.questions.get())
        except BaseException:
            call.cancelled.set()
            task.cancel()
            raise
        finally:
            asked.cancel()

    async def resume(
        self, context: _Context, params: types.CallToolRequestParams, arguments: JsonObject
    ) -> JsonObject:
        """An answer counts once, and only for the call that asked."""
        waiting = self._waiting.pop(params.request_state or "", None)
        if waiting is None:
            raise MCPError(types.INVALID_PARAMS, "That question has expired. Call the tool anew.")
        call, task, question = waiting
        if (call.name, call.arguments) != (params.name, arguments):
            call.cancelled.set()
            raise MCPError(types.INVALID_PARAMS, "That question was about another call.")
        answer = (params.input_responses or {}).get(_KEY)
        question.answer.set_result(getattr(answer, "action", None) == "accept")
        return await self.relay(context, call, task)

    def close(self) -> None:
        for waiting in self._waiting.values():
            waiting.call.cancelled.set()

    def _input_required(self, waiting: _Waiting) -> JsonObject:
        state = secrets.token_urlsafe()
        self._waiting[state] = waiting
        asyncio.get_running_loop().call_later(ANSWER_SECONDS, self._waiting.pop, state, None)
        form = {"mode": "form", "message": waiting.question.text, "requestedSchema": _YES_OR_NO}
        return {
            "resultType": "input_required",
            "inputRequests": {_KEY: {"method": "elicitation/create", "params": form}},
            "requestState": state,
        }


def _can_ask(context: _Context) -> bool:
    """A client that names no mode of elicitation has forms."""
    capabilities = context.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    return modes is not None and (modes.form is not None or modes.url is None)


async def _elicit(context: _Context, question: Question) -> bool | None:
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            session = context.session
            answer = await session.elicit_form(question.text, _YES_OR_NO, context.request_id)
    except TimeoutError:
        return False
    except (MCPError, ValueError):
        return None
    return answer.action == "accept"
