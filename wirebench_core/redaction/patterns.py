"""Finds named values in text that is not a whole JSON or XML document.

A name is matched first, and its value only if the name hints at a credential. So one field can
stand inside another's value, and no stretch of text is read more than a few times.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import unquote_plus

from wirebench_core.redaction.policy import Field

Fields = Iterator[tuple[tuple[int, int], Field]]
"""The start and end of each value, and where it stands."""


class _Syntax(NamedTuple):
    needs: str
    """A text without this is not searched."""
    name: str
    value: str
    """Matches right after the name. The last group that takes part is the value."""
    is_list: bool = False


_NAME = r"([\w.-]{1,64}+)"
_QUOTED = r""""((?:[^"\\]|\\.)++)|'((?:[^'\\]|\\.|'')++)"""
_BLOCK = r"[|>][-+]?\r?\n(?P<indent> ++)(.++(?:[\r\n]++(?P=indent).++)*+)"
_REST_OF_LINE = rf""" *+(?:{_QUOTED}|{_BLOCK}|(?![{{\[|>]|""\s|''\s)([^\r\n]++))"""
_LINE = r"(?m)^[ \t-]{0,80}+"
_ALONE = r"(?!=|.*[&;, ][\w%\[\].-]++=)"
"""No other `name=` follows on the line, as one does in a form or a connection string."""

_PARAMETER = _Syntax(
    "=", r"(?<![\w%-])([\w%-]{1,64}+)\]?=", r"((?:[^&#\s\"'<>;\\]|(?<!=)'(?=\w)|\\(?![\"nr]))++)"
)
_SYNTAXES = (
    _PARAMETER,
    # "name": "value", and the same inside a string
    _Syntax(":", rf"""["']{_NAME}["']\s*+:""", rf"\s*+(?:{_QUOTED}|(-?\d[\d.]*+))"),
    _Syntax("\\", rf'\\"{_NAME}\\"\s*+:', r'\s*+\\"((?:[^"\\]|\\\\\\"|\\[^"])++)'),
    # <name>value</name>, name="value", and <input name="name" value="value">
    _Syntax(
        "<",
        rf"<(?:[\w.-]{{1,64}}+:)?(?!redacted>){_NAME}(?:\s[^<>]*+)?(?<!/)>",
        r"(?s)\s*+<!\[CDATA\[(.*?)(?:\]\]>|\Z)|([^<]++(?=</)|[^<\r\n]++)",
    ),
    _Syntax("=", rf"(?<![^\s:(,]){_NAME}=(?=[\"'])", _QUOTED),
    _Syntax(
        "<",
        rf"""<\w++(?=(?:[^<>]*?\stype=["']?(?=password)|[^<>]*?\s(?:name|key)=["']?){_NAME})""",
        rf"[^<>]*?\s(?:value|content)=(?:{_QUOTED})",
    ),
    # A part of a multipart body
    _Syntax('; name="', rf'; name="{_NAME}"', r"(?:[^\r\n]{0,256}+\r\n){1,4}?\r\n([^\r]++)"),
    # Lines of YAML, INI and .env files
    _Syntax("\n", rf"{_LINE}{_NAME}(?:: |[ \t]++=(?![=>])|= )", _REST_OF_LINE),
    _Syntax("\n", rf"{_LINE}(?:export )?{_NAME}={_ALONE}", _REST_OF_LINE),
    _Syntax("=", rf"\A{_NAME}={_ALONE}(?![\"'])", r"(\S++)\Z"),
    _Syntax("\n", rf"{_LINE}(?:export )?([A-Z\d_]{{1,64}}+)=(?=.*\n)", _REST_OF_LINE),
    _Syntax("value: ", rf"""{_LINE}(?:name|key): ["']?{_NAME}["']?\s++value: """, _REST_OF_LINE),
    _Syntax("- ", rf"{_LINE}{_NAME}:", rf"""["']?\s++- (?![\w.-]++:\s){_REST_OF_LINE}""", True),
    # {name: value}, name = "value" in source code, and --name value
    _Syntax("{", rf"[{{,] ?{_NAME}: ", rf"{_QUOTED}|([^\s,{{}}\[]++)(?= ?[,}}])"),
    _Syntax(" = ", rf"(?<![^\s$]){_NAME} = (?=[\"'][^\s,;)])", _QUOTED),
    _Syntax("] = ", rf"""\[["']{_NAME}["']\] = """, _QUOTED),
    _Syntax("=>", rf"""["':]{_NAME}["']? *+=> *+""", _QUOTED),
    _Syntax("define(", rf"""define\( ?["']{_NAME}["'], *+""", _QUOTED),
    _Syntax(" --", rf" --{_NAME} (?!-)", rf"{_QUOTED}|(?=\S*\d)(\S++)"),
    # curl -H "name: value"
    _Syntax(" -", rf""" (?:-H|--header) ?\\?["']{_NAME}: ?""", r"""([^"'\\\r\n]++)"""),
)

_NEEDED = re.compile("|".join({re.escape(syntax.needs): 0 for syntax in _SYNTAXES}))
"""A table needs a line break, as some of these do."""

_ONE_LINE = re.compile(r"[^\r\n]+")
_REREAD = 256
"""A value up to this long may hold further fields, as in `code=/back?token=...`."""

_TABLE_HEAD = r'\ufeff?[\w ."-]{1,64}+([,;\t])(?:[\w"][\w ."-]{0,64}+\1?){1,200}+\r?\n'


def may_hold_fields(text: str) -> bool:
    """A quick test that each text passes in which `fields_in` finds something."""
    return _NEEDED.search(text) is not None


def fields_in(text: str, is_wanted: Callable[[Field], bool]) -> Fields:
    """The values that look like fields of a document, a form, a table or a configuration."""
    for syntax in _SYNTAXES:
        if syntax.needs in text:
            yield from _fields(syntax, text, is_wanted)
    yield from _cells(text, is_wanted)


def parameters_in(url: str, is_wanted: Callable[[Field], bool]) -> Fields:
    return _fields(_PARAMETER, url, is_wanted)


def _fields(syntax: _Syntax, text: str, is_wanted: Callable[[Field], bool]) -> Fields:
    done = 0
    for name in re.finditer(syntax.name, text) if syntax.needs in text else ():
        in_query = name.start() > 0 and text[name.start() - 1] in "?&#;"
        field = Field(_last_part(name[1]), "", "query" if in_query else "body", syntax.is_list)
        if name.start() < done or not is_wanted(field):
            continue
        at = name.end()
        while value := re.compile(syntax.value).match(text, at):
            at = value.end()
            done = at if at - name.end() > _REREAD else done
            # A mask in a golden stands for one line at most.
            lines = _ONE_LINE.finditer(text, *value.span(value.lastindex or 0))
            yield from ((line.span(), field) for line in lines)
            if not syntax.is_list:
                break


def _cells(text: str, is_wanted: Callable[[Field], bool]) -> Fields:
    """In CSV, the first line names the values below it."""
    if not (head := re.match(_TABLE_HEAD, text)):
        return
    fields = [Field(name.strip('\ufeff "\r\n')) for name in head[0].split(head[1])]
    wanted = [(column, field) for column, field in enumerate(fields, 1) if is_wanted(field)]
    cell = rf'"?+((?<=")(?:[^"]|"")*+|[^{head[1]}\r\n]*+)"?+'
    rows = "(?m)^" + head[1].join([cell] * len(fields))
    for row in re.compile(rows).finditer(text, head.end()) if wanted else ():
        yield from ((row.span(column), field) for column, field in wanted)


def _last_part(name: str) -> str:
    """In `user[password]`, percent-encoded, the last part is the name."""
    return unquote_plus(name).rstrip("]").rpartition("[")[2] if "%" in name else name
