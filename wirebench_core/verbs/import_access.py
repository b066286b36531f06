"""The credentials and the trust with which `import` fetches: its options', or a container's."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, TypeVar

from msgspec import structs

from wirebench_core import limits
from wirebench_core.contracts.access import Access
from wirebench_core.errors import RefusedError, UsageError, WirebenchError
from wirebench_core.model.auth import Auth, Credentials
from wirebench_core.model.files import ContainerFile, FolderFile, Row, Transport
from wirebench_core.model.keystores import Keystore
from wirebench_core.model.request import Container
from wirebench_core.project import writing
from wirebench_core.project.layout import Environment
from wirebench_core.project.reading import read_file
from wirebench_core.sending.container_send import ContainerSend
from wirebench_core.sending.secret_hosts import SecretHosts
from wirebench_core.toolbox.files import typed_path
from wirebench_core.toolbox.http import HttpRequest, HttpResponse, Tls, origin
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.workbench import Workbench

if TYPE_CHECKING:
    from wirebench_core.verbs.importing import ImportInput

_Got = TypeVar("_Got")

_TRANSPORT = Transport(follow_redirects=True)
_GIVEN = "--keystore"
_OF_THE_HOST = ("reference-refused", "secret-host")
"""These refusals would stand without the auth too."""


@contextmanager
def access_for(bench: Workbench, arguments: "ImportInput") -> Iterator[Access]:
    """A container's credentials go only to its own service, whatever URL the caller names."""
    home = _origin_of(arguments.source)
    container, environment = _container_of(bench, arguments, home)
    if arguments.has_access_options and not home:
        raise UsageError(
            "invalid-input", "Credentials and certificates serve a URL. For a file, leave them out."
        )
    if container is None and not arguments.has_access_options:
        yield Access(bench.client)
        return
    with ExitStack() as stack:
        if not bench.root:
            bench = stack.enter_context(_with_empty_project(bench))
        yield _SignedIn(bench, container, environment, arguments)


class _SignedIn(Access):
    def __init__(
        self,
        bench: Workbench,
        container: Container | None,
        environment: Environment | None,
        arguments: "ImportInput",
    ) -> None:
        super().__init__(bench.client)
        self._bench = bench
        self._environment = environment
        self._arguments = arguments
        self._keystore = _keystore(arguments)
        self._container = container or Container(
            kind="", id="", name="import", slug="", file=bench.project.root, spec=ContainerFile()
        )
        self._origins = _origins(bench, container, environment) if container else []
        self._definition = _definition(container) if container else {}

    def send(self, request: HttpRequest) -> HttpResponse:
        url = request.url

        def fetch(send: ContainerSend) -> HttpResponse:
            response = send.http(request, transport=_TRANSPORT)
            # The address is stored, and a key may have been added to its query.
            return response if response.redirects else structs.replace(response, final_url=url)

        return self._attempt(url, fetch)

    def settings(self, url: str) -> tuple[Credentials, Tls]:
        return self._attempt(url, lambda send: (send.aim(url), send.tls()))

    def _attempt(self, url: str, fetch: Callable[[ContainerSend], _Got]) -> _Got:
        """Many a contract is public, so an update must not need the secrets of the service."""
        spec = self._spec_for(origin(url))
        try:
            return fetch(self._send(spec))
        except RefusedError as error:
            is_optional = not self._arguments.has_access_options and error.code not in _OF_THE_HOST
            if not (is_optional and (spec.auth or spec.tls.keystore_ref)):
                raise
            self._bench.console.warn(f"The contract is asked for without auth. {error.message}")
        return fetch(self._send(ContainerFile(tls=structs.replace(spec.tls, keystore_ref=None))))

    def _send(self, spec: ContainerFile) -> ContainerSend:
        container = structs.replace(self._container, spec=spec)
        send = self._bench.pipeline.on_behalf_of(container, self._environment)
        send.keystore, send.max_bytes = self._keystore, limits.FILE_BYTES
        return send

    def _spec_for(self, there: str) -> ContainerFile:
        own, given = self._container.spec, self._arguments
        tls = structs.replace(own.trust, ca_file=_absolute(given.ca) or own.trust.ca_file)
        auth, headers = own.auth, own.contract_headers
        if there not in self._origins:
            auth, headers = None, ()
            tls = structs.replace(tls, keystore_ref=None, trust_invalid=False)
        if self._definition.get("auth") and there == _origin_of(self._definition.get("source")):
            auth = self._auth(self._definition["auth"])
        if there == _origin_of(given.source):
            if given.auth or given.headers:
                auth, headers = self._auth(given.auth), tuple(map(self._row, given.headers))
            if self._keystore:
                tls = structs.replace(tls, keystore_ref=_GIVEN)
        return ContainerFile(auth=auth, headers=headers, tls=tls)

    def _auth(self, keys: Json) -> Auth | None:
        return self._bench.project.reader.convert({"auth": keys}, FolderFile).auth if keys else None

    def _row(self, header: str) -> Row:
        name, colon, value = header.partition(":")
        if not colon:
            raise UsageError("invalid-input", "--header takes a name, a colon and a value.")
        return Row(name=name.strip(), value=value.strip())


