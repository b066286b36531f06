"""The reference for plugin authors: hooks, types and public names."""

import ast
import tomllib
from importlib import import_module

from tests.docs.references.markdown import DOCS, ROOT, table
from wirebench_core import hookspecs

API = """# The plugin API

A plugin may import these names, and the built-in ones use no others. Each row is that module's
`__all__`. Anything else may change without notice. [Plugin types](plugin-types.md) describes those
that a protocol needs, and each docstring the rest.

A plugin imports another only for the hooks that it declares, which are in its `hookspecs`
module. To use another's command, call `bench.invoke`.
"""

TYPES = """# Plugin types

What a protocol's [hooks](hooks.md) take and return, by module. `Json` and `JsonObject` come from
`wirebench_core.toolbox.jsontext`. A `Record` is a msgspec `Struct` whose keys are camelCase in YAML
and JSON. The types of the other hooks are in `model.verb`, `model.checks`, `model.targets` and
`model.mocking`.
"""

TYPE_MODULES = (
    *("model.files", "model.contract", "model.request", "model.send", "model.exchange"),
    *("model.auth", "model.findings", "errors", "toolbox.deadline", "testing.specimen"),
    "model.containers",
)


def public_modules():
    """The kernel's modules that the import rules open to plugins."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    rules = settings["tool"]["importlinter"]["contracts"]
    (rule,) = [rule for rule in rules if rule["type"] == "protected"]
    return sorted(line.removeprefix("** -> ") for line in rule["ignored_imports"])


def api_page():
    rows = [
        (f"`{name}`", ", ".join(f"`{each}`" for each in sorted(import_module(name).__all__)))
        for name in public_modules()
    ]
    return "\n".join([API, *table(("Module", "Names"), rows)])


def hooks():
    """The kernel's hooks, and then those that plugins declare."""
    paths = [ROOT / "wirebench_core/hookspecs.py", *sorted(ROOT.glob("plugins/*/hookspecs.py"))]
    modules = [ast.parse(path.read_text("utf-8")) for path in paths]
    return [node for module in modules for node in module.body if isinstance(node, ast.FunctionDef)]


def examples_of(hook):
    files = sorted(DOCS.glob("examples/**/*.py"))
    return [file for file in files if f"def {hook.name}(" in file.read_text("utf-8")]


def hooks_page():
    sections = [f"# Hooks\n\n{hookspecs.__doc__}\n[Extending](extending.md) says how to try one.\n"]
    for hook in hooks():
        signature = f"def {hook.name}({ast.unparse(hook.args)}) -> {ast.unparse(hook.returns)}"
        signature = signature.replace("'", "")
        links = [
            f"[{file.name}]({file.relative_to(DOCS).as_posix()})" for file in examples_of(hook)
        ]
        sections.append(
            f"## `{hook.name}`\n\n```python\n{signature}: ...\n```\n\n{ast.get_docstring(hook)}\n\n"
            f"Example: {', '.join(links)}\n"
        )
    return "\n".join(sections)


def types_page():
    sections = [TYPES]
    for name in TYPE_MODULES:
        source = (ROOT / "wirebench_core" / f"{name.replace('.', '/')}.py").read_text("utf-8")
        module = ast.parse(source)
        outline = "\n".join(_outline(module, source.splitlines())).strip()
        sections.append(
            f"## `wirebench_core.{name}`\n\n{ast.get_docstring(module)}\n\n"
            f"```python\n{outline}\n```\n"
        )
    return "\n".join(sections)


def _outline(holder, lines):
    """The source of the public members, without the bodies of functions."""
    is_public = False
    for node in holder.body:
        if not isinstance(node, ast.Expr):  # A docstring goes with what it follows.
            target = getattr(node, "target", None) or getattr(node, "targets", [None])[0]
            name = getattr(node, "name", None) or getattr(target, "id", "_")
            is_public = name == "__init__" or not name.startswith("_")
        elif node is holder.body[0]:
            is_public = isinstance(holder, ast.ClassDef)
        if not is_public:
            continue
        if not isinstance(node, ast.ClassDef | ast.FunctionDef):
            yield from lines[node.lineno - 1 : node.end_lineno]
            continue
        start, first = min(each.lineno for each in (node, *node.decorator_list)), node.body[0]
        yield ""
        if isinstance(node, ast.ClassDef):
            yield from lines[start - 1 : node.lineno]
            yield from _outline(node, lines)
        elif ast.get_docstring(node) or first.lineno == node.lineno:
            yield from lines[start - 1 : first.end_lineno]
        else:
            yield "\n".join(lines[start - 1 : first.lineno - 1]).rpartition(":")[0] + ": ..."
