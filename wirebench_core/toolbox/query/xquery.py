"""XQuery's chains of `for`, `let` and `where` clauses, spelled as the XPath 3.1 that they equal."""

import re

_TOKEN = re.compile(r""""[^"]*"|'[^']*'|\(:.*?:\)|:=|\$?[\w][\w.-]*+(?::[\w.-]++)?|\S""", re.DOTALL)
_OPERAND = re.compile(r"""[\w$"')\]}.*]""")
_OPERATOR = re.compile(
    r"\*|and|or|i?div|mod|eq|ne|[lg][et]|is|to|union|intersect|except"
    r"|for|let|in|where|return|satisfies|then|else"
)


def as_xpath(expression: str) -> str:
    """Each clause `return`s the next, and `where C` becomes `if (not(C)) then () else`."""
    written = []
    done = depth = 0
    conditions: list[int] = []
    after_operand = False
    for found in _TOKEN.finditer(expression):
        token = found[0]
        if token.startswith("(:"):
            continue
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        # XPath reserves no word: one is a keyword only where an operator could stand.
        if after_operand and token in ("for", "let", "where", "return"):
            link = " return "
            if conditions and conditions[-1] == depth:
                conditions.pop()
                link = ")) then () else "
            if token == "where":
                conditions.append(depth)
            clause = {"where": "if (not(", "return": ""}.get(token, token)
            written += [expression[done : found.start()], link, clause]
            done = found.end()
        is_operator = after_operand and _OPERATOR.fullmatch(token)
        after_operand = not is_operator and _OPERAND.match(token) is not None
    return "".join(written) + expression[done:]
