"""What a send says of lists and of long values that differ."""

import pytest

from tests.support.stubs import ITEM, Stub


@pytest.fixture
def stub(cli, serve):
    return Stub(cli, serve)


def test_a_removed_item_is_one_difference_beside_masked_values(stub):
    rows = [{"id": number, "accessToken": f"token-{number}-abcdef"} for number in range(4)]
    stub.keep({"rows": rows})
    stub.answer({"rows": rows[1:]})
    (change,) = stub.send("--baseline").json["baseline"]["changes"]
    assert change == {
        "kind": "removed",
        "path": "/rows/0",
        "expected": '{"id":0,"accessToken":"<redacted>"}',
    }


def test_long_values_are_shown_where_they_differ(stub):
    stub.keep({"text": "word " * 400 + "before"})
    stub.answer({"text": "word " * 400 + "after"})
    printed = stub.cli("send", ITEM, "--baseline").out
    assert ("word before" in printed, "word after" in printed) == (True, True)


def test_a_failed_assertion_shows_where_long_values_differ(stub):
    file = stub.cli.project / "apis/Shop/requests/Order.request.yaml"
    wanted = "word " * 400 + "before"
    file.write_text(f"url: /\nassertions: [{{type: match, expression: $.text, equals: {wanted}}}]")
    stub.answer({"text": "word " * 400 + "after"})
    (found,) = stub.send().json["assertions"]
    assert (found["expected"][-11:], found["actual"][-10:]) == ("word before", "word after")
