"""JSON, compared by key and by index."""

from collections.abc import Hashable, Iterable
from decimal import Decimal

from msgspec import UNSET

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.diff import values
from wirebench_core.toolbox.diff.pairing import pairs_of
from wirebench_core.toolbox.diff.rules import Place
from wirebench_core.toolbox.diff.values import Span
from wirebench_core.toolbox.diff.walk import Findings, Walk
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.masks import MASK

_NUMBERS = (int, Decimal)


class JsonWalk(Walk[Json]):
    def compare(
        self, expected: Json, actual: Json, path: str, place: Place, into: Findings
    ) -> None:
        """The side that lacks the value passes `UNSET`."""
        if not path and _identical(expected, actual):
            return
        if isinstance(expected, dict) and isinstance(actual, dict):
            self._objects(expected, actual, path, place, into)
        elif isinstance(expected, list) and isinstance(actual, list):
            self._arrays(expected, actual, path, place, into)
        elif _same(expected, actual, place):
            return
        elif isinstance(expected, str) and _behind_mask(expected, actual):
            into.ignored += 1
        else:
            shown = (None if side is UNSET else jsontext.dump(side) for side in (expected, actual))
            into.note(path, place, *shown)

    def _objects(
        self, expected: JsonObject, actual: JsonObject, path: str, place: Place, into: Findings
    ) -> None:
        added = (key for key in actual if key not in expected)
        for key in (*sorted(expected, key=_key_order), *sorted(added, key=_key_order)):
            old, new = expected.get(key, UNSET), actual.get(key, UNSET)
            if not _identical(old, new):
                segment = jsontext.escape_key(key)
                self.compare(old, new, f"{path}/{segment}", place.child(segment), into)

    def _arrays(
        self, expected: list[Json], actual: list[Json], path: str, place: Place, into: Findings
    ) -> None:
        def place_of(index: int | None) -> Place:
            return place.child("*" if index is None else str(index))

        for old, new in pairs_of(self, expected, actual, place_of, place.unordered, into):
            ours = UNSET if old is None else expected[old]
            theirs = UNSET if new is None else actual[new]
            if not _identical(ours, theirs):
                segment = str(new if old is None else old)
                self.compare(ours, theirs, f"{path}/{segment}", place.child(segment), into)

    def children(self, node: Json) -> Iterable[tuple[str, Json]]:
        if isinstance(node, dict):
            return zip(map(jsontext.escape_key, node), node.values(), strict=True)
        if isinstance(node, list):
            return zip(map(str, range(len(node))), node, strict=True)
        return ()

    def text(self, node: Json) -> str:
        return node if isinstance(node, str) else ""

    def fingerprint(self, node: Json, place: Place, spans: list[Span]) -> Hashable:
        if place.ignored:
            return ()
        if isinstance(node, list) and place.unordered:
            return self.fingerprint_in_any_order(node, place.child("*"), spans)
        if isinstance(node, dict | list):
            return type(node), *[
                (segment, self.fingerprint(child, inner, spans))
                for segment, child in sorted(self.children(node))
                if not (inner := place.child(segment)).ignored
            ]
        if place.masked:
            spans += values.mask_spans(str(node), is_exact=isinstance(node, str))
            return ()
        if place.tolerance is not None and type(node) in _NUMBERS:
            spans.append(values.number_span(Decimal(node), place.tolerance))
            return Decimal
        return (node,) if isinstance(node, bool) else node


def _identical(expected: Json, actual: Json) -> bool:
    """Prunes the walk at native speed. Equality alone would take `true` for `1`."""
    if expected is actual:
        return True
    return bool(expected == actual) and jsontext.encode(expected) == jsontext.encode(actual)


def _same(expected: Json, actual: Json, place: Place) -> bool:
    if type(expected) not in _NUMBERS or type(actual) not in _NUMBERS:
        return _identical(expected, actual)
    return bool(expected == actual) or values.within(expected, actual, place.tolerance)


def _behind_mask(expected: str, actual: Json) -> bool:
    if isinstance(actual, str):
        return values.fits_mask(expected, actual)
    return expected == MASK and type(actual) in (int, Decimal)


def _key_order(key: str) -> int:
    """Keys that are array indices come first, ascending, as JavaScript lists them."""
    last = 2**32 - 1
    if len(key) <= 10 and key.isascii() and key.isdigit() and key == str(int(key)):
        return min(int(key), last)
    return last
