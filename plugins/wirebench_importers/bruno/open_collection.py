"""Bruno's YAML form, OpenCollection: a file for each item, or all of them in one."""

from typing import Any

from msgspec import field

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import yamltext
from wirebench_importers import saved
from wirebench_importers.bruno.entries import CONTENT_TYPES, Entry, number
from wirebench_importers.shapes import Shape, shaped, text

_PHASES: dict[str, saved.Phase] = {
    "before-request": "pre",
    "after-response": "post",
    "tests": "tests",
}


class _Row(Shape, frozen=True, kw_only=True):
    name: Any = ""
    value: Any = ""
    type: str = ""
    disabled: bool = False
    secret: bool = False
    description: Any = None
    content_type: str | None = None
    file_path: str = ""
    selected: bool = True

    def variable(self) -> saved.Variable:
        value, kind = self.value, self.type or "string"
        if isinstance(value, dict) and "data" in value:
            value, kind = value["data"], text(value.get("type", "string"))
        return saved.Variable(
            text(self.name),
            text(value),
            not self.disabled,
            _prose(self.description),
            type=kind if kind in ("number", "boolean", "object") else "string",
            secret=self.secret,
        )

    def parts(self) -> list[saved.Part]:
        return [
            saved.Part(
                text(self.name),
                text(each),
                not self.disabled,
                _prose(self.description),
                is_file=self.type == "file",
                content_type=self.content_type,
            )
            for each in (self.value if isinstance(self.value, list) else [self.value])
        ]


class _Script(Shape, frozen=True, kw_only=True):
    type: str
    code: str = ""


class _Assertion(Shape, frozen=True, kw_only=True):
    expression: str
    operator: str = "eq"
    value: Any = ""
    disabled: bool = False


class _Action(Shape, frozen=True, kw_only=True):
    selector: dict[str, Any] = {}
    variable: dict[str, Any] = {}
    disabled: bool = False


class _Body(Shape, frozen=True, kw_only=True):
    type: str = "none"
    data: str | list[_Row] = ""
    query: str | None = None
    variables: Any = ""


class _Variant(_Body, frozen=True, kw_only=True):
    selected: bool = False
    body: _Body | None = None


class _Section(Shape, frozen=True, kw_only=True):
    """The keys of `http`, `graphql`, `runtime`, and a folder's `request`."""

    method: str = "GET"
    url: str = ""
    params: list[_Row] = []
    headers: list[_Row] = []
    body: _Body | list[_Variant] | None = None
    auth: str | dict[str, Any] | None = None
    variables: list[_Row] = []
    scripts: list[_Script] = []
    assertions: list[_Assertion] = []
    actions: list[_Action] = []


class _Info(Shape, frozen=True, kw_only=True):
    name: Any = ""
    type: str = ""
    seq: Any = None
    tags: list[Any] = []


class _Environment(Shape, frozen=True, kw_only=True):
    name: Any = ""
    variables: list[_Row] = []

    def read(self, name: str) -> saved.Environment:
        return saved.Environment(text(self.name) or name, [v.variable() for v in self.variables])


class _Config(Shape, frozen=True, kw_only=True):
    environments: list[_Environment] = []


class _Item(Shape, frozen=True, kw_only=True):
    info: _Info = _Info()
    http: _Section | None = None
    graphql: _Section | None = None
    runtime: _Section = field(default_factory=_Section)
    request: _Section = field(default_factory=_Section)
    settings: dict[str, Any] = {}
    docs: Any = None
    examples: list[Any] = []
    items: list["_Item"] = []
    config: _Config = field(default_factory=_Config)


