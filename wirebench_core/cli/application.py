"""The `wirebench` command. It finds a subcommand among the verbs only when that is asked for."""

import os
import sys
from collections.abc import Sequence
from typing import Any

import click

from wirebench_core.cli.commands import command
from wirebench_core.console import printable
from wirebench_core.errors import UsageError, WirebenchError, near_names
from wirebench_core.model.verb import Verb
from wirebench_core.plugins import Plugins
from wirebench_core.redaction import Redactor

INTERRUPTED = 130

_HELP = """Call, check and regression-test SOAP and REST services, from here or from an agent."""
_EXAMPLE = """\b
Example:
  wirebench demo
  wirebench import https://example.com/service?wsdl"""
_SIDES = {
    **dict.fromkeys(("--plugin", "--no-plugin", "--plugin-file"), "before"),
    **dict.fromkeys(("--project", "--history-dir", "--allow-env", "--env-file", "--json"), "after"),
}


class VerbGroup(click.Group):
    """The verbs whose commands start with `prefix`."""

    def __init__(self, name: str, prefix: str = "", **settings: Any) -> None:
        super().__init__(name, **settings)
        self._prefix = prefix

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({self._next_word(verb) for verb in self._verbs(ctx)})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        words = self._prefix + cmd_name
        for verb in _plugins(ctx).verbs():
            if verb.command == words and verb.terminal:
                return command(verb, _plugins(ctx))
            if verb.command.startswith(f"{words} "):
                return VerbGroup(cmd_name, f"{words} ", epilog=f"\b\nExample:\n  {verb.example}")
        return None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and self.get_command(ctx, args[0]) is None:
            hint = near_names(args[0], self.list_commands(ctx))
            for plugin in _plugins(ctx).found:
                if plugin.problem:
                    hint += f" The plugin '{plugin.name}' may have it, but: {plugin.problem}"
            raise UsageError(
                "command-not-found",
                f"There is no command '{args[0]}'.{hint or f' See {ctx.command_path} --help.'}",
            )
        name, found, rest = super().resolve_command(ctx, args)
        # A command may have commands under it too, as `mock` has `mock check`.
        if rest and found and not isinstance(found, click.Group):
            longer = f"{name} {rest[0]}"
            if inner := self.get_command(ctx, longer):
                return longer, inner, rest[1:]
        return name, found, rest

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        verbs = sorted(self._verbs(ctx), key=lambda verb: verb.command)
        with formatter.section("Commands"):
            formatter.write_dl(
                [(verb.command.removeprefix(self._prefix), verb.summary) for verb in verbs]
            )

    def _verbs(self, ctx: click.Context) -> list[Verb[Any, Any]]:
        return [
            verb
            for verb in _plugins(ctx).verbs()
            if verb.terminal and verb.command.startswith(self._prefix)
        ]

    def _next_word(self, verb: Verb[Any, Any]) -> str:
        return verb.command.removeprefix(self._prefix).partition(" ")[0]


def _plugins(context: click.Context) -> Plugins:
    top = context.find_root()
    if top.obj is None:
        top.obj = Plugins(*(top.params.get(name) or () for name in ("only", "without", "files")))
    plugins: Plugins = top.obj
    return plugins


def _print_version(context: click.Context, option: click.Parameter, wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        click.echo(f"wirebench {version('wirebench-toolkit')}")
        context.exit()


def application() -> click.Group:
    return VerbGroup(
        "wirebench",
        help=_HELP,
        epilog=_EXAMPLE,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
        params=[
            click.Option(
                ["--plugin", "only"],
                multiple=True,
                is_eager=True,
                metavar="NAME",
                help="Use only these protocols.",
            ),
            click.Option(
                ["--no-plugin", "without"],
                multiple=True,
                is_eager=True,
                metavar="NAME",
                help="Leave out these plugins.",
            ),
            click.Option(
                ["--plugin-file", "files"],
                multiple=True,
                is_eager=True,
                metavar="FILE",
                help="Load this Python file as a plugin.",
            ),
            click.Option(
                ["--version"],
                is_flag=True,
                is_eager=True,
                expose_value=False,
                callback=_print_version,
                help="Show the version and exit.",
            ),
        ],
    )


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit code."""
    try:
        return int(application().main(arguments, "wirebench", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return UsageError.exit_code
    except click.UsageError as error:
        return _report(UsageError("invalid-input", _explained(error)))
    except WirebenchError as error:
        return _report(error)
    except (click.Abort, KeyboardInterrupt):
        return INTERRUPTED


def _explained(error: click.UsageError) -> str:
    if isinstance(error, click.NoSuchOption) and (side := _SIDES.get(error.option_name)):
        return f"The option '{error.option_name}' is in the wrong place. Put it {side} the command."
    hint = f" See {error.ctx.command_path if error.ctx else 'wirebench'} --help."
    if isinstance(error, click.NoSuchOption) and error.ctx and not error.possibilities:
        # Click does not find --env close to --environment.
        names = (name for option in error.ctx.command.params for name in option.opts)
        if meant := next(filter(error.option_name.startswith, names), None):
            hint = f" Did you mean '{meant}'?"
    return error.format_message() + hint


def _report(error: WirebenchError) -> int:
    redactor = Redactor()
    if error.__cause__ and "WIREBENCH_DEBUG" in os.environ:
        import traceback

        trace = "".join(traceback.format_exception(error.__cause__))
        print(printable(redactor.text(trace)), file=sys.stderr)
    message = " ".join(redactor.text(error.message).splitlines())
    print(printable(f"{error.code}: {message}"), file=sys.stderr)
    return error.exit_code
