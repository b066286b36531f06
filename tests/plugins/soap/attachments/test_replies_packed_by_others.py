"""Multipart replies as the `email` package and requests-toolbelt write them."""

import email.policy
from base64 import b64decode
from email.message import MIMEPart

import pytest
from requests_toolbelt import MultipartEncoder

from tests.support.vault import Vault, envelope

BYTES = b"\r\n" + bytes(range(256)) + b"\r\n--\r\n\n\r"
NAME = "Büro scan.png"
INCLUDE = '<Include xmlns="http://www.w3.org/2004/08/xop/include" href="cid:scan%40x"/>'
MTOM = ("application/xop+xml", envelope(content=f"<v:content>{INCLUDE}</v:content>"))
SWA = ("text/xml", envelope())


def packed_by_email(root_type, root):
    """Base64 parts, a boundary that needs quotes, and an RFC 2231 file name."""
    package = MIMEPart(email.policy.SMTP)
    package.add_related(root, *root_type.split("/"), cid="<root@x>", disposition="inline")
    package.add_related(BYTES, "image", "png", cid="<scan@x>", filename=NAME)
    package.set_param("type", root_type)
    _, _, body = package.as_bytes().partition(b"\r\n\r\n")
    return str(package["Content-Type"]), body


def packed_by_toolbelt(root_type, root):
    """Raw bytes, the root last, and a file name in UTF-8."""
    encoder = MultipartEncoder(
        {
            "scan": (NAME, BYTES, "image/png", {"Content-ID": "<scan@x>"}),
            "root": (None, root, root_type, {"Content-ID": "<root@x>"}),
        }
    )
    parameters = f'type="{root_type}"; start="<root@x>"; boundary={encoder.boundary_value}'
    return f"multipart/related; {parameters}", encoder.to_string()


@pytest.fixture
def vault(cli, serve):
    return Vault(cli, serve)


@pytest.mark.parametrize("pack", [packed_by_email, packed_by_toolbelt])
@pytest.mark.parametrize(("root", "inlined"), [(MTOM, BYTES), (SWA, b"")], ids=["mtom", "swa"])
def test_a_part_is_listed_and_saved_with_its_exact_bytes(cli, vault, pack, root, inlined):
    vault.reply_type, vault.reply = pack(*root)
    called = cli.json("call", "Vault/Store", "--args", {"label": "a"}, "--save-attachments", "out")
    assert called["result"]["label"] == "käpt"
    assert b64decode(called["result"].get("content", "")) == inlined
    listed = [(each["name"], each["contentType"], each["size"]) for each in called["attachments"]]
    assert listed == [(NAME, "image/png", len(BYTES))]
    assert [path.read_bytes() for path in (cli.project / "out").iterdir()] == [BYTES]


def test_a_golden_holds_whoever_packed_the_reply(cli, vault):
    vault.save()
    vault.reply_type, vault.reply = packed_by_email(*MTOM)
    vault.send()
    cli.json("snapshot", "save", "Vault/Store/Mine")
    vault.reply_type, vault.reply = packed_by_toolbelt(*MTOM)
    assert vault.send("--baseline").json["outcome"] == "passed"
    vault.reply = vault.reply.replace(BYTES, BYTES[::-1])
    assert vault.send("--baseline").json["outcome"] == "failed"


@pytest.mark.parametrize("pack", [packed_by_email, packed_by_toolbelt])
def test_a_reply_that_is_cut_short_is_an_error(vault, pack):
    vault.reply_type, whole = pack(*MTOM)
    vault.reply = whole[:-100]
    assert vault.call().error_code == "invalid-multipart"


@pytest.mark.parametrize(
    ("old", "new", "fact"),
    [
        (BYTES, BYTES[::-1], "sha256"),
        (b"scan.png", b"scam.png", "fileName"),
        (b"image/png", b"image/gif", "contentType"),
    ],
    ids=["bytes", "name", "type"],
)
def test_a_golden_follows_a_part_that_travels_beside_the_envelope(cli, vault, old, new, fact):
    vault.save()
    vault.reply_type, vault.reply = packed_by_email(*SWA)
    vault.send()
    cli.json("snapshot", "save", "Vault/Store/Mine")
    vault.reply_type, whole = packed_by_toolbelt(*SWA)
    vault.reply = whole.replace(b"<scan@x>", b"<another@x>")
    assert vault.send("--baseline").json["outcome"] == "passed"
    vault.reply = whole.replace(old, new)
    changes = vault.send("--baseline").json["baseline"]["changes"]
    assert [change["path"] for change in changes] == [f"/Envelope/attachment/@{fact}"]
