"""JSON Schemas of the project's files, made from the very types that read them."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import Any

import msgspec

from wirebench_core.model.auth import Auth
from wirebench_core.model.checks import Assertion
from wirebench_core.model.contract import Schema
from wirebench_core.model.files import FolderFile, Protocol
from wirebench_core.project import layout
from wirebench_core.project.reading import Variants

DIALECT = "https://json-schema.org/draft/2020-12/schema"


def file_types(protocols: Iterable[Protocol]) -> dict[str, dict[str, type]]:
    """The types of the kernel's files, by file and then by `kind`."""
    types: dict[str, dict[str, type]] = {
        "project": {"": layout.ProjectFile},
        "environment": {"": layout.EnvironmentFile},
        "folder": {"": FolderFile},
    }
    for protocol in protocols:
        types.setdefault(protocol.layout, {})[protocol.kind] = protocol.container_file
        types.setdefault("request", {})[protocol.kind] = protocol.request_file
    return types


def json_schema(by_kind: dict[str, type], variants: Variants) -> Schema:
    families = {family: reduce(or_, variants(family).values()) for family in (Auth, Assertion)}
    wanted: list[Any] = [*by_kind.values(), *families.values()]
    schemas, definitions = msgspec.json.schema_components(wanted)
    # In a file, a family's base stands for any of its members.
    for family, members in zip(families, schemas[len(by_kind) :], strict=True):
        definitions[family.__name__] = members
    branches = [
        {**schema, "properties": {"kind": {"const": kind}}} if kind else schema
        for kind, schema in zip(by_kind, schemas, strict=False)
    ]
    root = branches[0] if len(branches) == 1 else {"anyOf": branches}
    return {"$schema": DIALECT, **root, "$defs": _reached(root, definitions)}


def _reached(root: Schema, definitions: dict[str, Schema]) -> dict[str, Schema]:
    from wirebench_core.schemas.bundle import bundle

    reached: dict[str, Schema] = bundle(root, definitions).get("$defs", {})
    return dict(sorted(reached.items()))
