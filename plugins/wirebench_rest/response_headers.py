"""The headers that a contract declares for a response: how they are written, and checked."""

import re
from collections.abc import Iterator

from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Contract, Operation, Schema
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Problem
from wirebench_core.model.shown import MASK
from wirebench_core.schemas.check import Checker
from wirebench_core.schemas.keywords import Definitions, type_of
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json
from wirebench_rest.codecs import styles
from wirebench_rest.codecs.decoding import from_text
from wirebench_rest.codecs.shapes import Shape, json_or_text
from wirebench_rest.wire import SIMPLE, Style, wire_of

_OF_THE_CONNECTION = ("connection", "content-encoding")
"""The client and any proxy have a say in these, so a service cannot promise them."""

_HTTP_DATES = ("date", "expires", "last-modified", "retry-after", "sunset")
"""HTTP fixes how these are written, although contracts often call that `date-time`."""

_COOKIES = "set-cookie"
"""A cookie may hold commas, so each has a line of its own."""

_HTTP_DATE = re.compile(r"[A-Z][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d GMT")
_INTEGER = re.compile(r"[+-]?[0-9]{1,20}")


class Header:
    def __init__(self, name: str, holder: Schema, style: Style, definitions: Definitions) -> None:
        self.name = name
        self.key = name.lower()
        self.schema: Schema = holder["properties"][name]
        self.is_required = name in holder.get("required", ())
        self._style = style
        self._shape = Shape([self.schema], definitions)
        self._checker = Checker(self.schema, definitions)

    def texts_of(self, value: Json) -> list[str]:
        """Its lines: in its style, or as JSON where that would spoil it, as with a nested list."""
        values = styles.as_list(value) if self.key == _COOKIES else [value]
        texts = [styles.single(self.name, item, self._style, str) for item in values]
        is_spoiled = isinstance(value, dict | list) and any(self.problems(texts))
        return [jsontext.dump(value)] if is_spoiled else texts

    def problems(self, texts: list[str]) -> Iterator[Problem]:
        """`texts` are its lines. Those that History keeps masked cannot be judged."""
        if not texts:
            if self.is_required:
                yield self._problem("required", f"The required header {self.name} is missing.")
        elif not any(MASK in text for text in texts):
            try:
                for value in self._values(texts):
                    yield from self._problems_of(value)
            except UsageError as error:
                yield self._problem(error.code, error.message)

    def _problems_of(self, value: Json) -> Iterator[Problem]:
        """A credential is masked only where it stands whole, so no piece of a header is quoted."""
        found = self._checker.problems(value)
        if self.key in _HTTP_DATES and _HTTP_DATE.fullmatch(str(value)):
            found = [problem for problem in found if problem.code != "format"]
        if isinstance(value, dict | list):
            for code in dict.fromkeys(problem.code for problem in found):
                yield self._problem(code, f"Its {type_of(value)} fails the schema's '{code}'.")
        else:
            yield from (self._problem(problem.code, problem.message) for problem in found)

    def _values(self, texts: list[str]) -> list[Json]:
        """Repeated lines make one list."""
        if "array" in self._shape.types:
            if self.key == _COOKIES:
                return [texts]
            texts = [",".join(texts)]
        return [self._value(text) for text in texts]

    def _value(self, text: str) -> Json:
        """No style says how a scalar is spelled, and servers send `007`, `True` and plain JSON."""
        types = self._shape.types
        if types and "string" not in types:
            if not text and "null" in types:
                return None
            if types & {"integer", "number"} and _INTEGER.fullmatch(text):
                return int(text)
            if "boolean" in types and text.lower() in ("true", "false"):
                return text.lower() == "true"
            if type_of(whole := json_or_text(text)) in types:
                return whole
        return from_text(self.name, text, self._style, self._shape)

    def _problem(self, code: str, message: str) -> Problem:
        return Problem(severity="error", code=code, message=message, path=f"header:{self.key}")


def declared_headers(contract: Contract, operation: Operation, status: int) -> list[Header]:
    def read() -> list[Header]:
        wire = wire_of(contract, operation)
        key = wire.response_key(status) or ""
        header_styles = wire.header_styles.get(key, {})
        holder = operation.output_headers.get(key, {})
        return [
            Header(name, holder, header_styles.get(name, SIMPLE), contract.definitions)
            for name in holder.get("properties", ())
            if name.lower() not in _OF_THE_CONNECTION
        ]

    return contract.once(("headers", operation.key, status), read)


def header_problems(
    contract: Contract, operation: Operation, message: Message, status: int
) -> tuple[Problem, ...]:
    """A message from a file or a text is only a body, so it lacks no header."""
    if not operation.output_headers or not message.headers:
        return ()
    return tuple(
        problem
        for header in declared_headers(contract, operation, status)
        for problem in header.problems(lines_of(message, header.key))
    )


def lines_of(message: Message, header: str) -> list[str]:
    return [text.strip() for name, text in message.headers if name.lower() == header.lower()]
