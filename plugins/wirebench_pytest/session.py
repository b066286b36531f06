"""Opens the project for one pytest process, and adds it to what that process collects."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest
from msgspec.structs import replace

from wirebench_core.errors import WirebenchError
from wirebench_core.plugins import Plugins
from wirebench_core.project.layout import PROJECT_FILE
from wirebench_core.sending import env_file
from wirebench_core.toolbox.files import typed_path
from wirebench_core.workbench import UNGATED, Workbench
from wirebench_pytest import RUN_OPTIONS
from wirebench_pytest.nodes import ProjectTests


def activate(config: pytest.Config) -> None:
    """A bad project or option is pytest's usage error, before any test has run."""
    folder = config.invocation_params.dir / typed_path(config.getoption("--wirebench"))
    try:
        _apply_env_files(config)
        plugins = Plugins(files=config.getoption("--wirebench-plugin-file"))
    except WirebenchError as error:
        raise pytest.UsageError(str(error)) from None
    allowed = config.getoption("--wirebench-allow-env")
    gates = replace(UNGATED, secret_sources=config.getoption("--wirebench-trust-secret-sources"))
    bench = Workbench(folder, allow_env=allowed, gates=gates, plugins=plugins)
    config.add_cleanup(bench.close)
    options = {"project": str(folder), **_run_options(config)}
    try:
        listing = bench.invoke("list-tests", options)
    except WirebenchError as error:
        raise pytest.UsageError(bench.console.clean(str(error))) from None
    tests = listing["tests"]
    for warning in listing.get("warnings", ()):
        config.issue_config_time_warning(UserWarning(bench.console.clean(warning)), stacklevel=2)
    file = bench.project.root / PROJECT_FILE
    config.pluginmanager.register(_Collection(bench, file, options, tests), "wirebench-project")
    config.addinivalue_line("markers", "wirebench: a request or a sequence of a Wirebench project")
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(_NothingSent(), "wirebench-nothing-sent")
    _add_to_arguments(config, file)
    if any(test["ordered"] for test in tests):
        _keep_groups_together(config)


def _apply_env_files(config: pytest.Config) -> None:
    def warn(text: str) -> None:
        config.issue_config_time_warning(UserWarning(text), stacklevel=2)

    named = config.getoption("--wirebench-env-file")
    paths = [config.invocation_params.dir / typed_path(name) for name in named]
    stack = ExitStack()
    config.add_cleanup(stack.close)
    allowed = tuple(config.getoption("--wirebench-allow-env"))
    stack.enter_context(env_file.applied(paths, allowed, warn))


class _Collection:
    def __init__(
        self, bench: Workbench, file: Path, options: dict[str, Any], tests: list[dict[str, Any]]
    ) -> None:
        self._file = file
        self._contents: dict[str, Any] = {"bench": bench, "options": options, "tests": tests}

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """A project under a folder that pytest passes over, such as `build`, still runs."""
        return False if self._file.is_relative_to(collection_path) else None

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> ProjectTests | None:
        if file_path.name != PROJECT_FILE or file_path.resolve() != self._file.resolve():
            return None
        return ProjectTests.from_parent(parent, path=file_path, **self._contents)


class _NothingSent:
    """A project of which every chosen test was skipped has not passed."""

    def __init__(self) -> None:
        self._outcomes: set[str] = set()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        is_ours = PROJECT_FILE in report.keywords  # They hold the name of each of its parents.
        if is_ours and (report.when == "call" or not report.passed):
            self._outcomes.add(report.outcome)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.exitstatus == pytest.ExitCode.OK and self._outcomes == {"skipped"}:
            session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._outcomes == {"skipped"}:
            said = "Nothing was sent: every Wirebench test was skipped. Pass -rs to see why."
            terminalreporter.write_line(said, red=True)


def _run_options(config: pytest.Config) -> dict[str, Any]:
    """The arguments of `run`, by their names in a verb's input."""
    options = {}
    for name in RUN_OPTIONS:
        first, *others = name.split("-")
        options[first + "".join(others).title()] = config.getoption(f"--wirebench-{name}")
    options["environment"] = options.pop("env")
    pairs = [pair.partition("=") for pair in options["var"] or ()]
    if not all(key and equals for key, equals, _ in pairs):
        raise pytest.UsageError("--wirebench-var takes KEY=VALUE.")
    options["var"] = {key: value for key, _, value in pairs}
    return {key: value for key, value in options.items() if value is not None}


def _add_to_arguments(config: pytest.Config, file: Path) -> None:
    """With no path on the command line, the project is all that runs."""
    if config.args_source is not pytest.Config.ArgsSource.ARGS:
        config.args = []
    named = (config.invocation_params.dir / each.partition("::")[0] for each in config.args)
    if not any(file.is_relative_to(path.resolve()) for path in named):
        config.args.append(str(file))


def _keep_groups_together(config: pytest.Config) -> None:
    """xdist heeds `xdist_group` only under `loadgroup`, which is otherwise the same as `load`."""
    if hasattr(config, "workerinput"):
        config.option.loadgroup = True
    elif config.getoption("dist", None) in ("load", "worksteal"):
        config.option.dist = "loadgroup"
