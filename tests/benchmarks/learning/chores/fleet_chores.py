"""Five chores on an organisation's repositories. Each follows its data and its right end state."""

import base64

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.forge import PEOPLE
from tests.benchmarks.learning.chores.org_chores import repos_of
from tests.benchmarks.learning.chores.repo_chores import versions
from tests.benchmarks.learning.gitea import encoded

REPO = "/repos/{owner}/{repo}"


def per_repo(read):
    """A reader of the organisation, from `read(server, path)` of one repository."""

    def reader(server):
        rows = server.every(f"/orgs/{server.org}/repos")
        return {row["name"]: read(server, f"/repos/{row['full_name']}") for row in rows}

    return reader


def files(server, path):
    """The text of each file but the README."""
    rows = server.send("GET", f"{path}/git/trees/main?recursive=true")["tree"]
    return {
        row["path"]: base64.b64decode(blob["content"] or "").decode()
        for row in rows
        if row["type"] == "blob" and row["path"] != "README.md"
        for blob in [server.send("GET", f"{path}/git/blobs/{row['sha']}")]
    }


def grants(server):
    """The repositories of each team but the owners."""
    teams = (row for row in server.every(f"/orgs/{server.org}/teams") if row["name"] != "Owners")
    return {row["name"]: server.column(f"/teams/{row['id']}/repos", "name") for row in teams}


def new_teams(server, names):
    """Their ids."""
    options = {"permission": "write", "units": ["repo.code"]}
    return [server.post(f"/orgs/{server.org}/teams", name=n, **options)["id"] for n in names]


def about(server, path):
    row = server.send("GET", path)
    return row["description"], row["private"]


def a_template(server, case):
    org = server.new_org(files=per_repo(files), about=per_repo(about), grants=grants)
    (template, name), teams = case.names(2), case.names()
    path = server.new_org_repo(template, auto_init=True, template=True)
    server.post(f"{path}/contents/Makefile", content=encoded(case.text()))
    new_teams(server, teams)
    if case.kind == "exists":
        server.new_org_repo(name, auto_init=True)
    return {
        "org": org,
        "template": template,
        "name": name,
        "description": case.marked(case.text()),
        "team": case.when("missing", "nosuch", case.choice(teams)),
        "protect": case.turn % 2 == 0,
    }


def started(state, org, template, name, description, team, protect):
    if name in state["repos"]:
        raise LookupError(name)
    state["repos"][name] = state["repos"][template] | {"rules": {"main": 1} if protect else {}}
    state["files"][name], state["about"][name] = state["files"][template], (description, True)
    state["grants"][team].add(name)


@chore("Git", a_template, started, "exists", "missing", "marks")
def start_service(do, org, template, name, description, team, protect):
    """Make a private repository from a template, give it to a team, and protect it if asked."""
    body = {"owner": org, "name": name, "description": description}
    do(
        "POST /repos/{template_owner}/{template_repo}/generate",
        path={"template_owner": org, "template_repo": template},
        body=body | {"private": True, "git_content": True},
    )
    path = {"owner": org, "repo": name}
    do(f"PUT {REPO}/teams/{{team}}", path=path | {"team": team})
    if protect:
        body = {"rule_name": "main", "required_approvals": 1}
        do(f"POST {REPO}/branch_protections", path=path, body=body)


def collaborators(server, path):
    return server.column(f"{path}/collaborators", "login")


def a_contractor(server, case):
    org, (user, other) = server.new_org(guests=per_repo(collaborators)), case.sample(PEOPLE, 2)
    guests = case.spread([user], [other], [other, user], [], [user])
    for name, logins in zip(case.names(), guests, strict=True):
        path = server.new_org_repo(name)
        for login in logins:
            server.send("PUT", f"{path}/collaborators/{login}", {"permission": "write"})
        if case.kind == "archived":
            server.send("PATCH", path, {"archived": True})
    return {"org": org, "user": case.when("missing", "nosuch", user)}


def dropped(state, org, user):
    for logins in state["guests"].values():
        logins.discard(user)


