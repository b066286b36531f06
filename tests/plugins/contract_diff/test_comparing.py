"""The comparison itself, on contracts as any protocol would compile them."""

from decimal import Decimal

import pytest

from tests.support.schemas import INTEGER, PETS, STRING, closed, family, listed, record, ref
from wirebench_contract_diff.contracts import compare_contracts
from wirebench_core.model.contract import Contract, Operation

NULL = {"type": "null"}


def contract(schema=STRING, definitions=PETS, **fields):
    """One operation that takes and returns the schema, as the field `x`."""
    fields = {"input": record(x=schema), "outputs": {"ok": record(x=schema)}, **fields}
    operations = {"Op": Operation(key="Op", name="Op", **fields)}
    return Contract(kind="k", format="f", name="n", operations=operations, definitions=definitions)


def changes(old, new):
    return [
        (each.kind, each.location, each.severity) for each in compare_contracts(old, new).changes
    ]


def one_of(*names):
    return {
        **record(a=STRING, b=STRING, c=STRING),
        "oneOf": [{"required": [name]} for name in names],
    }


def tagged(tag, **fields):
    return record("kind", kind={"const": tag}, **fields)


@pytest.mark.parametrize(
    ("wide", "narrow", "step", "narrowing", "widening"),
    [
        (record(a=STRING), record("a", a=STRING), ".a", "field-required", "field-optional"),
        ({"enum": [1, 2]}, {"enum": [1]}, "", "enum-value-removed", "enum-value-added"),
        (STRING, {**STRING, "enum": ["a"]}, "", "enum-added", "enum-removed"),
        ({"type": "number"}, INTEGER, "", "type-changed", None),
        ({"anyOf": [STRING, NULL]}, STRING, "", "type-changed", None),
        ({}, STRING, "", "type-changed", None),
        (STRING, {**STRING, "maxLength": 9}, "", "bounds-changed", None),
        (listed(STRING), listed(STRING, minItems=1), "", "bounds-changed", None),
        (listed(STRING), listed(STRING, uniqueItems=True), "", "bounds-changed", None),
        ({"maximum": 2**63}, {"maximum": 2**63 - 1}, "", "bounds-changed", None),
        ({"minimum": 0}, {"exclusiveMinimum": 0}, "", "bounds-changed", None),
        (
            {"multipleOf": Decimal("0.01")},
            {"multipleOf": Decimal("0.1")},
            "",
            "bounds-changed",
            None,
        ),
        ({"contains": STRING}, {"contains": STRING, "minContains": 2}, "", "bounds-changed", None),
        (STRING, {**STRING, "pattern": "^a"}, "", "pattern-changed", None),
        (
            {**INTEGER, "format": "int64"},
            {**INTEGER, "format": "int32"},
            "",
            "format-changed",
            None,
        ),
        (listed({"type": "number"}), listed(INTEGER), "[]", "type-changed", None),
        (
            {"additionalProperties": {}},
            {"additionalProperties": STRING},
            ".*",
            "type-changed",
            None,
        ),
        (one_of("a", "b", "c"), one_of("a", "b"), "", "choice-changed", None),
        (
            record(a=STRING, b=STRING),
            {**record(a=STRING, b=STRING), "dependentRequired": {"a": ["b"]}},
            "",
            "choice-changed",
            None,
        ),
        (STRING, {**STRING, "not": {"const": "a"}}, "", "constraint-changed", None),
        (family("Cat", "Dog"), family("Cat"), "", "alternative-removed", "alternative-added"),
        (ref("AnyPet"), family("Dog", base="Pet"), "", "alternative-removed", "alternative-added"),
        (family("Cat", base="Pet"), ref("Pet"), "", "alternative-removed", "alternative-added"),
        (
            {"oneOf": [tagged("a"), tagged("b")]},
            tagged("b"),
            "",
            "alternative-removed",
            "alternative-added",
        ),
        (
            {"oneOf": [tagged("a", n=STRING), tagged("b", n={"type": "number"})]},
            {"oneOf": [tagged("b", n=INTEGER), tagged("a", n=STRING)]},
            ".n",
            "type-changed",
            None,
        ),
    ],
)
def test_narrowing_breaks_requests_and_widening_breaks_responses(
    wide, narrow, step, narrowing, widening
):
    request, response = f"request.x{step}", f"response.ok.x{step}"
    found = changes(contract(wide), contract(narrow))
    assert found[0] == (narrowing, request, "breaking")
    assert (narrowing, response, "compatible") in found
    found = changes(contract(narrow), contract(wide))
    assert (widening or narrowing, response, "breaking") in found
    assert (widening or narrowing, request, "compatible") in found
    assert len(found) == (4 if "oneOf" in wide and "properties" in wide else 2)


