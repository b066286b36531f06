"""Two chores of a course on Jupyter. Each follows its data and its right end state."""

from pathlib import PurePosixPath

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.file_chores import listed
from tests.benchmarks.learning.chores.notebooks import CONTENTS
from tests.benchmarks.learning.chores.workspace_chores import save

HEADER = "run,score\n"


def some_answers(server, case):
    course, sheet = server.new_folder(case.name()), f"{case.name()}.py"
    server.write(f"{course}/syllabus.md", case.text())
    for name, is_done in zip(case.names(), case.spread(True, False, True), strict=True):
        home = f"{course}/{case.marked(name)}"
        server.write(f"{home}/{case.name()}.txt", case.text())
        if is_done:
            server.write(f"{home}/{sheet}", case.when("blank", "", case.marked(case.text())))
    return {"course": course, "sheet": sheet, "inbox": case.name()}


def collected(state, course, sheet, inbox):
    for path in map(PurePosixPath, list(state)):
        if path.match(f"{course}/*/{sheet}"):
            state[f"{inbox}/{path.parent.name}-{sheet}"] = state[str(path)]


@chore("Jupyter", some_answers, collected, "empty", "blank", "marks")
def collect_answers(do, course, sheet, inbox):
    """Copy each student's answer, if there is one, into a new folder under the student's name."""
    do(f"PUT {CONTENTS}", path={"path": inbox}, body={"type": "directory"})
    for row in listed(do, course):
        if row["type"] == "directory":
            answer = do(f"GET {CONTENTS}", path={"path": f"{row['path']}/{sheet}"})
            if answer.status == 200:
                save(do, f"{inbox}/{row['name']}-{sheet}", answer.body["content"])


def some_scores(server, case):
    file = f"{server.new_folder(case.name())}/{case.name()}.csv"
    if case.kind != "recorded" or case.turn % 2 == 0:
        lines = (f"{name},{case.randint(10, 99)}\n" for name in case.names())
        server.write(file, HEADER + "".join(lines))
    if case.kind == "absent":
        (server.root / file).unlink()
    return {"file": file, "run": case.marked(case.name()), "score": case.randint(10, 99)}


def appended(state, file, run, score):
    state[file] = state.get(file, HEADER) + f"{run},{score}\n"


@chore("Jupyter", some_scores, appended, "empty", "absent", "marks")
def append_score(do, file, run, score):
    """Add a line to a table of results, and start the table if there is none."""
    old = do(f"GET {CONTENTS}", path={"path": file})
    save(do, file, (HEADER if old.status == 404 else old.body["content"]) + f"{run},{score}\n")
