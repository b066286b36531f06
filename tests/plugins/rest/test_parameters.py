import pytest

VALUES = {"string": "blue", "array": ["blue", "black"], "object": {"R": 100, "G": 200}}


def with_parameter(api, location, schema, path="/x", version="3.0.3", **keys):
    parameter = {"name": "color", "in": location, "schema": schema, **keys}
    api.load("", version, paths={path: {"get": {"operationId": "get", "parameters": [parameter]}}})


def with_each_type(api, location, style, explode):
    paths = {
        f"/{kind}" + "/{color}" * (location == "path"): {
            "get": {
                "operationId": kind,
                "parameters": [
                    {"name": "color", "in": location, "schema": {"type": kind}}
                    | {"style": style, "explode": explode}
                ],
            }
        }
        for kind in VALUES
    }
    api.load("", paths=paths)


@pytest.mark.parametrize(
    ("style", "explode", "expected"),
    [
        ("simple", False, ["blue", "blue,black", "R,100,G,200"]),
        ("simple", True, ["blue", "blue,black", "R=100,G=200"]),
        ("label", False, [".blue", ".blue,black", ".R,100,G,200"]),
        ("label", True, [".blue", ".blue.black", ".R=100.G=200"]),
        ("matrix", False, [";color=blue", ";color=blue,black", ";color=R,100,G,200"]),
        ("matrix", True, [";color=blue", ";color=blue;color=black", ";R=100;G=200"]),
    ],
)
def test_path_styles(api, style, explode, expected):
    with_each_type(api, "path", style, explode)
    targets = [api.sent(kind, path={"color": value}).target for kind, value in VALUES.items()]
    assert [target.split("/")[2] for target in targets] == expected


@pytest.mark.parametrize(
    ("style", "explode", "expected"),
    [
        ("form", False, ["color=blue,black", "color=R,100,G,200"]),
        ("form", True, ["color=blue&color=black", "R=100&G=200"]),
        ("spaceDelimited", False, ["color=blue%20black", "color=R%20100%20G%20200"]),
        ("pipeDelimited", False, ["color=blue%7Cblack", "color=R%7C100%7CG%7C200"]),
        (
            "deepObject",
            True,
            ["color%5B%5D=blue&color%5B%5D=black", "color%5BR%5D=100&color%5BG%5D=200"],
        ),
    ],
)
def test_query_styles(api, style, explode, expected):
    with_each_type(api, "query", style, explode)
    targets = [api.sent(kind, query={"color": value}).target for kind, value in VALUES.items()]
    assert [target.partition("?")[2] for target in targets] == ["color=blue", *expected]


def test_headers_and_cookies(api):
    api.load("""
        paths:
          /x:
            post:
              parameters:
                - {name: X-List, in: header, schema: {type: array}}
                - {name: X-Map, in: header, explode: true, schema: {type: object}}
                - {name: Accept, in: header, required: true, schema: {type: string}}
                - {name: theme, in: cookie, schema: {type: string}}
                - {name: seen, in: cookie, schema: {type: boolean}}
    """)
    seen = api.sent(
        headers={"X-List": [1, "a b"], "X-Map": {"a": 1}}, cookies={"theme": "a; b=c", "seen": True}
    )
    assert (seen.headers["X-List"], seen.headers["X-Map"]) == ("1,a b", "a=1")
    assert seen.headers["Cookie"] == "theme=a%3B%20b=c; seen=true"


@pytest.mark.parametrize(
    ("value", "sent"), [("s%3Aabc", "color=s%3Aabc"), ("5%41 off", "color=5%2541%20off")]
)
def test_a_cookie_is_sent_as_it_is_or_wholly_encoded(api, value, sent):
    with_parameter(api, "cookie", {"type": "string"})
    assert api.sent("get", cookies={"color": value}).headers["Cookie"] == sent


def test_an_empty_query_value_keeps_its_equals_sign(api):
    with_parameter(api, "query", {"type": "array"})
    assert api.sent("get", query={"color": ["a b", "", "c"]}).target == (
        "/x?color=a%20b&color=&color=c"
    )


def test_equal_names_in_different_places_stay_apart(api):
    api.load("""
        paths:
          /x/{id}:
            parameters:
              - {name: id, in: path, schema: {type: integer}}
              - {name: environment, in: query, schema: {type: integer}}
            post:
              parameters:
                - {name: id, in: query, schema: {type: integer}}
                - {name: id, in: header, schema: {type: integer}}
                - {name: environment, in: query, schema: {type: string}}
              requestBody: {content: {application/json: {schema: {type: object}}}}
    """)
    query = {"id": 2, "environment": "e"}
    seen = api.sent("POST /x/{id}", path={"id": 1}, query=query, headers={"id": 3}, body={"id": 4})
    assert (seen.target, seen.headers["Id"]) == ("/x/1?environment=e&id=2", "3")
    assert seen.body.split() == [b"{", b'"id":', b"4", b"}"]


def test_a_path_value_is_one_segment_whatever_it_holds(api):
    with_parameter(api, "path", {"type": "string"}, "/x/{color}/y")
    for value, segment in [
        ("a/b?c#d", "a%2Fb%3Fc%23d"),
        ("a%2Fb 100%", "a%252Fb%20100%25"),
        ("%2e%2e", "%252e%252e"),
        ("é{color},;", "%C3%A9%7Bcolor%7D%2C%3B"),
    ]:
        assert api.sent("get", path={"color": value}).target == f"/x/{segment}/y"
    for value in ("..", ".", ""):
        assert "color" in api.refusal("get", path={"color": value})
    assert "color" in api.refusal("get", path={})


