import base64
import hashlib
import json

import pytest

COUNT = "{required: [count], properties: {count: {type: integer}}}"


@pytest.mark.parametrize(
    ("declared", "actual"),
    [
        ("application/json", "application/json; charset=UTF-8"),
        ("Application/JSON;charset=utf-8", "application/json"),
        ("application/json", "application/problem+json"),
        ("application/*", "application/json"),
    ],
)
def test_a_departing_reply_is_returned_whole_with_a_note(api, declared, actual):
    api.posting(COUNT, declared)
    api.server.answer({"count": "many", "more": 1}, actual)
    called = api.call(body={"count": 1})
    assert called["result"] == {"count": "many", "more": 1}
    assert "/count" in called["notes"][0]
    validated = api.cli.json("validate", called["historyId"], code=1)
    assert (validated["contract"], validated["status"]) == ("violation", 200)


@pytest.mark.parametrize(
    ("content_type", "status", "word"), [("text/html", 200, "text/html"), ("text/html", 502, "502")]
)
def test_a_reply_that_the_contract_does_not_declare_is_not_called_checked(
    api, content_type, status, word
):
    api.posting(COUNT)
    api.server.answer("<p>Log in</p>", content_type, status)
    called = api.call(body={"count": 1})
    assert (called["body"], word in called["notes"][0]) == ("<p>Log in</p>", True)
    validated = api.cli.json("validate", called["historyId"], code=3)
    assert (validated["checked"], validated["contract"]) == (False, "unmatched")


def test_a_status_is_matched_exactly_then_by_range_then_by_default(api):
    api.load("""
        paths:
          /x:
            post:
              responses:
                default: {content: {application/json: {schema: {const: 3}}}}
                4xx: {content: {application/json: {schema: {const: 2}}}}
                404: {content: {application/json: {schema: {const: 1}}}}
                204: {}
    """)
    for status, body in ((404, "1"), (400, "2"), (500, "3")):
        assert api.validated(body, "--status", status)["contract"] == "ok"
    assert api.validated("1", "--status", 400)["contract"] == "violation"
    assert api.validated("1", "--status", 204)["contract"] == "no-schema"


def test_malformed_json_comes_back_as_text_and_is_a_violation(api):
    api.posting(COUNT)
    api.server.answer('{"count": ')
    called = api.call(body={"count": 1})
    assert (called["body"], "result" in called) == ('{"count": ', False)
    assert api.problems('{"count": ') == [("invalid-json", "/")]


@pytest.mark.parametrize("size", [256, 100_000])
def test_a_binary_reply_is_summarised(api, size):
    content = b"\xff" * size
    api.load("paths: {/x: {post: {responses: {200: {content: {image/png: {}}}}}}}")
    api.server.answer(content, "image/png")
    summary = {"contentType": "image/png", "size": size}
    summary["sha256"] = hashlib.sha256(content).hexdigest()
    inline = {"base64": base64.b64encode(content).decode()} if size == 256 else {}
    assert api.call()["result"] == summary | inline


def test_events_come_back_as_a_bounded_list(api):
    item = {"itemSchema": {"properties": {"event": {"enum": ["tick"]}}}}
    responses = {"200": {"content": {"text/event-stream": item}}}
    api.load("", "3.2.0", paths={"/x": {"post": {"responses": responses}}})
    first = ': hello\r\nevent: tock\r\nid: 1\r\ndata: {"a":\r\ndata: 1}\r\n\r\n'
    api.server.answer(first + "data: more\n\n" * 300, "text/event-stream")
    called = api.call()
    assert called["result"][:2] == [
        {"event": "tock", "id": "1", "data": {"a": 1}},
        {"data": "more"},
    ]
    assert len(called["result"]) == 200
    assert ["/0/event" in called["notes"][0], "301" in called["notes"][1]] == [True, True]


def test_a_form_is_validated_as_it_would_be_sent(api):
    schema = "{properties: {n: {type: integer}, tags: {type: array, items: {type: integer}}}}"
    api.posting(schema, "application/x-www-form-urlencoded")
    assert api.problems("n=1&tags=2", "--direction", "request") == []
    assert api.problems("n=1&tags=2&tags=x", "--direction", "request") == [("type", "/tags/1")]


