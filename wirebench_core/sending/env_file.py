"""`--env-file`: secrets from a dotenv file, as if the shell had set them."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from wirebench_core.errors import UsageError
from wirebench_core.redaction.redactor import SECRET_PREFIX, TOKEN_VARIABLE
from wirebench_core.sending.secrets import is_allowed
from wirebench_core.toolbox import files

__all__ = ["applied", "read_env_file"]


@contextmanager
def applied(
    paths: Iterable[Path | str], allow_env: tuple[str, ...], warn: Callable[[str], None]
) -> Iterator[None]:
    """Set the files' secrets, and their variables that the user allows. Enter it before a bench.

    The process's own values win, and a later file beats an earlier one. No other name is set, so
    a file cannot choose a proxy or a trusted certificate, or allow a variable.
    """
    values: dict[str, str] = {}
    for path in paths:
        usable = {
            name: value
            for name, value in read_env_file(path).items()
            if name.startswith(SECRET_PREFIX)
            or name == TOKEN_VARIABLE
            or is_allowed(name, allow_env)
        }
        if not usable:
            warn(
                f"Nothing in {path} is used. Start the name of a secret with {SECRET_PREFIX}, "
                "or name a variable with --allow-env."
            )
        values |= usable
    before = {name: os.environ.get(name) for name in values if not os.environ.get(name)}
    try:
        for name in before:
            _set(name, values[name])
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def _set(name: str, value: str) -> None:
    try:
        os.environ[name] = value
    except ValueError:
        raise UsageError(
            "invalid-input",
            f"The system cannot hold the value of {name}. Under an ASCII locale, set PYTHONUTF8=1.",
        ) from None


def read_env_file(path: Path | str) -> dict[str, str]:
    """A `$` stays as it is, since passwords have them. No error quotes a line."""
    from dotenv.parser import parse_stream

    values = {}
    for binding in parse_stream(io.StringIO(files.read_text(path), newline=None)):
        text, line = binding.original
        is_bare = binding.key is not None and binding.value is None
        if binding.error or is_bare or "\0" in text or "=" in (binding.key or ""):
            line += text.count("\n", 0, len(text) - len(text.lstrip()))
            raise UsageError(
                "invalid-input",
                f"{path}:{line}: This is not NAME=VALUE. Correct it, and close any quote.",
            )
        if binding.key and binding.value is not None:
            values[binding.key] = binding.value
    return values
