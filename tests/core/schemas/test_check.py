from collections import UserDict
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from tests.support.schemas import INTEGER, PETS, STRING, closed, family, listed, record, ref
from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.schemas.check import Checker
from wirebench_core.schemas.engine import unchecked_rules


def found(schema, value, definitions=PETS):
    return [(p.path, p.code, p.message) for p in Checker(schema, definitions).problems(value)]


def refusal(schema, arguments):
    with pytest.raises(UsageError) as caught:
        Checker(schema, PETS).accept(arguments)
    assert caught.value.code == "invalid-input"
    return caught.value.message


def test_numbers_are_exact():
    assert found({"multipleOf": Decimal("0.01")}, Decimal("19.99")) == []
    assert found({"maximum": 2**64}, 2**64 + 1)[0][1] == "maximum"
    assert found({"enum": [1]}, True)[0][1] == "enum"


@pytest.mark.parametrize(
    ("schema", "value", "expected"),
    [
        (
            record(a=listed(INTEGER)),
            {"a": [1, "x"]},
            ("/a/1", "type", "Expected integer, got string."),
        ),
        (record("a/b"), {}, ("/", "required", "The required field 'a/b' is missing.")),
        ({"const": 1}, 2, ("/", "const", "Expected 1, got 2.")),
        (
            {"enum": ["open", "shut"]},
            "opn",
            ("/", "enum", 'Expected one of "open", "shut", got "opn". Did you mean \'open\'?'),
        ),
        ({"minLength": 9}, "hunter2", ("/", "minLength", "Expected at least 9 characters, got 7.")),
        (
            {"anyOf": [INTEGER, {"type": "null"}]},
            "x",
            ("/", "type", "Expected integer or null, got string."),
        ),
        (
            {"anyOf": [{"type": "null"}, record(a=STRING)]},
            {"a": 1},
            ("/a", "type", "Expected string, got integer."),
        ),
        (
            {"oneOf": [record("a"), record("b", "c")]},
            {},
            ("/", "oneOf", "Needs 'a', or 'b' and 'c'."),
        ),
        (
            {"oneOf": [ref("Dog"), ref("Cat")]},
            {"_type": "Cat"},
            ("/", "required", "The required field 'lives' is missing."),
        ),
        (
            {"oneOf": [record("a"), record("b")]},
            {"a": 1, "b": 1},
            ("/", "oneOf", "Give only one of: 'a', or 'b'."),
        ),
        (ref("AnyPet"), {"name": 1}, ("/name", "type", "Expected string, got integer.")),
        (
            ref("AnyPet"),
            {"_type": "Dog", "friend": {"_type": "Cat", "lives": []}},
            ("/friend/lives", "type", "Expected integer, got array."),
        ),
        (
            ref("AnyPet"),
            {"_type": "Dog", "frend": 1},
            ("/", "additionalProperties", "Unknown field 'frend'. Did you mean 'friend'?"),
        ),
        (
            ref("AnyPet"),
            {"_type": "cat"},
            ("/_type", "enum", 'Expected one of "Cat", "Dog", got "cat". Did you mean \'Cat\'?'),
        ),
        (ref("SomePet"), {}, ("/", "required", 'Needs \'_type\', one of "Cat", "Dog".')),
        (closed(), {"a": 1}, ("/", "additionalProperties", "Unknown field 'a'.")),
        (
            {"type": "object", "additionalProperties": False},
            {"a": 1},
            ("/", "additionalProperties", "Unknown field 'a'."),
        ),
    ],
)
def test_a_problem_comes_from_the_branch_that_was_meant(schema, value, expected):
    assert found(schema, value) == [expected]


def test_the_problems_are_bounded():
    assert len(found(listed(STRING), list(range(1000)))) == limits.PROBLEMS + 1


def test_a_subtype_may_include_the_parent_that_lists_it():
    definitions = {
        "Pet": {**record("kind", kind=STRING), **family("Cat", selector="kind")},
        "Cat": {"allOf": [ref("Pet"), record(lives=INTEGER)]},
    }
    assert found(ref("Pet"), {"kind": "Cat", "lives": 9}, definitions) == []
    assert [p[0] for p in found(ref("Pet"), {"kind": "Cat", "lives": ""}, definitions)] == [
        "/lives"
    ]


