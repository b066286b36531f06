"""What an agent or a terminal sees masked, what stays readable, and what can be sent back."""

import base64
import json
import random
import re

import pytest

from tests.support.mcp import embed
from tests.support.projects import snapshot
from tests.support.shop import Shop

MASK = "<redacted>"
HEX = "b0e1c0efb31f97c5ed23e19a6c711332596cdf7b"
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.EGy2z_O3xsoEmh1kZaYFEHfVA"
PAYMENT = {"authorization": {"status": "approved", "amount": 100}, "token": "ETH"}

NOTES = """
openapi: 3.0.3
info: {title: Notes, version: "1"}
paths:
  /notes:
    post:
      operationId: put
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Note"}}}}
      responses:
        "200":
          description: ""
          content: {application/json: {schema: {$ref: "#/components/schemas/Note"}}}
components:
  schemas:
    Note:
      type: object
      properties:
        word: {type: string, format: password}
        topic: {type: object, properties: {word: {type: string}}}
"""


@pytest.fixture
def shop(cli, serve):
    shop = Shop(cli, serve)
    shop.save()
    shop.save("{method: POST, url: /orders}", "Write")
    contract = cli.project.parent / "notes.yaml"
    contract.write_text(f"{NOTES}servers: [{{url: '{shop.url}'}}]\n")
    cli.json("import", contract, "--name", "Notes")
    return shop


@pytest.fixture
def agent(shop, project):
    with embed(project, "--allow-send", "--allow-write") as connected:
        yield connected


def read(shop, agent, body, *options):
    shop.answer(body, *options)
    return agent.call("shop_get_order", path={"id": 1})


def filled(shown, handles):
    """Do as an agent does: put each handle in the place of its mask."""
    for handle in handles.values():
        shown = re.sub(f"{MASK}|&lt;redacted&gt;", handle, shown, count=1)
    return shown


def stored(folder):
    return b"".join(snapshot(folder).values()).decode("latin-1")


def test_credentials_are_masked_and_their_neighbours_stay(cli, shop):
    names = ("apiToken", "newPassword", "SecretAccessKey", "private_key", "api key", "db.password")
    hidden = {name: f"k3y-{number}-of-many" for number, name in enumerate(names)}
    hidden |= {"access": JWT, "note": "ghp_" + "a1B2" * 9}
    plain = {**PAYMENT, "maxTokens": 4096, "token_type": "Bearer", "passwordRequired": True}
    plain |= {"nextPageToken": "CgR0ZXN0EgIIAQ9x", "sha1": HEX, "password": ["It is too short."]}
    shop.answer(hidden | plain, headers={"X-Auth-Token": "h3ader-1", "X-Request-Id": HEX})
    sent = cli.json("send", "Mine")
    assert json.loads(sent["body"]) == dict.fromkeys(hidden, MASK) | plain
    assert (sent["headers"]["x-auth-token"], sent["headers"]["x-request-id"]) == (MASK, HEX)


@pytest.mark.parametrize(
    ("url", "shown"), [("/users/ann/tokens", MASK), ("/signin", MASK), ("/commits", HEX)]
)
def test_a_random_value_is_masked_where_a_login_issues_it(cli, shop, url, shown):
    shop.save(f"{{method: POST, url: {url}}}")
    rest = {"userId": "760b4e88-28ad-4966-b22d-b7eb8c47d414", "name": "ci", "plan": "ProMonthly24"}
    shop.answer({"sha1": HEX, **rest})
    assert json.loads(cli.json("send", "Mine")["body"]) == {"sha1": shown, **rest}


def test_an_xml_reply_says_that_it_is_a_logins(cli, shop):
    template = "<loginResponse><return>%s</return><plan>free</plan></loginResponse>"
    shop.answer(template % HEX, "text/xml")
    assert cli.json("send", "Write")["body"] == template % "&lt;redacted&gt;"


