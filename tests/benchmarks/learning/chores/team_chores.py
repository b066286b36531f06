"""Five chores of a team's upkeep on Gitea. Each follows its data and its right end state."""

from collections import defaultdict
from functools import partial

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.fleet_chores import REPO, grants, new_teams
from tests.benchmarks.learning.chores.forge import PEOPLE
from tests.benchmarks.learning.chores.issue_chores import issue_of, new_issues
from tests.benchmarks.learning.chores.org_chores import repos_of
from tests.benchmarks.learning.gitea_tasks import every, new_labels, on

GRANT = "/teams/{id}/repos/{org}/{repo}"


def counted(get):
    """Every row of a list that gives its length, and no link to a next page."""
    reply, page = get(), 1
    rows = reply.body
    while len(rows) < int(reply.headers["x-total-count"]):
        page += 1
        rows = rows + get(query={"page": page}).body
    return rows


def rights(server):
    rows = server.every(f"/orgs/{server.org}/teams")
    return {row["name"]: row["units_map"]["repo.code"] for row in rows}


def a_squad(server, case):
    org, (name, other) = server.new_org(grants=grants, rights=rights), case.names(2)
    spare, *repos = case.names(case.size + 1)
    for repo in (spare, *repos):
        server.new_org_repo(repo)
    new_teams(server, [case.when("exists", name, other)])
    return {
        "org": org,
        "name": name,
        "permission": ("write", "read")[case.turn % 2],
        "members": case.sample(PEOPLE, case.randint(2, 5)) + case.when("missing", ["nosuch"], []),
        "repos": repos + case.when("twice", repos[:2], []),
    }


def founded(state, org, name, permission, members, repos):
    state["teams"][name], state["grants"][name] = set(members), set(repos)
    state["rights"][name] = permission


@chore("Git", a_squad, founded, "exists", "missing", "twice")
def found_team(do, org, name, permission, members, repos):
    """Make a team, and give it its members and its repositories."""
    body = {"name": name, "permission": permission, "units": ["repo.code", "repo.pulls"]}
    team = do("POST /orgs/{org}/teams", path={"org": org}, body=body).body["id"]
    for login in members:
        do("PUT /teams/{id}/members/{username}", path={"id": team, "username": login})
    for repo in repos:
        do(f"PUT {GRANT}", path={"id": team, "org": org, "repo": repo})


def some_grants(server, case):
    org, teams, repos = server.new_org(grants=grants), case.names(3), []
    team = case.choice(teams)
    number = new_teams(server, teams)[teams.index(team)]
    for name, kind in zip(case.names(), case.spread("add", "drop", "keep"), strict=True):
        server.new_org_repo(name)
        if kind != "add":
            server.send("PUT", f"/teams/{number}/repos/{org}/{name}")
        repos += [name] * (kind != "drop")
    server.new_org_repo(f"{case.name()}-site")
    repos = case.when("none-wanted", [], repos) + case.when("twice", repos, [])
    return {"org": org, "team": case.when("missing", "nosuch", team), "repos": repos}


def granted(state, org, team, repos):
    state["grants"][team].clear()
    state["grants"][team].update(repos)


@chore("Git", some_grants, granted, "none-wanted", "missing", "twice")
def sync_grants(do, org, team, repos):
    """Give a team exactly the listed repositories."""
    teams = every(partial(do, path={"org": org}), "GET /orgs/{org}/teams")
    path = {"id": {row["name"]: row["id"] for row in teams}[team]}
    held = [row["name"] for row in counted(partial(do, "GET /teams/{id}/repos", path=path))]
    for repo in repos:
        if repo not in held:
            do(f"PUT {GRANT}", path=path | {"org": org, "repo": repo})
    for repo in held:
        if repo not in repos:
            do(f"DELETE {GRANT}", path=path | {"org": org, "repo": repo})


def some_topics(server, case):
    org, (topic, other) = server.new_org(), case.names(2)
    other = case.when("alike", f"{topic}-next", other)
    worn = case.spread([topic], [other], [other, topic], [])
    for name, topics in zip(case.names(), worn, strict=True):
        path = server.new_org_repo(name)
        server.send("PUT", f"{path}/topics", {"topics": topics})
        if case.kind == "archived" and other in topics:
            server.send("PATCH", path, {"archived": True})
    return {"org": org, "topic": topic}


def retired(state, org, topic):
    for repo in state["repos"].values():
        repo["archived"] |= topic in repo["topics"]


@chore("Git", some_topics, retired, "empty", "alike", "archived")
def retire_repos(do, org, topic):
    """Archive each repository that has a topic."""
    for repo, path in repos_of(do, org):
        if topic in (repo["topics"] or []):
            do(f"PATCH {REPO}", path=path, body={"archived": True})


def some_titles(server, case):
    repo, names = server.new_repo(), case.names(4)
    new_labels(server, case, names)
    prefix, other = (f"[{name}]" for name in case.names(2))
    titles = [f"{start} {case.text()}".strip() for start in case.spread(prefix, other, prefix, "")]
    for title in titles + case.when("inside", [f"{case.text()} {prefix} {case.text()}"], []):
        server.post("issues", title=title)
    server.post("issues", title=f"{prefix} {case.text()}", closed=True)
    return {
        "repo": repo,
        "prefix": prefix,
        "label": case.when("missing", "nosuch", case.choice(names)),
    }


def labelled(state, repo, prefix, label):
    for issue in state["issues"]:
        if issue["state"] == "open" and issue["title"].startswith(prefix):
            issue["labels"].add(label)


@chore("Git", some_titles, labelled, "empty", "inside", "missing")
def label_by_prefix(do, repo, prefix, label):
    """Label each open issue whose title starts with a prefix."""
    git = on(do, repo)
    body = {"labels": [{row["name"]: row["id"] for row in every(git, "GET labels")}[label]]}
    for row in every(git, "GET issues", state="open"):
        if row["title"].startswith(prefix):
            git("POST issues/{index}/labels", body, index=row["number"])


def seconds(server):
    """The time that is logged on each issue."""
    found = defaultdict(int)
    for row in server.every("times"):
        found[row["issue"]["number"]] += row["time"]
    return found


def a_timesheet(server, case):
    repo = server.new_repo(seconds=seconds)
    numbers = case.sample(new_issues(server, case, case.size + 3), case.size)
    numbers += {"twice": numbers[:2], "missing": [999]}.get(case.kind, [])
    entries = [
        {"issue": number, "minutes": 5 * case.randint(2, 48), "done": case.random() < 0.5}
        for number in numbers
    ]
    return {"repo": repo, "entries": entries}


def logged(state, repo, entries):
    for row in entries:
        state["seconds"][row["issue"]] += 60 * row["minutes"]
        if row["done"]:
            issue_of(state, row["issue"])["state"] = "closed"


@chore("Git", a_timesheet, logged, "empty", "twice", "missing")
def log_time(do, repo, entries):
    """Log each entry of a timesheet on its issue, and close the issues that are done."""
    git = on(do, repo)
    for row in entries:
        git("POST issues/{index}/times", {"time": 60 * row["minutes"]}, index=row["issue"])
        if row["done"]:
            git("PATCH issues/{index}", {"state": "closed"}, index=row["issue"])
