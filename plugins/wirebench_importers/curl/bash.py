"""Splits a script for bash into commands. It runs nothing."""

import re

from wirebench_importers.curl.words import Command, Script

_EXPANSION = (
    r"\$\{(?P<braced>\w+)(?::?[-?=][^}\n]{0,200})?\}|\$(?P<name>[A-Za-z_]\w*)"
    r"|(?P<run>\$\((?:[^()]|\([^()]{0,999}\)){0,999}+\)|`[^`]{0,999}+`)"
)
_IN_QUOTES = re.compile(r"""\\(?P<escaped>[$`"\\\n])|""" + _EXPANSION)
_IN_DOCUMENT = re.compile(r"\\(?P<escaped>[$`\\\n])|" + _EXPANSION)
_PIECE = re.compile(
    r"""(?P<joined>\\[ \t]*\n)|\\(?P<escaped>.)|'(?P<single>[^']*)'"""
    r"""|\$'(?P<ansi>(?:[^'\\]|\\.)*+)'"""
    r"""|"(?P<double>(?:\$\((?:[^()]|\([^()]{0,999}\)){0,999}+\)|[^"\\]|\\.)*+)"|"""
    + _EXPANSION
    # People leave the `&` of a URL and a `<placeholder>` unquoted, and mean them as text.
    + r"""|(?P<plain>[^\s\\'"$`;&|<>]+|&(?=[\w%])|<[\w-]+>|[$`\\])""",
    re.S,
)
_GAP = re.compile(r"(?:[^\S\n]|\\[ \t]*\n)*+(?:#.*)?")
_OPERATOR = re.compile(r"<<<|<<-?|<(?![\w-]+>)|[\d&]?>>?&?|&&|\|\||[;&|\n]")
_ESCAPE = re.compile(rb"\\(x[\da-fA-F]{1,2}|u[\da-fA-F]{1,4}|U[\da-fA-F]{1,8}|[0-7]{1,3}|.)", re.S)
_LETTERS = dict(zip(b"abefnrtv\\'\"?", b"\a\b\x1b\f\n\r\t\v\\'\"?", strict=True))


def read(text: str, script: Script) -> None:
    _Reader(text, script).read()


class _Reader:
    def __init__(self, text: str, script: Script) -> None:
        self._text = text + "\n"
        self._script = script
        self._at = 0
        self._line, self._counted = 1, 0
        self._documents: list[tuple[Command, str, bool]] = []

    def read(self) -> None:
        command = Command(1)
        while self._skip():
            if not (operator := _OPERATOR.match(self._text, self._at)):
                command.line = command.line if command.words else self._line_here()
                command.words.append(self._word())
                continue
            self._at = operator.end()
            if "<" in operator[0] or ">" in operator[0]:
                self._redirect(command, operator[0])
                continue
            self._script.add(command)
            if operator[0] == "\n":
                self._read_documents()
            command = _piped(command) if operator[0] == "|" else Command(0)
        self._script.add(command)

    def _skip(self) -> bool:
        gap = _GAP.match(self._text, self._at)
        self._at = gap.end() if gap else self._at
        return self._at < len(self._text)

    def _line_here(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def _redirect(self, command: Command, operator: str) -> None:
        self._skip()
        start, word = self._at, self._word()
        if operator == "<<<":
            command.stdin = word + "\n"
        elif operator == "<":
            command.stdin_file = word
        elif operator.startswith("<<"):
            self._documents.append((command, word, self._text[start : self._at] == word))

    def _read_documents(self) -> None:
        for command, marker, expands in self._documents:
            end = re.compile(rf"^[ \t]*{re.escape(marker)}[ \t]*$", re.M)
            if not (found := end.search(self._text, self._at)):
                raise self._script.unclosed(command.line, f"<<{marker}")
            text, self._at = self._text[self._at : found.start()], found.end()
            command.stdin = _IN_DOCUMENT.sub(self._expanded, text) if expands else text
        self._documents.clear()

    def _word(self) -> str:
        pieces = []
        while piece := _PIECE.match(self._text, self._at):
            self._at = piece.end()
            pieces.append(self._expanded(piece))
        if (quote := self._text[self._at : self._at + 1]) in ("'", '"'):
            raise self._script.unclosed(self._line_here(), quote)
        return "".join(pieces)

    def _expanded(self, piece: re.Match[str]) -> str:
        text = piece[piece.lastgroup or 0]
        match piece.lastgroup:
            case "joined":
                return ""
            case "escaped":
                return text.replace("\n", "")
            case "double":
                return _IN_QUOTES.sub(self._expanded, text)
            case "ansi":
                return _ESCAPE.sub(_unescaped, text.encode()).decode(errors="replace")
            case "name" | "braced":
                return self._script.value(text)
            case "run":
                return self._script.output_of(text)
        return text


def _piped(before: Command) -> Command:
    """The command that reads what `before` prints, as far as that is known."""
    match before.words:
        case ["cat", file]:
            return Command(0, stdin_file=file)
        case ["echo", "-n", *words]:
            return Command(0, stdin=" ".join(words))
        case ["echo", *words] if words[:1] != ["-e"]:
            return Command(0, stdin=" ".join(words) + "\n")
    return Command(0)


def _unescaped(match: re.Match[bytes]) -> bytes:
    kind, digits = match[1][:1], match[1][1:]
    if kind in b"uU" and digits:
        character = chr(min(int(digits, 16), 0x10FFFF)).encode(errors="replace")
    elif kind == b"x" and digits:
        character = bytes([int(digits, 16)])
    elif kind in b"01234567":
        character = bytes([int(match[1], 8) % 256])
    else:
        character = bytes([_LETTERS[kind[0]]]) if kind[0] in _LETTERS else match[0]
    return character.replace(b"\0", b"")
