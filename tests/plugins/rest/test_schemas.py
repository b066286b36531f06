import json

import pytest

AS_REQUEST = ("--direction", "request")


def ref(name):
    return f"{{$ref: '#/components/schemas/{name}'}}"


def test_a_schema_that_contains_itself_is_checked_at_any_depth(api):
    tree = f"Tree: {{properties: {{size: {{type: integer}}, next: {ref('Tree')}}}}}"
    api.posting(ref("Tree"), schemas=tree)
    value = {"size": "big"}
    for _ in range(40):
        value = {"next": value}
    assert api.problems(value) == [("type", "/next" * 40 + "/size")]


def test_a_long_chain_of_references_does_not_exhaust_the_stack(api):
    chain = "\n".join(f"S{n}: {{properties: {{p: {ref(f'S{n + 1}')}}}}}" for n in range(1200))
    api.posting(ref("S0"), schemas=f"{chain}\nS1200: {{}}")
    assert api.defects() == []


def test_a_schema_that_only_includes_itself_is_reported_and_usable(api):
    schemas = f"A: {{type: object, allOf: [{ref('B')}]}}\nB: {ref('A')}"
    api.posting(ref("A"), schemas=schemas)
    assert api.defects() == [("reference-loop", "openapi.yaml#/components/schemas/B")]
    assert api.problems([]) == [("type", "/")]


@pytest.mark.parametrize(
    "schema",
    [
        "{type: string, enum: [a], nullable: true}",
        "{type: string, maxLength: 1, x-nullable: true}",
        f"{{allOf: [{ref('A')}], nullable: true}}",
        f"{{allOf: [{ref('A')}, {{nullable: true}}]}}",
        f"{{oneOf: [{ref('A')}, {{type: integer}}], nullable: true}}",
        "{$ref: '#/components/schemas/A', nullable: true}",
    ],
)
def test_nullable_counts_wherever_generators_put_it(api, schema):
    api.posting(schema, schemas="A: {type: string, enum: [a]}")
    assert [api.validated(text)["valid"] for text in ("null", '"a"', '"bb"')] == [True, True, False]


ACCOUNT = f"""
    Id: {{type: integer, readOnly: true}}
    Base:
      required: [created]
      properties: {{id: {ref("Id")}, created: {{type: string}}, pin: {{writeOnly: true}}}}
    Account:
      example: {{id: 1, created: today, name: Ann, pin: 1234}}
      allOf:
        - {ref("Base")}
        - required: [id, name, pin]
          properties: {{name: {{type: string}}, created: {{readOnly: true}}}}
"""


def test_each_direction_has_its_own_view_through_all_of(api):
    api.posting(ref("Account"), schemas=ACCOUNT)
    assert json.loads(api.generated(optional="all")["body"]) == {"name": "Ann", "pin": 1234}
    assert api.problems({"name": "A", "pin": 1}, *AS_REQUEST) == []
    assert api.problems({"name": "A"}, *AS_REQUEST) == [("required", "/")]
    assert api.problems({"id": 1, "created": "now", "name": "A"}) == []
    assert api.problems({"created": "now", "name": "A"}) == [("required", "/")]


def test_older_spellings_are_converted(api):
    api.posting("{type: number, minimum: 1, exclusiveMinimum: true, multipleOf: 0.01}")
    assert api.problems("19.99") == []
    assert api.problems("1") == [("exclusiveMinimum", "/")]


def test_a_property_called_ref_and_a_ref_in_an_example_are_data(api):
    api.posting("""
        required: [$ref]
        properties: {$ref: {type: string}}
        example: {$ref: missing.yaml}
    """)
    assert (api.defects(), json.loads(api.generated()["body"])) == ([], {"$ref": "missing.yaml"})
    assert api.problems({"$ref": 1}) == [("type", "/$ref")]


@pytest.mark.parametrize(("version", "problems"), [("3.0.3", []), ("3.1.0", [("maxLength", "/")])])
def test_limits_beside_a_reference_count_from_3_1(api, version, problems):
    schema = "{$ref: '#/components/schemas/A', maxLength: 1}"
    api.posting(schema, version=version, schemas="A: {type: string}")
    assert api.problems('"abc"') == problems


