"""What each item of a loop that writes has set, so that the teardown undoes every one of them."""

from collections.abc import Iterator

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_runner.sequences.steps import Step, enabled_in
from wirebench_runner.sequences.values import Values, placeholders_in, root_of


class Leftovers:
    """Of one run of one sequence. Its values hold only what the last item set."""

    def __init__(self, values: Values) -> None:
        self._values = values
        self._names: set[str] = set()
        self._items: list[JsonObject] = []
        self._latest: dict[int, JsonObject] = {}
        self._undone: set[int] = set()

    def expect(self, loop: Step) -> bool:
        """Whether its items are to be kept. A loop that only reads has made nothing."""
        if not any(map(_writes, loop.body)):
            return False
        read: set[str] = set()
        for step in enabled_in(loop.body):
            read |= self._reads(step)
            whole = {each.name for each in step.spec.transfers if each.all}
            # One that is read before it is set, such as a version, passes from item to item.
            own = () if step.body else step.gives
            self._names |= {name for name in own if name not in read | whole}
        return True

    def keep(self) -> None:
        """Call it when an item ends."""
        typed = self._values.typed
        self._items.append({name: typed[name] for name in self._names if name in typed})

    def note_success(self, step: Step) -> None:
        """A write that a `goto` or a branch sends again is a loop too."""
        if step.is_in_loop or not _writes(step):
            return
        typed, carried = self._values.typed, self._reads(step)
        made = {name: typed[name] for name in step.gives if name in typed and name not in carried}
        if before := self._latest.get(id(step)):
            self._names.update(before)
            self._items.append(before)
        self._latest[id(step)] = made

    def earlier(self, step: Step) -> Iterator[tuple[int, Values]]:
        """The number and values of each item for which a step of the teardown has to run too.

        What the step sets in those values is kept for the later steps of that item.
        """
        if id(step) in self._undone or step.spec.goto:
            return
        # A loop over a list of the sequence's has its items already.
        has_items = bool(step.body) and any(
            root_of(name, self._values.names) for name in placeholders_in(step.spec.items)
        )
        steps = list(enabled_in([step]))
        self._undone.update(map(id, steps))
        names = sorted(
            self._names & set().union(*map(self._reads, steps[: 1 if has_items else None]))
        )
        if not names:
            return
        self._names.update(step.gives)
        seen = {_key(self._values.typed, names)}
        for number, item in enumerate(self._items, start=1):
            if all(name in item for name in names) and (key := _key(item, names)) not in seen:
                seen.add(key)
                values = Values(self._values.names)
                shared = self._values.typed.items()
                values.typed = {name: it for name, it in shared if name not in self._names} | item
                yield number, values
                item.update({name: values.typed[name] for name in step.gives & values.typed.keys()})

    def _reads(self, step: Step) -> set[str]:
        roots = (root_of(name, self._values.names) for name in placeholders_in(step.needs))
        return set(filter(None, roots))


def _key(values: JsonObject, names: list[str]) -> str:
    return jsontext.dump([values.get(name) for name in names])


def _writes(step: Step) -> bool:
    if not step.spec.enabled:
        return False
    if step.target:
        return not step.target.operation.safe
    if step.request:
        return not step.request.spec.safe
    return any(map(_writes, step.used.steps if step.used else step.body))
