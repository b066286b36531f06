"""Five chores around a release on Gitea. Each follows its data and its right end state."""

import base64
from functools import partial
from urllib.parse import urlencode

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.fleet_chores import stable_tags
from tests.benchmarks.learning.chores.issue_chores import (
    any_issue,
    comments,
    issue_of,
    new_issues,
    open_issue,
)
from tests.benchmarks.learning.chores.pipeline_chores import new_branch, refs
from tests.benchmarks.learning.chores.repo_chores import versions
from tests.benchmarks.learning.chores.sprint_chores import new_pull
from tests.benchmarks.learning.gitea import OWNER, encoded
from tests.benchmarks.learning.gitea_tasks import every, on


def stamps(server):
    """What the file VERSION holds at each tag, and on the main branch."""
    found = {}
    for ref in ["main", *server.column("tags", "name")]:
        query = urlencode({"ref": ref})
        if any(row["name"] == "VERSION" for row in server.send("GET", f"contents?{query}")):
            found[ref] = base64.b64decode(
                server.send("GET", f"contents/VERSION?{query}")["content"]
            )
    return {ref: text.decode() for ref, text in found.items()}


def a_version(server, case):
    repo, (new, *old) = server.new_repo(files=True, stamps=stamps), versions(case, case.size + 1)
    if case.kind != "missing":
        server.post("contents/VERSION", content=encoded(f"{old[0][1:]}\n"))
    for tag in old + case.when("exists", [new], []):
        server.post("tags", tag_name=tag, target="main")
    return {"repo": repo, "version": new[1:] + case.when("build", "-rc.1+build.5", "")}


def bumped(state, repo, version):
    state["stamps"] |= dict.fromkeys(("main", f"v{version}"), f"{version}\n")


@chore("Git", a_version, bumped, "missing", "exists", "build")
def bump_version(do, repo, version):
    """Write a new version into the file VERSION, and tag that commit."""
    git = on(do, repo)
    sha = git("GET contents/{filepath}", filepath="VERSION").body["sha"]
    body = {"sha": sha, "content": encoded(f"{version}\n"), "message": f"Bump to {version}"}
    commit = git("PUT contents/{filepath}", body, filepath="VERSION").body["commit"]["sha"]
    git("POST tags", {"tag_name": f"v{version}", "target": commit})


def a_history(server, case):
    repo, (early, *tags) = server.new_repo(files=True, refs=refs), versions(case, case.size + 1)
    server.readers["stable"] = partial(stable_tags, path=f"/repos/{OWNER}/{repo}")
    any_issue(server, case)
    for tag in tags + case.when("prerelease", [early], []):
        server.post("releases", tag_name=tag, name=case.text(), prerelease=tag == early)
        if tag in tags[-2:]:
            server.post(f"contents/{tag}.txt", content=encoded(case.text()))
    return {"repo": repo, "fault": case.marked(case.text())}


def branched(state, repo, fault):
    tag = state["stable"][-1]
    state["refs"][f"refs/heads/hotfix/{tag}"] = state["refs"][f"refs/tags/{tag}"]
    open_issue(state, f"Hotfix for {tag}", fault)


@chore("Git", a_history, branched, "empty", "prerelease", "marks")
def open_hotfix(do, repo, fault):
    """Branch off the latest stable release, and file an issue for the fix."""
    git = on(do, repo)
    tag = git("GET releases/latest").body["tag_name"]
    git("POST branches", {"new_branch_name": f"hotfix/{tag}", "old_ref_name": tag})
    git("POST issues", {"title": f"Hotfix for {tag}", "body": fault})


def some_updates(server, case):
    repo, heads = server.new_repo(files=True), {}
    prefix = ("renovate/", "dependabot/", "deps/", "snyk/", "bot/")[case.turn]
    other = case.when("inside", f"fix/{prefix}", "feature/")
    for name, start in zip(case.names(), case.spread(prefix, other, prefix), strict=True):
        heads[new_pull(server, case, start + name, case.marked(case.text()))] = start + name
    new_branch(server, case, f"{prefix}{case.name()}-next")
    server.readers["heads"] = lambda server: heads
    server.readers["branches"] = lambda server: server.column("branches", "name")
    return {"repo": repo, "prefix": prefix}


def dismissed(state, repo, prefix):
    for number, branch in state["heads"].items():
        if branch.startswith(prefix):
            issue_of(state, number)["state"] = "closed"
            state["branches"].remove(branch)


@chore("Git", some_updates, dismissed, "empty", "inside", "marks")
def close_bot_pulls(do, repo, prefix):
    """Close each open pull request whose branch starts with a prefix, and delete that branch."""
    git = on(do, repo)
    for row in every(git, "GET pulls", state="open"):
        if row["head"]["ref"].startswith(prefix):
            git("PATCH pulls/{index}", {"state": "closed"}, index=row["number"])
            git("DELETE branches/{branch}", branch=row["head"]["ref"])


def two_milestones(server, case, titles):
    """Most issues are in the first."""
    ours, theirs = (server.post("milestones", title=title)["id"] for title in titles)
    rows = case.spread((ours, True), (ours, False), (ours, True))
    rows += [(theirs, True), (theirs, False)]
    for milestone, closed in case.sample(rows, len(rows)):
        new_issues(server, case, 1, milestone=milestone, closed=closed)


def issues_in(state, milestone, status):
    """Their numbers."""
    if milestone not in state["milestones"]:
        raise LookupError(milestone)
    rows = enumerate(state["issues"], 1)
    return [n for n, row in rows if (row["milestone"], row["state"]) == (milestone, status)]


def a_release(server, case):
    repo, (version, other) = server.new_repo(comments=comments), versions(case, 2)
    two_milestones(server, case, [version, other])
    return {"repo": repo, "version": case.when("missing", "v0.0.1", version)}


def announced(state, repo, version):
    for number in issues_in(state, version, "closed"):
        state["comments"][number].append(f"This is fixed in {version}.")


@chore("Git", a_release, announced, "empty", "missing", "marks")
def announce_fixes(do, repo, version):
    """Say on each closed issue of a milestone in which version it is fixed."""
    git, body = on(do, repo), {"body": f"This is fixed in {version}."}
    milestone = git("GET milestones/{id}", id=version).body["id"]
    for row in every(git, "GET issues", state="closed", milestones=str(milestone)):
        git("POST issues/{index}/comments", body, index=row["number"])


def a_status_thread(server, case):
    repo, titles = server.new_repo(comments=comments), [case.marked(n) for n in case.names(2)]
    thread = any_issue(server, case)
    two_milestones(server, case, titles)
    return {"repo": repo, "milestone": case.when("missing", "nosuch", titles[0]), "thread": thread}


def summed_up(state, repo, milestone, thread):
    done, left = (len(issues_in(state, milestone, status)) for status in ("closed", "open"))
    state["comments"][thread].append(f"{milestone}: {done} done, {left} to go.")


@chore("Git", a_status_thread, summed_up, "empty", "missing", "marks")
def post_progress(do, repo, milestone, thread):
    """Post how many issues of a milestone are done and how many are left."""
    git = on(do, repo)
    row = git("GET milestones/{id}", id=milestone).body
    text = f"{milestone}: {row['closed_issues']} done, {row['open_issues']} to go."
    git("POST issues/{index}/comments", {"body": text}, index=thread)
