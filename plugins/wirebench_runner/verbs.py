"""`run` and `secrets list`, and the two verbs through which a test framework runs a project."""

from typing import Annotated

from wirebench_core.model.base import Record
from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.toolbox.tables import counted, table
from wirebench_core.workbench import Workbench
from wirebench_runner.options import MergeOptions, RunOptions, Selection
from wirebench_runner.results import Report, Verdict


@verb(
    "run",
    gate="send",
    example="wirebench run ./project -e staging --baseline --reporter junit=reports/api.xml",
)
def run(bench: Workbench, arguments: RunOptions) -> Report:
    """Send saved requests or sequences, check each response, and write reports.

    Exits with 0 if all passed, 1 if a check failed, 2 if nothing could be started, 3 if a request
    errored, and 130 after Ctrl-C. It writes no History.
    """
    from wirebench_runner.running import run_suite

    return run_suite(bench, arguments)


@verb("merge", example="wirebench merge reports/*.json --reporter junit=api.xml")
def merge(bench: Workbench, arguments: MergeOptions) -> Report:
    """Join the JSON reports of shards into one report, and exit as the whole run would have.

    It refuses if a shard's report is missing, or is from another run.
    """
    from wirebench_runner.merging import merge_reports

    return merge_reports(bench, arguments)


class SecretRow(Record, frozen=True, kw_only=True):
    name: str
    variables: tuple[str, ...]
    """The first of them that is set is read."""
    status: str
    """`set`, `missing`, or `optional` for an unset one that a request can go without.

    One that a workspace fetches is `source`, or `not-allowed` until that is trusted.
    A `${#System#NAME}` is `allowed`, `not-allowed`, or `missing` if it is allowed and unset.
    """
    used_by: list[str]


class SecretList(Result, frozen=True, kw_only=True):
    secrets: list[SecretRow]

    def render(self) -> str:
        rows = [
            (" or ".join(each.variables), each.status, _users(each.used_by))
            for each in self.secrets
        ]
        return table(rows, ("VARIABLE", "STATUS", "USED BY")) if rows else "No secret is needed."

    def exit_code(self) -> int:
        return 3 if any(each.status in ("missing", "not-allowed") for each in self.secrets) else 0


def _users(paths: list[str]) -> str:
    return paths[0] + (f" and {counted(len(paths) - 1, 'other')}" if paths[1:] else "")


@verb("secrets list", example="wirebench secrets list ./project -e staging")
def list_secrets(bench: Workbench, arguments: Selection) -> SecretList:
    """List the secrets and process variables that a run would read. Never shows a value.

    Exits with 3 if one is missing, or is a variable that --allow-env does not allow.
    It sends nothing.
    """
    from wirebench_runner.needs import secrets_needed

    rows = [
        SecretRow(name=use.name, variables=use.variables, status=use.status, used_by=paths)
        for use, paths in secrets_needed(bench, arguments)
    ]
    return SecretList(secrets=rows)


class ListedTest(Record, frozen=True, kw_only=True):
    id: str
    name: str
    data_row: str | None = None
    """The name of its row of data. It is no part of `name`, which stays as the data changes."""
    file: str
    tags: tuple[str, ...]
    ordered: bool
    """All tests with this set share cookies, so they must run in one process and in order."""


class Listing(Result, frozen=True, kw_only=True):
    tests: list[ListedTest]
    warnings: tuple[str, ...] = ()


@verb("list-tests", terminal=False, example='bench.invoke("list-tests", {"environment": "ci"})')
def list_tests(bench: Workbench, arguments: RunOptions) -> Listing:
    """List each request and each sequence as a test, for a framework that runs them itself."""
    from wirebench_runner.single_tests import SingleTests
    from wirebench_runner.work import row_name

    tests = SingleTests.of(bench, arguments)
    listed = [
        ListedTest(
            id=key,
            name=unit.title,
            data_row=row_name(unit),
            file=str(unit.file),
            tags=unit.tags,
            ordered=unit.shares_cookies,
        )
        for key, unit in tests.units.items()
    ]
    return Listing(tests=listed, warnings=tuple(bench.console.warnings))


class ChosenTest(Input, frozen=True, kw_only=True):
    id: Annotated[str, about("A test's id from `list-tests`.")]
    options: Annotated[RunOptions, about("The arguments that listed it.")] = RunOptions()
    named: Annotated[bool, about("The user chose this very test, so even a sample is sent.")] = (
        False
    )


class Tested(Result, frozen=True, kw_only=True):
    outcome: Verdict
    text: str
    """What `run -v` would print for it."""


@verb("run-test", terminal=False, gate="send", example='bench.invoke("run-test", {"id": "1"})')
def run_test(bench: Workbench, arguments: ChosenTest) -> Tested:
    """Run one listed test. Cookies and connections last until the bench is closed."""
    from wirebench_runner.single_tests import SingleTests

    outcome, text = SingleTests.of(bench, arguments.options).run(
        arguments.id, named=arguments.named
    )
    return Tested(outcome=outcome, text=text)


class Sequences(Result, frozen=True, kw_only=True):
    sequences: dict[str, str]
    """Each one's name, by the selector that runs it."""


@verb("list-sequences", terminal=False, example='bench.invoke("list-sequences")')
def list_sequences(bench: Workbench, arguments: Input) -> Sequences:
    """List the project's sequences, also those that have a mistake."""
    root = bench.project.root
    if not (root / "sequences").is_dir():
        return Sequences(sequences={})
    from wirebench_runner.sequences.loading import Library

    names = Library(bench).names().items()
    return Sequences(sequences={path.relative_to(root).as_posix(): name for path, name in names})
