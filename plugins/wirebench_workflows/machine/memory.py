"""What a run knows at one moment. The learner and the driver read it through the same sources."""

from collections.abc import Mapping
from itertools import dropwhile
from typing import TYPE_CHECKING, Self

from msgspec import Struct, structs

from wirebench_core.errors import WirebenchError
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_workflows.machine.values import ABSENT

if TYPE_CHECKING:
    from wirebench_workflows.machine.driver import Loop


class UnseenError(WirebenchError):
    """The run has met something that no recording shows, and must hand back to its caller."""


class DataError(UnseenError):
    """It is the service's data that the recordings do not cover, and not how it behaves."""


class NotYetKnownError(Exception):
    """A rehearsal has read a reply that only the real run will get."""


class Cursor(Struct, frozen=True):
    """A loop's position in its list."""

    root: Json
    """The document that holds the list. When a newer one replaces it, the loop starts again."""
    items: list[Json]
    position: int


class Memory(Struct, frozen=True, kw_only=True):
    """What is known so far. The dicts are keyed by step name; a reply is `{headers, body}`."""

    goal: str
    inputs: JsonObject
    loops: Mapping[str, "Loop"]
    outdated: bool = False
    """A recording from before a change of the service is being replayed."""
    requests: dict[str, tuple[JsonObject, ...]] = {}
    replies: dict[str, tuple[JsonObject, ...]] = {}
    """Only the successful replies."""
    failures: dict[str, tuple[JsonObject, ...]] = {}
    refused: frozenset[str] = frozenset()
    """The steps whose last request failed."""
    history: tuple[JsonObject, ...] = ()
    """Every reply, in order."""
    cursors: dict[str, Cursor] = {}
    moved_at: dict[str, int] = {}
    """For each loop, the length of the history when it last took an item."""
    began_at: dict[str, int] = {}
    """The same for its very first item."""
    element: Json = ABSENT
    """The item that is being filtered or reshaped."""
    outer: Json = ABSENT
    ranks: dict[tuple[int, ...], tuple[dict[int, int], object]] = {}
    """A cache that all copies share. It also holds the objects whose ids are its keys."""
    awaited: frozenset[str] = frozenset()
    """In a rehearsal, the steps and loops that were passed without a reply or an item."""

    def require(self, name: str) -> None:
        if name in self.awaited:
            raise NotYetKnownError

    def after(self, step: str, arguments: JsonObject, reply: JsonObject, *, ok: bool) -> Self:
        """A copy that also holds one more request and its reply."""
        kept = self.replies if ok else self.failures
        return structs.replace(
            self,
            requests={**self.requests, step: (*self.requests.get(step, ()), arguments)},
            history=(*self.history, reply),
            refused=self.refused - {step} if ok else self.refused | {step},
            **{"replies" if ok else "failures": {**kept, step: (*kept.get(step, ()), reply)}},
        )

    def moved(self, loop: str, cursor: Cursor) -> Self:
        moved_at = {**self.moved_at, loop: len(self.history)}
        inner = list(dropwhile(loop.__ne__, self.cursors))[1:]
        over = {name for name in inner if self.loops[name].restarts}
        cursors = {name: at for name, at in self.cursors.items() if name not in over}
        cursors[loop] = cursor
        began_at = moved_at | self.began_at
        return structs.replace(self, cursors=cursors, moved_at=moved_at, began_at=began_at)

    def holding(self, element: Json) -> Self:
        return structs.replace(self, element=element, outer=self.element)

    @property
    def positions(self) -> tuple[tuple[int, int], ...]:
        """Where all loops are. It is equal at two moments if no loop has moved between them."""
        return tuple([(id(cursor.root), cursor.position) for cursor in self.cursors.values()])
