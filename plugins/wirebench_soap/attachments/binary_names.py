"""Which elements of an operation's request hold bytes."""

from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.send import Send
from wirebench_core.toolbox.jsontext import Json

_DEFINITIONS = "#/$defs/"


def binary_names(send: Send) -> frozenset[str]:
    contract, key = send.contract, send.request.operation_key
    if contract is None or key not in contract.operations:
        return frozenset()
    operation = contract.operations[key or ""]
    return contract.once(("binary names", operation.key), lambda: _walk(contract, operation))


def _walk(contract: Contract, operation: Operation) -> frozenset[str]:
    names: set[str] = set()
    seen: set[tuple[str, str]] = set()
    pending: list[tuple[str, Json]] = [("", operation.input)]
    while pending:
        name, schema = pending.pop()
        if schema.get("contentEncoding") == "base64":
            names.add(name)
        reference = schema.get("$ref")
        if reference and (name, reference) not in seen:
            seen.add((name, reference))
            pending.append((name, contract.definitions[reference.removeprefix(_DEFINITIONS)]))
        inner = [each for key in ("anyOf", "oneOf", "allOf") for each in schema.get(key, ())]
        children = [(name, each) for each in (*inner, schema.get("items"))]
        for key, child in schema.get("properties", {}).items():
            children.append((name if key == "_value" else key, child))
        pending += [child for child in children if isinstance(child[1], dict)]
    return frozenset(names)