def test_what_the_contract_marks_is_masked(cli, shop):
    note = {"word": "sesame", "topic": {"word": "doors"}}
    shown = {**note, "word": MASK}
    shop.answer(note)
    called = cli.json("call", "notes_put", "--args", {"body": note})
    assert called["result"] == shown
    assert json.loads(cli.json("history", "show", called["historyId"])["request"]["body"]) == shown
    assert json.loads(cli.json("send", "put")["body"]) == shown


def test_a_golden_compares_what_is_no_credential(cli, shop):
    shop.answer({**PAYMENT, "apiToken": "first-t0ken"})
    cli.json("snapshot", "update", "Mine", "--from", cli.json("send", "Mine")["historyId"])
    declined = {"authorization": {"status": "DECLINED", "amount": 99999}, "token": "BTC"}
    shop.answer({**declined, "apiToken": "second-t0ken"})
    changes = cli.json("send", "Mine", "--baseline", code=1)["baseline"]["changes"]
    assert [change["actual"] for change in changes] == ['"DECLINED"', "99999", '"BTC"']


def test_a_golden_with_more_masks_than_today_still_matches(cli, shop):
    body = json.dumps({"authorization": {"status": MASK, "amount": MASK}, "token": MASK})
    cli.write({"apis/Shop/requests/Mine.golden.yaml": json.dumps({"body": body, "savedAt": "x"})})
    shop.answer(PAYMENT)
    assert cli.json("send", "Mine", "--baseline")["baseline"]["status"] == "matched"


def test_a_key_in_a_query_is_masked_only_if_it_looks_generated(cli, shop):
    for key, shown in (("PROJ-12345", "PROJ-12345"), (HEX, MASK)):
        shop.save(f"url: /orders/1?key={key}")
        shop.answer({"key": key})
        sent = cli.json("send", "Mine")
        assert (sent["url"].partition("=")[2], json.loads(sent["body"])) == (shown, {"key": shown})


@pytest.mark.parametrize("password", ["1", "test", "admin", "password"])
def test_a_common_password_garbles_nothing_and_bars_no_golden(cli, shop, monkeypatch, password):
    monkeypatch.setenv("WIREBENCH_SECRET_PW", password)
    shop.save(
        """
        method: POST
        url: /admin/test/1?page=1
        auth: {type: basic, username: admin, passwordEnv: PW}
        body: {kind: raw, language: json, file: Mine.body.json}
        assertions: [{type: match, language: jsonpath, expression: $.role, equals: admin}]
        """
    )
    cli.write({"apis/Shop/requests/Mine.body.json": '{"user":"admin","password":"${secret:pw}"}'})
    plain = {"id": 1, "tag": "latest", "role": "admin", "hint": "test your password"}
    shop.answer({**plain, "password": password})
    sent = cli.json("send", "Mine")
    assert sent["url"] == f"{shop.url}/admin/test/1?page=1"
    assert json.loads(sent["body"]) == {**plain, "password": MASK}
    request = cli.json("history", "show", sent["historyId"])["request"]
    assert json.loads(request["body"]) == {"user": "admin", "password": MASK}
    assert request["headers"]["authorization"] == MASK
    updated = cli.json("snapshot", "update", "Mine", "--from", sent["historyId"])
    assert updated["redacted"] == ["/password"]


