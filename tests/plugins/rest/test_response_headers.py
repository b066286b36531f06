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
                X-More: {schema: {type: boolean, nullable: true}}
                X-Range: {schema: {type: object, required: [at, of]}}
                Content-Encoding: {required: true, schema: {enum: [gzip]}}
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
        ([("X-Left", "007"), ("X-More", "True")], []),
        ([LEFT, ("X-More", "")], []),
        ([LEFT, ("X-More", "1")], [("type", "header:x-more")]),
        ([LEFT, ("X-Range", "at,1,of,2")], []),
        ([LEFT, ("X-Range", '{"at": 1, "of": 2}')], []),
        ([LEFT, ("X-Range", '{"at": 1}')], [("required", "header:x-range")]),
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


def test_a_masked_header_does_not_make_an_unchecked_reply_a_checked_one(api):
    api.load(COUNTING)
    api.server.reply.headers.extend([LEFT, ("Set-Cookie", "a=first-value")])
    validated = api.cli.json("validate", api.call()["historyId"], code=3)
    assert (validated["checked"], validated["contract"]) == (False, "no-schema")


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "array", "items": {"enum": ["other"]}},
        {"type": "object", "additionalProperties": False},
        {"type": "object", "additionalProperties": {"type": "integer"}},
        {"enum": ["other"]},
    ],
)
def test_no_piece_of_a_credential_header_is_quoted(api, schema):
    response = {"headers": {"X-API-Key": {"schema": schema}}}
    api.load("", paths={"/x": {"post": {"responses": {"200": response}}}})
    api.server.reply.headers["X-API-Key"] = "hunter-one,hunter-two"
    api.cli.write(
        {
            "apis/Api/requests/Mine.request.yaml": "{method: POST, url: /x, "
            "contract: {method: post, path: /x}, assertions: [{type: schema}]}"
        }
    )
    for command in (("call", "Api/POST /x"), ("send", "Mine"), ("run", ".", "Api/Mine")):
        ran = api.cli(*command)
        assert "header:x-api-key" in ran.out + ran.err
        assert "hunter" not in ran.out + ran.err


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
        "The response departs from the contract at header:x-ids: "
        "Its array fails the schema's 'type'."
    ]
