"""A Gitea with colleagues and organisations, which is filled and read with plain HTTP."""

import os
import subprocess

from tests.benchmarks.learning import gitea

PEOPLE = ("bruno", "carla", "dmitri", "elif", "femi", "greta", "hiro", "ines")


class Forge:
    def __init__(self, folder, stack):
        git = self.git = stack.enter_context(gitea.started(folder))
        self.source, self.token, self.org = [git.contract], git.token, None
        self.post, self.send, self.every = git.post, git.send, git.every
        words = "admin user create --admin --username keeper --random-password --access-token"
        printed = subprocess.check_output(
            [
                "gitea",
                *words.split(),
                "--email=keeper@example.test",
                "--must-change-password=false",
            ],
            env={**os.environ, "GITEA_WORK_DIR": str(folder), "HOME": str(folder)},
            text=True,
        )
        token = next(line for line in printed.splitlines() if "token" in line).split()[-1]
        admin = gitea.Gitea(git.url, token)
        for name in PEOPLE:
            account = {"username": name, "email": f"{name}@example.test"}
            admin.post("/admin/users", **account, password=token, must_change_password=False)

    def new_repo(self, files=False, **readers):
        """Each reader takes this server, and adds a part to `state`."""
        self.org, self.readers = None, readers
        return self.git.new_repo(files)

    def new_org(self, **readers):
        self.readers = readers
        self.org = self.git.new_name().replace("project", "guild")
        return self.post("/orgs", username=self.org)["username"]

    def new_org_repo(self, name, **options):
        """The repository's path."""
        return f"/repos/{self.post(f'/orgs/{self.org}/repos', name=name, **options)['full_name']}"

    def state(self):
        """All that a chore may change in the newest repository or organisation."""
        parts = {name: read(self) for name, read in self.readers.items()}
        return parts | (self.org_state() if self.org else self.repo_state())

    def column(self, path, key):
        return {row[key] for row in self.every(path)}

    def repo_state(self):
        return {
            "labels": self.column("labels", "name"),
            "milestones": {r["title"]: r["state"] for r in self.every("milestones?state=all")},
            "variables": {r["name"]: r["data"] for r in self.every("actions/variables")},
            "releases": {
                row["tag_name"]: {key: row[key] for key in ("name", "body", "draft", "prerelease")}
                for row in self.every("releases")
            },
            "issues": [
                {key: row[key] for key in ("title", "body", "state")}
                | {
                    "labels": {label["name"] for label in row["labels"]},
                    "assignees": {user["login"] for user in row["assignees"] or []},
                    "milestone": (row["milestone"] or {}).get("title"),
                }
                for row in sorted(self.every("issues?state=all"), key=lambda row: row["number"])
            ],
        }

    def org_state(self):
        return {
            "teams": {
                team["name"]: self.column(f"/teams/{team['id']}/members", "login")
                for team in self.every(f"/orgs/{self.org}/teams")
            },
            "repos": {
                row["name"]: {
                    "archived": row["archived"],
                    "branch": row["default_branch"],
                    "topics": set(row["topics"] or []),
                    "keys": self.column(f"{path}/keys", "title"),
                    "rules": {
                        rule["rule_name"]: rule["required_approvals"]
                        for rule in self.send("GET", f"{path}/branch_protections")
                    },
                }
                for row in self.every(f"/orgs/{self.org}/repos")
                for path in [f"/repos/{row['full_name']}"]
            },
        }
