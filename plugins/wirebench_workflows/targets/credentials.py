"""Keeps credentials traceable without keeping them: a handle in a run, a marker in a recording."""

import re
from collections.abc import Iterable, Mapping

from wirebench_core.redaction import MIN_SECRET_LENGTH, Found, is_common
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json


def typed_in(arguments: Json, found: Iterable[Found]) -> dict[str, None]:
    """The credentials that the caller gave itself, such as a password."""
    given = jsontext.dump(arguments)
    values = (
        item.value.rpartition(" ")[2] if item.path.endswith("authorization") else item.value
        for item in found
        if item.kind in ("name", "secret")
    )
    return {value: None for value in values if value and jsontext.escape_string(value) in given}


def with_markers(true: Json, shown: Json, markers: Mapping[str, str]) -> Json:
    """`true`, with a marker in the place of each credential.

    A common one, such as `admin`, is replaced only where `shown` has it masked.
    """
    if isinstance(true, dict | list):
        if type(shown) is not type(true) or len(shown) != len(true):
            return jsontext.map_scalars(true, lambda item: with_markers(item, None, markers))
        if isinstance(shown, list):
            return [with_markers(item, shown[at], markers) for at, item in enumerate(true)]
        return {key: with_markers(true[key], shown.get(key), markers) for key in true}
    if type(true) not in (str, int):
        return true
    text = str(true)
    present = [value for value in markers if value in text]
    if true == shown:
        present = [value for value in present if not is_common(value)]
    if type(true) is int:
        return markers[text] if text in present else true
    patterns = [
        re.escape(value)
        if len(value) >= MIN_SECRET_LENGTH
        else rf"(?<![^\s=:]){re.escape(value)}(?![^\s&;])"
        for value in sorted(present, key=len, reverse=True)
    ]
    return re.sub("|".join(patterns), lambda match: markers[match[0]], text) if present else text
