"""Protobuf's changes, rule by rule: who breaks, if anyone."""

import pytest

SERVICE = "service S { rpc Do(M) returns (M); }"
P3, P2, E23 = 'syntax = "proto3";', 'syntax = "proto2";', 'edition = "2023";'
INNER = "message I { string s = 1; }"


def enum(values):
    return f"enum E {{ Z = 0; {values} }} E e = 1;"


BINARY, JSON, NOBODY = "binary", "JSON", None
CASES = {
    "swapped": (P3, "int32 a = 1; int32 b = 2;", "int32 a = 2; int32 b = 1;", BINARY),
    "added": (P3, "string user_name = 1;", "string user_name = 1; string last_name = 2;", NOBODY),
    "removed": (P3, "string a = 1;", 'reserved 1; reserved "a";', BINARY),
    "renamed": (P3, "string a = 1;", "string b = 1;", JSON),
    "json name": (P3, "string a = 1;", 'string a = 1 [json_name = "x"];', JSON),
    "name alone": (P3, "string a = 1;", 'string b = 1 [json_name = "a"];', JSON),
    "zigzag": (P3, "int32 a = 1;", "sint32 a = 1;", BINARY),
    "fixed": (P3, "float a = 1;", "fixed32 a = 1;", BINARY),
    "delimited": (
        E23,
        f"{INNER} I i = 1;",
        f"{INNER} I i = 1 [features.message_encoding = DELIMITED];",
        BINARY,
    ),
    "default": (P2, "optional int32 n = 1 [default = 1];", "optional int32 n = 1;", BINARY),
    "same default": (
        P2,
        "optional float n = 1 [default = 0.0];",
        "optional float n = 1; optional bool b = 2;",
        NOBODY,
    ),
    "enum's default": (
        P2,
        "enum E { A = 1; B = 2; } optional E e = 1;",
        "enum E { B = 2; A = 1; } optional E e = 1;",
        BINARY,
    ),
    "required": (P2, "optional int32 n = 1;", "required int32 n = 1;", BINARY),
    "repeated": (P3, "repeated int32 n = 1;", "int32 n = 1;", BINARY),
    "packed": (P3, "repeated int32 n = 1;", "repeated int32 n = 1 [packed = false];", NOBODY),
    "presence": (P3, "int32 n = 1;", "optional int32 n = 1;", NOBODY),
    "map": (
        P3,
        "map<string, bool> m = 1;",
        "message X { string key = 1; bool value = 2; } repeated X m = 1;",
        JSON,
    ),
    "map's key": (P3, "map<string, bool> m = 1;", "map<int32, bool> m = 1;", BINARY),
    "into a oneof": (
        P3,
        "int32 a = 1; int32 b = 2;",
        "oneof o { int32 a = 1; int32 b = 2; }",
        BINARY,
    ),
    "oneof grown": (
        P3,
        "oneof o { int32 a = 1; }",
        "oneof o { int32 a = 1; int32 b = 2; }",
        NOBODY,
    ),
    "renamed in a oneof": (
        P3,
        "oneof o { int32 a = 1; int32 b = 2; }",
        "oneof o { int32 a = 1; int32 c = 2; }",
        JSON,
    ),
    "type renamed": (P3, f"{INNER} I i = 1;", f"{INNER} I i = 1;".replace("I", "J"), NOBODY),
    "values swapped": (P3, enum("A = 1; B = 2;"), enum("A = 2; B = 1;"), BINARY),
    "value removed": (P3, enum("A = 1;"), enum(""), BINARY),
    "value renamed": (P3, enum("A = 1;"), enum("B = 1;"), JSON),
    "value added": (P3, enum(""), enum("A = 1;"), NOBODY),
    "alias removed": (P3, enum("option allow_alias = true; A = 1; B = 1;"), enum("A = 1;"), JSON),
    "enum to int": (P3, enum(""), "int32 e = 1;", JSON),
    "number reused": (P3, "reserved 2 to 4;", "reserved 2, 4; int32 b = 3;", BINARY),
    "name reused": (P3, 'reserved "b";', "int32 b = 3;", JSON),
    "value's number reused": (P3, enum("reserved 2;"), enum("A = 2;"), BINARY),
    "reserved in parts": (P3, "reserved 2 to 4;", "reserved 2, 3 to 5; int32 b = 6;", NOBODY),
    "extension": (
        P2,
        "extensions 9; extend M { optional int32 x = 9; }",
        "extensions 9; extend M { optional string x = 9; }",
        BINARY,
    ),
    "extension range shrunk": (P2, "extensions 9 to 20;", "extensions 9 to 19;", BINARY),
    "extension range gone": (P2, "extensions 9 to max;", "reserved 9 to max;", BINARY),
    "extension range grown": (
        P2,
        "extensions 9 to 20;",
        "extensions 9, 10 to 30; optional int32 a = 1;",
        NOBODY,
    ),
    "json support": (
        E23,
        "int32 a = 1;",
        "option features.json_format = LEGACY_BEST_EFFORT; int32 a = 1;",
        JSON,
    ),
}


