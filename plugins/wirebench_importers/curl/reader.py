"""Reads each curl command of a text as one request."""

import re
from collections.abc import Callable
from pathlib import PureWindowsPath
from urllib.parse import quote

from wirebench_core.model.findings import Defect
from wirebench_importers import traffic
from wirebench_importers.curl import bash, windows
from wirebench_importers.curl.bodies import DATA, Bodies
from wirebench_importers.curl.options import NEEDLESS, options_of
from wirebench_importers.curl.words import Command, Script, with_placeholders
from wirebench_importers.saved import (
    Auth,
    Body,
    Request,
    Row,
    Settings,
    Suite,
    broken,
    loss,
    with_newlines,
)

_PROGRAM = re.compile(r"(?i)(?:.*[\\/])?curl(?:\.exe)?")
_START = re.compile(
    r"(?i)(?:\s*+(?:#|rem\b|::|@echo\b|```|set\b|export\b|\w+=).*+)*+\s*+"
    r"(?:[$>&] |sudo |time )?(?:(?:echo|cat) [^|]*+\|[\s\\]*+)?(?:\S*[\\/])?curl(?:\.exe)?\s"
)
_HEADERS = {"user-agent": "User-Agent", "referer": "Referer", "range": "Range"}
_ADVICE = {
    "proxy": " Set HTTPS_PROXY instead.",
    "cacert": " Set `tls.caFile` in api.yaml.",
    "cert": " Add a keystore.",
}


def is_command(text: str) -> bool:
    return bool(_START.match(with_newlines(text[:65536])))


def read_commands(text: str, name: str, read: Callable[[str], bytes | None]) -> Suite:
    """`read` gets a file that a command names, if it is beside this one."""
    text = re.sub(r"(?m)^```.*", "", with_newlines(text).replace("\0", ""))
    script = Script(name)
    _shell_of(text, name)(text, script)
    losses = [
        loss(f"The output of {command}. Set the property 'output{number}' to it.", name)
        for number, command in enumerate(script.substituted, 1)
    ]
    requests = [
        _Reader(command, f"{name}:{command.line}", read, losses).request()
        for command in script.commands
        if _PROGRAM.fullmatch(command.words[0])
    ]
    if not requests:
        raise broken(name, "It holds no curl command")
    return traffic.suite_of("curl", requests, losses)


def _shell_of(text: str, name: str) -> Callable[[str, Script], None]:
    """By how its lines go on, or else by its first quote or the name of its file."""
    ending = re.search(r"(?m)(?<=[ \t\"'])([\\^`])[ \t]*$", text)
    quote_ = re.search(r"""\s(\^"|\$?')""", text)
    sign = ending[1] if ending else "^" if quote_ and quote_[1] == '^"' else ""
    if sign == "^" or (not sign and re.search(r"(?i)\.(cmd|bat)\b", name)):
        return windows.read_cmd
    is_powershell = sign == "`" or (not sign and (".ps1" in name or "$env:" in text))
    return windows.read_powershell if is_powershell else bash.read