def test_a_common_secret_is_masked_where_the_request_puts_it(cli, shop, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_PW", "1")
    shop.save("url: /orders/12?p=${secret:pw}")
    shop.answer({"p": "1", "id": 1, "other": {"p": "2"}})
    sent = cli.json("send", "Mine")
    assert sent["url"] == f"{shop.url}/orders/12?p={MASK}"
    assert json.loads(sent["body"]) == {"p": MASK, "id": 1, "other": {"p": "2"}}


def test_no_error_or_check_quotes_a_common_secret(cli, shop, serve, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_PW", "hunter")
    shop.save(f"url: {serve.closed()}/a/${{secret:pw}}?p=${{secret:pw}}")
    failed = cli("send", "Mine")
    assert "127.0.0.1" in failed.err
    assert "hunter" not in failed.out + failed.err
    check = "{type: match, language: jsonpath, expression: $.item, equals: '${secret:pw}'}"
    shop.save(f"{{url: /orders/1, assertions: [{check}]}}")
    checked = cli("send", "Mine", "--json")
    assert "tea" in checked.out
    assert "hunter" not in checked.out


def test_a_failed_check_does_not_quote_a_common_password(cli, shop):
    check = "{type: match, language: jsonpath, expression: '%s', equals: x}"
    shop.save(f"{{url: /orders/1, assertions: [{check % '$.password'}, {check % '$.user'}]}}")
    shop.answer({"user": "admin", "password": "admin"})
    results = cli.json("send", "Mine", code=1)["assertions"]
    assert [result["actual"] for result in results] == [MASK, "admin"]


@pytest.mark.parametrize(
    "content",
    [
        '{\n    "title": "Caf\\u00e9",\n    "password": "Enter \\"it\\"",\n    "pin": 123456\n}\n',
        "title: Café\npassword: Enter your password\napi_key: k3y-0001\n",
        f"a {JWT} b ?token=a%2Fb-1&password=x and a literal {MASK}.",
        f"Only a literal {MASK}",
        "<?xml version='1.0'?>\n<!-- Notes -->\n<a  xmlns='urn:a' b='1'>\n"
        " <!-- c --><password>p1</password>"
        "<d><![CDATA[<x>]]></d><e></e></a>\n",
        'A=1\nPASSWORD="x y\\"z"\ndb:\n  secret: |\n    one\n    two\n  kept: 1\n',
        'user,password\nann,"a,""b"\nbob,c\n',
    ],
)
def test_a_file_in_a_string_goes_back_as_it_came(shop, agent, content):
    got = read(shop, agent, {"item": content})
    assert "redacted" in got["result"]["item"]
    agent.call("shop_create_order", body={"item": filled(got["result"]["item"], got["handles"])})
    assert shop.received[-1].json == {"item": content}


def test_every_mask_of_a_long_list_has_a_handle(shop, agent):
    talks = [{"sessionId": f"talk-{n:03}" if n % 2 else 10**6 + n, "n": n} for n in range(300)]
    got = read(shop, agent, {"item": "x", "anything": talks})
    assert list(got["handles"]) == [f"/anything/{n}/sessionId" for n in range(300)]
    text = filled(json.dumps(got["result"]), got["handles"])
    agent.call("shop_create_order", body=json.loads(text))
    agent.call("send", item="Write", body=text)
    assert [request.json["anything"] for request in shop.received[-2:]] == [talks, talks]


@pytest.mark.parametrize(
    "text",
    [
        'kept=1\nDB_PASSWORD="a \\"Zq9X"\n',
        "kept=1\nexport DB_PASSWORD=a;b&Zq9X\n",
        "db:\n  password: |\n    a\n    Zq9X\n  kept: 1\n",
        "env:\n- name: DB_PASSWORD\n  value: Zq9X\n- name: MODE\n  value: kept\n",
        "tokens:\n- a1b2c3d4e5\n- Zq9XZq9XZq9X\nother:\n- kept\n",
        "db: {password: Zq9X, user: kept}",
        'const apiKey = "Zq9X"; input("Password: ", "kept")',
        "login --password Zq9X --user kept",
        '<p>kept<br><input value="Zq9X" name="csrfmiddlewaretoken">',
        "<p>kept<br><input name=p type=password value='Zq9X'>",
        "User name,Secret access key\r\nkept,Zq9X\r\n",
        '{"API Key": "Zq9X", "plan": "kept"}',
        '{"stripe_key": "Zq9Xh2LmT0vB7cWd4Rk1", "cache_key": "kept8h2LmT0vB7cWd4Rk1"}',
    ],
)
def test_a_credential_is_masked_in_the_syntax_of_any_common_file(cli, shop, text):
    shop.answer(text, "text/plain")
    body = cli.json("send", "Mine")["body"]
    assert "Zq9X" not in body
    assert "kept" in body


@pytest.mark.parametrize(
    ("body", "expression"),
    [
        ('{"a": {"password": "first-1"}, "b": {"password": "second-2"}}', "$.b"),
        ("<r><a><password>first-1</password></a><b><pin>second-2</pin></b></r>", "//b/pin/text()"),
    ],
)
def test_a_query_of_history_gives_the_handles_of_what_it_finds(shop, agent, body, expression):
    shop.answer(body, "text/plain")
    sent = agent.call("send", item="Mine")
    found = agent.call("query", historyId=sent["historyId"], expression=expression)
    assert "second" not in json.dumps(found)
    assert list(found["handles"]) == ["/0"]
    agent.call("shop_create_order", body={"item": found["handles"]["/0"]})
    assert shop.received[-1].json == {"item": "second-2"}


@pytest.mark.parametrize(
    "hidden",
    [
        "password: |\n  one%s\n  two",
        "-----BEGIN EC PRIVATE KEY-----\nAAAA%s\n-----END EC PRIVATE KEY-----",
    ],
)
def test_a_golden_allows_for_a_credential_of_several_lines(cli, shop, hidden):
    shop.answer(f"{hidden % 1}\nplan: free\n", "text/plain")
    cli.json("snapshot", "update", "Mine", "--from", cli.json("send", "Mine")["historyId"])
    shop.answer(f"{hidden % 2}\nplan: free\n", "text/plain")
    assert cli.json("send", "Mine", "--baseline")["baseline"]["status"] == "matched"
    shop.answer(f"{hidden % 2}\nplan: paid\n", "text/plain")
    assert cli("send", "Mine", "--baseline").code == 1


def test_a_process_variable_is_judged_by_its_name(cli, shop, monkeypatch):
    monkeypatch.setenv("CLOUD_SECRET_KEY", HEX)
    monkeypatch.setenv("COMMIT", HEX[::-1])
    monkeypatch.setenv("WIREBENCH_ALLOW_ENV", "CLOUD_SECRET_KEY,COMMIT")
    shop.save("url: /orders/1?a=${#System#CLOUD_SECRET_KEY}&b=${#System#COMMIT}")
    assert cli.json("send", "Mine")["url"].endswith(f"?a={MASK}&b={HEX[::-1]}")


def test_a_fault_has_handles_of_its_own(shop, agent):
    shop.save("{method: POST, url: /graphql}")
    shop.answer({"errors": [{"message": "Retry with ?token=retry-0001"}]})
    got = agent.call("send", item="Mine", body='{"query": "{ me }"}')
    key = next(key for key in got["handles"] if key.startswith("fault:/"))
    assert "retry-0001" not in json.dumps(got)
    agent.call("shop_create_order", body={"item": got["handles"][key]})
    assert shop.received[-1].json == {"item": "retry-0001"}


def test_a_run_compiles_no_contract_that_marks_no_password(cli, shop, tmp_path, monkeypatch):
    monkeypatch.setenv("WIREBENCH_CACHE_DIR", str(tmp_path / "cold"))
    shop.save("{url: /orders/1, contract: {method: get, path: '/orders/{id}'}}")
    assert cli("run", cli.project, "Mine").code == 0
    assert not (tmp_path / "cold" / "contracts").exists()


def test_repeated_elements_get_numbered_handles(shop, agent):
    xml = "<a><password>p&amp;1</password><password>p2</password><b>kept</b></a>"
    shop.answer(xml, "text/xml")
    sent = agent.call("send", item="Mine")
    assert list(sent["handles"]) == ["/a/password", "/a/password#2"]
    body = filled(sent["body"], sent["handles"])
    agent.call("send", item="Write", body=body)
    assert shop.received[-1].data.decode() == xml


def test_a_binary_body_has_one_handle(shop, agent):
    body = b'\0\xff{"token": "t0ken-0001"}'
    got = read(shop, agent, body, "application/octet-stream")
    assert agent.refusal("shop_create_order", body={"item": got["result"]["base64"]})
    agent.call("shop_create_order", body={"item": got["handles"]["/base64"]})
    assert base64.b64decode(shop.received[-1].json["item"]) == body


@pytest.mark.parametrize("mask", [MASK, f"a {MASK} b", "&lt;redacted&gt;", "x=%3Credacted%3E"])
def test_a_mask_is_never_sent(cli, shop, agent, mask):
    body = {"item": mask}
    step = {"protocol": "p", "command": "shop_create_order", "arguments": {"body": body}}
    refusals = [
        agent.refusal("shop_create_order", body=body),
        agent.refusal("send", item="Write", body=json.dumps(body)),
        agent.refusal("wireframe_step", **step),
    ]
    assert all("would overwrite" in refusal["message"] for refusal in refusals)
    assert cli("call", "shop_create_order", "--args", {"body": body}).error_code == "invalid-input"
    assert not shop.received


@pytest.mark.parametrize(
    ("template", "path"),
    [
        ('{"n": 1, "password": "%s"}', "/password"),
        ("<a><password>%s</password></a>", "/a/password"),
    ],
)
def test_history_diff_tells_masked_values_apart(cli, shop, tmp_path, template, path):
    ids = []
    for password in ("hunter", "hunter", "hunted"):
        shop.answer(template % password, "text/plain")
        ids.append(cli.json("send", "Mine")["historyId"])
    assert cli.json("history", "diff", ids[0], ids[1])["changes"] == []
    (change,) = cli.json("history", "diff", ids[0], ids[2])["changes"]
    assert change["path"].replace("[1]", "").startswith(path)
    assert change["expected"].strip('"') == change["actual"].strip('"') == MASK
    assert cli.json("history", "diff", ids[0], ids[2], "--ignore", "//password")["changes"] == []
    assert "fingerprints" not in cli("history", "show", ids[0], "--json").out
    key = (tmp_path / "_cache" / "fingerprints.key").read_bytes().decode("latin-1")
    assert key not in stored(tmp_path / "_history")


def test_history_diff_says_when_it_cannot_tell(cli, shop, tmp_path, monkeypatch):
    shop.answer({"password": "hunter"})
    first = cli.json("send", "Mine")["historyId"]
    monkeypatch.setenv("WIREBENCH_CACHE_DIR", str(tmp_path / "another machine"))
    compared = cli.json("history", "diff", first, cli.json("send", "Mine")["historyId"])
    assert compared["changes"] == []
    assert "Masked values were not compared" in compared["warnings"][0]


def test_the_first_of_many_tokens_is_still_masked(shop, agent):
    tokens = [random.Random(number).randbytes(16).hex() for number in range(1000)]
    read(shop, agent, {"tokens": tokens})
    later = read(shop, agent, {"item": f"{tokens[0]}, {tokens[-1]}, {HEX}"})
    assert later["result"] == {"item": f"{MASK}, {MASK}, {HEX}"}


def test_a_recording_marks_credentials_and_keeps_the_rest(shop, agent, tmp_path):
    shop.answer({"access": JWT, "role": "admin"})
    arguments = {"body": {"word": "admin", "topic": {"word": "admin"}}}
    agent.call("wireframe_step", protocol="p", command="notes_put", arguments=arguments)
    agent.call("wireframe_record_done", protocol="p")
    (file,) = (tmp_path / "_history").rglob("*.json*")
    (step,) = json.loads(file.read_text("utf-8"))["steps"]
    sent, reply = step["arguments"]["body"], step["reply"]["body"]
    assert (sent["topic"], reply["role"]) == ({"word": "admin"}, "admin")
    assert sent["word"].startswith("<credential:")
    assert reply["access"].startswith("<credential:")
