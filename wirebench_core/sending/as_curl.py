"""A request or a History entry as a curl command, with a variable for each credential."""

import re
from base64 import b64decode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NoReturn

from wirebench_core.errors import RefusedError
from wirebench_core.model.auth import Auth, Credentials, NoAuth
from wirebench_core.model.exchange import Headers
from wirebench_core.model.files import Transport
from wirebench_core.model.shown import Entry
from wirebench_core.project.layout import Environment
from wirebench_core.redaction import ANY_MASK, Place, with_references
from wirebench_core.sending.active_send import ActiveSend
from wirebench_core.sending.options import Sending
from wirebench_core.sending.placeholders import Scopes
from wirebench_core.sending.rehearsal import Stopped
from wirebench_core.sending.secrets import own_variables, variables_of
from wirebench_core.toolbox import media
from wirebench_core.toolbox.http import HttpRequest, address_of
from wirebench_core.toolbox.http.curl import Curl
from wirebench_core.toolbox.http.headers import assemble
from wirebench_core.toolbox.identifiers import snake, unused
from wirebench_core.toolbox.lazy import lazy

_CHALLENGES = {"digest": "--digest", "ntlm": "--ntlm", "basic": "--anyauth"}
_STAND_IN = re.compile(r"zzsecret(\d+)zz")
_NAME_BEFORE = re.compile(r"""([A-Za-z][\w-]*)(?:["\\]*\s*[:=][\s"\\]*|(?: [^<>]*)?>|"\s+)$""")
_OF_THE_SHELL = ("HOME", "PATH", "PWD", "USER", "UID")


def of_entry(entry: Entry) -> Curl:
    """History holds masks, so a variable is named for the header or the field that it fills."""
    request, names = entry.request, set(_OF_THE_SHELL)
    if not entry.url.startswith(("http:", "https:")) or not entry.method.isupper():
        raise _not_http(entry.item)

    def filled(text: str, under: str = "") -> str:
        def variable(mask: re.Match[str]) -> str:
            before = _NAME_BEFORE.search(mask.string[max(mask.start() - 200, 0) : mask.start()])
            names.add(name := unused(_variable(before[1] if before else under), names, "_"))
            return f"${{{name}}}"

        return ANY_MASK.sub(variable, text.replace("${", "$${"))

    content = request.binary or None
    if request.text or "content-length" in request.header_map():
        encoding = media.encoding_of((request.text or "")[:200].encode(), request.content_type)
        content = content or (request.text or "").encode(encoding, "replace")
    url = filled(entry.url)
    headers = [(name, filled(value, name)) for name, value in _telling(request.headers, entry.url)]
    body, is_binary = _decoded(content)
    return Curl(
        method=entry.method,
        url=url,
        headers=headers,
        body=body and filled(body),
        is_binary=is_binary,
        options=[["--location"]] if entry.redirects else [],
    )


class _NeedsLogin(BaseException):
    """No `Exception`, so that a scheme's own handlers let it pass."""


