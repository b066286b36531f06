"""An operation's input as an MCP tool's schema: plain, typed, free of references, and small.

It accepts whatever the whole schema accepts; the server checks the rest. Levels are written out
from the top down for as long as the budget lasts, and what is left out says so.
"""

import json
import re
import warnings
from collections import deque
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache

from msgspec import Struct

from wirebench_core.schemas.argument_names import safe_names
from wirebench_core.schemas.keywords import (
    LOWER_BOUNDS,
    UPPER_BOUNDS,
    Definitions,
    Schema,
    Subschema,
    allowed_values,
)
from wirebench_core.schemas.merge import is_impossible
from wirebench_core.schemas.patterns import SCRIPT_LITERAL
from wirebench_core.schemas.tool_shapes import Shape, shape_of
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json

__all__ = ["tool_schema"]

_ShapeOf = Callable[[Subschema], Shape]

_DEPTH = 12
_DESCRIPTIONS = ((600, _DEPTH), (120, 3), (40, 2), (0, 0))
"""The length of descriptions, and how many levels must be whole for that length to stay."""
_FRAME_BYTES = 64
_ENUM_BYTES = 2_000
_NOTES_LENGTH = 1_000
_VALUE_BYTES = 200
_EXACT_IN_JAVASCRIPT = 2**53

_CUT = "Not all shown; see describe."
_NUMERIC = frozenset({*LOWER_BOUNDS[:-1], *UPPER_BOUNDS[:-1], "multipleOf"})
_COPIED = frozenset({"contentEncoding", "default", "deprecated", "format", "pattern"})

# What ECMAScript's strict mode and Python both read, and alike.
_PORTABLE = re.compile(
    r"""(?: \\[dDsSwWbnrt^$\\.*+?()\[\]{}|/] | \\u[0-9a-fA-F]{4} | \(\?[:=!] | \((?!\?)
          | (?: \{\d+,?\d*\} | [*+?] ) (?!\+) | [^\\(\[\]{}*+?]
          | \[ (?: \\[-dDsSwWnrt^$\\.*+?()\[\]{}|/] | \\u[0-9a-fA-F]{4} | [^\\\[\]] )+ \] )*+""",
    re.VERBOSE,
)


def tool_schema(schema: Schema, definitions: Definitions, *, budget: int = 15_000) -> Schema:
    """Write the schema in at most `budget` bytes, giving up descriptions before fields."""
    root = shape_of({"properties": {}, **schema, "type": "object"}, definitions)
    renamed = safe_names(root.flat["properties"])
    root.flat["properties"] = {
        renamed.get(name, name): member for name, member in root.flat["properties"].items()
    }
    root.flat["required"] = [renamed.get(name, name) for name in root.flat.get("required", ())]
    known: dict[int, tuple[Subschema, Shape]] = {}

    def cached_shape(member: Subschema) -> Shape:
        if id(member) not in known:
            # Holding the schema keeps its id from being used again.
            known[id(member)] = (member, shape_of(member, definitions))
        return known[id(member)][1]

    for length, levels in _DESCRIPTIONS:
        writer = _Writer(cached_shape, budget, length)
        written = writer.write(root)
        if writer.whole_levels >= levels:
            break
    return written


class _Node(Struct):
    """A place in the result. It holds an outline until its inside is written out."""

    shape: Shape
    written: Schema
    depth: int
    trail: frozenset[tuple[str, ...]]
    """The definitions that are written out around it."""
    children: list["_Node"] = []


