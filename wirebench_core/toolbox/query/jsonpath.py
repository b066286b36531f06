"""RFC 9535 JSONPath, with exact numbers and under a deadline.

The library parses and selects. Its filters are given three things here: comparisons that know
`Decimal`, a `$` that stays the root inside a nested filter, and a look at the clock.
"""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from iregexp_check import check as is_iregexp
from jsonpath_rfc9535 import JSONPathEnvironment, JSONPathError, JSONPathNode, JSONPathNodeList
from jsonpath_rfc9535 import filter_expressions as filters
from jsonpath_rfc9535.function_extensions import ExpressionType, FilterFunction
from jsonpath_rfc9535.parse import Parser
from jsonpath_rfc9535.query import JSONPathQuery
from jsonpath_rfc9535.segments import JSONPathRecursiveDescentSegment, JSONPathSegment
from jsonpath_rfc9535.tokens import TokenStream
from msgspec.structs import replace

from wirebench_core import limits
from wirebench_core.toolbox import jsontext, patterns
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.query.binding import UNTYPED
from wirebench_core.toolbox.query.matches import Matches, failed, json_matches, too_slow

NODES = 1_000_000
"""The most nodes that one path may select."""

_DOT = re.compile(r"(?s)\\.|\[(?:\\.|[^\\\]])*+\]?|\.")
"""A dot, or an escape or a class, in which a dot is only itself."""

_ends: ContextVar[float] = ContextVar("ends")
_bad_patterns: ContextVar[set[str]] = ContextVar("bad_patterns")


def find(expression: str, document: Json) -> Matches | None:
    """None if the expression is not RFC 9535, which leaves it to the extensions."""
    query = compiled(expression)
    if isinstance(query, str):
        return None
    _ends.set(time.monotonic() + limits.EXPRESSION_SECONDS)
    bad: set[str] = set()
    _bad_patterns.set(bad)
    found = _select(query, document, document).values()
    if bad:
        hint = (
            f"'{min(bad)}' matches nothing, because it is no I-Regexp (RFC 9485), which lacks "
            "flags and \\d, \\w and \\s. Write classes such as [0-9], or use the operator =~."
        )
        return replace(json_matches(found, hint), is_mistaken=True)
    if not found and expression.endswith(".length"):
        return json_matches([], f"For the size of an array, write {expression[:-6]}`len`.")
    return json_matches(found)


@lru_cache(maxsize=1024)
def compiled(expression: str) -> JSONPathQuery | str:
    """The query, or why the RFC does not allow it."""
    try:
        return _ENVIRONMENT.compile(expression)
    except JSONPathError as error:
        return str(error)
    except (ArithmeticError, LookupError, ValueError):
        return "a number or an operator cannot be read"


def _select(query: JSONPathQuery, start: Json, root: Json) -> JSONPathNodeList:
    _watch_the_clock()
    nodes: Iterable[JSONPathNode] = [JSONPathNode(value=start, location=(), parent=None, root=root)]
    for segment in query.segments:
        nodes = _step(segment, nodes)
    selected = JSONPathNodeList(islice(nodes, NODES + 1))
    if len(selected) > NODES:
        raise failed(f"The expression selects over {NODES:,} values. Select fewer.")
    return selected


def _step(segment: JSONPathSegment, nodes: Iterable[JSONPathNode]) -> Iterator[JSONPathNode]:
    if isinstance(segment, JSONPathRecursiveDescentSegment):
        nodes = (inner for node in nodes for inner in _containers(node))
    for node in nodes:
        for selector in segment.selectors:
            _watch_the_clock()
            yield from selector.resolve(node)


def _containers(top: JSONPathNode) -> Iterator[JSONPathNode]:
    """The objects and arrays at or under a node, in document order."""
    waiting = [top.value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict | list):
            yield JSONPathNode(value=value, location=(), parent=None, root=top.root)
            waiting.extend(reversed(value.values() if isinstance(value, dict) else value))


def _watch_the_clock() -> None:
    if time.monotonic() > _ends.get():
        raise too_slow()


