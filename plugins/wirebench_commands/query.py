"""`query`: parts of a message, by XPath or JSONPath."""

import re
from typing import Annotated

from wirebench_core.model.exchange import Message
from wirebench_core.model.shown import Entry
from wirebench_core.model.verb import Result, about, verb
from wirebench_core.redaction import ANY_MASK, HANDLE, numbered
from wirebench_core.toolbox import media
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
    handles: dict[str, str] = {}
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
    from wirebench_core.toolbox.query.jq import refuse_jq

    source = read_source(bench, arguments, arguments.source)
    shown = bench.masker().message(source.message)
    if media.format_of(shown.text or "") == "json":
        refuse_jq(arguments.expression)
    matches = evaluate(arguments.expression, shown.message(), namespaces=arguments.namespaces)
    # One long match must leave room for the next ones.
    results = [value[: bench.gates.max_result // 4] for value in matches.values]
    return Queried(
        language=matches.language,
        results=results,
        handles=_handles(bench, arguments, source.entry, matches.values) if source.entry else {},
        truncated=results != matches.values,
        notes=[matches.hint] if matches.hint else [],
    )


def _handles(bench: Workbench, asked: QueryInput, entry: Entry, found: list[str]) -> dict[str, str]:
    """The handles of the masks that were found, from a second run with handles in their place."""
    from wirebench_core.toolbox.query import evaluate

    if asked.direction != "response" or not any(map(ANY_MASK.search, found)):
        return {}
    if not any(issued := bench.pipeline.handles_of(entry)):
        return {}
    remaining = iter(issued)
    text = ANY_MASK.sub(lambda mask: next(remaining, None) or mask[0], entry.response.text or "")
    message = Message.of_text(text, entry.response.content_type)
    held = evaluate(asked.expression, message, namespaces=asked.namespaces).values
    # An expression that looks into a mask may now find something else.
    if [HANDLE.sub("", ANY_MASK.sub("", value)) for value in held] != [
        ANY_MASK.sub("", value) for value in found
    ]:
        return {}
    places = numbered(
        (f"/{index}", place[0])
        for index, value in enumerate(held)
        for place in re.finditer(f"{HANDLE.pattern}|{ANY_MASK.pattern}", value)
    )
    return {key: place for key, place in places.items() if HANDLE.fullmatch(place)}
