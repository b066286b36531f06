"""A workspace as the desktop app writes it: shared environments, secret sources and webhooks."""

import base64
import hashlib
import hmac
import json
import os
import sys
import time

import pytest
from werkzeug import Response

from tests.support.cli import Cli
from wirebench_core import Workbench
from wirebench_mcp.toolset import Toolset

FETCHED = "fetched-9f8e7d6c5b4a"
OK = [{"type": "status", "equals": 200}]


class Workspace:
    def __init__(self, cli, serve):
        self.top = cli
        self.cli = Cli(cli.project / "projects/shop")
        self.seen = []
        self.url = serve.function(self._answer)
        self.describe()
        self.environment(endpoints={"shop/Shop": self.url, "bank/Shop": "http://bank.invalid"})
        self.write("wirebench.yaml", id="p1", properties={"b": "project", "c": "project"})
        self.write("apis/Shop/api.yaml", baseUrl="http://production.invalid")
        self.request()

    def describe(self, **keys):
        members = [{"id": "p1", "slug": "shop", "source": "internal"}]
        shared = dict.fromkeys("abcd", "workspace")
        usual = {"formatVersion": 4, "createdAt": "2026", "projects": members, "properties": shared}
        self.top.write({"workspace.yaml": json.dumps(usual | keys)})

    def environment(self, **keys):
        usual = {"id": "e", "name": "Local", "properties": {"c": "shared", "d": "shared"}}
        self.top.write({"environments/local.yaml": json.dumps(usual | keys)})

    def write(self, path, **keys):
        self.cli.write({path: json.dumps(keys)})

    def request(self, path="apis/Shop/requests/A", body=None, **keys):
        if body is not None:
            keys |= {"method": "POST", "body": {"kind": "raw", "file": "body.json"}}
            self.cli.write({f"{path.rpartition('/')[0]}/body.json": body.encode()})
        self.write(f"{path}.request.yaml", **{"url": "/a", "assertions": OK, **keys})

    def command(self, *words):
        return self.cli(*words, "--project", self.cli.project, "--json")

    def send(self, *options):
        return self.command("send", "A", "-e", "Local", *options)

    def _answer(self, request):
        request.get_data()
        self.seen.append(request)
        reply = {"items": [{"name": "tea", "n": 2}, {"name": "pot", "n": 1}], "url": request.url}
        return Response(json.dumps(reply), content_type="application/json")


@pytest.fixture
def space(cli, serve):
    return Workspace(cli, serve)


def test_the_nearest_value_wins(space):
    space.write("environments/local.yaml", properties={"d": "own"})
    space.request(url="/${a}/${b}/${c}/${d}/${#Workspace#b}")
    ran = space.send()
    assert (ran.code, ran.err) == (0, "")
    assert space.seen[0].path == "/workspace/project/shared/own/workspace"


def test_a_send_must_name_an_environment_of_the_workspace(space):
    assert space.command("send", "A").error_code == "environment-required"


def test_a_linked_project_is_known_by_its_id_on_another_machine(space):
    space.describe(projects=[{"id": "p1", "slug": "shop", "source": "linked", "path": "/gone"}])
    assert space.send().code == 0


def test_a_workspace_that_does_not_list_the_project_is_named(space):
    space.describe(projects=[{"id": "p2", "slug": "bank"}])
    assert "does not list this project" in space.command("env", "list").err


def test_a_broken_workspace_stops_its_own_projects_only(space, cli):
    cli.write({"workspace.yaml": "projects: [", "elsewhere/wirebench.yaml": "name: E"})
    assert space.send().error_code == "project-file-invalid"
    assert cli.json("env", "list", "--project", "elsewhere")["environments"] == []


def test_env_set_overrides_in_the_project(space):
    before = (space.top.project / "environments/local.yaml").read_bytes()
    (row,) = space.command("env", "set", "Local", "c=mine").json["environments"]
    assert row["properties"] == {"c": "mine", "d": "shared"}
    assert (space.top.project / "environments/local.yaml").read_bytes() == before


def test_a_server_follows_an_edit_of_the_workspace(space):
    with Workbench(space.cli.project) as bench:
        toolset = Toolset(bench, on_demand=False)
        for folder in ("one", "three"):
            space.environment(endpoints={"shop/Shop": f"{space.url}/{folder}"})
            toolset.call("send", {"item": "A", "environment": "local"})
    assert [each.path for each in space.seen] == ["/one/a", "/three/a"]


