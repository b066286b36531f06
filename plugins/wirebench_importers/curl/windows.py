"""Splits a script for cmd or for PowerShell into commands. It runs nothing."""

import re
from collections.abc import Iterator

from wirebench_importers.curl.words import Command, Script

# `%C3%A9` in a URL is no variable, though `%ACCESS_TOKEN%` starts with two hex digits as well.
_CMD = re.compile(
    r"\^[ \t]*\n(?P<carried>\n?)|\^(?P<escaped>.)"
    r"|%(?P<name>[A-Z_]{2}[A-Z_\d]+|(?![\da-fA-F]{2})[A-Za-z_]\w+)%|(?P<plain>.)",
    re.S,
)
_ARGUMENT = re.compile(r'(\\*+)("+)|(\s+)|\\++|[^\\"\s]+')
_POWERSHELL = re.compile(
    r"""(?P<gap>[^\S\n]+|`[ \t]*\n|(?<!\S)#[^\n]*)|(?P<end>[\n;|])|'(?P<single>(?:[^']|'')*+)'"""
    r"""|"(?P<double>(?:[^"`]|`.|"")*+)"|(?P<bare>(?:[^\s'"`;|]|`\S)++|`)|(?P<open>.)""",
    re.S,
)
_INSIDE = re.compile(r'`(.)|""|\$(?:env:)?([A-Za-z_]\w*)|\$\{(?:env:)?(\w+)\}', re.S | re.I)
_LETTERS = {"n": "\n", "r": "\r", "t": "\t"}


def read_cmd(text: str, script: Script) -> None:
    """cmd takes out the carets, and then the program splits the line by its own rules."""
    # Older browsers wrote carets inside quotes too.
    always_escapes = '^\\^"' in text
    line, first, is_quoted = 1, 1, False
    pieces: list[str] = []
    for piece in _CMD.finditer(text + "\n"):
        kind, character = piece.lastgroup, piece[0]
        line += character.count("\n")
        if kind == "name":
            pieces.append(script.value(piece["name"]))
        elif kind == "escaped" and is_quoted and not always_escapes:
            pieces.append(character)
            is_quoted = piece["escaped"] != '"'
        elif character == "\n" or (character in "&|" and not is_quoted and pieces[-1:] == [" "]):
            script.add(_command("".join(pieces), first, script))
            first, is_quoted, pieces = line, False, []
        else:
            pieces.append(piece[kind or 0])
            is_quoted ^= character == '"'


def _command(text: str, line: int, script: Script) -> Command:
    command = Command(line)
    words = _arguments(text, line, script)
    for word in words:
        if word == "<":
            command.stdin_file = next(words, "")
        elif word in (">", ">>", "2>"):
            next(words, "")
        elif word != "2>&1":
            command.words.append(word)
    return command


def _arguments(text: str, line: int, script: Script) -> Iterator[str]:
    if text.lstrip().lower().startswith(("rem ", "::", "@echo", "#")):
        return
    word: list[str] = []
    is_quoted = False
    for piece in _ARGUMENT.finditer(text):
        if piece[2]:
            halves, is_escaped = divmod(len(piece[1]), 2)
            word.append("\\" * halves + '"' * is_escaped)
            left = len(piece[2]) - is_escaped
            while left:  # Inside quotes, two stand for one.
                is_pair = is_quoted and left > 1
                word.append('"' * is_pair)
                is_quoted, left = is_quoted == is_pair, left - 1 - is_pair
        elif piece[3] and not is_quoted:
            yield from ["".join(word)] if word else []
            word = []
        else:
            word.append(piece[0])
    if is_quoted:
        raise script.unclosed(line, '"')
    yield from ["".join(word)] if word else []


def read_powershell(text: str, script: Script) -> None:
    def expanded(match: re.Match[str]) -> str:
        if name := match[2] or match[3]:
            return script.value(name)
        return _LETTERS.get(match[1], match[1]) if match[1] else '"'

    line, command, is_in_word = 1, Command(1), False
    for piece in _POWERSHELL.finditer(text + "\n"):
        kind = piece.lastgroup or ""
        if kind == "open":
            raise script.unclosed(line, piece[0])
        line += piece[0].count("\n")
        if kind == "end":
            script.add(command)
            command = Command(line)
        elif kind != "gap":
            own = piece[kind]
            own = own.replace("''", "'") if kind == "single" else _INSIDE.sub(expanded, own)
            command.words.append(command.words.pop() + own if is_in_word else own)
        is_in_word = kind not in ("gap", "end")
