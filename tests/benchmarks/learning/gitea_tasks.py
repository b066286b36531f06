"""Twelve tasks on Gitea. Each follows the function that makes its data."""

import itertools

from tests.benchmarks.learning.gitea import OWNER, encoded
from tests.benchmarks.learning.tasks import task


def on(do, repo):
    """Sends to one repository: `git("PATCH issues/{index}", {"state": "closed"}, index=7)`."""

    def git(command, body=None, query=None, **path):
        method, rest = command.split()
        path = {"owner": OWNER, "repo": repo, **path}
        return do(f"{method} /repos/{{owner}}/{{repo}}/{rest}", path=path, query=query, body=body)

    return git


def every(git, command, **query):
    """Asks for a next page only when the response says that there is one."""
    rows = []
    for page in itertools.count(1):
        reply = git(command, query=query | ({"page": page} if page > 1 else {}))
        rows += reply.body
        if 'rel="next"' not in reply.headers.get("link", ""):
            break
    return rows


def new_labels(server, case, names):
    colors = [f"#{case.randrange(1 << 24):06x}" for _ in names]
    return [server.post("labels", name=n, color=c) for n, c in zip(names, colors, strict=True)]


def some_issues(server, case):
    repo = server.new_repo()
    for closed in case.spread(False, False, True):
        server.post("issues", title=case.text(), closed=closed)
    return {"repo": repo}


@task("Git", some_issues)
def close_all(do, repo):
    git = on(do, repo)
    for issue in every(git, "GET issues", state="open"):
        git("PATCH issues/{index}", {"state": "closed"}, index=issue["number"])


@task("Git", some_issues)
def reopen_closed(do, repo):
    git = on(do, repo)
    for issue in every(git, "GET issues", state="all"):
        if issue["state"] == "closed":
            git("PATCH issues/{index}", {"state": "open"}, index=issue["number"])


def issues_on_branches(server, case):
    repo, refs = server.new_repo(), case.names(2)
    for ref in case.spread(refs[0], refs[1], refs[0] + "-old" if case.is_odd else refs[0], ""):
        server.post("issues", title=case.text(), ref=ref)
    return {"repo": repo, "ref": refs[0], "note": case.text()}


@task("Git", issues_on_branches)
def close_by_ref(do, repo, ref, note):
    git = on(do, repo)
    for issue in every(git, "GET issues", state="open"):
        if issue["ref"] == ref:
            git("POST issues/{index}/comments", {"body": note}, index=issue["number"])
            git("PATCH issues/{index}", {"state": "closed"}, index=issue["number"])


