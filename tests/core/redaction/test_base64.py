"""Files that a reply holds in base64."""

import base64
import json
import re

import pytest

from wirebench_core.model.exchange import Message
from wirebench_core.redaction import MASK, Redactor

SECRET = "Zq7x" * 30
FORMS = {
    "one line": lambda data: base64.b64encode(data).decode(),
    "wrapped": lambda data: base64.encodebytes(data).decode(),
}
HOLDERS = {
    "json": lambda text: json.dumps({"name": "a", "content": text}),
    "xml": lambda text: f"<reply><file>{text}</file></reply>",
    "bare": str,
}


def shown(text, redactor=None):
    masker = (redactor or Redactor()).masker()
    return masker.message(Message.of_text(text)).text, masker.found


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("start", ["", "#\n", "##\n", "\ufeff# é\n"])
def test_only_the_credential_is_masked_and_it_can_be_put_back(holder, form, start):
    file = f"{start}HOST=db.example.test\nDB_PASSWORD={SECRET}\nPORT=5432\nDEBUG=true\n"
    encoded = FORMS[form](file.encode())
    text, found = shown(HOLDERS[holder](encoded))
    value = json.loads(text)["content"] if holder == "json" else text
    value = re.sub("</?(?:reply|file)>", "", value).replace("&lt;redacted&gt;", MASK)
    left = base64.b64decode(value.replace(MASK, ""))
    assert b"db.example.test" in left
    assert b"DEBUG=true" in left
    assert not re.search(b"[Zq7x]{2}", left)
    for each in found:
        value = value.replace(MASK, each.value, 1)
    assert value == encoded


def test_a_known_secret_is_found_across_a_line_break():
    redactor = Redactor()
    redactor.conceal("correct-horse-battery")
    text, _ = shown(
        HOLDERS["json"](FORMS["wrapped"](b"." * 45 + b"correct-horse-battery.")), redactor
    )
    assert b"horse" not in base64.b64decode(json.loads(text)["content"].replace(MASK, ""))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("content", b"# Tokens\nChoose a password, and keep the key safe.\n"),
        ("content", b"on: push\nenv:\n  TOKEN: ${{ secrets.TOKEN }}\n"),
        ("content", bytes(range(256))),
        ("nextPageToken", b'{"token": "a8Kx02LmQp93ZzTr", "page": 2}'),
    ],
)
def test_ordinary_files_and_cursors_stay(name, data):
    body = json.dumps({name: base64.b64encode(data).decode()})
    assert shown(body)[0] == body
