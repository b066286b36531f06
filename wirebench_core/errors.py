"""The one error tree. Every front shows an error as its `code` and `message`, and nothing else."""

from collections.abc import Iterable

__all__ = [
    "ProjectError",
    "RefusedError",
    "SendError",
    "UsageError",
    "WirebenchError",
    "missing_extra",
    "near_names",
]


class WirebenchError(Exception):
    """A failure with a stable code, and a message that names the cause and the next step."""

    exit_code = 3

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class UsageError(WirebenchError):
    """The call itself is wrong: an unknown name, a bad argument, an unreadable input."""

    exit_code = 2


class ProjectError(WirebenchError):
    """The project's files cannot be used as they are."""

    exit_code = 2


class RefusedError(WirebenchError):
    """The call is understood, but a gate, a limit or a missing value stops it. Nothing was sent."""

    exit_code = 2


class SendError(WirebenchError):
    """A request got no usable response.

    `delivered` is false only when the server cannot have seen the request, so that repeating it
    is harmless.
    """

    def __init__(self, code: str, message: str, *, delivered: bool = True) -> None:
        super().__init__(code, message)
        self.delivered = delivered


def crashed(error: BaseException, culprit: str) -> WirebenchError:
    """The error to show for an exception that has no code."""
    if isinstance(error, MemoryError):
        return WirebenchError(
            "out-of-memory",
            "This process ran out of memory. A response needs 6 to 20 times its size: "
            "ask the service for less, or raise the limit on the process.",
        )
    return WirebenchError(
        "internal-error",
        f"{culprit} raised {type(error).__name__}: {error}. "
        "Set WIREBENCH_DEBUG=1 to see where it arose.",
    )


def near_names(wanted: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """Return ` Did you mean ...?` to end a message with, or nothing if no name is close."""
    import difflib

    by_folded = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(wanted.casefold()[:200], by_folded, n=3, cutoff=cutoff)
    if not close:
        return ""
    ratios = [difflib.SequenceMatcher(None, wanted.casefold(), name).ratio() for name in close]
    close = [name for name, ratio in zip(close, ratios, strict=True) if ratio > max(ratios) - 0.08]
    return " Did you mean " + " or ".join(f"'{by_folded[name]}'" for name in close) + "?"


def missing_extra(code: str, feature: str, extra: str) -> RefusedError:
    """The refusal for a feature whose optional libraries are not installed."""
    return RefusedError(
        code,
        f"{feature} needs the '{extra}' extra. "
        f"Install it with: pip install 'wirebench-toolkit[{extra}]'",
    )
