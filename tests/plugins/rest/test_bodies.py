import base64
import email
import json

import pytest
from lxml import etree

from wirebench_core.workbench import Workbench

BYTES = bytes(range(256))
BASE64 = base64.b64encode(BYTES).decode()


@pytest.mark.parametrize(
    ("schema", "body"), [("{type: array}", [1, "é"]), ("{type: string}", 'a"b'), ("{}", None)]
)
def test_a_json_body_need_not_be_an_object(api, schema, body):
    api.posting(schema)
    seen = api.sent(body=body)
    assert (json.loads(seen.body), seen.headers["Content-Type"]) == (body, "application/json")


def test_a_form_follows_its_encodings(api):
    api.load("""
        paths:
          /x:
            post:
              requestBody:
                content:
                  application/x-www-form-urlencoded:
                    schema: {type: object}
                    encoding:
                      card: {style: deepObject, explode: true}
                      csv: {explode: false}
    """)
    card = {"owner": {"name": "A"}, "items": [{"id": 1}]}
    body = {"text": "a&b %41+", "on": False, "list": [1, 2], "map": {"a": 1}, "csv": [1, 2]}
    assert api.sent(body={**body, "card": card}).form == [
        ("text", "a&b %41+"),
        ("on", "false"),
        ("list", "1"),
        ("list", "2"),
        ("map", '{"a":1}'),
        ("csv", "1,2"),
        ("card[owner][name]", "A"),
        ("card[items][0][id]", "1"),
    ]


UPLOAD = """
    type: object
    required: [file]
    example: {file: my photo.png}
    properties:
      file: {type: string, format: binary, maxLength: 300}
      more: {type: array, items: {type: string, contentMediaType: image/png}}
      note: {type: string}
      meta: {type: object}
"""


def test_multipart_files_keep_their_bytes(api):
    api.posting(UPLOAD, "multipart/form-data")
    more = ["data:image/gif;name=a%20b.gif;base64,R0lG", "UE5H"]
    seen = api.sent(body={"file": BASE64, "more": more, "note": "é", "meta": {"a": 1}})
    assert seen.files == [
        ("file", "file", "application/octet-stream", BYTES),
        ("more", "a b.gif", "image/gif", b"GIF"),
        ("more", "more", "image/png", b"PNG"),
    ]
    assert (seen.form[0], json.loads(seen.form[1][1])) == (("note", "é"), {"a": 1})
    assert "/body/file" in api.refusal(body={"file": "not base64!"})


def test_a_part_may_be_a_file_by_its_media_type_alone(api):
    content = {
        "schema": {"properties": {"logo": {}}},
        "encoding": {"logo": {"contentType": "image/png"}},
    }
    operation = {"requestBody": {"content": {"multipart/form-data": content}}}
    api.load("", "3.1.0", paths={"/x": {"post": operation}})
    assert api.sent(body={"logo": BASE64}).files == [("logo", "logo", "image/png", BYTES)]


def test_the_saved_request_of_an_upload_can_be_sent(api):
    api.posting(UPLOAD, "multipart/form-data")
    api.cli.json("send", "POST /x")
    assert api.server.last.files == [("file", "file", "application/octet-stream", b"sample")]


def test_swagger_form_parameters_become_a_form_or_parts(api):
    api.load(
        """
        paths:
          /x:
            post:
              parameters:
                - {name: file, in: formData, type: file, required: true}
                - {name: tags, in: formData, type: array, items: {type: string}}
            put:
              parameters: [{name: age, in: formData, type: integer, minimum: 1}]
        """,
        "2.0",
    )
    seen = api.sent(body={"file": BASE64, "tags": ["a", "b"]})
    assert (seen.files[0][3], seen.form) == (BYTES, [("tags", "a,b")])
    assert api.sent("PUT /x", body={"age": 3}).body == b"age=3"
    assert "age" in api.refusal("PUT /x", body={"age": 0})


