"""Turns folders and requests into those of one API, and notes the steps of their sequence."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from wirebench_core.model.collection import (
    CollectedContainer,
    CollectedFolder,
    CollectedRequest,
    Item,
)
from wirebench_core.model.containers import Layout
from wirebench_core.model.request import Draft
from wirebench_core.toolbox.ids import new_id
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.media import TOKEN
from wirebench_importers.conversion import addresses
from wirebench_importers.conversion.auth import NONE, AuthConverter, Converted
from wirebench_importers.conversion.bodies import body_of
from wirebench_importers.conversion.context import Context, without_empty
from wirebench_importers.saved import Body, Folder, Level, Request, Suite
from wirebench_importers.scripts.attached import attach
from wirebench_importers.scripts.plain import Plain
from wirebench_importers.scripts.plan import Plan


class _Above(Struct, frozen=True):
    """What the folders of a request hand down."""

    path: str = ""
    auth: Converted | None = None
    local: Mapping[str, str] = {}
    plain: tuple[Plain, ...] = ()


class ItemConverter:
    def __init__(
        self,
        context: Context,
        suite: Suite,
        plan: Plan,
        auth: AuthConverter,
        values: Mapping[str, str],
    ) -> None:
        """`values` are those of the variables, as far as they are known."""
        self._context = context
        self._suite = suite
        self._plan = plan
        self._auth = auth
        self._values = values
        self._urls: list[tuple[JsonObject, tuple[str, str, str]]] = []
        self.steps: list[JsonObject] = []

    def container(self) -> CollectedContainer:
        root = self._suite.root
        # The collection's own variables are properties, which an environment may override.
        settings, files, above = self._level(root, _Above(), "api", is_root=True)
        items = self._items(root.items, above, Layout().depth)
        base = addresses.usual_base(parts for _, parts in self._urls)
        for fields, (own, path, query) in self._urls:
            is_under = own == base and (path or "://" in own)
            fields["url"] = ((path or "/") if is_under else own + path) + f"?{query}" * bool(query)
        return CollectedContainer(
            kind="rest",
            name=self._name(root),
            items=items,
            settings={**without_empty(baseUrl=base), **settings},
            files=files,
        )

    def _items(self, items: Sequence[Request | Folder], above: _Above, levels: int) -> list[Item]:
        converted: list[Item] = []
        for item in items:
            if isinstance(item, Request):
                converted.append(self._request(item, above))
                continue
            settings, files, below = self._level(item, above, "folder")
            name, held = self._name(item), self._items(item.items, below, levels - 1)
            if levels > 0 or settings.keys() - {"description"}:
                converted.append(
                    CollectedFolder(name=name, items=held, settings=settings, files=files)
                )
            else:  # It is too deep to be a folder, and hands nothing down.
                converted += [replace(each, name=f"{name} - {each.name}") for each in held]
        return converted

    def _level(
        self, level: Level, above: _Above, stem: str, *, is_root: bool = False
    ) -> tuple[JsonObject, dict[str, str], _Above]:
        """The keys and the files that any level has, and what it hands down."""
        context, planned = self._context, self._plan.of(level)
        context.vault.where = path = f"{above.path}/{self._name(level)}".removeprefix("/")
        own = {} if is_root else {row.name: row.value for row in level.variables if row.enabled}
        context.variables.local = local = {**above.local, **own}
        if read := sorted(own.keys() & self._plan.mentioned):
            context.lose(f"Scripts no longer see its variables: {', '.join(read)}.")
        auth = self._auth.convert(level.auth) if level.auth else None
        scripts, files = attach(context, self._suite, planned.attached, stem)
        is_needless = auth and auth.auth == NONE and (not above.auth or above.auth.auth == NONE)
        fields = without_empty(
            description=level.description and context.vault.masked(level.description),
            headers=context.rows(level.headers),
            auth=auth.auth if auth and not is_needless else None,
            scripts=scripts,
        )
        return (
            fields,
            files,
            _Above(path, auth or above.auth, local, (*above.plain, *planned.plain)),
        )

    def _request(self, request: Request, above: _Above) -> CollectedRequest:
        context = self._context
        level, files, own = self._level(request, above, "request")
        if off := [row.name for row in (*request.asserts, *request.captures) if not row.enabled]:
            context.lose(f"The asserts and captures that are off: {', '.join(off)}.")
        if not TOKEN.fullmatch(method := request.method):
            context.lose(f"The method '{method}'. It is now GET.")
            method = "GET"
        fields: JsonObject = {"method": method, "url": "", **self._address(request), **level}
        self._urls.append((fields, fields.pop("parts")))
        if own.auth and (header := own.auth.header):
            taken = {row.name.lower() for row in request.headers if row.enabled}
            if header.name.lower() not in taken:
                fields.setdefault("headers", []).append(context.row(header))
        if own.auth and own.auth.query:
            fields.setdefault("query", []).append(context.row(own.auth.query))
        typed = (r.value for r in request.headers if r.enabled and r.name.lower() == "content-type")
        body = Draft(fields={})
        if request.body:
            body = body_of(context, request.body, next(typed, None))
        fields |= body.fields
        fields |= without_empty(
            settings=self._settings(request),
            tags=list(request.tags),
            assertions=[self._assertion(check) for each in own.plain for check in each.assertions],
        )
        own_id = new_id()
        self._add_step(own_id, own, above)
        return CollectedRequest(
            id=own_id,
            name=self._name(request),
            draft=replace(body, fields=fields, files={**body.files, **files}),
            is_sample=self._suite.is_traffic,
        )

    def _address(self, request: Request) -> JsonObject:
        context = self._context
        base, path, query = addresses.split(context.variables.fill(request.url), self._values)
        base, path, _ = addresses.split(context.clean(base + path, place="url"), {})
        parameters = [row for row in request.path_params if row.value]
        rows = addresses.query_rows(query)
        inline = "" if rows is not None else context.clean(f"?{query}", place="url")[1:]
        sent = [context.row(row, is_of_url=True) for row in rows or ()]
        return without_empty(
            parts=(base, addresses.with_parameters(path, parameters), inline),
            pathParams=context.rows(parameters),
            query=sent + context.rows(row for row in request.query if not row.enabled),
        )

    def _settings(self, request: Request) -> JsonObject:
        settings = request.settings
        return without_empty(
            timeoutMs=settings.timeout_ms,
            followRedirects=settings.follow_redirects,
            maxRedirects=settings.max_redirects,
            sendCookies=None if self._suite.is_traffic else True,
            trustInvalid=settings.trust_invalid,
            omitHeaders=list(settings.omit_headers),
            # The other tools put a value in as it is, so one may hold a path or a piece of JSON.
            escapeProperties=False if self._has_inner_variables(request) else None,
        )

    def _has_inner_variables(self, request: Request) -> bool:
        mark = "${" if self._suite.is_traffic else "{{"
        body = request.body or Body(kind="raw")
        texts = [request.url.strip()[1:], body.text, body.variables]
        return any(mark in text.replace("${secret:", "") for text in texts)

    def _assertion(self, check: JsonObject) -> JsonObject:
        context = self._context
        under = check.get("header") or check.get("expression", "").rpartition(".")[2]

        def convert(key: str, value: Json) -> Json:
            if key in ("equals", "contains", "oneOf"):
                return _map_named(value, under, context.text)
            if key == "name":
                return context.vault.masked(value).replace("${", "$${")
            return context.text(value) if key != "expression" and isinstance(value, str) else value

        return {key: convert(key, value) for key, value in check.items()}

    def _add_step(self, request_id: str, own: _Above, above: _Above) -> None:
        transfers = {
            # What a folder captures from every response, not every response has.
            transfer["name"]: transfer | ({"optional": True} if at < len(above.plain) else {})
            for at, each in enumerate(own.plain)
            for transfer in each.transfers
        }
        name = own.path.partition("/")[2]
        step = without_empty(name=name, request=request_id, transfers=list(transfers.values()))
        self.steps.append(step)
        self._context.variables.captured.update(transfers)

    def _name(self, level: Level) -> str:
        return " ".join(self._context.vault.masked(level.name).split())[:200] or "Unnamed"


def _map_named(value: Json, name: str, convert: Callable[[str, str], str]) -> Json:
    """Convert each text, with the name that it stands under."""
    if isinstance(value, dict):
        return {key: _map_named(each, key, convert) for key, each in value.items()}
    if isinstance(value, list):
        return [_map_named(each, name, convert) for each in value]
    return convert(value, name) if isinstance(value, str) else value
