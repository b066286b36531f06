"""A send for a container as a whole, such as the fetch of its contract, or a person's login."""

from contextlib import suppress
from typing import TypeVar, cast

from wirebench_core.errors import RefusedError
from wirebench_core.model.auth import Inherit
from wirebench_core.model.files import RequestFile
from wirebench_core.model.keystores import Keystore, KeystoresFile
from wirebench_core.model.request import Container, Request
from wirebench_core.project.layout import Environment
from wirebench_core.sending.active_send import ActiveSend
from wirebench_core.sending.context import SendContext
from wirebench_core.sending.options import Sending
from wirebench_core.toolbox.http import origin

_File = TypeVar("_File")


class ContainerSend(ActiveSend):
    """It has the container's auth, headers and TLS, and no request of a protocol's."""

    keystore: Keystore | None = None
    """One that is in no file of the project."""

    def __init__(
        self,
        context: SendContext,
        container: Container,
        sending: Sending,
        environment: Environment | None,
    ) -> None:
        spec = container.spec
        request: Request = Request(
            id=container.name,
            name=container.name,
            slug=container.slug,
            path=container.name,
            container=container,
            spec=RequestFile(),
            auth=None if isinstance(spec.auth, Inherit) else spec.auth,
            operation_key=None,
            headers=spec.contract_headers,
        )
        super().__init__(context, request, sending, environment, context.redactor.masker())

    def origins(self) -> list[str]:
        """Those that the container's auth is meant for, in this environment."""
        found = []
        for text in self.request.container.spec.addresses(self.endpoint):
            with suppress(RefusedError):
                found.append(origin(self._expander.expand(text, "url", is_address=True)))
        return found

    def load(self, folder: str, file_type: type[_File]) -> list[_File]:
        files = super().load(folder, file_type)
        if self.keystore and file_type is KeystoresFile:
            return [*files, cast(_File, KeystoresFile(keystores=(self.keystore,)))]
        return files

    def _own_origins(self) -> set[str]:
        return set(self.origins())