def test_a_comma_inside_an_item_is_not_a_delimiter(api):
    with_parameter(api, "query", {"type": "array"}, explode=False)
    seen = api.sent("get", query={"color": ["a,b", "c&d=+", True]})
    assert seen.target == "/x?color=a%2Cb,c%26d%3D%2B,true"


def test_reserved_characters_pass_where_the_contract_allows_them(api):
    with_parameter(api, "query", {"type": "string"}, allowReserved=True)
    assert api.sent("get", query={"color": "a/b:c&d#"}).target == "/x?color=a/b:c%26d%23"


def test_numbers_are_written_plainly_and_exactly(api):
    api.load("""
        paths:
          /x:
            get:
              parameters:
                - {name: n, in: query, schema: {type: integer}}
                - {name: d, in: query, schema: {type: number}}
                - {name: gone, in: query, schema: {type: string, nullable: true}}
    """)
    arguments = '{"query": {"n": 1.0E2, "d": 0.000000012345678901234567890, "gone": null}}'
    api.cli.json("call", "Api/GET /x", "--args", arguments)
    assert api.server.last.target == "/x?n=100&d=0.000000012345678901234567890"


def test_a_parameter_in_a_media_type_and_a_whole_query(api):
    api.load(
        """
        paths:
          /x:
            get:
              parameters: [{name: f, in: query, content: {application/json: {schema: {}}}}]
            query:
              parameters:
                - name: all
                  in: querystring
                  content: {application/x-www-form-urlencoded: {schema: {type: object}}}
        """,
        "3.2.0",
    )
    assert api.sent("GET /x", query={"f": {"a": 1}}).target == "/x?f=%7B%22a%22%3A1%7D"
    seen = api.sent("QUERY /x", query={"a": [1, 2], "b": "c d"})
    assert (seen.method, seen.target) == ("QUERY", "/x?a=1&a=2&b=c%20d")


def test_swagger_collection_formats(api):
    formats = ("csv", "ssv", "tsv", "pipes", "multi")
    parameters = [
        {"name": name, "in": "query", "type": "array", "collectionFormat": name, "items": {}}
        for name in formats
    ]
    api.load("basePath: /v2/", "2.0", paths={"/x": {"get": {"parameters": parameters}}})
    seen = api.sent("GET /x", query=dict.fromkeys(formats, (1, 2)))
    assert seen.target == "/v2/x?csv=1,2&ssv=1%202&tsv=1%092&pipes=1%7C2&multi=1&multi=2"


def test_an_unknown_parameter_is_refused_by_name(api):
    with_parameter(api, "query", {"type": "string"})
    assert "colour" in api.refusal("get", query={"colour": "red"})


def test_paths_in_the_dialects_of_gateways(api):
    api.load("""
        paths:
          /a/{proxy+}: {get: {parameters: [{name: proxy, in: path, schema: {type: string}}]}}
          /b/{id}#variant: {get: {}}
          /c?fixed=1: {get: {parameters: [{name: q, in: query, schema: {type: string}}]}}
    """)
    assert api.sent("GET /a/{proxy+}", path={"proxy": "p"}).target == "/a/p"
    assert api.sent("GET /b/{id}#variant", path={"id": "7"}).target == "/b/7"
    assert api.sent("GET /c?fixed=1", query={"q": "2"}).target == "/c?fixed=1&q=2"
    assert api.defects() == [("invalid-parameter", "openapi.yaml#/paths/~1b~1{id}#variant/get")]


def test_a_path_that_is_a_url_stays_under_the_base(api, serve):
    elsewhere = serve.closed()
    api.load("", paths={f"{elsewhere}/x": {"get": {"operationId": "get"}}})
    assert api.sent("get").target == f"/{elsewhere}/x"


def test_a_required_list_that_is_empty_is_sent_or_refused_but_never_dropped(api):
    listed = "in: query, required: true, schema: {type: array, items: {type: integer}}"
    parameters = f"[{{name: joined, explode: false, {listed}}}, {{name: spread, {listed}}}]"
    api.load(f"paths: {{/x: {{post: {{parameters: {parameters}}}}}}}")
    assert api.sent(query={"joined": [], "spread": [1]}).target == "/x?joined=&spread=1"
    assert "'spread'" in api.refusal(query={"joined": [1], "spread": []})


@pytest.mark.parametrize(
    ("version", "target"), [("3.1.0", "/x/a%3Ab%2Fc%3D"), ("3.2.0", "/x/a:b%2Fc=")]
)
def test_a_path_takes_reserved_characters_from_3_2_on(api, version, target):
    api.load(f"""
        openapi: {version}
        paths:
          /x/{{id}}:
            get:
              operationId: get
              parameters:
                - {{name: id, in: path, required: true, allowReserved: true, schema: {{}}}}
    """)
    assert api.sent("get", path={"id": "a:b/c="}).target == target


def test_a_form_field_takes_reserved_characters_where_it_is_allowed_to(api):
    api.load("""
        paths:
          /x:
            post:
              operationId: post
              requestBody:
                content:
                  application/x-www-form-urlencoded:
                    schema: {properties: {next: {type: string}, name: {type: string}}}
                    encoding: {next: {allowReserved: true}}
    """)
    seen = api.sent("post", body={"next": "/a?b=c&d+", "name": "/ a"})
    assert seen.body == b"next=/a?b=c%26d%2B&name=%2F+a"
