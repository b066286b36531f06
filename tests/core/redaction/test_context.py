"""What stands around a value, or what it plainly is, decides where its own name cannot."""

import json

import pytest

from tests.support.mcp import embed
from tests.support.shop import Shop

MASK = "<redacted>"
RANDOM = "Zq7xK2vB9mTw4RfL8cYp"
UUID = "760b4e88-28ad-4966-b22d-b7eb8c47d414"


def pem(kind):
    return f"-----BEGIN {kind}-----\n{RANDOM}\n-----END {kind}-----\n"


def nested(path, value):
    for name in reversed(path.split(".")):
        value = {name: value}
    return value


@pytest.fixture
def shop(cli, serve):
    return Shop(cli, serve)


@pytest.fixture
def shown(cli, shop):
    def send(body, url="/orders"):
        shop.save(f"{{method: POST, url: {url}}}")
        shop.answer(body)
        return json.loads(cli.json("send", "Mine")["body"])

    return send


@pytest.mark.parametrize(
    ("path", "secret", "ordinary"),
    [
        ("confirmationCode", "481516", "HX7K2Q"),
        ("validation_code", "481516", "1001"),
        ("cardCode", "737", "C20000"),
        ("card.csc", "737", "matched"),
        ("backupCodes", "48151623", "8"),
        ("credentialsInfo.key", RANDOM, "db-login"),
        ("tokenPassport.signature", RANDOM, "HMAC-SHA256"),
        ("rememberMe", RANDOM, "true"),
        ("token.user", RANDOM, UUID),
        ("secret.environment", RANDOM, "prod-eu"),
        ("apiKeys.project", UUID, "billing-prod-2"),
        ("passwordResetPage", RANDOM, "Reset_v2"),
        ("signingKey", pem("PRIVATE KEY").strip(), pem("PUBLIC KEY")),
        ("credential", pem("CERTIFICATE") + RANDOM, pem("CERTIFICATE") * 2),
        ("encryptionKey", RANDOM, f"arn:aws:kms:eu-west-1:123456789012:key/{UUID}"),
        ("secret", RANDOM, "projects/acme-2/secrets/db/versions/3"),
    ],
)
def test_the_value_decides_under_a_name_with_two_meanings(shown, path, secret, ordinary):
    assert shown(nested(path, secret)) == nested(path, MASK)
    assert shown(nested(path, ordinary)) == nested(path, ordinary)


def test_each_of_several_passwords_and_codes_is_masked(shown):
    body = {"passwords": {"user": "tulip"}, "recoveryCodes": ["481516", "a1b2c3"]}
    assert shown(body) == {"passwords": {"user": MASK}, "recoveryCodes": [MASK, MASK]}


def test_keys_of_records_and_descriptions_stay(shown):
    body = {"bookingKey": RANDOM, "ruleKey": RANDOM, "tokenPolicies": UUID}
    assert shown(body) == body


@pytest.mark.parametrize(
    ("url", "value"),
    [
        ("/secrets/db", MASK),
        ("/account/rotateKey", MASK),
        ("/reset-password", MASK),
        ("/mfa/enroll", MASK),
        ("/secrets/public-key", RANDOM),
        ("/secret-scanning/alerts", RANDOM),
    ],
)
def test_an_operation_that_hands_out_secrets_counts_as_a_login(shown, url, value):
    assert shown({"key": RANDOM, "tenant": UUID}, url) == {"key": value, "tenant": UUID}


def test_only_the_private_parts_of_a_json_web_key_are_masked(shown):
    key = {"kty": "EC", "crv": "P-256", "x": RANDOM[::-1]}
    assert shown({"jwks": [key | {"d": RANDOM}]}) == {"jwks": [key | {"d": MASK}]}
    assert shown({"d": RANDOM}) == {"d": RANDOM}


def test_the_data_of_a_kubernetes_secret_is_masked_and_gets_a_handle(shown, shop, project):
    secret = {"kind": "Secret", "metadata": {"uid": UUID}, "data": {"DB": "aHVudGVyMg=="}}
    assert shown(secret | {"kind": "ConfigMap"})["data"] == secret["data"]
    assert shown(secret) == secret | {"data": {"DB": MASK}}
    with embed(project, "--allow-send") as agent:
        assert list(agent.call("shop_get_order", path={"id": 1})["handles"]) == ["/data/DB"]
