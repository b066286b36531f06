"""Five chores of a sprint on Gitea. Each follows its data and its right end state."""

from datetime import timedelta

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.firm import any_day
from tests.benchmarks.learning.chores.forge import PEOPLE
from tests.benchmarks.learning.chores.issue_chores import comments, issue_of, new_issues
from tests.benchmarks.learning.chores.pipeline_chores import new_branch, refs
from tests.benchmarks.learning.chores.repo_chores import versions
from tests.benchmarks.learning.gitea_tasks import every, new_labels, on

STARTED = "in progress"


def colleagues(server, case, count):
    logins = case.sample(PEOPLE, count)
    for login in logins:
        server.send("PUT", f"collaborators/{login}", {"permission": "write"})
    return logins


def new_pull(server, case, branch, title):
    """Its number."""
    new_branch(server, case, branch)
    return server.post("pulls", head=branch, base="main", title=title)["number"]


def deadlines(server):
    rows = server.every("issues?state=all")
    return {row["number"]: row["due_date"][:10] for row in rows if row["due_date"]}


def some_deadlines(server, case):
    repo, today = server.new_repo(comments=comments, deadlines=deadlines), any_day(case)
    people = colleagues(server, case, 4)
    rows = [(sign, [case.choice(people)]) for sign in case.spread(-1, 1, -1, None)]
    rows += {"today": [(0, people[:1])], "unassigned": [(-1, [])]}.get(case.kind, [])
    for sign, logins in rows:
        day = today + timedelta((sign or 0) * case.randint(1, 40))
        due = {} if sign is None else {"due_date": f"{day}T12:00:00Z"}
        new_issues(server, case, 1, assignees=logins, **due)
    new_issues(server, case, 1, assignees=people[:1], due_date="2025-06-02T12:00:00Z", closed=True)
    return {"repo": repo, "today": today.isoformat()}


def nudged(state, repo, today):
    for number, day in state["deadlines"].items():
        if day < today and (issue := issue_of(state, number))["state"] == "open":
            for login in issue["assignees"]:
                state["comments"][number].append(f"@{login} this is overdue. Any news?")


@chore("Git", some_deadlines, nudged, "empty", "today", "unassigned")
def nudge_overdue(do, repo, today):
    """Remind the assignee of each open issue that was due before today."""
    git = on(do, repo)
    for row in every(git, "GET issues", state="open"):
        if row["assignee"] and row["due_date"] and row["due_date"][:10] < today:
            body = {"body": f"@{row['assignee']['login']} this is overdue. Any news?"}
            git("POST issues/{index}/comments", body, index=row["number"])


def milestone_ends(server):
    return {row["title"]: (row["due_on"] or "")[:10] for row in server.every("milestones")}


def a_backlog(server, case):
    repo = server.new_repo(ends=milestone_ends)
    issues = case.sample(new_issues(server, case, case.size + 3), case.size)
    title, issues = case.marked(f"Sprint {case.name()}"), issues + case.when("missing", [999], [])
    return {"repo": repo, "title": title, "ends": any_day(case).isoformat(), "issues": issues}


def planned(state, repo, title, ends, issues):
    state["milestones"][title], state["ends"][title] = "open", ends
    for number in issues:
        issue_of(state, number)["milestone"] = title


@chore("Git", a_backlog, planned, "empty", "missing", "marks")
def plan_sprint(do, repo, title, ends, issues):
    """Make a milestone with a last day, and put the chosen issues in it."""
    git = on(do, repo)
    milestone = git("POST milestones", {"title": title, "due_on": f"{ends}T12:00:00Z"}).body["id"]
    for number in issues:
        git("PATCH issues/{index}", {"milestone": milestone}, index=number)


def an_open_issue(server, case):
    repo = server.new_repo(files=True, refs=refs)
    names = [*case.names(3), case.when("no-label", "doing", STARTED)]
    labels = new_labels(server, case, case.sample(names, len(names)))
    worn = [row["id"] for row in labels if row["name"] == names[0]][: case.turn % 2]
    number = case.choice(new_issues(server, case, case.size + 4, labels=worn))
    if case.kind == "exists":
        server.post("branches", new_branch_name=f"issue-{number}")
    (user,) = colleagues(server, case, 1)
    return {"repo": repo, "number": case.when("missing", 999, number), "user": user}


def taken(state, repo, number, user):
    if STARTED not in state["labels"]:
        raise LookupError(STARTED)
    issue_of(state, number)["assignees"].add(user)
    issue_of(state, number)["labels"].add(STARTED)
    state["refs"][f"refs/heads/issue-{number}"] = state["refs"]["refs/heads/main"]


@chore("Git", an_open_issue, taken, "exists", "missing", "no-label")
def start_work(do, repo, number, user):
    """Assign an issue, label it as in progress, and make its branch."""
    git = on(do, repo)
    label = {row["name"]: row["id"] for row in every(git, "GET labels")}[STARTED]
    git("PATCH issues/{index}", {"assignees": [user]}, index=number)
    git("POST issues/{index}/labels", {"labels": [label]}, index=number)
    git("POST branches", {"new_branch_name": f"issue-{number}", "old_ref_name": "main"})


def reviewers(server):
    rows = server.every("pulls?state=all")
    return {r["number"]: {user["login"] for user in r["requested_reviewers"] or []} for r in rows}


def some_unreviewed(server, case):
    repo = server.new_repo(files=True, reviewers=reviewers)
    reviewer, other = colleagues(server, case, 2)
    for name, kind in zip(
        case.names(), case.spread("ready", "draft", "ready", "asked"), strict=True
    ):
        title = "WIP: " * (kind == "draft") + case.marked(case.text())
        number = new_pull(server, case, name, title)
        if kind == "asked":
            server.post(f"pulls/{number}/requested_reviewers", reviewers=[other])
    return {"repo": repo, "reviewer": case.when("missing", "nosuch", reviewer)}


def asked(state, repo, reviewer):
    for number, logins in state["reviewers"].items():
        if not logins and not issue_of(state, number)["title"].startswith("WIP:"):
            logins.add(reviewer)


@chore("Git", some_unreviewed, asked, "empty", "missing", "marks")
def request_reviews(do, repo, reviewer):
    """Ask for a review of each open pull request that is no draft and has no reviewer."""
    git, body = on(do, repo), {"reviewers": [reviewer]}
    for row in every(git, "GET pulls", state="open"):
        if not row["draft"] and not row["requested_reviewers"]:
            git("POST pulls/{index}/requested_reviewers", body, index=row["number"])


def some_drafts(server, case):
    repo, tags = server.new_repo(files=True), versions(case, case.size)
    tag = case.choice(tags)
    for each, is_draft in zip(tags, case.spread(True, False), strict=True):
        is_draft = case.kind != "published" if each == tag else is_draft
        server.post("releases", tag_name=each, name=case.text(), body=case.text(), draft=is_draft)
    notes = {} if case.turn % 2 else {"notes": case.marked(case.text())}
    return {"repo": repo, "tag": case.when("missing", "v0.0.1", tag)} | notes


def published(state, repo, tag, notes=None):
    release = state["releases"][tag]
    release |= {"draft": False, "body": notes or release["body"]}


@chore("Git", some_drafts, published, "missing", "published", "marks")
def publish_draft(do, repo, tag, notes=None):
    """Publish the draft release of a tag, with new notes if there are any."""
    git = on(do, repo)
    (release,) = (row for row in every(git, "GET releases") if row["tag_name"] == tag)
    if notes:
        git("PATCH releases/{id}", {"body": notes}, id=release["id"])
    git("PATCH releases/{id}", {"draft": False}, id=release["id"])
