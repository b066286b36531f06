"""Seeded random documents and rules, judged by plain restatements of what the diff promises."""

import random
import re
from decimal import Decimal
from itertools import permutations

import pytest

from tests.core.toolbox.diff.diffing import changes, diff
from wirebench_core.toolbox import jsontext

KEYS = ["a", "b", "c", "0", "a/b", "~"]
SCALARS = [None, True, False, 0, 1, Decimal("1.5"), 2**64 + 1, "", "1", "a"]
ROUNDS = 300


@pytest.fixture
def chance():
    return random.Random(20300131)


def value(chance, depth=3):
    pick = chance.random()
    if depth and pick < 0.35:
        return [value(chance, depth - 1) for _ in range(chance.randrange(4))]
    if depth and pick < 0.75:
        return {key: value(chance, depth - 1) for key in chance.sample(KEYS, chance.randrange(4))}
    return chance.choice(SCALARS)


def edited(chance, node):
    if chance.random() < 0.15:
        return value(chance, 2)
    if isinstance(node, dict):
        return {key: edited(chance, item) for key, item in node.items() if chance.random() < 0.9}
    return [edited(chance, item) for item in node] if isinstance(node, list) else node


def shuffled(chance, node):
    if isinstance(node, dict):
        return {key: shuffled(chance, node[key]) for key in chance.sample(list(node), len(node))}
    if isinstance(node, list):
        return [shuffled(chance, item) for item in chance.sample(node, len(node))]
    return node


def element(chance, depth=3):
    children = [element(chance, depth - 1) for _ in range(chance.randrange(4) if depth else 0)]
    return (
        chance.choice("ab"),
        chance.choice(["", ' k="1"']),
        chance.choice(["", "1", "x"]),
        children,
    )


def markup(node, reorder=list):
    name, attribute, text, children = node
    inner = "".join(markup(child, reorder) for child in reorder(children))
    return f"<{name}{attribute}>{text}{inner}</{name}>"


def canonical(node):
    if isinstance(node, dict):
        return {key: canonical(node[key]) for key in node}
    return [canonical(item) for item in node] if isinstance(node, list) else repr(node)


def applied(document, found):
    """A path has the golden's indices, but for the last one of an added item."""
    removals, additions = [], []
    for kind, path, _, actual in found:
        *steps, last = [step.replace("~1", "/").replace("~0", "~") for step in path.split("/")[1:]]
        holder = document
        for step in steps:
            holder = holder[int(step) if isinstance(holder, list) else step]
        key = int(last) if isinstance(holder, list) else last
        if kind == "removed":
            removals.append((holder, key))
        elif kind == "added" and isinstance(holder, list):
            additions.append((holder, key, jsontext.parse(actual)))
        else:
            holder[key] = jsontext.parse(actual)
    for holder, key in reversed(removals):
        del holder[key]
    for holder, index, item in additions:
        holder.insert(index, item)
    return document


def has_a_resized_list(found):
    return any(
        change.kind != "changed" and re.search(r"(/\d+|\])$", change.path) for change in found
    )


def hides(rule, path):
    wanted, steps = ([step for step in text.split("/") if step] for text in (rule, path))
    return any(
        len(steps) - start >= len(wanted)
        and all(
            want in ("*", step, re.sub(r"\[\d+\]$", "", step))
            for want, step in zip(wanted, steps[start:], strict=False)
        )
        for start in (range(len(steps) + 1) if rule.startswith("//") else [0])
    )


def test_applying_the_changes_gives_the_actual_document(chance):
    for _ in range(ROUNDS):
        document = [value(chance)]
        actual = [edited(chance, document[0])]
        found = changes(document, actual)
        assert canonical(applied(jsontext.parse(jsontext.dump(document)), found)) == canonical(
            actual
        )


