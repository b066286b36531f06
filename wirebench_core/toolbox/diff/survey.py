"""What a look through whole documents tells: where the masks are, and which rules miss."""

from collections.abc import Iterable, Iterator, Sequence

from wirebench_core.toolbox.diff import values
from wirebench_core.toolbox.diff.rules import Place, Rule, RuleBook, without_index
from wirebench_core.toolbox.diff.walk import Node, Walk


def masked_paths(walk: Walk[Node], node: Node, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Where a document has a mask, with every index left open."""
    if values.has_mask(walk.text(node)):
        yield path
    for segment, child in walk.children(node):
        step = "*" if segment.isdigit() else without_index(segment)
        yield from masked_paths(walk, child, (*path, step) if step else path)


def warnings(walk: Walk[Node], tops: Sequence[tuple[Node, Place]], book: RuleBook) -> Iterator[str]:
    """Rules that leave nothing to compare, and rules that name nothing in either document.

    `tops` has the root node of each document, and its place.
    """
    if not any(_compares_something(walk, node, place) for node, place in tops):
        yield hides_everything(book.used())
    missing = set(book.rules) - set(book.used())
    for node, place in tops:
        _look_for(walk, node, place, missing)
    yield from names_nothing(rule for rule in book.rules if rule in missing)


def hides_everything(rules: Iterable[Rule]) -> str:
    named = ", ".join(f"'{rule.text}'" for rule in rules if rule.kind == "ignore")
    return (
        f"Ignoring {named} hides everything, so no value is compared. "
        "Name only the fields that vary."
    )


def names_nothing(rules: Iterable[Rule]) -> Iterator[str]:
    for rule in rules:
        if rule.kind != "mask":
            yield (
                f"The {rule.kind} rule '{rule.text}' matches nothing in either body. "
                "Correct its path, or remove it."
            )


def _compares_something(walk: Walk[Node], node: Node, place: Place) -> bool:
    if place.ignored:
        return False
    leaf = True
    for segment, child in walk.children(node):
        leaf = False
        if _compares_something(walk, child, place.child(segment)):
            return True
    return leaf or bool(walk.text(node))


def _look_for(walk: Walk[Node], node: Node, place: Place, missing: set[Rule]) -> None:
    missing.difference_update(place.rules)
    if missing.isdisjoint(place.pending):
        return
    for segment, child in walk.children(node):
        _look_for(walk, child, place.child(segment), missing)
        if not missing:
            return