def some_labels(server, case):
    repo, names = server.new_repo(), case.names(case.size * 2)
    new_labels(server, case, names[: case.size])
    wanted = case.sample(names[case.size // 2 : case.size // 2 + case.size], case.size)
    wanted += wanted[-3:] if case.is_odd else []
    return {"repo": repo, "title": case.text(), "labels": wanted}


@task("Git", some_labels)
def file_with_labels(do, repo, title, labels):
    """Get or create, inside a loop."""
    git = on(do, repo)
    ids = {label["name"]: label["id"] for label in every(git, "GET labels")}
    number = git("POST issues", {"title": title}).body["number"]
    for name in labels:
        if name not in ids:
            ids[name] = git("POST labels", {"name": name, "color": "#cccccc"}).body["id"]
        git("POST issues/{index}/labels", {"labels": [ids[name]]}, index=number)


def no_repo(server, case):
    return {
        "name": server.new_name(),
        "description": case.text(),
        "visibility": "private" if case.is_odd else "public",
        "milestones": case.names(),
    }


@task("Git", no_repo)
def start_project(do, name, description, visibility, milestones):
    body = {"name": name, "description": description}
    do("POST /user/repos", body=body | ({"private": True} if visibility == "private" else {}))
    for title in milestones:
        on(do, name)("POST milestones", {"title": title})


def some_files(server, case):
    repo, paths = server.new_repo(files=True), [f"{n}.txt" for n in case.names(case.size // 2 + 1)]
    there = [path for n, path in enumerate(paths) if (n + case.turn) % 2]
    files = [{"operation": "create", "path": p, "content": encoded(case.text())} for p in there]
    server.post("contents", files=files)
    return {"repo": repo, "files": [{"path": p, "content": encoded(case.text())} for p in paths]}


@task("Git", some_files)
def put_files(do, repo, files):
    git = on(do, repo)
    for file in files:
        old = git("GET contents/{filepath}", filepath=file["path"])
        body = {"content": file["content"], "message": f"Write {file['path']}"}
        if old.status == 404:
            git("POST contents/{filepath}", body, filepath=file["path"])
        else:
            git("PUT contents/{filepath}", body | {"sha": old.body["sha"]}, filepath=file["path"])


def a_change(server, case):
    kind, length = ("fix", 14) if case.is_recorded else ("feat", 12 + case.turn)
    return {
        "repo": server.new_repo(files=True),
        "branch": case.name(),
        "title": f"{kind}: {case.text()}",
        "content": encoded((case.text() * 3)[:length]),
    }


@task("Git", a_change)
def propose_change(do, repo, branch, title, content):
    git = on(do, repo)
    git("POST branches", {"new_branch_name": branch})
    body = {"branch": branch, "content": content, "message": title}
    git("POST contents/{filepath}", body, filepath="NOTES.md")
    git("POST pulls", {"head": branch, "base": "main", "title": title})


def some_milestones(server, case):
    repo, titles = server.new_repo(), case.names(case.size)
    ids = {title: server.post("milestones", title=title)["id"] for title in titles}
    old, new = case.sample(titles, 2)
    for title in case.spread(old, old, old, new):
        server.post("issues", title=case.text(), milestone=ids[title])
    return {"repo": repo, "old": old, "new": "nosuch" if case.is_odd else new}


@task("Git", some_milestones)
def roll_milestone(do, repo, old, new):
    git = on(do, repo)
    ids = {row["title"]: row["id"] for row in every(git, "GET milestones")}
    for issue in every(git, "GET issues", state="open", milestones=old):
        git("PATCH issues/{index}", {"milestone": ids[new]}, index=issue["number"])
    git("PATCH milestones/{id}", {"state": "closed"}, id=str(ids[old]))


def some_comments(server, case):
    repo = server.new_repo()
    for count in case.spread(1, 0, 2):
        number = server.post("issues", title=case.text())["number"]
        for text in case.names(count):
            server.post(f"issues/{number}/comments", body=text)
    return {"repo": repo}


@task("Git", some_comments)
def read_comments(do, repo):
    git = on(do, repo)
    return [
        comment["body"]
        for issue in every(git, "GET issues", state="open")
        if issue["comments"]
        for comment in git("GET issues/{index}/comments", index=issue["number"]).body
    ]


def some_branches(server, case):
    repo = server.new_repo(files=True)
    forms = case.spread("tmp-{}", "not-tmp-{}" if case.is_odd else "{}", "tmp-{}", "keep-{}")
    for form, name in zip(forms, case.names(), strict=True):
        server.post("branches", new_branch_name=form.format(name))
    return {"repo": repo}


@task("Git", some_branches)
def prune_branches(do, repo):
    git = on(do, repo)
    for branch in every(git, "GET branches"):
        if branch["name"].startswith("tmp-"):
            git("DELETE branches/{branch}", branch=branch["name"])


def two_repos(server, case):
    source, names = server.new_repo(), case.names(case.size + 1)
    new_labels(server, case, names[1:])
    target = server.new_repo()
    new_labels(server, case, [names[0], *case.sample(names[1:], case.size // 2)])
    return {"source": source, "target": target}


@task("Git", two_repos)
def copy_labels(do, source, target):
    wanted = every(on(do, source), "GET labels")
    there = {label["name"] for label in every(on(do, target), "GET labels")}
    for label in wanted:
        if label["name"] not in there:
            on(do, target)("POST labels", {"name": label["name"], "color": label["color"]})


def some_unlabelled(server, case):
    repo = server.new_repo()
    labels = new_labels(server, case, case.names())
    for count in case.spread(0, 1, 0, 2):
        server.post("issues", title=case.text(), labels=[r["id"] for r in labels[:count]])
    inputs = {"repo": repo, "label": "nosuch" if case.is_odd else case.choice(labels)["name"]}
    return inputs | ({"note": case.text()} if case.turn % 2 else {})


@task("Git", some_unlabelled)
def triage(do, repo, label, note=None):
    git = on(do, repo)
    ids = {row["name"]: row["id"] for row in every(git, "GET labels")}
    for issue in every(git, "GET issues", state="open"):
        if not issue["labels"]:
            git("POST issues/{index}/labels", {"labels": [ids[label]]}, index=issue["number"])
            if note:
                git("POST issues/{index}/comments", {"body": note}, index=issue["number"])
