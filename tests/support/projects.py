"""Small projects and contracts, as a person would type them."""

import json


def typed_project(cli, base_url, files=None):
    """A project with one REST API named Api, whose requests go in `apis/Api/requests`."""
    cli.write(
        {
            "wirebench.yaml": "name: Typed\n",
            "apis/Api/api.yaml": f"baseUrl: {base_url}\n",
            **(files or {}),
        }
    )


def request(name, text):
    return {f"apis/Api/requests/{name}.request.yaml": text}


def openapi(title, operations, url="http://127.0.0.1:1"):
    """A contract in which each of `operations` is `GET /name` with that operationId."""
    paths = {
        f"/{name}": {"get": {"operationId": name, "responses": {"200": {"description": "ok"}}}}
        for name in operations
    }
    document = {"openapi": "3.1.0", "info": {"title": title, "version": "1"}, "paths": paths}
    return json.dumps({**document, "servers": [{"url": url}]})


def snapshot(folder):
    """Every file under a folder, with its bytes."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
