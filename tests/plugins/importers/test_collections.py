"""What is imported from Postman, Bruno, HAR and `.http` files runs as it did."""

import json

import pytest

from tests.support.imports import Recorder, project_text
from tests.support.mcp import embed

TOKEN = "t0k3n-9f8e7d6c5b4a"


@pytest.fixture
def server(serve):
    return Recorder(serve)


def imported(cli, files, name=None):
    folder = cli.project.parent / "source"
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content)
        (folder / path).write_text(text, "utf-8")
    return cli.json("import", folder / (next(iter(files)) if name is None else name))


def item(name, url, pre="", test="", **request):
    events = [{"listen": "prerequest", "script": {"exec": [pre]}}]
    events.append({"listen": "test", "script": {"exec": [test]}})
    return {"name": name, "event": events, "request": {"method": "GET", "url": url, **request}}


def collection(server, *items, **keys):
    variables = [{"key": "base", "value": server.url}]
    return {"info": {"name": "Shop"}, "item": list(items), "variable": variables, **keys}


def outcomes(cli, *options, code=0):
    return [row["outcome"] for row in cli.json("run", ".", *options, code=code)["requests"]]


def test_scripts_that_assert_and_capture_become_plain(cli, server):
    login = """
        const body = pm.response.json();
        pm.test("ok", () => pm.response.to.have.status(200));
        pm.environment.set("token", body.token); pm.environment.set("id", body.id);
    """
    bearer = {"type": "bearer", "bearer": [{"key": "token", "value": "{{token}}"}]}
    url = {"raw": "{{base}}/o/:id", "host": ["{{base}}"], "path": ["o", ":id"]}
    url |= {"variable": [{"key": "id", "value": "{{id}}"}]}
    url |= {"query": [{"key": "a", "value": "1"}, {"key": "b", "value": "2", "disabled": True}]}
    folder = {"name": "Orders", "auth": bearer, "item": [item("Get", url)]}
    imported(cli, {"c.json": collection(server, item("Login", "{{base}}/in", test=login), folder)})
    assert not list(cli.project.rglob("*.js"))
    assert outcomes(cli) == ["passed", "passed"]
    second = server.seen[1]
    assert (second.target, second.headers["authorization"]) == ("/o/7?a=1", f"Bearer {TOKEN}")


@pytest.mark.parametrize(
    "chain",
    [
        "id).to.eql(7)",
        "id).to.eql('7')",
        "code).to.equal(7)",
        "code).to.equal('7')",
        "id).to.not.equal('7')",
        "id).to.be.above(7)",
        "code).to.be.a('number')",
        "none).to.exist",
        "none).to.be.null",
        "gone).to.be.null",
        "gone).to.be.undefined",
        "gone.deeper).to.be.undefined",
        "gone).to.not.equal(1)",
        "list).to.have.lengthOf(2)",
        "list).to.include(3)",
        "list).to.include('1')",
        "list).to.eql([2, 1])",
        "list).to.not.be.empty",
        "name).to.include('sl')",
        "name).to.match(/^os/i)",
        "name).to.be.oneOf(['Rome'])",
        "flag).to.be.true",
        "on).to.include('ru')",
        "place).to.include('sl')",
        "place).to.match(/sl/)",
        "place).to.have.lengthOf(1)",
        "place).to.not.be.empty",
        "list).to.have.property('0')",
        "id).to.eql(pm.variables.get('seven'))",
    ],
)
def test_an_imported_test_has_the_collections_verdict(cli, server, chain):
    server.reply = {
        "id": 7,
        "code": "7",
        "none": None,
        "list": [1, 2],
        "name": "Oslo",
        "flag": "true",
        "on": True,
        "place": {"city": "Oslo"},
    }
    test = f"pm.test('t', () => pm.expect(pm.response.json().{chain});"
    saved = collection(server, item("A", "{{base}}/a", test=test))
    saved["variable"].append({"key": "seven", "value": "7"})
    (file := cli.project.parent / "own.json").write_text(json.dumps(saved))
    expected = cli("run", file).code
    imported(cli, {"c.json": saved})
    assert cli("run", ".").code == expected


@pytest.mark.parametrize(
    ("row", "code"),
    [
        ("id: eq {{seven}}", 0),
        ("id: eq {{own}}", 0),
        ("id: neq {{seven}}", 1),
        ('id: eq "{{seven}}"', 1),
        ("id: startsWith 7", 1),
        ("list: isJson", 0),
    ],
)
def test_an_imported_assert_has_brunos_verdict(cli, server, row, code):
    server.reply = {"id": 7, "list": []}
    request = "meta {\n  name: A\n}\nget {\n  url: {{base}}/a\n}\nvars:pre-request {\n  own: 7\n}\n"
    files = {"bruno.json": {"name": "B"}, "a.bru": f"{request}assert {{\n  res.body.{row}\n}}\n"}
    files["environments/L.bru"] = f"vars {{\n  base: {server.url}\n  seven: 7\n}}\n"
    imported(cli, files, "")
    assert cli("run", ".", "-e", "L").code == code


