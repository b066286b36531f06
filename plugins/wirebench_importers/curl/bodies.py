"""The body that the data, form and upload options of a curl command give."""

import re
from collections.abc import Callable
from pathlib import PureWindowsPath
from urllib.parse import quote_plus

from wirebench_core.toolbox import media
from wirebench_importers.curl.words import Command, with_placeholders
from wirebench_importers.saved import Body, Part

DATA = ("data", "data-ascii", "data-binary", "data-raw", "data-urlencode", "json")

_PARAMETER = re.compile(r';\s*(type|filename|headers|encoder)=("(?:[^"\\]|\\.)*"|[^;]*)')
_CHARSET = re.compile(r"(?i);\s*charset=[\w-]+$")


class Bodies:
    def __init__(
        self, command: Command, read: Callable[[str], bytes | None], lose: Callable[[str], None]
    ) -> None:
        """`read` gets a file beside the command's own, if it is there."""
        self._command = command
        self._read = read
        self._lose = lose

    def data(self, options: list[tuple[str, str]]) -> Body:
        is_json = any(name == "json" for name, _ in options)
        content_type = "application/json" if is_json else media.FORM
        (name, value), *others = options
        is_file = value.startswith("@") and name not in ("data-raw", "data-urlencode")
        if is_file and not others and self._text(value[1:]) is None:
            return Body(kind="file", text=self._path(value[1:]), content_type=content_type)
        if all(name == "data-urlencode" and re.match(r"[\w.-]+=", text) for name, text in options):
            fields = (with_placeholders(text).split("=", 1) for _, text in options)
            return Body(kind="form", parts=[Part(name, value) for name, value in fields])
        text = with_placeholders(self.joined(options))
        return Body(kind="raw", text=text, content_type=content_type)

    def joined(self, options: list[tuple[str, str]]) -> str:
        pieces = [("" if name == "json" else "&") + self._piece(name, v) for name, v in options]
        return "".join(pieces)[bool(options) and options[0][0] != "json" :]

    def upload(self, path: str) -> Body:
        if path in ("-", ".") and self._command.stdin is not None:
            return Body(kind="raw", text=with_placeholders(self._command.stdin))
        return Body(kind="file", text=self._path(path))

    def part(self, option: str, field: str) -> Part:
        name, _, value = field.partition("=")
        name = with_placeholders(name)
        if option == "form-string":
            return Part(name, with_placeholders(value))
        charset = _CHARSET.search(value) if ";type=" in value.replace(" ", "") else None
        value = value[: charset.start()] if charset else value
        given = {key: _unquoted(text) for key, text in _PARAMETER.findall(value)}
        if given.keys() & {"headers", "encoder"}:
            self._lose(f"The headers and the encoder of the part '{name}'.")
        content_type = given["type"] + (charset[0] if charset else "") if "type" in given else None
        value = _PARAMETER.sub("", value)
        if value.startswith("@"):
            path = self._path(_unquoted(value[1:]))
            file_name = with_placeholders(given.get("filename") or PureWindowsPath(path).name)
            return Part(name, path, is_file=True, content_type=content_type, file_name=file_name)
        text = self._required(_unquoted(value[1:])) if value.startswith("<") else _unquoted(value)
        return Part(name, with_placeholders(text), content_type=content_type)

    def _piece(self, option: str, value: str) -> str:
        if option in ("data-urlencode", "url-query"):
            return value[1:] if option == "url-query" and value[:1] == "+" else self._encoded(value)
        if option == "data-raw" or not value.startswith("@"):
            return value
        text = self._required(value[1:])
        return re.sub("[\r\n]", "", text) if option in ("data", "data-ascii") else text

    def _encoded(self, value: str) -> str:
        sign = "=" if "=" in value else "@"
        name, _, text = value.partition(sign) if sign in value else ("", "", value)
        text = self._required(text) if sign == "@" and sign in value else text
        return f"{name}=" * bool(name) + quote_plus(text, safe="\0")

    def _path(self, path: str) -> str:
        own = (self._command.stdin_file or "stdin") if path == "-" else path
        return own.replace("\0", "")

    def _text(self, path: str) -> str | None:
        if path == "-" and self._command.stdin is not None:
            return self._command.stdin
        content = self._read(self._path(path))
        try:
            return None if content is None or b"\0" in content else content.decode()
        except UnicodeDecodeError:
            return None

    def _required(self, path: str) -> str:
        """A file that is not there becomes a variable, so that nothing is sent without it."""
        if (text := self._text(path)) is not None:
            return text
        name = re.sub(r"\W", "_", PureWindowsPath(self._path(path)).name)
        self._lose(f"The text of '{self._path(path)}'. Set the property '{name}' to it.")
        return f"\0{name}\0"


def _unquoted(text: str) -> str:
    is_quoted = re.fullmatch(r'"(?:[^"\\]|\\.)*+"', text, re.S)
    return re.sub(r'\\(["\\])', r"\1", text[1:-1]) if is_quoted else text
