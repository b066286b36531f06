"""Path rules, compiled so that a step down a document costs the same for 1 rule or for 100."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Literal, NamedTuple

from wirebench_core.toolbox.findings import Rules

Kind = Literal["ignore", "unordered", "tolerance", "mask"]


class Rule(NamedTuple):
    kind: Kind
    text: str
    segments: tuple[str, ...]
    anywhere: bool
    key: str | None = None
    """The field that pairs the items of an unordered list."""
    tolerance: Decimal | None = None


def parse(rules: Rules) -> list[Rule]:
    parsed = [_rule("ignore", text) for text in _lines(rules.ignore)]
    for text in _lines(rules.unordered):
        path, _, key = text.partition(" by ")
        parsed.append(_rule("unordered", path.strip())._replace(key=key.strip() or None))
    for text, tolerance in rules.tolerance.items():
        parsed.append(_rule("tolerance", text.strip())._replace(tolerance=tolerance))
    return parsed


def _lines(texts: Iterable[str]) -> Iterable[str]:
    lines = (line.strip() for text in texts for line in text.split("\n"))
    return dict.fromkeys(line for line in lines if line and not line.startswith("#"))


def _rule(kind: Kind, text: str) -> Rule:
    return Rule(kind, text, tuple(filter(None, text.split("/"))), text.startswith("//"))


class Place:
    """What the rules say of one spot in a document. Spots that no rule tells apart share one."""

    def __init__(self, book: "RuleBook", state: "_State") -> None:
        self._book = book
        self._state = state
        self._children: dict[str, Place] = {}
        self.rules = [rule for rule, matched in state.progress if matched == len(rule.segments)]
        """The rules that name exactly this spot."""
        self.rules.sort(key=book.order.__getitem__)
        self.pending = {rule for rule, matched in state.progress if matched < len(rule.segments)}
        """The rules that may name a spot under this one."""
        self.ignored: bool = state.ignored or any(rule.kind == "ignore" for rule in self.rules)
        self.masked = any(rule.kind == "mask" for rule in self.rules)
        self.unordered = next((rule for rule in self.rules if rule.kind == "unordered"), None)
        self.tolerance: Decimal | None = state.tolerance
        for rule in sorted(self.rules, key=lambda rule: len(rule.segments)):
            if rule.kind == "tolerance":
                self.tolerance = rule.tolerance

    def child(self, segment: str) -> "Place":
        if not segment:
            return self
        segment = self._book.as_rules_see(segment)
        if segment not in self._children:
            self._children[segment] = self._book.place(self._after(segment))
        return self._children[segment]

    def _after(self, segment: str) -> "_State":
        names = (segment, without_index(segment), "*")
        progress = set()
        for rule, matched in self._state.progress:
            if matched < len(rule.segments):
                if rule.segments[matched] in names:
                    progress.add((rule, matched + 1))
                if rule.anywhere and matched == 0:
                    progress.add((rule, 0))
        return _State(frozenset(progress), self.ignored, self.tolerance)


class _State(NamedTuple):
    progress: frozenset[tuple[Rule, int]]
    """Each rule that is still in play, with how many of its segments the path has matched."""
    ignored: bool
    tolerance: Decimal | None


class RuleBook:
    """An automaton over path segments, whose states are made when a document first reaches them."""

    def __init__(self, rules: list[Rule]) -> None:
        self.rules = rules
        self.order = {rule: position for position, rule in enumerate(rules)}
        self._named = {segment for rule in self.rules for segment in rule.segments}
        self._places: dict[_State, Place] = {}
        self.root = self.place(_State(frozenset((rule, 0) for rule in self.rules), False, None))

    def place(self, state: _State) -> Place:
        if state not in self._places:
            self._places[state] = Place(self, state)
        return self._places[state]

    def used(self) -> list[Rule]:
        """The rules that have named a spot so far."""
        named = {rule for place in self._places.values() for rule in place.rules}
        return [rule for rule in self.rules if rule in named]

    def as_rules_see(self, segment: str) -> str:
        """Every segment that no rule names is the same to them."""
        if segment in self._named:
            return segment
        name = without_index(segment)
        return name if name in self._named and not name.endswith("]") else "*"


def without_index(segment: str) -> str:
    if not segment.endswith("]"):
        return segment
    name, _, index = segment[:-1].rpartition("[")
    return name if name and index.isdigit() else segment


UNRULED = RuleBook([]).root