@pytest.fixture
def managers(tmp_path, monkeypatch):
    """Stand-ins for the managers' programs. Returns a function that gives the commands run."""
    if sys.platform != "linux":
        pytest.skip("The stand-ins are shell scripts with the names of Linux.")
    folder, log = tmp_path / "bin", tmp_path / "ran"
    folder.mkdir()
    log.touch()
    for name in ("vault", "aws", "gcloud", "az", "op", "secret-tool"):
        said = json.dumps({"k": FETCHED}) if name == "aws" else FETCHED
        fails = 'case "$*" in *locked*) echo sealed >&2; exit 2;; esac'
        script = f"#!/bin/sh\necho {name} \"$@\" >> {log}\n{fails}\necho '{said}'\n"
        (folder / name).write_text(script)
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return lambda: log.read_text().splitlines()


def with_source(space, **source):
    space.describe(secretSources={"tok": source})
    space.request(url="/a?x=${secret:tok}&y=${secret:tok}")


@pytest.mark.parametrize(
    ("source", "command"),
    [
        (
            {"kind": "vault", "path": "p", "field": "f", "mount": "m"},
            "vault kv get -field=f -mount=m p",
        ),
        (
            {"kind": "aws", "secretId": "s", "jsonKey": "k"},
            "aws secretsmanager get-secret-value --secret-id s --query SecretString --output text",
        ),
        ({"kind": "gcp", "secret": "s"}, "gcloud secrets versions access latest --secret s"),
        (
            {"kind": "azure", "vault": "v", "name": "n"},
            "az keyvault secret show --vault-name v --name n --query value --output tsv",
        ),
        ({"kind": "1password", "ref": "op://a/b c/d"}, "op read op://a/b c/d"),
        (
            {"kind": "keychain", "service": "s", "account": "a"},
            "secret-tool lookup service s account a",
        ),
    ],
)
def test_a_trusted_source_is_asked_once_and_its_value_masked(space, managers, source, command):
    with_source(space, **source)
    ran = space.send("--trust-secret-sources")
    assert (space.seen[0].args["x"], managers()) == (FETCHED, [command])
    assert FETCHED not in ran.out + ran.err


def test_a_source_runs_only_under_its_own_hash(space, managers):
    with_source(space, ref="op://a", kind="1password")
    digest = hashlib.sha256(b'{"tok":{"kind":"1password","ref":"op://a"}}').hexdigest()
    assert digest in space.send().err
    assert (
        space.send("--trust-secret-sources-hash", "0" * 64).error_code == "secret-source-untrusted"
    )
    assert space.send("--no-secret-sources").error_code == "secret-missing"
    listing = ("secrets", "list", "-e", "local")
    assert space.command(*listing).json["secrets"][0]["status"] == "not-allowed"
    assert (
        space.command(*listing, "--trust-secret-sources").json["secrets"][0]["status"] == "source"
    )
    assert (managers(), space.seen) == ([], [])
    assert space.send("--trust-secret-sources-hash", digest).code == 0


def test_a_variable_beats_a_source(space, managers, monkeypatch):
    with_source(space, kind="1password", ref="op://a")
    monkeypatch.setenv("WIREBENCH_SECRET_TOK", "from-the-variable")
    space.send()
    assert (space.seen[0].args["x"], managers()) == ("from-the-variable", [])


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ({"kind": "1password", "ref": "locked"}, "secret-source-failed"),
        ({"kind": "aws", "secretId": "s", "jsonKey": "absent"}, "secret-source-failed"),
        ({"kind": "1password", "ref": "--out-file=x"}, "project-file-invalid"),
        ({"kind": "aws", "secretId": "file://x"}, "project-file-invalid"),
        ({"kind": "drawer"}, "unsupported-kind"),
    ],
)
def test_a_source_that_gives_nothing_stops_the_send(space, managers, source, code):
    with_source(space, **source)
    assert (space.send("--trust-secret-sources").error_code, space.seen) == (code, [])


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ('{\n  // ${absent}\n  "a": 1, /* b */\n}', '{\n  "a": 1 \n}'),
        ('// top\r\n["http://x/*y*/", "\\"//,]", // end\r\n]', '["http://x/*y*/", "\\"//,]" \r\n]'),
        ('{"a": "http://x",}', '{"a": "http://x",}'),
        ("[1, /* never ends ", "[1, /* never ends "),
        ("see http://x", "see http://x"),
    ],
)
def test_comments_leave_a_json_body(space, written, sent):
    space.request(body=written)
    space.send()
    assert space.seen[0].data.decode() == sent


