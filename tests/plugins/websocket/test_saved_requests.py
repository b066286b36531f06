import json
import ssl
import sys

import pytest

from tests.support import certificates
from wirebench_core.testing import SendConformance, Specimen


def chat(url, messages=(), request="", api=""):
    """A project whose one request is named Talk. A message of bytes is base64."""
    files = {f"talk.msg-{at}.txt": text for at, text in enumerate(messages)}
    rows = [
        {"file": name, "format": "binary" if isinstance(text, bytes) else "text"}
        for name, text in files.items()
    ]
    files["talk.request.yaml"] = f"name: Talk\nmessages: {json.dumps(rows)}\n{request}"
    return {
        "wirebench.yaml": "name: Typed\n",
        "apis/Chat/api.yaml": f"kind: websocket\nurl: {url}\n{api}",
        **{f"apis/Chat/requests/{name}": text for name, text in files.items()},
    }


def send(cli, *project, code=0, **keys):
    cli.write(chat(*project, **keys))
    sent = cli.json("send", "Talk", code=code)
    return sent, json.loads(sent["body"]) if sent["status"] == 101 else sent["body"]


class TestConformance(SendConformance):
    @pytest.fixture
    def specimen(self, url):
        files = chat("''", ["hello"])
        return Specimen(plugin="websocket", endpoint=url, files=files, heavy=("websockets",))


def test_replies_are_the_body_and_every_frame_is_listed(cli, url):
    assertion = "assertions: [{type: match, expression: '$[0].n', equals: 1.10}]"
    sent, body = send(cli, url, ['{"n": 1.10}', b"AP8=", "Zoë"], assertion)
    assert (sent["status"], sent["framesTruncated"], body) == (101, False, [{"n": 1.1}, "Zoë"])
    frames = sent["frames"]
    assert [each["opcode"] for each in frames[::2]] == ["text", "binary", "text", "close"]
    assert [each["direction"] for each in frames] == ["sent", "received"] * 4
    assert (frames[3]["base64"], frames[4]["size"], frames[7]["close"]["code"]) == ("AP8=", 4, 1000)
    assert [each["name"] for each in sent["attachments"]] == ["frame-3.bin"]


@pytest.mark.parametrize(
    ("messages", "keys", "expected"),
    [
        ([], "url: /greet", [{"type": "welcome"}]),
        (["a"], "url: /greet", [{"type": "welcome"}, "a"]),
        (["slow", "slow"], "", ["slow", "slow"]),
        (["twice"], "settings: {replies: 2}", ["one", "two"]),
        (["quiet"], "settings: {replies: 0}", []),
    ],
)
def test_it_gathers_until_the_reply_to_the_last_message(cli, url, messages, keys, expected):
    sent, body = send(cli, url, messages, keys)
    assert (body, sent.get("notes")) == (expected, None)


def test_the_deadline_ends_the_gathering(cli, url):
    sent, body = send(cli, url, ["a", "quiet"], "settings: {timeoutMs: 400}")
    assert (body, sent["notes"]) == (["a"], ["The awaited reply did not come within 400 ms."])


def test_a_server_that_fails_fails_the_request(cli, url):
    sent, body = send(cli, url, ["a", "crash", "b"], code=1)
    assert body == ["a"]
    assert {"code": 1011, "reason": "oops"} in [each.get("close") for each in sent["frames"]]


@pytest.mark.parametrize(("path", "status"), [("private", 401), ("moved", 302)])
def test_a_refused_handshake_is_a_response(cli, url, path, status):
    assert send(cli, url, ["a"], f"url: {path}", code=1)[0]["status"] == status
    expected = f"url: {path}\nassertions: [{{type: status, equals: {status}}}]"
    assert send(cli, url, ["a"], expected)[0]["outcome"] == "passed"


