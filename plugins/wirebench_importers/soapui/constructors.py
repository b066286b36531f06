"""Rewrites an XQuery that builds elements as one that builds their markup as text."""

import re

from wirebench_importers.soapui import paths
from wirebench_importers.soapui.report import NoEquivalentError

_MAX_DEPTH = 24
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|\$\{[^}]*\}|\breturn\s*|<(?=[A-Za-z_])|\s+|.""", re.DOTALL)
_TAG = re.compile(r"""<([\w.-]+)((?:\s+[\w.-]+\s*=\s*(?:"[^"]*"|'[^']*'))*)\s*(/?)>""")
_ATTRIBUTE = re.compile(r"""([\w.-]+)\s*=\s*(["'])(.*?)\2""", re.DOTALL)
_TEXT = re.compile(r"[^<{}&]+")
_BUILT = "\ue000"
"""Starts a string that is markup already. No real text has this private character."""
_ESCAPED = "replace(replace(replace(string(.), '&', '&amp;'), '<', '&lt;'), '\"', '&quot;')"
_AS_MARKUP = (
    f"(if (. instance of element()) then serialize(.) else if (starts-with(string(.), '{_BUILT}')) "
    f"then substring(., 2) else {_ESCAPED})"
)


def as_text(query: str) -> str:
    """A query that builds no element stays as it is."""
    prolog = "".join(found[0] for found in paths.DECLARATION.finditer(query))
    reader = _Reader(paths.DECLARATION.sub("", query))
    expression = reader.expression(0)
    if reader.at < len(reader.text):
        raise _unsupported()
    return f"{prolog} ({expression}) ! substring(., 2)" if reader.builds else query


class _Reader:
    def __init__(self, text: str) -> None:
        self.text, self.at, self.builds = text, 0, False

    def expression(self, depth: int) -> str:
        """Up to the brace that ends it. A `<` after an operand is a comparison."""
        pieces, last = [], ""
        while (token := _TOKEN.match(self.text, self.at)) and token[0] != "}":
            if token[0] == "<" and (last in ("", "(", ",") or last.startswith("return")):
                pieces.append(f"concat('{_BUILT}', {self._element(depth + 1)})")
                last = ")"
            else:
                pieces.append(token[0])
                self.at, last = token.end(), token[0].strip() or last
        return "".join(pieces)

    def _element(self, depth: int) -> str:
        if depth > _MAX_DEPTH or not (tag := _TAG.match(self.text, self.at)):
            raise _unsupported()
        self.at, self.builds = tag.end(), True
        pieces = [_quoted(f"<{tag[1]}")]
        for name, _, value in _ATTRIBUTE.findall(tag[2]):
            parts = enumerate(re.split(r"[{}]", value))
            filled = (
                f"string-join(({p}) ! {_ESCAPED}, ' ')" if n % 2 else _quoted(p) for n, p in parts
            )
            pieces += (_quoted(f' {name}="'), *filled, _quoted('"'))
        pieces.append("'>'")
        end = f"</{tag[1]}>"
        while not (tag[3] or self.text.startswith(end, self.at)):
            pieces.append(self._content(depth))
        self.at += 0 if tag[3] else len(end)
        return f"concat({', '.join([*pieces, _quoted(end)])})"

    def _content(self, depth: int) -> str:
        if text := _TEXT.match(self.text, self.at):
            self.at = text.end()
            return _quoted(text[0].strip() and text[0])
        if not self.text.startswith("{", self.at):
            return self._element(depth + 1)
        self.at += 1
        inner = self.expression(depth)
        self.at += 1
        return f"string-join(({inner}) ! {_AS_MARKUP}, ' ')"


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _unsupported() -> NoEquivalentError:
    return NoEquivalentError("its XQuery builds elements in a way that is not supported")
