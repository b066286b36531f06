"""Two chores in a Jupyter workspace. Each follows its data and its right end state."""

import json

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.file_chores import as_saved, checkpoint_of, listed
from tests.benchmarks.learning.chores.notebooks import CONTENTS, inside


def save(do, path, text):
    do(
        f"PUT {CONTENTS}",
        path={"path": path},
        body={"type": "file", "format": "text", "content": text},
    )


def a_study(server, case):
    home, name = server.new_folder(case.name()), case.marked(case.name())
    server.write(f"{home}/{case.name()}/README.md", case.text())
    if case.kind == "exists":
        server.write(f"{home}/{name}/data/{case.name()}.csv", case.text())
    packages = [
        f"{package}=={case.randint(1, 9)}.{case.randint(0, 20)}" for package in case.names()
    ]
    packages += case.when("extras", ["dask[array]>=2024.1,<2026"], [])
    return {"home": home, "name": name, "purpose": case.marked(case.text()), "packages": packages}


def scaffolded(state, home, name, purpose, packages):
    state[f"{home}/{name}/README.md"] = f"# {name}\n\n{purpose}\n"
    state[f"{home}/{name}/requirements.txt"] = "\n".join(packages) + "\n"
    state[f"{home}/{name}/data/README.md"] = "Raw data goes here.\n"


@chore("Jupyter", a_study, scaffolded, "exists", "extras", "marks")
def scaffold_study(do, home, name, purpose, packages):
    """Make a study's folder, with a README, its requirements and a place for data."""
    for path in (f"{home}/{name}", f"{home}/{name}/data"):
        do(f"PUT {CONTENTS}", path={"path": path}, body={"type": "directory"})
    save(do, f"{home}/{name}/README.md", f"# {name}\n\n{purpose}\n")
    save(do, f"{home}/{name}/requirements.txt", "\n".join(packages) + "\n")
    save(do, f"{home}/{name}/data/README.md", "Raw data goes here.\n")


def a_cell(case, name, kind):
    cell = {"cell_type": kind, "id": name, "metadata": {}, "source": [case.marked(case.text())]}
    output = {"name": "stdout", "output_type": "stream", "text": [case.text()]}
    ran = {"execution_count": case.randint(1, 40), "outputs": [output]}
    return cell | ran if kind == "code" else cell


def some_results(server, case):
    folder = server.new_folder(case.name())
    for name in case.names():
        kinds = ["code", *case.choices(("markdown", "code"), k=case.randint(1, 3))]
        kinds += case.when("raw", ["raw"], [])
        case.shuffle(kinds)
        cells = [a_cell(case, *each) for each in zip(case.names(len(kinds)), kinds, strict=True)]
        notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
        (server.root / folder / f"{name}.ipynb").write_text(as_saved(notebook), "utf-8")
    server.write(f"{folder}/{case.name()}.csv", case.text())
    return {"folder": folder}


def without_outputs(notebook):
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell |= {"execution_count": None, "outputs": []}
    return notebook


def stripped(state, folder):
    for path in inside(state, folder, ".ipynb"):
        text = as_saved(without_outputs(json.loads(state[str(path)])))
        state[str(path)] = state[checkpoint_of(path)] = text


@chore("Jupyter", some_results, stripped, "empty", "raw", "marks")
def strip_outputs(do, folder):
    """Clear the outputs of each notebook in a folder, before it is shared."""
    for row in listed(do, folder):
        if row["type"] == "notebook":
            path = {"path": row["path"]}
            notebook = without_outputs(do(f"GET {CONTENTS}", path=path).body["content"])
            body = {"type": "notebook", "format": "json", "content": notebook}
            do(f"PUT {CONTENTS}", path=path, body=body)