def test_json_schema_identifiers_and_anchors_resolve(api):
    schemas = """
        A:
          $id: "urn:example:a"
          properties: {b: {$ref: "#/$defs/b"}, c: {$ref: "#flag"}}
          $defs: {b: {type: integer}, c: {$anchor: flag, type: boolean}}
    """
    api.posting('{$ref: "urn:example:a"}', version="3.1.0", schemas=schemas)
    assert api.defects() == []
    assert api.problems({"b": "", "c": ""}) == [("type", "/b"), ("type", "/c")]


def test_a_pattern_in_another_dialect_is_translated_or_skipped(api):
    api.posting(r"""
        properties:
          literal: {type: string, pattern: '/^[a-c]+$/i'}
          foreign: {type: string, pattern: '(?<!a*', maxLength: 2}
    """)
    assert [code for code, _ in api.defects()] == ["unsupported-pattern"]
    assert api.problems({"literal": "aB", "foreign": "zz"}) == []
    assert sorted(api.problems({"literal": "z", "foreign": "zzz"})) == [
        ("maxLength", "/foreign"),
        ("pattern", "/literal"),
    ]


def test_malformed_keywords_are_reported_and_the_rest_still_holds(api):
    api.posting("""
        properties:
          a: {type: Int, required: true, maximum: "5"}
          b: {type: string, enum: [1, 2]}
          c: text
    """)
    assert [where.partition("properties/")[2] for _, where in api.defects()] == [
        "a/type",
        "a/required",
        "b",
        "c",
    ]
    assert api.problems({"a": 6, "b": "1", "c": []}) == [("maximum", "/a")]


PETS = f"""
    Pet:
      type: object
      required: [kind]
      properties: {{kind: {{type: string}}}}
      discriminator: {{propertyName: kind, mapping: {{dog: Dog}}}}
    Cat: {{allOf: [{ref("Pet")}, {{properties: {{lives: {{type: integer}}}}}}]}}
    Dog: {{allOf: [{ref("Pet")}, {{properties: {{bark: {{type: boolean}}}}}}]}}
"""
CHOICE = f"oneOf: [{ref('Cat')}, {ref('Dog')}]"


@pytest.mark.parametrize(
    ("schema", "schemas"),
    [
        (ref("Pet"), PETS),
        (CHOICE, PETS),
        (f"{CHOICE}\ndiscriminator: {{propertyName: kind, mapping: {{dog: Dog}}}}", PETS),
        (ref("Pet"), PETS.replace("type: object", CHOICE)),
    ],
    ids=["parent", "inherited", "union", "parent with union"],
)
def test_a_discriminator_picks_the_schema(api, schema, schemas):
    api.posting(schema, schemas=schemas)
    assert api.defects() == []
    assert json.loads(api.generated()["body"])["kind"] in ("Cat", "dog")
    assert api.problems({"kind": "Cat", "lives": 9, "bark": 1}) == []
    assert api.problems({"kind": "dog", "lives": "", "bark": 1}) == [("type", "/bark")]


def test_a_value_outside_a_complete_mapping_is_refused(api):
    schema = f"{CHOICE}\ndiscriminator: {{propertyName: kind, mapping: {{c: Cat, d: Dog}}}}"
    api.posting(schema.replace("oneOf", "anyOf"), schemas=PETS)
    assert "kind" in api.refusal(body={"kind": "bird"})


def test_a_hierarchy_of_closed_classes_can_be_called(api):
    schemas = f"""
        Base: {{required: [a], properties: {{a: {{type: integer}}}}, additionalProperties: false}}
        Child:
          allOf: [{ref("Base")}]
          properties: {{b: {{type: integer}}, base: {ref("Base")}}}
          additionalProperties: false
    """
    api.posting(ref("Child"), schemas=schemas)
    assert api.defects() == [("invalid-schema", "openapi.yaml#/components/schemas/Child")]
    assert api.problems({"a": 1, "b": 2}) == []
    assert api.problems({"a": 1, "base": {"a": 1, "b": 2}}) == [("additionalProperties", "/base")]


