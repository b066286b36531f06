"""Builds graphql-core's schema of a contract: the whole, or the part that one document names."""

import re
from typing import Any

from graphql import GraphQLSchema, build_client_schema

from wirebench_core.model.contract import Contract
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_graphql.types import HEAD, named


def whole_schema(contract: Contract) -> GraphQLSchema:
    parts = contract.parts
    return contract.once(
        whole_schema, lambda: _built(parts[HEAD], [parts[name] for name in parts if name != HEAD])
    )


def schema_for(contract: Contract, document: str) -> GraphQLSchema:
    """Only the types and fields whose names are in the document, and the inputs of those.

    What is valid in it is valid in the whole, and its cost does not grow with the whole.
    """
    parts, words = contract.parts, set(re.findall(r"[_A-Za-z]\w*", document, re.ASCII))
    head = parts[HEAD] | {"subscriptionType": None}
    pending = [root["name"] for root in (head["queryType"], head["mutationType"]) if root]
    pending += [named(each["type"])["name"] for it in head["directives"] for each in it["args"]]
    pending += [word for word in words if word in parts and word != HEAD]
    kept: dict[str, JsonObject] = {}
    for name in pending:
        if name not in kept:
            fields = [each for each in parts[name]["fields"] or () if each["name"] in words]
            kept[name] = parts[name] | {"fields": fields}
            arguments = [each for field in fields for each in field["args"]]
            members = (*fields, *arguments, *(parts[name]["inputFields"] or ()))
            pending += [named(each["type"])["name"] for each in members]
    for described in kept.values():
        for key in ("interfaces", "possibleTypes"):
            described[key] = [each for each in described[key] or () if each["name"] in kept]
    return _built(head, list(kept.values()))


def _built(head: JsonObject, types: list[JsonObject]) -> GraphQLSchema:
    introspection: Any = {"__schema": head | {"types": types}}
    return build_client_schema(introspection, assume_valid=True)