class _Writer:
    def __init__(self, shape_of: _ShapeOf, budget: int, description_length: int) -> None:
        self.whole_levels = _DEPTH
        self._shape_of = shape_of
        self._left = budget
        self._description_length = description_length

    def write(self, root: Shape) -> Schema:
        written = _outline(root, self._description_length, is_cut=True)
        self._left -= _size(written)
        queue = deque([_Node(root, written, 0, frozenset())])
        while queue and (self.whole_levels == _DEPTH or self._left > _VALUE_BYTES):
            node = queue.popleft()
            if node.depth < _DEPTH and node.shape.names not in node.trail:
                queue.extend(self._open(node))
        return written

    def _open(self, node: _Node) -> list[_Node]:
        """Write out one level inside a node, or as much as fits. Returns what is left to open."""
        inside = self._parts(node)
        room = self._left - _size(inside) - _FRAME_BYTES
        if room < 0:
            self.whole_levels = min(self.whole_levels, node.depth)
            return []
        is_whole = self._add_fields(node, inside, room)
        if not is_whole:
            self.whole_levels = min(self.whole_levels, node.depth)
            inside.pop("additionalProperties", None)
        self._left += _size(node.written)
        node.written.clear()
        node.written |= _outline(node.shape, self._description_length, is_cut=not is_whole) | inside
        self._left -= _size(node.written)
        return node.children

    def _parts(self, node: _Node) -> Schema:
        """The branches, items and free-form members, which are written all or not at all."""
        flat = node.shape.flat
        parts: Schema = {}
        if "anyOf" in flat:
            parts["anyOf"] = [self._child(node, branch) for branch in flat["anyOf"]]
        if "array" in flat["type"] and "items" in flat and "prefixItems" not in flat:
            parts["items"] = self._child(node, flat["items"])
        rest = flat.get("additionalProperties", True)
        if "object" in flat["type"] and rest not in (True, {}) and "patternProperties" not in flat:
            parts["additionalProperties"] = rest and self._child(node, rest)
        return parts

    def _add_fields(self, node: _Node, inside: Schema, room: int) -> bool:
        """Add the fields that fit, the required ones first, and say whether all did."""
        flat = node.shape.flat
        if "properties" not in flat or "object" not in flat["type"]:
            return True
        members = flat["properties"]
        required = set(flat.get("required", ()))
        fields = {}
        for name in sorted(members, key=lambda name: name not in required):
            if is_impossible(self._shape_of(members[name]).flat):
                continue
            known = len(node.children)
            field = self._child(node, members[name])
            room -= _size({name: field}) + (_size([name]) if name in required else 0)
            if room < 0:
                del node.children[known:]
                break
            fields[name] = field
        inside["properties"] = {name: fields[name] for name in members if name in fields}
        if present := [name for name in inside["properties"] if name in required]:
            inside["required"] = present
        return room >= 0

    def _child(self, parent: _Node, schema: Subschema) -> Schema:
        shape = self._shape_of(schema)
        has_rest = shape.flat.get("additionalProperties", True) is not True
        has_inside = has_rest or any(map(shape.flat.get, ("properties", "items", "anyOf")))
        written = _outline(shape, self._description_length, is_cut=has_inside)
        if has_inside:
            trail = parent.trail | {parent.shape.names} if parent.shape.names else parent.trail
            parent.children.append(_Node(shape, written, parent.depth + 1, trail))
        return written


def _size(value: Json) -> int:
    """Counted as Python writes JSON by default, which is longer than what any client gets."""
    return len(json.dumps(value))


def _outline(shape: Shape, description_length: int, *, is_cut: bool) -> Schema:
    """All that a schema says of itself, with nothing of what is inside it."""
    flat = shape.flat
    types = flat["type"]
    outline: Schema = {"type": types if len(types) > 1 else types[0]}
    outline |= {
        keyword: _for_clients(value) for keyword, value in flat.items() if _is_kept(keyword, value)
    }
    notes = list(shape.notes)
    if "pattern" in flat and "pattern" not in outline:
        is_short = len(flat["pattern"]) <= description_length
        notes.append(f"Matches {flat['pattern']}" if is_short else _CUT)
    if options := allowed_values(flat):
        if len(jsontext.encode(options)) <= _ENUM_BYTES:
            outline["enum"] = _for_clients(options)
        else:
            some = ", ".join(_shortened(jsontext.dump(option), 60) for option in options[:5])
            notes.append(f"One of {len(options)} values, such as {some}; see describe.")
    if is_cut or "prefixItems" in flat or "patternProperties" in flat:
        notes.append(_CUT)
    text = _shortened(flat.get("description") or flat.get("title", ""), description_length)
    sentences = " ".join(dict.fromkeys(notes))
    if description := f"{text} {sentences if len(sentences) <= _NOTES_LENGTH else _CUT}".strip():
        outline["description"] = description
    if "array" in types:
        outline["items"] = {}
        if flat.get("uniqueItems"):
            outline["uniqueItems"] = True
    if types[0] == "object":
        outline["properties"] = {}
    return outline


def _is_kept(keyword: str, value: Json) -> bool:
    """Whether a keyword is small, and means to every client what it means here."""
    if keyword in _NUMERIC:
        # With floating point, 19.99 is no multiple of 0.01.
        is_exact = keyword != "multipleOf" and Decimal(repr(float(Decimal(value)))) == value
        return abs(value) < _EXACT_IN_JAVASCRIPT and (isinstance(value, int) or is_exact)
    is_small = keyword in _COPIED and len(jsontext.encode(value)) <= _VALUE_BYTES
    return is_small and (keyword != "pattern" or _is_portable(value))


def _shortened(text: str, length: int) -> str:
    words = " ".join(text[: 2 * length].split())
    if len(words) <= length and len(text) <= 2 * length:
        return words
    return words and words[:length].rsplit(" ", 1)[0] + "..."


def _for_clients(value: Json) -> Json:
    """MCP libraries write a Decimal as a string, which would make the schema invalid."""
    return value if isinstance(value, str | int) else json.loads(jsontext.encode(value))


@lru_cache(maxsize=1024)
def _is_portable(pattern: str) -> bool:
    """Some clients refuse a whole tool list over one pattern that they cannot compile."""
    if not _PORTABLE.fullmatch(pattern) or SCRIPT_LITERAL.fullmatch(pattern):
        return False
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(pattern)
    except (re.error, OverflowError, FutureWarning):
        return False
    return True
