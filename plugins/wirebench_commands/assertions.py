"""`assertions set`: gives a saved request its checks."""

from typing import Annotated

from wirebench_core.model.findings import AssertionResult
from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench


class SetInput(Input, frozen=True, kw_only=True):
    item: Annotated[str, about("A saved request's path, or its name if unique.", positional=True)]
    assertions: Annotated[
        list[JsonObject],
        about(
            'A list, such as [{"type": "status", "equals": 201}, {"type": "schema"}, '
            '{"type": "match", "expression": "$.name", "equals": "tea"}, '
            '{"type": "header", "header": "ETag", "exists": true}].',
            positional=True,
            metavar="JSON",
        ),
    ] = []
    replace: Annotated[bool, about("Keep only these; with none, remove all.")] = False


class AssertionsSet(Result, frozen=True, kw_only=True):
    item: str
    assertions: list[JsonObject]
    """All that the request now has."""
    history_id: str | None = None
    results: list[AssertionResult] = []
    """How its newest response does by the assertions that were given."""
    notes: list[str] = []

    def render(self) -> str:
        listed = [f"  {jsontext.dump(each)}" for each in self.assertions] or ["  nothing"]
        results = [each.render() for each in self.results]
        return "\n".join([f"'{self.item}' asserts:", *listed, *results, *self.notes])


@verb(
    "assertions set",
    tool="set_assertions",
    gate="write",
    example="""wirebench assertions set 'Get order' '[{"type": "status", "equals": 200}]'""",
)
def set_assertions(bench: Workbench, arguments: SetInput) -> AssertionsSet:
    """Add assertions to a saved request, and try them on its newest response. Nothing is sent."""
    from wirebench_commands.assertion_edits import apply

    return apply(bench, arguments)


class CheckInput(Input, frozen=True, kw_only=True):
    item: Annotated[str, about("A saved request's path, or its name if unique.")]
    history_id: Annotated[str, about("The response to judge.")]


class Checked(Result, frozen=True, kw_only=True):
    results: list[AssertionResult]


@verb("assertions check", terminal=False, example='bench.invoke("assertions check", {...})')
def check_assertions(bench: Workbench, arguments: CheckInput) -> Checked:
    """Judge a response from History by a request's assertions. Nothing is sent."""
    from wirebench_commands.judging import judge
    from wirebench_core.project.selection import find_item

    request = find_item(bench.project, arguments.item)
    entry = bench.history.get(arguments.history_id).answered()
    return Checked(results=judge(bench, request, entry, request.spec.assertions))
