"""Orders the sources that all explain the same values, likeliest first."""

from wirebench_workflows import names
from wirebench_workflows.machine import values
from wirebench_workflows.machine.sources import (
    Constant,
    Count,
    Cut,
    Derived,
    Earlier,
    Element,
    Entry,
    Failure,
    Field,
    Input,
    Item,
    Newest,
    Pick,
    Plus,
    Position,
    Reply,
    Request,
    Source,
    Sum,
)

_NEARNESS: tuple[type, ...] = (Element, Item, Input, Reply, Newest, Failure, Position, Request)
_IMPLIED: dict[type, frozenset[str]] = {
    Count: frozenset({"count", "offset", "skip", "start", "size"}),
    Sum: frozenset({"total", "sum"}),
    Position: frozenset({"index", "position", "line", "sequence", "seq"}),
}


def origin(source: Source) -> Source:
    """The source that a derived one starts from."""
    while isinstance(source, Derived):
        source = source.of
    return source


def nearness(source: Source) -> int:
    """What the caller gave comes before what the service may only have echoed."""
    root = origin(source)
    return next((rank for rank, kind in enumerate(_NEARNESS) if isinstance(root, kind)), 0)


def indirection(source: Source) -> int:
    """Zero for a value that is read as it stands, or looked up by one of the task's own."""
    if isinstance(source, Pick):
        return 1 if source.equals is None or isinstance(source.equals, Constant) else 0
    if isinstance(source, Derived) and not isinstance(source, Entry):
        return 3 if isinstance(source, Cut) and source.last else 2
    if isinstance(source, Earlier) and source.nth not in (-1, "all"):
        return 2
    return 1 if index_in(source) is not None else 0


def index_in(source: Source) -> int | None:
    """The place in a list that a source reads, if it reads one."""
    keys = values.keys_of(source.path) if isinstance(source, Field) else ()
    return next((int(key) for key in keys if key and key.lstrip("-").isdecimal()), None)


def affinity(source: Source, path: str, step: str) -> int:
    """How far the names around a source agree with those around an argument."""
    own, around = _names(source)
    wanted = names.words(names.last_name(path))
    if not own & wanted:
        return 1 if wanted & around - {"id"} else 0
    # An `id` is told from another by what it is the id of.
    subject = (wanted - own) or (names.words(path) | names.words(step.partition("/")[2])) - wanted
    return 2 + (own == wanted) + 2 * bool(subject & (own | around))


def _names(source: Source) -> tuple[frozenset[str], frozenset[str]]:
    if isinstance(source, Newest):
        return names.words(source.name), frozenset()
    if isinstance(source, Field):
        own = names.words(names.last_name(source.path))
        around = names.words(source.path)
        if isinstance(source, Item):
            return own or names.words(source.loop) | {"id"}, around | names.words(source.loop)
        if isinstance(source, Earlier):
            around |= _subject(source.step)
        return own, around
    implied = _IMPLIED.get(type(source), frozenset())
    if not isinstance(source, Derived):
        return implied, frozenset()
    own, around = _names(source.of)
    if isinstance(source, Pick):
        return names.words(names.last_name(source.path)), own | around
    if isinstance(source, Cut):
        return own | names.words(source.after), around
    if isinstance(source, Count):
        return implied, frozenset()
    return (own, around) if isinstance(source, Plus | Entry) else (implied or own, own | around)


def _subject(step: str) -> frozenset[str]:
    """What a step answers with: `POST /orders/{id}/lines` a line, and not an order."""
    return names.words([part for part in step.split("/") if not part.startswith("{")][-1])
