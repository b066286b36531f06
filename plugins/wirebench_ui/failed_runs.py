"""Which requests failed in the page's runs. A run writes no History, so nothing else knows."""

from datetime import UTC, datetime

from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench


class FailedRuns:
    def __init__(self) -> None:
        self._ended: dict[str, datetime] = {}

    @staticmethod
    def of(bench: Workbench) -> "FailedRuns":
        return bench.once(FailedRuns, FailedRuns)

    def record(self, report: JsonObject) -> None:
        """A step of a sequence is left out, as it has values and checks of its own."""
        rows = [row for row in report["requests"] if not row.get("sequence")]
        failed = {row["path"] for row in rows if row["outcome"] in {"failed", "errored"}}
        for path in {row["path"] for row in rows if row["outcome"] == "passed"} - failed:
            self._ended.pop(path, None)
        self._ended.update(dict.fromkeys(failed, datetime.now(UTC)))

    def has_failed_since(self, path: str, at: str) -> bool:
        ended = self._ended.get(path)
        return ended is not None and ended > datetime.fromisoformat(at)
