"""Ranks the sources that all explain an argument, and chooses among them."""

from collections.abc import Sequence

from wirebench_workflows import names
from wirebench_workflows.learning.samples import Sample, given
from wirebench_workflows.machine import Source, values
from wirebench_workflows.machine.base import Derived
from wirebench_workflows.machine.composed import Agreed, Entry, Pick
from wirebench_workflows.machine.computed import Count, Cut, Plus, Sum
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.stored import (
    Constant,
    Element,
    Field,
    Input,
    Item,
    Newest,
    Position,
    StepFailure,
    StepField,
    StepReply,
    StepRequest,
)

_NEARNESS = (Element, Input, Item, StepReply, Newest, StepFailure, Position, StepRequest)
_IMPLIED: dict[type, frozenset[str]] = {
    Count: frozenset({"count", "offset", "skip", "start", "size"}),
    Sum: frozenset({"total", "sum"}),
    Position: frozenset({"index", "position", "line", "sequence", "seq"}),
}
_MAX_RIVALS = 3
_ENOUGH_LISTS = 3
"""In fewer lists, the first item is often the cheapest by chance, so that makes no rival."""


def origin(source: Source) -> Source:
    """The source that a derived one starts from."""
    while isinstance(source, Derived):
        source = source.of
    return source


def list_of(root: Source, memory: Memory) -> Source:
    """For a loop's item, the input or the reply that it is from."""
    return list_of(memory.loops[root.loop].over, memory) if isinstance(root, Item) else root


def indirection(source: Source) -> int:
    """0 for a value that is read or looked up by key, 1 if by index, and more if computed."""
    if isinstance(source, Pick):
        return 1 if source.equals is None or isinstance(source.equals, Constant) else 0
    if isinstance(source, Derived) and not isinstance(source, Entry):
        return 3 if isinstance(source, Cut) and source.last else 2
    if isinstance(source, StepField) and source.nth not in (-1, "all"):
        return 2
    return 1 if index_in(source) is not None else 0


def index_in(source: Source) -> int | None:
    """The list index in a source's path, if it has one."""
    keys = values.keys_of(source.path) if isinstance(source, Field) else ()
    return next((int(key) for key in keys if key and key.lstrip("-").isdecimal()), None)


def names_of(source: object) -> tuple[frozenset[str], frozenset[str]]:
    """The words of a source's own name, and the words around it in its path and step."""
    if isinstance(source, Newest):
        return names.words(source.name), frozenset()
    if isinstance(source, Field):
        own = _own_words(source.path)
        around = names.words(source.path)
        if isinstance(source, Item):
            return own or names.words(source.loop) | {"id"}, around | names.words(source.loop)
        if isinstance(source, StepField):
            around |= names.words(names.thing(source.step, ""))
        return own, around
    implied = _IMPLIED.get(type(source), frozenset())
    if not isinstance(source, Derived) or isinstance(source, Count):
        return implied, frozenset()
    own, around = names_of(source.of)
    if isinstance(source, Pick):
        return _own_words(source.path), own | around
    if isinstance(source, Cut):
        return own | names.words(source.after), around
    return (own, around) if isinstance(source, Plus | Entry) else (implied or own, own | around)


def _own_words(path: str) -> frozenset[str]:
    return names.key_words(path) | ({"index"} if path.endswith("/number") else set())