@pytest.mark.parametrize(
    ("declared", "schema", "body", "content_type", "content"),
    [
        ("text/csv", "{type: string}", "a,é\r\n", "text/csv", "a,é\r\n".encode()),
        ("text/plain; charset=latin-1", "{}", "é", "text/plain; charset=latin-1", b"\xe9"),
        ("application/pdf", "{}", BASE64, "application/pdf", BYTES),
        ("image/*", "{format: binary}", f"data:image/png;base64,{BASE64}", "image/png", BYTES),
        ("*/*", "{type: object}", {}, "application/json", b"{}"),
        ("application/yaml", "{type: object}", {"a": "no"}, "application/yaml", b'a: "no"\n'),
        ("application/x-ndjson", "{}", [{"a": 1}, 2], "application/x-ndjson", b'{"a":1}\n2\n'),
    ],
    ids=["text", "charset", "bytes", "range", "anything", "yaml", "lines"],
)
def test_a_body_is_written_in_its_media_type(api, declared, schema, body, content_type, content):
    api.posting(schema, declared)
    seen = api.sent(body=body)
    assert (seen.headers["Content-Type"], seen.body) == (content_type, content)


BOOK = """
    Book:
      type: object
      xml: {namespace: "urn:books", prefix: b}
      properties:
        id: {type: integer, xml: {attribute: true}}
        title: {type: string, xml: {name: Title}}
        lent: {type: boolean}
        note: {type: string, nullable: true}
        authors: {type: array, items: {type: string, xml: {name: author}}}
        tags: {type: array, xml: {wrapped: true}, items: {type: integer, xml: {name: tag}}}
"""


def test_xml_is_laid_out_by_the_schema_in_both_directions(api):
    api.posting("{$ref: '#/components/schemas/Book'}", "application/xml", schemas=BOOK)
    book = {"id": 7, "title": "a<b&", "lent": True, "note": None, "authors": ["A"], "tags": [1, 2]}
    sent = api.sent(body=book).body
    root = etree.fromstring(sent)
    assert (root.tag, root.attrib, root.findtext("Title")) == (
        "{urn:books}Book",
        {"id": "7"},
        "a<b&",
    )
    assert (root.findtext("author"), root.xpath("tags/tag/text()")) == ("A", ["1", "2"])
    api.server.answer(sent, "text/xml; charset=utf-8")
    assert api.call(body=book)["result"] == book
    assert api.problems("<Book id='x'/>") == [("type", "/id")]
    assert "XML" in api.refusal(body={"title": "\0"})


def test_json_is_preferred_and_the_caller_may_choose_another_type(api):
    api.load("""
        paths:
          /x:
            post:
              requestBody:
                content: &both
                  application/xml: {schema: {type: object, xml: {name: a}}}
                  application/json: {schema: {type: object, xml: {name: a}}}
              responses: {200: {content: *both}}
    """)
    seen = api.sent(body={})
    assert (seen.body, seen.headers["Accept"].split(",")[0]) == (b"{}", "application/json")
    seen = api.sent(body={"b": 1}, headers={"Content-Type": "application/xml"})
    assert b"".join(seen.body.split()) == b"<a><b>1</b></a>"


def test_an_optional_body_is_shown_but_never_invented_for_a_call(api):
    api.load("""
        paths:
          /x:
            post:
              requestBody:
                content: {application/json: {schema: {type: object}, example: '{"a": 1}'}}
    """)
    assert json.loads(api.generated()["body"]) == {"a": 1}
    assert api.sent().body == b""


def test_a_part_is_a_file_by_its_encoding_also_behind_a_reference(api):
    api.load(
        """
        paths:
          /x:
            post:
              requestBody:
                content:
                  multipart/form-data:
                    schema: {$ref: '#/components/schemas/Upload'}
                    encoding: {photo: {contentType: image/png}}
        components: {schemas: {Upload: {properties: {photo: {}, any: {}, link: {type: string}}}}}
        """,
        "3.1.0",
    )
    url = "data:text/csv;name=a.csv;base64,aGk="
    seen = api.sent(body={"photo": "aGk=", "any": url, "link": url})
    assert seen.files == [
        ("photo", "photo", "image/png", b"hi"),
        ("any", "a.csv", "text/csv", b"hi"),
    ]
    assert seen.form == [("link", url)]