@pytest.mark.parametrize(
    ("old", "new", "kind", "request_severity", "response_severity"),
    [
        (record(), record(a=STRING), "field-added", "compatible", "compatible"),
        (record(), record("a", a=STRING), "field-added", "breaking", "compatible"),
        (record(a=STRING), record(), "field-removed", "breaking", "breaking"),
        (STRING, {**INTEGER, "minimum": 1}, "type-changed", "breaking", "breaking"),
        (record("a", a=STRING), record("a"), "field-removed", "breaking", "breaking"),
        (STRING, listed(STRING), "type-changed", "breaking", "breaking"),
        ({"pattern": "a"}, {"pattern": "b"}, "pattern-changed", "breaking", "breaking"),
        ({"default": 1}, {"default": True}, "default-changed", "breaking", "compatible"),
        (record(), closed(), "constraint-changed", "breaking", "compatible"),
        (closed(), record(), "constraint-changed", "compatible", "compatible"),
    ],
)
def test_each_direction_is_judged_for_itself(old, new, kind, request_severity, response_severity):
    found = changes(contract(old), contract(new))
    assert {(each, location.split(".")[0], severity) for each, location, severity in found} == {
        (kind, "request", request_severity),
        (kind, "response", response_severity),
    }
    assert len(found) == 2


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({**STRING, "description": "a", "examples": ["a"]}, {**STRING, "title": "b"}),
        (ref("Pet"), closed("name", name=STRING)),
        (
            record("a", "b", a=STRING, b=STRING),
            {"allOf": [record("b", b=STRING), record("a", a=STRING)]},
        ),
        ({"enum": [1, 2]}, {"enum": [Decimal("2.0"), 1], "type": "integer"}),
        ({"enum": ["a", "b"]}, {"oneOf": [{"const": "b"}, {"const": "a"}]}),
        ({"type": ["string", "null"]}, {"anyOf": [NULL, STRING]}),
        ({**INTEGER, "minimum": 1}, {**INTEGER, "exclusiveMinimum": 0}),
        (STRING, {**STRING, "minLength": 0}),
        ({"anyOf": [ref("Cat"), ref("Dog")]}, {"anyOf": [ref("Dog"), {"anyOf": [ref("Cat")]}]}),
        ({"anyOf": [ref("Cat"), ref("Dog")]}, family("Dog", "Cat")),
        (
            {"anyOf": [listed(STRING), listed(INTEGER)]},
            {"anyOf": [listed(INTEGER), listed(STRING)]},
        ),
        (
            one_of("a", "b"),
            {
                **one_of(),
                "oneOf": [True],
                "anyOf": [{"required": ["b"]}, {"required": ["a"]}],
                "not": {"required": ["a", "b"]},
            },
        ),
    ],
)
def test_another_way_to_write_the_same_is_no_change(old, new):
    assert changes(contract(old), contract(new)) == []
    assert changes(contract(new), contract(old)) == []


def choice(size, **more):
    names = [f"f{n}" for n in range(size)]
    fields = record(**dict.fromkeys(names, STRING))
    return contract(
        {**fields, "anyOf": [{"required": [name]} for name in names], **more}, outputs={}
    )


@pytest.mark.parametrize("size", [12, 1500])
def test_a_choice_of_many_fields_is_decided_exactly(size):
    rule = {"if": {"required": ["f1", "f2"]}, "then": {"dependentRequired": {"f3": ["f4"]}}}
    (change,) = compare_contracts(choice(size), choice(size, **rule)).changes
    assert (change.severity, change.kind) == ("breaking", "choice-changed")
    assert "only 'f1' and 'f2' and 'f3' of" in change.message


def test_a_choice_that_cannot_be_decided_is_breaking(monkeypatch):
    monkeypatch.setattr("wirebench_contract_diff.presence.NODES", 20)
    found = changes(choice(12, dependentRequired={"f1": ["f2"]}), choice(12))
    assert found == [("undecided", "request.x", "breaking")]


