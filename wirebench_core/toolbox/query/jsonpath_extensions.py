"""What jsonpath-ng adds to JSONPath: `len`, `=~`, sorting and arithmetic. Runs in the worker."""

from decimal import Decimal
from functools import lru_cache
from typing import Any, Self

from jsonpath_ng.exceptions import JSONPathError
from jsonpath_ng.ext.parser import ExtendedJsonPathParser

from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.query import jsonpath
from wirebench_core.toolbox.query.matches import Matches, failed, json_matches


class _Fraction(float):
    """The library's filters see only floats, so each one carries its exact value along."""

    digits: str

    def __new__(cls, exact: Decimal) -> Self:
        fraction = super().__new__(cls, exact)
        fraction.digits = str(exact)
        return fraction

    def __repr__(self) -> str:
        return self.digits


class _Parser(ExtendedJsonPathParser):
    def p_jsonpath_operator_jsonpath(self, p: Any) -> None:
        super().p_jsonpath_operator_jsonpath(p)
        operate = p[0].op
        p[0].op = lambda left, right: _for_library(operate(_exact(left), _exact(right)))


def find(expression: str, document: Json) -> Matches:
    try:
        path = _compiled(expression)
    except JSONPathError:
        raise failed(
            f"'{expression}' is not JSONPath: {jsonpath.compiled(expression)}. "
            "Write a path such as $.items[0].name."
        ) from None
    return json_matches([_exact(found.value) for found in path.find(_for_library(document))])


@lru_cache(maxsize=256)
def _compiled(expression: str) -> Any:
    return _Parser().parse(expression)


def _for_library(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _for_library(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_for_library(item) for item in value]
    return _Fraction(value) if isinstance(value, Decimal) else value


def _exact(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _exact(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_exact(item) for item in value]
    return Decimal(repr(value)) if isinstance(value, float) else value
