"""One socket that stays open while a workflow is recorded or run."""

import base64

from wirebench_core.errors import SendError
from wirebench_core.model.send import Send
from wirebench_core.model.targets import Command, Reply
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.deadline import Deadline
from wirebench_websocket.commands import message_of, reply_of
from wirebench_websocket.files import WebSocketApiFile, WebSocketRequestFile
from wirebench_websocket.handshake import handshake_of
from wirebench_websocket.sockets import RejectedError, Socket


class WorkflowSocket:
    def __init__(self, send: Send[WebSocketRequestFile, WebSocketApiFile]) -> None:
        self._name = send.request.container.name
        self._dialect = send.request.container.spec.workflow
        self._milliseconds = send.deadline.milliseconds
        handshake = handshake_of(send, map(send.setting, self._dialect.subprotocols))
        try:
            self._socket = Socket(send, handshake)
        except RejectedError as rejected:
            raise SendError(
                "handshake-failed",
                f"{self._name} answered the handshake with {rejected.response.status_code}. "
                "Check its `url` and its auth.",
                delivered=False,
            ) from None
        if self._dialect.greeting:
            self._socket.read(send.deadline)
        else:
            self._socket.await_greeting(send.deadline)

    def send(self, command: Command) -> Reply:
        deadline = Deadline(self._milliseconds)
        message = message_of(self._dialect, command)
        # What came before the command cannot be its reply.
        self._socket.drain(deadline)
        self._socket.start_afresh()
        if not self._socket.write(message, deadline):
            raise self._ended(deadline, delivered=False)
        while (received := self._socket.read(deadline)) is not None:
            if isinstance(received, bytes):
                reply = Reply(status="binary", ok=True, body=base64.b64encode(received).decode())
            else:
                reply = reply_of(self._dialect, jsontext.parse_or_text(received))
            if reply.status not in self._dialect.ignore:
                return reply
        raise self._ended(deadline, delivered=True)

    def close(self) -> None:
        self._socket.close(Deadline(self._milliseconds))

    def _ended(self, deadline: Deadline, *, delivered: bool) -> SendError:
        """The socket is closed, so that a late reply is never taken for the next command's."""
        self.close()
        if deadline.over:
            return deadline.error()
        return SendError(
            "connection-closed",
            f"The socket to {self._name} closed with code {self._socket.close_code} and no reply. "
            "Start the workflow again.",
            delivered=delivered,
        )
