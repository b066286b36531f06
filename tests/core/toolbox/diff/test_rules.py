import pytest

from tests.core.toolbox.diff.diffing import changes, diff


def order(stamp):
    items = [{"id": stamp, "identity": stamp}, {"id": stamp}]
    return {"meta": {"at": stamp}, "metadata": stamp, "items": items, "a/b": stamp}


ALL = {"/meta/at", "/metadata", "/items/0/id", "/items/0/identity", "/items/1/id", "/a~1b"}


@pytest.mark.parametrize(
    ("rule", "hidden"),
    [
        ("/meta", {"/meta/at"}),
        ("  meta//at/ ", {"/meta/at"}),
        ("/items/*/id", {"/items/0/id", "/items/1/id"}),
        ("//id", {"/items/0/id", "/items/1/id"}),
        ("//1/id", {"/items/1/id"}),
        ("/a~1b", {"/a~1b"}),
        ("/", ALL),
        ("/id", set()),
        ("/meta*", set()),
        ("/items//id", set()),
        ("# /meta", set()),
        ("", set()),
    ],
)
def test_a_rule_hides_whole_segments(rule, hidden):
    found = diff(order(1), order(2), ignore=[rule])
    assert ({change.path for change in found.changes}, found.ignored) == (ALL - hidden, len(hidden))


def test_a_segment_without_an_index_matches_every_index_but_not_the_reverse():
    one, two = "<l><i><t>{}</t></i></l>", "<l><i><t>{0}</t></i><i><t>{0}</t></i></l>"
    assert diff(two.format(1), two.format(2), ignore=["/l/i/t"]).ignored == 2
    assert diff(two.format(1), two.format(2), ignore=["/l/i[1]/t"]).ignored == 1
    assert diff(one.format(1), one.format(2), ignore=["/l/i[1]/t"]).ignored == 0


def test_a_rule_under_an_added_node_does_not_hide_it():
    assert changes([], [{"id": 1}], ignore=["//id"]) == [("added", "/0", None, '{"id":1}')]


@pytest.mark.parametrize(
    ("body", "rules"),
    [
        (order(1), ["/"]),
        (order(1), ["/*"]),
        (order(1), ["//*"]),
        ({"data": {"a": 1, "b": 2}}, ["//a", "//b"]),
        ("<Envelope><Body><a/></Body></Envelope>", ["/Envelope/Body"]),
        ("text", ["/"]),
    ],
)
def test_rules_that_hide_everything_warn(body, rules):
    (warning,) = diff(body, body, ignore=rules).warnings
    assert f"'{rules[-1]}' hides everything" in warning


def test_only_a_rule_that_names_nothing_warns():
    found = diff(order(1), order(1), ignore=["//id", "/meta/ta"], tolerance={"//price": 1})
    assert [warning.partition(" matches nothing")[0] for warning in found.warnings] == [
        "The ignore rule '/meta/ta'",
        "The tolerance rule '//price'",
    ]


@pytest.mark.parametrize(
    ("expected", "actual", "same"),
    [
        ('{"p":[1.00]}', '{"p":[1.01]}', True),
        ('{"p":[1.00]}', '{"p":[0.9899999999999999999999999999999999]}', False),
        ('{"p":"1.00"}', '{"p":"1.01"}', False),
        ('{"p":1}', '{"p":true}', False),
        ('{"p":1e999999999}', '{"p":1}', False),
        ('{"q":1.00}', '{"q":1.01}', False),
        ('<p a="5">1.00</p>', '<p a="5.0">1.01</p>', True),
        ("<p>1</p>", "<p>NaN</p>", False),
    ],
)
def test_numbers_may_differ_by_exactly_their_tolerance(expected, actual, same):
    assert (not changes(expected, actual, tolerance={"/p": "0.01"})) is same


def test_the_deepest_tolerance_wins():
    found = changes({"a": 1, "b": 1}, {"a": 2, "b": 2}, tolerance={"/b": 0, "/": 5})
    assert found == [("changed", "/b", "1", "2")]


@pytest.mark.parametrize(
    ("golden", "value", "matches"),
    [
        ("<redacted>", "abc", True),
        ("<redacted>", 0, True),
        ("<redacted>", "", False),
        ("<redacted>", None, False),
        ("<redacted>", {"a": 1}, False),
        ("/x?token=<redacted>&page=2", "/x?token=abc&page=2", True),
        ("/x?token=<redacted>&page=2", "/x?token=&page=2", False),
        ("/x?token=<redacted>&page=2", "/x?token=abc&page=3", False),
        ("token=<redacted>", "token=abc&admin=1", False),
        ('{"t":"<redacted>"}', '{"t":"a\\"b"}', True),
        ('{"t":"<redacted>"}', '{"t":"a","admin":"yes"}', False),
        ("<t>&lt;redacted&gt;</t>", "<t>a</t>", True),
        ("<t>&lt;redacted&gt;</t>", "<t>a</t><admin/><t>b</t>", False),
        ("a <redacted> b <redacted>", "a 1&2 b 3", True),
    ],
)
def test_a_mask_in_the_golden_stands_for_any_value_but_none(golden, value, matches):
    found = diff([golden], [value])
    assert (not found.changes, found.ignored) == (matches, int(matches))


def test_masks_work_in_xml_and_in_text():
    assert diff('<a t="&lt;redacted>">&lt;redacted></a>', '<a t="1">2</a>').ignored == 2
    assert changes("<a>&lt;redacted></a>", "<a/>") == [("changed", "/a", "<redacted>", "")]
    assert diff("token=<redacted>&a=1", "token=xyz&a=1").ignored == 1
