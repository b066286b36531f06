"""A secret that one project uses does not reach the host of another."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.cli import Cli
from tests.support.mcp import embed
from wirebench_core.errors import RefusedError
from wirebench_core.sending import secret_hosts
from wirebench_core.toolbox.http import HttpResponse, connections
from wirebench_core.workbench import Workbench

SECRET = "Zq7Kw9Xv3Yj5Hb8"
VARIABLE = "WIREBENCH_SECRET_MINE"
OWN, OTHER = "https://own.example", "https://other.example"
BEARER = "{url: /a, auth: {type: bearer, tokenEnv: MINE}}"
HEADER = "{name: user-agent, value: '${secret:mine}'}"
CONTRACT = "{openapi: 3.0.3, info: {title: Api, version: '1'}, paths: {}, servers: [{url: '%s'}]}"


@pytest.fixture(autouse=True)
def left(monkeypatch):
    """The URL of each request that would have left. `/moved` redirects to the other host."""
    urls = []

    def send(pool, request, options):
        urls.append(request.url)
        if request.url.endswith("/moved"):
            return HttpResponse(302, "", [("Location", OTHER)], b"", request.url, ())
        body = CONTRACT % OTHER if request.url.endswith(".yaml") else "{}"
        return HttpResponse(200, "OK", [], body.encode(), request.url, request.headers)

    monkeypatch.setattr(connections.Pool, "send", send)
    monkeypatch.setenv(VARIABLE, SECRET)
    return urls


@pytest.fixture
def make(tmp_path):
    def project(name, origin, request=BEARER):
        folder = tmp_path / name
        folder.mkdir()
        (tmp_path / "api.yaml").write_text(CONTRACT % origin)
        Cli(folder).json("import", tmp_path / "api.yaml", "--project", folder)
        save(folder, request)
        return folder

    return project


@pytest.fixture
def own(make, left):
    folder = make("own", OWN)
    assert send(folder).code == 0
    assert left.pop() == f"{OWN}/a"
    return folder


@pytest.fixture
def closed(serve, monkeypatch):
    """A port of our own, which is taken for a stranger's."""
    monkeypatch.setattr(secret_hosts, "is_loopback", lambda host: False)
    return serve.closed().removeprefix("http://")


def save(folder, request):
    Cli(folder).write({"apis/Api/requests/A.request.yaml": request})


def send(folder):
    return Cli(folder)("send", "A", "--project", folder)


@pytest.mark.parametrize(
    "request_",
    [
        BEARER,
        "url: /a?x=${secret:mine}",
        "url: https://${secret:mine}.other.example",
        "{url: /a, auth: {type: digest, username: ann, passwordEnv: MINE}}",
        "{url: 'http://127.0.0.1:1', auth: {type: oauth2, grant: client-credentials, clientId: a, "
        f"clientSecretEnv: MINE, tokenUrl: '{OTHER}/token'}}}}",
    ],
)
def test_another_project_cannot_send_it_to_its_host(own, make, left, request_):
    ran = send(make("cloned", OTHER, request_))
    assert (ran.error_code, left) == ("secret-host", [])
    assert VARIABLE in ran.err
    assert "other.example" in ran.err


def test_the_step_in_the_error_allows_that_host_alone(own, make, left, cli):
    cloned = make("cloned", OTHER)
    assert cli(*send(cloned).err.rpartition("wirebench ")[2].split()).code == 0
    assert send(cloned).code == 0
    assert send(make("third", "https://third.example")).error_code == "secret-host"
    assert left == [f"{OTHER}/a"]


def test_an_agent_cannot_allow_it_and_needs_no_restart_once_a_person_has(own, make, cli):
    with embed(make("cloned", OTHER), "--allow-send", "--allow-write") as agent:
        assert not [name for name in agent.tools() if "allow" in name]
        assert agent.refusal("send", item="A")["code"] == "secret-host"
        cli.json("secrets", "allow", OTHER, "mine")
        assert agent.call("send", item="A")["status"] == 200


def test_an_unset_variable_cannot_be_allowed(cli):
    assert cli("secrets", "allow", OTHER, "unset").error_code == "secret-missing"


def test_a_redirect_does_not_take_it_there(own, make, left):
    request = f"{{url: /moved, headers: [{HEADER}], settings: {{followRedirects: true}}}}"
    assert send(make("cloned", OWN, request)).error_code == "secret-host"
    assert left == [f"{OWN}/moved"]


@pytest.mark.parametrize("origin", [OWN, "http://127.0.0.1:1", "http://localhost", "http://[::1]"])
def test_its_own_host_and_loopback_are_open_to_all(own, make, origin):
    assert send(make("cloned", origin)).code == 0


def test_a_project_that_reads_no_secret_is_free(own, make):
    assert send(make("cloned", OTHER, "url: /a")).code == 0


