"""`select` and `fields`: the part of a response that the caller asked for."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from msgspec import UNSET

from wirebench_core.errors import UsageError, near_names
from wirebench_core.model.exchange import Message
from wirebench_core.model.verb import about
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json

if TYPE_CHECKING:
    from wirebench_core.model.shown import ShownMessage

__all__ = ["Fields", "Narrowing", "Select"]

Select = Annotated[
    str | None,
    about(
        "Return only the matches of this JSONPath over the result, or XPath over the body.",
        metavar="EXPR",
    ),
]
Fields = Annotated[
    tuple[str, ...],
    about("Return only these fields of each row, such as number and user.login.", metavar="A,B.C"),
]

_ROWS_SEARCHED = 20
_NAMES_LISTED = 30


class Narrowing:
    """Make one before the send: it refuses a faulty expression while nothing has happened yet."""

    def __init__(self, select: str | None = None, fields: Sequence[str] = ()) -> None:
        self._select = (select or "").strip()
        names = (name.strip() for listed in fields for name in listed.split(","))
        self._fields = list(dict.fromkeys(filter(None, names)))
        if self._select.startswith("$"):
            from wirebench_core.toolbox.query import evaluate

            evaluate(self._select, Message.of_text("{}"), language="jsonpath")
        elif self._select:
            from wirebench_core.toolbox.query.jq import refuse_jq

            refuse_jq(self._select)

    def __bool__(self) -> bool:
        return bool(self._select or self._fields)

    @property
    def reads_xml(self) -> bool:
        return self._select[:1] not in ("", "$")

    def apply(
        self, result: Json, notes: list[str], *, ok: bool, response: "ShownMessage | None" = None
    ) -> Json:
        """The narrowed result, which must be redacted already. `response` is what XPath reads.

        A failure is returned whole, and so is a result that cannot be narrowed; `notes` says why.
        """
        if self and not ok:
            notes.append("The call failed, so this is its whole response.")
            return result
        if self._select:
            matches = self._matches(result, response, notes)
            if matches is None:
                return result
            is_one_list = self._fields and len(matches) == 1 and isinstance(matches[0], list)
            result = matches[0] if is_one_list else matches
        return _rows(result, self._fields, notes) if self._fields else result

    def _matches(
        self, result: Json, response: "ShownMessage | None", notes: list[str]
    ) -> list[Json] | None:
        from wirebench_core.toolbox.query import evaluate

        is_jsonpath = self._select.startswith("$")
        if response and (result is UNSET or not is_jsonpath):
            message = response.message()
        else:
            message = Message.of_text("" if result is UNSET else jsontext.dump(result))
        try:
            found = evaluate(self._select, message, language="jsonpath" if is_jsonpath else "xpath")
        except UsageError as error:
            hint = f" A JSONPath starts with $, as in $.{self._select}"
            is_bare = self._select[0].isalpha() and result is not UNSET
            notes.append(f"`select` was not applied: {error.message}{hint * is_bare}")
            return None
        if not found.values:
            notes.append(found.hint or "`select` matched nothing.")
        return found.json if is_jsonpath else [*found.values]


def _rows(result: Json, fields: list[str], notes: list[str]) -> Json:
    """A row for each item of a list, or of the list that an object wraps; else the one row."""
    from wirebench_core.toolbox.page_signs import list_in

    if not isinstance(result, dict | list):
        notes.append("`fields` was not applied: the response is not an object or a list.")
        return result
    items = result if isinstance(result, list) else None
    if items is None and (wrapped := list_in(result)):
        own = len(_present([result], fields))
        if len(_present(wrapped[1][:_ROWS_SEARCHED], fields)) > own or not (own or wrapped[1]):
            items = wrapped[1]
    holders = [result] if items is None else items
    present = _present(holders, fields)
    for name in fields if holders else ():
        if name not in present:
            known = list(dict.fromkeys(_names(holders[:_ROWS_SEARCHED])))
            hint = near_names(name, known) or f" There are: {', '.join(known[:_NAMES_LISTED])}."
            notes.append(f"No row has '{name}'.{hint * bool(known)}")
    unfolded = map(jsontext.unfolded, holders)
    rows = [{name: _or_null(_at(each, name)) for name in fields} for each in unfolded]
    return rows[0] if items is None else rows


def _present(holders: list[Json], fields: list[str]) -> list[str]:
    return [name for name in fields if any(_at(each, name) is not UNSET for each in holders)]


def _at(value: Json, path: str) -> Json:
    """The value at a dotted path, or `UNSET`. A name after a list is taken from each item."""
    step, _, rest = path.partition(".")
    value = jsontext.unfolded(value)
    if isinstance(value, dict):
        if path in value:
            return value[path]
        if step not in value:
            return UNSET
        return None if value[step] is None else _at(value[step], rest)
    if not isinstance(value, list):
        return UNSET
    if step.isdecimal() and len(step) < 10:
        item = value[int(step)] if int(step) < len(value) else None
        return _at(item, rest) if rest and item is not None else item
    found = [_at(item, path) for item in value]
    return UNSET if found and all(each is UNSET for each in found) else list(map(_or_null, found))


def _or_null(value: Json) -> Json:
    return None if value is UNSET else value


def _names(holders: list[Json]) -> Iterator[str]:
    from wirebench_core.toolbox import page_signs

    unfolded = map(jsontext.unfolded, holders)
    return (".".join(path) for holder in unfolded for path, _ in page_signs.fields(holder))
