"""Recognises a jq filter, and spells it as a JSONPath where there is one."""

import re

from wirebench_core.errors import UsageError

__all__ = ["refuse_jq"]

_START = re.compile(r"""\[?\s*\.[\w\["]|\.\s*\||map\s*\(|\{|(?:length|keys)$""")
_PATH = re.compile(r"""(?:\.\w+\??|\."[^"]*"|\.?\[(?:-?\d*(?::-?\d*)?|"[^"]*")\]\??)+|\.""")
_TEST = re.compile(r"select\s*\((.*)\)")
_OBJECT = re.compile(r"\{(.*)\}")
_MAP = re.compile(r"map\s*\((.*)\)")
_OUTSIDE_QUOTES = r'(?=(?:[^"]*"[^"]*")*[^"]*$)'
_LONGEST = 500


def refuse_jq(expression: str) -> None:
    """Raise `query-failed`, with what to write in its place, if the expression is jq's."""
    text = expression.strip()[:_LONGEST]
    if not _START.match(text) or text.startswith(".[@"):
        return
    path, fields = _translated(text[1:-1] if text[0] + text[-1] == "[]" else text)
    advice = f"As a JSONPath, it is {path}" if path else "Write a JSONPath, such as $[*].name"
    if fields:
        advice += f" with `fields` {', '.join(fields)}"
    raise UsageError("query-failed", f"'{text}' looks like jq. {advice}")


def _translated(text: str) -> tuple[str | None, list[str]]:
    path = "$"
    stages = [stage.strip() for stage in _MAP.sub(r".[] | \1", text).split("|")]
    for stage in stages:
        if _PATH.fullmatch(stage):
            path += _steps(stage)
        elif (test := _TEST.fullmatch(stage)) and path.endswith("[*]"):
            path = f"{path.removesuffix('[*]')}[?{_condition(test[1])}]"
        elif (members := _OBJECT.fullmatch(stage)) and stage is stages[-1]:
            return path, [each.rpartition(":")[2].strip(" .") for each in members[1].split(",")]
        else:
            return None, []
    return path, []


def _steps(path: str) -> str:
    path = re.sub(r'\.("[^"]*")', r"[\1]", path).replace(".[", "[").replace("[]", "[*]")
    return re.sub(rf"\?{_OUTSIDE_QUOTES}", "", path).removesuffix(".")


def _condition(test: str) -> str:
    for jq, own in ((r"(?<![\w\]])\.(?=[A-Za-z_])", "@."), (r"\band\b", "&&"), (r"\bor\b", "||")):
        test = re.sub(jq + _OUTSIDE_QUOTES, own, test)
    return test
