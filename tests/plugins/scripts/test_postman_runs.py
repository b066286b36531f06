"""`run` on a Postman collection, by newman's rules."""

import json

import pytest

PASSES = "pm.test('passes', () => {});"
FAILS = "pm.test('fails', () => pm.expect(1).to.equal(2));"


def values(**pairs):
    return json.dumps({"name": "ci", "values": [{"key": k, "value": v} for k, v in pairs.items()]})


def test_each_test_is_an_assertion_and_a_404_without_one_passes(postman):
    script = f"{PASSES} {FAILS} tests['old'] = responseCode.code === 200;"
    report = postman.run(postman.item("status/404"), postman.item("a", script))
    assert (report.code, report.outcomes) == (1, ["passed", "failed"])
    assert report.tests == {"passes": "passed", "fails": "failed", "old": "passed"}
    failed = report.rows[1]["assertions"][1]
    assert (failed["type"], failed["message"]) == ("script", "expected 1 to equal 2")


def test_reports_are_written(postman, cli):
    postman.write(postman.item("a", FAILS))
    assert cli("run", "shop.json", "--reporter", "junit=out/junit.xml").code == 1
    assert "expected 1 to equal 2" in (cli.project / "out/junit.xml").read_text()


def test_scripts_run_from_the_collection_down(postman, service):
    def add(letter):
        script = f"pm.variables.set('way', (pm.variables.get('way') ?? '') + '{letter}')"
        return postman.item("{{way}}", pre=script)

    folder = {"name": "F", "event": add("f")["event"], "item": [add("r")]}
    postman.run(folder, event=add("c")["event"])
    assert service.paths == ["/cfr"]


def test_the_narrowest_variable_wins(postman, service, cli):
    cli.write({"e.json": values(a="e", b="e", c="e"), "g.json": values(c="g", d="g", e="g")})
    cli.write({"rows.csv": "a\nrow\n"})
    flags = ["-e", "e.json", "--globals", "g.json", "-d", "rows.csv"]
    flags += ["--env-var", "b=flag", "--global-var", "f=flag"]
    item = postman.item("{{a}}/{{b}}/{{c}}/{{d}}/{{e}}/{{f}}")
    postman.run(item, flags=flags, variable=[{"key": "d", "value": "own"}])
    assert service.paths == ["/row/flag/e/own/g/flag"]


def test_past_the_data_the_last_row_repeats(postman, service, cli):
    cli.write({"rows.csv": b"\xef\xbb\xbfid,code\r\n1,007\r\n2,008\r\n"})
    script = "pm.test(`${pm.info.iteration} ${typeof data.id} ${data.code}`, () => {})"
    report = postman.run(postman.item("{{id}}", script), flags=["-d", "rows.csv", "-n", "3"])
    assert service.paths == ["/1", "/2", "/2"]
    assert list(report.tests) == ["0 number 007", "1 number 008", "2 number 008"]


def test_folder_keeps_a_part(postman, service, cli):
    items = [{"name": "Orders", "item": [postman.item("a")]}, postman.item("b"), postman.item("c")]
    postman.run(*items, flags=["--folder", "c", "--folder", "Orders"])
    assert service.paths == ["/a", "/c"]
    assert "Orders" in cli("run", "shop.json", "--folder", "Order").err


def test_bail_skips_the_rest(postman):
    report = postman.run(postman.item("a", FAILS), postman.item("b"), flags=["--bail"])
    assert report.outcomes == ["failed", "skipped"]


def test_set_next_request_loops_and_ends(postman, service):
    poll = """const n = (pm.environment.get('n') ?? 0) + 1; pm.environment.set('n', n);
              postman.setNextRequest(n < 3 ? 'poll' : null);"""
    report = postman.run(postman.item("poll", poll), postman.item("never"))
    assert service.paths == ["/poll"] * 3
    assert (report.code, report.outcomes[-1]) == (0, "skipped")


def test_a_script_sends_waits_and_changes_the_request(postman, service):
    pre = """pm.sendRequest(pm.variables.get('base') + '/login', (error, response) => {
                 const value = response.json().items[0].id;
                 setTimeout(() => pm.request.headers.add({key: 'X-Id', value}), 5);
             });"""
    postman.run(postman.item("a", pre=pre))
    assert service.paths == ["/login", "/a"]
    assert service.seen[1].headers["X-Id"] == "7"


