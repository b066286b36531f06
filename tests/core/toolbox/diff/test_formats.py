import pytest

from tests.core.toolbox.diff.diffing import changes, diff
from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Change, Rules
from wirebench_core.toolbox.diff import clip, compare, render_changes

XSI = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        ('{"a": 1.0, "b": [1e2, "\\u00e9"]}', '{"b":[100,"é"],"a":1}'),
        ('<a:r xmlns:a="u" x="1" y="2"><a:b/></a:r>', '<r y="2" x="1" xmlns="u">\n <b></b>\n</r>'),
        (
            "<r><a/><b> x </b></r>",
            "<?xml version='1.0'?><r><!--c--><b><![CDATA[x]]></b><?p?><a/></r>",
        ),
        ("<r>ab<i/></r>", "<r>a<!--c-->b<i/></r>"),
        (f'<r {XSI} xmlns:a="u" xsi:type="a:T"/>', f'<r {XSI} xmlns:b="u" xsi:type="b:T"/>'),
        ("<r>\n <a>x<i/></a>\n <a> </a>\n</r>", "<r><a>x<i/></a><a/></r>"),
        ("<r>\n <a>x<i/>y<i/></a>\n</r>", "<r><a> x<i/>y<i/> </a></r>"),
        ("one\r\ntwo", "one\ntwo"),
    ],
)
def test_spelling_is_no_difference(expected, actual):
    assert changes(expected, actual) == []


@pytest.mark.parametrize(
    ("expected", "actual", "change"),
    [
        ("[true]", "[1]", ("changed", "/0", "true", "1")),
        ('[{"a":[0]}]', '[{"a":[false]}]', ("changed", "/0/a/0", "0", "false")),
        ('["1"]', "[1]", ("changed", "/0", '"1"', "1")),
        (
            "[9007199254740993]",
            "[9007199254740992]",
            ("changed", "/0", "9007199254740993", "9007199254740992"),
        ),
        ("[0.1]", "[0.10000000000000000001]", ("changed", "/0", "0.1", "0.10000000000000000001")),
        ("{}", "[]", ("changed", "/", "{}", "[]")),
        ('{"a/b~": null}', "{}", ("removed", "/a~1b~0", "null", None)),
        ("[1]", '[1, {"a": [2]}]', ("added", "/1", None, '{"a":[2]}')),
        ("<a><x/></a>", "<b/>", ("changed", "/a", "<a>", "<b>")),
        ('<a xmlns="u"/>', '<a xmlns="v"/>', ("changed", "/a", "<{u}a>", "<{v}a>")),
        ("<a>x</a>", "<a>x\xa0</a>", ("changed", "/a", "x", "x\xa0")),
        (
            '<a xml:space="preserve"><b>x</b></a>',
            '<a xml:space="preserve"><b> x</b></a>',
            ("changed", "/a/b", "x", " x"),
        ),
        (
            "<p>Pay <b>Bo</b> not <i>Al</i></p>",
            "<p>Pay <i>Al</i> not <b>Bo</b></p>",
            ("changed", "/p", "Pay<b>not<i>", "Pay<i>not<b>"),
        ),
        (
            "<r><a>x<i/></a><a/></r>",
            "<r> <a><i/>x</a><a/></r>",
            ("changed", "/r/a[1]", "x<i>", "<i>x"),
        ),
        ("<a/>", "<a>x</a>", ("changed", "/a", "", "x")),
        ("<a>1.0</a>", "<a>1</a>", ("changed", "/a", "1.0", "1")),
        ('<a k="x"/>', '<a k=" x"/>', ("changed", "/a/@k", "x", " x")),
        ("<a/>", '<a k=""/>', ("added", "/a/@k", None, "")),
        ("one", "one ", ("changed", "/", "one", "one ")),
    ],
)
def test_a_difference_has_a_kind_a_path_and_values(expected, actual, change):
    assert changes(expected, actual) == [change]


def test_json_changes_follow_the_expected_keys_with_indices_first():
    found = changes('{"b":1,"10":1,"2":1,"01":1}', '{"z":1,"3":1}')
    assert [path for _, path, _, _ in found] == ["/2", "/10", "/b", "/01", "/3", "/z"]


