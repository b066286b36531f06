import pytest

from tests.support import certificates
from tests.support.suites import OK, reply
from wirebench_core import UsageError, Workbench


def test_a_request_of_one_line_runs(shop):
    shop.cli.write({"apis/Shop/requests/ping.request.yaml": "url: /ping"})
    ran = shop.run()
    assert (ran.code, ran.err, shop.paths) == (0, "", ["/ping"])
    assert ran.out.startswith("PASS  Shop/ping  200, ")
    assert "no assertions\n\n1 request: 1 passed (" in ran.out


def test_every_assertion_is_evaluated_after_one_fails(shop):
    checks = [
        {"type": "status", "equals": 201},
        {"type": "match", "expression": "$.path", "equals": "/a"},
        {"type": "header", "header": "etag", "exists": True},
    ]
    shop.request("a", assertions=checks)
    (row,) = shop.rows(code=1)
    assert [each["outcome"] for each in row["assertions"]] == ["failed", "passed", "failed"]


def test_a_failed_connection_outranks_a_failed_check(shop, serve):
    shop.request("wrong", assertions=[{"type": "status", "equals": 404}])
    shop.request("down", url=serve.closed())
    shop.request("fine")
    wrong, down, fine = shop.rows(code=3)
    assert (wrong["outcome"], fine["outcome"]) == ("failed", "passed")
    assert (down["outcome"], down["error"]["code"]) == ("errored", "connection-refused")


def test_a_check_that_cannot_be_made_is_an_error(shop):
    shop.request("a", assertions=[{"type": "match", "expression": "$[?", "exists": False}])
    assert shop.rows(code=3)[0]["error"]["code"] == "query-failed"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["-e", "nowhere"], "environment-not-found"),
        (["Shop/b"], "item-not-found"),
        (["Shop/a", "Sho"], "item-not-found"),
        (["--tag", "smoke"], "empty-selection"),
        (["--sequence", "none"], "sequence-not-found"),
        (["--update-baseline", "--baseline"], "invalid-input"),
        (["--update-baseline", "--require-baseline"], "invalid-input"),
        (["--update-baseline", "--iterations", "2"], "invalid-input"),
        (["--require-baseline"], "invalid-input"),
        (["--shard", "3/2"], "invalid-input"),
        (["--shard", "0/2"], "invalid-input"),
        (["--jobs", "0"], "invalid-input"),
        (["--timeout", "0"], "invalid-input"),
        (["--retry", "-1"], "invalid-input"),
        (["--iterations", "0"], "invalid-input"),
        (["--iterations", "9999999"], "too-large"),
        (["--var", "novalue"], "invalid-input"),
        (["--data", "absent.csv"], "file-not-found"),
        (["-q", "-v"], "invalid-input"),
        (["--reporter", "tap=out"], "invalid-input"),
        (["--reporter", "junit="], "invalid-input"),
        (["--reporter", "junit=apis"], "invalid-input"),
        (["--reporter", "junit=wirebench.yaml/out.xml"], "invalid-input"),
        (["--reporter", "junit=out", "--reporter", "json=./out"], "invalid-input"),
        (["--reporter", "junit", "--reporter", "cli"], "invalid-input"),
    ],
)
def test_a_wrong_call_sends_nothing(shop, arguments, code):
    shop.request("a")
    ran = shop.run(*arguments)
    assert (ran.code, ran.error_code, ran.out, shop.seen) == (2, code, "", [])


def test_a_project_without_requests_is_an_error(shop):
    assert (shop.run().code, shop.run().error_code) == (2, "empty-selection")


def test_a_project_with_environments_needs_one(shop):
    shop.request("a")
    shop.cli.write({"environments/ci.yaml": "properties: {}"})
    assert (shop.run().code, shop.run().error_code) == (2, "environment-required")


@pytest.mark.parametrize(
    ("file", "text", "line"),
    [
        ("apis/Shop/requests/z.request.yaml", "url: /z\nheaders: [\n", 3),
        ("apis/Shop/requests/z.request.yaml", "url: /z\nassertions:\n  - type: stauts\n", 3),
        ("apis/Shop/requests/z.request.yaml", "url: /z\ntags: smoke\n", 2),
        ("apis/Shop/requests/z.request.yaml", "method: GET\n", 1),
        ("apis/Shop/requests/z.request.yaml", "url: /z\n<<<<<<< HEAD\norder: 1\n", 3),
        ("apis/Shop/requests/f/folder.yaml", "name: f\nauth: {type: bearer, token: abc}\n", 2),
        ("environments/ci.yaml", "name: ci\nproperties: [a]\n", 2),
        ("wirebench.yaml", "name: x\nsettings:\n  defaultTimeoutMs: soon\n", 3),
    ],
)
def test_a_broken_file_is_named_with_its_line_and_nothing_is_sent(shop, file, text, line):
    shop.request("a")
    shop.cli.write({file: text})
    ran = shop.run()
    assert (ran.code, ran.error_code, shop.seen) == (2, "project-file-invalid", [])
    assert f"{file.rpartition('/')[2]}, line {line}" in ran.err