@chore("Git", a_contractor, dropped, "empty", "archived", "missing")
def drop_contractor(do, org, user):
    """Take a collaborator off each repository that has them."""
    for _, path in repos_of(do, org):
        if any(row["login"] == user for row in do(f"GET {REPO}/collaborators", path=path).body):
            do(f"DELETE {REPO}/collaborators/{{collaborator}}", path=path | {"collaborator": user})


def required_checks(server, path):
    rules = server.send("GET", f"{path}/branch_protections")
    return {
        row["rule_name"]: (row["enable_status_check"], sorted(row["status_check_contexts"] or []))
        for row in rules
    }


def some_rules(server, case):
    org = server.new_org(checks=per_repo(required_checks))
    check, lint, test = (f"ci/{case.marked(name)}" for name in case.names(3))
    held = case.spread([lint], [test, check], [lint, test], None, [test])
    for name, contexts in zip(case.names(), held, strict=True):
        path = server.new_org_repo(name)
        if contexts:
            contexts = case.when("unchecked", [], contexts)
            rule = {"enable_status_check": bool(contexts), "status_check_contexts": contexts}
            server.post(
                f"{path}/branch_protections", rule_name=case.choice(("main", "trunk")), **rule
            )
    return {"org": org, "check": check}


def required(state, org, check):
    for rules in state["checks"].values():
        rules |= {name: (True, sorted({*held, check})) for name, (_, held) in rules.items()}


@chore("Git", some_rules, required, "empty", "unchecked", "marks")
def require_check(do, org, check):
    """Add a required status check to each branch rule that lacks it."""
    for _, path in repos_of(do, org):
        for rule in do(f"GET {REPO}/branch_protections", path=path).body:
            if check not in (held := rule["status_check_contexts"] or []):
                body = {"enable_status_check": True, "status_check_contexts": [*held, check]}
                named = path | {"name": rule["rule_name"]}
                do(f"PATCH {REPO}/branch_protections/{{name}}", path=named, body=body)


def some_policies(server, case):
    org = server.new_org(files=per_repo(files))
    file = ("SECURITY.md", "CODEOWNERS", "CONTRIBUTING.md", "NOTICE", "SUPPORT.md")[case.turn]
    file = case.when("nested", ".gitea/", "") + file
    for name, is_there in zip(case.names(), case.spread(False, True), strict=True):
        path = server.new_org_repo(name, auto_init=True)
        if is_there:
            server.post(f"{path}/contents/{file}", content=encoded(case.text()))
    return {"org": org, "file": file, "text": case.marked(case.text())}


def spread(state, org, file, text):
    for texts in state["files"].values():
        texts.setdefault(file, text)


@chore("Git", some_policies, spread, "empty", "nested", "marks")
def add_policy(do, org, file, text):
    """Commit a standard file to each repository that has none of that name."""
    for _, path in repos_of(do, org):
        path["filepath"] = file
        if do(f"GET {REPO}/contents/{{filepath}}", path=path).status == 404:
            body = {"content": encoded(text), "message": f"Add {file}"}
            do(f"POST {REPO}/contents/{{filepath}}", path=path, body=body)


def stable_tags(server, path):
    """Oldest first."""
    rows = sorted(server.every(f"{path}/releases"), key=lambda row: row["id"])
    return [row["tag_name"] for row in rows if not (row["draft"] or row["prerelease"])]


def some_shipped(server, case):
    org, tags = server.new_org(tags=per_repo(stable_tags)), versions(case, 3 * case.size)
    for name, count in zip(case.names(), case.spread(1, 0, 2), strict=True):
        path = server.new_org_repo(name, auto_init=True)
        for _ in range(count):
            server.post(f"{path}/releases", tag_name=tags.pop(), name=case.text())
        if case.kind in ("draft", "prerelease"):
            server.post(
                f"{path}/releases", tag_name=tags.pop(), name=case.text(), **{case.kind: True}
            )
    return {"org": org}


def latest_named(state, org):
    return [tags[-1] for tags in state["tags"].values() if tags]


@chore("Git", some_shipped, latest_named, "empty", "draft", "prerelease")
def versions_report(do, org):
    """Find the latest stable release of each repository that has one."""
    for _, path in repos_of(do, org):
        do(f"GET {REPO}/releases/latest", path=path)