def test_a_script_that_throws_errors_its_request_with_the_line(postman):
    report = postman.run(postman.item("a", f"{PASSES}\nmissing();"), postman.item("b", PASSES))
    assert (report.code, report.outcomes) == (3, ["errored", "passed"])
    assert "the test script of 'a', line 2" in report.rows[0]["error"]["message"]


def test_a_refused_connection_errors(postman, serve):
    assert postman.run(postman.item("a", url=serve.closed())).code == 3


JSON = {"raw": {"language": "json"}}
FORM = {"mode": "urlencoded", "urlencoded": [{"key": "a b", "value": "é&"}]}


@pytest.mark.parametrize(
    ("body", "typed", "content", "content_type"),
    [
        (
            {"mode": "raw", "raw": '{"u":"//x"/* c */}// d', "options": JSON},
            None,
            '{"u":"//x"}',
            "application/json",
        ),
        (
            {"mode": "raw", "raw": "${#System#HOME} // c"},
            None,
            "${#System#HOME} // c",
            "text/plain",
        ),
        (FORM, "application/json", "a%20b=%C3%A9%26", "application/x-www-form-urlencoded"),
        (
            {"mode": "graphql", "graphql": {"query": "{a}"}},
            None,
            '{"query":"{a}"}',
            "application/json",
        ),
    ],
)
def test_bodies(postman, service, body, typed, content, content_type):
    header = [{"key": "Content-Type", "value": typed}] * bool(typed)
    postman.run(postman.item("a", method="POST", body=body, header=header))
    (sent,) = service.seen
    assert (sent.get_data(as_text=True), sent.content_type) == (content, content_type)


def test_a_form_sends_a_file(postman, service, cli):
    cli.write({"note.txt": "hello"})
    body = {"mode": "formdata", "formdata": [{"key": "f", "type": "file", "src": "note.txt"}]}
    postman.run(postman.item("a", method="POST", body=body))
    assert service.seen[0].files["f"].read() == b"hello"


@pytest.mark.parametrize("kind", ["basic", "digest"])
def test_auth_is_inherited(postman, httpbin, kind):
    login = [{"key": "username", "value": "ada"}, {"key": "password", "value": "pw-41c9"}]
    path = "basic-auth" if kind == "basic" else "digest-auth/auth"
    test = "pm.test('in', () => pm.response.to.be.ok)"
    item = postman.item("a", test, url=f"{httpbin}/{path}/ada/pw-41c9")
    assert postman.run(item, auth={"type": kind, kind: login}).tests == {"in": "passed"}


def test_cookies_go_back(postman, service):
    postman.run(postman.item("cookie"), postman.item("b"))
    assert service.seen[1].cookies["visit"] == "first"


def test_an_undefined_value_is_null_except_in_pm_variables(postman, service):
    pre = "pm.environment.set('a', undefined); pm.variables.set('b', undefined);"
    postman.run(postman.item("{{a}}-{{b}}", pre=pre))
    assert service.paths == ["/null-"]


@pytest.mark.parametrize(
    ("text", "flags", "said"),
    [
        ('{"item": [', (), "shop.json"),
        (None, ("--baseline",), "--baseline is not for this collection"),
        (None, ("-e", "gone.json"), "gone.json"),
        (None, ("-d", "titled.csv"), "Row 2 has a value under no name"),
    ],
)
def test_bad_input_sends_nothing(postman, service, cli, text, flags, said):
    postman.write(postman.item("a"))
    cli.write({"titled.csv": "Orders,\nid,code\n1,2\n"})
    cli.write({"shop.json": text} if text else {})
    ran = cli("run", "shop.json", *flags)
    assert (ran.code, service.seen) == (2, [])
    assert said in ran.err


def test_a_project_refuses_the_flags_of_a_collection(cli):
    cli.write({"wirebench.yaml": "name: Shop"})
    assert "--folder" in cli("run", "--folder", "Orders").err


def test_a_run_that_sends_nothing_is_no_pass(postman):
    assert postman.run(postman.item("a", pre="pm.execution.skipRequest()")).code != 0
