"""A Gitea from the PATH, which is filled and read with plain HTTP."""

import base64
import getpass
import itertools
import os
import subprocess
import time
from contextlib import contextmanager, suppress

import requests

from tests.support.servers import free_port

OWNER = "ada"
SETTINGS = """
RUN_USER = {user}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Error
[cron.update_checker]
ENABLED = false
"""


class Gitea:
    def __init__(self, url, token):
        self.url, self.token = url, token
        self.contract = f"{url}/swagger.v1.json"
        self.session = requests.Session()
        self.session.headers["Authorization"] = f"token {token}"
        self.numbers = itertools.count(1)
        self.repo = None

    def send(self, method, path, body=None):
        """A path that does not start with a slash is under the current repository."""
        path = path if path.startswith("/") else f"/repos/{OWNER}/{self.repo}/{path}".rstrip("/")
        response = self.session.request(method, f"{self.url}/api/v1{path}", json=body)
        response.raise_for_status()
        return response.json() if response.content else None

    def post(self, path, **body):
        return self.send("POST", path, body)

    def new_name(self):
        self.repo = f"project-{next(self.numbers) * 7919 % 10007}"
        return self.repo

    def new_repo(self, files=False):
        return self.post("/user/repos", name=self.new_name(), auto_init=files)["name"]

    def every(self, path):
        found = []
        for page in itertools.count(1):
            rows = self.send("GET", f"{path}{'&' if '?' in path else '?'}page={page}&limit=50")
            found += rows or []
            if len(rows or []) < 50:
                break
        return found

    def state(self):
        """All that a task may change in the current repository, without ids and times."""
        try:
            repo = self.send("GET", "")
        except requests.HTTPError:
            return None
        state = {key: repo[key] for key in ("private", "description")}
        state["labels"] = sorted((row["name"], row["color"]) for row in self.every("labels"))
        milestones = self.every("milestones?state=all")
        state["milestones"] = sorted((row["title"], row["state"]) for row in milestones)
        comments = self.every("issues/comments")
        state["issues"] = {
            row["number"]: [
                *(row[key] for key in ("title", "body", "state")),
                sorted(label["name"] for label in row["labels"]),
                (row["milestone"] or {}).get("title"),
                [each["body"] for each in comments if each["issue_url"] == row["html_url"]],
            ]
            for row in self.every("issues?state=all")
        }
        if not repo["empty"]:
            state["branches"] = sorted(row["name"] for row in self.every("branches"))
            state["files"] = [
                [(row["path"], row["sha"]) for row in tree if row["path"] != "README.md"]
                for branch in state["branches"][:3]
                for tree in [self.send("GET", f"git/trees/{branch}?recursive=true")["tree"]]
            ]
        return state


def encoded(text):
    return base64.b64encode(text.encode()).decode()


@contextmanager
def started(folder):
    port = free_port()
    (folder / "custom/conf").mkdir(parents=True)
    (folder / "custom/conf/app.ini").write_text(SETTINGS.format(user=getpass.getuser(), port=port))
    options = {"env": {**os.environ, "GITEA_WORK_DIR": str(folder), "HOME": str(folder)}}

    def gitea(words):
        return subprocess.check_output(["gitea", *words.split()], text=True, **options)

    gitea("migrate")
    gitea(
        f"admin user create --username {OWNER} --random-password --email ada@example.test"
        " --must-change-password=false"
    )
    token = gitea(f"admin user generate-access-token -u {OWNER} --scopes all --raw").split()[-1]
    server = Gitea(f"http://127.0.0.1:{port}", token)
    with subprocess.Popen(["gitea", "web"], stdout=subprocess.DEVNULL, **options) as process:
        try:
            while process.poll() is None:
                with suppress(requests.ConnectionError):
                    server.send("GET", "/version")
                    break
                time.sleep(0.2)
            yield server
        finally:
            process.kill()
