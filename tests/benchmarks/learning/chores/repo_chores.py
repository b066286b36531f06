"""Seven chores in a Gitea repository. Each follows its data and its right end state."""

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.forge import PEOPLE
from tests.benchmarks.learning.gitea_tasks import every, new_labels, on


def versions(case, count):
    return [f"v{n // 100}.{n // 10 % 10}.{n % 10}" for n in case.sample(range(100, 999), count)]


def a_milestone_to_ship(server, case):
    repo, titles = server.new_repo(files=True), versions(case, case.size)
    for title in titles:
        server.post("milestones", title=title, description=case.marked(case.text()))
    version = case.choice(titles)
    if case.kind == "exists":
        server.post("releases", tag_name=version, name="early")
    return {
        "repo": repo,
        "version": case.when("missing", "v0.0.1", version),
        "notes": case.marked(case.text()),
    }


def shipped(state, repo, version, notes):
    if version not in state["milestones"]:
        raise LookupError(version)
    state["milestones"][version] = "closed"
    release = {"name": f"Release {version}", "body": notes, "draft": False, "prerelease": False}
    state["releases"][version] = release


@chore("Git", a_milestone_to_ship, shipped, "missing", "exists", "marks")
def cut_release(do, repo, version, notes):
    """Publish a release for a milestone, and close the milestone."""
    git = on(do, repo)
    (milestone,) = (row for row in every(git, "GET milestones") if row["title"] == version)
    git("POST releases", {"tag_name": version, "name": f"Release {version}", "body": notes})
    git("PATCH milestones/{id}", {"state": "closed"}, id=str(milestone["id"]))


def two_labels_for_one_thing(server, case):
    repo = server.new_repo()
    labels = new_labels(server, case, [case.marked(name) for name in case.names(4)])
    old, new, other, _ = case.sample(labels, 4)
    for worn in case.spread([old], [old, other], [other], [old, new], [old]):
        ids = [label["id"] for label in worn]
        server.post("issues", title=case.text(), labels=ids, closed=case.random() < 0.3)
    return {"repo": repo, "old": old["name"], "new": case.when("missing", "nosuch", new["name"])}


def relabelled(state, repo, old, new):
    if new not in state["labels"]:
        raise LookupError(new)
    state["labels"].remove(old)
    for issue in state["issues"]:
        if old in issue["labels"]:
            issue["labels"] = issue["labels"] - {old} | {new}


@chore("Git", two_labels_for_one_thing, relabelled, "empty", "missing", "marks")
def replace_label(do, repo, old, new):
    """Give each issue that has one label another, and delete the first."""
    git = on(do, repo)
    ids = {row["name"]: row["id"] for row in every(git, "GET labels")}
    for issue in every(git, "GET issues", state="all", labels=old):
        git("POST issues/{index}/labels", {"labels": [ids[new]]}, index=issue["number"])
    git("DELETE labels/{id}", id=ids[old])


def a_leaver(server, case):
    repo, (leaver, heir, other) = server.new_repo(), case.sample(PEOPLE, 3)
    for name in (leaver, heir, other):
        server.send("PUT", f"collaborators/{name}", {"permission": "write"})
    for names in case.spread([leaver], [other], [leaver], [leaver], [], [leaver]):
        server.post("issues", title=case.text(), assignees=names)
    server.post("issues", title=case.text(), assignees=[leaver], closed=True)
    if case.kind == "shared":
        server.post("issues", title=case.text(), assignees=[leaver, other])
    return {"repo": repo, "leaver": leaver, "heir": case.when("missing", "nosuch", heir)}


def handed_over(state, repo, leaver, heir):
    for issue in state["issues"]:
        if issue["state"] == "open" and leaver in issue["assignees"]:
            issue["assignees"] = issue["assignees"] - {leaver} | {heir}


@chore("Git", a_leaver, handed_over, "empty", "missing", "shared")
def hand_over(do, repo, leaver, heir):
    """Put a colleague in the place of a leaver on each open issue."""
    git = on(do, repo)
    for issue in every(git, "GET issues", state="open", assigned_by=leaver):
        others = [user["login"] for user in issue["assignees"] if user["login"] != leaver]
        git("PATCH issues/{index}", {"assignees": [*others, heir]}, index=issue["number"])


