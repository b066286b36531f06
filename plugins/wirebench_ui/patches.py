"""Changes some keys of a YAML file, and leaves its comments and all else as they were."""

from contextlib import suppress
from decimal import Decimal
from difflib import SequenceMatcher
from typing import Any

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext, yamltext
from wirebench_core.toolbox.jsontext import Json, JsonObject


def patched(text: str, old: JsonObject, new: JsonObject) -> str:
    """Make the change from `old` to `new`, which hold only the keys that it is about."""
    if old == new:
        return text
    original, before = text, yamltext.load(text) or {}
    old, new = dict(old), dict(new)
    touched = {*old, *new}
    for key in new:
        if isinstance(before.get(key), list) and isinstance(new[key], list) and old.get(key):
            # As lines, since a round trip would put a new row below the next key's comment.
            dropped = _dropped(old[key], new[key])
            old[key] = [row for at, row in enumerate(old[key]) if at not in dropped]
            new[key], added = new[key][: len(old[key])], new[key][len(old[key]) :]
            text = yamltext.with_items(text, key, dropped, added) if dropped or added else text
    if old != new:
        text = yamltext.edited(text, lambda document: _patch(document, old, new))
    after = yamltext.load(text) or {}
    if key := next((it for it in before if it not in touched and before[it] != after.get(it)), ""):
        raise UsageError(
            "invalid-yaml", f"This edit would change '{key}' too. Make it in the file itself."
        )
    return _with_comments_of(original, text)


def _patch(node: Any, old: Json, new: Json) -> Any:
    """Change a node of the document in place where it can be, and return what stands for it."""
    if old == new and type(old) is type(new):
        return node
    if all(isinstance(each, dict) for each in (node, old, new)):
        for key in old.keys() - new.keys():
            node.pop(key, None)
        for key, value in new.items():
            if key not in old or old[key] != value:
                node[key] = _patch(node.get(key), old.get(key), value)
        return node
    if all(isinstance(each, list) for each in (node, old, new)) and node:
        dropped = _dropped(old, new)
        for at in reversed(dropped):
            del node[at]
        kept = [row for at, row in enumerate(old) if at not in dropped]
        for at, row in enumerate(kept):
            node[at] = _patch(node[at], row, new[at])
        node.extend(_patch(None, None, row) for row in new[len(kept) :])
        return node
    return jsontext.map_scalars(new, lambda each: float(each) if type(each) is Decimal else each)


def _dropped(old: list[Json], new: list[Json]) -> list[int]:
    """The positions of the rows that are gone. The others are changed where they stand."""
    before, after = (
        [jsontext.dump(row.get("name", row) if isinstance(row, dict) else row) for row in rows]
        for rows in (old, new)
    )
    steps = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    return [at for _, start, end, low, high in steps for at in range(start + high - low, end)]


def _with_comments_of(original: str, text: str) -> str:
    """A round trip ties a comment to the value above it, and so drops it with that value."""
    old, new = original.splitlines(keepends=True), text.splitlines(keepends=True)
    left = {line.strip() for line in new}
    lines = []
    for _, start, end, low, high in SequenceMatcher(None, old, new).get_opcodes():
        lost = (it for it in old[start:end] if it.lstrip()[:1] == "#" and it.strip() not in left)
        lines += [*new[low:high], *lost]
    with suppress(UsageError):  # In a block of text, such a line is no comment.
        if yamltext.load(kept := "".join(lines)) == yamltext.load(text):
            return kept
    return text