def test_samples_merge_compositions_and_prefer_examples(api):
    api.posting("""
        allOf:
          - {required: [day], properties: {day: {type: string, example: 2030-01-31}}}
          - oneOf:
              - {required: [on], properties: {on: {type: string, enum: [no]}}}
              - {required: [off], properties: {off: {type: integer}}}
    """)
    assert json.loads(api.generated()["body"]) == {"day": "2030-01-31", "on": "no"}


@pytest.mark.parametrize(
    ("branches", "body"),
    [
        ("[{properties: {a: {type: string}}}, {properties: {b: {type: string}}}]", {"b": "x"}),
        (
            "[{required: [a], properties: {a: {}}}, {required: [a, b], properties: {b: {}}}]",
            {"a": 1, "b": 2},
        ),
        ("[{type: string, format: date}, {type: string, format: date-time}]", "2024-01-15"),
        ("[{type: integer, minimum: 0}, {type: number}]", 7),
    ],
)
def test_a_call_may_fit_several_branches_where_one_could_never_be_chosen(api, branches, body):
    api.posting(f"{{type: object, properties: {{v: {{oneOf: {branches}}}, n: {{type: integer}}}}}}")
    assert json.loads(api.sent(body={"v": body, "n": "1"}).body) == {"v": body, "n": 1}
    assert "/body/n" in api.refusal(body={"v": body, "n": "x"})
    # `validate` stays strict, but formats tell its branches apart.
    problems = [] if "format" in branches else [("oneOf", "/v")]
    assert api.problems({"v": body}, "--direction", "request") == problems


def test_branches_that_can_be_told_apart_exclude_each_other(api):
    api.posting(
        "{oneOf: [{required: [a], properties: {a: {}}}, {required: [b], properties: {b: {}}}]}"
    )
    assert "only one" in api.refusal(body={"a": 1, "b": 2})


@pytest.mark.parametrize(
    ("schema", "sampled"),
    [
        ("{type: integer, format: int32, example: 2147483648}", 1),
        ("{type: integer, format: int64, example: 2147483648}", 2147483648),
        ("{type: string, format: byte, example: the file}", "MWRhdGEu"),
        ("{type: string, format: date-time, minLength: 25}", "2024-01-15T09:30:00+00:00"),
        ("{type: array, items: {type: string}, enum: [new, used]}", ["new"]),
        ("{allOf: [{properties: {id: {readOnly: true}}}, {example: {id: 1, a: 2}}]}", {"a": 2}),
    ],
)
def test_a_sample_is_what_the_author_meant(api, schema, sampled):
    api.posting(schema)
    assert json.loads(api.generated()["body"]) == sampled


def test_references_may_use_the_address_that_a_document_gives_itself(api, server):
    own = f"{server.url}/v1/openapi.yaml"
    content = {"application/json": {"schema": {"$ref": f"{own}#/components/schemas/Count"}}}
    paths = {"/x": {"post": {"requestBody": {"content": content}}}}
    api.load(
        "components: {schemas: {Count: {type: integer}}}", "3.2.0", paths=paths, **{"$self": own}
    )
    assert (api.defects(), server.seen) == ([], [])
    assert "Expected integer" in api.refusal(body="x")


@pytest.mark.parametrize("count", [40, 501])
def test_a_late_overlap_of_a_union_is_noticed_or_said_to_be_unknown(api, count):
    kinds = [f"{{required: [k{n}], properties: {{k{n}: {{}}}}}}" for n in range(count)]
    wider = f"{{required: [k{count - 1}, more], properties: {{more: {{}}}}}}"
    imported = api.posting(f"{{oneOf: [{', '.join(kinds)}, {wider}]}}")
    body = {f"k{count - 1}": 1, "more": 1}
    if count == 40:
        assert json.loads(api.sent(body=body).body) == body
    else:
        assert "too many branches to tell" in imported["problems"][0]["message"]
        api.refusal(body=body)
