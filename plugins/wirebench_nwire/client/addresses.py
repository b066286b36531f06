"""Where an app may be. Nothing is probed that the user did not name."""

import os
import re

from wirebench_core.errors import UsageError
from wirebench_nwire.wire import ROOT

URL_VARIABLE = "NWIRE_INSPECT_URL"
HINT_VARIABLE = "NWIRE_PORT_HINT"
MAX_PORTS = 32

_HOSTS = ("127.0.0.1", "[::1]")
"""Node binds `localhost` to only one of these."""
_PORTS = re.compile(r"([0-9]{1,5})(?:\s*-\s*([0-9]{1,5}))?")


def are_named(bench: object) -> bool:
    return bool(_variable(URL_VARIABLE) or _variable(HINT_VARIABLE))


def candidates(url: str | None) -> list[str]:
    """The roots of the surfaces to try, in order."""
    if url := url or _variable(URL_VARIABLE):
        return [_root(url)]
    if hint := _variable(HINT_VARIABLE):
        return [f"http://{host}:{port}{ROOT}" for port in _ports(hint) for host in _HOSTS]
    raise UsageError(
        "nwire-not-configured",
        f"No app is named. Pass --url, or set {URL_VARIABLE} to its address, "
        f"or {HINT_VARIABLE} to its port.",
    )


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _root(url: str) -> str:
    if not re.fullmatch(r"https?://[^?#\s]+", url, re.IGNORECASE):
        raise UsageError(
            "invalid-url",
            f"The app's address (--url or {URL_VARIABLE}) must be like http://127.0.0.1:8000, "
            "with no query.",
        )
    return url.rstrip("/").removesuffix(ROOT) + ROOT


def _ports(hint: str) -> list[int]:
    ports: dict[int, None] = {}
    for part in filter(None, map(str.strip, hint.split(","))):
        match = _PORTS.fullmatch(part)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= first <= last <= 65535:
            raise _bad_hint(f"'{part}' is not a port or a rising range of ports")
        ports |= dict.fromkeys(range(first, last + 1))
        if len(ports) > MAX_PORTS:
            raise _bad_hint(f"it names more than {MAX_PORTS} ports")
    if not ports:
        raise _bad_hint("it names no port")
    return list(ports)


def _bad_hint(cause: str) -> UsageError:
    return UsageError(
        "invalid-port-hint",
        f"{HINT_VARIABLE} cannot be used: {cause}. Set it like 8000, 8000,8080 or 8000-8005.",
    )