def parts(boundary, count):
    return (
        f'--{boundary}\r\nContent-Disposition: form-data; name="meta"\r\n'
        f'Content-Type: application/json\r\n\r\n{{"count": {count}}}\r\n--{boundary}--\r\n'
    ), f"multipart/form-data; boundary={boundary}"


def test_parts_are_compared_whatever_their_boundary(api):
    api.load("paths: {/x: {post: {}}}")
    entries = []
    for reply in (parts("one", 1), parts("two", 2)):
        api.server.answer(*reply)
        entries.append(api.call()["historyId"])
    changes = api.cli("history", "diff", *entries, "--json").json["changes"]
    assert [change["path"] for change in changes] == ["/meta/count"]


def test_lines_of_json_are_compared_with_a_golden_one_by_one(api):
    api.load("paths: {/x: {post: {operationId: it}}}")
    golden = {
        "body": '{"a":1}\n2\n',
        "contentType": "application/jsonl",
        "savedAt": "",
        "ignore": [],
    }
    api.cli.write({"apis/Api/requests/x/it.golden.yaml": json.dumps(golden)})
    api.server.answer('{"a": 1}\n3', "application/jsonl")
    changes = api.cli.json("send", "it", "--baseline", code=1)["baseline"]["changes"]
    assert [change["path"] for change in changes] == ["/1"]


def test_a_reply_too_deep_to_check_is_still_returned(api):
    api.posting(
        "{type: object, additionalProperties: {$ref: '#/components/schemas/N'}}",
        schemas="{N: {type: object, additionalProperties: {$ref: '#/components/schemas/N'}}}",
    )
    api.server.answer('{"a":' * 400 + "1" + "}" * 400)
    called = api.call(body={})
    assert called["ok"]
    assert "cannot be checked" in " ".join(called["notes"])
    assert str(called["result"]).count("{") == 400


def test_a_call_may_ask_for_another_media_type(api):
    api.load(
        "paths: {/x: {post: {responses: {200: {content: {application/json: {}, text/csv: {}}}}}}}"
    )
    assert api.sent().headers["Accept"] == "application/json, */*;q=0.1"
    assert api.sent(headers={"accept": "text/csv"}).headers["Accept"] == "text/csv"


@pytest.mark.parametrize("has_schema", [True, False])
def test_a_multipart_body_that_is_cut_off_says_so(api, has_schema):
    if has_schema:
        api.posting("{type: object}", "multipart/form-data")
    else:
        api.load("paths: {/x: {post: {}}}")
    body, content_type = parts("edge", 1)
    api.server.answer(body.removesuffix("--\r\n") + "\r\n\r\nhalf of a pa", content_type)
    called = api.call(**({"body": {"a": "b"}} if has_schema else {}))
    assert any("cut short" in note for note in called["notes"])
    assert "result" not in called
    assert "half of a pa" in called["body"]


def test_a_golden_compares_the_file_name_and_type_of_a_part(api):
    def answer(boundary, name, kind):
        head = f'Content-Disposition: form-data; name="f"; filename="{name}"\r\n'
        head += f"Content-Type: {kind}"
        body = f"--{boundary}\r\n{head}\r\n\r\n1,2\r\n--{boundary}--\r\n"
        api.server.answer(body, f"multipart/form-data; boundary={boundary}")

    api.load("paths: {/x: {get: {operationId: it}}}")
    answer("one", "a.csv", "text/csv")
    api.cli.json("send", "it")
    api.cli.json("snapshot", "save", "it")
    answer("two", "a.csv", "text/csv")
    assert api.cli.json("send", "it", "--baseline")["baseline"]["status"] == "matched"
    answer("two", "b.csv", "text/html")
    changes = api.cli.json("send", "it", "--baseline", code=1)["baseline"]["changes"]
    assert [change["path"] for change in changes] == ["/f/@fileName", "/f/@contentType"]
    api.cli.json("snapshot", "ignore", "it", "/f/@fileName", "/f/@contentType")
    compared = api.cli.json("send", "it", "--baseline")["baseline"]
    assert (compared["status"], compared.get("warnings", [])) == ("matched", [])
