"""Reads values from a request, to match it or to fill a response."""

from collections.abc import Callable
from urllib.parse import parse_qsl

from wirebench_core.checking.comparisons import Found, found_in
from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.mocking import Call
from wirebench_core.toolbox import media
from wirebench_core.toolbox.query import evaluate
from wirebench_mock.files import Condition, Origin

_FORMATS = {"xpath": "xml", "jsonpath": "json"}


class RequestValues:
    """The values of one request. What fails finds nothing, and `warn` gets its name and why."""

    def __init__(self, call: Call, warn: Callable[[str, str], None]) -> None:
        self._call = call
        self._warn = warn

    def at(self, origin: Origin) -> Found | None:
        """The first value, if there are several."""
        return next(iter(self._all(origin)), None)

    def hold(self, condition: Condition) -> bool:
        try:
            return condition.holds_among(self._all(condition), condition.which)
        except WirebenchError as error:
            if error.code != "not-checked":
                raise
            # Its message may quote the client's value.
            self._warn(condition.expression or condition.name, "Its value cannot be compared.")
            return False

    def _all(self, origin: Origin | Condition) -> list[Found]:
        call, name = self._call, origin.name
        if origin.part == "body":
            return self._in_body(origin)
        if origin.part == "mock":
            return [Found(call.request.base_url)]
        if origin.part == "header":
            headers = call.request.message.headers
            return [Found(text) for key, text in headers if key.lower() == name.lower()]
        is_path = origin.part == "path"
        pairs = call.path_values.items() if is_path else parse_qsl(call.request.query, True)
        return [Found(text) for key, text in pairs if key == name]

    def _in_body(self, origin: Origin | Condition) -> list[Found]:
        message = self._call.message
        looks = media.format_of(message.text or "")
        if not message.text or _FORMATS.get(origin.language or "", looks) != looks:
            return []
        try:
            found = evaluate(
                origin.expression, message, language=origin.language, namespaces=origin.namespaces
            )
        except UsageError as error:
            self._warn(origin.expression, error.message)
            return []
        return found_in(found)
