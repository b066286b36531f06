"""Five chores of an administrator on Gitea. Each follows its data and its right end state."""

from functools import partial

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.fleet_chores import new_teams
from tests.benchmarks.learning.chores.forge import PEOPLE
from tests.benchmarks.learning.chores.issue_chores import new_issues
from tests.benchmarks.learning.chores.pipeline_chores import new_branch, refs
from tests.benchmarks.learning.chores.team_chores import counted
from tests.benchmarks.learning.chores.triage_chores import label_ids
from tests.benchmarks.learning.gitea_tasks import every, on

MEMBER = "/teams/{id}/members/{username}"
MOST_PULLS = 12
"""Pull requests are slow to make."""


def some_labels(server, case):
    repo = server.new_repo()
    ids = label_ids(server, case, [case.marked(name) for name in case.names()])
    for label, is_used in zip(ids, case.spread(False, True), strict=True):
        if is_used:
            closed = case.when("all-closed", True, case.random() < 0.4)
            new_issues(server, case, 1, labels=[label], closed=closed)
    return {"repo": repo}


def tidied(state, repo):
    state["labels"] = {label for issue in state["issues"] for label in issue["labels"]}


@chore("Git", some_labels, tidied, "empty", "all-closed", "marks")
def drop_unused_labels(do, repo):
    """Delete each label that no issue has, open or closed."""
    git = on(do, repo)
    for row in counted(partial(git, "GET labels")):
        if not git("GET issues", query={"state": "all", "labels": row["name"]}).body:
            git("DELETE labels/{id}", id=row["id"])


def a_colleague(server, case):
    org, (colleague, newcomer, other) = server.new_org(), case.sample(PEOPLE, 3)
    teams = new_teams(server, case.names())
    for team, login in zip(teams, case.spread(colleague, other, colleague), strict=True):
        for each in [login, *case.when("exists", [newcomer], [])]:
            server.send("PUT", f"/teams/{team}/members/{each}")
    return {"org": org, "colleague": colleague, "user": case.when("missing", "nosuch", newcomer)}


def mirrored(state, org, colleague, user):
    for members in state["teams"].values():
        if colleague in members:
            members.add(user)


@chore("Git", a_colleague, mirrored, "empty", "exists", "missing")
def mirror_access(do, org, colleague, user):
    """Add a user to each team that a colleague is in."""
    for row in counted(partial(do, "GET /orgs/{org}/teams", path={"org": org})):
        if do(f"GET {MEMBER}", path={"id": row["id"], "username": colleague}).status == 200:
            do(f"PUT {MEMBER}", path={"id": row["id"], "username": user})


def bases(server):
    return {row["number"]: row["base"]["ref"] for row in server.every("pulls")}


def some_pulls(server, case):
    repo = server.new_repo(files=True, bases=bases)
    work, old, new, *heads = case.names(min(case.size, MOST_PULLS) + 3)
    alike = case.when("alike", [f"{old}-lts"], [])
    new_branch(server, case, work)
    for name in (old, new, *alike):
        server.post("branches", new_branch_name=name, old_ref_name="main")
    for head, base in zip(heads, alike + case.spread(old, "main", old), strict=False):
        server.post("branches", new_branch_name=head, old_ref_name=work)
        server.post("pulls", head=head, base=base, title=case.text())
    return {"repo": repo, "old": old, "new": case.when("missing", "nosuch", new)}


def retargeted(state, repo, old, new):
    state["bases"] |= {number: new for number, base in state["bases"].items() if base == old}


@chore("Git", some_pulls, retargeted, "empty", "alike", "missing")
def retarget_pulls(do, repo, old, new):
    """Point each open pull request that targets one branch at another."""
    git = on(do, repo)
    for row in every(git, "GET pulls", state="open"):
        if row["base"]["ref"] == old:
            git("PATCH pulls/{index}", {"base": new}, index=row["number"])


def rules(server):
    rows = server.send("GET", "branch_protections")
    return {r["rule_name"]: (r["enable_status_check"], r["status_check_contexts"]) for r in rows}


def a_series(server, case):
    repo = server.new_repo(files=True, refs=refs, rules=rules)
    series = f"{case.randint(1, 9)}.{case.randint(0, 30)}"
    if case.kind == "exists":
        new_branch(server, case, f"release/{series}")
    checks = [case.marked(name) for name in case.names()]
    checks += case.when("twice", checks[:1], [])
    return {"repo": repo, "series": series, "checks": checks, "backports": case.turn % 2 == 0}


def branched(state, repo, series, checks, backports):
    state["refs"].setdefault(f"refs/heads/release/{series}", state["refs"]["refs/heads/main"])
    state["rules"][f"release/{series}"] = (True, checks)
    if backports:
        state["labels"].add(f"backport-{series}")


@chore("Git", a_series, branched, "exists", "twice", "marks")
def open_series(do, repo, series, checks, backports):
    """Make a release branch, require checks on it, and add a label for backports if asked."""
    git, name = on(do, repo), f"release/{series}"
    git("POST branches", {"new_branch_name": name, "old_ref_name": "main"})
    rule = {"rule_name": name, "enable_status_check": True, "status_check_contexts": checks}
    git("POST branch_protections", rule)
    if backports:
        git("POST labels", {"name": f"backport-{series}", "color": "#fbca04"})


def some_variables(server, case):
    repo, (old, new, other) = server.new_repo(), (f"{n}.example.test" for n in case.names(3))
    for name, host in zip(case.names(), case.spread(old, other, old), strict=True):
        value = case.choice((host, f"https://{host}/{case.marked(case.name())}"))
        value += case.when("twice", f",{host}", "")
        server.post(f"actions/variables/{name.upper()}", value=value)
    return {"repo": repo, "old": old, "new": new}


def moved(state, repo, old, new):
    state["variables"] = {name: v.replace(old, new) for name, v in state["variables"].items()}


@chore("Git", some_variables, moved, "empty", "twice", "marks")
def move_registry(do, repo, old, new):
    """Put a registry's new host in the place of the old one, in each CI variable that has it."""
    git = on(do, repo)
    for row in counted(partial(git, "GET actions/variables")):
        if old in row["data"]:
            body = {"name": row["name"], "value": row["data"].replace(old, new)}
            git("PUT actions/variables/{variablename}", body, variablename=row["name"])
