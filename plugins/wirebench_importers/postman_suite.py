"""Turns what the Postman reader gives into a suite."""

from collections.abc import Iterable
from typing import Any

from wirebench_core.model.findings import Defect
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.tables import counted
from wirebench_importers import saved
from wirebench_importers.postman import model
from wirebench_importers.saved import Part, Row, Script, Suite, loss
from wirebench_importers.shapes import text

_TYPES = {
    "json": "application/json",
    "xml": "application/xml",
    "html": "text/html",
    "javascript": "application/javascript",
}
_WITHOUT_BODY = ("GET", "COPY", "HEAD", "PURGE", "UNLOCK")


def of_collection(collection: model.Collection) -> Suite:
    losses: list[Defect] = []
    root = _folder(collection, {}, losses)
    if examples := sum(len(item.examples) for _, item in collection.walk()):
        losses.append(loss(f"{counted(examples, 'saved response')}.", collection.name))
    return Suite(format="postman", root=root, losses=losses, script_api="postman")


def of_environment(environment: model.Environment, file: str) -> Suite:
    name, variables = environment.name or file, _variables(environment.variables)
    if environment.is_globals:
        return Suite(format="postman", root=saved.Folder(name=name, variables=variables))
    environments = [saved.Environment(name, variables)]
    return Suite(format="postman", root=saved.Folder(name=name), environments=environments)


def _folder(folder: model.Folder, settings: JsonObject, losses: list[Defect]) -> saved.Folder:
    settings = {**settings, **folder.settings}
    items = [
        _folder(child, settings, losses)
        if isinstance(child, model.Folder)
        else _request(child, {**settings, **child.settings})
        for child in folder.children
    ]
    for child in folder.children:
        if child.variables:
            losses.append(loss("Its variables, which Postman does not read either.", child.name))
    variables = _variables(folder.variables) if isinstance(folder, model.Collection) else []
    return saved.Folder(**_level(folder), items=items, variables=variables)


def _level(node: model.Node) -> dict[str, Any]:
    auth = None
    if node.auth and node.auth.type != "inherit":
        values = {key: text(value) for key, value in node.auth.parameters.items()}
        if node.auth.type in ("basic", "digest", "ntlm"):
            values.setdefault("password", "")
        auth = saved.Auth("none" if node.auth.type == "noauth" else node.auth.type, values)
    scripts = [Script("pre", code) for code in node.pre_request]
    scripts += [Script("tests", code) for code in node.tests]
    return {"name": node.name, "description": node.description, "auth": auth, "scripts": scripts}


def _request(item: model.Item, settings: JsonObject) -> saved.Request:
    request, url = item.request, item.request.url
    sent = (each for each in url.query if not each.disabled)
    query = "&".join(each.key + ("" if each.value is None else f"={each.value}") for each in sent)
    is_pruned = request.method in _WITHOUT_BODY and not settings.get("disableBodyPruning")
    omitted, most = settings.get("disabledSystemHeaders"), settings.get("maxRedirects")
    return saved.Request(
        **_level(item),
        method=request.method,
        url=url.base + f"?{query}" * bool(query),
        query=_rows(url.query),
        path_params=_rows(url.variables),
        headers=_rows(request.headers),
        body=_body(request.body) if request.body and not is_pruned else None,
        settings=saved.Settings(
            follow_redirects=False if settings.get("followRedirects") is False else None,
            max_redirects=most if type(most) is int else None,
            trust_invalid=settings.get("strictSSL") is False or None,
            omit_headers=tuple(filter(omitted.get, omitted)) if isinstance(omitted, dict) else (),
        ),
    )


def _body(body: model.Body) -> saved.Body | None:
    if body.disabled or not (body.text or body.fields):
        return None
    match body.mode:
        case "raw":
            return saved.Body(kind="raw", text=body.text, content_type=_TYPES.get(body.language))
        case "file":
            return saved.Body(kind="file", text=body.text)
        case "graphql":
            name, variables = body.operation_name, body.variables
            return saved.Body(
                kind="graphql", text=body.text, variables=variables, operation_name=name
            )
    parts = [
        Part(
            field.key,
            value,
            not field.disabled,
            is_file=field.files is not None,
            content_type=field.content_type or None,
            file_name=field.file_name,
        )
        for field in body.fields
        for value in ([field.value or ""] if field.files is None else field.files or [""])
    ]
    return saved.Body(kind="form" if body.mode == "urlencoded" else "multipart", parts=parts)


def _rows(pairs: Iterable[model.Pair]) -> list[Row]:
    return [Row(each.key, each.value or "", not each.disabled) for each in pairs]


def _variables(variables: Iterable[model.Variable]) -> list[saved.Variable]:
    return [
        saved.Variable(each.key, text(each.value), not each.disabled, secret=each.type == "secret")
        for each in variables
        if each.key
    ]