class YamlFile:
    def __init__(self, content: str, file: str) -> None:
        self._file = file
        try:
            self.document = yamltext.load(content) or {}
        except UsageError as error:
            raise saved.broken(file, error.message) from None

    def folder(self, name: str) -> Entry:
        return self._folder(shaped(self.document, _Item, self._file), name)

    def request(self, name: str) -> Entry:
        if not (isinstance(self.document, dict) and "info" in self.document):
            return Entry(None)  # Some other YAML file.
        return self._request(shaped(self.document, _Item, self._file), name)

    def environment(self, name: str) -> saved.Environment:
        return shaped(self.document, _Environment, self._file).read(name)

    def environments(self) -> list[saved.Environment]:
        """Those of a collection that is all in one file."""
        config = shaped(self.document, _Item, self._file).config
        return [each.read("Environment") for each in config.environments]

    def _folder(self, item: _Item, name: str) -> Entry:
        entries = [
            self._folder(each, "Folder")
            if each.info.type == "folder" or each.items
            else self._request(each, "Request")
            for each in item.items
        ]
        level = _level(item, item.request, item.request, name, "inherit")
        folder = saved.Folder(**level, items=[each.item for each in entries if each.item])
        return Entry(
            folder, number(item.info.seq), " ".join(filter(None, (e.lost for e in entries)))
        )

    def _request(self, item: _Item, name: str) -> Entry:
        if (call := item.http or item.graphql) is None:
            if item.info.type in ("", "http", "graphql"):
                raise saved.broken(self._file, "Expected the key 'http' or 'graphql'")
            return Entry(None, lost=f"'{item.info.name}', of the type '{item.info.type}'.")
        flags = {key: value for key, value in item.settings.items() if isinstance(value, bool)}
        request = saved.Request(
            **_level(item, call, item.runtime, name, "none"),
            method=call.method.upper(),
            url=call.url,
            query=[row.variable() for row in call.params if row.type != "path"],
            path_params=[row.variable() for row in call.params if row.type == "path"],
            body=self._body(call.body),
            asserts=[
                saved.Row(row.expression, f"{row.operator} {text(row.value)}", not row.disabled)
                for row in item.runtime.assertions
            ],
            tags=[text(tag) for tag in item.info.tags],
            settings=saved.Settings(
                timeout_ms=number(item.settings.get("timeout")) or None,
                follow_redirects=flags.get("followRedirects"),
                max_redirects=number(item.settings.get("maxRedirects")),
                encode_url=flags.get("encodeUrl"),
            ),
        )
        return Entry(request, number(item.info.seq), "Its saved examples." * bool(item.examples))

    def _body(self, body: _Body | list[_Variant] | None) -> saved.Body | None:
        if isinstance(body, list):
            body = next((each.body for each in sorted(body, key=lambda v: not v.selected)), None)
        if body is None:
            return None
        if body.query is not None:
            return saved.Body(kind="graphql", text=body.query, variables=text(body.variables))
        if body.type in CONTENT_TYPES and isinstance(body.data, str):
            return saved.Body(kind="raw", text=body.data, content_type=CONTENT_TYPES[body.type])
        rows = body.data if isinstance(body.data, list) else []
        parts = [part for row in rows for part in row.parts()]
        if body.type == "form-urlencoded":
            return saved.Body(kind="form", parts=parts)
        if body.type == "multipart-form":
            return saved.Body(kind="multipart", parts=parts)
        if body.type == "file":
            for row in rows:
                if row.selected:
                    return saved.Body(
                        kind="file", text=row.file_path, content_type=row.content_type
                    )
            return None
        if body.type != "none":
            raise saved.broken(self._file, f"The body's data does not fit its type, '{body.type}'")
        return None


def _level(item: _Item, call: _Section, runtime: _Section, name: str, auth: str) -> dict[str, Any]:
    return {
        "name": text(item.info.name) or name,
        "description": _prose(item.docs),
        "headers": [row.variable() for row in call.headers],
        "auth": _auth(call.auth or runtime.auth or auth),
        "scripts": [
            saved.Script(_PHASES.get(script.type, "post"), script.code)
            for script in runtime.scripts
            if script.code.strip()
        ],
        "variables": [row.variable() for row in runtime.variables],
        "captures": [
            saved.Row(
                text(action.variable.get("name")),
                text(action.selector.get("expression")),
                not action.disabled,
            )
            for action in runtime.actions
        ],
    }


def _auth(auth: str | dict[str, Any]) -> saved.Auth | None:
    keys = {"type": auth} if isinstance(auth, str) else auth
    # OAuth 2 keeps some of its keys in groups, such as `credentials`.
    groups = [*(value for value in keys.values() if isinstance(value, dict)), keys]
    values = {
        key: text(value)
        for group in groups
        for key, value in group.items()
        if not isinstance(value, dict)
    }
    kind = values.pop("type", "none")
    return None if kind == "inherit" else saved.Auth(kind, values)


def _prose(docs: Any) -> str | None:
    return text(docs.get("content") if isinstance(docs, dict) else docs).strip() or None
