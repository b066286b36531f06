"""Edits to an OpenAPI document, judged by the REST codecs and the mock's reading of a request."""

from copy import deepcopy
from functools import cached_property

from msgspec import UNSET

from tests.plugins.contract_diff.mutations import METHODS, reversed_keys
from tests.plugins.contract_diff.wire_property.messages import values
from tests.plugins.contract_diff.wire_property.trials import adds, harmless
from wirebench_core.errors import WirebenchError
from wirebench_core.model.exchange import Message
from wirebench_core.model.mocking import Call
from wirebench_core.toolbox import jsontext, yamltext
from wirebench_rest.codecs.encoding import as_bytes, encode
from wirebench_rest.codecs.shapes import Shape
from wirebench_rest.mocking.requests import RequestChecker
from wirebench_rest.mocking.service import RestService
from wirebench_rest.validation import check_body
from wirebench_rest.wire import wire_of

CONTRACTS = (
    *("swagger-petstore-3", "petstore-expanded", "museum", "train-travel", "tictactoe", "uspto"),
    *("parameters-style-3-0", "form-data", "link-example", "paypal-catalog"),
)
OPERATIONS = 8
SCALARS = ("string", "integer", "number", "boolean")


def _nodes(value, skipped=("example", "examples", "headers", "callbacks")):
    if isinstance(value, dict):
        yield value
        value = [member for key, member in value.items() if key not in skipped]
    for member in value if isinstance(value, list) else ():
        yield from _nodes(member)


def _pick(document, chance, test):
    return chance.choice([node for node in _nodes(document) if test(node)])


def _object(document, chance):
    return _pick(
        document, chance, lambda node: node.get("type") == "object" and node.get("properties")
    )


def _scalar(document, chance, types=SCALARS):
    return _pick(document, chance, lambda node: node.get("type") in types)


def _parameter(document, chance, places=("query", "header", "cookie", "path")):
    return _pick(document, chance, lambda node: node.get("in") in places and "schema" in node)


def _content(document, chance):
    return _pick(
        document, chance, lambda node: isinstance(node.get("content"), dict) and node["content"]
    )["content"]


def remove_field(document, chance):
    properties = _object(document, chance)["properties"]
    del properties[chance.choice(list(properties))]


def flip_required(document, chance):
    schema = _object(document, chance)
    schema["required"] = sorted(
        {*schema.get("required", ())} ^ {chance.choice(list(schema["properties"]))}
    )


def retype(document, chance):
    schema = _scalar(document, chance)
    kind = chance.choice([other for other in SCALARS if other != schema["type"]])
    schema.clear()
    schema["type"] = kind


def to_list(document, chance):
    schema = _scalar(document, chance)
    items = dict(schema)
    schema.clear()
    schema.update(type="array", items=items)


def limit(document, chance):
    limits = {
        "string": [{"maxLength": 5}, {"pattern": "^[a-z]$"}, {"enum": ["a"]}],
        "integer": [{"maximum": 9}],
        "array": [{"maxItems": 1}],
    }
    schema = _scalar(document, chance, tuple(limits))
    schema.update(chance.choice(limits[schema["type"]]))


def change_values(document, chance):
    options = _pick(document, chance, lambda node: len(node.get("enum", ())) > 1)["enum"]
    options.append("added") if chance.random() < 0.5 else options.pop()


def overlap(document, chance):
    schema = _object(document, chance)
    branch = deepcopy(schema)
    schema.clear()
    schema["oneOf"] = [branch, {**branch, "required": [chance.choice(list(branch["properties"]))]}]


def restyle(document, chance):
    parameter = _parameter(document, chance, ("query", "path"))
    styles = {
        "query": ("form", "spaceDelimited", "pipeDelimited", "deepObject"),
        "path": ("simple", "label", "matrix"),
    }
    parameter.update(style=chance.choice(styles[parameter["in"]]), explode=chance.random() < 0.5)


def move_parameter(document, chance):
    parameter = _parameter(document, chance, ("query", "header", "cookie"))
    parameter.update(chance.choice([{"name": "renamed"}, {"in": "header"}, {"required": True}]))


def change_media_type(document, chance):
    content = _content(document, chance)
    name = chance.choice(list(content))
    content[name] = {"schema": {"type": "array", "minItems": 9}}
    if chance.random() < 0.5:
        content["text/csv"] = content.pop(name)


def change_xml(document, chance):
    if not any("application/xml" in node for node in _nodes(document)):
        raise IndexError
    field = chance.choice(list(_object(document, chance)["properties"].values()))
    field["xml"] = chance.choice(
        [{"name": "renamed"}, {"attribute": field.get("type") in SCALARS}, {"wrapped": False}]
    )


@harmless
@adds
def add_field(document, chance):
    _object(document, chance)["properties"]["added"] = {"type": "string"}


@harmless
@adds
def add_media_type(document, chance):
    _content(document, chance)["application/vnd.added"] = {"schema": {"type": "string"}}


