"""Describes a schema for `diff-contract`: all that any document may select or pass."""

from collections.abc import Iterable

from wirebench_contract_diff.wire import (
    Fact,
    Field,
    Layout,
    WireMessage,
    WireOperation,
    WireType,
    WireView,
)
from wirebench_core.model.contract import Contract, Schema
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_graphql.types import (
    HEAD,
    fields_of,
    input_schema,
    named,
    possible_names,
    ref,
    schema_of,
)

_COMPOSITE = ("OBJECT", "INTERFACE", "UNION")


def describe(contract: Contract) -> WireView:
    types, head = contract.parts, contract.parts[HEAD]
    roots = {
        kind: root["name"]
        for kind in ("query", "mutation", "subscription")
        if (root := head[f"{kind}Type"])
    }
    operations = {
        f"{kind}.{name}": WireOperation(
            {
                "request": WireMessage("request", _inputs(field["args"])),
                "response": WireMessage("response", _outputs([field]), outcome="success"),
            }
        )
        for kind, root in roots.items()
        for name, field in fields_of(types, root).items()
    }
    # The arguments of an inner field travel in a request, though the field is of a response.
    arguments = {
        f"{owner}.{name}": WireType(
            "arguments", _inputs(field["args"]), frozenset(["request"]), is_imported=True
        )
        for owner in contract.definitions
        if owner not in roots.values()
        for name, field in fields_of(types, owner).items()
    }
    # Nearly every type leads to every other, so each is compared once, under its own name.
    objects = {
        name: WireType(
            "type",
            _outputs(types[name]["fields"] or [], possible_names(types[name])),
            frozenset(["response"]),
            is_imported=True,
        )
        for name in contract.definitions
        if types[name]["kind"] in _COMPOSITE and name not in roots.values()
    }
    definitions = {name: _definition(types[name], it) for name, it in contract.definitions.items()}
    return WireView(operations, definitions, types=objects | arguments)


def _definition(described: JsonObject, schema: Schema) -> Schema:
    if described["kind"] == "SCALAR":
        return schema
    if values := described["enumValues"]:
        facts = tuple(_deprecation(each, f"deprecation of {each['name']}") for each in values)
        return Layout(facts=facts).on(schema)
    if described["kind"] == "INPUT_OBJECT":
        return _layout(described["inputFields"]).on(schema)
    return {"type": "object"}


def _inputs(arguments: list[JsonObject]) -> Schema:
    return _layout(arguments).on(input_schema(arguments))


def _outputs(fields: list[JsonObject], branches: Iterable[str] = ()) -> Schema:
    """Each is required, as a document that selects it counts on it. So is each `... on Type`."""
    properties = {field["name"]: schema_of(field["type"]) for field in fields}
    properties |= {f"(on {name})": ref(name) for name in branches}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return _layout(fields).on(schema)


def _layout(members: list[JsonObject]) -> Layout:
    return Layout(fields={each["name"]: Field(facts=_facts(each)) for each in members})


def _facts(member: JsonObject) -> tuple[Fact, ...]:
    """A document names the types of its variables and fragments, so a new name breaks it."""
    facts = [_deprecation(member), Fact("type", named(member["type"])["name"], kind="type-changed")]
    if "defaultValue" in member:
        default = jsontext.dump(member.get("default"))
        facts.append(Fact("default", default, (), "default-changed"))
    return tuple(facts)


def _deprecation(member: JsonObject, name: str = "deprecation") -> Fact:
    reason = f"'{member.get('deprecationReason')}'" if member.get("isDeprecated") else "none"
    return Fact(name, reason, (), "deprecation-changed")
