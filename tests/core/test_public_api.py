"""The table of docs/plugin-api.md is the plugin API. To change the API, change that table too."""

import ast
import re
import tomllib
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parents[2]
ROWS = re.findall(
    r"(?m)^\| `([\w.]+)` \| (.*) \|$", (ROOT / "docs/plugin-api.md").read_text("utf-8")
)
API = {module: set(re.findall(r"\w+", names)) for module, names in ROWS}


def test_each_public_module_exports_exactly_its_row():
    exported = {module: set(import_module(module).__all__) for module in API}
    assert exported == API
    names = [(module, name) for module in API for name in API[module]]
    assert [pair for pair in names if not hasattr(import_module(pair[0]), pair[1])] == []


def test_the_import_rule_allows_exactly_those_modules():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    (rule,) = [
        rule
        for rule in settings["tool"]["importlinter"]["contracts"]
        if rule["type"] == "protected"
    ]
    assert {line.removeprefix("** -> ") for line in rule["ignored_imports"]} == API.keys()


def kernel_names_in(path):
    """Each name of the kernel that a file imports, or reads from a module that it imports."""
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    modules = {}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("wirebench_core"):
            for alias in node.names:
                if f"{node.module}.{alias.name}" in API:
                    modules[alias.asname or alias.name] = f"{node.module}.{alias.name}"
                else:
                    yield node.module, alias.name
    for node in nodes:
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in modules:
            yield modules[node.value.id], node.attr


def test_the_built_in_plugins_use_only_exported_names():
    used = {pair for path in ROOT.glob("plugins/**/*.py") for pair in kernel_names_in(path)}
    assert len(used) > 200
    assert [(module, name) for module, name in used if name not in API.get(module, ())] == []
