"""A REST mock with no mock files, as plain requests sees it."""

import json

import pytest
import requests

from wirebench_core.workbench import Workbench


def test_examples_come_first_and_samples_fill_in(library, start):
    url = start()
    assert requests.get(f"{url}/loans/7").json() == {"title": "Dune", "days": 14}
    made = requests.post(f"{url}/loans", json={"title": "Emma", "days": 3})
    assert made.status_code == 201
    assert made.json().keys() == {"title", "days", "password"}
    assert requests.post(f"{url}/loans", data={"title": "Emma", "days": 3}).status_code == 201
    gone = requests.delete(f"{url}/loans/7")
    assert (gone.status_code, gone.content) == (204, b"")


def test_declared_headers_are_sent_unless_they_would_misdescribe_the_body(library, start):
    headers = requests.post(f"{start()}/loans", json={"title": "Emma", "days": 3}).headers
    assert (headers["location"], headers["x-left"]) == ("/loans/%C3%A9", "3,3")
    assert "content-encoding" not in headers


def test_a_request_is_routed_as_a_real_server_would(library, start):
    url = start()
    assert requests.get(f"{url}/loans/overdue").text == "none"
    for path in ("/v1/loans/7", "/loans/7/", "/loans/%37"):
        assert requests.get(url + path).json()["title"] == "Dune"
    head = requests.head(f"{url}/loans/7")
    assert (head.status_code, head.content) == (200, b"")
    wrong = requests.put(f"{url}/loans/7")
    assert (wrong.status_code, wrong.headers["allow"]) == (405, "DELETE, GET")
    unknown = requests.get(f"{url}/loan")
    assert unknown.status_code == 404
    assert "'GET /loans'" in unknown.json()["message"]


def test_headers_choose_the_media_type_and_the_status(library, start):
    url = start() + "/loans/7"
    as_xml = requests.get(url, headers={"Accept": "application/json;q=0.5, application/*"})
    assert "<title>Dune</title>" in as_xml.text
    gone = requests.get(url, headers={"Prefer": "code=404"})
    assert (gone.status_code, gone.json()) == (404, {"error": "gone"})
    assert requests.get(url, headers={"Prefer": "code=418"}).json()["code"] == "status-not-declared"


def test_a_wrong_request_is_refused_with_the_field_named(library, start):
    url = start()
    as_json = {"Content-Type": "application/json"}
    for method, path, options, status, named in [
        ("GET", "/loans", {}, 400, "'limit'"),
        ("GET", "/loans?limit=51", {}, 400, "/query/limit"),
        ("GET", "/loans/seven", {}, 400, "/path/no"),
        ("POST", "/loans", {"json": {"title": "Emma", "days": "3"}}, 400, "/body/days"),
        ("POST", "/loans", {"data": {"title": "Emma", "days": 0}}, 400, "/body/days"),
        ("POST", "/loans", {"data": "{", "headers": as_json}, 400, "not application/json"),
        ("POST", "/loans", {"data": "[" * 50_000, "headers": as_json}, 400, "nested"),
        ("POST", "/loans", {}, 400, "empty"),
        ("POST", "/loans", {"files": {"title": b"x"}}, 415, "multipart/form-data"),
    ]:
        reply = requests.request(method, url + path, **options)
        assert (reply.status_code, named in reply.json()["message"]) == (status, True), reply.text


def imported(cli, paths):
    document = {"openapi": "3.1.0", "info": {"title": "Api", "version": "1"}, "paths": paths}
    cli.write({"api.json": json.dumps(document)})
    cli.json("import", "api.json")


def answering(text, *parameters):
    content = {"text/plain": {"example": text}}
    return {"get": {"parameters": parameters, "responses": {"200": {"content": content}}}}


NUMBERS = {"type": "array", "items": {"type": "integer"}, "minItems": 2}
POINT = {
    "type": "object",
    "required": ["x", "y"],
    "properties": {"x": {"type": "integer"}, "y": {"type": "integer"}},
}
STYLES = [
    ("path", "simple", False, NUMBERS, "/1,2"),
    ("path", "simple", False, POINT, "/x,1,y,2"),
    ("path", "simple", True, POINT, "/x=1,y=2"),
    ("path", "label", True, NUMBERS, "/.1.2"),
    ("path", "matrix", False, NUMBERS, "/;p=1,2"),
    ("path", "matrix", True, POINT, "/;x=1;y=2"),
    ("query", "form", True, NUMBERS, "?p=1&p=2"),
    ("query", "form", False, NUMBERS, "?p=1%2C2"),
    ("query", "form", True, POINT, "?x=1&y=2&other=a"),
    ("query", "pipeDelimited", False, NUMBERS, "?p=1|2"),
    ("query", "deepObject", True, POINT, "?p[x]=1&p[y]=2"),
    ("query", "form", True, {"anyOf": [{"type": "integer"}, {"const": "all"}]}, "?p=2"),
    ("header", "simple", False, NUMBERS, "1, 2"),
    ("cookie", "form", True, {"type": "integer"}, "a=b; p=2"),
]


def test_each_style_of_parameter_is_read_and_checked(cli, start):
    paths = {}
    for at, (place, style, explode, schema, _) in enumerate(STYLES):
        parameter = {"name": "p", "in": place, "style": style, "explode": explode}
        declared = {**parameter, "required": True, "schema": schema}
        paths[f"/s{at}" + "/{p}" * (place == "path")] = answering("ok", declared)
    imported(cli, paths)
    url = start()
    for at, (place, *_, right) in enumerate(STYLES):
        for text, status in ((right, 200), (right.removesuffix("&other=a")[:-1] + "two", 400)):
            header = {"header": "p", "cookie": "cookie"}.get(place)
            target = f"{url}/s{at}" + ("" if header else text)
            reply = requests.get(target, headers={header: text} if header else {})
            assert reply.status_code == status, (text, reply.text)


