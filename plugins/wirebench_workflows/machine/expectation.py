"""What a reply must look like before the driver acts on it."""

import re

from wirebench_core.model.base import Record
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_workflows.machine import values

_WORD = re.compile(r"[^\W\d_]{2,}")
_SHARE_OF_WORDS = 0.6


class Expectation(Record, frozen=True, kw_only=True, forbid_unknown_fields=True):
    fields: dict[str, str] = {}
    """The paths that every recorded reply had, with their type, or `any`."""
    among: dict[str, tuple[Json, ...]] = {}
    """The values that were seen in fields which tell a state."""
    empty: tuple[str, ...] = ()
    """Fields that were never filled, such as a cursor when no recording had a second page."""
    words: tuple[str, ...] = ()
    """The wording of an error that has no code."""

    def departure(self, reply: JsonObject) -> str | None:
        """The first way in which a reply is unlike the recorded ones."""
        for path, kind in self.fields.items():
            value = values.at(reply, path)
            if value is values.ABSENT:
                return f"it lacks {path}"
            if value is not None and kind not in ("any", values.kind_of(value)):
                return f"{path} is of type {values.kind_of(value)}, not {kind}"
        for path, seen in self.among.items():
            value = values.at(reply, path)
            if value is not values.ABSENT and value not in seen:
                known = ", ".join(map(jsontext.dump, seen))
                return f"{path} is {jsontext.dump(value)}, and the recordings show only {known}"
        for path in self.empty:
            if not values.is_empty(values.at(reply, path)):
                return f"{path} is filled, and it was empty in every recording"
        if self.words:
            shared = wording(reply).intersection(self.words)
            if len(shared) < _SHARE_OF_WORDS * len(self.words):
                return "it is worded unlike the recorded error"
        return None


def wording(value: Json) -> set[str]:
    """The words in the strings of a value, leaving out a reply's headers."""
    return {
        word.lower()
        for path, text in values.nodes(value)
        if isinstance(text, str) and not path.startswith("/headers/")
        for token in text.split()
        if not any(map(str.isdigit, token))
        for word in _WORD.findall(token)
    }
