"""Ranks the sources that all explain an argument, and chooses among them."""

from collections.abc import Sequence

from wirebench_workflows import names
from wirebench_workflows.learning.candidates import Sample, given
from wirebench_workflows.machine import values
from wirebench_workflows.machine.sources import (
    Agreed,
    Constant,
    Count,
    Cut,
    Derived,
    Element,
    Entry,
    Field,
    Input,
    Item,
    More,
    Newest,
    Pick,
    Plus,
    Position,
    Source,
    StepFailure,
    StepField,
    StepReply,
    StepRequest,
    Sum,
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

    @property
    def resent(self) -> bool:
        """Whether it only ever repeats what the same step sent before, as a retry's does."""
        return all(self._repeats())

    def _repeats(self) -> list[bool]:
        earlier = StepRequest(step=self.step, path=self.path)
        return [values.same(earlier.read(memory), value) for value, memory, _ in self.samples]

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

    def best(self, sources: list[Source]) -> Source:
        """Choose the source of a value that varied, with its rivals."""
        first, *others = self.ordered(sources)
        return agreed(first, [other for other in others if self._is_rival(first, other)])

    def best_for_constant(self, sources: list[Source]) -> Source | None:
        """Choose the source of a value that never varied; None if it is best kept as a constant."""
        value = self.samples[0].value
        if copied_from := [source for source in sources if self._is_copied_from(source)]:
            return self.best(copied_from)
        doubts = [source for source in self.ordered(sources) if self._casts_doubt(source)]
        return agreed(Constant(value=value), doubts) if doubts else None

    def offered(self, sources: list[Source]) -> list[Source]:
        """The sources in the current element or a recent error, unless they match by chance."""
        near = (each for each in sources if self._nearness(each) < 0 or isinstance(each, Element))
        return [source for source in near if self.distinctive or self._fits(source)]

    def _rank(self, source: Source) -> tuple[int, ...]:
        named, steps, near = self.affinity(source), indirection(source), self._nearness(source)
        is_stale = any(map(self._is_stale, source.parts()))
        depth = (source.by if isinstance(source, Pick) else getattr(source, "path", "")).count("/")
        if self.distinctive:
            copied = isinstance(origin(source), StepRequest) and not isinstance(source, Plus)
            return is_stale, copied, steps, bool(index_in(source)), near, -named, depth
        return is_stale, -min(named, 2), steps > 1, near, -named, steps, depth

    def _nearness(self, source: Source) -> int:
        """Rank a source by its origin, lowest best: the service may only have echoed an input.

        A recent error ranks first, as it says what its repair needs.
        """
        root = origin(source)
        over = self._list_of(root)
        if isinstance(over, StepFailure) and all(
            any(reply is over.root(memory) for reply in memory.history[-2:])
            for _, memory, _ in self.samples
        ):
            return -1
        if isinstance(over, Input) and over is not root:
            return 0
        return next((rank for rank, kind in enumerate(_NEARNESS) if isinstance(root, kind)), 0)

    def _list_of(self, root: Source) -> Source:
        """For a loop's item, the input or the reply that it is from."""
        loops = self.samples[0].memory.loops
        return self._list_of(loops[root.loop].over) if isinstance(root, Item) else root

    def _is_stale(self, source: object) -> bool:
        """Whether it is the item that a loop has left behind, or an input's item at one place."""
        if not isinstance(source, Item) or isinstance(self._list_of(source), StepFailure):
            return isinstance(source, Input) and index_in(source) is not None
        loop, memories = source.loop, (sample.memory for sample in self.samples)
        return self.recordings > 2 and not any(
            More(loop=loop).read(memory) or memory.moved_at.get(loop) == len(memory.history)
            for memory in memories
        )

    def _is_rival(self, first: Source, other: Source) -> bool:
        if indirection(first) == indirection(other) == 1:
            return self._other_item(first, other)
        if isinstance(origin(other), StepRequest):
            return False
        if self.distinctive and not (isinstance(first, Field) and isinstance(other, Field)):
            return False
        if self.affinity(first) == 0 and not self.distinctive:
            return indirection(other) <= indirection(first)
        # Another step only echoes a distinctive value, but two fields of one reply may part ways.
        is_sibling = getattr(first, "step", None) == getattr(other, "step", None)
        return self._rank(first)[:-1] == self._rank(other)[:-1] and (
            is_sibling or not self.distinctive
        )

    def _other_item(self, first: Source, other: Source) -> bool:
        """Whether a second way to select a list item is likely enough to be a rival."""
        if type(origin(first)) is not type(origin(other)):
            return False
        if isinstance(other, Pick):
            return len(self.samples) >= _ENOUGH_LISTS
        return not isinstance(other, StepFailure)

    def _is_copied_from(self, source: Source) -> bool:
        """Whether a value that never varied was copied: from an input of its name, or as an id."""
        value, root, named = self.samples[0].value, origin(source), self.affinity(source)
        if isinstance(root, StepRequest):
            return root.step == self.step and (isinstance(source, Plus) or self.recordings == 1)
        is_word = isinstance(value, bool) or values.is_empty(value) or names.is_plain(value)
        is_given = isinstance(self._list_of(root), Input | Element)
        if source is root and (is_given or (isinstance(root, Item) and not is_word)):
            return named >= 2 or (self.distinctive and (named > 0 or self.recordings < 3))
        if isinstance(root, StepFailure):
            return not isinstance(value, bool) and (self.distinctive or self.recordings < 3)
        if is_word or isinstance(value, list):
            return False
        if named and "id" in names_of(source)[0]:
            return True
        if self.recordings == 1:
            return self.distinctive or (named >= 2 and self._same_name(source))
        is_named = named >= 2 and indirection(source) != 1
        return is_named and (self.distinctive or self._same_name(source))

    def _fits(self, source: Source) -> bool:
        """Whether a source has the argument's name, or is an error's correction of it."""
        if not isinstance(source, StepFailure):
            return self._same_name(source)
        corrects = source.step == self.step and not any(self._repeats())
        return corrects or self._same_name(source) or self.affinity(source) >= 2

    def _same_name(self, source: Source) -> bool:
        if isinstance(source, Cut):
            return self.affinity(source) >= 2
        own = names.key_words(source.path) if isinstance(source, Field) else frozenset()
        wanted = names.key_words(self.path)
        return own - {"id"} == wanted - {"id"} or "id" in own & wanted

    def _casts_doubt(self, source: Source) -> bool:
        """Whether a source is likely enough to be a rival to a constant."""
        root, value = origin(source), self.samples[0].value
        if isinstance(root, StepRequest) or indirection(source) > 1:
            return False
        is_direct = indirection(source) == 0
        if is_direct and self.affinity(source) >= 2 and not isinstance(source, Newest):
            return source is root or isinstance(getattr(source, "equals", None), Input)
        if values.is_empty(value):
            return False
        if isinstance(self._list_of(root), Input | StepFailure):
            return is_direct and not isinstance(value, bool)
        if not self.distinctive:
            unusual = self.recordings == 1 and (values.number_of(value) or 0) > 1
            return unusual or (self.recordings < 3 and self.affinity(source) >= 2)
        return self.recordings < 3 or not names.is_plain(value)


def agreed(source: Source, rivals: list[Source]) -> Source:
    return Agreed(of=source, rivals=tuple(rivals[:_MAX_RIVALS])) if rivals else source
