"""An issue tracker that pages by `Link`, with the means to teach it a task."""

import random
from itertools import count

from fastapi import FastAPI, HTTPException, Response

PAGE = 4
WORDS = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron"]


class Tracker:
    def __init__(self):
        self.app = FastAPI(title="Tracker")
        self.app.get("/issues")(self.list_issues)
        self.app.get("/issues/{id}")(self.read)
        self.app.patch("/issues/{id}")(self.edit)
        self.app.get("/labels")(self.list_labels)
        self.app.get("/labels/{name}")(self.no_label)
        self.app.get("/files/{name}")(self.file)
        self.app.post("/labels", status_code=201)(self.create)
        self.writes, self.broken_page = 0, None

    def fill(self, seed, size):
        """Replaces all data. Returns the generator, for the task's inputs."""
        generator = random.Random(seed)
        self.labels = [{"id": seed * 10 + n, "name": WORDS[(seed + n) % 8]} for n in range(1, 4)]
        self.issues = [
            {
                "id": seed * 100 + number,
                "state": generator.choice(["open", "closed"]),
                "ref": generator.choice(["main", "dev", "next"]),
                "urgent": generator.random() < 0.5,
                "labels": generator.sample([each["id"] for each in self.labels], number % 3),
                "user": {"id": 1, "full_name": ""},
            }
            for number in range(1, size + 1)
        ]
        self.writes = 0
        return generator

    def list_issues(self, response: Response, state: str = "", page: int = 1, limit: int = PAGE):
        if page == self.broken_page:
            raise HTTPException(503, "Busy")
        rows = [issue for issue in self.issues if state in ("", issue["state"])]
        if len(rows) > page * limit:
            response.headers["Link"] = f'</issues?state={state}&page={page + 1}>; rel="next"'
        response.headers["X-Total-Count"] = str(len(rows))
        return rows[(page - 1) * limit : page * limit]

    def list_labels(self):
        return self.labels

    def no_label(self, name: str):
        raise HTTPException(404, f"label '{name}' does not exist")

    def file(self, name: str):
        files = {f"file{issue['id']}": issue["ref"] for issue in self.issues}
        return {"content": files.get(name) or [{"name": each} for each in files]}

    def read(self, id: int):  # noqa: A002
        for issue in self.issues:
            if issue["id"] == id:
                return issue
        raise HTTPException(404, "No such issue")

    def edit(self, id: int, changes: dict):  # noqa: A002
        self.writes += 1
        self.read(id).update(changes)
        return self.read(id)

    def create(self, label: dict):
        if any(each["name"] == label["name"] for each in self.labels):
            raise HTTPException(422, "The label already exists")
        self.writes += 1
        self.labels.append({"id": 9000 + len(self.labels) + self.labels[0]["id"], **label})
        return self.labels[-1]


class Teacher:
    """Does a task step by step. A task is a function of a teacher and its inputs."""

    def __init__(self, bench, tracker):
        self.bench, self.tracker = bench, tracker

    def invoke(self, command, /, **arguments):
        return self.bench.invoke(f"workflow {command}", {"protocol": "task", **arguments})

    def send(self, command, **arguments):
        return self.invoke("step", target="Tracker", command=command, arguments=arguments)

    def issues(self, **query):
        for page in count(1):
            found = self.send(
                "GET /issues", query={**query, **({"page": page} if page > 1 else {})}
            )
            yield from found["response"]
            if "link" not in found["headers"]:
                return

    def labels(self):
        return {label["name"]: label["id"] for label in self.send("GET /labels")["response"]}

    def edit(self, issue, **changes):
        self.send("PATCH /issues/{id}", path={"id": issue["id"]}, body=changes)

    def create(self, name, **fields):
        return self.send("POST /labels", body={"name": name, **fields})["response"]["id"]

    def learn(self, task, inputs=lambda generator, tracker: {}, sizes=(4, 6, 5, 7, 3)):
        for seed, size in enumerate(sizes, 1):
            given = inputs(self.tracker.fill(seed, size), self.tracker)
            task(self, given)
            self.invoke("record-done", inputs=given)
        return self.invoke("compile")
