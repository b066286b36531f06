"""The order of a run: iterations, and the jumps of `setNextRequest`."""

from collections.abc import Iterator

from wirebench_core.model.findings import Failure
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_runner.hookspecs import Step
from wirebench_scripts.postman.entries import Entry
from wirebench_scripts.postman.session import Session

MAX_JUMPS_BACK = 10_000
"""In one iteration."""

_PASSED_OVER = "setNextRequest passed over it."
_ENDLESS = Failure(
    code="script-jump-limit",
    message=f"setNextRequest went back over {MAX_JUMPS_BACK:,} times. Give the loop an end.",
)


def planned(entries: list[Entry], count: int) -> list[Step]:
    numbers = range(1, count + 1) if count > 1 else [None]
    return [entry.step(number) for number in numbers for entry in entries]


def steps(session: Session, entries: list[Entry], rows: list[JsonObject]) -> Iterator[Step]:
    # An id beats a name, and of two requests with one name the later counts.
    places = {entry.item.name: place for place, entry in enumerate(entries)}
    places |= {entry.item.id: place for place, entry in enumerate(entries) if entry.item.id}
    for index, row in enumerate(rows):
        session.begin_iteration(index, row)
        yield from _iteration(session, entries, places, index + 1 if len(rows) > 1 else None)


def _iteration(
    session: Session, entries: list[Entry], places: dict[str, int], number: int | None
) -> Iterator[Step]:
    unvisited = dict(enumerate(entries))
    place = jumps = 0
    while place < len(entries):
        unvisited.pop(place, None)
        step, output = session.run(entries[place], entries[place].step(number))
        following = place + 1
        if "next" in output:
            wanted = output["next"]
            following = places.get(wanted, len(entries))
            if wanted is not None and wanted not in places:
                session.warn(f"setNextRequest ended an iteration: no request is named '{wanted}'.")
        jumps += following <= place
        if jumps > MAX_JUMPS_BACK:
            step, following = step._replace(error=_ENDLESS), len(entries)
        yield step
        place = following
    for entry in unvisited.values():
        yield entry.step(number)._replace(reason=_PASSED_OVER)
