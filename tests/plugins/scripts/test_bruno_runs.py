"""`run` on a Bruno collection, by Bruno's rules."""

import json

import pytest

SECRET = "s3cr3t-9f27c1d04b"
HOLD = """\
res.status: 200
res.status: in 200, 201
res.status: between 200, 299
res.body.path: eq /a
res.body.path: matches /^.a$/
res.body.path: neq {{who}}
res.body.items: length 1
res.body.items[0].id: isNumber
res('..id')[0]: gte 7
res.body.nothing: isUndefined
res.headers['content-type']: startsWith application
who: eq "env"
""".splitlines()
BREAK = """\
res.status: eq "200"
res.body.path: isTruthy
res.body.items: isEmpty
res.body.nothing: matches undefined
res.body.nothing.deeper: isDefined
""".splitlines()


def test_asserts(bruno):
    report = bruno.run({"a.bru": bruno.request("a", assert_="\n".join(HOLD + BREAK))})
    assert report.tests == dict.fromkeys(HOLD, "passed") | dict.fromkeys(BREAK, "failed")
    assert report.code == 1


def test_folders_come_first_and_scripts_wrap_a_request(bruno, service):
    def marks(letter):
        add = "bru.setVar('way', (bru.getVar('way') ?? '') + '%s')"
        pre, post = add % letter, add % letter.upper()
        return {"script_pre__request": pre, "script_post__response": post}

    bruno.run(
        {
            "collection.bru": bruno.blocks(**marks("c")),
            "last.bru": bruno.request("{{way}}"),
            "orders/folder.bru": bruno.blocks(**marks("f")),
            "orders/a.bru": bruno.request("a", **marks("r")),
        }
    )
    assert service.paths == ["/a", "/cfrRFCc"]


def test_variables_and_what_is_inherited(bruno, service):
    top = bruno.blocks(
        headers="X-Who: {{who}}",
        auth="mode: bearer",
        auth_bearer="token: {{token}}",
        vars_pre__request="who: collection\ntoken: t-1",
    )
    first = bruno.request("a", vars_post__response="item: res.body.items[0]")
    second = bruno.request(
        "b", 2, url="{{base}}/:id", params_path="id: {{item.id}}", vars_pre__request="who: request"
    )
    bruno.run({"collection.bru": top, "a.bru": first, "b.bru": second}, "--env-var", "token=t-2")
    assert service.paths == ["/a", "/7"]
    assert [each.headers["X-Who"] for each in service.seen] == ["env", "request"]
    assert service.seen[0].headers["Authorization"] == "Bearer t-2"


def test_a_script_changes_the_request_and_reads_the_response(bruno, service):
    request = bruno.request(
        "a",
        method="post",
        body="json",
        body_json='{\n  // a comment\n  "who": "{{who}}"\n}',
        script_pre__request="""await bru.sleep(1);
            const { data } = await require('axios').get(bru.getEnvVar('base') + '/login');
            req.setBody({ ...req.getBody(), id: data.items[0].id }); req.setHeader('X-A', 'b');""",
        tests="""await test('echo', () => expect(JSON.parse(res.getBody().body).id).to.equal(7));
            test('late', async () => { await bru.sleep(1); assert.equal(res.status, 404); });""",
    )
    assert bruno.run({"a.bru": request}).tests == {"echo": "passed", "late": "failed"}
    sent = service.seen[1]
    assert (json.loads(sent.get_data()), sent.headers["X-A"]) == ({"who": "env", "id": 7}, "b")


def test_scripts_steer_the_run(bruno, service):
    scripts = {
        "a": "bru.runner.skipRequest()",
        "b": "bru.setNextRequest('d')",
        "c": "",
        "d": "throw new Error('no')",
        "e": "bru.runner.stopExecution()",
        "f": "",
    }
    files = {
        f"{name}.bru": bruno.request(name, seq, script_pre__request=script)
        for seq, (name, script) in enumerate(scripts.items(), 1)
    }
    assert bruno.run(files).code == 3
    assert service.paths == ["/b", "/e"]


