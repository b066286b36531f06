"""Cuts lists of rows to the size that a result may have. Redact them first."""

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject


def fits(value: object, room: int) -> bool:
    return len(jsontext.dump(value)) <= room


def first_within(rows: list[JsonObject], room: int) -> list[JsonObject]:
    """Names matter most in a listing, so schemas go before any row does."""
    return rows if fits(rows, room) else jsontext.leading([_brief(row) for row in rows], room)


def newest_within(records: list[JsonObject], room: int) -> list[JsonObject]:
    """The oldest records go first. One that is too large even alone loses its payload."""
    newest_first = [each if fits([each], room) else _brief(each) for each in reversed(records)]
    return jsontext.leading(newest_first, room)[::-1]


def _brief(row: JsonObject) -> JsonObject:
    return {
        key: value
        for key, value in row.items()
        if key == "envelope" or not (key == "payload" or isinstance(value, dict | list))
    }
