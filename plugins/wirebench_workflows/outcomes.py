"""Abstracts a reply to its outcome: the status and any error code, with no id or data in it."""

import re

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.machine import values

_CODE = re.compile(r"[A-Za-z][A-Za-z_.-]{1,99}|[A-Za-z]{0,12}[-_.]?[0-9]{1,5}")
_QUALIFIER = re.compile(r"^\S*[:/#}]")
"""What stands before a code in a qualified name or a URI."""
_NO_CODE = "failed"
_CODE_NAMES = ("errorcode", "subcode", "code", "error", "type", "reason", "kind")
_ONLY_BLAME = frozenset({"client", "server", "sender", "receiver", "blank", "error"})
"""Codes that say whose fault it was, but not what it was."""
_SUCCESS = frozenset({"ok", "success", "valid"})
_TROUBLE = frozenset({"error", "fault", "failure"})
_DEMAND = frozenset({"require", "required", "need", "must", "hold", "blocked", "locked"})


def outcome_of(status: str, body: Json, *, ok: bool) -> tuple[str, bool]:
    """The outcome of a reply, and whether it is a success: a 200 can report a failure too."""
    shallow = [(path, value) for path, value in values.fields(body) if 0 < path.count("/") <= 3]
    if not ok or any(_reports_failure(path, value) for path, value in shallow):
        return f"{status} {_code(shallow) or _NO_CODE}", False
    marks = {"warning" for path, value in shallow if value and _top(path) == {"warning"}}
    marks.update(
        names.last_name(path)
        for path, value in shallow
        if value is True and names.key_words(path) & _DEMAND
    )
    return " ".join([status, *sorted(marks)]), True


def has_code(outcome: str) -> bool:
    return not outcome.endswith(_NO_CODE)


def _top(path: str) -> frozenset[str]:
    return names.words(str(values.keys_of(path)[0])) - {"is", "code", "message"}


def _reports_failure(path: str, value: Json) -> bool:
    top = _top(path)
    if len(top) != 1:
        return False
    if value is False:
        return top <= _SUCCESS and path.count("/") == 1
    return top <= _TROUBLE and bool(value) and value not in ("0", "none", "OK")


def _code(fields: list[tuple[str, Json]]) -> str | None:
    for wanted in _CODE_NAMES:
        for path, value in fields:
            code = _QUALIFIER.sub("", values.text_of(value) or "")
            named = names.last_name(path).lower().replace("_", "") == wanted
            telling = _CODE.fullmatch(code) and code.lower() not in _ONLY_BLAME
            if named and telling and not isinstance(value, bool):
                return code
    return None
