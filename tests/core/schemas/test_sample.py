import base64
import re
from decimal import Decimal

import pytest
import regex
from jsonschema import Draft202012Validator

from tests.support.schemas import INTEGER, PETS, STRING, closed, listed, record, ref
from wirebench_core.schemas.bundle import bundle
from wirebench_core.schemas.sample import sample
from wirebench_core.toolbox import jsontext


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({**STRING, "examples": ["Rex"], "default": "Tom"}, "Rex"),
        ({**INTEGER, "examples": ["seven", 2, 7], "minimum": 5}, 7),
        ({**INTEGER, "examples": ["seven"], "default": 3}, 3),
        ({**STRING, "format": "date", "examples": ["today"]}, "2024-01-15"),
        ({**STRING, "format": "dateTime"}, "2024-01-15T09:30:00Z"),
        ({**STRING, "format": "uuid4"}, "123e4567-e89b-42d3-a456-000000000001"),
        ({**STRING, "contentMediaType": "application/json"}, '{"key": 1}'),
        ({"enum": [None, "", "open"]}, "open"),
        ({"type": "integer", "enum": ["1", 2]}, 2),
        ({"enum": ["a", "b"], "not": {"const": "a"}}, "b"),
        ({"type": ["null", "boolean"]}, False),
        ({**INTEGER, "exclusiveMinimum": 10, "multipleOf": 5}, 15),
        ({**INTEGER, "maximum": -3}, -3),
        ({**INTEGER, "minimum": 10**30 + 1}, 10**30 + 1),
        ({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}, Decimal("0.9")),
        (
            {"minimum": Decimal("0.02"), "maximum": Decimal("0.04"), "multipleOf": Decimal("0.03")},
            Decimal("0.03"),
        ),
        ({"allOf": [{**INTEGER, "multipleOf": 4}, {"type": "number", "multipleOf": 6}]}, 12),
        ({"pattern": r"^\d{4}-\d{2}-\d{2}$"}, "2024-01-15"),
        ({"pattern": r"^(?i)[a-f]{3}$"}, "abc"),
        ({"pattern": r"/^[a-f]{3}$/i"}, "abc"),
        ({**STRING, "maxLength": 2}, "st"),
        (listed(INTEGER, minItems=3, uniqueItems=True), [1, 2, 3]),
        (listed(INTEGER, maxItems=0), []),
        (listed(False, prefixItems=[STRING, INTEGER]), ["string", 1]),
        (listed(INTEGER, contains={"minimum": 9}), [9]),
        (record("contactEmail", contactEmail=STRING), {"contactEmail": "user1@example.com"}),
        ({**record(a=INTEGER, b=INTEGER), "minProperties": 1}, {"a": 1}),
        ({"type": "object", "additionalProperties": INTEGER, "minProperties": 1}, {"key": 1}),
        (
            {**record("a", a=INTEGER, b=INTEGER), "dependentRequired": {"a": ["b"]}},
            {"a": 1, "b": 1},
        ),
        (
            {"allOf": [record("a", a=INTEGER), record("b", a={"minimum": 4}, b=STRING)]},
            {"a": 4, "b": "string"},
        ),
        ({**record(a=INTEGER, b=INTEGER), "examples": [{"b": 5}]}, {"b": 5}),
        ({**closed("a", a=INTEGER), "examples": [{"id": 1, "a": 5}]}, {"a": 5}),
        (listed({**STRING, "x-distinct": True}, minItems=2), ["id1", "id2"]),
        ({**record(a=STRING), "oneOf": [{"required": ["a"]}, {"properties": {"a": False}}]}, {}),
        (ref("AnyPet"), {"name": "string"}),
        (ref("SomePet"), {"_type": "Cat", "lives": 1}),
    ],
)
def test_the_sample_is_the_plainest_valid_value(schema, expected):
    assert sample(schema, PETS) == expected


@pytest.mark.parametrize("optional", ["required", "all"])
@pytest.mark.parametrize(
    "schema",
    [
        {"oneOf": [{"type": "number"}, INTEGER, STRING]},
        {"oneOf": [closed(a=INTEGER), closed(b=INTEGER)]},
        {**record(a=STRING, b=STRING, c=STRING), "maxProperties": 2},
        {**record(a=STRING, b=STRING), "not": {"required": ["a", "b"]}},
        {
            **record("a", a=INTEGER, b=STRING),
            "if": record(a={"const": 1}),
            "then": {"required": ["b"]},
        },
        {**record("a", a=STRING, b=STRING), "dependentSchemas": {"a": {"required": ["b"]}}},
        {"patternProperties": {"^x-": INTEGER}, "additionalProperties": False, "minProperties": 2},
        {"type": "object", "propertyNames": {"pattern": "^[A-Z]{3}$"}, "minProperties": 1},
        {"allOf": [{"pattern": "^[a-f]+$"}, {"pattern": "^.{3}$"}]},
        listed(record("id", id=INTEGER), minItems=3, uniqueItems=True),
    ],
)
def test_composed_schemas_get_valid_samples(schema, optional):
    Draft202012Validator(schema).validate(sample(schema, {}, optional=optional))


