import shlex

import pytest
from werkzeug import Response

from tests.support.suites import contents, reply

GOLDEN = "apis/Shop/requests/a.golden.yaml"


@pytest.fixture
def golden(shop, project):
    shop.request("a")
    shop.cli.write({GOLDEN: """body: '{"price": 1, "at": 1}'\nignore: [/at]  # a clock\n"""})
    return project / GOLDEN


def test_a_difference_fails_and_the_printed_command_accepts_it(shop, golden):
    shop.script("/a", reply({"price": 2, "at": 2}))
    ran = shop.run("--baseline")
    assert ran.code == 1
    assert ["changed", "/price", "1", "2"] in [line.split() for line in ran.out.splitlines()]
    command = ran.out.partition("If intended:")[2].splitlines()[0]
    accepted = shop.cli(*shlex.split(command)[1:], "-q")
    assert (accepted.code, f"updated: {GOLDEN}" in accepted.out) == (0, True)
    assert "# a clock" in golden.read_text()
    assert shop.run("--baseline", "--require-baseline").code == 0


def test_goldens_are_not_read_without_the_flag(shop, golden):
    assert "baseline" not in shop.rows()[0]


def test_a_golden_that_still_matches_is_left_alone(shop, golden, project):
    shop.script("/a", reply({"at": 9, "price": 1.0}))
    before = contents(project)
    assert shop.rows("--update-baseline")[0]["baseline"]["status"] == "unchanged"
    assert contents(project) == before


def test_a_missing_golden_is_noted_required_or_created(shop):
    shop.request("a")
    shop.script("/a", reply({"price": 1}))
    assert shop.rows("--baseline")[0]["baseline"] == {"status": "missing"}
    (row,) = shop.rows("--baseline", "--require-baseline", code=3)
    assert row["error"]["code"] == "baseline-missing"
    assert shop.rows("--update-baseline")[0]["baseline"] == {"status": "created", "file": GOLDEN}


def test_a_golden_counts_as_a_check(shop, golden):
    shop.request("a", assertions=[])
    shop.script("/a", reply({"price": 1}))
    assert shop.run("--baseline", "--require-assertions").code == 0


@pytest.mark.parametrize(
    ("response", "assertions", "code"),
    [
        (reply({}, 404), [{"type": "status", "equals": 200}], 1),
        (reply({}, 500), [], 1),
        (reply({"detail": "No token"}, 401), [], 1),
        (reply({}, 404), [{"type": "sla", "maxMs": 600_000}], 1),
        (reply({"rows": "x" * 16 * 1024 * 1024}), [], 3),
        (reply({"echo": "planted-secret"}), [], 3),
    ],
)
def test_a_response_that_is_no_good_never_becomes_a_golden(
    shop, golden, project, monkeypatch, response, assertions, code
):
    monkeypatch.setenv("WIREBENCH_SECRET_KEY", "planted-secret")
    shop.request("a", assertions=assertions)
    shop.script("/a", response)
    before = contents(project)
    assert shop.run("--update-baseline").code == code
    assert contents(project) == before


@pytest.mark.parametrize("flag", ["--baseline", "--update-baseline"])
@pytest.mark.parametrize("damage", ["text", "folder", "link"])
def test_a_golden_that_cannot_be_read_errors_and_is_left_alone(shop, golden, project, damage, flag):
    golden.unlink()
    if damage == "text":
        golden.write_text("body: [")
    elif damage == "folder":
        golden.mkdir()
    else:
        golden.symlink_to(project / "wirebench.yaml")
    before = contents(project)
    assert shop.rows(flag, code=3)[0]["error"]["code"].endswith("-unreadable")
    assert contents(project) == before


@pytest.mark.parametrize(
    ("later", "change"),
    [
        (reply({"a": 1}, 201), ("status", "200", "201")),
        (
            Response('{"a": 1}', mimetype="text/html"),
            ("content-type", "application/json", "text/html"),
        ),
    ],
)
def test_the_status_and_the_media_type_are_compared(shop, later, change):
    shop.request("a", assertions=[])
    with_charset = Response('{"a": 1}', content_type="Application/JSON; charset=utf-8")
    shop.script("/a", reply({"a": 1}), with_charset, later)
    assert (shop.run("--update-baseline").code, shop.run("--baseline").code) == (0, 0)
    (found,) = shop.rows("--baseline", code=1)[0]["baseline"]["changes"]
    assert (found["path"], found["expected"], found["actual"]) == change
    assert "snapshot ignore" not in shop.run("--baseline").out


@pytest.mark.parametrize(
    ("first", "other"),
    [
        (
            Response(b"\x89PNG\0", mimetype="image/png"),
            Response(b"\x89PNG\1", mimetype="image/png"),
        ),
        (Response(b"\xff\0", mimetype="text/plain"), Response("", mimetype="text/plain")),
        (Response(status=204), Response("gone")),
    ],
)
def test_a_binary_or_an_empty_body_gets_a_golden(shop, first, other):
    shop.request("a", assertions=[])
    shop.script("/a", first, first, other)
    assert shop.rows("--update-baseline")[0]["baseline"]["status"] == "created"
    assert shop.rows("--baseline", "--require-baseline")[0]["baseline"]["status"] == "matched"
    assert shop.rows("--baseline", code=1)[0]["baseline"]["status"] == "differs"


