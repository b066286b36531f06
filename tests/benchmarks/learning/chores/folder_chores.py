"""Two chores with a folder on Jupyter. Each follows its data and its right end state."""

from pathlib import PurePosixPath

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.file_chores import listed
from tests.benchmarks.learning.chores.firm import any_day
from tests.benchmarks.learning.chores.notebooks import CONTENTS, inside


def a_backup(server, case):
    folder, backup = server.new_folder(case.name()), case.name()
    server.write(f"{backup}/{case.name()}.txt", case.text())
    for name, is_saved in zip(case.names(), case.spread(False, True, False), strict=True):
        name = case.marked(name) + case.choice((".csv", ".py", ".md"))
        for place in [folder, *[backup] * is_saved]:
            server.write(f"{place}/{name}", case.text())
    if case.turn % 2:
        server.write(f"{folder}/{case.name()}/notes.txt", case.text())
    return {"folder": folder, "backup": case.when("missing", "nosuch", backup)}


def backed_up(state, folder, backup):
    for path in map(PurePosixPath, list(state)):
        if str(path.parent) == folder:
            state.setdefault(f"{backup}/{path.name}", state[str(path)])


@chore("Jupyter", a_backup, backed_up, "empty", "missing", "marks")
def back_up_new(do, folder, backup):
    """Copy to a backup folder each file that it lacks, and leave subfolders out."""
    saved = {row["name"] for row in listed(do, backup)}
    for row in listed(do, folder):
        if row["type"] != "directory" and row["name"] not in saved:
            do(f"POST {CONTENTS}", path={"path": backup}, body={"copy_from": row["path"]})


def some_tables(server, case):
    folder, ends = server.new_folder(case.name()), case.spread(".csv", ".py", ".csv", ".md")
    for name, end in zip(case.names(), ends, strict=True):
        server.write(f"{folder}/{case.marked(name)}{end}", case.text())
    if case.kind == "alike":
        server.write(f"{folder}/{case.name()}.csv.bak", case.text())
    return {"folder": folder, "day": any_day(case).isoformat()}


def dated(state, folder, day):
    for path in inside(state, folder, ".csv"):
        state[f"{folder}/{day}_{path.name}"] = state.pop(str(path))


@chore("Jupyter", some_tables, dated, "empty", "alike", "marks")
def date_tables(do, folder, day):
    """Put a day in front of the name of each CSV file in a folder."""
    for row in listed(do, folder):
        if row["name"].endswith(".csv"):
            body = {"path": f"{folder}/{day}_{row['name']}"}
            do(f"PATCH {CONTENTS}", path={"path": row["path"]}, body=body)
