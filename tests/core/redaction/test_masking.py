import base64
import json
from urllib.parse import quote, quote_plus
from xml.sax.saxutils import escape, quoteattr

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from lxml import etree

from wirebench_core.model.exchange import Message
from wirebench_core.redaction import Redactor, index

SECRET = 'p@ss/w"rd+é<&> 1'


def shown(text, *secrets, content_type="text/plain"):
    redactor = Redactor()
    for secret in secrets:
        redactor.conceal(secret)
    return redactor.masker().message(Message.of_text(text, content_type))


@pytest.mark.parametrize(
    "form",
    [
        SECRET,
        quote(SECRET),
        quote(SECRET, safe=""),
        quote_plus(SECRET).lower(),
        json.dumps(SECRET)[1:-1],
        escape(SECRET),
        base64.b64encode(SECRET.encode()).decode(),
    ],
)
def test_a_secret_is_masked_in_each_encoded_form(form):
    assert shown(f"got {form}!", SECRET).text == "got <redacted>!"


@pytest.mark.parametrize("is_escaped", [False, True])
def test_a_name_in_another_script_is_read(is_escaped):
    sent = {"Пароль": "солнце", "登录密码": "abc", "имя": "Ада", "токен": "a8Xk2Lq9Zr"}
    text = shown(json.dumps(sent, ensure_ascii=is_escaped)).text
    assert list(json.loads(text).values()) == ["<redacted>", "<redacted>", "Ада", "<redacted>"]


@pytest.mark.parametrize("user", ["a", "ab", "abc"])
def test_a_secret_is_masked_inside_basic_credentials(user):
    pair = base64.b64encode(f"{user}:{SECRET}".encode()).decode()
    assert len(shown(pair, SECRET).text.replace("<redacted>", "")) <= 10


def test_overlapping_secrets_leave_no_fragment_and_a_whole_mask():
    assert (
        shown("x ab1cd2ef3gh4 y", "ab1cd2ef", "cd2ef3gh4", "d2ef", "red").text == "x <redacted> y"
    )


def test_masked_json_stays_json_and_says_where():
    body = (
        '{"Access_Token": 712345, "a": [{"pass\\u0077ord": "x"}], "nextPageToken": "p", "n": 1.10}'
    )
    message = shown(body)
    assert message.text == (
        '{"Access_Token":"<redacted>","a":[{"password":"<redacted>"}],"nextPageToken":"p","n":1.10}'
    )
    assert [mask.path for mask in message.masks] == ["/Access_Token", "/a/0/password"]


def test_masked_xml_stays_xml():
    body = (
        '<a xmlns:w="urn:w" sessionId="s-1"><w:Password Type="text">p</w:Password>'
        "<TokenType>t</TokenType><b>&#115;3cr3t</b></a>"
    )
    root = etree.fromstring(shown(body, "s3cr3t").text)
    assert [child.text for child in root] == ["<redacted>", "t", "<redacted>"]
    assert (root.get("sessionId"), root[0].get("Type")) == ("<redacted>", "text")


@pytest.mark.parametrize(
    "body",
    [
        "user=a&client_secret=hunter2&b=1",
        "user%5Bpassword%5D=hunter2",
        '{"cut": {"token": "hunter2',
        "<a><Password>hunter2</Password><unclosed>",
        '{"data": "{\\"apiKey\\": \\"hunter2\\"}"}',
        "<a>&lt;token&gt;hunter2&lt;/token&gt;</a>",
        '--b\r\nContent-Disposition: form-data; name="password"\r\n\r\nhunter2\r\n--b--',
        '{"secret": {"value": "hunter2"}}',
        json.dumps({"frame": json.dumps({"secret": {"value": ["hunter2"]}})}),
        '<a><password href="#id0"/><multiRef id="id0">hunter2</multiRef></a>',
        "<!-- <password>hunter2</password> --><a/>",
        "next=/back?token=hunter2",
        "db:\n  password: hunter2\n",
        "at postgres://ann:hunter2@db/shop",
        '{"name": "DB_PASSWORD", "value": "hunter2"}',
        '<a><property name="password" value="hunter2"/></a>',
        "<a><Name>password</Name><Value>hunter2</Value></a>",
        "password=it's-hunter2&b=1",
        "KeyError in {'password': 'hunter2'}",
        'data: {"inner": "{\\"token\\": \\"hunter2\\"}"}',
        "<a><token><![CDATA[a<hunter2]]></token><unclosed>",
        pytest.param("[" * 990 + '{"token": "hunter2"}' + "]" * 990, id="deep JSON"),
        pytest.param("<a>" * 1500 + "<token>hunter2</token>" + "</a>" * 1500, id="deep XML"),
    ],
)
def test_a_credential_is_masked_whatever_holds_it(body):
    text = shown(body).text
    assert "hunter2" not in text
    assert "redacted" in text
    assert text.startswith(body[:2])


