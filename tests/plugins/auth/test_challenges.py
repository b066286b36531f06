"""Digest and NTLM, against servers that check the answer."""

import base64
import hashlib
import json
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import spnego
from spnego.channel_bindings import GssChannelBindings

from tests.support import certificates
from tests.support.raw_http import OK, RawServer
from tests.support.secured import SECRET, assert_hidden, write_api
from wirebench_auth import digest
from wirebench_core.workbench import Workbench

DIGEST = {"type": "digest", "username": "ada", "passwordEnv": "PW"}


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_PW", SECRET)


def challenging(*challenges):
    fields = "".join(f"WWW-Authenticate: {challenge}\r\n" for challenge in challenges)
    return f"HTTP/1.1 401 No\r\n{fields}Content-Length: 0\r\n\r\n".encode()


@pytest.mark.parametrize(
    ("algorithm", "proof"),
    [
        ("MD5", "8ca523f5e9506fed4657c9700eebdbec"),
        ("SHA-256", "753927fa0e85d155564e2e272a28d1802ca10daf4496794697cf8db5856cb6c1"),
    ],
)
def test_digest_gives_the_answers_of_rfc_7616(cli, serve, monkeypatch, algorithm, proof):
    monkeypatch.setenv("WIREBENCH_SECRET_PW", "Circle of Life")
    cnonce = "f2/wE4q74E6zIJEtWaHKaf5wv/H5QzzpXusqGemxURZJ"
    monkeypatch.setattr(digest.secrets, "token_hex", lambda size: cnonce)
    challenge = (
        f'Digest realm="http-auth@example.org", qop="auth, auth-int", algorithm={algorithm}, '
        'nonce="7ypf/xlj9XXwfDPEoM4URrv/xwf94BcCAzFZH4GiTo0v"'
    )
    server = RawServer(serve, challenging(challenge))
    write_api(cli, f"{server.url}/dir/index.html", {**DIGEST, "username": "Mufasa"})
    cli("send", "Shop/Get")
    assert f'response="{proof}"'.encode() in server.requests[1]


@pytest.mark.parametrize("qop", ["auth", "auth-int"])
@pytest.mark.parametrize(
    ("algorithm", "name"),
    [("MD5-sess", "md5"), ("SHA-256-sess", "sha256"), ("SHA-512-256", "sha512_256")],
)
def test_digest_proves_the_password_and_the_body(cli, serve, monkeypatch, algorithm, name, qop):
    def h(text):
        return hashlib.new(name, text.encode()).hexdigest()

    monkeypatch.setattr(digest.secrets, "token_hex", lambda size: "c")
    secret = h(f"ada:a, b:{SECRET}")
    secret = h(f"{secret}:n:c") if algorithm.endswith("sess") else secret
    message = h(f"POST:/?x=1:{h('hello')}" if qop == "auth-int" else "POST:/?x=1")
    proof = h(f"{secret}:n:00000001:c:{qop}:{message}").encode()
    refusal = challenging(f'Digest realm="a, b", nonce="n", algorithm={algorithm}, qop="{qop}"')
    server = RawServer(serve, lambda request: OK if proof in request else refusal)
    write_api(cli, server.url, DIGEST)
    body = {"kind": "raw", "language": "text", "file": "Get.body.txt"}
    request = {"kind": "rest", "method": "POST", "url": f"{server.url}/?x=1", "body": body}
    cli.write({"apis/Shop/requests/Get.request.yaml": json.dumps(request)})
    cli.write({"apis/Shop/requests/Get.body.txt": "hello"})
    assert cli.json("send", "Shop/Get")["status"] == 200


@pytest.mark.parametrize("in_one_header", [False, True])
def test_digest_answers_the_first_challenge_that_it_can(cli, serve, in_one_header):
    offered = [
        'Basic realm="Digest x"',
        'Digest realm="a", nonce="1", algorithm=SHA3-256, qop="auth"',
        'Digest realm="b", nonce="2", qop="auth-int, auth"',
        'Digest realm="c", nonce="3"',
    ]
    server = RawServer(serve, challenging(*([", ".join(offered)] if in_one_header else offered)))
    write_api(cli, server.url, DIGEST)
    cli("send", "Shop/Get")
    assert b'Digest username="ada", realm="b", nonce="2"' in server.requests[1]
    assert b"qop=auth," in server.requests[1]


def test_a_digest_that_cannot_be_answered_is_named(cli, serve):
    server = RawServer(serve, challenging('Digest realm="a", nonce="1", algorithm=SHA3-256'))
    write_api(cli, server.url, DIGEST)
    ran = cli("send", "Shop/Get")
    assert (ran.error_code, "SHA3-256" in ran.err) == ("auth-challenge-invalid", True)


def test_a_cookie_that_comes_with_a_challenge_goes_with_the_answer(cli, serve):
    server = RawServer(serve, challenging('Digest realm="a", nonce="1"\r\nSet-Cookie: node=7'))
    write_api(cli, server.url, DIGEST)
    cli("send", "Shop/Get")
    assert b"Cookie: node=7\r\n" in server.requests[1]


@pytest.fixture(params=["plain", "tls"])
def ntlm_server(request, serve, tmp_path_factory, monkeypatch):
    """pyspnego's acceptor, which like IIS keeps the handshake's state with the connection.

    Over TLS it also wants the answer bound to its certificate.
    """
    users = tmp_path_factory.mktemp("ntlm") / "users"
    users.write_text(f"CORP:ada:{SECRET}\n")
    monkeypatch.setenv("NTLM_USER_FILE", str(users))
    acceptors, context, bindings = {}, None, None
    if request.param == "tls":
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        certificates.issued("server", "ours").configure_cert(context)
        shown = ssl.PEM_cert_to_DER_cert(certificates.certificate("server").decode())
        end_point = b"tls-server-end-point:" + hashlib.sha256(shown).digest()
        bindings = GssChannelBindings(application_data=end_point)

    def answer(request):
        reply = ""
        if token := request.partition(b"Authorization: NTLM ")[2].partition(b"\r")[0]:
            options = spnego.NegotiateOptions.use_ntlm
            fresh = spnego.server(protocol="ntlm", options=options, channel_bindings=bindings)
            acceptor = acceptors.setdefault(threading.current_thread(), fresh)
            with suppress(spnego.exceptions.SpnegoError):
                reply = base64.b64encode(acceptor.step(base64.b64decode(token)) or b"").decode()
            if acceptor.complete:
                return OK
        return challenging("Negotiate", f"NTLM {reply}")

    return RawServer(serve, answer, context)


def test_ntlm_signs_in_each_of_many_sends_at_once(cli, ntlm_server, monkeypatch):
    write_api(cli, ntlm_server.url, trustInvalid=True)
    cli.json("auth", "set", "Shop", "ntlm", "--username=ada", "--domain=CORP", "--password-env=PW")
    with Workbench(cli.project) as bench, ThreadPoolExecutor(8) as threads:
        results = list(threads.map(bench.send, ["Shop/Get"] * 16))
        monkeypatch.setenv("WIREBENCH_SECRET_PW", "wrong")
        assert bench.send("Shop/Get")["status"] == 401
    assert {result["status"] for result in results} == {200}
    assert len(ntlm_server.clients) == 17
    assert_hidden(cli, results)
