"""`pages`: several pages of a list as one result, and a word on what follows them."""

from itertools import islice
from typing import TYPE_CHECKING

from msgspec import UNSET

from wirebench_core import limits
from wirebench_core.errors import WirebenchError
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.page_signs import Path, list_in

if TYPE_CHECKING:
    from wirebench_core.sending.options import Sent
    from wirebench_core.sending.paging import Pager


class Pages:
    """Reads up to `wanted` pages. What was read is kept, whatever stops the rest."""

    def __init__(self, pager: "Pager", wanted: int) -> None:
        self.sent = [next(pager)]
        self.notes: list[str] = []
        self.is_stopped = False
        """Fewer pages were read than exist and were asked for."""
        size = len(self.last.exchange.response.body)
        try:
            for sent in islice(pager, wanted - 1):
                self.sent.append(sent)
                size += len(sent.exchange.response.body)
                if size > limits.RESPONSE_BYTES and pager.more:
                    self.is_stopped = True
                    self.notes.append("The pages are too large to read on. Filter the list.")
                    break
        except WirebenchError as error:
            if pager.more and not (pager.more.is_certain or pager.more.page):
                self.notes.append(f"{pager.more.sign}, but no way to ask for a next one is known.")
            else:
                self.is_stopped = True
                self.notes.append(f"Page {len(self.sent) + 1} was not read. {error.message}")
        if len(self.sent) > 1 and not self.last.entry.ok:
            self.is_stopped = True
            self.notes.append(f"Page {len(self.sent)} failed. The earlier ones are in History.")
        more = pager.more
        self.has_more = self.is_stopped or bool(more and more.is_certain)
        if more and not self.notes and (more.is_certain or more.page):
            advice = "Raise `pages` to read on." if more.page else f"{more.sign}."
            self.notes.append(f"There {'is' if more.is_certain else 'may be'} more. {advice}")

    @property
    def last(self) -> "Sent":
        return self.sent[-1]

    def joined(self) -> tuple[Json, dict[str, str]]:
        """The last page's result, holding the items of all; and the handles, keyed to match."""
        last = self.last
        if len(self.sent) == 1 or not last.entry.ok:
            return last.result, last.handles
        results = [_result(each) for each in self.sent]
        first = list_in(results[0])
        lists = [_at(result, first[0]) for result in results] if first else []
        if first is None or not all(isinstance(each, list) for each in lists):
            self.notes.append("The pages hold no one list, so the result lists the pages.")
            handles = (
                (f"/{at}{key}" if key.startswith("/") else key, handle)
                for at, sent in enumerate(self.sent)
                for key, handle in sent.handles.items()
            )
            return results, dict(handles)
        items: list[Json] = []
        starts = []
        for each in lists:
            starts.append(len(items))
            items += each
        return _with(results[-1], first[0], items), self._handles(first[0], starts)

    def _handles(self, path: Path, starts: list[int]) -> dict[str, str]:
        prefix = jsontext.pointer((*path, ""))
        handles = {}
        for sent, start in zip(self.sent, starts, strict=True):
            for key, handle in sent.handles.items():
                index = key.removeprefix(prefix).partition("/")[0].partition("#")[0]
                if key.startswith(prefix) and index.isdecimal():
                    handles[f"{prefix}{start + int(index)}{key[len(prefix + index) :]}"] = handle
                elif sent is self.last:
                    handles[key] = handle
        return handles


def _result(sent: "Sent") -> Json:
    return sent.entry.response.text if sent.result is UNSET else sent.result


def _at(value: Json, path: Path) -> Json:
    """A last page may leave its empty list out."""
    for name in path:
        value = value.get(name, {}) if isinstance(value, dict) else None
    return [] if path and value == {} else value


def _with(holder: Json, path: Path, items: list[Json]) -> Json:
    return {**holder, path[0]: _with(holder.get(path[0], {}), path[1:], items)} if path else items
