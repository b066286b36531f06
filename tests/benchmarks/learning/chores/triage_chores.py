"""Five chores of triage on Gitea. Each follows its data and its right end state."""

from functools import partial

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.forge import PEOPLE
from tests.benchmarks.learning.chores.issue_chores import (
    comments,
    issue_of,
    new_issues,
    open_issue,
)
from tests.benchmarks.learning.chores.team_chores import counted
from tests.benchmarks.learning.gitea_tasks import every, new_labels, on


def invite(server, logins):
    for login in logins:
        server.send("PUT", f"collaborators/{login}", {"permission": "write"})
    return logins


def label_ids(server, case, names):
    return [row["id"] for row in new_labels(server, case, names)]


def some_questions(server, case):
    repo, names = server.new_repo(comments=comments), case.names(3)
    waiting, keep, other = label_ids(server, case, names)
    for labels in case.spread([waiting], [waiting, keep], [waiting, other], [other]):
        new_issues(server, case, 1, labels=labels)
    new_issues(server, case, 1, labels=[waiting], closed=True)
    label = case.when("missing", "nosuch", names[0])
    return {"repo": repo, "label": label, "exempt": names[1], "note": case.marked(case.text())}


def given_up(state, repo, label, exempt, note):
    for number, issue in enumerate(state["issues"], 1):
        if issue["state"] == "open" and label in issue["labels"] and exempt not in issue["labels"]:
            issue["state"] = "closed"
            state["comments"][number].append(note)


@chore("Git", some_questions, given_up, "empty", "missing", "marks")
def close_unanswered(do, repo, label, exempt, note):
    """Close with a note each open issue that has a label, unless another label exempts it."""
    git = on(do, repo)
    for row in every(git, "GET issues", state="open", labels=label):
        if all(each["name"] != exempt for each in row["labels"]):
            git("POST issues/{index}/comments", {"body": note}, index=row["number"])
            git("PATCH issues/{index}", {"state": "closed"}, index=row["number"])


def some_areas(server, case):
    repo, names = server.new_repo(), case.names(case.randint(3, 4))
    busy, *logins = invite(server, case.sample(PEOPLE, len(names)))
    spare, *areas = label_ids(server, case, names)
    for n, kind in enumerate(case.spread("free", "taken", "free", "other")):
        labels = [spare if kind == "other" else areas[n % len(areas)]]
        new_issues(server, case, 1, labels=labels, assignees=[busy] * (kind == "taken"))
    routes = [{"label": n, "owner": login} for n, login in zip(names[1:], logins, strict=True)]
    routes += case.when("missing", [{"label": "nosuch", "owner": busy}], [])
    return {"repo": repo, "routes": routes}


def routed(state, repo, routes):
    for route in routes:
        for issue in state["issues"]:
            if route["label"] in issue["labels"] and not issue["assignees"]:
                issue["assignees"] = {route["owner"]}


@chore("Git", some_areas, routed, "empty", "missing", "marks")
def route_issues(do, repo, routes):
    """Give each open issue that nobody has to the owner of its area's label."""
    git = on(do, repo)
    for route in routes:
        for row in every(git, "GET issues", state="open", labels=route["label"]):
            if not row["assignees"]:
                git("PATCH issues/{index}", {"assignees": [route["owner"]]}, index=row["number"])


def pins(server):
    return {row["number"] for row in server.send("GET", "issues/pinned")}


def an_outage(server, case):
    repo, logins = server.new_repo(pins=pins), invite(server, case.sample(PEOPLE, 2))
    names = ["sev1", "sev2", "sev3", *case.names(2)]
    new_labels(server, case, case.sample(names, len(names)))
    for number in new_issues(server, case, case.size)[: case.when("pins-full", 3, 0)]:
        server.post(f"issues/{number}/pin")
    return {
        "repo": repo,
        "summary": case.marked(case.text()),
        "severity": case.when("missing", "sev0", names[case.turn % 3]),
        "commander": logins[0],
        "pin": case.when("pins-full", True, case.turn % 2 == 0),
    }


def declared(state, repo, summary, severity, commander, pin):
    number = open_issue(state, f"Incident: {summary}", f"@{commander} is in command.")
    issue_of(state, number).update(labels={severity}, assignees={commander})
    if pin:
        state["pins"].add(number)


@chore("Git", an_outage, declared, "missing", "pins-full", "marks")
def declare_incident(do, repo, summary, severity, commander, pin):
    """File an incident with its severity's label and its commander, and pin it if asked."""
    git = on(do, repo)
    label = {row["name"]: row["id"] for row in every(git, "GET labels")}[severity]
    body = {"title": f"Incident: {summary}", "body": f"@{commander} is in command."}
    issue = git("POST issues", body | {"labels": [label], "assignees": [commander]}).body
    if pin:
        git("POST issues/{index}/pin", index=issue["number"])


def some_spam(server, case):
    repo, numbers = server.new_repo(comments=comments), new_issues(server, case, 3)
    site, other = (f"{name}.example" for name in case.names(2))
    links = case.spread(f"http://{site}/", "", f"https://www.{site}/win", f"http://{other}/")
    for link in links + case.when("bare", [site], []):
        body = f"{case.marked(case.text())} {link} {case.text()}"
        server.post(f"issues/{case.choice(numbers)}/comments", body=body)
    return {"repo": repo, "site": site}


def despammed(state, repo, site):
    for number, texts in list(state["comments"].items()):
        texts[:] = [text for text in texts if site not in text]
        if not texts:
            del state["comments"][number]


@chore("Git", some_spam, despammed, "empty", "bare", "marks")
def delete_spam(do, repo, site):
    """Delete each comment that mentions a site."""
    git = on(do, repo)
    for row in counted(partial(git, "GET issues/comments")):
        if site in row["body"]:
            git("DELETE issues/comments/{id}", id=row["id"])


def a_red_build(server, case):
    repo, (job, *others) = server.new_repo(comments=comments), case.names(case.size + 1)
    job = case.marked(job)
    is_known = case.turn % 2 == 0 if case.is_recorded else case.kind == "marks" or case.size > 6
    jobs = others + [job] * is_known + case.when("alike", [f"{job}-arm"], [])
    for name in case.sample(jobs, len(jobs)):
        server.post("issues", title=f"Nightly {name} fails")
    if case.kind == "closed":
        server.post("issues", title=f"Nightly {job} fails", closed=True)
    return {"repo": repo, "job": job, "log": f"https://ci.example.test/{case.randint(1000, 9999)}"}


def flagged(state, repo, job, log):
    title = f"Nightly {job} fails"
    for number, issue in enumerate(state["issues"], 1):
        if (issue["title"], issue["state"]) == (title, "open"):
            state["comments"][number].append(f"It failed again: {log}")
            return
    open_issue(state, title, f"See {log}")


@chore("Git", a_red_build, flagged, "alike", "closed", "marks")
def report_failure(do, repo, job, log):
    """Comment on the open issue of a failing job, or file one if there is none."""
    git, title = on(do, repo), f"Nightly {job} fails"
    known = [row for row in every(git, "GET issues", state="open") if row["title"] == title]
    if known:
        body = {"body": f"It failed again: {log}"}
        git("POST issues/{index}/comments", body, index=known[0]["number"])
    else:
        git("POST issues", {"title": title, "body": f"See {log}"})
