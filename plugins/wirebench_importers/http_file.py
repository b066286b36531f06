"""Reads a `.http` file, as the editors of JetBrains and of Microsoft write it."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import Any

from msgspec.structs import replace

from wirebench_core.errors import UsageError
from wirebench_core.model.findings import Defect
from wirebench_core.toolbox import files, jsontext, media, multipart
from wirebench_importers import saved
from wirebench_importers.saved import Auth, Body, Part, Request, Row, Script, Variable, broken, loss
from wirebench_importers.shapes import shaped, text

_METHODS = "GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|TRACE|QUERY|GRAPHQL"
_START = re.compile(rf"(?:\s*+(?:#|//|@).*+)*+\s*+(?:{_METHODS}) +(?:https?://|\{{\{{|/)")
_REQUEST = re.compile(r"(?:([A-Z]+) +)?((?:\w+://|\{\{|/|[\w.-]+[:./]).*?)(?: +HTTP/[\d.]+)?")
_SCRIPT = re.compile(r"(?ms)^([<>]) *(?:\{%(.*?)(%\}|\Z)|([^\n]*\.js) *$)")
_TAG = re.compile(r"(?:#+|//) *@([\w-]+)[ =]*(.*)")
_VARIABLE = re.compile(r"@([\w.-]+) *= *(.*)")
_ANSWER = re.compile(
    r"\{\{ *([\w-]+)\.response\.(?:body\.\$((?:\.\w+|\[\d+\])+)|headers\.([\w-]+)) *\}\}"
)
_UNITS = {"ms": 1, "s": 1000, "": 1000, "m": 60_000}


def is_http_file(content: str, name: str) -> bool:
    return name.lower().endswith((".http", ".rest")) or bool(
        _START.match(saved.with_newlines(content[:65536]))
    )


def read_requests(content: str, name: str, read: Callable[[str], bytes | None]) -> saved.Suite:
    """`read` gets a file beside this one, if it is there."""
    reader = _Reader(name, read)
    content = _ANSWER.sub(reader.captured, saved.with_newlines(content))
    pieces = re.split(r"(?m)^###+(.*)", content)
    line, requests = 1, list[Request]()
    for title, block in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        requests += reader.requests(title.strip(), block, line)
        line += block.count("\n")
    if not requests:
        raise broken(name, "It holds no request")
    environments = _environments(read)
    variables = [*environments.pop("$shared", ()), *reader.variables]
    return saved.Suite(
        format="http",
        root=saved.Folder(name=PurePosixPath(name).stem, items=requests, variables=variables),
        environments=[saved.Environment(*each) for each in environments.items()],
        losses=reader.losses,
        script_api="jetbrains",
    )


class _Reader:
    def __init__(self, name: str, read: Callable[[str], bytes | None]) -> None:
        self._name = name
        self._read = read
        self._place = name
        self._captures: dict[str, dict[str, str]] = {}
        self.variables: list[Variable] = []
        self.losses: list[Defect] = []

    def captured(self, match: re.Match[str]) -> str:
        """A reference to a response becomes a variable, which that request's script sets."""
        request, path, header = match.groups()
        name = "_".join(re.findall(r"\w+", f"{request} {path or header}"))
        value = (
            f"response.body{path}" if path else f"response.headers.valueOf({json.dumps(header)})"
        )
        self._captures.setdefault(request, {})[name] = f'client.global.set("{name}", {value});'
        return f"{{{{{name}}}}}"

    def requests(self, title: str, block: str, first: int) -> Iterator[Request]:
        """The block's request, if it has one."""
        self._place = f"{self._name}:{first}"
        scripts = [self._script(match) for match in _SCRIPT.finditer(block)]
        lines = _SCRIPT.sub(lambda match: "\n" * match[0].count("\n"), block).split("\n")
        tags: dict[str, str] = {}
        for at, line in enumerate(map(str.strip, lines)):
            if tag := _TAG.fullmatch(line):
                tags[tag[1]] = tag[2]
            elif variable := _VARIABLE.fullmatch(line):
                self.variables.append(Variable(variable[1], variable[2]))
            elif line and not line.startswith(("#", "//")):
                self._place = f"{self._name}:{first + at}"
                name = tags.pop("name", "")
                if code := "\n".join(self._captures.get(name, {}).values()):
                    scripts.append(Script("post", code))
                if request := self._request(lines[at:], first + at):
                    name = name or title or request.name
                    yield replace(
                        request, name=name, scripts=scripts, settings=self._settings(tags)
                    )
                return

    def _script(self, match: re.Match[str]) -> Script:
        code = match[2]
        if path := match[4]:
            if (content := self._read(path.strip())) is None:
                raise broken(self._place, f"The script '{path}' is not in this file's folder")
            code = files.decode(content, path)
        elif not match[3]:
            raise broken(self._place, "A script's {% is never closed")
        return Script("pre" if match[1] == "<" else "post", code)

    def _request(self, lines: list[str], first: int) -> Request | None:
        end = next((at for at, line in enumerate(lines) if not line.strip()), len(lines))
        start, headers = lines[0].strip(), list[Row]()
        if start.startswith(("WEBSOCKET ", "GRPC ", "curl ", "run ", "import ")):
            self.losses.append(loss(f"A block that starts with {start.split()[0]}.", self._place))
            return None
        for at, line in enumerate(map(str.strip, lines[1:end]), first + 1):
            if line.startswith(("#", "//")):
                continue
            if not headers and line.startswith(("?", "&", "/")):
                start += line
            elif header := re.fullmatch(r"([^\s:\"]+) *: *(.*)", line):
                headers.append(Row(header[1], header[2]))
            else:
                problem = "This is no header. A body needs an empty line before it"
                raise broken(f"{self._name}:{at}", problem)
        if not (found := _REQUEST.fullmatch(start)):
            raise broken(self._place, "This is no request line, such as GET https://example.com")
        method, url = found[1] or "GET", found[2]
        given = {row.name.lower(): row.value for row in headers}
        name = " ".join([method, *re.findall(r"[\w.-]+", url.partition("?")[0])[-2:]])
        dropped = {"x-request-type", "content-length"}
        if url.startswith("/") and "host" in given:
            url = ("https://" if given["host"].endswith(":443") else "") + given["host"] + url
            dropped.add("host")
        auth = _auth(given.get("authorization", ""))
        is_graphql = "graphql" in (method.lower(), given.get("x-request-type", "").lower())
        body = self._body(lines[end:], given.get("content-type", ""), is_graphql)
        dropped |= {"authorization"} if auth else set()
        dropped |= {"content-type"} if body and body.kind == "multipart" else set()
        headers = [row for row in headers if row.name.lower() not in dropped]
        method = "POST" if is_graphql else method
        return Request(name=name, method=method, url=url, headers=headers, auth=auth, body=body)

    def _body(self, lines: list[str], content_type: str, is_graphql: bool) -> Body | None:
        while lines and re.match(r"\s*$|#|//|<> |>>!? |@[\w.-]+ *=", lines[-1]):
            if variable := _VARIABLE.fullmatch(lines.pop().strip()):
                self.variables.append(Variable(variable[1], variable[2]))
        if not (content := "\n".join(lines).strip()):
            return None
        kind = media.media_type(content_type)
        if file := re.fullmatch(r"<@?\w* +([^\n<>]+)", content):
            held = self._read(file[1])
            if held is None or not re.search(rb"\{\{.+\}\}", held):
                return Body(kind="file", text=file[1])
            content = files.decode(held, file[1])
        if is_graphql:
            query, variables, *_ = [*re.split(r'\n\s*\n(?=\{\s*["}])', content), ""]
            return Body(kind="graphql", text=query, variables=variables)
        if kind.name == "multipart/form-data" and "boundary" in kind.parameters:
            return Body(kind="multipart", parts=self._parts(content, kind.parameters["boundary"]))
        if kind.name == media.FORM:
            content = re.sub(r" *([=&]) *", r"\1", "".join(map(str.strip, content.split("\n"))))
        return Body(kind="raw", text=content)

    def _parts(self, content: str, boundary: str) -> list[Part]:
        parts = []
        try:
            for head, value in multipart.split(content.encode(), boundary):
                name = str(head.get_param("name", "", "content-disposition"))
                file = re.fullmatch(r"< +(.+)", value.decode().strip())
                own: dict[str, Any] = {
                    "content_type": head["content-type"],
                    "file_name": head.get_filename(),
                }
                parts.append(
                    Part(name, file[1] if file else value.decode(), is_file=bool(file), **own)
                )
        except multipart.MultipartError as error:
            raise broken(self._place, f"Its multipart body cannot be read: {error}") from None
        return parts

    def _settings(self, tags: dict[str, str]) -> saved.Settings:
        timeout = re.fullmatch(r"(\d{1,6}) *(ms|s|m|)", tags.get("timeout", ""))
        known = {
            "no-redirect",
            "no-log",
            "note",
            "connection-timeout",
            "timeout" if timeout else "",
        }
        self.losses += [loss(f"The tag @{tag}.", self._place) for tag in tags if tag not in known]
        return saved.Settings(
            follow_redirects=False if "no-redirect" in tags else None,
            timeout_ms=int(timeout[1]) * _UNITS[timeout[2]] if timeout else None,
        )


def _auth(header: str) -> Auth | None:
    """These editors encode `Basic user password` themselves."""
    login = re.fullmatch(r"(?i)(basic|digest) +([^\s:]+)(?: +|:)(.+)", header)
    return login and Auth(login[1].lower(), {"username": login[2], "password": login[3]})


def _environments(read: Callable[[str], bytes | None]) -> dict[str, list[Variable]]:
    environments: dict[str, list[Variable]] = {}
    for file in ("http-client.env.json", "http-client.private.env.json"):
        if (content := read(file)) is None:
            continue
        try:
            document = jsontext.parse(files.decode(content, file))
        except UsageError as error:
            raise broken(file, error.message) from None
        for name, values in shaped(document, dict[str, dict[str, Any] | str], file).items():
            if isinstance(values, dict):
                environments.setdefault(name, []).extend(
                    Variable(key, text(value), secret="private" in file)
                    for key, value in values.items()
                    if not isinstance(value, dict)
                )
    return environments
