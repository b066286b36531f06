"""Follows the `setNextRequest` of scripts through the requests of one iteration."""

from collections.abc import Callable, Sequence

from msgspec import UNSET

from wirebench_core.errors import RefusedError, near_names
from wirebench_core.model.request import Request
from wirebench_core.sending.options import Sent
from wirebench_runner import rows
from wirebench_runner.results import Row

MAX_JUMPS = 1000

_PASSED_OVER = "setNextRequest passed over it."


class Jumps:
    def __init__(self, requests: Sequence[Request], iteration: int | None) -> None:
        self._requests = requests
        self._places = {id(request): place for place, request in enumerate(requests)}
        self._iteration = iteration
        self._resumes_at = 0
        self._count = 0

    def run(
        self, request: Request, send: Callable[[Request], tuple[Row, Sent | None]]
    ) -> list[Row]:
        """Its row, and those of the earlier requests that a jump back sends again."""
        if (own := self._places.get(id(request))) is None:
            return [send(request)[0]]
        if own < self._resumes_at:
            return [rows.unsent(request, self._iteration, _PASSED_OVER)]
        found, place = [], own
        while place <= own:
            row, sent = send(self._requests[place])
            place += 1
            if sent and sent.next_request is not UNSET:
                try:
                    place = self._resumes_at = self._place_of(sent.next_request, sent.request)
                except RefusedError as error:
                    error.message = sent.masker.finding(error.message)
                    row = rows.errored(row, error, sent)
                    place = self._resumes_at = len(self._requests)
            found.append(row)
        return found

    def _place_of(self, name: str | None, origin: Request) -> int:
        """Of two with one name, the one in the same folder counts."""
        if name is None:
            return len(self._requests)
        self._count += 1
        if self._count > MAX_JUMPS:
            raise RefusedError(
                "script-jump-limit",
                f"setNextRequest jumped over {MAX_JUMPS:,} times. Give the loop an end.",
            )
        named = [each for each in self._requests if name in (each.name, each.path, each.id)]
        if not named:
            hint = near_names(name, [each.name for each in self._requests])
            raise RefusedError(
                "script-next-unknown",
                f"setNextRequest names '{name}', which is not in this run.{hint}",
            )
        return self._places[id(min(named, key=lambda each: each.group != origin.group))]
