"""`workflows/<name>.target.yaml`: a server that speaks in lines over TCP."""

from typing import Annotated, Literal

from msgspec import Meta

from wirebench_core import limits
from wirebench_core.model.base import Record


class TcpFile(Record, frozen=True, kw_only=True):
    kind: Literal["tcp"] = "tcp"
    description: str = ""
    address: str
    """`HOST:PORT`, with placeholders. An environment's endpoint of the same name replaces it."""
    tls: bool = False
    greeting: bool = True
    """The server speaks first."""
    newline: Literal["crlf", "lf"] = "crlf"
    timeout_ms: Annotated[int, Meta(ge=1)] = limits.TIMEOUT_MS
    commands: tuple[str, ...] = ()
    safe: tuple[str, ...] = ()
    """Verbs that change nothing."""
    secret: tuple[str, ...] = ("AUTH", "LOGIN", "PASS")
    """Verbs whose argument is a credential."""
    listings: tuple[str, ...] = ()
    """Verbs whose successful reply runs on to a line with one dot."""
