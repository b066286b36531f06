import random
from decimal import Decimal

import pytest

from tests.core.toolbox.diff.diffing import changes, diff
from wirebench_core.errors import UsageError
from wirebench_core.toolbox.diff import matching


def test_only_the_named_list_loses_its_order():
    found = changes(
        {"a": [[1, 2], [3]], "b": [1, 2]}, {"a": [[3], [1, 2]], "b": [2, 1]}, unordered=["/a"]
    )
    assert [path for _, path, _, _ in found] == ["/b/0", "/b/1"]
    assert changes([[1, 2]], [[2, 1]], unordered=["/"])
    assert not changes([[1, 2], [3]], [[3], [2, 1]], unordered=["/", "/*"])


def test_duplicates_count():
    assert changes([1, 1, 2], [2, 1, 2], unordered=["/"]) == [
        ("removed", "/1", "1", None),
        ("added", "/2", None, "2"),
    ]


def test_true_does_not_pair_with_one():
    assert not changes([1, True, Decimal("2.0")], [2, True, 1], unordered=["/"])
    assert changes([1], [True], unordered=["/"])


def test_ignored_fields_play_no_part_in_pairing():
    expected = [{"n": "a", "at": 1}, {"n": "b", "at": 2}]
    found = diff(expected, [{"n": "b", "at": 1}, {"n": "a"}], unordered=["/"], ignore=["/*/at"])
    assert (found.changes, found.ignored) == ((), 2)


def test_masked_fields_play_no_part_in_pairing():
    expected = [{"n": number % 2, "token": "<redacted>"} for number in range(200)]
    actual = [{"n": number // 100, "token": f"t{number}"} for number in range(200)]
    found = diff(expected, actual, unordered=["/"])
    assert (found.changes, found.ignored) == ((), 200)


def test_an_edited_item_shows_as_one_change_at_its_golden_index():
    expected = [{"id": 1, "n": "a", "v": 1}, {"id": 2, "n": "b", "v": 2}]
    actual = [{"id": 2, "n": "b", "v": 1}, {"id": 1, "n": "a", "v": 9}]
    assert changes(expected, actual, unordered=["/"]) == [
        ("changed", "/0/v", "1", "9"),
        ("changed", "/1/v", "2", "1"),
    ]


def test_a_key_decides_which_items_are_the_same():
    expected = [{"k": {"id": 1}, "a": 1, "b": 1}, {"k": {"id": 2}, "a": 2, "b": 2}]
    actual = [{"k": {"id": 3}, "a": 2, "b": 2}, {"k": {"id": 1}, "a": 1, "b": 5}]
    found = changes(expected, actual, unordered=["/ by k/id"])
    assert [change[:2] for change in found] == [
        ("changed", "/0/b"),
        ("removed", "/1"),
        ("added", "/0"),
    ]


def test_an_item_gives_up_a_match_that_another_one_needs():
    assert not changes([[0, 1], [1, 0]], [[0, 0], [1, 2]], unordered=["/"], tolerance={"/": 1})


@pytest.mark.parametrize("rule", ["/l", "/l/i", "//i by @id"])
def test_repeated_elements_lose_their_order(rule):
    expected = '<l><i id="1"><v>a</v><t>1</t></i><i id="2"><v>b</v><t>2</t></i></l>'
    actual = '<l><i id="2"><t>1</t><v>b</v></i><i id="1"><v>c</v><t>2</t></i></l>'
    found = changes(expected, actual, unordered=[rule], ignore=["//t"])
    assert found == [("changed", "/l/i[1]/v", "a", "c")]


def noisy(points, margin):
    chance = random.Random(7)
    moved = [[number + chance.randint(-margin, margin) for number in point] for point in points]
    return chance.sample(moved, len(moved))


@pytest.mark.parametrize(
    "point",
    [
        lambda n, chance: [chance.randrange(2000)],
        lambda n, chance: [chance.randrange(2000), chance.randrange(2000)],
        lambda n, chance: [chance.randrange(200), chance.randrange(200)],
        lambda n, chance: [0, n * 50],
        lambda n, chance: [n % 17 * 50, n // 17 % 17 * 50, n // 289 * 50],
    ],
    ids=["crowded line", "scattered", "crowded plane", "one telling field", "grid"],
)
def test_five_thousand_items_within_a_tolerance_differ_only_where_they_do(point):
    chance = random.Random(1)
    expected = [point(number, chance) for number in range(5000)]
    actual = noisy(expected, 5)
    rules = {"unordered": ["/"], "tolerance": {"/": 5}}
    assert changes(expected, actual, **rules) == []
    actual[9][-1] = -99
    found = changes(expected, actual, **rules)
    assert 1 <= len(found) <= len(actual[9]) + 1
    assert any("-99" in (new or "") for *_, new in found)


def test_one_masked_item_does_not_spoil_the_pairing_of_the_others():
    expected = ["<redacted>", *(f"/p?token=<redacted>&page={n}" for n in range(500))]
    expected += [f"name {n}" for n in range(500)]
    actual = [text.replace("<redacted>", "abc") for text in reversed(expected)]
    assert changes(expected, actual, unordered=["/"]) == []


def test_a_key_that_is_masked_or_has_a_tolerance_still_pairs():
    expected = [{"k": "<redacted>", "v": 1}, {"k": 5, "v": 2}]
    actual = [{"k": 6, "v": 2}, {"k": "abc", "v": 1}]
    assert changes(expected, actual, unordered=["/ by k"], tolerance={"//k": 1}) == []


def test_a_tolerance_does_not_override_keys_that_are_equal():
    expected = [{"k": 1, "v": "a"}, {"k": 2, "v": "b"}]
    actual = [{"k": 1, "v": "b"}, {"k": 2, "v": "a"}]
    assert len(changes(expected, actual, unordered=["/ by k"], tolerance={"/": 1})) == 2


def test_lists_that_cannot_be_paired_in_time_are_refused_by_their_rule(monkeypatch):
    monkeypatch.setattr(matching, "_STEPS", 0)
    expected = {"rows": [f"<redacted> {n} <redacted>" for n in range(200)]}
    actual = {"rows": [f"a {n} b" for n in range(100, 300)]}
    with pytest.raises(UsageError, match=r"too-large.*'/rows'.*'/rows by KEY'"):
        diff(expected, actual, unordered=["/rows"])


def test_the_work_before_a_refusal_hardly_grows_with_a_crowded_list(monkeypatch):
    taken = 0
    take = matching.Matching._take

    def counted(*arguments):
        nonlocal taken
        taken += 1
        assert taken < 500_000
        return take(*arguments)

    monkeypatch.setattr(matching.Matching, "_take", counted)
    monkeypatch.setattr(matching, "_STEPS", 0)
    chance = random.Random(1)
    expected = [[chance.randrange(280), chance.randrange(280)] for _ in range(10_000)]
    with pytest.raises(UsageError, match="too-large"):
        diff(expected, noisy(expected, 5), unordered=["/"], tolerance={"/": 5})