@pytest.mark.parametrize(
    ("selectors", "names"),
    [
        (["Shop/orders"], ["list", "old"]),
        (["Shop/orders/"], ["list", "old"]),
        (["./apis/Shop/requests/orders/list.request.yaml"], ["list"]),
        (["apis\\Shop\\requests\\orders\\archive"], ["old"]),
        (["Shop/orders2", "Shop/orders/list", "Shop/orders"], ["list", "old", "other"]),
    ],
)
def test_selectors_match_whole_segments_and_keep_project_order(shop, selectors, names):
    for path in ("orders/list", "orders/archive/old", "orders2/other"):
        shop.request(path)
    assert [row["name"] for row in shop.rows(*selectors)] == names


def test_tags_keep_and_leave_out(shop):
    shop.request("a", tags=["smoke"])
    shop.request("b", tags=["smoke", "slow"])
    shop.request("c")
    assert shop.outcomes("--tag", "smoke", "--skip-tag", "slow") == [("a", "passed")]
    assert [row["name"] for row in shop.rows("--skip-tag", "slow")] == ["a", "c"]


def test_bail_skips_the_rest(shop):
    shop.script("/b", reply({}, 404))
    for name in "abc":
        shop.request(name)
    assert shop.outcomes("--bail", code=1) == [("a", "passed"), ("b", "failed"), ("c", "skipped")]
    assert shop.paths == ["/a", "/b"]


def test_require_assertions_errors_an_unchecked_request_before_it_is_sent(shop):
    shop.request("a", assertions=[])
    (row,) = shop.rows("--require-assertions", code=3)
    assert (row["error"]["code"], row["unasserted"], shop.seen) == ("assertions-required", True, [])


def test_a_default_sla_yields_to_a_requests_own_and_hides_no_server_error(shop):
    shop.script("/broken", reply({}, 500))
    shop.request("own", assertions=[*OK, {"type": "sla", "maxMs": 70_000}])
    shop.request("broken", assertions=[])
    own, broken = shop.rows("--sla", "60000", code=1)
    assert [each["label"] for each in own["assertions"]][1:] == ["responds within 70000 ms"]
    assert [(each["type"], each["outcome"]) for each in broken["assertions"]] == [
        ("default", "failed"),
        ("sla", "passed"),
    ]


def test_timeout_beats_the_requests_own(shop, serve):
    shop.request("a", url=serve.silent(), settings={"timeoutMs": 600_000})
    assert "within 20 ms" in shop.rows("--timeout", "20", code=3)[0]["error"]["message"]


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"scripts": {"pre": "setup.js"}}, "script-file-missing"),
        ({"auth": {"type": "aws-sigv4"}}, "auth-invalid"),
        ({"assertions": [{"type": "callback", "catchUrl": "x"}]}, "unsupported-feature"),
        ({"auth": {"type": "bearer", "tokenEnv": "NONE"}}, "secret-missing"),
        ({"body": {"kind": "raw", "file": "gone.json"}}, "file-not-found"),
    ],
)
def test_what_one_request_lacks_errors_it_alone(shop, keys, code):
    shop.request("a", **keys)
    shop.request("b")
    first, second = shop.rows(code=3)
    assert (first["error"]["code"], second["outcome"]) == (code, "passed")


def test_a_container_of_an_unknown_kind_errors_its_requests(shop):
    shop.request("a")
    shop.cli.write(
        {"apis/Tools/api.yaml": "kind: mcp", "apis/Tools/requests/t.request.yaml": "tool: x"}
    )
    assert shop.rows(code=3)[1]["error"]["code"] == "unsupported-kind"
    assert shop.run("Shop").code == 0


def test_from_python_it_prints_nothing_and_runs_only_the_open_project(shop, project, capsys):
    shop.request("a")
    with Workbench(project) as bench:
        assert bench.invoke("run", {"selectors": ["Shop"]})["summary"]["passed"] == 1
        with pytest.raises(UsageError, match="not the open project"):
            bench.invoke("run", {"project": "elsewhere"})
    assert capsys.readouterr().out == ""


def test_insecure_accepts_a_certificate_that_is_not_trusted(shop, serve, tmp_path):
    (tmp_path / "server.pem").write_bytes(certificates.pem("server"))
    shop.request("a", url=serve.wsgi(reply({}), tmp_path / "server.pem"))
    assert shop.rows(code=3)[0]["error"]["code"] == "tls-untrusted"
    assert shop.run("--insecure").code == 0
