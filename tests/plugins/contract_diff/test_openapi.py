"""What the JSON of a REST call hides: media types, styles, XML, parts, events and webhooks."""

import json

import pytest

from tests.support.schemas import INTEGER, STRING, listed, record

JSON, XML, FORM = "application/json", "application/xml", "application/x-www-form-urlencoded"
PARTS = "multipart/form-data"
FILE = {"type": "string", "format": "binary"}


def document(operation=None, **more):
    paths = {"/a": {"post": operation or {}}}
    return {"openapi": "3.2.0", "info": {"title": "T", "version": "1"}, "paths": paths, **more}


def content(schemas, **more):
    return {"content": {name: {"schema": schema, **more} for name, schema in schemas.items()}}


def takes(schema, media=JSON, **more):
    return {"requestBody": content({media: schema}, **more)}


def gives(schemas, status="200"):
    return {"responses": {status: content(schemas)}}


def query(schema, **more):
    return {"parameters": [{"name": "q", "in": "query", "schema": schema, **more}]}


def part(content_type):
    return takes(record(f=FILE), PARTS, encoding={"f": {"contentType": content_type}})


def events(data):
    item = record(data={**STRING, "contentMediaType": JSON, "contentSchema": data})
    return {"responses": {"200": {"content": {"text/event-stream": {"itemSchema": item}}}}}


def xml(**keywords):
    return takes(record(a={**STRING, "xml": keywords}), XML)


def breaking(cli, old, new):
    cli.write({"old.json": json.dumps(old), "new.json": json.dumps(new)})
    changes = cli.json("diff-contract", "old.json", "new.json", "--fail-on", "none")["changes"]
    return [
        f"{each['kind']} {each['location']}" for each in changes if each["severity"] == "breaking"
    ]


