"""What a project may read of the process's variables: `WIREBENCH_SECRET_*`, and those allowed."""

import os
import re
from collections.abc import Iterable
from typing import Literal, Protocol

from msgspec import Struct

from wirebench_core.errors import RefusedError
from wirebench_core.redaction.redactor import SECRET_PREFIX

__all__ = ["SecretUse", "is_allowed", "read_secret", "variable_of", "variables_of"]


class Concealer(Protocol):
    """The process's `Redactor`, or the `Masker` of the exchange that uses the secret."""

    def conceal(self, value: str, *, permanent: bool = False) -> None: ...


class SecretUse(Struct, frozen=True):
    name: str
    variables: tuple[str, ...]
    optional: bool = False
    """The request is sent without it while it is unset."""
    allowed: bool | None = None
    """Whether the user allows a `${#System#NAME}`. None for a secret, which needs no permission."""
    source: Literal["source", "not-allowed"] | None = None
    """A workspace fetches it while no variable is set, or would if that were trusted."""

    @property
    def key(self) -> tuple[tuple[str, ...], bool]:
        """Uses with the same key read the same value in the same way."""
        return self.variables, self.allowed is None

    @property
    def status(self) -> Literal["set", "missing", "optional", "source", "allowed", "not-allowed"]:
        if self.allowed is False:
            return "not-allowed"
        if self.allowed:
            return "allowed" if self.variables[0] in os.environ else "missing"
        if any(map(os.environ.get, self.variables)):
            return "set"
        return self.source or ("optional" if self.optional else "missing")


def is_allowed(variable: str, allow_env: Iterable[str]) -> bool:
    """Whether `--allow-env` or WIREBENCH_ALLOW_ENV names a variable. Each takes a list."""
    lists = ",".join([*allow_env, os.environ.get("WIREBENCH_ALLOW_ENV", "")])
    return variable in lists.replace(",", " ").split()


def read_variable(variable: str, allow_env: Iterable[str]) -> str | None:
    """The value of `${#System#NAME}`. A refusal does not tell whether the variable is set."""
    if not is_allowed(variable, allow_env):
        raise RefusedError(
            "variable-not-allowed",
            f"The project reads the process variable {variable}. If it may send that value, "
            f"pass --allow-env {variable}, or add the name to WIREBENCH_ALLOW_ENV.",
        )
    return os.environ.get(variable)


def variable_of(name: str) -> str:
    """The variable that `${secret:name}` reads."""
    return SECRET_PREFIX + name.upper()


def variables_of(ref: str | None, env: str | None) -> list[str]:
    """The variables that an `xRef` and `xEnv` pair reads, in order."""
    suffixes = (env, ref and re.sub(r"[^A-Z0-9]", "_", ref.upper()))
    return [SECRET_PREFIX + suffix for suffix in dict.fromkeys(suffixes) if suffix]


def own_variables(variables: Iterable[str], environment: str | None) -> list[str]:
    """Those that an environment has in their place, as `..._TOKEN__STAGING`, if they are set."""
    suffix = "__" + re.sub(r"\W", "_", environment.upper()) if environment else None
    return [each + suffix for each in variables if suffix and os.environ.get(each + suffix)]


def is_set(variables: list[str], environment: str | None) -> bool:
    return any(map(os.environ.get, own_variables(variables, environment) or variables))


def read_secret(
    variables: list[str], purpose: str, concealer: Concealer, environment: str | None = None
) -> str:
    """The first that is set, the environment's own before any other. It is masked from now on."""
    for variable in own_variables(variables, environment) or variables:
        if value := os.environ.get(variable):
            concealer.conceal(value, permanent=True)
            return value
    advice = f"Set {' or '.join(variables)}." if variables else "Name its variable with an Env key."
    raise RefusedError("secret-missing", f"There is no secret for {purpose}. {advice}")
