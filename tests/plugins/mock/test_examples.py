"""The examples that the desktop app saves with a request."""

import json

import requests


def test_a_saved_example_answers(cli, library, start):
    rows = [{"name": "X-Shelf", "value": "7\r\nX: y"}, {"name": "Content-Length", "value": "1"}]
    found = {"name": "Found", "status": 200, "statusText": "OK", "headers": rows}
    found |= {"id": "e", "contentType": "application/json", "file": "found.json"}
    request = {"url": "/loans/1", "examples": [{"name": "Gone", "status": 404}, found]}
    stem = "apis/Library/requests/One"
    cli.write({f"{stem}.request.yaml": json.dumps(request)})
    cli.write({f"{stem}.examples/found.json": '{"title": "Emma"}'})
    url = start()
    reply = requests.get(f"{url}/loans/1")
    assert (reply.json(), reply.headers["X-Shelf"]) == ({"title": "Emma"}, "7%0D%0AX: y")
    gone = requests.get(f"{url}/loans/1", headers={"Prefer": "code=404"})
    assert (gone.status_code, gone.content) == (404, b"")
