"""Fills `${...}` in a request's text, escaping each value for the place where it lands."""

import re
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple
from urllib.parse import quote

from wirebench_core import limits
from wirebench_core.errors import RefusedError, UsageError, near_names
from wirebench_core.model.send import Place
from wirebench_core.redaction.names import Names
from wirebench_core.redaction.policy import Field, Policy
from wirebench_core.redaction.redactor import SECRET_PREFIX, TOKEN_VARIABLE
from wirebench_core.sending import generated
from wirebench_core.sending.secret_sources import SecretSources
from wirebench_core.sending.secrets import (
    Concealer,
    is_set,
    read_secret,
    read_variable,
    variable_of,
)
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.templates import split

SECRET = re.compile(r"secret:([A-Za-z_][A-Za-z0-9_]*)")
_ADVICE = {
    "#Sequence#": "Send the request with 'run --sequence', after a step that transfers the value",
    "#Data#": "Pass 'run --data' a file that has this column",
    "#System#": "Set the variable in this process's environment",
    "#Project#": "Add it to `properties` in wirebench.yaml",
    "#Workspace#": "Add it to `properties` in a workspace.yaml that lists this project",
    "$": "Name a generated value, such as ${$guid} or ${$email}",
}
DEPTH = 8

_DYNAMIC = "#Dynamic#"
"""`${#Dynamic#guid}` is `${$guid}`."""
_SCOPED = re.compile(r"#(Env|Project|Workspace|System|Data|Sequence|Login)#(.+)")
_AUTHORITY = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://[^/?#]*|//[^/?#]*")
_ESCAPE = re.compile(r"\\.")
_XML = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;", "\r": "&#13;"}
)


class Scopes(NamedTuple):
    environment: Mapping[str, str]
    project: Mapping[str, str]
    workspace: Mapping[str, str]
    data: Mapping[str, str]
    sequence: Mapping[str, str]
    allow_env: tuple[str, ...]
    generate: generated.Generator
    """The plugins' own `${$name}`."""
    secret_sources: SecretSources
    environment_name: str | None = None
    login: Callable[[str], str] = "${{#Login#{}}}".format
    """Gets what the login took. Outside a send, the placeholder stays for the send to fill."""
    stand_in: Callable[[str], str] | None = None
    """Gets the variable of a secret, and returns what takes its place. The secret is not read."""

    def look_up(self, name: str) -> tuple[str, Literal["property", "text", "response"]] | None:
        """A value and what it is. Only a property may hold further placeholders."""
        scoped = _SCOPED.fullmatch(name)
        scope, key = scoped.groups() if scoped else (None, name)
        if scope in (None, "Env") and key in self.environment:
            return self.environment[key], "property"
        if scope in (None, "Project") and key in self.project:
            return self.project[key], "property"
        if scope in (None, "Workspace") and key in self.workspace:
            return self.workspace[key], "property"
        if scope in (None, "Data") and key in self.data:
            return self.data[key], "text"
        if scope in (None, "Sequence") and key in self.sequence:
            return self.sequence[key], "response"
        if scope == "Login":
            return self.login(key), "response"
        if scope == "System" and (value := read_variable(key, self.allow_env)) is not None:
            return value, "text"
        return None


class _Piece(NamedTuple):
    text: str
    from_response: bool = False


def _is_credential(variable: str, value: str) -> bool:
    return Policy(Names()).is_credential(value, Field(variable))


