"""Seeded schemas, judged by the jsonschema package."""

import json
from random import Random

import pytest
from jsonschema import Draft202012Validator

from tests.core.schemas.random_schemas import Maker
from tests.support.tool_rules import violations
from wirebench_core.schemas.bundle import bundle
from wirebench_core.schemas.check import Checker
from wirebench_core.schemas.sample import sample
from wirebench_core.schemas.tool import tool_schema
from wirebench_core.toolbox import jsontext

SEEDS = range(150)


def plain(value):
    return json.loads(jsontext.dump(value))


@pytest.fixture(scope="module")
def cases():
    made = []
    for seed in SEEDS:
        maker = Maker(Random(seed))
        schema, value = maker.record(2)
        judge = Draft202012Validator(plain(bundle(schema, maker.definitions)))
        made.append((schema, maker.definitions, value, judge))
    return made


@pytest.mark.parametrize("optional", ["required", "all"])
def test_samples_are_valid(cases, optional):
    for schema, definitions, _, judge in cases:
        judge.validate(plain(sample(schema, definitions, optional=optional)))


def test_problems_are_found_exactly_where_a_value_is_invalid(cases):
    for index, (schema, definitions, value, judge) in enumerate(cases):
        checker = Checker(schema, definitions)
        assert checker.problems(value) == []
        for name, other in cases[index - 1][2].items():
            changed = {**value, name: other}
            assert (checker.problems(changed) == []) == judge.is_valid(plain(changed))


@pytest.mark.parametrize("budget", [400, 2_000, 15_000])
def test_a_tool_schema_keeps_the_rules_and_accepts_what_is_valid(cases, budget):
    for schema, definitions, value, _ in cases[:: 3 if budget > 400 else 1]:
        tool = tool_schema(schema, definitions, budget=budget)
        assert violations(tool) == []
        assert len(json.dumps(tool)) <= budget
        Draft202012Validator(tool).validate(plain(value))