MAIL, PHONE = (record(name, mail=STRING, phone=STRING) for name in ("mail", "phone"))
CAT, DOG = (record("kind", kind={"const": name}) for name in ("cat", "dog"))
LIST = record(a=listed(STRING))
BREAKING = [
    (query(listed(STRING)), query(listed(listed(STRING))), "type-changed request.query.q[]"),
    (
        gives({JSON: {**STRING, "format": "uri"}}),
        gives({JSON: {**STRING, "format": "uri", "enum": ["a"]}}),
        "enum-added response.200",
    ),
    (
        gives({JSON: STRING, "a/b+json": STRING}),
        gives({JSON: STRING, "a/b+json": INTEGER}),
        "type-changed response.200(a/b+json)",
    ),
    (
        gives({JSON: STRING, XML: STRING}),
        gives({JSON: STRING}),
        "response-media-type-changed response.200",
    ),
    (
        gives({"application/problem+json": STRING}),
        gives({JSON: STRING}),
        "response-media-type-changed response.200",
    ),
    (
        takes(STRING, f"{JSON}; v=1"),
        takes(STRING, f"{JSON}; v=2"),
        "request-media-type-changed request.body",
    ),
    (takes(STRING), {}, "field-removed request.body"),
    (
        {"responses": {"200": {}, "202": {}}},
        {"responses": {"200": {}}},
        "response-removed response.202",
    ),
    (gives({JSON: STRING}), gives({JSON: INTEGER}, "2XX"), "type-changed response.200"),
    (query(STRING, allowReserved=True), query(STRING), "parameter-changed request.query.q"),
    (query(STRING, allowEmptyValue=True), query(STRING), "parameter-changed request.query.q"),
    (
        query(listed(STRING)),
        query(listed(STRING), explode=False),
        "parameter-changed request.query.q",
    ),
    (query(STRING), query(listed(STRING), explode=False), "parameter-changed request.query.q"),
    (query(STRING), query(listed(STRING, minItems=2)), "type-changed request.query.q"),
    (query(listed(STRING)), query(STRING), "type-changed request.query.q"),
    (query(STRING), query(INTEGER), "type-changed request.query.q"),
    (query({**INTEGER, "default": 1}), query(INTEGER), "default-changed request.query.q"),
    (
        query({**STRING, "x-extensible-enum": ["a", "b"]}),
        query({**STRING, "x-extensible-enum": ["a"]}),
        "enum-value-removed request.query.q",
    ),
    (
        takes(record(a=listed(STRING)), FORM),
        takes(record(a=listed(STRING)), FORM, encoding={"a": {"explode": False}}),
        "parameter-changed request.body.a",
    ),
    (
        takes({"anyOf": [LIST, CAT]}, FORM),
        takes({"anyOf": [LIST, CAT]}, FORM, encoding={"a": {"explode": False}}),
        "parameter-changed request.body.a",
    ),
    (part("image/png, image/gif"), part("image/png"), "part-changed request.body.f"),
    (xml(), xml(name="b"), "field-moved request.body.a"),
    (xml(), xml(attribute=True), "field-moved request.body.a"),
    (xml(), xml(namespace="urn:x"), "field-moved request.body.a"),
    (
        takes({**record(), "xml": {"name": "a"}}, XML),
        takes({**record(), "xml": {"name": "b"}}, XML),
        "element-changed request.body",
    ),
    (
        takes(record(a=listed(STRING)), XML),
        takes(record(a=listed(STRING, xml={"wrapped": True})), XML),
        "field-moved request.body.a",
    ),
    (events(record(n=INTEGER)), events(record(n=STRING)), "type-changed response.200[].data.n"),
    (
        takes(record("mail", "phone", mail=STRING, phone=STRING)),
        takes({"oneOf": [MAIL, PHONE]}),
        "alternatives-overlap request.body",
    ),
    (
        takes({"anyOf": [MAIL, PHONE]}),
        takes({"oneOf": [MAIL, PHONE]}),
        "alternatives-overlap request.body",
    ),
    (
        takes(INTEGER),
        takes({"oneOf": [INTEGER, {"type": "number"}]}),
        "alternatives-overlap request.body",
    ),
    (
        takes({**STRING, "pattern": "(a"}),
        takes({**STRING, "pattern": "(b"}),
        "undecided request.body",
    ),
    (
        takes({"patternProperties": {"^a": STRING}}),
        takes({"patternProperties": {"^a": INTEGER}}),
        "type-changed request.body./^a/",
    ),
]
HARMLESS = [
    (takes(record(a=STRING), XML), takes(record(a=listed(STRING)), XML)),
    (takes(STRING, "text/plain"), {"requestBody": content({"text/plain": STRING, JSON: record()})}),
    (gives({"text/csv": STRING}), gives({"text/csv": STRING, JSON: record()})),
    (takes(FILE, "image/png"), takes(FILE, "image/*")),
    (gives({JSON: STRING}), gives({f"{JSON}; charset=utf-8": STRING})),
    (gives({JSON: STRING}), gives({"application/problem+json": STRING})),
    (gives({JSON: STRING}), gives({JSON: STRING}, "2XX")),
    ({}, takes(STRING)),
    (query(STRING), query(STRING, explode=False)),
    (query(STRING), query(listed(STRING))),
    (query(INTEGER), query(listed(INTEGER), explode=False)),
    (query(INTEGER), query(STRING)),
    (query({"enum": [1, 2]}), query({"enum": ["1", "2"]})),
    (query(record(a=STRING)), {"parameters": [{"name": "a", "in": "query", "schema": STRING}]}),
    (
        query({**INTEGER, "default": 1}, required=True),
        query({**INTEGER, "default": 2}, required=True),
    ),
    (takes(record(a=INTEGER), FORM), takes(record(a=STRING), FORM)),
    (
        takes(record(a=listed(STRING)), FORM),
        takes(record(a=listed(STRING)), FORM, encoding={"a": {"explode": True}}),
    ),
    (part("image/png"), part("image/png, image/gif")),
    (part("image/png"), part("image/*")),
    (takes(record(a=INTEGER), XML), takes(record(a=STRING), XML)),
    (takes({**INTEGER, "format": "int32"}), takes({"type": "number", "format": "double"})),
    (xml(), takes(record(b={**STRING, "xml": {"name": "a"}}), XML)),
    (takes(record(a=STRING)), takes(record(a={**STRING, "xml": {"name": "b"}}))),
    (takes({**STRING, "pattern": "^a"}), takes({**STRING, "pattern": ""})),
    (takes({**STRING, "pattern": "^a"}), takes({**STRING, "pattern": ".*"})),
    (takes({"enum": ["a"]}), takes({"enum": ["a"], "maxLength": 1})),
    (gives({JSON: {"anyOf": [MAIL, INTEGER]}}), gives({JSON: {"anyOf": [MAIL, INTEGER, MAIL]}})),
    (takes(CAT), takes({"oneOf": [CAT, DOG]})),
    (
        takes(record("a", a=STRING)),
        takes({"oneOf": [record("a", a=STRING), record("b", b=STRING)]}),
    ),
    (takes(STRING), takes({"oneOf": [STRING, {"type": "null"}]})),
]