class Expander:
    """One send's placeholders. Each name gets its value once."""

    def __init__(self, scopes: Scopes, concealer: Concealer, *, escape: bool) -> None:
        self._scopes = scopes
        self._concealer = concealer
        self._escape = escape
        self._known: dict[str, list[_Piece]] = {}

    def expand(self, text: str, place: Place, *, is_address: bool = False) -> str:
        """`is_address` marks a base URL, which no response may start."""
        if "${" not in text:
            return text
        if place == "url":
            return self._url(text, is_address)
        output: list[str] = []
        misfits: dict[tuple[int, int], str] = {}
        in_cdata = in_string = False
        for literal, name in split(text):
            output.append(literal)
            opened, closed = literal.rfind("<![CDATA["), literal.rfind("]]>")
            in_cdata = place == "xml" and (opened > closed or (in_cdata and closed < 0))
            in_string ^= _ESCAPE.sub("", literal).count('"') % 2 == 1
            pieces = [] if name is None else self._pieces(name, ())
            is_bare = place == "json" and not in_string
            stands_alone = is_bare and _is_json_value(pieces)
            if is_bare and name and not stands_alone:
                value = "".join(piece.text for piece in pieces).strip()
                if not value or (self._escape and not _is_json_value([_Piece(value)])):
                    misfits[len(output), len(output) + len(pieces)] = name
            for piece in pieces:
                if stands_alone or not (self._escape or piece.from_response):
                    output.append(piece.text)
                elif in_cdata:
                    output.append(piece.text.replace("]", "]]]><![CDATA["))
                else:
                    output.append(escaped(piece.text, place))
        _require_within_limit(sum(map(len, output)))
        _refuse_misfits(output, misfits)
        return "".join(output)

    def _url(self, text: str, is_address: bool) -> str:
        url = ""
        response_offsets = []
        gaps: dict[tuple[int, int], str] = {}
        for literal, name in split(text):
            url += literal
            start = len(url)
            starts_url = not url or bool(_AUTHORITY.fullmatch(url))
            for piece in self._pieces(name, ()) if name is not None else ():
                if piece.from_response:
                    response_offsets.append(len(url))
                    url += _response_in_url(piece.text, url, is_address)
                elif starts_url or not self._escape:
                    url += piece.text
                else:
                    url += _url_part(piece.text, url)
            if name and url[start:] in ("", "null" if start in response_offsets else ""):
                gaps[start, len(url)] = name
            _require_within_limit(len(url))
        _refuse_empty_segments(url, gaps)
        authority = _AUTHORITY.match(url)
        if authority and any(offset < authority.end() for offset in response_offsets):
            raise _response_chose_host()
        return url

    def _pieces(self, name: str, holders: tuple[str, ...]) -> list[_Piece]:
        if name not in self._known:
            self._known[name] = self._resolve(name, holders)
        return self._known[name]

    def _resolve(self, name: str, holders: tuple[str, ...]) -> list[_Piece]:
        if secret := SECRET.fullmatch(name):
            if self._scopes.stand_in:
                return [_Piece(self._scopes.stand_in(variable_of(secret[1])))]
            variables, environment = [variable_of(secret[1])], self._scopes.environment_name
            if self._scopes.secret_sources.has(secret[1]) and not is_set(variables, environment):
                fetched = self._scopes.secret_sources.read(secret[1])
                self._concealer.conceal(fetched, permanent=True)
                return [_Piece(fetched)]
            return [_Piece(read_secret(variables, f"${{{name}}}", self._concealer, environment))]
        if name.startswith(_DYNAMIC):
            return self._pieces("$" + name.removeprefix(_DYNAMIC).removeprefix("$"), holders)
        if (
            name.startswith("$")
            and (made := generated.generate(name, self._scopes.generate)) is not None
        ):
            return [_Piece(made)]
        found = self._scopes.look_up(name)
        if found is None:
            raise self._unresolved(name)
        value, sort = found
        if name.startswith((f"#System#{SECRET_PREFIX}", f"#System#{TOKEN_VARIABLE}")):
            self._concealer.conceal(value, permanent=True)
        elif name.startswith("#System#") and _is_credential(name.removeprefix("#System#"), value):
            self._concealer.conceal(value)
        if sort != "property" or "${" not in value:
            return [_Piece(value, sort == "response")]
        if name in holders or len(holders) >= DEPTH:
            raise RefusedError(
                "placeholder-loop",
                f"The properties {' > '.join((*holders, name))} refer to each other, or nest more "
                f"than {DEPTH} deep. Give one of them a plain value.",
            )
        pieces = []
        size = 0
        for literal, inner in split(value):
            added = self._pieces(inner, (*holders, name)) if inner is not None else []
            pieces += [_Piece(literal), *added]
            size += len(literal) + sum(len(piece.text) + 64 for piece in added)
            _require_within_limit(size)
        return pieces

    def _unresolved(self, name: str) -> RefusedError:
        scopes = self._scopes
        known = [*scopes.environment, *scopes.project, *scopes.workspace, *scopes.data]
        known += generated.NAMES
        hint = near_names(name, [*known, *(f"#Sequence#{key}" for key in scopes.sequence)])
        advice = next(
            (advice for prefix, advice in _ADVICE.items() if name.startswith(prefix)),
            "Set it with 'wirebench env set'",
        )
        return RefusedError(
            "placeholder-unresolved",
            f"${{{name}}} has no value.{hint} {advice}, or write $${{ for a literal ${{.",
        )


