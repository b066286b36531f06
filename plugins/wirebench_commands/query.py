"""`query`: parts of a message, by XPath or JSONPath."""

from typing import Annotated

from wirebench_core.model.verb import Result, about, verb
from wirebench_core.verbs.inputs import SourceInput, SourceName, read_source
from wirebench_core.workbench import Workbench


class QueryInput(SourceInput, frozen=True, kw_only=True):
    expression: Annotated[
        str, about("XPath for XML, JSONPath for JSON.", positional=True, metavar="EXPR")
    ]
    source: SourceName = None
    namespaces: Annotated[
        dict[str, str],
        about(
            "Prefixes to bind besides the document's own.", flags=("--namespace",), metavar="P=URI"
        ),
    ] = {}


class Queried(Result, frozen=True, kw_only=True):
    holds_response = True

    language: str
    results: list[str]
    truncated: bool
    notes: list[str] = []

    def render(self) -> str:
        return "\n".join(self.results + [f"note: {note}" for note in self.notes])


@verb(
    "query",
    tool="query",
    reads_requests=False,
    example="wirebench query '$.items[*].id' reply.json",
)
def query(bench: Workbench, arguments: QueryInput) -> Queried:
    """Read parts of a message with XPath or JSONPath. Credentials are masked before it runs."""
    from wirebench_core.toolbox.query import evaluate

    shown = bench.masker().message(read_source(bench, arguments, arguments.source).message)
    matches = evaluate(arguments.expression, shown.message(), namespaces=arguments.namespaces)
    # One long match must leave room for the next ones.
    results = [value[: bench.gates.max_result // 4] for value in matches.values]
    return Queried(
        language=matches.language,
        results=results,
        truncated=results != matches.values,
        notes=[matches.hint] if matches.hint else [],
    )