def test_a_change_far_inside_a_rule_is_seen():
    def barred(last):
        definitions = {f"T{n}": record(a=ref(f"T{n + 1}")) for n in range(9)} | {"T9": last}
        return contract({"not": ref("T0")}, definitions, outputs={})

    assert changes(barred(STRING), barred(INTEGER)) == [
        ("constraint-changed", "request.x", "breaking")
    ]


def test_a_change_in_a_recursive_type_is_told_once_by_the_shortest_way():
    def tree(name, size):
        definitions = {name: record(children=listed(ref(name)), parent=ref(name), size=size)}
        return contract(ref(name), definitions, outputs={})

    found = changes(tree("Node", INTEGER), tree("Renamed", STRING))
    assert found == [("type-changed", "request.x.size", "breaking")]


def test_a_shared_type_is_told_at_each_field_that_uses_it():
    schema = record(billing=ref("Address"), shipping=ref("Address"))
    old, new = (
        contract(schema, {"Address": record(zip=each)}, outputs={}) for each in (INTEGER, STRING)
    )
    assert [location for _, location, _ in changes(old, new)] == [
        "request.x.billing.zip",
        "request.x.shipping.zip",
    ]


def test_a_change_in_a_subtype_names_the_subtype():
    changed = {**PETS, "Cat": {**PETS["Cat"], "required": ["_type"]}}
    found = changes(contract(ref("AnyPet")), contract(ref("AnyPet"), changed))
    assert found[0] == ("field-optional", "response.ok.x(Cat).lives", "breaking")


def test_a_long_chain_of_doubling_types_is_compared_to_its_end():
    def chain(last):
        definitions = {f"T{n}": record(a=ref(f"T{n + 1}"), b=ref(f"T{n + 1}")) for n in range(3000)}
        return contract(ref("T0"), {**definitions, "T3000": last}, outputs={})

    found = changes(chain(STRING), chain(INTEGER))
    assert found[0] == ("type-changed", "request.x" + ".a" * 3000, "breaking")
    assert len(found) < 100


@pytest.mark.parametrize(
    ("name", "old", "new", "severity"),
    [
        ("endpoint", ["a"], ["b"], "breaking"),
        ("endpoint", ["a"], ["b", "a"], "compatible"),
        ("endpoint", ["a", "b"], ["b", "a"], None),
        ("action", "urn:a", "urn:b", "breaking"),
        ("action", None, "urn:b", "breaking"),
        ("security", [[]], [["key"]], "breaking"),
        ("security", [["key"]], [[]], "compatible"),
        ("security", [["oauth", "read"]], [["oauth", "read", "write"]], "breaking"),
        ("security", [["key"]], [["key"], ["basic"]], "compatible"),
        ("parameter", {"a": "form"}, {"a": "deepObject"}, "breaking"),
        ("parameter", {"a": "form"}, {"b": "form"}, None),
    ],
)
def test_a_trait_breaks_when_a_way_that_worked_is_gone(name, old, new, severity):
    found = changes(contract(traits={name: old}), contract(traits={name: new}))
    assert [(kind, found_severity) for kind, _, found_severity in found] == (
        [(f"{name}-changed", severity)] if severity else []
    )


def test_operations_that_swap_their_numbers_are_still_paired():
    def numbered(*bindings):
        operations = {
            key: Operation(
                key=key, name="Op", input={}, listing={"in": each}, traits={"style": each}
            )
            for key, each in zip(("Op", "Op-2"), bindings, strict=False)
        }
        return Contract(kind="k", format="f", name="n", operations=operations)

    assert changes(numbered("a", "b"), numbered("b", "a")) == []
    (removed,) = compare_contracts(numbered("a", "b"), numbered("b")).changes
    assert (removed.kind, removed.operation) == ("operation-removed", "Op")


def test_a_flood_of_changes_is_counted_and_the_breaking_ones_are_listed():
    many = record("last", **{f"field{n}": STRING for n in range(300)}, last=STRING)
    diff = compare_contracts(contract(record()), contract(many))
    assert (diff.summary.breaking, diff.summary.compatible, diff.truncated) == (1, 601, True)
    assert (len(diff.changes), diff.changes[0].location) == (200, "request.x.last")


def test_only_the_loss_of_the_usual_response_breaks():
    old, new = contract(outputs={"200": {}, "404": {}}), contract(outputs={"201": {}})
    assert changes(old, new) == [
        ("response-removed", "response.200", "breaking"),
        ("response-removed", "response.404", "compatible"),
        ("response-added", "response.201", "compatible"),
    ]
