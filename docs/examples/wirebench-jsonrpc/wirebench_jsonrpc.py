"""JSON-RPC 2.0 over HTTP for Wirebench, from OpenRPC documents."""

from msgspec import UNSET

from wirebench_core.errors import RefusedError, UsageError
from wirebench_core.hookspecs import hookimpl
from wirebench_core.model.contract import Contract, Operation, Source
from wirebench_core.model.exchange import Exchange, Message
from wirebench_core.model.files import ContainerFile, Protocol, RequestFile
from wirebench_core.model.findings import Direction, Problem, Validation
from wirebench_core.model.request import Draft
from wirebench_core.model.send import Send
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject


class ApiFile(ContainerFile, frozen=True, kw_only=True):
    url: str = ""


class CallFile(RequestFile, frozen=True, kw_only=True):
    method: str
    params: str = "{}"
    """JSON text, so that a placeholder can stand for any value."""

    @property
    def operation_key(self) -> str:
        return self.method


@hookimpl
def wirebench_protocol() -> Protocol:
    return Protocol(kind="jsonrpc", container_file=ApiFile, request_file=CallFile, api_version=1)


@hookimpl
def wirebench_import(source: Source) -> Contract | None:
    document = _object_in(Message(source.root.content)) if source.root else {}
    if "openrpc" not in document:
        return None
    try:
        components = _repointed(document.get("components", {}))
        operations = [_operation(each, components) for each in _repointed(document["methods"])]
        return Contract(
            kind="jsonrpc",
            format="openrpc",
            name=document["info"]["title"],
            operations={each.key: each for each in operations},
            definitions=components.get("schemas", {}),
            settings={"url": (document.get("servers") or [{}])[0].get("url", "")},
        )
    except (KeyError, TypeError, AttributeError) as error:
        message = f"The OpenRPC document is malformed at {error}. Correct it, and import again."
        raise UsageError("invalid-contract", message) from None


def _operation(method: JsonObject, components: JsonObject) -> Operation:
    def described(node: JsonObject) -> Json:
        name = node.get("$ref", "").rpartition("/")[2]
        return components["contentDescriptors"][name] if name else node

    params = [described(each) for each in method["params"]]
    return Operation(
        key=method["name"],
        name=method["name"],
        summary=method.get("summary", ""),
        request_name=method["name"],
        input={
            "type": "object",
            "properties": {each["name"]: each["schema"] for each in params},
            "required": [each["name"] for each in params if each.get("required")],
            "additionalProperties": False,
        },
        outputs={"result": described(method.get("result", {})).get("schema", {})},
        wire={"byPosition": method.get("paramStructure") == "by-position"},
    )


def _repointed(node: Json) -> Json:
    """Wirebench's schemas refer only to `#/$defs/NAME`."""
    old, new = '"#/components/schemas/', '"#/$defs/'
    return jsontext.parse(jsontext.dump(node).replace(old, new))


@hookimpl
def wirebench_generate(operation: Operation, arguments: JsonObject) -> Draft:
    params: Json = arguments
    if operation.wire["byPosition"]:
        names = list(operation.input["properties"])
        count = max((names.index(name) + 1 for name in arguments), default=0)
        params = [arguments.get(name) for name in names[:count]]
    fields = {"method": operation.key, "params": jsontext.dump(params)}
    return Draft(fields=fields, shown=fields)


@hookimpl
def wirebench_send(send: Send[CallFile, ApiFile]) -> Exchange:
    from wirebench_core.toolbox.http import HttpRequest

    spec = send.request.spec
    url = send.setting(send.endpoint or send.request.container.spec.url, "url")
    if not url:
        raise RefusedError("no-endpoint", "The API has no address. Set `url` in its api.yaml.")
    params = jsontext.parse(send.body or send.expand(spec.params, "json"))
    body = jsontext.encode({"jsonrpc": "2.0", "id": 1, "method": spec.method, "params": params})
    answer = send.http(HttpRequest("POST", url, [("Content-Type", "application/json")], body))
    response = Message(answer.body, answer.headers)
    reply = _object_in(response)
    fault = None
    if isinstance(error := reply.get("error"), dict):
        fault = {"code": error.get("code"), "reason": error.get("message")}
    return Exchange(
        method="POST",
        url=answer.url,
        request=Message(body, answer.sent_headers),
        response=response,
        status=answer.status,
        status_text=answer.reason,
        duration_ms=answer.duration_ms,
        ok="result" in reply,
        broken="result" not in reply,
        fault=fault,
        result=reply.get("result", UNSET) if send.call else UNSET,
    )


@hookimpl
def wirebench_validate(
    contract: Contract, operation: Operation, message: Message, direction: Direction
) -> Validation:
    from wirebench_core.schemas.check import Checker

    envelope = _object_in(message)
    key = "params" if direction == "request" else "result"
    if "error" in envelope:
        return Validation(checked=False, notes=("An error has no result to check.",))
    if key not in envelope:
        problem = Problem(severity="error", code="required", message=f"There is no '{key}'.")
        return Validation(checked=True, problems=(problem,))
    schema = operation.input if key == "params" else operation.outputs["result"]
    if key == "params" and isinstance(envelope[key], list):
        envelope = {key: dict(zip(schema["properties"], envelope[key], strict=False))}
    problems = Checker({"properties": {key: schema}}, contract.definitions).problems(envelope)
    return Validation(checked=True, problems=tuple(problems))


def _object_in(message: Message) -> JsonObject:
    """Empty unless the message is a JSON object."""
    try:
        return message.json if isinstance(message.json, dict) else {}
    except UsageError:
        return {}