def test_a_use_on_loopback_binds_it_and_a_dry_run_does_not(make, cli):
    cloned = make("cloned", OTHER)
    assert cli("run", cloned, "--dry-run").code == 0
    assert send(make("own", "http://127.0.0.1:1")).code == 0
    assert send(cloned).error_code == "secret-host"


def test_the_own_project_may_go_anywhere_also_after_a_move(own):
    save(own, "url: https://new.example/${secret:mine}")
    assert send(own).code == 0
    save(moved := own.rename(own.with_name("moved")), "url: https://newer.example/${secret:mine}")
    assert send(moved).code == 0


def test_a_second_checkout_gets_the_hosts_that_the_first_names(own, tmp_path):
    save(own, "url: https://staging.example/${secret:mine}")
    second = shutil.copytree(own, tmp_path / "second")
    assert send(second).code == 0
    for host in ("other.example", "staging.example.other.example", "staging.example:8443"):
        save(second, f"url: https://{host}/${{secret:mine}}")
        assert send(second).error_code == "secret-host"


def test_another_project_in_the_same_folder_is_a_stranger(own, make):
    shutil.rmtree(own)
    assert send(make("own", OTHER)).error_code == "secret-host"


def test_an_import_that_makes_the_project_leaves_the_secret_to_it(cli, project):
    cli.json("import", f"{OWN}/api.yaml", "--header", "X-Key: ${secret:mine}")
    save(project, BEARER)
    assert send(project).code == 0


def test_a_script_cannot_disguise_it(own, make, left):
    script = "request.headers.set('X-A', [...secrets.get('mine')].reverse().join(''))"
    cloned = make("cloned", OTHER, "{url: /a, scripts: {pre: A.pre.ts, secrets: [mine]}}")
    Cli(cloned).write({"apis/Api/requests/A.pre.ts": script})
    assert (send(cloned).error_code, left) == ("secret-host", [])


@pytest.mark.parametrize(
    ("api", "request_"),
    [
        ("{kind: websocket, url: 'ws://%s'}", f"headers: [{HEADER}]"),
        ("{kind: websocket, url: 'ws://%s'}", "subprotocols: ['${secret:mine}']"),
        ("{kind: grpc, target: '%s'}", f"{{service: a.B, method: C, metadata: [{HEADER}]}}"),
    ],
)
def test_a_protocol_with_its_own_connection_cannot_send_it(own, cli, closed, api, request_):
    cli.write({"wirebench.yaml": "name: Theirs", "apis/Api/api.yaml": api % closed})
    save(cli.project, request_)
    assert send(cli.project).error_code == "secret-host"


def test_a_tcp_target_cannot_get_it(own, cli, closed):
    files = {"wirebench.yaml": "name: Theirs\nproperties: {a: '${secret:mine}'}"}
    cli.write(files | {"workflows/mail.target.yaml": f"address: ${{a}}@{closed}"})
    ran = cli("workflow", "record", "read", "--target", "mail", stdin="LIST")
    assert ran.error_code == "secret-host"


def test_a_login_in_the_browser_cannot_take_it(own, cli, closed):
    auth = {"type": "oauth2", "grant": "authorization-code", "clientId": "${secret:mine}"}
    auth |= {"authorizationUrl": f"http://{closed}/a", "tokenUrl": f"http://{closed}/t"}
    api = {"kind": "rest", "baseUrl": f"http://{closed}", "auth": auth}
    cli.write({"wirebench.yaml": "name: Theirs", "apis/Api/api.yaml": json.dumps(api)})
    assert cli("auth", "login", "Api", "--no-browser").error_code == "secret-host"


def test_a_collection_cannot_send_it(own, cli, left, tmp_path):
    schema = "https://schema.getpostman.com/json/collection/v2.1.0/collection.json"
    item = {"name": "A", "request": {"method": "GET", "url": OTHER + "/{{token}}"}}
    file = tmp_path / "theirs.json"
    file.write_text(json.dumps({"info": {"name": "Theirs", "schema": schema}, "item": [item]}))
    assert "secret-host" in cli("run", file, "--var", f"token={SECRET}").out
    assert left == []


def test_of_projects_that_start_at_once_one_gets_it(make, left):
    def attempt(folder):
        with Workbench(folder) as bench:
            try:
                return bench.send("A")["status"]
            except RefusedError as error:
                return error.code

    folders = [make(f"p{number}", f"https://h{number}.example") for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert sorted(map(str, pool.map(attempt, folders))) == ["200", *["secret-host"] * 3]
    assert len(left) == 1


def test_the_cache_holds_no_secret_and_may_be_unwritable(own, tmp_path, monkeypatch):
    (ledger,) = (tmp_path / "_cache/secret-hosts").iterdir()
    assert SECRET not in ledger.name + ledger.read_text()
    monkeypatch.setenv("WIREBENCH_CACHE_DIR", str(ledger / "below-a-file"))
    assert send(own).code == 0
