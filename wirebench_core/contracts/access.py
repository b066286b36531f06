"""How an import reaches a server."""

from wirebench_core import limits
from wirebench_core.model.auth import Credentials
from wirebench_core.toolbox import http
from wirebench_core.toolbox.deadline import Deadline


class Access:
    """With no credentials, and the usual CAs."""

    def __init__(self, client: http.Client) -> None:
        self._client = client

    def send(self, request: http.HttpRequest) -> http.HttpResponse:
        options = http.Options(
            deadline=Deadline(limits.TIMEOUT_MS),
            max_bytes=limits.FILE_BYTES,
            follow_redirects=True,
        )
        return self._client.send(request, http.HttpAuth(), options)

    def settings(self, url: str) -> tuple[Credentials, http.Tls]:
        """For a protocol that fetches by itself."""
        return Credentials(), http.Tls()
