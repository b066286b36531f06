"""The plugin API is what the modules that the import rules allow export."""

import ast
from importlib import import_module

from tests.docs.references import ROOT
from tests.docs.references.plugins import public_modules

API = {module: set(import_module(module).__all__) for module in public_modules()}


def test_each_exported_name_exists():
    names = [(module, name) for module in API for name in API[module]]
    assert [pair for pair in names if not hasattr(import_module(pair[0]), pair[1])] == []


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