@pytest.mark.parametrize(("old", "new", "expected"), BREAKING)
def test_a_change_of_the_bytes_breaks(cli, old, new, expected):
    assert breaking(cli, document(old), document(new)) == [expected]


@pytest.mark.parametrize(("old", "new"), HARMLESS)
def test_a_change_that_keeps_the_bytes_breaks_nothing(cli, old, new):
    assert breaking(cli, document(old), document(new)) == []


def test_an_optional_objects_new_required_field_breaks(cli):
    old, new = (document(query(record(*names, a=STRING, b=STRING))) for names in ([], ["a"]))
    assert breaking(cli, old, new)


def test_a_whole_query_is_compared_though_a_parameter_stands_beside_it(cli):
    def operation(schema):
        whole = {"name": "all", "in": "querystring", **content({JSON: schema})}
        return document({"parameters": [whole, *query(STRING)["parameters"]]})

    assert breaking(cli, operation(STRING), operation(INTEGER)) == ["type-changed request.query"]


def webhook(operation):
    return document(webhooks={"paid": {"post": operation}})


def callback(operation):
    return document({"callbacks": {"paid": {"{$request.body#/url}": {"post": operation}}}})


@pytest.mark.parametrize("sent", [webhook, callback])
def test_the_client_reads_what_a_webhook_or_a_callback_sends(cli, sent):
    optional, required = sent(takes(record(a=STRING))), sent(takes(record("a", a=STRING)))
    assert breaking(cli, optional, required) == []
    assert breaking(cli, required, optional) == ["field-optional request.body.a"]
    assert breaking(cli, optional, document()) == ["operation-removed operation"]


def test_a_new_discriminator_breaks(cli):
    def pets(name):
        branches = [{"$ref": f"#/components/schemas/{each}"} for each in ("Cat", "Dog")]
        schemas = {each: record(a=STRING, b=STRING) for each in ("Cat", "Dog")}
        union = {"oneOf": branches, "discriminator": {"propertyName": name}}
        return document(takes(union), components={"schemas": schemas})

    assert "discriminator-changed request.body" in breaking(cli, pets("a"), pets("b"))