class CurlRehearsal(ActiveSend):
    """Reads no secret. Each gets a stand-in, which the encodings of URLs, JSON and XML keep."""

    @lazy
    def _variables(self) -> list[str]:
        """By the number of the stand-in."""
        return []

    @lazy
    def _literals(self) -> dict[str, str]:
        """The variable for each credential that stands in the request itself."""
        return {}

    def secret(self, ref: str | None, env: str | None, purpose: str) -> str:
        variables = variables_of(ref, env)
        return self._stand_in(variables[0]) if variables else super().secret(ref, env, purpose)

    def login_value(self, name: str) -> str:
        return self._stand_in(_variable(f"login {name}"))

    def conceal(self, value: str) -> None:
        """What is derived from a stand-in is no credential."""

    def side_request(self, request: HttpRequest, transport: Transport | None = None) -> NoReturn:
        raise _NeedsLogin

    def side_bench(self) -> NoReturn:
        raise _NeedsLogin

    def aim(self, url: str, auth: Auth | None = None) -> NoReturn:
        raise _not_http(self.request.path)

    def http(
        self, request: HttpRequest, auth: Auth | None = None, transport: Transport | None = None
    ) -> NoReturn:
        self._attempt = request
        notes = ["Its scripts are no part of this."] if self.request.scripted else []
        credentials, options = self._signed_in(request.url, auth, notes)
        address = address_of(request.url)
        address = address.with_query(credentials.query) if credentials.query else address
        headers = []
        for name, value in _telling(assemble(request, address, credentials.headers), address.url):
            if name.lower() == "authorization" and _STAND_IN.search(login := _login_in(value)):
                options.append(["-u", self._clean(login)])
            else:
                headers.append((name, self._clean(value, name, "row")))
        options += (["-H", f"{name}:"] for name in request.omit_headers if name != "Content-Type")
        options += self._transport_options(self._with_overrides(transport), notes)
        body, is_binary = _decoded(request.body)
        curl = Curl(
            method=request.method,
            url=self._clean(address.url, place="url"),
            headers=headers,
            body=body and self._clean(body),
            is_binary=is_binary,
            options=options,
            notes=notes,
        )
        if lost := [name for name in self._variables if name not in curl.variables()]:
            raise RefusedError(
                "unsupported-feature",
                f"'{self.request.path}' computes a value from {lost[0]}, which curl cannot do. "
                "Send it, and pass --as-curl to 'history show'.",
            )
        raise Stopped(curl)

    def _scopes(self, environment: Environment | None, sending: Sending) -> Scopes:
        return super()._scopes(environment, sending)._replace(stand_in=self._stand_in)

    def _stand_in(self, variable: str) -> str:
        own = own_variables([variable], self.environment.name if self.environment else None)
        if (variable := own[0] if own else variable) not in self._variables:
            self._variables.append(variable)
        return f"zzsecret{self._variables.index(variable)}zz"

    def _signed_in(
        self, url: str, auth: Auth | None, notes: list[str]
    ) -> tuple[Credentials, list[Sequence[str]]]:
        """A token that the auth fetches or makes becomes one variable."""
        first, own = len(self._variables), self.request.auth
        scheme = own.type_name if own else ""
        with suppress(_NeedsLogin):
            if scheme in ("jwt", "oauth2"):
                raise _NeedsLogin
            credentials = self._credentials(url, auth)
            if credentials.sign or (credentials.handshake and scheme not in _CHALLENGES):
                raise RefusedError(
                    "unsupported-feature", f"--as-curl cannot write the auth '{scheme}'."
                )
            if not credentials.handshake:
                return credentials, []
            user, domain = (self.setting(getattr(own, k) or "") for k in ("username", "domain"))
            user = f"{domain}\\{user}" if domain and scheme == "ntlm" and "\\" not in user else user
            ref, env = (getattr(own, key) for key in ("password_ref", "password_env"))
            login = f"{user}:{self.secret(ref, env, '') if ref or env else ''}"
            return credentials, [[_CHALLENGES[scheme], "-u", self._clean(login)]]
        del self._variables[first:]
        notes.append(f"TOKEN stands for what the auth '{scheme}' gets.")
        shared = self._credentials(url, NoAuth()).headers
        bearer = ("Authorization", f"Bearer {self._stand_in('TOKEN')}")
        return Credentials(headers=[bearer, *shared]), []

    def _transport_options(self, transport: Transport, notes: list[str]) -> Iterator[list[str]]:
        trust = self.request.container.spec.trust
        if transport.follow_redirects is not False:
            most = transport.max_redirects
            yield ["--location", *([] if most is None else ["--max-redirs", str(most)])]
        if trust.trust_invalid if transport.trust_invalid is None else transport.trust_invalid:
            yield ["--insecure"]
        if trust.ca_file:
            yield ["--cacert", self._clean(str(self.project_folder / trust.ca_file))]
        if transport.timeout_ms:
            yield ["--max-time", f"{transport.timeout_ms / 1000:g}"]
        if transport.ssl_keystore_ref or trust.keystore_ref:
            notes.append("Add the client certificate, with --cert.")

    def _clean(self, text: str, name: str = "", place: Place = "body") -> str:
        def variable(stand_in: re.Match[str]) -> str:
            known = self._variables[int(stand_in[1]) :]
            return f"${{{known[0]}}}" if known else stand_in[0]

        def refer(name: str, value: str) -> str:
            taken = {*self._literals.values(), *self._variables, *_OF_THE_SHELL}
            return f"${{{self._literals.setdefault(value, unused(_variable(name), taken, '_'))}}}"

        text = _STAND_IN.sub(variable, text.replace("${", "$${"))
        return with_references(self.masker, text, refer, name, place)


def _variable(name: str) -> str:
    return re.sub(r"^(?=\d)", "_", snake(name).upper()) or "SECRET"


def _telling(headers: Headers, url: str) -> Headers:
    """Without those that curl has its own for."""
    host = url.partition("://")[2].partition("/")[0].rpartition("@")[2]
    usual = {("Host", host), ("User-Agent", "wirebench"), ("Accept", "*/*")}
    return [header for header in headers if header not in usual]


def _login_in(authorization: str) -> str:
    with suppress(ValueError):
        if authorization.startswith("Basic "):
            return b64decode(authorization[6:]).decode()
    return ""


def _decoded(content: bytes | None) -> tuple[str | None, bool]:
    try:
        return None if content is None else content.decode(), False
    except UnicodeDecodeError:
        return (content or b"").decode("latin-1"), True


def _not_http(item: str) -> RefusedError:
    return RefusedError(
        "unsupported-feature", f"'{item}' is no HTTP request, so curl cannot send it."
    )
