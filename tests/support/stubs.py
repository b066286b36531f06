"""A project of one request, against a server whose answer the test sets."""

from werkzeug import Response

from wirebench_core.toolbox import jsontext, yamltext

ITEM = "Shop/Order"


class Stub:
    def __init__(self, cli, serve):
        self.cli = cli
        self.golden = cli.project / "apis/Shop/requests/Order.golden.yaml"
        self.received = []
        self.answer({})
        self.url = serve.function(self._respond)
        cli.write(
            {
                "wirebench.yaml": "name: Test\nproperties: {wanted: tea}",
                "apis/Shop/api.yaml": f"kind: rest\nbaseUrl: {self.url}",
            }
        )
        self.request()

    def request(self, keys=""):
        self.cli.write({"apis/Shop/requests/Order.request.yaml": f"url: /order\n{keys}"})

    def answer(self, body, content_type="application/json", status=200, headers=None):
        content = body if isinstance(body, str | bytes) else jsontext.encode(body)
        self._response = Response(content, status, headers, content_type=content_type)

    def send(self, *options):
        return self.cli("send", ITEM, "--json", *options)

    def keep(self, *answer, **options):
        """Answer, send, and save the response as the golden."""
        self.answer(*answer, **options)
        self.send()
        return self.cli("snapshot", "save", ITEM)

    @property
    def saved(self):
        return yamltext.load(self.golden.read_bytes().decode())

    def _respond(self, request):
        request.get_data()
        self.received.append(request)
        return self._response