@pytest.mark.parametrize("script", ["const a = %s;", "console.log(%s);"])
def test_a_read_through_a_missing_field_still_fails(cli, server, script):
    server.reply = {"here": {}}
    tests = {name: script % f"pm.response.json().{name}.id" for name in ("here", "gone")}
    items = [item(name, "{{base}}/a", test=test) for name, test in tests.items()]
    imported(cli, {"c.json": collection(server, *items)})
    assert outcomes(cli, code=1) == ["passed", "failed"]


def test_a_number_in_a_data_file_is_one_to_a_postman_script(cli, server):
    test = "pm.test('t', () => pm.response.to.have.status(pm.iterationData.get('code')))"
    imported(cli, {"c.json": collection(server, item("A", "{{base}}/a", test=test))})
    cli.write({"rows.csv": "case,code\na,200\nb,201\n"})
    assert outcomes(cli, "--data", "rows.csv", code=1) == ["passed", "failed"]


def test_any_other_script_is_kept_and_runs(cli, server, monkeypatch):
    pre = """
        pm.variables.set("sum", [1, 2].reduce((a, b) => a + b));
        pm.request.headers.add({key: "X-Both", value: pm.environment.get("apiKey") + "{{sum}}"});
        const password = "hunter-22-b7";
    """
    test = (
        "for (const n of [7, 8]) pm.test('is ' + n, () => pm.expect(pm.response.json().id).eql(n))"
    )
    body = {"mode": "raw", "raw": '{"sum": {{sum}}}'}
    first = item("A", "{{base}}/a", pre, test, method="POST", body=body)
    report = imported(cli, {"c.json": collection(server, first, item("B", "{{base}}/b/{{sum}}"))})
    values = [{"key": "apiKey", "value": "k3y-0123456789", "type": "secret"}]
    later = imported(cli, {"e.json": {"name": "Test", "values": values}})
    assert not [v for v in ("hunter-22", "k3y-0123") if v in project_text(cli.project)]
    assert cli("run", ".", "-e", "Test").code == 3
    for secret in report["secrets"] + later["secrets"]:
        monkeypatch.setenv(secret["variable"], "given")
    row, _ = cli.json("run", ".", "-e", "Test", code=1)["requests"]
    assert [each["outcome"] for each in row["assertions"]] == ["passed", "failed"]
    first, second = server.seen[-2:]
    assert (first.headers["x-both"], first.body, second.target) == ("given3", b'{"sum": 3}', "/b/3")


@pytest.mark.parametrize(
    "script",
    [
        'const password = pm.environment.get("password") || "%s";',
        'const headers = [{value: "%s", key: "X-Api-Key"}];',
        'CryptoJS.HmacSHA256(["a", "b"].join(""), "%s");',
        'pm.request.headers.add("X-Api-Key: %s");',
        'pm.expect(pm.response.json().token).to.eql("%s");',
        'if (pm.variables.get("password") === "%s") {}',
        'btoa("ann:%s");',
    ],
)
def test_a_credential_in_a_script_is_not_copied(cli, server, script):
    plain = 'CryptoJS.HmacSHA256("plain-message", key); const city = given.city || "Trondheim-7";'
    saved = collection(server, item("A", "{{base}}/a", script % "Hunter2-pw-991" + plain))
    assert imported(cli, {"c.json": saved})["secrets"]
    text = project_text(cli.project)
    assert ("Hunter2" in text, plain in text) == (False, True)


def test_globals_become_the_projects_properties(cli, server):
    imported(cli, {"c.json": collection(server, item("A", "{{base}}/{{path}}"))})
    values = [{"key": "path", "value": "here"}]
    imported(cli, {"g.json": {"values": values, "_postman_variable_scope": "globals"}})
    assert (outcomes(cli), server.seen[0].target) == (["passed"], "/here")


def test_an_agents_import_reads_no_secret_of_the_project(cli, server, monkeypatch):
    cli.write({"wirebench.yaml": "name: P\nproperties: {token: '${secret:token}'}\n"})
    monkeypatch.setenv("WIREBENCH_SECRET_TOKEN", "pay-0123456789")
    bearer = {"type": "bearer", "bearer": [{"key": "token", "value": "{{token}}"}]}
    items = [
        item("A", "{{base}}/{{token}}"),
        item("B", "{{base}}/{{secret:token}}"),
        item("C", "{{base}}/", auth=bearer),
        item("D", "{{base}}/{{copy}}", "pm.variables.set('copy', pm.variables.get('token'))"),
    ]
    with embed(cli.project, "--allow-write", "--allow-send") as agent:
        agent.call("import", text=json.dumps(collection(server, *items)))
        assert all(agent.refusal("send", item=each["name"]) for each in items)
    assert not server.seen