def test_webhooks_run_signed_by_the_nearest_scheme(space, monkeypatch):
    key = b"the-key-of-the-receiver"
    secret = f"whsec_{base64.b64encode(key).decode()}"
    monkeypatch.setenv("WIREBENCH_SECRET_HOOK", secret)

    def signing(**scheme):
        return {"mode": "sign", "scheme": scheme, "secretRef": "r", "secretEnv": "HOOK"}

    plain = signing(kind="hmac", algorithm="sha1", encoding="hex", header="X-Sig", prefix="sha1=")
    space.write("webhooks/webhooks.yaml", target=f"{space.url}/hooks", signing=plain)
    timed = signing(kind="timestamped", header="X-Sig", toleranceSec=300)
    space.write("webhooks/requests/pay/folder.yaml", signing=timed)
    own = {
        "top": {"hook": {"kind": "webhook", "name": "paid"}},
        "pay/deep/timed": {},
        "pay/standard": {"signing": signing(kind="standard")},
        "pay/bare": {"signing": {"mode": "none"}},
    }
    for path, keys in own.items():
        space.request(f"webhooks/requests/{path}", '{"a": "${a}"}', url=path.split("/")[-1], **keys)
    ran = space.cli("run", space.cli.project, "Webhooks", "-e", "local")
    assert (ran.code, ran.err) == (0, "")
    got = {each.path.removeprefix("/hooks/"): each.headers for each in space.seen}
    body = b'{"a": "workspace"}'
    assert got["top"]["X-Sig"] == f"sha1={hmac.new(secret.encode(), body, 'sha1').hexdigest()}"
    stamp, digest = (part.split("=")[1] for part in got["timed"]["X-Sig"].split(","))
    assert digest == hmac.new(secret.encode(), f"{stamp}.".encode() + body, "sha256").hexdigest()
    assert abs(int(stamp) - time.time()) < 300
    standard = got["standard"]
    signed = f"{standard['webhook-id']}.{standard['webhook-timestamp']}.".encode() + body
    expected = base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
    assert standard["webhook-signature"] == f"v1,{expected}"
    assert "X-Sig" not in got["bare"]


def test_webhooks_without_their_file_stop_a_run(space):
    space.request("webhooks/requests/paid")
    ran = space.cli("run", space.cli.project, "-e", "local")
    assert (ran.code, "has no webhooks.yaml" in ran.err) == (2, True)


@pytest.mark.parametrize(
    ("overrun", "sent"), [("wrap", "1212"), ("stop", "12"), ("repeat-last", "1222")]
)
def test_iterations_past_the_last_row(space, tmp_path, overrun, sent):
    space.request(url="/${n}")
    (data := tmp_path / "rows.csv").write_text("n\n1\n2\n")
    options = ("-e", "local", "-d", data, "-n", 4, "--data-overrun", overrun)
    assert space.cli("run", space.cli.project, *options).code == 0
    assert "".join(each.path[1:] for each in space.seen) == sent


@pytest.mark.parametrize(
    ("expression", "check", "outcome"),
    [
        ("?items?1?name", {"equals": "tea"}, "passed"),
        ("?items?*[?n = 1]?name", {"equals": "tea"}, "failed"),
        ("sum(?items?*?n)", {"equals": 3}, "passed"),
        ("for $i in ?items?* return map:size($i)", {"equals": 2}, "passed"),
        ("*:name", {"exists": False}, "errored"),
        ("$.url", {"exists": False}, "errored"),
        ("?absent", {"exists": False}, "passed"),
        ("//name", {"exists": False}, "errored"),
        ("items/name", {"exists": False}, "errored"),
        ("count(//name)", {"equals": 0}, "errored"),
    ],
)
def test_xpath_reads_json_as_maps(space, expression, check, outcome):
    match = {"type": "match", "language": "xpath", "expression": expression, **check}
    space.request(assertions=[match])
    assert space.send().json["outcome"] == outcome


def test_a_script_sees_the_workspace_and_only_the_secrets_that_it_is_granted(space, managers):
    with_source(space, kind="1password", ref="op://a")
    facts = {
        "props.get('a') === 'workspace'": [],
        "!response.text.includes('fetched-')": [],
        "secrets.get('tok').startsWith('fetched-')": ["tok"],
    }
    for fact, granted in facts.items():
        space.request(url="/?x=${secret:tok}", scripts={"post": "A.post.ts", "secrets": granted})
        test = f"test('it', () => expect({fact}).toBe(true))"
        space.cli.write({"apis/Shop/requests/A.post.ts": test})
        assert space.send("--trust-secret-sources").code == 0, fact
