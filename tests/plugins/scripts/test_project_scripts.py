"""The `scripts` of a project run on every front, and reach only what they are granted."""

import hashlib
import hmac
import json
import os
import sys

import pytest
from werkzeug import Response

from tests.support.imports import Recorder
from tests.support.mcp import embed

SECRET = "s3cr3t-0123456789"


@pytest.fixture
def server(cli, serve, monkeypatch):
    recorder = Recorder(serve)
    monkeypatch.setenv("WIREBENCH_SECRET_KEY", SECRET)
    properties = {"base": recorder.url, "city": 'O"slo', "key": "${secret:key}"}
    cli.write(
        {
            "wirebench.yaml": json.dumps({"name": "P", "properties": properties}),
            "apis/A/api.yaml": "baseUrl: ${base}",
        }
    )
    return recorder


def save(cli, name, pre=None, post=None, scripts=None, text=None, **keys):
    folder, scripts = "apis/A/requests", dict(scripts or {})
    ending = "js" if "api" in scripts else "ts"
    for phase, code in (("pre", pre), ("post", post)):
        if code:
            scripts[phase] = f"{name}.{phase}.{ending}"
            cli.write({f"{folder}/{scripts[phase]}": code})
    if text:
        keys |= {"method": "POST", "body": {"kind": "raw", "file": f"{name}.json"}}
        cli.write({f"{folder}/{name}.json": text})
    request = {"url": f"/{name}", "scripts": scripts, **keys}
    cli.write({f"{folder}/{name}.request.yaml": json.dumps(request)})


def rows(cli, *options, code=0):
    return cli.json("run", ".", *options, code=code)["requests"]


def test_a_script_signs_what_is_sent(cli, server):
    pre = """
        request.body.json.count = 2;
        request.query.set("v", props.get("city"));
        request.headers.set("X-Sum", crypto.hmac("sha256", secrets.get("key"), request.body.text));
    """
    save(cli, "a", pre, scripts={"secrets": ["key"]}, text='{"in": "${city}", "id": "${$guid}"}')
    assert cli("send", "a").code == 0
    (seen,) = server.seen
    assert (seen.target, json.loads(seen.body)["in"]) == ("/a?v=O%22slo", 'O"slo')
    assert json.loads(seen.body)["count"] == 2
    assert seen.headers["x-sum"] == hmac.new(SECRET.encode(), seen.body, hashlib.sha256).hexdigest()


def test_tests_are_assertions_and_values_reach_later_requests(cli, server):
    post = """
        test("is seven", () => expect(response.json().id).toBe(7));
        test("is eight", () => expect(response.json()).toHaveProperty("id", 8));
        vars.set("id", response.json().id);
        log("seen", response.status);
    """
    save(cli, "a", post=post)
    save(cli, "b", url="/b/${#Sequence#id}")
    first, _ = rows(cli, "--jobs", "4", code=1)
    found = [(each["type"], each["label"], each["outcome"]) for each in first["assertions"]]
    assert found == [("script", "is seven", "passed"), ("script", "is eight", "failed")]
    assert (first["notes"], server.seen[1].target) == (["console: seen 200"], "/b/7")
    steps = {"kind": "sequence", "name": "S", "steps": [{"request": "A/a"}, {"request": "A/b"}]}
    steps["settings"] = {"stopOnFailure": False}
    cli.write({"sequences/S.sequence.yaml": json.dumps(steps)})
    assert [row["outcome"] for row in rows(cli, "--sequence", "S", code=1)] == ["failed", "passed"]


@pytest.mark.skipif(sys.version_info >= (3, 15), reason="dukpy has no wheel")
def test_types_are_stripped(cli, server):
    post = """
        interface Order { id: number }
        const same = <T,>(value: T): T => value;
        test("typed", () => expect(same<Order>(response.json() as Order).id!).toBe(7));
    """
    save(cli, "a", post=post)
    save(cli, "b", post="\nconst a: = 1;")
    first, second = rows(cli, code=3)
    assert [each["outcome"] for each in first["assertions"]] == ["passed"]
    assert second["error"]["message"].startswith("b.post.ts, line 2")
    assert len(server.seen) == 1


