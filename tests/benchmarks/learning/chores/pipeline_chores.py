"""Four chores of a build pipeline on Gitea. Each follows its data and its right end state."""

import time
from functools import partial

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.issue_chores import any_issue, comments, issue_of, new_issues
from tests.benchmarks.learning.chores.repo_chores import versions
from tests.benchmarks.learning.gitea import encoded
from tests.benchmarks.learning.gitea_tasks import every, on

NOT_GREEN = "Not merged: the checks are not green."


def new_branch(server, case, name):
    """The hash of its one new commit."""
    file = {"content": encoded(case.text()), "new_branch": name}
    return server.post(f"contents/{case.name()}.txt", **file)["commit"]["sha"]


def refs(server):
    return {row["ref"]: row["object"]["sha"] for row in server.send("GET", "git/refs")}


def checks_of(server, sha):
    """The newest state and description of each check."""
    rows = sorted(server.every(f"statuses/{sha}"), key=lambda row: row["id"])
    return {row["context"]: (row["status"], row["description"]) for row in rows}


def some_results(server, case):
    repo, branch = server.new_repo(files=True), case.when("slash", "fix/", "") + case.name()
    server.readers["checks"] = partial(checks_of, sha=new_branch(server, case, branch))
    results = [
        {"job": name, "outcome": outcome, "summary": case.marked(case.text())}
        for name, outcome in zip(case.names(), case.spread("success", "failure"), strict=True)
    ]
    return {"repo": repo, "branch": case.when("missing", "nosuch", branch), "results": results}


def reported(state, repo, branch, results):
    state["checks"] |= {f"ci/{row['job']}": (row["outcome"], row["summary"]) for row in results}


@chore("Git", some_results, reported, "slash", "missing", "marks")
def report_checks(do, repo, branch, results):
    """Post the result of each job on the head of a branch."""
    git = on(do, repo)
    sha = git("GET branches/{branch}", branch=branch).body["commit"]["id"]
    for row in results:
        body = {"context": f"ci/{row['job']}", "state": row["outcome"]}
        git("POST statuses/{sha}", body | {"description": row["summary"]}, sha=sha)


def a_pull_request(server, case):
    repo, branch = server.new_repo(files=True, comments=comments), case.name()
    any_issue(server, case)
    sha = new_branch(server, case, branch)
    number = server.post("pulls", head=branch, base="main", title=case.text())["number"]
    states = ["success"] * case.size
    if case.kind == "pending" or (states and case.turn % 2):
        states[case.randrange(case.size)] = case.when("pending", "pending", "failure")
    for name, state in zip(case.names(), states, strict=True):
        server.post(f"statuses/{sha}", context=name, state=state)
    while not server.send("GET", f"pulls/{number}")["mergeable"]:
        time.sleep(0.1)
    if case.kind == "draft":
        server.send("PATCH", f"pulls/{number}", {"title": f"WIP: {case.text()}"})
    server.readers["checks"] = partial(checks_of, sha=sha)
    server.readers["merged"] = lambda server: server.send("GET", f"pulls/{number}")["merged"]
    return {"repo": repo, "number": number}


def merged_if_green(state, repo, number):
    if {outcome for outcome, _ in state["checks"].values()} == {"success"}:
        state["merged"], issue_of(state, number)["state"] = True, "closed"
    else:
        state["comments"][number].append(NOT_GREEN)


@chore("Git", a_pull_request, merged_if_green, "draft", "pending", "empty")
def merge_if_green(do, repo, number):
    """Merge a pull request whose checks passed, or else say why not."""
    git = on(do, repo)
    sha = git("GET pulls/{index}", index=number).body["head"]["sha"]
    if git("GET commits/{ref}/status", ref=sha).body["state"] == "success":
        git("POST pulls/{index}/merge", {"Do": "squash", "head_commit_id": sha}, index=number)
    else:
        git("POST issues/{index}/comments", {"body": NOT_GREEN}, index=number)


def some_tags(server, case):
    repo, (branch, tag) = server.new_repo(files=True, refs=refs), case.names(2)
    new_branch(server, case, branch)
    tag = case.when("slash", "deploy/", "") + tag
    is_there = case.turn % 2 or case.kind not in ("recorded", "new")
    for name in versions(case, case.size) + ([tag] if is_there else []):
        server.post("tags", tag_name=name, target="main")
    if case.kind == "released":
        server.post("releases", tag_name=tag, name=case.text())
    return {"repo": repo, "tag": tag, "branch": case.when("missing", "nosuch", branch)}


def tag_moved(state, repo, tag, branch):
    state["refs"][f"refs/tags/{tag}"] = state["refs"][f"refs/heads/{branch}"]


@chore("Git", some_tags, tag_moved, "released", "missing", "slash")
def move_tag(do, repo, tag, branch):
    """Point a rolling tag at the head of a branch."""
    git, body = on(do, repo), {"tag_name": tag, "target": branch}
    if git("POST tags", body).status == 409:
        git("DELETE tags/{tag}", tag=tag)
        git("POST tags", body)


def some_finished_work(server, case):
    repo, (version, other) = server.new_repo(files=True), versions(case, 2)
    ours, theirs = (server.post("milestones", title=title)["id"] for title in (version, other))
    rows = [(ours, True)] * case.size + [(ours, False), (theirs, True)]
    for milestone, closed in case.sample(rows, len(rows)):
        new_issues(server, case, 1, milestone=milestone, closed=closed)
    return {"repo": repo, "version": case.when("missing", "v0.0.1", version)}


def drafted(state, repo, version):
    if version not in state["milestones"]:
        raise LookupError(version)
    lines = [
        f"- {row['title']} (#{number})"
        for number, row in enumerate(state["issues"], 1)
        if (row["milestone"], row["state"]) == (version, "closed")
    ]
    release = {"name": version, "body": "\n".join(reversed(lines))}
    state["releases"][version] = release | {"draft": True, "prerelease": False}


@chore("Git", some_finished_work, drafted, "empty", "missing", "marks")
def draft_changelog(do, repo, version):
    """Write a line for each closed issue of a milestone into a draft release."""
    git = on(do, repo)
    milestone = git("GET milestones/{id}", id=version).body["id"]
    rows = every(git, "GET issues", state="closed", milestones=str(milestone))
    notes = "\n".join(f"- {row['title']} (#{row['number']})" for row in rows)
    git("POST releases", {"tag_name": version, "name": version, "body": notes, "draft": True})