def test_xml_changes_go_from_attributes_to_text_to_children_by_name():
    assert changes('<l><i n="x">5</i><m><z/></m></l>', "<l><o/><i>6</i><i/></l>") == [
        ("removed", "/l/i[1]/@n", "x", None),
        ("changed", "/l/i[1]", "5", "6"),
        ("added", "/l/i[2]", None, "<i>"),
        ("removed", "/l/m", "<m>", None),
        ("added", "/l/o", None, "<o>"),
    ]


def test_the_same_prefix_for_another_namespace_is_a_difference():
    def reply(namespace):
        return f'<r {XSI} xmlns:a="{namespace}"><i xsi:type="a:T"/><i/></r>'

    assert changes(reply("u"), reply("v")) == [("changed", "/r/i[1]/@type", "{u}T", "{v}T")]


def test_a_protocol_names_further_qname_values():
    bodies = '<f xmlns:a="u"><code>a:X</code></f>', '<f xmlns:b="u"><code>b:X</code></f>'
    assert changes(*bodies) == [("changed", "/f/code", "a:X", "b:X")]
    assert changes(*bodies, qnames={"code"}) == []


@pytest.mark.parametrize(
    ("content_type", "actual", "side"),
    [("application/json", "<html/>", "actual"), ("text/xml", '{"a":2}', "expected")],
)
def test_a_body_that_does_not_parse_is_compared_as_text(content_type, actual, side):
    found = diff('{"a":1}', actual, content_type=content_type)
    assert (found.format, [change.path for change in found.changes]) == ("text", ["/"])
    assert side in found.error


def test_untyped_bodies_of_two_formats_are_text():
    found = diff("{}", "<a/>")
    assert (found.format, found.error) == ("text", None)


def test_binary_bodies_are_compared_by_their_bytes():
    assert not compare(Message(b"\0a"), Message(b"\0a"), Rules()).changes
    assert compare(Message(b"\0a"), Message(b"\0b"), Rules()).changes


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ("<a>", "</a>")])
def test_deep_nesting_never_hides_a_change(opening, closing):
    def nested(depth):
        return diff(*(opening * depth + value + closing * depth for value in "12"))

    assert (len(nested(200).changes), nested(200).error) == (1, None)
    assert (len(nested(1500).changes), nested(1500).format) == (1, "text")


def test_a_body_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 4)
    with pytest.raises(UsageError, match="too-large"):
        diff("[]", "[1, 2]")


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("x" * 200, "x" * 200),
        ("x" * 201, "x" * 200 + "…"),
        ("😀" * 101, "😀" * 100 + "…"),
        ("x" + "😀" * 100, "x" + "😀" * 99 + "…"),
    ],
)
def test_a_value_is_cut_at_200_utf16_units(value, shown):
    assert clip(Change(kind="added", path="/", actual=value)) == Change(
        kind="added", path="/", actual=shown
    )


@pytest.mark.parametrize("filler", ["x", "😀"])
@pytest.mark.parametrize("shared", [0, 70, 99, 150, 199, 200, 5000])
def test_a_cut_keeps_the_place_where_two_values_differ(filler, shared):
    expected, actual = (filler * shared + word + filler * 300 for word in ("old", "new"))
    cut = clip(Change(kind="changed", path="/", expected=expected, actual=actual))
    assert ("old" in cut.expected, "new" in cut.actual) == (True, True)
    assert "old" in render_changes([cut])
    assert len(cut.expected) <= 201


def test_the_table_shows_where_long_values_part_and_no_control_character():
    table = render_changes(
        [
            Change(kind="changed", path="/a", expected="x" * 90 + "1", actual="x" * 90 + "2"),
            Change(kind="added", path="/b", actual="\x1b[2J\n"),
        ]
    )
    assert table.splitlines() == [
        "KIND     PATH  EXPECTED        ACTUAL",
        "changed  /a    …xxxxxxxxxxxx1  …xxxxxxxxxxxx2",
        "added    /b    -               \\x1b[2J\\n",
    ]
