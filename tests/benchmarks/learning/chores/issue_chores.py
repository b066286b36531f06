"""Five chores on Gitea's issues. Each follows its data and its right end state."""

from collections import defaultdict
from functools import partial

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.gitea import OWNER
from tests.benchmarks.learning.gitea_tasks import every, new_labels, on


def comments(server, under=""):
    """The texts of the comments, by the number of their issue or pull request."""
    found = defaultdict(list)
    for row in sorted(server.every(f"{under}issues/comments"), key=lambda row: row["id"]):
        number = (row["issue_url"] or row["pull_request_url"]).rpartition("/")[2]
        found[int(number)].append(row["body"])
    return found


def blockers(server):
    """The numbers of the issues that each issue waits for."""
    numbers = server.column("issues?state=all", "number")
    return {n: server.column(f"issues/{n}/dependencies", "number") for n in numbers}


def new_issues(server, case, count, **fields):
    """Their numbers."""
    texts = ({"title": case.marked(case.text()), "body": case.text()} for _ in range(count))
    return [server.post("issues", **text, **fields)["number"] for text in texts]


def any_issue(server, case):
    """The number of one of a few new issues."""
    return case.choice(new_issues(server, case, case.randint(2, 9)))


def issue_of(state, number):
    return state["issues"][number - 1]


def open_issue(state, title, body):
    """The new issue's number."""
    blank = {"state": "open", "labels": set(), "assignees": set(), "milestone": None}
    state["issues"].append({"title": title, "body": body} | blank)
    return len(state["issues"])


def some_duplicates(server, case):
    repo = server.new_repo(comments=comments)
    original, *duplicates = case.sample(new_issues(server, case, case.size + 4), case.size + 1)
    if case.kind == "closed":
        server.send("PATCH", f"issues/{duplicates[1]}", {"state": "closed"})
    duplicates += case.when("missing", [999], [])
    return {"repo": repo, "original": original, "duplicates": duplicates}


def marked_duplicate(state, repo, original, duplicates):
    for number in duplicates:
        issue_of(state, number)["state"] = "closed"
        state["comments"][number].append(f"Duplicate of #{original}")


@chore("Git", some_duplicates, marked_duplicate, "empty", "missing", "closed")
def mark_duplicates(do, repo, original, duplicates):
    """Close issues with a pointer to the one that they repeat."""
    git = on(do, repo)
    for number in duplicates:
        git("POST issues/{index}/comments", {"body": f"Duplicate of #{original}"}, index=number)
        git("PATCH issues/{index}", {"state": "closed"}, index=number)


def a_plan(server, case):
    repo = server.new_repo(blockers=blockers)
    any_issue(server, case)
    title, steps = case.marked(case.text()), [case.marked(case.text()) for _ in range(case.size)]
    steps += {"twice": steps[:2], "blank": [""]}.get(case.kind, [])
    return {"repo": repo, "title": title, "steps": steps}


def planned(state, repo, title, steps):
    epic = open_issue(state, f"Epic: {title}", "")
    children = {open_issue(state, step, f"Part of #{epic}") for step in steps}
    state["blockers"] |= {epic: children} | {number: set() for number in children}


@chore("Git", a_plan, planned, "twice", "blank", "marks")
def file_epic(do, repo, title, steps):
    """File an epic, and an issue for each step, which the epic waits for."""
    git = on(do, repo)
    epic = git("POST issues", {"title": f"Epic: {title}"}).body["number"]
    for step in steps:
        child = git("POST issues", {"title": step, "body": f"Part of #{epic}"}).body["number"]
        body = {"owner": OWNER, "repo": repo, "index": child}
        git("POST issues/{index}/dependencies", body, index=str(epic))


def a_misfiled_issue(server, case):
    source = server.new_repo()
    number, under = any_issue(server, case), f"/repos/{OWNER}/{source}/"
    for _ in range(case.size):
        server.post(f"issues/{number}/comments", body=case.marked(case.text()))
    if case.kind == "bare":
        server.send("PATCH", f"issues/{number}", {"body": ""})

    def originals(server):
        rows = server.every(f"{under}issues?state=all")
        return {r["number"]: {key: r[key] for key in ("title", "body", "state")} for r in rows}

    said = partial(comments, under=under)
    target = server.new_repo(comments=comments, originals=originals, said=said)
    any_issue(server, case)
    return {"source": source, "number": number, "target": target}


