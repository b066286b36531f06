"""A private CA and the keys that it issues, as files."""

import hashlib
import os
from functools import cache

import trustme
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import pkcs12


@cache
def authority(name):
    return trustme.CA(organization_name=name)


@cache
def issued(name, by):
    """An RSA key and its certificate, which is also good for 127.0.0.1."""
    return authority(by).issue_cert("127.0.0.1", common_name=name, key_type=trustme.KeyType.RSA)


def certificate(name, by="ours"):
    return issued(name, by).cert_chain_pems[0].bytes()


def key(name, by="ours"):
    return issued(name, by).private_key_pem.bytes()


def pem(name, by="ours", password=None):
    if password is None:
        return key(name, by) + certificate(name, by)
    locked = serialization.load_pem_private_key(key(name, by), None).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(password.encode()),
    )
    return certificate(name, by) + locked


def p12(name, password):
    return pkcs12.serialize_key_and_certificates(
        name.encode(),
        serialization.load_pem_private_key(key(name), None),
        x509.load_pem_x509_certificate(certificate(name)),
        [x509.load_pem_x509_certificate(authority("ours").cert_pem.bytes())],
        serialization.BestAvailableEncryption(password.encode()),
    )


def hashed_folders(parent, *names):
    """A value for SSL_CERT_DIR: for each authority, a folder as `openssl rehash` leaves it."""
    for name in names:
        content = authority(name).cert_pem.bytes()
        subject = x509.load_pem_x509_certificate(content).subject
        # OpenSSL hashes the parts of the subject in lower case, without the sequence around them.
        parts = (x509.Name([x509.NameAttribute(each.oid, each.value.lower())]) for each in subject)
        digest = hashlib.sha1(b"".join(part.public_bytes()[2:] for part in parts)).digest()
        (parent / name).mkdir()
        (parent / name / f"{digest[3::-1].hex()}.0").write_bytes(content)
    return os.pathsep.join(str(parent / name) for name in names)
