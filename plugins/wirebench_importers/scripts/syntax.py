"""Reads as much JavaScript as a script that only asserts or captures is made of."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, NoReturn, TypeAlias

from msgspec import Struct

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json

_TOKEN = re.compile(
    r"""(?P<space>\s+)|(?P<comment>//.*|/\*(?s:.*?)(?:\*/|\Z))
    |(?P<string>"(?:[^"\\\n]|\\[\s\S])*+"|'(?:[^'\\\n]|\\[\s\S])*+'|`(?:[^`\\]|\\[\s\S])*+`)
    |(?P<number>\d+(?:\.\d+)?)|(?P<name>[\w$]+)|(?P<sign>[=!]==?|[<>]=|=>|\?\.|&&|\S)""",
    re.X,
)
_PATTERN = re.compile(r"/(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){0,200}+\]){1,1000}+/[a-z]*")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[\s\S])")
_CONSTANTS = {"true": True, "false": False, "null": None}
_COMPARISONS = ("===", "!==", "==", "!=", "<", "<=", ">", ">=")


class NotPlainError(Exception):
    """The script does more than assert and capture."""


class Token(NamedTuple):
    kind: str
    text: str
    start: int


class Constant(Struct, frozen=True):
    value: Json


class Pattern(Struct, frozen=True):
    source: str
    flags: str


class Comparison(Struct, frozen=True):
    left: "Expression"
    sign: str
    right: "Expression"


class Function(Struct, frozen=True):
    statements: list["Statement"]


Chain: TypeAlias = list[Any]
"""`a.b[0](c)` is `["a", "b", 0, (c,)]`: names, indexes, and a tuple for each call's arguments."""
Expression: TypeAlias = Chain | Constant | Pattern | Comparison | Function


class Statement(Struct, frozen=True):
    value: Expression
    target: Chain | None = None
    """What it is assigned to. Empty for a declaration, whose name stands for it from then on."""


def tokens(code: str) -> Iterator[Token]:
    at, before = 0, ""
    while match := _TOKEN.match(code, at):
        kind = match.lastgroup or ""
        divides = before[-1:].isalnum() or before[-1:] in (")", "]", "_")
        if match[0] == "/" and not divides and (pattern := _PATTERN.match(code, at)):
            kind, match = "pattern", pattern
        if kind != "space":
            yield Token(kind, match[0], at)
        if kind not in ("space", "comment"):
            before = "" if match[0] == "return" else match[0]
        at = match.end()


def string_of(token: Token) -> str:
    def unescape(match: re.Match[str]) -> str:
        if match[1] in "0123456789xv":
            raise NotPlainError
        return (
            str(json.loads(f'"{match[0]}"')) if match[1][0] in "bfnrt" or match[1][1:] else match[1]
        )

    if token.text.startswith("`") and "${" in token.text:
        raise NotPlainError
    text = _ESCAPE.sub(unescape, token.text[1:-1].replace("\\\n", ""))
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def parse(code: str) -> list[Statement]:
    try:
        return _Parser(code).statements("")
    except RecursionError:
        raise NotPlainError from None


class _Parser:
    def __init__(self, code: str) -> None:
        self._tokens = [token for token in tokens(code) if token.kind != "comment"]
        self._tokens.append(Token("end", "", len(code)))
        self._at = 0
        self._names: dict[str, Expression] = {}

    def statements(self, end: str) -> list[Statement]:
        outer, found = dict(self._names), []
        while not self._takes(end):
            if self._takes(";"):
                continue
            if self._takes("var", "let", "const"):
                name = self._next("name").text
                self._expect("=")
                self._names[name] = value = self._expression()
                found.append(Statement(value, []))
                continue
            value = self._expression()
            if isinstance(value, list) and self._takes("="):
                found.append(Statement(self._expression(), value))
            else:
                found.append(Statement(value))
        self._names = outer
        return found

    def _expression(self) -> Expression:
        left = self._operand()
        if sign := self._takes(*_COMPARISONS):
            return Comparison(left, sign.text, self._operand())
        return left

    def _operand(self) -> Expression:
        if self._takes("function"):
            self._expect("(", ")", "{")
            return Function(self.statements("}"))
        if self._takes("("):
            if not self._takes(")"):
                inner = self._expression()
                self._expect(")")
                return inner
            self._expect("=>")
            body = self.statements("}") if self._takes("{") else [Statement(self._expression())]
            return Function(body)
        token = self._tokens[self._at]
        if token.kind == "pattern":
            source, _, flags = self._next("pattern").text[1:].rpartition("/")
            return Pattern(source, flags)
        if token.kind != "name" or token.text in _CONSTANTS:
            return Constant(self._constant())
        start = self._names.get(self._next("name").text, [token.text])
        return self._chain([*start]) if isinstance(start, list) else start

    def _chain(self, chain: Chain) -> Chain:
        while step := self._takes(".", "[", "("):
            if step.text == ".":
                chain.append(self._next("name").text)
            elif step.text == "[":
                chain.append(key := self._constant())
                self._expect("]")
                if type(key) not in (str, int):
                    self._refuse()
            else:
                chain.append(tuple(self._expression() for _ in self._until(")")))
        return chain

    def _constant(self) -> Json:
        if self._takes("["):
            return [self._constant() for _ in self._until("]")]
        if self._takes("{"):
            return {self._key(): self._constant() for _ in self._until("}")}
        if word := self._takes(*_CONSTANTS):
            return _CONSTANTS[word.text]
        if self._tokens[self._at].kind == "string":
            return string_of(self._next("string"))
        sign = "-" if self._takes("-") else ""
        digits = self._next("number").text
        if len(digits) > 15 or re.match(
            r"0\d", digits
        ):  # JavaScript would round it, or read octal.
            self._refuse()
        return jsontext.parse(sign + digits)

    def _key(self) -> str:
        token = self._next("name", "string")
        self._expect(":")
        return string_of(token) if token.kind == "string" else token.text

    def _until(self, end: str) -> Iterator[None]:
        """Yields before each item of a list with commas."""
        while not self._takes(end):
            yield
            if not self._takes(","):
                self._expect(end)
                return

    def _takes(self, *texts: str) -> Token | None:
        token = self._tokens[self._at]
        if token.text not in texts:
            return None
        self._at += 1
        return token

    def _expect(self, *texts: str) -> None:
        for text in texts:
            if not self._takes(text):
                self._refuse()

    def _next(self, *kinds: str) -> Token:
        if (token := self._tokens[self._at]).kind not in kinds:
            self._refuse()
        self._at += 1
        return token

    def _refuse(self) -> NoReturn:
        raise NotPlainError