def _equal(left: Json, right: Json) -> bool:
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(_equal, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(_equal(left[key], right[key]) for key in left)
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def _less(left: Json, right: Json) -> bool:
    types = {type(left), type(right)}
    return (types == {str} or types <= {int, Decimal}) and left < right


_COMPARISONS: dict[str, Callable[[Json, Json], bool]] = {
    "==": _equal,
    "!=": lambda left, right: not _equal(left, right),
    "<": _less,
    ">": lambda left, right: _less(right, left),
    "<=": lambda left, right: _less(left, right) or _equal(left, right),
    ">=": lambda left, right: _less(right, left) or _equal(left, right),
}


class _Comparison(filters.ComparisonExpression):
    def evaluate(self, context: filters.FilterContext) -> bool:
        left, right = (_value(side.evaluate(context)) for side in (self.left, self.right))
        return _COMPARISONS[self.operator](_typed(left, right), _typed(right, left))


class _Untyped(NamedTuple):
    text: str


class _UntypedFunction(FilterFunction):
    arg_types = [ExpressionType.VALUE]
    return_type = ExpressionType.VALUE

    def __call__(self, text: object) -> _Untyped:
        return _Untyped(str(text))


def _typed(value: Json, other: Json) -> Json:
    if not isinstance(value, _Untyped):
        return value
    return value.text if isinstance(other, str) else jsontext.parse_or_text(value.text)


def _value(operand: object) -> Json:
    if isinstance(operand, JSONPathNodeList):
        return operand[0].value if operand else filters.NOTHING
    return operand


class _InnerQuery(filters.FilterQuery):
    def evaluate(self, context: filters.FilterContext) -> JSONPathNodeList:
        start = context.root if self.token.value == "$" else context.current
        return _select(self.query, start, context.root)


class _Parser(Parser):
    def parse_integer_literal(self, stream: TokenStream) -> filters.Expression:
        return filters.FilterExpressionLiteral(stream.current, Decimal(stream.current.value))

    parse_float_literal = parse_integer_literal

    def parse_root_query(self, stream: TokenStream) -> filters.Expression:
        token = stream.next_token()
        segments = tuple(self.parse_query(stream, in_filter=True))
        return _InnerQuery(token, JSONPathQuery(env=self.env, segments=segments))

    parse_relative_query = parse_root_query

    def parse_infix_expression(
        self, stream: TokenStream, left: filters.Expression
    ) -> filters.Expression:
        parsed = super().parse_infix_expression(stream, left)
        if isinstance(parsed, filters.ComparisonExpression):
            return _Comparison(parsed.token, parsed.left, parsed.operator, parsed.right)
        return parsed


class _RegexFunction(FilterFunction):
    arg_types = [ExpressionType.VALUE, ExpressionType.VALUE]
    return_type = ExpressionType.LOGICAL

    def __init__(self, test: Callable[[str, str], bool]) -> None:
        self._test = test

    def __call__(self, text: object, pattern: object) -> bool:
        if not (isinstance(text, str) and isinstance(pattern, str)):
            return False
        translated = _translated(pattern)
        if translated is None:
            _bad_patterns.get().add(pattern)
        return translated is not None and self._test(translated, text)


@lru_cache(maxsize=256)
def _translated(pattern: str) -> str | None:
    # The checker is native code that recurses once a group, and a document may supply the pattern.
    if pattern.count("(") > limits.NESTING:
        raise failed(f"A pattern has over {limits.NESTING} groups. Use a simpler one.")
    # In I-Regexp a dot matches no line break of either kind.
    translated = _DOT.sub(lambda found: r"[^\r\n]" if found[0] == "." else found[0], pattern)
    return translated if is_iregexp(pattern) else None


class _Environment(JSONPathEnvironment):
    parser_class = _Parser

    def setup_function_extensions(self) -> None:
        super().setup_function_extensions()
        self.function_extensions["match"] = _RegexFunction(patterns.fullmatch)
        self.function_extensions["search"] = _RegexFunction(patterns.search)
        self.function_extensions[UNTYPED] = _UntypedFunction()


_ENVIRONMENT = _Environment()
