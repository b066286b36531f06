"""What a script can take, see and reach."""

import json

import pytest

from tests.support.mcp import embed
from wirebench_core.errors import WirebenchError
from wirebench_core.model.gates import Gates
from wirebench_core.sending.options import Sending
from wirebench_core.workbench import Workbench
from wirebench_scripts import flow
from wirebench_scripts.exchanges import Courier
from wirebench_scripts.sandbox import Sandbox, Script

KEEPS = "pm.environment.set('kept', 'yes');"
CHECKS = "pm.test('next', () => pm.expect(pm.environment.get('kept')).to.equal('yes'));"
SECRET = "s3cr3t-9f27c1d04b"


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("for (;;) try { for (;;); } catch {}", "script-timeout"),
        ("/^(a+)+$/.test('a'.repeat(60) + '!')", "script-timeout"),
        ("(function again() { Promise.resolve().then(again); })()", "script-timeout"),
        ("setInterval(() => {}, 1)", "script-timeout"),
        ("setTimeout(() => {}, 1e9)", "script-timeout"),
        (
            "(function again() { pm.sendRequest(pm.variables.get('base'), again); })()",
            "script-timeout",
        ),
        ("all = []; for (;;) all.push(new ArrayBuffer(1e7));", "script-memory"),
        ("(function deeper() { deeper(); })()", "script-error"),
        ("await new Promise(() => {});", "script-error"),
    ],
)
def test_an_endless_or_greedy_script_errors_its_request_alone(postman, script, code):
    items = postman.item("a", KEEPS), postman.item("b", script), postman.item("c", CHECKS)
    limit = "300" if code == "script-timeout" else "60000"
    report = postman.run(*items, flags=["--timeout-script", limit])
    assert report.errors == [None, code, None]
    assert report.tests == {"next": "passed"}


def test_memory_that_a_script_leaves_full_does_not_stop_the_next(postman):
    hoard = "all = []; for (let n = 0; n < 24; n++) all.push(new ArrayBuffer(1e7));"
    report = postman.run(postman.item("a", hoard), postman.item("b", "new ArrayBuffer(1e8)"))
    assert report.outcomes == ["passed", "passed"]


def test_a_request_is_not_sent_if_its_script_was_stopped(postman, service):
    postman.run(postman.item("a", pre="for (;;);"), flags=["--timeout-script", "50"])
    assert service.seen == []


def test_endless_jumps_end(postman, monkeypatch):
    monkeypatch.setattr(flow, "MAX_JUMPS_BACK", 3)
    report = postman.run(postman.item("a", "postman.setNextRequest('a')"))
    assert report.errors == [None, None, None, "script-jump-limit"]


def test_a_script_has_no_process_files_or_secrets(postman, service, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_KEY", SECRET)
    names = "[typeof process, typeof std, typeof os, typeof fetch, typeof scriptArgs]"
    script = f"""pm.test([...new Set({names})].join(), () => {{}});
        pm.sendRequest({{url: pm.variables.get('base') + '/?k=${{secret:key}}',
                         header: {{K: '${{secret:key}}'}}}}, () => require('fs'));"""
    report = postman.run(postman.item("a", script))
    assert (list(report.tests), report.errors) == (["undefined"], ["script-unsupported"])
    assert service.seen[1].args["k"] == service.seen[1].headers["K"] == "${secret:key}"


def test_a_login_in_a_url_reads_no_secret(postman, service, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_KEY", SECRET)
    postman.run(postman.item("a", url=service.url.replace("//", "//ada:${secret:key}@")))
    assert service.seen[0].authorization.password == "${secret:key}"


def test_a_script_cannot_choose_a_file(postman, service, cli):
    cli.write({"private.txt": SECRET})
    body = "{mode: 'file', file: {src: 'private.txt'}}"
    own = (
        f"pm.sendRequest({{url: pm.variables.get('base'), method: 'POST', body: {body}}}, () => 0)"
    )
    named = {"mode": "file", "file": {"src": "{{path}}"}}
    report = postman.run(
        postman.item("a", pre=f"pm.request.body = {body}", method="POST"),
        postman.item("b", pre=own),
        postman.item("c", pre="pm.variables.set('path', 'private.txt')", method="POST", body=named),
    )
    assert (report.errors, service.seen) == (["script-unsupported"] * 3, [])


def test_a_file_outside_the_folder_is_not_sent(postman, service, tmp_path):
    (tmp_path / "private.txt").write_text(SECRET)
    body = {"mode": "file", "file": {"src": "../private.txt"}}
    report = postman.run(postman.item("a", method="POST", body=body))
    assert (report.errors, service.seen) == (["outside-project"], [])


@pytest.mark.parametrize("variable", [{"key": "apiToken"}, {"key": "x", "type": "secret"}])
def test_credentials_are_masked(postman, service, cli, variable):
    cli.write({"e.json": json.dumps({"values": [{**variable, "value": SECRET}]})})
    script = f"""const value = pm.environment.get('{variable["key"]}'); console.log('got', value);
                 pm.test('is ' + value, () => pm.expect(value).to.equal('plain'));"""
    item = postman.item("a", script, url=f"{{{{base}}}}/{{{{{variable['key']}}}}}")
    report = postman.run(item, flags=["-e", "e.json"])
    assert service.paths == [f"/{SECRET}"]
    assert SECRET not in report.ran.out + cli("run", "shop.json", "-e", "e.json", "-v").out
    assert report.tests == {"is <redacted>": "failed"}
    assert report.rows[0]["notes"] == ["console: got <redacted>"]


def test_an_agent_cannot_start_a_collection(postman, service, cli):
    postman.write(postman.item("a"))
    with Workbench("shop.json", gates=Gates(agent=True)) as bench, pytest.raises(WirebenchError):
        bench.invoke("run")
    cli.write({"wirebench.yaml": "name: Shop"})
    with embed(cli.project, "--allow-send") as agent:
        assert agent.refusal("run", project="shop.json")["code"] == "invalid-input"
        assert agent.refusal("run", items=["shop.json"])["code"] == "item-not-found"
    assert service.seen == []


def test_a_bench_runs_a_collection_twice(postman, service):
    postman.write(postman.item("a"))
    with Workbench("shop.json") as bench:
        assert [bench.invoke("run")["summary"]["passed"] for _ in range(2)] == [1, 1]


@pytest.mark.parametrize(
    ("gates", "is_named", "code"),
    [
        (Gates(), True, None),
        (Gates(), False, "script-origin-change"),
        (Gates(read_only=True), True, "read-only"),
        (Gates(send=False), True, "send-not-allowed"),
    ],
)
def test_a_script_cannot_excuse_a_gate(cli, service, gates, is_named, code):
    cli.write({"wirebench.yaml": "name: Shop"})
    script = Script(f"pm.sendRequest({{url: '{service.url}', method: 'POST'}}, () => {{}})", "it")
    with Workbench(gates=gates) as bench:
        courier = Courier(bench, Sending(), frozenset([service.url] * is_named))
        ran = Sandbox().run("postman/layer", script, {"event": "test"}, courier.answer)
    assert (ran.error and ran.error.code, len(service.seen)) == (code, int(code is None))
