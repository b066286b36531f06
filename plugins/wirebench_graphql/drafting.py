"""Turns a field's arguments into a document and its variables."""

from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.request import Draft
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_graphql.envelope import JSON

_DOCUMENT = "request.body.graphql"
_VARIABLES = "request.variables.json"


def draft(contract: Contract, operation: Operation, arguments: JsonObject) -> Draft:
    request = request_for(operation, arguments)
    if is_chosen(operation, arguments):
        from wirebench_graphql.documents import Parsed, require_sendable

        require_sendable(contract, request, operation.key, "The selection", placed=False)
        if len(Parsed.of(request).chosen.selection_set.selections) > 1:
            raise UsageError(
                "invalid-input", "The selection closes a brace that it did not open. Correct it."
            )
    fields = {"operation": operation.key, "document": _DOCUMENT}
    files = {_DOCUMENT: request["query"]}
    if request["variables"]:
        fields["variables"] = _VARIABLES
        files[_VARIABLES] = jsontext.pretty(request["variables"]) + "\n"
    shown = {"headers": {}, "contentType": JSON, "body": jsontext.pretty(request)}
    return Draft(fields=fields, files=files, shown=operation.listing | shown, arguments=arguments)


def is_chosen(operation: Operation, arguments: JsonObject) -> bool:
    """Whether the caller wrote the selection. Only then does a call need graphql-core."""
    chooser = operation.wire["chooser"]
    if chooser not in arguments:
        return False
    return bool(arguments[chooser] != operation.input["properties"][chooser]["default"])


def request_for(operation: Operation, arguments: JsonObject) -> JsonObject:
    """Values travel as variables, so that none can change the document."""
    kind, _, field = operation.key.partition(".")
    wire, properties = operation.wire, operation.input["properties"]
    variables = {name: value for name, value in arguments.items() if name != wire["chooser"]}
    size = properties.get("first", {}).get("default") if wire["pageInfo"] else None
    if size and variables.get("first") is None and variables.get("last") is None:
        variables["first"] = size
    declared = ", ".join(f"${name}: {wire['variables'][name]}" for name in variables)
    passed = ", ".join(f"{name}: ${name}" for name in variables)
    head, call = (f"({declared})", f"({passed})") if variables else ("", "")
    if chooser := wire["chooser"]:
        selection = arguments.get(chooser, properties[chooser]["default"]).strip()
        if selection.startswith("{") and selection.endswith("}"):
            selection = selection[1:-1].strip()
        if not selection:
            raise UsageError(
                "invalid-input", f"`{chooser}` is empty. Name a field, or leave it out."
            )
        if wire["pageInfo"] and is_chosen(operation, arguments):  # A server merges a repeat.
            selection += f"\n    {wire['pageInfo']}"
        call += f" {{\n    {selection}\n  }}"
    document = f"{kind} {field[0].upper()}{field[1:]}{head} {{\n  {field}{call}\n}}\n"
    return {"query": document, "variables": variables}
