import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.toolbox.query import evaluate

REPLY = Message.of_text(
    '<s:Envelope xmlns:s="urn:envelope"><s:Body><Quote xmlns="urn:quotes" day="2030-02-01">'
    "<Price>0.1</Price><Price>0.2</Price><!--checked-->"
    '<n:Note xmlns:n="urn:notes">up <n:b>fast</n:b></n:Note><plain xmlns="">*:x</plain>'
    "</Quote></s:Body></s:Envelope>"
)


@pytest.mark.parametrize(
    ("expression", "texts"),
    [
        ("//n:Note", ["up fast"]),
        ("//*:Price[2]/text()", ["0.2"]),
        ("//*[local-name()='Price'][1]", ["0.1"]),
        ("//plain[. = '*:x']", ["*:x"]),
        ("count(//*:Price)", ["2"]),
        ("sum(//*:Price)", ["0.3"]),
        ("count(//*:Price) > 1", ["true"]),
        ("1 div 0", ["Infinity"]),
        ("//comment()", ["checked"]),
        ("//*:Price[1]/following-sibling::*[1]", ["0.2"]),
        ("s:Envelope/s:Body/*/@day", ["2030-02-01"]),
        ("count(s:Envelope)", ["1"]),
        ("count(/)", ["1"]),
        ("//*[@day > '2030-01-31']/@day", ["2030-02-01"]),
        ("string-join(//*:Price, '|')", ["0.1|0.2"]),
        ("for $p in //*:Price return xs:decimal($p) * 10", ["1", "2"]),
        ("//Q{urn:quotes}Price ! string()", ["0.1", "0.2"]),
        ("xs:date(//@day) + xs:dayTimeDuration('P1D')", ["2030-02-02"]),
        ("map {'prices': array {//*:Price/number()}}", ['{"prices":[0.1,0.2]}']),
        ("matches(//n:Note, '^up') => not()", ["false"]),
        ("declare namespace q = 'urn:quotes'; //q:Price[1]", ["0.1"]),
        ('xquery version "3.1"; declare default element namespace "urn:notes"; //b', ["fast"]),
    ],
)
def test_expressions_up_to_version_3_1_run(expression, texts):
    found = evaluate(expression, REPLY)
    assert (found.language, found.texts, found.hint) == ("xpath", texts, None)


@pytest.mark.parametrize("expression", ["/a/b", "head(/a/b)"])
def test_an_element_comes_back_as_markup(expression):
    assert evaluate(expression, Message(b'<a><b c="1">x</b>tail</a>')).values == ['<b c="1">x</b>']


@pytest.mark.parametrize(
    ("expression", "texts"),
    [
        ("for $n in //n where $n > 1 return $n/text()", ["2", "3"]),
        ("for $n in //n let $d := $n * 2 where $d > 2 where $d < 6 return $d", ["4"]),
        ("count(for $a in //n for $b in //n where $a < $b return 1), 'where'", ["3", "where"]),
        ("let $all := /r/* where (for $n in $all where $n = '2' return $n) return 'y'", ["y"]),
        ("for $w in /r/where (: where :) where $w/return = 'x' return $w/return", ["x"]),
        ("for $n in //n[1] return let $m := $n return $m", ["1"]),
    ],
)
def test_xquery_chains_for_let_and_where(expression, texts):
    body = Message(b"<r><n>1</n><n>2</n><n>3</n><where><return>x</return></where></r>")
    assert evaluate(expression, body, language="xquery").texts == texts


@pytest.mark.parametrize(
    ("order", "places"),
    [
        ("order by $p/@n", "1324"),
        ("order by number($p/@n)", "4321"),
        ("order by number($p/@n) empty greatest", "3214"),
        ("order by $p/@group descending", "1324"),
        ("stable order by $p/@group descending empty greatest, number($p/@n) ascending", "4312"),
        ("order by -$at where $at > 1", "432"),
    ],
)
def test_xquery_orders_by_its_keys(order, places):
    rows = '<p group="b" n="10"/><p group="a" n="9"/><p group="b" n="2"/><p n="x"/>'
    expression = f"for $p at $at in //p {order} return $at"
    found = evaluate(expression, Message(f"<r>{rows}</r>".encode()), language="xquery")
    assert found.texts == list(places)


