"""Requests are read by the `email` package and by zeep; replies are written out byte by byte."""

import email.policy
import hashlib
import os
import tracemalloc
from base64 import b64decode, b64encode

import pytest
from lxml import etree
from requests_toolbelt import MultipartDecoder
from zeep.wsdl.attachments import MessagePack
from zeep.wsdl.messages.xop import process_xop
from zeep.wsse.signature import verify_envelope

from tests.support import certificates
from tests.support.vault import WSDL, Vault, envelope

BYTES = b"\r\n" + bytes(range(256)) + b"\r\n--edge-not\r\n\r\n"
INCLUDE = (
    '<v:content><Include xmlns="http://www.w3.org/2004/08/xop/include" href="{}"/></v:content>'
)
MTOM_POLICY = """<wsp:Policy><OptimizedMimeSerialization
  xmlns="http://schemas.xmlsoap.org/ws/2004/09/policy/optimizedmimeserialization"/></wsp:Policy>"""


@pytest.fixture
def vault(cli, serve):
    cli.write({"scan.bin": BYTES})
    return Vault(cli, serve)


def row(**keys):
    return {
        "name": "Büro.bin",
        "contentId": "scan@x",
        "source": {"kind": "path", "path": "scan.bin"},
        **keys,
    }


def received(vault):
    head = f"Content-Type: {vault.received_type}\r\n\r\n".encode()
    return email.message_from_bytes(head + vault.received, policy=email.policy.HTTP)


def rebuilt_by_zeep(vault):
    root, *parts = MultipartDecoder(vault.received, vault.received_type).parts
    tree = etree.fromstring(root.content)
    assert process_xop(tree, MessagePack(parts))
    return tree


def reply_with(vault, content, content_id="a/1@x", line_end=b"\r\n", encoding=b"binary"):
    """The root comes last, after a preamble, and its reference is percent-encoded."""
    root = envelope(content=INCLUDE.format("cid:" + content_id.replace("/", "%2F")))
    vault.reply_type = (
        'multipart/related; type="application/xop+xml"; start="<root>"; boundary=edge'
    )
    lines = [
        b"preamble", b"--edge ", b"Content-ID: <%b>" % content_id.encode(), b"Content-Type:",
        b" image/png", b"Content-Transfer-Encoding: " + encoding, b"", content,
        b"--edge", b"Content-ID: <root>", b'Content-Type: application/xop+xml; type="text/xml"',
        b"", root, b"--edge--",
    ]  # fmt: skip
    vault.reply = line_end.join(lines)


@pytest.mark.parametrize(
    "content", ["<v:content>cid:scan@x</v:content>", INCLUDE.format("cid:scan%40x")]
)
def test_mtom_sends_exact_bytes(vault, content):
    vault.save(content, attachments=[row(type="XOP")], properties={"enableMtom": True})
    assert vault.send().code == 0
    package = received(vault)
    root, part = package.iter_parts()
    assert package.get_param("type") == root.get_content_type() == "application/xop+xml"
    assert package.get_param("start") == root["Content-ID"]
    assert b'href="cid:scan@x"' in root.get_payload(decode=True)
    assert (part["Content-ID"], part.get_filename()) == ("<scan@x>", "Büro.bin")
    assert part.get_payload(decode=True) == BYTES


@pytest.mark.parametrize("encoded", [False, True])
def test_swa_sends_a_part_beside_the_envelope(vault, encoded):
    vault.save(attachments=[row(type="MIME")], properties={"encodeAttachments": encoded})
    vault.send()
    root, part = received(vault).iter_parts()
    assert root.get_content_type() == "text/xml"
    assert part.get_payload(decode=True) == BYTES


def test_a_call_sends_a_mime_part_of_the_wsdl_beside_the_envelope(cli, vault):
    bound = """<input><multipartRelated xmlns="http://schemas.xmlsoap.org/wsdl/mime/">
      <part><soap:body use="literal" parts="parameters"/></part>
      <part><content part="scan" type="image/png"/></part></multipartRelated></input>"""
    wsdl = WSDL.format(url=vault.url, policy="", binding="soap")
    wsdl = wsdl.replace('<input><soap:body use="literal"/></input>', bound)
    wsdl = wsdl.replace("</message>", '<part name="scan" type="xs:base64Binary"/></message>', 1)
    cli.write({"swa.wsdl": wsdl})
    cli.json("import", "swa.wsdl", "--name=Swa")
    arguments = {"label": "a", "scan": b64encode(BYTES).decode()}
    cli.json("call", "Swa/Store", "--args", arguments)
    _, part = received(vault).iter_parts()
    assert part.get_content_type() == "image/png"
    assert b"Content-ID: <scan=" in vault.received
    assert part.get_payload(decode=True) == BYTES


