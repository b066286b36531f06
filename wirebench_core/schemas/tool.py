"""An operation's input as an MCP tool's schema: plain, typed, free of references, and small.

It accepts whatever the whole schema accepts; the server checks the rest. Levels are written out
from the top down for as long as the budget lasts, and what is left out says so.
"""

import json
import re
import warnings
from collections import deque
from decimal import Decimal
from functools import lru_cache

from msgspec import Struct

from wirebench_core.model.contract import Schema
from wirebench_core.schemas.argument_names import safe_names
from wirebench_core.schemas.keywords import (
    LOWER_BOUNDS,
    UPPER_BOUNDS,
    Definitions,
    Subschema,
    allowed_values,
)
from wirebench_core.schemas.merge import is_impossible
from wirebench_core.schemas.tool_shapes import Shape, shape_of
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json

_DESCRIPTION_LENGTHS = (600, 120, 0)
_DEPTH = 10
_ENUM_BYTES = 2_000
_VALUE_BYTES = 200
_EXACT_IN_JAVASCRIPT = 2**53

_CUT = "Not all shown; see describe."
_NUMERIC = frozenset({*LOWER_BOUNDS[:-1], *UPPER_BOUNDS[:-1], "multipleOf"})
_COPIED = frozenset({"contentEncoding", "deprecated", "format", "uniqueItems"})

# What ECMAScript's strict mode and Python both read, and alike.
_PORTABLE = re.compile(
    r"""(?: \\[dDsSwWbnrt^$\\.*+?()\[\]{}|/] | \\u[0-9a-fA-F]{4} | \(\?[:=!] | \((?!\?)
          | (?: \{\d+,?\d*\} | [*+?] ) (?!\+) | [^\\(\[\]{}*+?]
          | \[ (?: \\[-dDsSwWnrt^$\\.*+?()\[\]{}|/] | \\u[0-9a-fA-F]{4} | [^\\\[\]] )+ \] )*+""",
    re.VERBOSE,
)


def tool_schema(schema: Schema, definitions: Definitions, *, budget: int = 15_000) -> Schema:
    """Write the schema in at most `budget` bytes, giving up descriptions before fields."""
    root = shape_of(
        {**schema, "type": "object", "properties": schema.get("properties", {})}, definitions
    )
    renamed = safe_names(root.flat["properties"])
    root.flat["properties"] = {
        renamed.get(name, name): member for name, member in root.flat["properties"].items()
    }
    root.flat["required"] = [renamed.get(name, name) for name in root.flat.get("required", ())]
    shapes: dict[int, tuple[Subschema, Shape]] = {}
    for length in _DESCRIPTION_LENGTHS:
        writer = _Writer(definitions, shapes, budget, length)
        written = writer.write(root)
        # Descriptions of the first two levels are worth more than the fields of the third.
        if writer.cut_at is None or (length <= 120 and writer.cut_at >= 2):
            break
    return written


class _Node(Struct):
    """A place in the result that holds a stub, until its inside is written out."""

    shape: Shape
    written: Schema
    depth: int
    trail: frozenset[tuple[str, ...]]


