"""Reads values from a request, to match it or to fill a response."""

from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple
from urllib.parse import parse_qsl

from msgspec import UNSET

from wirebench_core.checking.expectation import Expectation
from wirebench_core.errors import UsageError
from wirebench_core.model.mocking import Call
from wirebench_core.toolbox import media
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.query import evaluate
from wirebench_mock.files import Condition, Origin

_FORMATS = {"xpath": "xml", "jsonpath": "json"}


class Value(NamedTuple):
    text: str
    json: Json = UNSET
    """Set if it was JSON in the request."""


class RequestValues:
    """The values of one request. If an expression fails, it finds nothing and calls `warn`."""

    def __init__(self, call: Call, warn: Callable[[Origin, str], None]) -> None:
        self._call = call
        self._warn = warn

    def at(self, origin: Origin) -> Value | None:
        """The first value, if there are several."""
        call = self._call
        if origin.part == "body":
            return self._in_body(origin)
        if origin.part == "header":
            text = call.request.message.header(origin.name)
        elif origin.part == "path":
            text = call.path_values.get(origin.name)
        else:
            pairs = parse_qsl(call.request.query, keep_blank_values=True)
            text = next((value for name, value in pairs if name == origin.name), None)
        return None if text is None else Value(text)

    def hold(self, condition: Condition) -> bool:
        value = self.at(condition)
        if value is None:
            return condition.exists is False
        expectation = Expectation(condition.equals, condition.matches, condition.exists)
        return expectation.holds(value.text, numeric=type(value.json) in (int, Decimal))

    def _in_body(self, origin: Origin) -> Value | None:
        message = self._call.message
        looks = media.format_of(message.text or "")
        if not message.text or _FORMATS.get(origin.language or "", looks) != looks:
            return None
        try:
            found = evaluate(
                origin.expression, message, language=origin.language, namespaces=origin.namespaces
            )
        except UsageError as error:
            self._warn(origin, error.message)
            return None
        return Value(found.texts[0], *found.json[:1]) if found.texts else None
