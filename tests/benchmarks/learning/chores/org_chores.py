"""Four chores across a Gitea organisation. Each follows its data and its right end state."""

import base64
from functools import partial

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.forge import PEOPLE
from tests.benchmarks.learning.gitea_tasks import every


def repos_of(do, org):
    """Each repository, with the path arguments that name it."""
    rows = every(partial(do, path={"org": org}), "GET /orgs/{org}/repos")
    return [(row, {"owner": org, "repo": row["name"]}) for row in rows]


def a_newcomer(server, case):
    org, names, user = server.new_org(), case.names(), case.choice(PEOPLE)
    options = {"permission": "read", "units": ["repo.code"]}
    ids = {name: server.post(f"/orgs/{org}/teams", name=name, **options)["id"] for name in names}
    teams = case.sample(names, case.size // 2 + 1)
    if case.kind == "exists":
        server.send("PUT", f"/teams/{ids[teams[0]]}/members/{user}")
    teams += {"missing": ["nosuch"], "twice": teams[:1]}.get(case.kind, [])
    return {"org": org, "user": user, "teams": teams}


def onboarded(state, org, user, teams):
    for name in teams:
        state["teams"][name].add(user)


@chore("Git", a_newcomer, onboarded, "exists", "missing", "twice")
def onboard(do, org, user, teams):
    """Add a newcomer to teams, by their names."""
    rows = every(partial(do, path={"org": org}), "GET /orgs/{org}/teams")
    ids = {row["name"]: row["id"] for row in rows}
    for name in teams:
        do("PUT /teams/{id}/members/{username}", path={"id": ids[name], "username": user})


def some_unprotected(server, case):
    org = server.new_org()
    for name, is_protected in zip(case.names(), case.spread(False, True), strict=True):
        branch = case.choice(("main", "master", "trunk"))
        path = server.new_org_repo(name, default_branch=branch)
        if is_protected:
            rule = case.when("other-rule", "release/*", branch)
            server.post(f"{path}/branch_protections", rule_name=rule, required_approvals=1)
    approvals = case.when("zero", 0, case.turn % 3 + 1)
    return {"org": org, "approvals": approvals}


def protected(state, org, approvals):
    for repo in state["repos"].values():
        repo["rules"].setdefault(repo["branch"], approvals)


@chore("Git", some_unprotected, protected, "empty", "other-rule", "zero")
def protect_repos(do, org, approvals):
    """Protect each default branch that has no rule."""
    for repo, path in repos_of(do, org):
        rules = do("GET /repos/{owner}/{repo}/branch_protections", path=path).body
        if all(rule["rule_name"] != repo["default_branch"] for rule in rules):
            body = {"rule_name": repo["default_branch"], "required_approvals": approvals}
            do("POST /repos/{owner}/{repo}/branch_protections", path=path, body=body)


def some_archived(server, case):
    org, topic = server.new_org(), case.name()
    for name, is_archived in zip(case.names(), case.spread(False, True, False), strict=True):
        path = server.new_org_repo(name)
        if case.random() < 0.5:
            server.send("PUT", f"{path}/topics/{case.when('exists', topic, case.name())}")
        if is_archived:
            server.send("PATCH", path, {"archived": True})
    return {"org": org, "topic": case.marked(topic)}


def tagged(state, org, topic):
    for repo in state["repos"].values():
        if not repo["archived"]:
            repo["topics"].add(topic)


@chore("Git", some_archived, tagged, "empty", "exists", "marks")
def tag_repos(do, org, topic):
    """Add a topic to each repository that is not archived."""
    for repo, path in repos_of(do, org):
        if not repo["archived"]:
            do("PUT /repos/{owner}/{repo}/topics/{topic}", path=path | {"topic": topic})


def public_key(case):
    blob = b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + case.randbytes(32)
    return f"ssh-ed25519 {base64.b64encode(blob).decode()}"


def some_keys(server, case):
    org, title = server.new_org(), case.marked(case.name())
    other = case.when("alike", f"{title}-new", case.name())
    keys = {name: public_key(case) for name in (title, other)}
    held = case.spread([title], [other, title], [other], [], [title, other])
    for name, titles in zip(case.names(), held, strict=True):
        path = server.new_org_repo(name)
        for each in titles:
            server.post(f"{path}/keys", title=each, key=keys[each], read_only=True)
    return {"org": org, "title": title}


def revoked(state, org, title):
    for repo in state["repos"].values():
        repo["keys"].discard(title)


@chore("Git", some_keys, revoked, "empty", "alike", "marks")
def revoke_key(do, org, title):
    """Take a deploy key out of every repository."""
    for _, path in repos_of(do, org):
        for key in every(partial(do, path=path), "GET /repos/{owner}/{repo}/keys"):
            if key["title"] == title:
                do("DELETE /repos/{owner}/{repo}/keys/{id}", path=path | {"id": key["id"]})
