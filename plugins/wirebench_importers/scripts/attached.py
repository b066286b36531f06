"""Saves a script beside its request or folder. A credential in it becomes `secrets.get(...)`."""

import re
from collections.abc import Iterator, Sequence

from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_importers.conversion.context import Context, without_empty
from wirebench_importers.conversion.credentials import REFERENCE, Vault, secret_name
from wirebench_importers.saved import Script, Suite
from wirebench_importers.scripts.syntax import tokens

_READ = re.compile(
    r"""\.get\w*\(\s*["'`]([^"'`\n]+)|\{\{([^{}\n]+)\}\}|\b(?:environment|globals)\.(\w++)(?!\()"""
)
_LINKS = (":", "=", ",")
_REACH = 40
"""How many tokens before a string may say what it is."""
_PAIR = "user:password"
_HEADER = re.compile(r"([\w-]+): (.+)")


def attach(
    context: Context, suite: Suite, scripts: Sequence[Script], stem: str
) -> tuple[JsonObject, dict[str, str]]:
    """The `scripts` key, and its files."""
    fields: JsonObject = {}
    files: dict[str, str] = {}
    secrets: list[str] = []
    for phase in ("pre", "post"):
        codes = [each.code for each in scripts if (each.phase == "pre") == (phase == "pre")]
        codes = [_without_credentials(code, context.vault, secrets) for code in codes]
        if codes:
            # Each keeps a scope of its own, as it had.
            code = codes[0] if len(codes) == 1 else "\n".join(f"{{\n{c}\n}}" for c in codes)
            fields[phase] = file = f"{stem}.{phase}.js"
            files[file] = code.rstrip() + "\n"
    if not files:
        return {}, {}
    context.scripted += 1
    secrets += _read_as_variables("\n".join(each.code for each in scripts), context)
    is_inner_first = suite.inner_first and stem != "request" and "post" in fields
    fields |= without_empty(
        api=suite.script_api,
        secrets=sorted(set(secrets)),
        postResponseOrder="inner-first" if is_inner_first else None,
    )
    return fields, files


def _read_as_variables(code: str, context: Context) -> Iterator[str]:
    """The secrets that stand for variables which a script reads, also in a later import."""
    for name in {name for names in _READ.findall(code) for name in names if name}:
        if secret_name(name) in context.credentials or context.vault.is_secret_name(name):
            yield context.vault.name_of(name)


def _without_credentials(code: str, vault: Vault, secrets: list[str]) -> str:
    pieces, done = list[str](), 0
    found = list(tokens(code))
    words = [token.text.strip("\"'`") for token in found]
    for at, token in enumerate(found):
        text = token.text
        if token.kind == "comment":
            text = _comment(text, vault)
        elif token.kind == "string":
            before = words[max(at - _REACH, 0) : at]
            name = _name_around(before, words[at + 1 : at + 5]) or _name_before(before)
            text = _string(text, name, vault, secrets)
        pieces += (code[done : token.start], text)
        done = token.start + len(token.text)
    return "".join(pieces) + code[done:]


def _name_around(before: list[str], after: list[str]) -> str:
    """For a string that is named from further off, or by the call that takes it."""
    line = " ".join(before)
    if line.endswith("value :") and after[:3] == [",", "key", ":"]:
        return after[-1]
    if line.endswith("btoa ("):
        return _PAIR
    if line.endswith(",") and re.fullmatch(
        r"(?i)hmac\w+|encrypt|decrypt|createHmac", _call(before)
    ):
        return "secret"
    named = re.search(r"([\w-]+)[ )\]]*(?:\| ?\||\? ?\?|[=!] ?=(?: ?=)?)$", line)
    named = named or re.search(r"([\w-]+)[ )\]]*\. to \. (?:be \. )?eq\w* \($", line)
    return named[1] if named else ""


def _call(before: list[str]) -> str:
    """The function whose arguments are still open."""
    depth = 0
    for at in range(len(before) - 1, 0, -1):
        depth += (before[at] in (")", "]", "}")) - (before[at] in ("(", "[", "{"))
        if depth < 0:
            return before[at - 1] if before[at] == "(" else ""
    return ""


def _name_before(before: list[str]) -> str:
    """As in `password: x`, `token = x`, `set("token", x)` and `{key: "X-Key", value: x}`."""
    texts = ["", "", "", "", "", "", *before]
    if texts[-1] not in _LINKS:
        return ""
    if texts[-1] == ",":
        return texts[-2] if texts[-3] == "(" and re.match("set|add|upsert", texts[-4]) else ""
    if texts[-2] == "]":
        return texts[-3]
    return texts[-4] if texts[-3:-1] == [",", "value"] and texts[-5] == ":" else texts[-2]


def _string(literal: str, name: str, vault: Vault, secrets: list[str]) -> str:
    quote, text = literal[0], literal[1:-1]
    if not text or (len(text) < 8 and not name):
        return literal
    # A script's `{{variable}}` stands for a credential, as a placeholder does.
    held = re.sub(r"\{\{([^{}]*)\}\}", "${\0\\1}", text)
    cleaned = re.sub(r"\$\{\0([^{}]*)\}", r"{{\1}}", _cleaned(held, name, vault))
    pieces = REFERENCE.split(cleaned)
    if cleaned == text or len(pieces) == 1:
        return literal
    secrets += pieces[1::2]
    if quote == "`":
        return quote + REFERENCE.sub(r'${secrets.get("\1")}', cleaned) + quote
    terms = [
        f'secrets.get("{piece}")' if at % 2 else quote + piece + quote
        for at, piece in enumerate(pieces)
        if piece
    ]
    return terms[0] if len(terms) == 1 else f"({' + '.join(terms)})"


def _cleaned(text: str, name: str, vault: Vault) -> str:
    if name == _PAIR:
        user, colon, password = text.partition(":")
        return vault.clean(user) + colon + vault.clean(password, "password")
    if not name and (header := _HEADER.fullmatch(text)) and "-" in header[1]:
        return f"{header[1]}: {vault.clean(header[2], header[1], 'row')}"
    return vault.clean(text, name)


def _comment(text: str, vault: Vault) -> str:
    """Code that is commented out holds credentials as often as any."""
    start, inner = text[:2], text[2:].replace("//", "/\0/").replace("/*", "/\0*")
    inner = _without_credentials(inner, vault.scratch(), []).replace("\0", "")
    return start + vault.masked(inner)
