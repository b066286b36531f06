"""Reads the files and options of a run, and works out its requests and variables."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from wirebench_core.errors import UsageError, near_names
from wirebench_core.toolbox import files
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench
from wirebench_runner.hookspecs import CollectionRun
from wirebench_scripts.hookspecs import PostmanReader, wirebench_postman_readers
from wirebench_scripts.postman.data import read_data
from wirebench_scripts.postman.entries import Entry
from wirebench_scripts.postman.flow import planned, steps
from wirebench_scripts.postman.session import Session
from wirebench_scripts.sandbox import Variables

if TYPE_CHECKING:
    from wirebench_importers.postman.model import Collection, Environment, Variable
    from wirebench_runner.options import RunOptions

MAX_STEPS = 1_000_000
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
    data = read_data(options.data, options.data_encoding) if options.data else [{}]
    name = collection.name or path.stem
    entries = _selected(collection, name, options.folder)
    count = options.iterations or len(data)
    if count * max(1, len(entries)) > MAX_STEPS:
        raise UsageError("too-large", f"That is over {MAX_STEPS:,} requests. Run fewer iterations.")
    # Past the last row of data, newman repeats it.
    rows = [data[min(index, len(data) - 1)] for index in range(count)]
    environment_name = environment.name if environment else None
    session = Session(bench, options, path, variables, environment_name, count)
    return CollectionRun(
        name, environment_name, planned(entries, count), steps(session, entries, rows), ["globals"]
    )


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
    return {scope: {**values, **overrides}, f"{scope}.types": types}


def _selected(collection: "Collection", name: str, wanted: tuple[str, ...]) -> list[Entry]:
    """Each of `wanted` is the name or the id of a folder or a request. The first such counts."""
    entries = [Entry(name, parents, item) for parents, item in collection.walk()]
    chosen = set()
    for key in wanted:
        found = [
            (depth, node)
            for entry in entries
            for depth, node in enumerate(entry.levels[1:])
            if key in (node.name, node.id)
        ]
        if not found:
            hint = near_names(key, {node.name for entry in entries for node in entry.levels[1:]})
            raise UsageError(
                "item-not-found", f"The collection has no request in or named '{key}'.{hint}"
            )
        chosen.add(id(min(found, key=lambda pair: pair[0])[1]))
    return [each for each in entries if not wanted or chosen.intersection(map(id, each.levels))]
