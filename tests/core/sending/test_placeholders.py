import json
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from wirebench_core.errors import RefusedError
from wirebench_core.redaction import Redactor
from wirebench_core.sending.placeholders import Expander, Scopes
from wirebench_core.sending.secret_sources import SecretSources

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
XML_TEXT = st.text(st.sampled_from("a é<>&\"']![${}\\/%\n"))


def expand(text, place="text", *, escape=True, **scopes):
    scopes["secret_sources"] = SecretSources({}, None, None, None)
    given_scopes = Scopes(*(scopes.get(name, {}) for name in Scopes._fields))
    return Expander(given_scopes, Redactor(), escape=escape).expand(text, place)


def test_scopes_are_searched_in_order_or_named(monkeypatch):
    monkeypatch.setenv("HOSTED", "system")
    monkeypatch.setenv("WIREBENCH_ALLOW_ENV", "HOSTED")
    scopes = {
        "environment": {"a": "env"},
        "project": {"a": "project", "b": "${a}!"},
        "data": {"b": "data", "c": "${a}"},
    }
    text = "${a} ${b} ${c} ${#Project#a} ${#Data#b} ${#System#HOSTED} $${a}"
    assert expand(text, **scopes) == "env env! ${a} project data system ${a}"


def test_a_generated_value_is_made_once_for_each_send():
    first, second, number = expand("${$guid} ${$guid} ${$randomInt(3,3)}").split()
    assert (first, number) == (second, "3")
    assert expand("${$guid}") != first
    assert expand("${$isoTimestamp(+7d)}") > expand("${$isoTimestamp}")


@seeded
@given(XML_TEXT, st.booleans())
def test_a_responses_value_stays_text_in_every_place(value, escape):
    options = {"sequence": {"v": value}, "escape": escape}
    assert json.loads(expand('{"v": "${#Sequence#v}"}', "json", **options)) == {"v": value}
    markup = expand("<a><b>${#Sequence#v}</b><![CDATA[${#Sequence#v}]]></a>", "xml", **options)
    assert "".join(etree.fromstring(markup).itertext()) == value * 2
    url = urlsplit(expand("http://h/p?v=${#Sequence#v}&w=1", "url", **options))
    assert parse_qs(url.query, keep_blank_values=True) == {"v": [value], "w": ["1"]}


@seeded
@given(XML_TEXT)
def test_escaped_text_comes_back_as_it_was(text):
    assert expand(text.replace("${", "$${")) == text


def test_a_value_that_starts_a_url_is_not_escaped():
    values = {"base": "http://${host}/v1", "host": "h:1", "id": "a/b"}
    assert expand("${base}/x/${id}", "url", environment=values) == "http://h:1/v1/x/a%2Fb"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("${#Sequence#v}", "http://other/x"),
        ("${#Sequence#v}", "//other/x"),
        ("http://${#Sequence#v}/x", "other"),
        ("http://h${#Sequence#v}/x", ".other"),
        ("http://h:${#Sequence#v}/x", "81"),
        ("${#Sequence#v}://h/x", "https"),
        ("${nested}/x", "other"),
    ],
)
def test_a_response_never_chooses_the_origin(text, value):
    with pytest.raises(RefusedError, match="origin-from-response"):
        expand(text, "url", sequence={"v": value}, project={"nested": "http://${#Sequence#v}"})


def test_a_response_may_give_the_path():
    assert expand("http://h${#Sequence#v}", "url", sequence={"v": "/a/1?b=2"}) == "http://h/a/1?b=2"


@pytest.mark.parametrize(
    ("properties", "said"),
    [
        ({"ab": ""}, "Did you mean 'ab'"),
        ({"a": "${b}", "b": "${a}"}, "placeholder-loop"),
        ({"a": "${secret:none}"}, "WIREBENCH_SECRET_NONE"),
        ({"a": "${b}" * 999, "b": "${c}" * 999, "c": "${d}" * 999, "d": "x"}, "too-large"),
    ],
)
def test_what_cannot_be_filled_stops_the_send(properties, said):
    with pytest.raises(RefusedError, match=said):
        expand("${a}", project=properties)


@pytest.mark.parametrize("scope", ["project", "data", "sequence"])
def test_a_json_value_outside_a_string_keeps_its_structure(scope):
    name = f"${{#{scope.title()}#v}}"
    text = f'{{"say \\"": {name}, "text": "{name}", "list": [{name}]}}'
    filled = expand(text, "json", **{scope: {"v": '{"a": ["b"]}'}})
    value = {"a": ["b"]}
    assert json.loads(filled) == {'say "': value, "text": '{"a": ["b"]}', "list": [value]}


def test_a_value_outside_a_string_cannot_add_a_key():
    filled = expand('{"n": 1${n}}', "json", data={"n": '1, "admin": true'})
    assert filled == r'{"n": 11, \"admin\": true}'
