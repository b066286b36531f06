"""The service that bank.json describes. Run it with `python bank_server.py`."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

METHODS = {
    "add": lambda a, b: a + b,
    "openAccount": lambda owner: {"owner": owner, "password": "first-login-2741"},
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        method, params = METHODS.get(call["method"]), call["params"]
        if method is None:
            reply = {"error": {"code": -32601, "message": "Method not found"}}
        else:
            reply = {"result": method(*params) if isinstance(params, list) else method(**params)}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"jsonrpc": "2.0", "id": call["id"], **reply}).encode())


def server(port):
    return ThreadingHTTPServer(("127.0.0.1", port), Handler)


if __name__ == "__main__":
    server(8545).serve_forever()