def test_without_mtom_an_elements_bytes_go_as_base64(vault):
    vault.save("<v:content>cid:scan@x</v:content>", attachments=[row(type="XOP")])
    vault.send()
    assert b64decode(vault.tree.findtext(".//{*}content")) == BYTES


@pytest.mark.parametrize("binding", ["soap", "soap12"])
def test_a_call_uses_mtom_when_the_wsdl_asks_and_signs_the_bytes(cli, serve, binding):
    vault = Vault(cli, serve, policy=MTOM_POLICY, binding=binding)
    cli.write({"me.pem": certificates.pem("client"), "me.crt": certificates.certificate("client")})
    cli.json("auth", "set", "Vault", "wss", "--sign", "--keystore=me.pem")
    vault.call(label="AAAA", content=b64encode(bytes(range(256))).decode())
    _, part = received(vault).iter_parts()
    assert part.get_payload(decode=True) == bytes(range(256))
    assert ("urn:vault:Store" in vault.received_type) is (binding == "soap12")
    verify_envelope(rebuilt_by_zeep(vault), "me.crt")


def test_only_a_saved_envelope_can_name_a_file(vault):
    content = "<v:content>file:scan.bin</v:content>"
    vault.save(content, properties={"enableInlineFiles": True})
    vault.send()
    assert b64decode(vault.tree.findtext(".//{*}content")) == BYTES
    vault.send("--body", envelope("Store", content).decode())
    assert vault.tree.findtext(".//{*}content") == "file:scan.bin"
    vault.call(label="file:scan.bin")
    assert vault.tree.findtext(".//{*}label") == "file:scan.bin"


def test_a_property_cannot_name_a_file_by_the_start_of_another_name(vault, monkeypatch):
    content = "<v:content>${#System#NAME}</v:content><!-- file:scan.bin.old -->"
    vault.save(content, properties={"enableInlineFiles": True})
    monkeypatch.setenv("NAME", "file:scan.bin")
    monkeypatch.setenv("WIREBENCH_ALLOW_ENV", "NAME")
    vault.send()
    assert vault.tree.findtext(".//{*}content") == "file:scan.bin"


def test_a_content_type_cannot_add_a_header(vault):
    vault.save(attachments=[row(contentType="a/b\r\nX: y")])
    assert (vault.send().error_code, vault.received) == ("invalid-attachment", None)


@pytest.mark.parametrize(
    "form",
    [
        {"content": BYTES},
        {"content": BYTES, "line_end": b"\n"},
        {"content": b64encode(BYTES), "encoding": b"BASE64"},
    ],
)
def test_an_mtom_reply_is_listed_decoded_and_saved(cli, vault, form):
    reply_with(vault, **form)
    called = cli.json("call", "Vault/Store", "--args", {"label": "a"}, "--save-attachments", "out")
    assert b64decode(called["result"]["content"]) == BYTES
    (listed,) = called["attachments"]
    assert (listed["name"], listed["contentType"], listed["size"]) == (
        "a/1@x",
        "image/png",
        len(BYTES),
    )
    assert [path.read_bytes() for path in (cli.project / "out").iterdir()] == [BYTES]


@pytest.mark.parametrize("size", [10, 100_000])
def test_a_golden_follows_the_bytes_and_not_the_content_id(cli, vault, size):
    vault.save(assertions=[{"type": "schema"}])
    reply_with(vault, bytes(size))
    assert vault.send().json["outcome"] == "passed"
    cli.json("snapshot", "save", "Vault/Store/Mine")
    reply_with(vault, bytes(size), "other@x")
    assert vault.send("--baseline").json["outcome"] == "passed"
    reply_with(vault, b"1" * size)
    assert vault.send("--baseline").json["outcome"] == "failed"


def test_a_large_part_is_summarised_in_bounded_memory(cli, vault):
    content = os.urandom(10_000_000)
    cli.write({"scan.bin": content})
    vault.save(
        "<v:content>cid:scan@x</v:content>", attachments=[row()], properties={"enableMtom": True}
    )
    reply_with(vault, content)
    tracemalloc.start()
    sent = vault.send().json
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert content in vault.received
    assert sent["attachments"][0]["size"] == len(content)
    assert peak < 10 * len(content)
    reference = f"cid:sha256-{hashlib.sha256(content).hexdigest()}"
    assert vault.call().json["result"]["content"] == reference


@pytest.mark.parametrize(
    ("old", "new"), [(b"--edge--", b""), (b"<a/1@x>", b"<b>"), (b"--edge", b"--x")]
)
def test_a_damaged_package_is_an_error(vault, old, new):
    reply_with(vault, BYTES)
    vault.reply = vault.reply.replace(old, new)
    assert vault.call().error_code == "invalid-multipart"
