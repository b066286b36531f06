"""The order of a run: iterations, and the jumps of `setNextRequest`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Protocol

from wirebench_core.errors import UsageError, near_names
from wirebench_core.model.findings import Failure
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_runner.hookspecs import CollectionRun, Step
from wirebench_scripts.data import read_data
from wirebench_scripts.session import Findings

if TYPE_CHECKING:
    from wirebench_runner.options import RunOptions

MAX_STEPS = 1_000_000
MAX_JUMPS_BACK = 10_000
"""In one iteration."""

_PASSED_OVER = "setNextRequest passed over it."
_STOPPED = "A script stopped the run."
_ENDLESS = Failure(
    code="script-jump-limit",
    message=f"setNextRequest went back over {MAX_JUMPS_BACK:,} times. Give the loop an end.",
)


class Session(Protocol):
    """One tool's way to run its requests, each of which is known by its place."""

    @property
    def planned(self) -> Sequence[Step]: ...

    def begin_iteration(self, index: int, count: int, row: JsonObject) -> None: ...

    def run(self, place: int) -> Findings:
        """Its output may have `next`, a name or None, and `stop`."""

    def place_of(self, name: str, following: int) -> int:
        """Where `setNextRequest` leads."""


def run_of(
    session: Session, options: "RunOptions", name: str, environment: str | None, *heeded: str
) -> CollectionRun:
    data = read_data(options.data, options.data_encoding) if options.data else [{}]
    count = options.iterations or len(data)
    if count * max(1, len(session.planned)) > MAX_STEPS:
        raise UsageError("too-large", f"That is over {MAX_STEPS:,} requests. Run fewer iterations.")
    numbers = range(1, count + 1) if count > 1 else [None]
    plans = [[step._replace(iteration=number) for step in session.planned] for number in numbers]
    planned = [step for plan in plans for step in plan]
    return CollectionRun(name, environment, planned, _steps(session, plans, data), heeded)


def chosen(lineages: Sequence[Sequence[tuple[object, set[str]]]], keys: Sequence[str]) -> set[int]:
    """The places of the requests that `--folder` keeps.

    A lineage has each folder of a request, and then the request, with the keys that name it.
    Of two with one name, the outermost counts.
    """
    wanted = set()
    for key in keys:
        levels = (level for lineage in lineages for level in enumerate(lineage))
        found = [(depth, id(node)) for depth, (node, names) in levels if key in names]
        if not found:
            known = {name for lineage in lineages for _, names in lineage for name in names}
            hint = near_names(key, known)
            raise UsageError(
                "item-not-found", f"The collection has no request in or named '{key}'.{hint}"
            )
        wanted.add(min(found, key=lambda pair: pair[0])[1])
    return {
        place
        for place, lineage in enumerate(lineages)
        if not keys or any(id(node) in wanted for node, _ in lineage)
    }


def _steps(session: Session, plans: list[list[Step]], data: list[JsonObject]) -> Iterator[Step]:
    is_stopped = False
    for index, plan in enumerate(plans):
        # Past the last row of data, newman repeats it.
        session.begin_iteration(index, len(plans), data[min(index, len(data) - 1)])
        unvisited = dict(enumerate(plan))
        place = jumps = 0
        while place < len(plan) and not is_stopped:
            unvisited.pop(place, None)
            found = session.run(place)
            following = place + 1
            if "next" in found.output:
                wanted = found.output["next"]
                following = len(plan) if wanted is None else session.place_of(wanted, following)
            jumps += following <= place
            if jumps > MAX_JUMPS_BACK:
                found.errors.insert(0, _ENDLESS)
                following = len(plan)
            yield found.step(plan[place])
            place, is_stopped = following, bool(found.output.get("stop"))
        for step in unvisited.values():
            yield step._replace(reason=_STOPPED if is_stopped else _PASSED_OVER)
