"""What a call gives back: rows, pages, files, and no more words than it needs."""

import base64
import json

import pytest
from werkzeug import Response

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
ROWS = [{"n": n, "user": {"login": f"u{n}"}, "labels": [{"name": "a"}]} for n in range(5)]
CONTRACT = """
openapi: 3.0.3
info: {title: Desk, version: "1"}
security: [{token: []}, {sudo: []}]
components:
  securitySchemes:
    token: {type: apiKey, in: header, name: X-Token}
    sudo: {type: apiKey, in: header, name: Sudo}
paths:
  /rows:
    get:
      operationId: rows
      parameters: [{name: page, in: query, schema: {type: integer}}]
      responses: {"200": {description: ""}}
    post:
      operationId: add
      requestBody:
        content:
          application/json:
            schema:
              properties: {title: {type: string}, blob: {type: string, format: byte}}
      responses: {"200": {description: ""}}
    patch:
      operationId: either
      requestBody:
        content:
          application/json: &either
            schema: {properties: {title: {type: string}, file: {type: string, format: binary}}}
          multipart/form-data: *either
      responses: {"200": {description: ""}}
    put:
      operationId: upload
      requestBody:
        content:
          multipart/form-data:
            schema: {properties: {file: {type: string, format: binary}, open: {}}}
      responses: {"200": {description: ""}}
"""


@pytest.fixture
def desk(cli, serve, tmp_path):
    """Two rows to a page, in an envelope. Each row has a token. Gives the requests that came."""
    received = []

    def respond(request):
        request.get_data()
        request.uploads = {name: (it.filename, it.read()) for name, it in request.files.items()}
        received.append(request)
        page = int(request.args.get("page", 1))
        rows = [{**row, "accessToken": f"s3cr3t-{row['n']}-0123456789"} for row in ROWS]
        following = f"{request.base_url}?page={page + 1}" if page < 3 else None
        body = {"next": following, "results": rows[2 * page - 2 : 2 * page]}
        return Response(json.dumps(body), content_type="application/json")

    (tmp_path / "desk.yaml").write_text(
        f"{CONTRACT}servers: [{{url: '{serve.function(respond)}'}}]"
    )
    cli.json("import", tmp_path / "desk.yaml", "--name", "Desk")
    return received


def test_fields_give_rows(agent, shop):
    fields = ["n", "user.login", "labels.name"]
    for body in (ROWS, {"count": 5, "data": ROWS}):
        shop.answer(body)
        rows = agent.call("shop_create_order", body={"item": "a"}, fields=fields)
        assert rows["result"][1] == {"n": 1, "user.login": "u1", "labels.name": ["a"]}
    shop.answer(ROWS[0])
    one = agent.call("shop_create_order", body={"item": "a"}, fields="n,user.logn")
    assert one["result"] == {"n": 0, "user.logn": None}
    assert one["notes"] == ["No row has 'user.logn'. Did you mean 'user.login'?"]


@pytest.mark.parametrize("narrowing", [{"select": "$.id"}, {"fields": ["id"]}])
def test_an_error_is_never_narrowed(agent, shop, narrowing):
    shop.answer({"message": "No such order"}, status=404)
    called = agent.call("shop_get_order", narrowing, path={"id": 1})
    assert called["result"] == {"message": "No such order"}


@pytest.mark.parametrize(
    ("jq", "answer"),
    [
        (".[].user.login", "$[*].user.login"),
        (".data | map(.id)", "$.data[*].id"),
        ('.[] | select(.state == "a.b") | .n', '$[?@.state == "a.b"].n'),
        (".[] | {n, who: .user.login}", "$[*] with `fields` n, user.login"),
    ],
)
def test_jq_is_answered_with_its_jsonpath(agent, shop, jq, answer):
    assert agent.refusal("shop_log_in", select=jq)["message"].endswith(f"it is {answer}")
    assert answer in agent.refusal("query", expression=jq, text="[]")["message"]
    assert shop.received == []


