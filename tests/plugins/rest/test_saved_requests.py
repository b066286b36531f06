import json

import pytest

AWKWARD = 'a"<&>/%41 é'


@pytest.fixture
def send(cli, server):
    """Write one request by hand, and send it."""

    def send(request, *options, base="/base/", **files):
        cli.write(
            {
                "wirebench.yaml": json.dumps(
                    {
                        "formatVersion": 11,
                        "properties": {"v": AWKWARD, "up": "..", "host": server.url},
                    }
                ),
                "apis/Api/api.yaml": f"baseUrl: ${{host}}{base}",
                "apis/Api/requests/it.request.yaml": request,
                **{f"apis/Api/requests/{name}": content for name, content in files.items()},
            }
        )
        return cli("send", "it", "--json", *options)

    return send


def test_one_line_is_a_request(send, server):
    assert send("url: /pets").json["status"] == 200
    assert (server.last.method, server.last.target) == ("GET", "/base/pets")


def test_the_url_is_built_as_the_format_says(send, server):
    send("""
        url: "pets/{no}/a b?first=1"
        pathParams: [{name: "no", value: x, enabled: false}, {name: "no", value: 01/2%2F}]
        query:
          - {name: a, value: 1.10}
          - {name: a, value: "b&c"}
          - {name: flag}
          - {name: off, value: x, enabled: false}
    """)
    assert server.last.target == "/base/pets/01%2F2%2F/a%20b?first=1&a=1.10&a=b%26c&flag"
    send("{url: '${host}/other', query: [{name: a, value: 'b/c'}], settings: {encodeUrl: false}}")
    assert server.last.target == "/other?a=b/c"


@pytest.mark.parametrize(
    "request_text",
    [
        "url: /{id}",
        "{url: '/{id}', pathParams: [{name: id, value: ''}]}",
        "{url: '/{id}', pathParams: [{name: id, value: '%2E.'}]}",
        "{url: '/{id}', pathParams: [{name: id, value: '${up}'}]}",
        "url: /a/${up}/b",
        "url: /${unknown}",
        "{url: /, method: GET /other}",
        "{url: /, body: {kind: raw, file: gone.json}}",
    ],
)
def test_a_request_that_cannot_be_built_is_not_sent(send, server, request_text):
    assert (send(request_text).code, server.seen) == (2, [])


def test_a_placeholder_is_escaped_for_its_place(send, server):
    request = """
        method: post
        url: /{p}
        pathParams: [{name: p, value: "${v}"}]
        query: [{name: q, value: "${v}"}]
        body: {kind: raw, language: %s, file: body}
    """
    send(request % "json", body='{"v": "${v}"}')
    encoded = "a%22%3C%26%3E%2F%2541%20%C3%A9"
    assert server.last.target == f"/base/{encoded}?q={encoded}"
    assert json.loads(server.last.body) == {"v": AWKWARD}
    send(request % "xml", body="<v>${v}</v>")
    assert server.last.body.decode() == "<v>a&quot;&lt;&amp;&gt;/%41 é</v>"
    assert server.last.headers["Content-Type"] == "application/xml"
    send("{method: POST, url: /, body: {kind: form, fields: [{name: v, value: '${v}'}]}}")
    assert server.last.form == [("v", AWKWARD)]


def test_parts_and_binary_bodies_read_files(send, server, cli):
    cli.write({"photo.png": b"\x89\r\n\0"})
    send("""
        method: POST
        url: /
        headers: [{name: content-type, value: multipart/form-data}]
        body:
          kind: multipart
          parts:
            - {kind: text, name: 'a"b', value: "${v}"}
            - {kind: text, name: off, enabled: false}
            - {kind: file, name: photo, source: {kind: path, path: photo.png}}
    """)
    assert server.last.form == [('a"b', AWKWARD)]
    assert server.last.files == [("photo", "photo.png", "image/png", b"\x89\r\n\0")]
    send("{method: PUT, url: /, body: {kind: binary, source: {kind: path, path: photo.png}}}")
    assert server.last.body == b"\x89\r\n\0"


@pytest.mark.parametrize("variables", ['\'{"v": "${v}"}\'', "variables"])
def test_graphql_variables_are_text_or_a_file(send, server, variables):
    body = f"{{kind: graphql, file: query, operationName: Q, variables: {variables}}}"
    send(f"{{method: POST, url: /, body: {body}}}", query="query Q {a}", variables='{"v": "${v}"}')
    expected = {"query": "query Q {a}", "variables": {"v": AWKWARD}, "operationName": "Q"}
    assert json.loads(server.last.body) == expected


def test_typed_headers_beat_generated_ones_and_a_body_can_be_replaced(send, server):
    request = """
        method: POST
        url: /
        headers: [{name: Content-Type, value: application/vnd.a+json}]
        body: {kind: raw, file: body}
        settings: {omitHeaders: [User-Agent]}
    """
    send(request, "--body", "[1.10]", body="{}")
    assert server.last.body == b"[1.10]"
    assert server.last.headers["Content-Type"] == "application/vnd.a+json"
    assert "User-Agent" not in server.last.headers


def test_httpbin_reads_what_was_meant(send, httpbin):
    request = f"""
        method: PATCH
        url: {httpbin}/anything
        query: [{{name: q, value: "${{v}}"}}, {{name: q, value: "1+1"}}]
        body: {{kind: raw, file: body}}
    """
    echoed = json.loads(send(request, body='["${v}"]').json["body"])
    assert (echoed["args"], echoed["json"]) == ({"q": [AWKWARD, "1+1"]}, [AWKWARD])