def test_the_handshake_carries_query_headers_subprotocols_and_auth(cli, url, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_KEY", "planted-8841")
    request = (
        "url: handshake?b=2\nquery: [{name: c, value: 'x y&'}]\nsubprotocols: [v1, v2]\n"
        "headers: [{name: X-Side, value: mine}]"
    )
    api = (
        "headers: [{name: x-side, value: theirs}, {name: X-Api, value: all}]\n"
        "auth: {type: api-key, in: query, name: k, valueEnv: KEY}"
    )
    sent, (seen,) = send(cli, f"{url}/?a=1", [], request, api)
    assert seen["path"] == "/handshake?a=1&b=2&c=x%20y%26&k=<redacted>"
    assert {"x-side": "mine", "x-api": "all"}.items() <= dict(seen["got"]).items()
    assert sent["headers"]["sec-websocket-protocol"] == "v2"
    assert "planted-8841" not in str(sent)


def test_credentials_in_frames_are_masked(cli, url, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_KEY", 'planted"8841')
    messages = ['{"token": "typed-7731", "say": "${secret:key}", "apiKey": [90417]}']
    sent, body = send(cli, url, messages)
    assert body == [{"token": "<redacted>", "say": "<redacted>", "apiKey": ["<redacted>"]}]
    assert json.loads(sent["frames"][0]["text"]) == body[0]
    shown = cli("history", "show", sent["historyId"], "--json").out
    assert not any(each in shown + str(sent) for each in ("planted", "typed-7731"))


def test_a_secret_in_a_binary_frame_is_masked(cli, url, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_KEY", "planted-8841")
    sent, _ = send(cli, url, ["${secret:key}", b"AHBsYW50ZWQtODg0MQA="])
    assert "sYW50ZWQtODg0" not in str(sent["frames"])


def test_a_large_payload_is_left_out_of_the_frames_but_not_the_body(cli, url):
    sent, body = send(cli, url, ["x" * 70_000])
    assert (sent["framesTruncated"], "text" in sent["frames"][0]) == (True, False)
    assert body == ["x" * 70_000]


@pytest.mark.parametrize(
    ("messages", "keys", "code"),
    [
        (["too long"], "settings: {maxMessageBytes: 4}", "response-too-large"),
        ([b"not base64!"], "", "project-file-invalid"),
        ([], 'headers: [{name: A, value: "a\\nb"}]', "invalid-header"),
        ([], "subprotocols: [a b]", "invalid-header"),
        ([], "auth: {type: digest, username: u}", "unsupported-feature"),
        ([], "url: ftp://127.0.0.1", "invalid-url"),
    ],
)
def test_what_cannot_be_sent_or_read_is_an_error(cli, url, messages, keys, code):
    cli.write(chat(url, messages, keys))
    assert cli("send", "Talk").error_code == code


def test_tls(cli, listen):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificates.issued("server", "ours").configure_cert(context)
    url = listen(context)
    cli.write({**chat(url, ["a"]), "ca.pem": certificates.authority("ours").cert_pem.bytes()})
    assert cli("send", "Talk").error_code == "tls-untrusted"
    assert send(cli, url, ["a"], api="tls: {caFile: ca.pem}")[1] == ["a"]
    assert send(cli, url, ["a"], "settings: {trustInvalid: true}")[1] == ["a"]


def test_without_the_extra_requests_are_listed_and_refused(cli, monkeypatch):
    monkeypatch.delitem(sys.modules, "wirebench_websocket.sending", raising=False)
    monkeypatch.setitem(sys.modules, "websockets.frames", None)
    cli.write(chat("ws://127.0.0.1:1", ["a"], "url: /room"))
    (row,) = cli.json("operations")["operations"]
    assert (row["kind"], row["url"], row["items"]) == ("websocket", "/room", ["Chat/Talk"])
    ran = cli("send", "Talk")
    assert (ran.error_code, "wirebench-toolkit[websocket]" in ran.err) == ("unsupported-kind", True)
