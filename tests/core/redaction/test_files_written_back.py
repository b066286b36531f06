"""A file of settings that an agent reads inside a reply, changes and writes back."""

import base64
import json
import re

import pytest

from tests.support.mcp import embed
from tests.support.shop import Shop
from wirebench_core.model.exchange import Message
from wirebench_core.redaction import MASK, Redactor

PASSWORD = "Maple#Drum&19"
FILE = "[db]\ntitle = Old\npassword = Grün-Drum-19\nport = 5432\n"
ENCODERS = [base64.b64encode, base64.encodebytes]


@pytest.fixture
def shop(cli, serve):
    shop = Shop(cli, serve)
    shop.save("{method: POST, url: /orders}", "Write")
    return shop


@pytest.fixture
def agent(shop, project):
    with embed(project, "--allow-send") as connected:
        yield connected


def read(shop, agent, content):
    shop.answer({"item": content})
    got = agent.call("shop_get_order", path={"id": 1})
    return got["result"]["item"], got["handles"]["/item"]


def shown(text):
    return Redactor().masker().message(Message.of_text(text)).text


@pytest.mark.parametrize(
    "file",
    [
        "[db]\npassword = {}\n",
        "[db]\r\npassword={}\r\nport=1",
        "[db]\n\tpassword\t= {}\n",
        "[db]\npassword ={}\n",
        "[db]\npassword= {}\n",
        'title = "a"\npassword = "{}"\n',
        "a: 1\napi_key: {}\n",
        "a=1\ndb.password={}",
        "DB_PASSWORD={}",
        "connect(password='{}')",
        "$db['password'] = '{}';",
        "['password' => '{}', 'user' => 'ann']",
        "define('DB_PASSWORD', '{}');",
    ],
)
def test_a_setting_is_masked_whole_in_a_file_and_in_a_string(file):
    assert shown(file.format(PASSWORD)) == file.format(MASK)
    assert json.loads(shown(json.dumps({"a": file.format(PASSWORD)}))) == {"a": file.format(MASK)}


@pytest.mark.parametrize("text", ["password={}&user=ann\n", "Password={};User Id=ann\n"])
def test_further_fields_on_the_line_stay(text):
    assert shown(text.format("Drum-19")) == text.format(MASK)


def test_a_sign_on_issues_a_credential(shop, agent):
    shop.answer({"result": "561a1c81-8347-4360-9ccd-12246087f178"})
    got = agent.call("request", container="Shop", method="POST", path="/signOn")
    assert got["result"] == {"result": MASK}


@pytest.mark.parametrize("title", ["N", "Ne", "New"])
@pytest.mark.parametrize("encode", ENCODERS)
@pytest.mark.parametrize("comes_encoded", [False, True])
def test_a_handle_is_filled_in_a_file_that_goes_out_in_base64(
    shop, agent, title, encode, comes_encoded
):
    if comes_encoded:
        item, handle = read(shop, agent, base64.b64encode(FILE.encode()).decode())
        text = handle.join(base64.b64decode(piece).decode() for piece in item.split(MASK))
    else:
        item, handle = read(shop, agent, FILE)
        text = item.replace(MASK, handle)
    body = {"item": encode(text.replace("Old", title).encode()).decode()}
    agent.call("shop_create_order", body=body)
    agent.call("send", item="Write", body=json.dumps(body))
    written = [base64.b64decode(request.json["item"]).decode() for request in shop.received[1:]]
    assert written == [FILE.replace("Old", title)] * 2


@pytest.mark.parametrize("stand_in", [MASK, "&lt;redacted&gt;", "wbh_" + "0" * 32])
@pytest.mark.parametrize("form", ["", "#base64"])
def test_an_upload_with_no_value_behind_its_mask_is_refused(shop, agent, project, stand_in, form):
    (file := project / "app.ini").write_text(f"password = {stand_in}\n")
    arguments = {"container": "Shop", "method": "PUT", "path": "/a", "body": file.as_uri() + form}
    assert re.search("redacted|handle", str(agent.refusal("request", **arguments)))
    assert not shop.received


@pytest.mark.parametrize("in_base64", [False, True])
def test_a_masked_number_in_a_json_file_is_written_back_as_a_number(shop, agent, in_base64):
    file = '{"title": "Old", "pin": 1234}'
    item, handle = read(shop, agent, file)
    text = item.replace(MASK, handle)
    if in_base64:
        file, text = (base64.b64encode(each.encode()).decode() for each in (file, text))
    body = {"item": text}
    agent.call("shop_create_order", body=body)
    agent.call("send", item="Write", body=json.dumps(body))
    agent.call("request", container="Shop", method="POST", path="/orders", body=body)
    assert [request.json["item"] for request in shop.received[1:]] == [file] * 3