def test_the_parts_of_a_list_take_their_media_types_by_position(api):
    api.load(
        """
        paths:
          /x:
            post:
              requestBody:
                content:
                  multipart/mixed:
                    schema: {type: array, prefixItems: [{type: string, format: binary}]}
                    prefixEncoding: [{contentType: image/png}]
                    itemEncoding: {contentType: text/csv}
        """,
        "3.2.0",
    )
    body = api.sent(body=["aGk=", "a,b"]).body
    assert b"image/png\r\n\r\nhi\r\n" in body
    assert b"text/csv\r\n\r\na,b\r\n" in body


@pytest.mark.parametrize(
    ("schema", "argument"),
    [
        ("{type: object}", "aGk="),
        ("{type: object, format: file}", "aGk="),
        ("{type: string}", "data:;base64,aGk="),
    ],
)
def test_bytes_can_be_sent_however_the_schema_spells_them(api, schema, argument):
    api.posting(schema, "application/octet-stream")
    assert api.sent(body=argument).body == b"hi"


RELATED = """
    paths:
      /x:
        post:
          operationId: upload
          requestBody:
            required: true
            content:
              multipart/related:
                schema:
                  required: [photo]
                  properties: {note: {type: string}, photo: {type: string, format: binary}}
                encoding:
                  note: {headers: {X-Lines: {required: true, schema: {type: integer}}}}
                  photo:
                    headers:
                      Content-ID: {required: true, schema: {type: string}, example: <photo>}
                      X-Size: {schema: {type: array, items: {type: integer}}}
                      Content-Disposition: {required: true, schema: {type: string}}
          responses: {200: {}}
"""


def parts_of(seen):
    head = f"Content-Type: {seen.headers['Content-Type']}\r\n\r\n".encode()
    return email.message_from_bytes(head + seen.body).get_payload()


def test_a_part_is_sent_with_its_own_headers(api):
    api.load(RELATED)
    headers = {"photo": {"Content-ID": "<a@b>", "X-Size": [3, 4]}}
    note, photo = parts_of(api.sent(body={"note": "Hi", "photo": "aGk="}, partHeaders=headers))
    assert (photo["Content-ID"], photo["X-Size"], photo.get_filename()) == ("<a@b>", "3,4", "photo")
    assert note.keys() == ["Content-Disposition"]
    assert "partHeaders" in api.refusal(body={"photo": "aGk="})


def test_a_saved_request_has_the_required_headers_of_its_parts(api):
    api.load(RELATED)
    api.cli.json("send", "upload")
    (photo,) = parts_of(api.server.last)
    assert (photo["Content-ID"], photo["X-Size"]) == ("<photo>", None)


def test_a_line_break_in_a_parts_header_is_refused(api):
    api.load(RELATED)
    arguments = {"body": {"photo": "aGk="}, "partHeaders": {"photo": {"Content-ID": "a\r\nB: c"}}}
    ran = api.cli("call", "Api/upload", "--args", arguments)
    assert (ran.code, ran.error_code, api.server.seen) == (2, "invalid-header", [])


@pytest.mark.parametrize("photo", ["aGk=", "AP8A/w=="])
def test_a_credential_in_a_parts_header_is_neither_kept_nor_saved(api, photo):
    api.load(
        RELATED.replace("X-Size: {schema: {type: array,", "X-API-Key: {schema: {type: string,")
    )
    headers = {"photo": {"Content-ID": "<a@b>", "X-API-Key": "hunter-2222"}}
    called = api.call(body={"photo": photo}, partHeaders=headers)
    assert parts_of(api.server.last)[0]["X-API-Key"] == "hunter-2222"
    with Workbench(api.cli.project) as bench:
        kept = bench.history.get(called["historyId"]).request.message().body
    assert b"X-API-Key: <redacted>\r\n" in kept
    saved = api.cli.json("save", called["historyId"], "--name", "Mine")
    assert "hunter" not in (api.cli.project / saved["file"]).read_text()
