import json
from decimal import Decimal

import pytest

from tests.support.schemas import INTEGER, PETS, STRING, closed, listed, record, ref
from tests.support.tool_rules import violations
from wirebench_core.errors import UsageError
from wirebench_core.schemas.bundle import bundle
from wirebench_core.schemas.check import Checker
from wirebench_core.schemas.tool import tool_schema


def tool(schema, definitions=PETS):
    written = tool_schema(schema, definitions)
    assert violations(written) == []
    return written


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        (ref("Pet"), closed("name", name=STRING)),
        ({"const": 3}, {"type": "integer", "enum": [3]}),
        ({"type": "array"}, listed({})),
        ({"type": "object"}, {"type": "object", "properties": {}}),
        (
            {"anyOf": [{"enum": ["a"]}, {"type": "null"}]},
            {"type": ["string", "null"], "enum": ["a", None]},
        ),
        ({"oneOf": [{"const": "a"}, {"const": "b"}]}, {**STRING, "enum": ["a", "b"]}),
        ({"oneOf": [STRING, INTEGER]}, {"type": ["string", "integer"]}),
        (
            {"oneOf": [STRING, ref("Pet")]},
            {"type": ["string", "object"], "anyOf": [STRING, PETS["Pet"]]},
        ),
        ({"allOf": [record("a", a=STRING), record(b=INTEGER)]}, record("a", a=STRING, b=INTEGER)),
        ({"minimum": Decimal("0.5"), "maximum": 2**63}, {"type": "number", "minimum": 0.5}),
        ({**STRING, "nullable": True, "exclusiveMinimum": True, "x-vendor": 1}, STRING),
        ({"pattern": r"^\d+$"}, {**STRING, "pattern": r"^\d+$"}),
        ({"pattern": r"^\p{L}+$"}, {**STRING, "description": r"Matches ^\p{L}+$"}),
    ],
)
def test_an_argument_is_written_plainly(schema, expected):
    assert tool(record(x=schema))["properties"]["x"] == expected


def test_a_union_at_the_root_becomes_fields_and_a_sentence():
    written = tool({**record(), "oneOf": [record("a", a=STRING), record("b", b=INTEGER)]})
    assert written["properties"] == {"a": STRING, "b": INTEGER}
    assert written["description"] == "Give exactly one of: a | b."


def test_subtypes_are_named_and_not_expanded():
    pet = tool(record(pet=ref("AnyPet")))["properties"]["pet"]
    assert pet["properties"] == {"_type": {**STRING, "enum": ["Cat", "Dog"]}, "name": STRING}
    assert "additionalProperties" not in pet
    assert "describe" in pet["description"]


def test_a_cycle_is_cut_and_says_so():
    written = tool(record(node=ref("Node")), {"Node": closed("next", next=ref("Node"))})
    inner = written["properties"]["node"]["properties"]["next"]
    assert inner == {
        "type": "object",
        "properties": {},
        "description": "Not all shown; see describe.",
    }


def test_descriptions_give_way_before_arguments():
    fields = {f"field{n}": {**STRING, "description": "word " * 200} for n in range(150)}
    written = tool(record(**fields))
    assert list(written["properties"]) == list(fields)
    assert written["properties"]["field0"]["description"].endswith("word...")


def test_of_too_many_arguments_the_required_ones_stay():
    written = tool(closed("field2999", **{f"field{n}": STRING for n in range(3000)}))
    assert written["required"] == ["field2999"]
    assert "additionalProperties" not in written
    assert "Not all shown" in written["description"]


def test_a_huge_enum_is_described():
    code = tool(record(code={"enum": list(range(5000))}))["properties"]["code"]
    assert code["description"].startswith("One of 5000 values, such as 0, 1")


def test_a_schema_that_doubles_at_each_level_stays_in_the_budget():
    definitions = {f"T{n}": record(a=ref(f"T{n + 1}"), b=ref(f"T{n + 1}")) for n in range(60)}
    assert 10_000 < len(json.dumps(tool(record(x=ref("T0")), definitions))) <= 15_000


def test_a_union_that_includes_itself_ends():
    definitions = {"Loop": {"anyOf": [STRING, *[ref("Loop")] * 30]}}
    assert "string" in tool(record(x=ref("Loop")), definitions)["properties"]["x"]["type"]


def test_unsafe_names_are_renamed_and_mapped_back():
    names = ["filter[a]", "filter_a", "Date<", "Date>", "$top", "имя", "x" * 70, "x" * 71]
    schema = closed(*names, **dict.fromkeys(names, INTEGER))
    safe = list(tool(schema)["properties"])
    assert safe[:6] == ["filter_a_2", "filter_a", "Date_lt", "Date_gt", "top", "argument"]
    checker = Checker(schema, {})
    assert checker.accept(dict(zip(safe, range(8), strict=True))) == dict(
        zip(names, range(8), strict=True)
    )
    with pytest.raises(UsageError, match="same argument"):
        checker.accept({"top": 1, "$top": 2})


def test_a_bundle_has_the_definitions_that_it_reaches_and_takes_no_data_for_a_reference():
    schema = {**record(**{"$ref": ref("Dog")}), "examples": [ref("SomePet")]}
    assert set(bundle(schema, PETS)["$defs"]) == {"Dog", "AnyPet", "Pet", "Cat"}


@pytest.mark.parametrize(
    "broken",
    [
        {"anyOf": [record()]},
        record(a={}),
        record(a={"type": "array"}),
        record(a={**STRING, **ref("A")}),
        record(a={**INTEGER, "exclusiveMinimum": True}),
        record(a={**STRING, "description": "x" * 17_000}),
        record(**{"a[]": STRING}),
    ],
)
def test_the_rules_catch_a_broken_schema(broken):
    assert violations(broken)