def test_a_script_runs_another_request(bruno, service):
    login = bruno.request("login", script_post__response="bru.setVar('id', res.body.items[0].id)")
    caller = bruno.request("{{id}}", script_pre__request="await bru.runRequest('auth/login')")
    bruno.run({"auth/login.bru": login, "orders/a.bru": caller}, path="shop/orders")
    assert service.paths == ["/login", "/7"]


def test_a_request_that_runs_itself_errors(bruno):
    request = bruno.request("a", script_pre__request="await bru.runRequest('a')")
    assert bruno.run({"a.bru": request}).errors == ["script-error"]


def test_random_bytes_differ(bruno):
    script = "for (const _ of 'ab') test(crypto.randomBytes(40).toString('hex'), () => {})"
    files = {f"{name}.bru": bruno.request(name, tests=script) for name in "ab"}
    assert list(map(len, bruno.run(files).tests)) == [80] * 4


def test_cookies(bruno, service):
    script = """const jar = bru.cookies.jar(), seen = bru.cookies.get('visit');
                await jar.clear(); await jar.setCookie('{{base}}', 'own', seen);"""
    second = bruno.request("b", 2, script_pre__request=script)
    bruno.run({"a.bru": bruno.request("cookie"), "b.bru": second})
    assert dict(service.seen[1].cookies) == {"own": "first"}


@pytest.mark.parametrize(
    ("name", "error"),
    [("./lib/sum", None), ("../outside", "script-unsupported"), ("./.env", "script-unsupported")],
)
def test_only_the_collections_own_modules_load(bruno, cli, name, error):
    cli.write({"outside.js": "exports.sum = () => 3"})
    files = {
        ".env": "sum=3",
        "lib/sum.js": "exports.sum = () => require('./one') + 2",
        "lib/one.js": "module.exports = 1",
        "a.bru": bruno.request("a", tests=f"expect(require('{name}').sum()).to.equal(3)"),
    }
    assert bruno.run(files).errors == [error]


def test_a_process_variable_must_be_allowed(bruno, service, monkeypatch):
    monkeypatch.setenv("API_TOKEN", SECRET)
    script = "try { bru.getProcessEnv('API_TOKEN') } catch {}"
    hidden = "test(String(bru.getProcessEnv('API_' + 'TOKEN')), () => {})"
    files = {
        ".env": "SHOP=north",
        "a.bru": bruno.request("a", url="{{base}}/{{process.env.API_TOKEN}}"),
        "b.bru": bruno.request("b", 2, script_pre__request=script),
        "c.bru": bruno.request("c", 3, url="{{base}}/{{process.env.SHOP}}"),
    }
    assert bruno.run(files).errors == ["variable-not-allowed", "variable-not-allowed", None]
    files["c.bru"] = bruno.request("c", 3, tests=hidden)
    assert bruno.run(files, "--allow-env", "API_TOKEN").tests == {"<redacted>": "passed"}
    assert service.paths == ["/north", f"/{SECRET}", "/b", "/c"]


def test_auth_that_is_lacking_errors_by_name(bruno, service):
    report = bruno.run({"a.bru": bruno.request("a", auth="awsv4")})
    assert "awsv4" in report.rows[0]["error"]["message"]
    assert service.seen == []


def test_the_yaml_form(cli, service):
    cli.write(
        {
            "opencollection.yml": "opencollection: 1.0.0\ninfo: {name: Shop}",
            "a.yml": f"""\
                info: {{name: A, type: http, tags: [smoke]}}
                http: {{method: GET, url: "{service.url}/a"}}
                runtime:
                  assertions: [{{expression: res.status, operator: eq, value: "201"}}]
                """,
            "b.yml": f'info: {{name: B}}\nhttp: {{url: "{service.url}/b"}}',
        }
    )
    ran = cli("run", "--tag", "smoke")
    assert (ran.code, service.paths) == (1, ["/a"])
    assert "expected 200 to equal 201" in ran.out
    assert cli("run", "-e", "gone").error_code == "environment-not-found"
