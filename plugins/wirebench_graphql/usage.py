"""What a saved document uses of the schema, for `diff-contract` to say what is affected."""

import re

import graphql

from wirebench_core.errors import WirebenchError
from wirebench_core.model.contract import Contract
from wirebench_core.model.request import Container, Request
from wirebench_core.toolbox import files
from wirebench_graphql.files import GraphqlRequestFile
from wirebench_graphql.schemas import whole_schema


def names_used(container: Container, contract: Contract, request: Request) -> set[str]:
    """Its operations, types and fields, by the names that `wire_view` gives them."""
    spec = request.spec
    if request.container != container or not isinstance(spec, GraphqlRequestFile):
        return set()
    names = {spec.operation}
    try:
        folder = request.file.parent if request.file else container.folder
        path = files.inside(container.folder.resolve(), folder / spec.document)
        text = files.read_bytes(path).decode(errors="replace")
        tree = graphql.parse(re.sub(r"\$\{[^{}]*\}", "null", text))
    except (WirebenchError, graphql.GraphQLError):
        return names
    schema = whole_schema(contract)
    roots = {schema.query_type: "query", schema.mutation_type: "mutation"}
    info = graphql.TypeInfo(schema)

    class Collector(graphql.Visitor):
        def enter_field(self, node: graphql.FieldNode, *_: object) -> None:
            if owner := info.get_parent_type():
                prefix = next((kind for root, kind in roots.items() if root is owner), owner.name)
                names.update((owner.name, f"{prefix}.{node.name.value}"))

        def enter_selection_set(self, *_: object) -> None:
            if owner := info.get_parent_type():
                names.add(owner.name)

    graphql.visit(tree, graphql.TypeInfoVisitor(info, Collector()))
    return names
