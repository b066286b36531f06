"""A small project for `run`, with a server that answers from a script."""

import json
from collections import defaultdict

from werkzeug import Response

OK = [{"type": "status", "equals": 200}]


def reply(body, status=200, headers=()):
    return Response(json.dumps(body), status, list(headers), content_type="application/json")


def contents(folder):
    """Each file and folder, with what a change to it would alter."""
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) if path.is_file() else None
        for path in folder.rglob("*")
    }


class Shop:
    """The API `Shop`. A path with no script of its own echoes the request."""

    def __init__(self, cli, serve):
        self.cli = cli
        self.seen = []
        self._scripts = defaultdict(list)
        self._order = 0
        self.url = serve.function(self._answer)
        cli.write({"wirebench.yaml": "name: Suite\n", "apis/Shop/api.yaml": f"baseUrl: {self.url}"})

    @property
    def paths(self):
        return [each["path"] for each in self.seen]

    def script(self, path, *answers):
        """Each is a response or a function of the request. The last one repeats."""
        self._scripts[path] = list(answers)

    def request(self, path, text=None, language="json", **keys):
        """Save a request, whose id is its name. `text` is its raw body."""
        name = path.rpartition("/")[2]
        self._order += 1
        fields = {"id": name, "order": self._order, "url": f"/{name}", "assertions": OK, **keys}
        if text is not None:
            self.cli.write({f"apis/Shop/requests/{path}.body.txt": text})
            body = {"kind": "raw", "language": language, "file": f"{name}.body.txt"}
            fields |= {"method": "POST", "body": body}
        self.cli.write({f"apis/Shop/requests/{path}.request.yaml": json.dumps(fields, indent=1)})

    def sequence(self, *steps, name="Flow", **keys):
        """A step that is a string names its request."""
        steps = [{"request": step} if isinstance(step, str) else step for step in steps]
        text = json.dumps({"steps": steps, **keys}, indent=1)
        self.cli.write({f"sequences/{name}.sequence.yaml": text})

    def run(self, *arguments):
        return self.cli("run", ".", *arguments)

    def rows(self, *arguments, code=0):
        return self.cli.json("run", ".", *arguments, code=code)["requests"]

    def outcomes(self, *arguments, code=0):
        return [(row["name"], row["outcome"]) for row in self.rows(*arguments, code=code)]

    def _answer(self, request):
        seen = {
            "path": request.path,
            "target": request.environ["RAW_URI"],
            "query": request.args.to_dict(),
            "body": request.get_data(as_text=True),
            "headers": {name.lower(): value for name, value in request.headers},
        }
        self.seen.append(seen)
        script = self._scripts[request.path]
        if not script:
            return reply(seen)
        answer = script.pop(0) if len(script) > 1 else script[0]
        return answer if isinstance(answer, Response) else answer(request)
