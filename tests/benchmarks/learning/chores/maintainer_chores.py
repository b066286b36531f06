"""Five chores of a maintainer on Gitea. Each follows its data and its right end state."""

import base64
from datetime import date, timedelta
from functools import partial

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.firm import any_day
from tests.benchmarks.learning.chores.forge import PEOPLE
from tests.benchmarks.learning.chores.issue_chores import new_issues, open_issue
from tests.benchmarks.learning.chores.pipeline_chores import new_branch, refs
from tests.benchmarks.learning.chores.repo_chores import versions
from tests.benchmarks.learning.chores.team_chores import counted
from tests.benchmarks.learning.chores.triage_chores import invite
from tests.benchmarks.learning.gitea import encoded
from tests.benchmarks.learning.gitea_tasks import on


def decoded(text):
    return base64.b64decode(text).decode()


def proposals(server):
    """The base, reviewers and changed files of each pull request, by its branch."""
    found = {}
    for row in server.every("pulls"):
        ref, logins = row["head"]["sha"], [u["login"] for u in row["requested_reviewers"] or []]
        paths = [each["filename"] for each in server.send("GET", f"pulls/{row['number']}/files")]
        files = {
            p: decoded(server.send("GET", f"contents/{p}?ref={ref}")["content"]) for p in paths
        }
        found[row["head"]["ref"]] = (row["base"]["ref"], logins, files)
    return found


def a_change(server, case):
    repo, path = server.new_repo(files=True, proposals=proposals), f"conf/{case.name()}.ini"
    branch, (login,) = f"change/{case.name()}", invite(server, case.sample(PEOPLE, 1))
    server.post(f"contents/{path}", content=encoded(case.text()))
    new_issues(server, case, case.randint(0, 4))
    if case.kind == "exists":
        new_branch(server, case, branch)
    return {
        "repo": repo,
        "branch": branch,
        "path": path,
        "text": f"name = {case.marked(case.text())}\n",
        "title": case.marked(case.text()),
        "reviewer": case.when("missing", "nosuch", "" if case.turn % 2 else login),
    }


def proposed(state, repo, branch, path, text, title, reviewer):
    open_issue(state, title, "")
    state["proposals"][branch] = ("main", [reviewer] if reviewer else [], {path: text})


@chore("Git", a_change, proposed, "exists", "missing", "marks")
def propose_change(do, repo, branch, path, text, title, reviewer):
    """Rewrite a file on a new branch, open a pull request, and ask a reviewer if one is named."""
    git = on(do, repo)
    git("POST branches", {"new_branch_name": branch, "old_ref_name": "main"})
    sha = git("GET contents/{filepath}", filepath=path).body["sha"]
    body = {"sha": sha, "branch": branch, "content": encoded(text), "message": title}
    git("PUT contents/{filepath}", body, filepath=path)
    number = git("POST pulls", {"head": branch, "base": "main", "title": title}).body["number"]
    if reviewer:
        git("POST pulls/{index}/requested_reviewers", {"reviewers": [reviewer]}, index=number)


def wiki(server):
    pages = (server.send("GET", f"wiki/page/{r['sub_url']}") for r in server.every("wiki/pages"))
    return {page["title"]: decoded(page["content_base64"]) for page in pages}


def a_runbook(server, case):
    repo, title = server.new_repo(wiki=wiki), case.name()
    title += case.when("spaces", " on call", "")
    is_there = case.turn % 2 or case.kind == "spaces"
    for name in ["Home", *[title] * is_there, *case.when("alike", [f"{title}old"], [])]:
        server.post("wiki/new", title=name, content_base64=encoded(case.text()))
    return {
        "repo": repo,
        "title": title,
        "text": f"# {case.text()}\n\n{case.marked(case.text())}\n",
    }


def documented(state, repo, title, text):
    state["wiki"][title] = text


@chore("Git", a_runbook, documented, "spaces", "alike", "marks")
def publish_page(do, repo, title, text):
    """Write a wiki page, whether or not it exists."""
    git, body = on(do, repo), {"title": title, "content_base64": encoded(text)}
    if git("GET wiki/page/{pageName}", pageName=title).status == 404:
        git("POST wiki/new", body)
    else:
        git("PATCH wiki/page/{pageName}", body, pageName=title)


