import re
import subprocess

import pytest
import requests

from tests.support.cli import COMMAND
from tests.support.mcp import embed
from tests.support.mocks import STOCK, envelope
from tests.support.projects import request


@pytest.fixture
def post(served):
    def post(command, arguments=None, **headers):
        headers = {"Authorization": f"Bearer {served.token}", **headers}
        url = f"{served.url}/api/{command.replace(' ', '/')}"
        return requests.post(url, json={} if arguments is None else arguments, headers=headers)

    return post


def test_the_command_prints_a_link_whose_token_opens_the_api(service, cli):
    with subprocess.Popen([*COMMAND, "ui"], stdout=subprocess.PIPE, text=True) as process:
        try:
            link = re.search(r"(http://127.0.0.1:\d+)/#token=(\S{40,})", process.stdout.readline())
            sent = requests.post(
                f"{link[1]}/api/request/send",
                json={"item": "Get order"},
                headers={"Authorization": f"Bearer {link[2]}"},
            )
        finally:
            process.terminate()
    assert sent.json()["assertions"][0]["outcome"] == "passed"
    assert [each["tags"] for each in cli.json("history", "list")["entries"]] == [["ui"]]


def test_the_command_starts_a_project_in_an_empty_folder(cli, project):
    with subprocess.Popen([*COMMAND, "ui"], stdout=subprocess.PIPE, text=True) as process:
        try:
            link = re.search(r"(http://127.0.0.1:\d+)/#token=(\S{40,})", process.stdout.readline())
            imported = requests.post(
                f"{link[1]}/api/import/source",
                json={"text": "curl http://127.0.0.1:1/a"},
                headers={"Authorization": f"Bearer {link[2]}"},
            )
        finally:
            process.terminate()
    assert (project / "wirebench.yaml").is_file(), imported.text


def edited(post, item, body):
    (name,) = post("request open", {"item": item}).json()["files"]
    return post("request send", {"item": item, "edit": {"files": {name: body}}})


def newest_id(post, item):
    return post("response newest", {"item": item}).json().get("id")


def test_the_command_names_a_port_that_is_taken(cli, service):
    assert cli("ui", "--port", service.url.rpartition(":")[2]).error_code == "port-unavailable"


@pytest.mark.parametrize(
    ("headers", "status", "code"),
    [
        ({"Authorization": None}, 401, "unauthorized"),
        ({"Authorization": "Bearer wrong"}, 401, "unauthorized"),
        ({"Host": "rebound.example"}, 403, "host-not-allowed"),
        ({"Origin": "http://elsewhere.example"}, 403, "origin-not-allowed"),
        ({"Origin": "null"}, 403, "origin-not-allowed"),
    ],
)
def test_a_guarded_call_sends_nothing(post, service, headers, status, code):
    answer = post("request send", {"item": "Get order"}, **headers)
    assert (answer.status_code, answer.json()["code"]) == (status, code)
    assert service.received == []


def test_the_pages_files_need_no_token_but_a_local_host(served):
    page = requests.get(served.url)
    assert page.headers["content-type"] == "text/html; charset=utf-8"
    assert served.token not in page.text
    policy = page.headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    for address in re.findall(r'(?:src|href)="([^"]+)"', page.text):
        assert requests.get(f"{served.url}/{address}").status_code == 200
    assert requests.get(served.url, headers={"Host": "rebound.example"}).status_code == 403
    assert requests.get(f"{served.url}/%2e%2e/front.py").status_code == 404


@pytest.mark.parametrize("command", ["import", "history prune", "send", "ui", "mcp"])
def test_only_the_pages_verbs_are_served(post, command):
    assert post(command).json()["code"] == "command-not-found"


@pytest.mark.parametrize(
    "arguments",
    [
        {"item": "Create", "bodyFile": "wirebench.yaml"},
        {"item": "Create", "saveAttachments": "out"},
        {"item": "Create", "body_file": "wirebench.yaml"},
        ["Create"],
    ],
)
def test_wrong_arguments_and_local_files_are_refused(post, service, arguments):
    answer = post("request send", arguments)
    assert (answer.status_code, answer.json()["code"]) == (400, "invalid-input")
    assert service.received == []


def test_the_tree_tells_namesakes_apart(post, cli):
    cli.write(request("Twin", "name: Get order\nurl: /twin"))
    (api,) = post("tree").json()["containers"]
    rows = [(each["method"], "/".join(each["folders"]), each["name"]) for each in api["requests"]]
    assert rows == [("GET", "", "Get order"), ("GET", "", "Get order"), ("POST", "new", "Create")]
    opened = [post("request open", {"item": each["item"]}).json() for each in api["requests"]]
    assert {each["fields"]["url"] for each in opened} == {"/orders/7", "/twin", "/orders"}


