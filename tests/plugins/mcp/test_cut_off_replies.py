"""JSON that stops short is reported in plain words."""

import pytest
from werkzeug import Response

CONTRACT = """
openapi: 3.0.3
info: {title: Desk, version: "1"}
paths:
  /rows:
    get:
      operationId: rows
      responses:
        "200": {description: "", content: {application/json: {schema: {type: object}}}}
"""


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"a": [1', "The JSON is cut off"),
        ('{"a": "te', "The JSON is cut off"),
        ('{"a": tr', "The JSON is cut off"),
        (" \n", "The text is empty"),
    ],
)
def test_a_call_says_why_the_reply_is_not_json(cli, serve, start, tmp_path, body, cause):
    url = serve.function(lambda _: Response(body, content_type="application/json"))
    (tmp_path / "desk.yaml").write_text(f"{CONTRACT}servers: [{{url: '{url}'}}]")
    cli.json("import", tmp_path / "desk.yaml", "--name", "Desk")
    assert cause in cli("call", "desk_rows").out
    assert cause in " ".join(start("--allow-send").call("desk_rows")["notes"])