def test_hand_written_requests_are_affected(cli):
    def api(schema):
        variable = {"name": "id", "in": "path", "required": True, "schema": schema}
        paths = {"/pets/{id}": {"get": {"parameters": [variable]}}, "/pets/mine": {"get": {}}}
        return json.dumps(document(servers=[{"url": "http://127.0.0.1:9/v1"}]) | {"paths": paths})

    cli.write({"old.json": api(STRING), "new.json": api(INTEGER)})
    cli.json("import", "old.json")
    requests = {
        "T/requests/plain": "url: /pets/rex?full=1",
        "T/requests/filled": 'url: "${base}/v1/pets/${id}"',
        "T/requests/literal": "url: /pets/mine",
        "T/requests/method": "url: /pets/rex\nmethod: PUT",
        "Loose/requests/same": "url: /pets/rex",
        "Loose/requests/elsewhere": "url: http://127.0.0.1:8/v1/pets/rex",
    }
    cli.write({f"apis/{name}.request.yaml": text for name, text in requests.items()})
    cli.write({"apis/Loose/api.yaml": "baseUrl: http://127.0.0.1:9/v1"})
    affected = cli.json("diff-contract", "project:T", "new.json", code=1)["affected"]["requests"]
    assert {path for path in affected if "/pets/" not in path} == {
        "T/plain",
        "T/filled",
        "Loose/same",
    }


def answers(**schemas):
    responses = {status.lstrip("_"): content({JSON: one}) for status, one in schemas.items()}
    return document({"responses": responses})


def test_a_status_is_compared_with_what_covered_it(cli):
    general, special = answers(_200=STRING, default=STRING), answers(_200=STRING, _404=INTEGER)
    both = answers(_200=STRING, _404=INTEGER, default=STRING)
    for old, new in ((general, both), (special, general)):
        assert breaking(cli, old, new) == ["type-changed response.404"]
    assert breaking(cli, answers(_2XX=STRING), answers(_2XX=STRING, _200=INTEGER)) == [
        "type-changed response.200"
    ]
    assert breaking(cli, general, answers(_200=STRING, _201=INTEGER, default=STRING)) == []


def test_a_removed_status_is_compared_with_what_now_covers_it(cli):
    general = answers(_200=STRING, default=STRING)
    old = answers(_200=STRING, _404=INTEGER, default=STRING)
    assert breaking(cli, old, general) == ["type-changed response.404"]
    alike = answers(_200=STRING, _404=STRING, default=STRING)
    assert breaking(cli, alike, general) == []
    header = {"X-Why": {"required": True, "schema": STRING}}
    alike["paths"]["/a"]["post"]["responses"]["404"]["headers"] = header
    assert breaking(cli, alike, general) == ["field-removed response.404.headers.X-Why"]


def test_a_lost_way_to_get_a_token_breaks(cli):
    def secured(**flows):
        declared = {name: {"tokenUrl": url, "scopes": {}} for name, url in flows.items()}
        schemes = {"k": {"type": "oauth2", "flows": declared}}
        return document({"security": [{"k": []}]}, components={"securitySchemes": schemes})

    old = secured(password="/token")
    for new in (secured(password="/other"), secured(clientCredentials="/token")):
        assert breaking(cli, old, new) == ["token-source-changed tokenSource.oauth2"]
    assert breaking(cli, old, secured(password="/token", clientCredentials="/token")) == []
    assert breaking(cli, old, document()) == []


def test_only_a_lost_url_breaks(cli):
    def regions(*names):
        variables = {"r": {"default": names[0], "enum": names}}
        return document(servers=[{"url": "https://{r}.test/v1", "variables": variables}])

    assert breaking(cli, regions("a", "b"), regions("a")) == ["endpoint-changed endpoint"]
    assert breaking(cli, regions("a", "b"), regions("b", "a")) == []
    assert breaking(cli, regions("a"), document(servers=[{"url": "https://a.test/v1/"}])) == []
    moved = document(servers=[{"url": "https://a.test"}]) | {"paths": {"/v1/a": {"post": {}}}}
    assert breaking(cli, regions("a"), moved) == []


def test_documents_with_nothing_to_compare_do_not_pass(cli):
    cli.write({"empty.json": json.dumps(document() | {"paths": {}})})
    assert cli("diff-contract", "empty.json", "empty.json").error_code == "invalid-contract"