def test_pages_are_joined_and_a_result_says_when_there_is_more(desk, start):
    agent = start("--allow-send")
    assert agent.call("desk_rows")["more"]
    two = agent.call("desk_rows", pages=2)
    assert (two["more"], len(two["result"]["results"])) == (True, 4)
    assert len({two["handles"][f"/results/{n}/accessToken"] for n in range(4)}) == 4
    whole = agent.call(
        "request", container="Desk", method="GET", path="rows", pages=9, fields=["n"]
    )
    assert (whole["result"], "more" in whole) == ([{"n": n} for n in range(5)], False)


def test_a_list_that_cannot_be_read_to_its_end_is_no_success(shop, cli):
    shop.answer({"items": [1], "hasMore": True})
    ran = cli("request", "Shop", "GET", "/x", "--pages", "2", "--json")
    called = json.loads(ran.out)
    assert (ran.code, called["ok"], called["result"]["items"]) == (3, False, [1])


def test_a_result_is_short_and_tells_of_drift_once(agent, shop):
    shop.answer({"item": "tea", "counts": ["a", "a"]}, headers={"Vary": "*", "ETag": "1"})
    field = agent.start("shop_get_order", path={"id": 1}, select="$.item").result().content[0].text
    assert len(field) < 300
    first, second = (agent.call("shop_get_order", path={"id": 1}) for _ in range(2))
    assert list(first)[:2] == ["historyId", "notes"]
    assert first["headers"] == {"etag": "1", "content-type": "application/json"}
    assert (len(first["notes"]), second["notes"]) == (1, [])
    whole = agent.call("shop_get_order", path={"id": 1}, verbose=True)
    assert (whole["notes"], whole["headers"]["vary"]) == (first["notes"], "*")


def test_half_a_surrogate_pair_is_readable_and_masked_as_usual(agent, shop):
    shop.answer(r'{"item": "a \ud83d \ud83d\ude00 \\ud83d", "password": "hunter2-hunter2"}')
    called = agent.call("shop_get_order", path={"id": 1})
    assert called["result"] == {"item": "a \ufffd 😀 \\ud83d", "password": "<redacted>"}
    found = agent.call("query", historyId=called["historyId"], expression="$.password")
    assert found["results"] == ["<redacted>"]


def test_a_misspelt_key_gets_its_near_name(desk, start):
    notes = start("--allow-send").call("desk_add", body={"titel": "a"})["notes"]
    assert any("no 'titel'" in note and "Did you mean 'title'?" in note for note in notes)


def test_a_second_schemes_header_goes_beside_the_auth(desk, start, project, monkeypatch):
    variable = (project / "apis/Desk/api.yaml").read_text().split("valueEnv: ")[1].split()[0]
    monkeypatch.setenv(f"WIREBENCH_SECRET_{variable}", "the-projects-token")
    agent = start("--allow-send")
    agent.call("desk_rows", headers={"Sudo": "bob"})
    agent.call("desk_rows", headers={"X-Token": "my-own-token"})
    assert [(each.headers["X-Token"], each.headers.get("Sudo")) for each in desk] == [
        ("the-projects-token", "bob"),
        ("my-own-token", None),
    ]


def test_a_file_url_stands_for_bytes_and_is_text_elsewhere(desk, start, tmp_path):
    (tmp_path / "in").mkdir()
    (file := tmp_path / "in/a b.png").write_bytes(PNG)
    url, agent = file.as_uri(), start("--allow-send", "--files", file.parent)
    agent.call("desk_upload", body={"file": url, "open": url})
    assert desk[0].uploads == {"file": ("a b.png", PNG), "open": ("a b.png", PNG)}
    agent.call("desk_add", body={"title": url, "blob": url})
    assert desk[1].json == {"title": url, "blob": base64.b64encode(PNG).decode()}
    agent.call("request", container="Desk", method="PUT", path="/raw", body=url)
    assert (desk[2].mimetype, desk[2].data) == ("image/png", PNG)
    (hidden := file.with_name(".env")).write_text("a=1")
    for name in ("file", "open"):
        refusal = agent.refusal("desk_upload", body={name: hidden.as_uri()})
        assert refusal["code"] == "file-not-allowed"


