"""Ordered lists of different lengths."""

import random

import pytest

from tests.core.toolbox.diff.diffing import changes, diff


def rows(ids, **fields):
    return [{"id": n, "name": f"n{n}", "price": 10 * n, **fields} for n in ids]


def as_xml(items):
    fields = ("".join(f"<{k}>{v}</{k}>" for k, v in item.items()) for item in items)
    return "<l>" + "".join(f"<i>{inner}</i>" for inner in fields) + "</l>"


def places(expected, actual, **rules):
    return [(kind, path) for kind, path, _, _ in changes(expected, actual, **rules)]


def test_removing_the_first_of_four_is_one_difference_that_names_it():
    expected, actual = rows([1, 2, 3, 4]), rows([2, 3, 4])
    assert changes(expected, actual) == [("removed", "/0", '{"id":1,"name":"n1","price":10}', None)]
    assert places(as_xml(expected), as_xml(actual)) == [("removed", "/l/i[1]")]


def test_an_added_item_has_its_index_in_the_response():
    assert places(rows([1, 2, 3]), rows([8, 1, 2, 9, 3])) == [("added", "/0"), ("added", "/3")]


def test_an_edit_beside_a_removal_is_a_change_at_the_golden_index():
    actual = rows([2, 3, 4])
    actual[0]["price"] = 0
    assert places(rows([1, 2, 3, 4]), actual) == [("removed", "/0"), ("changed", "/1/price")]


def test_items_are_aligned_although_each_has_changed():
    found = places(rows([1, 2, 3], at=1), rows([2, 3], at=2))
    assert found == [("removed", "/0"), ("changed", "/1/at"), ("changed", "/2/at")]


def test_ignore_rules_masks_and_tolerances_count():
    expected = [{"at": n, "token": "<redacted>", "v": 10 * n} for n in range(4)]
    actual = [{"at": n - 1, "token": f"t{n}", "v": 10 * n + 1} for n in range(1, 4)]
    rules = {"ignore": ["//at"], "tolerance": {"//v": 1}}
    assert places(expected, actual, **rules) == [("removed", "/0")]
    golden = as_xml(expected).replace("<redacted>", "&lt;redacted>")
    assert places(golden, as_xml(actual), **rules) == [("removed", "/l/i[1]")]


def test_a_rule_that_names_an_index_keeps_its_meaning():
    assert places(["a", "b", "c", "d"], ["b", "b", "c"], ignore=["/0", "/3"]) == []
    assert places(["a", "b"], ["x", "a", "b"], ignore=["/0"]) == [("added", "/1")]


def test_lists_of_one_length_are_compared_by_index():
    assert places([1, 2], [2, 3]) == [("changed", "/0"), ("changed", "/1")]


@pytest.mark.parametrize("distinct", [2, 10**9])
def test_many_removals_from_a_long_list_are_just_those(distinct):
    chance = random.Random(3)
    expected = [chance.randrange(distinct) for _ in range(20_000)]
    actual = [number for index, number in enumerate(expected) if index % 10]
    assert [kind for kind, _ in places(expected, actual)] == ["removed"] * 2000


def test_a_long_list_with_many_moves_is_still_aligned():
    expected = list(range(6000))
    actual = [n + (0, 1, -1, 0)[n % 4] for n in expected[1:]]
    assert len(places(expected, actual)) <= 1 + 2 * 1500


def test_lists_that_differ_in_length_at_every_depth_are_aligned():
    expected, actual = ["old"], ["new"]
    for depth in range(60):
        expected, actual = [expected, f"gone {depth}", depth], [actual, depth]
    found = diff(expected, actual)
    assert (found.format, len(found.changes)) == ("json", 61)
