"""Five chores on a backlog in Gitea. Each follows its data and its right end state."""

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.issue_chores import comments, issue_of, new_issues, open_issue
from tests.benchmarks.learning.chores.triage_chores import label_ids
from tests.benchmarks.learning.gitea_tasks import every, on


def locks(server):
    return {row["number"] for row in server.every("issues?state=all") if row["is_locked"]}


def some_threads(server, case):
    repo = server.new_repo(locks=locks)
    for kind in case.spread("closed", "open", "closed", "locked"):
        kind = case.when("all-locked", "locked", kind)
        (number,) = new_issues(server, case, 1, closed=kind != "open")
        if kind == "locked":
            server.send("PUT", f"issues/{number}/lock", {"lock_reason": "Spam"})
    return {"repo": repo}


def locked(state, repo):
    state["locks"] |= {n for n, row in enumerate(state["issues"], 1) if row["state"] == "closed"}


@chore("Git", some_threads, locked, "empty", "all-locked", "marks")
def lock_resolved(do, repo):
    """Lock each closed issue that is not locked yet."""
    git = on(do, repo)
    for row in every(git, "GET issues", state="closed"):
        if not row["is_locked"]:
            git("PUT issues/{index}/lock", {"lock_reason": "Resolved"}, index=row["number"])


def some_regressions(server, case):
    repo, numbers = server.new_repo(comments=comments), []
    new_issues(server, case, case.randint(1, 4), closed=True)
    for closed in case.spread(True, False, True):
        numbers += new_issues(server, case, 1, closed=closed)
    case.shuffle(numbers)
    numbers += case.when("missing", [999], [])
    return {"repo": repo, "numbers": numbers, "build": case.marked(case.name())}


def reopened(state, repo, numbers, build):
    for number in numbers:
        issue_of(state, number)["state"] = "open"
        state["comments"][number].append(f"Seen again in build {build}.")


@chore("Git", some_regressions, reopened, "empty", "missing", "marks")
def note_regressions(do, repo, numbers, build):
    """Say on each listed issue in which build it was seen again, and reopen it if it is closed."""
    git = on(do, repo)
    for number in numbers:
        if git("GET issues/{index}", index=number).body["state"] == "closed":
            git("PATCH issues/{index}", {"state": "open"}, index=number)
        git("POST issues/{index}/comments", {"body": f"Seen again in build {build}."}, index=number)


def some_reports(server, case):
    repo, names = server.new_repo(comments=comments), case.names(3)
    ids = label_ids(server, case, names)
    for is_blank in case.spread(True, False):
        body = "" if is_blank else case.when("terse", "?", case.text())
        server.post("issues", title=case.text(), body=body, labels=ids[: case.randint(0, 1)])
    server.post("issues", title=case.text(), closed=True)
    return {"repo": repo, "label": case.choice(names[1:]), "question": case.marked(case.text())}


def asked(state, repo, label, question):
    for number, issue in enumerate(state["issues"], 1):
        if issue["state"] == "open" and not issue["body"]:
            issue["labels"].add(label)
            state["comments"][number].append(f"@ada {question}")


@chore("Git", some_reports, asked, "empty", "terse", "marks")
def ask_for_details(do, repo, label, question):
    """Label each open issue that has no description, and put a question to its author."""
    git = on(do, repo)
    for row in every(git, "GET issues", state="open"):
        if not row["body"]:
            body = {"body": f"@{row['user']['login']} {question}"}
            git("POST issues/{index}/comments", body, index=row["number"])
            git("POST issues/{index}/labels", {"labels": [label]}, index=row["number"])


def a_checklist(server, case):
    repo, names = server.new_repo(), case.names(2)
    step, other = label_ids(server, case, names)
    for label in case.spread(step, step, other):
        new_issues(server, case, 1, labels=[label])
    label = case.when("missing", "nosuch", names[0])
    return {"repo": repo, "label": label, "title": case.marked(case.name())}


def copied(state, repo, label, title):
    state["milestones"][title] = "open"
    for step in [row for row in state["issues"] if label in row["labels"]]:
        number = open_issue(state, f"[{title}] {step['title']}", step["body"])
        issue_of(state, number)["milestone"] = title


@chore("Git", a_checklist, copied, "empty", "missing", "marks")
def copy_checklist(do, repo, label, title):
    """Make a milestone, and file in it a copy of each issue with a label, the oldest first."""
    git = on(do, repo)
    milestone = git("POST milestones", {"title": title}).body["id"]
    for row in reversed(every(git, "GET issues", state="open", labels=label)):
        body = {"title": f"[{title}] {row['title']}", "body": row["body"], "milestone": milestone}
        git("POST issues", body)


def waits(server):
    """The titles of the issues that each issue waits for."""
    numbers = server.column("issues?state=all", "number")
    return {n: server.column(f"issues/{n}/dependencies", "title") for n in numbers}


def some_blockers(server, case):
    repo, title = server.new_repo(waits=waits), case.name()
    milestone = server.post("milestones", title=title)["id"]
    for name, count in zip(case.names(), case.spread(1, 0, 2), strict=True):
        (number,) = new_issues(server, case, 1, milestone=milestone)
        for part in range(case.when("unblocked", 0, count)):
            index = server.post("issues", title=f"Finish {name} part {part}")["number"]
            server.post(f"issues/{number}/dependencies", owner="ada", repo=repo, index=index)
    new_issues(server, case, 1, milestone=milestone, closed=True)
    return {"repo": repo, "milestone": case.when("missing", "nosuch", title)}


def blocking(state, repo, milestone):
    return [
        title
        for number, issue in enumerate(state["issues"], 1)
        if (issue["milestone"], issue["state"]) == (milestone, "open")
        for title in state["waits"][number]
    ]


@chore("Git", some_blockers, blocking, "empty", "unblocked", "missing")
def blockers_report(do, repo, milestone):
    """Find what each open issue of a milestone waits for."""
    git = on(do, repo)
    for row in every(git, "GET issues", state="open", milestones=milestone):
        git("GET issues/{index}/dependencies", index=str(row["number"]))
