"""Edits a list in a YAML file, and leaves every line around its items as it was."""

import textwrap
from collections.abc import Collection
from typing import Any

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.ids import new_id
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.yamltext.reading import line_of, load
from wirebench_core.toolbox.yamltext.writing import dump, edited


def with_items(text: str, key: str, dropped: Collection[int], added: list[Json]) -> str:
    """Drop items from the list under a top key, by position, and add others at its end.

    A round trip ties the comment below an item to that item, and would drop or move it too. So a
    list in block style is edited as lines.
    """
    document = load(text)
    old = document.get(key) or []
    wanted = [each for at, each in enumerate(old) if at not in dropped] + added
    new_text = dump(added, sort_keys=False) if added else ""
    spliced = _spliced(text, key, len(old), dropped, new_text)
    if _holds(spliced, {**document, key: wanted or None}):
        return spliced
    # A round trip would round a long number, so each new item goes in afterwards, as JSON.
    stand_ins = {new_id(): jsontext.dump(each) for each in added}

    def change(whole: Any) -> None:
        listed = whole[key] = whole.get(key) or []
        for position in sorted(dropped, reverse=True):
            del listed[position]
        listed.extend(stand_ins)

    text = edited(text, change)
    for stand_in, item in stand_ins.items():
        text = text.replace(stand_in, item)
    if not _holds(text, {**document, key: wanted}):
        raise UsageError(
            "invalid-yaml", f"'{key}' cannot be edited with the rest kept. Make the change by hand."
        )
    return text


def _holds(text: str, document: Json) -> bool:
    try:
        return bool(load(text) == document)
    except UsageError:
        return False


def _spliced(text: str, key: str, count: int, dropped: Collection[int], new_text: str) -> str:
    ending = "\r\n" if "\r\n" in text else "\n"
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    if not any(line.startswith(key) for line in lines):
        lines += f"{key}:\n{new_text}".split("\n")[:-1]
    for position in reversed(range(count)):
        start = line_of(text, (key, position)) - 1
        if not lines[start].lstrip().startswith("-"):
            return text
        margin = lines[start].partition("-")[0]
        end = start + 1
        for at in range(end, len(lines)):
            if lines[at].startswith(margin + " ") and lines[at].strip():
                end = at + 1
            elif lines[at].strip() and not lines[at].lstrip().startswith("#"):
                break
        if position == count - 1:
            lines[end:end] = textwrap.indent(new_text, margin).split("\n")[:-1]
        if position in dropped:
            del lines[start:end]
    return ending.join(lines) + ending
