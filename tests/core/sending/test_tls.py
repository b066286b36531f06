import json
import os
import select
import socket
import ssl
import threading
from contextlib import suppress

import pytest

from tests.support import certificates
from tests.support.nginx import nginx
from tests.support.raw_http import OK, RawServer, redirect
from tests.support.secured import SECRET, assert_hidden, write_api

CA = certificates.authority("ours").cert_pem.bytes()


@pytest.fixture(autouse=True)
def usual_authorities(monkeypatch):
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)


def secure_server(serve, answer=OK, mutual=False, leaf=None):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    (leaf or certificates.issued("server", "ours")).configure_cert(context)
    if mutual:
        context.verify_mode = ssl.CERT_REQUIRED
        certificates.authority("ours").configure_trust(context)
    return RawServer(serve, answer, context)


@pytest.mark.parametrize("way", ["auth set", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE", "trustInvalid"])
def test_a_private_ca_is_trusted_only_when_named(cli, serve, monkeypatch, recwarn, way):
    url = secure_server(serve).url
    write_api(cli, url)
    cli.write({"ca.pem": CA})
    refused = cli("send", "Shop/Get")
    assert (refused.error_code, "--ca FILE" in refused.err) == ("tls-untrusted", True)
    if way == "auth set":
        cli.json("auth", "set", "Shop", "tls", "--ca=ca.pem")
    elif way == "trustInvalid":
        write_api(cli, url, trustInvalid=True)
    else:
        monkeypatch.setenv(way, "ca.pem")
    assert cli.json("send", "Shop/Get")["body"] == "ok"
    assert not [each for each in recwarn if "Insecure" in each.category.__name__]


@pytest.mark.parametrize(
    ("names", "code"),
    [(["theirs", "ours"], None), (["ours", "theirs"], None), (["theirs"], "tls-untrusted")],
)
def test_each_folder_of_ssl_cert_dir_is_trusted(cli, serve, tmp_path, monkeypatch, names, code):
    folders = certificates.hashed_folders(tmp_path, *names)
    monkeypatch.setenv("SSL_CERT_DIR", f"{tmp_path / 'missing'}{os.pathsep}{folders}")
    write_api(cli, secure_server(serve).url)
    assert cli("send", "Shop/Get").error_code == code


def test_a_certificate_for_another_name_says_so(cli, serve):
    other = certificates.authority("ours").issue_cert("other.example")
    write_api(cli, secure_server(serve, leaf=other).url)
    cli.write({"ca.pem": CA})
    cli.json("auth", "set", "Shop", "tls", "--ca=ca.pem")
    assert "Use a host name that the certificate lists" in cli("send", "Shop/Get").err


def test_a_port_without_tls_says_so(cli, httpbin):
    write_api(cli, httpbin.replace("http", "https"))
    assert "try http://" in cli("send", "Shop/Get").err


KEYSTORES = {
    "pem": lambda: {"me": certificates.pem("client")},
    "locked pem": lambda: {"me": certificates.pem("client", password=SECRET)},
    "pkcs12": lambda: {"me": certificates.p12("client", SECRET)},
    "windows pem": lambda: {
        "me": certificates.pem("client").decode().replace("\n", "\r\n").encode("utf-16")
    },
    "two files": lambda: {
        "me": CA + certificates.certificate("client"),
        "key": certificates.key("client"),
    },
}


def set_client_certificate(cli, files):
    cli.write({**files, "ca.pem": CA})
    key = ["--key=key"] * ("key" in files)
    return cli.json("auth", "set", "Shop", "tls", "--ca=ca.pem", "--keystore=me", *key)


@pytest.mark.parametrize("form", KEYSTORES)
def test_a_client_certificate_is_shown(cli, serve, monkeypatch, form):
    write_api(cli, secure_server(serve, mutual=True).url)
    cli.write({"ca.pem": CA})
    cli.json("auth", "set", "Shop", "tls", "--ca=ca.pem")
    assert "tls --keystore FILE" in cli("send", "Shop/Get").err
    for variable in set_client_certificate(cli, KEYSTORES[form]())["variables"]:
        monkeypatch.setenv(variable, "wrong")
        assert cli("send", "Shop/Get").error_code == "keystore-locked"
        monkeypatch.setenv(variable, SECRET)
    sent = cli.json("send", "Shop/Get")
    assert sent["body"] == "ok"
    assert_hidden(cli, sent)


def test_a_client_certificate_does_not_follow_to_another_origin(cli, serve):
    other = secure_server(serve, mutual=True)
    write_api(cli, secure_server(serve, redirect(other.url), mutual=True).url, followRedirects=True)
    set_client_certificate(cli, KEYSTORES["pem"]())
    ran = cli("send", "Shop/Get")
    assert (ran.code, other.url in ran.err, other.requests) == (3, True, [])


def test_https_goes_through_a_proxys_tunnel(cli, serve, monkeypatch):
    server = secure_server(serve)
    listener = serve.enter_context(socket.create_server(("127.0.0.1", 0)))
    asked = []

    def tunnel():
        near, _ = listener.accept()
        with near, socket.create_connection(server.server_address) as far, suppress(OSError):
            asked.append(near.recv(4096))
            near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while data := (source := select.select([near, far], [], [])[0][0]).recv(65536):
                (far if source is near else near).sendall(data)

    threading.Thread(target=tunnel, daemon=True).start()
    monkeypatch.setenv("https_proxy", f"127.0.0.1:{listener.getsockname()[1]}")
    write_api(cli, server.url, trustInvalid=True)
    assert cli.json("send", "Shop/Get")["body"] == "ok"
    assert asked[0].startswith(f"CONNECT {server.url.removeprefix('https://')} ".encode())


def set_tls(cli, **keys):
    api = {"kind": "rest", "tls": {"caFile": "ca.pem", **keys}}
    cli.write({"ca.pem": CA, "apis/Shop/api.yaml": json.dumps(api)})


def test_old_ciphers_are_offered_only_when_asked_for(cli, serve):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificates.issued("server", "ours").configure_cert(context)
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers("AES128-SHA")
    write_api(cli, RawServer(serve, OK, context).url)
    set_tls(cli)
    refused = cli("send", "Shop/Get")
    assert (refused.error_code, "legacyCiphers" in refused.err) == ("tls-failed", True)
    set_tls(cli, legacyCiphers=True)
    assert cli.json("send", "Shop/Get")["body"] == "ok"


def test_a_variable_that_names_no_certificates_is_refused(cli, serve, monkeypatch):
    write_api(cli, secure_server(serve).url)
    monkeypatch.setenv("SSL_CERT_FILE", "wirebench.yaml")
    assert cli("send", "Shop/Get").error_code == "ca-unreadable"


@pytest.mark.system
def test_nginx_is_spoken_to_in_http2_unless_that_is_turned_off(cli, tmp_path_factory):
    with nginx(tmp_path_factory.mktemp("nginx"), "return 200 $server_protocol;") as url:
        write_api(cli, url)
        set_tls(cli)
        assert cli.json("send", "Shop/Get")["body"] == "HTTP/2.0"
        set_tls(cli, http2=False)
        assert cli.json("send", "Shop/Get")["body"] == "HTTP/1.1"


@pytest.mark.system
def test_nginx_accepts_only_a_certificate_from_its_ca(cli, tmp_path_factory, monkeypatch):
    directives = "ssl_client_certificate ca.pem; ssl_verify_client on; return 200 $ssl_client_s_dn;"
    with nginx(tmp_path_factory.mktemp("nginx"), directives) as url:
        write_api(cli, url)
        set_client_certificate(cli, {"me": certificates.pem("stranger", by="theirs")})
        assert cli("send", "Shop/Get", "--json").json["status"] == 400
        monkeypatch.setenv("WIREBENCH_SECRET_SHOP_KEYSTORE_PASSWORD", SECRET)
        for form in ("pem", "pkcs12"):
            set_client_certificate(cli, KEYSTORES[form]())
            assert "CN=client" in cli.json("send", "Shop/Get")["body"]
