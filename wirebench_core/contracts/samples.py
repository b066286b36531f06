"""The sample requests that `import` writes, and how to tell one that nobody has edited."""

import hashlib
import re
from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING

import msgspec

from wirebench_core.errors import WirebenchError
from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.files import RequestFile
from wirebench_core.model.request import Draft, Request
from wirebench_core.plugins import Plugins
from wirebench_core.project import writing
from wirebench_core.project.project import Project
from wirebench_core.toolbox import ids, jsontext
from wirebench_core.toolbox.jsontext import Json

if TYPE_CHECKING:
    from wirebench_core.contracts.catalog import Catalog

_NOT_AN_EDIT = (
    "id",
    "name",
    "order",
    "description",
    "kind",
    "tags",
    "repeatable",
    "orphaned",
    "sampleDigest",
)
_fields_of = cache(msgspec.structs.fields)


def sample_of(plugins: Plugins, contract: Contract, operation: Operation) -> Draft:
    from wirebench_core.schemas.sample import sample

    arguments = sample(operation.input, contract.definitions)
    return plugins.generate(contract, operation, arguments, "import")


def digest_of(draft: Draft, request_file: type[RequestFile], project: Project) -> str:
    """The `sampleDigest` of the request that a draft is saved as."""
    return _digest(_content_of(draft, request_file, project))


def digest_as_written(spec: RequestFile, draft: Draft) -> str:
    """The same for a draft that is saved with its placeholders. `spec` is its `fields`."""
    return _digest(_content(spec, draft.stem, draft.files.get))


def is_sample(request: Request, project: Project, catalog: "Catalog", plugins: Plugins) -> bool:
    spec = request.spec
    if spec.assertions or (request.operation_key is None and not spec.sample_digest):
        return False
    actual = _content(spec, request.slug, partial(project.sibling, request))
    if spec.sample_digest:
        return _digest(actual) == spec.sample_digest
    if (written_at := ids.time_of(spec.id)) is None:  # A person typed it.
        return False
    # Without the key, the sample is made again. That cannot be done if the contract is gone or has
    # been replaced, so the request then counts as a sample until it asserts something.
    try:
        target = catalog.of_request(request)
        if written_at < str(catalog.source(request.container).manifest.get("fetchedAt", "")):
            return True
        fresh = _content_of(
            sample_of(plugins, target.contract, target.operation), type(spec), project
        )
    except WirebenchError:
        return True
    # Another version may have sampled fewer fields. Only a new word shows a person's hand.
    return _words(actual) <= _words(fresh)


def settled_digest(request: Request, project: Project, catalog: "Catalog") -> str:
    """The `sampleDigest` for a write that has none, while its contract can still tell; or ''."""
    spec = request.spec
    if spec.sample_digest or spec.safe or spec.assertions or ids.time_of(spec.id) is None:
        return ""
    if not catalog.is_sample(request):
        return "edited"
    return _digest(_content(spec, request.slug, partial(project.sibling, request)))


def _content_of(draft: Draft, request_file: type[RequestFile], project: Project) -> str:
    spec = project.reader.convert(writing.literal(draft.fields), request_file)
    return _content(spec, draft.stem, writing.literal(dict(draft.files)).get)


def _content(spec: RequestFile, stem: str, sibling: Callable[[str], str | None]) -> str:
    """What a request sends, as a text that stays the same when its files are renamed."""
    left_out = {*_NOT_AN_EDIT, *spec.tied_to(spec.operation_key or "")}
    body_file = spec.body_file(stem)
    fields = {key: value for key, value in _set_fields(spec).items() if key not in left_out}
    fields = jsontext.map_scalars(fields, lambda value: "" if value == body_file else value)
    body = (body_file and sibling(body_file)) or ""
    return msgspec.json.encode(fields, order="sorted").decode() + body


def _digest(content: str) -> str:
    """White space is left out, since an editor or git may change it unasked."""
    return hashlib.sha256("".join(content.split()).encode()).hexdigest()[:16]


def _words(content: str) -> set[str]:
    return set(re.findall(r"[\w.$-]+", content.casefold()))


def _set_fields(value: object) -> Json:
    """A Struct's fields, less those at their default, so that a new key changes no digest."""
    if isinstance(value, tuple):
        return [_set_fields(item) for item in value]
    if not isinstance(value, msgspec.Struct):
        return value
    fields = ((field, getattr(value, field.name)) for field in _fields_of(type(value)))
    return {
        field.encode_name: _set_fields(held)
        for field, held in fields
        if held not in (field.default, {})
    }