def test_a_required_object_with_no_members_need_not_show_in_the_query(cli, start):
    def paged(*required):
        schema = {"type": "object", "properties": {"page": {}}, "required": required}
        return answering(
            "ok", {"name": "paging", "in": "query", "schema": schema, "required": True}
        )

    imported(cli, {"/any": paged(), "/one": paged("page")})
    url = start()
    assert requests.get(f"{url}/any").text == "ok"
    assert "'page' is missing" in requests.get(f"{url}/one").json()["message"]


def called_with_headers(cli, start, status, headers):
    imported(cli, {"/x": {"get": {"responses": {status: {"headers": headers}}}}})
    cli.json("env", "set", "mock", "--endpoint", f"Api={start()}")
    called = cli.json("call", "Api/GET /x", "-e", "mock")
    assert called["status"] == status
    assert not any("departs" in note for note in called["notes"])
    return called["headers"]


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        ({}, None),
        ({"required": True}, "http://redirect.invalid/"),
        ({"example": "http://127.0.0.1:1/next"}, "http://127.0.0.1:1/next"),
    ],
)
def test_a_redirect_leads_to_no_made_up_page(cli, start, declared, expected):
    location = {"schema": {"type": "string"}, **declared}
    assert called_with_headers(cli, start, 302, {"Location": location}).get("location") == expected


def test_headers_that_their_style_cannot_spell_still_fit_the_contract(cli, start):
    headers = {
        "X-Points": {"schema": {"type": "array", "items": POINT}},
        "X-None": {"schema": {"type": ["integer", "null"], "examples": [None]}},
        "X-Words": {"schema": {"type": "array"}, "example": ["a, b", "c"]},
    }
    sent = called_with_headers(cli, start, 200, headers)
    assert json.loads(sent["x-points"])[0].keys() == {"x", "y"}
    assert (sent["x-none"], sent["x-words"]) == ("", "a, b,c")


def test_each_cookie_has_a_line_of_its_own(cli, start):
    cookies = {"schema": {"type": "array"}, "example": ["a=1", "b=2"]}
    imported(cli, {"/x": {"get": {"responses": {200: {"headers": {"Set-Cookie": cookies}}}}}})
    assert requests.get(f"{start()}/x").cookies.get_dict() == {"a": "1", "b": "2"}


def test_unusual_paths_are_told_apart(cli, start):
    key = {"name": "key", "in": "query", "required": True, "schema": {"type": "string"}}
    expected = {
        "/files/{name}.{kind}": "/files/a.b.txt",
        "/files/{name}": "/files/a%2Fb",
        "/tree/{path+}": "/tree/a/b/c",
        "/?Action=List": "/?Action=List",
        "/": "/",
        "/café": "/caf%C3%A9",
        "/item#by-key": "/item?key=1",
        "/item#all": "/item",
    }
    imported(cli, {path: answering(path, *[key] * ("key" in path)) for path in expected})
    url = start()
    assert {
        requests.get(url + each).content.decode(): each for each in expected.values()
    } == expected


def test_a_contract_of_several_files_is_served_with_the_mocks_address(cli, start):
    cli.write(
        {
            "spec/api.yaml": """
                openapi: 3.0.3
                info: {title: Split, version: "1"}
                servers: [{url: "https://split.example"}]
                paths: {/pets: {$ref: ../shared/pets.yaml}}
                """,
            "shared/pets.yaml": """
                servers: [{url: "https://pets.example"}]
                get:
                  responses:
                    "200":
                      description: ok
                      content: {application/json: {schema: {$ref: "types/all.yaml#/Pet"}}}
                """,
            "shared/types/all.yaml": "Pet: {type: object, properties: {name: {type: string}}}",
        }
    )
    cli.json("import", "spec/api.yaml")
    url = start()
    for name in ("openapi.json", "openapi.yaml"):
        _, contract = Workbench().read_contract(f"{url}/{name}")
        assert contract.problems == ()
        assert contract.operations["GET /pets"].traits["endpoint"] == [url]
        (pet,) = contract.definitions.values()
        assert pet["properties"] == {"name": {"type": "string"}}


def test_a_swagger_document_gets_the_mocks_host(cli, start):
    cli.write({"api.yaml": "swagger: '2.0'\ninfo: {title: Old}\nhost: old.example\npaths: {}"})
    cli.json("import", "api.yaml")
    url = start()
    served = requests.get(f"{url}/swagger.json").json()
    assert f"{served['schemes'][0]}://{served['host']}" == url


def test_only_pages_of_this_machine_may_call_it(library, start):
    url = start() + "/loans/7"
    asked = {"Origin": "http://localhost:5173", "Access-Control-Request-Method": "DELETE"}
    allowed = requests.options(url, headers=asked)
    assert allowed.status_code == 200
    assert allowed.headers["access-control-allow-origin"] == "http://localhost:5173"
    assert requests.get(url, headers={"Origin": "http://localhost.example"}).status_code == 403
    assert requests.get(url, headers={"Host": "rebound.example"}).status_code == 403


def test_a_path_with_too_many_readings_is_refused_as_that(cli, start):
    kind = {"name": "kind", "in": "path", "required": True, "schema": {"enum": ["txt"]}}
    imported(cli, {"/{name}.{kind}": answering("file", kind)})
    url = start()
    assert requests.get(f"{url}/{'a.' * 60}txt").text == "file"
    assert requests.get(f"{url}/{'a.' * 60}png").json()["code"] == "invalid-request"
    assert requests.get(f"{url}/{'a.' * 70}txt").json()["code"] == "ambiguous-path"
