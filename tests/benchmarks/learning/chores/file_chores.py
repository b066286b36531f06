"""Four chores on what Jupyter's files hold. Each follows its data and its right end state."""

import json
import os
import time

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.notebooks import CONTENTS, inside


def listed(do, folder):
    return do(f"GET {CONTENTS}", path={"path": folder}).body["content"]


def checkpoint_of(path):
    return f"{path.parent}/.ipynb_checkpoints/{path.stem}-checkpoint{path.suffix}"


def some_edits(server, case):
    folder = server.new_folder(case.name())
    for name in case.names():
        server.write(f"{folder}/{case.marked(name)}.py", case.text())
    paths = sorted(inside(server.state(), folder, ".py"))
    for path, is_saved in zip(paths, case.spread(True, False, True), strict=True):
        if is_saved:
            server.write(checkpoint_of(path), case.text())
    if case.kind == "subfolder":
        server.write(f"{folder}/{case.name()}/data.csv", case.text())
    return {"folder": folder}


def reverted(state, folder):
    for path in inside(state, folder, ".py"):
        state[str(path)] = state.get(checkpoint_of(path), state[str(path)])


@chore("Jupyter", some_edits, reverted, "empty", "subfolder", "marks")
def revert_folder(do, folder):
    """Restore each file that has a checkpoint."""
    for row in listed(do, folder):
        path = {"path": row["path"]}
        for saved in do(f"GET {CONTENTS}/checkpoints", path=path).body:
            restore = f"POST {CONTENTS}/checkpoints/{{checkpoint_id}}"
            do(restore, path=path | {"checkpoint_id": saved["id"]})


def some_logs(server, case):
    folder, ends = server.new_folder(case.name()), [".log"] * case.size
    ends += [".json", ".csv"]
    ages = case.sample(range(100, 9000), len(ends))
    ages[-1] = case.when("newer-other", 1, ages[-1])
    for name, end, age in zip(case.names(len(ends)), ends, ages, strict=True):
        path, changed = f"{folder}/{case.marked(name)}{end}", time.time() - 60 * age
        server.write(path, f"{case.text()} {name} after {age}")
        os.utime(server.root / path, (changed, changed))
    return {"folder": folder}


def newest_shown(state, folder):
    texts = [state[str(path)] for path in inside(state, folder, ".log")]
    return [sorted(texts, key=lambda text: int(text.split()[-1]))[0]]


@chore("Jupyter", some_logs, newest_shown, "empty", "newer-other", "marks")
def latest_log(do, folder):
    """Read the log that changed last."""
    logs = [row for row in listed(do, folder) if row["name"].endswith(".log")]
    do(f"GET {CONTENTS}", path={"path": max(logs, key=lambda row: row["last_modified"])["path"]})


def as_saved(notebook):
    return json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


def kernelspec(name):
    return {"name": name, "display_name": name}


def some_kernels(server, case):
    folder, (kernel, old) = server.new_folder(case.name()), case.names(2)
    for name in case.names():
        cells = [
            {"cell_type": "markdown", "id": each, "metadata": {}, "source": [case.text()]}
            for each in case.names(case.randint(1, 3))
        ]
        metadata = {"kernelspec": kernelspec(old), "title": case.marked(case.text())}
        if case.kind == "more-metadata":
            metadata["authors"] = [{"name": case.name()}]
            cells[0]["metadata"] = {"tags": ["parameters"]}
        notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
        (server.root / folder / f"{name}.ipynb").write_text(as_saved(notebook), "utf-8")
    server.write(f"{folder}/{case.name()}.csv", case.text())
    return {"folder": folder, "kernel": kernel}


def switched(state, folder, kernel):
    for path in inside(state, folder, ".ipynb"):
        notebook = json.loads(state[str(path)])
        notebook["metadata"]["kernelspec"] = kernelspec(kernel)
        # Jupyter makes a checkpoint at a notebook's first save.
        state[str(path)] = state[checkpoint_of(path)] = as_saved(notebook)


@chore("Jupyter", some_kernels, switched, "empty", "more-metadata", "marks")
def switch_kernel(do, folder, kernel):
    """Read each notebook, and save it with another kernel."""
    for row in listed(do, folder):
        if row["type"] == "notebook":
            path = {"path": row["path"]}
            notebook = do(f"GET {CONTENTS}", path=path).body["content"]
            notebook["metadata"]["kernelspec"] = kernelspec(kernel)
            body = {"type": "notebook", "format": "json", "content": notebook}
            do(f"PUT {CONTENTS}", path=path, body=body)


def some_settings(server, case):
    folder = server.new_folder(case.name())
    old, new, other = (f"{name}.example.test" for name in case.names(3))
    for name, host in zip(case.names(), case.spread(old, other, old), strict=True):
        lines = [f"{key} = {case.marked(case.text())}" for key in case.names(case.randint(1, 3))]
        lines += [f"host = {host}", *case.when("twice", [f"replica = {host}"], [])]
        server.write(f"{folder}/{name}.ini", "\n".join(case.sample(lines, len(lines))) + "\n")
    return {"folder": folder, "old": old, "new": new}


def replaced(state, folder, old, new):
    for path in inside(state, folder, ".ini"):
        state[str(path)] = state[str(path)].replace(old, new)


@chore("Jupyter", some_settings, replaced, "empty", "twice", "marks")
def replace_in_files(do, folder, old, new):
    """Change a host's name in each file that has it."""
    for row in listed(do, folder):
        path = {"path": row["path"]}
        text = do(f"GET {CONTENTS}", path=path).body["content"]
        if old in text:
            body = {"type": "file", "format": "text", "content": text.replace(old, new)}
            do(f"PUT {CONTENTS}", path=path, body=body)
