"""Proxies, CAs and credentials, against grpcio's server."""

import select
import socket
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
import pytest

from tests.plugins.grpc import grpc_depot
from tests.support import certificates
from tests.support.secured import SECRET, assert_hidden
from wirebench_core.toolbox.http import basic

CA = certificates.authority("ours").cert_pem.bytes()


class Tunnel(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.seen.append((self.path, self.headers["Proxy-Authorization"]))
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as far:
            self.send_response_only(200)
            self.end_headers()
            peers = {far: self.connection, self.connection: far}
            while data := (ready := select.select(peers, [], [])[0][0]).recv(65536):
                peers[ready].sendall(data)


@pytest.fixture
def proxy(serve):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Tunnel)
    server.seen, server.url = [], serve.run(server)
    return server


@pytest.fixture
def secure(tmp_path, monkeypatch):
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    pair = (certificates.key("server"), certificates.certificate("server"))
    with grpc_depot.running(tmp_path, grpc.ssl_server_credentials([pair])) as target:
        yield target


@pytest.mark.parametrize(
    ("names", "is_used"),
    [
        (["HTTP_PROXY"], True),
        (["ALL_PROXY"], True),
        (["https_proxy", "grpc_proxy"], False),
        (["http_proxy", "NO_PROXY"], False),
    ],
)
def test_a_plain_call_takes_the_proxy_that_http_would(
    imported, depot, proxy, monkeypatch, names, is_used
):
    for name in names:
        monkeypatch.setenv(name, "127.0.0.0/8" if name == "NO_PROXY" else proxy.url)
    imported.json("call", "depot_echo")
    assert proxy.seen == [(depot, None)] * is_used


@pytest.mark.parametrize("tls", ["{caFile: ca.pem}", "{trustInvalid: true}"])
def test_tls_goes_through_the_proxy_with_its_login(imported, secure, proxy, monkeypatch, tls):
    monkeypatch.setenv("HTTPS_PROXY", proxy.url.replace("//", "//ada:p%2Fw%25d@"))
    api = f"kind: grpc\ntarget: {secure}\ntls: {tls}\n"
    imported.write({"ca.pem": CA, "apis/Depot/api.yaml": api})
    imported.json("call", "depot_echo")
    assert proxy.seen == [(secure, basic("ada:p/w%d"))] * (1 + ("Invalid" in tls))


def test_a_proxy_that_grpcio_cannot_use_is_not_passed_over(imported, proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", proxy.url.replace("http", "socks5"))
    assert imported("call", "depot_echo").error_code == "proxy-invalid"


@pytest.mark.parametrize("way", ["--ca", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR"])
def test_reflection_trusts_the_ca_that_is_named(cli, secure, tmp_path, monkeypatch, way):
    assert cli("import", f"grpcs://{secure}").error_code == "tls-untrusted"
    cli.write({"ca.pem": CA})
    if way != "--ca":
        folders = certificates.hashed_folders(tmp_path, "theirs", "ours")
        monkeypatch.setenv(way, folders if way == "SSL_CERT_DIR" else "ca.pem")
    cli.json("import", f"grpcs://{secure}", *["--ca=ca.pem"] * (way == "--ca"))
    assert cli("generate", "depot_echo").code == 0


def test_reflection_sends_the_options_credentials_and_then_the_containers(
    cli, tmp_path, monkeypatch
):
    def admits(metadata):
        return metadata.get("authorization") == f"Bearer {SECRET}"

    monkeypatch.setenv("WIREBENCH_SECRET_DEPOT_TOKEN", SECRET)
    with grpc_depot.running(tmp_path, admits=admits) as target:
        url = f"grpc://{target}"
        refused = cli("import", url)
        assert (refused.code, "--header" in refused.err) == (3, True), refused.err
        first = cli.json("import", url, "-H", "Authorization: Bearer ${secret:depot_token}")
        assert cli("import", url, "--update").code == 3
        cli.json("auth", "set", "Depot", "bearer")
        assert_hidden(cli, first, cli.json("import", url, "--update"))
