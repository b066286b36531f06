"""Mock files: dispatch, scenarios, delays and values."""

import json
import time

import pytest
import requests
from lxml import etree

GET = "mocks/m/operations/get"
POST = "mocks/m/operations/post"


@pytest.fixture
def write(cli, library):
    """Writes an operation's folder. Each response's body is its name, unless `body` says more."""
    cli.write({"mocks/m/mock.yaml": "source: {container: Library}"})

    def written(folder, operation, **responses):
        cli.write({f"{folder}/operation.yaml": operation})
        for order, (name, keys) in enumerate(responses.items()):
            spec = {"order": order, "body": "text", **keys}
            cli.write({f"{folder}/{name}.response.yaml": json.dumps(spec)})
            cli.write({f"{folder}/{name}.body.txt": name})

    return written


def test_a_sequence_cycles_and_other_operations_keep_their_samples(write, start):
    busy = {"status": 503, "headers": [{"name": "Retry-After", "value": 2}]}
    write(GET, "operation: get /loans/{no}", busy=busy, at_last={})
    url = start()
    replies = [requests.get(f"{url}/loans/1") for _ in range(3)]
    assert [(each.status_code, each.text) for each in replies] == [
        (503, "busy"),
        (200, "at_last"),
        (503, "busy"),
    ]
    assert replies[0].headers["retry-after"] == "2"
    assert requests.get(f"{url}/loans/overdue").text == "none"


def test_random_gives_each_response(write, start):
    write(GET, "{operation: getLoan, dispatch: random}", a={}, b={})
    url = start()
    with requests.Session() as session:
        assert {session.get(f"{url}/loans/1").text for _ in range(40)} == {"a", "b"}


def test_match_takes_the_first_whose_conditions_all_hold(write, start):
    write(
        GET,
        "{operation: getLoan, dispatch: match, default: other}",
        both={
            "match": [{"from": "path", "name": "no", "equals": 1}, {"from": "query", "name": "q"}]
        },
        header={"match": [{"from": "header", "name": "X-Mode", "matches": "^te"}]},
        absent={"match": [{"from": "query", "name": "q", "exists": False}]},
        other={"match": [{"from": "query", "name": "never"}]},
    )
    days = {"from": "body", "language": "jsonpath", "expression": "$.days", "equals": 3.0}
    write(POST, "{operation: lend, dispatch: match}", three={"match": [days]})
    url = start()
    assert requests.get(f"{url}/loans/1?q").text == "both"
    assert requests.get(f"{url}/loans/2?q", headers={"x-mode": "test"}).text == "header"
    assert requests.get(f"{url}/loans/1").text == "absent"
    assert requests.get(f"{url}/loans/2?q").text == "other"
    assert requests.post(f"{url}/loans", json={"title": "", "days": 3}).text == "three"
    assert requests.post(f"{url}/loans", json={"title": "", "days": 4}).status_code == 201


def test_one_operation_moves_the_scenario_that_another_reads(write, start):
    write(
        GET,
        "operation: getLoan",
        missing={"scenario": {"name": "loan", "state": "Started"}},
        there={"scenario": {"name": "loan", "state": "Lent"}},
    )
    write(POST, "operation: lend", lent={"scenario": {"name": "loan", "next": "Lent"}})
    url = start()
    assert requests.post(f"{url}/loans", json={}).status_code == 400
    assert [requests.get(f"{url}/loans/1").text for _ in range(2)] == ["missing", "missing"]
    requests.post(f"{url}/loans", json={"title": "", "days": 1})
    assert requests.get(f"{url}/loans/1").text == "there"


def test_a_delay_holds_up_only_its_own_request(write, start):
    write(GET, "operation: getLoan", slow={"delayMs": 600_000}, quick={})
    url = start()
    with pytest.raises(requests.ReadTimeout):
        requests.get(f"{url}/loans/1", timeout=(30, 0.3))
    assert requests.get(f"{url}/loans/1").text == "quick"


HOSTILE = "\"}, \\ <b a='1'>&amp; ]]> {{no}} é\r\nSet-Cookie: a=b"
VALUES = {
    "q": {"from": "query", "name": "q"},
    "no": {"from": "path", "name": "no"},
    "none": {"from": "header", "name": "X-None"},
}


def test_values_stay_text_in_json_xml_pages_and_headers(cli, write, start):
    write(
        GET,
        "operation: getLoan",
        a={"body": "json", "values": VALUES, "headers": [{"name": "X-Q", "value": "{{q}}"}]},
        b={"body": "xml", "values": VALUES},
        c={"values": VALUES, "headers": [{"name": "Content-Type", "value": "text/html"}]},
    )
    cli.write(
        {
            f"{GET}/a.body.json": r'{"in": "\"{{q}}", "bare": [{{q}}, {{ no }},{{none}},"{{x}}"]}',
            f"{GET}/b.body.xml": "<r a='{{q}}'><t>{{q}}</t><c><![CDATA[<{{q}}]]></c></r>",
            f"{GET}/c.body.txt": "<p>{{q}}</p>",
        }
    )
    url = start()
    as_json, as_xml, page = (requests.get(f"{url}/loans/7", params={"q": HOSTILE}) for _ in "abc")
    assert as_json.json() == {"in": f'"{HOSTILE}', "bare": [HOSTILE, 7, None, "{{x}}"]}
    assert as_json.headers["x-q"].endswith("%C3%A9%0D%0ASet-Cookie: a=b")
    root = etree.fromstring(as_xml.content)
    assert [child.text for child in root] == [HOSTILE, f"<{HOSTILE}"]
    assert list(root.attrib) == ["a"]
    assert etree.fromstring(page.text).text == HOSTILE