class _Writer:
    def __init__(
        self,
        definitions: Definitions,
        shapes: dict[int, tuple[Subschema, Shape]],
        budget: int,
        description_length: int,
    ) -> None:
        self.cut_at: int | None = None
        self._definitions = definitions
        self._shapes = shapes
        self._left = budget
        self._description_length = description_length
        self._queue: deque[_Node] = deque()

    def write(self, root: Shape) -> Schema:
        written = self._stub(root)
        self._left -= _size(written)
        self._queue.append(_Node(root, written, 0, frozenset()))
        while self._queue:
            node = self._queue.popleft()
            if node.depth < _DEPTH and not (node.shape.names and node.shape.names in node.trail):
                self._open(node)
        return written

    def _shape(self, schema: Subschema) -> Shape:
        if id(schema) not in self._shapes:
            self._shapes[id(schema)] = (schema, shape_of(schema, self._definitions))
        return self._shapes[id(schema)][1]

    def _stub(self, shape: Shape) -> Schema:
        return _outline(shape, self._description_length, is_cut=_has_inside(shape.flat))

    def _open(self, node: _Node) -> None:
        """Write out one level inside a node: all of it, or as many of its fields as fit."""
        flat = node.shape.flat
        if self.cut_at is not None and self._left < _VALUE_BYTES:
            return
        children: list[_Node] = []

        def child(schema: Subschema, step: int = 1) -> Schema:
            shape = self._shape(schema)
            stub = self._stub(shape)
            if _has_inside(shape.flat):
                trail = node.trail | {node.shape.names}
                children.append(_Node(shape, stub, node.depth + step, trail))
            return stub

        inside: Schema = {}
        if "anyOf" in flat:
            inside["anyOf"] = [child(branch) for branch in flat["anyOf"]]
        if "array" in flat["type"] and "items" in flat and "prefixItems" not in flat:
            inside["items"] = child(flat["items"])
        rest = flat.get("additionalProperties", True)
        if "object" in flat["type"] and rest not in (True, {}) and "patternProperties" not in flat:
            inside["additionalProperties"] = rest and child(rest)
        room = self._left - _size(inside)
        if room < 0:
            self._cut(node)
            return
        is_whole = True
        if "properties" in flat and "object" in flat["type"]:
            fields = {}
            required = flat.get("required", ())
            names = [n for n, each in flat["properties"].items() if each is not False]
            for name in sorted(names, key=lambda name: name not in required):
                if is_impossible(self._shape(flat["properties"][name]).flat):
                    continue
                known = len(children)
                stub = child(flat["properties"][name])
                room -= _size({name: stub}) + (_size(name) + 2) * (name in required)
                if room < 40:
                    del children[known:]
                    inside.pop("additionalProperties", None)
                    is_whole = False
                    self._cut(node)
                    break
                fields[name] = stub
            inside["properties"] = {name: fields[name] for name in names if name in fields}
            if present := [name for name in required if name in fields]:
                inside["required"] = present
        self._left += _size(node.written)
        node.written.clear()
        node.written.update(_outline(node.shape, self._description_length, is_cut=not is_whole))
        node.written.update(inside)
        self._left -= _size(node.written)
        self._queue.extend(children)

    def _cut(self, node: _Node) -> None:
        if self.cut_at is None:
            self.cut_at = node.depth


def _has_inside(flat: Schema) -> bool:
    return bool(
        flat.get("properties")
        or flat.get("items")
        or flat.get("anyOf")
        or flat.get("additionalProperties", True) is not True
    )


def _size(value: Json) -> int:
    """Counted as Python writes JSON by default, which is longer than what any client gets."""
    return len(json.dumps(value))


def _outline(shape: Shape, description_length: int, *, is_cut: bool) -> Schema:
    """All that a schema says of itself, with nothing of what is inside it."""
    flat = shape.flat
    types = flat["type"]
    outline: Schema = {"type": types if len(types) > 1 else types[0]}
    notes = list(shape.notes)
    for keyword, value in flat.items():
        if keyword in _COPIED:
            outline[keyword] = value
        elif keyword in _NUMERIC and abs(value) < _EXACT_IN_JAVASCRIPT:
            if isinstance(value, int) or (
                keyword != "multipleOf" and Decimal(repr(float(value))) == value
            ):
                outline[keyword] = _for_clients(value)
        elif keyword == "default" and len(jsontext.encode(value)) <= _VALUE_BYTES:
            outline[keyword] = _for_clients(value)
        elif keyword == "pattern":
            if len(value) <= _VALUE_BYTES and _is_portable(value):
                outline[keyword] = value
            else:
                notes.append(f"Matches {value}" if len(value) <= description_length else _CUT)
    if options := allowed_values(flat):
        if len(jsontext.encode(options)) <= _ENUM_BYTES:
            outline["enum"] = _for_clients(options)
        else:
            some = ", ".join(_shortened(jsontext.dump(option), 60) for option in options[:5])
            notes.append(f"One of {len(options)} values, such as {some}; see describe.")
    if is_cut or "prefixItems" in flat or "patternProperties" in flat:
        notes.append(_CUT)
    text = _shortened(flat.get("description") or flat.get("title", ""), description_length)
    if description := " ".join(filter(None, [text, *dict.fromkeys(notes)])):
        outline["description"] = description
    if "array" in types:
        outline["items"] = {}
    if types[0] == "object":
        outline["properties"] = {}
    return outline


def _shortened(text: str, length: int) -> str:
    words = " ".join(text[: 2 * length].split())
    if len(words) <= length and len(text) <= 2 * length:
        return words
    return words and words[:length].rsplit(" ", 1)[0] + "..."


def _for_clients(value: Json) -> Json:
    """MCP libraries write a Decimal as a string, which would make the schema invalid."""
    return json.loads(jsontext.encode(value))


@lru_cache(maxsize=1024)
def _is_portable(pattern: str) -> bool:
    """Some clients refuse a whole tool list over one pattern that they cannot compile."""
    if not _PORTABLE.fullmatch(pattern):
        return False
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(pattern)
    except (re.error, OverflowError, FutureWarning):
        return False
    return True
