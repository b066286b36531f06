"""docs/commands.md and docs/tools.md, from the verbs."""

import click

from tests.docs.references.markdown import table
from wirebench_core.cli.commands import command
from wirebench_core.model.verb import input_fields

COMMANDS = """# Commands

```
wirebench [--plugin NAME]... [--no-plugin NAME]... [--plugin-file FILE]... COMMAND
```

`--plugin` keeps only the named protocols, and `--no-plugin` leaves any plugin out. `--plugin-file`
loads [a plugin of your own](extending.md). Every command also takes these:

| Option | Meaning |
|---|---|
| `--project DIR` | The project. Default: the nearest at or above the working folder. |
| `--history-dir DIR` | Keep History in this folder. |
| `--allow-env NAME` | Let the project read this process variable. Or set `WIREBENCH_ALLOW_ENV`. |
| `--env-file FILE` | Read [secrets](auth.md#secrets) from this dotenv file. |
| `--trust-secret-sources` | Run a workspace's [secret managers](desktop.md#secret-sources). |
| `--json` | Print what the MCP tool returns, with the same caps on size. |

| Exit code | Meaning |
|---|---|
| 0 | Fine. `call` and `request` check nothing, so any response is fine for them. |
| 1 | A check failed. |
| 2 | A wrong call, a bad project or a refusal. Nothing was sent. |
| 3 | Anything else. It outranks 1. |
| 130 | Interrupted. |

For completion, add `eval "$(_WIREBENCH_COMPLETE=bash_source wirebench)"` to `~/.bashrc`; zsh and
fish have `zsh_source` and `fish_source`.
"""

TOOLS = """# MCP tools

These are the fixed tools, as an agent reads them. [Agents](agents.md) sets up the server. Each
operation, workflow and sequence with inputs is a tool too, and an operation's tool takes the
options of `call`. Arguments in bold are required.
"""

SHARED_OPTIONS = ("project_dir", "history_dir", "allow_env", "env_file", "as_json")


def commands_page(plugins):
    verbs = sorted(plugins.verbs(), key=lambda verb: verb.command)
    sections = [_command(verb, command(verb, plugins)) for verb in verbs if verb.terminal]
    return "\n".join([COMMANDS, *sections])


def _command(verb, built):
    context = click.Context(built)
    usage = " ".join(["wirebench", verb.command, *built.collect_usage_pieces(context)[1:]])
    lines = [f"## `{usage}`", "", built.help, ""]
    if verb.tool:
        lines += [f"Over MCP this is the tool [`{verb.tool}`](tools.md#{verb.tool}).", ""]
    records = [
        each.get_help_record(context)
        for each in built.params
        if isinstance(each, click.Option) and each.name not in SHARED_OPTIONS
    ]
    lines += table(("Option", "Meaning"), [(f"`{each[0]}`", each[1]) for each in records if each])
    return "\n".join([*lines, "```sh", verb.example, "```", ""])


def tools_page(plugins):
    verbs = sorted((verb for verb in plugins.verbs() if verb.tool), key=lambda verb: verb.tool)
    return "\n".join([TOOLS, *map(_tool, verbs)])


def _tool(verb):
    lines = [f"## `{verb.tool}`", "", verb.description, ""]
    if verb.gate:
        lines += [f"It needs `--allow-{verb.gate}`.", ""]
    rows = [
        (f"**`{field.key}`**" if field.required else f"`{field.key}`", field.description)
        for field in input_fields(verb.input)
        if field.only in (None, "tool")
    ]
    return "\n".join([*lines, *table(("Argument", "Meaning"), rows)])
