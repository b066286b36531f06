"""A server that keeps what it is sent, for the tests of imports."""

import json
from dataclasses import dataclass

from werkzeug import Response


@dataclass(frozen=True)
class Seen:
    method: str
    target: str
    headers: dict
    body: bytes


class Recorder:
    """Answers every request with `reply`, as JSON."""

    def __init__(self, serve, reply=None):
        self.seen = []
        self.reply = {"id": 7, "token": "t0k3n-9f8e7d6c5b4a"} if reply is None else reply
        self.url = serve.function(self._answer)

    def _answer(self, request):
        headers = {name.lower(): value for name, value in request.headers}
        target = request.environ["RAW_URI"]
        self.seen.append(Seen(request.method, target, headers, request.get_data()))
        return Response(json.dumps(self.reply), content_type="application/json")


def project_text(folder):
    return "\n".join(
        path.read_text("utf-8", "replace") for path in sorted(folder.rglob("*")) if path.is_file()
    )
