"""The named schemas of a contract, and the one kind of reference that may not stay among them."""

import re
from collections.abc import Iterator

from wirebench_core.model.contract import Schema
from wirebench_core.schemas.keywords import PREFIX, SUBTYPES, name_of
from wirebench_rest.openapi.documents import Documents, Node
from wirebench_rest.openapi.keywords import mark_unchecked

_UNSAFE = re.compile(r"[^A-Za-z0-9_.-]+")


class Definitions:
    def __init__(self, documents: Documents) -> None:
        self.schemas: dict[str, Schema] = {}
        self._documents = documents
        self.origins: dict[str, Node] = {}
        self._clashes: dict[str, int] = {}

    def reserve(self, wanted: str, origin: Node) -> str:
        """Take a free name, and return the reference to it."""
        name = stem = _UNSAFE.sub("_", wanted)
        while name in self.schemas:
            self._clashes[stem] = self._clashes.get(stem, 1) + 1
            name = f"{stem}-{self._clashes[stem]}"
        self.origins[name] = origin
        self.schemas[name] = {}
        return PREFIX + name

    def fill(self, reference: str, schema: Schema) -> None:
        self.schemas[name_of(reference)] = schema

    def break_loops(self) -> None:
        """Cut each reference by which a schema would apply itself to the same value for ever."""
        finished: set[str] = set()
        for start in self.schemas:
            trail = {start: _links(self.schemas[start])}
            while trail:
                name = next(reversed(trail))
                link = next(trail[name], None)
                if link is None:
                    finished.add(trail.popitem()[0])
                    continue
                holder, key = link
                target = name_of(holder[key])
                if target in trail:
                    del holder[key]
                    message = "This schema includes itself, so that reference is ignored."
                    self._documents.report("reference-loop", message, self.origins[name])
                    if key == "$ref":
                        mark_unchecked(holder, f"A reference in {name} loops, and is not checked.")
                elif target not in finished:
                    trail[target] = _links(self.schemas[target])


def _links(schema: Schema) -> Iterator[tuple[Schema, str]]:
    """The references that apply to the value itself, each as its holder and its key there."""
    if "$ref" in schema:
        yield schema, "$ref"
    if SUBTYPES in schema:
        mapping = schema[SUBTYPES]["mapping"]
        yield from [(mapping, value) for value in mapping]
    inner = [branch for key in ("allOf", "anyOf", "oneOf") for branch in schema.get(key, ())]
    inner += [schema[key] for key in ("not", "if", "then", "else") if key in schema]
    for branch in (*inner, *schema.get("dependentSchemas", {}).values()):
        if isinstance(branch, dict):
            yield from _links(branch)
