"""Finds the secrets that a send would read, from the project's files alone."""

import os
from typing import Literal

from msgspec import Struct, structs

from wirebench_core.model.auth import NoAuth
from wirebench_core.model.keystores import find_keystore
from wirebench_core.model.request import Request
from wirebench_core.project.layout import Environment
from wirebench_core.redaction.redactor import SECRET_PREFIX
from wirebench_core.sending.options import Sending
from wirebench_core.sending.placeholders import PLACEHOLDER, SECRET
from wirebench_core.sending.secrets import variables_of
from wirebench_core.sending.session import Session, Surroundings

_NEVER_SENT = frozenset({"description", "examples", "scripts", "definition", "operations"})
_CHOSEN_ELSEWHERE = frozenset({"auth", "endpoints", "servers", "assertions"})
"""Which of these apply depends on the request, the environment or the caller."""

_NAMES_A_SIBLING = frozenset({"file", "message", "variables"})


class SecretUse(Struct, frozen=True):
    name: str
    variables: tuple[str, ...]
    optional: bool = False
    """The request is sent without it while it is unset."""

    @property
    def status(self) -> Literal["set", "missing", "optional"]:
        if any(map(os.environ.get, self.variables)):
            return "set"
        return "optional" if self.optional else "missing"


def secrets_of(
    around: Surroundings, request: Request, environment: Environment | None, sending: Sending
) -> list[SecretUse]:
    session = Session(around, request, sending, environment, around.redactor.masker())
    search = _Search(session, around, sending)
    search.record(request.spec, without=_CHOSEN_ELSEWHERE)
    search.record(request.container.spec, without=_CHOSEN_ELSEWHERE)
    search.value([session.endpoint, *request.spec.consults(session), sending.assertions])
    search.value(request.spec.assertions if sending.own_assertions else ())
    # The one body file that no key names.
    search.value(session.sibling(f"{request.slug}.xml"))
    return list(search.found.values())


class _Search:
    def __init__(self, session: Session, around: Surroundings, sending: Sending) -> None:
        self._session = session
        self._scopes = around.scopes(session.environment, sending)
        self._optional = getattr(session.request.container.spec, "optional_secrets", ())
        self._followed: set[str] = set()
        self.found: dict[tuple[str, ...], SecretUse] = {}

    def value(self, value: object) -> None:
        if isinstance(value, str):
            self._text(value)
        elif isinstance(value, Struct):
            self.record(value)
        elif isinstance(value, list | tuple | dict):
            for item in value.values() if isinstance(value, dict) else value:
                self.value(item)

    def record(self, record: Struct, without: frozenset[str] = frozenset()) -> None:
        fields = structs.asdict(record)
        if isinstance(record, NoAuth) or fields.get("enabled") is False:
            return
        for key, value in fields.items():
            if not value or key in _NEVER_SENT or key in without:
                continue
            stem, _, ending = key.rpartition("_")
            if stem.endswith("keystore"):
                store = find_keystore(self._session, value)
                self._pair(store.password_secret_ref, store.password_env)
            elif ending in ("ref", "env") and (f"{stem}_env" in fields or "password" in stem):
                self._pair(fields.get(f"{stem}_ref"), fields.get(f"{stem}_env"))
            elif key in _NAMES_A_SIBLING and isinstance(value, str) and "{" not in value:
                self.value(self._session.sibling(value))
            else:
                self.value(value)

    def _text(self, text: str) -> None:
        for name in {name.strip() for name in PLACEHOLDER.findall(text)} - self._followed:
            self._followed.add(name)
            if secret := SECRET.fullmatch(name):
                self._add(SecretUse(secret[1], (SECRET_PREFIX + secret[1].upper(),)))
            elif (found := self._scopes.look_up(name)) and found[1] == "property":
                self._text(found[0])

    def _pair(self, ref: str | None, env: str | None) -> None:
        if name := env or ref:
            self._add(SecretUse(name, tuple(variables_of(ref, env)), env in self._optional))

    def _add(self, use: SecretUse) -> None:
        if use.variables not in self.found or not use.optional:
            self.found[use.variables] = use