def test_levels_run_from_the_outside_in_also_for_a_free_request(cli, server):
    add = "request.headers.set('X-By', (request.headers.get('X-By') ?? '') + '%s')"
    cli.write(
        {
            "apis/A/api.yaml": "baseUrl: ${base}\nscripts: {pre: api.pre.ts}",
            "apis/A/api.pre.ts": add % "api",
            "apis/A/requests/F/folder.yaml": "scripts: {pre: renamed.pre.ts}",
            "apis/A/requests/F/folder.pre.ts": add % " folder",
            "apis/A/requests/F/a.request.yaml": "url: /a\nscripts: {pre: a.pre.ts}",
            "apis/A/requests/F/a.pre.ts": add % " ${own}",
        }
    )
    cli.json("send", "a")
    cli.json("request", "A", "GET", "/free")
    assert [seen.headers["x-by"] for seen in server.seen] == ["api folder ${own}", "api"]


@pytest.mark.parametrize(
    ("api", "pre", "code"),
    [
        (None, "secrets.get('key')", "script-secret-denied"),
        (None, "try { props.get('key') } catch {}", "script-secret-denied"),
        ("postman", "pm.variables.get('key')", "script-secret-denied"),
        ("postman", "pm.request.headers.add({key: 'X', value: '{{key}}'})", "script-secret-denied"),
        ("bruno", "bru.interpolate('{{key}}')", "script-secret-denied"),
        (None, "request.url = 'http://127.0.0.1:1/a'", "script-origin-change"),
        ("postman", "pm.environment.set('base', 'http://127.0.0.1:1')", "script-origin-change"),
        (None, "while (true);", "script-timeout"),
        (None, "request.cookies = 1", "script-unsupported"),
        (None, "throw new Error('no')", "script-error"),
        ("insomnia", "1", "script-unsupported"),
    ],
)
def test_a_script_that_goes_wrong_stops_its_request_alone(cli, server, api, pre, code):
    save(cli, "a", pre, scripts={"timeoutMs": 300} | ({"api": api} if api else {}))
    save(cli, "b")
    first, second = rows(cli, code=3)
    assert first["error"]["code"] == code
    if "'base'" not in pre:
        assert (second["outcome"], [seen.target for seen in server.seen]) == ("passed", ["/b"])


def test_a_secret_in_the_request_or_echoed_is_not_shown_to_a_script(cli, server):
    server.reply = {"echo": SECRET}
    spell = "log([...%s].join(' '))"
    pre = spell % "request.headers.get('X-A')" + "; request.headers.set('X-B', '${secret:key}2')"
    save(cli, "a", pre, spell % "response.text", headers=[{"name": "X-A", "value": "${key}"}])
    (row,) = rows(cli)
    assert SECRET not in "".join(row["notes"]).replace(" ", "")
    assert "echo" in "".join(row["notes"]).replace(" ", "")
    assert (server.seen[0].headers["x-a"], server.seen[0].headers["x-b"]) == (
        SECRET,
        "${secret:key}2",
    )


def test_a_run_follows_jumps_and_skips(cli, server):
    save(cli, "a", post="vars.set('n', Number(vars.get('n') ?? 0) + 1)")
    save(cli, "b", post="execution.setNextRequest(vars.get('n') < 2 ? 'a' : 'd')")
    save(cli, "c")
    save(cli, "d", pre="execution.skipRequest()")
    save(cli, "e", post="execution.setNextRequest('nowhere')")
    found = [(row["name"], row["outcome"]) for row in rows(cli, code=3)]
    assert found[:4] == [("a", "passed"), ("b", "passed")] * 2
    assert found[4:] == [("c", "skipped"), ("d", "skipped"), ("e", "errored")]


def test_an_error_status_passes_only_if_a_test_looks_at_it(cli, httpbin):
    cli.write({"wirebench.yaml": "name: P", "apis/A/api.yaml": f"baseUrl: {httpbin}"})
    save(cli, "a", url="/status/404", post="test('t', () => expect(response.status).toBe(404))")
    save(cli, "b", url="/status/404", post="test('t', () => expect(1).toBe(1))")
    save(cli, "c", url="/status/200", post="log(1)")
    found = rows(cli, "--require-assertions", code=3)
    assert [row["outcome"] for row in found] == ["passed", "failed", "errored"]


