"""Builds the command of a verb, and runs it."""

import sys
from contextlib import redirect_stdout, suppress
from typing import Any

import click
import msgspec

from wirebench_core import limits
from wirebench_core.cli.parameters import argument, folder_option, parameter, standard_input
from wirebench_core.console import printable
from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.gates import Gates
from wirebench_core.model.verb import InputField, Result, Verb, input_fields
from wirebench_core.plugins import Plugins
from wirebench_core.project.layout import PROJECT_FILE
from wirebench_core.toolbox.files import typed_path
from wirebench_core.workbench import UNGATED, Workbench


def command(verb: Verb[Any, Any], plugins: Plugins) -> click.Command:
    fields = [field for field in input_fields(verb.input) if field.only != "tool"]

    def run(
        as_json: bool,
        project_dir: str | None,
        history_dir: str | None,
        allow_env: tuple[str, ...],
        env_file: tuple[str, ...],
        secret_sources: str | None,
        trusted_hash: str | None,
        **typed: Any,
    ) -> int:
        if project_dir and "project" in typed:
            _make_room_for_project(project_dir, fields, typed)
        arguments = {field.key: argument(field, typed[field.name]) for field in fields}
        if arguments.get("source") == "-" and arguments.get("text", "") is None:
            arguments |= {"source": None, "text": standard_input()}
        if env_file:
            _apply_env_files(env_file, allow_env)
        trust = secret_sources if secret_sources == "none" else trusted_hash or secret_sources
        bench = Workbench(
            project_dir or typed.get("project"),
            history_dir=history_dir,
            allow_env=allow_env,
            gates=msgspec.structs.replace(Gates() if as_json else UNGATED, secret_sources=trust),
            single_command=True,
            origin="cli",
            plugins=plugins,
            out=None if as_json else sys.stdout,
        )
        # What a plugin prints must not end up in the JSON.
        with bench, redirect_stdout(sys.stderr if as_json else sys.stdout):
            result = bench.perform(verb, arguments)
        _print(result, as_json)
        return int(result.exit_code())

    parameters = [
        *map(parameter, fields),
        folder_option(
            "--project", "project_dir", "The project. Default: the nearest at or above this folder."
        ),
        folder_option("--history-dir", "history_dir", "Keep History in this folder."),
        click.Option(
            ["--allow-env"],
            multiple=True,
            metavar="NAME",
            help="Let the project read this process variable.",
        ),
        click.Option(
            ["--env-file"],
            multiple=True,
            metavar="FILE",
            help="Read secrets from this dotenv file.",
            shell_complete=click.Path().shell_complete,
        ),
        *_secret_source_options(),
        click.Option(["--json", "as_json"], is_flag=True, help="Print the result as JSON."),
    ]
    arguments_help = [
        f"{field.metavar or field.name.upper()}: {field.description}"
        for field in fields
        if field.positional and field.description
    ]
    return click.Command(
        verb.command.rpartition(" ")[2],
        callback=run,
        params=parameters,
        help="\n\n".join([verb.description, *arguments_help]),
        short_help=verb.summary,
        epilog="\b\nExample:\n  " + verb.example.replace("\n", "\n  "),
    )


def _secret_source_options() -> list[click.Option]:
    """Few projects have a use for these, so only the error that calls for them names them."""
    return [
        click.Option(["--trust-secret-sources", "secret_sources"], flag_value="any", hidden=True),
        click.Option(["--no-secret-sources", "secret_sources"], flag_value="none", hidden=True),
        click.Option(["--trust-secret-sources-hash", "trusted_hash"], hidden=True),
    ]


def _apply_env_files(paths: tuple[str, ...], allow_env: tuple[str, ...]) -> None:
    """Until the command ends."""
    from wirebench_core.sending.env_file import applied

    def warn(text: str) -> None:
        click.echo(printable(f"warning: {text}"), err=True)

    click.get_current_context().with_resource(applied(paths, allow_env, warn))


def _make_room_for_project(folder: str, fields: list[InputField], typed: dict[str, Any]) -> None:
    """With --project, what stands in the project's own place is the first of the next argument."""
    first, typed["project"] = typed["project"], folder
    if first in (None, ".") or typed_path(first).resolve() == typed_path(folder).resolve():
        return
    rest = next(
        (each.name for each in fields if each.positional and isinstance(typed[each.name], tuple)),
        None,
    )
    if rest is None or (typed_path(first) / PROJECT_FILE).exists():
        raise UsageError("invalid-input", f"Both {first} and --project name a project. Keep one.")
    typed[rest] = (first, *typed[rest])


def _print(result: Result, as_json: bool) -> None:
    """A reader that has seen enough, such as `head`, does not change the exit code."""
    limit = limits.RESULT_CHARACTERS if result.holds_response else sys.maxsize
    try:
        if as_json:
            click.echo(msgspec.json.format(result.to_text(limit).encode()))
        elif text := printable(result.render()):
            # At once, a large body would be copied twice more: for the line's end, and as bytes.
            for start in range(0, len(text), limits.MIB):
                end = start + limits.MIB
                click.echo(text[start:end], nl=end >= len(text))
    except OSError as error:
        with suppress(OSError):
            sys.stdout.close()  # Or the exit would try again to write what is left.
        if not isinstance(error, BrokenPipeError):
            raise WirebenchError(
                "write-failed",
                f"The command ran, but its output is lost: {error.strerror}. Check the disk.",
            ) from None
