"""A SOAP calculator and a REST shop, on one loopback port."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import resources

from wirebench_core.toolbox import jsontext, xmltext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.xmlnames import local_name

_CONTRACTS = {"/calculator?wsdl": "calculator.wsdl", "/shop/openapi.yaml": "shop.yaml"}
_ENVELOPE = '<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>{}</s:Body></s:Envelope>'
_ANSWER = '<{0}Response xmlns="urn:wirebench:calculator"><result>{1}</result></{0}Response>'
_FAULT = "<s:Fault><faultcode>s:Client</faultcode><faultstring>{}</faultstring></s:Fault>"


class Services(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.product: JsonObject = {
            "id": 7,
            "name": "Teapot",
            "price": Decimal("19.90"),
            "tags": ["kitchen", "gift"],
        }


@contextmanager
def running() -> Iterator[Services]:
    with Services() as services:
        threading.Thread(target=services.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield services
        finally:
            services.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: Services

    def do_GET(self) -> None:
        if self.path in _CONTRACTS:
            contract = (
                resources.files(__package__).joinpath(_CONTRACTS[self.path]).read_text("utf-8")
            )
            self._answer(200, "text/plain", contract.replace("{address}", self.server.address))
        elif self.path == f"/shop/products/{self.server.product['id']}":
            self._answer(200, "application/json", jsontext.dump(self.server.product))
        else:
            self._answer(404, "text/plain", "")

    def do_POST(self) -> None:
        envelope = xmltext.parse(self.rfile.read(int(self.headers["Content-Length"])))
        (operation,) = envelope.iterfind("{*}Body/*")
        name = local_name(str(operation.tag))
        a, b = (int(operand.text or 0) for operand in operation)
        if name == "Divide" and b == 0:
            self._answer(500, "text/xml", _ENVELOPE.format(_FAULT.format("Cannot divide by zero")))
        else:
            result = a + b if name == "Add" else a // b
            self._answer(200, "text/xml", _ENVELOPE.format(_ANSWER.format(name, result)))

    def _answer(self, status: int, content_type: str, text: str) -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", f"{content_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:  # noqa: A002
        """The tour shows each exchange itself."""
