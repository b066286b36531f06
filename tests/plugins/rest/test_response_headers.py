import pytest

COUNTING = """
    paths:
      /x:
        post:
          responses:
            2XX:
              headers:
                X-Left: {required: true, schema: {type: integer, minimum: 0}}
                X-Ids: {schema: {type: array, items: {type: integer}, maxItems: 3}}
                X-Page:
                  content: {application/json: {schema: {type: object, required: [at, of]}}}
                Set-Cookie: {schema: {type: string, pattern: "^[a-z]+="}}
                Content-Type: {required: true, schema: {enum: [ignored]}}
"""
LEFT = ("X-Left", "0")


def problems(api, *headers):
    api.load(COUNTING)
    api.server.reply.headers.extend(headers)
    called = api.call()
    validated = api.cli("validate", called["historyId"], "--json").json
    assert validated["valid"] == (validated["contract"] != "violation") == (not called["notes"])
    return [(each["code"], each["path"]) for each in validated["problems"]]


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ([("x-left", "7"), ("X-Other", "x")], []),
        ([], [("required", "header:x-left")]),
        ([("X-Left", "many")], [("type", "header:x-left")]),
        ([("X-Left", "-1")], [("minimum", "header:x-left")]),
        ([LEFT, ("X-Ids", "1, 2"), ("X-Ids", "3")], []),
        ([LEFT, ("X-Ids", "1, 2"), ("X-Ids", "3,4")], [("maxItems", "header:x-ids")]),
        ([LEFT, ("X-Page", '{"at": 1, "of": 2}')], []),
        ([LEFT, ("X-Page", '{"at": 1}')], [("required", "header:x-page")]),
        ([LEFT, ("X-Page", "[" * 300 + "]" * 300)], [("invalid-input", "header:x-page")]),
        ([LEFT, ("Set-Cookie", "a=first-value"), ("Set-Cookie", "b=second-value")], []),
    ],
)
def test_headers_are_checked_in_a_call_and_in_history(api, headers, expected):
    assert problems(api, *headers) == expected


def test_a_body_from_a_file_lacks_no_header(api):
    api.load(COUNTING)
    assert api.validated("{}")["valid"]


def test_a_swagger_header_follows_its_collection_format(api):
    api.load(
        """
        paths:
          /x:
            post:
              responses:
                200:
                  headers: {X-Ids: {type: array, collectionFormat: pipes, items: {type: integer}}}
        """,
        "2.0",
    )
    api.server.reply.headers["X-Ids"] = "1|two"
    assert api.call()["notes"] == [
        "The response departs from the contract at header:x-ids: /1: Expected integer, got string."
    ]
