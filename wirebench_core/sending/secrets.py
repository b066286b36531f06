"""Secrets come from `WIREBENCH_SECRET_*` variables, and from nowhere else."""

import os
import re
from typing import Literal, Protocol

from msgspec import Struct

from wirebench_core.errors import RefusedError
from wirebench_core.redaction.redactor import SECRET_PREFIX


class Concealer(Protocol):
    """The process's `Redactor`, or the `Masker` of the exchange that uses the secret."""

    def conceal(self, value: str, *, for_good: bool = False) -> None: ...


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


def variable_of(name: str) -> str:
    """The variable that `${secret:name}` reads."""
    return SECRET_PREFIX + name.upper()


def variables_of(ref: str | None, env: str | None) -> list[str]:
    """The variables that an `xRef` and `xEnv` pair reads, in order."""
    suffixes = (env, ref and re.sub(r"[^A-Z0-9]", "_", ref.upper()))
    return [SECRET_PREFIX + suffix for suffix in dict.fromkeys(suffixes) if suffix]


def read_secret(variables: list[str], purpose: str, concealer: Concealer) -> str:
    """The first that is set. It is masked from now on."""
    for variable in variables:
        if value := os.environ.get(variable):
            concealer.conceal(value, for_good=True)
            return value
    advice = f"Set {' or '.join(variables)}." if variables else "Name its variable with an Env key."
    raise RefusedError("secret-missing", f"There is no secret for {purpose}. {advice}")
