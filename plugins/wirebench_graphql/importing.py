"""Compiles SDL, or the result of an introspection, into a contract."""

import json
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

import graphql

from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Contract, Document, Operation
from wirebench_core.model.findings import Defect
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_graphql.files import KIND, NO_SUBSCRIPTIONS
from wirebench_graphql.selections import default_selection, page_info
from wirebench_graphql.sources import Format
from wirebench_graphql.types import (
    HEAD,
    Types,
    definition_of,
    fields_of,
    input_schema,
    schema_of,
    spelled,
)

PAGE_SIZE = 20

_NO_URL = "A schema names no address. Set `url` in api.yaml, or an endpoint with `env set`."


def import_contract(document: Document, form: Format) -> Contract:
    head, problems = _introspected(document, form)
    types = {each["name"]: each for each in head.pop("types")}
    for described in types.values():
        _read_defaults(described)
    operations = {each.key: each for each in _operations(types, head)}
    if not operations:
        raise _invalid("It has no query and no mutation.")
    if root := head["subscriptionType"]:
        problems += [
            Defect(
                code="unsupported-feature", message=NO_SUBSCRIPTIONS, where=f"subscription.{key}"
            )
            for key in fields_of(types, root["name"])
        ]
    definitions = {name: definition_of(described) for name, described in types.items()}
    address = urlsplit(document.location)
    path = PurePosixPath(unquote(address.path))
    is_file = form == "graphql-sdl" or (path.suffix == ".json" and path.stem != "graphql")
    is_live = address.scheme in ("http", "https") and not is_file
    stem = path.parent.name if path.stem.lower() == "schema" else path.stem
    return Contract(
        kind=KIND,
        format=form,
        name="GraphQL" if is_live or address.scheme == "text" else stem or "GraphQL",
        operations=operations,
        definitions={name: schema for name, schema in definitions.items() if schema},
        parts={**types, HEAD: head},
        settings={"url": document.location} if is_live else {},
        problems=tuple(problems),
        notes=() if is_live else (_NO_URL,),
    )


def _introspected(document: Document, form: Format) -> tuple[JsonObject, list[Defect]]:
    """Real schemas break rules that no call depends on, so those are only reported."""
    flaws: list[str] = []
    try:
        text = document.content.decode("utf-8-sig")
        if form == "graphql-introspection":
            reply = json.loads(text)
            schema = graphql.build_client_schema(reply.get("data", reply), assume_valid=True)
        else:
            tree = graphql.parse(text, no_location=True)
            if any(isinstance(it, graphql.ExecutableDefinitionNode) for it in tree.definitions):
                raise _invalid("It holds queries. Import the schema, and save them as requests.")
            schema = graphql.build_ast_schema(tree, assume_valid=True)
            try:
                graphql.build_ast_schema(tree)
            except TypeError as error:
                flaws = str(error).split("\n\n")
        if schema.query_type is None:
            raise _invalid("It has no Query type.")
        head = dict(graphql.introspection_from_schema(schema)["__schema"])
    except graphql.GraphQLError as error:
        places = (f" (line {at.line}, column {at.column})" for at in error.locations or ())
        raise _invalid(error.message + next(places, "")) from None
    except (TypeError, ValueError, LookupError, AttributeError, RecursionError) as error:
        raise _invalid(f"{type(error).__name__}: {str(error)[:300]}") from None
    return head, [Defect(code="invalid-schema", message=flaw) for flaw in dict.fromkeys(flaws)]


def _invalid(cause: str) -> UsageError:
    return UsageError("invalid-contract", f"The GraphQL schema cannot be used. {cause}")


def _read_defaults(described: JsonObject) -> None:
    """Give each default as JSON too, so that only an import needs a parser."""
    arguments = [each for field in described["fields"] or () for each in field["args"]]
    for argument in (*arguments, *(described["inputFields"] or ())):
        if literal := argument["defaultValue"]:
            value = graphql.value_from_ast_untyped(graphql.parse_value(literal))
            argument["default"] = jsontext.plain(value)


def _operations(types: Types, head: JsonObject) -> Iterator[Operation]:
    roots = {kind: head[f"{kind}Type"] for kind in ("query", "mutation")}
    fields = {kind: fields_of(types, root["name"]) if root else {} for kind, root in roots.items()}
    shared = fields["query"].keys() & fields["mutation"].keys()
    for kind, own in fields.items():
        for name, field in own.items():
            yield _operation(types, kind, field, is_shared=name in shared)


def _operation(types: Types, kind: str, field: JsonObject, *, is_shared: bool) -> Operation:
    name, arguments = field["name"], input_schema(field["args"])
    properties = arguments["properties"]
    selection = default_selection(types, field, is_mutation=kind == "mutation")
    chooser = "fields"
    while chooser in properties:
        chooser = f"_{chooser}"
    if selection:
        properties[chooser] = {
            "type": "string",
            "description": f"What to select of the {spelled(field['type'])}, in GraphQL.",
            "default": selection,
        }
    paging = page_info(types, field)
    if paging and "integer" in properties.get("first", {}).get("type", ()):
        properties["first"].setdefault("default", PAGE_SIZE)
    description = (field["description"] or "").strip()
    if field["isDeprecated"]:
        description = f"Deprecated: {field['deprecationReason']}\n\n{description}".strip()
    summary = " ".join(re.split(r"(?<=\.)\s|\n\n", description, maxsplit=1)[0].split())
    return Operation(
        key=f"{kind}.{name}",
        name=f"{kind}_{name}" if is_shared else name,
        aliases=() if is_shared else (name,),
        summary=summary,
        description="" if description == summary else description,
        tags=(kind,),
        safe=kind == "query",
        idempotent=kind == "query",
        listing={"operationType": kind},
        input=arguments,
        outputs={"data": schema_of(field["type"])},
        folder=("Queries" if kind == "query" else "Mutations",),
        request_name=name,
        wire={
            "variables": {each["name"]: spelled(each["type"]) for each in field["args"]},
            "chooser": chooser if selection else None,
            "pageInfo": paging,
        },
    )
