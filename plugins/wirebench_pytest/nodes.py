"""The project as a collector, and each request or sequence as a test."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from wirebench_core.workbench import Workbench


class ProjectTests(pytest.File):
    def __init__(
        self, *, bench: Workbench, options: dict[str, Any], tests: list[dict[str, Any]], **node: Any
    ) -> None:
        super().__init__(**node)
        self.bench = bench
        self.options = options
        self._tests = tests

    def collect(self) -> Iterator[pytest.Item]:
        names: set[str] = set()
        for test in self._tests:
            name = _node_name(test["name"])
            if name in names:
                name = f"{name} #{test['id']}"
            names.add(name)
            item = RequestTest.from_parent(self, name=name, test=test, project=self)
            item.add_marker("wirebench")
            item.extra_keyword_matches.update(test["tags"], filter(None, [test.get("dataRow")]))
            if test["ordered"] and self.config.pluginmanager.has_plugin("xdist"):
                item.add_marker(pytest.mark.xdist_group("wirebench-cookies"))
            yield item


class RequestTest(pytest.Item):
    def __init__(self, *, test: dict[str, Any], project: ProjectTests, **node: Any) -> None:
        super().__init__(**node)
        self._test = test
        self._project = project

    def runtest(self) -> None:
        named = any(typed.endswith(f"::{self.name}") for typed in self.config.args)
        arguments = {"id": self._test["id"], "options": self._project.options, "named": named}
        result = self._project.bench.invoke("run-test", arguments)
        if result["outcome"] == "skipped":
            pytest.skip(result["text"].removeprefix("skipped: "))
        if result["outcome"] != "passed":
            pytest.fail(result["text"], pytrace=False)
        self.add_report_section("call", "wirebench", result["text"])

    def reportinfo(self) -> tuple[Path, int, str]:
        return Path(self._test["file"]), 0, self.name


def _node_name(name: str) -> str:
    """pytest splits an id at `::` and `[`, and puts it in an environment variable."""
    shown = "".join(each if each.isprintable() else " " for each in name)
    return shown.replace("::", ":").replace("[", "(").replace("]", ")")
