"""docs/errors.md, from each error that the source raises."""

import ast
from collections import defaultdict

from tests.docs.references.markdown import ROOT, cell
from wirebench_core import errors

ERRORS = """# Error codes

An error is a stable code and a message. The terminal prints `code: message` on stderr, an MCP tool
returns `{code, message}` with `isError`, and Python raises a `WirebenchError`. The table shows one
message for each code, with `…` for the parts that vary. In `run`, an error in one request makes
that request `errored`, and the exit code 3.

| Code | Exit | A message |
|---|---|---|
"""


def errors_page():
    messages, exits = defaultdict(list), defaultdict(set)
    for path in sorted([*ROOT.glob("wirebench_core/**/*.py"), *ROOT.glob("plugins/**/*.py")]):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            name = getattr(getattr(node, "func", None), "id", "")
            error = getattr(errors, name, None)
            if isinstance(error, type) and isinstance(node.args[0], ast.Constant):
                messages[node.args[0].value].append(_template(node.args[1]))
                exits[node.args[0].value].add(str(error.exit_code))
    rows = [
        f"| `{code}` | {', '.join(sorted(exits[code]))} | {cell(_clearest(found))} |\n"
        for code, found in sorted(messages.items())
    ]
    return ERRORS + "".join(rows)


def _clearest(templates):
    return max(templates, key=lambda text: min(len(text), 120) - 25 * text.count("…"))


def _template(node):
    if isinstance(node, ast.JoinedStr):
        return "".join(map(_template, node.values))
    return node.value.replace("<", "&lt;") if isinstance(node, ast.Constant) else "…"
