"""Keeps credentials traceable without keeping them: a handle in a run, a marker in a recording."""

import re
from collections.abc import Iterable, Mapping

from wirebench_core.model.shown import MASK
from wirebench_core.redaction import HANDLE, SHORTEST_ECHO, Found, Redactor
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json


class Credentials:
    """Those of one conversation."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._handles: dict[str, str] = {}
        """By true value: its handle, or the mask if it has none."""
        self.typed: dict[str, None] = {}
        """Those that the caller gave itself, such as a password."""

    def note(self, found: Iterable[Found], handles: Mapping[str, str], arguments: Json) -> None:
        given = jsontext.dump(arguments)
        for path, _, value in (each for each in found if each.kind == "name"):
            bare = value.rpartition(" ")[2] if path.endswith("authorization") else value
            if bare and jsontext.escape_string(bare) in given and path not in handles:
                self.typed[bare] = None
            if value and (path in handles or value not in self._handles):
                self._handles[value] = handles.get(path, MASK)

    def with_handles(self, true: Json, shown: Json) -> Json:
        """`shown`, with a handle in place of each mask that has one."""
        if true is shown or true == shown:
            return shown
        if isinstance(shown, dict) and len(true) == len(shown):
            return dict(
                zip(shown, map(self.with_handles, true.values(), shown.values()), strict=True)
            )
        if isinstance(shown, list):
            return list(map(self.with_handles, true, shown))
        if not isinstance(shown, str):
            return shown
        swapped = replaced(str(true), self._handles, anywhere=True)
        return self._redactor.text(swapped) if HANDLE.search(swapped) else shown


def replaced(text: str, stand_ins: Mapping[str, str], *, anywhere: bool) -> str:
    """In one pass, the longest first. Unless `anywhere`, a short one must stand alone as a word."""
    present = sorted((each for each in stand_ins if each in text), key=len, reverse=True)
    if not present:
        return text
    patterns = [
        re.escape(each)
        if anywhere or len(each) >= SHORTEST_ECHO
        else rf"(?<![^\s=:]){re.escape(each)}(?![^\s&;])"
        for each in present
    ]
    return re.sub("|".join(patterns), lambda match: stand_ins[match[0]], text)