def test_an_agents_send_keeps_to_the_gates_and_the_projects_origins(cli, server, serve):
    other = Recorder(serve)
    postman = {"api": "postman"}
    save(cli, "a", "pm.sendRequest(pm.variables.get('base') + '/first', () => {})", None, postman)
    save(cli, "b", f"pm.sendRequest('{other.url}', () => {{}})", None, postman)
    save(cli, "c", "request.method = 'DELETE'")
    with embed(cli.project, "--allow-send", "--read-only") as agent:
        assert agent.call("send", item="a")["outcome"] == "passed"
        assert agent.refusal("send", item="b")["code"] == "script-origin-change"
        assert agent.refusal("send", item="c")["code"] == "read-only"
    assert ([seen.target for seen in server.seen], other.seen) == (["/first", "/a"], [])


def test_a_soap_script_edits_the_envelope_and_selects(cli, serve):
    url = serve.function(lambda request: Response(request.get_data(), content_type="text/xml"))
    envelope = (
        '<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/">'
        '<e:Body><n xmlns="urn:a">1</n></e:Body></e:Envelope>'
    )
    folder = "interfaces/S/operations/Add"
    cli.write(
        {
            "wirebench.yaml": "name: P",
            "interfaces/S/interface.yaml": f"endpoints: [{{id: e, name: e, url: '{url}'}}]\n"
            "operations: [{name: Add, slug: Add}]",
            f"{folder}/a.request.yaml": "scripts: {pre: a.pre.ts, post: a.post.ts}",
            f"{folder}/a.xml": envelope,
            f"{folder}/a.pre.ts": "request.envelope = request.envelope.replace('>1<', '>2<')",
            f"{folder}/a.post.ts": "test('n', () => "
            "expect(response.select('//a:n/text()', {a: 'urn:a'})).toEqual(['2']))",
        }
    )
    assert [each["outcome"] for each in cli.json("send", "a")["assertions"]] == ["passed"]


def test_a_project_without_scripts_loads_no_sandbox(cli, server):
    save(cli, "a")
    ran = cli.process("run", ".", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    assert (
        ran.code,
        "quickjs" in ran.err,
        "wirebench_scripts." in ran.err.replace("scripts.hookspecs", ""),
    ) == (0, False, False)


@pytest.mark.parametrize(
    ("code", "outcome"),
    [
        ("lost()", "errored"),
        ("lost().then(() => 1).finally(() => 2)", "errored"),
        ("lost().catch(() => 1)", "passed"),
        ("try { await lost() } catch {}", "passed"),
        ("await Promise.allSettled([lost()])", "passed"),
    ],
)
def test_an_error_in_a_promise_that_nothing_handles_counts(cli, server, code, outcome):
    lost = 'const lost = () => Promise.resolve().then(() => { throw new Error("x") });'
    save(cli, "a", post=f"{lost}\n{code}")
    assert cli("send", "a", "--json").json["outcome"] == outcome


def test_a_script_file_that_is_not_run_is_named(cli, server):
    save(cli, "a", pre="log(1)")
    cli.write({"apis/A/requests/a.post.ts": "", "apis/A/requests/folder.pre.js": ""})
    warnings = cli("run", ".").err
    assert ("a.post.ts is not run" in warnings, "folder.pre.js is not" in warnings) == (True, True)
    assert "a.pre.ts" not in warnings


@pytest.mark.skipif(sys.version_info >= (3, 15), reason="dukpy has no wheel")
def test_an_error_in_typescript_names_the_line_as_written(cli, server):
    post = "interface A {\n  id: number\n}\n\n\nenum B { X, Y }\nconst a: A = null;\n\na.id;\n"
    save(cli, "a", post=post)
    assert "(in a.post.ts, line 9)" in rows(cli, code=3)[0]["error"]["message"]
