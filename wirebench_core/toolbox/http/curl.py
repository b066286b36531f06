"""Writes a request as a curl command for bash or zsh. In its texts, `${NAME}` is a variable."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote_plus

from msgspec import Struct

from wirebench_core.toolbox import media
from wirebench_core.toolbox.controls import escape_text
from wirebench_core.toolbox.http.messages import Headers
from wirebench_core.toolbox.templates import PLACEHOLDER, split

_PLAIN = re.compile(r"[\w@%+:,./-][\w@%+=:,./-]*", re.ASCII)
_LONGEST_ARGUMENT = 30_000
_OWN_HEADERS = ("content-length", "transfer-encoding", "accept-encoding")


class Curl(Struct, frozen=True, kw_only=True):
    method: str
    url: str
    headers: Headers = ()
    body: str | None = None
    is_binary: bool = False
    """Each character of the body stands for one byte."""
    options: Sequence[Sequence[str]] = ()
    """Each with its value, if it takes one."""
    notes: Sequence[str] = ()

    def variables(self) -> list[str]:
        words = (word for each in (*self.headers, *self.options) for word in each)
        texts = (self.url, *words, self.body or "")
        return list(dict.fromkeys(n for text in texts for n in PLACEHOLDER.findall(text) if n))

    def command(self) -> str:
        url, query = _without_variables(self.url)
        body = self.body or ""
        is_piped = self.is_binary or "\0" in body or len(body) > _LONGEST_ARGUMENT
        implied = "GET" if self.body is None else "POST"
        start = ["curl", *["--globoff"] * bool(re.search(r"[\[\]{}]", PLACEHOLDER.sub("", url)))]
        if self.method == "HEAD" and self.body is None:
            start.append("--head")
        elif self.method != implied:
            start += ("-X", self.method)
        data = [("--data-binary", "@-")] if is_piped else self._data()
        lines = [(*start, url), *query, *self._headers(), *self.options, *data]
        text = " \\\n  ".join(" ".join(map(quoted, line)) for line in lines)
        return f"{self._printed(body)} |\n{text}" if is_piped else text

    def _headers(self) -> Iterator[Sequence[str]]:
        for name, value in self.headers:
            if name.lower() == "accept-encoding" and value != "identity":
                yield ("--compressed",)
            elif name.lower() not in _OWN_HEADERS:
                yield "-H", f"{name}: {value}" if value else f"{name};"
        if self.body is not None and not self._content_type:
            yield "-H", "Content-Type:"

    @property
    def _content_type(self) -> str:
        return next((value for name, value in self.headers if name.lower() == "content-type"), "")

    def _data(self) -> list[tuple[str, str]]:
        if self.body is None:
            return []
        if self._content_type.startswith(media.FORM) and _has_variable(self.body):
            fields = self.body.split("&")
            return [_encoded("--data-urlencode", each) or ("--data-raw", each) for each in fields]
        return [("--data-raw", self.body)]

    def _printed(self, body: str) -> str:
        """No argument can hold a null byte, but the shell's own printf can print one."""
        layout, variables = [], []
        for literal, name in split(body):
            content = literal.encode("latin-1" if self.is_binary else "utf-8", "replace")
            escaped = re.sub(rb"[^ -~]|[%\\'#:-]", lambda byte: b"\\%03o" % byte[0][0], content)
            layout.append(escaped.decode() + "%s" * bool(name))
            variables += [f' "${name}"'] if name else []
        return f"printf '{''.join(layout)}'{''.join(variables)}"


def quoted(word: str) -> str:
    pieces, text = list[str](), ""
    for literal, name in split(word):
        text += literal
        if name:
            pieces += (_literal(text) if text else "", f'"${name}"')
            text = ""
    return "".join(pieces) + (_literal(text) if text or not pieces else "")


def _literal(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    if escape_text(text) == text and "\r" not in text:
        return "'" + text.replace("'", "'\\''") + "'"
    # A terminal would not show these characters as they are, so they could not be copied.
    content = text.encode(errors="replace")
    spelled = re.sub(rb"[^ -~]|[\\'#]|:(?=:)", lambda byte: b"\\x%02x" % byte[0][0], content)
    return "$'" + spelled.decode().replace("\\x0d", "\\r").replace("\\x0a", "\\n") + "'"


def _has_variable(text: str) -> bool:
    return any(PLACEHOLDER.findall(text))


def _encoded(option: str, field: str) -> tuple[str, str] | None:
    """The option that has curl encode a field, if its value has a variable."""
    name, _, value = field.partition("=")
    if not _has_variable(value):
        return None
    pieces = ((unquote_plus(text).replace("${", "$${"), used) for text, used in split(value))
    return option, f"{name}=" + "".join(text + f"${{{used}}}" * bool(used) for text, used in pieces)


def _without_variables(url: str) -> tuple[str, list[tuple[str, str]]]:
    """The URL without the query's fields that have a variable, and the options that add those."""
    address, _, query = url.partition("?")
    fields = [(field, _encoded("--url-query", field)) for field in query.split("&")]
    options = [option for _, option in fields if option]
    kept = "&".join(field for field, option in fields if not option)
    return (address + f"?{kept}" * bool(kept) if options else url), options