@harmless
def explode_scalar(document, chance):
    parameter = _pick(
        document,
        chance,
        lambda node: "in" in node and node.get("schema", {}).get("type") in SCALARS,
    )
    parameter["explode"] = not parameter.get("explode", parameter["in"] in ("query", "cookie"))


@harmless
def extract(document, chance):
    schema = _object(document, chance)
    name = chance.choice(list(schema["properties"]))
    document.setdefault("components", {}).setdefault("schemas", {})["Extracted"] = schema[
        "properties"
    ][name]
    schema["properties"][name] = {"$ref": "#/components/schemas/Extracted"}


@harmless
def split(document, chance):
    schema = _object(document, chance)
    if "additionalProperties" in schema or "unevaluatedProperties" in schema:
        raise IndexError
    name, field = schema["properties"].popitem()
    schema["allOf"] = [*schema.get("allOf", ()), {"properties": {name: field}}]


@harmless
def repeat_branch(document, chance):
    schema = _pick(
        document,
        chance,
        lambda node: (
            node.get("type") in SCALARS
            and node.keys() <= {"type", "format", "description", "example"}
        ),
    )
    branch = dict(schema)
    schema.clear()
    schema["anyOf"] = [branch, dict(branch)]


@harmless
def reorder(document, _chance):
    document.update(reversed_keys(document))


class RestOperation:
    edits = (
        *(remove_field, flip_required, retype, to_list, limit, change_values, overlap, restyle),
        *(move_parameter, change_media_type, change_xml),
        *(add_field, add_media_type, explode_scalar, extract, split, repeat_branch, reorder),
    )

    def __init__(self, bench, scratch, whole, path, method):
        self.name, self._bench, self._file = f"{method.upper()} {path}", bench, scratch / "a.json"
        item = {
            key: value
            for key, value in whole["paths"][path].items()
            if key in (method, "parameters")
        }
        self._document = {
            "openapi": whole["openapi"],
            "info": {"title": "T", "version": "1"},
            "paths": {path: item},
        }
        pending = [item]
        for holder in pending:
            for node in _nodes(holder, ()):
                steps = str(node.get("$ref", "")).split("/")
                if steps[:2] == ["#", "components"]:
                    kept = self._document.setdefault("components", {}).setdefault(steps[2], {})
                    if steps[3] not in kept:
                        kept[steps[3]] = whole["components"][steps[2]][steps[3]]
                        pending.append(kept[steps[3]])

    @cached_property
    def original(self):
        return self._compiled(self._document)

    def mutated(self, edit, chance):
        document = jsontext.parse(jsontext.dump(self._document))
        try:
            edit(document, chance)
        except IndexError:
            return None
        return (
            None
            if jsontext.dump(document) == jsontext.dump(self._document)
            else self._compiled(document)
        )

    def _compiled(self, document):
        self._file.write_bytes(jsontext.encode(document))
        return self._bench.read_contract(str(self._file))[1]

    def write(self, contract, direction, chance, count):
        """Each is a request's parameters, or a body with its status."""
        operation, definitions = contract.operations[self.name], contract.definitions
        wire = wire_of(contract, operation)
        if direction == "request":
            for arguments in values(operation.input, definitions, chance, count):
                try:
                    yield RestService(contract, None).request(operation, arguments)
                except WirebenchError:
                    continue
        bodies = {
            int(key.replace("default", "599").replace("X", "9")): found
            for key, found in wire.responses.items()
        }
        for status, declared in ({None: wire.bodies} if direction == "request" else bodies).items():
            for media in (media for media in declared if media.schema):
                for value in values(
                    media.schema, definitions, chance, count if (status or 0) < 300 else 0
                ):
                    try:
                        kind, content = as_bytes(
                            encode(value, media, Shape([media.schema], definitions))
                        )
                    except WirebenchError:
                        continue
                    yield status, Message(content, content_type=kind)

    def read(self, contract, _direction, message):
        operation = contract.operations[self.name]
        if isinstance(message, tuple):
            verdict = check_body(contract, operation, message[1], message[0])
            is_read = verdict.outcome not in ("violation", "unmatched")
            return [None if verdict.value is UNSET else verdict.value] if is_read else None
        call = RestService(contract, None).route(message)
        checker = contract.once("checker", lambda: RequestChecker(contract, operation))
        if not isinstance(call, Call) or checker.problems(call):
            return None
        return {group: found for group, found in checker._parameters(call).items() if found}


def subjects(bench, corpus, scratch):
    found = []
    for name in CONTRACTS:
        (file,) = (
            path
            for path in (corpus / "openapi" / name).iterdir()
            if path.suffix in (".json", ".yaml", ".yml")
        )
        whole = yamltext.load(file.read_text(encoding="utf-8-sig"))
        keys = [
            (path, method)
            for path, item in whole["paths"].items()
            for method in METHODS
            if method in item
        ]
        found += [
            RestOperation(bench, scratch, whole, *key)
            for key in keys[:: -(-len(keys) // OPERATIONS)]
        ]
    return found