def test_swapping_the_sides_mirrors_the_changes(chance):
    mirror = {"added": "removed", "removed": "added", "changed": "changed"}
    for _ in range(ROUNDS):
        one, other = (f"<r>{markup(element(chance))}</r>" for _ in range(2))
        back = {(mirror[kind], path, new, old) for kind, path, old, new in changes(other, one)}
        assert set(changes(one, other)) == back or has_a_resized_list(diff(one, other).changes)
        assert bool(changes(one, other)) == bool(back)


def test_where_no_list_is_aligned_ignore_rules_only_filter_the_changes(chance):
    segments = ["a", "b", "r", "*", "0", "a[1]", "b[2]", "@k", "a~1b"]
    for round_number in range(ROUNDS):
        if round_number % 2:
            bodies = [f"<r>{markup(element(chance))}</r>" for _ in range(2)]
        else:
            bodies = [[first := value(chance)], [edited(chance, first)]]
        rules = [
            chance.choice(["/", "//", ""])
            + "/".join(chance.choices(segments, k=chance.randint(1, 3)))
            for _ in range(3)
        ]
        every = diff(*bodies).changes
        if has_a_resized_list(every):
            continue
        kept = [change for change in every if not any(hides(rule, change.path) for rule in rules)]
        found = diff(*bodies, ignore=rules)
        assert (list(found.changes), found.ignored) == (kept, len(every) - len(kept))


def test_shuffling_unordered_lists_changes_nothing(chance):
    for _ in range(ROUNDS):
        document = [value(chance) for _ in range(4)]
        assert not changes(document, shuffled(chance, document), unordered=["/", "//*"])
        tree = element(chance)
        mixed = markup(tree, lambda children: chance.sample(children, len(children)))
        assert not changes(markup(tree), mixed, unordered=["//*"])


def test_unordered_lists_match_exactly_when_some_order_does(chance):
    def points():
        return [[chance.randrange(4), chance.randrange(4)] for _ in range(4)]

    def near(one, other):
        return all(abs(a - b) <= 1 for a, b in zip(one, other, strict=True))

    for _ in range(ROUNDS):
        expected, actual = points(), points()
        possible = any(all(map(near, expected, order)) for order in permutations(actual))
        assert (not changes(expected, actual, unordered=["/"], tolerance={"/": 1})) is possible


def test_as_many_items_are_paired_as_can_be(chance):
    def largest_matching(expected, actual):
        owners = {}

        def place(old, seen):
            for new, point in enumerate(actual):
                is_near = all(abs(a - b) <= 2 for a, b in zip(expected[old], point, strict=True))
                if is_near and new not in seen:
                    seen.add(new)
                    if new not in owners or place(owners[new], seen):
                        owners[new] = old
                        return True
            return False

        return sum(place(old, set()) for old in range(len(expected)))

    for _ in range(60):
        expected, actual = (
            [[chance.randrange(16), chance.randrange(16)] for _ in range(chance.randint(40, 60))]
            for _ in range(2)
        )
        found = changes(expected, actual, unordered=["/"], tolerance={"/": 2})
        unmatched = {path.split("/")[1] for kind, path, _, _ in found if kind != "added"}
        assert len(expected) - len(unmatched) == largest_matching(expected, actual)


def test_aligned_lists_keep_a_longest_common_subsequence(chance):
    def longest(one, other):
        row = [0] * (len(other) + 1)
        for item in one:
            above, row = row, [0]
            for at, rival in enumerate(other):
                row.append(above[at] + 1 if item == rival else max(row[at], above[at + 1]))
        return row[-1]

    for _ in range(ROUNDS):
        expected, actual = (
            chance.choices(range(4), k=size) for size in chance.sample(range(12), 2)
        )
        found = changes(expected, actual)
        assert len(expected) - sum(kind != "added" for kind, *_ in found) == longest(
            expected, actual
        )
        assert applied(list(expected), found) == actual


def test_a_long_noisy_list_still_pairs_up(chance):
    expected = [[chance.randrange(10_000), chance.randrange(10_000)] for _ in range(1000)]
    actual = [[number + chance.randint(-9, 9) for number in point] for point in expected]
    chance.shuffle(actual)
    assert not changes(expected, actual, unordered=["/"], tolerance={"/": 9})