def compare(cli, old, new):
    cli.write({"old.proto": old, "new.proto": new})
    return cli.json("diff-contract", "old.proto", "new.proto", "--fail-on", "none")["changes"]


@pytest.mark.parametrize("syntax", [P3, P2, E23])
def test_each_change_names_the_clients_that_it_breaks(cli, syntax):
    """The cases of one syntax share a file, each as a method, since protoc is slow to start."""
    cases = [(name, *case[1:]) for name, case in CASES.items() if case[0] == syntax]
    files = [
        syntax
        + "".join(
            f"message M{n} {{ {case[side].replace('extend M', f'extend M{n}')} }}"
            f"service S{n} {{ rpc Do(M{n}) returns (M{n}); }}"
            for n, case in enumerate(cases)
        )
        for side in (1, 2)
    ]
    changes = compare(cli, *files)
    found = {}
    for n, (name, *_) in enumerate(cases):
        clients = {each.get("clients") for each in changes if each["operation"] == f"S{n}/Do"}
        found[name] = max(clients, key=[NOBODY, JSON, BINARY].index, default="no change")
    assert found == {name: broken for name, _, _, broken in cases}


def test_a_wider_number_breaks_only_responses(cli):
    changes = compare(
        cli, *(f"{P3} message M {{ {kind} n = 1; }} {SERVICE}" for kind in ("int32", "int64"))
    )
    assert [(each["location"], each["severity"]) for each in changes] == [
        ("response.0.n", "breaking"),
        ("request.n", "compatible"),
    ]


def test_a_methods_promises_and_streams_are_compared(cli):
    safe = "{ option idempotency_level = NO_SIDE_EFFECTS; }"
    old = f"rpc A(M) returns (M) {safe} rpc B(M) returns (M); rpc C(M) returns (M);"
    new = f"rpc A(M) returns (M); rpc B(M) returns (M) {safe} rpc C(stream M) returns (M);"
    changes = compare(cli, *(f"{P3} message M {{}} service S {{ {rpcs} }}" for rpcs in (old, new)))
    assert [(each["operation"], each["kind"], each["severity"]) for each in changes] == [
        ("S/A", "idempotency-changed", "breaking"),
        ("S/C", "method-kind-changed", "breaking"),
        ("S/B", "idempotency-changed", "compatible"),
    ]


def test_a_message_that_travels_only_in_an_any_is_compared(cli):
    head = f'{P3} import "google/protobuf/any.proto"; message M {{ google.protobuf.Any a = 1; }}'
    changes = compare(cli, *(f"{head} message D {{ bool b = {n}; }} {SERVICE}" for n in (1, 2)))
    assert (changes[0]["location"], changes[0]["kind"]) == ("request.a(D).b", "field-moved")


@pytest.mark.parametrize("service", [SERVICE, ""])
def test_types_that_no_method_reaches_are_compared(cli, service):
    old = """message Event { Part p = 1; int32 n = 2; } message Part { bool b = 1; }
        enum Kind { A = 0; B = 1; } message Gone { bool g = 1; } message Was { bool w = 1; }
        message Hen { Egg e = 1; } message Egg { Hen h = 1; }"""
    new = """message Event { Part p = 1; int64 n = 2; } message Part { bool b = 2; }
        enum Kind { A = 0; B = 2; } message Now { bool w = 1; } message Fresh { bool f = 1; }
        message Hen { Egg e = 1; } message Egg { Hen h = 2; }"""
    changes = compare(cli, *(f"{P3} message M {{}} {types} {service}" for types in (old, new)))
    assert {(c["operation"], c["location"], c["kind"], c["severity"]) for c in changes} == {
        ("Event", "message.n", "type-changed", "breaking"),
        ("Event", "message.p.b", "field-moved", "breaking"),
        ("Kind", "enum", "enum-value-moved", "breaking"),
        ("Gone", "message", "type-removed", "breaking"),
        ("Hen", "message.e.h", "field-moved", "breaking"),
        ("Was", "message", "type-renamed", "compatible"),
        ("Fresh", "message", "type-added", "compatible"),
    }


def test_the_last_service_and_an_unused_import_may_go(cli):
    cli.write({"other.proto": f"{P3} message Other {{ bool b = 1; }}"})
    old = f'{P3} import "other.proto"; message M {{}} {SERVICE}'
    changes = compare(cli, old, f"{P3} message M {{}}")
    assert [(each["operation"], each["kind"]) for each in changes] == [
        ("S/Do", "operation-removed")
    ]


def test_a_new_check_of_utf8_breaks_requests(cli):
    fields = ("string s = 1 [features.utf8_validation = NONE];", "string s = 1;")
    changes = compare(cli, *(f"{E23} message M {{ {field} }} {SERVICE}" for field in fields))
    assert [each["location"] for each in changes if each["severity"] == "breaking"] == ["request.s"]
