"""Checks a response's headers against those that the contract declares for its status."""

from collections.abc import Iterator

from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Contract, Operation, Schema
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Problem
from wirebench_core.schemas.check import Checker
from wirebench_core.schemas.keywords import Definitions
from wirebench_core.toolbox.jsontext import Json
from wirebench_rest.codecs import unstyling
from wirebench_rest.codecs.shapes import Shape
from wirebench_rest.wire import Style, wire_of


def header_problems(
    contract: Contract, operation: Operation, message: Message, status: int
) -> tuple[Problem, ...]:
    """A message from a file or a text is only a body, so it lacks no header."""
    if not operation.output_headers or not message.headers:
        return ()
    declared = contract.once(
        ("headers", operation.key, status), lambda: list(_declared(contract, operation, status))
    )
    texts: dict[str, list[str]] = {}
    for name, text in message.headers:
        texts.setdefault(name.lower(), []).append(text.strip())
    return tuple(
        problem for header in declared for problem in header.problems(texts.get(header.key, []))
    )


class _Header:
    def __init__(self, name: str, holder: Schema, style: Style, definitions: Definitions) -> None:
        schema = holder["properties"][name]
        self.key = name.lower()
        self._name = name
        self._is_required = name in holder.get("required", ())
        self._style = style
        self._shape = Shape([schema], definitions)
        self._checker = Checker(schema, definitions)

    def problems(self, texts: list[str]) -> Iterator[Problem]:
        if not texts and self._is_required:
            yield self._problem("required", f"The required header {self._name} is missing.")
        try:
            found = [
                each for value in self._values(texts) for each in self._checker.problems(value)
            ]
        except UsageError as error:
            yield self._problem(error.code, error.message)
            return
        for each in found:
            within = "" if each.path == "/" else f"{each.path}: "
            yield self._problem(each.code, within + each.message)

    def _values(self, texts: list[str]) -> list[Json]:
        """Repeated lines make one list. Cookies hold commas, so each of their lines is an item."""
        if texts and "array" in self._shape.types:
            if self.key == "set-cookie":
                return [texts]
            texts = [",".join(texts)]
        return [unstyling.from_text(self._name, text, self._style, self._shape) for text in texts]

    def _problem(self, code: str, message: str) -> Problem:
        return Problem(severity="error", code=code, message=message, path=f"header:{self.key}")


def _declared(contract: Contract, operation: Operation, status: int) -> Iterator[_Header]:
    wire = wire_of(contract, operation)
    key = wire.response_key(status) or ""
    holder = operation.output_headers.get(key, {})
    for name in holder.get("properties", ()):
        yield _Header(name, holder, wire.header_style(key, name), contract.definitions)
