"""Finds the collection that a path is in, and works out its requests and variables."""

from pathlib import Path
from typing import TYPE_CHECKING

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext
from wirebench_core.workbench import Workbench
from wirebench_runner.hookspecs import CollectionRun
from wirebench_scripts.bruno.entries import Entry, entries_in, values_of
from wirebench_scripts.bruno.grants import modules_of, process_variables
from wirebench_scripts.bruno.session import BrunoSession
from wirebench_scripts.flow import chosen, run_of
from wirebench_scripts.hookspecs import wirebench_bruno_readers
from wirebench_scripts.session import Setting

if TYPE_CHECKING:
    from wirebench_importers.saved import Environment, Suite
    from wirebench_runner.options import RunOptions

_MARKERS = ("opencollection.yml", "bruno.json")


def open_collection(bench: Workbench, path: Path, options: "RunOptions") -> CollectionRun | None:
    """`path` is the collection's folder, or a folder or a request in it."""
    path = path.resolve()
    is_possible = path.is_dir() or path.name in _MARKERS or path.suffix in (".bru", ".yml", ".yaml")
    if not (is_possible and path.exists()):
        return None
    folders = (path, *path.parents)
    top = next((each for each in folders for name in _MARKERS if (each / name).is_file()), None)
    readers = bench.plugins.collect(wirebench_bruno_readers)
    if not readers or (top is None and not _is_bundle(path)):
        return None
    part = path.relative_to(top) if top and path.name not in _MARKERS else Path()
    return _run_of(
        bench, readers[0].read_collection(top or path), top or path.parent, part, options
    )


def _is_bundle(path: Path) -> bool:
    return path.is_file() and b"opencollection:" in path.read_bytes()


def _run_of(
    bench: Workbench, suite: "Suite", top: Path, part: Path, options: "RunOptions"
) -> CollectionRun:

    for loss in suite.losses:
        if "examples" not in loss.message:
            bench.console.warn(f"Left out of {loss.where}: {loss.message}")
    everything = list(entries_in(suite.root))
    environment = _environment(suite, options.environment)
    listed = environment.variables if environment else ()
    for each in listed:
        if each.secret:
            bench.redactor.conceal(options.var.get(each.name, each.value), permanent=True)
    levels = {id(level): level for entry in everything for level in entry.levels}.values()
    modules = modules_of(top, {script.code for level in levels for script in level.scripts})
    text = jsontext.dump([suite.root, listed, modules])
    variables = {
        "environment": values_of(listed) | options.var,
        "collection": values_of(suite.root.variables),
        "globals": dict(options.global_var),
        "process": process_variables(top, text, bench.gates.allow_env),
    }
    setting = Setting(bench, options, (level.name for level in levels))
    setting.conceal_initial(variables)
    name = environment.name if environment else None
    about = {"collectionName": suite.root.name, "environmentName": name}
    entries = _selected(everything, part, options)
    session = BrunoSession(
        setting, entries, everything, top, {**variables, "modules": modules}, about, suite
    )
    return run_of(session, options, suite.root.name, name, "tag", "skip_tag")


def _environment(suite: "Suite", name: str | None) -> "Environment | None":
    found = next((each for each in suite.environments if each.name == name), None)
    if name is not None and found is None:
        known = ", ".join(each.name for each in suite.environments) or "none"
        raise UsageError(
            "environment-not-found", f"The collection has no environment '{name}'. It has: {known}."
        )
    return found


def _selected(entries: list[Entry], part: Path, options: "RunOptions") -> list[Entry]:

    lineages = [[(level, {level.name}) for level in entry.levels[1:]] for entry in entries]
    kept = chosen(lineages, options.folder)
    return [
        entry
        for place, entry in enumerate(entries)
        if place in kept
        and Path(entry.item.file).is_relative_to(part)
        and (not options.tag or not set(options.tag).isdisjoint(entry.item.tags))
        and set(options.skip_tag).isdisjoint(entry.item.tags)
    ]
