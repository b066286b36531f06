"""Writes new YAML files, and edits existing ones with their comments kept."""

import io
import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.yamltext.reading import resolve

_READ_OTHERWISE = r"(?i)y|n|yes|no|on|off|<<|=|[-+]?\.(inf|nan)|[-+]?\d[\d_:.tz+-]*"
"""Text that a YAML 1.1 reader would not take for a string."""

_NEEDS_ESCAPES = r"[^\n -~\xa0-\ud7ff\ue000-\ufffd]|[\u2028\u2029\ufeff]| \n|\n.* \Z"
"""What a literal block would hide or not give back. Only the C emitter sees that for itself."""

_SHORT = 100


def dump(value: Json, *, sort_keys: bool = True) -> str:
    """Write JSON values in block style; text of several lines is a literal block if it can be."""
    stream = io.StringIO()
    emit, events = _emitter(stream).emit, _events()

    def write(node: Json) -> None:
        if isinstance(node, str):
            emit(events.short(node) if len(node) < _SHORT else events.scalar(node))
        elif isinstance(node, dict):
            emit(events.mapping_start)
            for key in sorted(node) if sort_keys else node:
                write(key)
                write(node[key])
            emit(events.mapping_end)
        elif isinstance(node, list | tuple):
            emit(events.sequence_start)
            for item in node:
                write(item)
            emit(events.sequence_end)
        else:
            emit(events.short(node) if type(node) in (bool, int) else events.scalar(node))

    for event in events.opening:
        emit(event)
    write(value)
    for event in events.closing:
        emit(event)
    return stream.getvalue()


class _Events:
    """An import writes the same keys and values in thousands of files, so events are shared."""

    def __init__(self) -> None:
        from ruamel.yaml import events
        from ruamel.yaml.tag import Tag

        self._scalar_event = events.ScalarEvent
        self._str_tag = Tag(suffix="tag:yaml.org,2002:str")
        self.short = lru_cache(maxsize=1024, typed=True)(self.scalar)
        self.opening: tuple[Any, ...] = (events.StreamStartEvent(), events.DocumentStartEvent())
        self.closing: tuple[Any, ...] = (events.DocumentEndEvent(), events.StreamEndEvent())
        self.mapping_start = events.MappingStartEvent(None, None, True)
        self.mapping_end = events.MappingEndEvent()
        self.sequence_start = events.SequenceStartEvent(None, None, True)
        self.sequence_end = events.SequenceEndEvent()

    def scalar(self, value: Json) -> Any:
        if not isinstance(value, str):
            return self._scalar_event(None, None, (True, False), jsontext.dump(value))
        # The pure emitter reads the tag of an empty text, though it writes none.
        tag = None if value else self._str_tag
        return self._scalar_event(None, tag, (True, True), str(value), style=_style(value))


_events = cache(_Events)


def _emitter(stream: io.StringIO) -> Any:
    from ruamel.yaml import YAML, __with_libyaml__
    from ruamel.yaml.emitter import Emitter

    if not __with_libyaml__:
        return Emitter(stream, allow_unicode=True, width=1 << 30, dumper=YAML())
    from ruamel.yaml.cyaml import CEmitter  # type: ignore[attr-defined]

    return CEmitter(stream, allow_unicode=True, width=1 << 30)


def _style(text: str) -> str | None:
    if re.search(_NEEDS_ESCAPES, text):
        return '"'
    if "\n" in text:
        return "|"
    if resolve(text) is not text or re.fullmatch(_READ_OTHERWISE, text):
        return '"'
    return None


def edited(text: str, change: Callable[[Any], object]) -> str:
    """Apply `change` to a document's top mapping, keeping its comments, quotes and indentation."""
    from ruamel.yaml import YAML
    from ruamel.yaml.comments import CommentedMap
    from ruamel.yaml.error import YAMLError

    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.brace_single_entry_mapping_in_flow_sequence = True
    yaml.allow_duplicate_keys = True
    yaml.width = 1 << 30
    if re.search(r"(?m)^( *)[^\s#].*:[ \r]*\n\1 +- ", text):
        yaml.indent(mapping=2, sequence=4, offset=2)
    try:
        document = yaml.load(text.replace("\r\n", "\n")) or CommentedMap()
    except (YAMLError, ValueError, LookupError, AttributeError) as error:
        raise UsageError(
            "invalid-yaml",
            f"The file cannot be edited with its comments kept: {' '.join(str(error).split())}. "
            "Put that value in quotes, or make the change by hand.",
        ) from None
    change(document)
    stream = io.StringIO(newline="\r\n" if "\r\n" in text else "\n")
    yaml.dump(document, stream)
    return stream.getvalue()
