import sys
from decimal import Decimal

import pytest
import ruamel.yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import yamltext

SCALARS = st.none() | st.booleans() | st.integers() | st.text() | st.text("0.:-e \n#'\"yno~")
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner))


HAS_C_PARSER = ruamel.yaml.__with_libyaml__


@pytest.fixture(autouse=True, scope="module", params=["c", "pure"] if HAS_C_PARSER else ["pure"])
def parser(request):
    """Every test runs on each parser and emitter that this Python has."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ruamel.yaml, "__with_libyaml__", request.param == "c")
        yield


@pytest.mark.skipif(sys.version_info >= (3, 15), reason="It has no wheel there.")
def test_the_c_parser_is_installed():
    assert HAS_C_PARSER


def test_a_tab_within_a_line_is_a_blank_and_stays_in_a_value():
    text = 'a:\tb\tc\t# note\nd: "e\tf\\\t"\t\ng: |\t\n  h\ti\t\n  \tj\n'
    assert yamltext.load(text) == {"a": "b\tc", "d": "e\tf\t", "g": "h\ti\t\n\tj\n"}


@pytest.mark.parametrize("text", ["", "a\r\nb", "a \nb", "a\n\x07", "? a", "a?", "a\n\n"])
def test_awkward_text_is_written_without_loss(text):
    assert yamltext.load(yamltext.dump({text: text})) == {text: text}


def test_only_json_types_come_out():
    text = "200: {at: 2020-01-02, on: no, price: 1.10, big: 12345678901234567890, none: ~}"
    assert yamltext.load(text) == {
        "200": {
            "at": "2020-01-02",
            "on": "no",
            "price": Decimal("1.10"),
            "big": 12345678901234567890,
            "none": None,
        }
    }


def test_merge_keys_apply_and_the_last_duplicate_wins():
    text = "base: &b {a: 1, b: 2}\nuse: {b: 3, <<: *b}\ntwice: 1\ntwice: 2"
    loaded = yamltext.load(text)
    assert (loaded["use"], loaded["twice"]) == ({"a": 1, "b": 3}, 2)


def test_a_url_in_a_flow_mapping_is_read():
    assert yamltext.load("{url: http://a:1/b}") == {"url": "http://a:1/b"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: 1\nb: [1\nc: 2", "line 3"),
        ("a:\n\tb: 1", "line 2"),
        ("a: 1\n---\nb: 2", "second document"),
        ("a: " + "[" * 5000 + "]" * 5000, "nested"),
        ("a: &a [*a]", "anchor"),
        (
            "a0: &a0 [x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)),
            "aliases expand",
        ),
    ],
    ids=["unclosed", "tab", "two documents", "deep", "loop", "alias bomb"],
)
def test_bad_yaml_is_refused_with_its_cause(text, cause):
    with pytest.raises(UsageError, match=cause):
        yamltext.load(text)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(VALUES)
def test_what_is_written_reads_back_the_same(value):
    assert repr(yamltext.load(yamltext.dump({"v": value}, sort_keys=False))) == repr({"v": value})


def test_an_edit_keeps_comments_spelling_and_line_ends():
    text = "# top\r\nversion: 1.10 # why\r\nlist:\r\n  - '01'\r\n"
    edited = yamltext.edited(text, lambda document: document.update(added="x"))
    assert edited == text + "added: x\r\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('a: "\\UFFFFFFFF"', "out of range"),
        ('a: "\\U0011FFFF"', "out of range"),
        ("%YAML 1.3\n---\na: 1", "out of range"),
        ('a: "\\ud83d"', "half of a character"),
        pytest.param(f"a: &a {'x' * 200_000}\nb: [{'*a,' * 1000}]", "aliases expand", id="text"),
    ],
)
def test_what_no_value_can_hold_is_refused(text, cause):
    with pytest.raises(UsageError, match=cause):
        yamltext.load(text)


def test_a_character_escaped_as_two_halves_is_one():
    assert yamltext.load('"\\ud83d\\ude00": "\\ud83d\\ude00"') == {"😀": "😀"}


@pytest.mark.parametrize("text", ["a: 1\n---", "|"])
def test_any_text_that_was_read_has_a_line(text):
    yamltext.load(text)
    assert yamltext.line_of(text, ["a"]) == 1


def test_an_edit_that_cannot_keep_the_file_is_refused():
    with pytest.raises(UsageError, match="in quotes"):
        yamltext.edited("due: 2030-13-45\n", lambda document: document.update(a=1))
