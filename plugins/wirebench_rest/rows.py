"""The parameters of a request, as the rows of its file."""

from urllib.parse import quote

from wirebench_core.errors import UsageError
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_rest.codecs import styles
from wirebench_rest.codecs.encoding import form_fields
from wirebench_rest.urls import (
    as_row,
    escape_but_reserved,
    escape_value,
    escape_within_segment,
    query_text,
)
from wirebench_rest.wire import (
    PATH_VARIABLE,
    Parameter,
    kind_of,
)

_COOKIE_SIGNS = "!#$&'()*+/:<=>?@[]^`{|}"
_DETOURS = {
    "header": (
        *("host", "x-http-method", "x-http-method-override", "x-method-override"),
        *("x-original-url", "x-rewrite-url"),
    ),
    "query": ("_method",),
}


class Rows:
    def __init__(self) -> None:
        self.path: list[JsonObject] = []
        self.query: list[JsonObject] = []
        """These two hold their text as it goes on the wire, percent-encoded."""
        self._headers: list[JsonObject] = []
        self._cookies: dict[bool, list[str]] = {}

    def add(self, parameter: Parameter, value: Json, *, enabled: bool) -> None:
        name = parameter.name
        match parameter.location:
            case "path":
                escape = escape_within_segment if parameter.allow_reserved else escape_value
                self.path.append(row_of(name, styles.single(name, value, parameter, escape)))
            case "query":
                escape = escape_but_reserved if parameter.allow_reserved else escape_value
                pairs = styles.pairs(name, value, parameter, escape)
                # An empty value gets its `=`, as some servers read a bare name as null.
                self.query += [
                    row_of(key if text else f"{key}=", text, enabled) for key, text in pairs
                ]
            case "querystring":
                self.query += [row_of(*pair, enabled) for pair in _whole_query(parameter, value)]
            case "cookie":
                pairs = styles.pairs(name, value, parameter, _escape_cookie)
                self._cookies.setdefault(enabled, []).extend(map("=".join, pairs))
            case "header" if value is not None:
                self.add_header(name, styles.single(name, value, parameter, str), enabled=enabled)

    def add_undeclared(self, location: str, name: str, value: Json) -> None:
        if location == "path":
            raise UsageError(
                "invalid-input", f"The path has no '{name}'. `request` takes any path."
            )
        if name.strip().lower() in _DETOURS.get(location, ()):
            raise UsageError(
                "invalid-input",
                f"'{name}' would send this to another host or method than the gates see. "
                "Name the method itself, or write a saved request.",
            )
        style = "simple" if location == "header" else "form"
        self.add(Parameter(name=name, location=location, style=style), value, enabled=True)

    def add_header(self, name: str, value: str, *, enabled: bool = True) -> None:
        self._headers.append(row_of(name, value, enabled))

    @property
    def headers(self) -> list[JsonObject]:
        cookies = [(enabled, pairs) for enabled, pairs in self._cookies.items() if pairs]
        return self._headers + [row_of("Cookie", "; ".join(pairs), on) for on, pairs in cookies]

    @property
    def header_values(self) -> dict[str, str]:
        return {row["name"]: row["value"] for row in self.headers}

    def target(self, url: str) -> str:
        """A URL with its path variables filled, and the query."""
        values = {row["name"]: row["value"] for row in self.path}
        url = PATH_VARIABLE.sub(lambda found: values.get(found[1], found[0]), url)
        query = query_text((row["name"], row["value"]) for row in self.query)
        return url + ("&" if "?" in url else "?") + query if query else url

    def fields(self) -> JsonObject:
        """The keys of the request's file. Rows stay encoded only if a style needs them to."""
        path = [{**row, "value": as_row(row["value"])} for row in self.path]
        query = [
            {**row, "name": as_row(row["name"]), "value": as_row(row["value"])}
            for row in self.query
        ]
        fields: JsonObject = {"pathParams": path, "query": query, "headers": self.headers}
        if any(None in row.values() for row in (*path, *query)):
            fields.update(pathParams=self.path, query=self.query, settings={"encodeUrl": False})
        return {key: rows for key, rows in fields.items() if rows}


def row_of(name: str, value: str, enabled: bool = True) -> JsonObject:
    return {"name": name, "value": value} | ({} if enabled else {"enabled": False})


def _escape_cookie(text: str) -> str:
    """Escape a cookie's value only if it must be, since a server may have set it as it is."""
    is_legal = quote(text, _COOKIE_SIGNS + "%", errors="replace") == text
    return text if is_legal else quote(text, _COOKIE_SIGNS, errors="replace")


def _whole_query(parameter: Parameter, value: Json) -> list[tuple[str, str]]:
    if kind_of(parameter.content_type or "") == "form" and isinstance(value, dict):
        return [(escape_value(name), escape_value(text)) for name, text in form_fields(value, {})]
    return [(styles.single("", value, parameter, escape_value), "")]