def test_a_body_with_nothing_to_mask_is_kept_as_written():
    body = '{ "tokens":  [1.0],\t"é": "\\u00e9" }'
    assert shown(body, "unrelated").text == body


def test_a_binary_body_is_masked_too():
    redactor = Redactor()
    redactor.conceal(SECRET)
    message = redactor.masker().message(Message(b"\0\xff" + SECRET.encode()))
    assert message.binary == b"\0\xff<redacted>"


def test_urls_and_headers():
    masker = Redactor().masker()
    assert masker.url("https://me:pw@h/p?key=8f3a2b1c9d4e&keys=2&api_key=3") == (
        "https://me:<redacted>@h/p?key=<redacted>&keys=2&api_key=<redacted>"
    )
    headers = [("set-COOKIE", "a=b"), ("Location", "/x?sig=a1"), ("X-Token-Count", "3")]
    assert [value for _, value in masker.message(Message(headers=headers)).headers] == [
        "<redacted>",
        "/x?sig=<redacted>",
        "3",
    ]


def test_a_token_in_a_fragment_is_masked():
    url = Redactor().masker().url("/back#access_token=t0k&state=1")
    assert url == "/back#access_token=<redacted>&state=1"


def test_an_empty_attribute_hides_nothing_after_it():
    body = '<input token="" name="a"><br>'
    assert shown(body).text == body


@pytest.mark.parametrize(
    ("secret", "body"),
    [
        ("s3cret-1", '{"a": "s3cret-1", "a": 1}'),
        ("s3cret-1", "<!-- s3cret-1 --><a/>"),
        ('{"k": "s3cret"}', '{"account": {"k": "s3cret"}}'),
        ("<k>s3cret</k>", "<a><k>s3cret</k></a>"),
        ("s3cret-1", '{"s3cret-1": {"token": "t-1"}}'),
    ],
)
def test_a_secret_that_is_no_single_value_is_masked_too(secret, body):
    message = shown(body, secret)
    assert "s3cret" not in repr(message)
    assert message.text[0] == body[0]


def test_keys_that_are_masked_alike_keep_both_values():
    text = shown('{"s3cret-1": 1, "s3cret-2": 2}', "s3cret-1", "s3cret-2").text
    assert list(json.loads(text).values()) == [1, 2]


def test_a_long_key_is_not_copied_into_every_path():
    message = shown(json.dumps({"k" * 50_000: [{"token": "t-1"}] * 50}))
    assert sum(len(mask.path) for mask in message.masks) < 2000


@pytest.mark.parametrize("dense", [100, 65_536])
def test_many_secrets_are_found_as_few_are(monkeypatch, dense):
    monkeypatch.setattr(index, "_DENSE", dense)
    values = [f"{stem}{number:04}" for number in range(200) for stem in ("s3cret-", "z9")]
    for gap in range(9):
        text = shown(f"{' ' * gap}s3cret-0001 s3cret-0100s3cret-0199 s3cret-019 z90199", *values)
        assert text.text == f"{' ' * gap}<redacted> <redacted><redacted> s3cret-019 <redacted>"


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.text("ab1é€", min_size=1, max_size=30), st.integers(0, 16))
def test_a_secret_among_many_is_found_at_any_offset(tail, offset):
    others = [f"s3cret-{number:04}" for number in range(10)]
    text = shown(f"{'.' * offset}Zq9X-Zq{tail}.", *others, f"Zq9X-Zq{tail}").text
    assert text == f"{'.' * offset}<redacted>."


def test_a_secret_that_overlaps_itself_leaves_no_fragment():
    assert shown("(" + "a1" * 21 + ")", "a1" * 8).text == "(<redacted>)"


AWKWARD = st.text(st.sampled_from("a1 \"'<>&\\/%+=é\n;#[]{}😀"), max_size=4)
HOLDERS = {
    "json": (lambda text: json.dumps({"k": [{"k": text}]}), json.loads),
    "element": (lambda text: f"<k>{escape(text)}</k>", etree.fromstring),
    "attribute": (lambda text: f"<k k={quoteattr(text)}/>", etree.fromstring),
}


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    AWKWARD,
    AWKWARD,
    st.sampled_from([str, quote, quote_plus, escape]),
    st.lists(st.sampled_from(list(HOLDERS)), min_size=1, max_size=3),
)
@example(">", "a", escape, ["attribute"])
def test_a_secret_is_masked_through_layers_that_stay_well_formed(start, around, spell, holders):
    secret = f"{start}Zq9XZq9X"
    text = around + spell(secret) + around
    for holder in holders:
        write, read = HOLDERS[holder]
        text = write(text)
    masked = shown(text, secret).text
    assert "Zq9X" not in masked
    read(masked)
