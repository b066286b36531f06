"""The `Send` that a protocol gets. Gates, deadlines and limits are applied here, for all."""

import time
import weakref
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from msgspec import structs

from wirebench_core import limits
from wirebench_core.contracts.catalog import Target
from wirebench_core.errors import RefusedError
from wirebench_core.model.auth import Auth, Credentials, Inherit, Session
from wirebench_core.model.contract import Contract
from wirebench_core.model.exchange import Exchange, Headers, Message
from wirebench_core.model.files import CachedBytes, FileBytes, Transport
from wirebench_core.model.request import Request
from wirebench_core.model.send import Place, expand_headers, shared_headers
from wirebench_core.project.layout import Environment
from wirebench_core.project.writing import literal
from wirebench_core.redaction import Masker
from wirebench_core.sending import session_use
from wirebench_core.sending.context import SendContext
from wirebench_core.sending.gates import refuse_contract_address, require_selected
from wirebench_core.sending.options import Sending
from wirebench_core.sending.placeholders import Expander, Scopes, escaped
from wirebench_core.sending.secret_hosts import hosts_of
from wirebench_core.sending.secrets import read_secret, variables_of
from wirebench_core.sending.tls import resolve as resolve_tls
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.deadline import Deadline
from wirebench_core.toolbox.http import (
    CookieJar,
    HttpAuth,
    HttpRequest,
    HttpResponse,
    Options,
    Tls,
    address_of,
)
from wirebench_core.toolbox.http.urls import with_login

if TYPE_CHECKING:
    from wirebench_core.workbench import Workbench

_File = TypeVar("_File")


