"""The path, query and header rows of a request, made from an operation's arguments."""

from urllib.parse import quote

from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_rest.codecs import styles
from wirebench_rest.codecs.encoding import form_fields
from wirebench_rest.urls import as_row, escape_but_reserved, escape_value
from wirebench_rest.wire import Parameter, kind_of

_COOKIE_SIGNS = "!#$&'()*+/:<=>?@[]^`{|}"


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
                self.path.append(_row(name, styles.single(name, value, parameter, escape_value)))
            case "query":
                escape = escape_but_reserved if parameter.allow_reserved else escape_value
                pairs = styles.pairs(name, value, parameter, escape)
                self.query += [_query_row(*pair, enabled) for pair in pairs]
            case "querystring":
                self.query += [_row(*pair, enabled) for pair in _whole_query(parameter, value)]
            case "cookie":
                pairs = styles.pairs(name, value, parameter, _escape_cookie)
                self._cookies.setdefault(enabled, []).extend(map("=".join, pairs))
            case "header" if value is not None:
                self.add_header(name, styles.single(name, value, parameter, str), enabled=enabled)

    def add_header(self, name: str, value: str, *, enabled: bool = True) -> None:
        self._headers.append(_row(name, value, enabled))

    @property
    def headers(self) -> list[JsonObject]:
        cookies = self._cookies.items()
        return self._headers + [_row("Cookie", "; ".join(each), on) for on, each in cookies if each]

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


def _row(name: str, value: str, enabled: bool = True) -> JsonObject:
    return {"name": name, "value": value} | ({} if enabled else {"enabled": False})


def _query_row(name: str, value: str, enabled: bool) -> JsonObject:
    """A row with no value sends its bare name, which some servers read as null, or not at all."""
    return _row(name if value else f"{name}=", value, enabled)


def _escape_cookie(text: str) -> str:
    """What a cookie can hold goes as it is, since a server may have set it so."""
    is_legal = quote(text, _COOKIE_SIGNS + "%", errors="replace") == text
    return text if is_legal else quote(text, _COOKIE_SIGNS, errors="replace")


def _whole_query(parameter: Parameter, value: Json) -> list[tuple[str, str]]:
    if kind_of(parameter.content_type or "") == "form" and isinstance(value, dict):
        return [(escape_value(name), escape_value(text)) for name, text in form_fields(value, {})]
    return [(styles.single("", value, parameter, escape_value), "")]
