"""A Jupyter Server from the PATH, whose folder is filled and read on disk, and three chores."""

import json
import os
import re
import secrets
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import PurePosixPath

import requests

from tests.benchmarks.learning.chores.chore import chore
from tests.support.servers import free_port

CONTENTS = "/api/contents/{path}"


class Jupyter:
    def __init__(self, folder, stack):
        self.root, self.token, port = folder / "root", secrets.token_hex(), free_port()
        self.root.mkdir(parents=True)
        flags = f"--ip=127.0.0.1 --port={port} --allow-root --log-level=CRITICAL"
        flags += " --FileContentsManager.delete_to_trash=False"
        env = {**os.environ, "HOME": str(folder), "JUPYTER_TOKEN": self.token}
        command = ["jupyter-server", *flags.split()]
        process = stack.enter_context(subprocess.Popen(command, cwd=self.root, env=env))
        stack.callback(process.kill)
        url, contract = f"http://127.0.0.1:{port}", folder / "spec.yaml"
        while process.poll() is None and not contract.exists():
            time.sleep(0.2)
            with suppress(requests.ConnectionError):
                reply = requests.get(f"{url}/api/spec.yaml", {"token": self.token}, timeout=30)
                # The contract names no address, and forbids the object that a notebook is.
                text = re.sub(r"type: string\s+(?=description: The actual body)", "", reply.text)
                contract.write_text(f"{text}\nhost: 127.0.0.1:{port}\nschemes: [http]\n")
        self.source = [contract]

    def new_folder(self, name):
        for old in self.root.iterdir():
            shutil.rmtree(old)
        (self.root / name).mkdir()
        return name

    def write(self, path, text):
        if path.endswith(".ipynb"):
            notebook = {"cells": [], "nbformat": 4, "nbformat_minor": 5}
            text = json.dumps(notebook | {"metadata": {"title": text}})
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text, "utf-8")

    def state(self):
        """The text of each file, by its path."""
        files = (path for path in self.root.rglob("*") if path.is_file())
        return {p.relative_to(self.root).as_posix(): p.read_text("utf-8") for p in files}


def inside(state, folder, suffix):
    paths = map(PurePosixPath, list(state))
    return [path for path in paths if str(path.parent) == folder and path.suffix == suffix]


def some_outputs(server, case):
    folder, suffixes = server.new_folder(case.name()), [".tmp", ".log", ".csv", ".out"]
    suffix, other, third = case.sample(suffixes, 3)
    for name, end in zip(case.names(), case.spread(suffix, other, suffix, third), strict=True):
        server.write(f"{folder}/{case.marked(name)}{end}", case.text())
    if case.kind == "alike":
        server.write(f"{folder}/{case.name()}{suffix}.md", case.text())
    return {"folder": folder, "suffix": suffix}


def cleaned(state, folder, suffix):
    for path in inside(state, folder, suffix):
        del state[str(path)]


@chore("Jupyter", some_outputs, cleaned, "empty", "alike", "marks")
def clean_outputs(do, folder, suffix):
    """Delete a folder's files of one kind."""
    for row in do(f"GET {CONTENTS}", path={"path": folder}).body["content"]:
        if row["name"].endswith(suffix):
            do(f"DELETE {CONTENTS}", path={"path": row["path"]})


def some_notebooks(server, case):
    folder, archive = server.new_folder(case.name()), case.name()
    ends = case.spread(".ipynb", ".csv", ".ipynb", ".py")
    for name, end in zip(case.names(), ends, strict=True):
        server.write(f"{folder}/{case.marked(name)}{end}", case.text())
        if case.kind == "exists":
            server.write(f"{archive}/{name}{end}", case.text())
    return {"folder": folder, "archive": archive}


def archived(state, folder, archive):
    for path in inside(state, folder, ".ipynb"):
        state[f"{archive}/{path.name}"] = state.pop(str(path))


@chore("Jupyter", some_notebooks, archived, "empty", "exists", "marks")
def archive_notebooks(do, folder, archive):
    """Move a folder's notebooks into a new one."""
    do(f"PUT {CONTENTS}", path={"path": archive}, body={"type": "directory"})
    for row in do(f"GET {CONTENTS}", path={"path": folder}).body["content"]:
        if row["type"] == "notebook":
            body = {"path": f"{archive}/{row['name']}"}
            do(f"PATCH {CONTENTS}", path={"path": row["path"]}, body=body)


def a_class(server, case):
    course, students = server.new_folder(case.name()), [case.marked(n) for n in case.names()]
    sheet = f"{course}/{case.name()}.py"
    server.write(sheet, case.text())
    for name in students[: case.when("exists", 2, 0)]:
        server.write(f"{course}/{name}/notes.txt", case.text())
    sheet = case.when("missing", f"{course}/nosuch.py", sheet)
    return {"course": course, "sheet": sheet, "students": students}


def handed_out(state, course, sheet, students):
    for name in students:
        state[f"{course}/{name}/{PurePosixPath(sheet).name}"] = state[sheet]


@chore("Jupyter", a_class, handed_out, "missing", "exists", "marks")
def hand_out(do, course, sheet, students):
    """Give each student a folder with a copy of an exercise."""
    for name in students:
        path = {"path": f"{course}/{name}"}
        do(f"PUT {CONTENTS}", path=path, body={"type": "directory"})
        do(f"POST {CONTENTS}", path=path, body={"copy_from": sheet})