class ActiveSend:
    """One send under way. `model.send.Send` describes the part that plugins see."""

    def __init__(
        self,
        context: SendContext,
        request: Request,
        sending: Sending,
        environment: Environment | None,
        masker: Masker,
        target: Target | None = None,
        handle_origins: frozenset[str] = frozenset(),
    ) -> None:
        if context.gates.tools is not None:
            require_selected(request, sending, context.catalog, context.gates.tools)
        self._context = context
        self.sending = sending
        self.masker = masker
        self._target, self._handle_origins = target, handle_origins
        self._transport = transport = request.spec.transport
        self.request = request
        self.environment = environment
        self._all_variables = sending.variables
        self._made_expander: Expander | None = None
        self.call = (target.contract, target.operation) if target else None
        endpoints = environment.spec.endpoints if environment else {}
        self.endpoint = endpoints.get(request.container.slug) or None
        self.body = sending.body
        self.checks_arguments = sending.check_arguments
        self.takes_outline = sending.outline and not (
            request.scripts or context.plugins.has_added_observer  # A user's code gets plain JSON.
        )
        self.once = context.cache.once
        self.max_bytes = transport.max_size_bytes or limits.RESPONSE_BYTES
        self.deadline = Deadline(
            sending.timeout_ms
            or transport.timeout_ms
            or context.project.spec.settings.default_timeout_ms
            or limits.TIMEOUT_MS
        )
        self.origin: str | None = None
        """Where the protocol aimed."""
        self.siblings: dict[str, str] = {}
        """The sibling files that the protocol read."""
        self.response: HttpResponse | None = None
        """The last that came over HTTP."""
        self._aimed: str | None = None
        self._added_headers: Headers = ()
        self._granted: Credentials | None = None
        self._session: Session | None = None
        self._addresses: set[str] = set()
        self._attempt = HttpRequest("", "")
        self._started = time.perf_counter()

    def changed(self, request: Request, sending: Sending) -> "ActiveSend":
        """The send that takes this one's place, with a deadline that starts now."""
        shared = (self.environment, self.masker, self._target, self._handle_origins)
        send = ActiveSend(self._context, request, sending, *shared)
        send.siblings = self.siblings
        return send

    def perform(self) -> Exchange:
        """Have the protocol send it, and once more if the reply says that a session has ended."""
        self.take_additions()
        exchange = self._context.plugins.send(self)
        session, redirected = self._session, bool(self.response and self.response.redirects)
        # A write that was answered with a redirect has been carried out.
        if session and session.has_ended(exchange) and (self.request.spec.safe or not redirected):
            self._granted = self._session = self.response = self._made_expander = None
            self._all_variables = self.sending.variables
            self.deadline = Deadline(self.deadline.milliseconds)
            self.take_additions()
            exchange = self._context.plugins.send(self)
            note = "The session had ended, so this was sent again after a new login."
            exchange = structs.replace(exchange, notes=(*exchange.notes, note))
        self._granted = self._session = None
        if self.sending.watch:
            self.sending.watch(exchange)
        return exchange

    def take_additions(self) -> None:
        """Ask the plugins what they add to this send. The user's own `--var` stays on top."""
        additions = self._context.plugins.before_send(self)
        self._added_headers = [header for added in additions for header in added.headers]
        values = {name: text for added in additions for name, text in added.variables.items()}
        if values:
            self._all_variables = literal(values) | dict(self.sending.variables)
            self._made_expander = None

    def unanswered(self) -> Exchange:
        """As much as is known of a send that got no response."""
        attempt = self._attempt
        return Exchange(
            method=attempt.method or self.request.container.kind,
            url=attempt.url,
            request=Message(attempt.body or b"", attempt.headers),
            response=Message(),
            status=0,
            status_text="",
            duration_ms=(time.perf_counter() - self._started) * 1000,
            ok=False,
        )

    @property
    def contract(self) -> Contract | None:
        catalog, container = self._context.catalog, self.request.container
        return catalog.contract(container) if catalog.has_contract(container) else None

    @property
    def project_folder(self) -> Path:
        return self._context.project.root

    def expand(self, text: str, place: Place = "text") -> str:
        if "${" not in text:
            return text
        draft, auth = self.request.draft, self.request.auth
        if draft is None:
            return self._admitted(self._expander.expand(text, place))
        if "${#Login#" not in text or not (auth and auth.opens_session(self)):
            return text

        def value(name: str) -> str:
            return escaped(self.login_value(name), place)

        return session_use.fill_call(text, draft, value, agent=self._context.gates.agent)

    def login_value(self, name: str) -> str:
        auth = self.request.auth
        session = self._grant(auth).session if auth and auth.opens_session(self) else None
        self.conceal(value := session_use.value_of(session, name))
        self._guard_session()
        return value

    def setting(self, text: str, place: Place = "text") -> str:
        if place == "url":
            self._addresses.add(text)
        if "${" not in text:
            return text
        return self._admitted(self._expander.expand(text, place, is_address=True))

    def sibling(self, name: str) -> str | None:
        edits = self.sending.edits
        text = edits[name] if name in edits else self._context.project.sibling(self.request, name)
        if text is not None:
            self.siblings[name] = text
        return text

    def content(self, source: CachedBytes | FileBytes) -> bytes:
        draft = self.request.draft
        if draft is None:
            return self._context.project.content(source)
        if isinstance(source, CachedBytes) and source.sha256 in draft.attachments:
            return draft.attachments[source.sha256]
        raise RefusedError("invalid-input", "A call cannot read a file. Pass its bytes as base64.")

    def load(self, folder: str, file_type: type[_File]) -> list[_File]:
        return self._context.project.load(folder, file_type)

    def secret(self, ref: str | None, env: str | None, purpose: str) -> str:
        environment = self.environment.name if self.environment else None
        value = read_secret(variables_of(ref, env), purpose, self._context.redactor, environment)
        return self._admitted(value)

    def conceal(self, value: str) -> None:
        self.masker.conceal(value)

    def alias(self, alias: str, name: str) -> None:
        self.masker.alias(alias, name)

    def aim(self, url: str, auth: Auth | None = None) -> Credentials:
        credentials = self._credentials(url, auth)
        self._aimed = address_of(url).origin
        self._admit(self._aimed)
        if credentials.sign:
            raise RefusedError(
                "unsupported-feature", "This auth signs HTTP requests only. Choose another type."
            )
        if credentials.unasked:
            headers = [*credentials.unasked(), *credentials.headers]
            return structs.replace(credentials, headers=headers, handshake=None)
        return credentials

    def _admitted(self, text: str) -> str:
        """A protocol with a connection of its own may read a secret after it has aimed."""
        if self._aimed:
            self._admit(self._aimed)
        return text

    def _admit(self, origin: str) -> None:
        context = self._context
        if used := context.redactor.used:
            hosts_of(context.cache.once, used).admit(context.project, origin)

    def _credentials(self, url: str, auth: Auth | None) -> Credentials:
        if self.environment and not self.endpoint:
            catalog = self._context.catalog
            refuse_contract_address(self.environment, self.request, self._addresses, catalog)
        self._attempt = structs.replace(self._attempt, url=url)
        address = address_of(url)
        self.origin = address.origin
        if address.login:
            self.conceal(address.login.partition(":")[2] or address.login)
        if strangers := self._handle_origins - {self.origin}:
            raise RefusedError(
                "handle-origin",
                f"A handle from {min(strangers)} cannot be sent to {self.origin}. "
                "Log in to this service for a handle of its own.",
            )
        auth = self.request.auth if auth is None or isinstance(auth, Inherit) else auth
        credentials = self._grant(auth) if auth and not self.sending.anonymous else Credentials()
        self._guard_session()
        if credentials.session and (cookies := credentials.session.cookies.header(address)):
            headers = [*credentials.headers, ("Cookie", cookies)]
            credentials = structs.replace(credentials, headers=headers)
        for name, _ in credentials.headers:
            self.masker.also_header(name)
        for name, value in credentials.query:
            self.masker.mark({name: frozenset()})
            self.conceal(value)
        headers = [*credentials.headers, *self._added_headers]
        if self.request.headers:
            taken = {name.lower() for name, _ in headers} - {"cookie"}
            taken.update(map(str.lower, self._attempt.omit_headers))
            shared = expand_headers(self, (), shared_headers(self))
            headers += [header for header in shared if header[0].lower() not in taken]
        if self.sending.anonymous:
            names, clean = self._context.redactor.names, self.masker.text
            headers = [it for it in headers if not names.is_header(it[0]) and clean(it[1]) == it[1]]
        return structs.replace(credentials, headers=headers)

    def _grant(self, auth: Auth) -> Credentials:
        """One attempt has one session, for its placeholders and its headers alike."""
        is_own = auth is self.request.auth
        if is_own and self._granted:
            return self._granted
        credentials = auth.credentials(self)
        if credentials.session:
            self._session = credentials.session
            self._granted = credentials if is_own else None
            self.deadline = Deadline(self.deadline.milliseconds)  # A login has its own time.
        return credentials

    def _guard_session(self) -> None:
        if not (self._session and self.origin) or self.origin in self._session.origins:
            return
        own = self.request.spec.auth
        if not (own and own.opens_session(self)) and self.origin not in self._own_origins():
            raise session_use.strayed(self.origin)

    def _own_origins(self) -> set[str]:
        """The addresses in use that the container or the environment gave, and not the request."""
        origins = set()
        settings = "" if self.endpoint else jsontext.dump(self.request.container.spec)
        for text in self._addresses:
            if text == self.endpoint or jsontext.dump(text) in settings:
                with suppress(RefusedError):
                    url = self._expander.expand(text, "url", is_address=True)
                    origins.add(address_of(url.strip()).origin)
        return origins

    def tls(self, transport: Transport | None = None) -> Tls:
        return resolve_tls(self, self._with_overrides(transport))

    def http(
        self, request: HttpRequest, auth: Auth | None = None, transport: Transport | None = None
    ) -> HttpResponse:
        if self.sending.url:
            request = structs.replace(request, url=_on_same_origin(self.sending.url, request.url))
        self._attempt = request
        credentials = self._credentials(request.url, auth)
        options = self._options(self._with_overrides(transport), self.sending.cookies)
        http_auth = HttpAuth(credentials.headers, credentials.query, credentials.handshake)
        signs = credentials.sign or (
            self._context.plugins.has_signer and not self.sending.anonymous
        )
        sign = partial(self._signature, credentials) if signs else None
        self.response = response = self._context.client.send(request, http_auth, options, sign)
        if response.status == 401 and credentials.rejected:
            credentials.rejected()
        return response

    def side_request(
        self, request: HttpRequest, transport: Transport | None = None
    ) -> HttpResponse:
        transport = structs.replace(self._with_overrides(transport), follow_redirects=False)
        options = structs.replace(self._options(transport, None), safe_only=False)
        return self._context.client.send(request, HttpAuth(), options)

    def side_bench(self) -> "tuple[Workbench, Sending]":
        own = self.sending
        return self._context.side_bench(), Sending(
            environment=own.environment,
            variables=own.variables,
            timeout_ms=own.timeout_ms,
            insecure=own.insecure,
            record=False,
        )

    def _signature(self, credentials: Credentials, request: HttpRequest) -> Headers:
        own = credentials.sign(request) if credentials.sign else ()
        headers = [*own, *self._context.plugins.sign(self, request)]
        for name, _ in headers:
            self.masker.also_header(name)
        return headers

    @property
    def _expander(self) -> Expander:
        if self._made_expander is None:
            sending = structs.replace(self.sending, variables=self._all_variables)
            scopes = self._scopes(self.environment, sending)
            escape = self._transport.escape_properties is not False
            self._made_expander = Expander(scopes, self.masker, escape=escape)
        return self._made_expander

    def _scopes(self, environment: Environment | None, sending: Sending) -> Scopes:
        # Without a cycle, a send and its response are freed as soon as they are done with.
        login = partial(type(self).login_value, weakref.proxy(self))
        return self._context.scopes(environment, sending)._replace(login=login)

    def _with_overrides(self, transport: Transport | None) -> Transport:
        transport = transport or self._transport
        return (
            structs.replace(transport, trust_invalid=True) if self.sending.insecure else transport
        )

    def _options(self, transport: Transport, cookies: CookieJar | None) -> Options:
        return Options(
            deadline=self.deadline,
            max_bytes=self.max_bytes,
            tls=resolve_tls(self, transport),
            cookies=cookies,
            follow_redirects=transport.follow_redirects,
            max_redirects=transport.max_redirects,
            keep_body_on_redirect=transport.keep_body_on_redirect,
            listen_ms=transport.timeout_ms,
            bind_address=transport.bind_address,
            safe_only=self._context.gates.read_only,
            admit=self._admit,
        )


def _on_same_origin(url: str, own: str) -> str:
    here, there = address_of(own), address_of(url)
    if there.origin != here.origin:
        raise RefusedError(
            "invalid-url", f"A URL on {there.origin} cannot stand in for one on {here.origin}."
        )
    return with_login(there.url, here.login)
