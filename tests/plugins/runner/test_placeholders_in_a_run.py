import json
import re
from xml.etree import ElementTree

import pytest

AWKWARD = 'a "b" <c> & d/e?f=g#h \\ é%41'


def test_a_value_is_escaped_for_the_place_where_it_lands(shop):
    shop.request("json", '{"v": "${v}"}')
    shop.request("xml", '<r a="${v}">${v}</r>', "xml")
    shop.request("url", url="/url/${v}?inline=${v}", query=[{"name": "row", "value": "${v}"}])
    assert shop.run("--var", f"v={AWKWARD}").code == 0
    as_json, as_xml, in_url = shop.seen
    root = ElementTree.fromstring(as_xml["body"])
    assert json.loads(as_json["body"]) == {"v": AWKWARD}
    assert (root.text, root.get("a")) == (AWKWARD, AWKWARD)
    assert in_url["query"] == {"inline": AWKWARD, "row": AWKWARD}
    assert (in_url["path"], in_url["target"].count("/")) == (f"/url/{AWKWARD}", 2)


@pytest.mark.parametrize("name", ["nope", "#Env#nope", "#Data#v", "#Sequence#v", "$nope", "off"])
def test_an_unresolved_name_errors_the_request_before_it_is_sent(shop, name):
    shop.cli.write({"wirebench.yaml": "properties: {v: 1, 'off': 2}\ndisabled: ['off']"})
    shop.request("a", f'{{"v": "${{{name}}}"}}')
    (row,) = shop.rows(code=3)
    assert (row["error"]["code"], shop.seen) == ("placeholder-unresolved", [])


def test_a_doubled_dollar_is_literal(shop):
    shop.request("a", "$${kept} $$5", "text")
    shop.run()
    assert shop.seen[0]["body"] == "${kept} $$5"


def test_scopes_are_searched_in_order_and_can_be_named(shop, monkeypatch):
    monkeypatch.setenv("BUILD", "77")
    shop.cli.write(
        {
            "wirebench.yaml": "properties: {a: p, b: p, c: 1.10, nested: '<${b}>'}",
            "environments/ci.yaml": "properties: {a: e, b: e}",
            "rows.csv": "c,d\nrow,${a}\n",
        }
    )
    text = "${a} ${b} ${c} ${d} ${#Project#a} ${#Data#c} ${#System#BUILD} ${nested}"
    shop.request("a", text, "text")
    ran = shop.run("-e", "ci", "--var", "a=v", "--data", "rows.csv", "--allow-env", "BUILD")
    assert shop.seen[0]["body"] == "v e 1.10 ${a} p row 77 <e>"
    assert "'c' is both a property and a column" in ran.err


def test_a_generated_value_is_made_once_for_each_send(shop):
    shop.request("a", "${$guid} ${$guid}", "text")
    shop.run("--iterations", "2")
    (one, same), (other, _) = (each["body"].split() for each in shop.seen)
    assert one == same != other
    assert re.fullmatch("[0-9a-f-]{36}", one)


def test_properties_that_refer_to_each_other_are_refused(shop):
    shop.request("a", url="/${x}")
    (row,) = shop.rows("--var", "x=${y}", "--var", "y=${x}", code=3)
    assert row["error"]["code"] == "placeholder-loop"


def test_a_value_cannot_add_a_header(shop):
    shop.request("a", headers=[{"name": "X-Note", "value": "${v}"}])
    assert (shop.run("--var", "v=a\r\nX-Admin: yes").code, shop.seen) == (3, [])