def test_a_file_goes_into_a_plain_string_in_the_form_that_its_url_names(desk, start, tmp_path):
    (file := tmp_path / "ci.yml").write_bytes(content := "\ufeffrun: ${HOME} é\r\n".encode())
    url, agent = file.as_uri(), start("--allow-send", "--files", tmp_path)
    forms = {"#base64": base64.b64encode(content).decode(), "#text": "run: ${HOME} é\r\n"}
    for form, sent in forms.items():
        assert "#base64" not in str(agent.call("desk_add", body={"title": url + form})["notes"])
        agent.call("request", container="Desk", method="PUT", path="/x", body={"title": url + form})
        assert [request.json for request in desk[-2:]] == [{"title": sent}] * 2
        hidden = {"title": file.with_name(".env").as_uri() + form}
        assert agent.refusal("desk_add", body=hidden)["code"] == "file-not-allowed"
    assert "#base64" in agent.call("desk_add", body={"title": url})["notes"][-1]


def test_a_file_chooses_multipart_where_json_is_offered_too(desk, start, tmp_path):
    (file := tmp_path / "a.png").write_bytes(PNG)
    agent = start("--allow-send", "--files", tmp_path)
    agent.call("desk_either", body={"title": "x", "file": file.as_uri()})
    agent.call("desk_either", body={"title": "x"})
    assert (desk[0].uploads, desk[1].json) == ({"file": ("a.png", PNG)}, {"title": "x"})


def test_cut_pages_do_not_send_the_agent_to_the_last_page_for_all(desk, start):
    cut = start("--allow-send", "--max-result", "900").call("desk_rows", pages=9)
    assert "one page, by its id in pageHistoryIds" in cut["notes"][-1]
    assert len(cut["pageHistoryIds"]) == 3


@pytest.mark.parametrize("path", ["/tmp/data/report", "docs/readme", "Makefile"])
def test_a_path_that_is_valid_base64_is_not_uploaded(desk, start, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Makefile").touch()
    assert (
        "file: URL" in start("--allow-send").refusal("desk_upload", body={"file": path})["message"]
    )
    assert desk == []


def test_save_to_keeps_the_bytes_and_replaces_nothing_unasked(shop, start, tmp_path, project):
    shop.answer(PNG, "image/png")
    file = tmp_path / "out/a.png"
    get = {"path": {"id": 1}, "saveTo": str(file)}
    for flags, code in [
        (("--files", tmp_path), "write-not-allowed"),
        (("--allow-write",), "file-not-allowed"),
    ]:
        assert start("--allow-send", *flags).refusal("shop_get_order", get)["code"] == code
    agent = start("--allow-send", "--allow-write", "--files", tmp_path, "--files", project)
    for own in ("environments/x.yaml", "apis/Shop/x.json", ".git/config"):
        refusal = agent.refusal("shop_get_order", get, saveTo=str(project / own))
        assert refusal["code"] == "file-not-allowed"
    assert agent.call("shop_get_order", get)["saved"]["size"] == len(PNG)
    assert agent.refusal("shop_get_order", get)["code"] == "file-exists"
    shop.answer({"message": "Gone"}, status=410)
    assert agent.call("shop_get_order", get, overwrite=True)["result"] == {"message": "Gone"}
    assert (file.read_bytes(), len(shop.received)) == (PNG, 2)
    agent.call("shop_log_in", saveTo=file.as_uri(), overwrite=True)
    assert json.loads(file.read_text()) == {"user": "ann", "accessToken": "<redacted>"}


def test_a_small_image_comes_as_an_image(agent, shop):
    shop.answer(PNG, "application/octet-stream")
    text, image = agent.start("shop_get_order", path={"id": 1}).result().content
    assert (image.mime_type, base64.b64decode(image.data)) == ("image/png", PNG)
    assert "base64" not in json.loads(text.text)["result"]
