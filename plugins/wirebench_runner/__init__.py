"""Regression suites: `run` with its sequences, data files and reports, and `secrets list`."""

from collections.abc import Iterable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from wirebench_core.hookspecs import hookimpl

if TYPE_CHECKING:
    from wirebench_core.model.auth import Auth
    from wirebench_core.model.exchange import Exchange
    from wirebench_core.model.send import Send
    from wirebench_core.model.verb import Tool, Verb
    from wirebench_core.workbench import Workbench
    from wirebench_runner.coverage import Tally

current_tally: "ContextVar[Tally | None]" = ContextVar("current_tally", default=None)
"""Set in a thread while its sends count for `--coverage`."""


@hookimpl
def wirebench_after_send(send: "Send", exchange: "Exchange") -> None:
    """A hook sees every response: also of a login, a page, a poll and a retry."""
    if tally := current_tally.get():
        tally.add(send, exchange)


@hookimpl
def wirebench_verbs() -> "Iterable[Verb[Any, Any]]":
    from wirebench_runner import verbs
    from wirebench_runner.agent import verbs as tools

    own = (verbs.run, verbs.merge, verbs.list_secrets, verbs.list_tests, verbs.run_test)
    return *own, verbs.list_sequences, tools.run_suite, tools.run_sequence, tools.write_sequence


@hookimpl
def wirebench_tools(bench: "Workbench") -> "Iterable[Tool]":
    if not (bench.project.root / "sequences").is_dir():
        return []
    from wirebench_runner.agent import tools

    return [tools.tool_of(bench, name, each) for name, each in tools.named(bench).items()]


@hookimpl
def wirebench_auth_schemes() -> "Iterable[type[Auth]]":
    from wirebench_runner.login.scheme import Login

    return (Login,)


@hookimpl
def wirebench_affected_sequences(
    bench: "Workbench", refs: set[str], requests: set[str]
) -> list[str]:
    from wirebench_runner.sequences.affected import affected_sequences

    return list(affected_sequences(bench, refs, requests))


@hookimpl
def wirebench_file_types() -> dict[str, type]:
    from wirebench_runner.sequences.files import SequenceFile

    return {"sequence": SequenceFile}
