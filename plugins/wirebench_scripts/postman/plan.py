"""Reads the files and options of a run, and works out its requests and variables."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from wirebench_core.toolbox import files, jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench
from wirebench_runner.hookspecs import CollectionRun
from wirebench_scripts.flow import chosen, run_of
from wirebench_scripts.hookspecs import PostmanReader, wirebench_postman_readers
from wirebench_scripts.postman.entries import Entry
from wirebench_scripts.postman.session import PostmanSession
from wirebench_scripts.sandbox import Variables
from wirebench_scripts.session import Setting

if TYPE_CHECKING:
    from wirebench_importers.postman.model import Environment, Variable
    from wirebench_runner.options import RunOptions

_CASTS = ("string", "number", "boolean")


def open_collection(bench: Workbench, path: Path, options: "RunOptions") -> CollectionRun | None:
    is_json = path.suffix.lower() == ".json"
    readers = bench.plugins.collect(wirebench_postman_readers)
    if path.is_dir() or not (readers and (is_json or path.is_file())):
        return None
    source = files.read_text(path)
    if not (is_json or source.lstrip().startswith("{")):
        return None
    collection = readers[0].read_collection(source, str(path))
    environment = _environment(readers[0], options.environment)
    shared = _environment(readers[0], options.globals)
    variables: Variables = {
        **_scope(bench, "collection", collection.variables, {}),
        **_scope(bench, "environment", environment.variables if environment else (), options.var),
        **_scope(bench, "globals", shared.variables if shared else (), options.global_var),
    }
    name = collection.name or path.stem
    entries = [Entry(name, parents, item) for parents, item in collection.walk()]
    lineages = [[(node, {node.name, node.id}) for node in entry.levels[1:]] for entry in entries]
    setting = Setting(bench, options, (title for entry in entries for title in entry.location))
    kept = [entries[place] for place in sorted(chosen(lineages, options.folder))]
    environment_name = environment.name if environment else None
    session = PostmanSession(setting, kept, path, variables, environment_name)
    return run_of(session, options, name, environment_name, "globals")


def _environment(reader: PostmanReader, path: str | None) -> "Environment | None":
    return reader.read_environment(files.read_text(files.typed_path(path)), path) if path else None


def _scope(
    bench: Workbench, scope: str, listed: "Iterable[Variable]", overrides: Mapping[str, str]
) -> Variables:
    values: JsonObject = {}
    types: JsonObject = {}
    for each in listed:
        if each.type == "secret":
            for value in filter(None, (each.value, overrides.get(each.key))):
                bench.redactor.conceal(str(value), permanent=True)
        if not each.disabled:
            values[each.key] = each.value
            if each.type.lower() in _CASTS:
                types[each.key] = each.type.lower()
            if each.type == "number" and isinstance(each.value, str) and each.value.isdecimal():
                values[each.key] = jsontext.parse_or_text(each.value)
    return {scope: {**values, **overrides}, f"{scope}.types": types}
