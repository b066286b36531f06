"""The whole output of the terminal's common failures, as failures.txt shows it.

A case there has a heading, the files that it adds to PROJECT, and commands with their output.
After changing a message, run this file with WIREBENCH_TEST_UPDATE=1, and read the diff.
"""

import json
import os
import re
import shlex
from pathlib import Path

import pytest

from tests.support.suites import reply

CASES = Path(__file__).with_name("failures.txt")

ITEM = {"type": "object", "properties": {"id": {"type": "integer"}, "name": {"type": "string"}}}
CONTENT = {"content": {"application/json": {"schema": ITEM}}}
OK = {"200": {"description": "An item.", **CONTENT}}
ID = {"name": "id", "in": "path", "required": True, "schema": {"type": "integer"}}
CONTRACT = {
    "openapi": "3.1.0",
    "info": {"title": "Depot", "version": "1"},
    "servers": [{"url": "SHOP"}],
    "paths": {
        "/items/{id}": {"get": {"operationId": "getItem", "parameters": [ID], "responses": OK}},
        "/items": {"post": {"operationId": "addItem", "requestBody": CONTENT, "responses": OK}},
    },
}
PROJECT = {
    "wirebench.yaml": "name: Shop tests\n",
    "apis/Shop/api.yaml": "baseUrl: SHOP\n",
    "apis/Shop/requests/Teapot.request.yaml": "url: /items/7\n",
    "depot.json": json.dumps(CONTRACT),
}
VARYING = {
    r"\b01[0-9A-Z]{24}\b": "ID",
    r"(?<=[ ,] )\d+ ms\b": "N ms",
    r"\([\d.]+ s\)": "(N s)",
}


def shop(request):
    if request.path.startswith("/status/"):
        return reply({"error": "Not now."}, int(request.path.removeprefix("/status/")))
    return reply({"id": 7, "name": request.args.get("name", "Teapot")})


def cases():
    return dict(re.findall(r"(?ms)^# (.*?)\n(.*?)(?=^# |\Z)", CASES.read_text("utf-8")))


@pytest.mark.parametrize("heading", cases())
def test_a_failure_reads_as_shown(cli, serve, tmp_path, heading):
    places = {
        "SHOP": serve.function(shop),
        "CLOSED": serve.closed(),
        "SILENT": serve.silent(),
        "PROJECT": str(cli.project),
        "TEMP": str(tmp_path),
    }

    def filled(text):
        return re.sub(rf"\b({'|'.join(places)})\b", lambda name: places[name[0]], text)

    def normalised(text):
        for name, place in places.items():
            text = text.replace(place, name)
        for pattern, name in VARYING.items():
            text = re.sub(pattern, name, text)
        return text.replace(os.sep, "/")

    cli.write({name: filled(text) for name, text in PROJECT.items()})
    expected, actual = cases()[heading], ""
    for step in re.finditer(
        r"(?m)^(?:file (.*)\n((?:  .*\n)*)|(\$|given) wirebench(.*)\n)", expected
    ):
        name, content, prompt, command = step.groups()
        actual += step[0]
        if name:
            cli.write({name: filled(content)})
            continue
        ran = cli(*map(filled, shlex.split(command)))
        if prompt == "given":
            assert ran.code == 0, ran.err
            continue
        for stream, text in (("out", ran.out), ("err", ran.err)):
            actual += "".join(
                f"{stream}| {line}".rstrip() + "\n" for line in normalised(text).splitlines()
            )
        actual += f"exit {ran.code}\n"
    if "WIREBENCH_TEST_UPDATE" in os.environ:
        updated = cases() | {heading: actual}
        text = "\n".join(f"# {title}\n{case.rstrip()}\n" for title, case in updated.items())
        CASES.write_text(text, "utf-8")
    assert actual.rstrip() == cases()[heading].rstrip()
