"""Measures masking on model-labelled values.

The names are from public contracts and from the replies of Gitea, Django REST framework, Jupyter
and spyne. The values are made up: `{hex:40}` stands for 40 random hex digits. Every third row of
labelled.tsv is held out: do not change a rule for its sake. `name[]` is a list under that name.
Rows whose source is `recalled` have names that the model knew from other public APIs. The rules
were tuned on all the other files, so these overstate how the rules do on new names.
"""

import base64
import csv
import json
import random
import re
import string
import uuid
from pathlib import Path
from xml.sax.saxutils import escape

import pytest

from wirebench_core.model.exchange import Message
from wirebench_core.redaction import MASK, Redactor
from wirebench_core.redaction.policy import is_login

ALPHABETS = {
    "dec": string.digits,
    "hex": "0123456789abcdef",
    "HEX": "0123456789ABCDEF",
    "B36": string.ascii_uppercase + string.digits,
    "b32": string.ascii_lowercase + "234567",
    "B32": string.ascii_uppercase + "234567",
    "b36": string.ascii_lowercase + string.digits,
    "b62": string.ascii_letters + string.digits,
    "b64": string.ascii_letters + string.digits + "+/",
    "url": string.ascii_letters + string.digits + "-_",
}


def read(name):
    with Path(__file__).with_name(name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


ROWS = read("labelled.tsv")
PARTS = {
    "tuned": ROWS[0::3] + ROWS[1::3],
    "held out": ROWS[2::3],
    "more": read("labelled_more.tsv"),
    "a": read("labelled_a.tsv"),
    "b": read("labelled_b.tsv"),
    "c": read("labelled_c.tsv"),
}
SHARES = {"credential": 0.98, "ordinary": 0.99}


def made_up(shape, chance):
    def fill(match):
        kind, length = match.groups()
        if kind == "uuid":
            return str(uuid.UUID(int=chance.getrandbits(128), version=4))
        if kind == "jwt":
            parts = (b'{"alg":"HS256"}', b'{"sub":"1"}', chance.randbytes(32))
            return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)
        if kind == "pem":
            body = base64.encodebytes(chance.randbytes(120)).decode()
            return f"-----BEGIN EC PRIVATE KEY-----\n{body}-----END EC PRIVATE KEY-----"
        return "".join(chance.choices(ALPHABETS[kind], k=int(length)))

    return re.sub(r"\{(\w+)(?::(\d+))?\}", fill, shape)


def is_masked(row, value):
    masker, names = Redactor().masker(), row["path"].split("/")
    if row["place"] == "query":
        return MASK in masker.url(f"http://127.0.0.1/?{row['path']}={value}")
    if row["place"] == "header":
        message = Message(headers=[(row["path"], value)])
    else:
        is_xml = row["place"] == "xml"
        text = (
            escape(value)
            if is_xml
            else value
            if re.fullmatch(r"[1-9]\d*|0", value)
            else json.dumps(value)
        )
        for name in reversed(names):
            if name.endswith("[]"):
                name, text = name.removesuffix("[]"), f"[{text}]"
            text = f"<{name}>{text}</{name}>" if is_xml else f'{{"{name}": {text}}}'
        message = Message.of_text(f"<reply>{text}</reply>" if is_xml else text)
    shown, *_ = masker.response(message, None, of_login=is_login("POST", "", row["operation"]))
    return bool(shown.masks)


def mistakes(part, label, draws=10):
    """The rows that are judged wrongly, once for each draw of their value; and of how many."""
    rows = [row for row in PARTS[part] if row["label"] == label] * draws
    chance = random.Random(part)
    wrong = [
        f"{row['source']} {row['path']}"
        for row in rows
        if is_masked(row, made_up(row["value"], chance)) != (label == "credential")
    ]
    return wrong, len(rows)


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("label", SHARES)
def test_credentials_are_masked_and_ordinary_values_stay_readable(part, label):
    wrong, total = mistakes(part, label)
    assert 1 - len(wrong) / total >= SHARES[label], sorted(set(wrong))


