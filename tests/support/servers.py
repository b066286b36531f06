"""Real servers on loopback, each on a free port."""

import socket
import threading
import time
from contextlib import ExitStack


def free_port():
    """For a server that the product itself opens."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Servers(ExitStack):
    """Each method starts a server and returns its URL. All stop when this is closed."""

    def wsgi(self, app, pem=None):
        """Over TLS if `pem` is the file of a certificate and its key."""
        from werkzeug.serving import WSGIRequestHandler, make_server

        class Quiet(WSGIRequestHandler):
            def log(self, *arguments):
                pass

        server = make_server(
            "127.0.0.1",
            0,
            app,
            threaded=True,
            request_handler=Quiet,
            ssl_context=pem and (pem, None),
        )
        return self.run(server, is_tls=bool(pem))

    def run(self, server, *, is_tls=False):
        """Serve with a `socketserver` server that is already bound."""
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.callback(server.server_close)
        self.callback(server.shutdown)
        return f"{'https' if is_tls else 'http'}://127.0.0.1:{server.server_address[1]}"

    def asgi(self, app, host="127.0.0.1"):
        import uvicorn

        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = self.enter_context(socket.create_server((host, 0), family=family))
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        port = listener.getsockname()[1]
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.005)
        self.callback(thread.join)
        self.callback(setattr, server, "should_exit", True)
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    def function(self, answer):
        """Serve `answer(request) -> response`, in Werkzeug's types."""
        from werkzeug import Request

        return self.wsgi(Request.application(answer))

    def silent(self):
        """A server that accepts connections and never answers."""
        listener = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        return f"http://127.0.0.1:{listener.getsockname()[1]}"

    def closed(self):
        """A port of our own on which nothing listens."""
        reserved = self.enter_context(socket.socket())
        reserved.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{reserved.getsockname()[1]}"