class _Reader:
    def __init__(
        self,
        command: Command,
        place: str,
        read: Callable[[str], bytes | None],
        losses: list[Defect],
    ) -> None:
        self._place = place
        self._losses = losses
        self._bodies = Bodies(command, read, self._lose)
        self._options = list(options_of(command.words[1:], place))
        self._urls = [value for name, value in self._options if name == "url"]
        if ("next", "") in self._options:
            del self._options[self._options.index(("next", "")) :]
        self._used = {"url", *NEEDLESS}

    def request(self) -> Request:
        if not self._urls:
            raise broken(self._place, "The command has no URL")
        for url in self._urls[1:]:
            self._lose(f"The further URL '{with_placeholders(url)}'. Give it a command of its own.")
        url, body, method = self._message()
        request = Request(
            name="",
            method=(self._last("request") or method).upper(),
            url=with_placeholders(url),
            headers=self._headers(),
            auth=self._auth(),
            body=body,
            settings=self._settings(body),
        )
        for name in dict.fromkeys(name for name, _ in self._options if name not in self._used):
            self._lose(f"The option --{name}.{_ADVICE.get(name, '')}")
        return request

    def _lose(self, message: str) -> None:
        self._losses.append(loss(message, self._place))

    def _all(self, *names: str) -> list[tuple[str, str]]:
        self._used.update(names)
        return [option for option in self._options if option[0] in names]

    def _last(self, name: str) -> str | None:
        return next((value for _, value in reversed(self._all(name))), None)

    def _message(self) -> tuple[str, Body | None, str]:
        """The URL, the body, and the method that they imply."""
        url, bodies = self._urls[0].strip().partition("#")[0], self._bodies
        data, query = self._all(*DATA), self._all("url-query")
        if self._all("get"):
            data, query = [], data + query
        if query:
            url += ("?" if "?" not in url else "&" * (url[-1] not in "?&")) + bodies.joined(query)
        if uploads := self._all("upload-file"):
            path, mark, rest = url.partition("?")
            has_no_name = path.endswith("/") or "/" not in path.rpartition("://")[2]
            if has_no_name and path[-1:] != "\0" and uploads[0][1] not in ("-", "."):
                url = f"{path.rstrip('/')}/{quote(PureWindowsPath(uploads[0][1]).name)}{mark}{rest}"
            if data:
                self._lose("The data beside an upload, which curl refuses too.")
            return url, bodies.upload(uploads[0][1]), "PUT"
        if fields := self._all("form", "form-string"):
            if data:
                raise broken(self._place, "It has both --form and --data, which curl refuses")
            parts = [bodies.part(*field) for field in fields]
            return url, Body(kind="multipart", parts=parts), "POST"
        if data:
            return url, bodies.data(data), "POST"
        return url, None, "HEAD" if self._all("head") else "GET"

    def _headers(self) -> list[Row]:
        rows = []
        for _, line in self._all("header"):
            name, colon, value = line.partition(":")
            if value.strip() or (not colon and name.endswith(";")):
                rows.append((name.removesuffix(";").strip(), value.strip()))
            elif not colon:
                self._lose("A --header that is not `Name: value`.")
        implied = {header: self._last(option) for option, header in _HEADERS.items()}
        implied["Range"] = implied["Range"] and f"bytes={implied['Range']}"
        implied["Referer"] = (implied["Referer"] or "").removesuffix(";auto")
        implied["Accept"] = "application/json" if self._all("json") else None
        cookies = [value for _, value in self._all("cookie")]
        implied["Cookie"] = "; ".join(cookie for cookie in cookies if "=" in cookie)
        if files := [cookie for cookie in cookies if cookie and "=" not in cookie]:
            self._lose(f"The cookies in '{files[0]}'.")
        taken = {name.lower() for name, _ in rows}
        rows += [(name, v) for name, v in implied.items() if v and name.lower() not in taken]
        return [Row(with_placeholders(name), with_placeholders(value)) for name, value in rows]

    def _auth(self) -> Auth | None:
        if token := self._last("oauth2-bearer"):
            return Auth("bearer", {"token": with_placeholders(token)})
        if (login := self._last("user")) is None:
            return None
        user, colon, password = (with_placeholders(text) for text in login.partition(":"))
        if provider := self._last("aws-sigv4"):
            region, service = [*with_placeholders(provider).split(":"), "", "", ""][2:4]
            keys = {"accessKey": user, "secretKey": password}
            return Auth("awsv4", {**keys, "region": region, "service": service})
        scheme = next((name for name, _ in self._all("digest", "ntlm", "negotiate")), "basic")
        return Auth(scheme, {"username": user, **({"password": password} if colon else {})})

    def _settings(self, body: Body | None) -> Settings:
        lines = [line.strip() for _, line in self._all("header")]
        omitted = [line[:-1] for line in lines if re.fullmatch(r"[\w-]+:", line)]
        if body and body.kind in ("raw", "file") and not body.content_type:
            omitted.append("Content-Type")
        seconds, most = self._number("max-time"), self._number("max-redirs")
        return Settings(
            timeout_ms=round(seconds * 1000) or None if seconds else None,
            follow_redirects=bool(self._all("location", "location-trusted")),
            max_redirects=None if most is None or most < 0 else int(most),
            trust_invalid=bool(self._all("insecure")) or None,
            omit_headers=tuple(omitted),
        )

    def _number(self, option: str) -> float | None:
        if (text := self._last(option)) and not re.fullmatch(r"-1|\d{0,6}\.?\d{1,9}", text):
            raise broken(self._place, f"The value of --{option} is no number")
        return float(text) if text else None