def test_a_step_is_compared_with_its_requests_golden_until_it_has_its_own(shop, golden, project):
    shop.request("b")
    shop.script("/a", reply({"price": 2, "at": 2}))
    shop.sequence("a", "b")
    flow, before = ("--sequence", "Flow"), golden.read_text()
    assert shop.outcomes(*flow, "--baseline", code=1) == [("a", "failed"), ("b", "passed")]
    missing = shop.rows(*flow, "--baseline", "--require-baseline", code=3)[1]
    assert missing["error"]["code"] == "baseline-missing"

    command = shop.run(*flow, "--baseline").out.partition("If intended:")[2].splitlines()[0]
    assert shop.cli(*shlex.split(command)[1:]).code == 0
    assert "/at" in (project / "sequences/Flow.goldens/a.golden.yaml").read_text()
    assert golden.read_text() == before
    assert shop.run(*flow, "--baseline", "--require-baseline").code == 0


def test_two_steps_of_one_request_have_a_golden_each(shop):
    shop.request("a")
    shop.sequence("a", "a")
    flow = ("--sequence", "Flow")
    shop.script("/a", *(reply({"stock": stock}) for stock in (5, 4, 5, 4, 5, 3, 5, 3)))
    assert (shop.run(*flow, "--update-baseline").code, shop.run(*flow, "--baseline").code) == (0, 0)
    ran = shop.run(*flow, "--baseline")
    assert ran.code == 1
    command = ran.out.partition("If these vary:")[2].splitlines()[0]
    assert "sequences/Flow.goldens/a-2.golden.yaml" in command
    assert (shop.cli(*shlex.split(command)[1:]).code, shop.run(*flow, "--baseline").code) == (0, 0)


def test_the_printed_ignore_command_works_from_outside_the_project(shop, golden, monkeypatch):
    shop.script("/a", reply({"price": 2}))
    monkeypatch.chdir("..")
    printed = shop.cli("run", "project", "--baseline").out
    command = printed.partition("If these vary:")[2].splitlines()[0]
    assert shop.cli(*shlex.split(command)[1:]).code == 0
    assert shop.cli("run", "project", "--baseline").code == 0


def test_a_server_error_replaces_a_golden_only_if_an_assertion_expects_it(shop, golden):
    shop.script("/a", reply({"error": "down"}, 503))
    shop.request("a", assertions=[{"type": "sla", "maxMs": 600_000}])
    assert shop.rows("--update-baseline", code=1)[0]["outcome"] == "failed"
    assert "down" not in golden.read_text()
    shop.request("a", assertions=[{"type": "status", "equals": "5xx"}])
    assert shop.rows("--update-baseline")[0]["baseline"]["status"] == "updated"


@pytest.mark.parametrize(
    ("assertion", "is_expected"),
    [
        ({"type": "match", "expression": "$.password", "exists": False}, False),
        ({"type": "match", "expression": "$.error", "equals": "down"}, True),
        ({"type": "header", "header": "Content-Type", "exists": True}, False),
    ],
)
def test_the_run_and_the_snapshot_command_agree_on_what_expects_a_failure(
    shop, golden, assertion, is_expected
):
    shop.script("/a", reply({"error": "down"}, 503))
    shop.request("a", assertions=[assertion])
    before = golden.read_text()
    assert (shop.cli("send", "a").code == 0) is is_expected
    for command in (("snapshot", "update", "a"), ("run", ".", "--update-baseline")):
        golden.write_text(before)
        assert (shop.cli(*command).code == 0) is is_expected
        assert ("down" in golden.read_text()) is is_expected


def test_a_mistyped_key_in_a_golden_switches_no_check_off(shop, golden):
    golden.write_text(golden.read_text() + "staus: 200\n")
    assert "Did you mean 'status'" in shop.rows("--baseline", code=3)[0]["baseline"]["error"]


def test_json_that_is_cut_off_replaces_no_golden(shop, golden):
    shop.script("/a", reply({"price": 1}))
    assert shop.run("--update-baseline").code == 0
    before = golden.read_text()
    shop.script("/a", Response('{"price":1,', content_type="application/json"))
    assert (shop.run("--update-baseline").code, golden.read_text()) == (3, before)


def test_the_boundary_of_a_binary_multipart_body_is_no_difference(shop):
    def parts(boundary, content):
        body = b"--%s\r\n\r\n%s\r\n--%s--\r\n" % (boundary, content, boundary)
        return Response(body, content_type=f"multipart/mixed; boundary={boundary.decode()}")

    shop.request("a")
    shop.script("/a", parts(b"one", b"\0\xff"), parts(b"two", b"\0\xff"), parts(b"two", b"\0\xfe"))
    flags = ["--update-baseline", "--baseline", "--baseline"]
    assert [shop.run(flag).code for flag in flags] == [0, 0, 1]
