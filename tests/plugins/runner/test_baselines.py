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
        (Response(b"\x89PNG\0", content_type="image/png"), [], 0),
        (Response(status=204), [], 0),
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


def test_sequences_are_not_compared(shop, golden):
    shop.sequence("a")
    assert "baseline" not in shop.rows("--sequence", "Flow", "--baseline", "--require-baseline")[0]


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
    assert shop.rows("--update-baseline", code=3)[0]["error"]["code"] == "response-failed"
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
    assert shop.cli("send", "a").code == 0
    for command in (("snapshot", "update", "a"), ("run", ".", "--update-baseline")):
        golden.write_text(before)
        assert (shop.cli(*command).code == 0) is is_expected
        assert ("down" in golden.read_text()) is is_expected