def due_days(server):
    rows = server.every("milestones?state=all")
    return {r["title"]: r["due_on"] and date.fromisoformat(r["due_on"][:10]) for r in rows}


def a_roadmap(server, case):
    repo, kinds = server.new_repo(due=due_days), case.spread("open", "undated", "open", "closed")
    for name, kind in zip(case.names(), kinds, strict=True):
        day = case.when("new-year", date(2026, 12, 30), any_day(case))
        fields = {} if kind == "undated" else {"due_on": f"{day}T23:59:59Z"}
        state = "closed" if kind == "closed" else "open"
        server.post("milestones", title=case.marked(name), state=state, **fields)
    return {"repo": repo, "days": case.randint(3, 28)}


def postponed(state, repo, days):
    for title, day in state["due"].items():
        if day and state["milestones"][title] == "open":
            state["due"][title] += timedelta(days)


@chore("Git", a_roadmap, postponed, "empty", "new-year", "marks")
def postpone_roadmap(do, repo, days):
    """Move the due date of each open milestone that has one by some days."""
    git = on(do, repo)
    for row in counted(partial(git, "GET milestones")):
        if row["state"] == "open" and (due := row["due_on"]):
            day = date.fromisoformat(due[:10]) + timedelta(days)
            git("PATCH milestones/{id}", {"due_on": f"{day}{due[10:]}"}, id=str(row["id"]))


def access(server):
    logins = server.column("collaborators", "login")
    return {n: server.send("GET", f"collaborators/{n}/permission")["permission"] for n in logins}


def some_admins(server, case):
    repo, logins = server.new_repo(access=access), case.sample(PEOPLE, min(case.size, len(PEOPLE)))
    levels = ("admin", "admin", "read", "admin", "write", "admin", "read", "write")
    for login, level in zip(logins, levels, strict=False):
        server.send("PUT", f"collaborators/{login}", {"permission": level})
    allowed = logins[:1] + logins[3 : 3 + case.turn % 2] + case.when("stranger", ["nosuch"], [])
    return {"repo": repo, "allowed": case.when("none-allowed", [], allowed)}


def demoted(state, repo, allowed):
    for login, level in state["access"].items():
        if level == "admin" and login not in allowed:
            state["access"][login] = "write"


@chore("Git", some_admins, demoted, "empty", "stranger", "none-allowed")
def demote_admins(do, repo, allowed):
    """Lower to write access each collaborator who is an admin, and is not allowed to be."""
    git = on(do, repo)
    for row in counted(partial(git, "GET collaborators")):
        who = {"collaborator": row["login"]}
        level = git("GET collaborators/{collaborator}/permission", **who).body["permission"]
        if level == "admin" and row["login"] not in allowed:
            git("PUT collaborators/{collaborator}", {"permission": "write"}, **who)


def a_candidate(server, case):
    repo, (version, other) = server.new_repo(files=True, refs=refs), versions(case, 2)
    candidate = f"{version}-rc{case.randint(1, 6)}"
    for tag in [other, candidate, *case.when("exists", [version], [])]:
        notes = case.marked(case.text())
        server.post("releases", tag_name=tag, name=tag, body=notes, prerelease=tag == candidate)
        server.post(f"contents/{case.name()}.txt", content=encoded(case.text()))
    candidate = case.when("missing", f"{version}-rc9", candidate)
    return {"repo": repo, "candidate": candidate, "version": version}


def promoted(state, repo, candidate, version):
    stable = {"name": version, "prerelease": False}
    state["releases"][version] = state["releases"][candidate] | stable
    state["refs"][f"refs/tags/{version}"] = state["refs"][f"refs/tags/{candidate}"]


@chore("Git", a_candidate, promoted, "missing", "exists", "marks")
def promote_candidate(do, repo, candidate, version):
    """Publish a stable release with the commit and the notes of a release candidate."""
    git = on(do, repo)
    notes = git("GET releases/tags/{tag}", tag=candidate).body["body"]
    commit = git("GET tags/{tag}", tag=candidate).body["commit"]["sha"]
    body = {"tag_name": version, "name": version, "body": notes, "target_commitish": commit}
    git("POST releases", body)