def some_variables(server, case):
    repo, wanted = server.new_repo(), {}
    server.post(f"actions/variables/{case.name().upper()}_KEPT", value=case.name())
    for name, is_there in zip(case.names(), case.spread(True, False), strict=True):
        if is_there:
            server.post(f"actions/variables/{name.upper()}", value=case.name())
        wanted[name.upper()] = case.marked(case.name())
    rows = [{"name": name, "value": value} for name, value in wanted.items()]
    if case.kind == "twice":
        rows += [row | {"value": case.name()} for row in rows]
    return {"repo": repo, "variables": rows}


def variables_set(state, repo, variables):
    state["variables"] |= {row["name"]: row["value"] for row in variables}


@chore("Git", some_variables, variables_set, "empty", "twice", "marks")
def set_variables(do, repo, variables):
    """Create or update CI variables."""
    git = on(do, repo)
    for row in variables:
        old = git("GET actions/variables/{variablename}", variablename=row["name"])
        command = f"{'POST' if old.status == 404 else 'PUT'} actions/variables/{{variablename}}"
        git(command, {"value": row["value"]}, variablename=row["name"])


def some_releases(server, case):
    repo = server.new_repo(files=True)
    for tag, is_early in zip(versions(case, case.size), case.spread(True, False), strict=True):
        server.post("releases", tag_name=tag, name=case.marked(case.text()), prerelease=is_early)
    if case.kind == "draft":
        server.post("releases", tag_name="v0.0.1", name=case.text(), draft=True)
    return {"repo": repo}


def pruned(state, repo):
    state["releases"] = {t: row for t, row in state["releases"].items() if not row["prerelease"]}


@chore("Git", some_releases, pruned, "empty", "draft", "marks")
def prune_prereleases(do, repo):
    git = on(do, repo)
    for release in every(git, "GET releases"):
        if release["prerelease"]:
            git("DELETE releases/{id}", id=release["id"])


def some_progress(server, case):
    repo = server.new_repo()
    counts = case.spread((0, 1), (1, 1), (0, 2), (2, 0), (0, 0))
    counts += case.when("busy", [(12, 9), (0, 11)], [])
    for title, (left, done) in zip(versions(case, len(counts)), counts, strict=True):
        milestone = server.post("milestones", title=case.marked(title))["id"]
        for closed in [False] * left + [True] * done:
            server.post("issues", title=case.text(), milestone=milestone, closed=closed)
    return {"repo": repo}


def finished_closed(state, repo):
    for title in state["milestones"]:
        if {row["state"] for row in state["issues"] if row["milestone"] == title} == {"closed"}:
            state["milestones"][title] = "closed"


@chore("Git", some_progress, finished_closed, "empty", "busy", "marks")
def close_finished(do, repo):
    """Close each milestone that has issues, and none open."""
    git = on(do, repo)
    for row in every(git, "GET milestones", state="open"):
        if row["closed_issues"] and not row["open_issues"]:
            git("PATCH milestones/{id}", {"state": "closed"}, id=str(row["id"]))


def some_findings(server, case):
    repo = server.new_repo()
    rows = [{"title": case.marked(f"{case.text()} {n}"), "body": case.text()} for n in case.names()]
    server.post("issues", title=case.text())
    for row, is_filed in zip(rows, case.spread(True, False), strict=True):
        if is_filed:
            server.post("issues", title=row["title"], body=case.text(), closed=case.random() < 0.3)
    return {"repo": repo, "findings": rows * case.when("twice", 2, 1)}


def filed(state, repo, findings):
    fresh = {"state": "open", "labels": set(), "assignees": set(), "milestone": None}
    for row in findings:
        if all(issue["title"] != row["title"] for issue in state["issues"]):
            state["issues"].append(row | fresh)


@chore("Git", some_findings, filed, "empty", "twice", "marks")
def import_issues(do, repo, findings):
    """File a scanner's findings, except those whose title is there."""
    git = on(do, repo)
    titles = {row["title"] for row in every(git, "GET issues", state="all")}
    for row in findings:
        if row["title"] not in titles:
            titles.add(git("POST issues", row).body["title"])
