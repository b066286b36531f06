"""A response must keep to its formats. A request that does not is still sent."""

import json

import pytest

VALUES = {
    "date": (["2024-02-29"], ["2023-02-29", "29.02.2024", ""]),
    "date-time": (
        ["2024-01-15T09:30:00.123456Z", "0001-01-01T00:00:00+01:00"],
        ["2024-01-15T09:30:00", "2024-01-15", "yesterday"],
    ),
    "time": (["09:30:00", "09:30:00.5+01:00"], ["25:00:00", "noon"]),
    "duration": (["P1Y2D", "PT1.5S", "-P1W"], ["P", "P1DT", "3 days"]),
    "uuid": (["123E4567-e89b-42d3-a456-426614174000"], ["123", "me"]),
    "email": (["a@localhost", "zoë@example.com", ""], ["a.example.com", "a b@example.com"]),
    "uri": (["https://example.com/é?tag[]=a", "urn:a:b", ""], ["/a", "http://a b/", "http://[a/"]),
    "uri-reference": (["/a?b=1", ""], ["a b"]),
    "hostname": (["a.example.com"], ["a b"]),
    "ipv4": (["192.0.2.1"], ["192.0.2.256"]),
    "ipv6": (["2001:db8::1"], ["2001:db8:::1"]),
    "byte": (["", "YQ==", "YWJj\nYWJj", "-_-_"], ["YQ", "no base64!!!"]),
    "int32": ([2**31 - 1, -(2**31), "7"], [2**31, -(2**31) - 1, "2147483648"]),
    "int64": ([2**63 - 1, "-9223372036854775808"], [2**63, "seven"]),
    "uint32": ([0], [-1]),
    "float": ([3.4e38], [1e39]),
    "regex": (["(?i)a"], []),
    "our-own": (["anything"], []),
}
EVENT = "{type: object, properties: {id: {type: string, format: uuid}, n: {type: integer}}}"


@pytest.mark.parametrize("name", VALUES)
def test_validate_names_each_value_that_violates_its_format(api, name):
    good, bad = VALUES[name]
    api.posting(f"{{type: array, items: {{format: {name}}}}}")
    assert api.validated(good)["valid"]
    assert [path for _, path in api.problems(bad + good)] == [f"/{n}" for n in range(len(bad))]


def test_a_response_that_violates_a_format_gets_a_note_and_fails_the_assertion(api):
    api.posting(EVENT)
    api.server.reply.set_data(json.dumps({"id": "seven"}))
    api.server.reply.content_type = "application/json"
    assert api.call(body={})["notes"] == [
        "The response departs from the contract at /id: Expected the format uuid."
    ]
    request = (
        "method: POST\nurl: /x\ncontract: {method: post, path: /x}\nassertions: [{type: schema}]"
    )
    (api.cli.project / "apis/Api/requests/Checked.request.yaml").write_text(request)
    ran = api.cli("send", "Api/Checked")
    assert (ran.code, "Expected the format uuid" in ran.out) == (1, True)


def test_an_argument_that_violates_a_format_is_sent_with_a_note(api):
    api.posting(EVENT)
    notes = api.call(body={"id": "me"})["notes"]
    assert json.loads(api.server.last.body) == {"id": "me"}
    assert notes[-1] == (
        "The argument at /body/id departs from the contract, and was sent as it is: "
        "Expected the format uuid."
    )


def test_in_a_request_a_violated_format_is_a_warning(api):
    api.posting(EVENT)
    found = api.validated({"id": "me"}, "--direction", "request")
    assert (found["valid"], found["contract"]) == (True, "ok")
    found = api.validated({"id": "me", "n": "x"}, "--direction", "request")
    severities = {problem["path"]: problem["severity"] for problem in found["problems"]}
    assert severities == {"/n": "error", "/id": "warning"}


def test_a_format_tells_the_branches_of_a_union_apart(api):
    api.posting("{oneOf: [{type: string, format: email}, {type: string, maxLength: 0}]}")
    assert [api.validated(text)["valid"] for text in ('""', '"a@b.c"', '"a"')] == [
        True,
        True,
        False,
    ]


def test_a_value_that_the_contract_lists_needs_no_format(api):
    api.posting("{type: string, format: uuid, enum: [me]}")
    assert api.validated('"me"')["valid"]


def test_headers_are_checked_but_an_http_date_is_a_date(api):
    api.load("""
        paths:
          /x:
            post:
              responses:
                2XX:
                  headers:
                    X-Id: {schema: {type: string, format: uuid}}
                    Last-Modified: {schema: {type: string, format: date-time}}
    """)
    api.server.reply.headers.extend({"X-Id": "7", "Last-Modified": "Mon, 15 Jan 2024 09:30:00 GMT"})
    assert api.call()["notes"] == [
        "The response departs from the contract at header:x-id: Expected the format uuid."
    ]