@pytest.mark.parametrize("name", ["date", "date-time", "time", "email", "uuid", "ipv4", "ipv6"])
def test_formats_are_honoured(name):
    checker = Draft202012Validator.FORMAT_CHECKER
    assert checker.conforms(sample({**STRING, "format": name}, {}), name)


def test_bytes_are_base64_within_their_length():
    text = sample({**STRING, "contentEncoding": "base64", "minLength": 10, "maxLength": 13}, {})
    assert len(base64.b64decode(text, validate=True)) == 9


@pytest.mark.parametrize(
    ("pattern", "shortest", "longest"),
    [
        (r"^AC[0-9a-fA-F]{32}$", 34, 34),
        (r"^\+?[1-9]\d{1,14}$", 0, 5),
        (r"^[A-Z]+(-[A-Z]+)*$", 40, 41),
        (r"^\p{Lu}\p{Ll}+ \p{Greek}$", 0, 20),
        (r"^(?=.*\d)(?=.*[A-Z])(?=.*[!@#]).{8,}$", 0, 30),
        (r"^(?:(?![a-m])[a-z]){12}$", 0, 30),
        (r"^(?<twice>[ab]{2})-\1$", 0, 30),
        (r"^[^\s\w]{2}[\u0400-\u04FF]$", 0, 30),
        (r"^(\d{3}|\d{9})$", 9, 9),
        (r"^ab", 20, 30),
        (r"^(|x{2})$", 0, 30),
    ],
)
def test_texts_match_their_pattern_and_length(pattern, shortest, longest):
    text = sample({"pattern": pattern, "minLength": shortest, "maxLength": longest}, {})
    assert regex.search(pattern, text)
    assert max(shortest, 1) <= len(text) <= longest


def test_a_pattern_in_another_dialect_still_guides_the_sample():
    assert re.fullmatch(r"[\w.-]{3}", sample({"pattern": r"^[\w-.]{3}$"}, {}))
    assert sample({"pattern": "(unclosed"}, {}) == "string"


def test_all_adds_the_optional_fields_to_an_example():
    schema = {**record(a=INTEGER, b=INTEGER), "examples": [{"b": 5}]}
    assert sample(schema, {}, optional="all") == {"a": 1, "b": 5}


@pytest.mark.parametrize("optional", ["required", "all"])
def test_a_type_that_contains_itself_ends_validly(optional):
    definitions = {
        "Node": record(
            "children",
            "next",
            "rule",
            children=listed(ref("Node")),
            next={"anyOf": [ref("Node"), {"type": "null"}]},
            rule=ref("Rule"),
            parent=ref("Node"),
        ),
        "Rule": {"oneOf": [closed("not", **{"not": ref("Rule")}), STRING]},
    }
    value = sample(ref("Node"), definitions, optional=optional)
    assert value == {"children": [], "next": None, "rule": "string"}


def test_a_schema_that_nothing_satisfies_gets_the_nearest_value():
    definitions = {"Loop": record("id", "again", id=INTEGER, again=ref("Loop"))}
    assert sample(ref("Loop"), definitions) == {"id": 1}
    assert sample(record("a", a={"allOf": [STRING, INTEGER]}), {}) == {"a": "string"}


def doubling(*required):
    definitions = {
        f"T{level}": record(*required, left=ref(f"T{level + 1}"), right=ref(f"T{level + 1}"))
        for level in range(40)
    }
    return {**definitions, "T40": STRING}


def test_all_stops_at_a_depth_that_keeps_it_small_and_even():
    value = sample(ref("T0"), doubling(), optional="all")
    assert value["left"] == value["right"] != {}
    assert len(jsontext.dump(value)) < 50_000
    Draft202012Validator(bundle(ref("T0"), doubling())).validate(value)


@pytest.mark.parametrize(
    "schema",
    [
        ref("T0"),
        listed(STRING, minItems=10**9),
        {"minLength": 10**9},
        {"pattern": "^(a{9999}){9999}$"},
        listed({"minLength": 60_000}, minItems=10_000),
    ],
)
def test_a_schema_that_demands_a_huge_value_gets_a_bounded_one(schema):
    assert len(jsontext.dump(sample(schema, doubling("left", "right")))) < 2_000_000
