"""Finds the secrets that a send would read, from the project's files alone."""

from msgspec import Struct, structs

from wirebench_core.model.auth import Auth, NoAuth, secret_fields
from wirebench_core.model.keystores import find_keystore
from wirebench_core.model.request import Request
from wirebench_core.project.layout import Environment
from wirebench_core.sending.active_send import ActiveSend
from wirebench_core.sending.context import SendContext
from wirebench_core.sending.options import Sending
from wirebench_core.sending.placeholders import SECRET
from wirebench_core.sending.secrets import (
    SecretUse,
    is_allowed,
    own_variables,
    variable_of,
    variables_of,
)
from wirebench_core.toolbox.templates import PLACEHOLDER


def secrets_of(
    context: SendContext, request: Request, environment: Environment | None, sending: Sending
) -> list[SecretUse]:
    send = ActiveSend(context, request, sending, environment, context.redactor.masker())
    search = _Search(send, context, sending)
    checks = (request.spec.assertions if sending.own_assertions else ()) + sending.assertions
    # Which auth applies is for `consults` to say.
    search.value(structs.replace(request.spec, auth=None, assertions=checks))
    search.value([request.container.spec.trust, *request.spec.consults(send)])
    search.value(request.headers)
    return list(search.found.values())


class _Search:
    def __init__(self, send: ActiveSend, context: SendContext, sending: Sending) -> None:
        self._send = send
        self._scopes = context.scopes(send.environment, sending)
        self._followed: set[str] = set()
        self.found: dict[object, SecretUse] = {}

    def value(self, value: object) -> None:
        if isinstance(value, str):
            self._text(value)
        elif isinstance(value, Struct):
            self._record(value)
        elif isinstance(value, list | tuple):
            for item in value:
                self.value(item)

    def _record(self, record: Struct) -> None:
        fields = structs.asdict(record)
        if isinstance(record, NoAuth) or fields.get("enabled") is False:
            return
        for secret in secret_fields(record):
            self._pair(secret.ref, secret.env)
        for use in record.further_secrets(self._send) if isinstance(record, Auth) else ():
            self._add(use)
        for key, value in fields.items():
            if value and key.rpartition("_")[0].endswith("keystore"):
                store = find_keystore(self._send, value)
                self._pair(store.password_secret_ref, store.password_env)
            elif key != "description":
                self.value(value)

    def _text(self, text: str) -> None:
        for name in {name.strip() for name in PLACEHOLDER.findall(text)} - self._followed:
            self._followed.add(name)
            if secret := SECRET.fullmatch(name):
                self._named(secret[1])
            elif (variable := name.removeprefix("#System#")) != name:
                allowed = is_allowed(variable, self._scopes.allow_env)
                self._add(SecretUse(variable, (variable,), allowed=allowed))
            elif (found := self._scopes.look_up(name)) and found[1] == "property":
                self._text(found[0])

    def _named(self, name: str) -> None:
        use, sources = SecretUse(name, (variable_of(name),)), self._scopes.secret_sources
        if sources.has(name):
            use = structs.replace(use, source="source" if sources.is_trusted else "not-allowed")
        self._add(use)

    def _pair(self, ref: str | None, env: str | None) -> None:
        if name := env or ref:
            optional = self._send.request.container.spec.can_go_without(env or "")
            self._add(SecretUse(name, tuple(variables_of(ref, env)), optional))

    def _add(self, use: SecretUse) -> None:
        own = own_variables(use.variables, self._scopes.environment_name)
        if own and use.allowed is None:
            use = structs.replace(use, variables=tuple(own))
        if use.key not in self.found or not use.optional:
            self.found[use.key] = use
