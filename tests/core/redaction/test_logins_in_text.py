"""Logins that commands and netrc files hold, and credentials that are very long or very many."""

import json
import random
from urllib.parse import quote

import pytest

from tests.support.mcp import embed
from tests.support.shop import Shop
from wirebench_core.model.exchange import Message
from wirebench_core.redaction import MASK, Redactor
from wirebench_core.redaction.vocabulary import ENDINGS, LAST_WORDS

LOGINS = [
    "curl -u ann:{} https://example.test",
    "Run `curl -sSu ann:{}` first.",
    "curl -X POST \\\n  --user 'ann:{}' \\\n  https://example.test",
    'curl https://example.test --user="ann@example.test:{}"',
    "curl.exe --proxy-user ann:{} -x proxy:80",
    "curl -uann:'{}' https://example.test",
    "curl -u {}: https://example.test",
    "curl -H 'X-Api-Key: {}' https://example.test",
    "machine example.test login ann password {}",
    "machine example.test\n  login ann\n  password {}\n\nmachine b.test\n",
    "machine example.test password {} login ann",
    'default login ann password "{}"\n',
    "echo 'machine example.test login ann password {}' > .netrc",
]
PROSE = [
    "docker run -u 1000:1000 image",
    "curl https://example.test\nsort -u a:b",
    "curl -u ann https://example.test",
    "curl -u ann:$PASSWORD -H 'Accept: text/plain' https://example.test",
    "The default login and password are on the label.",
    "Each machine needs password protection to join.",
]
HOLDERS = [str, lambda text: json.dumps({"note": text}), lambda text: f"data: {json.dumps(text)}"]


def shown(text):
    return Redactor().masker().message(Message.of_text(text)).text.replace('": "', '":"')


@pytest.mark.parametrize("hold", HOLDERS[:2])
@pytest.mark.parametrize("login", LOGINS)
def test_only_the_password_of_a_login_is_masked(login, hold):
    expected = hold(login.format(MASK)).replace('": "', '":"')
    assert shown(hold(login.format("hunter2-hunter22"))) == expected


@pytest.mark.parametrize("login", LOGINS)
def test_a_login_is_masked_where_its_text_stays_escaped(login):
    assert "hunter2" not in shown(HOLDERS[2](login.format("hunter2-hunter22")))


@pytest.mark.parametrize("text", PROSE)
def test_what_only_looks_like_a_login_stays(text):
    assert shown(text) == text


def test_the_quick_look_overlooks_no_name_of_a_credential():
    names = [name for name, hint in (ENDINGS | LAST_WORDS).items() if hint.is_suspect]
    body = '{{"my_{}": "Zq9Xk2Lm8Pw4Rt7Vb3Nc"}}'
    assert [name for name in names if MASK not in shown(body.format(name))] == []


def test_a_very_long_credential_is_masked_under_another_name_too(cli, serve, project):
    shop, token = Shop(cli, serve), random.Random(1).randbytes(30_000).hex()
    shop.answer({"token": token, "item": f"({token})"})
    with embed(project, "--allow-send") as agent:
        first = agent.call("shop_get_order", path={"id": 1})
        shop.answer({"item": f"({token})"})
        later = agent.call("shop_get_order", path={"id": 1})
    assert first["result"] == {"token": MASK, "item": f"({MASK})"}
    assert later["result"] == {"item": f"({MASK})"}


def test_the_last_of_very_many_credentials_is_masked_in_a_url():
    rows = [{"token": f"t0k/{number:05}+"} for number in range(1100)]
    text = shown(json.dumps([*rows, {"link": "/in/" + quote(rows[-1]["token"], safe="")}]))
    assert json.loads(text)[-1] == {"link": f"/in/{MASK}"}


@pytest.mark.parametrize("name", ["statuspageToken", "splunk_token", "resourceToken", "myapi_key"])
def test_part_of_a_word_does_not_excuse_a_credential(name):
    assert shown(json.dumps({name: "abc-123"})) == f'{{"{name}":"{MASK}"}}'
