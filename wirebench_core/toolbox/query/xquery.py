"""XPath 3.1 with XQuery's clauses: `for`, `let`, `where` and `order by`. Runs in the worker."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import partial
from operator import itemgetter
from typing import Any

from elementpath import XPathContext, XPathToken
from elementpath.datatypes import AbstractDateTime, UntypedAtomic
from elementpath.xpath31 import XPath31Parser

_Clause = Callable[[Iterable[XPathContext]], Iterable[XPathContext]]
"""Turns the stream of variable bindings, each in a context of its own, into the next stream."""

_SINGLE = 5
"""The binding power at which an expression ends before a comma."""
_NAME_ONLY = 90
"""The one at which it ends after the name of a variable."""


class _Clauses(XPathToken):
    """A chain of clauses, up to and including its `return`."""

    label = "expression"
    _clauses: list[_Clause]

    def nud(self) -> XPathToken:
        if self.parser.next_token.symbol != "$":
            return self.as_name()  # XPath reserves no word, so this is an element's name.
        self._clauses = []
        keyword: str | None = self.symbol
        while keyword != "return":
            if keyword == "where":
                self._clauses.append(partial(_where, self._operand()))
            elif keyword in ("for", "let"):
                self._read_bindings(keyword)
            elif keyword:
                self._read_order(keyword)
            else:
                raise self.parser.next_token.wrong_syntax()
            keyword = self._take("for", "let", "where", "stable", "order", "return")
        self._operand()
        return self

    def select(self, context: Any = None) -> Iterator[Any]:
        if context is None:
            raise self.missing_context()
        bindings: Iterable[XPathContext] = [context]
        for clause in self._clauses:
            bindings = clause(bindings)
        for bound in bindings:
            yield from self[-1].select(copy(bound))

    def _read_bindings(self, keyword: str) -> None:
        while True:
            name = self._variable()
            if keyword == "let":
                self._expect(":=")
                self._clauses.append(partial(_let, name, self._operand()))
            else:
                position = self._variable() if self._take("at") else None
                self._expect("in")
                self._clauses.append(partial(_for, name, position, self._operand()))
            if not self._take(","):
                return

    def _read_order(self, keyword: str) -> None:
        if keyword == "stable":
            self._expect("order")
        self._expect("by")
        sorts: list[_Clause] = []
        while not sorts or self._take(","):
            key = self._operand()
            descending = self._take("ascending", "descending") == "descending"
            empty_last = bool(self._take("empty")) and self._expect("least", "greatest") != "least"
            sorts.append(partial(_order, key, descending, empty_last))
        # Each sort is stable, so the first key decides when it is applied last.
        self._clauses += reversed(sorts)

    def _variable(self) -> str:
        self.parser.next_token.expected("$")
        return str(self.parser.expression(_NAME_ONLY).value)

    def _operand(self) -> XPathToken:
        self.append(self.parser.expression(_SINGLE))
        return self[-1]

    def _take(self, *words: str) -> str | None:
        token = self.parser.next_token
        word = str(token.value) if token.symbol == "(name)" else token.symbol
        if word not in words:
            return None
        self.parser.advance()
        return word

    def _expect(self, *words: str) -> str:
        if word := self._take(*words):
            return word
        raise self.parser.next_token.wrong_syntax()


class _For(_Clauses):
    symbol = lookup_name = "for"


class _Let(_Clauses):
    symbol = lookup_name = "let"


class XQueryParser(XPath31Parser):
    symbol_table = {**XPath31Parser.symbol_table, "for": _For, "let": _Let}


def _bound(context: XPathContext, variables: dict[str, Any]) -> XPathContext:
    inner = copy(context)
    inner.variables = context.variables | variables
    return inner


def _for(
    name: str, position: str | None, items: XPathToken, bindings: Iterable[XPathContext]
) -> Iterator[XPathContext]:
    for context in bindings:
        for number, item in enumerate(items.select(copy(context)), 1):
            yield _bound(context, {name: item, position: number} if position else {name: item})


def _let(name: str, value: XPathToken, bindings: Iterable[XPathContext]) -> Iterator[XPathContext]:
    return (_bound(context, {name: value.evaluate(copy(context))}) for context in bindings)


def _where(condition: XPathToken, bindings: Iterable[XPathContext]) -> Iterator[XPathContext]:
    return (each for each in bindings if condition.boolean_value(condition.select(copy(each))))


def _order(
    key: XPathToken, descending: bool, empty_last: bool, bindings: Iterable[XPathContext]
) -> list[XPathContext]:
    def rank(context: XPathContext) -> tuple[Any, ...]:
        """Nothing comes before NaN, and NaN before all values; or each after, if empty is last."""
        values = list(key.atomization(context))
        if len(values) > 1:
            raise key.error("XPTY0004", "a key of 'order by' must be one value")
        if not values or values[0] != values[0]:
            distance = 1 if values else 2
            return (distance if empty_last else -distance,)
        return 0, _comparable(values[0])

    ranked = [(rank(context), context) for context in bindings]
    try:
        ranked.sort(key=itemgetter(0), reverse=descending)
    except TypeError:
        raise key.error("XPTY0004", "the keys of 'order by' must be of one ordered type") from None
    return [context for _, context in ranked]


def _comparable(value: object) -> object:
    if isinstance(value, AbstractDateTime):
        return value.todelta()  # elementpath compares their years first, whatever their zones.
    return str(value) if isinstance(value, UntypedAtomic) else value