def test_a_validation_error_of_several_sentences_is_no_password():
    row = {"place": "json", "operation": "", "path": "password[]"}
    assert not is_masked(row, "This password is too short. It must contain 8 characters.")


@pytest.mark.parametrize(
    ("operation", "path", "value", "is_credential"),
    [
        ("", "S3/uploadPolicySignature", "{b64:27}=", True),
        ("", "fields/x-amz-signature", "{hex:64}", True),
        ("createToken", "location", "tml_{b62:14}", False),
        ("", "verification/signature", "{b64:88}", False),
        ("", "Cart/URLEncodedHMAC", "{b62:27}%3D", True),
        ("", "hmac", "sha256", False),
        ("AcquireCloneTicket", "returnval", "cst-VCT-{uuid}", True),
        ("createTicket", "returnval", "{uuid}", False),
        ("", "trapTargets/community", "public", True),
        ("", "readOnlyCommunities", "monitor7", True),
        ("", "communityString", "private", True),
        ("", "post/community", "gardening", False),
        ("", "snmp/communityCount", "120", False),
        ("", "card/number", "4242 4242 4242 4242", True),
        ("", "payment/ccNumber", "4{dec:12}", True),
        ("", "payment/pan", "5{dec:15}", True),
        ("", "camera/pan", "0.25", False),
        ("", "payment/cardNumber", "****4242", False),
        ("", "order/number", "4{dec:15}", False),
        ("", "upload_session_id", "{HEX:7}", False),
        ("", "SearchSessionId", "{uuid}", False),
        ("", "researchSessionId", "{uuid}", True),
        ("", "chatSessionId", "{uuid}", False),
        ("login", "chatSessionId", "{uuid}", True),
        ("", "vmwareSessionId", "{uuid}", True),
        ("", "config/token", "hunter2", True),
        ("", "RecordingToken", "Recording_001", False),
        ("", "RecordingToken", "{b62:20}", True),
        ("", "pagination/token", "{b62:30}", False),
        ("", "page/token", "{b62:30}", True),
        ("", "token", "USDC.e", False),
        ("", "authentication", "OAuth 2.0", False),
        ("", "chatSessionId", "{b62:32}", True),
        ("", "sessionId", "{uuid}", True),
        ("", "verification_session", "vs_{b62:24}", False),
        ("", "refund/authorization", "iauth_{b62:24}", False),
        ("", "headers/authorization", "key_{b62:24}", True),
        ("", "session", "sess_{b62:40}", True),
        ("", "credentials/sid", "CR{hex:32}", False),
        ("", "Profiles/token", "Profile_1", False),
        ("", "Profiles/token", "{b62:20}", True),
        ("", "config/token", "dev-token-1", True),
        ("", "user/token", "eth0", True),
        ("", "token", "Wrapped Ether", False),
        ("", "authorization", "Approved by issuer", False),
        ("", "authorization", "Bearer sesame", True),
        ("", "token", "my secret words", True),
        ("", "auth/existingSecret", "postgres-login", False),
        ("", "auth/existingSecret", "{b62:24}", True),
        ("", "transactionKey", "{b62:16}", True),
        ("activity/list-events-for-authenticated-user", "payload/head", "{hex:40}", False),
        ("authenticateUser", "head", "{hex:40}", True),
        ("getTokenTransfers", "hash", "0x{hex:64}", False),
        ("createToken", "hash", "{hex:64}", True),
        ("createToken", "commit_sha", "{hex:40}", False),
        ("login", "workspace", "{uuid}", False),
        ("login", "user/hash", "{hex:40}", True),
        ("login", "user/access", "{hex:40}", True),
    ],
)
@pytest.mark.parametrize("place", ["json", "xml"])
def test_the_words_around_a_name_tell_its_meaning(place, operation, path, value, is_credential):
    row = {"place": place, "operation": operation, "path": path}
    assert is_masked(row, made_up(value, random.Random(0))) == is_credential
