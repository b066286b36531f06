"""Two chores with a shared folder on Jupyter. Each follows its data and its right end state."""

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.file_chores import listed
from tests.benchmarks.learning.chores.notebooks import CONTENTS, inside


def some_dumps(server, case):
    folder, limit = server.new_folder(case.name()), case.randint(10, 40) * 100
    signs = case.spread(1, -1) + case.when("at-limit", [0], [])
    for name, sign in zip(case.names(len(signs)), signs, strict=True):
        size = limit + sign * case.randint(1, 900)
        server.write(f"{folder}/{name}.csv", "x" * size)
    if case.kind == "subfolder":
        server.write(f"{folder}/{case.name()}/kept.csv", "x" * 2 * limit)
    return {"folder": folder, "limit": limit}


def freed(state, folder, limit):
    for path in map(str, inside(state, folder, ".csv")):
        if len(state[path]) > limit:
            del state[path]


@chore("Jupyter", some_dumps, freed, "empty", "at-limit", "subfolder")
def free_space(do, folder, limit):
    """Delete each file directly in a folder that is larger than a number of bytes."""
    for row in listed(do, folder):
        if row["type"] == "file" and row["size"] > limit:
            do(f"DELETE {CONTENTS}", path={"path": row["path"]})


def a_template(server, case):
    folder = server.new_folder(case.name())
    template = f"{folder}/{case.name()}.tpl"
    server.write(template, f"# {case.marked(case.text())}\nregion = REGION\nseed = {case.turn}\n")
    regions = case.names()
    if case.kind == "exists":
        server.write(f"{folder}/{regions[0]}.ini", case.text())
    template = case.when("missing", f"{folder}/nosuch.tpl", template)
    return {"template": template, "folder": folder, "regions": regions}


def rendered(state, template, folder, regions):
    for region in regions:
        state[f"{folder}/{region}.ini"] = state[template].replace("REGION", region)


@chore("Jupyter", a_template, rendered, "exists", "missing", "marks")
def render_settings(do, template, folder, regions):
    """Write a settings file for each region, from a template in which REGION stands for it."""
    text = do(f"GET {CONTENTS}", path={"path": template}).body["content"]
    for region in regions:
        body = {"type": "file", "format": "text", "content": text.replace("REGION", region)}
        do(f"PUT {CONTENTS}", path={"path": f"{folder}/{region}.ini"}, body=body)