def _container_of(
    bench: Workbench, arguments: "ImportInput", home: str | None
) -> tuple[Container | None, Environment | None]:
    """The one that is named; or else, for an update, the only one that is served at `home`."""
    if not (bench.root and home):
        return None, None
    project = bench.project
    named = bench.pipeline.environment(arguments.environment) if arguments.environment else None
    if arguments.name:
        candidates = list(filter(None, [project.find_container(arguments.name)]))
    else:
        candidates = list(project.containers) if arguments.update else []
    try:
        for environments in ([named], [] if named else project.environments):
            served = [
                (container, environment)
                for container in candidates
                for environment in environments
                if home in _origins(bench, container, environment)
            ]
            if len(served) == 1:
                return served[0][0], _allowed(bench, *served[0])
        if len(candidates) == 1:
            return candidates[0], _allowed(bench, candidates[0], named)
    except RefusedError as error:
        if any(each.spec.auth or each.spec.trust.ca_file for each in candidates):
            bench.console.warn(f"The contract is asked for without auth. {error.message}")
    return None, named


def _allowed(
    bench: Workbench, container: Container, environment: Environment | None
) -> Environment | None:
    """An agent's import uses no credential that its sends could not."""
    if environment or bench.gates.agent:
        bench.pipeline.environment(environment.name if environment else None)
    bench.pipeline.on_behalf_of(container, environment)
    bench.pipeline.approve(f"{container.name}'s contract", True, environment)
    return environment


def _origins(bench: Workbench, container: Container, environment: Environment | None) -> list[str]:
    return bench.pipeline.on_behalf_of(container, environment).origins()


def _definition(container: Container) -> JsonObject:
    definition = read_file(container.file, JsonObject).get("definition")
    return definition if isinstance(definition, dict) else {}


def _origin_of(source: Json) -> str | None:
    with suppress(WirebenchError):
        return origin(str(source))
    return None


def _keystore(arguments: "ImportInput") -> Keystore | None:
    if not arguments.keystore:
        if arguments.key or arguments.keystore_password_env:
            raise UsageError("invalid-input", "A key and its password need --keystore. Add it.")
        return None
    return Keystore(
        id=_GIVEN,
        path=_absolute(arguments.keystore),
        key_path=_absolute(arguments.key),
        password_env=arguments.keystore_password_env,
    )


def _absolute(typed: str | None) -> str:
    return str(writing.literal(str(typed_path(typed).resolve()))) if typed else ""


@contextmanager
def _with_empty_project(bench: Workbench) -> Iterator[Workbench]:
    """Every send has a project, but the real one is made only once the contract proves good."""
    with TemporaryDirectory() as folder:
        writing.create_project(Path(folder))
        with Workbench(folder, gates=bench.gates, plugins=bench.plugins) as empty:
            empty.redactor, empty.console = bench.redactor, bench.console
            empty.once(SecretHosts, lambda: SecretHosts([]))  # No secret may become this folder's.
            yield empty
