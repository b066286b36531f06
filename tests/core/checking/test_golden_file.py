import random

import pytest

from wirebench_core.checking.golden_file import Golden, reviewable, with_response
from wirebench_core.toolbox import jsontext, yamltext

TYPED = """\
# Reviewed with the billing team.
body: |
  old
  # part of the body

# These vary.
ignore:
  - /at  # the clock
compare: {unordered: [/items], tolerance: {/price: 0.010}}
"""


def with_body(text, body, content_type):
    return with_response(text, Golden(body=body, content_type=content_type))


@pytest.mark.parametrize(
    "body", ['{"a":1}', "a \n\tb 😀\n", "  indented\n\n", "\n# x\n---\nbody: y"]
)
def test_a_body_is_a_literal_block(body):
    text = with_body(None, body, "text/plain")
    assert text.startswith("body: |")
    assert yamltext.load(text)["body"] == body


@pytest.mark.parametrize(
    "old", [None, TYPED, TYPED.replace("\n", "\r\n"), '{"body": "x", ignore: []}']
)
def test_any_body_reads_back_the_same(old):
    chance = random.Random(7)
    for _ in range(60):
        body = "".join(
            chance.choices("a: #|\"'\\\n\n\r\t\x1b\x85\u2028\ufeffé😀", k=chance.randint(1, 6))
        )
        assert yamltext.load(with_body(old, body, ""))["body"] == body


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_new_body_leaves_rules_comments_and_line_endings(newline):
    text = with_body(TYPED.replace("\n", newline), "new", "text/plain")
    kept = TYPED.replace("|\n  old\n  # part of the body\n\n", "|-\n  new\n")
    assert text.startswith(kept.replace("\n", newline))


def test_a_body_after_other_keys_and_wide_characters_is_replaced_whole():
    old = "# é 😀\nignore: [/body]\nbody: |\n  😀 old\nsavedAt: then\n"
    loaded = yamltext.load(with_body(old, "new", ""))
    assert (loaded["body"], loaded["ignore"]) == ("new", ["/body"])


def test_rules_survive_lines_that_end_in_a_carriage_return():
    old = TYPED.partition("\n")[2].replace("\n", "\r")
    assert yamltext.load(with_body(old, "new", ""))["ignore"] == ["/at"]


def test_a_long_line_is_indented_with_its_numbers_as_written():
    body = "[" + ",".join(['{"price":1.10,"id":1e400}'] * 20) + "]"
    lines = reviewable(body, "application/json").splitlines()
    assert lines[:4] == ["[", "  {", '    "price": 1.10,', '    "id": 1e400']
    assert reviewable("<a>" + "<b>1</b>" * 40 + "</a>", "text/xml").count("\n") == 42


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ('{"short":1}', "application/json"),
        ("<p>a" + "<b/>" * 80 + "z</p>", "text/xml"),
        (jsontext.dump(list(range(200))), "text/xml"),
        ("{" + "x" * 300, "application/json"),
    ],
)
def test_a_body_stays_as_it_came_if_it_is_short_or_indenting_would_change_it(body, content_type):
    assert reviewable(body, content_type) == body