def test_a_bruno_folder(cli, server):
    first = """meta {\n  name: First\n  seq: 1\n}\npost {\n  url: {{base}}/a\n  body: json\n}
body:json {\n  {"n": 1}\n}\nassert {\n  res.body.id: eq 7\n}
script:pre-request {\n  req.setBody({n: req.getBody().n + 1});\n}
script:post-response {\n  bru.setVar("next", res.body.id + 1);\n}
"""
    second = "meta {\n  name: Also\n  seq: 2\n}\nget {\n  url: {{base}}/b/{{next}}\n}\n"
    second += "assert {\n  res.status: eq 201\n}\n"
    environment = f"vars {{\n  base: {server.url}\n}}\n"
    files = {"bruno.json": {"name": "B"}, "z.bru": first, "a.bru": second}
    imported(cli, files | {"environments/Local.bru": environment}, "")
    assert outcomes(cli, "-e", "Local", code=1) == ["passed", "failed"]
    assert [(seen.target, seen.body) for seen in server.seen] == [("/a", b'{"n":2}'), ("/b/8", b"")]


def test_a_har_file(cli, server, monkeypatch):
    headers = {":path": "/a", "Cookie": "sid=s3ss10n-abcdef", "X-A": "${b} {{c}}"}
    headers |= {"Content-Length": "99", "Accept-Encoding": "zstd, gzip"}
    request = {"method": "POST", "url": f"{server.url}/a?q=a%20b"}
    request["headers"] = [{"name": name, "value": value} for name, value in headers.items()]
    request["postData"] = {"mimeType": "application/json", "text": '{"a": 1}'}
    entries = [{"request": request}, {"request": {"url": "data:text/plain,a"}}]
    report = imported(cli, {"a.har": {"log": {"entries": entries}}})
    assert [each["where"] for each in report["problems"]] == ["entry 2"]
    assert "s3ss10n" not in project_text(cli.project)
    monkeypatch.setenv(report["secrets"][0]["variable"], "sid=given")
    cli.json("send", "POST a")
    (seen,) = server.seen
    assert (seen.target, seen.body, seen.headers["x-a"]) == (
        "/a?q=a%20b",
        b'{"a": 1}',
        "${b} {{c}}",
    )
    assert (seen.headers["cookie"], seen.headers["accept-encoding"]) == ("sid=given", "gzip")


def test_an_http_file(cli, server, monkeypatch):
    text = """@path = orders

### Log in
# @name login
POST {{base}}/in HTTP/1.1
Authorization: Basic ann {{password}}
Content-Type: application/json

{"a": 1}

> {%
  client.test("ok", function () { client.assert(response.status === 200); });
%}

###
GET {{base}}/{{path}}/{{login.response.body.$.id}}
    ?page=2

> {% [7].forEach((id) => client.test("id", () => client.assert(response.body.id === id))); %}
"""
    files = {"a.http": text, "http-client.env.json": {"dev": {"base": server.url}}}
    imported(cli, files | {"http-client.private.env.json": {"dev": {"password": "hunter-22"}}})
    assert "hunter" not in project_text(cli.project)
    monkeypatch.setenv("WIREBENCH_SECRET_PASSWORD", "given")
    rows = cli.json("run", ".", "-e", "dev")["requests"]
    assert [[each["label"] for each in row["assertions"]] for row in rows] == [["ok"], ["id"]]
    first, second = server.seen
    assert (first.body, first.headers["authorization"]) == (b'{"a": 1}', "Basic YW5uOmdpdmVu")
    assert second.target == "/orders/7?page=2"


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("c.json", '{"info": {"_postman_id": "1"},\n"item": [}', "c.json:2:10"),
        ("a.har", '{"log": {"entries": [{"request": {}}]}}', "$.log.entries[0].request"),
        ("a.http", "GET http://localhost\n{}", "a.http:2"),
    ],
)
def test_a_broken_file_is_named_and_nothing_is_written(cli, name, content, place):
    (file := cli.project.parent / name).write_text(content)
    ran = cli("import", file)
    assert (ran.code, place in ran.err, list(cli.project.iterdir())) == (2, True, []), ran.err


@pytest.mark.parametrize("name", ["a.http", "a.txt"])
def test_an_http_file_may_end_its_lines_with_cr_alone(cli, server, name):
    text = f"### One\rPOST {server.url}/a\rX-A: 1\r\rfirst\rsecond\r\r### Two\rGET {server.url}/b\r"
    (file := cli.project.parent / name).write_bytes(text.encode())
    cli.json("import", file)
    for item in ("One", "Two"):
        cli.json("send", item)
    first, second = server.seen
    assert (first.headers["x-a"], first.body, second.target) == ("1", b"first\nsecond", "/b")