@pytest.mark.parametrize("validation", ["report", "off"])
def test_validation_can_let_a_wrong_request_through(cli, library, start, validation):
    cli.write({"mocks/m/mock.yaml": f"source: {{container: Library}}\nvalidation: {validation}"})
    assert requests.get(start() + "/loans/seven").status_code == 200


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_read_the_same_as_windows_saves_them(cli, write, start, encoding):
    write(GET, "operation: getLoan")
    files = {"a.response.yaml": "status: 202\r\nbody: json\r\n", "a.body.json": '{"t": "é"}\r\n'}
    cli.write({f"{GET}/{name}": text.encode(encoding) for name, text in files.items()})
    reply = requests.get(start() + "/loans/1")
    assert (reply.status_code, reply.content) == (202, '{"t": "é"}\r\n'.encode())


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("mocks/m/mock.yaml", "source: {container: Nope}", "no interface or API 'Nope'"),
        (f"{GET}/operation.yaml", "operation: getLoan\ndefault: b", "line 2: default"),
        (f"{GET}/a.response.yaml", "body: json", "Put 'a.body.json' beside"),
        (f"{GET}/a.response.yaml", "status: 99", "line 1: status"),
        (f"{GET}/a.response.yaml", "match: [{from: query}]", "needs 'name'"),
        (f"{GET}/a.response.yaml", "match: [{from: path, name: a, matches: (}]", "regular"),
        (f"{GET}/a.response.yaml", "headers: [{name: 'a b'}]", "cannot be called 'a b'"),
    ],
)
def test_a_wrong_file_stops_the_start_and_is_named(cli, write, name, text, said):
    write(GET, "operation: getLoan", a={})
    cli.write({name: text})
    ran = cli("mock")
    assert ran.code == 2
    assert name.rpartition("/")[2] in ran.err
    assert said in ran.err


def test_a_body_cannot_be_a_link_out_of_the_project(cli, write, tmp_path):
    write(GET, "operation: getLoan", a={})
    (tmp_path / "private.txt").write_text("private")
    body = cli.project / GET / "a.body.txt"
    body.unlink()
    body.symlink_to(tmp_path / "private.txt")
    ran = cli("mock")
    assert (ran.code, "outside" in ran.err) == (2, True), ran.err


def test_a_default_without_conditions_yields_to_later_responses(write, start, capsys):
    nine = {"match": [{"from": "path", "name": "no", "equals": 9}]}
    write(GET, "{operation: getLoan, dispatch: match, default: other}", other={}, nine=nine)
    url = start()
    assert [requests.get(f"{url}/loans/{no}").text for no in (9, 1)] == ["nine", "other"]
    assert "no conditions" not in capsys.readouterr().err


def test_parts_that_can_have_no_effect_are_warned_of(write, start, capsys):
    write(GET, "{operation: getLoan, dispatch: script}", a={})
    write(POST, "{operation: post /loan, dispatch: match}", first={}, second={})
    assert requests.get(start() + "/loans/1").status_code == 501
    warnings = capsys.readouterr().err
    for said in ("Scripts are not run", "Did you mean 'POST /loans'", "'first' has no conditions"):
        assert said in warnings


@pytest.mark.parametrize(
    ("condition", "holds", "fails"),
    [
        ({"contains": "un"}, "t=Dune", "t=Emma"),
        ({"oneOf": ["a", 2]}, "t=2", "t=b"),
        ({"atLeast": 2, "lessThan": 10}, "t=9", "t=10"),
        ({"greaterThan": 2}, "t=10", "t=ten"),
        ({"atMost": "2030-01-31"}, "t=2029-12-01", "t=2030-02-01"),
        ({"equals": "a", "not": True}, "", "t=a"),
        ({"count": 2}, "t=a&t=b", "t=a"),
        ({"equals": "b"}, "t=b&t=a", "t=a&t=b"),
        ({"equals": "b", "which": "any"}, "t=a&t=b", "t=a"),
        ({"is": "integer"}, "t=1", "t=a"),
    ],
)
def test_a_response_takes_every_condition_of_an_assertion(write, start, condition, holds, fails):
    match = [{"from": "query", "name": "t", **condition}]
    write(GET, "{operation: getLoan, dispatch: match}", held={"match": match}, failed={})
    url = start()
    answers = [requests.get(f"{url}/loans/1?{query}").text for query in (holds, fails)]
    assert answers == ["held", "failed"]


def test_prefer_picks_the_response_with_that_status_or_else_the_contract(write, start):
    write(GET, "{operation: getLoan, default: fine}", fine={}, busy={"status": 503})
    url = start() + "/loans/1"
    assert requests.get(url, headers={"Prefer": "code=503"}).text == "busy"
    assert requests.get(url, headers={"Prefer": "code=404"}).json() == {"error": "gone"}


def test_edits_apply_with_no_restart_and_a_wrong_one_changes_nothing(cli, write, start, capsys):
    url, warnings = start() + "/loans/1", []

    def soon(is_there):
        ends = time.monotonic() + 20
        while not is_there(text := requests.get(url).text):
            assert time.monotonic() < ends
            warnings.append(capsys.readouterr().err)
        return text

    write(GET, "operation: getLoan", first={})
    soon(lambda text: text == "first")
    cli.write({f"{GET}/first.body.txt": "second"})
    soon(lambda text: text == "second")
    cli.write({f"{GET}/first.response.yaml": "status: high"})
    assert soon(lambda _: "keeps its old files" in "".join(warnings)) == "second"
    assert "first.response.yaml" in "".join(warnings).partition("old files")[2]


def test_the_start_warns_of_a_stub_that_departs(write, start, capsys):
    write(GET, "operation: getLoan", teapot={"status": 418})
    assert requests.get(start() + "/loans/1").status_code == 418
    assert "teapot.response.yaml: The contract declares no status 418" in capsys.readouterr().err
