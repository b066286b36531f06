import socketserver
import ssl
import threading

import pytest

from tests.support import certificates
from wirebench_core import SendError, limits


class Letters(socketserver.StreamRequestHandler):
    def handle(self):
        answers = {b"LIST": b"+OK\r\nm1\r\n..m2\r\n.\r\n", b"TOP": b"-ERR none\r\n"}
        self.wfile.write(b"+OK ready\r\n")
        answers |= {b"WAIT": b"+OK half a li", b"HUGE": b"x" * (limits.MESSAGE_BYTES + 1)}
        for line in self.rfile:
            if line.strip() == b"DROP":
                return
            self.wfile.write(answers.get(line.strip(), b"+OK bye\r\n"))


@pytest.fixture
def letters(cli):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    certificates.issued("letters", "ours").configure_cert(context)
    with socketserver.TCPServer(("127.0.0.1", 0), Letters) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        cli.json("init")
        target = (
            f"address: 127.0.0.1:{server.server_address[1]}\ntls: true\nlistings: [LIST, TOP]\n"
        )
        cli.write({"workflows/letters.target.yaml": target})
        yield
        server.shutdown()


@pytest.fixture
def trusted(monkeypatch, tmp_path):
    certificates.authority("ours").cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))


def test_a_listing_is_read_to_its_dot_over_tls(letters, bench, trusted):
    listed, refused, last = (
        bench.invoke("workflow step", {"protocol": "read", "target": "letters", "command": each})
        for each in ("LIST", "TOP", "QUIT")
    )
    bench.invoke("workflow record-done", {"protocol": "read"})

    assert listed["response"]["lines"] == ["", "m1", ".m2"]
    assert (refused["ok"], last["response"]["text"]) == (False, "+OK bye")


def test_a_certificate_that_nobody_vouches_for_is_refused(letters, cli):
    ran = cli("workflow", "record", "read", "--target", "letters", stdin="LIST")

    assert (ran.error_code, "SSL_CERT_FILE" in ran.err) == ("tls-untrusted", True)


@pytest.mark.parametrize(
    ("command", "code"),
    [("WAIT", "timeout"), ("HUGE", "response-too-large"), ("DROP", "connection-failed")],
)
def test_a_reply_that_is_not_whole_ends_the_connection(letters, cli, bench, trusted, command, code):
    file = cli.project / "workflows" / "letters.target.yaml"
    file.write_text(file.read_text() + f"timeoutMs: {1000 if code == 'timeout' else 30000}\n")
    step = {"protocol": "read", "target": "letters"}
    bench.invoke("workflow step", {**step, "command": "TOP"})

    for sent, expected in ((command, code), ("TOP", "connection-failed")):
        with pytest.raises(SendError, match=f"^{expected}"):
            bench.invoke("workflow step", {**step, "command": sent})