def test_only_the_definitions_near_a_value_are_read():
    read = set()

    class Watched(UserDict):
        def __getitem__(self, name):
            read.add(name)
            return super().__getitem__(name)

    names = [f"T{number}" for number in range(2000)]
    chain = {
        name: record(next=ref(names[index - 1]), n=INTEGER) for index, name in enumerate(names)
    }
    value = {"n": "deep"}
    for _ in range(60):
        value = {"next": value}
    problems = found(family(*names), {"_type": "T500", **value}, Watched(chain))
    assert [problem[0] for problem in problems] == ["/next" * 60 + "/n"]
    assert len(read) < 100


def test_a_pattern_in_another_dialect_is_respelled_or_else_skipped_with_a_note():
    checker = Checker(record(a={"pattern": r"^[\w-.]{,3}\Z"}, b={"pattern": "(?<=a+"}), {})
    assert checker.problems({"a": "a-.", "b": "x"}) == []
    assert [problem.path for problem in checker.problems({"a": "a b"})] == ["/a"]
    for value, is_met in (({"a": "a"}, False), ({"b": 1}, False), ({"b": "x"}, True)):
        with unchecked_rules() as unchecked:
            assert checker.problems(value) == []
        assert ["(?<=a+" in note for note in unchecked] == [True] * is_met


def test_a_malformed_keyword_or_a_dangling_reference_spoils_nothing_else():
    schema = record(a={"type": "file", "required": True, "maxLength": 1}, b=ref("Gone"), c=7)
    assert [problem[0] for problem in found(schema, {"a": "xy", "b": 1, "c": 1})] == ["/a"]


@pytest.mark.parametrize(
    ("schema", "sent", "expected"),
    [
        (INTEGER, "9007199254740993", 9007199254740993),
        ({"type": "number"}, "0.10", Decimal("0.10")),
        ({"type": ["boolean", "null"]}, "false", False),
        ({"enum": [1, 2]}, "2", 2),
        (listed(record(n=INTEGER)), '[{"n": "1"}]', [{"n": 1}]),
        (ref("AnyPet"), {"_type": "Cat", "lives": "9"}, {"_type": "Cat", "lives": 9}),
        ({"oneOf": [closed(a=STRING), closed(n=INTEGER)]}, {"n": "1"}, {"n": 1}),
        ({"type": ["integer", "string"]}, "1", "1"),
        ({}, "[1]", "[1]"),
    ],
)
def test_json_text_is_read_only_where_no_string_is_allowed(schema, sent, expected):
    arguments = {"x": sent}
    assert Checker(record(x=schema), PETS).accept(arguments) == {"x": expected}
    assert arguments == {"x": sent}


@pytest.mark.parametrize(
    ("schema", "sent", "said"),
    [
        (INTEGER, "1.5", "/x: Expected integer"),
        (INTEGER, "true", "/x: Expected integer, got string."),
        ({**INTEGER, "maximum": 3}, "4", "/x: Expected at most 3, got 4."),
        (STRING, 5, "/x: Expected string, got integer."),
        ({"anyOf": [INTEGER, {**STRING, "pattern": "^a"}]}, "1", "/x: Expected a match"),
        (INTEGER, "\ud800", "valid Unicode"),
    ],
)
def test_anything_else_is_refused_by_name(schema, sent, said):
    assert said in refusal(record(x=schema), {"x": sent})


def test_a_value_nested_past_the_limit_is_refused():
    value = {}
    for _ in range(2000):
        value = {"_type": "Dog", "friend": value}
    assert "nested" in refusal(ref("AnyPet"), value)


def test_threads_may_share_a_checker():
    checker = Checker(ref("AnyPet"), PETS)
    values = [{"_type": "Cat", "lives": lives} for lives in [1, "x"] * 200]
    with ThreadPoolExecutor(8) as pool:
        assert list(map(len, pool.map(checker.problems, values))) == [0, 1] * 200
