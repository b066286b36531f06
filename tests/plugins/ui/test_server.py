import re
import subprocess

import pytest
import requests

from tests.support.cli import COMMAND
from tests.support.mcp import embed
from tests.support.mocks import STOCK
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
                f"{link[1]}/api/send",
                json={"item": "Get order"},
                headers={"Authorization": f"Bearer {link[2]}"},
            )
        finally:
            process.terminate()
    assert sent.json()["outcome"] == "passed"
    assert [each["tags"] for each in cli.json("history", "list")["entries"]] == [["ui"]]


def test_the_command_needs_a_project(cli):
    assert cli("ui").error_code == "project-not-found"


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
    answer = post("send", {"item": "Get order"}, **headers)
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


@pytest.mark.parametrize("command", ["import", "history prune", "env set", "ui", "mcp"])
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
    answer = post("send", arguments)
    assert (answer.status_code, answer.json()["code"]) == (400, "invalid-input")
    assert service.received == []


def test_the_tree_tells_namesakes_apart(post, cli):
    cli.write(request("Twin", "name: Get order\nurl: /twin"))
    (api,) = post("tree").json()["containers"]
    rows = [(each["method"], each["folder"], each["name"]) for each in api["requests"]]
    assert rows == [("GET", "", "Get order"), ("GET", "", "Get order"), ("POST", "new", "Create")]
    opened = [post("request", {"item": each["item"]}).json() for each in api["requests"]]
    assert {each["settings"]["url"] for each in opened} == {"/orders/7", "/twin", "/orders"}


def test_a_request_never_shows_its_namesakes_response(post, cli):
    cli.write(request("Twin", "name: Get order\nurl: /twin"))
    items = [each["item"] for each in post("tree").json()["containers"][0]["requests"][:2]]
    sent = [post("send", {"item": item}).json()["historyId"] for item in items]
    assert [post("request", {"item": item}).json()["newestId"] for item in items] == sent


def test_a_broken_file_is_shown_as_broken_until_it_is_mended(post, cli):
    cli.write({"apis/Other/api.yaml": "{}", "apis/Other/requests/A.request.yaml": "url: [1"})
    cli.write({"apis/Other/requests/B.request.yaml": "url: /b"})
    broken, good = post("tree").json()["containers"][1]["requests"]
    assert "A.request.yaml" in broken["problem"]
    assert post("request", {"item": broken["item"]}).json()["code"] == "project-file-invalid"
    assert "problem" not in good
    assert post("request", {"item": good["item"]}).json()["settings"] == {"url": "/b"}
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
    answer = post("request", {"item": "Login"})
    assert not re.search("key-in-url|in-header|in-body", answer.text)
    assert answer.json()["body"] == '{"user":"ann","password":"<redacted>"}'
    assert answer.json()["settings"]["headers"][1]["value"] == "${id}"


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
    shown = post("request", {"item": "Mine"}).json()["body"]
    assert "redacted" in shown
    answer = post("send edited", {"item": "Mine", "body": shown.replace("1", "2")})
    assert service.received == [sent], answer.text


def test_an_agent_cannot_have_its_body_expanded(service, project):
    with embed(project, "--allow-send") as agent:
        refused = agent.refusal("send", item="Create", body="${$guid}", expand=True)
    assert (refused["code"], service.received) == ("invalid-input", [])


def test_a_mask_that_was_moved_is_refused(post, cli, service):
    cli.write({"apis/Api/requests/new/Create.json": '[{"token": "ann-1"}, {"token": "bob-2"}]'})
    for second in ("", ', {"note": "<redacted>"}', ', {"secret": "<redacted>"}'):
        body = f'[{{"token": "<redacted>"}}{second}]'
        answer = post("send edited", {"item": "Create", "body": body})
        assert answer.json()["code"] == "invalid-input"
    assert service.received == []


def test_an_edit_cannot_bring_a_credential_into_view(post, cli, service):
    cli.write({"apis/Api/requests/new/Create.json": '{"db": "postgres://ann:hunter2@db"}'})
    answer = post("send edited", {"item": "Create", "body": '{"db": "ann <redacted>"}'})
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
    one, two = (post("request", {"item": name}).json() for name in ("one", "two"))
    assert (one["body"], one["files"]) == ('{"token":"<redacted>"}', {})
    assert (two["body"], two["files"]) == (None, {"a.json": one["body"], "b.txt": "bye"})


def test_the_tree_tells_two_bindings_apart(post, cli):
    cli.write(STOCK)
    cli.json("import", "contract/stock.wsdl")
    (stock,) = [each for each in post("tree").json()["containers"] if each["name"] == "Stock"]
    assert [each["folder"] for each in stock["requests"]] == ["Quote", "Ping", "Quote-2", "Ping-2"]


def test_a_requests_numbers_keep_their_digits(post, cli):
    cli.write(request("Exact", "url: /\nexamples: {price: 12345678901234567890.10}"))
    settings = post("request", {"item": "Exact"}).json()["settings"]
    assert settings["examples"] == {"price": "12345678901234567890.10"}


def test_a_response_is_redacted(post, service):
    service.body = '{"accessToken": "hush-hush-hush"}'
    sent = post("send", {"item": "Get order"})
    shown = post("history show", {"id": sent.json()["historyId"]})
    assert sent.json()["body"] == shown.json()["response"]["body"] == '{"accessToken":"<redacted>"}'


def test_another_fronts_send_moves_the_revision(post, cli):
    before = post("revisions").json()
    sent = cli.json("send", "Get order")
    assert post("revisions").json() == {**before, "history": before["history"] + 1}
    assert post("request", {"item": "Get order"}).json()["newestId"] == sent["historyId"]


def test_a_damaged_history_stops_no_send(service, cli, tmp_path, request):
    cli.json("send", "Get order")
    (file,) = (tmp_path / "_history").glob("*.sqlite3")
    file.write_bytes(b"not a database" * 100)
    post = request.getfixturevalue("post")
    assert post("revisions").json()["history"] is None
    assert post("request", {"item": "Get order"}).json()["newestId"] is None
    assert post("send", {"item": "Get order"}).json()["status"] == 200
    assert post("history list").json()["code"] == "history-unavailable"