def transferred(state, source, number, target):
    original = state["originals"][number]
    copy = open_issue(state, original["title"], original["body"])
    for text in state["said"][number]:
        state["comments"][copy].append(f"{OWNER} wrote: {text}")
    state["said"][number].append(f"Moved to {OWNER}/{target}#{copy}")
    original["state"] = "closed"


@chore("Git", a_misfiled_issue, transferred, "empty", "bare", "marks")
def transfer_issue(do, source, number, target):
    """Copy an issue and its comments to another repository, and close it with a pointer."""
    old, new = on(do, source), on(do, target)
    issue = old("GET issues/{index}", index=number).body
    said = old("GET issues/{index}/comments", index=number).body
    copy = new("POST issues", {"title": issue["title"], "body": issue["body"]}).body["number"]
    for row in said:
        body = {"body": f"{row['user']['login']} wrote: {row['body']}"}
        new("POST issues/{index}/comments", body, index=copy)
    old("POST issues/{index}/comments", {"body": f"Moved to {OWNER}/{target}#{copy}"}, index=number)
    old("PATCH issues/{index}", {"state": "closed"}, index=number)


def some_blocked(server, case):
    repo = server.new_repo(blockers=blockers)
    labels = {row["name"]: row["id"] for row in new_labels(server, case, ["blocked", "api", "ui"])}
    (a, b), (c, d) = new_issues(server, case, 2, closed=True), new_issues(server, case, 2)
    waits = case.spread([a], [c], [a, b], [a, d], [b], [c, b])
    if case.kind == "many":
        done = new_issues(server, case, 32, closed=True)
        waits += [[c, *done], [*done, *new_issues(server, case, 1)]]
    for numbers in waits:
        names = ["blocked", *case.sample(["api", "ui"], case.randint(0, 1))]
        (number,) = new_issues(server, case, 1, labels=[labels[name] for name in names])
        for each in numbers:
            server.post(f"issues/{number}/dependencies", owner=OWNER, repo=repo, index=each)
    if case.kind == "no-label":
        server.send("DELETE", f"labels/{labels['blocked']}")
    return {"repo": repo}


def unblocked(state, repo):
    for number, waits in state["blockers"].items():
        if all(issue_of(state, each)["state"] == "closed" for each in waits):
            issue_of(state, number)["labels"].discard("blocked")


@chore("Git", some_blocked, unblocked, "empty", "many", "no-label")
def unblock(do, repo):
    """Take the label `blocked` off each issue whose dependencies are all closed."""
    git = on(do, repo)
    label = {row["name"]: row["id"] for row in every(git, "GET labels")}["blocked"]
    for issue in every(git, "GET issues", labels="blocked"):
        waits = every(partial(git, index=str(issue["number"])), "GET issues/{index}/dependencies")
        if all(row["state"] == "closed" for row in waits):
            git("DELETE issues/{index}/labels/{id}", index=issue["number"], id=label)


MARKER = "<!-- coverage -->"


def a_thread(server, case):
    repo = server.new_repo(comments=comments)
    number, texts = any_issue(server, case), [case.text() for _ in range(case.size)]
    if case.kind == "quoted":
        texts[2] = f"> {MARKER}\n> {case.text()}\n\nWhy did this drop?"
    elif texts and (case.turn % 2 or case.turn == 4):
        texts[case.randrange(case.size)] = f"{MARKER}\n{case.text()}"
    for text in texts:
        server.post(f"issues/{number}/comments", body=text)
    return {"repo": repo, "number": number, "report": case.marked(case.text())}


def stuck(state, repo, number, report):
    texts = state["comments"][number]
    at = next((n for n, text in enumerate(texts) if text.startswith(MARKER)), len(texts))
    texts[at : at + 1] = [f"{MARKER}\n{report}"]


@chore("Git", a_thread, stuck, "empty", "quoted", "marks")
def sticky_comment(do, repo, number, report):
    """Edit a bot's comment, or post it if there is none."""
    git, body = on(do, repo), {"body": f"{MARKER}\n{report}"}
    rows = git("GET issues/{index}/comments", index=number).body
    if mine := [row for row in rows if row["body"].startswith(MARKER)]:
        git("PATCH issues/comments/{id}", body, id=mine[0]["id"])
    else:
        git("POST issues/{index}/comments", body, index=number)