def _refuse_misfits(output: list[str], misfits: dict[tuple[int, int], str]) -> None:
    """Refuse what is no JSON value where one belongs. `misfits` has names, by their span."""
    for (start, end), name in misfits.items():
        before = next(filter(None, (output[at].strip() for at in reversed(range(start)))), "")
        after = next(filter(None, (output[at].strip() for at in range(end, len(output)))), "")
        if before[-1:] not in ":[," or after[:1] not in ",]})":
            continue
        if not "".join(output[start:end]).strip():
            raise RefusedError(
                "placeholder-empty",
                f"${{{name}}} is empty and stands outside quotes, so the JSON would lack a value. "
                "Give it one, such as null, or put the placeholder in quotes.",
            )
        if before:
            raise RefusedError(
                "placeholder-not-json",
                f"${{{name}}} stands outside quotes, and is not one JSON value. "
                "Write it as JSON, such as 1.5 or [1, 5], or put the placeholder in quotes.",
            )


def _is_json_value(pieces: list[_Piece]) -> bool:
    """One whole value, such as a list, fills its own place in a document and can reach no other."""
    try:
        (text,) = (piece.text for piece in pieces if piece.text)
        jsontext.parse(text)
    except (ValueError, UsageError):
        return False
    return True


def escaped(value: str, place: Place) -> str:
    if place == "json":
        return jsontext.escape_string(value)
    if place == "xml":
        return value.translate(_XML)
    return quote(value, safe="") if place == "url-part" else value


def _refuse_empty_segments(url: str, gaps: dict[tuple[int, int], str]) -> None:
    """With no id, `/books/${id}` would mean all the books. `gaps` has names, by their span."""
    for (start, end), name in gaps.items():
        if url.endswith("/", 0, start) and "?" not in url[:start] and url[end : end + 1] in "/?#":
            raise RefusedError(
                "placeholder-empty",
                f"${{{name}}} is {url[start:end] or 'empty'}, so the URL would name another "
                "resource. Give it a value.",
            )


def _url_part(value: str, before: str) -> str:
    if value in (".", "..") and before.endswith("/") and "?" not in before:
        raise RefusedError(
            "invalid-input", f"'{value}' in a URL's path would select another resource."
        )
    return quote(value, safe="")


def _response_in_url(value: str, before: str, is_address: bool) -> str:
    """A response may give a whole path, as a Location header does, but never where it leads."""
    if before and not _AUTHORITY.fullmatch(before):
        return _url_part(value, before)
    if (is_address and not before) or _AUTHORITY.match(value.replace("\\", "/").strip()):
        raise _response_chose_host()
    if value.startswith("/"):
        return quote(value, safe="/?&=%:@,;+")
    return _url_part(value, before + "/")


def _response_chose_host() -> RefusedError:
    return RefusedError(
        "origin-from-response",
        "A value from a response may not choose a scheme, host or port. "
        "Transfer only the path, or a whole URL at the API's own address.",
    )


def _require_within_limit(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise RefusedError(
            "too-large",
            f"The placeholders expand to over {limits.FILE_BYTES // limits.MIB} MiB. "
            "Check the properties that they name.",
        )
