"""Which parts of a request get a control of their own, and which files lie beside it."""

import re

from msgspec import structs

from wirebench_core.hookspecs import wirebench_forms
from wirebench_core.model.files import RequestFile, Row
from wirebench_core.model.request import Form, FormRows, Request
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.workbench import Workbench


def form_of(bench: Workbench, kind: str) -> Form:
    """The protocol's own, with what it leaves out read from the type of its files."""
    forms = bench.once(Form, lambda: bench.plugins.collect(wirebench_forms))
    form = next((each for each in forms if each.kind == kind), Form(kind=kind))
    if form.rows:
        return form
    rows = (
        FormRows(field.encode_name, field.name.replace("_", " ").capitalize())
        for field in structs.fields(bench.plugins.protocol(kind).request_file)
        if field.type == tuple[Row, ...]
    )
    return structs.replace(form, rows=tuple(rows))


def fields_of(form: Form, spec: RequestFile) -> JsonObject:
    """The keys that have a control, with their defaults."""
    keys = {"url", *(rows.key for rows in form.rows)}
    keys |= {key for key, offered in (("method", form.methods), ("body", form.bodies)) if offered}
    values = {field.encode_name: getattr(spec, field.name) for field in structs.fields(spec)}
    fields: JsonObject = jsontext.plain({key: values[key] for key in values if key in keys})
    return fields


def file_names(request: Request) -> list[str]:
    """The texts that it sends: its body first, then those that its keys and its rows name."""
    fields = jsontext.plain(structs.replace(request.spec, assertions=()))
    parts = [each for value in fields.values() if isinstance(value, list) for each in value]
    parts += [fields.get("body"), fields]
    named = (each.get(key) for each in parts if isinstance(each, dict) for key in _FILE_KEYS)
    names = filter(_is_file_name, (request.spec.body_file(request.slug), *named))
    return list(dict.fromkeys(map(str, names)))


_FILE_KEYS = ("file", "variables")


def _is_file_name(value: Json) -> bool:
    return isinstance(value, str) and not re.match(r"\s*([{$]|$)", value)
