import json
from dataclasses import dataclass, field

import pytest
from werkzeug import Response

from tests.support.cli import Cli


@dataclass
class Service:
    """Answers with what it was sent. `/status/N` and `/cookie` answer as they say."""

    url: str = ""
    seen: list = field(default_factory=list)

    def answer(self, request):
        request.get_data()
        self.seen.append(request)
        echo = {"path": request.path, "body": request.get_data(as_text=True), "items": [{"id": 7}]}
        status = request.path.removeprefix("/status/") if "/status/" in request.path else 200
        response = Response(json.dumps(echo), int(status), content_type="application/json")
        if request.path == "/cookie":
            response.set_cookie("visit", "first")
        return response

    @property
    def paths(self):
        return [request.full_path.removesuffix("?") for request in self.seen]


class Report:
    def __init__(self, ran):
        self.ran, self.code = ran, ran.code
        self.rows = ran.json["requests"]
        self.outcomes = [row["outcome"] for row in self.rows]
        self.errors = [row.get("error", {}).get("code") for row in self.rows]
        self.tests = {
            test["label"]: test["outcome"] for row in self.rows for test in row["assertions"]
        }


@dataclass
class Postman:
    cli: Cli
    service: Service

    def item(self, name, test=None, pre=None, **request):
        scripts = {"prerequest": pre, "test": test}
        events = [{"listen": key, "script": {"exec": [it]}} for key, it in scripts.items() if it]
        request = {"method": "GET", "url": "{{base}}/" + name, **request}
        return {"name": name, "event": events, "request": request}

    def write(self, *items, **more):
        variables = [{"key": "base", "value": self.service.url}, *more.pop("variable", ())]
        collection = {"info": {"name": "Shop"}, "item": items, "variable": variables, **more}
        self.cli.write({"shop.json": json.dumps(collection)})

    def run(self, *items, flags=(), **more):
        self.write(*items, **more)
        return Report(self.cli("run", "shop.json", *flags, "--reporter", "json"))


@dataclass
class Bruno:
    cli: Cli
    service: Service

    def request(self, name, seq=1, method="get", body="none", auth="inherit", **blocks):
        """A block's name has `_` for `:`, and `__` for `-`."""
        url = blocks.pop("url", "{{base}}/" + name)
        head = {"meta": f"name: {name}\nseq: {seq}"}
        return self.blocks(**head, **{method: f"url: {url}\nbody: {body}\nauth: {auth}"}, **blocks)

    def blocks(self, **blocks):
        return "".join(
            key.replace("__", "-").replace("_", ":").rstrip(":")
            + " {\n"
            + "".join(f"  {line}\n" for line in text.splitlines())
            + "}\n"
            for key, text in blocks.items()
        )

    def run(self, files, *flags, path="shop"):
        files = {
            "bruno.json": '{"name": "Shop"}',
            "environments/local.bru": self.blocks(vars=f"base: {self.service.url}\nwho: env"),
            **files,
        }
        self.cli.write({f"shop/{name}": text for name, text in files.items()})
        return Report(self.cli("run", path, "--env", "local", *flags, "--reporter", "json"))


@pytest.fixture
def service(serve):
    service = Service()
    service.url = serve.function(service.answer)
    return service


@pytest.fixture
def postman(cli, service):
    return Postman(cli, service)


@pytest.fixture
def bruno(cli, service):
    return Bruno(cli, service)
