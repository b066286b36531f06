"""What `operations` shows of saved requests, worked out once for each reading of the project."""

from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from wirebench_core.contracts.catalog import Listed
from wirebench_core.model.contract import OperationEntry
from wirebench_core.model.request import BrokenRequest, Container
from wirebench_core.project.project import Project
from wirebench_core.project.selection import names_to_send
from wirebench_core.toolbox import jsontext
from wirebench_core.workbench import Workbench

if TYPE_CHECKING:
    from wirebench_commands.search.index import Index


class StandIns(list[Listed]):
    """Saved requests, listed in place of the operations of a contract."""

    search_index: "Index | None" = None


class SavedListing:
    """Of one container."""

    def __init__(self, bench: Workbench, project: Project, container: Container) -> None:
        self._bench, self._container = bench, container
        listed = project.listed_requests([container])
        self.broken = [each for each in listed if isinstance(each, BrokenRequest)]
        requests = project.readable_requests([container])
        self._named = list(zip(requests, names_to_send(project, requests), strict=True))
        self.items: dict[str | None, list[str]] = defaultdict(list)
        """What `send` takes, by the key of the operation."""
        for request, name in self._named:
            self.items[request.operation_key].append(name)

    @classmethod
    def of(cls, bench: Workbench, project: Project, container: Container) -> "SavedListing":
        kept = bench.once(__name__, WeakKeyDictionary[Project, dict[object, SavedListing]])
        own = kept.setdefault(project, {})
        if container.file not in own:
            own[container.file] = cls(bench, project, container)
        return own[container.file]

    @cached_property
    def stand_ins(self) -> StandIns:
        masker = self._bench.masker()
        stand_ins = StandIns()
        for request, name in self._named:
            if (listing := request.spec.listing) is not None:
                shown = jsontext.map_scalars(
                    listing, lambda each: masker.url(each) if type(each) is str else each
                )
                key = request.path.removeprefix(f"{self._container.name}/")
                entry = OperationEntry(
                    key=key, name=request.name, listing={**shown, "items": [name]}
                )
                stand_ins.append(Listed(self._container, entry, None))
        return stand_ins