def test_a_request_never_shows_its_namesakes_response(post, cli):
    cli.write(request("Twin", "name: Get order\nurl: /twin"))
    items = [each["item"] for each in post("tree").json()["containers"][0]["requests"][:2]]
    sent = [post("request send", {"item": item}).json()["id"] for item in items]
    assert [newest_id(post, item) for item in items] == sent


def test_a_broken_file_is_shown_as_broken_until_it_is_mended(post, cli):
    cli.write({"apis/Other/api.yaml": "{}", "apis/Other/requests/A.request.yaml": "url: [1"})
    cli.write({"apis/Other/requests/B.request.yaml": "url: /b"})
    broken, good = post("tree").json()["containers"][1]["requests"]
    assert "A.request.yaml" in broken["problem"]
    assert post("request open", {"item": broken["item"]}).json()["code"] == "project-file-invalid"
    assert "problem" not in good
    assert post("request open", {"item": good["item"]}).json()["fields"]["url"] == "/b"
    before = post("revisions").json()["project"]
    cli.write({"apis/Other/requests/A.request.yaml": "url: /mended"})
    assert post("tree").json()["containers"][1]["requests"][0]["item"] == "Other/A"
    assert post("revisions").json()["project"] > before


def test_a_request_is_shown_with_its_credentials_masked(post, cli):
    text = """
        url: /login?api_key=key-in-url
        headers: [{name: Authorization, value: Bearer in-header}, {name: X-Id, value: "${id}"}]
        body: {kind: raw, file: Login.json}
    """
    body = '{"user": "ann", "password": "in-body"}'
    cli.write({**request("Login", text), "apis/Api/requests/Login.json": body})
    answer = post("request open", {"item": "Login"})
    assert not re.search("key-in-url|in-header|in-body", answer.text)
    assert answer.json()["files"] == {"Login.json": body.replace("in-body", "<redacted>")}
    assert answer.json()["fields"]["headers"][1]["value"] == "${id}"


@pytest.mark.parametrize(
    ("saved", "sent"),
    [
        (r'{"n":1,"password":"a\"é","to":"${to}"}', r'{"n":2,"password":"a\"é","to":"B&B"}'),
        (
            '{"n":1,"to":${count},"token":"a\\tb"}',
            '{"n":2,"to":7,"token":"a\\tb"}',
        ),
        (
            '<a n="1"><secret>a&lt;b</secret><secret>c</secret><to>${to}</to></a>',
            '<a n="2"><secret>a&lt;b</secret><secret>c</secret><to>B&amp;B</to></a>',
        ),
        ("n=1&password=a%26b", "n=2&password=a%26b"),
        *(
            (body, body.replace("1", "2"))
            for body in (
                '{"n":1,"note":"use ghp_aB3aB3aB3aB3aB3aB3aB3aB3 \\"now\\""}',
                '{"n":1,"db":"postgres://ann:p%40ss@db/shop","pin":4827}',
                '{"n":1,"password":"Zq9X-Zq9X","again":"is Zq9X-Zq9X"}',
                '<a n="1"><db>postgres://ann:p&amp;ss@db</db></a>',
            )
        ),
    ],
    ids=["json", "bare placeholder", "xml", "form", "shape", "url", "repeat", "xml url"],
)
def test_an_edited_body_keeps_its_placeholders_and_credentials(post, cli, service, saved, sent):
    language = {"{": "json", "<": "xml"}.get(saved[0], "text")
    body = f"{{kind: raw, file: Mine.body, language: {language}}}"
    cli.write(
        {
            "wirebench.yaml": "properties: {to: B&B, count: '7'}",
            **request("Mine", f"method: POST\nurl: /\nbody: {body}"),
            "apis/Api/requests/Mine.body": saved,
        }
    )
    shown = post("request open", {"item": "Mine"}).json()["files"]["Mine.body"]
    assert "redacted" in shown
    answer = edited(post, "Mine", shown.replace("1", "2"))
    assert service.received == [sent], answer.text


def test_an_agent_cannot_have_its_body_expanded(service, project):
    with embed(project, "--allow-send") as agent:
        refused = agent.refusal("send", item="Create", body="${$guid}", expand=True)
    assert (refused["code"], service.received) == ("invalid-input", [])


def test_a_mask_that_was_moved_is_refused(post, cli, service):
    cli.write({"apis/Api/requests/new/Create.json": '[{"token": "ann-1"}, {"token": "bob-2"}]'})
    for second in ("", ', {"note": "<redacted>"}', ', {"secret": "<redacted>"}'):
        body = f'[{{"token": "<redacted>"}}{second}]'
        answer = edited(post, "Create", body)
        assert answer.json()["code"] == "invalid-input"
    assert service.received == []


def test_an_edit_cannot_bring_a_credential_into_view(post, cli, service):
    cli.write({"apis/Api/requests/new/Create.json": '{"db": "postgres://ann:hunter2@db"}'})
    answer = edited(post, "Create", '{"db": "ann <redacted>"}')
    assert (answer.json()["code"], service.received) == ("invalid-input", [])


