"""Each file such as `searches/slow.yaml` becomes an MCP tool, and `schemas` describes the files."""

from wirebench_core.hookspecs import hookimpl
from wirebench_core.model.files import Head
from wirebench_core.model.verb import Tool


class Search(Head, frozen=True, kw_only=True):
    item: str


@hookimpl
def wirebench_file_types():
    return {"search": Search}


@hookimpl
def wirebench_tools(bench):
    return [
        Tool(
            name=f"search_{search.name}",
            description=f"List the sends of {search.item}.",
            input_schema={"type": "object"},
            verb="history list",
            arguments=lambda given, item=search.item: {"item": item},
            read_only=True,
        )
        for search in bench.project.load("searches", Search)
    ]