def test_xquery_orders_moments_across_the_new_year_by_their_zones():
    body = b"<r><t>2019-12-31T23:00:00Z</t><t>2020-01-01T01:00:00+05:00</t></r>"
    expression = "for $t at $at in //t order by xs:dateTime($t) return $at"
    assert evaluate(expression, Message(body), language="xquery").texts == ["2", "1"]


@pytest.mark.parametrize(
    ("expression", "body", "advice"),
    [("$.a", b"<a/>", "is XML, so it takes XPath"), ("//a", b"{}", "so it takes JSONPath")],
)
def test_an_expression_in_the_other_language_is_told_which_to_use(expression, body, advice):
    with pytest.raises(UsageError, match=f"query-failed.*{advice}"):
        evaluate(expression, Message(body))


def test_given_prefixes_beat_those_of_the_document():
    assert evaluate("//s:Price", REPLY, namespaces={"s": "urn:quotes"}).texts == ["0.1", "0.2"]


@pytest.mark.parametrize(
    ("expression", "advice"),
    [
        ("//Price", "namespace urn:quotes. Write //*:Price"),
        ("/Envelope/Body", "Write /*:Envelope/*:Body"),
        ("count(//Note)", "Write count(//*:Note)"),
        ("string(//s:Price)", "*:Price"),
        ("exists(//Price)", "*:Price"),
        ("//n:plain", "in no namespace"),
    ],
)
def test_an_empty_result_caused_by_namespaces_says_so(expression, advice):
    assert advice in evaluate(expression, REPLY).hint


@pytest.mark.parametrize("expression", ["//Missing", "//*:Price[3]", "//n:Note/@Price"])
def test_any_other_empty_result_has_no_hint(expression):
    found = evaluate(expression, REPLY)
    assert (found.values, found.hint) == ([], None)


@pytest.mark.parametrize(
    ("expression", "advice"),
    [
        ("//a[", "Correct the expression"),
        ("//q:Price", "prefixes: s, n"),
        ("for $p in //*:Price group by $p return $p", "group with distinct-values"),
        ("for $p in //*:Price return <a>{$p}</a>", "not new elements"),
        ("for $p in /* order by $p//*:Price return 1", "must be one value"),
        ("for $p in (1, 'a') order by $p return $p", "one ordered type"),
        ("for $p + 1 in (1, 2) return 1", "XPST0003"),
        ("let $p as xs:integer := 1 return $p", "without types"),
    ],
)
def test_a_bad_expression_names_the_next_step(expression, advice):
    with pytest.raises(UsageError, match=f"query-failed.*{advice}"):
        evaluate(expression, REPLY, language="xquery")


@pytest.mark.parametrize(
    "expression",
    [
        "doc('{uri}')",
        "document('{uri}')",
        "doc-available('{uri}')",
        "fn:unparsed-text('{uri}')",
        "'{uri}' => json-doc()",
        "environment-variable#1('PYTHONPATH')",
        "(: ' :) unparsed-text(\"{uri}\") (: ' :)",
        "parse-xml('<!DOCTYPE a [<!ENTITY e SYSTEM \"{uri}\">]><a>&e;</a>')",
    ],
)
def test_an_expression_reads_nothing_but_the_message(expression, tmp_path):
    file = tmp_path / "private.txt"
    file.write_text('"keep-out"')
    with pytest.raises(UsageError, match="query-failed") as refusal:
        evaluate(expression.replace("{uri}", file.as_uri()), REPLY)
    assert "keep-out" not in refusal.value.message


def test_a_runaway_expression_is_stopped_and_the_next_one_runs(monkeypatch):
    wide = Message(b"<a>" + b"<b/>" * 2000 + b"</a>")
    with monkeypatch.context() as patch:
        patch.setattr(limits, "EXPRESSION_SECONDS", 0.2)
        with pytest.raises(UsageError, match="stopped after"):
            evaluate("//*[count(//*[count(//*[count(//*) > 1]) > 1]) > 1]", wide)
    assert evaluate("count(/a/b[1]/following::b)", wide).values == ["1999"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_an_expression_cannot_fill_memory():
    with pytest.raises(UsageError, match="out of memory"):
        evaluate("count(1 to 1000000000)", REPLY)


def test_threads_each_get_their_own_answer():
    def ask(number):
        return evaluate("/child::a", Message.of_text(f"<a>{number}</a>")).texts

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(ask, range(40))) == [[str(number)] for number in range(40)]