def test_the_messages_of_a_socket_can_be_read(post, cli):
    cli.write(
        {
            "apis/Chat/api.yaml": "kind: websocket",
            "apis/Chat/requests/one.request.yaml": "messages: [{file: a.json}]",
            "apis/Chat/requests/two.request.yaml": "messages: [{file: a.json}, {file: b.txt}]",
            "apis/Chat/requests/a.json": '{"token":"hush-1"}',
            "apis/Chat/requests/b.txt": "bye",
        }
    )
    one, two = (post("request open", {"item": name}).json() for name in ("one", "two"))
    assert one["files"] == {"a.json": '{"token":"<redacted>"}'}
    assert two["files"] == {**one["files"], "b.txt": "bye"}


def test_the_tree_tells_two_bindings_apart(post, cli):
    cli.write(STOCK)
    cli.json("import", "contract/stock.wsdl")
    (stock,) = [each for each in post("tree").json()["containers"] if each["name"] == "Stock"]
    folders = [folder for each in stock["requests"] for folder in each["folders"]]
    assert folders == ["Quote", "Ping", "Quote-2", "Ping-2"]


def test_a_requests_numbers_keep_their_digits(post, cli):
    cli.write(request("Exact", "url: /\nexamples: {price: 12345678901234567890.10}"))
    settings = post("request open", {"item": "Exact"}).json()["settings"]
    assert "price: 12345678901234567890.10" in settings


def test_a_response_is_redacted(post, service):
    service.body = '{"accessToken": "hush-hush-hush"}'
    sent = post("request send", {"item": "Get order"})
    shown = post("history show", {"id": sent.json()["id"]})
    body = sent.json()["exchange"]["response"]["body"]
    assert body == shown.json()["response"]["body"] == '{"accessToken":"<redacted>"}'


def test_another_fronts_send_moves_the_revision(post, cli):
    before = post("revisions").json()
    sent = cli.json("send", "Get order")
    after = post("revisions").json()
    assert (after["project"], after["history"] > before["history"]) == (before["project"], True)
    assert newest_id(post, "Get order") == sent["historyId"]


def test_a_damaged_history_stops_no_send(service, cli, tmp_path, request):
    cli.json("send", "Get order")
    (file,) = (tmp_path / "_history").glob("*.sqlite3")
    file.write_bytes(b"not a database" * 100)
    post = request.getfixturevalue("post")
    assert post("revisions").json()["history"] is None
    assert newest_id(post, "Get order") is None
    assert post("request send", {"item": "Get order"}).json()["exchange"]["status"] == 200
    assert post("history list").json()["code"] == "history-unavailable"


def test_a_protected_environment_needs_the_confirmation(post, cli, service):
    cli.write({"environments/live.yaml": f"protected: true\nendpoints: {{Api: '{service.url}'}}"})
    for command, what in (("request send", {"item": "Create"}), ("run selection", {})):
        answer = post(command, {**what, "environment": "live"})
        assert answer.json()["code"] == "environment-protected"
    assert service.received == []


def test_an_older_response_never_becomes_the_golden(post, cli):
    older = post("request send", {"item": "Get order"}).json()["id"]
    cli.json("send", "Get order")
    answer = post("golden keep", {"item": "Get order", "id": older})
    assert answer.json()["code"] == "stale-response"


def test_a_kept_request_has_only_assertions_that_its_response_passes(post, cli, service):
    service.status = 404
    sent = post("request send", {"item": "Get order"}).json()
    kept = post("save", {"historyId": sent["id"], "name": "Missing", "dropFailing": True}).json()
    assert "Left out" in kept["notes"][0]
    assert cli.json("send", kept["item"])["outcome"] == "passed"


def test_a_request_of_the_second_binding_is_kept_and_opens(post, cli, service):
    cli.write(STOCK)
    cli.json("import", "contract/stock.wsdl")
    cli.json("env", "set", "local", "--endpoint", f"Stock={service.url}")
    service.body, service.content_type = envelope("<a/>"), "text/xml"
    (stock,) = [each for each in post("tree").json()["containers"] if each["name"] == "Stock"]
    for quote in stock["requests"][::2]:
        sent = post("request send", {"item": quote["item"], "environment": "local"}).json()
        kept = post("save", {"historyId": sent["id"], "name": "Kept"}).json()
        assert post("request open", {"item": kept["item"]}).json()["name"] == "Kept"


def test_a_body_file_outside_the_project_is_not_read_or_written(post, project, service):
    outside = project.parent / "outside.txt"
    outside.write_text("private")
    name = "../../../../outside.txt"
    edit = {"fields": {"body": {"kind": "raw", "file": name}}}
    assert post("request send", {"item": "Get order", "edit": edit}).status_code == 400
    saving = {"item": "Get order", "edit": {**edit, "files": {name: "new"}}, "stamps": {}}
    assert post("request save", saving).status_code == 400
    assert (outside.read_text(), service.received) == ("private", [])