class Argument:
    """One argument of one state. It chooses among the sources that explain its samples.

    Where two are equally likely, both are kept, and a run in which they differ escalates.
    """

    def __init__(self, path: str, samples: Sequence[Sample]) -> None:
        self.path = path
        self.samples = given(samples)
        self.step = samples[0].visit.label
        self.recordings = len({sample.visit.recording for sample in self.samples})
        self.distinctive = any(names.is_distinctive(sample.value) for sample in self.samples)

    def affinity(self, source: Source) -> int:
        """Score how well a source's names match this one's. From 2 up, its own name matches."""
        own, around = names_of(source)
        wanted = names.key_words(self.path)
        if not own & wanted:
            # The id of an author is as good a match for `author` as a field of that name.
            return (1 + ("id" in own)) * bool(wanted & around - {"id"})
        # Two fields called `id` are told apart by the names around them, such as `order`.
        context = names.words(self.path) | names.words(self.step.partition("/")[2])
        subject = (wanted - own) or context - wanted
        return 2 + (own == wanted) + 2 * bool(subject & (own | around))

    def ordered(self, sources: list[Source]) -> list[Source]:
        return sorted(sources, key=self._rank)

    def best(self, sources: list[Source]) -> Source | None:
        """Choose the source of a value that varied, with its rivals."""
        # A row with a name that the task sends is meant by that name, and not by its place.
        sent = [
            value
            for _, value in values.nodes([*map(list, self.samples[0].memory.requests.values())])
        ]
        keys = ((s, getattr(s, "equals", None)) for s in sources)
        named = [
            s
            for s, key in keys
            if type(key) is Constant and type(key.value) is str and key.value in sent
        ]
        sources = [s for s in sources if not named or s in named or indirection(s) != 1]
        if not (ranked := self.ordered(sources)):
            return None
        return agreed(
            ranked[0], [other for other in ranked[1:] if self._is_rival(ranked[0], other)]
        )

    def copied(self, sources: list[Source]) -> Source | None:
        """The source of a value that never varied, if it was likely copied all the same."""
        return self.best(list(filter(self._is_copied_from, sources)))

    def constant(self, sources: list[Source]) -> Source:
        """A constant, with the sources that are likely enough to be its rivals."""
        doubts = filter(self._casts_doubt, self.ordered(sources))
        return agreed(Constant(value=self.samples[0].value), list(doubts))

    def _is_copied_from(self, source: Source) -> bool:
        (value, memory, _), root, named = self.samples[0], origin(source), self.affinity(source)
        is_word = isinstance(value, bool) or values.is_empty(value) or names.is_plain(value)
        is_rare = self.recordings < 3 and self.distinctive
        if isinstance(root, StepRequest):
            return root.step == self.step and (isinstance(source, Plus) or self.recordings == 1)
        if self._nearness(source) < 0:
            is_quoted = isinstance(source, Cut) and is_word and self.recordings > 2
            is_likely = self.distinctive or self.recordings < 3 or named >= 2
            return is_likely and not is_quoted and not isinstance(value, bool)
        if source is root and isinstance(list_of(root, memory), Input | Element):
            return named >= 2 or is_rare
        if is_word or isinstance(value, list):
            return False
        is_id = named > 0 and "id" in names_of(source)[0]
        return is_id or is_rare or (named >= 2 and indirection(source) != 1)

    def _casts_doubt(self, source: Source) -> bool:
        root, (value, memory, _) = origin(source), self.samples[0]
        if isinstance(root, StepRequest | Newest) or indirection(source) > 1:
            return False
        is_key = isinstance(getattr(source, "equals", None), Input)
        is_named = self.affinity(source) >= 2 and (source is root or is_key)
        if isinstance(value, bool) and names_of(source)[0] != names.key_words(self.path):
            is_named = is_named and isinstance(list_of(root, memory), Input)
        is_given = type(list_of(root, memory)) is Input and value and not isinstance(value, bool)
        is_unusual = self.distinctive and (self.recordings < 3 or not names.is_plain(value))
        return is_unusual or (indirection(source) == 0 and bool(is_named or is_given))

    def _rank(self, source: Source) -> tuple[int, ...]:
        named, steps, near = self.affinity(source), indirection(source), self._nearness(source)
        root, is_near = origin(source), near < 0 or isinstance(source, Element)
        is_offered = is_near and (
            self.distinctive or named >= 2 or getattr(root, "step", 0) == self.step
        )
        is_fixed = any(type(at) is Input and index_in(at) is not None for at in source.parts())
        depth = (str(source.by) if isinstance(source, Pick) else getattr(source, "path", "")).count(
            "/"
        )
        copied = isinstance(root, StepRequest) and not isinstance(source, Plus)
        # A distinctive value speaks for itself. For any other, the name counts most.
        first = (
            (copied, steps, bool(index_in(source)))
            if self.distinctive
            else (-min(named, 2), steps > 1)
        )
        return not is_offered, is_fixed, *first, near, -named, steps, depth

    def _nearness(self, source: Source) -> int:
        """Rank a source by its origin, lowest best: the service may only have echoed an input.

        A recent error ranks first, as it says what its repair needs.
        """
        root = origin(source)
        over = list_of(root, self.samples[0].memory)
        if isinstance(over, StepFailure) and all(
            over.root(m) in m.history[-2:] for _, m, _ in self.samples
        ):
            return -1
        if isinstance(over, Input) and over is not root:
            return 0
        return next((rank for rank, kind in enumerate(_NEARNESS) if isinstance(root, kind)), 0)

    def _is_rival(self, first: Source, other: Source) -> bool:
        if indirection(first) == indirection(other) == 1:
            is_likely = len(self.samples) >= _ENOUGH_LISTS or type(other) not in (Pick, StepFailure)
            return is_likely and type(origin(first)) is type(origin(other))
        if isinstance(origin(other), StepRequest):
            return False
        if self.distinctive and not (isinstance(first, Field) and isinstance(other, Field)):
            return False
        if self.affinity(first) == 0 and not self.distinctive:
            return indirection(other) <= indirection(first)
        # Another step only echoes a distinctive value, but two fields of one reply may part ways.
        is_sibling = getattr(first, "step", None) == getattr(other, "step", None)
        is_alike = self._rank(first)[:-1] == self._rank(other)[:-1]
        return is_alike and (is_sibling or not self.distinctive)


def agreed(source: Source, rivals: Sequence[Source]) -> Source:
    return Agreed(of=source, rivals=tuple(rivals[:_MAX_RIVALS])) if rivals else source
