"""Small OpenAPI documents, imported and pointed at a server that records what it is sent."""

import json
from dataclasses import dataclass

from werkzeug import Response

from wirebench_core.toolbox import yamltext


@dataclass(frozen=True)
class Seen:
    method: str
    target: str
    """The path and query, as they were on the wire."""
    headers: dict
    body: bytes
    form: list
    files: list


class Recorder:
    """Answers each request with `reply`."""

    def __init__(self, serve):
        self.seen = []
        self.reply = Response("{}", content_type="application/json")
        self.url = serve.function(self._answer)

    @property
    def last(self):
        return self.seen[-1]

    def answer(self, body, content_type="application/json", status=200):
        body = body if isinstance(body, str | bytes) else json.dumps(body)
        self.reply = Response(body, status, content_type=content_type)

    def _answer(self, request):
        body = request.get_data()
        files = [(k, f.filename, f.content_type, f.read()) for k, f in request.files.items(True)]
        form = list(request.form.items(True))
        target = request.environ["RAW_URI"]
        self.seen.append(Seen(request.method, target, dict(request.headers), body, form, files))
        return self.reply


class Api:
    """One imported contract, called `Api`."""

    def __init__(self, cli, server):
        self.cli = cli
        self.server = server

    def load(self, text, version="3.0.3", **more):
        """Import YAML, after giving it the version, a title and the recorder's address."""
        document = {"info": {"title": "Api", "version": "1"}}
        if version == "2.0":
            host = self.server.url.removeprefix("http://")
            document |= {"swagger": version, "host": host, "schemes": ["http"]}
        else:
            document |= {"openapi": version, "servers": [{"url": self.server.url}]}
        file = self.cli.project.parent / "contract" / "openapi.yaml"
        file.parent.mkdir(exist_ok=True)
        document |= (yamltext.load(text) or {}) | more
        file.write_text(yamltext.dump(document, sort_keys=False), "utf-8")
        self.file = file
        self.imported = self.cli.json("import", file)
        return self.imported

    def posting(self, schema, content_type="application/json", version="3.0.3", schemas="{}"):
        """Import `POST /x`, which takes and returns one schema."""
        content = {"content": {content_type: {"schema": yamltext.load(schema)}}}
        responses = {"200": {"description": "", **content}}
        operation = {"requestBody": {"required": True, **content}, "responses": responses}
        components = {"schemas": yamltext.load(schemas)}
        return self.load("", version, paths={"/x": {"post": operation}}, components=components)

    def call(self, operation="POST /x", **arguments):
        return self.cli.json("call", f"Api/{operation}", "--args", arguments)

    def sent(self, operation="POST /x", **arguments):
        self.call(operation, **arguments)
        return self.server.last

    def refusal(self, operation="POST /x", **arguments):
        """The message of a call that is refused before anything is sent."""
        before = len(self.server.seen)
        ran = self.cli("call", f"Api/{operation}", "--args", arguments)
        assert (ran.code, ran.error_code, len(self.server.seen)) == (2, "invalid-input", before)
        return ran.err

    def generated(self, operation="POST /x", optional="required"):
        return self.cli.json("generate", f"Api/{operation}", "--optional", optional)

    def validated(self, body, *options):
        self.cli.write({"message": body if isinstance(body, str) else json.dumps(body)})
        return self.cli(
            "validate", "message", "--operation", "Api/POST /x", "--json", *options
        ).json

    def problems(self, body, *options):
        return [(each["code"], each["path"]) for each in self.validated(body, *options)["problems"]]

    def defects(self):
        """Those that `posting` repeats in the response are listed once."""
        found = [(each["code"], each["where"]) for each in self.imported["problems"]]
        return [(code, where) for code, where in found if "/responses/200/" not in where]

    def saved(self, name):
        (file,) = self.cli.project.glob(f"apis/Api/**/{name}.yaml")
        return yamltext.load(file.read_text("utf-8"))
